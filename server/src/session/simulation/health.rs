//! Decides when a live simulation is checked for warnings, and holds those that its clients see.

use std::time::{Duration, Instant};

use super_hydro_client::wire::Warning;
use super_hydro_models::analysis::{self, HealthCheck};
use super_hydro_models::{Result, Simulation};

use crate::session::convert;

/// How often a running simulation is checked, at most.
const PERIOD: Duration = Duration::from_secs(1);
/// Checks take one part in this many of the time, at most.
const RARITY: u32 = 50;
/// A `step` request is checked at the multiples of this step, and never by the clock, so that what
/// it finds does not depend on the machine's speed.
pub const STEPS_PER_CHECK: u64 = 500;

pub struct HealthMonitor {
    pub check: HealthCheck,
    warnings: Vec<Warning>,
    next_check: Instant,
    /// Whether a check is due, and is to have the next slice to itself.
    pub is_postponed: bool,
    /// The simulation's version at the last check.
    checked_version: u64,
    /// The result of a check that was made in the background, which stands for the next one.
    adopted: Option<Vec<analysis::Warning>>,
}

impl HealthMonitor {
    pub fn new(now: Instant) -> HealthMonitor {
        HealthMonitor {
            check: HealthCheck::default(),
            warnings: Vec::new(),
            next_check: now,
            is_postponed: false,
            checked_version: 0,
            adopted: None,
        }
    }

    /// Forgets the warnings of a fluid that has been replaced.
    pub fn restart(&mut self, check: HealthCheck) {
        self.check = check;
        self.warnings.clear();
        self.adopted = None;
    }

    pub fn adopt(&mut self, warnings: Option<Vec<analysis::Warning>>) {
        self.adopted = warnings;
    }

    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub fn is_due(&self, version: u64) -> bool {
        Instant::now() >= self.next_check && self.checked_version != version
    }

    /// Finds the warnings for a description that is about to be sent.
    pub fn check_quietly(&mut self, simulation: &mut Simulation) {
        // A device that fails here fails the next step too, where that is dealt with.
        self.warnings = self.present_warnings(simulation).unwrap_or_default();
    }

    /// Finds the warnings that hold now, with those that any `step` request under way has `met`.
    /// Gives whether they have changed.
    pub fn check(
        &mut self,
        simulation: &mut Simulation,
        version: u64,
        met: Option<&mut Vec<Warning>>,
    ) -> Result<bool> {
        let start = Instant::now();
        let mut warnings = self.present_warnings(simulation)?;
        self.next_check = start + (start.elapsed() * RARITY).clamp(PERIOD, 30 * PERIOD);
        self.checked_version = version;
        if let Some(met) = met {
            for earlier in met.drain(..) {
                match warnings.iter_mut().find(|now| now.code == earlier.code) {
                    Some(now) if earlier.wrong && !now.wrong => *now = earlier,
                    Some(_) => {}
                    None => warnings.push(earlier),
                }
            }
            met.clone_from(&warnings);
        }
        let has_changed = warnings != self.warnings;
        self.warnings = warnings;
        Ok(has_changed)
    }

    /// It fails if the fluid has blown up.
    fn present_warnings(&mut self, simulation: &mut Simulation) -> Result<Vec<Warning>> {
        let warnings = match self.adopted.take() {
            Some(warnings) => warnings,
            None => {
                let observables = analysis::observe(simulation)?;
                self.check.check(simulation, &observables)?
            }
        };
        Ok(warnings.into_iter().map(convert::warning).collect())
    }
}
