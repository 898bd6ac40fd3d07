//! A model's name, its parameters and its formulas.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::data::{Files, Reader};
use super::defaults::Defaults;
use super::formulas::Formulas;
use super::parameters::{self, Declared, enables_finger};
use super::section::Section;
use super::terms::component_count;
use super::theory::Prediction;
use crate::error::{Error, Result, did_you_mean};
use crate::formula::Shape;
use crate::key_error::KeyError;
use crate::parameter::Parameter;
use crate::toml_text::parse_toml;
use crate::value::Value;

const FORMAT: i64 = 1;
const LONGEST_TEXT: usize = 64 << 10;
const VIEWS: [&str; 4] = ["density", "phase", "both", "components"];
const KEYS: [&str; 18] = [
    "format",
    "name",
    "title",
    "description",
    "subject",
    "units",
    "grid",
    "parameters",
    "data",
    "define",
    "equation",
    "component",
    "reservoir",
    "start",
    "stage",
    "view",
    "observables",
    "theory",
];

/// A model whose file has been checked. Clones share it.
#[derive(Clone)]
pub struct Model(Arc<Contents>, Defaults);

struct Contents {
    origin: String,
    path: Option<PathBuf>,
    text: String,
    name: String,
    title: String,
    description: String,
    subject: Option<String>,
    view: &'static str,
    files: Vec<PathBuf>,
    access: Files,
    parameters: Vec<Parameter>,
    finger_is_optional: bool,
    /// The parameters whose defaults the file gives.
    own_defaults: Vec<bool>,
    formulas: Formulas,
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Model").field(&self.0.origin).finish()
    }
}

impl Model {
    /// The model as its file gives it, and whether that gives a speed. Errors call it `origin`.
    pub(crate) fn read(
        text: &str,
        origin: &str,
        files: Files,
        path: Option<&Path>,
    ) -> Result<(Model, bool)> {
        if text.len() > LONGEST_TEXT {
            return Err(Error::Input(format!(
                "{origin}: a model file is {} KiB at most. Put arrays in files, under [data].",
                LONGEST_TEXT >> 10
            )));
        }
        let table = parse_toml(text, origin)?;
        if table.contains_key("super_hydro") && table.contains_key("run") {
            return Err(Error::Input(format!(
                "{origin}: this is the record of a run, not a model. `super_hydro run` repeats it, \
                 and `super_hydro models` with --source prints its model."
            )));
        }
        let (mut contents, has_speed) =
            Contents::read(Section::new("", &table), text, origin, files)
                .map_err(|key_error| key_error.in_file(origin, text))?;
        contents.path = path.map(Into::into);
        Ok((Model(Arc::new(contents), Defaults::Current), has_speed))
    }

    /// This model with one stage in place of its own. `text` has the keys of a `[[stage]]`.
    pub(crate) fn with_stage(&self, text: &str) -> Result<Model> {
        let mut table = parse_toml(self.text(), self.origin())?;
        table.insert("stage".into(), vec![parse_toml(text, "the stage")?].into());
        let (contents, _) =
            Contents::read(Section::new("", &table), "", self.name(), self.0.access.clone())
                .map_err(|key_error| key_error.in_file(self.name(), ""))?;
        Ok(Model(Arc::new(contents), self.1))
    }

    /// How many `[[stage]]` tables it has.
    pub fn stages(&self) -> usize {
        self.0.formulas.stages.len()
    }

    /// Whether one of its stages is a time of flight.
    pub fn has_flight(&self) -> bool {
        self.0.formulas.stages.iter().any(|stage| stage.time_of_flight.is_some())
    }

    /// Its parameters, unless a clone shares them.
    pub(crate) fn parameters_mut(&mut self) -> Option<&mut [Parameter]> {
        Arc::get_mut(&mut self.0).map(|contents| &mut contents.parameters[..])
    }

    /// Whether the finger is absent until one of its parameters is set.
    pub(super) fn finger_is_optional(&self) -> bool {
        self.0.finger_is_optional
    }

    /// Whether its file gives the default of the parameter with this index.
    pub(super) fn has_own_default(&self, index: usize) -> bool {
        self.0.own_defaults[index]
    }

    /// This model as a stored run or recording had it.
    pub fn with_defaults(self, defaults: Defaults) -> Model {
        Model(self.0, defaults)
    }

