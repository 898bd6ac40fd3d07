//! Fourier-space multipliers, laid out in the order in which a strip meets them.

use num_complex::{Complex, Complex64};

use super::fft::{Factors, Fft};
use super::lanes::{Lanes, round_complex};
use super::layout::{Direction, Layout, Strip, Strips};
use super::memory::filled;
use super::pack::Pack;
use crate::device::Multiplier;
use crate::error::Result;
use crate::grid::{Axis, signed_mode};
use crate::threads::Threads;

/// The lines that share one row of a sheared table. It is the widest vector's length on every
/// instruction set, so that narrow vectors need no more memory.
const GROUP: usize = 16;
/// Each row's shear is a product with the last, whose rounding would add up along a long side.
const ROWS_PER_EXPONENTIAL: usize = 16;

/// The multipliers of one id, with the inverse transform's `1/N` folded in.
pub(super) struct Multipliers<V: Lanes> {
    axis: Axis,
    strips: Strips,
    modes: Vec<usize>,
    /// One for each channel, or one for all.
    each: Vec<FactorTable<V>>,
    sheared: Option<Sheared<V>>,
}

enum FactorTable<V: Lanes> {
    Line {
        exact: Vec<Complex64>,
        rounded: Vec<Complex<V::Element>>,
    },
    /// `[strip][mode]`.
    Full(Vec<Pack<V>>),
}

/// Line factors under one shear.
///
/// Where the lanes hold lines of different shear, it splits into a factor for a group's first line
/// and one for the offset of each lane.
struct Sheared<V: Lanes> {
    shear: Option<Complex64>,
    /// `[channel][row][mode]`.
    rows: Vec<Complex<V::Element>>,
    /// `[strip in the group][mode]`, or none if all lanes have the same shear.
    lanes: Vec<Pack<V>>,
}

impl<V: Lanes> Multipliers<V> {
    pub fn new(
        like: V,
        each: &[Multiplier],
        (layout, axis): (&Layout, Axis),
        ffts: &[Fft<V>; 3],
        threads: &Threads,
    ) -> Result<Self> {
        let all_modes = ffts.each_ref().map(Fft::modes);
        let (modes, strips) = (&all_modes[axis as usize], layout.strips(layout.direction_of(axis)));
        let length = modes.len() as f64;
        let is_whole_grid = strips.direction == Direction::Lone && modes.len() > 1;
        let table = |multiplier: &Multiplier| match multiplier {
            Multiplier::Full(factors) if !is_whole_grid => {
                let zero = Pack::all(like, Complex64::ZERO);
                let mut packs = filled(strips.count() * strips.length, zero, threads)?;
                threads.map(packs.chunks_exact_mut(strips.length), |index, packs| {
                    for (place, pack) in packs.iter_mut().enumerate() {
                        *pack = Pack::each(like, |lane| {
                            let node = layout.node(&strips, strips.strip(index), place, lane);
                            node.map_or(Complex64::ZERO, |node| {
                                let [x, y, z] = [0, 1, 2].map(|axis| all_modes[axis][node[axis]]);
                                factors[(x * layout.sides[1] + y) * layout.sides[2] + z] / length
                            })
                        });
                    }
                });
                Ok(FactorTable::Full(packs))
            }
            Multiplier::Line(factors) | Multiplier::Full(factors) => {
                let exact: Vec<_> = modes.iter().map(|&mode| factors[mode] / length).collect();
                let rounded = exact.iter().copied().map(round_complex).collect();
                Ok(FactorTable::Line { exact, rounded })
            }
        };
        let each = each.iter().map(table).collect::<Result<_>>()?;
        Ok(Multipliers { axis, strips, modes: modes.clone(), each, sheared: None })
    }

    fn lines_in_a_row(&self) -> usize {
        if self.strips.across == Some(self.axis.other()) { GROUP } else { 1 }
    }

    pub fn make_room_to_shear(&mut self, like: V, layout: &Layout) -> Result<()> {
        if self.sheared.is_none() {
            let (length, step, zero) = (self.modes.len(), self.lines_in_a_row(), Complex64::ZERO);
            let rows = layout.sides[self.axis.other() as usize].div_ceil(step);
            self.sheared = Some(Sheared {
                shear: None,
                rows: filled(
                    self.each.len() * rows * length,
                    round_complex(zero),
                    &Threads::default(),
                )?,
                lanes: vec![Pack::all(like, zero); step / V::LEN * length],
            });
        }
        Ok(())
    }

    /// Prepares [`Multipliers::sheared`].
    pub fn shear_by(&mut self, layout: &Layout, shear: Complex64) {
        let (length, lines) = (self.modes.len(), layout.sides[self.axis.other() as usize]);
        let step = self.lines_in_a_row();
        let (rows, sheared) = (lines.div_ceil(step), self.sheared.as_mut().expect("it has room"));
        if sheared.shear.replace(shear) == Some(shear) {
            return;
        }
        for (place, &mode) in self.modes.iter().enumerate() {
            let per_line = shear * signed_mode(mode, length) as f64;
            let next = per_line.exp();
            let mut turn = Complex64::ONE;
            for line in 0..step {
                if let Some(pack) = sheared.lanes.get_mut(line / V::LEN * length + place) {
                    let rounded = round_complex(turn);
                    (pack.re[line % V::LEN], pack.im[line % V::LEN]) = (rounded.re, rounded.im);
                }
                turn *= next;
            }
            for (table, rows) in self.each.iter().zip(sheared.rows.chunks_exact_mut(rows * length))
            {
                let FactorTable::Line { exact, .. } = table else {
                    unreachable!("lines are sheared")
                };
                let mut factor = Complex64::ZERO;
                for (row, out) in rows[place..].iter_mut().step_by(length).enumerate() {
                    if row.is_multiple_of(ROWS_PER_EXPONENTIAL) {
                        let line = (row * step) as f64 - lines as f64 / 2.0;
                        factor = exact[place] * (per_line * line).exp();
                    }
                    (*out, factor) = (round_complex(factor), factor * turn);
                }
            }
        }
    }

    pub fn plain(&self, channel: usize, strip: Strip) -> Factors<'_, V> {
        match &self.each[channel.min(self.each.len() - 1)] {
            FactorTable::Line { rounded, .. } => Factors::Shared(rounded),
            FactorTable::Full(packs) => {
                Factors::PerLine(row(packs, self.strips.index(strip), self.strips.length))
            }
        }
    }

    /// The factors under the last shear that was prepared.
    pub fn sheared(&self, channel: usize, strip: Strip) -> Factors<'_, V> {
        let length = self.modes.len();
        let (Some(Sheared { rows, lanes, .. }), 2..) = (&self.sheared, length) else {
            return self.plain(channel, strip);
        };
        let rows = row(rows, channel.min(self.each.len() - 1), rows.len() / self.each.len());
        if self.lines_in_a_row() == GROUP {
            let strips = GROUP / V::LEN;
            return Factors::Both(
                row(rows, strip.tile / strips, length),
                row(lanes, strip.tile % strips, length),
            );
        }
        let line = if self.strips.fixed == Some(self.axis.other()) { strip.plane } else { 0 };
        Factors::Shared(row(rows, line, length))
    }
}

fn row<T>(values: &[T], index: usize, length: usize) -> &[T] {
    &values[index * length..][..length]
}
