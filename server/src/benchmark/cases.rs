//! What the benchmark compares.

use std::f64::consts::TAU;

use rustfft::FftNum;
use rustfft::num_traits::Float;
use super_hydro_client::tracers::Tracers;
use super_hydro_client::wire::{self, Watch};
use super_hydro_kernels::{Backend, Boxes, ImageRequest, Precision, Selector};
use super_hydro_models::{Catalog, Options, Projection, Simulation, analysis};

use super::size::Size;
use super::textbook::Textbook;
use super::timing::{Case, TimedWork, Timing, time_interleaved};
use super::workload::{self, Equation};
use crate::failure::Failure;
use crate::monitor::resources::meter::Meter;
use crate::session::{FrameMaker, carry_tracers};

pub type Timings = Result<Vec<Timing>, Failure>;

/// The usual number of steps between two rows of a run.
const STEPS_OF_A_ROW: u64 = 250;

pub struct Bench {
    pub chosen: Backend,
    /// Always gives `chosen`, and remembers its checks.
    pub selector: Selector,
    pub one_thread: Backend,
    pub precision: Precision,
    pub seconds: f64,
    /// For work on the chosen back end.
    pub meter: Meter,
    pub cpu_meter: Meter,
}

impl Bench {
    /// The textbook step, then ours on one thread, then ours on the chosen back end.
    pub fn steppers(&self, size: Size) -> Timings {
        let mut simulation = self.bare(size, &self.one_thread)?;
        let textbook = || match self.precision {
            Precision::F32 => textbook::<f32>(&mut simulation),
            Precision::F64 => textbook::<f64>(&mut simulation),
        };
        let mut cases = vec![
            Case::new("textbook step on rustfft, 1 thread", &self.cpu_meter, textbook)?,
            self.stepper(size, &self.one_thread, &self.cpu_meter)?,
        ];
        if self.chosen.description() != self.one_thread.description() {
            cases.push(self.stepper(size, &self.chosen, &self.meter)?);
        }
        time_interleaved(cases, self.seconds)
    }

    pub fn instruction_sets(&self, size: Size) -> Timings {
        let case = |backend| self.stepper(size, backend, &self.cpu_meter);
        let cases = Backend::cpu_variants(1)?.iter().map(case).collect::<Result<_, Failure>>()?;
        time_interleaved(cases, self.seconds)
    }

