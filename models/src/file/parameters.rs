//! Reads a model's parameter table, and joins it with the parameters that every model takes.

use std::sync::LazyLock;

use toml::Table;

use super::section::Section;
use super::units::take_unit;
use crate::formula::{Shape, is_name};
use crate::key_error::KeyError;
use crate::parameter::{Kind, Limits, Parameter};
use crate::units::Units;
use crate::value::Value;

const MOST_PARAMETERS: usize = 200;
pub(super) const SIDES: [&str; 3] = ["Nx", "Ny", "Nz"];
pub(super) const SPACINGS: [&str; 3] = ["dx", "dy", "dz"];
pub(super) const LENGTHS: [&str; 3] = ["Lx", "Ly", "Lz"];
pub(super) const TOLERANCE: &str = "tolerance";
const KEYS: [&str; 13] = [
    "default", "range", "step", "log", "off", "label", "help", "main", "restarts", "integer",
    "min", "above", "max",
];

static COMMON: LazyLock<Table> =
    LazyLock::new(|| include_str!("common.toml").parse().expect("every model's test reads this"));

/// A parameter, and what its file said about it.
pub(super) struct Declared {
    pub parameter: Parameter,
    /// Whether the file gives its default.
    pub has_own_default: bool,
    /// Whether it is left to the formulas to say if a change restarts.
    pub infers_restart: bool,
}

/// The axis whose side, spacing or length is called `name`.
fn axis_of(name: &str) -> Option<usize> {
    (0..3).find(|&axis| [SIDES, SPACINGS, LENGTHS].iter().any(|names| names[axis] == name))
}

/// Whether `name` is a parameter of a grid of so many dimensions.
pub(super) fn is_of_grid(name: &str, dimensions: usize) -> bool {
    axis_of(name).is_some_and(|axis| axis < dimensions)
}

/// The length that stands in for the spacing called `name`, or the other way round.
pub(super) fn alternative(name: &str, dimensions: usize) -> Option<&'static str> {
    let axis = axis_of(name).filter(|&axis| axis < dimensions && name != SIDES[axis])?;
    Some(if name == SPACINGS[axis] { LENGTHS[axis] } else { SPACINGS[axis] })
}

/// Whether every model of so many dimensions takes the parameter called `name`.
pub(super) fn is_common(name: &str, dimensions: usize) -> bool {
    COMMON["every"].get(name).is_some() && axis_of(name).is_none_or(|axis| axis < dimensions)
}

pub(super) fn dimensions(file: &Section) -> Result<usize, KeyError> {
    let grid = file.section("grid")?;
    let known = |value: &toml::Value| value.as_integer().filter(|count| (1..=3).contains(count));
    let given = grid.read("dimensions", "1, 2 or 3", known)?;
    let dimensions = given.unwrap_or(if grid.get("Nz").is_some() { 3 } else { 2 }) as usize;
    let shape = Shape { dimensions, components: 0, has_spin: false };
    for name in grid.names().filter(|name| axis_of(name).is_some()) {
        shape.lacks(name).map_or(Ok(()), |problem| Err(grid.key_error(name, problem)))?;
    }
    grid.only(&[&["dimensions"][..], &SIDES, &SPACINGS, &LENGTHS].concat())?;
    Ok(dimensions)
}

/// The default that the file gives for one of the grid's parameters, unless that is "auto".
fn grid_default(file: &Section, name: &str) -> Result<Option<toml::Value>, KeyError> {
    let (grid, own) = (file.section("grid")?, file.section("parameters")?);
    let written =
        keys_of(if grid.get(name).is_some() { &grid } else { &own }, name).remove("default");
    Ok(written.filter(|value| Value::try_from(value) != Ok(Value::Auto)))
}

/// Whether the side called `name` follows every change of Nx. It does in a file that gives Lx and
/// not that side, so that the box keeps its shape.
pub(super) fn follows_nx(file: &Section, name: &str, dimensions: usize) -> Result<bool, KeyError> {
    let is_left_out = SIDES[1..dimensions].contains(&name) && grid_default(file, name)?.is_none();
    Ok(is_left_out && grid_default(file, "Lx")?.is_some())
}

