//! The time step, and the part of the equation that acts in Fourier space.

use std::sync::Arc;

use num_complex::Complex64;

use crate::MAX_COMPONENTS;
use crate::error::{Result, require};
use crate::grid::{Axis, Grid, Node};
use crate::order::Order;

/// The time step and everything that acts in Fourier space.
#[derive(Debug, Clone, PartialEq)]
pub struct Dynamics {
    pub dt: f64,
    /// `-i/ħ` in real time, `-1/ħ` in imaginary time, and between the two with cooling.
    /// In imaginary time nothing is lost or fed, and the reservoirs stand still.
    pub rate: Complex64,
    /// `-rate Ω ħ` in a frame that rotates at Ω, or the real part of that to rotate the damping alone.
    pub rotation: Complex64,
    /// In each step, [`StepInputs::rotation`](crate::StepInputs::rotation) times this is added to
    /// `rotation`. It is `-rate ħ` for a rotation that depends on time, and otherwise 0.
    pub driven_rotation: Complex64,
    /// One for each component.
    pub dispersions: Vec<Dispersion>,
    /// At most one of each kind.
    pub non_local: Vec<NonLocal>,
    pub bath: Option<Bath>,
    pub friction: Friction,
    pub order: Order,
}

impl Dynamics {
    /// Second-order steps in real time, with no rotation or friction.
    pub fn real_time(dt: f64, hbar: f64, dispersions: Vec<Dispersion>) -> Dynamics {
        Dynamics {
            dt,
            rate: Complex64::new(0.0, -1.0 / hbar),
            rotation: Complex64::ZERO,
            driven_rotation: Complex64::ZERO,
            dispersions,
            non_local: Vec::new(),
            bath: None,
            friction: Friction::default(),
            order: Order::Second,
        }
    }

    pub(crate) fn is_separable(&self) -> bool {
        self.dispersions.iter().all(|dispersion| matches!(dispersion, Dispersion::Separable { .. }))
    }

    pub(crate) fn rotates(&self) -> bool {
        self.rotation != Complex64::ZERO || self.driven_rotation != Complex64::ZERO
    }

    pub(crate) fn is_imaginary_time(&self) -> bool {
        self.rate.im == 0.0
    }

    pub(crate) fn check(&self, grid: &Grid) -> Result<()> {
        require((1..=MAX_COMPONENTS).contains(&self.dispersions.len()), || {
            format!("a field has 1 to {MAX_COMPONENTS} components")
        })?;
        let rates = [self.rate, self.rotation, self.driven_rotation];
        require(self.dt.is_finite() && rates.iter().all(|rate| rate.is_finite()), || {
            "the time step, its rate and the rotation must be finite".into()
        })?;
        let dissipates = rates.iter().any(|rate| rate.re != 0.0)
            || self.friction != Friction::default()
            || self.bath.is_some();
        require(self.order == Order::Second || !dissipates, || {
            "fourth order steps backwards in time, so nothing may dissipate".into()
        })?;
        require(self.order != Order::Fourth || !self.rotates(), || {
            "a rotation reaches fourth order only by composition".into()
        })?;
        require(grid.dimensions > 1 || (!self.rotates() && self.is_separable()), || {
            "one dimension takes no rotation, and only separable dispersions".into()
        })?;
        require(self.bath.is_none() || self.friction == Friction::default(), || {
            "a bath takes no friction".into()
        })?;
        let fits = |kernel: &NonLocal| match kernel {
            NonLocal::Table(values) => values.len() == grid.points(),
            NonLocal::Dipolar(Dipolar { thickness, .. }) => {
                grid.dimensions == 3 || grid.dimensions == 2 && *thickness > 0.0
            }
        };
        require(self.non_local.len() <= 2 && self.non_local.iter().all(fits), || {
            "a non-local term does not suit the grid".into()
        })?;
        let is_noisy = self.bath.is_some_and(|bath| bath.is_noisy);
        require(!is_noisy || grid.nx.max(grid.ny * grid.nz) <= 1 << 24, || {
            "a bath's noise takes at most 2^24 nodes along x, and as many in a plane of one x"
                .into()
        })?;
        require(self.dispersions.iter().all(|dispersion| dispersion.fits(grid)), || {
            "a dispersion does not have the size of the grid".into()
        })
    }
}

/// A term `Φ(k) = U(k) n(k)` that every component feels, where n is the total density.
#[derive(Debug, Clone, PartialEq)]
pub enum NonLocal {
    /// Its strength is [`StepInputs::dipolar`](crate::StepInputs::dipolar).
    Dipolar(Dipolar),
    /// U over `[kx, ky, kz]`, which must be even.
    Table(Arc<[f64]>),
}

