//! The factor that imprints a vortex, with its core, and with no seam in the fluid.

use std::f64::consts::{PI, TAU};
use std::ops::{Add, Div, Mul};

use super_hydro_kernels::{Axis, Grid, Weight};

use super::geometry::{Point, fractions, sides};
use super::partner::Partner;
use super::term_writer::{Complex, Real, TermWriter, product};

/// The pairs of terms of the theta series that are kept. The next is below 1e-16.
const PAIRS: usize = 4;

/// A vortex of `charge` ±1 at `at`, and the opposite one. In three dimensions they are lines along z.
pub(crate) fn vortex(
    grid: &Grid,
    healing_length: f64,
    (at, charge): (Point, i32),
    partner: Partner,
) -> Weight {
    let writer = &TermWriter::default();
    let ([re, im], is_mirrored) = phase(writer, grid, at, partner);
    let im = im * f64::from(if is_mirrored { -charge } else { charge });
    let mut density = core(writer, grid, at, healing_length);
    if let Partner::InFluid(place) = partner {
        density = density * core(writer, grid, place, healing_length);
    }
    writer.complex_weight([re, im], (density / (re * re + im * im).max(1e-36)).sqrt())
}

/// A number with the phase of an anticlockwise vortex at `at` and of its partner, and whether it is
/// the conjugate of that. Swapping the axes mirrors the plane.
fn phase<'a>(
    writer: &'a TermWriter,
    grid: &Grid,
    at: Point,
    partner: Partner,
) -> (Complex<'a>, bool) {
    let sides = sides(grid);
    let of_offset = |axis: Axis, function: &dyn Fn(f64) -> f64| {
        writer.along(axis, fractions(grid, axis).map(|part| function(part - at[axis as usize])))
    };
    match partner {
        Partner::InFluid(place) | Partner::InHole(place) => {
            let short = if sides[0] <= sides[1] { Axis::X } else { Axis::Y };
            (pair(writer, grid, short, [at, place]), short == Axis::Y)
        }
        // A row of vortices, sin(πz/L), and the flow that keeps their current to the nearer wall's side.
        Partner::AlongWalls(axis) => {
            let (along, across) = (axis as usize, axis.other() as usize);
            let sine = of_offset(axis, &|offset| (PI * offset).sin());
            let cosine = of_offset(axis, &|offset| (PI * offset).cos());
            let aspect = sides[across] / sides[along];
            let height = of_offset(axis.other(), &|offset| (PI * offset * aspect).tanh());
            let flow = [cosine, sine * if at[across] < 0.5 { 1.0 } else { -1.0 }];
            (product([sine, cosine * height], flow), axis == Axis::Y)
        }
        Partner::Outside => {
            (Axis::XY.map(|axis| of_offset(axis, &|offset| offset * sides[axis as usize])), false)
        }
    }
}

/// The density round a vortex. The distance along each axis is a chord, which is smooth across the
/// box's edge.
fn core<'a>(writer: &'a TermWriter, grid: &Grid, at: Point, healing_length: f64) -> Real<'a> {
    let [x2, y2] = Axis::XY.map(|axis| {
        let scale = grid.length(axis) / (PI * healing_length);
        let chord = |fraction: f64| scale * (PI * (fraction - at[axis as usize])).sin();
        // The bound changes no digit, and keeps the fourth power within single precision.
        writer.along(axis, fractions(grid, axis).map(|part| chord(part).powi(2).min(1e17)))
    });
    core_density(x2 + y2)
}

/// The density at the squared distance `r2` from a vortex, in healing lengths: the Padé approximant
/// of Berloff, J. Phys. A 37, 1617 (2004).
pub(super) fn core_density<T>(r2: T) -> T
where
    T: Copy + Add<f64, Output = T> + Mul<f64, Output = T> + Mul<Output = T> + Div<Output = T>,
{
    let quartic = r2 * (11.0 / 384.0);
    r2 * (quartic + 11.0 / 32.0) / (r2 * (quartic + 1.0 / 3.0) + 1.0)
}

/// The phase of two opposite vortices on a torus: that of a quotient of Jacobi's θ₁, and a uniform
/// flow that makes it periodic. No path round the box winds unless it passes between the two.
fn pair<'a>(
    writer: &'a TermWriter,
    grid: &Grid,
    short: Axis,
    [positive, negative]: [Point; 2],
) -> Complex<'a> {
    let [first, [re, im]] = [positive, negative].map(|at| theta(writer, grid, short, at));
    let (long, apart) = (short.other(), positive[short as usize] - negative[short as usize]);
    let flow = [f64::cos, f64::sin]
        .map(|part| writer.along(long, fractions(grid, long).map(|y| part(-TAU * apart * y))));
    product(product(first, [re, im * -1.0]), flow)
}

/// With X along the shorter side, Y along the longer, both as fractions, and A their ratio,
/// θ₁ has the phase of Σ (−1)ⁿ exp(−πA (n + ½ + Y)²) exp(iπ (2n + 1) X).
///
/// The terms n and −n − 1 share their sine and cosine.
fn theta<'a>(writer: &'a TermWriter, grid: &Grid, short: Axis, at: Point) -> Complex<'a> {
    let (long, pairs) = (short.other(), || (0..PAIRS).map(|n| n as f64));
    let aspect = sides(grid)[long as usize];
    let weight = |n: f64, y: f64| {
        let square = |n: f64| (n + 0.5 + y).powi(2);
        let least = pairs().flat_map(|n| [n, -n - 1.0]).map(square).fold(f64::INFINITY, f64::min);
        (-PI * aspect * (square(n) - least)).exp()
    };
    [(f64::cos as fn(f64) -> f64, -1.0), (f64::sin, 1.0)].map(|(part, sign)| {
        let term = |n: f64| {
            let wave = |x: f64| part(PI * ((2.0 * n + 1.0) * (x - at[short as usize]) + n));
            let both = |y: f64| weight(n, y) + sign * weight(-n - 1.0, y);
            let weights = fractions(grid, long).map(|y| both(y - at[long as usize]));
            writer.along(short, fractions(grid, short).map(wave)) * writer.along(long, weights)
        };
        pairs().skip(1).fold(term(0.0), |sum, n| sum + term(n))
    })
}
