//! Encodes vortex lines: thinned where they are straight, and cut at the faces of the box.

use super_hydro_client::wire::{Array, Lines};

use crate::session::messages::Line;

type Place = [f64; 3];

/// How far a line may be from its points' polygon, in spacings, at a bin of 1.
const TOLERANCE: f64 = 0.04;
const LOOSEST: f64 = 0.3;
/// A point this close to a face is on it, as a fraction of the box.
const ON_FACE: f64 = 1e-9;

/// `shape` has the sides of the grid. Lines that go with coarser pictures are coarser too.
pub fn encode(lines: &[Line], shape: &[usize], bin: usize) -> Lines {
    let sides = [0, 1, 2].map(|axis| shape.get(axis).map_or(1.0, |&side| side as f64));
    let tolerance = (TOLERANCE * (bin * bin) as f64).min(LOOSEST);
    let (mut points, mut counts, mut components) = (Vec::new(), Vec::new(), Vec::new());
    for line in lines {
        for piece in pieces(&thinned(&line.points, sides, tolerance)) {
            points.extend(piece.as_flattened().iter().map(|part| (65535.0 * part + 0.5) as u16));
            counts.push(piece.len());
            components.extend(line.component);
        }
    }
    let components = (!components.is_empty()).then_some(components);
    Lines { points: Array::of_u16(&[points.len() / 3, 3], &points), counts, components }
}

/// The points that the method of Douglas and Peucker keeps.
fn thinned(points: &[Place], sides: Place, tolerance: f64) -> Vec<Place> {
    let Some(&first) = points.first() else { return Vec::new() };
    let offset =
        |to: usize, from: usize| [0, 1, 2].map(|i| (points[to][i] - points[from][i]) * sides[i]);
    let dot = |a: Place, b: Place| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let (mut kept, mut from, mut ends) = (vec![first], 0, vec![points.len() - 1]);
    while let Some(&to) = ends.last() {
        let chord = offset(to, from);
        let miss = |index: usize| {
            let point = offset(index, from);
            let share = (dot(point, chord) / dot(chord, chord).max(1e-30)).clamp(0.0, 1.0);
            let apart = [0, 1, 2].map(|i| point[i] - share * chord[i]);
            (index, dot(apart, apart))
        };
        match (from + 1..to).map(miss).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, square)) if square > tolerance * tolerance => ends.push(index),
            _ => {
                kept.push(points[to]);
                (from, _) = (to, ends.pop());
            }
        }
    }
    kept
}

/// The stretches of a line that lie in one periodic image of the box, each moved into the box.
fn pieces(points: &[Place]) -> Vec<Vec<Place>> {
    let (mut pieces, mut image) = (Vec::<Vec<Place>>::new(), None);
    for pair in points.windows(2) {
        let at = |share: f64| [0, 1, 2].map(|i| pair[0][i] + share * (pair[1][i] - pair[0][i]));
        let mut shares = vec![0.0, 1.0];
        for (from, to) in pair[0].into_iter().zip(pair[1]) {
            let faces =
                (from.min(to) + ON_FACE).ceil() as i64..=(from.max(to) - ON_FACE).floor() as i64;
            shares.extend(faces.map(|face| (face as f64 - from) / (to - from)));
        }
        shares.sort_by(f64::total_cmp);
        for ends in shares.windows(2) {
            let own = at(ends[0].midpoint(ends[1])).map(|part| (part + ON_FACE).floor());
            let moved = |share: f64| [0, 1, 2].map(|i| at(share)[i] - own[i]);
            match pieces.last_mut().filter(|_| image == Some(own)) {
                Some(piece) => piece.push(moved(ends[1])),
                None => pieces.push(vec![moved(ends[0]), moved(ends[1])]),
            }
            image = Some(own);
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    fn decoded(points: Vec<Place>) -> (Vec<Place>, Vec<usize>) {
        let lines = encode(&[Line { points, component: None }], &[64; 3], 1);
        let parts = lines.points.to_f32().unwrap();
        (parts.as_chunks().0.iter().map(|point| point.map(f64::from)).collect(), lines.counts)
    }

    #[test]
    fn a_straight_line_keeps_only_its_ends_and_is_cut_at_a_face() {
        let (points, counts) =
            decoded((0..=64).map(|at| [0.2, 0.4, 0.6 + at as f64 / 64.0]).collect());
        assert_eq!(counts, [2, 2]);
        for (point, z) in points.iter().zip([0.6, 1.0, 0.0, 0.6]) {
            assert!(
                point.iter().zip([0.2, 0.4, z]).all(|(a, b)| (a - b).abs() < 1e-5),
                "{points:?}"
            );
        }
    }

    #[test]
    fn a_ring_across_a_corner_keeps_its_length() {
        let angles = (0..=400).map(|at| TAU * at as f64 / 400.0 + 0.1);
        let (points, counts) =
            decoded(angles.map(|a| [0.2 * a.cos(), 1.0 + 0.2 * a.sin(), 0.5]).collect());
        let (mut rest, mut length) = (&points[..], 0.0);
        for count in &counts {
            let steps = rest.split_off(..*count).unwrap().windows(2);
            length += steps.map(|p| (p[1][0] - p[0][0]).hypot(p[1][1] - p[0][1])).sum::<f64>();
        }
        assert!(counts.len() == 5 && points.len() < 80, "{counts:?}");
        assert!((length / (0.2 * TAU) - 1.0).abs() < 1e-3, "{length}");
    }
}
