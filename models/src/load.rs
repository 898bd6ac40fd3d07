//! Loads a model: reads its file, and then compiles it, which finds what reading alone cannot.

use std::f64::consts::PI;
use std::path::Path;

use super_hydro_kernels::Precision;

use crate::compile::{CompiledModel, Stage, after_ramps};
use crate::error::Result;
use crate::file::{Files, Model, Settings};
use crate::formula::Formula;
use crate::io::read_text;
use crate::value::Value;

impl Model {
    /// Reads a model file. The arrays and pictures that it names are found beside it.
    pub fn from_file(path: &Path) -> Result<Model> {
        let folder = path.parent().unwrap_or(Path::new("")).into();
        let origin = path.display().to_string();
        load(&read_text(path)?, &origin, Files::RelativeTo(folder), Some(path))
    }

    /// Reads the text of a model file. Errors call it `origin`.
    pub fn from_text(text: &str, origin: &str, files: Files) -> Result<Model> {
        load(text, origin, files, None)
    }

    /// Builds every table at these values, with no back end, and reports what is wrong.
    pub fn check(&self, values: &[(String, Value)]) -> Result<()> {
        let compiled = CompiledModel::new(&Settings::new(self, values)?)?;
        crate::memory::check_simulation(&compiled, Precision::F32, None, None)?;
        Stage::rehearse(&compiled.settings, 0, 0.0)?;
        compiled.check_tables()
    }

    /// Whether a tolerance chooses its step, at these values, even outside its stages.
    pub fn has_tolerance(&self, values: &[(String, Value)]) -> bool {
        // One that is out of range is refused when it is used.
        Settings::new(self, values).is_ok_and(|settings| !matches!(settings.tolerance(), Ok(None)))
    }

    /// Whether it has a Wigner start or, in any stage, a warm bath, at these values.
    pub fn has_noise(&self, values: &[(String, Value)]) -> Result<bool> {
        let settings = Settings::new(self, values)?;
        let stages = Stage::rehearse(&settings, 0, 0.0)?;
        let mut has_noise = false;
        for settings in stages.iter().map(|stage| after_ramps(&stage.settings)).chain([settings]) {
            has_noise |= CompiledModel::new(&settings)?.has_noise();
        }
        Ok(has_noise)
    }

    /// Whether another `seed` would change the equation or the start, at these values.
    pub fn is_random(&self, values: &[(String, Value)]) -> Result<bool> {
        let settings = Settings::new(self, values)?;
        let compiled = CompiledModel::new(&settings)?;
        if compiled.has_noise() {
            return Ok(true);
        }
        let formulas = self.formulas();
        let all = formulas.of_equation().chain(formulas.of_start()).chain(formulas.of_stages());
        settings.is_random_in(all)
    }
}

impl Settings {
    /// Whether another `seed` would change any of `formulas`.
    pub(crate) fn is_random_in<'a>(
        &self,
        formulas: impl Iterator<Item = &'a Formula>,
    ) -> Result<bool> {
        let with_seed =
            |seed| CompiledModel::new(&self.with(&[("seed".into(), Value::Number(seed))])?);
        let seed = self.number("seed");
        let (own, other) =
            (with_seed(seed)?, with_seed(seed + 1.0).or_else(|_| with_seed(seed - 1.0))?);
        Ok(formulas.into_iter().any(|formula| own.expression(formula) != other.expression(formula)))
    }
}

/// Some defaults and ranges follow from the compiled model.
fn load(text: &str, origin: &str, files: Files, path: Option<&Path>) -> Result<Model> {
    let (mut model, has_speed) = Model::read(text, origin, files, path)?;
    let compiled = CompiledModel::new(&Settings::new(&model, &[])?)?;
    Stage::rehearse(&compiled.settings, 0, 0.0)?;
    compiled.settings.tolerance()?;
    let pace = default_speed(&compiled);
    let derived =
        model.formulas().grid.iter().map(|(index, _)| index).chain(&model.formulas().follow_nx);
    let grid: Vec<_> = derived.map(|&index| (index, compiled.settings.at(index))).collect();
    let half_a_node = (5.0 * compiled.grid.widest_spacing()).ceil() / 10.0;
    drop(compiled);
    let parameters = model.parameters_mut().expect("only the compiled model shared the model");
    grid.into_iter().for_each(|(index, value)| parameters[index].default = value);
    // The common slider stops at the narrowest finger that the grid can hold.
    for radius in parameters.iter_mut().filter(|one| one.name == "finger_r0") {
        if let Some([low @ 0.1, 10.0]) = &mut radius.range {
            *low = half_a_node.min(radius.default.in_formulas()).max(*low);
        }
    }
    for speed in parameters.iter_mut().filter(|one| one.name == "speed") {
        if !has_speed {
            speed.default = Value::Number(pace);
        }
        let centre = speed.default.number().filter(|own| *own > 0.0).unwrap_or(pace);
        speed.range.get_or_insert([centre / 20.0, centre * 10.0]);
    }
    Ok(model)
}

/// A pace of some thousands of steps a second, to two digits, for a file that gives none.
fn default_speed(compiled: &CompiledModel) -> f64 {
    const STEPS_A_SECOND: f64 = 5000.0;
    let grid = compiled.settings.squared(&compiled.grid);
    let squares: f64 = grid.axes().iter().map(|&axis| grid.spacing(axis).powi(-2)).sum();
    let free = compiled.scalars.hbar * PI * PI * squares;
    let usual = compiled.settings.number("dt_t_scale") * 2.0 * compiled.scalars.mass / free;
    let speed = STEPS_A_SECOND * compiled.settings.value("dt").number().unwrap_or(usual);
    format!("{speed:.1e}").parse().unwrap_or(speed)
}
