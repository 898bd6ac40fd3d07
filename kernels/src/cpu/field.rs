//! The channels of one buffer, and their exchange with plain arrays.

use std::ops::Range;
use std::sync::Arc;

use num_complex::Complex64;
use rayon::ThreadPool;
use rayon::iter::ParallelExtend;

use super::lanes::{Lanes, round_complex};
use super::layout::{INNER, Layout, MIDDLE};
use super::memory::room_for;
use super::pack::Pack;
use crate::error::Result;

pub(super) struct Field<V> {
    pub packs: Vec<Pack<V>>,
    pub channels: usize,
}

impl<V: Lanes> Field<V> {
    /// Its threads clear it, which spreads its pages over the memory of all a host's sockets.
    pub fn zeros(
        like: V,
        layout: &Layout,
        channels: usize,
        pool: Option<Arc<ThreadPool>>,
    ) -> Result<Self> {
        let (length, zero) =
            (layout.channel.saturating_mul(channels), Pack::all(like, Complex64::ZERO));
        let mut packs = room_for(length)?;
        match pool {
            Some(pool) => pool.install(|| packs.par_extend(rayon::iter::repeat_n(zero, length))),
            None => packs.resize(length, zero),
        }
        Ok(Field { packs, channels })
    }

    pub fn unused() -> Self {
        Field { packs: Vec::new(), channels: 0 }
    }

    #[inline(always)]
    pub fn channel(&self, layout: &Layout, channel: usize) -> &[Pack<V>] {
        &self.packs[channel * layout.channel..][..layout.channel]
    }

    /// Writes `values` from the index `start` of a channel's array.
    pub fn write(&mut self, layout: &Layout, channel: usize, start: usize, values: &[Complex64]) {
        let packs = &mut self.packs[channel * layout.channel..];
        each_run::<V>(layout, start, values.len(), |pack, lanes, offset| {
            for (lane, &value) in lanes.zip(&values[offset..]) {
                let value = round_complex(value);
                (packs[pack].re[lane], packs[pack].im[lane]) = (value.re, value.im);
            }
        });
    }

    pub fn read(&self, layout: &Layout, channel: usize, start: usize, values: &mut [Complex64]) {
        let packs = self.channel(layout, channel);
        each_run::<V>(layout, start, values.len(), |pack, lanes, offset| {
            for (lane, value) in lanes.zip(&mut values[offset..]) {
                *value = packs[pack].lane(lane);
            }
        });
    }
}

/// Calls `visit(pack, lanes, offset)` for each pack that holds some of `count` values of an array.
#[inline(always)]
fn each_run<V: Lanes>(
    layout: &Layout,
    start: usize,
    count: usize,
    mut visit: impl FnMut(usize, Range<usize>, usize),
) {
    let (rows, length) = (layout.nodes[MIDDLE], layout.nodes[INNER]);
    for row in start / length..(start + count).div_ceil(length) {
        let first = layout.start(row / rows, 0) + row % rows;
        let mut node = start.saturating_sub(row * length);
        let end = length.min(start + count - row * length);
        while node < end {
            let (tile, lane) = (node / V::LEN, node % V::LEN);
            let run = (V::LEN - lane).min(end - node);
            visit(first + tile * layout.pitch, lane..lane + run, row * length + node - start);
            node += run;
        }
    }
}
