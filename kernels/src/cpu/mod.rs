//! The Cpu back end.

use crate::backend::Precision;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::grid::Grid;

#[derive(Clone)]
pub(crate) struct Cpu;

impl Cpu {
    pub fn open(_threads: usize) -> Result<Cpu> {
        Err(Error::Unavailable("this build has no cpu back end".into()))
    }

    pub fn description(&self) -> String {
        "cpu".into()
    }

    pub fn device(&self, _: Grid, _: usize, _: Precision) -> Result<Box<dyn Device>> {
        Err(Error::Unavailable("this build has no cpu back end".into()))
    }
}
