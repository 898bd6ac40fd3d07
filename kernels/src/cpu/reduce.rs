//! Means, histograms and pictures of a field.

use std::f64::consts::TAU;
use std::ops::Range;

use num_complex::Complex32;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::field::Field;
use super::lanes::{Lanes, Mask, Real};
use super::layout::{INNER, Layout, MIDDLE, OUTER};
use super::math;
use super::memory::prefetch;
use super::pack::Pack;
use crate::device::{Boxes, Image, ImageRequest};

/// Each pack of a row is in another strip, which is too many streams for a processor to foresee.
const ROWS_AHEAD: usize = 4;

/// The rows of boxes, cut into pieces for the threads.
struct Pieces<'a> {
    pool: Option<&'a ThreadPool>,
    rows: usize,
    /// The boxes in a whole piece.
    boxes: usize,
}

impl<'a> Pieces<'a> {
    fn new(layout: &Layout, boxes: &Boxes, pool: Option<&'a ThreadPool>) -> Self {
        let [planes, lines, height] = cuts(layout, boxes).map(Cuts::count);
        let rows = (planes * lines).div_ceil(pool.map_or(1, |pool| 4 * pool.current_num_threads()));
        Pieces { pool, rows, boxes: rows * height }
    }

    /// Calls `work` with the rows of each piece, and its part of the result.
    fn each<T: Send>(&self, parts: impl Iterator<Item = T>, work: impl Fn(Range<usize>, T) + Sync) {
        let work =
            |(index, part): (usize, T)| work(index * self.rows..(index + 1) * self.rows, part);
        let parts: Vec<_> = parts.enumerate().collect();
        match self.pool {
            Some(pool) => pool.install(|| parts.into_par_iter().for_each(work)),
            None => parts.into_iter().for_each(work),
        }
    }
}

pub(super) fn means<V: Lanes>(
    channel: &[Pack<V>],
    (layout, pool): (&Layout, Option<&ThreadPool>),
    boxes: &Boxes,
) -> Vec<Complex32> {
    let mut means = vec![Complex32::ZERO; boxes.size().iter().product()];
    let pieces = Pieces::new(layout, boxes, pool);
    pieces.each(means.chunks_mut(pieces.boxes), |rows, means| {
        box_means(
            channel[0].re,
            (layout, boxes, rows),
            #[inline(always)]
            |place| {
                prefetch_later_row(channel, place);
                [channel[place].re, channel[place].im]
            },
            #[inline(always)]
            |start, count, [re, im]| {
                for (lane, mean) in means[start..start + count].iter_mut().enumerate() {
                    let value = Pack { re, im }.lane(lane);
                    *mean = Complex32::new(value.re as f32, value.im as f32);
                }
            },
        )
    });
    means
}

#[inline(always)]
fn prefetch_later_row<V>(channel: &[Pack<V>], place: usize) {
    if let Some(later) = channel.get(place + ROWS_AHEAD) {
        prefetch(std::slice::from_ref(later), 1);
    }
}

/// The padding is zero, so it adds nothing.
pub(super) fn histogram<V: Lanes>(channel: &[Pack<V>], bins: usize) -> Vec<f64> {
    let mut sums = vec![0.0; bins];
    for pack in channel {
        for value in (0..V::LEN).map(|lane| pack.lane(lane)) {
            if value.re > 0.0 && (0.0..bins as f64).contains(&value.im) {
                sums[value.im as usize] += value.re;
            }
        }
    }
    sums
}

pub(super) fn render<V: Lanes>(
    field: &Field<V>,
    (layout, pool): (&Layout, Option<&ThreadPool>),
    request: &ImageRequest,
) -> Image {
    let (like, size) = (field.packs[0].re, request.boxes.size());
    let pixels = size.iter().product();
    let mut image = Image { size, density: vec![0; pixels], phase: vec![0; pixels] };
    let shown = field.channel(layout, request.component.unwrap_or(0));
    let added = if request.component.is_none() { field.channels } else { 1 };
    let (most, offset) = (f64::from(u16::MAX), math::rounding_offset::<V>());
    let levels_per_density = most / request.full_scale;
    let pieces = Pieces::new(layout, &request.boxes, pool);
    let parts = image.density.chunks_mut(pieces.boxes).zip(image.phase.chunks_mut(pieces.boxes));
    pieces.each(parts, |rows, (densities, phases)| {
        box_means(
            like,
            (layout, &request.boxes, rows),
            #[inline(always)]
            |place| {
                prefetch_later_row(shown, place);
                let psi = shown[place];
                let mut density = psi.norm_sqr();
                for channel in 1..added {
                    density += field.packs[channel * layout.channel + place].norm_sqr();
                }
                [density, psi.re, psi.im]
            },
            #[inline(always)]
            |start, count, [density, re, im]| {
                let level = density * like.all(levels_per_density);
                let level = level.is_nan().select(like.all(0.0), level.min(like.all(most)))
                    + like.all(offset);
                let turn = math::atan2(im, re).mul_add(like.all(256.0 / TAU), like.all(offset));
                write_low_bits(&mut densities[start..start + count], level, |bits| bits as u16);
                write_low_bits(&mut phases[start..start + count], turn, |bits| bits as u8);
            },
        )
    });
    image
}

