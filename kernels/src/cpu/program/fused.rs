//! The long loops, which each take the place of many statements.
#![allow(unsafe_code)]

use num_complex::Complex64;

use super::SWEEPS_IN_AN_EXPONENTIAL;
use super::operand::Operand;
use crate::cpu::lanes::Lanes;
use crate::cpu::lookahead::Lookahead;
use crate::cpu::math::Exponential;
use crate::cpu::pack::Pack;

/// The packs that are exponentiated at once.
const TOGETHER: usize = 4;

/// Gives the sum of the result's density. Unless `DAMPED`, the rate's real part is taken as 0.
///
/// # Safety
/// Each operand has `length` values.
#[inline(never)]
pub(super) unsafe fn exponentiate<V: Lanes, const DAMPED: bool>(
    mut inputs: [Operand<V>; 4],
    (rate, g): (Complex64, V),
    mut outputs: [Operand<V>; 2],
    length: usize,
    ahead: &mut Lookahead,
) -> V {
    ahead.vectorized(
        g,
        #[inline(always)]
        move |next| {
            let (terms, mut sum) = ((Exponential::new(g, rate), g), g.all(0.0));
            // SAFETY: the caller's promise.
            unsafe {
                for _ in 0..length / TOGETHER {
                    next.fetch(TOGETHER * SWEEPS_IN_AN_EXPONENTIAL, TOGETHER * size_of::<V>());
                    sum +=
                        exponentiate_next::<V, DAMPED, TOGETHER>(&mut inputs, terms, &mut outputs);
                }
                for _ in 0..length % TOGETHER {
                    sum += exponentiate_next::<V, DAMPED, 1>(&mut inputs, terms, &mut outputs);
                }
            }
            sum
        },
    )
}

/// # Safety
/// Each operand has `N` more values.
#[inline(always)]
unsafe fn exponentiate_next<V: Lanes, const DAMPED: bool, const N: usize>(
    [re, im, gain, x]: &mut [Operand<V>; 4],
    (exponential, g): (Exponential<V>, V),
    [out_re, out_im]: &mut [Operand<V>; 2],
) -> V {
    let (mut factors, mut energies, mut gains) = ([Pack { re: g, im: g }; N], [g; N], [g; N]);
    let mut sum = g;
    // SAFETY: the caller's promise.
    unsafe {
        for index in 0..N {
            factors[index] = Pack { re: re.next(), im: im.next() };
            energies[index] = factors[index].norm_sqr().mul_add(g, x.next());
            gains[index] = gain.next();
        }
        for (index, turn) in exponential.at::<DAMPED, N>(energies, gains).into_iter().enumerate() {
            let result = factors[index] * turn;
            out_re.put(result.re);
            out_im.put(result.im);
            sum = if index == 0 { result.norm_sqr() } else { sum + result.norm_sqr() };
        }
    }
    sum
}

/// Runs a [`Mixing`](crate::program::Mixing). If its diagonal `is_real`, that saves a quarter.
///
/// # Safety
/// Each operand has `length` values.
#[inline(never)]
pub(super) unsafe fn mix<V: Lanes>(
    inputs: [Operand<V>; 10],
    outputs: [Operand<V>; 4],
    (like, is_real): (V, bool),
    length: usize,
) {
    let strides: [usize; 14] = std::array::from_fn(|index| match index {
        ..10 => inputs[index].stride,
        _ => outputs[index - 10].stride,
    });
    // There are too few registers for so many strides, so the usual ones are compiled in.
    macro_rules! with_strides {
        ($([$from:literal, $off:literal, $to:literal]),*) => {
            match strides {
                $([$from, $from, $from, $from, 0, 0, $off, $off, $off, $off, $to, $to, $to, $to] => {
                    let usual = [$from, $from, $from, $from, 0, 0, $off, $off, $off, $off, $to, $to, $to, $to];
                    // SAFETY: the caller's promise.
                    unsafe {
                        match is_real {
                            true => mix_with::<V, true>(inputs, outputs, usual, length),
                            false => mix_with::<V, false>(inputs, outputs, usual, length),
                        }
                    }
                })*
                // SAFETY: the caller's promise.
                _ => unsafe { mix_with::<V, false>(inputs, outputs, strides, length) },
            }
        };
    }
    like.vectorized(
        #[inline(always)]
        move || with_strides!([2, 0, 1], [1, 0, 2], [2, 1, 1], [1, 1, 2]),
    )
}

/// # Safety
/// As for [`mix`].
#[inline(always)]
unsafe fn mix_with<V: Lanes, const REAL: bool>(
    inputs: [Operand<V>; 10],
    outputs: [Operand<V>; 4],
    strides: [usize; 14],
    length: usize,
) {
    for index in 0..length {
        // SAFETY: the caller's promise.
        unsafe {
            let read = |input: usize| inputs[input].at.add(index * strides[input]).read();
            let pack = |first: usize| Pack { re: read(first), im: read(first + 1) };
            let (a, b, diagonal) = (pack(0), pack(2), pack(4));
            let (a, b) = match REAL {
                true => {
                    (a.scale_add(diagonal.re, pack(6) * b), b.scale_add(diagonal.re, pack(8) * a))
                }
                false => (diagonal.mul_add(a, pack(6) * b), diagonal.mul_add(b, pack(8) * a)),
            };
            for (output, value) in [a.re, a.im, b.re, b.im].into_iter().enumerate() {
                outputs[output].at.add(index * strides[10 + output]).write(value);
            }
        }
    }
}
