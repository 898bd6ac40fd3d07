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

/// `exp(exponent U)` and the gains of one step. Its methods return `Σ|ψ|²` after it.
/// Unless `DAMPED`, they take the exponent's real part as 0.
#[derive(Clone, Copy)]
pub(super) struct Propagator {
    pub exponent: Complex64,
    pub gains: PerComponent,
}

impl Propagator {
    #[inline(always)]
    pub fn one<V: Lanes, const DAMPED: bool>(
        self,
        psi: &mut [Pack<V>],
        potential: &[V],
        g: f64,
    ) -> f64 {
        let like = psi[0].re;
        let (exponential, g, gain) =
            (Exponential::new(like, self.exponent), like.all(g), like.all(self.gains[0]));
        let mut sum = like.all(0.0);
        for (psi, &potential) in psi.iter_mut().zip(potential) {
            *psi = *psi * exponential.at::<DAMPED>(psi.norm_sqr().mul_add(g, potential), gain);
            sum += psi.norm_sqr();
        }
        sum.reduce_sum().into()
    }

    /// Three short loops, since the processor cannot overlap the iterations of one long one.
    #[inline(always)]
    pub fn two<V: Lanes, const DAMPED: bool>(
        self,
        [first, second]: [&mut [Pack<V>]; 2],
        values: &Values<'_, V>,
        g: [[f64; 2]; 2],
        mixer: &Mixer<V>,
        gauge: &mut [Pack<V>; STRETCH],
    ) -> PerComponent {
        let like = first[0].re;
        // With the coupling's phase moved into the second component, its matrix is real.
        let links = gauge.iter_mut().zip(values.phase.iter().zip(values.amplitude));
        for ((a, b), (gauge, (&phase, &amplitude))) in first.iter_mut().zip(&mut *second).zip(links)
        {
            *gauge = math::cis(phase);
            (*a, *b) = mixer.mix::<DAMPED>(*a, *b * *gauge, amplitude);
        }

        let (exponential, unit) = (Exponential::new(like, self.exponent), like.all(1.0));
        let [g_aa, g_ab, g_ba, g_bb] =
            [like.all(g[0][0]), like.all(g[0][1]), like.all(g[1][0]), like.all(g[1][1])];
        let potentials = values.potentials[0].iter().zip(values.potentials[1]);
        for ((a, b), (&v_a, &v_b)) in first.iter_mut().zip(&mut *second).zip(potentials) {
            let (n_a, n_b) = (a.norm_sqr(), b.norm_sqr());
            *a = *a * exponential.at::<DAMPED>(n_a.mul_add(g_aa, n_b.mul_add(g_ab, v_a)), unit);
            *b = *b * exponential.at::<DAMPED>(n_a.mul_add(g_ba, n_b.mul_add(g_bb, v_b)), unit);
        }

        let (gain_a, gain_b) = (like.all(self.gains[0]), like.all(self.gains[1]));
        let [mut sum_a, mut sum_b] = [like.all(0.0); 2];
        for (index, ((a, b), &gauge)) in first.iter_mut().zip(second).zip(&*gauge).enumerate() {
            let (mut new_a, mut new_b) = (*a, *b);
            if let Some(&amplitude) = values.amplitude.get(index) {
                (new_a, new_b) = mixer.mix::<DAMPED>(new_a, new_b, amplitude);
                new_b = new_b.mul_conj(gauge);
            }
            (*a, *b) = (new_a.scale(gain_a), new_b.scale(gain_b));
            (sum_a, sum_b) = (sum_a + a.norm_sqr(), sum_b + b.norm_sqr());
        }
        [sum_a.reduce_sum().into(), sum_b.reduce_sum().into()]
    }
}

/// Applies `exp(exponent C)` for a real coupling, whose eigenvectors are the sum and the difference
/// of the components.
pub(super) struct Mixer<V> {
    exponential: Exponential<V>,
    /// Half of each eigenvalue, where the amplitude is uniform.
    uniform: Option<[Pack<V>; 2]>,
}

impl<V: Lanes> Mixer<V> {
    #[inline(always)]
    pub fn new(like: V, exponent: Complex64, uniform_amplitude: Option<f64>) -> Self {
        let half = |amplitude: f64| Pack::all(like, (exponent * amplitude).exp() / 2.0);
        let uniform = uniform_amplitude.map(|amplitude| [half(amplitude), half(-amplitude)]);
        Mixer { exponential: Exponential::new(like, exponent), uniform }
    }

    #[inline(always)]
    fn mix<const DAMPED: bool>(&self, a: Pack<V>, b: Pack<V>, amplitude: V) -> (Pack<V>, Pack<V>) {
        let (exponential, half) = (self.exponential, amplitude.all(0.5));
        if !DAMPED {
            // The eigenvalues are conjugate, so the matrix is `cos + i sin σx`.
            let Pack { re: cos, im: sin } = match self.uniform {
                Some([half, _]) => half + half,
                None => exponential.at::<false>(amplitude, half + half),
            };
            let [i_a, i_b] = [Pack { re: -a.im, im: a.re }, Pack { re: -b.im, im: b.re }];
            return (a.scale_add(cos, i_b.scale(sin)), b.scale_add(cos, i_a.scale(sin)));
        }
        let halves = match self.uniform {
            Some(halves) => halves,
            None => {
                [exponential.at::<true>(amplitude, half), exponential.at::<true>(-amplitude, half)]
            }
        };
        let (even, odd) = ((a + b) * halves[0], (a - b) * halves[1]);
        (even + odd, even - odd)
    }
}
