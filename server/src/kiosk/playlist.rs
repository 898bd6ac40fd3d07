//! The playlist: checked once at the start, so that the installer sees a mistake and visitors do not.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use super_hydro_models::{Model, Value};

use super::picture::PictureFile;
use crate::box_values;
use crate::config::Settings;
use crate::failure::Failure;

const KEY: &str = "kiosk.playlist";
const TOUR: &str = include_str!("tour.toml");

/// One `[[kiosk.playlist]]` table.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneTable {
    model: Option<String>,
    image: Option<PathBuf>,
    title: Option<String>,
    caption: Option<String>,
    seconds: Option<f64>,
    values: Option<toml::Table>,
    view: Option<SceneView>,
    palette: Option<Palette>,
    stir: Option<bool>,
    fit: Option<Fit>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SceneView {
    Relief,
    Density,
    Phase,
    Both,
    Components,
    Volume,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Palette {
    Ocean,
    Ember,
    Aurora,
    Silver,
}

/// Whose shape the box takes.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Fit {
    Screen,
    Model,
}

/// What the page shows for a while: a fluid, or else a slide.
#[derive(Serialize)]
pub struct Scene {
    /// Staff's choices refer to it by this. It spells out what the scene shows, so that a choice
    /// stays with its scene however the playlist changes round it.
    pub key: String,
    /// For people. No two in a playlist are alike.
    pub name: String,
    /// Tells it from a scene with the same title.
    detail: String,
    title: String,
    caption: String,
    seconds: Option<f64>,
    pub fluid: Option<SceneFluid>,
    has_image: bool,
    #[serde(skip)]
    pub image: Option<PictureFile>,
}

#[derive(Serialize)]
pub struct SceneFluid {
    model: String,
    /// Sent in place of the name, since a remote host lacks this machine's files.
    text: Option<String>,
    values: BTreeMap<String, Value>,
    grid: [usize; 2],
    /// One side for each dimension.
    shape: Vec<usize>,
    spacing: [f64; 2],
    most_points: usize,
    fit: Fit,
    view: Option<SceneView>,
    palette: Option<Palette>,
    stir: bool,
}

/// `--model` is the only scene, and so is `server.model` where there is no playlist.
pub fn read(settings: &Settings, most_points: usize) -> Result<Vec<Scene>, Failure> {
    settings.model()?;
    let named: String = settings.get("server.model")?;
    let mut tables: Vec<toml::Table> = settings.get(KEY)?;
    if !named.is_empty() && (tables.is_empty() || settings.is_from_flag("server.model")) {
        let entry = SceneTable { model: Some(named), ..SceneTable::default() };
        return Ok(vec![scene(entry, settings, most_points).map_err(Failure::input)?]);
    }
    if tables.is_empty() {
        let mut tour: BTreeMap<String, _> = toml::from_str(TOUR).map_err(Failure::other)?;
        tables = tour.remove("playlist").unwrap_or_default();
    }
    let refuse = |problem| Failure::input(format!("{}: {KEY}: {problem}", settings.origin(KEY)));
    let mut scenes: Vec<Scene> = Vec::new();
    for (number, table) in (1..).zip(tables) {
        let entry = table.try_into().map_err(|error| error.to_string().trim().replace('\n', " "));
        let made = entry.and_then(|entry| scene(entry, settings, most_points));
        let mut made = made.map_err(|problem| refuse(format!("entry {number}: {problem}")))?;
        if scenes.iter().any(|earlier| earlier.name == made.name) {
            made.name = format!("{} ({number})", made.name);
        }
        while scenes.iter().any(|earlier| earlier.key == made.key) {
            made.key.push_str(" again");
        }
        scenes.push(made);
    }
    if scenes.iter().all(|scene| scene.fluid.is_none()) {
        return Err(refuse("there is nothing to stir. Give one entry a `model`.".into()));
    }
    Ok(scenes)
}

