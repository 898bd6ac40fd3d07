//! Reads `[[stage]]`: the parts of an experiment, in their order.

use super::parameters::is_of_grid;
use super::section::{Section, formula_text};
use crate::error::did_you_mean;
use crate::formula::{Builder, Formula, Graph, Shape, Uses};
use crate::key_error::KeyError;
use crate::parameter::{Kind, Parameter};
use crate::units::Dimension;
use crate::value::Value;

const KEYS: [&str; 7] =
    ["ground_state", "set", "imprint", "ramp", "time", "time_of_flight", "sample"];

#[derive(Debug)]
pub(crate) struct StageFormulas {
    pub ground_state: bool,
    pub set: Vec<Assignment>,
    /// One for each component, or none.
    pub imprint: Vec<Formula>,
    pub ramp: Vec<Assignment>,
    pub time: Option<Formula>,
    pub time_of_flight: Option<Formula>,
    pub sample: Option<Formula>,
}

/// A new value for the parameter with this index.
#[derive(Debug)]
pub(crate) struct Assignment {
    pub parameter: usize,
    pub formula: Formula,
    /// A switch, a point or "auto", which takes the place of the formula.
    pub literal: Option<Value>,
}

impl StageFormulas {
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let assigned = self.set.iter().chain(&self.ramp).map(|one| &one.formula);
        let times = self.time.iter().chain(&self.time_of_flight).chain(&self.sample);
        assigned.chain(&self.imprint).chain(times)
    }
}

pub(super) fn read(
    file: &Section,
    shape: Shape,
    parameters: &[Parameter],
    builder: &mut Builder,
) -> Result<Vec<StageFormulas>, KeyError> {
    let read = |section: Section| stage(&section.only(&KEYS)?, shape, parameters, builder);
    file.sections("stage")?.into_iter().map(read).collect()
}

fn stage(
    section: &Section,
    shape: Shape,
    parameters: &[Parameter],
    builder: &mut Builder,
) -> Result<StageFormulas, KeyError> {
    let unit = builder.units().map(|units| units.of(Dimension::TIME));
    let mut duration = |name| {
        let text = section.formula(name)?;
        text.map(|text| builder.setting(&section.key(name), &text, unit)).transpose()
    };
    let stage = StageFormulas {
        time: duration("time")?,
        time_of_flight: duration("time_of_flight")?,
        sample: duration("sample")?,
        ground_state: section.flag("ground_state")?.unwrap_or(false),
        set: assignments(section, "set", shape, parameters, builder)?,
        imprint: imprint(section, shape.components, builder)?,
        ramp: assignments(section, "ramp", shape, parameters, builder)?,
    };
    let takes_time = stage.time.is_some() || stage.time_of_flight.is_some();
    let (key, problem) = if stage.time.is_some() && stage.time_of_flight.is_some() {
        ("time_of_flight", "this stage has a time too. Give each its own [[stage]].")
    } else if stage.ground_state && takes_time {
        ("ground_state", "a ground state takes no time. Give the time its own [[stage]].")
    } else if !stage.ramp.is_empty() && !takes_time {
        ("ramp", "a ramp takes time. Add time = …, or use set for a sudden change.")
    } else if stage.sample.is_some() && !takes_time {
        ("sample", "this stage takes no time to sample. Add time = …, or remove this.")
    } else if stage.ground_state || stage.formulas().next().is_some() {
        return Ok(stage);
    } else {
        let problem = "this stage does nothing. Give it ground_state = true, time, \
                       time_of_flight, set or imprint, or remove it.";
        return Err(KeyError::new(section.key("").trim_end_matches('.'), problem));
    };
    Err(section.key_error(key, problem))
}

fn imprint(
    section: &Section,
    components: usize,
    builder: &mut Builder,
) -> Result<Vec<Formula>, KeyError> {
    let what =
        format!("a formula between quotes, or a list of {components}, one for each component");
    let texts = section.read("imprint", &what, |value| match value.as_array() {
        Some(list) if list.len() == components => list.iter().map(formula_text).collect(),
        Some(_) => None,
        None => Some(vec![formula_text(value)?; components]),
    })?;
    let (key, anywhere) = (section.key("imprint"), Uses::POSITION.and(Uses::TIME));
    let angle = |text: &String| {
        let formula = builder.formula(&key, text, anywhere)?;
        builder.require(&formula, Dimension::PURE).map(|()| formula)
    };
    texts.unwrap_or_default().iter().map(angle).collect()
}

/// The entries of `set` or of `ramp`.
fn assignments(
    stage: &Section,
    verb: &str,
    shape: Shape,
    parameters: &[Parameter],
    builder: &mut Builder,
) -> Result<Vec<Assignment>, KeyError> {
    stage.read(verb, &format!("a table, as in {verb} = {{ name = 1 }}"), toml::Value::as_table)?;
    let section = stage.section(verb)?;
    let mut all = Vec::new();
    for name in section.names() {
        let names = || parameters.iter().map(|one| one.name.as_str());
        let Some(index) = names().position(|known| known == name) else {
            let hint = did_you_mean(name, names());
            let problem = format!("that is not a parameter.{hint} Add it under [parameters].");
            return Err(section.key_error(name, problem));
        };
        let is_smooth = parameters[index].kind == Kind::Number
            && !["dt", "dt_t_scale", "tolerance"].contains(&name);
        if is_of_grid(name, shape.dimensions) {
            return Err(shapes_grid(&section.key(name)));
        } else if verb == "ramp" && !is_smooth {
            return Err(section.key_error(name, "this parameter cannot be ramped. Use set."));
        }
        let literal = section.get(name).and_then(|value| Value::try_from(value).ok());
        let literal = literal.filter(|value| {
            verb == "set" && matches!(value, Value::Bool(_) | Value::Point(_) | Value::Auto)
        });
        let text = if literal.is_some() { None } else { section.formula(name)? };
        let text = text.as_deref().unwrap_or("0");
        let formula = builder.setting(&section.key(name), text, parameters[index].size)?;
        all.push(Assignment { parameter: index, formula, literal });
    }
    Ok(all)
}

fn shapes_grid(key: &str) -> KeyError {
    KeyError::new(key, "this shapes the grid, which no stage can change. Remove it from the stage.")
}

/// Refuses a change of a parameter that the `grid` reads, or that is `of_start` alone.
pub(super) fn check_targets<'a>(
    stages: &[StageFormulas],
    graph: &Graph,
    grid: impl Iterator<Item = &'a Formula>,
    of_start: &[usize],
) -> Result<(), KeyError> {
    let (of_grid, of_stages) =
        (graph.inputs_of(grid), graph.inputs_of(stages.iter().flat_map(StageFormulas::formulas)));
    for one in stages.iter().flat_map(|stage| stage.set.iter().chain(&stage.ramp)) {
        if of_grid.contains(&one.parameter) {
            return Err(shapes_grid(&one.formula.key));
        } else if of_start.contains(&one.parameter) && !of_stages.contains(&one.parameter) {
            let problem = "only the start reads this parameter, so a stage would change it in \
                           vain. Use it in the equation, or change its default.";
            return Err(KeyError::new(&one.formula.key, problem));
        }
    }
    Ok(())
}
