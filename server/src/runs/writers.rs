//! Writes each file of a run's folder when it is told to. The driver decides when.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super_hydro_kernels::Precision;
use super_hydro_models::analysis::{self, Mode, Observables, Sighting};
use super_hydro_models::{Simulation, io};

use super::checks::StoredWarning;
use super::drawing::{self, DrawingFrame, LineOfSight};
use super::folder::Folder;
use super::request::OutputRequest;
use super::spec::{OutputSpec, RunSpec};
use super::store::{Layout, RunState, Snapshot, Stored, Stores, WriteRequest, WriterThread};
use super::summary::{RunStatus, Summary};
use super::{earlier_run, files, interrupt, means, record, series, tracks};
use crate::config::Settings;
use crate::failure::Failure;
use crate::monitor::resources::{Monitoring, Sampling};
use crate::terminal;

/// A run's folder, and the threads that write to it.
pub struct Writers {
    // Fields are dropped in order, and both threads must stop before the folder is cleaned up.
    thread: Option<WriterThread>,
    sampling: Option<Sampling>,
    folder: Folder,
    monitoring: Monitoring,
    spec: OutputSpec,
    /// The text of `run.toml`. A replay has none.
    record: Option<String>,
    /// The inputs that [`Writers::keep_input`] has copied.
    inputs: Vec<PathBuf>,
}

impl Writers {
    /// Claims a new run's folder, and watches for Ctrl-C. Call it before a simulation is started.
    pub fn claim(
        request: &OutputRequest,
        spec: OutputSpec,
        settings: &Settings,
    ) -> Result<Writers, Failure> {
        let folder = interrupt::watch(|| Folder::claim(&request.folder, request.force))?;
        spec.check_drawings(&request.folder, request.force)?;
        Writers::new(folder, spec, None, settings)
    }

    pub fn new(
        folder: Folder,
        spec: OutputSpec,
        record: Option<String>,
        settings: &Settings,
    ) -> Result<Writers, Failure> {
        let monitoring = Monitoring::new(settings)?;
        let sampling = monitoring.record(&folder.growing(files::RESOURCES))?;
        Ok(Writers { thread: None, sampling, folder, monitoring, spec, record, inputs: Vec::new() })
    }

