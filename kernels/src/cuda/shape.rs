//! Chooses the kernel for a pass, and how many lines and threads each of its blocks has.

use std::cmp::Reverse;

use super::arguments::HEADER_BYTES;
use super::driver::Launch;
use super::fourier::{self, Radices};
use super::layout::Layout;
use super::ptx;
use crate::precision::Precision;

pub const WARP: usize = 32;
/// `ADDERS` in sums.cuh. A block has fewer only where that spreads a small grid over the card.
pub const MIN_THREADS: usize = 128;
/// About one for each multiprocessor of a large card.
const ENOUGH_BLOCKS: usize = 128;
/// Up to this many partial sums, every block of the next step adds them. More take a launch.
pub const MOST_PARTIALS: usize = 2048;
/// The points of a tile that keep one thread of the mixed kernel busy.
const HELD: usize = 16;
/// `STRETCH` in pointwise.cu.
const STRETCH: usize = 8;
/// The least that device memory transfers.
const SECTOR_BYTES: usize = 32;
/// One word from each bank of shared memory.
const BANKS_BYTES: usize = 128;
/// Several blocks of this size share a multiprocessor, so that one computes while another loads.
const SHARING_THREADS: usize = 256;
/// The device memory that the plain kernel may use for tiles, unless one tile is larger.
const SCRATCH_BYTES: usize = 256 << 20;

/// The kernels that run a pass.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Fused(Layout),
    Mixed(Radices),
    /// With the radices of its padded line.
    Plain(Radices),
    /// It makes no transform.
    Pointwise,
}

impl Kind {
    /// The name of its kernel and module.
    pub fn name(&self) -> String {
        match self {
            Kind::Fused(layout) => format!("fused_{}", layout.side()),
            Kind::Mixed(_) => "mixed".into(),
            Kind::Plain(_) => "plain".into(),
            Kind::Pointwise => "pointwise".into(),
        }
    }
}

/// The lines of a pass, and the limits of the device.
#[derive(Debug, Clone, Copy)]
pub struct Job {
    pub side: usize,
    pub lines: usize,
    /// A block holds so many channels, and there are `layers` such sets of them.
    pub channels: usize,
    pub layers: usize,
    pub sums: usize,
    /// Whether a line's points are adjacent in memory.
    pub rows: bool,
    pub precision: Precision,
    pub shared_bytes: usize,
    pub multiprocessors: usize,
    /// The lines to a block that a user asks for, a power of two, to try other shapes.
    pub requested_lines: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockShape {
    pub launch: Launch,
    /// Or to a warp, in the pointwise kernel.
    pub lines_per_block: usize,
    /// Where the warps' sums start in shared memory.
    pub warp_sums: usize,
    /// For the fused kernel.
    pub pitch: usize,
    /// The values that the plain kernel needs in device memory.
    pub scratch: usize,
}

impl Job {
    /// The fastest kernel whose blocks fit the device.
    pub fn fastest(&self) -> Kind {
        let fused = Layout::of(self.side, self.precision).map(Kind::Fused);
        let mixed = fourier::is_smooth(self.side).then(|| Kind::Mixed(Radices::mixed(self.side)));
        let fitting = fused.into_iter().chain(mixed).find(|kind| self.shape(kind).is_some());
        fitting.unwrap_or_else(|| Kind::Plain(Radices::plain(fourier::padded_length(self.side))))
    }

    /// `None` if the lines do not fit in a block. They always fit the last two kinds.
    pub fn shape(&self, kind: &Kind) -> Option<BlockShape> {
        let max_threads = ptx::max_threads(&kind.name(), self.precision);
        match kind {
            Kind::Fused(layout) => self.fused(*layout, max_threads),
            Kind::Mixed(radices) => self.mixed(radices, max_threads),
            Kind::Plain(radices) => self.plain(radices.length(), max_threads),
            Kind::Pointwise => self.pointwise(max_threads),
        }
    }

    fn complex_bytes(&self) -> usize {
        2 * self.precision.bytes()
    }

