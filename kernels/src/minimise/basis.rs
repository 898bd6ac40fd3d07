//! The basis within which each iteration of the search for modes solves the problem.

use faer::{Mat, MatRef, Side};
use num_complex::Complex64;

use super::block::{Block, product, turned};
use super::hessian::Hessian;
use super::ritz::{self, Ritz, Solution, dense_failure};
use crate::error::Result;
use crate::threads::Threads;

/// A change `u exp(-iωt) + conj(v) exp(i conj(ω) t)` of the field.
#[derive(Debug, Clone, PartialEq)]
pub struct Mode {
    /// ħω. A mode that grows has a positive imaginary part.
    pub energy: Complex64,
    /// `∫|u|² - |v|²` is 1 for a stable mode. For one that grows it is 0, and `∫|u|² + |v|²` is 1.
    pub u: Vec<Complex64>,
    pub v: Vec<Complex64>,
}

/// An orthonormal basis, with what the Hessian and i make of it. Energies are in units of `scale`.
pub(super) struct Basis<'a> {
    vectors: Block<'a>,
    images: Block<'a>,
    pub hessian: Mat<f64>,
    pub turn: Mat<f64>,
    scale: f64,
}

/// The two parts of each mode, and then each direction that goes downhill.
pub(super) fn real_vectors(solution: &Solution) -> Vec<Vec<f64>> {
    let parts = |mode: &Ritz| {
        let (re, im) = mode.vector.iter().map(|part| (part.re, part.im)).unzip();
        [re, im]
    };
    let downhill = solution.downhill.iter().map(|(_, direction)| direction.clone());
    solution.modes.iter().flat_map(parts).chain(downhill).collect()
}

fn as_columns(vectors: &[Vec<f64>], rows: usize) -> Mat<f64> {
    Mat::from_fn(rows, vectors.len(), |row, column| vectors[column][row])
}

