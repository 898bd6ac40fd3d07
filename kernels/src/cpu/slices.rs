//! Operations along slices of the host, from which tables are built.

use fearless_simd::{Level, SimdBase, dispatch, f64x8};

use super::lanes::{Lanes, Mask};
use super::math::{self, is_ordinary, lane_by_lane};
use crate::op::Op;

/// Up to this angle, reducing it loses no more than rounding it did.
const GREATEST_ANGLE: f64 = 1e6;

/// Writes [`Op::apply`] of each place of the operands, to within the last bit or two of them.
pub fn apply_along(op: Op, out: &mut [f64], operands: [&[f64]; 3]) {
    dispatch!(Level::new(), isa => apply(f64x8::splat(isa, 1.0), op, out, operands))
}

#[inline(always)]
fn apply<V: Lanes<Element = f64>>(one: V, op: Op, out: &mut [f64], [a, b, c]: [&[f64]; 3]) {
    // Each cheap operation has a loop of its own, which the compiler vectorises.
    macro_rules! plain {
        ($op:expr) => {
            for (((out, a), b), c) in out.iter_mut().zip(a).zip(b).zip(c) {
                *out = $op.apply(*a, *b, *c);
            }
        };
    }
    match op {
        Op::Add => plain!(Op::Add),
        Op::Sub => plain!(Op::Sub),
        Op::Mul => plain!(Op::Mul),
        Op::Div => plain!(Op::Div),
        Op::Neg => plain!(Op::Neg),
        Op::Sqrt => plain!(Op::Sqrt),
        Op::Max => plain!(Op::Max),
        Op::Atan2 => each_vector(one, Op::Atan2, out, [a, b]),
        Op::Sin => each_vector(one, Op::Sin, out, [a, b]),
        Op::Cos => each_vector(one, Op::Cos, out, [a, b]),
        Op::SmoothStep => each_vector(one, Op::SmoothStep, out, [a, b]),
        _ => plain!(op),
    }
}

#[inline(always)]
fn each_vector<V: Lanes<Element = f64>>(one: V, op: Op, out: &mut [f64], operands: [&[f64]; 2]) {
    let [a, b] = operands.map(|values| values[..out.len()].chunks_exact(V::LEN));
    let [last_a, last_b] = [a.remainder(), b.remainder()];
    let mut whole = out.chunks_exact_mut(V::LEN);
    for (out, (a, b)) in (&mut whole).zip(a.zip(b)) {
        out.copy_from_slice(in_vectors(op, one.converted(a), one.converted(b)).as_slice());
    }
    if let rest @ [_, ..] = whole.into_remainder() {
        let padded = |values: &[f64]| one.each(|lane| values.get(lane).copied().unwrap_or(1.0));
        let values = in_vectors(op, padded(last_a), padded(last_b));
        rest.copy_from_slice(&values.as_slice()[..rest.len()]);
    }
}

/// What is out of the ordinary goes to the scalar function.
#[inline(always)]
fn in_vectors<V: Lanes>(op: Op, a: V, b: V) -> V {
    let is_moderate = a.abs().simd_le(a.all(GREATEST_ANGLE)).all_true();
    match op {
        Op::Atan2 if is_ordinary(a.abs() + b.abs()) => math::atan2(a, b),
        Op::Sin if is_moderate => math::cis(a).im,
        Op::Cos if is_moderate => math::cis(a).re,
        Op::SmoothStep if is_ordinary(a.abs() + b.abs()) => math::smooth_step(a, b),
        _ => lane_by_lane(op, a, b),
    }
}
