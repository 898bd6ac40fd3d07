//! The exact solitons of the one-dimensional equation with a contact interaction.

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Grid, Weight};

use super::term_writer::TermWriter;

pub(crate) struct Soliton {
    /// A physical position.
    pub centre: f64,
    /// `hbar / (m c)`.
    pub width: f64,
    /// In units of c.
    pub velocity: f64,
}

impl Soliton {
    /// The factor that imprints a dark one. Where the fluid `fills_box`, a uniform flow makes up for
    /// its step of phase. Otherwise that step is left at the box's empty edge.
    pub fn dark(&self, grid: &Grid, fills_box: bool) -> Weight {
        let (length, depth) = (grid.length(Axis::X), (1.0 - self.velocity.powi(2)).sqrt());
        let profile = |offset: f64| {
            Complex64::new(depth * (depth * offset / self.width).tanh(), self.velocity)
        };
        let step = 2.0 * profile(length / 2.0).re.atan2(self.velocity.abs());
        let backflow = step.copysign(self.velocity) / length;
        let values = grid.positions(Axis::X).into_iter().map(|x| {
            let wrapped = grid.minimum_image(Axis::X, x - self.centre);
            match fills_box {
                true => profile(wrapped) * Complex64::cis(backflow * wrapped),
                false => profile(x - self.centre),
            }
        });
        let writer = TermWriter::default();
        let re = writer.along(Axis::X, values.clone().map(|value| value.re));
        let im = writer.along(Axis::X, values.map(|value| value.im));
        writer.complex_weight([re, im], writer.constant(1.0))
    }

    /// A bright one of unit height, at the node `ix`.
    pub fn bright(&self, grid: &Grid, ix: usize) -> Complex64 {
        let offset = grid.minimum_image(Axis::X, grid.position(Axis::X, ix) - self.centre);
        Complex64::cis(self.velocity * offset / self.width) / (offset / self.width).cosh()
    }
}
