//! The Cuda back end.

use crate::backend::Precision;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::grid::Grid;

#[derive(Clone)]
pub(crate) struct Cuda;

impl Cuda {
    pub fn open() -> Result<Cuda> {
        Err(Error::Unavailable("this build has no cuda back end".into()))
    }

    pub fn description(&self) -> String {
        "cuda".into()
    }

    pub fn device(&self, _: Grid, _: usize, _: Precision) -> Result<Box<dyn Device>> {
        Err(Error::Unavailable("this build has no cuda back end".into()))
    }
}
