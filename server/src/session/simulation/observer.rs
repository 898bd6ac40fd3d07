//! Makes observations and measurements of a simulation. Nothing here changes the fluid.

use std::collections::BTreeMap;
use std::time::Instant;

use super_hydro_client::tracers::Tracers;
use super_hydro_client::wire::{self, Array, Measure};
use super_hydro_kernels::{Axis, ImageRequest, PendingImage};
use super_hydro_models::analysis::{self, LinePictures, Sighting, Theory, Tracker, VortexLine};
use super_hydro_models::{Projection, Result, Simulation};

use super::quantities::Quantities;
use crate::session::messages::{FrameRequest, Line, Observation, PictureKey, Vortices};
use crate::session::{carry_tracers, convert};

/// A slice that is being moved leaves a set of tracers in each plane.
const MOST_TRACER_SETS: usize = 8;
/// Momentum space takes one part in this many of a running simulation's time, at most.
const MOMENTUM_RARITY: u32 = 6;
/// A fluid fills the box if its mean density along z is this much of its bulk density.
const FILLED: f64 = 0.75;

/// An observation whose pictures may still be on a GPU.
pub struct PendingSnapshot {
    pub observation: Observation,
    pictures: Vec<(PictureKey, PendingImage)>,
}

impl PendingSnapshot {
    pub fn is_here(&self) -> bool {
        self.pictures.iter().all(|(_, picture)| picture.is_here())
    }

    pub fn fetch(mut self) -> Result<Observation> {
        for (kind, picture) in self.pictures {
            self.observation.pictures.insert(kind, picture.fetch()?);
        }
        Ok(self.observation)
    }
}

pub struct Observer {
    pub theory: Theory,
    pub tracker: Tracker,
    /// Each projection has a flow of its own.
    tracers: BTreeMap<Projection, Tracers>,
    pub quantities: Quantities,
    /// When there will next be time for a picture of momentum space.
    momentum_due: Instant,
}

impl Observer {
    pub fn new(now: Instant) -> Observer {
        Observer {
            theory: Theory::default(),
            tracker: Tracker::default(),
            tracers: BTreeMap::new(),
            quantities: Quantities::default(),
            momentum_due: now,
        }
    }

    pub fn reset_tracers(&mut self) {
        self.tracers.values_mut().for_each(Tracers::clear);
    }

    /// All of an observation that can be read from the fluid.
    pub fn observation(
        &mut self,
        simulation: &mut Simulation,
        request: &FrameRequest,
        is_running: bool,
    ) -> Result<PendingSnapshot> {
        let (grid, time) = (simulation.grid(), simulation.time());
        let (step, shape) = (simulation.steps(), convert::shape(grid));
        let frame = wire::Frame { time, step, grid: [grid.nx, grid.ny], ..wire::Frame::default() };
        let mut observation = Observation { frame, shape, ..Observation::default() };
        // The request may be older than the model.
        let fits = |projection: &Projection| projection.fits(&grid);
        for &projection in request.vortices.iter().filter(|own| fits(own)) {
            observation.vortices.insert(projection, self.vortices(simulation, projection)?);
        }
        if self.tracers.len() > MOST_TRACER_SETS {
            self.tracers.retain(|projection, _| request.tracers.contains(projection));
        }
        for &projection in request.tracers.iter().filter(|own| fits(own)) {
            observation.tracers.insert(projection, self.tracers(simulation, projection)?);
        }
        let pictures = add_pictures(simulation, request, &mut observation)?;
        for key in request.quantities.iter().filter(|key| fits(&key.0)) {
            let image = self.quantities.image(simulation, key)?;
            observation.quantities.extend(image.map(|image| (key.clone(), image)));
        }
        for &key @ (projection, side) in request.flows.iter().filter(|key| fits(&key.0)) {
            let field = analysis::velocity_field(simulation, side, projection)?;
            observation.flows.insert(key, convert::flow(&field, time));
        }
        let start = Instant::now();
        if !request.momenta.is_empty() && (start >= self.momentum_due || !is_running) {
            let sides: Vec<usize> = request.momenta.iter().copied().collect();
            let momenta = analysis::momenta(simulation, &sides)?;
            let pictures = momenta.iter().map(|momentum| convert::momentum(momentum, time));
            observation.momenta.extend(sides.into_iter().zip(pictures));
            self.momentum_due = start + start.elapsed() * MOMENTUM_RARITY;
        }
        if request.observables || request.spectra {
            let measure = Measure { spectra: request.spectra, ..Measure::default() };
            observation.diagnostics = Some(self.measure(simulation, measure, true)?);
        }
        Ok(PendingSnapshot { observation, pictures })
    }

