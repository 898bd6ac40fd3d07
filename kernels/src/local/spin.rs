//! The interaction of spin 1 and spin 2, and its exact step.
//!
//! Its energy density is `c |F|²/2 + singlet |A|²/2`. Each part keeps n, F and |A|, and the two
//! commute, so in real time each has a closed form. Symes, McLachlan and Blakie use these in "Efficient
//! and accurate methods for solving the time-dependent spin-1 Gross-Pitaevskii equation" (2016).

use super::arguments::Scalar;
use super::hamiltonian::LocalHamiltonian;
use crate::op::Op;
use crate::precision::Precision;
use crate::program::{ComplexValue, Value};

type Spinor<'a> = Vec<ComplexValue<'a>>;

/// A vector, as its z part and `x + i y`.
#[derive(Clone, Copy)]
struct Vector<'a> {
    z: Value<'a>,
    raising: ComplexValue<'a>,
}

impl<'a> Vector<'a> {
    /// F, the spin density of `psi`.
    fn of(psi: &[ComplexValue<'a>]) -> Vector<'a> {
        let (builder, count) = (psi[0].re.builder, psi.len());
        let raised = |a: usize| psi[a].conj() * psi[a + 1] * builder.constant(ladder(count, a));
        Vector {
            z: builder.total((0..count).map(|a| psi[a].norm_sqr() * projection(count, a))),
            raising: builder.complex_total((0..count - 1).map(raised)),
        }
    }

    fn times(self, factor: Value<'a>) -> Vector<'a> {
        Vector { z: self.z * factor, raising: self.raising * factor }
    }

    /// `(self · f) ψ`, where f are the spin matrices.
    fn apply(self, psi: &[ComplexValue<'a>]) -> Spinor<'a> {
        let (builder, count) = (self.z.builder, psi.len());
        let link = |a: usize| self.raising * builder.constant(ladder(count, a) / 2.0);
        let row = |a: usize| {
            let above = (a > 0).then(|| link(a - 1) * psi[a - 1]);
            let below = (a + 1 < count).then(|| link(a).conj() * psi[a + 1]);
            psi[a] * (self.z * projection(count, a))
                + builder.complex_total(above.into_iter().chain(below))
        };
        (0..count).map(row).collect()
    }
}

/// The m of component `a`.
fn projection(count: usize, a: usize) -> f64 {
    (count / 2) as f64 - a as f64
}

/// The element of the raising operator from component `a + 1` to `a`.
fn ladder(count: usize, a: usize) -> f64 {
    (((a + 1) * (count - 1 - a)) as f64).sqrt()
}

/// Each of `terms`, plus `factor` times that component of `psi` under time reversal.
fn plus_reversed<'a>(
    terms: Spinor<'a>,
    factor: ComplexValue<'a>,
    psi: &[ComplexValue<'a>],
) -> Spinor<'a> {
    let add = |(a, (term, other)): (usize, (ComplexValue<'a>, &ComplexValue<'a>))| {
        let product = ComplexValue {
            re: factor.dot(*other),
            im: factor.im * other.re - factor.re * other.im,
        };
        if a.is_multiple_of(2) { term + product } else { term - product }
    };
    terms.into_iter().zip(psi.iter().rev()).enumerate().map(add).collect()
}

/// `strength` times the amplitude of singlet pairs, less its factor `1/√(2f + 1)`.
fn pairs<'a>(psi: &[ComplexValue<'a>], strength: Value<'a>) -> ComplexValue<'a> {
    let pair = |a: usize| psi[a] * psi[psi.len() - 1 - a];
    match psi.len() {
        3 => pair(0) * (strength * 2.0) - pair(1) * strength,
        _ => (pair(0) - pair(1)) * (strength * 2.0) + pair(2) * strength,
    }
}

impl<'a> LocalHamiltonian<'a> {
    /// `Fx + i Fy`, and Fz.
    pub fn spin_density(&self, psi: &[ComplexValue<'a>]) -> (ComplexValue<'a>, Value<'a>) {
        let Vector { z, raising } = Vector::of(psi);
        (raising, z)
    }

    fn singlet_strength(&self) -> Value<'a> {
        self.energy_argument(Scalar::Singlet) * 0.2
    }

    /// The spin's part of `H ψ`, for each component.
    pub fn spin_term(&self, psi: &[ComplexValue<'a>]) -> Spinor<'a> {
        if !self.terms.has_spin {
            return vec![self.builder.constant(0.0).as_complex(); psi.len()];
        }
        let turned = Vector::of(psi).times(self.energy_argument(Scalar::Spin)).apply(psi);
        if psi.len() == 3 {
            return turned;
        }
        plus_reversed(turned, pairs(psi, self.singlet_strength()), psi)
    }
}

/// One step of the spin's interaction. Where `exponent` damps, it is only of first order.
pub(super) struct SpinStep<'a> {
    pub hamiltonian: &'a LocalHamiltonian<'a>,
    pub exponent: ComplexValue<'a>,
    pub is_damped: bool,
}

impl<'a> SpinStep<'a> {
    pub fn apply(&self, psi: &[ComplexValue<'a>]) -> Spinor<'a> {
        let c = self.hamiltonian.energy_argument(Scalar::Spin);
        if psi.len() == 3 {
            // Here |F|² is n² less the square of the pairs, and the two phases of n cancel.
            return self.paired(psi, -c).0;
        }
        let (psi, density) =
            self.paired(&self.rotated(psi, c), self.hamiltonian.singlet_strength());
        let phase = density.exponential(self.exponent);
        psi.into_iter().map(|psi| psi * phase).collect()
    }

    /// The root of `square`, kept above 0 so that it can divide.
    fn size(&self, square: Value<'a>) -> Value<'a> {
        let floor = if self.hamiltonian.terms.precision == Precision::F32 { 1e-36 } else { 1e-300 };
        square.max(square.builder.constant(floor)).map(Op::Sqrt)
    }

    /// The step of the energy `strength |pairs|²/2`, but for the exponential of the second result.
    fn paired(&self, psi: &[ComplexValue<'a>], strength: Value<'a>) -> (Spinor<'a>, Value<'a>) {
        let builder = strength.builder;
        let density = builder.total(psi.iter().map(|psi| psi.norm_sqr())) * strength;
        let pairs = pairs(psi, strength);
        let size = self.size(density * density - pairs.norm_sqr());
        let [cosh, sinh] = size.hyperbolic(self.exponent, self.is_damped);
        let sinh = ComplexValue {
            re: if self.is_damped { sinh.re / size } else { sinh.re },
            im: sinh.im / size,
        };
        let own = cosh - sinh * density;
        (plus_reversed(psi.iter().map(|&psi| own * psi).collect(), sinh * pairs, psi), density)
    }

    /// The exponential of `c F·f` for spin 2, as the polynomial that is right at each eigenvalue.
    fn rotated(&self, psi: &[ComplexValue<'a>], c: Value<'a>) -> Spinor<'a> {
        let (builder, field) = (c.builder, Vector::of(psi).times(c));
        let size = self.size(field.z * field.z + field.raising.norm_sqr());
        let direction = field.times(builder.constant(1.0) / size);
        let ([cosh, sinh], number) =
            (size.hyperbolic(self.exponent, self.is_damped), |value: f64| builder.constant(value));
        let rise = cosh - number(1.0).as_complex();
        let (third, fourth) = (sinh * rise * number(1.0 / 3.0), rise * rise * number(1.0 / 6.0));
        let (mut power, mut sum) = (psi.to_vec(), psi.to_vec());
        for coefficient in [sinh - third, rise - fourth, third, fourth] {
            power = direction.apply(&power);
            sum.iter_mut().zip(&power).for_each(|(sum, &power)| *sum = *sum + coefficient * power);
        }
        sum
    }
}
