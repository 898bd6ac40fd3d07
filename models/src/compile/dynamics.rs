//! What acts in Fourier space, and how a step is taken.

use std::f64::consts::TAU;

use num_complex::Complex64;
use super_hydro_kernels::{Dispersion, Dynamics, Friction, Order};

use super::scalars::Scalars;
use super::{CompiledModel, dispersion};
use crate::error::Result;
use crate::file::Defaults;
use crate::formula::Expression;
use crate::key_error::KeyError;

impl CompiledModel {
    /// The tables of each component's dispersion.
    pub fn dispersion_tables(&self) -> Result<Vec<Dispersion>> {
        self.dispersions.iter().enumerate().map(|(index, one)| self.tabulate(index, one)).collect()
    }

    /// The dispersions without their flow terms, which are those linear in the wavenumber.
    pub fn resting_dispersion_tables(&self) -> Result<Vec<Dispersion>> {
        let resting = self.dispersions.iter().map(Expression::without_linear_terms);
        resting.enumerate().map(|(index, one)| self.tabulate(index, &one)).collect()
    }

    /// The wavevector that the first component's flow terms stand for.
    pub fn stream(&self) -> [f64; 3] {
        let Scalars { hbar, mass, .. } = self.scalars;
        dispersion::flow_slopes(&self.dispersions[0], &self.grid)
            .map(|slope| slope / hbar * (mass / hbar))
    }

    fn tabulate(&self, component: usize, expression: &Expression) -> Result<Dispersion> {
        let key = &self.formulas().components[component].dispersion.key;
        dispersion::tabulate(expression, key, &self.grid, self.scalars.hbar)
            .map_err(|f| self.locate(f))
    }

    /// `hbar` over the greatest kinetic energy on the grid, flow terms aside.
    pub fn kinetic_time(&self) -> Result<f64> {
        let Scalars { hbar, mass, .. } = self.scalars;
        let own =
            self.resting_dispersion_tables()?.iter().map(dispersion::extent).fold(0.0, f64::max);
        let free = || dispersion::extent(&Dispersion::free(&self.grid, hbar, mass));
        let greatest = if own > 0.0 { own } else { free() };
        Ok(if greatest > 0.0 { hbar / greatest } else { 1.0 })
    }

    /// The kinetic energy of the longest wave in the box: a floor under every scale of energy.
    pub fn box_energy(&self) -> f64 {
        (self.scalars.hbar * (TAU / self.grid.longest_side())).powi(2) / (2.0 * self.scalars.mass)
    }

    /// What the solver needs to step in real time.
    pub fn dynamics(&self, kinetic_time: f64, dispersions: Vec<Dispersion>) -> Result<Dynamics> {
        let Scalars { hbar, cooling, rotation, damping_rotation, friction, .. } = self.scalars;
        let dt = self.time_step(kinetic_time)?;
        self.check_bath(&dispersions)?;
        let rate =
            -Complex64::new(cooling + self.scalars.bath_rate, 1.0) / (hbar * cooling.hypot(1.0));
        let rotation = -(rate * rotation + rate.re * damping_rotation) * hbar;
        if !(dt.is_normal() && (rate * dt).is_finite() && rotation.is_finite()) {
            let problem = format!("the time step comes to {dt:e}. Choose units nearer to 1.");
            return Err(self.locate(KeyError::new("dt", problem)));
        }
        let driven_rotation =
            if self.scalars.is_rotation_driven { -rate * hbar } else { Complex64::ZERO };
        if let Some(open) = self.local.first_open().filter(|_| friction.momentum != 0.0) {
            let problem = format!(
                "friction in momentum needs a fixed norm, which {} does not keep. Set this to 0, and \
                 use friction in position or cooling.",
                open.key
            );
            return Err(self.locate(KeyError::new("equation.friction.momentum", problem)));
        }
        Ok(Dynamics {
            dt,
            rate,
            rotation,
            driven_rotation,
            dispersions,
            non_local: self.non_local.kernels(&self.grid).map_err(|error| self.locate(error))?,
            bath: self.scalars.bath,
            friction,
            order: self.order()?,
        })
    }

    fn check_bath(&self, dispersions: &[Dispersion]) -> Result<()> {
        let Scalars { bath: Some(bath), cooling, friction, .. } = self.scalars else {
            return Ok(());
        };
        let lowest = dispersions.iter().map(Dispersion::lowest).fold(f64::NEG_INFINITY, f64::max);
        let (key, problem) = if cooling != 0.0 {
            (
                "cooling",
                "equation.bath damps the fluid at its own rate. Set cooling=0, and raise that.",
            )
        } else if friction != Friction::default() {
            (
                "equation.friction",
                "equation.bath does not combine with friction. Remove one of them.",
            )
        } else if !bath.keeps(lowest) {
            ("equation.bath.cutoff", "this is below the kinetic energy of every mode. Raise it.")
        } else {
            return Ok(());
        };
        Err(self.locate(KeyError::new(key, problem)))
    }

    pub fn order(&self) -> Result<Order> {
        let refuse = |problem| self.locate(KeyError::new("order", problem));
        match self.settings.number("order") {
            2.0 => Ok(self.order_of(self.settings.staged.order.unwrap_or(2))),
            4.0 => self.fourth_order().map_err(refuse),
            _ => Err(refuse("the splitting has order 2 or 4. Choose one of those.".into())),
        }
    }

    /// The splitting with this `power` of dt in its error, or Strang's if the equation has no other.
    pub fn order_of(&self, power: u8) -> Order {
        self.fourth_order().ok().filter(|_| power == 4).unwrap_or(Order::Second)
    }

    /// The best splitting of fourth order, or why there is none.
    pub fn fourth_order(&self) -> Result<Order, String> {
        let Scalars { cooling, friction, rotation, is_rotation_driven, bath, .. } = self.scalars;
        let refuse = |term: &str, fix: &str| {
            Err(format!("fourth order steps backwards in time, which {term} cannot. {fix}"))
        };
        if cooling != 0.0 {
            return refuse("cooling", "Set cooling=0, or order=2.");
        } else if friction != Friction::default() {
            return refuse("quantum friction", "Turn the friction off, or set order=2.");
        } else if let Some(open) = self.local.first_open() {
            return refuse(&open.key, "Set order=2.");
        } else if bath.is_some() {
            return refuse("equation.bath", "Set order=2.");
        }
        let is_split =
            rotation != 0.0 || is_rotation_driven || self.local.is_coupled() || self.local.has_spin;
        // A stored state is partway through the step that it was saved in.
        let is_stored = self.settings.model.defaults() < Defaults::Current;
        Ok(if is_split || is_stored { Order::FourthByComposition } else { Order::Fourth })
    }
}