    /// One that `is_streamed` finds its vortex lines in pictures, as a frame does.
    pub fn measure(
        &mut self,
        simulation: &mut Simulation,
        measure: Measure,
        is_streamed: bool,
    ) -> Result<wire::Diagnostics> {
        let (middle, projection) =
            (Projection::middle(&simulation.grid()), suited_projection(simulation));
        let found = measure.vortices.then(|| self.vortices(simulation, middle)).transpose()?;
        let Vortices { vortices, vortex_components, vortex_ids } = found.unwrap_or_default();
        let mut diagnostics = wire::Diagnostics {
            time: simulation.time(),
            step: simulation.steps(),
            vortices,
            vortex_components,
            vortex_ids,
            tracers: measure.tracers.then(|| self.tracers(simulation, projection)).transpose()?,
            ..wire::Diagnostics::default()
        };
        let (grid, has_observables) = (simulation.grid(), measure.observables.unwrap_or(true));
        if grid.dimensions == 3 && (has_observables || measure.vortex_lines) {
            let lines = match is_streamed {
                true => LinePictures::take(simulation)?.lines(simulation),
                false => analysis::vortex_lines(simulation)?,
            };
            let length = lines.iter().fold(0.0, |sum, line| sum + line.length);
            diagnostics
                .observables
                .extend(has_observables.then(|| ("vortex_length".into(), length)));
            let arrays = lines.iter().map(|line| convert::vortex_line(line, grid));
            diagnostics.vortex_lines = measure.vortex_lines.then(|| arrays.collect());
        }
        if has_observables {
            let now = analysis::observe(simulation)?;
            let comparison = self.theory.compare(simulation, &now)?;
            diagnostics.observables.extend(now.columns().into_iter().chain(comparison.measured));
            diagnostics.theory.extend(comparison.predicted);
        }
        if measure.spectra {
            let spectra = analysis::spectra(simulation)?;
            let theory = self.theory.spectra(simulation, &spectra.wavenumber);
            diagnostics.spectra = Some(wire::Spectra {
                theory: theory.into_iter().collect(),
                k: spectra.wavenumber,
                compressible: spectra.compressible,
                incompressible: spectra.incompressible,
            });
        }
        Ok(diagnostics)
    }

    fn vortices(&mut self, simulation: &mut Simulation, slice: Projection) -> Result<Vortices> {
        let Projection::Slice(normal, index) = slice else { return Ok(Vortices::default()) };
        let (grid, found) =
            (simulation.grid(), analysis::vortices_in_slice(simulation, normal, index)?);
        let sighting = Sighting::new(simulation, simulation.time(), found);
        let vortices = &sighting.vortices;
        let components = || {
            let components = vortices.iter().map(|vortex| vortex.component as u8).collect();
            Array::of_u8(&[vortices.len()], components)
        };
        Ok(Vortices {
            vortices: Some(convert::vortices(vortices, grid, normal.across())),
            vortex_components: (simulation.components() > 1).then(components),
            vortex_ids: (grid.dimensions == 2).then(|| self.tracker.follow(&sighting)),
        })
    }

    fn tracers(&mut self, simulation: &mut Simulation, projection: Projection) -> Result<Array> {
        let tracers = self.tracers.entry(projection).or_insert_with(|| Tracers::new(0));
        let count = simulation.value("tracer_particles")?.number().unwrap_or(0.0) as usize;
        if count == 0 {
            tracers.clear();
        } else {
            carry_tracers(tracers, count, simulation, projection)?;
        }
        Ok(convert::tracers(tracers.positions()))
    }
}

/// Adds the lines and the pictures that are at hand, and gives the pictures that may be on a GPU.
fn add_pictures(
    simulation: &mut Simulation,
    request: &FrameRequest,
    observation: &mut Observation,
) -> Result<Vec<(PictureKey, PendingImage)>> {
    let (grid, components) = (simulation.grid(), simulation.components());
    let (mut taken, mut pending) = (Vec::new(), Vec::new());
    if request.lines {
        let pictures = LinePictures::take(simulation)?;
        let line = |line: &VortexLine| Line {
            points: convert::places(line, grid).collect(),
            component: (components > 1).then_some(line.component),
        };
        observation.lines = Some(pictures.lines(simulation).iter().map(line).collect());
        taken = pictures.0;
    }
    for &key @ PictureKey { projection, component, bin, headroom } in &request.pictures {
        if !projection.fits(&grid) || component.is_some_and(|index| index >= components) {
            continue;
        }
        let usual = 2.0 * simulation.density_scale_of(projection);
        observation.full_scales.insert(projection, usual * projection.depth(&grid));
        let wanted = ImageRequest {
            boxes: projection.boxes(&grid, bin),
            component: component.filter(|_| components > 1),
            full_scale: usual * f64::from(headroom),
        };
        match taken.iter().position(|(own, _)| *own == wanted) {
            Some(index) => drop(observation.pictures.insert(key, taken.swap_remove(index).1)),
            None => pending.push((key, simulation.solver().take_image(&wanted)?)),
        }
    }
    Ok(pending)
}

/// The projection along z that shows the fluid better. A cloud is best seen whole. In a fluid that
/// fills the box along z, a column would wash out what a slice shows.
pub fn suited_projection(simulation: &Simulation) -> Projection {
    let [slice, column] = [Projection::middle(&simulation.grid()), Projection::Column(Axis::Z)];
    let fills = simulation.density_scale_of(column) > FILLED * simulation.density_scale_of(slice);
    if fills { slice } else { column }
}
