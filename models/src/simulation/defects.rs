//! Places vortices, vortex rings and lines, and solitons in a running fluid.
//!
//! Each but a bright soliton keeps the norm, and one that is refused changes nothing.

use num_complex::Complex64;
use super_hydro_kernels::Axis;

use super::Simulation;
use crate::error::{Error, Result};
use crate::tools::{self, DrawnLine, Partner, Soliton};

/// Against the peak density, what is as good as empty.
const EMPTY: f64 = 1e-4;

impl Simulation {
    /// Places a vortex of `charge` 1 or -1, and the opposite one at `partner`. With no partner that
    /// goes where there is no fluid or, in a full box, half a box away.
    pub fn place_vortex(
        &mut self,
        at: [f64; 2],
        charge: i32,
        partner: Option<[f64; 2]>,
    ) -> Result<()> {
        if self.is_line() {
            return Err(Error::Input(
                "a vortex needs two or three dimensions, and this model has one.".into(),
            ));
        }
        if !matches!(charge, -1 | 1) {
            return Err(Error::Input(
                "a vortex's charge is 1 or -1. Place several for more.".into(),
            ));
        }
        let (at, partner) = (tools::position(at)?, partner.map(tools::position).transpose()?);
        let partner = match partner {
            Some(place) => Partner::InFluid(place),
            None => Partner::suiting(self.solver(), at)?,
        };
        self.multiply(tools::vortex(&self.grid(), self.core_size(), (at, charge), partner))
    }

    /// Launches a vortex ring from `at`, along `direction`. `radius` is a fraction of the box's
    /// shortest side.
    pub fn launch_ring(&mut self, at: [f64; 3], direction: [f64; 3], radius: f64) -> Result<()> {
        self.require_volume("a vortex ring")?;
        let (grid, ray) = (self.grid(), (tools::place(at)?, tools::unit_vector(direction)?));
        self.multiply(tools::ring(&grid, self.core_size(), ray, tools::radius(radius)?)?)
    }

    /// Places a vortex line whose vorticity runs along `points`. Unless it `is_closed`, it is carried
    /// on through the box's faces, and has a straight partner as a vortex does.
    pub fn draw_vortex_line(&mut self, points: &[[f64; 3]], is_closed: bool) -> Result<()> {
        self.require_volume("a vortex line")?;
        let line = DrawnLine::new(self.solver(), &tools::path(points, is_closed)?, is_closed)?;
        self.multiply(line.weight(self.core_size()))
    }

    /// Places a soliton at the fraction `x` of a line. `velocity` is in units of the speed of sound.
    /// Where the atoms attract it is a bright one, as high as the start's peak.
    pub fn place_soliton(&mut self, x: f64, velocity: f64) -> Result<()> {
        if !self.is_line() {
            let problem = "a soliton needs one dimension. Place a vortex instead.";
            return Err(Error::Input(problem.into()));
        }
        if !velocity.abs().lt(&1.0) {
            let problem =
                "a soliton's velocity is in units of the speed of sound, between -1 and 1.";
            return Err(Error::Input(problem.into()));
        }
        let ([x, _], grid, physics) = (tools::position([x, 0.0])?, self.grid(), self.physics());
        let (peaks, length) = (self.peak_densities().to_vec(), grid.length(Axis::X));
        let densest = (0..peaks.len()).max_by(|&a, &b| peaks[a].total_cmp(&peaks[b])).unwrap_or(0);
        let soliton = |energy: f64| {
            let width = physics.hbar / (physics.mass * energy.abs()).sqrt();
            Soliton { centre: length * (x - 0.5), width: width.min(length / 16.0), velocity }
        };
        let at_peak = self.mean_field(densest, &peaks);
        if at_peak < 0.0 {
            let (soliton, height) = (soliton(at_peak), peaks[densest].sqrt());
            self.revision += 1;
            return self.solver().rewrite(|component, first, slab| {
                for (ix, psi) in (first..).zip(slab).filter(|_| component == densest) {
                    *psi += height * soliton.bright(&grid, ix);
                }
                Ok(())
            });
        }
        let field = self.field()?;
        let densities = |ix: usize| field[ix..].iter().step_by(grid.nx).map(Complex64::norm_sqr);
        let here = Vec::from_iter(densities((x * grid.nx as f64).round() as usize % grid.nx));
        let fills_box = densities(0).sum::<f64>() > EMPTY * peaks.iter().sum::<f64>();
        self.multiply(soliton(self.mean_field(densest, &here)).dark(&grid, fills_box))
    }

    fn require_volume(&self, what: &str) -> Result<()> {
        match self.grid().dimensions {
            3 => Ok(()),
            own => Err(Error::Input(format!(
                "{what} needs three dimensions, and this model has {own}."
            ))),
        }
    }

    /// The healing length, unless that is not small in the box.
    fn core_size(&self) -> f64 {
        let (grid, physics) = (self.grid(), self.physics());
        let widest = grid.length(Axis::X).min(grid.length(Axis::Y)) / 16.0;
        (physics.hbar / (2.0 * physics.mass * physics.mu.abs()).sqrt()).min(widest)
    }
}
