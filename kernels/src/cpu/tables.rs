//! Fourier-space multipliers, laid out in the order in which a strip meets them.

use num_complex::{Complex, Complex64};

use super::fft::{Factors, Fft};
use super::lanes::{Lanes, round_complex};
use super::memory::filled;
use super::pack::Pack;
use crate::device::Multiplier;
use crate::error::Result;
use crate::grid::{Axis, Grid};

/// One component's multiplier along one axis, with the inverse transform's `1/N` folded in.
pub(super) enum FactorTable<V: Lanes> {
    Line(Vec<Complex<V::Element>>),
    /// `exp(shear k p)` splits into a factor for the strip's first line, `[strip][mode]`, and one
    /// for the offset of each lane, `[mode]`.
    Sheared {
        strips: Vec<Complex<V::Element>>,
        lanes: Vec<Pack<V>>,
    },
    /// `[strip][mode]`.
    Plane(Vec<Pack<V>>),
}

impl<V: Lanes> FactorTable<V> {
    pub fn new(
        like: V,
        multiplier: &Multiplier,
        grid: &Grid,
        axis: Axis,
        ffts: &[Fft<V>; 2],
    ) -> Result<Self> {
        let modes_along = |axis: Axis| -> Vec<usize> {
            (0..grid.side(axis)).map(|place| ffts[axis as usize].mode_at(place)).collect()
        };
        let (modes, across) = (modes_along(axis), axis.other());
        let length = modes.len() as f64;
        Ok(match multiplier {
            Multiplier::Line { factors, shear } if *shear == Complex64::ZERO => FactorTable::Line(
                modes.iter().map(|&mode| round_complex(factors[mode] / length)).collect(),
            ),
            Multiplier::Line { factors, shear } => {
                let turn = |mode, offset: f64| (shear * grid.wavenumber(axis, mode) * offset).exp();
                let of_strip = |first_line| {
                    let position = grid.position(across, first_line);
                    modes.iter().map(move |&mode| {
                        round_complex(factors[mode] / length * turn(mode, position))
                    })
                };
                let of_lanes = |&mode: &usize| {
                    Pack::each(like, |lane| turn(mode, lane as f64 * grid.spacing(across)))
                };
                FactorTable::Sheared {
                    strips: (0..grid.side(across)).step_by(V::LEN).flat_map(of_strip).collect(),
                    lanes: modes.iter().map(of_lanes).collect(),
                }
            }
            Multiplier::Plane(factors) => {
                let zero = Pack::all(like, Complex64::ZERO);
                let mut packs = filled(grid.nx.div_ceil(V::LEN) * grid.ny, zero)?;
                let rows = modes_along(Axis::X);
                for (strip, rows) in packs.chunks_exact_mut(grid.ny).zip(rows.chunks(V::LEN)) {
                    for (pack, mode) in strip.iter_mut().zip(&modes) {
                        let factor = |row: &usize| factors[row * grid.ny + mode] / length;
                        *pack =
                            Pack::each(like, |lane| rows.get(lane).map(factor).unwrap_or_default());
                    }
                }
                FactorTable::Plane(packs)
            }
        })
    }

    /// The factors of one strip, whose lines have this `length`.
    pub fn of_strip(&self, strip: usize, length: usize) -> Factors<'_, V> {
        let range = strip * length..(strip + 1) * length;
        match self {
            FactorTable::Line(factors) => Factors::Shared(factors),
            FactorTable::Sheared { strips, lanes } => Factors::Both(&strips[range], lanes),
            FactorTable::Plane(packs) => Factors::PerLine(&packs[range]),
        }
    }
}
