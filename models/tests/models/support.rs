//! Short ways to make a simulation and to measure a field.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use num_complex::Complex64;
use super_hydro_kernels::{Backend, BackendChoice, Precision, TermArguments};
use super_hydro_models::analysis::{self, Vortex};
use super_hydro_models::{Catalog, Files, Model, Options, Result, Simulation, Value, stages};

pub static CPU: LazyLock<Backend> = LazyLock::new(|| Backend::open(BackendChoice::Cpu, 1).unwrap());

pub fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// Reads settings such as `"Nx=32 cylinder=false"`.
pub fn values(settings: &str) -> Vec<(String, Value)> {
    let pairs = settings.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(name, value)| (name.into(), value.parse().unwrap())).collect()
}

pub fn builtin(name: &str) -> Model {
    Catalog::builtin().get(name).unwrap()
}

/// A model of format 1 with these sections.
pub fn model(sections: &str) -> Result<Model> {
    Model::from_text(&format!("format = 1\n{sections}"), "test.toml", Files::Forbidden)
}

pub fn start(model: &Model, settings: &str, precision: Precision) -> Simulation {
    Simulation::new(model, &values(settings), &*CPU, precision, Options::default()).unwrap()
}

/// Settings for a small grid in the model's own dimensions.
pub fn small_grid(model: &Model) -> &'static str {
    ["Nx=48", "Nx=48 Ny=32", "Nx=24 Ny=16 Nz=12"][model.dimensions() - 1]
}

/// The same, with a finger that moves.
pub fn small(model: &Model) -> String {
    format!("{} finger_Vxy=[0.4,0.45] finger_x=0.6 tracer_particles=0", small_grid(model))
}

/// A built-in model in double precision.
pub fn simulate(name: &str, settings: &str) -> Simulation {
    start(&builtin(name), settings, Precision::F64)
}

/// Runs on for exactly `duration`.
pub fn run_for(simulation: &mut Simulation, duration: f64) {
    let steps = simulation.fit_steps(duration).unwrap();
    simulation.advance(steps).unwrap();
    simulation.check_finite().unwrap();
}

/// Plays the stages to their end, in batches of `batch` steps.
pub fn play(simulation: &mut Simulation, batch: u64) {
    while stages::left(simulation) > 0 {
        play_some(simulation, batch);
    }
}

/// Begins a stage if one is due, and otherwise takes up to `steps` steps.
pub fn play_some(simulation: &mut Simulation, steps: u64) {
    if stages::is_due(simulation) {
        stages::begin_next(simulation, &mut |_| true).unwrap();
    } else {
        stages::advance(simulation, steps, &[]).unwrap();
    }
}

pub fn overlap(a: &[Complex64], b: &[Complex64]) -> Complex64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.conj() * b).sum()
}

/// `|c a - b| / |b|` for the best complex factor `c`.
pub fn fitted_distance(a: &[Complex64], b: &[Complex64]) -> f64 {
    let factor = overlap(a, b) / overlap(a, a);
    let squared: f64 = a.iter().zip(b).map(|(a, b)| (factor * a - b).norm_sqr()).sum();
    (squared / overlap(b, b).re).sqrt()
}

#[track_caller]
pub fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured - expected).abs() <= tolerance, "{measured} is not {expected} ± {tolerance}");
}

/// The message of an error that must be the user's to mend.
#[track_caller]
pub fn refusal<T>(result: Result<T>) -> String {
    let error = result.err().expect("this should have been refused");
    assert!(error.is_bad_input(), "{error:?}");
    error.to_string()
}

#[track_caller]
pub fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{message:?} does not say {part:?}");
}

pub fn densities(simulation: &mut Simulation) -> Vec<f64> {
    simulation.field().unwrap().iter().map(Complex64::norm_sqr).collect()
}

pub fn vortices(simulation: &mut Simulation) -> Vec<Vortex> {
    let field = simulation.host_field().unwrap();
    analysis::vortices(simulation, &field)
}

/// The first component's potential now, as `[ix, iy, iz]`, with the model's offset put back.
pub fn potential(simulation: &Simulation) -> Vec<f64> {
    let (terms, grid, drive) =
        (simulation.terms().unwrap(), simulation.grid(), simulation.step_inputs());
    let arguments = TermArguments { inputs: &drive.inputs, ..Default::default() };
    let at = |node| terms.components[0].potential.at(&grid, node, &arguments, &mut Vec::new());
    grid.nodes().map(|node| at(node) + simulation.physics().offset).collect()
}

/// ψ, with the phase of any expansion.
pub fn psi(simulation: &mut Simulation) -> Vec<Complex64> {
    let mut psi = Vec::new();
    simulation.read_psi(|slab| psi.extend_from_slice(slab)).unwrap();
    psi
}
