//! Split-step Fourier kernels for the Gross-Pitaevskii equation, in one to three dimensions.
//!
//! A [`Solver`] steps a field on a [`Backend`]. It is told the equation as tables and numbers, and
//! knows nothing of models, parameter names or files.
//!
//! ```text
//! dψa/dt = rate [(Ka + Va + fingers + Σb gab |ψb|² + Fa + Φ) ψa + (C ψ)a + (spin)a + Sa]
//!          − Γa ψa / 2 + rotation (x ky − y kx) ψa
//! ```
//!
//! A plane wave of wavenumber k and density n turns at the frequency `k²/2 + g n`:
//!
//! ```
//! use super_hydro_kernels::{
//!     Axis, Backend, BackendChoice, Complex64, Dispersion, Dynamics, Grid, Precision, Solver,
//!     StepInputs,
//! };
//!
//! let grid = Grid::new(&[32, 16], &[0.5, 0.5]);
//! let (hbar, mass, g, dt, steps) = (1.0, 1.0, 2.0, 0.01, 100);
//! let dynamics = Dynamics::real_time(dt, hbar, vec![Dispersion::free(&grid, hbar, mass)]);
//! let backend = Backend::open(BackendChoice::Cpu, 1)?;
//! let mut solver = Solver::new(&backend, grid, Precision::F64, dynamics)?;
//!
//! let k = grid.wavenumber(Axis::X, 1);
//! let wave = |[ix, _, _]: [usize; 3]| Complex64::cis(k * grid.position(Axis::X, ix));
//! let start: Vec<Complex64> = grid.nodes().map(wave).collect();
//! solver.load(&start)?;
//!
//! let mut inputs = StepInputs::default();
//! inputs.interaction[0][0] = g;
//! solver.advance(&vec![inputs; steps])?;
//!
//! let exact = start[0] * Complex64::cis(-(k * k / 2.0 + g) * dt * steps as f64);
//! assert!((solver.field()?[0] - exact).norm() < 1e-10);
//! # Ok::<(), super_hydro_kernels::Error>(())
//! ```
//!
//! # Conventions
//!
//! - Arrays are indexed `[component, ix, iy, iz]`, with the last index fastest and y upwards. An axis
//!   that the grid lacks has one node.
//! - The box is periodic, and node `i` lies at `i dx - Lx/2`.
//! - The forward transform uses `exp(-ikx)`. Wavenumbers are in FFT order, with a negative Nyquist mode.
//! - Any consistent units will do. The caller's numbers are `f64`, whatever the [`Precision`].
//! - The equation comes in three parts. [`Dynamics`] is the time step and what acts in Fourier space,
//!   [`Terms`] act in position space, and [`StepInputs`] may differ in every step.
//! - Batches, observations and the number of threads change no bit of a result.
//!
//! # Features
//!
//! `cuda`, on by default, adds the back end for NVIDIA GPUs. Without it, asking for a GPU gives
//! [`Error::Unavailable`].

pub mod agreement;
mod backend;
mod cpu;
#[cfg_attr(not(feature = "cuda"), path = "without_cuda.rs")]
mod cuda;
mod device;
mod dynamics;
mod error;
mod evolve;
mod finger;
mod grid;
mod host_fft;
mod host_field;
mod inputs;
mod local;
mod measure;
mod minimise;
mod op;
mod operators;
mod order;
mod precision;
mod program;
mod selector;
mod solver;
mod term;
mod terms;
mod threads;
mod units;

pub use backend::{Backend, BackendChoice};
pub use cpu::{Unwritten, apply_along, written};
pub use device::{Boxes, Image, ImageRequest, PendingImage, Workload, rounded_levels};
pub use dynamics::{Bath, Dipolar, Dispersion, Dynamics, Friction, NonLocal};
pub use error::{Error, Result};
pub use evolve::{SavedState, StepProgress};
pub use finger::Finger;
pub use grid::{Axis, Grid, Node, signed_mode};
pub use host_fft::plan_ffts;
pub use host_field::HostField;
pub use inputs::{BathInputs, StepInputs};
pub use measure::{Flow, KineticSpectra, Moments, MomentumPicture};
pub use minimise::{
    CoarseStart, Descent, DescentOptions, DescentState, Mode, ModeSearch, Modes, leading_eigenpair,
    magnetising_gains,
};
pub use num_complex::Complex64;
pub use op::Op;
pub use order::Order;
pub use precision::Precision;
pub use selector::{Records, Selection, Selector};
pub use solver::{CopyState, Operand, Solver, Weight};
pub use term::{Instruction, Profile, Term, TermArguments};
pub use terms::{ComponentTerms, Coupling, Groups, Polar, Terms};
pub use threads::Threads;

/// The most components that a field can have.
pub const MAX_COMPONENTS: usize = 16;
/// The most reservoirs that an equation can have.
pub const MAX_RESERVOIRS: usize = 16;
