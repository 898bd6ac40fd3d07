//! The arithmetic of the local step, on one stretch of a strip.

use num_complex::Complex64;

use super::lanes::Lanes;
use super::math::{self, Exponential};
use super::pack::Pack;
use super::program::STRETCH;
use crate::MAX_COMPONENTS;
use crate::device::PerComponent;

/// The terms on one stretch. Those that the equation lacks are empty.
pub(super) struct Values<'a, V> {
    /// With the fingers.
    pub potentials: [&'a [V]; MAX_COMPONENTS],
    pub bare_potentials: [&'a [V]; MAX_COMPONENTS],
    pub amplitude: &'a [V],
    pub phase: &'a [V],
}

/// `exp(exponent U)` and the gains of one step. Its methods return each component's `Σ|ψ|²`.
#[derive(Clone, Copy)]
pub(super) struct Propagator {
    pub exponent: Complex64,
    pub gains: PerComponent,
}

impl Propagator {
    #[inline(always)]
    pub fn one<V: Lanes>(self, psi: &mut [Pack<V>], potential: &[V], g: f64) -> PerComponent {
        [turn(psi, potential, g, self.exponent, self.gains[0]), 0.0]
    }

    /// Several short loops, since the processor cannot overlap the iterations of one long one.
    #[inline(always)]
    pub fn two<V: Lanes>(
        self,
        [first, second]: [&mut [Pack<V>]; 2],
        values: &Values<'_, V>,
        g: [[f64; 2]; 2],
        mixer: &Mixer,
    ) -> PerComponent {
        let (like, coupled) = (first[0].re, !values.phase.is_empty());
        // With the coupling's phase moved into the second component, its matrix is real.
        let mut gauge = [first[0]; STRETCH];
        if coupled {
            for ((b, gauge), &phase) in second.iter_mut().zip(&mut gauge).zip(values.phase) {
                *gauge = math::cis(phase);
                *b = *b * *gauge;
            }
            mixer.mix(first, second, values.amplitude);
        }
        let mut outside = [[like; STRETCH]; 2];
        for (own, other) in [&*second, &*first].into_iter().enumerate() {
            let (g, sums) = (like.all(g[own][1 - own]), outside[own].iter_mut());
            for ((sum, other), &potential) in sums.zip(other).zip(values.potentials[own]) {
                *sum = other.norm_sqr().mul_add(g, potential);
            }
        }
        let mut sums = PerComponent::default();
        for (own, psi) in [&mut *first, &mut *second].into_iter().enumerate() {
            let gain = if coupled { 1.0 } else { self.gains[own] };
            sums[own] = turn(psi, &outside[own], g[own][own], self.exponent, gain);
        }
        if !coupled {
            return sums;
        }
        mixer.mix(first, second, values.amplitude);
        let (gain_a, gain_b) = (like.all(self.gains[0]), like.all(self.gains[1]));
        let [mut sum_a, mut sum_b] = [like.all(0.0); 2];
        for ((a, b), &gauge) in first.iter_mut().zip(second).zip(&gauge) {
            (*a, *b) = (a.scale(gain_a), b.mul_conj(gauge).scale(gain_b));
            (sum_a, sum_b) = (sum_a + a.norm_sqr(), sum_b + b.norm_sqr());
        }
        [sum_a.reduce_sum().into(), sum_b.reduce_sum().into()]
    }
}

/// Multiplies by `gain · exp(exponent (potential + g |ψ|²))`, and returns `Σ|ψ|²`.
#[inline(always)]
fn turn<V: Lanes>(
    psi: &mut [Pack<V>],
    potential: &[V],
    g: f64,
    exponent: Complex64,
    gain: f64,
) -> f64 {
    #[inline(always)]
    fn run<V: Lanes, const DAMPED: bool>(
        psi: &mut [Pack<V>],
        potential: &[V],
        exponential: Exponential<V>,
        [g, gain]: [V; 2],
    ) -> f64 {
        let mut sum = g.all(0.0);
        for (psi, &potential) in psi.iter_mut().zip(potential) {
            *psi = *psi * exponential.at::<DAMPED>(psi.norm_sqr().mul_add(g, potential), gain);
            sum += psi.norm_sqr();
        }
        sum.reduce_sum().into()
    }
    let like = psi[0].re;
    let (exponential, numbers) = (Exponential::new(like, exponent), [like.all(g), like.all(gain)]);
    if exponent.re == 0.0 {
        run::<V, false>(psi, potential, exponential, numbers)
    } else {
        run::<V, true>(psi, potential, exponential, numbers)
    }
}

/// Applies `exp(exponent C)` for a real coupling, whose eigenvectors are the sum and the difference
/// of the components.
pub(super) struct Mixer {
    exponent: Complex64,
    /// Half of each eigenvalue, where the amplitude is uniform.
    uniform: Option<[Complex64; 2]>,
}

impl Mixer {
    pub fn new(exponent: Complex64, uniform_amplitude: Option<f64>) -> Mixer {
        let halves = |amplitude: f64| [amplitude, -amplitude].map(|of| (exponent * of).exp() / 2.0);
        Mixer { exponent, uniform: uniform_amplitude.map(halves) }
    }

    #[inline(always)]
    fn mix<V: Lanes>(&self, first: &mut [Pack<V>], second: &mut [Pack<V>], amplitudes: &[V]) {
        #[inline(always)]
        fn apply<V: Lanes>(a: &mut Pack<V>, b: &mut Pack<V>, halves: [Pack<V>; 2]) {
            let (even, odd) = ((*a + *b) * halves[0], (*a - *b) * halves[1]);
            (*a, *b) = (even + odd, even - odd);
        }
        let like = first[0].re;
        let pairs = first.iter_mut().zip(second);
        if let Some([even, odd]) = self.uniform {
            let halves = [Pack::all(like, even), Pack::all(like, odd)];
            for (a, b) in pairs {
                apply(a, b, halves);
            }
        } else {
            let (exponential, half) = (Exponential::new(like, self.exponent), like.all(0.5));
            for ((a, b), &of) in pairs.zip(amplitudes) {
                apply(a, b, [exponential.at::<true>(of, half), exponential.at::<true>(-of, half)]);
            }
        }
    }
}
