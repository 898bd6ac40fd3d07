//! The lanes kernel: in-place transforms of lengths whose factors are 2, 3 and 5.
//!
//! The forward transform decimates in frequency and leaves the modes in digit-reversed order. The
//! inverse retraces it, so nothing is ever reordered. The algorithm is that of J. W. Cooley and
//! J. W. Tukey, Math. Comp. 19, 297 (1965), in the form of W. M. Gentleman and G. Sande, Proc. AFIPS
//! 29, 563 (1966).

use std::f64::consts::TAU;

use num_complex::{Complex, Complex64};

use super::butterfly;
use super::factors::Factors;
use crate::cpu::lanes::{Lanes, round_complex};
use crate::cpu::lookahead::Lookahead;
use crate::cpu::pack::Pack;

/// A part of a strip this small goes through all its remaining stages without leaving the L1 cache.
const CACHED_BYTES: usize = 16 << 10;

/// Calls a function whose last generic argument is the radix.
macro_rules! with_radix {
    ($radix:expr, $R:ident => $call:expr) => {
        with_radix!(@ $radix, $R, $call, 2 3 4 5 6 8)
    };
    (@ $radix:expr, $R:ident, $call:expr, $($each:literal)*) => {
        match $radix {
            $($each => { const $R: usize = $each; $call })*
            _ => unreachable!("no butterfly has this radix"),
        }
    };
}

pub(in crate::cpu) struct SmoothFft<V: Lanes> {
    stages: Vec<Stage<V>>,
}

/// Splits each transform of `radix · span` points into `radix` transforms of `span` points.
struct Stage<V: Lanes> {
    radix: usize,
    span: usize,
    /// `radix - 1` factors for each of the `span` butterflies.
    twiddles: Vec<Complex<V::Element>>,
}

/// The radices of the stages, outermost first, or `None` if the length has another factor.
fn radices<V>(mut length: usize) -> Option<Vec<usize>> {
    let mut count = |prime: usize| {
        let mut times = 0;
        while length.is_multiple_of(prime) {
            length /= prime;
            times += 1;
        }
        times
    };
    let (mut twos, mut threes, fives): (usize, usize, usize) = (count(2), count(3), count(5));
    let mut radices = vec![5; fives];
    while threes > 0 && !twos.is_multiple_of(3) && (twos % 3 == 1 || threes > 1) {
        radices.push(6);
        (twos, threes) = (twos - 1, threes - 1);
    }
    radices.extend(std::iter::repeat_n(3, threes));
    // A butterfly of eight spills from the 16 registers of AVX2 and SSE2.
    let has_many_registers = size_of::<V>() == 64 || cfg!(target_arch = "aarch64");
    while twos > 0 {
        let takes_eight = twos == 3 || twos > 4 && has_many_registers;
        let bits = if takes_eight { 3 } else { twos.min(2) };
        radices.push(1 << bits);
        twos -= bits;
    }
    // The innermost stage needs no twiddle factors, and the outermost is hardest on the cache sets.
    radices.sort_unstable();
    (length == 1 && !radices.is_empty()).then_some(radices)
}

impl<V: Lanes> SmoothFft<V> {
    pub fn new(length: usize) -> Option<Self> {
        let mut span = length;
        let stage = |radix: usize| {
            let points = span;
            span /= radix;
            let twiddle = |turns: usize| Complex64::cis(-TAU * turns as f64 / points as f64);
            let twiddles = (0..span)
                .flat_map(|place| (1..radix).map(move |leg| round_complex(twiddle(place * leg))));
            Stage { radix, span, twiddles: twiddles.collect() }
        };
        Some(SmoothFft { stages: radices::<V>(length)?.into_iter().map(stage).collect() })
    }

    pub fn stages(&self) -> usize {
        self.stages.len()
    }

    pub fn mode_at(&self, place: usize) -> usize {
        let digits = self.stages.iter().rev();
        digits.fold(0, |mode, stage| mode * stage.radix + place / stage.span % stage.radix)
    }

    pub fn forward(&self, strip: &mut [Pack<V>], ahead: &mut Lookahead) {
        self.stages.iter().for_each(|stage| stage.forward(strip, ahead));
    }

    pub fn inverse(&self, strip: &mut [Pack<V>], ahead: &mut Lookahead) {
        self.stages.iter().rev().for_each(|stage| stage.inverse(strip, ahead));
    }

    pub fn filter(&self, strip: &mut [Pack<V>], factors: Factors<'_, V>, ahead: &mut Lookahead) {
        filter_part(&self.stages, strip, (factors, 0), ahead);
    }
}

