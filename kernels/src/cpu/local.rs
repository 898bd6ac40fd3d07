//! What acts in position space: potentials, fingers, interaction and coupling.

use num_complex::Complex64;

use super::fingers::Fingers;
use super::lanes::Lanes;
use super::math::{self, Exponential};
use super::pack::Pack;
use super::program::{Program, Register, STRETCH, Stretch};
use crate::MAX_COMPONENTS;
use crate::device::{Part, PerComponent};
use crate::equation::{Drive, Terms};
use crate::error::Result;
use crate::grid::{Axis, Grid};

/// [`Terms`], ready to run: a potential for each component, then the coupling's amplitude and phase.
pub(super) struct Programs<V> {
    programs: Vec<Program<V>>,
}

impl<V: Lanes> Programs<V> {
    pub fn none() -> Self {
        Programs { programs: Vec::new() }
    }

    pub fn new(like: V, terms: &Terms, grid: &Grid) -> Result<Self> {
        let coupling = terms.coupling.iter().flat_map(|link| [&link.amplitude, &link.phase]);
        let programs = terms.potentials.iter().chain(coupling);
        let programs = programs.map(|term| Program::new(like, term, grid));
        Ok(Programs { programs: programs.collect::<Result<_>>()? })
    }

    pub fn registers(&self, like: V) -> Registers<V> {
        let blank = [like; STRETCH];
        let of_program = |program: &Program<V>| vec![blank; program.registers()];
        Registers {
            programs: self.programs.iter().map(of_program).collect(),
            with_fingers: [blank; MAX_COMPONENTS],
        }
    }
}

/// One thread's room to evaluate the terms.
pub(super) struct Registers<V> {
    programs: Vec<Vec<Register<V>>>,
    with_fingers: [Register<V>; MAX_COMPONENTS],
}

/// The terms on one stretch. Those that the equation lacks are empty.
struct Values<'a, V> {
    /// With the fingers.
    potentials: [&'a [V]; MAX_COMPONENTS],
    bare_potentials: [&'a [V]; MAX_COMPONENTS],
    amplitude: &'a [V],
    phase: &'a [V],
}

/// Everything that acts in position space at one instant.
pub(super) struct Local<'a, V> {
    pub programs: &'a Programs<V>,
    pub fingers: &'a Fingers<V>,
    pub drive: &'a Drive,
}

/// `exp(exponent U)` and the gains of one step.
#[derive(Clone, Copy)]
pub(super) struct Propagator {
    pub exponent: Complex64,
    pub gains: PerComponent,
}

