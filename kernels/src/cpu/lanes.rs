//! SIMD vectors whose lanes hold neighbouring lines of the grid.
//!
//! [`Lanes`] narrows `fearless_simd` to what the kernels use, under one type parameter.

use std::iter::Sum;
use std::ops::{Add, AddAssign, BitOr, Div, IndexMut, Mul, MulAssign, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, f64x2, f64x4, f64x8};
use fearless_simd::{mask32x4, mask32x8, mask32x16, mask64x2, mask64x4, mask64x8};
use num_complex::{Complex, Complex64};
use rustfft::FftNum;

/// `f32` or `f64`.
pub(super) trait Real: FftNum + Into<f64> + Sum {
    const MANTISSA_BITS: u32;
    const MAX_EXPONENT: i32;

    fn of(value: f64) -> Self;

    fn low_bits(self) -> u32;
}

impl Real for f32 {
    const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const MAX_EXPONENT: i32 = f32::MAX_EXP - 1;

    #[inline(always)]
    fn of(value: f64) -> f32 {
        value as f32
    }

    #[inline(always)]
    fn low_bits(self) -> u32 {
        self.to_bits()
    }
}

impl Real for f64 {
    const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const MAX_EXPONENT: i32 = f64::MAX_EXP - 1;

    #[inline(always)]
    fn of(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn low_bits(self) -> u32 {
        self.to_bits() as u32
    }
}

pub(super) fn round_complex<R: Real>(value: Complex64) -> Complex<R> {
    Complex::new(R::of(value.re), R::of(value.im))
}

/// The most lanes that any vector has.
pub(super) const MAX_LANES: usize = 16;

/// A vector of reals for one instruction set. Any value of it proves that the CPU has that set.
pub(super) trait Lanes:
    Copy
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + MulAssign
    + IndexMut<usize, Output = Self::Element>
{
    type Element: Real;
    type Mask: Mask<Self>;

    const LEN: usize;
    const IS_SINGLE: bool = size_of::<Self::Element>() == size_of::<f32>();

    /// Runs `work` compiled for this instruction set. `work` must be an `#[inline(always)]` closure,
    /// and so must all that it calls on vectors.
    fn vectorized<T>(self, work: impl FnOnce() -> T) -> T;

    /// `value` in every lane. Here and in the next two, only the type of `self` matters.
    fn broadcast(self, value: Self::Element) -> Self;

    #[inline(always)]
    fn all(self, value: f64) -> Self {
        self.broadcast(Real::of(value))
    }

    /// `value(lane)` in each lane.
    #[inline(always)]
    fn each(mut self, value: impl Fn(usize) -> f64) -> Self {
        for lane in 0..Self::LEN {
            self[lane] = Real::of(value(lane));
        }
        self
    }

    /// The first of `values`, rounded.
    #[inline(always)]
    fn converted(self, values: &[f64]) -> Self {
        let values = &values[..Self::LEN];
        self.each(
            #[inline(always)]
            |lane| values[lane],
        )
    }

    fn as_slice(&self) -> &[Self::Element];
    fn reduce_sum(self) -> Self::Element;
    fn shift_bits_left(self, bits: u32) -> Self;
    fn shift_bits_right(self, bits: u32) -> Self;
    fn xor_bits(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn recip(self) -> Self;
    fn floor(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// As `min`, but a NaN loses to a number.
    fn min_precise(self, other: Self) -> Self;
    fn max_precise(self, other: Self) -> Self;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn mul_sub(self, factor: Self, subtrahend: Self) -> Self;
    fn interleave(self, other: Self) -> (Self, Self);
    fn deinterleave(self, other: Self) -> (Self, Self);
    fn is_nan(self) -> Self::Mask;
    fn is_sign_negative(self) -> Self::Mask;
    fn simd_eq(self, other: Self) -> Self::Mask;
    fn simd_lt(self, other: Self) -> Self::Mask;
    fn simd_le(self, other: Self) -> Self::Mask;
}

/// The result of comparing vectors.
pub(super) trait Mask<V>: Copy + BitOr<Output = Self> {
    fn select(self, if_true: V, if_false: V) -> V;
    fn all_true(self) -> bool;
}

macro_rules! forward {
    ($from:ident: $($method:ident($($argument:ident),*) -> $result:ty;)*) => {
        $(
            #[inline(always)]
            fn $method(self, $($argument: Self),*) -> $result {
                $from::$method(self, $($argument),*)
            }
        )*
    };
}

macro_rules! impl_lanes {
    ($($vector:ident, $mask:ident, $element:ty;)*) => {$(
        impl<S: Simd> Lanes for $vector<S> {
            type Element = $element;
            type Mask = $mask<S>;

            const LEN: usize = <Self as SimdBase<S>>::LEN;

            #[inline(always)]
            fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
                self.token().vectorize(
                    #[inline(always)]
                    || {
                        // This aligns the stack, or half of the spilled vectors would straddle cache lines.
                        let aligned = self;
                        std::hint::black_box(&aligned);
                        work()
                    },
                )
            }

            #[inline(always)]
            fn broadcast(self, value: $element) -> Self {
                Self::splat(self.token(), value)
            }

            #[inline(always)]
            fn as_slice(&self) -> &[$element] {
                SimdBase::as_slice(self)
            }

            #[inline(always)]
            fn shift_bits_left(self, bits: u32) -> Self {
                Self::from_bits(self.to_bits() << bits)
            }

            #[inline(always)]
            fn shift_bits_right(self, bits: u32) -> Self {
                Self::from_bits(self.to_bits() >> bits)
            }

            #[inline(always)]
            fn xor_bits(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() ^ other.to_bits())
            }

            forward! { SimdBase:
                reduce_sum() -> $element;
                abs() -> Self;
                min(other) -> Self;
                max(other) -> Self;
                min_precise(other) -> Self;
                max_precise(other) -> Self;
                interleave(other) -> (Self, Self);
                deinterleave(other) -> (Self, Self);
                simd_eq(other) -> $mask<S>;
                simd_lt(other) -> $mask<S>;
                simd_le(other) -> $mask<S>;
            }

            forward! { SimdFloat:
                sqrt() -> Self;
                recip() -> Self;
                floor() -> Self;
                round_ties_even() -> Self;
                copysign(sign) -> Self;
                mul_add(factor, addend) -> Self;
                mul_sub(factor, subtrahend) -> Self;
                is_nan() -> $mask<S>;
                is_sign_negative() -> $mask<S>;
            }
        }

        impl<S: Simd> Mask<$vector<S>> for $mask<S> {
            #[inline(always)]
            fn select(self, if_true: $vector<S>, if_false: $vector<S>) -> $vector<S> {
                Select::select(self, if_true, if_false)
            }

            forward! { SimdMask: all_true() -> bool; }
        }
    )*};
}

impl_lanes! {
    f32x4, mask32x4, f32;
    f32x8, mask32x8, f32;
    f32x16, mask32x16, f32;
    f64x2, mask64x2, f64;
    f64x4, mask64x4, f64;
    f64x8, mask64x8, f64;
}
