//! The things that can be done to a simulation between two steps.

use std::path::Path;

use serde::{Deserialize, Serialize};
use super_hydro_kernels::Grid;
use super_hydro_models::{Change, Error, Result, Simulation, analysis, io};

use super::{Text, Values};

/// Positions and radii are fractions of the box, so that each means the same on any grid.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Touch {
        touch: u64,
        at: [f64; 2],
        strength: f64,
    },
    Lift {
        touch: u64,
    },
    /// As a rewind does.
    LiftAll,
    Vortex {
        at: [f64; 2],
        charge: i32,
        partner: Option<[f64; 2]>,
    },
    Wall {
        points: Vec<[f64; 2]>,
        radius: f64,
    },
    Erase {
        points: Vec<[f64; 2]>,
        radius: f64,
    },
    ClearWalls,
    Cool {
        at: [f64; 2],
        radius: f64,
    },
    Set {
        values: Values,
    },
    Edit {
        model: Text,
    },
    /// A loaded state, and the grid that it was loaded on.
    Field {
        grid: [usize; 2],
        #[serde(with = "serde_bytes")]
        npy: Vec<u8>,
    },
}

impl Action {
    /// Does it. An edited model finds the files that it names in `folder`.
    pub fn apply(&self, simulation: &mut Simulation, folder: &Path) -> Result<Change> {
        match self {
            Action::Touch { touch, at, strength } => simulation.touch(*touch, *at, *strength)?,
            Action::Lift { touch } => simulation.lift(*touch),
            Action::LiftAll => simulation.lift_all(),
            Action::Vortex { at, charge, partner } => {
                simulation.place_vortex(*at, *charge, *partner)?
            }
            Action::Wall { points, radius } => simulation.draw_wall(points, *radius)?,
            Action::Erase { points, radius } => simulation.erase_walls(points, *radius)?,
            Action::ClearWalls => simulation.clear_walls()?,
            Action::Cool { at, radius } => simulation.cool(*at, *radius)?,
            Action::Set { values } => return simulation.set_many(values),
            Action::Edit { model } => return simulation.replace_model(&model.model(folder)?),
            Action::Field { grid: [nx, ny], npy } => {
                let (to, components) = (simulation.grid(), simulation.components());
                let from = Grid { nx: *nx, ny: *ny, ..to };
                // Each value takes a byte at least, which bounds a grid that a file claims.
                if from != to && !(1..=npy.len()).contains(&nx.saturating_mul(*ny)) {
                    return Err(Error::Input(format!("the field is not {nx} by {ny}.")));
                }
                let field = io::decode_npy(npy, &io::field_shape(components, from));
                simulation.load(&analysis::resampled(field.map_err(Error::Input)?, &from, &to))?;
            }
        }
        Ok(Change::Updated)
    }

    /// About how many bytes it holds on the heap.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Action::Wall { points, .. } | Action::Erase { points, .. } => size_of_val(&points[..]),
            Action::Set { values } => {
                size_of_val(&values[..]) + values.iter().map(|(name, _)| name.len()).sum::<usize>()
            }
            Action::Edit { model } => model.text.len(),
            Action::Field { npy, .. } => npy.len(),
            _ => 0,
        }
    }
}