    pub fn defaults(&self) -> Defaults {
        self.1
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// What to look for.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The heading under which a gallery lists it.
    pub fn subject(&self) -> Option<&str> {
        self.0.subject.as_deref()
    }

    /// The text of its file.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The file that it came from. Built-ins and texts have none.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The arrays and pictures that it names, as they are written in it.
    pub fn files(&self) -> &[PathBuf] {
        &self.0.files
    }

    pub fn components(&self) -> usize {
        self.0.formulas.components.len()
    }

    /// f, if its components are the states of a spin.
    pub fn spin(&self) -> Option<usize> {
        self.0.formulas.graph.shape.has_spin.then(|| self.components() / 2)
    }

    /// 1, 2 or 3.
    pub fn dimensions(&self) -> usize {
        self.0.formulas.graph.shape.dimensions
    }

    /// The name of each reservoir.
    pub fn reservoirs(&self) -> Vec<&str> {
        self.0.formulas.reservoirs.iter().map(|one| one.name.as_str()).collect()
    }

    /// The picture that suits it best: `density`, `phase`, `both` or `components`.
    pub fn view(&self) -> &str {
        self.0.view
    }

    /// What it predicts.
    pub fn theory(&self) -> &[Prediction] {
        &self.0.formulas.theory
    }

    /// Those that its file lists, then the rest of those that every model takes.
    pub fn parameters(&self) -> &[Parameter] {
        &self.0.parameters
    }

    /// The parameter called `name`, in any case. An exact match wins.
    pub fn parameter(&self, name: &str) -> Result<&Parameter> {
        Ok(&self.parameters()[self.index_of(name)?])
    }

    pub(crate) fn origin(&self) -> &str {
        &self.0.origin
    }

    pub(crate) fn locate(&self, key_error: KeyError) -> Error {
        key_error.in_file(self.origin(), self.text())
    }

    pub(crate) fn formulas(&self) -> &Formulas {
        &self.0.formulas
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        let names = || self.parameters().iter().map(|parameter| parameter.name.as_str());
        if let Some(exact) = names().position(|own| own == name) {
            return Ok(exact);
        }
        let folded = |name: &str| crate::formula::in_greek(name).to_lowercase();
        let lower = folded(name);
        let alike: Vec<_> = names().enumerate().filter(|(_, n)| folded(n) == lower).collect();
        let (model, shown) = (self.name(), name.chars().take(100).collect::<String>());
        match alike[..] {
            [(index, _)] => Ok(index),
            [(_, first), (_, second), ..] => Err(Error::Input(format!(
                "{shown:?} could be {first} or {second} in {model}. Match the case of one."
            ))),
            [] if parameters::is_of_grid(name, 3) => Err(Error::Input(format!(
                "{model} has no parameter {shown:?}, as it has {} dimension(s). To change that, \
                 set dimensions under [grid] in its file.",
                self.dimensions(),
            ))),
            [] => Err(Error::Input(format!(
                "{model} has no parameter {shown:?}.{} `super_hydro models {}` lists them.",
                did_you_mean(name, names()),
                if self.path().is_some() { self.origin() } else { model },
            ))),
        }
    }
}

impl Contents {
    /// The contents, and whether the file gives a speed.
    fn read(
        file: Section,
        text: &str,
        origin: &str,
        files: Files,
    ) -> std::result::Result<(Contents, bool), KeyError> {
        check_format(&file)?;
        let file = file.only(&KEYS)?;
        let stem = Path::new(origin).file_stem().and_then(|stem| stem.to_str());
        let name = file.text("name")?.or(stem).unwrap_or("model");
        if name.is_empty() || name.len() > 100 || name.contains(char::is_control) {
            return Err(file.key_error("name", "a name is one line of 1 to 100 characters."));
        }
        let dimensions = parameters::dimensions(&file)?;
        let has_spin = file.section("equation")?.get("spin").is_some();
        let shape = Shape { dimensions, components: component_count(&file)?, has_spin };
        let units = super::units::read(&file)?;
        let declared = parameters::read(&file, shape, units.as_ref())?;
        let has_default = |name: &str| {
            declared.iter().any(|one| one.has_own_default && one.parameter.name == name)
        };
        let enables = |Declared { parameter, has_own_default, .. }: &Declared| {
            *has_own_default && enables_finger(&parameter.name, parameter.default)
        };
        let finger_is_optional = !declared.iter().any(enables);
        let mut parameters: Vec<_> = declared.iter().map(|one| one.parameter.clone()).collect();
        let mut reader = Reader { files, dimensions, named: Vec::new() };
        let formulas = Formulas::read(&file, (shape, units), &parameters, &mut reader)?;
        let of_start = formulas.inputs_of_start_alone();
        for (index, parameter) in parameters.iter_mut().enumerate() {
            parameter.restarts |= declared[index].infers_restart && of_start.contains(&index);
            if finger_is_optional && parameter.name == "finger_V0_mu" {
                parameter.default = Value::Number(0.0);
            }
        }
        let view = file.section("view")?.only(&["show", "density"])?;
        let known = |value: &toml::Value| VIEWS.into_iter().find(|v| Some(*v) == value.as_str());
        let usual = if formulas.components.len() == 1 { "density" } else { "components" };
        let contents = Contents {
            origin: origin.into(),
            path: None,
            text: text.into(),
            name: name.into(),
            title: file.text("title")?.unwrap_or(name).into(),
            description: file.text("description")?.unwrap_or_default().trim().into(),
            subject: file
                .text("subject")?
                .map(str::trim)
                .filter(|own| !own.is_empty())
                .map(Into::into),
            view: view.read("show", &format!("one of {VIEWS:?}"), known)?.unwrap_or(usual),
            files: reader.named,
            access: reader.files,
            parameters,
            finger_is_optional,
            own_defaults: declared.iter().map(|one| one.has_own_default).collect(),
            formulas,
        };
        Ok((contents, has_default("speed")))
    }
}

fn check_format(file: &Section) -> std::result::Result<(), KeyError> {
    let known = |value: &toml::Value| value.as_integer().filter(|format| *format >= FORMAT);
    match file.read("format", &format!("the whole number {FORMAT}"), known)? {
        Some(FORMAT) => Ok(()),
        Some(newer) => Err(file.key_error(
            "format",
            format!("format {newer} is newer than this program, which reads {FORMAT}. Update super_hydro."),
        )),
        None => Err(file.key_error("format", format!("this is missing. Start with format = {FORMAT}."))),
    }
}
