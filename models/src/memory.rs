//! Refuses a grid that the machine cannot hold, before any of it is allocated.

use super_hydro_kernels::{Backend, Grid, Precision};
use sysinfo::System;

use crate::error::{Error, Result};
use crate::plan::Plan;

/// A grid that needs less than this is let in unasked.
const TRIFLE: f64 = 32e6;

/// Fails if a simulation of `plan`, with its diagnostics, would not fit in the host's memory.
/// A GPU answers for its own. With no back end, only the host's tables count.
pub(crate) fn admit(plan: &Plan, precision: Precision, backend: Option<&Backend>) -> Result<()> {
    let is_on_host = backend.is_some_and(|backend| backend.name() == "cpu");
    let real = if is_on_host { precision.bytes() } else { 0 };
    // Three fields and a potential in two layouts; a field and two tables in f64 on the host.
    let for_each_component = 8 * real + 32;
    let per_point = plan.components() * for_each_component + plan.further_planes() * (2 * real + 8);
    require(&plan.grid, per_point, "a simulation")
}

/// Fails unless `per_point` more bytes for each node of `grid` are available for `purpose`.
pub(crate) fn require(grid: &Grid, per_point: usize, purpose: &str) -> Result<()> {
    let Grid { nx, ny, .. } = *grid;
    let needed = per_point as f64 * nx as f64 * ny as f64;
    if needed < TRIFLE {
        return Ok(());
    }
    let Some(available) = available_bytes().filter(|&bytes| needed > bytes) else {
        return Ok(());
    };
    let side = (available / per_point as f64).sqrt().floor();
    Err(Error::Input(format!(
        "a grid of Nx = {nx} by Ny = {ny} is too large: {purpose} needs {:.1} GB of memory, and \
         {:.1} GB is available. Choose a smaller Nx and Ny, up to about {side} by {side}.",
        needed / 1e9,
        available / 1e9,
    )))
}

/// What the machine and this process's control group have left, where the system tells.
fn available_bytes() -> Option<f64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    if system.total_memory() == 0 {
        return None;
    }
    // A group's page cache is given up on demand, so only its resident memory counts.
    let group = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(group.unwrap_or(u64::MAX)) as f64)
}