    /// Fails if the arrays with these names could not be written at the end.
    pub fn claim_arrays(&mut self, names: &[&str]) -> Result<(), Failure> {
        self.folder.claim_arrays(names)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn spec(&self) -> &OutputSpec {
        &self.spec
    }

    pub fn record(&self) -> Option<&str> {
        self.record.as_deref()
    }

    /// Only a run that has a record keeps checkpoints.
    pub fn is_resumable(&self) -> bool {
        self.record.is_some()
    }

    /// Keeps a copy of an input that no record names.
    pub fn keep_input(&mut self, name: &str, content: &[u8]) -> Result<(), Failure> {
        self.inputs.push(self.folder.keep_input(Path::new(name), content)?);
        Ok(())
    }

    /// Drafts `run.toml`, and the copies of the inputs that it names.
    pub fn write_record(&mut self, run: &RunSpec, backend: &str) -> Result<(), Failure> {
        let text = record::compose(run, backend, |name, file| self.folder.keep_input(name, file))?;
        self.draft_record(text)
    }

    /// Drafts `run.toml` again, with the back end that was chosen.
    pub fn record_backend(&mut self, backend: &str) -> Result<(), Failure> {
        let Some(text) = &self.record else { return Ok(()) };
        self.draft_record(record::with_backend(text, backend)?)
    }

    fn draft_record(&mut self, text: String) -> Result<(), Failure> {
        self.folder.draft(files::RECORD, |file| file.write_all(text.as_bytes()))?;
        self.record = Some(text);
        Ok(())
    }

    /// Opens the files that grow, cut back to what was `stored`, and starts their thread.
    pub fn open(&mut self, simulation: &Simulation, stored: Stored) -> Result<(), Failure> {
        if self.spec.has_snapshots() && !self.folder.is_committed() {
            self.commit()?;
        }
        let layout =
            self.spec.has_snapshots().then(|| Layout::of(simulation, self.spec.may_expand));
        let (has_frames, has_tracks) = (self.spec.movie.is_some(), tracks::has_tracks(simulation));
        let stores = Stores::open(&self.folder, layout, has_frames, has_tracks, stored)?;
        self.thread = Some(WriterThread::start(stores)?);
        Ok(())
    }

    /// Gives the open files their own names, if they are still drafts.
    pub fn commit_in_mid_run(&mut self) -> Result<(), Failure> {
        if self.folder.is_committed() {
            return Ok(());
        }
        self.commit()?;
        self.thread().send(WriteRequest::Committed)
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.sampling = None;
        self.folder.commit()?;
        self.sampling = self.monitoring.record(&self.folder.growing(files::RESOURCES))?;
        Ok(())
    }

    pub fn write_row(
        &mut self,
        simulation: &mut Simulation,
        now: &Observables,
    ) -> Result<(), Failure> {
        if self.spec.spectra {
            self.make_room()?;
        }
        let (has_spectra, is_ensemble) = (self.spec.spectra, simulation.trajectories() > 1);
        let mut measure = |index, trajectory: &mut Simulation| {
            let own = (index > 0).then(|| analysis::observe(trajectory)).transpose()?;
            let (row, vortices) =
                series::row_and_vortices(trajectory, own.as_ref().unwrap_or(now), has_spectra)?;
            if tracks::has_tracks(trajectory) {
                let sighting = Sighting::new(trajectory, now.time, vortices);
                self.thread()
                    .send(WriteRequest::Vortices(sighting, is_ensemble.then_some(index)))?;
            }
            Ok(row)
        };
        let row =
            if is_ensemble { means::of_rows(simulation, measure) } else { measure(0, simulation) }?;
        self.thread().send(WriteRequest::Row(row))
    }

    /// Waits until the thread holds no copy of the field. Call it before any copy is made, so that
    /// there are never more than two: a snapshot, and the checkpoint that goes with it.
    pub fn make_room(&mut self) -> Result<(), Failure> {
        self.thread().wait_for_fields()
    }

    pub fn write_frame(&mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        self.thread().send(WriteRequest::Frame(DrawingFrame::of(simulation)?))
    }

    /// Writes a snapshot, and then a checkpoint if there is a `state`.
    pub fn write_snapshot(
        &mut self,
        simulation: &mut Simulation,
        mut state: Option<Box<RunState>>,
    ) -> Result<(), Failure> {
        Snapshot::in_parts(simulation, |part| {
            let state = state.take_if(|_| part.is_last());
            self.thread().send(WriteRequest::Fields(Some(part), state))
        })
    }

    /// Writes a checkpoint if there is a `state`.
    pub fn write_checkpoint(&mut self, state: Option<Box<RunState>>) -> Result<(), Failure> {
        self.thread().send(WriteRequest::Fields(None, state))
    }

    /// Fails if a write has failed.
    pub fn check(&mut self) -> Result<(), Failure> {
        self.thread().check()
    }

    /// Whether no write has failed, as far as is known.
    pub fn is_writing(&self) -> bool {
        self.thread.as_ref().is_some_and(WriterThread::is_running)
    }

    /// Waits for the files that grow, and drafts the last state and the summary.
    pub fn draft_results(
        &mut self,
        simulation: &mut Simulation,
        outcome: &RunStatus,
        warnings: &[StoredWarning],
    ) -> Result<Summary, Failure> {
        self.thread().finish()?;
        self.draft_state(simulation)?;
        let summary = Summary::new(simulation, outcome, warnings)?;
        let mut json = summary.to_json();
        if self.record.is_none() {
            let named = self.inputs.iter().chain(&self.spec.picture).chain(&self.spec.movie);
            let named = named.map(|path| path.to_string_lossy().into_owned());
            let reservoirs = self.folder.array_files().iter().cloned();
            json[earlier_run::LISTED] = named.chain(reservoirs).collect();
        }
        let text = format!("{json:#}\n");
        self.folder.draft(files::SUMMARY, |file| file.write_all(text.as_bytes()))?;
        Ok(summary)
    }

    fn draft_state(&mut self, simulation: &mut Simulation) -> Result<(), Failure> {
        let reservoirs = self.folder.array_files()[..simulation.reservoir_names().len()].to_vec();
        let reservoirs = reservoirs.iter().enumerate().map(|(index, name)| (&**name, Some(index)));
        let (count, precision) = (simulation.trajectories(), simulation.precision());
        for (name, reservoir) in [(files::FIELD, None)].into_iter().chain(reservoirs) {
            let components = reservoir.map_or(simulation.components(), |_| 1);
            let shape =
                io::with_trajectories(count, io::field_shape(components, simulation.grid()));
            let mut read = Ok(());
            self.folder.draft(name, |file| {
                let mut file = BufWriter::with_capacity(1 << 16, file);
                let mut written =
                    file.write_all(&io::npy_header(&shape, precision, reservoir.is_none()));
                read = simulation.read_trajectories(|_, trajectory| {
                    trajectory.read_packed(reservoir, |bytes| {
                        if written.is_ok() {
                            written = file.write_all(bytes);
                        }
                    })
                });
                written.and_then(|()| file.flush())
            })?;
            read?;
        }
        Ok(())
    }

    /// u and v of each mode, in double precision.
    pub fn draft_modes(&mut self, simulation: &Simulation, modes: &[Mode]) -> Result<(), Failure> {
        let shape = [vec![modes.len(), 2], simulation.field_shape()].concat();
        self.folder.draft(&format!("{}.npy", files::MODES), |file| {
            file.write_all(&io::npy_header(&shape, Precision::F64, true))?;
            let mut parts = modes.iter().flat_map(|mode| [&mode.u, &mode.v]);
            parts.try_for_each(|part| file.write_all(&io::pack_field(part, Precision::F64)))
        })
    }

    /// Commits the drafts, prints the summary, and makes the drawings.
    pub fn publish(
        &mut self,
        simulation: &mut Simulation,
        summary: &Summary,
        outcome: &RunStatus,
    ) -> Result<(), Failure> {
        // Its drawings go before this run draws any.
        self.folder.remove_earlier_run()?;
        // A drawing that fails must not cost the results.
        let home = self.folder.path().to_owned();
        let picture = self.spec.picture.as_ref().map_or(Ok(()), |path| {
            match self.spec.camera.or(simulation.is_in_flight().then_some(LineOfSight::Z)) {
                Some(axis) => drawing::write_camera_picture(simulation, axis, &home.join(path)),
                None => drawing::write_picture(&DrawingFrame::of(simulation)?, &home.join(path)),
            }
        });
        self.sampling = None;
        self.folder.commit()?;
        terminal::print(format!("{}\nwrote {}", summary.headline(), home.display()))?;
        let movie = self.spec.movie.as_ref().filter(|_| outcome.has_converged());
        let movie = movie.map_or(Ok(()), |path| {
            drawing::write_movie(&home.join(files::FRAMES), &home.join(path))
        });
        if movie.is_ok() && (outcome.completed || self.record.is_none()) {
            self.folder.remove_resume_files(self.spec.has_snapshots())?;
        }
        picture.and(movie)
    }

    /// Lets the thread end, and adds to the message of `failure` which files are kept.
    pub fn abort(&mut self, failure: Failure) -> Failure {
        self.thread = None;
        self.folder.mention_kept_files(failure)
    }

    fn thread(&mut self) -> &mut WriterThread {
        self.thread.as_mut().expect("a run begins before it stores anything")
    }
}
