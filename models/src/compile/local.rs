//! What acts in position space: potentials, typed interactions, loss, sources, couplings and
//! reservoirs. A term that comes to 0 is left out.

use super_hydro_kernels::{
    ComponentTerms, Coupling, Grid, Groups, Polar, Profile, Term, Terms, Threads,
};

use super::term::{Outline, less_offset};
use crate::file::Formulas;
use crate::formula::{Expression, Folded, Formula, Uses};
use crate::key_error::KeyError;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Local {
    /// Each of these four has an entry for each component.
    pub(super) potentials: Vec<Outline>,
    pub(super) interactions: Vec<Option<Outline>>,
    pub(super) losses: Vec<Option<Outline>>,
    /// Amplitude and phase, as for a coupling.
    pub(super) sources: Vec<Option<[Outline; 2]>>,
    pub(super) couplings: Vec<([usize; 2], [Outline; 2])>,
    pub has_spin: bool,
    /// One for each reservoir.
    pub(super) rates: Vec<Outline>,
    /// The functions of time that the terms read.
    pub(super) inputs: Vec<Expression>,
    /// The potentials and the couplings read the first so many.
    pub(super) linear_inputs: usize,
}

struct Outliner<'a> {
    folded: &'a Folded,
    grid: &'a Grid,
    inputs: Vec<Expression>,
}

impl Outliner<'_> {
    fn term(&mut self, formula: &Formula) -> Result<Outline, KeyError> {
        let expression = self.folded.expression(formula);
        Outline::new(&formula.key, expression.clone(), expression, self.grid, &mut self.inputs)
    }

    fn unless_zero(&mut self, formula: Option<&Formula>) -> Result<Option<Outline>, KeyError> {
        let formula = formula.filter(|formula| self.folded.value(formula) != 0.0);
        formula.map(|formula| self.term(formula)).transpose()
    }

    /// Whole turns come out of a static phase, and out of one that `turns_with_time`.
    fn polar(
        &mut self,
        value: Option<&[Formula; 2]>,
        turns_with_time: bool,
    ) -> Result<Option<[Outline; 2]>, KeyError> {
        let Some([amplitude, phase]) = value else { return Ok(None) };
        let Some(amplitude) = self.unless_zero(Some(amplitude))? else { return Ok(None) };
        let angle = self.folded.expression(phase);
        let wraps = turns_with_time || !angle.depends_on(Uses::TIME);
        let arranged = if wraps { angle.wrapped() } else { angle.clone() };
        Ok(Some([
            amplitude,
            Outline::new(&phase.key, angle, arranged, self.grid, &mut self.inputs)?,
        ]))
    }
}

impl Local {
    pub(super) fn new(
        formulas: &Formulas,
        folded: &Folded,
        grid: &Grid,
    ) -> Result<Local, KeyError> {
        let mut outliner = Outliner { folded, grid, inputs: Vec::new() };
        let potentials = formulas.components.iter().map(|one| outliner.term(&one.potential));
        let potentials = potentials.collect::<Result<_, _>>()?;
        let mut couplings = Vec::new();
        for coupling in &formulas.couplings {
            let value = outliner.polar(Some(&coupling.value), false)?;
            couplings.extend(value.map(|value| (coupling.between, value)));
        }
        let linear_inputs = outliner.inputs.len();
        let (mut interactions, mut losses, mut sources) = (Vec::new(), Vec::new(), Vec::new());
        for one in &formulas.components {
            interactions.push(outliner.unless_zero(one.interaction.as_ref())?);
            losses.push(outliner.unless_zero(one.loss.as_ref())?);
            sources.push(outliner.polar(one.source.as_ref(), true)?);
        }
        let rates = formulas.reservoirs.iter().map(|one| outliner.term(&one.rate));
        let rates = rates.collect::<Result<_, _>>()?;
        let inputs = outliner.inputs;
        Ok(Local {
            potentials,
            interactions,
            losses,
            sources,
            couplings,
            has_spin: formulas.spin.is_some(),
            rates,
            inputs,
            linear_inputs,
        })
    }

    pub fn is_coupled(&self) -> bool {
        !self.couplings.is_empty()
    }

    pub(super) fn groups(&self) -> Groups {
        let by_spin = (1..self.potentials.len()).filter(|_| self.has_spin).map(|a| [0, a]);
        Groups::linked_by(self.couplings.iter().map(|(between, _)| *between).chain(by_spin))
    }

    pub(super) fn has_source(&self) -> bool {
        self.sources.iter().any(Option::is_some)
    }

    /// The first loss, source or reservoir's rate.
    pub(super) fn first_open(&self) -> Option<&Outline> {
        let sources = self.sources.iter().flatten().map(|[amplitude, _]| amplitude);
        self.losses.iter().flatten().chain(sources).chain(&self.rates).next()
    }

    /// The terms that may read densities and reservoirs.
    pub(super) fn of_state(&self) -> impl Iterator<Item = &Outline> {
        self.interactions.iter().chain(&self.losses).flatten().chain(&self.rates)
    }

    /// The amplitude and the phase of each coupling and source.
    pub(super) fn polar(&self) -> impl Iterator<Item = &[Outline; 2]> {
        self.couplings.iter().map(|(_, value)| value).chain(self.sources.iter().flatten())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Outline> {
        self.potentials.iter().chain(self.of_state()).chain(self.polar().flatten())
    }

    /// Each potential is less its offset. `built` may hold its values on the whole grid already.
    pub(super) fn terms(
        &self,
        grid: &Grid,
        offsets: &[f64],
        now: f64,
        mut built: Vec<Option<Vec<f64>>>,
        threads: &Threads,
    ) -> Result<Terms, KeyError> {
        let build = |outline: &Outline| outline.term(grid, now, threads);
        let polar = |[amplitude, phase]: &[Outline; 2]| {
            Ok::<_, KeyError>(Polar { amplitude: build(amplitude)?, phase: build(phase)? })
        };
        let mut components = Vec::new();
        for (index, potential) in self.potentials.iter().enumerate() {
            let potential = match built.get_mut(index).and_then(Option::take) {
                Some(values) => Term::table(Profile::over_xy(values)),
                None => build(potential)?,
            };
            components.push(ComponentTerms {
                potential: less_offset(potential, offsets.get(index).copied().unwrap_or(0.0)),
                interaction: self.interactions[index].as_ref().map(build).transpose()?,
                loss: self.losses[index].as_ref().map(build).transpose()?,
                source: self.sources[index].as_ref().map(polar).transpose()?,
            });
        }
        let coupling = |(between, value): &(_, _)| {
            polar(value).map(|value| Coupling { between: *between, value })
        };
        Ok(Terms {
            components,
            couplings: self.couplings.iter().map(coupling).collect::<Result<_, _>>()?,
            has_spin: self.has_spin,
            reservoirs: self.rates.iter().map(build).collect::<Result<_, _>>()?,
        })
    }
}
