//! The positions, radii and strokes that a request gives, checked.

use serde::{Deserialize, Serialize};

use super::geometry::{Place, Point};
use crate::error::{Error, Result};

const RADII: std::ops::RangeInclusive<f64> = 0.002..=0.5;
const LONGEST_PATH: usize = 256;

/// A line through `points`, with round ends. Checkpoints and recordings store it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wall {
    /// Fractions of the box.
    pub points: Vec<[f64; 2]>,
    /// Half its width, as a fraction of the box's shorter side.
    pub radius: f64,
}

impl Wall {
    /// The ends of each straight piece. A lone point is a piece of no length.
    pub(super) fn pieces(&self) -> impl Iterator<Item = [Point; 2]> {
        let last = self.points.len().saturating_sub(1);
        let starts = self.points.iter().take(last.max(1)).enumerate();
        starts.map(move |(index, start)| [*start, self.points[last.min(index + 1)]])
    }
}

/// A position, or its periodic image in the box.
pub(crate) fn position(at: Point) -> Result<Point> {
    Ok(finite(at)?
        .map(|part| if (0.0..=1.0).contains(&part) { part } else { part.rem_euclid(1.0) }))
}

/// As [`position`], in three dimensions.
pub(crate) fn place(at: Place) -> Result<Place> {
    Ok(finite(at)?.map(|part| part.rem_euclid(1.0)))
}

/// `direction` at unit length. What only rounding keeps off an axis or a plane is put on it.
pub(crate) fn unit_vector(direction: [f64; 3]) -> Result<[f64; 3]> {
    let greatest = direction.iter().fold(0.0, |most, part| part.abs().max(most));
    if !(greatest.is_normal() && direction.iter().all(|part| part.is_finite())) {
        return Err(Error::Input("a direction needs three finite numbers, not all 0.".into()));
    }
    let scaled = direction.map(|part| part / greatest);
    let [x, y, z] = scaled.map(|part| if part.abs() < 1e-6 { 0.0 } else { part });
    Ok([x, y, z].map(|part| part / (x * x + y * y + z * z).sqrt()))
}

/// The points of a drawn vortex line, which may leave the box by up to its own size.
pub(crate) fn path(points: &[Place], is_closed: bool) -> Result<Vec<Place>> {
    let fewest = 2 + usize::from(is_closed);
    if !(fewest..=LONGEST_PATH).contains(&points.len()) {
        let kind = if is_closed { "closed" } else { "open" };
        let problem = format!("{fewest} to {LONGEST_PATH} points");
        return Err(Error::Input(format!("a vortex line that is {kind} has {problem}.")));
    }
    if !points.as_flattened().iter().all(|part| (-1.0..=2.0).contains(part)) {
        let problem = "a vortex line's points are fractions of the box, from -1 to 2.";
        return Err(Error::Input(problem.into()));
    }
    Ok(points.into())
}

fn finite<const N: usize>(at: [f64; N]) -> Result<[f64; N]> {
    if !at.iter().all(|part| part.is_finite()) {
        return Err(Error::Input("a tool needs a finite position.".into()));
    }
    Ok(at)
}

pub(crate) fn radius(radius: f64) -> Result<f64> {
    if !RADII.contains(&radius) {
        return Err(Error::Input(format!(
            "a tool's radius is a fraction of the box's shorter side, from {} to {}.",
            RADII.start(),
            RADII.end()
        )));
    }
    Ok(radius)
}

/// The stroke that one request draws or erases, which may leave the box.
pub(crate) fn stroke(points: &[Point], half_width: f64) -> Result<Wall> {
    if !(1..=LONGEST_PATH).contains(&points.len()) {
        return Err(Error::Input(format!("a stroke has 1 to {LONGEST_PATH} points.")));
    }
    let points = points.iter().copied().map(finite).collect::<Result<_>>()?;
    Ok(Wall { points, radius: radius(half_width)? })
}
