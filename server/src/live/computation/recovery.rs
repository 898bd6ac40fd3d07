//! Starts simulations again after a blow-up, a panic or a fault of the device.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super_hydro_client::wire::{Code, Values};
use super_hydro_kernels::{Backend, BackendChoice};
use super_hydro_models::Simulation;

use super::Computation;
use super::seat::Seat;
use super::slot::Slot;
use super::workshop::Trouble;
use crate::live::orders::{Refusal, Report, SimulationId};
use crate::recording::Cause;

/// A failure this soon after the last one has the same cause.
const RELAPSE: Duration = Duration::from_secs(5);

/// Runs `work`, and turns a panic into trouble.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Trouble>) -> Result<T, Trouble> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Trouble::Broken(format!("The simulation met an internal error ({text}).")))
    })
}

impl Computation {
    pub(super) fn recover(&mut self, id: SimulationId, trouble: Trouble) {
        match trouble {
            Trouble::Refused(_) => {}
            Trouble::Broken(why) => {
                if let Some(seat) = self.slots.remove(&id).map(vacate) {
                    self.restart(seat, &why);
                }
            }
            Trouble::Fault(why) => {
                // Every simulation must let go of the device before it can be opened again.
                let seats: Vec<_> =
                    std::mem::take(&mut self.slots).into_values().map(vacate).collect();
                self.replace_backend(seats.first());
                let why = format!(
                    "The device failed: {why}. Now on {}.",
                    self.workshop.setup.backend.name()
                );
                for mut seat in seats {
                    seat.failures = None;
                    self.restart(seat, &why);
                }
            }
        }
    }

    /// Gives a GPU one more chance, if it can start a simulation, and else moves to the CPU.
    fn replace_backend(&mut self, trial: Option<&Seat>) {
        let setup = &mut self.workshop.setup;
        let retry =
            setup.backend.name() == "cuda" && !std::mem::replace(&mut self.has_reopened, true);
        let cpu = match Backend::open(BackendChoice::Cpu, setup.threads) {
            Ok(cpu) => cpu,
            Err(error) => return tracing::error!("the CPU back end cannot start: {error}"),
        };
        setup.backend = cpu.clone();
        if retry && let Ok(gpu) = Backend::open(BackendChoice::Cuda, setup.threads) {
            setup.backend = gpu;
            let works = |seat: &Seat| {
                let mut simulation = self.workshop.build(&seat.recipe)?;
                simulation.advance(1)?;
                Ok(simulation.check_finite()?)
            };
            if trial.is_some_and(|seat| guarded(|| works(seat)).is_err()) {
                self.workshop.setup.backend = cpu;
            }
        }
    }

    /// Restarts as it was. One that fails again at once gets its default values, then is paused.
    fn restart(&mut self, mut seat: Seat, why: &str) {
        seat.cancel_steps(&Refusal::new(Code::Failed, why));
        let relapses = match seat.failures {
            Some((last, count)) if last.elapsed() < RELAPSE && !seat.paused => count + 1,
            _ => 0,
        };
        seat.paused |= relapses > 1;
        let (simulation, outcome) = match self.rebuild(&seat, relapses > 0) {
            Ok(rebuilt) => rebuilt,
            Err(Trouble::Fault(fault)) if self.workshop.setup.backend.name() == "cuda" => {
                self.recover(seat.id, Trouble::Fault(fault));
                return self.restart(seat, why);
            }
            Err(trouble) => {
                let text = format!("{why} It cannot restart: {}", trouble.refusal().text);
                tracing::error!("{text}");
                return seat.report(Report::Gone(Refusal::new(Code::Failed, text)));
            }
        };
        let pause = if relapses > 1 { ", and is paused because it keeps failing" } else { "" };
        let text = format!("{why} The simulation has restarted{outcome}{pause}.");
        tracing::warn!("{text}");
        seat.failures = Some((Instant::now(), relapses));
        seat.notify("restarted", text);
        self.slots.insert(seat.id, Slot::new(simulation, seat, Cause::Recovery));
    }

    fn rebuild(&self, seat: &Seat, afresh: bool) -> Result<(Simulation, &'static str), Trouble> {
        let workshop = &self.workshop;
        if !afresh {
            match guarded(|| workshop.build(&seat.recipe)) {
                Err(Trouble::Refused(_) | Trouble::Broken(_)) => {}
                other => return Ok((other?, "")),
            }
        }
        let recipe = workshop.recipe(seat.recipe.model.clone(), &Values::new())?;
        Ok((guarded(|| workshop.build(&recipe))?, " at its default values"))
    }
}

/// Frees the simulation, whose state may be such that even that panics.
fn vacate(slot: Slot) -> Seat {
    let Slot { simulation, seat, .. } = slot;
    let _ = catch_unwind(AssertUnwindSafe(|| drop(simulation)));
    seat
}
