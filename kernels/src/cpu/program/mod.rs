//! Runs a [`Program`](crate::program::Program) on a strip, one operation at a time over a short
//! stretch of it. Each operation is a tight loop, and its registers stay in the cache.

mod allocate;
mod evaluate;
mod fused;
mod noise;
mod operand;
mod select;

pub(super) use self::allocate::VectorProgram;
pub(super) use self::evaluate::{Registers, Surroundings};

/// The packs in a stretch. It is a whole number of tiles. Starting a loop costs about 50 cycles, so
/// shorter stretches are slower, and longer ones leave the cache.
pub(super) const STRETCH: usize = 128;

/// So many simple loops take about as long as one stage of a transform.
const LOOPS_IN_A_SWEEP: usize = 2;
const SWEEPS_IN_AN_EXPONENTIAL: usize = 2;