impl<'a> Basis<'a> {
    /// An empty one, for fields of this `length`.
    pub fn new(threads: &'a Threads, length: usize, scale: f64) -> Basis<'a> {
        let empty = || Block::zeros(threads, length, 0);
        Basis { vectors: empty(), images: empty(), hessian: Mat::new(), turn: Mat::new(), scale }
    }

    /// Adds the part of `fresh` that it lacks.
    pub fn extend(&mut self, mut fresh: Block<'a>, hessian: &mut Hessian) -> Result<()> {
        // A second round is needed only where the first has magnified its rounding errors.
        for _ in 0..3 {
            let along = self.vectors.products(&fresh);
            fresh.update(|index, piece| piece - product(self.vectors.piece(index), along.as_ref()));
            let gram =
                fresh.products(&fresh).self_adjoint_eigen(Side::Lower).map_err(dense_failure)?;
            let kept: Vec<_> = (0..fresh.columns()).filter(|&at| gram.S()[at] > 1e-13).collect();
            let unit = |i: usize, j: usize| gram.U()[(i, kept[j])] / gram.S()[kept[j]].sqrt();
            fresh.combine(Mat::from_fn(fresh.columns(), kept.len(), unit).as_ref());
            if kept.iter().all(|&at| gram.S()[at] > 1e-4) {
                break;
            }
        }
        let mut images = fresh.map(|_, piece| piece.to_owned());
        for column in 0..fresh.columns() {
            let mut image = fresh.column(column);
            hessian.apply(&mut image)?;
            image.iter_mut().for_each(|value| *value /= self.scale);
            images.set_column(column, &image);
        }
        let (old, new) = (self.vectors.columns(), fresh.columns());
        self.vectors.append(fresh);
        let products = self.vectors.sum(|index, piece| {
            let both = faer::concat![[images.piece(index), turned(piece.subcols(old, new))]];
            product(piece.transpose(), both.as_ref())
        });
        self.images.append(images);
        let grown = |known: &Mat<f64>, first: usize, sign: f64| {
            Mat::from_fn(old + new, old + new, |i, j| match (i >= old, j >= old) {
                (_, true) => products[(i, first + j - old)],
                (true, false) => sign * products[(j, first + i - old)],
                (false, false) => known[(i, j)],
            })
        };
        (self.hessian, self.turn) = (grown(&self.hessian, 0, 1.0), grown(&self.turn, new, -1.0));
        Ok(())
    }

    /// Keeps only the span of `solution` and of the `earlier` vectors, and moves `solution` to the new
    /// coordinates. It gives how many of those `solution` needs.
    pub fn restart(&mut self, solution: &mut Solution, earlier: Vec<Vec<f64>>) -> usize {
        let (size, mut kept) = (self.vectors.columns(), Vec::new());
        real_vectors(solution).into_iter().for_each(|vector| ritz::extend(&mut kept, vector));
        let leading = kept.len();
        for mut vector in earlier {
            vector.resize(size, 0.0);
            ritz::extend(&mut kept, vector);
        }
        for Ritz { vector, .. } in &mut solution.modes {
            let along = |unit: &Vec<f64>| unit.iter().zip(&*vector).map(|(a, b)| a * b).sum();
            *vector = kept.iter().map(along).collect();
        }
        for (_, vector) in &mut solution.downhill {
            let along = |unit: &Vec<f64>| unit.iter().zip(&*vector).map(|(a, b)| a * b).sum();
            *vector = kept.iter().map(along).collect();
        }
        let change = as_columns(&kept, size);
        self.vectors.combine(change.as_ref());
        self.images.combine(change.as_ref());
        for matrix in [&mut self.hessian, &mut self.turn] {
            *matrix =
                product(change.transpose(), product(matrix.as_ref(), change.as_ref()).as_ref());
        }
        leading
    }

    /// The residual of each of the [`real_vectors`], and the size of that of each mode and direction.
    pub fn residuals(&self, solution: &Solution, leading: usize) -> (Block<'a>, Vec<f64>) {
        let vectors = as_columns(&real_vectors(solution), leading);
        let parts = 2 * solution.modes.len();
        let of_modes = Mat::from_fn(leading, parts, |row, column| {
            let Ritz { frequency, vector, .. } = &solution.modes[column / 2];
            let value = Complex64::I * frequency * vector[row];
            [value.re, value.im][column % 2]
        });
        let of_directions = Mat::from_fn(leading, solution.downhill.len(), |row, column| {
            let (curvature, direction) = &solution.downhill[column];
            -curvature * direction[row]
        });
        let residuals = self.images.map(|index, images| {
            let own = self.vectors.piece(index).subcols(0, leading);
            let of_modes = turned(product(own, of_modes.as_ref()).as_ref());
            let rest = faer::concat![[of_modes, product(own, of_directions.as_ref())]];
            product(images.subcols(0, leading), vectors.as_ref()) + rest
        });
        let square = |piece: MatRef<f64>, column| piece.col(column).iter().map(|a| a * a).sum();
        let squares =
            residuals.sum(|_, piece| Mat::from_fn(piece.ncols(), 1, |at, _| square(piece, at)));
        let (of_modes, of_directions) = squares.col_as_slice(0).split_at(parts);
        let squares =
            of_modes.chunks(2).map(|two| two[0] + two[1]).chain(of_directions.iter().copied());
        (residuals, squares.map(f64::sqrt).collect())
    }

    /// Each mode with a positive norm or growth, for cells of this volume.
    pub fn listed(&self, modes: &[Ritz], cell: f64) -> impl Iterator<Item = Mode> {
        let turn = self.turn.as_ref();
        let mut listed: Vec<(Complex64, Vec<Complex64>)> = Vec::new();
        let mirrored = |(energy, vector): &(Complex64, Vec<Complex64>)| {
            (Complex64::new(-energy.re, energy.im), vector.iter().map(Complex64::conj).collect())
        };
        for mode in modes.iter().filter(|mode| mode.listed() > 0) {
            let mut own = (mode.frequency, mode.vector.clone());
            if mode.frequency.im > 0.0 {
                own.1.iter_mut().for_each(|part| *part /= 2f64.sqrt());
                let mirror = (mode.listed() == 2).then(|| mirrored(&own));
                listed.extend([own].into_iter().chain(mirror));
                continue;
            }
            // The members of a degenerate set come in no particular basis.
            let is_near =
                |energy: Complex64| (energy.re.abs() / mode.frequency.re - 1.0).abs() < 1e-4;
            for other in listed.iter().filter(|(energy, _)| energy.im == 0.0 && is_near(*energy)) {
                let (other, sign) = if other.0.re < 0.0 {
                    (mirrored(other).1, -1.0)
                } else {
                    (other.1.clone(), 1.0)
                };
                let along = ritz::overlap(turn, &other, &own.1) * sign;
                own.1.iter_mut().zip(other).for_each(|(part, other)| *part -= along * other);
            }
            let norm = ritz::overlap(turn, &own.1, &own.1).re;
            own.1.iter_mut().for_each(|part| *part /= norm.abs().sqrt());
            listed.push(if norm < 0.0 { mirrored(&own) } else { own });
        }
        listed.into_iter().map(move |(energy, vector)| {
            let parts =
                Mat::from_fn(vector.len(), 2, |i, j| [vector[i].re, vector[i].im][j] / cell.sqrt());
            let parts = self.vectors.map(|_, piece| product(piece, parts.as_ref()));
            let both = parts.column(0).into_iter().zip(parts.column(1));
            let (u, v) =
                both.map(|(a, b)| (a + Complex64::I * b, (a - Complex64::I * b).conj())).unzip();
            Mode { energy: energy * self.scale, u, v }
        })
    }
}
