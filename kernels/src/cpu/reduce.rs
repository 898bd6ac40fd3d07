//! Means, histograms and pictures of a field.

use std::f64::consts::TAU;
use std::ops::Range;

use num_complex::Complex32;

use super::field::Field;
use super::lanes::{Lanes, Mask, Real};
use super::layout::{INNER, Layout};
use super::lookahead::fetch_value;
use super::math;
use super::memory::filled;
use super::pack::Pack;
use crate::device::{Boxes, Image, ImageRequest};
use crate::error::Result;
use crate::threads::Threads;

/// Each pack of a row is in another strip, which is too many streams for a processor to foresee. So
/// this many rows are read together.
const ROWS_AT_ONCE: usize = 8;

/// The rows of boxes, cut into pieces for the threads.
struct Pieces<'a> {
    threads: &'a Threads,
    rows: usize,
    /// The boxes in a whole piece.
    boxes: usize,
}

impl<'a> Pieces<'a> {
    fn new(layout: &Layout, boxes: &Boxes, threads: &'a Threads) -> Self {
        let [planes, lines, height] = cuts(layout, boxes).map(Cuts::count);
        let rows = threads.piece_of(planes * lines);
        Pieces { threads, rows, boxes: rows * height }
    }

    /// Calls `work` with the rows of each piece, and its part of the result.
    fn each<T: Send>(&self, parts: impl Iterator<Item = T>, work: impl Fn(Range<usize>, T) + Sync) {
        self.threads
            .map(parts, |index, part| work(index * self.rows..(index + 1) * self.rows, part));
    }
}

pub(super) fn means<V: Lanes>(
    channel: &[Pack<V>],
    (layout, threads): (&Layout, &Threads),
    boxes: &Boxes,
) -> Result<Vec<Complex32>> {
    let mut means = filled(boxes.size().iter().product(), Complex32::ZERO, threads)?;
    let pieces = Pieces::new(layout, boxes, threads);
    pieces.each(means.chunks_mut(pieces.boxes), |rows, means| {
        box_means(
            channel[0].re,
            (layout, boxes, rows),
            #[inline(always)]
            |place, ahead| {
                let Pack { re, im } = read(channel, place, ahead);
                [re, im]
            },
            #[inline(always)]
            |start, count, row| {
                write_row(
                    &mut means[start..][..count],
                    row,
                    #[inline(always)]
                    |&[re, im]| Pack { re, im },
                    #[inline(always)]
                    |pack, lane| {
                        let value = pack.lane(lane);
                        Complex32::new(value.re as f32, value.im as f32)
                    },
                )
            },
        )
    });
    Ok(means)
}

/// The padding is zero, so it adds nothing.
pub(super) fn histogram<V: Lanes>(channel: &[Pack<V>], threads: &Threads, bins: usize) -> Vec<f64> {
    let of_piece = |_, packs: &[Pack<V>]| {
        let mut sums = vec![0.0; bins];
        for value in packs.iter().flat_map(|pack| (0..V::LEN).map(|lane| pack.lane(lane))) {
            if value.re > 0.0 && (0.0..bins as f64).contains(&value.im) {
                sums[value.im as usize] += value.re;
            }
        }
        sums
    };
    // The pieces do not depend on the threads, so neither does the rounding.
    let pieces = threads.map(channel.chunks(bins.max(1 << 12)), of_piece);
    (0..bins).map(|bin| pieces.iter().map(|piece| piece[bin]).sum()).collect()
}

pub(super) fn render<V: Lanes>(
    field: &Field<V>,
    (layout, threads): (&Layout, &Threads),
    gain: f64,
    request: &ImageRequest,
) -> Result<Image> {
    let (like, size) = (field.packs[0].re, request.boxes.size());
    let pixels = size.iter().product();
    let mut image =
        Image { size, density: filled(pixels, 0, threads)?, phase: filled(pixels, 0, threads)? };
    let shown = field.channel(layout, request.component.unwrap_or(0));
    let added = if request.component.is_none() { field.channels } else { 1 };
    let (most, offset) = (f64::from(u16::MAX), math::rounding_offset::<V>());
    let levels_per_density = most / request.full_scale;
    let pieces = Pieces::new(layout, &request.boxes, threads);
    let parts = image.density.chunks_mut(pieces.boxes).zip(image.phase.chunks_mut(pieces.boxes));
    pieces.each(parts, |rows, (densities, phases)| {
        box_means(
            like,
            (layout, &request.boxes, rows),
            #[inline(always)]
            move |place, ahead| {
                let gain = like.all(gain);
                let psi = read(shown, place, ahead).scaled(gain);
                let mut density = psi.norm_sqr();
                for channel in 1..added {
                    density += read(&field.packs, channel * layout.channel + place, ahead)
                        .scaled(gain)
                        .norm_sqr();
                }
                [density, psi.re, psi.im]
            },
            #[inline(always)]
            move |start, count, row| {
                let [zero, most, offset] = [like.all(0.0), like.all(most), like.all(offset)];
                let per_density = like.all(levels_per_density);
                write_row(
                    &mut densities[start..][..count],
                    row,
                    #[inline(always)]
                    |&[density, ..]| {
                        let level = density * per_density;
                        level.is_nan().select(zero, level.min(most)) + offset
                    },
                    |level, lane| level[lane].low_bits() as u16,
                );
                write_row(
                    &mut phases[start..][..count],
                    row,
                    #[inline(always)]
                    |&[_, re, im]| phase_level(re, im) + offset,
                    |turn, lane| turn[lane].low_bits() as u8,
                );
            },
        )
    });
    Ok(image)
}