fn scene(entry: SceneTable, settings: &Settings, most_points: usize) -> Result<Scene, String> {
    if entry.seconds.is_some_and(|seconds| !(1.0..=1e6).contains(&seconds)) {
        return Err("`seconds` must be from 1 to 1000000.".into());
    }
    let SceneTable { values, view, palette, stir, fit, .. } = &entry;
    let is_for_fluid =
        values.is_some() || view.is_some() || palette.is_some() || stir.is_some() || fit.is_some();
    let model = match (&entry.model, &entry.image) {
        (Some(_), Some(_)) => return Err("give a `model` or an `image`, not both.".into()),
        (Some(name), None) => Some(settings.catalog().find(name).map_err(|why| why.to_string())?),
        (None, _) if is_for_fluid => {
            return Err("`values`, `view`, `palette`, `stir` and `fit` need a `model`.".into());
        }
        (None, None) if entry.title.is_none() && entry.caption.is_none() => {
            return Err("give a `model`, or for a slide an `image`, `title` or `caption`.".into());
        }
        (None, _) => None,
    };
    let fluid = model.as_ref().map(|model| fluid(model, &entry, settings, most_points));
    let fluid = fluid.transpose().map_err(|problem| problem.to_string())?;
    let image = entry.image.as_deref().map(PictureFile::check).transpose()?;
    let own = |text: fn(&Model) -> &str| model.as_ref().map_or("", text).to_owned();
    let title = entry.title.unwrap_or_else(|| own(Model::title));
    // The page keeps a caption's line breaks, but a description's only fit it to its file.
    let description = own(Model::description).split_whitespace().collect::<Vec<_>>().join(" ");
    let caption = entry.caption.unwrap_or(description);
    let file = image.as_ref().and_then(|image| image.path.file_name()?.to_str()).unwrap_or("");
    let names = [&title, &own(Model::name), file, &caption];
    let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or("Slide").to_owned();
    let parts = match &model {
        Some(model) => {
            let values: BTreeMap<_, _> = entry.values.iter().flatten().collect();
            let values = values.into_iter().map(|(name, value)| format!("{name} = {value}"));
            std::iter::once(model.name().to_owned()).chain(values).collect()
        }
        None => vec![entry.image.unwrap_or_default().display().to_string(), caption.clone()],
    };
    let key = serde_json::json!([title, parts]).to_string();
    let detail = match (&model, file) {
        (Some(_), _) => parts.join(", "),
        (None, "") => caption.clone(),
        (None, file) => file.to_owned(),
    };
    let (seconds, has_image) = (entry.seconds, image.is_some());
    Ok(Scene { key, name, detail, title, caption, seconds, fluid, has_image, image })
}

fn fluid(
    model: &Model,
    entry: &SceneTable,
    settings: &Settings,
    most_points: usize,
) -> Result<SceneFluid, Failure> {
    let mut own = Vec::new();
    for (name, value) in entry.values.iter().flatten() {
        let parameter = model.parameter(name)?;
        let value = Value::try_from(value).map_err(|why| Failure::input(format!("{name}: {why}")));
        own.push((parameter.name.clone(), parameter.accept(value?)?));
    }
    box_values::check(model, &own)?;
    let mut listed = [settings.values_for(model)?, own].concat();
    model.check(&listed)?;
    let grid = model.grid(&listed)?;
    if matches!(entry.view, Some(SceneView::Volume)) && grid.dimensions < 3 {
        let problem = "is not three-dimensional, so it has no volume. Choose another `view`";
        return Err(Failure::input(format!("{} {problem}.", model.name())));
    }
    let is_plane = grid.dimensions == 2 && grid.ny > 1;
    let usual = if is_plane && !is_trapped(model) { Fit::Screen } else { Fit::Model };
    let fit = entry.fit.unwrap_or(usual);
    if matches!(fit, Fit::Screen) {
        if !is_plane {
            let problem = "is not two-dimensional, so it cannot fit the screen. Leave out `fit`";
            return Err(Failure::input(format!("{} {problem}.", model.name())));
        }
        // The page sets the sides and dy, and counts on dx staying as it is.
        listed.retain(|(name, _)| name != "Ly");
        let wider = [&listed[..], &[("Nx".into(), Value::Number(2.0 * grid.nx as f64))]].concat();
        if model.grid(&wider)?.dx != grid.dx {
            listed.push(("dx".into(), Value::Number(grid.dx)));
        }
    }
    let values: BTreeMap<_, _> = box_values::in_force(model, listed).into_iter().collect();
    let is_sized = values.contains_key("Nx") || values.contains_key("Ny");
    // A text can read no files, so a model that does must be known to the server by name.
    let is_portable = model.path().is_some() && model.files().is_empty();
    let is_default = settings.model()?.path() == model.path();
    let is_listed = settings.catalog().models().iter().any(|known| known.path() == model.path());
    if !is_portable && !is_default && !is_listed {
        let problem = "reads other files, so put it in models.folder and give its name";
        return Err(Failure::input(format!("{} {problem}.", model.name())));
    }
    Ok(SceneFluid {
        model: model.name().into(),
        text: is_portable.then(|| model.text().into()),
        values,
        grid: [grid.nx, grid.ny],
        shape: grid.sides()[..grid.dimensions].into(),
        spacing: [grid.dx, grid.dy],
        most_points: if is_sized { grid.points() } else { most_points },
        fit,
        view: entry.view,
        palette: entry.palette,
        stir: entry.stir.unwrap_or(true),
    })
}

/// Whether it has a potential that takes no notice of the box, so that another box could cut it off.
fn is_trapped(model: &Model) -> bool {
    let mut words = model.text().split(|c: char| !c.is_alphanumeric() && c != '_');
    let file = super_hydro_models::parse_toml(model.text(), model.name()).unwrap_or_default();
    let components = file.get("component").and_then(toml::Value::as_array);
    components.is_some_and(|all| all.iter().any(|component| component.get("potential").is_some()))
        && !words.any(|word| word == "Lx" || word == "Ly")
}

#[cfg(test)]
mod tests {
    use super_hydro_models::Catalog;

    use super::*;

    #[test]
    fn only_a_trap_of_its_own_size_keeps_its_box() {
        let trapped = |name| is_trapped(&Catalog::builtin().get(name).unwrap());
        assert!(trapped("gpe.VortexLattice") && trapped("gpe.Interference"));
        assert!(!trapped("gpe.Turbulence") && !trapped("gpe.BECFlow") && !trapped("gpe.BEC"));
    }
}
