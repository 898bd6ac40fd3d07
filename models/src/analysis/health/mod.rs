//! Says in plain words when a run's numbers are in doubt, what cures it, and when it has blown up.

mod absorption;
mod baseline;
mod collapse;
mod cure;
mod density;
mod flight;
mod local;
mod narrow;
mod potentials;
mod probe;
mod resolution;
mod samples;
mod seam;
mod stability;
mod time_step;
mod warning;

use super_hydro_kernels::Friction;

use self::absorption::Absorption;
pub use self::baseline::{Baseline, Origin};
use self::density::SeamDensity;
use self::local::LocalTerms;
use self::potentials::Potentials;
use self::stability::StepLimits;
pub(crate) use self::stability::longest_stable_step;
use self::time_step::HighWall;
pub use self::warning::{Cure, Warning};
use crate::observables::Observables;
use crate::{Catalog, Model, Result, Simulation};

/// The share of the norm near the cut-off that means noise: a white spectrum has 0.2.
const NOISE_POWER: f64 = 0.05;
/// Old config files turn cooling off with 1e-10.
const NO_COOLING: f64 = 1e-9;
/// The rise of energy, against the sum of its terms' sizes, that counts as blowing up.
const RUNAWAY: f64 = 1.0;
/// Each cause, and what follows from it. While the cause makes the numbers wrong, its consequences
/// are left out: their cures would mislead, and one fault is one check to allow.
const CONSEQUENCES: [(&str, &[&str]); 6] = [
    ("collapse", &["unstable_dt", "energy_drift", "coarse_grid", "cutoff_power"]),
    ("fast_rotation", &["seam_potential", "seam_phase", "edge", "energy_drift", "cutoff_power"]),
    ("unstable_dt", &["energy_drift", "cutoff_power"]),
    ("fast_rate", &["energy_drift", "cutoff_power"]),
    ("transparent_wall", &["energy_drift"]),
    ("coarse_grid", &["cutoff_power"]),
];

/// Watches one simulation. It notices restarts and changes of the equation by itself.
#[derive(Default)]
pub struct HealthCheck {
    baseline: Baseline,
    /// The revision of the simulation that the baseline's energy belongs to.
    revision: Option<u64>,
    steps: u64,
    seen: Vec<Warning>,
    /// What is wrong with the start stays so.
    of_start: Option<Warning>,
    potentials: Option<Potentials>,
}

impl HealthCheck {
    pub fn new(origin: Origin) -> HealthCheck {
        HealthCheck { baseline: Baseline::new(origin), ..HealthCheck::default() }
    }

    /// Carries on the checks of a run that had come to `baseline`.
    pub fn resumed(baseline: Baseline) -> HealthCheck {
        match baseline.power {
            Some(_) => HealthCheck { baseline, ..HealthCheck::default() },
            None => HealthCheck::new(Origin::Given),
        }
    }

    /// What it knows of the fluid's past, for a return to this moment. The equation may differ then.
    pub fn memory(&self) -> HealthCheck {
        let (mut baseline, seen, of_start) =
            (self.baseline, self.seen.clone(), self.of_start.clone());
        baseline.forget_energy();
        HealthCheck { baseline, seen, of_start, ..HealthCheck::default() }
    }

    pub fn origin(&self) -> Origin {
        self.baseline.origin
    }

    pub fn baseline(&self) -> Baseline {
        self.baseline
    }

