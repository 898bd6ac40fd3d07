//! The factor that imprints a vortex ring. It is periodic, and needs only tables along each axis.

use std::f64::consts::{PI, TAU};

use super_hydro_kernels::{Axis, Grid, Weight};

use super::geometry::{Place, fractions};
use super::term_writer::TermWriter;
use super::vortex::core_density;
use crate::error::{Error, Result};

/// A larger ring would meet its periodic images.
const LARGEST: f64 = 0.3;

/// A ring round `at` that travels along the unit vector `direction`. `radius` is a fraction of the
/// box's shortest side.
///
/// It lies where a sphere meets a plane. Both are written with periodic stand-ins for the offset
/// along each axis, which are close to it within the ring.
pub(crate) fn ring(
    grid: &Grid,
    healing_length: f64,
    (at, direction): (Place, [f64; 3]),
    radius: f64,
) -> Result<Weight> {
    if radius > LARGEST {
        return Err(Error::Input(format!(
            "a ring's radius is at most {LARGEST} of the box's shortest side. Draw a closed vortex \
             line for a larger one."
        )));
    }
    let (writer, radius) = (&TermWriter::default(), radius * grid.shortest_side());
    // Lengths are in radii.
    let sum_over_axes = |of: &dyn Fn(usize, f64, f64) -> f64| {
        let [x, y, z] = Axis::ALL.map(|axis| {
            let (index, period) = (axis as usize, grid.length(axis) / radius);
            writer
                .along(axis, fractions(grid, axis).map(|part| of(index, part - at[index], period)))
        });
        x + y + z
    };
    let square = sum_over_axes(&|_, offset, period| {
        let s = (PI * offset).sin().powi(2);
        (period / PI).powi(2) * s * (1.0 + s * (1.0 / 3.0 + s * (8.0 / 45.0 + s * 4.0 / 35.0)))
    });
    let height = sum_over_axes(&|axis, offset, period| {
        let wave = |waves: f64| (waves * TAU * offset).sin();
        direction[axis] * period / TAU * (1.5 * wave(1.0) - 0.3 * wave(2.0) + wave(3.0) / 30.0)
    });
    // This shape is fitted to leave the least sound. It is round at the core.
    let re = square + height * height * 2.0 - 1.0;
    let im = height * -3.5 / (square * 0.75 + 1.0);
    let distance2 =
        ((square - 1.0) * (square - 1.0) + height * height * 4.0) / (square + 1.0) * 0.5;
    let density = core_density((distance2 * (radius / healing_length).powi(2)).min(1e17));
    Ok(writer.complex_weight([re, im], (density / (re * re + im * im).max(1e-36)).sqrt()))
}
