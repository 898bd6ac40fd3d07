//! Between the models' types and the wire's.

use super_hydro_client::wire::{self, Array, Values};
use super_hydro_kernels::{Axis, Grid};
use super_hydro_models::analysis::{
    ModeShape, Momentum, VelocityField, Vortex, VortexLine, Warning,
};
use super_hydro_models::stages::Outline;
use super_hydro_models::{Error, Kind, Model, Parameter, Prediction, Result, Value, Wall};

/// The range of a picture of momentum space. Single precision's noise lies below it.
const MOMENTUM_DECADES: f64 = 10.0;

pub type ParameterValues = Vec<(String, Value)>;

pub fn settings(values: &Values) -> Result<ParameterValues> {
    let setting = |(name, value): (&String, &wire::Value)| {
        let value = match value {
            wire::Value::Number(number) => Value::Number(*number),
            wire::Value::Bool(flag) => Value::Bool(*flag),
            wire::Value::Point(point) => Value::Point(*point),
            wire::Value::Word(word) if word == "auto" => Value::Auto,
            wire::Value::Word(word) => match word.parse() {
                Ok(quantity @ Value::Quantity(..)) => quantity,
                _ => {
                    let fix = "Give a number, a boolean, a point [x, y], \"auto\", or a number \
                               with a known unit, such as \"50 Hz\".";
                    return Err(Error::Input(format!("{name} cannot be text. {fix}")));
                }
            },
        };
        Ok((name.clone(), value))
    };
    values.iter().map(setting).collect()
}

pub fn values(settings: ParameterValues) -> Values {
    settings.into_iter().map(|(name, setting)| (name, value(setting))).collect()
}

fn value(value: Value) -> wire::Value {
    match value {
        Value::Number(number) => wire::Value::Number(number),
        Value::Bool(flag) => wire::Value::Bool(flag),
        Value::Point(point) => wire::Value::Point(point),
        Value::Auto => wire::Value::Word("auto".into()),
        Value::Quantity(number, unit) => wire::Value::Word(format!("{number:?} {unit}")),
    }
}

pub fn warning(Warning { code, message, is_wrong, cure }: Warning) -> wire::Warning {
    let cure = (!cure.is_empty()).then(|| values(cure));
    wire::Warning { code: code.into(), text: message, wrong: is_wrong, cure }
}

pub fn summary(model: &Model) -> wire::Summary {
    wire::Summary {
        name: model.name().into(),
        title: model.title().into(),
        description: model.description().into(),
        subject: model.subject().map(Into::into),
        dimensions: Some(model.dimensions()),
    }
}

pub fn model(model: &Model, from_text: bool) -> wire::Model {
    let wire::Summary { name, title, description, .. } = summary(model);
    wire::Model {
        name,
        title,
        description,
        text: model.text().into(),
        from_text,
        components: model.components(),
        reservoirs: model.reservoirs().into_iter().map(Into::into).collect(),
        spin: model.spin(),
        view: model.view().into(),
        parameters: model.parameters().iter().map(parameter).collect(),
        theory: model.theory().iter().map(prediction).collect(),
        observables: model.observables().into_iter().map(Into::into).collect(),
        units: model.units().clone(),
    }
}

fn prediction(Prediction { of, title, label, condition, .. }: &Prediction) -> wire::Prediction {
    wire::Prediction {
        of: of.clone(),
        title: title.clone(),
        label: label.clone(),
        when: condition.clone(),
    }
}

fn parameter(parameter: &Parameter) -> wire::Parameter {
    let kind = match parameter.kind {
        Kind::Number => "number",
        Kind::Integer => "integer",
        Kind::Bool => "bool",
        Kind::Point => "point",
    };
    wire::Parameter {
        name: parameter.name.clone(),
        kind: kind.into(),
        default: value(parameter.default),
        range: parameter.range,
        step: parameter.step,
        log: parameter.log,
        off: parameter.off,
        label: parameter.label.clone(),
        help: parameter.help.clone(),
        main: parameter.main,
        restarts: parameter.restarts,
        unit: parameter.unit.clone(),
    }
}

