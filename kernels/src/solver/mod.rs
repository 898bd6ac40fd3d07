//! The crate's interface to one field. It checks each request, and hands it to the module that
//! carries it out.

mod copies;
mod edit;
mod observe;
mod transfer;

pub use self::copies::CopyState;
pub use self::edit::{Operand, Weight};
use crate::backend::Backend;
use crate::dynamics::Dynamics;
use crate::error::{Result, require};
use crate::evolve::bath::{self, Part};
use crate::evolve::{SavedState, Stepper};
use crate::grid::Grid;
use crate::inputs::StepInputs;
use crate::local::Beams;
use crate::operators::{Operators, Sequence};
use crate::order::Order;
use crate::precision::Precision;
use crate::program::Buffer;
use crate::terms::{Terms, check_open};
use crate::units::Units;

/// A field and the equation that moves it, by the split-step Fourier method.
///
/// The field stays in mid-step between calls, and is observed on a copy at the present whole step.
/// So neither the lengths of the batches nor the observations change one bit of the result.
pub struct Solver {
    pub(crate) operators: Operators,
    stepper: Stepper,
    /// Which of [`Operand::Kept`] hold a field.
    kept: [bool; 2],
}

impl Solver {
    /// A solver with an empty field and no terms. It has one component for each dispersion.
    pub fn new(
        backend: &Backend,
        grid: Grid,
        precision: Precision,
        dynamics: Dynamics,
    ) -> Result<Solver> {
        Solver::stored_on(backend, [grid; 2], precision, dynamics)
    }

    fn stored_on(
        backend: &Backend,
        [grid, stored]: [Grid; 2],
        precision: Precision,
        dynamics: Dynamics,
    ) -> Result<Solver> {
        require(grid.is_valid(), || {
            "a grid needs 1 to 3 dimensions, each with nodes and a positive spacing".into()
        })?;
        dynamics.check(&grid)?;
        let device = backend.device(stored.sides(), precision)?;
        let operators = Operators::new(device, [grid, stored], precision, dynamics)?;
        let mut solver = Solver { operators, stepper: Stepper::default(), kept: [false; 2] };
        solver.stepper.start(&mut solver.operators)?;
        Ok(solver)
    }

    pub fn grid(&self) -> &Grid {
        &self.operators.grid
    }

    pub fn precision(&self) -> Precision {
        self.operators.precision
    }

    pub fn components(&self) -> usize {
        self.operators.components()
    }

    pub fn dynamics(&self) -> &Dynamics {
        self.operators.dynamics()
    }

    /// Chooses whether to hold the norms that the field was loaded with. Components that couplings
    /// link share one. Each step rescales by the sums of the step before it.
    ///
    /// What is held follows loss and sources. So only cooling and rounding are undone.
    pub fn hold_norm(&mut self, is_held: bool) {
        self.stepper.hold(is_held);
    }

    /// Changes the time step or what acts in Fourier space, after it finishes the step under way.
    pub fn set_dynamics(&mut self, dynamics: Dynamics) -> Result<()> {
        if dynamics == *self.dynamics() {
            return Ok(());
        }
        dynamics.check(self.grid())?;
        require(dynamics.dispersions.len() == self.components(), || {
            "a solver cannot change its number of components".into()
        })?;
        if self.stepper.is_in_mid_step() {
            self.complete_step()?;
        }
        self.stepper.forget_cycle();
        self.operators.set_dynamics(dynamics)
    }

    /// Whether the units that it chose at its start keep the numbers of `dynamics` in range.
    pub fn suits(&self, dynamics: &Dynamics) -> bool {
        self.operators.units.is_near(Units::suiting(self.grid(), dynamics, self.precision()))
    }

    /// Changes what acts in position space, from the next step on. It frees the old tables first.
    ///
    /// The reservoirs keep their values, unless there is a new number of them other than none.
    pub fn set_terms(&mut self, terms: &Terms) -> Result<()> {
        terms.check(self.grid(), self.components())?;
        self.stepper.forget_cycle();
        self.operators.set_terms(terms)
    }

    /// Takes one step for each entry of `batch` or, at fourth order, for each set of
    /// [`Order::instants`]. A GPU may still be working when this returns.
    pub fn advance(&mut self, mut batch: &[StepInputs]) -> Result<()> {
        let substeps = self.dynamics().order.substeps().len();
        require(batch.len().is_multiple_of(substeps), || {
            format!("a step takes {substeps} sets of inputs")
        })?;
        if self.operators.terms().is_open {
            check_open(self.dynamics())?;
        }
        require(
            !self.operators.terms().is_split() || self.dynamics().order != Order::Fourth,
            || "couplings and spin reach fourth order only by composition".into(),
        )?;
        // Which program takes a step depends on that step alone, and not on its batch.
        while let Some(first) = batch.first() {
            let slots = Beams::slots_for(first);
            let is_alike = |step: &&[StepInputs]| Beams::slots_for(&step[0]) == slots;
            let steps = match self.grid().dimensions {
                3 => batch.chunks(substeps).take_while(is_alike).count(),
                _ => batch.len() / substeps,
            };
            let (alike, rest) = batch.split_at(steps * substeps);
            self.make_room_for_beams(first)?;
            self.stepper.advance(&mut self.operators, alike)?;
            batch = rest;
        }
        Ok(())
    }

    /// Gives the programs as many slots as the oblique beams of `inputs` need, which may be none.
    pub(crate) fn make_room_for_beams(&mut self, inputs: &StepInputs) -> Result<()> {
        let slots = Beams::slots_for(inputs);
        if slots == self.operators.beam_slots() {
            return Ok(());
        }
        require(slots == 0 || self.grid().dimensions == 3, || {
            "an oblique beam needs three dimensions".into()
        })?;
        self.stepper.forget_cycle();
        self.operators.set_beam_slots(slots)
    }

    /// Finishes the step under way in place, so that the next one starts from the exact norm.
    pub fn complete_step(&mut self) -> Result<()> {
        self.stepper.complete_step(&mut self.operators)
    }

    /// Finishes the step under way, and holds the norms that each component then has.
    pub fn restart(&mut self) -> Result<()> {
        self.complete_step()?;
        self.stepper.start(&mut self.operators)
    }

    /// Removes the modes beyond the cut-off of the bath, if there is one.
    pub fn project(&mut self) -> Result<()> {
        if self.dynamics().bath.is_none_or(|bath| bath.cutoff.is_none()) {
            return Ok(());
        }
        self.complete_step()?;
        let (operators, mut sequence) = (&mut self.operators, Sequence::default());
        bath::push_kinetic(operators, &mut sequence, Part::Nothing, [Buffer::STATE; 2])?;
        operators.run(&sequence, &[])?;
        self.stepper.start(operators)
    }

    /// Waits for the steps under way, and tells whether the field is still finite. It costs no pass.
    pub fn is_finite(&mut self) -> Result<bool> {
        Ok(self.operators.device().norms()?.sums.iter().all(|sum| sum.is_finite()))
    }

    /// Copies the state out. It changes no bit of the run.
    pub fn save(&mut self) -> Result<SavedState> {
        SavedState::of(&self.stepper, &mut self.operators)
    }

    /// Carries on from `saved`. Set the grid and the dynamics that it was saved under first.
    pub fn restore(&mut self, saved: &SavedState) -> Result<()> {
        saved.restore(&mut self.stepper, &mut self.operators)
    }
}