/// Whether setting the parameter called `name` brings the finger in.
pub(super) fn enables_finger(name: &str, value: Value) -> bool {
    let is_of_finger = name.starts_with("finger_") && COMMON["every"].get(name).is_some();
    (is_of_finger && value != Value::Auto) || (name == "test_finger" && value == Value::Bool(true))
}

/// Fails unless a model may give `name` a meaning.
pub(super) fn check_name(name: &str, shape: Shape) -> Result<(), String> {
    if !is_name(name) || name.starts_with('_') {
        let problem =
            "this is not a name. Start with a letter, and go on with letters, digits or _.";
        return Err(problem.into());
    }
    if shape.reserves(name) {
        let of = if name.ends_with('z') { " of three dimensions" } else { "" };
        return Err(format!("{name} has a fixed meaning in formulas{of}. Choose another name."));
    }
    Ok(())
}

/// Whether the file has a name that is `tolerance` in any case, which may have a meaning of its own.
fn names_tolerance(file: &Section) -> Result<bool, KeyError> {
    let is_it =
        |name: &str| name.split('(').next().unwrap_or(name).trim().eq_ignore_ascii_case(TOLERANCE);
    let reservoirs = file.get("reservoir").and_then(toml::Value::as_array).into_iter().flatten();
    let mut is_named = reservoirs.filter_map(|one| one.get("name")?.as_str()).any(is_it);
    for table in ["parameters", "define", "data"] {
        is_named |= file.section(table)?.names().any(is_it);
    }
    Ok(is_named)
}

/// The file's own parameters in their order, then the rest of the common ones.
pub(super) fn read(
    file: &Section,
    shape: Shape,
    units: Option<&Units>,
) -> Result<Vec<Declared>, KeyError> {
    let (own, grid) = (file.section("parameters")?, file.section("grid")?);
    let dimensions = shape.dimensions;
    if own.names().count() > MOST_PARAMETERS {
        let problem = format!("a model has {MOST_PARAMETERS} parameters at most. Use [define].");
        return Err(file.key_error("parameters", problem));
    }
    let common = Section::new("", &COMMON);
    let (every, listed) = (common.section("every")?, common.section("listed")?);
    let has_own_tolerance = names_tolerance(file)?;
    let is_common =
        |name: &str| is_common(name, dimensions) && !(has_own_tolerance && name == TOLERANCE);
    let rest = every.names().filter(|name| own.get(name).is_none() && is_common(name));
    let mut table = Vec::new();
    for name in own.names().chain(rest) {
        check_name(name, shape).map_err(|problem| own.key_error(name, problem))?;
        if own.get(name).is_some() && grid.get(name).is_some() {
            return Err(own.key_error(name, "this is under [grid] too. Give it once."));
        }
        let is_common = is_common(name);
        let base = if is_common { &every } else { &listed };
        let given = if grid.get(name).is_some() { &grid } else { &own };
        // The default of a formula is filled in once the formulas are known.
        let is_formula =
            is_common && own.get(name).is_none() && grid_formula(&grid, name).is_some();
        let given_keys = if is_formula { Table::new() } else { keys_of(given, name) };
        let has_own_default = given_keys.contains_key("default");
        let mut keys = keys_of(base, name);
        if given_keys.contains_key("range") {
            keys.remove("step");
        }
        keys.extend(given_keys);
        // On a plane, an Nx under [parameters] has always left Ny alone.
        if SIDES[1..dimensions].contains(&name)
            && !has_own_default
            && (dimensions == 3 || grid.get("Nx").is_some())
            && grid_formula(&grid, "Nx").is_none()
            && let Some(width) = grid_default(file, "Nx")?
        {
            keys.insert("default".into(), width);
        }
        if let Some(other) = alternative(name, dimensions)
            && grid_default(file, other)?.is_some()
        {
            if grid_default(file, name)?.is_some() {
                let problem =
                    format!("{other} is given too, and each fixes the other. Remove one.");
                return Err(given.key_error(name, problem));
            }
            keys.insert("default".into(), "auto".into());
        }
        let unit = take_unit(&mut keys, is_common.then_some(name), units);
        let unit = unit.map_err(|problem| given.key_error(name, problem))?;
        let section = Section::new(given.key(name), &keys).only(&KEYS)?;
        let mut parameter = parameter(given, &section, name, is_common)?;
        (parameter.unit, parameter.size) = unit.unzip();
        parameter.restarts |= is_of_grid(name, dimensions);
        let infers_restart = !is_common && section.get("restarts").is_none();
        table.push(Declared { parameter, has_own_default, infers_restart });
    }
    Ok(table)
}

