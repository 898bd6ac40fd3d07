//! Ground states, and the Bogoliubov modes round them.

mod basis;
mod block;
mod coarse;
mod constraints;
mod descent;
mod hessian;
mod lanczos;
mod line;
mod modes;
mod options;
mod passes;
mod ritz;

pub use self::basis::Mode;
pub use self::coarse::CoarseStart;
pub use self::constraints::magnetising_gains;
pub use self::descent::{Descent, DescentState};
pub use self::lanczos::leading_eigenpair;
pub use self::modes::{ModeSearch, Modes};
pub use self::options::DescentOptions;
