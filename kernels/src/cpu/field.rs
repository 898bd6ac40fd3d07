//! The channels of one buffer, and their exchange with plain arrays.

use std::ops::Range;

use num_complex::Complex64;

use super::lanes::{Lanes, round_complex};
use super::layout::{INNER, Layout, MIDDLE};
use super::memory::filled;
use super::pack::Pack;
use crate::error::Result;
use crate::threads::Threads;

pub(super) struct Field<V> {
    pub packs: Vec<Pack<V>>,
    pub channels: usize,
}

impl<V: Lanes> Field<V> {
    pub fn zeros(like: V, layout: &Layout, channels: usize, threads: &Threads) -> Result<Self> {
        let length = layout.channel.saturating_mul(channels);
        Ok(Field { packs: filled(length, Pack::all(like, Complex64::ZERO), threads)?, channels })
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
        each_run(
            packs[0].re,
            (layout, start, values.len()),
            #[inline(always)]
            |pack, lanes, offset| {
                let (mut own, values) = (packs[pack], &values[offset..][..lanes.len()]);
                for (lane, &value) in lanes.zip(values) {
                    let value = round_complex(value);
                    (own.re[lane], own.im[lane]) = (value.re, value.im);
                }
                packs[pack] = own;
            },
        );
    }

    pub fn read(&self, layout: &Layout, channel: usize, start: usize, values: &mut [Complex64]) {
        let packs = self.channel(layout, channel);
        each_run(
            packs[0].re,
            (layout, start, values.len()),
            #[inline(always)]
            |pack, lanes, offset| {
                let (own, values) = (packs[pack], &mut values[offset..][..lanes.len()]);
                for (lane, value) in lanes.zip(values) {
                    *value = own.lane(lane);
                }
            },
        );
    }
}

/// Calls `visit(pack, lanes, offset)` for each pack that holds some of `count` values of an array.
#[inline(always)]
fn each_run<V: Lanes>(
    like: V,
    (layout, start, count): (&Layout, usize, usize),
    mut visit: impl FnMut(usize, Range<usize>, usize),
) {
    let (rows, length) = (layout.nodes[MIDDLE], layout.nodes[INNER]);
    like.vectorized(
        #[inline(always)]
        || {
            for row in start / length..(start + count).div_ceil(length) {
                let first = layout.start(row / rows, 0) + row % rows;
                let mut node = start.saturating_sub(row * length);
                let end = length.min(start + count - row * length);
                while node < end {
                    let (tile, lane) = (node / V::LEN, node % V::LEN);
                    let run = (V::LEN - lane).min(end - node);
                    let (pack, offset) = (first + tile * layout.pitch, row * length + node - start);
                    // A whole tile has a known length, and so takes a few instructions.
                    match run == V::LEN {
                        true => visit(pack, 0..V::LEN, offset),
                        false => visit(pack, lane..lane + run, offset),
                    }
                    node += run;
                }
            }
        },
    );
}
