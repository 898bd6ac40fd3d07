//! Carries a field from one grid to another on the host, by Fourier interpolation along each axis.
//!
//! The new nodes may have any spacing, so each line's Fourier series is summed at them as a
//! convolution with a chirp.

use std::f64::consts::PI;
use std::sync::Arc;

use num_complex::{Complex32, Complex64};
use rustfft::Fft;
use super_hydro_kernels::{Axis, Grid, HostField, Precision, plan_ffts, signed_mode};

use crate::error::Result;

/// Lengths and wavenumbers that differ by less than this share are the same.
const SAME: f64 = 1e-9;

/// What an interpolation leaves behind.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Losses {
    /// The shares of the norm that lie outside the new box, and in waves that the new grid lacks.
    pub outside: f64,
    pub unresolved: f64,
    /// The greatest density on an edge beyond which zeros were added, as a share of the peak.
    pub edge: f64,
}

/// `field`, which lies on the grid `from`, by Fourier interpolation on the grid `to`. Its modes keep
/// their numbers, and those that `to` lacks are lost.
pub fn resampled(field: Vec<Complex64>, from: &Grid, to: &Grid) -> Result<Vec<Complex64>> {
    Ok(interpolated(HostField::Double(field), from, &in_box_of(from, to))?.0.into_double())
}

/// A grid with the box of `grid` and the sides of `other`.
pub(crate) fn in_box_of(grid: &Grid, other: &Grid) -> Grid {
    let spacings = Axis::ALL.map(|axis| grid.length(axis) / other.side(axis) as f64);
    Grid::new(&other.sides(), &spacings)
}

/// The values of `field` at the positions of the nodes of `to`, and 0 outside the box of `from`. It
/// holds two fields at a time.
pub(crate) fn interpolated(
    mut field: HostField,
    from: &Grid,
    to: &Grid,
) -> Result<(HostField, Losses)> {
    let growth = |axis: &Axis| to.side(*axis) as f64 / from.side(*axis) as f64;
    let mut axes = Axis::ALL;
    // No field on the way is then larger than the first or the last.
    axes.sort_by(|a, b| growth(a).total_cmp(&growth(b)));
    let (mut sides, mut losses) = (from.sides(), Losses::default());
    for axis in axes {
        let has_same_spacing = (to.spacing(axis) / from.spacing(axis) - 1.0).abs() < SAME;
        if from.side(axis) == to.side(axis) && (has_same_spacing || to.side(axis) == 1) {
            continue;
        }
        let stride = sides[axis as usize + 1..].iter().product();
        let lost;
        (field, lost) = LineInterpolation::new(from, to, axis).apply(&field, stride)?;
        sides[axis as usize] = to.side(axis);
        losses.outside += (1.0 - losses.outside) * lost.outside;
        losses.unresolved += (1.0 - losses.unresolved) * lost.unresolved;
        losses.edge = losses.edge.max(lost.edge);
    }
    Ok((field, losses))
}

/// With new node j at `first + j step`, in fractions of the old box, mode m contributes
/// `exp(2πi m (first + j step))`, and `2 m j = m² + j² - (j - m)²`.
struct LineInterpolation {
    to_modes: Arc<dyn Fft<f64>>,
    /// Forward and inverse, for the convolution.
    padded: [Arc<dyn Fft<f64>>; 2],
    /// For each old mode that is kept, its place in the convolution and its factor.
    modes: Vec<Option<(usize, Complex64)>>,
    chirp_modes: Vec<Complex64>,
    /// For each new node. It is 0 outside the old box.
    factors: Vec<Complex64>,
    is_cropped: Vec<bool>,
    is_padded: bool,
}

impl LineInterpolation {
    fn new(from: &Grid, to: &Grid, axis: Axis) -> LineInterpolation {
        let (old, new) = (from.side(axis), to.side(axis));
        let span = to.length(axis) / from.length(axis);
        let (first, step) = ((1.0 - span) / 2.0, span / new as f64);
        let (length, lowest) = ((old + new).next_power_of_two(), -(old as i64 / 2));
        let chirp = |count: i64| Complex64::cis(PI * (step * (count * count) as f64 % 2.0));
        let mode = |index: usize| {
            let mode = signed_mode(index, old);
            let is_kept = (-1.0 - SAME..1.0 - SAME).contains(&(2.0 * mode as f64 * step));
            let factor = chirp(mode) * Complex64::cis(2.0 * PI * first * mode as f64);
            is_kept.then_some(((mode - lowest) as usize, factor / (old * length) as f64))
        };
        let padded = plan_ffts(length);
        let lag = |index: usize| index as i64 - if index < new { 0 } else { length as i64 };
        let mut chirp_modes: Vec<_> = (0..length).map(|i| chirp(lag(i) - lowest).conj()).collect();
        padded[0].process(&mut chirp_modes);
        let is_in_box = |fraction: f64| (-SAME..1.0 - SAME).contains(&fraction);
        let factor = |node: usize| match is_in_box(first + node as f64 * step) {
            true => chirp(node as i64),
            false => Complex64::ZERO,
        };
        let is_cropped = |node: usize| !is_in_box((node as f64 / old as f64 - first) / span);
        let [to_modes, _] = plan_ffts(old);
        LineInterpolation {
            to_modes,
            padded,
            modes: (0..old).map(mode).collect(),
            chirp_modes,
            factors: (0..new).map(factor).collect(),
            is_cropped: (0..old).map(is_cropped).collect(),
            is_padded: span > 1.0 + SAME,
        }
    }

