//! Transforms of any length, by rustfft, which takes each line on its own.

use std::sync::Arc;

use num_complex::Complex;
use rustfft::{Fft, FftPlanner};

use crate::cpu::lanes::{Lanes, MAX_LANES};
use crate::cpu::pack::{Pack, transpose};

pub(in crate::cpu) struct GeneralFft<V: Lanes> {
    forward: Arc<dyn Fft<V::Element>>,
    inverse: Arc<dyn Fft<V::Element>>,
}

impl<V: Lanes> GeneralFft<V> {
    pub fn new(length: usize) -> Self {
        let mut planner = FftPlanner::new();
        GeneralFft {
            forward: planner.plan_fft_forward(length),
            inverse: planner.plan_fft_inverse(length),
        }
    }

    pub fn scratch_len(&self) -> usize {
        let own =
            self.forward.get_inplace_scratch_len().max(self.inverse.get_inplace_scratch_len());
        V::LEN * self.pitch() + own
    }

    pub fn forward(&self, strip: &mut [Pack<V>], scratch: &mut [Complex<V::Element>]) {
        self.by_lines(strip, scratch, |line, rest| self.forward.process_with_scratch(line, rest));
    }

    pub fn inverse(&self, strip: &mut [Pack<V>], scratch: &mut [Complex<V::Element>]) {
        self.by_lines(strip, scratch, |line, rest| self.inverse.process_with_scratch(line, rest));
    }

    pub fn filter(
        &self,
        strip: &mut [Pack<V>],
        factors: &[Complex<V::Element>],
        scratch: &mut [Complex<V::Element>],
    ) {
        let like = strip[0].re;
        self.by_lines(strip, scratch, |line, rest| {
            self.forward.process_with_scratch(line, rest);
            like.vectorized(
                #[inline(always)]
                || {
                    for (value, factor) in line.iter_mut().zip(factors) {
                        *value = *value * factor;
                    }
                },
            );
            self.inverse.process_with_scratch(line, rest);
        });
    }

    /// The distance between lines in the scratch: an odd number of tiles, to spread the cache sets.
    fn pitch(&self) -> usize {
        (self.forward.len().div_ceil(V::LEN) | 1) * V::LEN
    }

    fn by_lines(
        &self,
        strip: &mut [Pack<V>],
        scratch: &mut [Complex<V::Element>],
        work: impl Fn(&mut [Complex<V::Element>], &mut [Complex<V::Element>]),
    ) {
        let (lines, rest) = scratch.split_at_mut(V::LEN * self.pitch());
        unpack(strip, lines);
        for line in lines.chunks_exact_mut(self.pitch()) {
            work(&mut line[..strip.len()], rest);
        }
        pack(lines, strip);
    }
}

fn unpack<V: Lanes>(strip: &[Pack<V>], lines: &mut [Complex<V::Element>]) {
    let pitch = lines.len() / V::LEN;
    strip[0].re.vectorized(
        #[inline(always)]
        || {
            let (mut padded, mut turned) = ([strip[0]; MAX_LANES], [strip[0]; MAX_LANES]);
            for (index, mut tile) in strip.chunks(V::LEN).enumerate() {
                if tile.len() < V::LEN {
                    padded[..tile.len()].copy_from_slice(tile);
                    tile = &padded;
                }
                transpose(tile, &mut turned);
                for (line, part) in turned[..V::LEN].iter().enumerate() {
                    let values = &mut lines[line * pitch + index * V::LEN..][..V::LEN];
                    let (low, high) = part.re.interleave(part.im);
                    for (half, parts) in values.chunks_exact_mut(V::LEN / 2).zip([low, high]) {
                        for (lane, value) in half.iter_mut().enumerate() {
                            *value = Complex::new(parts[2 * lane], parts[2 * lane + 1]);
                        }
                    }
                }
            }
        },
    );
}

fn pack<V: Lanes>(lines: &[Complex<V::Element>], strip: &mut [Pack<V>]) {
    let pitch = lines.len() / V::LEN;
    strip[0].re.vectorized(
        #[inline(always)]
        || {
            let (mut padded, mut turned) = ([strip[0]; MAX_LANES], [strip[0]; MAX_LANES]);
            for (index, tile) in strip.chunks_mut(V::LEN).enumerate() {
                for (line, part) in turned[..V::LEN].iter_mut().enumerate() {
                    let values = &lines[line * pitch + index * V::LEN..][..V::LEN];
                    let mut halves = [part.re; 2];
                    for (half, parts) in values.chunks_exact(V::LEN / 2).zip(&mut halves) {
                        for (lane, value) in half.iter().enumerate() {
                            (parts[2 * lane], parts[2 * lane + 1]) = (value.re, value.im);
                        }
                    }
                    (part.re, part.im) = halves[0].deinterleave(halves[1]);
                }
                if tile.len() == V::LEN {
                    transpose(&turned, tile);
                } else {
                    transpose(&turned, &mut padded);
                    tile.copy_from_slice(&padded[..tile.len()]);
                }
            }
        },
    );
}
