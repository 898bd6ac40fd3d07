//! Runs every kernel of a back end against the CPU in double precision.

mod comparison;
mod first_use;
mod observations;
mod problem;
mod steps;

pub use self::comparison::Check;
use self::comparison::Comparison;
pub(crate) use self::first_use::{require_passes, require_pointwise};
use crate::backend::{Backend, BackendChoice};
use crate::error::Result;
use crate::precision::Precision;

/// How much to check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Every kernel and every term, on grids that are small or thin.
    Quick,
    /// Also grids that fill a GPU, where blocks really run side by side.
    Full,
}

/// Runs the checks in both precisions, and calls `report` as each one ends.
pub fn run(backend: &Backend, depth: Depth, mut report: impl FnMut(&Check)) -> Result<Vec<Check>> {
    let is_full = depth == Depth::Full;
    let cpu = Backend::open(BackendChoice::Cpu, if is_full { 0 } else { 1 })?;
    let mut checks = Vec::new();
    for precision in [Precision::F32, Precision::F64] {
        let mut report = |check: Check| {
            let check = Check { name: format!("{precision} {}", check.name), ..check };
            report(&check);
            checks.push(check);
        };
        let mut comparison = Comparison { backend, cpu: &cpu, precision, report: &mut report };
        comparison.thin_grids()?;
        if is_full {
            comparison.large_grids()?;
        }
        comparison.components()?;
        comparison.terms()?;
        comparison.ensembles()?;
        comparison.operations()?;
        for sides in [&[90][..], &[12, 35], &[10, 5, 32]] {
            comparison.observations(sides)?;
        }
        comparison.tools(&[6, 32, 5])?;
        if is_full {
            comparison.observations(&[128, 96, 100])?;
        }
        comparison.batches(if is_full { &[512, 360] } else { &[32, 6] })?;
    }
    Ok(checks)
}
