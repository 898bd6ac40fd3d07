//! Compiles the totals and the windings that a model's own observables read.

use std::sync::Arc;

use super_hydro_kernels::{Grid, StepInputs, Term, Threads};

use super::scalars::finite;
use super::term::Outline;
use crate::file::Formulas;
use crate::formula::{Expression, Folded, Formula, Measure};
use crate::key_error::KeyError;
use crate::value::Value;

pub(crate) struct Measures {
    pub integrands: Arc<[Term]>,
    /// The index that each of those has in the graph.
    pub totals: Vec<u8>,
    /// In the order of their components.
    pub circles: Vec<Circle>,
    /// The functions of time that the integrands read.
    inputs: Vec<Expression>,
}

pub(crate) struct Circle {
    pub index: u8,
    pub centre: [f64; 2],
    pub radius: f64,
    /// Counted from 0.
    pub component: usize,
}

impl Measures {
    /// The integrands are checked at the time `now`.
    pub(super) fn new(
        formulas: &Formulas,
        folded: &Folded,
        grid: &Grid,
        circles: Vec<Circle>,
        now: f64,
        threads: &Threads,
    ) -> Result<Measures, KeyError> {
        let (mut integrands, mut totals, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, measure) in formulas.measures() {
            let Measure::Total(formula) = measure else { continue };
            let whole = folded.expression(formula);
            let outline = Outline::new(&formula.key, whole.clone(), whole, grid, &mut inputs)?;
            integrands.push(outline.term(grid, now, threads)?);
            totals.push(index);
        }
        Ok(Measures { integrands: integrands.into(), totals, circles, inputs })
    }

    pub fn inputs_at(&self, time: f64) -> StepInputs {
        let mut step_inputs = StepInputs::default();
        for (value, input) in step_inputs.inputs.iter_mut().zip(&self.inputs) {
            *value = input.at(time, &mut Vec::new());
        }
        step_inputs
    }
}

/// It fails for a circle that could not be measured.
pub(super) fn circles(
    formulas: &Formulas,
    folded: &Folded,
    grid: &Grid,
) -> Result<Vec<Circle>, KeyError> {
    let mut circles = Vec::new();
    for (index, measure) in formulas.measures() {
        let Measure::Winding { circle: [x, y, radius], component } = measure else { continue };
        circles.push(Circle {
            index,
            centre: [finite(folded, x)?, finite(folded, y)?],
            radius: radius_on(grid, folded, radius)?,
            component: component_among(formulas.components.len(), folded, component)?,
        });
    }
    circles.sort_by_key(|circle| circle.component);
    Ok(circles)
}

fn radius_on(grid: &Grid, folded: &Folded, formula: &Formula) -> Result<f64, KeyError> {
    let radius = finite(folded, formula)?;
    let longest = (grid.nx as f64 * grid.dx).min(grid.ny as f64 * grid.dy) / 2.0;
    if radius > 0.0 && radius <= longest {
        // A smaller circle could have all its points on one node.
        return Ok(radius.max(grid.dx).max(grid.dy));
    }
    let [radius, longest] = [radius, longest].map(Value::from);
    let problem = format!(
        "the radius of winding(…) is {radius}. It must be above 0, and at most half the box, which \
         is {longest}."
    );
    Err(KeyError::new(&formula.key, problem))
}

fn component_among(count: usize, folded: &Folded, formula: &Formula) -> Result<usize, KeyError> {
    let number = folded.value(formula);
    if number.fract() == 0.0 && (1.0..=count as f64).contains(&number) {
        return Ok(number as usize - 1);
    }
    let number = Value::from(number);
    let problem =
        format!("winding(…) reads component {number}. Give a whole number from 1 to {count}.");
    Err(KeyError::new(&formula.key, problem))
}
