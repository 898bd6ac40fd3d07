//! Complex numbers in vectors, and the transpose of a tile of them.

use std::ops::{Add, Mul, Sub};

use num_complex::{Complex, Complex64};

use super::lanes::{Lanes, MAX_LANES, round_complex};

/// One complex number from each of `V::LEN` neighbouring lines. Real and imaginary parts are kept
/// apart, so that a transform needs no shuffle.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Pack<V> {
    pub re: V,
    pub im: V,
}

impl<V: Lanes> Pack<V> {
    #[inline(always)]
    pub fn all(like: V, value: Complex64) -> Self {
        Pack { re: like.all(value.re), im: like.all(value.im) }
    }

    #[inline(always)]
    pub fn broadcast(like: V, value: Complex<V::Element>) -> Self {
        Pack { re: like.broadcast(value.re), im: like.broadcast(value.im) }
    }

    #[inline(always)]
    pub fn each(like: V, value: impl Fn(usize) -> Complex64) -> Self {
        let mut pack = Pack { re: like, im: like };
        for lane in 0..V::LEN {
            let Complex { re, im } = round_complex(value(lane));
            (pack.re[lane], pack.im[lane]) = (re, im);
        }
        pack
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Complex64 {
        Complex64::new(self.re[lane].into(), self.im[lane].into())
    }

    #[inline(always)]
    pub fn scaled(self, factor: V) -> Self {
        Pack { re: self.re * factor, im: self.im * factor }
    }

    /// `self · factor + addend`.
    #[inline(always)]
    pub fn scale_add(self, factor: V, addend: Self) -> Self {
        Pack { re: self.re.mul_add(factor, addend.re), im: self.im.mul_add(factor, addend.im) }
    }

    /// `self · factor + addend`.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Pack {
            re: self.re.mul_add(factor.re, (-self.im).mul_add(factor.im, addend.re)),
            im: self.re.mul_add(factor.im, self.im.mul_add(factor.re, addend.im)),
        }
    }

    /// `self · conj(other)`.
    #[inline(always)]
    pub fn mul_conj(self, other: Self) -> Self {
        Pack { re: self.dot(other), im: self.im.mul_sub(other.re, self.re * other.im) }
    }

    /// `Re(conj(self) other)`.
    #[inline(always)]
    pub fn dot(self, other: Self) -> V {
        self.re.mul_add(other.re, self.im * other.im)
    }

    #[inline(always)]
    pub fn norm_sqr(self) -> V {
        self.dot(self)
    }

    /// `self + i other`.
    #[inline(always)]
    pub fn add_i(self, other: Self) -> Self {
        Pack { re: self.re - other.im, im: self.im + other.re }
    }

    /// `self - i other`.
    #[inline(always)]
    pub fn sub_i(self, other: Self) -> Self {
        Pack { re: self.re + other.im, im: self.im - other.re }
    }

    /// Exchanges the real and imaginary parts, which is free.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Pack { re: self.im, im: self.re }
    }
}

impl<V: Lanes> Add for Pack<V> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Pack { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<V: Lanes> Sub for Pack<V> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Pack { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<V: Lanes> Mul for Pack<V> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Pack {
            re: self.re.mul_sub(other.re, self.im * other.im),
            im: self.re.mul_add(other.im, self.im * other.re),
        }
    }
}

/// Writes the transpose of a square tile of `V::LEN` packs.
#[inline(always)]
pub(super) fn transpose<V: Lanes>(from: &[Pack<V>], to: &mut [Pack<V>]) {
    let (from, to) = (&from[..V::LEN], &mut to[..V::LEN]);
    let (mut re, mut im) = ([from[0].re; MAX_LANES], [from[0].im; MAX_LANES]);
    for row in 0..V::LEN {
        re[row] = from[row].re;
    }
    re = transposed(re);
    for row in 0..V::LEN {
        to[row].re = re[row];
        im[row] = from[row].im;
    }
    im = transposed(im);
    for row in 0..V::LEN {
        to[row].im = im[row];
    }
}

/// Transposes the first `V::LEN` rows, by `log2(V::LEN)` perfect shuffles.
#[inline(always)]
pub(super) fn transposed<V: Lanes>(rows: [V; MAX_LANES]) -> [V; MAX_LANES] {
    #[inline(always)]
    fn shuffled<V: Lanes>(rows: [V; MAX_LANES], needed: bool) -> [V; MAX_LANES] {
        let mut next = rows;
        if needed {
            for row in 0..V::LEN / 2 {
                (next[2 * row], next[2 * row + 1]) = rows[row].interleave(rows[row + V::LEN / 2]);
            }
        }
        next
    }
    let rows = shuffled(shuffled(rows, true), V::LEN > 2);
    shuffled(shuffled(rows, V::LEN > 4), V::LEN > 8)
}