/// The formula that `[grid]` gives for `name`. The other sides follow `Nx` there too.
pub(super) fn grid_formula<'a>(grid: &Section<'a>, name: &str) -> Option<&'a str> {
    let written = grid.get(name).or_else(|| grid.get("Nx").filter(|_| SIDES.contains(&name)));
    // 1/N has the form of a quantity too, and a formula knows which is meant.
    written?.as_str().filter(|text| matches!(text.parse(), Err(_) | Ok(Value::Quantity(..))))
}

/// A parameter's keys. A bare value is its default.
fn keys_of(section: &Section, name: &str) -> Table {
    match section.get(name) {
        Some(toml::Value::Table(keys)) => keys.clone(),
        Some(default) => Table::from_iter([("default".into(), default.clone())]),
        None => Table::new(),
    }
}

fn parameter(
    parent: &Section,
    keys: &Section,
    name: &str,
    is_common: bool,
) -> Result<Parameter, KeyError> {
    let key_error = |problem: &str| parent.key_error(name, problem);
    let written =
        keys.get("default").ok_or_else(|| key_error("it has no default. Add default = …."))?;
    let default = Value::try_from(written).map_err(|error| match written.is_str() {
        true => key_error(&format!("{error} A formula belongs under [define].")),
        false => key_error(&error.to_string()),
    })?;
    let common_default =
        COMMON["every"].get(name).filter(|_| is_common).and_then(|keys| keys.get("default"));
    let kind = match common_default.unwrap_or(written) {
        _ if name == "finger_Vxy" => Kind::Point,
        _ if keys.flag("integer")? == Some(true) => Kind::Integer,
        toml::Value::Boolean(_) => Kind::Bool,
        _ => Kind::Number,
    };
    let limits = Limits {
        min: keys.number("min")?,
        above: keys.number("above")?,
        max: keys.number("max")?,
        takes_auto: common_default.is_some_and(toml::Value::is_str) || name == "dx",
    };
    let mut range = keys.range("range")?;
    let mut log = keys.flag("log")?.unwrap_or(false);
    if log && range.is_some_and(|[low, _]| low <= 0.0) {
        if !is_common {
            return Err(
                keys.key_error("range", "a logarithmic range starts above 0. Raise its low end.")
            );
        }
        log = false;
    }
    if kind == Kind::Bool {
        range = None;
    }
    let step = keys.number("step")?.or((kind == Kind::Integer).then_some(1.0));
    if step.is_some_and(|step| step <= 0.0) {
        return Err(keys.key_error("step", "a step must be above 0."));
    }
    let takes_zero =
        limits.above.is_none_or(|low| low < 0.0) && limits.min.is_none_or(|m| m <= 0.0);
    let has_control = range.is_some() || kind == Kind::Bool;
    let mut parameter = Parameter {
        name: name.into(),
        kind,
        default,
        range,
        step,
        log,
        off: log && keys.flag("off")?.unwrap_or(takes_zero),
        label: keys.text("label")?.unwrap_or(name).into(),
        help: keys.text("help")?.unwrap_or_default().into(),
        main: keys.flag("main")?.unwrap_or(has_control && !is_common),
        restarts: keys.flag("restarts")?.unwrap_or(false),
        unit: None,
        size: None,
        limits,
    };
    let refused = |needed| key_error(&format!("it cannot be {default}. {needed}"));
    parameter.default = parameter.convert(default).map_err(refused)?;
    Ok(parameter)
}
