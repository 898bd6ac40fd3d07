//! The local step: half of each coupling, the diagonal terms, and the couplings again in reverse.
//!
//! In a closed equation the diagonal terms keep each density, so their exponential is exact. Loss,
//! sources and reservoirs change what the terms read, so those are taken at a predicted middle of
//! the step, which keeps second order.

use num_complex::Complex64;

use super::arguments::Scalar;
use super::hamiltonian::{LocalHamiltonian, Medium};
use super::loaded::LoadedPolar;
use super::spin::SpinStep;
use crate::op::Op;
use crate::program::{Buffer, ComplexValue, Place, Value};

/// One local step, which stores the lines and sums as [`Norms::tally`](crate::device::Norms::tally)
/// expects.
pub(crate) struct LocalStep<'a> {
    pub hamiltonian: &'a LocalHamiltonian<'a>,
    /// `rate · dt`, in physical units.
    pub exponent: Complex64,
    pub dt: f64,
    /// Whether loss, sources and reservoirs act.
    pub is_open: bool,
    pub has_bath: bool,
    pub spin: SpinTurn,
}

/// When the spin's interaction acts, against the diagonal terms. Steps that take the first two in
/// turns are of second order, as those that take the last are, and cost less.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SpinTurn {
    Before,
    After,
    HalfOnEachSide,
}

/// `exp(exponent C/2)` for one pair of components.
struct HalfCoupling<'a> {
    between: [usize; 2],
    /// The diagonal, upper and lower entries.
    matrix: [ComplexValue<'a>; 3],
}

impl<'a> HalfCoupling<'a> {
    fn apply(&self, psi: &mut [ComplexValue<'a>]) {
        let [a, b] = self.between;
        [psi[a], psi[b]] = psi[a].re.builder.mix([psi[a], psi[b]], self.matrix);
    }
}

impl<'a> LocalStep<'a> {
    pub fn write(&self, mut psi: Vec<ComplexValue<'a>>) {
        let (builder, terms) = (self.hamiltonian.builder, self.hamiltonian.terms);
        let couplings =
            terms.couplings.iter().map(|(pair, polar)| self.half_coupling(*pair, polar));
        let couplings: Vec<_> = couplings.collect();
        couplings.iter().for_each(|coupling| coupling.apply(&mut psi));
        self.turn_spin(&mut psi, SpinTurn::Before);
        let balance = if self.is_open { self.open(&mut psi) } else { self.closed(&mut psi) };
        let turned = psi.clone();
        self.turn_spin(&mut psi, SpinTurn::After);
        couplings.iter().rev().for_each(|coupling| coupling.apply(&mut psi));
        // Undamped, those two keep the norm of each group. The sums before them cost no loop of their own.
        let summed = if self.exponent.re == 0.0 { &turned } else { &psi };
        for (component, (&psi, summed)) in psi.iter().zip(summed).enumerate() {
            builder.store(Place::Line(component), psi);
            builder.sum(summed.norm_sqr());
        }
        balance.into_iter().for_each(|value| builder.sum(value));
    }

    fn turn_spin(&self, psi: &mut Vec<ComplexValue<'a>>, now: SpinTurn) {
        let (hamiltonian, is_halved) = (self.hamiltonian, self.spin == SpinTurn::HalfOnEachSide);
        if hamiltonian.terms.has_spin && (is_halved || self.spin == now) {
            let exponent = self.exponent(if is_halved { 0.5 } else { 1.0 });
            *psi =
                SpinStep { hamiltonian, exponent, is_damped: self.exponent.re != 0.0 }.apply(psi);
        }
    }

    /// The total density of `psi` half a step on, as far as loss and sources change it.
    pub fn middle_density(&self, psi: &[ComplexValue<'a>]) -> Value<'a> {
        let (builder, mut medium) = (self.hamiltonian.builder, self.hamiltonian.medium(psi));
        if self.is_open {
            medium = LocalStep { has_bath: false, ..*self }.predict(psi, &medium, &self.fed());
        }
        builder.total(medium.densities)
    }

    /// What each source adds in a whole step.
    fn fed(&self) -> Vec<Option<ComplexValue<'a>>> {
        let fed = |polar| {
            let (amplitude, phase) = self.hamiltonian.polar(polar);
            self.exponent(1.0) * phase * amplitude
        };
        let components = self.hamiltonian.terms.components.iter();
        components.map(|one| one.source.as_ref().filter(|_| self.is_open).map(fed)).collect()
    }

    /// `share` of the exponent, in the device's unit of energy.
    pub fn exponent(&self, share: f64) -> ComplexValue<'a> {
        let builder = self.hamiltonian.builder;
        let exponent = self.exponent * (share * self.hamiltonian.terms.units.energy);
        builder.complex_parameter(exponent)
    }

    fn duration(&self, share: f64) -> Value<'a> {
        self.hamiltonian.builder.parameter(share * self.dt / self.hamiltonian.terms.units.time)
    }

