//! Speed on this machine, as ratios measured in one run.

mod cases;
mod group;
mod size;
mod textbook;
mod timing;
mod workload;

use super_hydro_kernels::{Backend, BackendChoice, Precision};

use self::cases::{Bench, Timings};
use self::group::{Ratio, TimingGroup};
pub use self::size::Size;
use crate::config::Settings;
use crate::failure::Failure;
use crate::monitor::resources::Monitoring;
use crate::monitor::resources::meter::Meter;
use crate::verify::device;
use crate::{heap, terminal};

pub struct BenchRequest {
    pub sizes: Vec<Size>,
    /// How long to spend on each figure.
    pub seconds: f64,
    /// Only the groups whose titles contain this text are timed.
    pub only: Option<String>,
    pub json: bool,
}

type Timer = Box<dyn Fn(&Bench) -> Timings>;

fn chosen_groups(request: &BenchRequest) -> Result<Vec<(String, Ratio, Timer)>, Failure> {
    let on = |size: Size, time: fn(&Bench, Size) -> Timings| -> Timer {
        Box::new(move |bench| time(bench, size))
    };
    let nearest = |side: usize| {
        let sizes = request.sizes.iter().copied();
        let distance = |size: &Size| (size.sides().len() != 2, size.points().abs_diff(side * side));
        sizes.min_by_key(distance).unwrap_or(Size([side, side, 1]))
    };
    let step = |&size| (format!("A step on {size}"), Ratio::SpeedUp, on(size, Bench::steppers));
    let mut groups: Vec<_> = request.sizes.iter().map(step).collect();
    let size = nearest(512);
    let volume = request.sizes.iter().copied().find(|size| size.sides().len() == 3);
    let volume = volume.unwrap_or(Size([64; 3]));
    let plane = Some(nearest(1024)).filter(|size| size.sides().len() == 2);
    let plane = plane.unwrap_or(Size([1024, 1024, 1]));
    groups.extend([
        (format!("Instruction sets on {size}"), Ratio::SpeedUp, on(size, Bench::instruction_sets)),
        (format!("Terms of the equation on {size}"), Ratio::Cost, on(size, Bench::terms)),
        (format!("Trajectories beside {size}"), Ratio::Cost, on(size, Bench::ensembles)),
        (format!("Watching {size}"), Ratio::Cost, on(size, Bench::watching)),
        (format!("A frame of {volume} with its lines"), Ratio::Cost, on(volume, Bench::volumes)),
        (format!("A slider on {plane}"), Ratio::Cost, on(plane, Bench::slider)),
        ("Time to an answer".into(), Ratio::None, Box::new(Bench::answers)),
    ]);
    let text = request.only.as_deref().unwrap_or_default();
    let titles: Vec<_> = groups.iter().map(|(title, ..)| title.clone()).collect();
    groups.retain(|(title, ..)| title.to_lowercase().contains(&text.to_lowercase()));
    if groups.is_empty() {
        return Err(Failure::input(format!(
            "--only: no group's title contains {text:?}. They are:\n  {}",
            titles.join("\n  ")
        )));
    }
    Ok(groups)
}

/// Times each group of cases, and prints the figures.
pub fn run(request: &BenchRequest, settings: &Settings) -> Result<(), Failure> {
    if cfg!(debug_assertions) {
        tracing::warn!("this is a debug build, so its ratios mean little; build with --release");
    }
    heap::keep_freed_memory();
    let precision = settings.precision().unwrap_or(Precision::F32);
    let (selector, chosen) = device::under_test(settings, precision)?;
    let monitoring = Monitoring::new(settings)?;
    let bench = Bench {
        meter: Meter::new(&monitoring, chosen.is_gpu()),
        cpu_meter: Meter::new(&monitoring, false),
        selector: selector.silent(),
        chosen,
        one_thread: Backend::open(BackendChoice::Cpu, 1)?,
        precision,
        seconds: request.seconds,
    };
    let (hardware, precision) = (bench.chosen.description(), bench.precision.to_string());
    if !request.json {
        terminal::print(format!("{hardware}, {precision}"))?;
    }
    let mut groups = Vec::new();
    for (title, ratio, time) in chosen_groups(request)? {
        let group = TimingGroup { title, ratio, timings: time(&bench)? };
        if !request.json {
            terminal::print(group.text())?;
        }
        groups.push(group);
    }
    if !request.json {
        return Ok(());
    }
    let whole = serde_json::json!({
        "backend": bench.chosen.name(),
        "hardware": hardware,
        "precision": precision,
        "groups": groups.iter().map(TimingGroup::json).collect::<Vec<_>>(),
    });
    terminal::print(format!("{whole:#}"))
}
