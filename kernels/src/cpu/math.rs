//! Elementary functions on vectors. The scalar ones of libm would cost more than the transforms.
//!
//! Each reduces its argument and sums a Taylor series, as far as the precision needs.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

use num_complex::Complex64;

use super::lanes::{Lanes, Mask, Real};
use super::pack::Pack;
use crate::op::Op;

const TERMS: usize = 22;

/// `sign^n scale^p / p!` for the powers `p = first + n stride`.
const fn taylor(scale: f64, first: usize, stride: usize, sign: f64) -> [f64; TERMS] {
    let mut coefficients = [0.0; TERMS];
    let (mut value, mut power, mut n) = (1.0, 0, 0);
    while n < TERMS {
        while power < first + n * stride {
            power += 1;
            value *= scale / power as f64;
        }
        coefficients[n] = value;
        value *= sign;
        n += 1;
    }
    coefficients
}

const SIN_PI: [f64; TERMS] = taylor(PI, 1, 2, -1.0);
const COS_PI: [f64; TERMS] = taylor(PI, 0, 2, -1.0);
const EXP2: [f64; TERMS] = taylor(LN_2, 0, 1, 1.0);
const EXPM1: [f64; TERMS] = taylor(1.0, 1, 1, 1.0);
const ATAN: [f64; TERMS] = {
    let mut coefficients = [0.0; TERMS];
    let mut n = 0;
    while n < TERMS {
        coefficients[n] = if n % 2 == 0 { 1.0 } else { -1.0 } / (2 * n + 1) as f64;
        n += 1;
    }
    coefficients
};

/// Its even and its odd terms.
const ATAN_BY_PARITY: [[f64; TERMS]; 2] = {
    let (mut halves, mut n) = ([[0.0; TERMS]; 2], 0);
    while n < TERMS {
        halves[n % 2][n / 2] = ATAN[n];
        n += 1;
    }
    halves
};

/// The polynomial with the first `SINGLE` coefficients in f32, or the first `DOUBLE` in f64.
#[inline(always)]
fn series<V: Lanes, const SINGLE: usize, const DOUBLE: usize>(
    x: V,
    coefficients: &[f64; TERMS],
) -> V {
    let terms = if V::IS_SINGLE { SINGLE } else { DOUBLE };
    let mut sum = x.all(coefficients[terms - 1]);
    for power in (0..terms - 1).rev() {
        sum = sum.mul_add(x, x.all(coefficients[power]));
    }
    sum
}

/// Adding this rounds a small number to a whole one, which lands in the low bits of the sum.
#[inline(always)]
pub(super) fn rounding_offset<V: Lanes>() -> f64 {
    (3u64 << (V::Element::MANTISSA_BITS - 1)) as f64
}

/// `magnitude · exp(iπ half_turns)`.
#[inline(always)]
pub(super) fn polar<V: Lanes>(magnitude: V, half_turns: V) -> Pack<V> {
    let whole = half_turns.round_ties_even();
    let rest = half_turns - whole;
    let sign_bit = 8 * size_of::<V::Element>() as u32 - 1;
    let odd = (whole + whole.all(rounding_offset::<V>())).shift_bits_left(sign_bit);
    let signed = magnitude.xor_bits(odd);
    let square = rest * rest;
    Pack {
        re: series::<V, 7, 11>(square, &COS_PI) * signed,
        im: series::<V, 6, 11>(square, &SIN_PI) * (rest * signed),
    }
}

/// `exp(i radians)`.
#[inline(always)]
pub(super) fn cis<V: Lanes>(radians: V) -> Pack<V> {
    polar(radians.all(1.0), radians * radians.all(FRAC_1_PI))
}

/// `2^x`, which underflows to 0 and overflows to infinity.
#[inline(always)]
pub(super) fn exp2<V: Lanes>(x: V) -> V {
    let bias = f64::from(V::Element::MAX_EXPONENT);
    let x = x.all(-bias).max(x.all(bias + 1.0).min(x));
    let offset = x.all(rounding_offset::<V>() + bias);
    let biased = x + offset;
    let power = biased.shift_bits_left(V::Element::MANTISSA_BITS);
    series::<V, 7, 13>(x - (biased - offset), &EXP2) * power
}

#[inline(always)]
pub(super) fn exp<V: Lanes>(x: V) -> V {
    exp2(x * x.all(LOG2_E))
}

#[inline(always)]
pub(super) fn expm1<V: Lanes>(x: V) -> V {
    let (is_small, series) = (x.abs().simd_le(x.all(0.125)), series::<V, 5, 11>(x, &EXPM1) * x);
    if is_small.all_true() { series } else { is_small.select(series, exp(x) - x.all(1.0)) }
}

/// Whether every lane is positive, and well within the range of normal numbers.
#[inline(always)]
pub(super) fn is_ordinary<V: Lanes>(x: V) -> bool {
    let most = if V::IS_SINGLE { 1e37 } else { 1e306 };
    x.all(1.0 / most).simd_le(x).all_true() && x.simd_le(x.all(most)).all_true()
}