    /// Interpolates each line of `field`, whose nodes are `stride` apart.
    fn apply(&self, field: &HostField, stride: usize) -> Result<(HostField, Losses)> {
        let (old, new) = (self.modes.len(), self.factors.len());
        let mut result = zeros_like(field, field.len() / old * new)?;
        let (mut line, mut work) = (vec![Complex64::ZERO; old], self.chirp_modes.clone());
        let plans = self.padded.iter().chain([&self.to_modes]);
        let scratch = plans.map(|plan| plan.get_inplace_scratch_len()).max().unwrap_or(0);
        let mut scratch = vec![Complex64::ZERO; scratch];
        let (mut lost, mut total, mut peak) = (Losses::default(), 0.0, f64::MIN_POSITIVE);
        for index in 0..field.len() / old {
            let place = |side, node| (index / stride * side + node) * stride + index % stride;
            for (node, value) in line.iter_mut().enumerate() {
                *value = field.get(place(old, node));
                let density = value.norm_sqr();
                (total, peak) = (total + density, peak.max(density));
                lost.outside += if self.is_cropped[node] { density } else { 0.0 };
            }
            if self.is_padded {
                lost.edge = lost.edge.max(line[0].norm_sqr());
            }
            self.to_modes.process_with_scratch(&mut line, &mut scratch);
            work.fill(Complex64::ZERO);
            for (amplitude, mode) in line.iter().zip(&self.modes) {
                match *mode {
                    Some((slot, factor)) => work[slot] = amplitude * factor,
                    None => lost.unresolved += amplitude.norm_sqr() / old as f64,
                }
            }
            self.padded[0].process_with_scratch(&mut work, &mut scratch);
            work.iter_mut().zip(&self.chirp_modes).for_each(|(value, chirp)| *value *= chirp);
            self.padded[1].process_with_scratch(&mut work, &mut scratch);
            for (node, (value, factor)) in work.iter().zip(&self.factors).enumerate() {
                set(&mut result, place(new, node), value * factor);
            }
        }
        let [outside, unresolved] =
            [lost.outside, lost.unresolved].map(|sum| sum / f64::max(total, f64::MIN_POSITIVE));
        Ok((result, Losses { outside, unresolved, edge: lost.edge / peak }))
    }
}

pub(crate) fn precision_of(field: &HostField) -> Precision {
    match field {
        HostField::Single(_) => Precision::F32,
        HostField::Double(_) => Precision::F64,
    }
}

fn zeros_like(field: &HostField, length: usize) -> Result<HostField> {
    let mut zeros = HostField::with_capacity(precision_of(field), length)?;
    match &mut zeros {
        HostField::Single(values) => values.resize(length, Complex32::ZERO),
        HostField::Double(values) => values.resize(length, Complex64::ZERO),
    }
    Ok(zeros)
}

fn set(field: &mut HostField, index: usize, value: Complex64) {
    match field {
        HostField::Single(values) => {
            values[index] = Complex32::new(value.re as f32, value.im as f32)
        }
        HostField::Double(values) => values[index] = value,
    }
}

/// Lets `change` alter the lines along `axis` of every component. It gets several at once, end to end.
pub(crate) fn change_lines(
    grid: &Grid,
    axis: Axis,
    field: &mut [Complex64],
    mut change: impl FnMut(&mut [Complex64]),
) {
    // Neighbouring lines are gathered together, so that each fetch from memory is used.
    const AT_ONCE: usize = 16;
    let (side, stride) = (grid.side(axis), grid.sides()[axis as usize + 1..].iter().product());
    let mut lines = vec![Complex64::ZERO; side * AT_ONCE.min(stride)];
    for block in field.chunks_exact_mut(side * stride) {
        for first in (0..stride).step_by(AT_ONCE) {
            let count = AT_ONCE.min(stride - first);
            let of_node =
                |at| (0..count).map(move |line| (line * side + at, at * stride + first + line));
            (0..side).flat_map(of_node).for_each(|(here, there)| lines[here] = block[there]);
            change(&mut lines[..count * side]);
            (0..side).flat_map(of_node).for_each(|(here, there)| block[there] = lines[here]);
        }
    }
}
