//! Terms whose tables are on a device, and whose values are in its units.

use std::borrow::Cow;

use super::quadrature::Quadrature;
use super::rescale;
use crate::error::Result;
use crate::grid::Grid;
use crate::precision::Precision;
use crate::program::TableId;
use crate::term::{Instruction, Profile, Term};
use crate::terms::{Groups, Polar, Terms};
use crate::units::Units;

/// A term in single precision is rescaled if one of its constants is beyond this, or its inverse.
const LARGE: f64 = 1e15;

pub(super) struct LoadedTerm {
    pub tables: Vec<TableId>,
    pub instructions: Vec<Instruction>,
}

pub(super) enum LoadedPhase {
    Angle(LoadedTerm),
    /// The cosine and sine of a small table, which spare each step their series.
    Tabulated([TableId; 2]),
}

pub(super) struct LoadedPolar {
    pub amplitude: LoadedTerm,
    pub phase: LoadedPhase,
}

pub(super) struct LoadedComponent {
    pub potential: LoadedTerm,
    pub interaction: Option<LoadedTerm>,
    pub loss: Option<LoadedTerm>,
    pub source: Option<LoadedPolar>,
}

pub(crate) struct LoadedTerms {
    pub(super) components: Vec<LoadedComponent>,
    pub(super) couplings: Vec<([usize; 2], LoadedPolar)>,
    pub(super) reservoirs: Vec<LoadedTerm>,
    pub(super) units: Units,
    pub(super) precision: Precision,
    /// There is none if no component has a typed interaction.
    pub quadrature: Option<Quadrature>,
    pub groups: Groups,
    pub is_open: bool,
    pub has_spin: bool,
}

struct Loader<'a> {
    grid: &'a Grid,
    units: Units,
    precision: Precision,
    load_table: &'a mut dyn FnMut(&Profile) -> Result<TableId>,
}

impl LoadedTerms {
    /// Whether the local step is itself split, round couplings or spin.
    pub fn is_split(&self) -> bool {
        self.has_spin || !self.couplings.is_empty()
    }

    /// `load_table` puts a table on the device.
    pub fn new(
        terms: &Terms,
        grid: &Grid,
        (units, precision): (Units, Precision),
        load_table: &mut dyn FnMut(&Profile) -> Result<TableId>,
    ) -> Result<LoadedTerms> {
        let mut loader = Loader { grid, units, precision, load_table };
        let (energy, frequency) = (units.energy, units.time.recip());
        let mut loaded = LoadedTerms {
            components: Vec::new(),
            couplings: Vec::new(),
            reservoirs: Vec::new(),
            units,
            precision,
            quadrature: Quadrature::suiting(terms.components.iter().flat_map(|c| &c.interaction)),
            groups: terms.groups(),
            is_open: terms.is_open(),
            has_spin: terms.has_spin,
        };
        for one in &terms.components {
            let interaction = one.interaction.as_ref().map(|term| loader.term(term, energy));
            let loss = one.loss.as_ref().map(|term| loader.term(term, frequency));
            loaded.components.push(LoadedComponent {
                potential: loader.term(&one.potential, energy)?,
                interaction: interaction.transpose()?,
                loss: loss.transpose()?,
                source: one.source.as_ref().map(|source| loader.polar(source)).transpose()?,
            });
        }
        for coupling in &terms.couplings {
            loaded.couplings.push((coupling.between, loader.polar(&coupling.value)?));
        }
        for rate in &terms.reservoirs {
            loaded.reservoirs.push(loader.term(rate, frequency)?);
        }
        Ok(loaded)
    }

    pub fn is_coupled(&self) -> bool {
        !self.couplings.is_empty()
    }

    pub fn reservoirs(&self) -> usize {
        self.reservoirs.len()
    }
}

/// Terms that are only summed over the grid.
pub(crate) struct LoadedIntegrands(pub(super) Vec<LoadedTerm>);

impl LoadedIntegrands {
    pub fn new(
        terms: &[Term],
        grid: &Grid,
        (units, precision): (Units, Precision),
        load_table: &mut dyn FnMut(&Profile) -> Result<TableId>,
    ) -> Result<LoadedIntegrands> {
        let mut loader = Loader { grid, units, precision, load_table };
        terms.iter().map(|term| loader.term(term, 1.0)).collect::<Result<_>>().map(LoadedIntegrands)
    }
}

impl Loader<'_> {
    fn term(&mut self, term: &Term, unit: f64) -> Result<LoadedTerm> {
        let is_extreme = |instruction: &Instruction| match *instruction {
            Instruction::Constant(value) => {
                value != 0.0 && value.abs().max(1.0 / value.abs()) > LARGE
            }
            _ => false,
        };
        let has_extremes = term.reads_state() && term.instructions.iter().any(is_extreme);
        let rescales =
            self.units != Units::PHYSICAL || (self.precision == Precision::F32 && has_extremes);
        let term =
            if rescales { Cow::Owned(rescale::in_unit(term, unit)?) } else { Cow::Borrowed(term) };
        let tables = term.tables.iter().map(&mut *self.load_table).collect::<Result<_>>()?;
        Ok(LoadedTerm { tables, instructions: term.instructions.clone() })
    }

    fn polar(&mut self, Polar { amplitude, phase }: &Polar) -> Result<LoadedPolar> {
        let phase = match (&phase.instructions[..], &phase.tables[..]) {
            ([Instruction::Table(0)], [angles])
                if angles.values.len() < self.grid.points() || self.grid.dimensions == 1 =>
            {
                let [cos, sin] = [f64::cos, f64::sin].map(|function| {
                    let values = angles.values.iter().copied().map(function).collect();
                    (self.load_table)(&Profile { axes: angles.axes, values })
                });
                LoadedPhase::Tabulated([cos?, sin?])
            }
            _ => LoadedPhase::Angle(self.term(phase, 1.0)?),
        };
        Ok(LoadedPolar { amplitude: self.term(amplitude, self.units.energy)?, phase })
    }
}