/// The logarithm of an ordinary number, as `2 atanh` of its mantissa's distance from 1.
#[inline(always)]
pub(super) fn ordinary_log<V: Lanes>(x: V) -> V {
    let (bits, bias) = (V::Element::MANTISSA_BITS, f64::from(V::Element::MAX_EXPONENT));
    let (offset, one) = (x.all(rounding_offset::<V>()), x.all(1.0));
    let exponent =
        (x * x.all(SQRT_2)).shift_bits_right(bits).xor_bits(offset) - offset - x.all(bias);
    let mantissa = x * (offset + x.all(bias) - exponent).shift_bits_left(bits);
    let ratio = (mantissa - one) / (mantissa + one);
    series::<V, 5, 11>(-ratio * ratio, &ATAN).mul_add(ratio + ratio, exponent * x.all(LN_2))
}

#[inline(always)]
pub(super) fn log<V: Lanes>(x: V) -> V {
    if is_ordinary(x) { ordinary_log(x) } else { lane_by_lane(Op::Log, x, x) }
}

#[inline(always)]
pub(super) fn power<V: Lanes>(base: V, exponent: V) -> V {
    match is_ordinary(base) {
        true => exp(exponent * ordinary_log(base)),
        false => lane_by_lane(Op::Pow, base, exponent),
    }
}

#[inline(always)]
pub(super) fn lane_by_lane<V: Lanes>(op: Op, a: V, b: V) -> V {
    a.each(|lane| op.apply(a[lane].into(), b[lane].into(), 0.0))
}

#[inline(always)]
pub(super) fn smooth_step<V: Lanes>(u: V, width: V) -> V {
    let (zero, one) = (u.all(0.0), u.all(1.0));
    let (below, above) = (u.simd_le(zero), width.simd_le(u));
    let outside = below | above;
    let edge = below.select(zero, one);
    // Most of a grid is far from its walls.
    if outside.all_true() {
        return edge;
    }
    let turn = polar(one, u / width - u.all(0.5));
    // Rounding may take the cosine below zero at the ends.
    let decay = exp2(turn.im / turn.re.abs() * u.all(-6.0 * LOG2_E));
    outside.select(edge, (one + decay).recip())
}

#[inline(always)]
pub(super) fn tanh<V: Lanes>(x: V) -> V {
    let (one, decay) = (x.all(1.0), exp2(x.abs() * x.all(-2.0 * LOG2_E)));
    ((one - decay) / (one + decay)).copysign(x)
}

#[inline(always)]
pub(super) fn atan2<V: Lanes>(y: V, x: V) -> V {
    let zero = x.all(0.0);
    let (low, high) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    let past_eighth = (high * x.all(SQRT_2 - 1.0)).simd_lt(low);
    let ratio = past_eighth.select(low - high, low) / past_eighth.select(low + high, high);
    let ratio = high.simd_eq(zero).select(zero, ratio);
    let start = past_eighth.select(x.all(FRAC_PI_4), zero);
    // Two series of half the length run side by side.
    let (square, [even, odd]) = (ratio * ratio, &ATAN_BY_PARITY);
    let fourth = square * square;
    let (even, odd) = (series::<V, 4, 10>(fourth, even), series::<V, 4, 10>(fourth, odd));
    let octant = odd.mul_add(square, even).mul_add(ratio, start);
    let quadrant = x.abs().simd_lt(y.abs()).select(x.all(FRAC_PI_2) - octant, octant);
    x.is_sign_negative().select(x.all(PI) - quadrant, quadrant).copysign(y)
}

/// `x ↦ exp(exponent · x)` for a fixed complex exponent.
#[derive(Clone, Copy)]
pub(super) struct Exponential<V> {
    half_turns: V,
    doublings: V,
    /// Up to this `|x|` the series are short and need no reduction. An accurate step is that small
    /// nearly everywhere but in walls.
    small: V,
}

impl<V: Lanes> Exponential<V> {
    #[inline(always)]
    pub fn new(like: V, exponent: Complex64) -> Self {
        let (half_turns, doublings) = (exponent.im * FRAC_1_PI, exponent.re * LOG2_E);
        Exponential {
            half_turns: like.all(half_turns),
            doublings: like.all(doublings),
            small: like.all(f64::max(16.0 * half_turns.abs(), 64.0 * doublings.abs()).recip()),
        }
    }

    /// `gain · exp(exponent · x)` for several vectors, whose long chains of products then overlap.
    /// Unless `DAMPED`, the exponent's real part is taken as 0.
    #[inline(always)]
    pub fn at<const DAMPED: bool, const N: usize>(self, x: [V; N], gain: [V; N]) -> [Pack<V>; N] {
        let (mut results, mut largest) = ([Pack { re: x[0], im: x[0] }; N], x[0].abs());
        for value in &x[1..] {
            largest = largest.max(value.abs());
        }
        if largest.simd_le(self.small).all_true() {
            for (result, (x, gain)) in results.iter_mut().zip(x.into_iter().zip(gain)) {
                let (half_turns, doublings) = (x * self.half_turns, x * self.doublings);
                let size = if DAMPED { gain * series::<V, 4, 7>(doublings, &EXP2) } else { gain };
                let square = half_turns * half_turns;
                *result = Pack {
                    re: series::<V, 4, 6>(square, &COS_PI) * size,
                    im: series::<V, 3, 6>(square, &SIN_PI) * (half_turns * size),
                };
            }
        } else {
            for (result, (x, gain)) in results.iter_mut().zip(x.into_iter().zip(gain)) {
                let size = if DAMPED { gain * exp2(x * self.doublings) } else { gain };
                *result = polar(size, x * self.half_turns);
            }
        }
        results
    }
}
