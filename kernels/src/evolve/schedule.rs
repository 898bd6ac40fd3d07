//! How a step is arranged. That depends on the dynamics and the number of dimensions alone.

use crate::dynamics::{Dynamics, Friction};
use crate::grid::{Axis, Grid};
use crate::order::Order;

/// How the kinetic step is arranged around the local one, V. Each bracket below is one pass.
///
/// The first three *merge* the halves of neighbouring kinetic steps, and so leave the field in mid-step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Schedule {
    /// Even steps are `[X V X]`. Odd ones are `[V]`, `[Y V Y]` or `[Y] [Z V Z] [Y]`, by dimension.
    Alternating,
    /// `[forward Y, K, inverse Y] [inverse X, V, forward X]` in 2D, where K does not separate.
    /// Between steps the field is transformed along x.
    Transformed,
    /// All of K, then Φ, and then V. A non-local term or a bath needs the whole grid at one stage.
    Sequential,
    /// `[X] [Y V Y] [X]` in 2D, with halves of each. Under rotation X and Y do not commute, and
    /// fourth order needs every substep to be symmetric.
    Symmetric,
    /// Half of K, V, half of K, with nothing merged: friction, or rotation with such a K.
    Unmerged,
}

impl Schedule {
    pub fn of(dynamics: &Dynamics) -> Schedule {
        let needs_whole_grid = !dynamics.non_local.is_empty()
            || dynamics.bath.is_some_and(|bath| bath.acts_on_modes());
        let is_composed = dynamics.order == Order::FourthByComposition;
        match (dynamics.is_separable(), dynamics.rotates()) {
            _ if dynamics.friction != Friction::default() => Schedule::Unmerged,
            (_, true) if needs_whole_grid && is_composed => Schedule::Unmerged,
            _ if needs_whole_grid => Schedule::Sequential,
            (true, true) if is_composed => Schedule::Symmetric,
            (true, _) => Schedule::Alternating,
            (false, false) => Schedule::Transformed,
            (false, true) => Schedule::Unmerged,
        }
    }

    pub fn is_merged(self) -> bool {
        matches!(self, Schedule::Alternating | Schedule::Transformed | Schedule::Sequential)
    }
}

/// The axes of an alternating substep with this `number`, outermost first.
pub(super) fn axes_of(grid: &Grid, number: usize) -> &'static [Axis] {
    if number.is_multiple_of(2) { &grid.axes()[..1] } else { &grid.axes()[1..] }
}
