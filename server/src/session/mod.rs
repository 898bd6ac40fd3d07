//! The live simulations, and the hub that shares them among clients. Nothing here has a socket.
//!
//! ```text
//! hub ── queue of requests ──> computation thread ── one LiveSimulation for each name
//!  ^──────────── reports ───────────┘
//! ```

mod background;
mod computation;
mod convert;
mod error;
mod factory;
mod frame_maker;
mod hub;
mod limits;
mod messages;
mod queue;
mod reporter;
mod restore;
mod save_file;
mod save_folder;
mod simulation;
mod tracers;

pub use self::computation::Computation;
pub use self::convert::summary;
pub use self::factory::Setup;
pub use self::frame_maker::FrameMaker;
pub use self::hub::{Health, Hub, HubAction, HubSettings, MAIN_ID};
pub use self::limits::Limits;
pub use self::messages::{ClientId, Refusal, Report, SimulationId};
pub use self::queue::Queue;
pub use self::save_file::ModelChoices;
pub use self::save_folder::SaveFolder;
pub use self::tracers::carry_tracers;