impl<V: Lanes> Local<'_, V> {
    fn prepare(&self, registers: &mut Registers<V>) {
        for (program, registers) in self.programs.programs.iter().zip(&mut registers.programs) {
            program.prepare(&self.drive.inputs, registers);
        }
    }

    #[inline(always)]
    fn values<'a>(
        &'a self,
        at: Stretch,
        components: usize,
        registers: &'a mut Registers<V>,
    ) -> Values<'a, V> {
        let mut results: [&[V]; MAX_COMPONENTS + 2] = Default::default();
        let programs = self.programs.programs.iter().zip(&mut registers.programs);
        for (result, (program, registers)) in results.iter_mut().zip(programs) {
            *result = program.run(at, registers);
        }
        let [first, second, amplitude, phase] = results;
        let mut potentials = [first, second];
        for (potential, sum) in potentials[..components].iter_mut().zip(&mut registers.with_fingers)
        {
            *potential = self.fingers.add(at, potential, sum);
        }
        Values { potentials, bare_potentials: [first, second], amplitude, phase }
    }

    /// Takes the local step on one strip, and returns each component's `Σ|ψ|²` after it.
    pub fn step(
        &self,
        propagator: Propagator,
        (axis, strip): (Axis, usize),
        lines: &mut [&mut [Pack<V>]],
        registers: &mut Registers<V>,
    ) -> PerComponent {
        self.prepare(registers);
        let (length, damped) = (lines[0].len(), propagator.exponent.re != 0.0);
        let mixer = self.programs.programs.get(MAX_COMPONENTS).map(|amplitude| {
            Mixer::new(propagator.exponent / 2.0, amplitude.uniform(&self.drive.inputs))
        });
        let g = self.drive.interaction;
        let mut totals = PerComponent::default();
        lines[0][0].re.vectorized(
            #[inline(always)]
            || {
                for start in (0..length).step_by(STRETCH) {
                    let at = Stretch { axis, strip, start, length: STRETCH.min(length - start) };
                    let values = self.values(at, lines.len(), registers);
                    let range = start..start + at.length;
                    let sums = match (&mut *lines, damped) {
                        ([psi], false) => one::<V, false>(&mut psi[range], &values, g, propagator),
                        ([psi], true) => one::<V, true>(&mut psi[range], &values, g, propagator),
                        ([a, b], _) => {
                            let pair = [&mut a[range.clone()], &mut b[range]];
                            two(pair, &values, g, propagator, mixer.as_ref())
                        }
                        _ => unreachable!("a field has one or two components"),
                    };
                    totals = [totals[0] + sums[0], totals[1] + sums[1]];
                }
            },
        );
        totals
    }

    /// Replaces a strip along x by `part` applied to it.
    pub fn apply(
        &self,
        part: Part,
        strip: usize,
        lines: &mut [&mut [Pack<V>]],
        registers: &mut Registers<V>,
    ) {
        self.prepare(registers);
        let (like, length, components) = (lines[0][0].re, lines[0].len(), lines.len());
        let has = |wanted| part == wanted || part == Part::All;
        like.vectorized(
            #[inline(always)]
            || {
                let zeros = [like.all(0.0); STRETCH];
                let mut fingers_alone = zeros;
                for start in (0..length).step_by(STRETCH) {
                    let length = STRETCH.min(length - start);
                    let at = Stretch { axis: Axis::X, strip, start, length };
                    let values = self.values(at, components, registers);
                    let potentials = match part {
                        Part::All => values.potentials,
                        Part::Potential => values.bare_potentials,
                        Part::Fingers => {
                            [self.fingers.add(at, &zeros[..length], &mut fingers_alone); 2]
                        }
                        Part::Interaction | Part::Coupling => [&zeros[..length]; 2],
                    };
                    for index in 0..length {
                        let psi = [lines[0][start + index], lines[components - 1][start + index]];
                        for (own, line) in lines.iter_mut().enumerate() {
                            let mut energy = potentials[own][index];
                            if has(Part::Interaction) {
                                for (psi, &g) in
                                    psi[..components].iter().zip(&self.drive.interaction[own])
                                {
                                    energy = psi.norm_sqr().mul_add(like.all(g), energy);
                                }
                            }
                            let mut result = psi[own].scale(energy);
                            if has(Part::Coupling) && !values.phase.is_empty() {
                                let link =
                                    math::cis(values.phase[index]).scale(values.amplitude[index]);
                                result = result
                                    + if own == 0 { psi[1] * link } else { psi[0].mul_conj(link) };
                            }
                            line[start + index] = result;
                        }
                    }
                }
            },
        );
    }
}

type Interaction = [[f64; MAX_COMPONENTS]; MAX_COMPONENTS];

#[inline(always)]
fn one<V: Lanes, const DAMPED: bool>(
    psi: &mut [Pack<V>],
    values: &Values<'_, V>,
    g: Interaction,
    Propagator { exponent, gains }: Propagator,
) -> PerComponent {
    let like = psi[0].re;
    let (exponential, g, gain) =
        (Exponential::new(like, exponent), like.all(g[0][0]), like.all(gains[0]));
    let mut sum = like.all(0.0);
    for (psi, &potential) in psi.iter_mut().zip(values.potentials[0]) {
        *psi = *psi * exponential.at::<DAMPED>(psi.norm_sqr().mul_add(g, potential), gain);
        sum += psi.norm_sqr();
    }
    [sum.reduce_sum().into(), 0.0]
}

