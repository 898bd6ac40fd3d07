//! Finds peaks and wells of a term that are narrower than the grid's spacing. What the nodes see of
//! one depends on where it lies between them. A step is no such feature, however steep.

mod feature;
mod search;

use super_hydro_kernels::{Axis, Grid};

use self::feature::{Feature, NODES_ACROSS};
use super::density::Density;
use super::probe::{Kind, Probe, long_axes};
use super::stability::StepLimits;
use super::{Cure, Warning, cure};
use crate::analysis::scales::{internal_energy, rounded};
use crate::observables::Observables;
use crate::{Result, Simulation};

/// The amplitude that a feature must reflect to matter, or the share of a pump that it must be.
const WEAKEST: f64 = 0.02;
/// A potential that changes is searched again after this many steps, at the latest.
const SEARCH_PERIOD: u64 = 4096;
/// A Gaussian's width at half height, in standard deviations.
const HALF_HEIGHT_WIDTH: f64 = 2.355;

pub(super) struct Features {
    /// Their pictures, arrays and random fields are held constant.
    probes: Vec<Probe>,
    found: Vec<Feature>,
    /// When they were sought.
    steps: u64,
    time: f64,
}

impl Features {
    pub fn of(simulation: &Simulation, probes: &[Probe]) -> Result<Features> {
        let (compiled, grid, time) = (simulation.compiled(), simulation.grid(), simulation.time());
        let (mut distinct, mut found) = (Vec::<Probe>::new(), Vec::new());
        // Many components often share one trap, which is searched once.
        for probe in probes {
            let is_same =
                |one: &&mut Probe| one.kind == probe.kind && one.amplitude == probe.amplitude;
            match distinct.iter_mut().find(is_same) {
                Some(same) => same.components.extend(&probe.components),
                None => distinct.push(probe.clone()),
            }
        }
        for (index, probe) in distinct.iter_mut().enumerate() {
            let searched = search::features(&probe.amplitude, &grid, time);
            let (peaks, held) = searched.map_err(|key_error| compiled.locate(key_error))?;
            probe.amplitude = held;
            found.extend(peaks.into_iter().map(|one| Feature { probe: Some(index), ..one }));
        }
        found.sort_by(|a, b| b.area().total_cmp(&a.area()));
        Ok(Features { probes: distinct, found, steps: simulation.steps(), time })
    }

    /// Whether a potential that depends on time is due to be searched again.
    pub fn are_stale(&self, simulation: &Simulation) -> bool {
        simulation.steps() > (4 * self.steps).min(self.steps + SEARCH_PERIOD)
    }

    pub fn check(
        &mut self,
        simulation: &mut Simulation,
        now: &Observables,
        step: &StepLimits,
    ) -> Result<Option<Warning>> {
        let fingers = fingers(simulation);
        if self.found.is_empty() && fingers.is_empty() {
            return Ok(None);
        }
        let density = Density::of(simulation, now)?;
        let (grid, physics) = (simulation.grid(), simulation.physics());
        let speed = (2.0 * internal_energy(simulation, now) / physics.mass).sqrt();
        let (probes, all) = (&self.probes, Vec::from_iter(0..simulation.components()));
        let matters = |feature: &Feature| {
            let probe = feature.probe.map(|index| &probes[index]);
            let least_area = match probe.map(|probe| probe.kind) {
                // A pump makes its own fluid.
                Some(Kind::Source | Kind::Reservoir) => {
                    return feature.area() > WEAKEST * feature.ground.abs() * feature.width;
                }
                Some(Kind::Loss) => 2.0 * WEAKEST * speed,
                _ => WEAKEST * physics.hbar * speed,
            };
            let components = probe.map_or(&all, |probe| &probe.components);
            feature.area() > least_area
                && components.iter().any(|&component| feature.is_reached(component, &density))
        };
        if let Some(finger) = fingers.into_iter().find(matters) {
            let factor = NODES_ACROSS[0] * grid.spacing(finger.axis) / finger.width;
            let cure = cure::refined(simulation, step, &Axis::XY, factor);
            return Ok(Some(warning("A finger", &finger, &grid, cure)));
        }
        let locate = |key_error| simulation.compiled().locate(key_error);
        let mut from = 0;
        while let Some(next) = self.found[from..].iter().position(matters) {
            from += next;
            let feature = self.found[from];
            let Probe { kind, amplitude, .. } = &probes[feature.probe.unwrap_or_default()];
            if feature.is_rim(amplitude, &grid, self.time).map_err(locate)? {
                self.found.remove(from);
                continue;
            }
            let (feature, factor) =
                feature.magnified(amplitude, &grid, self.time).map_err(locate)?;
            let cure = cure::refined(simulation, step, &search::axes_of(amplitude, &grid), factor);
            let shape = if feature.gain * feature.height > 0.0 { "peak" } else { "well" };
            let what = format!("A {shape} of the {}", kind.name());
            return Ok(Some(warning(&what, &feature, &grid, cure)));
        }
        Ok(None)
    }
}

fn warning(what: &str, feature: &Feature, grid: &Grid, cure: Cure) -> Warning {
    let axis = feature.axis.name();
    let problem = format!(
        "{what} at {axis} = {} is narrower than the grid: it is {} wide and d{axis} is {}, so its \
         effect depends on where the nodes fall.",
        rounded(feature.centre()),
        rounded(feature.width),
        rounded(grid.spacing(feature.axis)),
    );
    Warning::new("narrow_feature", problem, cure, "widen it")
}

/// The fingers that are narrower than the spacing, along the axes across which they lie.
fn fingers(simulation: &Simulation) -> Vec<Feature> {
    let (grid, step_inputs) = (simulation.grid(), simulation.step_inputs());
    let features = long_axes(&grid).into_iter().flat_map(|axis| {
        let fingers = step_inputs.active_fingers();
        fingers.filter(move |finger| finger.direction[axis as usize].abs() < 1.0).map(
            move |finger| Feature {
                probe: None,
                axis,
                position: [0, 1, 2]
                    .map(|at| (finger.direction[at].abs() < 1.0).then_some(finger.centre[at])),
                ground: 0.0,
                height: finger.height,
                width: HALF_HEIGHT_WIDTH * finger.radius,
                gain: 1.0,
            },
        )
    });
    features.filter(|feature| feature.width < grid.spacing(feature.axis)).collect()
}