    fn sector_lines(&self) -> usize {
        SECTOR_BYTES / self.complex_bytes()
    }

    /// Several channels that used less than half of each sector would be faster in separate launches.
    fn fewest_lines(&self) -> usize {
        if self.rows || self.channels == 1 { 1 } else { self.sector_lines() / 2 }
    }

    /// A block for each group of `lines`, with a tile of so many `values` in shared memory.
    fn blocks(&self, lines: usize, threads: usize, values: usize) -> Option<BlockShape> {
        let warp_sums = HEADER_BYTES + values * self.complex_bytes();
        let shared_bytes =
            warp_sums + self.sums * threads.max(MIN_THREADS) / WARP * size_of::<f64>();
        let launch = Launch {
            blocks: self.lines.div_ceil(lines),
            layers: self.layers,
            threads,
            shared_bytes,
        };
        let shape = BlockShape { launch, lines_per_block: lines, warp_sums, pitch: 0, scratch: 0 };
        (shared_bytes <= self.shared_bytes).then_some(shape)
    }

    fn fused(&self, layout: Layout, max_threads: usize) -> Option<BlockShape> {
        let threads_per_line = layout.threads * self.channels;
        let whole_warps = WARP >> threads_per_line.trailing_zeros().min(WARP.ilog2());
        let lines_for = |threads: usize| threads.div_ceil(threads_per_line).next_power_of_two();
        let to_spread = 1 << (self.lines * self.layers / ENOUGH_BLOCKS).max(1).ilog2();
        // Each sum needs a thread to store it.
        let fewest =
            lines_for(MIN_THREADS).min(to_spread).max(lines_for(self.sums)).max(whole_warps);
        let to_coalesce = if self.rows { 1 } else { self.sector_lines() };
        let most = (SHARING_THREADS / threads_per_line).max(2 * to_coalesce);
        let for_few_blocks = self.lines.div_ceil(MOST_PARTIALS).next_power_of_two();
        let best = for_few_blocks.clamp(to_coalesce, 1 << most.ilog2());
        let shape = |lines: usize| {
            let slots = BANKS_BYTES / self.complex_bytes();
            // The threads that reach shared memory together take runs of this many slots from
            // successive lines. The pitch lays those runs side by side across the banks.
            let run = if self.rows { layout.threads.min(slots) } else { (slots / lines).max(1) };
            let pitch = (layout.slots()..).find(|pitch| pitch % slots == run % slots)?;
            let threads = threads_per_line * lines;
            let shape = self.blocks(lines, threads, pitch * lines * self.channels)?;
            (threads <= max_threads).then_some(BlockShape { pitch, ..shape })
        };
        let most = self.requested_lines.unwrap_or(best);
        halvings(most, fewest.max(self.fewest_lines())).find_map(shape)
    }

    fn mixed(&self, radices: &Radices, max_threads: usize) -> Option<BlockShape> {
        // These give the smallest block 16 points for each thread.
        let to_fill = (MIN_THREADS * HELD).div_ceil(self.side * self.channels).next_power_of_two();
        // A thread keeps to one line, so the lines must divide a warp.
        let most = self.requested_lines.unwrap_or(to_fill.max(self.sector_lines())).min(WARP);
        halvings(most, self.fewest_lines()).find_map(|lines| {
            let values = self.side * lines * self.channels;
            self.blocks(lines, busiest_threads(values, radices, max_threads), values)
        })
    }

    /// A block takes many groups of lines in turn.
    fn plain(&self, length: usize, threads: usize) -> Option<BlockShape> {
        let lines = (4 * threads / length).clamp(1, WARP);
        let values = length * lines * self.channels;
        if let Some(mut shape) = self.blocks(lines, threads, values) {
            shape.launch.blocks = shape.launch.blocks.min(MOST_PARTIALS);
            return Some(shape);
        }
        let mut shape = self.blocks(lines, threads, 0)?;
        let affordable = (SCRATCH_BYTES / (self.layers * values * self.complex_bytes())).max(1);
        shape.launch.blocks = shape.launch.blocks.min(affordable).min(2 * self.multiprocessors);
        Some(BlockShape { scratch: shape.launch.blocks * self.layers * values, ..shape })
    }

