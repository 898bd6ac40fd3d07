//! The loops. An operand is a pointer and a stride, so one loop serves scratch registers, tables,
//! uniforms and the field itself, with no copy.
#![allow(unsafe_code)]

use num_complex::Complex64;

use super::allocate::{Destination, Operation, Scalar, VectorProgram};
use super::fused::{exponentiate, mix};
use super::noise;
use super::operand::Operand;
use super::select::{self, Loop};
use super::{LOOPS_IN_A_SWEEP, STRETCH};
use crate::cpu::gaussians::Gaussians;
use crate::cpu::lanes::{Lanes, Mask};
use crate::cpu::layout::{Direction, Layout, Strip, Strips};
use crate::cpu::lookahead::Lookahead;
use crate::cpu::math;
use crate::cpu::pack::Pack;
use crate::cpu::table::Table;
use crate::op::Op;
use crate::program::Mixing;

/// One thread's room to run programs.
pub(in crate::cpu) struct Registers<V> {
    operands: Vec<Operand<V>>,
    scratch: Vec<V>,
    /// By register, for those that are scalars.
    scalars: Vec<V>,
    exact: Vec<f64>,
}

// SAFETY: its pointers are written anew in each run before they are read, and never kept in use.
unsafe impl<V: Send> Send for Registers<V> {}

/// All that a program reads besides the field.
pub(in crate::cpu) struct Surroundings<'a, V> {
    pub layout: &'a Layout,
    pub tables: &'a [Option<Table<V>>],
    pub gaussians: &'a Gaussians<V>,
    pub uniforms: &'a [f64],
    pub gains: &'a [f64],
}

/// Up to [`STRETCH`] packs of a strip, whose first `lanes` lanes are in the grid.
#[derive(Clone, Copy)]
struct Stretch {
    start: usize,
    length: usize,
    lanes: usize,
}

impl<V: Lanes> Registers<V> {
    pub fn new() -> Self {
        let (operands, scratch, scalars, exact) = Default::default();
        Registers { operands, scratch, scalars, exact }
    }

    pub fn make_room_for(&mut self, like: V, program: &VectorProgram) {
        let (count, unset) = (program.registers, Operand { at: std::ptr::null_mut(), stride: 0 });
        if self.operands.len() < count {
            self.operands.resize(count, unset);
            self.scalars.resize(count, like);
            self.exact.resize(count, 0.0);
        }
        if self.scratch.len() < program.scratch * STRETCH {
            self.scratch.resize(program.scratch * STRETCH, like);
        }
    }

    /// Runs `program` on one strip, and adds to its `sums`.
    ///
    /// # Safety
    /// `places` has a pointer for each of the program's places, to `strips.length` packs that stay
    /// valid. No other thread touches those that are stored.
    pub unsafe fn run(
        &mut self,
        program: &VectorProgram,
        around: &Surroundings<'_, V>,
        (strips, strip): (&Strips, Strip),
        places: &[*mut Pack<V>],
        (sums, ahead): (&mut [f64], &mut Lookahead),
    ) {
        assert!(program.registers <= self.operands.len());
        assert!(program.scratch * STRETCH <= self.scratch.len());
        let like = self.scalars[0];
        like.vectorized(
            #[inline(always)]
            || {
                self.set_scalars(program, around);
                let lines = around.layout.side(strips.across);
                let (whole, rest) = match strips.direction {
                    Direction::Lone => (lines / V::LEN, lines % V::LEN),
                    _ => (strips.length, 0),
                };
                let lanes = V::LEN.min(lines - strip.tile * V::LEN);
                let stretch = |start| Stretch { start, length: STRETCH.min(whole - start), lanes };
                let last = (rest > 0).then_some(Stretch { start: whole, length: 1, lanes: rest });
                for at in (0..whole).step_by(STRETCH).map(stretch).chain(last) {
                    for &(register, table) in &program.tables {
                        let table = around.tables[table.0].as_ref().expect("the table is set");
                        let vectors = table.of_strip(strips, strip);
                        let stride = usize::from(vectors.len() > 1);
                        let at = vectors[at.start * stride..].as_ptr().cast_mut();
                        self.operands[register] = Operand { at, stride };
                    }
                    // SAFETY: the stretch lies within the strip, and the rest is the caller's promise.
                    unsafe {
                        self.run_stretch(
                            program,
                            around,
                            (strips, strip, at),
                            places,
                            (sums, ahead),
                        )
                    };
                }
            },
        );
    }

    #[inline(always)]
    fn set_scalars(&mut self, program: &VectorProgram, around: &Surroundings<'_, V>) {
        for &(register, scalar) in &program.scalars {
            self.exact[register] = match scalar {
                Scalar::Constant(value) => value,
                Scalar::Uniform(index) => around.uniforms[index],
                Scalar::Gain(component) => around.gains[component],
            };
            self.scalars[register] = self.scalars[register].all(self.exact[register]);
        }
        for &(register, _) in &program.scalars {
            let at = self.scalars.as_mut_ptr().wrapping_add(register);
            self.operands[register] = Operand { at, stride: 0 };
        }
    }

