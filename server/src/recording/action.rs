//! The things that can be done to a simulation between two steps.

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Complex64, Grid};
use super_hydro_models::stages::{self, Begun};
use super_hydro_models::{Change, Error, Model, Pose, Result, Simulation, Value, analysis, io};

use super::text::Text;

pub type Values = Vec<(String, Value)>;

/// Positions and radii are fractions of the box, so that each means the same on any grid.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Touch {
        touch: u64,
        at: [f64; 2],
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pose: Option<Pose>,
        strength: f64,
    },
    Lift {
        touch: u64,
    },
    /// Lifts a touch, and takes it away if it has not begun to rise.
    CancelTouch {
        touch: u64,
    },
    /// As a rewind does.
    LiftAll,
    Vortex {
        at: [f64; 2],
        charge: i32,
        partner: Option<[f64; 2]>,
    },
    VortexRing {
        at: [f64; 3],
        direction: [f64; 3],
        radius: f64,
    },
    VortexLine {
        points: Vec<[f64; 3]>,
        closed: bool,
    },
    Soliton {
        x: f64,
        velocity: f64,
    },
    Wall {
        points: Vec<[f64; 2]>,
        radius: f64,
    },
    Erase {
        points: Vec<[f64; 2]>,
        radius: f64,
        /// Whether it reaches across the box's edges, as it did not in format 1.
        #[serde(default)]
        wraps: bool,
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
        /// The parameters that go back to their defaults.
        #[serde(default)]
        unset: Vec<String>,
    },
    /// The keys of a `[[stage]]`, which takes the place of those that are left.
    Stage {
        text: String,
    },
    /// The beginning of the model's next stage.
    NextStage,
    /// A loaded state, and the sides of the grid that it was loaded on.
    Field {
        grid: Vec<usize>,
        #[serde(with = "serde_bytes")]
        npy: Vec<u8>,
    },
    /// Likewise for a reservoir.
    Reservoir {
        name: String,
        grid: Vec<usize>,
        #[serde(with = "serde_bytes")]
        npy: Vec<u8>,
    },
}

impl Action {
    /// Does it. `read` gives the model of an edit.
    pub fn apply(
        &self,
        simulation: &mut Simulation,
        read: impl FnOnce(&Text) -> Result<Model>,
    ) -> Result<Change> {
        match self {
            Action::Touch { touch, at, pose, strength } => {
                simulation.touch_in_volume(*touch, *at, *pose, *strength)?
            }
            Action::Lift { touch } => simulation.lift(*touch),
            Action::CancelTouch { touch } => {
                simulation.lift(*touch);
                simulation.cancel_touch(*touch);
            }
            Action::LiftAll => simulation.lift_all(),
            Action::Vortex { at, charge, partner } => {
                simulation.place_vortex(*at, *charge, *partner)?
            }
            Action::VortexRing { at, direction, radius } => {
                simulation.launch_ring(*at, *direction, *radius)?
            }
            Action::VortexLine { points, closed } => {
                simulation.draw_vortex_line(points, *closed)?
            }
            Action::Soliton { x, velocity } => simulation.place_soliton(*x, *velocity)?,
            Action::Wall { points, radius } => simulation.draw_wall(points, *radius)?,
            Action::Erase { points, radius, wraps: true } => {
                simulation.erase_walls(points, *radius)?
            }
            Action::Erase { points, radius, .. } => {
                simulation.erase_walls_in_box(points, *radius)?
            }
            Action::ClearWalls => simulation.clear_walls()?,
            Action::Cool { at, radius } => simulation.cool(*at, *radius)?,
            Action::Set { values } => return simulation.set_many(values),
            Action::Edit { model, unset } => return simulation.edit_model(&read(model)?, unset),
            Action::Stage { .. } | Action::NextStage => _ = self.begin_stage(simulation)?,
            Action::Field { grid, npy } => {
                let (from, to) = (loaded_grid(grid, npy, simulation)?, simulation.grid());
                let field = io::decode_npy(npy, &io::field_shape(simulation.components(), from));
                simulation.load(&analysis::resampled(field.map_err(Error::Input)?, &from, &to)?)?;
            }
            Action::Reservoir { name, grid, npy } => {
                let index = reservoir_index(simulation, name)?;
                let (from, to) = (loaded_grid(grid, npy, simulation)?, simulation.grid());
                let values = io::decode_real_npy(npy, &io::field_shape(1, from));
                let values = values.map_err(Error::Input)?.into_iter().map(Complex64::from);
                let values = analysis::resampled(values.collect(), &from, &to)?;
                simulation.load_reservoir(index, &Vec::from_iter(values.iter().map(|z| z.re)))?;
            }
        }
        Ok(Change::Updated)
    }

