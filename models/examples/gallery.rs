//! Draws each built-in model as it looks some seconds into a live run.
//!
//! `cargo run -p super_hydro_models --example gallery -- FOLDER [MODEL [SECONDS,… [NAME=VALUE…]]]`

use std::error::Error;
use std::f64::consts::TAU;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::time::Instant;

use super_hydro_kernels::{Backend, BackendChoice, Complex64, Grid, Precision};
use super_hydro_models::io::write_png;
use super_hydro_models::{Catalog, Model, Options, Simulation, Value, stages};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WIDEST: usize = 400;
/// The size of the picture of a line through time, and of a volume.
const SIZE: [usize; 2] = [384, 240];

/// The moment that shows a model best.
fn usual_seconds(model: &Model) -> f64 {
    match model.name() {
        "gpe.Interference" | "gpe.BECVortexRing" => 2.0,
        "gpe.BECBreather" => 3.3,
        "gpe.VortexRing" | "gpe.Leapfrog" => 2.0,
        "gpe.Reconnection" | "gpe.CooledGas" => 4.0,
        "gpe.DipolarSupersolid" | "gpe.SpinDomains" => 8.0,
        "gpe.BrightSolitons" => 4.0,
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
        let moments: Vec<f64> = match arguments.get(2) {
            Some(list) => list.split(',').map(str::parse).collect::<std::result::Result<_, _>>()?,
            None => vec![usual_seconds(&model)],
        };
        // A line is drawn at every moment up to the last.
        let moments = match (model.dimensions(), moments.last()) {
            (1, Some(last)) => (0..SIZE[1]).map(|row| last * row as f64 / SIZE[1] as f64).collect(),
            _ => moments,
        };
        let launch = Instant::now();
        let mut simulation =
            Simulation::new(&model, &values, &backend, Precision::F32, Options::default())?;
        if stages::left(&simulation) > 0 {
            println!("{:24} has stages, and is left out", model.name());
            continue;
        }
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

fn draw(simulation: &Simulation, fields: &[Vec<Complex64>], path: &Path) -> Result<()> {
    let (grid, view) = (simulation.grid(), simulation.model().view());
    let scale = 1.6 * simulation.density_scale();
    let zoom = (WIDEST / grid.nx).clamp(1, 2);
    let [width, height] =
        if grid.dimensions == 2 { [zoom * grid.nx, zoom * grid.ny] } else { SIZE };
    let volumes: Vec<_> = fields.iter().map(|field| Volume::of(grid, field, simulation)).collect();
    let light = |ix: usize, iy: usize| match grid.dimensions {
        1 => blue(fields[iy][ix * grid.nx / width].norm_sqr() / scale),
        2 => {
            let node = ix % width / zoom * grid.ny + iy / zoom;
            let mut parts = fields[ix / width].iter().skip(node).step_by(grid.points());
            let parts = [parts.next(), parts.next()].map(|part| part.copied().unwrap_or_default());
            on_a_plane(view, parts, scale)
        }
        _ => volumes[ix / width].light(ix % width, iy),
    };
    // Few levels keep the files small.
    let colour = |ix, iy| light(ix, iy).map(|level| (level.min(1.0) * 51.0).round() as u8 * 5);
    // Planes and volumes stand side by side.
    let count = if grid.dimensions == 1 { 1 } else { fields.len() };
    Ok(write_png(BufWriter::new(File::create(path)?), [width * count, height], colour)?)
}

fn blue(level: f64) -> [f64; 3] {
    [level.powi(3), level.powf(1.3), level.powf(0.6)]
}

fn on_a_plane(view: &str, parts: [Complex64; 2], scale: f64) -> [f64; 3] {
    let [first, second] = parts.map(|part| part.norm_sqr() / scale);
    let total = first + second;
    match view {
        "components" => [1.6 * first, 0.9 * first + second, 0.2 * first + 1.6 * second],
        "density" => blue(total),
        _ => [0.0, 1.0, 2.0]
            .map(|third| total * (1.0 + 0.5 * (parts[0].arg() + third * TAU / 3.0).cos())),
    }
}

/// The surface of a cloud, or of the cores in a fluid that fills its box, seen at a slant.
struct Volume {
    grid: Grid,
    /// It is above 0 inside the surface.
    depths: Vec<f64>,
}

impl Volume {
    fn of(grid: Grid, field: &[Complex64], simulation: &Simulation) -> Volume {
        let levels = || field.iter().map(|psi| psi.norm_sqr() / simulation.density_scale());
        let fills_box = levels().sum::<f64>() > 0.5 * field.len() as f64;
        let depths = levels().map(|level| if fills_box { 0.35 - level } else { level - 0.35 });
        Volume { grid, depths: depths.collect() }
    }

    /// The depth at a point that is given in nodes from the centre.
    fn depth(&self, point: [f64; 3]) -> f64 {
        let sides = self.grid.sides();
        let corner = |bits: usize| {
            let (mut node, mut weight) = ([0; 3], 1.0);
            for axis in 0..3 {
                let at = point[axis] + sides[axis] as f64 / 2.0;
                let index = at.floor() + (bits >> axis & 1) as f64;
                node[axis] = index.rem_euclid(sides[axis] as f64) as usize;
                weight *= 1.0 - (at - index).abs();
            }
            weight * self.depths[self.grid.index(node)]
        };
        (0..8).map(corner).sum()
    }

    fn light(&self, ix: usize, iy: usize) -> [f64; 3] {
        const RIGHT: [f64; 3] = [0.82, 0.0, -0.572];
        const UP: [f64; 3] = [-0.148, 0.966, -0.212];
        const TOWARDS_US: [f64; 3] = [0.553, 0.259, 0.792];
        const STEP: f64 = 0.25;
        let halves = self.grid.sides().map(|side| side as f64 / 2.0);
        let reach =
            |along: [f64; 3]| (0..3).map(|axis| along[axis].abs() * halves[axis]).sum::<f64>();
        let pixel = 2.05 * reach(UP) / SIZE[1] as f64;
        let [u, v] =
            [(ix, SIZE[0]), (iy, SIZE[1])].map(|(at, of)| pixel * (at as f64 - of as f64 / 2.0));
        let steps = (2.0 * reach(TOWARDS_US) / STEP) as usize;
        let mut is_on_frame = false;
        for step in 0..steps {
            let w = reach(TOWARDS_US) - STEP * step as f64;
            let at = |w: f64| {
                [0, 1, 2].map(|axis| u * RIGHT[axis] + v * UP[axis] + w * TOWARDS_US[axis])
            };
            let margins = [0, 1, 2].map(|axis| halves[axis] - at(w)[axis].abs());
            if margins.iter().any(|&margin| margin < 0.0) {
                continue;
            }
            is_on_frame |= margins.iter().filter(|&&margin| margin < pixel).count() > 1;
            if self.depth(at(w)) > 0.0 {
                let slope = |along: [f64; 3]| {
                    let [ahead, behind] = [0.7, -0.7]
                        .map(|by| self.depth([0, 1, 2].map(|axis| at(w)[axis] + by * along[axis])));
                    behind - ahead
                };
                let [x, y, z] = [RIGHT, UP, TOWARDS_US].map(slope);
                let facing = ((0.8 * z + 0.5 * y - 0.33 * x) / x.hypot(y).hypot(z)).max(0.0);
                return blue((0.25 + 0.75 * facing) * (1.0 - 0.5 * step as f64 / steps as f64));
            }
        }
        if is_on_frame { [0.25, 0.3, 0.4] } else { [0.0; 3] }
    }
}
