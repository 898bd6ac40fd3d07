//! Large arrays.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::error::Result;
use crate::host_field::reserved;
use crate::threads::Threads;

/// What is left to write of one piece of an array.
pub struct Unwritten<'a, T>(&'a mut [MaybeUninit<T>]);

impl<'a, T: Copy> Unwritten<'a, T> {
    pub fn extend(&mut self, values: &[T]) {
        self.take(values.len()).write_copy_of_slice(values);
    }

    fn take(&mut self, count: usize) -> &'a mut [MaybeUninit<T>] {
        self.0.split_off_mut(..count).expect("a piece has room for its values")
    }
}

/// So many arrays of one `length`, or an error where the memory cannot be had. `write` fills the same
/// range of each, in whole rows of `row` values, and what it gives comes back too.
///
/// The `threads` share the ranges, which spreads the pages over the memory of all a host's sockets.
pub fn written<T: Copy + Send, R: Send>(
    [arrays, length, row]: [usize; 3],
    threads: &Threads,
    write: impl Fn(Range<usize>, &mut [Unwritten<T>]) -> R + Sync,
) -> Result<(Vec<Vec<T>>, Vec<R>)> {
    let mut all = (0..arrays).map(|_| reserved(length)).collect::<Result<Vec<Vec<T>>>>()?;
    let mut rest = Vec::from_iter(
        all.iter_mut().map(|own| Unwritten(&mut own.spare_capacity_mut()[..length])),
    );
    #[cfg(target_os = "linux")]
    rest.iter_mut().for_each(|Unwritten(memory)| ask_for_huge_pages(memory));
    let threads = threads.for_bytes(length * size_of::<T>());
    let size = threads.piece_of(length / row) * row;
    let pieces = (0..length).step_by(size).map(|start| {
        let range = start..length.min(start + size);
        let parts = Vec::from_iter(rest.iter_mut().map(|own| Unwritten(own.take(range.len()))));
        (range, parts)
    });
    let results = threads.map(pieces, |_, (range, mut parts)| {
        let result = write(range, &mut parts);
        assert!(parts.iter().all(|part| part.0.is_empty()), "a piece is written whole");
        result
    });
    // SAFETY: the pieces cover these values, and a piece shrinks only by being written.
    all.iter_mut().for_each(|own| unsafe { own.set_len(length) });
    Ok((all, results))
}

/// `length` copies of `value`, as [`written`] gives them.
pub(super) fn filled<T: Copy + Send + Sync>(
    length: usize,
    value: T,
    threads: &Threads,
) -> Result<Vec<T>> {
    let fill = |range: Range<usize>, parts: &mut [Unwritten<T>]| {
        parts[0].take(range.len()).fill(MaybeUninit::new(value))
    };
    Ok(written([1, length, 1], threads, fill)?.0.remove(0))
}

/// A strip that is not contiguous touches one small page for each of its parts, which overflows the TLB.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies inside `memory`, and this advice changes none of its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}
