//! Uses walls and cooling on a running fluid. Each keeps the norm, and one that is refused changes nothing.
//!
//! Positions are fractions of the box, and a radius is a fraction of its shorter side. In three
//! dimensions each tool acts along the whole of z. The field stays on its device.

use serde::{Deserialize, Serialize};
use super_hydro_kernels::{Grid, Operand, Weight};

use super::Simulation;
use super::cooling::cool_everywhere;
use super::observe::observe;
use crate::error::Result;
use crate::fingers::FingerState;
use crate::tools::{self, Wall, Walls};

/// The obstacles that outlast a restart: walls, and touches that are down.
/// Recordings store them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Obstacles {
    walls: Vec<Wall>,
    fingers: Option<FingerState>,
}

impl Simulation {
    /// The grid as pictures see it: the xy plane. A line is as high as one of its cells is wide.
    pub fn drawn_grid(&self) -> Grid {
        let Grid { nx, ny, dx, dy, .. } = self.grid();
        Grid::new(&[nx, ny], &[dx, if self.is_line() { dx } else { dy }])
    }

    pub fn walls(&self) -> &[Wall] {
        self.equation.walls().strokes()
    }

    /// Draws a wall through `points`, and moves the fluid out of it. What leaves the box by one edge
    /// comes in at the other.
    pub fn draw_wall(&mut self, points: &[[f64; 2]], radius: f64) -> Result<()> {
        let (parts, grid) =
            (tools::wrapped(&tools::stroke(points, radius)?)?, self.equation.tool_grid());
        let first = self.equation.walls().with(&parts[0], &grid)?;
        self.build_walls(parts[1..].iter().try_fold(first, |walls, part| walls.with(part, &grid))?)
    }

    /// Erases the drawn walls along a path, which wraps as a wall does. The fluid flows in by itself.
    pub fn erase_walls(&mut self, points: &[[f64; 2]], radius: f64) -> Result<()> {
        let path = tools::stroke(points, radius)?;
        self.erase(&self.equation.walls().periodic_erasers(&path, &self.equation.tool_grid())?)
    }

    /// As [`Simulation::erase_walls`], but nothing reaches across an edge. Old recordings erase so.
    pub fn erase_walls_in_box(&mut self, points: &[[f64; 2]], radius: f64) -> Result<()> {
        self.erase(&[tools::stroke(points, radius)?])
    }

    fn erase(&mut self, erasers: &[Wall]) -> Result<()> {
        let left = self.equation.walls().without(erasers, &self.equation.tool_grid())?;
        left.map_or(Ok(()), |walls| self.set_walls(walls).map(drop))
    }

    pub fn clear_walls(&mut self) -> Result<()> {
        if self.walls().is_empty() { Ok(()) } else { self.set_walls(Walls::default()).map(drop) }
    }

    /// Damps the sound in a spot. The energy falls or, where there is none to take, nothing changes.
    pub fn cool(&mut self, at: [f64; 2], radius: f64) -> Result<()> {
        let (grid, at, radius) =
            (self.equation.tool_grid(), tools::position(at)?, tools::radius(radius)?);
        if self.equation.compiled.formulas().is_frozen {
            return Ok(());
        }
        let cooled = self.cool_by_shares(|share| tools::spot(&grid, at, radius, share));
        self.solver().drop_kept()?;
        cooled
    }

    /// `weights` gives those of the warm field and of the cold one, for a share of the cooling.
    fn cool_by_shares(&mut self, weights: impl Fn(f64) -> [Weight; 2]) -> Result<()> {
        const WARM: usize = 0;
        const COLD: usize = 1;
        let (energy, step_inputs) = (observe(self)?.energy, self.step_inputs());
        // Both are kept now, so that a lack of memory changes nothing.
        self.solver().keep(WARM)?;
        self.solver().keep(COLD)?;
        cool_everywhere(&self.equation, &mut self.clocked, step_inputs)?;
        self.solver().keep(COLD)?;
        self.revision += 1;
        // The spot's rim costs energy, so a lesser share can gain where the whole does not.
        for share in [1.0, 0.3] {
            let [warm, cold] = weights(share);
            self.solver().combine(&[(Operand::Kept(WARM), warm), (Operand::Kept(COLD), cold)])?;
            if observe(self)?.energy < energy {
                return Ok(());
            }
        }
        Ok(self.solver().load_kept(WARM)?)
    }

    pub fn obstacles(&self) -> Obstacles {
        let is_touched = self.fingers.views().any(|finger| finger.touch.is_some());
        Obstacles { walls: self.walls().into(), fingers: is_touched.then(|| self.fingers.state()) }
    }

    /// Gives a new simulation the obstacles that another had just after a restart.
    pub fn place_obstacles(&mut self, obstacles: &Obstacles) -> Result<()> {
        obstacles.fingers.iter().for_each(|state| self.fingers.set_state(state));
        self.build_walls(Walls::of(&obstacles.walls, &self.equation.tool_grid())?)
    }

    /// Changes the potential alone, and gives the walls that there were.
    pub(super) fn set_walls(&mut self, walls: Walls) -> Result<Walls> {
        let (earlier, terms) = self.equation.replace_walls(walls, self.clocked.time())?;
        self.clocked.solver.set_terms(&terms)?;
        self.revision += 1;
        Ok(earlier)
    }

    /// Multiplies the field by `weight`, and scales it back to the norms that it had.
    pub(super) fn multiply(&mut self, weight: Weight) -> Result<()> {
        self.revision += 1;
        Ok(self.solver().combine(&[(Operand::Present, weight)])?)
    }

    pub(super) fn build_walls(&mut self, walls: Walls) -> Result<()> {
        if walls.strokes() == self.walls() {
            return Ok(());
        }
        let earlier = self.set_walls(walls)?;
        self.equation.walls().thinning(&earlier).map_or(Ok(()), |weight| self.multiply(weight))
    }
}
