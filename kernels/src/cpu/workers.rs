//! Shares the bundles of a pass among as many threads as the grid can keep busy.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::ThreadPool;

use super::lanes::Lanes;
use super::layout::Direction;
use super::pass::{Needs, ReadyPass, Scratch};

/// With less of the field than this for each thread, waking them costs more than they save.
const BYTES_PER_THREAD: usize = 256 << 10;
/// With fewer planes than this for each thread, some would wait too long for the last.
const PLANES_PER_THREAD: usize = 2;

/// The next piece of one worker's share, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct NextPiece(AtomicUsize);

pub(super) struct Workers<V: Lanes> {
    pool: Option<Arc<ThreadPool>>,
    scratch: Vec<Scratch<V>>,
    next: Vec<NextPiece>,
}

impl<V: Lanes> Workers<V> {
    pub fn new(pool: Option<&Arc<ThreadPool>>) -> Self {
        Workers {
            pool: pool.cloned(),
            scratch: vec![Scratch::new()],
            next: vec![NextPiece::default()],
        }
    }

    /// Takes on the threads that suit a field of so many `bytes`.
    pub fn suit(&mut self, bytes: usize) {
        let available = self.pool.as_ref().map_or(1, |pool| pool.current_num_threads());
        let count = (bytes / BYTES_PER_THREAD).clamp(1, available);
        self.scratch.resize_with(count, Scratch::new);
        self.next.resize_with(count, NextPiece::default);
    }

    /// Work that runs in this pool need not enter it for each pass.
    pub fn pool(&self) -> Option<Arc<ThreadPool>> {
        self.pool.clone().filter(|_| self.scratch.len() > 1)
    }

    pub fn make_room(&mut self, like: V, needs: &Needs) {
        self.scratch.iter_mut().for_each(|scratch| scratch.make_room(like, needs));
    }

    /// Whether there are enough planes for [`Workers::run`] to take several passes at once.
    pub fn can_share(&self, planes: usize) -> bool {
        planes > 1 && planes >= PLANES_PER_THREAD * self.scratch.len()
    }

    /// Runs one pass, or several that stay within planes. Each plane then goes through them all
    /// while it is in the cache.
    pub fn run(&mut self, passes: &[Option<ReadyPass<'_, V>>]) {
        let passes = || passes.iter().flatten();
        let Some(first) = passes().next() else { return };
        if passes().count() == 1 {
            // SAFETY: bundles do not overlap, and each is handed out once.
            return self.share(first.bundling.count(), &|index, scratch| unsafe {
                first.run(index, scratch)
            });
        }
        assert!(passes().all(|pass| pass.bundling.strips.direction != Direction::Outer));
        self.share(first.bundling.strips.planes, &|plane, scratch| {
            for pass in passes() {
                let tiles = pass.bundling.strips.tiles;
                // SAFETY: these are the bundles of one plane, which is handed out once.
                (0..tiles).for_each(|tile| unsafe { pass.run(plane * tiles + tile, scratch) });
            }
        });
    }

    /// Calls `work` once for each of `count` pieces. A worker does its own share, and then helps others.
    fn share(&mut self, count: usize, work: &(dyn Fn(usize, &mut Scratch<V>) + Sync)) {
        if let [scratch] = &mut self.scratch[..] {
            return (0..count).for_each(|index| work(index, scratch));
        }
        self.next.iter_mut().for_each(|next| *next.0.get_mut() = 0);
        let (next, workers) = (&self.next, self.next.len());
        spread(&mut self.scratch, 0, &|worker, scratch| {
            for owner in (worker..workers).chain(0..worker) {
                let (start, end) = (count * owner / workers, count * (owner + 1) / workers);
                let own = &next[owner].0;
                // Looking first spares a share that is finished a write from every other thread.
                let claim = || {
                    let is_open = start + own.load(Ordering::Relaxed) < end;
                    is_open.then(|| start + own.fetch_add(1, Ordering::Relaxed))
                };
                std::iter::from_fn(claim)
                    .take_while(|&index| index < end)
                    .for_each(|index| work(index, scratch));
            }
        });
    }
}

fn spread<T: Send>(each: &mut [T], first: usize, work: &(dyn Fn(usize, &mut T) + Sync)) {
    if let [only] = each {
        return work(first, only);
    }
    let (left, right) = each.split_at_mut(each.len() / 2);
    let middle = first + left.len();
    rayon::join(|| spread(left, first, work), || spread(right, middle, work));
}