pub fn stage(Outline { kind, start, duration, set, ramp, has_imprint }: Outline) -> wire::Stage {
    let (set, ramp) = (values(set), values(ramp));
    wire::Stage { kind: kind.into(), start, duration, set, ramp, imprint: has_imprint }
}

pub fn mode_shape(shape: ModeShape, grid: Grid, components: usize) -> wire::ModeShape {
    let ModeShape { component, slice: (normal, index), size, change, density } = shape;
    let parts = change.iter().map(|z| z.re).chain(change.iter().map(|z| z.im));
    let is_volume = grid.dimensions == 3;
    wire::ModeShape {
        change: Array::of_u8(&[2, size[0], size[1]], parts.map(signed_level).collect()),
        density: Array::of_u8(&size, density.iter().map(|n| (255.0 * n + 0.5) as u8).collect()),
        component: (components > 1).then_some(component),
        axis: is_volume.then(|| axis(normal)),
        slice: is_volume.then(|| index as f64 / grid.side(normal) as f64),
    }
}

/// The byte for a number from -1 to 1.
pub fn signed_level(value: f64) -> u8 {
    (128.5 + 127.0 * value) as u8
}

/// The `vortices` of a slice that has these `axes`.
pub fn vortices(vortices: &[Vortex], grid: Grid, axes: [Axis; 2]) -> Array {
    let fraction = |position: f64, axis| (position / grid.length(axis) + 0.5) as f32;
    let row = |v: &Vortex| [fraction(v.x, axes[0]), fraction(v.y, axes[1]), v.charge as f32];
    Array::of_f32(&[vortices.len(), 3], &vortices.iter().flat_map(row).collect::<Vec<_>>())
}

pub fn vortex_line(line: &VortexLine, grid: Grid) -> Array {
    let values: Vec<_> = places(line, grid).flatten().map(|part| part as f32).collect();
    Array::of_f32(&[line.points.len(), 3], &values)
}

/// A line's points, in fractions of the box.
pub fn places(line: &VortexLine, grid: Grid) -> impl Iterator<Item = [f64; 3]> {
    let lengths = Axis::ALL.map(|axis| grid.length(axis));
    line.points.iter().map(move |point| [0, 1, 2].map(|axis| point[axis] / lengths[axis] + 0.5))
}

pub fn axis(axis: Axis) -> wire::Axis {
    [wire::Axis::X, wire::Axis::Y, wire::Axis::Z][axis as usize]
}

/// One side for each dimension.
pub fn shape(grid: Grid) -> Vec<usize> {
    grid.sides()[..grid.dimensions].into()
}

pub fn tracers(positions: &[[f32; 2]]) -> Array {
    let fixed: Vec<_> = positions.as_flattened().iter().map(|at| (at * 65536.0) as u16).collect();
    Array::of_u16(&[positions.len(), 2], &fixed)
}

pub fn flow(field: &VelocityField, time: f64) -> wire::Flow {
    let [width, height] = field.size;
    wire::Flow {
        time,
        bin: field.bin,
        density: Array::of_f32(&field.size, &field.density),
        velocity: Array::of_f32(&[2, width, height], &field.velocity.concat()),
    }
}

pub fn momentum(momentum: &Momentum, time: f64) -> wire::Momentum {
    let per_decade = 255.0 / MOMENTUM_DECADES as f32;
    let level = |share: &f64| (255.5 + per_decade * (*share as f32).log10()) as u8;
    wire::Momentum {
        time,
        power: Array::of_u8(&momentum.size, momentum.shares.iter().map(level).collect()),
        decades: MOMENTUM_DECADES,
        k_first: momentum.first,
        k_step: momentum.step,
    }
}

pub fn walls(walls: &[Wall]) -> Vec<wire::Wall> {
    walls
        .iter()
        .map(|wall| wire::Wall { points: wall.points.clone(), radius: wall.radius })
        .collect()
}
