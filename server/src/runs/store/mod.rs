//! The files that grow during a run, and the thread that writes them.
//!
//! A checkpoint says how far each file had come, and is written once that much is on the disk. A
//! resumed run cuts the files back to there, so a kill at any moment leaves no trace in them.

mod checkpoint;
mod journal;
mod snapshot;
mod snapshots;
mod stored_planes;
mod stores;
mod writer_thread;
mod zarr_files;

pub use checkpoint::{Checkpoint, RunState, Stored};
pub use snapshot::{Layout, Snapshot};
pub use stored_planes::StoredPlanes;
pub use stores::{Stores, WriteRequest};
pub use writer_thread::WriterThread;