    /// The warnings that hold now, given what [`observe`](super::observe) has just measured. Call
    /// it at the start, and then now and again. It fails with [`BlewUp`](crate::Error::BlewUp) once
    /// the field is noise: splitting keeps the norm, so that seldom shows as NaN. A formula that is
    /// no longer finite is bad input instead.
    pub fn check(
        &mut self,
        simulation: &mut Simulation,
        now: &Observables,
    ) -> Result<Vec<Warning>> {
        simulation.check_finite()?;
        if simulation.steps() < self.steps {
            *self = HealthCheck::default();
        }
        self.steps = simulation.steps();
        if simulation.is_in_flight() {
            self.baseline.forget_energy();
            return flight::check(simulation);
        }
        let local = LocalTerms::of(simulation, now)?;
        let energy_change = self.energy_change(simulation, now, &local);
        let potentials = Potentials::renew(&mut self.potentials, simulation)?;
        let bounds = potentials.bounds;
        let absorption = Absorption::of(simulation, now, self.baseline.remaining(now.norm))?;
        let temperature =
            self.baseline.greatest_temperature(simulation.step_inputs().bath.temperature);
        let noise = resolution::power_of_noise(simulation, now, temperature);
        let power =
            (simulation.solver().power_near_cutoff()? - noise).max(0.0) * absorption.remaining();
        let is_first = self.baseline.power.is_none();
        let first_power = *self.baseline.power.get_or_insert(power);
        let step = StepLimits::of(simulation, &local);

        let coarse = resolution::coarse_grid(simulation, now, (&local, &step), power);
        let cutoff = resolution::power_at_cutoff(simulation, &step, power, first_power);
        let is_unresolved = [&coarse, &cutoff].into_iter().flatten().any(|one| one.is_wrong);
        let energy = self.baseline.energy_scale(simulation, now);
        let collapse = collapse::collapse(simulation, now, &local, energy, is_unresolved);
        let too_fast = bounds.too_fast(simulation.physics().rotation).is_some();
        let is_noise = power > NOISE_POWER.max(4.0 * first_power) && step.is_unstable();
        let ran_away = energy_change.is_some_and(|change| change > RUNAWAY) || is_noise;
        let earlier_collapse = self.seen.iter().find(|seen| seen.code == "collapse");
        // No time step would cure these two.
        let has_other_cause = collapse.is_some() || earlier_collapse.is_some() || too_fast;
        let wall = HighWall::find(simulation, &bounds)?;
        if !now.energy.is_finite() || ran_away && !has_other_cause {
            simulation.check_formulas()?;
            return Err(time_step::blew_up(simulation, &step, wall));
        }
        let is_cooled = simulation.physics().cooling > NO_COOLING
            || simulation.dynamics().friction != Friction::default();
        let drift = energy_change.filter(|_| !is_cooled);
        let drift = drift.and_then(|change| time_step::energy_drift(simulation, change));

        let narrow = potentials.features.check(simulation, now, &step)?;
        let (mut rotation, mut on_seam) = (None, None);
        let was_confined = self.baseline.is_confined();
        if too_fast || was_confined != Some([false; 3]) || !potentials.seams.are_periodic() {
            let density = SeamDensity::of(simulation, now, absorption)?;
            let origin = self.baseline.origin;
            let is_given = origin == Origin::Given;
            if is_first && (is_given || origin == Origin::Model && simulation.steps() == 0) {
                let given = is_given.then(|| simulation.host_field()).transpose()?;
                self.of_start = seam::phase(simulation, now, &density, given.as_ref())?;
            }
            let is_confined = was_confined.unwrap_or_else(|| seam::is_confined(&density));
            self.baseline.set_confined(is_confined);
            rotation = too_fast.then(|| seam::fast_rotation(simulation, &bounds, &density));
            // Fluid that is fed may have been made at the edge, and not have moved there.
            let edge = || seam::edge(simulation, &density, is_confined).filter(|_| !local.is_fed);
            let seams = &potentials.seams;
            on_seam = seams
                .check(simulation, now, &density, &bounds, is_given, is_confined)
                .or_else(edge);
        }

        // A cloud that has bounced off the grid is no nearer to the truth.
        let collapse = earlier_collapse.filter(|one| one.is_wrong).cloned().or(collapse);
        let wall = wall.map(|wall| wall.warning(simulation, drift.is_some()));
        let of_step = [time_step::unstable(&step), time_step::fast_rate(&step), wall, drift];
        let found = [collapse, self.of_start.clone(), rotation, narrow, on_seam].into_iter();
        let found = found.chain(of_step).chain([coarse, cutoff]);
        let mut warnings: Vec<_> =
            found.chain([unused_parameters(simulation.model())]).flatten().collect();
        drop_consequences(&mut warnings);
        for warning in &warnings {
            match self.seen.iter_mut().find(|seen| seen.code == warning.code) {
                Some(seen) if warning.is_wrong && !seen.is_wrong => *seen = warning.clone(),
                Some(_) => {}
                None => self.seen.push(warning.clone()),
            }
        }
        Ok(warnings)
    }

    /// The first warning of each code since the last restart, or its first that was wrong.
    pub fn seen(&self) -> &[Warning] {
        &self.seen
    }

    /// The relative change of energy while nothing has done work on the fluid.
    fn energy_change(
        &mut self,
        simulation: &Simulation,
        now: &Observables,
        local: &LocalTerms,
    ) -> Option<f64> {
        let is_worked_on = simulation.is_driven()
            || simulation.physics().damping_rotation != 0.0
            || local.is_fed
            || !simulation.compiled().interaction_has_energy();
        let revision = simulation.revision();
        if self.revision.replace(revision).is_some_and(|last| last != revision) || is_worked_on {
            self.baseline.forget_energy();
        }
        (!is_worked_on).then(|| self.baseline.energy_change(simulation, now))
    }
}

fn drop_consequences(warnings: &mut Vec<Warning>) {
    for (cause, consequences) in CONSEQUENCES {
        if warnings.iter().any(|warning| warning.code == cause && warning.is_wrong) {
            warnings.retain(|warning| !consequences.contains(&warning.code));
        }
    }
}

/// Names the parameters of a user's model that nothing reads.
pub fn unused_parameters(model: &Model) -> Option<Warning> {
    let names = model.unused_parameters();
    // Some built-ins take parameters only because the Python super_hydro's did.
    let is_built_in = || Catalog::builtin().models().iter().any(|one| one.text() == model.text());
    if names.is_empty() || is_built_in() {
        return None;
    }
    let (noun, it) = if names.len() == 1 { ("parameter", "it") } else { ("parameters", "them") };
    let problem = format!("No formula uses the {noun} {}.", warning::listed(&names, "and"));
    let advice = format!("use {it} in the equation or the start, or remove {it}");
    Some(Warning::new("unused_parameter", problem, Cure::new(), &advice).wrong_if(false))
}
