//! Brings what a thread's next piece of work needs into the cache, while it computes this one.
//!
//! The requests are spread evenly over the work, since a burst of them stalls as a load would. Work
//! is counted in *sweeps*: one is a stage of butterflies over a pack.
#![allow(unsafe_code)]

use super::lanes::Lanes;

const CACHE_LINE: usize = 64;

/// Equally spaced runs of memory, and the place among them that has been reached.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    next: usize,
    end_of_run: usize,
    /// The bytes in a run, and from one to the next.
    run: usize,
    stride: usize,
    runs_left: usize,
    /// The bytes to ask for in each sweep.
    pace: usize,
}

#[derive(Default)]
pub(super) struct Lookahead {
    regions: Vec<Region>,
}

impl Region {
    /// So many `runs` of `length` values, which start `stride` values apart.
    pub fn of<T>(first: *const T, [length, stride]: [usize; 2], runs: usize) -> Region {
        let (next, [run, stride]) = (first.addr(), [length, stride].map(|n| n * size_of::<T>()));
        Region { next, end_of_run: next + run, run, stride, runs_left: runs, pace: 0 }
    }

    /// Goes on by so many `sweeps`, but by no more than `most` bytes. Both should be constants.
    #[inline(always)]
    pub fn fetch(&mut self, sweeps: usize, most: usize) {
        self.advance((sweeps * self.pace).min(most.next_multiple_of(CACHE_LINE)), most);
    }

    /// Asks for `asked` bytes, and moves on by `step`.
    #[inline(always)]
    fn advance(&mut self, step: usize, asked: usize) {
        if self.runs_left == 0 {
            return;
        }
        // Asking for a line twice costs less than a loop of changing length.
        (0..asked.div_ceil(CACHE_LINE)).for_each(|line| prefetch(self.next + CACHE_LINE * line));
        self.next += step;
        if self.next >= self.end_of_run {
            self.end_of_run += self.stride;
            (self.next, self.runs_left) = (self.end_of_run - self.run, self.runs_left - 1);
        }
    }
}

impl Lookahead {
    pub fn make_room(&mut self, regions: usize) {
        self.regions.clear();
        self.regions.reserve(regions);
    }

    /// Plans to fetch all that `list` names over so many `sweeps`, and gives its bytes.
    pub fn plan(&mut self, sweeps: usize, list: impl FnOnce(&mut dyn FnMut(Region))) -> usize {
        let regions = &mut self.regions;
        regions.clear();
        list(&mut |region| {
            if regions.iter().all(|known| known.next != region.next) {
                regions.push(region);
            }
        });
        let bytes: usize = regions.iter().map(|region| region.run * region.runs_left).sum();
        // A little haste makes up for the ends of regions, where a loop goes on with nothing to fetch.
        let pace = (bytes + bytes / 4).div_ceil(sweeps.max(1));
        regions.iter_mut().for_each(|region| region.pace = pace);
        regions.reverse();
        bytes
    }

    /// As [`Lanes::vectorized`]. It lends `work` a region, as a copy that can stay in registers.
    #[inline(always)]
    pub fn vectorized<T>(&mut self, like: impl Lanes, work: impl FnOnce(&mut Region) -> T) -> T {
        like.vectorized(
            #[inline(always)]
            || {
                let mut region = self.regions.last().copied().unwrap_or_default();
                let result = work(&mut region);
                if let Some(last) = self.regions.last_mut() {
                    *last = region;
                }
                self.regions.pop_if(|last| last.runs_left == 0);
                result
            },
        )
    }

    /// Fetches the share of so many `sweeps` at once, for a loop that is too tight to do it.
    pub fn fetch(&mut self, sweeps: usize) {
        const AT_ONCE: usize = 4 * CACHE_LINE;
        let pace = self.regions.last().map_or(0, |region| region.pace);
        let mut turns = (sweeps * pace).div_ceil(AT_ONCE);
        while let Some(mut region) = self.regions.pop() {
            while turns > 0 && region.runs_left > 0 {
                region.advance(AT_ONCE, AT_ONCE);
                turns -= 1;
            }
            if region.runs_left > 0 {
                return self.regions.push(region);
            }
        }
    }
}

#[inline(always)]
pub(super) fn fetch_value<T>(at: *const T) {
    (0..size_of::<T>()).step_by(CACHE_LINE).for_each(|offset| prefetch(at.addr() + offset));
}

#[inline(always)]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: a prefetch changes nothing and cannot fault, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
