//! The order of accuracy in time, as the substeps that make up a step.
//!
//! Second order is the symmetric splitting of G. Strang, SIAM J. Numer. Anal. 5, 506 (1968). Five
//! such steps make the composition of M. Suzuki, Phys. Lett. A 146, 319 (1990).

use std::f64::consts::TAU;

use num_complex::Complex64;

/// Suzuki's weight `1 / (4 - 4^(1/3))`. Five substeps have a far smaller error than the least, three.
const OUTER: f64 = 0.414_490_771_794_375_7;
const MIDDLE: f64 = 1.0 - 4.0 * OUTER;

/// The first three local and kinetic steps of [`Order::Fourth`]. The conditions of fourth order fix
/// the two long numbers. The others are a least-squares fit, which `docs/method.md` describes.
const LOCAL: [f64; 3] = [0.1882, 0.323, -0.137_885_920_524_609_46];
const KINETIC: [f64; 3] = [0.078, 0.182_901_147_150_165_26, -0.0344];

/// The power of `dt` in the error, and how it is reached. Both splittings of fourth order go
/// backwards for a part of each step, so nothing may dissipate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    /// One Strang step.
    #[default]
    Second,
    /// Seven local steps between kinetic ones. Each must be exact, so it takes no rotation, coupling
    /// or spin.
    Fourth,
    /// Five Strang steps, each of which need only be symmetric.
    FourthByComposition,
}

impl Order {
    pub fn power(self) -> u8 {
        if self == Order::Second { 2 } else { 4 }
    }

    /// The length of each local step, in steps. There is an odd number of them.
    pub fn substeps(self) -> &'static [f64] {
        match self {
            Order::Second => &[1.0],
            Order::Fourth => {
                &const {
                    let [a, b, c] = LOCAL;
                    [a, b, c, 1.0 - 2.0 * (a + b + c), c, b, a]
                }
            }
            Order::FourthByComposition => &[OUTER, OUTER, MIDDLE, OUTER, OUTER],
        }
    }

    /// The length of the kinetic step before each local one. The first also ends the step.
    fn kinetic_steps(self) -> &'static [f64] {
        match self {
            Order::Second => &[0.5],
            Order::Fourth => {
                &const {
                    let [a, b, c] = KINETIC;
                    let middle = 0.5 - (a + b + c);
                    [a, b, c, middle, middle, c, b]
                }
            }
            Order::FourthByComposition => {
                &[OUTER / 2.0, OUTER, (OUTER + MIDDLE) / 2.0, (OUTER + MIDDLE) / 2.0, OUTER]
            }
        }
    }

    /// The first substep that is as long as this one, which is counted from the start of any step.
    pub(crate) fn first_like(self, number: usize) -> usize {
        let all = self.substeps();
        all.iter().take_while(|&&length| length != all[number % all.len()]).count()
    }

    /// The kinetic step that opens a step, and closes it.
    pub(crate) fn outermost(self) -> f64 {
        self.kinetic_steps()[0]
    }

    /// The kinetic step between the substep with this `number` and the one before it.
    pub(crate) fn between(self, number: usize) -> f64 {
        match number % self.substeps().len() {
            0 => 2.0 * self.outermost(),
            index => self.kinetic_steps()[index],
        }
    }

    /// The instants at which one step takes its inputs, as fractions of it.
    pub fn instants(self) -> impl Iterator<Item = f64> {
        self.kinetic_steps().iter().scan(0.0, |instant, length| {
            *instant += length;
            Some(*instant)
        })
    }

    /// How strongly the local steps drive what turns so many whole times in one step. The true
    /// equation gives 0, and a Strang step gives 1.
    pub fn resonance(self, turns: u8) -> f64 {
        let phase = |instant| TAU * f64::from(turns) * instant;
        let each = self.instants().zip(self.substeps());
        each.map(|(instant, length)| Complex64::cis(phase(instant)) * length)
            .sum::<Complex64>()
            .norm()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A symmetric splitting is of fourth order if these three sums have their continuous values.
    #[test]
    fn both_splittings_meet_the_conditions_of_fourth_order() {
        for order in [Order::Fourth, Order::FourthByComposition] {
            let steps: Vec<_> = order.instants().zip(order.substeps()).collect();
            let moment = |power| steps.iter().map(|(at, b)| *b * at.powi(power)).sum::<f64>();
            let pairs = steps.iter().flat_map(|later| steps.iter().map(move |own| (own, later)));
            let ordered = pairs.enumerate().filter(|(at, _)| at % steps.len() < at / steps.len());
            let double: f64 = ordered.map(|(_, ((c, b), (d, a)))| *a * *b * (d - c)).sum();
            for (sum, exact) in [(moment(0), 1.0), (moment(2), 1.0 / 3.0), (double, 1.0 / 6.0)] {
                assert!((sum - exact).abs() < 1e-15, "{order:?}: {sum} for {exact}");
            }
            for (own, mirrored) in steps.iter().zip(steps.iter().rev()) {
                assert!((own.0 + mirrored.0 - 1.0).abs() < 1e-15 && own.1 == mirrored.1);
            }
        }
    }
}