/// The phase in 256ths of a turn, to a thousandth of one, which takes half the work of `atan2`.
#[inline(always)]
fn phase_level<V: Lanes>(re: V, im: V) -> V {
    // Abramowitz and Stegun, 4.4.47: the arctangent from −1 to 1.
    const ODD_TERMS: [f64; 5] = [0.999_866, -0.330_299_5, 0.180_141, -0.085_133, 0.020_835_1];
    let term = |index: usize| re.all(ODD_TERMS[index] * 256.0 / TAU);
    let (zero, sum) = (re.all(0.0), re.abs() + im.abs());
    // The tangent of the angle from the diagonal of the first quadrant.
    let slope = sum.simd_eq(zero).select(re.all(-1.0), (im.abs() - re.abs()) / sum);
    let square = slope * slope;
    let (high, low) = (term(4).mul_add(square, term(3)), term(1).mul_add(square, term(0)));
    let series = high.mul_add(square, term(2)).mul_add(square * square, low);
    let level = series.mul_add(slope, re.all(32.0));
    re.is_sign_negative().select(re.all(128.0) - level, level).copysign(im)
}

/// The pack at `place`. It asks for the one so far `ahead`.
#[inline(always)]
fn read<V: Lanes>(packs: &[Pack<V>], place: usize, ahead: usize) -> Pack<V> {
    fetch_value(packs.as_ptr().wrapping_add(place + ahead));
    packs[place]
}

/// Writes `value(of_tile(its tile's vectors), lane)` for each box of a row.
#[inline(always)]
fn write_row<V: Lanes, Tile, T, const N: usize>(
    out: &mut [T],
    row: &[[V; N]],
    of_tile: impl Fn(&[V; N]) -> Tile,
    value: impl Fn(&Tile, usize) -> T,
) {
    // A whole tile has a known length, and so takes a few instructions.
    let (whole, mut tiles) = (out.len() / V::LEN, out.chunks_exact_mut(V::LEN));
    for (out, vectors) in (&mut tiles).zip(row) {
        let vectors = of_tile(vectors);
        for (lane, out) in out[..V::LEN].iter_mut().enumerate() {
            *out = value(&vectors, lane);
        }
    }
    if let rest @ [_, ..] = tiles.into_remainder() {
        let vectors = of_tile(&row[whole]);
        rest.iter_mut().enumerate().for_each(|(lane, out)| *out = value(&vectors, lane));
    }
}

/// The boxes along one axis.
#[derive(Clone, Copy)]
struct Cuts {
    first: usize,
    nodes: usize,
    bin: usize,
}

impl Cuts {
    fn count(self) -> usize {
        self.nodes.div_ceil(self.bin)
    }

    /// The nodes of one box. There are none beyond the last.
    #[inline(always)]
    fn range(self, index: usize) -> Range<usize> {
        let at = |index: usize| self.first + self.nodes.min(index * self.bin);
        at(index)..at(index + 1)
    }
}

/// The boxes along the outer, middle and inner axes.
fn cuts(layout: &Layout, boxes: &Boxes) -> [Cuts; 3] {
    layout.axes.map(|axis| match axis.map(|axis| axis as usize) {
        Some(axis) => {
            let nodes = boxes.nodes[axis];
            Cuts { first: boxes.first[axis], nodes, bin: boxes.bin[axis].min(nodes) }
        }
        None => Cuts { first: 0, nodes: 1, bin: 1 },
    })
}

