//! A solver's state, to be carried on from without changing one bit.

use std::f64::consts::TAU;

use num_complex::Complex64;
use serde::{Deserialize, Serialize};

use crate::device::{PerComponent, Slot, Spectral};
use crate::error::{Result, require};
use crate::grid::Axis;
use crate::solver::Solver;

/// Where a field stands in its step. Checkpoints store this, so its fields are part of their format.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    stages: u64,
    mid_step: bool,
    /// The sums of the density that are held, and those that the last step left.
    targets: PerComponent,
    sums: PerComponent,
}

/// A field that may be in mid-step. Its meaning does not depend on the back end.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedState {
    pub progress: Progress,
    /// `[component, ix, iy]`. In single precision each value is exactly an `f32`.
    pub values: Vec<Complex64>,
}

impl Solver {
    /// Copies the state out. It changes no bit of the run.
    pub fn save(&mut self) -> Result<SavedState> {
        let progress = Progress {
            stages: self.steps,
            mid_step: self.mid_step,
            targets: self.local.targets,
            sums: self.device.sums()?,
        };
        let mut values = self.device.download(Slot::State)?;
        if self.rests_transformed() {
            let places = self.modes_along_x()?;
            let mut rows = vec![0; places.len()];
            places.iter().enumerate().for_each(|(row, mode)| rows[*mode] = row);
            values = self.gather_rows(&values, &rows);
        }
        Ok(SavedState { progress, values })
    }

    /// Carries on from `saved`. Set the grid and the dynamics that it was saved under first.
    pub fn restore(&mut self, saved: &SavedState) -> Result<()> {
        let expected = self.components() * self.grid.points();
        require(saved.values.len() == expected, || {
            format!("the state has {} values, and the grid needs {expected}", saved.values.len())
        })?;
        let Progress { stages, mid_step, targets, sums } = saved.progress;
        require(stages < 1 << 62 && (stages > 0 || !mid_step), || {
            format!("a state cannot be at stage {stages} and where this one says it is")
        })?;
        (self.steps, self.mid_step, self.local.targets) = (stages, mid_step, targets);
        self.view_is_current = false;
        if self.rests_transformed() {
            let modes = self.modes_along_x()?;
            self.device.upload(Slot::State, &self.gather_rows(&saved.values, &modes))?;
        } else {
            self.device.upload(Slot::State, &saved.values)?;
        }
        self.device.set_sums(sums)
    }

    /// The mode that the device's forward transform leaves in each row. That order is the device's
    /// own, so it is read from the transform of a spike at the second node, `exp(-2πi mode/Nx)`.
    fn modes_along_x(&mut self) -> Result<Vec<usize>> {
        let (nx, ny) = (self.grid.nx, self.grid.ny);
        let mut spike = vec![Complex64::ZERO; self.components() * nx * ny];
        spike[1 % nx * ny] = Complex64::ONE;
        self.device.upload(Slot::Work, &spike)?;
        self.transform(Axis::X, Spectral::Forward, Slot::Work, Slot::Work)?;
        let waves = self.device.download(Slot::Work)?;
        let mode = |wave: Complex64| (-wave.arg() / TAU * nx as f64).round().rem_euclid(nx as f64);
        Ok((0..nx).map(|row| mode(waves[row * ny]) as usize).collect())
    }

    fn gather_rows(&self, values: &[Complex64], rows: &[usize]) -> Vec<Complex64> {
        let ny = self.grid.ny;
        let components = values.chunks(self.grid.points());
        components
            .flat_map(|one| rows.iter().flat_map(move |row| &one[row * ny..][..ny]))
            .copied()
            .collect()
    }
}
