//! Density and current, from spectral derivatives.

use crate::device::{Boxes, Pass};
use crate::error::Result;
use crate::grid::Axis;
use crate::operators::{Factor, Operators, Sequence};
use crate::program::{Buffer, ComplexValue, Place};

/// Density and current, summed over components and averaged over boxes, indexed `[ix, iy, iz]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Flow {
    pub size: [usize; 3],
    pub density: Vec<f32>,
    /// `Re(conj(ψ) v ψ)` along two axes, where v is the dispersion's group velocity. It is 0 along an axis
    /// that the grid lacks.
    pub current: [Vec<f32>; 2],
}

pub(crate) fn flow(
    operators: &mut Operators,
    view: Buffer,
    axes: [Axis; 2],
    boxes: &Boxes,
) -> Result<Flow> {
    let (size, unit) = (boxes.size(), operators.multipliers().velocity_unit());
    let mut flow = Flow { size, density: Vec::new(), current: Default::default() };
    operators.device().allocate(Buffer::FLOW, 1)?;
    let grid = operators.grid;
    for (axis, current) in
        axes.into_iter().zip(&mut flow.current).filter(|(axis, _)| grid.axes().contains(axis))
    {
        let sequence = current_and_density(operators, view, axis)?;
        operators.run(&sequence, &[])?;
        let means = operators.device().means((Buffer::FLOW, 0), boxes)?;
        *current = means.iter().map(|mean| (f64::from(mean.re) * unit) as f32).collect();
        if axis == axes[0] {
            flow.density = means.iter().map(|mean| mean.im).collect();
        }
    }
    flow.current.iter_mut().for_each(|current| current.resize(size.iter().product(), 0.0));
    Ok(flow)
}

/// Leaves those two as the parts of one channel.
fn current_and_density(operators: &mut Operators, view: Buffer, axis: Axis) -> Result<Sequence> {
    let (mut sequence, velocity) = (Sequence::default(), Factor::Velocity(axis));
    let last = if operators.dynamics().is_separable() {
        Pass::reading(view).along(axis, operators.filter(velocity, axis)?)
    } else {
        operators.allocate(Buffer::WORK)?;
        operators.push_full_filter(&mut sequence, velocity, [view, Buffer::WORK])?;
        Pass { to: None, ..sequence.pop() }
    };
    let program = operators.program(("current", view.0), |local| {
        let (builder, components) = (local.builder, local.components());
        let (psi, moving) = (builder.channels(view, components), builder.lines(components));
        let re = builder.total(psi.iter().zip(moving).map(|(psi, moving)| psi.dot(moving)));
        let im = builder.total(psi.iter().map(|psi| psi.norm_sqr()));
        builder.store(Place::Field(Buffer::FLOW, 0), ComplexValue { re, im });
    })?;
    sequence.push_with(last, &program);
    Ok(sequence)
}
