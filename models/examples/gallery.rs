//! Draws each built-in model as it looks some seconds into a live run.
//!
//! `cargo run -p super_hydro_models --example gallery -- FOLDER [MODEL [SECONDS,… [NAME=VALUE…]]]`

use std::error::Error;
use std::f64::consts::TAU;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::time::Instant;

use super_hydro_kernels::{Backend, BackendChoice, Complex64, Precision};
use super_hydro_models::io::write_png;
use super_hydro_models::{Catalog, Model, Options, Simulation, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WIDEST: usize = 400;

/// The moment that shows a model best.
fn usual_seconds(model: &Model) -> f64 {
    match model.name() {
        "gpe.Interference" | "gpe.BECVortexRing" => 2.0,
        "gpe.BECBreather" => 3.3,
        _ => 5.0,
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let folder = Path::new(arguments.first().ok_or("name the folder to draw in")?);
    std::fs::create_dir_all(folder)?;
    let catalog = Catalog::builtin();
    let models = match arguments.get(1).filter(|name| *name != "all") {
        Some(name) => vec![catalog.find(name)?],
        None => catalog.models().to_vec(),
    };
    let mut values = Vec::new();
    for setting in arguments.iter().skip(3) {
        let (name, value) = setting.split_once('=').ok_or("write a setting as NAME=VALUE")?;
        values.push((name.to_owned(), value.parse::<Value>()?));
    }
    let backend = Backend::open(BackendChoice::Cpu, 1)?;
    for model in models {
        let moments = match arguments.get(2) {
            Some(list) => list.split(',').map(str::parse).collect::<std::result::Result<_, _>>()?,
            None => vec![usual_seconds(&model)],
        };
        let launch = Instant::now();
        let mut simulation =
            Simulation::new(&model, &values, &backend, Precision::F32, Options::default())?;
        let ready = launch.elapsed().as_secs_f64();
        let mut fields = Vec::new();
        for seconds in &moments {
            let steps = (seconds * simulation.speed() / simulation.dt()) as u64;
            simulation.advance(steps.saturating_sub(simulation.steps()))?;
            simulation.check_finite()?;
            fields.push(simulation.field()?);
        }
        let load =
            (launch.elapsed().as_secs_f64() - ready) * simulation.speed() / simulation.time();
        println!(
            "{:24} starts in {ready:.2} s, takes {:3.0}% of a core",
            model.name(),
            100.0 * load
        );
        draw(&simulation, &fields, &folder.join(format!("{}.png", model.name())))?;
    }
    Ok(())
}

/// Writes the fields side by side.
fn draw(simulation: &Simulation, fields: &[Vec<Complex64>], path: &Path) -> Result<()> {
    let (grid, view) = (simulation.grid(), simulation.model().view());
    let zoom = (WIDEST / grid.nx).clamp(1, 2);
    let width = zoom * grid.nx;
    let colour = |ix: usize, iy: usize| {
        let node = ix % width / zoom * grid.ny + iy / zoom;
        let mut parts = fields[ix / width].iter().skip(node).step_by(grid.points());
        let [a, b] = [parts.next(), parts.next()].map(|part| part.copied().unwrap_or_default());
        let [first, second] =
            [a, b].map(|part| part.norm_sqr() / (1.6 * simulation.density_scale()));
        let total = first + second;
        let light = match view {
            "components" => [1.6 * first, 0.9 * first + second, 0.2 * first + 1.6 * second],
            "density" => [total.powi(3), total.powf(1.3), total.powf(0.6)],
            _ => [0.0, 1.0, 2.0]
                .map(|third| total * (1.0 + 0.5 * (a.arg() + third * TAU / 3.0).cos())),
        };
        // Few levels keep the files small.
        light.map(|level| (level.min(1.0) * 51.0).round() as u8 * 5)
    };
    let file = BufWriter::new(File::create(path)?);
    Ok(write_png(file, [width * fields.len(), zoom * grid.ny], colour)?)
}