/// Averages `values(place in a channel, distance to the next rows)` over some `rows` of boxes, and calls
/// `emit(first box among them, boxes, means)` for each row.
#[inline(always)]
fn box_means<V: Lanes, const N: usize>(
    like: V,
    (layout, boxes, rows): (&Layout, &Boxes, Range<usize>),
    values: impl Fn(usize, usize) -> [V; N],
    mut emit: impl FnMut(usize, usize, &mut [[V; N]]),
) {
    let [outer, middle, inner] = cuts(layout, boxes);
    let (height, is_whole) = (inner.count(), inner.nodes == layout.nodes[INNER]);
    let tiles = inner.first / V::LEN..(inner.first + inner.nodes).div_ceil(V::LEN);
    let mut sums = vec![[like.all(0.0); N]; ROWS_AT_ONCE.min(rows.len()) * tiles.end];
    // Only the last box of a row may be short.
    let mut weights = vec![like.all(1.0 / inner.bin as f64); height.div_ceil(V::LEN)];
    let last = height - 1;
    weights[last / V::LEN][last % V::LEN] = Real::of(1.0 / inner.range(last).len() as f64);
    let (layout, end) = (*layout, rows.end.min(outer.count() * middle.count()));
    like.vectorized(
        #[inline(always)]
        move || {
            let mut row = rows.start;
            while row < end {
                let (planes, first) = (outer.range(row / middle.count()), row % middle.count());
                let count = ROWS_AT_ONCE.min(end - row).min(middle.count() - first);
                let is_one_line = planes.len() == 1 && middle.bin == 1;
                let ahead = match first + count < middle.count() {
                    true => count * middle.bin,
                    false => planes.len() * layout.plane - first * middle.bin,
                };
                for tile in tiles.clone() {
                    let start = layout.start(planes.start, tile);
                    let each = sums.chunks_exact_mut(tiles.end).zip(first..first + count);
                    if is_one_line {
                        for (sums, index) in each {
                            sums[tile] = values(start + middle.first + index, ahead);
                        }
                        continue;
                    }
                    for (sums, index) in each {
                        let mut sum = [like.all(0.0); N];
                        for plane in 0..planes.len() {
                            for line in middle.range(index) {
                                let values = values(start + plane * layout.plane + line, ahead);
                                for quantity in 0..N {
                                    sum[quantity] += values[quantity];
                                }
                            }
                        }
                        sums[tile] = sum;
                    }
                }
                for (sums, index) in sums.chunks_exact_mut(tiles.end).zip(first..first + count) {
                    add_along_row(sums, inner, is_whole);
                    let means = &mut sums[..weights.len()];
                    if !is_one_line || inner.bin > 1 {
                        let lines = planes.len() * middle.range(index).len();
                        let per_line = like.all(1.0 / lines as f64);
                        for (means, &weight) in means.iter_mut().zip(&weights) {
                            for mean in means {
                                *mean *= weight * per_line;
                            }
                        }
                    }
                    emit((row - rows.start) * height, height, means);
                    row += 1;
                }
            }
        },
    );
}

/// Leaves the sum over each of the `boxes` of a row at its start. They cover all of it if it `is_whole`.
#[inline(always)]
fn add_along_row<V: Lanes, const N: usize>(sums: &mut [[V; N]], mut boxes: Cuts, is_whole: bool) {
    let (zeros, mut tiles) = ([sums[0][0].all(0.0); N], sums.len());
    // Each factor 2 of the bin adds neighbouring lanes, a vector at a time.
    while is_whole && boxes.bin.is_multiple_of(2) {
        for tile in (0..tiles).step_by(2) {
            let (low, high) = (sums[tile], if tile + 1 < tiles { sums[tile + 1] } else { zeros });
            for (quantity, sum) in sums[tile / 2].iter_mut().enumerate() {
                let (even, odd) = low[quantity].deinterleave(high[quantity]);
                *sum = even + odd;
            }
        }
        (boxes.bin, boxes.nodes) = (boxes.bin / 2, boxes.nodes.div_ceil(2));
        tiles = tiles.div_ceil(2);
    }
    if boxes.bin == 1 && boxes.first == 0 {
        return;
    }
    // No box lies before its own index, so each is read before its place is written.
    for index in 0..boxes.count() {
        let sum: [_; N] = std::array::from_fn(|quantity| {
            boxes.range(index).map(|node| sums[node / V::LEN][quantity][node % V::LEN]).sum()
        });
        for (vector, sum) in sums[index / V::LEN].iter_mut().zip(sum) {
            vector[index % V::LEN] = sum;
        }
    }
}
