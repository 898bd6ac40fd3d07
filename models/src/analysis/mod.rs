//! What a physicist reads from a simulation, whether its numbers are sound, and its ground state.

mod ensemble;
mod ground;
mod health;
mod host_potential;
mod momentum;
mod scales;
mod spectra;
mod theory;
mod velocity;
mod vortices;

pub use ensemble::{DensityMatrix, Mean};
pub use ground::{
    GROUND_STATE_TOLERANCE, GroundState, Mode, ModeShape, Ringing, Search, check_modes,
    ground_state, modes,
};
pub use health::{Baseline, Cure, HealthCheck, Origin, Warning, unused_parameters};
pub use momentum::{Momentum, momenta};
pub use spectra::{Spectra, spectra};
pub use theory::{Comparison, Theory};
pub use velocity::{VelocityField, velocity_field};
pub use vortices::{
    LinePictures, Sighting, Tracker, Vortex, VortexLine, live_vortices, vortex_length,
    vortex_lines, vortices, vortices_in_slice,
};

pub use super_hydro_kernels::ModeSearch;

pub use crate::fourier::resampled;
pub use crate::observables::{ComponentObservables, Observables};
pub use crate::simulation::observe;
pub(crate) use health::longest_stable_step;
