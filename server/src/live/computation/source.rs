//! Watches the file that a model came from. Polling works on every editor and network file system.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super_hydro_models::{Model, Result};

const PERIOD: Duration = Duration::from_millis(250);

pub struct Source {
    path: PathBuf,
    next_look: Instant,
    stamp: Option<(SystemTime, u64)>,
    /// The text that was read, until the first look has learnt its stamp.
    unstamped: Option<String>,
}

impl Source {
    pub fn of(model: &Model) -> Option<Source> {
        let (path, unstamped) = (model.path()?.into(), Some(model.text().into()));
        Some(Source { path, next_look: Instant::now(), stamp: None, unstamped })
    }

    /// The model, if its file has been saved since the last look.
    pub fn saved(&mut self) -> Option<Result<Model>> {
        let now = Instant::now();
        if now < self.next_look {
            return None;
        }
        self.next_look = now + PERIOD;
        let last = std::mem::replace(&mut self.stamp, stamp(&self.path));
        if last == self.stamp {
            return None;
        }
        match (Model::from_file(&self.path), self.unstamped.take()) {
            (Ok(model), Some(text)) if model.text() == text => None,
            (model, _) => Some(model),
        }
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