    /// # Safety
    /// As for [`Registers::run`]. The scalars and the tables of this stretch are set.
    #[inline(always)]
    unsafe fn run_stretch(
        &mut self,
        program: &VectorProgram,
        around: &Surroundings<'_, V>,
        (strips, strip, at): (&Strips, Strip, Stretch),
        places: &[*mut Pack<V>],
        (sums, ahead): (&mut [f64], &mut Lookahead),
    ) {
        let Registers { operands, scratch, scalars, exact } = self;
        let (zero, scratch) = (scalars[0].all(0.0), scratch.as_mut_ptr());
        let one = zero.all(1.0);
        let in_grid = zero.each(|lane| lane as f64).simd_lt(zero.all(at.lanes as f64));
        let of_place = |place: usize, part: usize| Operand {
            at: places[place].wrapping_add(at.start).cast::<V>().wrapping_add(part),
            stride: 2,
        };
        let located = |destination| match destination {
            Destination::Scratch(index) => {
                Operand { at: scratch.wrapping_add(index * STRETCH), stride: 1 }
            }
            Destination::Place(place, part) => of_place(place, part),
        };
        for &(register, place, part) in &program.loads {
            operands[register] = of_place(place, part);
        }
        for &Operation { work, ref results } in &program.operations {
            for &(register, destination) in results {
                operands[register] = located(destination);
            }
            if !matches!(work, Loop::Exponential(_)) {
                ahead.fetch(at.length / LOOPS_IN_A_SWEEP);
            }
            let result = results.first().map_or(0, |(register, _)| *register);
            let mut out = operands[result];
            // What is the same along the strip is computed once.
            macro_rules! each {
                ($($name:ident),* = $registers:expr => $value:expr) => {{
                    let [$($name,)* ..] = $registers;
                    $(let mut $name = operands[$name];)*
                    if out.stride == 1 $(&& $name.stride == 0)* {
                        out.stride = 0;
                    }
                    let mut to = out;
                    for _ in 0..if out.stride == 0 { 1 } else { at.length } {
                        // SAFETY: each operand was set for this stretch, and is still live.
                        unsafe {
                            $(let $name = $name.next();)*
                            to.put($value);
                        }
                    }
                }};
            }
            macro_rules! sum {
                ($index:expr, $($name:ident),* = $registers:expr => $value:expr) => {{
                    let [$($name,)* ..] = $registers;
                    $(let mut $name = operands[$name];)*
                    // Taking two sums in turns hides the latency of an addition.
                    let (mut total, mut other) = (zero, zero);
                    for _ in 0..at.length {
                        // SAFETY: each operand was set for this stretch, and is still live.
                        let ($($name,)*) = unsafe { ($($name.next(),)*) };
                        (total, other) = (other, total + $value);
                    }
                    sums[$index] += in_grid.select(total + other, zero).reduce_sum().into();
                    continue;
                }};
            }
            match work {
                Loop::Sum(a, index) => sum!(index, a = [a] => a),
                Loop::SumProduct(r, index) => sum!(index, a, b = r => a * b),
                Loop::SumDot(r, index) => sum!(index, a, b, c, d = r => a.mul_add(b, c * d)),
                // SAFETY: each operand was set for this stretch, and is still live.
                Loop::Mixing(Mixing { inputs, outputs }) => unsafe {
                    let is_real = program.scalars.contains(&(inputs[5], Scalar::Constant(0.0)));
                    let (inputs, outputs) =
                        (inputs.map(|r| operands[r]), outputs.map(|r| operands[r]));
                    mix(inputs, outputs, (zero, is_real), at.length)
                },
                // SAFETY: each operand was set for this stretch, and is still live.
                Loop::Noise(inputs) => unsafe {
                    noise::draw(
                        inputs.map(|r| operands[r]),
                        [out, operands[result + 1]],
                        zero,
                        at.length,
                    )
                },
                Loop::Copy(a) => each!(a = [a] => a),
                Loop::MulAdd(r) => each!(a, b, c = r => a.mul_add(b, c)),
                Loop::MulSub(r) => each!(a, b, c = r => a.mul_sub(b, c)),
                Loop::SubMul(r) => each!(a, b, c = r => (-a).mul_add(b, c)),
                Loop::Dot(r) => each!(a, b, c, d = r => a.mul_add(b, c * d)),
                Loop::Cross(r) => each!(a, b, c, d = r => a.mul_sub(b, c * d)),
                Loop::ThreeTerms(r, subtracts) => match subtracts {
                    [false, false] => each!(a, b, c, d, e = r => a.mul_add(b, c.mul_add(d, e))),
                    [false, true] => each!(a, b, c, d, e = r => a.mul_add(b, c.mul_sub(d, e))),
                    [true, false] => each!(a, b, c, d, e = r => a.mul_sub(b, c.mul_sub(d, e))),
                    [true, true] => each!(a, b, c, d, e = r => a.mul_sub(b, c.mul_add(d, e))),
                },
                Loop::Apply(op, r) => match op {
                    Op::Neg => each!(a = r => -a),
                    Op::Abs => each!(a = r => a.abs()),
                    Op::Floor => each!(a = r => a.floor()),
                    Op::Sqrt => each!(a = r => a.sqrt()),
                    Op::Exp => each!(a = r => math::exp(a)),
                    Op::Expm1 => each!(a = r => math::expm1(a)),
                    Op::Log => each!(a = r => math::log(a)),
                    Op::Log10 => each!(a = r => math::log(a) * a.all(std::f64::consts::LOG10_E)),
                    Op::Sin => each!(a = r => math::cis(a).im),
                    Op::Cos => each!(a = r => math::cis(a).re),
                    Op::Tan => each!(a = r => math::cis(a).im / math::cis(a).re),
                    Op::Tanh => each!(a = r => math::tanh(a)),
                    Op::Erf => each!(a = r => math::lane_by_lane(op, a, a)),
                    Op::Add => each!(a, b = r => a + b),
                    Op::Sub => each!(a, b = r => a - b),
                    Op::Mul => each!(a, b = r => a * b),
                    Op::Div => each!(a, b = r => a / b),
                    Op::Pow => each!(a, b = r => math::power(a, b)),
                    Op::Mod => each!(a, b = r => a - b * (a / b).floor()),
                    Op::Min => each!(a, b = r => a.min_precise(b)),
                    Op::Max => each!(a, b = r => a.max_precise(b)),
                    Op::Atan2 => each!(a, b = r => math::atan2(a, b)),
                    Op::Less => each!(a, b = r => a.simd_lt(b).select(one, zero)),
                    Op::LessOrEqual => each!(a, b = r => a.simd_le(b).select(one, zero)),
                    Op::Equal => each!(a, b = r => a.simd_eq(b).select(one, zero)),
                    Op::NotEqual => each!(a, b = r => a.simd_eq(b).select(zero, one)),
                    Op::SmoothStep => each!(a, b = r => math::smooth_step(a, b)),
                    Op::Select => each!(a, b, c = r => a.simd_eq(zero).select(c, b)),
                },
                Loop::AddGaussians(base) => {
                    let mut from = operands[base];
                    // SAFETY: its destination is a scratch register that no operand shares.
                    let sum = unsafe { std::slice::from_raw_parts_mut(out.at, at.length) };
                    let is_near = around.gaussians.add(
                        (strips, strip),
                        at.start,
                        sum,
                        #[inline(always)]
                        |sum| {
                            for value in sum {
                                // SAFETY: the base was set for this stretch.
                                *value = unsafe { from.next() };
                            }
                        },
                    );
                    out = if is_near { out } else { operands[base] };
                }
                Loop::Exponential(exponential) => {
                    let select::Exponential { factor: [re, im], gain, x, rate, g, sum } =
                        exponential;
                    let inputs = [operands[re], operands[im], operands[gain], operands[x]];
                    let (rate, g) =
                        (Complex64::new(exact[rate[0]], exact[rate[1]]), g.map(|g| exact[g]));
                    let (g, outputs) = (zero.all(g.unwrap_or(0.0)), [out, operands[result + 1]]);
                    // SAFETY: each operand was set for this stretch, and is still live.
                    let density = unsafe {
                        match rate.re {
                            0.0 => exponentiate::<V, false>(
                                inputs,
                                (rate, g),
                                outputs,
                                at.length,
                                ahead,
                            ),
                            _ => exponentiate::<V, true>(
                                inputs,
                                (rate, g),
                                outputs,
                                at.length,
                                ahead,
                            ),
                        }
                    };
                    if let Some(sum) = sum {
                        sums[sum] += in_grid.select(density, zero).reduce_sum().into();
                    }
                }
            }
            operands[result] = out;
        }
        if at.lanes < V::LEN {
            for (place, _) in places.iter().zip(&program.places).filter(|(_, used)| used.is_stored)
            {
                // SAFETY: the stretch lies within the place, which is this thread's alone.
                let packs =
                    unsafe { std::slice::from_raw_parts_mut(place.add(at.start), at.length) };
                for pack in packs {
                    (pack.re, pack.im) =
                        (in_grid.select(pack.re, zero), in_grid.select(pack.im, zero));
                }
            }
        }
    }
}