/// `U = 3 (k·axis)²/k² - 1`. In two dimensions it is averaged over a density `exp(-z²/thickness²)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dipolar {
    /// Of unit length.
    pub axis: [f64; 3],
    pub thickness: f64,
    /// Whether the fluid feels its periodic images along x, y and z. If it does along every axis of
    /// the grid, k = 0 is dropped.
    pub periodic: [bool; 3],
}

/// The stochastic projected equation. The real part of [`Dynamics::rate`] is its damping, and
/// [`BathInputs`](crate::BathInputs) has the rest.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bath {
    /// The greatest K of a mode that is kept.
    pub cutoff: Option<f64>,
    /// Whether the temperature is ever above 0.
    pub is_noisy: bool,
}

impl Bath {
    /// A mode that only rounding lifts above the cut-off is kept.
    pub fn keeps(&self, energy: f64) -> bool {
        self.cutoff.is_none_or(|cutoff| energy <= cutoff + 1e-12 * cutoff.abs())
    }

    pub(crate) fn acts_on_modes(&self) -> bool {
        self.is_noisy || self.cutoff.is_some()
    }
}

/// The kinetic energy K of each Fourier mode, and its group velocity `∂K/∂k / ħ`.
/// Each list has one table for each dimension.
#[derive(Debug, Clone, PartialEq)]
pub enum Dispersion {
    /// `K = Kx(kx) + Ky(ky) + Kz(kz)`, each table along its own axis.
    Separable { energy: Vec<Vec<f64>>, velocity: Vec<Vec<f64>> },
    /// Any K, with tables over `[kx, ky, kz]`. A step crosses memory twice as often.
    Full { energy: Vec<f64>, velocity: Vec<Vec<f64>> },
}

impl Dispersion {
    /// `K = ħ² k² / 2m`.
    pub fn free(grid: &Grid, hbar: f64, mass: f64) -> Dispersion {
        let along = |of: &dyn Fn(f64) -> f64| {
            let table = |&axis| grid.wavenumbers(axis).into_iter().map(of).collect();
            grid.axes().iter().map(table).collect()
        };
        Dispersion::Separable {
            energy: along(&|k| hbar * hbar * k * k / (2.0 * mass)),
            velocity: along(&|k| hbar * k / mass),
        }
    }

    pub fn energy(&self, grid: &Grid, mode: Node) -> f64 {
        match self {
            Dispersion::Separable { energy, .. } => {
                energy.iter().zip(mode).map(|(table, index)| table[index]).sum()
            }
            Dispersion::Full { energy, .. } => energy[grid.index(mode)],
        }
    }

    /// The group velocity of `mode` along one of the grid's axes.
    pub fn velocity(&self, grid: &Grid, axis: Axis, mode: Node) -> f64 {
        let along = axis as usize;
        match self {
            Dispersion::Separable { velocity, .. } => velocity[along][mode[along]],
            Dispersion::Full { velocity, .. } => velocity[along][grid.index(mode)],
        }
    }

    /// The energy of the lowest mode.
    pub fn lowest(&self) -> f64 {
        let least = |table: &Vec<f64>| table.iter().copied().fold(f64::INFINITY, f64::min);
        match self {
            Dispersion::Separable { energy, .. } => energy.iter().map(least).sum(),
            Dispersion::Full { energy, .. } => least(energy),
        }
    }

    fn fits(&self, grid: &Grid) -> bool {
        let fit = |tables: &[Vec<f64>], length: &dyn Fn(Axis) -> usize| {
            tables.iter().map(Vec::len).eq(grid.axes().iter().map(|&axis| length(axis)))
        };
        match self {
            Dispersion::Separable { energy, velocity } => {
                [energy, velocity].iter().all(|tables| fit(tables, &|axis| grid.side(axis)))
            }
            Dispersion::Full { energy, velocity } => {
                energy.len() == grid.points() && fit(velocity, &|_| grid.points())
            }
        }
    }
}

/// Quantum friction: real potentials that oppose changes of density. Zero is off, and costs nothing.
///
/// The method is that of A. Bulgac, M. M. Forbes, K. J. Roche and G. Wlazłowski, arXiv:1305.6891.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Friction {
    /// V gains `position · 2 Im(conj(ψ) Kψ)`.
    pub position: f64,
    /// K gains `momentum · 2 Im(conj(Fψ) F(Uψ)) / Σ|Fψ|²`, where U is all that acts in position space.
    pub momentum: f64,
}
