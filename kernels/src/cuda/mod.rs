//! The CUDA back end. It needs only the NVIDIA driver: the kernels are embedded as PTX.
//!
//! Their sources are in `kernels/cuda/src`, and `docs/cuda.md` describes them.

mod arguments;
mod driver;
mod failure;
mod fields;
mod fourier;
mod gpu;
mod layout;
mod lines;
mod ptx;
mod reading;
mod shape;
mod stepping;
mod terms;

use std::sync::Arc;

use self::fields::Fields;
use self::gpu::Gpu;
use crate::backend::Precision;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::grid::Grid;

/// The kernels index a field with 32-bit integers, and pad a line to at most four times its length.
const MAX_VALUES: usize = i32::MAX as usize;
const MAX_SIDE: usize = 1 << 24;

/// The sides that have a kernel of their own.
pub(crate) fn fused_sides(precision: Precision) -> impl Iterator<Item = usize> {
    layout::Layout::all(precision).map(layout::Layout::side)
}

/// The first GPU that the driver shows. Clones share it.
#[derive(Clone)]
pub(crate) struct Cuda {
    gpu: Arc<Gpu>,
}

impl Cuda {
    pub fn open() -> Result<Cuda> {
        let open = || {
            let gpu = Gpu::open()?;
            // A driver that cannot compile PTX must fail now, while `auto` can still fall back.
            gpu.function(ptx::module("tables", Precision::F32), "evaluate_f32")?;
            Ok(Cuda { gpu: Arc::new(gpu) })
        };
        open().map_err(|why: Error| Error::Unavailable(why.to_string()))
    }

    pub fn description(&self) -> String {
        format!("{}, kernels {:08x}", self.gpu.description(), ptx::fingerprint())
    }

    pub fn device(
        &self,
        grid: Grid,
        components: usize,
        precision: Precision,
    ) -> Result<Box<dyn Device>> {
        self.check_room(&grid, components, precision)?;
        Ok(match precision {
            Precision::F32 => Box::new(Fields::<f32>::new(&self.gpu, grid, components)?),
            Precision::F64 => Box::new(Fields::<f64>::new(&self.gpu, grid, components)?),
        })
    }

    fn check_room(&self, grid: &Grid, components: usize, precision: Precision) -> Result<()> {
        let Grid { nx, ny, .. } = *grid;
        let values = nx.saturating_mul(ny).saturating_mul(components);
        // Three complex fields, a potential in both layouts and its source, and a picture.
        let needed = values.saturating_mul(9 * precision.bytes() + 4);
        let free = self.gpu.free_memory()?;
        if needed > free {
            let or_f32 = if precision == Precision::F64 { ", --precision f32" } else { "" };
            return Err(Error::OutOfMemory(format!(
                "a {nx} × {ny} grid needs {} of GPU memory and {} is free; \
                 use a smaller Nx or Ny{or_f32} or --backend cpu",
                failure::size(needed),
                failure::size(free),
            )));
        }
        if values > MAX_VALUES || nx.max(ny) > MAX_SIDE {
            return Err(Error::OutOfMemory(format!(
                "a {nx} × {ny} grid is more than the GPU kernels can index ({MAX_VALUES} values, \
                 and {MAX_SIDE} to a side); use a smaller Nx or Ny or --backend cpu"
            )));
        }
        Ok(())
    }
}