    pub fn terms(&self, size: Size) -> Timings {
        let with = |equation: Equation, work: fn(Simulation) -> TimedWork<'static>| {
            let simulation =
                || workload::simulation(size, equation, &self.selector, self.precision);
            Case::new(equation.name, &self.meter, || Ok(work(simulation()?)))
        };
        let mut cases = vec![with(workload::BARE, stepping)?, with(workload::COOLED, stirring)?];
        for &equation in workload::WITH_TERMS {
            if equation.least_dimensions <= size.sides().len() {
                cases.push(with(equation, stepping)?);
            }
        }
        time_interleaved(cases, self.seconds)
    }

    /// Nearly the nodes of `size`, as many short lines.
    pub fn ensembles(&self, size: Size) -> Timings {
        const LINE: usize = 256;
        let count = (1000 * size.points() / (512 * 512)).max(2);
        let bare = || Ok(in_rows(self.bare(size, &self.selector)?));
        let mut cases =
            vec![Case::new(&format!("{STEPS_OF_A_ROW} bare steps on {size}"), &self.meter, bare)?];
        for equation in [workload::WIGNER, workload::BATH] {
            let name = format!("{count} lines of {LINE} nodes, {}", equation.name);
            cases.push(Case::new(&name, &self.meter, || {
                let mut lines = workload::simulation(
                    Size([LINE, 1, 1]),
                    equation,
                    &self.selector,
                    self.precision,
                )?;
                lines.make_ensemble(count, &[])?;
                Ok(in_rows(lines))
            })?);
        }
        time_interleaved(cases, self.seconds)
    }

    pub fn watching(&self, size: Size) -> Timings {
        let bare = || self.bare(size, &self.selector);
        let mut tracers = Tracers::new(0);
        let diagnostics = move |simulation: &mut Simulation| {
            analysis::observe(simulation)?;
            analysis::live_vortices(simulation)?;
            let middle = Projection::middle(&simulation.grid());
            Ok(carry_tracers(&mut tracers, 10_000, simulation, middle)?)
        };
        let everything = "a step, diagnostics, vortices and 10,000 tracers";
        let cases = vec![
            Case::new("a bare step", &self.meter, || Ok(stepping(bare()?)))?,
            Case::new("a step and a frame", &self.meter, || Ok(after_each_step(bare()?, frame)))?,
            Case::new(everything, &self.meter, || Ok(after_each_step(bare()?, diagnostics)))?,
        ];
        time_interleaved(cases, self.seconds)
    }

    /// Each frame is encoded too, and so is ready to send.
    pub fn volumes(&self, size: Size) -> Timings {
        let start = |name| {
            let names = ["Nx", "Ny", "Nz", "cooling"].into_iter();
            self.built_in(name, names.zip(size.0.into_iter().chain([0])))
        };
        let projection = Some(wire::Projection::Volume);
        let watched = |name| {
            let simulation = start(name)?;
            let watch = Watch { projection, lines: true, ..Watch::default() };
            let mut frames = FrameMaker::new(&simulation, &watch);
            Ok(after_each_step(simulation, move |simulation| {
                Ok(frames.frame(simulation).map(drop)?)
            }))
        };
        let (ring, tangle) = ("gpe.VortexRing", "gpe.Tangle");
        let cases = vec![
            Case::new("a step of a vortex ring", &self.meter, || Ok(stepping(start(ring)?)))?,
            Case::new("a step and a frame of the ring", &self.meter, || watched(ring))?,
            Case::new("a step and a frame of a tangle", &self.meter, || watched(tangle))?,
        ];
        time_interleaved(cases, self.seconds)
    }

    /// The change, a step and a picture, beside a bare step.
    pub fn slider(&self, size: Size) -> Timings {
        let slider = || {
            let sides = [("Nx", size.0[0]), ("Ny", size.0[1])];
            let mut bucket = self.built_in("gpe.BECVortices", sides)?;
            let mut bumps = [3.0, 4.0].into_iter().cycle();
            Ok(repeating(move || {
                bucket.set("bump_N", bumps.next().unwrap_or_default().into())?;
                bucket.advance(1)?;
                frame(&mut bucket)
            }))
        };
        let bare = || Ok(stepping(self.bare(size, &self.selector)?));
        let cases = vec![
            Case::new("a bare step", &self.meter, bare)?,
            Case::new("a slider that reshapes a wall, and its frame", &self.meter, slider)?,
        ];
        time_interleaved(cases, self.seconds)
    }

    pub fn answers(&self) -> Timings {
        let launch = || frame(&mut self.built_in(Catalog::DEFAULT, [])?);
        let first = "the default model's first frame";
        let mut cases = vec![Case::new(first, &self.meter, || Ok(repeating(launch)))?];
        for trap in workload::TRAPS {
            let minimise = || -> Result<usize, Failure> {
                let (mut cloud, tolerance) =
                    (trap.simulation(&self.one_thread)?, analysis::GROUND_STATE_TOLERANCE);
                Ok(analysis::ground_state(&mut cloud, tolerance, &mut |_| true)?.iterations)
            };
            let name = format!("ground state, {}: {} iterations", trap.name, minimise()?);
            let work = || Ok(repeating(move || minimise().map(drop)));
            cases.push(Case::new(&name, &self.cpu_meter, work)?);
        }
        time_interleaved(cases, self.seconds)
    }

    fn stepper<'a>(
        &self,
        size: Size,
        backend: &Backend,
        meter: &'a Meter,
    ) -> Result<Case<'a>, Failure> {
        Case::new(&backend.description(), meter, || Ok(stepping(self.bare(size, backend)?)))
    }

    fn built_in<'a>(
        &self,
        name: &str,
        numbers: impl IntoIterator<Item = (&'a str, usize)>,
    ) -> Result<Simulation, Failure> {
        let value = |(name, number): (&str, usize)| (name.into(), (number as f64).into());
        let values = Vec::from_iter(numbers.into_iter().map(value));
        let model = Catalog::builtin().get(name)?;
        Ok(Simulation::new(&model, &values, &self.selector, self.precision, Options::default())?)
    }

    fn bare(&self, size: Size, backend: impl Into<Selector>) -> Result<Simulation, Failure> {
        workload::simulation(size, workload::BARE, backend, self.precision)
    }
}

/// Takes a picture with a pixel for each node of the xy plane.
fn frame(simulation: &mut Simulation) -> Result<(), Failure> {
    let boxes = Boxes::columns(&simulation.grid(), 1);
    let request = ImageRequest { boxes, component: None, full_scale: 2.0 };
    Ok(simulation.solver().image(&request).map(drop)?)
}

fn repeating<'a>(mut once: impl FnMut() -> Result<(), Failure> + 'a) -> TimedWork<'a> {
    Box::new(move |count| (0..count).try_for_each(|_| once()))
}

fn textbook<R: FftNum + Float>(simulation: &mut Simulation) -> Result<TimedWork<'static>, Failure> {
    let mut textbook = Textbook::<R>::beside(simulation)?;
    Ok(Box::new(move |steps| {
        textbook.advance(steps);
        Ok(())
    }))
}

fn stepping(mut simulation: Simulation) -> TimedWork<'static> {
    Box::new(move |steps| {
        simulation.advance(steps)?;
        Ok(simulation.check_finite()?)
    })
}

/// An ensemble is loaded and stored once for each batch of steps, so this counts whole batches.
fn in_rows(simulation: Simulation) -> TimedWork<'static> {
    let mut step = stepping(simulation);
    repeating(move || step(STEPS_OF_A_ROW))
}

/// Ten touches that circle the middle of the box, and never catch up with their pointers.
fn stirring(mut simulation: Simulation) -> TimedWork<'static> {
    let mut turn = 0.0;
    Box::new(move |steps| {
        turn += 0.1;
        for id in 0..10u8 {
            let (sin, cos) = f64::sin_cos(turn + TAU * f64::from(id) / 10.0);
            simulation.touch(id.into(), [0.5 + 0.3 * cos, 0.5 + 0.3 * sin], 1.0)?;
        }
        simulation.advance(steps)?;
        Ok(simulation.check_finite()?)
    })
}

fn after_each_step(
    mut simulation: Simulation,
    mut look: impl FnMut(&mut Simulation) -> Result<(), Failure> + 'static,
) -> TimedWork<'static> {
    repeating(move || {
        simulation.advance(1)?;
        look(&mut simulation)
    })
}
