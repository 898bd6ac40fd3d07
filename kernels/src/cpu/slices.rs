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
        Op::Atan2 | Op::Sin | Op::Cos | Op::SmoothStep => {
            for ((out, a), b) in out.chunks_mut(V::LEN).zip(a.chunks(V::LEN)).zip(b.chunks(V::LEN))
            {
                let values = in_vectors(op, loaded(one, a), loaded(one, b));
                match out.len() == V::LEN {
                    true => out[..V::LEN].copy_from_slice(values.as_slice()),
                    false => out.iter_mut().enumerate().for_each(|(lane, to)| *to = values[lane]),
                }
            }
        }
        _ => plain!(op),
    }
}

/// The lanes that `values` do not reach keep those of `padding`.
#[inline(always)]
fn loaded<V: Lanes<Element = f64>>(padding: V, values: &[f64]) -> V {
    match values.len() == V::LEN {
        true => padding.converted(values),
        false => padding.each(|lane| values.get(lane).copied().unwrap_or(padding[lane])),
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
