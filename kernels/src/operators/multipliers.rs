//! Builds the Fourier-space factors that a solver keeps on its device.

use num_complex::Complex64;

use crate::device::Multiplier;
use crate::dynamics::{Dispersion, Dynamics};
use crate::error::Result;
use crate::grid::{Axis, Grid, signed_mode};
use crate::host_field::reserved;
use crate::precision::Precision;
use crate::units::{Units, unit_for};

/// What a filter multiplies by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Factor {
    /// A kinetic step. It holds the bits of its share of `dt`, so that equal ones have one table.
    Kinetic(u64),
    /// 1, for a filter that only shears.
    Unity,
    /// Fills in the odd nodes, which are 0, by Fourier interpolation between the even ones.
    Interpolation,
    /// k, in [`Multipliers::wavenumber_unit`].
    Wavenumber,
    /// 1 more than that, with k = 0 for the Nyquist mode, so that a real field has a real derivative.
    OnePlusWavenumber,
    /// K, in the device's unit of energy.
    Energy,
    /// In [`Multipliers::velocity_unit`].
    Velocity(Axis),
    /// One of the non-local terms, with its last twist reversed or not.
    NonLocal(usize, bool),
}

impl Factor {
    pub fn kinetic(share: f64) -> Factor {
        Factor::Kinetic(share.to_bits())
    }

    /// The time that it advances.
    pub fn duration(self, dynamics: &Dynamics) -> f64 {
        if let Factor::Kinetic(share) = self { f64::from_bits(share) * dynamics.dt } else { 0.0 }
    }
}

pub(crate) struct Multipliers<'a> {
    pub(super) grid: &'a Grid,
    pub(super) dynamics: &'a Dynamics,
    pub(super) units: Units,
    pub(super) precision: Precision,
}

impl Multipliers<'_> {
    pub fn wavenumber_unit(&self) -> f64 {
        unit_for(self.grid.dx.recip())
    }

    pub fn velocity_unit(&self) -> f64 {
        self.units.length / self.units.time
    }

    /// One for each component, or one for all. Unless the dispersions are all separable, those that
    /// depend on them are over the whole grid.
    pub(super) fn each(&self, factor: Factor, axis: Axis) -> Result<Vec<Multiplier>> {
        let line =
            |values: Vec<f64>| Multiplier::Line(values.into_iter().map(Into::into).collect());
        let all = &self.dynamics.dispersions[..];
        let distinct = if all.iter().all(|one| *one == all[0]) { &all[..1] } else { all };
        Ok(match factor {
            Factor::Unity => vec![line(vec![1.0; self.grid.side(axis)])],
            Factor::Interpolation => {
                let side = self.grid.side(axis);
                // The coarse grid's Nyquist mode is shared between its two signs.
                let beyond = |mode| 4 * signed_mode(mode, side).abs() - side as i64;
                vec![line((0..side).map(|mode| (1 - beyond(mode).signum()) as f64).collect())]
            }
            Factor::Wavenumber => {
                let (wavenumbers, unit) = (self.grid.wavenumbers(axis), self.wavenumber_unit());
                vec![line(wavenumbers.into_iter().map(|k| k / unit).collect())]
            }
            Factor::OnePlusWavenumber => {
                let (side, unit) = (self.grid.side(axis), self.wavenumber_unit());
                let k =
                    |mode| if 2 * mode == side { 0.0 } else { self.grid.wavenumber(axis, mode) };
                vec![line((0..side).map(|mode| 1.0 + k(mode) / unit).collect())]
            }
            _ if self.dynamics.is_separable() => {
                distinct.iter().map(|one| Multiplier::Line(self.line(factor, axis, one))).collect()
            }
            _ => distinct.iter().map(|one| self.full(factor, one)).collect::<Result<_>>()?,
        })
    }

    fn line(&self, factor: Factor, axis: Axis, dispersion: &Dispersion) -> Vec<Complex64> {
        let Dispersion::Separable { energy, velocity } = dispersion else {
            unreachable!("only a separable dispersion has lines")
        };
        let table = if let Factor::Velocity(_) = factor { velocity } else { energy };
        table[axis as usize].iter().map(|&value| self.of(factor, value)).collect()
    }

    fn full(&self, factor: Factor, dispersion: &Dispersion) -> Result<Multiplier> {
        let value = |mode| match factor {
            Factor::Velocity(axis) => dispersion.velocity(self.grid, axis, mode),
            _ => dispersion.energy(self.grid, mode),
        };
        let mut factors = reserved(self.grid.points())?;
        factors.extend(self.grid.nodes().map(|mode| self.of(factor, value(mode))));
        Ok(Multiplier::Full(factors))
    }

    /// The factor of a mode with this energy or velocity.
    fn of(&self, factor: Factor, value: f64) -> Complex64 {
        match factor {
            Factor::Velocity(_) => return (value / self.velocity_unit()).into(),
            Factor::Energy => return (value / self.units.energy).into(),
            _ => {}
        }
        let turn = (self.dynamics.rate * (value * factor.duration(self.dynamics))).exp();
        // A mode that one step damps below the rounding error holds only noise, which stepping back
        // would amplify. Its true value is smaller than that noise would become.
        let goes_back = factor.duration(self.dynamics) < 0.0;
        let lost = goes_back && turn.norm_sqr() * self.precision.epsilon() > 1.0;
        if lost { Complex64::ZERO } else { turn }
    }
}
