//! The settings in force: the defaults, files, the environment and flags, merged key by key.

mod environment;
mod keys;
mod layer;
mod places;
mod toml_file;

use std::path::Path;

use config::{Config, ValueKind};
use serde::de::DeserializeOwned;
use super_hydro_kernels::{Backend, BackendChoice, Precision};

use crate::failure::Failure;
pub use layer::Flags;
use layer::Layer;
use places::Places;

const DEFAULTS: &str = include_str!("../../../super_hydro.toml");

/// Every setting, checked. Clones can go to other threads.
#[derive(Clone)]
pub struct Settings {
    merged: Config,
    places: Places,
}

/// One line of `super_hydro config`.
pub struct Entry {
    pub key: String,
    /// As TOML.
    pub value: String,
    pub origin: String,
}

impl Settings {
    pub fn load(flags: &Flags) -> Result<Settings, Failure> {
        let places = Places::of_this_process();
        let mut layers = vec![toml_file::read(DEFAULTS, "default", Path::new(""))?];
        for path in places.files().iter().chain(&flags.files) {
            layers.push(read_file(path)?);
        }
        layers.push(environment::read(std::env::vars_os())?);
        layers.push(flags.layer.clone());
        let merged = Config::builder().add_source(layers).build().map_err(Failure::other)?;
        Ok(Settings { merged, places })
    }

    /// One key, such as `server.port`, or a whole section as a struct. `"auto"` for a number is `None`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.merged.get(path).map_err(Failure::other)
    }

    /// Opens the back end, and logs why `auto` did not choose CUDA.
    pub fn backend(&self) -> Result<Backend, Failure> {
        let backend = Backend::open(self.backend_choice()?, self.get("compute.threads")?)?;
        if let Some(reason) = backend.fallback_reason() {
            tracing::info!("computing on the CPU: {reason}");
        }
        Ok(backend)
    }

    pub fn backend_choice(&self) -> Result<BackendChoice, Failure> {
        self.get::<String>("compute.backend")?.parse().map_err(Failure::Input)
    }

    /// The precision that the user chose, or `None` for the command's own default.
    pub fn precision(&self) -> Option<Precision> {
        self.get::<String>("compute.precision").ok()?.parse().ok()
    }

    /// Gives a user who has no config file a commented-out one. Listening commands call this.
    pub fn offer_user_file(&self) {
        self.places.offer_user_file(DEFAULTS);
    }

    pub fn entries(&self) -> Result<Vec<Entry>, Failure> {
        keys::paths().map(|path| self.entry(path)).collect()
    }

    fn entry(&self, path: &str) -> Result<Entry, Failure> {
        let (section, name) = path.split_once('.').unwrap_or_default();
        // An origin survives `get_table`, but not `get`.
        let section = self.merged.get_table(section).map_err(Failure::other)?;
        let value = section.get(name).cloned().unwrap_or_default();
        let text = match &value.kind {
            ValueKind::Nil => toml::Value::from("auto").to_string(),
            ValueKind::String(text) => toml::Value::from(text.as_str()).to_string(),
            other => other.to_string(),
        };
        Ok(Entry { key: path.into(), value: text, origin: value.origin().unwrap_or("").into() })
    }
}

fn read_file(path: &Path) -> Result<Layer, Failure> {
    let origin = path.display().to_string();
    let text = std::fs::read_to_string(path)
        .map_err(|error| Failure::input(format!("{origin}: cannot be read: {error}")))?;
    toml_file::read(&text, &origin, path.parent().unwrap_or(Path::new("")))
}
