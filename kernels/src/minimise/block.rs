//! Some fields on the host, as the columns of a tall real matrix.
//!
//! Its rows are cut into pieces of a fixed size. Threads share the pieces, and change no bit.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use num_complex::Complex64;

use crate::threads::Threads;

/// The complex values in a piece. Each takes two rows.
const PIECE: usize = 1024;

pub(super) struct Block<'a> {
    threads: &'a Threads,
    pieces: Vec<Mat<f64>>,
}

pub(super) fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut result, Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

/// Each column times i.
pub(super) fn turned(piece: MatRef<f64>) -> Mat<f64> {
    let sign = |row: usize| if row.is_multiple_of(2) { -1.0 } else { 1.0 };
    Mat::from_fn(piece.nrows(), piece.ncols(), |row, column| sign(row) * piece[(row ^ 1, column)])
}

impl<'a> Block<'a> {
    pub fn zeros(threads: &'a Threads, length: usize, columns: usize) -> Self {
        let piece = |start: usize| Mat::zeros(2 * PIECE.min(length - start), columns);
        Block { threads, pieces: (0..length).step_by(PIECE).map(piece).collect() }
    }

    pub fn columns(&self) -> usize {
        self.pieces[0].ncols()
    }

    pub fn piece(&self, index: usize) -> MatRef<'_, f64> {
        self.pieces[index].as_ref()
    }

    pub fn column(&self, column: usize) -> Vec<Complex64> {
        let parts = self.pieces.iter().flat_map(|piece| piece.col_as_slice(column).as_chunks().0);
        parts.map(|&[re, im]| Complex64::new(re, im)).collect()
    }

    pub fn set_column(&mut self, column: usize, values: &[Complex64]) {
        for (piece, values) in self.pieces.iter_mut().zip(values.chunks(PIECE)) {
            let parts = piece.col_as_slice_mut(column).as_chunks_mut().0.iter_mut();
            parts.zip(values).for_each(|(parts, value)| *parts = [value.re, value.im]);
        }
    }

    /// Replaces each piece by `new(its index, it)`.
    pub fn update(&mut self, new: impl Fn(usize, MatRef<f64>) -> Mat<f64> + Sync) {
        self.threads.map(&mut self.pieces, |index, piece| *piece = new(index, piece.as_ref()));
    }

    /// The block whose pieces are `new(index, piece)`.
    pub fn map(&self, new: impl Fn(usize, MatRef<f64>) -> Mat<f64> + Sync) -> Block<'a> {
        let mut block =
            Block { threads: self.threads, pieces: vec![Mat::new(); self.pieces.len()] };
        block.update(|index, _| new(index, self.piece(index)));
        block
    }

    /// The sum of `term(index, piece)`.
    pub fn sum(&self, term: impl Fn(usize, MatRef<f64>) -> Mat<f64> + Sync) -> Mat<f64> {
        let terms = self.map(term).pieces.into_iter();
        terms.reduce(|sum, term| sum + term).expect("a field has a value")
    }

    /// The real products of its columns with those of `other`.
    pub fn products(&self, other: &Block) -> Mat<f64> {
        self.sum(|index, piece| product(piece.transpose(), other.piece(index)))
    }

    pub fn combine(&mut self, coefficients: MatRef<f64>) {
        self.update(|_, piece| product(piece, coefficients));
    }

    pub fn append(&mut self, more: Block) {
        self.update(|index, piece| faer::concat![[piece, more.piece(index)]]);
    }
}

/// Values that look random, and are the same in every run.
pub(super) fn scattered(seed: usize, length: usize) -> Vec<Complex64> {
    let mut state = (seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mut next = move || {
        state = (state ^ state >> 29).wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 40) as f64 / f64::from(1 << 24) - 0.5
    };
    (0..length).map(|_| Complex64::new(next(), next())).collect()
}