    /// Begins a stage, if that is what it does.
    pub fn begin_stage(&self, simulation: &mut Simulation) -> Result<Option<Begun>> {
        let begun = match self {
            Action::Stage { text } => stages::begin_given(simulation, text, &mut |_| true),
            // In a replay with other values, the stage before it may not have ended.
            Action::NextStage if stages::is_due(simulation) => {
                stages::begin_next(simulation, &mut |_| true)
            }
            _ => return Ok(None),
        };
        begun.map(Some)
    }

    pub fn is_flight(&self) -> bool {
        matches!(self, Action::Stage { text } if stages::is_flight(text))
    }

    /// Moves its positions to the nearest in the box, which is what they meant in format 1.
    pub(super) fn clamp_to_box(&mut self) {
        let positions: Vec<&mut [f64; 2]> = match self {
            Action::Vortex { at, partner, .. } => [at].into_iter().chain(partner).collect(),
            Action::Wall { points, .. } | Action::Erase { points, .. } => {
                points.iter_mut().collect()
            }
            Action::Cool { at, .. } => vec![at],
            _ => Vec::new(),
        };
        positions.into_iter().flatten().for_each(|part| *part = part.clamp(0.0, 1.0));
    }

    /// Whether it is a stir or the use of a tool, which nobody could do just so again.
    pub(super) fn is_gesture(&self) -> bool {
        use Action::*;
        !matches!(self, Lift { .. } | CancelTouch { .. } | LiftAll | Set { .. } | NextStage)
    }

    /// About how many bytes it holds on the heap.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Action::Wall { points, .. } | Action::Erase { points, .. } => size_of_val(&points[..]),
            Action::VortexLine { points, .. } => size_of_val(&points[..]),
            Action::Set { values } => {
                size_of_val(&values[..]) + values.iter().map(|(name, _)| name.len()).sum::<usize>()
            }
            Action::Edit { model, .. } => model.text.len(),
            Action::Stage { text } => text.len(),
            Action::Field { npy, .. } | Action::Reservoir { npy, .. } => npy.len(),
            _ => 0,
        }
    }
}

/// The simulation's grid, with the `sides` that `npy` was loaded on.
fn loaded_grid(sides: &[usize], npy: &[u8], simulation: &Simulation) -> Result<Grid> {
    let to = simulation.grid();
    let [nx, ny, nz] = Grid::new(sides, &[]).sides();
    let from = Grid { nx, ny, nz, ..to };
    // Each value takes a byte at least, which bounds a grid that a file claims.
    let points = sides.iter().fold(1usize, |points, side| points.saturating_mul(*side));
    if from == to || (1..=npy.len()).contains(&points) && sides.len() == to.dimensions {
        return Ok(from);
    }
    Err(Error::Input(format!("the array is not of a grid of {sides:?} that can become {to}.")))
}

pub fn reservoir_index(simulation: &Simulation, name: &str) -> Result<usize> {
    let names = simulation.reservoir_names();
    names.iter().position(|known| known == name).ok_or_else(|| {
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        Error::Input(format!("The model has no reservoir {name:?}. It has {known}."))
    })
}