#[inline(always)]
fn two<V: Lanes>(
    [first, second]: [&mut [Pack<V>]; 2],
    values: &Values<'_, V>,
    g: Interaction,
    Propagator { exponent, gains }: Propagator,
    mixer: Option<&Mixer>,
) -> PerComponent {
    let like = first[0].re;
    let (exponential, unit) = (Exponential::new(like, exponent), like.all(1.0));
    let (g_a, g_b) =
        ([like.all(g[0][0]), like.all(g[0][1])], [like.all(g[1][0]), like.all(g[1][1])]);
    let gains = [like.all(gains[0]), like.all(gains[1])];
    let mut sums = [like.all(0.0); 2];
    let potentials = values.potentials[0].iter().zip(values.potentials[1]);
    for (index, ((a, b), (&v_a, &v_b))) in first.iter_mut().zip(second).zip(potentials).enumerate()
    {
        let (mut pair, mut mix) = ([*a, *b], None);
        if let Some(mixer) = mixer {
            pair = mix.insert(mixer.at(values.amplitude[index], values.phase[index])).apply(pair);
        }
        let (n_a, n_b) = (pair[0].norm_sqr(), pair[1].norm_sqr());
        let u_a = n_a.mul_add(g_a[0], n_b.mul_add(g_a[1], v_a));
        let u_b = n_a.mul_add(g_b[0], n_b.mul_add(g_b[1], v_b));
        pair = if exponent.re == 0.0 {
            [
                pair[0] * exponential.at::<false>(u_a, unit),
                pair[1] * exponential.at::<false>(u_b, unit),
            ]
        } else {
            [
                pair[0] * exponential.at::<true>(u_a, unit),
                pair[1] * exponential.at::<true>(u_b, unit),
            ]
        };
        if let Some(mix) = &mix {
            pair = mix.apply(pair);
        }
        (*a, *b) = (pair[0].scale(gains[0]), pair[1].scale(gains[1]));
        sums = [sums[0] + a.norm_sqr(), sums[1] + b.norm_sqr()];
    }
    [sums[0].reduce_sum().into(), sums[1].reduce_sum().into()]
}

/// Makes `exp(exponent C)` from the coupling's amplitude and phase.
struct Mixer {
    exponent: Complex64,
    /// `cosh` and `sinh` of `exponent · amplitude`, where the amplitude is uniform.
    uniform: Option<(Complex64, Complex64)>,
}

/// A 2 by 2 matrix with equal diagonal entries.
struct Mix<V> {
    diagonal: Pack<V>,
    upper: Pack<V>,
    lower: Pack<V>,
}

impl Mixer {
    fn new(exponent: Complex64, amplitude: Option<f64>) -> Mixer {
        let angle = amplitude.map(|amplitude| exponent * amplitude);
        Mixer { exponent, uniform: angle.map(|angle| (angle.cosh(), angle.sinh())) }
    }

    #[inline(always)]
    fn at<V: Lanes>(&self, amplitude: V, phase: V) -> Mix<V> {
        let (cosh, sinh) = match self.uniform {
            Some((cosh, sinh)) => (Pack::all(phase, cosh), Pack::all(phase, sinh)),
            None => Exponential::new(phase, self.exponent).hyperbolic(amplitude),
        };
        let turn = math::cis(phase);
        Mix { diagonal: cosh, upper: sinh * turn, lower: sinh.mul_conj(turn) }
    }
}

impl<V: Lanes> Mix<V> {
    #[inline(always)]
    fn apply(&self, [a, b]: [Pack<V>; 2]) -> [Pack<V>; 2] {
        [self.diagonal * a + self.upper * b, self.diagonal * b + self.lower * a]
    }
}
