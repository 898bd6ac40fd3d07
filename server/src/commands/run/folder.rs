//! The output folder. Files are written as drafts and renamed once all are whole, so a run that fails
//! leaves an earlier one as it was.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::failure::Failure;

pub const FIELD: &str = "psi.npy";
pub const INPUTS: &str = "run-inputs";
pub const RECORD: &str = "run.toml";
pub const SERIES: &str = "observables.csv";
pub const SUMMARY: &str = "summary.json";

/// In the order of renaming. The summary is last: where it is, the rest belongs to it.
const CONTENTS: [&str; 5] = [FIELD, INPUTS, RECORD, SERIES, SUMMARY];

/// A folder that this process alone writes to.
pub struct Folder {
    path: PathBuf,
    /// The draft of the time series, whose lock keeps other runs out.
    series: File,
    was_created: bool,
}

impl Folder {
    /// Makes the folder if need be, and proves that it can be written to.
    pub fn claim(path: &Path, force: bool) -> Result<Folder, Failure> {
        let refuse =
            |problem: String| Failure::input(format!("--out {}: {problem}", path.display()));
        let unwritable = |error: io::Error| {
            refuse(format!("cannot write there: {error}. Name a folder that you may write to."))
        };
        if path.exists() && !path.is_dir() {
            return Err(refuse("this is a file. Name a folder.".into()));
        }
        let is_free = || match CONTENTS.iter().find(|name| path.join(name).exists()) {
            Some(name) if !force => Err(refuse(format!(
                "it holds a run already ({name}). Name another folder, or add --force to replace it."
            ))),
            _ => Ok(()),
        };
        is_free()?;
        let was_created = !path.exists();
        fs::create_dir_all(path).map_err(unwritable)?;
        let series = File::options().append(true).create(true).open(draft_of(path, SERIES));
        let series = series.map_err(unwritable)?;
        // Some cluster file systems have no locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = series.try_lock() {
            return Err(refuse("another run is writing to it. Name another folder.".into()));
        }
        let folder = Folder { path: path.to_owned(), series, was_created };
        // Another run may have ended between the first look and the lock.
        is_free()?;
        folder.series.set_len(0).map_err(unwritable)?;
        folder.discard_drafts();
        Ok(folder)
    }

    /// Writes the draft of `name`.
    pub fn draft(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let written = File::create(draft_of(&self.path, name))
            .and_then(|mut file| write(&mut file).and_then(|()| file.sync_all()));
        written.map_err(|error| cannot_write(&self.path.join(name), error))
    }

    /// Copies `source` to `name` among the inputs, and gives the copy's path within the folder.
    pub fn keep_input(&mut self, source: &Path, name: &Path) -> Result<PathBuf, Failure> {
        let copy = draft_of(&self.path, INPUTS).join(name);
        let copied = fs::create_dir_all(copy.parent().unwrap_or(&copy))
            .and_then(|()| io::copy(&mut File::open(source)?, &mut File::create(&copy)?));
        copied.map_err(|error| cannot_write(&copy, error))?;
        Ok(Path::new(INPUTS).join(name))
    }

    /// The draft of the time series and its path. It grows during the run, for `tail -f`.
    pub fn series(&self) -> Result<(File, PathBuf), Failure> {
        let path = draft_of(&self.path, SERIES);
        Ok((self.series.try_clone().map_err(|error| cannot_write(&path, error))?, path))
    }

    /// Adds to a failure where the time series up to it can be read.
    pub fn mention_series(&self, failure: Failure) -> Failure {
        match failure {
            Failure::Other(message) if self.has_series() => Failure::Other(format!(
                "{message}\nThe observables until then are in {}.",
                draft_of(&self.path, SERIES).display()
            )),
            other => other,
        }
    }

    /// Replaces whatever run the folder held with the drafts.
    pub fn commit(self) -> Result<(), Failure> {
        let failed = |name| {
            let path = self.path.join(name);
            move |error| cannot_write(&path, error)
        };
        self.series.sync_all().map_err(failed(SERIES))?;
        for name in [SUMMARY, INPUTS] {
            remove(&self.path.join(name)).map_err(failed(name))?;
        }
        for name in CONTENTS.into_iter().filter(|name| draft_of(&self.path, name).exists()) {
            fs::rename(draft_of(&self.path, name), self.path.join(name)).map_err(failed(name))?;
        }
        Ok(())
    }

    fn has_series(&self) -> bool {
        self.series.metadata().is_ok_and(|metadata| metadata.len() > 0)
    }

    fn discard_drafts(&self) {
        for name in CONTENTS.into_iter().filter(|name| *name != SERIES) {
            let _ = remove(&draft_of(&self.path, name));
        }
    }
}

/// A run that fails leaves nothing behind but the time series that shows why.
impl Drop for Folder {
    fn drop(&mut self) {
        self.discard_drafts();
        if !self.has_series() {
            let _ = fs::remove_file(draft_of(&self.path, SERIES));
            if self.was_created {
                let _ = fs::remove_dir(&self.path);
            }
        }
    }
}

pub fn cannot_write(path: &Path, error: impl std::fmt::Display) -> Failure {
    Failure::other(format!("cannot write {}: {error}", path.display()))
}

fn draft_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.partial"))
}

fn remove(path: &Path) -> io::Result<()> {
    let is_inputs = path.file_stem().is_some_and(|stem| stem == INPUTS);
    match if is_inputs { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