/// Filters the `part` of a strip that starts at `start`, depth first.
fn filter_part<V: Lanes>(
    stages: &[Stage<V>],
    part: &mut [Pack<V>],
    (factors, start): (Factors<'_, V>, usize),
    ahead: &mut Lookahead,
) {
    let (stage, inner) = stages.split_first().expect("a plan has a stage");
    if inner.is_empty() {
        return with_radix!(stage.radix, R => filter_innermost::<V, R>(part, (factors, start), ahead));
    }
    stage.forward(part, ahead);
    let at_once = (CACHED_BYTES / size_of::<Pack<V>>() / stage.span).max(1) * stage.span;
    for (index, piece) in part.chunks_mut(at_once).enumerate() {
        filter_part(inner, piece, (factors, start + index * at_once), ahead);
    }
    stage.inverse(part, ahead);
}

impl<V: Lanes> Stage<V> {
    fn forward(&self, part: &mut [Pack<V>], ahead: &mut Lookahead) {
        with_radix!(self.radix, R => self.run::<R, true>(part, ahead));
    }

    fn inverse(&self, part: &mut [Pack<V>], ahead: &mut Lookahead) {
        with_radix!(self.radix, R => self.run::<R, false>(part, ahead));
    }

    fn run<const R: usize, const FORWARD: bool>(
        &self,
        part: &mut [Pack<V>],
        ahead: &mut Lookahead,
    ) {
        let like = part[0].re;
        ahead.vectorized(
            like,
            #[inline(always)]
            |next| {
                let span = self.span;
                let twiddles = &self.twiddles[..span * (R - 1)];
                for transform in part.chunks_exact_mut(R * span) {
                    let mut legs = split_evenly::<_, R>(transform, span);
                    for (place, twiddles) in (0..span).zip(twiddles.chunks_exact(R - 1)) {
                        next.fetch(R, fetched_bytes::<V, R>());
                        let mut x = [legs[0][place]; R];
                        for leg in 1..R {
                            x[leg] = legs[leg][place];
                        }
                        if FORWARD {
                            x = butterfly::forward(x);
                        }
                        // Those of the first butterfly are 1.
                        if place > 0 {
                            for (value, &twiddle) in x[1..].iter_mut().zip(twiddles) {
                                let turn = Pack::broadcast(like, twiddle);
                                *value = if FORWARD { *value * turn } else { value.mul_conj(turn) };
                            }
                        }
                        if !FORWARD {
                            x = butterfly::inverse(x);
                        }
                        for (leg, value) in legs.iter_mut().zip(x) {
                            leg[place] = value;
                        }
                    }
                }
            },
        );
    }
}

/// The most that one butterfly asks for, so that four sweeps bring a whole strip.
const fn fetched_bytes<V, const R: usize>() -> usize {
    R * size_of::<Pack<V>>() / 4
}

/// `R` slices of exactly `span` values, which frees the loops over them from bounds checks.
#[inline(always)]
fn split_evenly<T, const R: usize>(mut values: &mut [T], span: usize) -> [&mut [T]; R] {
    let mut legs: [&mut [T]; R] = std::array::from_fn(|_| Default::default());
    for leg in &mut legs {
        (*leg, values) = values.split_at_mut(span);
    }
    legs
}

/// The last forward stage, the factors and the first inverse stage, without leaving the registers.
fn filter_innermost<V: Lanes, const R: usize>(
    part: &mut [Pack<V>],
    (factors, start): (Factors<'_, V>, usize),
    ahead: &mut Lookahead,
) {
    #[inline(always)]
    fn groups<T, const R: usize>(values: &[T], start: usize) -> &[[T; R]] {
        values[start..].as_chunks().0
    }
    #[inline(always)]
    fn filter<V: Lanes, const R: usize>(x: &mut [Pack<V>; R], factor: impl Fn(usize) -> Pack<V>) {
        let mut modes = butterfly::forward(*x);
        for (index, mode) in modes.iter_mut().enumerate() {
            *mode = *mode * factor(index);
        }
        *x = butterfly::inverse(modes);
    }
    let like = part[0].re;
    let part = part.as_chunks_mut::<R>().0;
    ahead.vectorized(
        like,
        #[inline(always)]
        |next| match factors {
            Factors::Shared(shared) => {
                for (x, shared) in part.iter_mut().zip(groups::<_, R>(shared, start)) {
                    next.fetch(R, fetched_bytes::<V, R>());
                    filter(
                        x,
                        #[inline(always)]
                        |mode| Pack::broadcast(like, shared[mode]),
                    );
                }
            }
            Factors::PerLine(per_line) => {
                for (x, per_line) in part.iter_mut().zip(groups::<_, R>(per_line, start)) {
                    next.fetch(R, fetched_bytes::<V, R>());
                    filter(
                        x,
                        #[inline(always)]
                        |mode| per_line[mode],
                    );
                }
            }
            Factors::Both(shared, per_line) => {
                let both =
                    groups::<_, R>(shared, start).iter().zip(groups::<_, R>(per_line, start));
                for (x, (shared, per_line)) in part.iter_mut().zip(both) {
                    next.fetch(R, fetched_bytes::<V, R>());
                    filter(
                        x,
                        #[inline(always)]
                        |mode| per_line[mode] * Pack::broadcast(like, shared[mode]),
                    );
                }
            }
        },
    );
}