#[inline(always)]
fn write_low_bits<V: Lanes, T>(out: &mut [T], values: V, narrow: impl Fn(u32) -> T) {
    // The same loop twice: a whole vector's has a known length, and so becomes one instruction.
    if out.len() == V::LEN {
        for lane in 0..V::LEN {
            out[lane] = narrow(values[lane].low_bits());
        }
    } else {
        for (out, value) in out.iter_mut().zip(values.as_slice()) {
            *out = narrow(value.low_bits());
        }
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

/// Averages `values(place in a channel)` over some `rows` of boxes, and calls
/// `emit(first box among them, boxes, means)` for each run of boxes that fits in a vector.
#[inline(always)]
fn box_means<V: Lanes, const N: usize>(
    like: V,
    (layout, boxes, rows): (&Layout, &Boxes, Range<usize>),
    values: impl Fn(usize) -> [V; N],
    mut emit: impl FnMut(usize, usize, [V; N]),
) {
    let cuts = cuts(layout, boxes);
    let (inner, zeros) = (cuts[INNER], [like.all(0.0); N]);
    let (height, is_whole) = (inner.count(), inner.nodes == layout.nodes[INNER]);
    let tiles = inner.first / V::LEN..(inner.first + inner.nodes).div_ceil(V::LEN);
    let mut sums = vec![zeros; tiles.end];
    let weights: Vec<V> = (0..height.div_ceil(V::LEN))
        .map(|tile| like.each(|lane| 1.0 / inner.range(tile * V::LEN + lane).len().max(1) as f64))
        .collect();
    like.vectorized(
        #[inline(always)]
        || {
            for row in rows.start..rows.end.min(cuts[OUTER].count() * cuts[MIDDLE].count()) {
                let planes = cuts[OUTER].range(row / cuts[MIDDLE].count());
                let lines = cuts[MIDDLE].range(row % cuts[MIDDLE].count());
                for tile in tiles.clone() {
                    let mut sum = zeros;
                    for plane in planes.clone() {
                        for line in lines.clone() {
                            let values = values(layout.start(plane, tile) + line);
                            for quantity in 0..N {
                                sum[quantity] += values[quantity];
                            }
                        }
                    }
                    sums[tile] = sum;
                }
                // Each factor 2 of the bin adds neighbouring lanes, a vector at a time.
                let (mut rest, mut strips) = (inner, sums.len());
                while is_whole && rest.bin.is_multiple_of(2) {
                    for strip in (0..strips).step_by(2) {
                        let (low, high) =
                            (sums[strip], if strip + 1 < strips { sums[strip + 1] } else { zeros });
                        for (quantity, sum) in sums[strip / 2].iter_mut().enumerate() {
                            let (even, odd) = low[quantity].deinterleave(high[quantity]);
                            *sum = even + odd;
                        }
                    }
                    (rest.bin, rest.nodes) = (rest.bin / 2, rest.nodes.div_ceil(2));
                    strips = strips.div_ceil(2);
                }
                let per_line = like.all(1.0 / (planes.len() * lines.len()) as f64);
                for (tile, &weight) in weights.iter().enumerate() {
                    let count = V::LEN.min(height - tile * V::LEN);
                    let mut means = sums[tile];
                    for (quantity, mean) in means.iter_mut().enumerate() {
                        if rest.bin > 1 || rest.first > 0 {
                            for (lane, index) in (tile * V::LEN..).take(count).enumerate() {
                                let at = |node: usize| sums[node / V::LEN][quantity][node % V::LEN];
                                mean[lane] = rest.range(index).map(at).sum();
                            }
                        }
                        *mean *= weight * per_line;
                    }
                    emit((row - rows.start) * height + tile * V::LEN, count, means);
                }
            }
        },
    );
}