    fn pointwise(&self, threads: usize) -> Option<BlockShape> {
        let lanes = self.side.next_power_of_two().min(WARP);
        let stretches = self.lines * self.side.div_ceil(lanes * STRETCH);
        let mut shape = self.blocks(WARP / lanes, threads, 0)?;
        shape.launch.blocks = (stretches * lanes).div_ceil(threads).min(MOST_PARTIALS);
        Some(shape)
    }
}

/// From `most` down to `fewest`, or only `fewest` if that is more.
fn halvings(most: usize, fewest: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(most.max(fewest)), move |&lines| {
        (lines > fewest).then_some(lines / 2)
    })
}

/// Among the larger blocks that `values` can occupy, the one that leaves the fewest threads idle.
fn busiest_threads(values: usize, radices: &Radices, max_threads: usize) -> usize {
    let fewest = (values / HELD).min(max_threads).div_ceil(2).next_multiple_of(WARP);
    let padded_points = |threads: &usize| -> usize {
        radices.0.iter().map(|radix| (values / radix).next_multiple_of(*threads) * radix).sum()
    };
    let sizes = (fewest.max(MIN_THREADS)..=max_threads).step_by(WARP);
    sizes.min_by_key(|threads| (padded_points(threads), Reverse(*threads))).unwrap_or(MIN_THREADS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const H100_SHARED_BYTES: usize = 227 << 10;

    fn job(side: usize, lines: usize, precision: Precision, shared_bytes: usize) -> Job {
        Job {
            side,
            lines,
            channels: 1,
            layers: 1,
            sums: 0,
            rows: false,
            precision,
            shared_bytes,
            multiprocessors: 132,
            requested_lines: None,
        }
    }

    #[test]
    fn every_side_has_a_legal_launch_on_large_and_small_devices() {
        let sides = (1..=130).chain([256, 720, 1009, 1920, 2048, 4096, 8192, 30_000, 1_000_003]);
        for (side, precision) in sides.flat_map(|n| [(n, Precision::F32), (n, Precision::F64)]) {
            for shared_bytes in [48 << 10, 99 << 10, H100_SHARED_BYTES] {
                let single = job(side, side, precision, shared_bytes);
                let kind = single.fastest();
                assert!(single.shape(&kind).is_some(), "{single:?}");
                for (channels, sums) in [(1, 1), (2, 6), (3, 64), (16, 48)] {
                    let job = Job { channels, sums, ..single };
                    let pointwise = job.shape(&Kind::Pointwise).unwrap();
                    for BlockShape { launch, .. } in job.shape(&kind).into_iter().chain([pointwise])
                    {
                        let Launch { blocks, threads, shared_bytes: used, .. } = launch;
                        assert!(threads >= sums.max(WARP) && threads % WARP == 0, "{job:?}");
                        assert!(blocks > 0 && threads <= 1024 && used <= shared_bytes, "{job:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_small_grid_is_spread_as_far_as_whole_sectors_allow() {
        for (side, rows, blocks) in [(256, true, 128), (256, false, 64), (512, false, 128)] {
            let job = Job { rows, ..job(side, side, Precision::F32, H100_SHARED_BYTES) };
            assert_eq!(job.shape(&job.fastest()).unwrap().launch.blocks, blocks, "{side}");
        }
    }

    #[test]
    fn the_longest_fused_columns_fill_a_sector_on_an_h100_and_those_of_a_cube_fill_two() {
        for (side, lines, sectors) in [(4096, 4096, 1), (1024, 1 << 20, 2), (512, 1 << 18, 2)] {
            let job = job(side, lines, Precision::F32, H100_SHARED_BYTES);
            let shape = job.shape(&job.fastest()).unwrap();
            assert_eq!(shape.lines_per_block * 8, sectors * SECTOR_BYTES, "{side}");
        }
    }
}
