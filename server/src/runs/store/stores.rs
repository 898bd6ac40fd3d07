//! The open files of a run, and the requests that add to them.

use std::path::PathBuf;

use super_hydro_models::analysis::{Sighting, Tracker};

use super::checkpoint::{Checkpoint, RunState, Stored};
use super::journal::Journal;
use super::snapshot::{Layout, Snapshot};
use super::snapshots::Snapshots;
use crate::failure::Failure;
use crate::heap;
use crate::runs::drawing::DrawingFrame;
use crate::runs::folder::Folder;
use crate::runs::series::{self, SeriesRow};
use crate::runs::{files, tracks};

pub enum WriteRequest {
    Row(SeriesRow),
    /// With its trajectory, if there are several.
    Vortices(Sighting, Option<usize>),
    Frame(DrawingFrame),
    /// A snapshot, and the state for a checkpoint that follows it.
    Fields(Option<Snapshot>, Option<Box<RunState>>),
    /// The drafts have been given their own names.
    Committed,
}

pub struct Stores {
    folder: PathBuf,
    is_committed: bool,
    series: Journal,
    vortices: Option<Journal>,
    /// One for each trajectory.
    trackers: Vec<Tracker>,
    frames: Option<Journal>,
    snapshots: Option<Snapshots>,
}

impl Stores {
    /// Cuts each file back to what was `stored`. There are snapshots if there is a layout.
    pub fn open(
        folder: &Folder,
        layout: Option<Layout>,
        has_frames: bool,
        has_tracks: bool,
        stored: Stored,
    ) -> Result<Stores, Failure> {
        if layout.is_some() {
            heap::keep_freed_memory();
        }
        let journal = |name, prefix| Journal::open(folder.growing(name), prefix);
        let snapshots =
            |layout| Snapshots::open(folder.growing(files::SNAPSHOTS), layout, stored.snapshots);
        Ok(Stores {
            folder: folder.path().into(),
            is_committed: folder.is_committed(),
            snapshots: layout.map(snapshots).transpose()?,
            series: journal(files::SERIES, stored.series)?,
            vortices: has_tracks.then(|| journal(files::VORTICES, stored.vortices)).transpose()?,
            trackers: stored.trackers,
            frames: has_frames.then(|| journal(files::FRAMES, stored.frames)).transpose()?,
        })
    }

    pub(super) fn write(&mut self, request: WriteRequest) -> Result<(), Failure> {
        match request {
            WriteRequest::Row(row) => {
                let text = series::to_csv(&row, self.series.is_empty());
                self.series.append(&text.map_err(Failure::other)?)
            }
            WriteRequest::Vortices(sighting, trajectory) => {
                let Some(file) = &mut self.vortices else { return Ok(()) };
                let index = trajectory.unwrap_or(0);
                self.trackers.resize_with(self.trackers.len().max(index + 1), Tracker::default);
                let header =
                    if file.is_empty() { tracks::header(trajectory) } else { String::new() };
                let rows = tracks::rows(&mut self.trackers[index], &sighting, trajectory);
                file.append((header + &rows).as_bytes())
            }
            WriteRequest::Frame(frame) => {
                let bytes = rmp_serde::to_vec_named(&frame).map_err(Failure::other)?;
                self.frames.iter_mut().try_for_each(|frames| frames.append(&bytes))
            }
            WriteRequest::Committed => {
                self.is_committed = true;
                self.series.note_renaming();
                self.frames.iter_mut().chain(&mut self.vortices).for_each(Journal::note_renaming);
                Ok(())
            }
            WriteRequest::Fields(snapshot, state) => {
                if let (Some(snapshots), Some(snapshot)) = (&mut self.snapshots, snapshot) {
                    snapshots.append(snapshot)?;
                }
                let Some(state) = state else { return Ok(()) };
                let checkpoint = Checkpoint { stored: self.sync()?, state: *state };
                checkpoint.write(&self.folder, self.is_committed)
            }
        }
    }

    /// Waits until all that was written is on the disk.
    fn sync(&mut self) -> Result<Stored, Failure> {
        Ok(Stored {
            series: self.series.sync()?,
            frames: self.frames.as_mut().map(Journal::sync).transpose()?.unwrap_or_default(),
            vortices: self.vortices.as_mut().map(Journal::sync).transpose()?.unwrap_or_default(),
            trackers: self.trackers.clone(),
            snapshots: self.snapshots.as_ref().map(Snapshots::extent).unwrap_or_default(),
        })
    }

    pub(super) fn close(mut self) -> Result<(), Failure> {
        self.sync()?;
        self.snapshots.map_or(Ok(()), Snapshots::close)
    }
}
