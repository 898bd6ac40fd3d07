//! Large arrays, and bringing their parts into the cache.
#![allow(unsafe_code)]

use crate::error::Result;
use crate::host_field::reserved;

/// An empty array with room for `length` values, or an error where the memory cannot be had.
pub(super) fn room_for<T>(length: usize) -> Result<Vec<T>> {
    #[cfg_attr(not(target_os = "linux"), allow(unused_mut))]
    let mut values = reserved(length)?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(values.spare_capacity_mut());
    Ok(values)
}

/// As [`room_for`], with `length` copies of `value`.
pub(super) fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>> {
    let mut values = room_for(length)?;
    values.resize(length, value);
    Ok(values)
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

/// Asks for up to `count` of `values` to be brought into the cache.
#[inline(always)]
pub(super) fn prefetch<T>(values: &[T], count: usize) {
    prefetch_bytes(values.as_ptr().addr(), size_of::<T>() * count.min(values.len()));
}

#[inline(always)]
fn prefetch_bytes(start: usize, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..bytes.div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: a prefetch changes nothing and cannot fault, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(start + 64 * line)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, bytes);
}

/// Memory that will be needed next, in equally spaced runs. It is asked for a little at a time,
/// between butterflies, so that it arrives while they compute.
#[derive(Clone, Copy, Default)]
pub(super) struct Lookahead {
    next: usize,
    end_of_run: usize,
    /// The bytes in a run, and from one to the next.
    run: usize,
    stride: usize,
    runs_left: usize,
}

impl Lookahead {
    /// So many `runs` of `length` values, which start `stride` values apart.
    pub fn of<T>(first: *const T, [length, stride]: [usize; 2], runs: usize) -> Lookahead {
        let (next, run) = (first.addr(), length * size_of::<T>());
        Lookahead {
            next,
            end_of_run: next + run,
            run,
            stride: stride * size_of::<T>(),
            runs_left: runs,
        }
    }

    #[inline(always)]
    pub fn fetch(&mut self, bytes: usize) {
        if self.runs_left == 0 {
            return;
        }
        prefetch_bytes(self.next, bytes);
        self.next += bytes.next_multiple_of(64);
        if self.next >= self.end_of_run {
            self.end_of_run += self.stride;
            (self.next, self.runs_left) = (self.end_of_run - self.run, self.runs_left - 1);
        }
    }
}
