//! The few operations that a back end supplies. It knows no physics and no units: only the sides
//! of its grid, and passes that transform lines and run [programs](crate::program).

mod image;
mod norms;
mod pass;
mod workload;

use num_complex::{Complex32, Complex64};

pub use self::image::{Boxes, Image, ImageRequest, PendingImage, rounded_levels};
pub(crate) use self::norms::{Holding, Norms};
pub(crate) use self::pass::{
    Call, Gaussian, Multiplier, MultiplierId, Pass, ProgramId, Spectral, Uniforms,
};
pub use self::workload::Workload;
use crate::error::Result;
use crate::grid::Axis;
use crate::program::{Buffer, Program, TableId};
use crate::term::Profile;

/// Fields, tables and programs on one back end, for one size of grid and one precision.
///
/// The caller checks every size, and uses nothing before it is set. Each kind of id is a small
/// number, which is used again once it is free.
pub(crate) trait Device: Send {
    /// The Fourier mode that a forward transform along `axis` leaves at each index.
    fn modes(&self, axis: Axis) -> Vec<usize>;

    /// Gives `buffer` so many channels, all zero, unless it has just that many. 0 frees it.
    fn allocate(&mut self, buffer: Buffer, channels: usize) -> Result<()>;

    /// Writes part of one channel: whole planes of one `ix` each, from `first_x` on.
    fn upload(&mut self, to: (Buffer, usize), first_x: usize, values: &[Complex64]) -> Result<()>;

    /// Reads such a part.
    fn download(
        &mut self,
        from: (Buffer, usize),
        first_x: usize,
        values: &mut [Complex64],
    ) -> Result<()>;

    /// Sets the factors for passes along `axis`: one for each channel, or one for all. None frees
    /// them.
    fn set_multipliers(&mut self, id: MultiplierId, axis: Axis, each: &[Multiplier]) -> Result<()>;

    /// `None` frees it. A program is freed before any table that it reads.
    fn set_table(&mut self, id: TableId, table: Option<&Profile>) -> Result<()>;

    /// `None` frees it.
    fn set_program(&mut self, id: ProgramId, program: Option<&Program>) -> Result<()>;

    /// Waits for the device.
    fn norms(&mut self) -> Result<Norms>;

    fn set_norms(&mut self, norms: &Norms) -> Result<()>;

    /// Runs `passes` in order, and gives the sums of all their programs. It waits for the device
    /// only if there are some. None of the programs reads a gain.
    fn run(&mut self, passes: &[Pass], uniforms: &Uniforms) -> Result<Vec<f64>>;

    /// Takes one step for each entry of `batch`. The first runs the passes `cycle[first]`, and the
    /// rest go on round the cycle.
    ///
    /// In each step just one program has sums, which go to [`Norms::tally`]. Only that program reads
    /// gains, which are those of the norms before the step. Once a cycle has run, it allocates
    /// nothing. It does not wait for the device. An empty batch may prepare the cycle.
    fn step(
        &mut self,
        cycle: &[Vec<Pass>],
        first: usize,
        holding: &Holding,
        batch: &[Uniforms],
    ) -> Result<()>;

    /// The mean of one channel in each box.
    fn means(&mut self, of: (Buffer, usize), boxes: &Boxes) -> Result<Vec<Complex32>>;

    /// Adds the real part of one channel into `bins` bins, at the whole number in its imaginary part.
    /// Nodes whose bin is out of range, or whose value is NaN, are left out.
    ///
    /// No value is negative, and all add up to at most 2. So a device may add them in fixed point.
    fn histogram(&mut self, of: (Buffer, usize), bins: usize) -> Result<Vec<f64>>;

    /// A picture of the field times `gain`. It has the bits that scaling the field first would give.
    fn render(&mut self, buffer: Buffer, gain: f64, request: &ImageRequest)
    -> Result<PendingImage>;
}