    fn half_coupling(&self, between: [usize; 2], polar: &LoadedPolar) -> HalfCoupling<'a> {
        let (amplitude, phase) = self.hamiltonian.polar(polar);
        let [cosh, sinh] = amplitude.hyperbolic(self.exponent(0.5), self.exponent.re != 0.0);
        HalfCoupling { between, matrix: [cosh, sinh * phase, sinh * phase.conj()] }
    }

    fn half(&self) -> Value<'a> {
        self.hamiltonian.builder.constant(0.5)
    }

    fn energy(&self, a: usize, medium: &Medium<'a>) -> Value<'a> {
        let hamiltonian = self.hamiltonian;
        let mut potential = hamiltonian.potential(a);
        if self.has_bath {
            potential = potential - hamiltonian.energy_argument(Scalar::ChemicalPotential);
        }
        hamiltonian.plus_mean_field(hamiltonian.plus_fingers(potential), a, medium)
    }

    fn closed(&self, psi: &mut [ComplexValue<'a>]) -> Vec<Value<'a>> {
        let (builder, mut medium) = (self.hamiltonian.builder, self.hamiltonian.medium(psi));
        if self.has_bath {
            medium = self.predict(psi, &medium, &self.fed());
        }
        for (a, psi) in psi.iter_mut().enumerate() {
            *psi =
                psi.times_exponential(builder.gain(a), self.exponent(1.0), self.energy(a, &medium));
        }
        Vec::new()
    }

    /// Gives the densities before the step, and then the change that loss and sources make in each.
    /// The change is found with no cancellation, so single precision keeps a slight loss.
    fn open(&self, psi: &mut [ComplexValue<'a>]) -> Vec<Value<'a>> {
        let hamiltonian = self.hamiltonian;
        let (builder, terms) = (hamiltonian.builder, hamiltonian.terms);
        let fed = self.fed();
        // A loss must not see the atoms that the gains put back as lost.
        let mut start = hamiltonian.medium(psi);
        for (a, density) in start.densities.iter_mut().enumerate() {
            *density = *density * builder.gain(a).power(2.0);
        }
        let with_gains: Vec<_> = (0..psi.len()).map(|a| psi[a] * builder.gain(a)).collect();
        let middle = self.predict(&with_gains, &start, &fed);
        for (index, (rate, &before)) in terms.reservoirs.iter().zip(&start.reservoirs).enumerate() {
            let after = before + hamiltonian.evaluate(rate, &middle) * self.duration(1.0);
            builder.store(Place::Field(Buffer::RESERVOIRS, index), after.as_complex());
        }
        let mut changes = Vec::new();
        for (a, psi) in psi.iter_mut().enumerate() {
            let (energy, gain, density) =
                (self.energy(a, &middle), builder.gain(a), start.densities[a]);
            let Some(fed) = fed[a] else {
                let shrink = self.shrink(a, &middle, 0.5);
                *psi = psi.times_exponential(gain * shrink + gain, self.exponent(1.0), energy);
                changes.push(density * squared(shrink));
                continue;
            };
            // The source acts at the middle, between two halves of the rest.
            let shrink = self.shrink(a, &middle, 0.25);
            let half = energy.exponential(self.exponent(0.5)) * (shrink + 1.0);
            let midway = *psi * gain * half;
            *psi = (midway + fed) * half;
            let from_source = (midway.dot(fed) * 2.0 + fed.norm_sqr()) * (squared(shrink) + 1.0);
            changes.push(density * squared(squared(shrink)) + from_source);
        }
        [start.densities, changes].concat()
    }

    /// `exp(-share Γ dt) - 1`.
    fn shrink(&self, a: usize, medium: &Medium<'a>, share: f64) -> Value<'a> {
        (self.hamiltonian.loss(a, medium) * self.duration(-share)).map(Op::Expm1)
    }

    /// The medium half a step on, to first order. `fed` is what each source adds in a whole step.
    fn predict(
        &self,
        psi: &[ComplexValue<'a>],
        start: &Medium<'a>,
        fed: &[Option<ComplexValue<'a>>],
    ) -> Medium<'a> {
        let density = |a: usize| {
            let with_source = |fed: ComplexValue<'a>| (psi[a] + fed * self.half()).norm_sqr();
            let density = fed[a].map_or(start.densities[a], with_source);
            let mut growth = self.hamiltonian.loss(a, start) * self.duration(-0.5);
            if self.has_bath {
                growth = growth + self.energy(a, start) * self.exponent(1.0).re;
            }
            density * growth.map(Op::Expm1) + density
        };
        let rates = self.hamiltonian.terms.reservoirs.iter().zip(&start.reservoirs);
        let reservoir = |(rate, &before): (_, &Value<'a>)| {
            before + self.hamiltonian.evaluate(rate, start) * self.duration(0.5)
        };
        Medium {
            densities: (0..psi.len()).map(density).collect(),
            reservoirs: rates.map(reservoir).collect(),
            non_local: start.non_local,
        }
    }
}

/// `(1 + change)² - 1`.
fn squared(change: Value) -> Value {
    change * (change + 2.0)
}
