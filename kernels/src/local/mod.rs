//! The physics of position space, written once, as programs that either back end runs.

mod arguments;
mod beams;
mod hamiltonian;
mod loaded;
mod non_local;
mod quadrature;
mod rescale;
mod spin;
mod step;

pub(crate) use self::arguments::{Arguments, Scalar};
pub(crate) use self::beams::Beams;
pub(crate) use self::hamiltonian::{LocalHamiltonian, Medium};
pub(crate) use self::loaded::{LoadedIntegrands, LoadedTerms};
pub(crate) use self::non_local::LoadedKernel;
pub(crate) use self::step::{LocalStep, SpinTurn};
