//! The host's threads, which share the pieces of one job at a time.
//!
//! The caller works too, and waits only for helpers that have begun. A pool that takes the job from
//! its caller needs two wake-ups for it, which cost as much as a small pass.
#![allow(unsafe_code)]

use std::any::Any;
use std::num::NonZero;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::error::{Error, Result, require};

const MAX_THREADS: usize = 1024;
/// With less to work on than this for each thread, calling them costs more than they save.
const BYTES_PER_THREAD: usize = 256 << 10;
/// A thread polls for this long before it sleeps, which bridges the gaps between passes.
const POLLING: Duration = Duration::from_micros(200);
const UNPOISONED: &str = "no panic passes through these locks";

/// A caller, and the helpers that it may use. The default has none.
#[derive(Clone, Default)]
pub struct Threads {
    pool: Option<Arc<Owner>>,
    helpers: usize,
}

/// Ends the helpers when it is dropped.
struct Owner(Arc<Pool>);

#[derive(Default)]
struct Pool {
    /// The caller has the first.
    slots: Vec<Slot>,
    is_taken: AtomicBool,
    is_closed: AtomicBool,
    /// A helper holds this for as long as it works.
    job: RwLock<Option<Job>>,
    panics: Mutex<Vec<Box<dyn Any + Send>>>,
}

/// What belongs to one thread, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    thread: OnceLock<Thread>,
    is_called: AtomicBool,
    /// The next piece of its share.
    next: AtomicUsize,
}

#[derive(Clone)]
struct Job {
    /// It takes the index of a piece, and that of its thread.
    work: &'static (dyn Fn(usize, usize) + Sync),
    pieces: Range<usize>,
    threads: usize,
}

impl Threads {
    /// So many threads with the caller's, or one for each core if `count` is 0.
    pub(crate) fn start(count: usize) -> Result<Threads> {
        require(count <= MAX_THREADS, || {
            format!("{count} threads are too many; use at most {MAX_THREADS}, or 0 for one a core")
        })?;
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        let count = if count == 0 { cores() } else { count };
        let slots = (0..count).map(|_| Slot::default()).collect();
        let owner = Owner(Arc::new(Pool { slots, ..Pool::default() }));
        for index in 1..count {
            let (pool, builder) = (owner.0.clone(), thread::Builder::new());
            let helper = builder.name(format!("solver-{index}")).spawn(move || pool.help(index));
            let helper = helper.map_err(|error| {
                Error::Unavailable(format!("cannot start {count} threads ({error}); ask for fewer"))
            })?;
            owner.0.slots[index].thread.get_or_init(|| helper.thread().clone());
        }
        Ok(Threads { pool: Some(Arc::new(owner)), helpers: count - 1 })
    }

    pub fn count(&self) -> usize {
        self.helpers + 1
    }

    /// As many of them as so many `bytes` keep busy.
    pub fn for_bytes(&self, bytes: usize) -> Threads {
        let helpers = (bytes / BYTES_PER_THREAD).saturating_sub(1).min(self.helpers);
        Threads { helpers, ..self.clone() }
    }

    /// Gives `work(index, part)` for each of `parts`, in order.
    pub fn map<T: Send, R: Send>(
        &self,
        parts: impl IntoIterator<Item = T>,
        work: impl Fn(usize, T) -> R + Sync,
    ) -> Vec<R> {
        let slots = Vec::from_iter(parts.into_iter().map(|part| Mutex::new((Some(part), None))));
        self.share(slots.len(), &|index, _| {
            let (part, result) = &mut *slots[index].lock().expect(UNPOISONED);
            *result = part.take().map(|part| work(index, part));
        });
        slots.into_iter().flat_map(|slot| slot.into_inner().expect(UNPOISONED).1).collect()
    }

    /// Cuts `0..count` into a few ranges for each thread, and joins what `work` gives for them, in
    /// order. The cuts depend on the number of threads, so the result must not.
    pub fn joined<T: Send>(
        &self,
        count: usize,
        work: impl Fn(Range<usize>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let size = self.piece_of(count);
        let ranges = (0..count).step_by(size).map(|start| start..count.min(start + size));
        self.map(ranges, |_, range| work(range)).into_iter().flatten().collect()
    }

    /// Calls `work(index of its first value, part)` for a few parts of `values` on each thread.
    pub fn each_part<T: Send>(&self, values: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
        let size = self.piece_of(values.len());
        self.map(values.chunks_mut(size), |index, part| work(index * size, part));
    }

    /// The size of a piece that leaves no thread long idle, of so many equal parts.
    pub(crate) fn piece_of(&self, count: usize) -> usize {
        count.div_ceil(if self.helpers == 0 { 1 } else { 4 * self.count() }).max(1)
    }

    /// Calls `work(piece, thread)` once for each of so many `pieces`. Calls that overlap in time have
    /// different threads, below [`Threads::count`]. It allocates nothing.
    pub(crate) fn share(&self, pieces: usize, work: &(dyn Fn(usize, usize) + Sync)) {
        for first in 0..pieces {
            let threads = self.count().min(pieces - first);
            // While another caller has the helpers, this one goes on alone.
            match self.pool.as_deref() {
                Some(Owner(pool))
                    if threads > 1 && !pool.is_taken.swap(true, Ordering::Acquire) =>
                {
                    return pool.run(work, first..pieces, threads);
                }
                _ => work(first, 0),
            }
        }
    }
}

impl Pool {
    /// The caller has taken the pool, and this gives it back.
    fn run(&self, work: &(dyn Fn(usize, usize) + Sync), pieces: Range<usize>, threads: usize) {
        // SAFETY: a helper uses `work` only while it holds `self.job`. Nothing unwinds from here
        // until that lock has been won back and emptied.
        let work: &'static (dyn Fn(usize, usize) + Sync) = unsafe { std::mem::transmute(work) };
        let job = Job { work, pieces, threads };
        for (index, slot) in self.slots[..threads].iter().enumerate() {
            slot.next.store(job.share_of(index).start, Ordering::Relaxed);
        }
        self.set(Some(job.clone()));
        self.work_on(&job, 0);
        self.set(None);
        let mut panics = std::mem::take(&mut *self.panics.lock().expect(UNPOISONED));
        self.is_taken.store(false, Ordering::Release);
        if let Some(panic) = panics.pop() {
            resume_unwind(panic);
        }
    }

    /// Waits for the helpers that are at work.
    fn set(&self, job: Option<Job>) {
        let start = Instant::now();
        while start.elapsed() < POLLING {
            if let Ok(mut own) = self.job.try_write() {
                return *own = job;
            }
            std::hint::spin_loop();
        }
        *self.job.write().expect(UNPOISONED) = job;
    }

    fn help(&self, index: usize) {
        let mut idle_since = Instant::now();
        while !self.is_closed.load(Ordering::Acquire) {
            if self.slots[index].is_called.swap(false, Ordering::Acquire) {
                if let Ok(Some(job)) = self.job.try_read().as_deref()
                    && index < job.threads
                {
                    self.work_on(job, index);
                }
                idle_since = Instant::now();
            } else if idle_since.elapsed() < POLLING {
                thread::yield_now();
            } else {
                thread::park();
            }
        }
    }

    /// Each thread calls two more, and does its own share, which its cache may hold. Then it helps.
    fn work_on(&self, job: &Job, thread: usize) {
        self.slots[..job.threads].iter().skip(2 * thread + 1).take(2).for_each(Slot::call);
        let work = || {
            for owner in (thread..job.threads).chain(0..thread) {
                let (next, end) = (&self.slots[owner].next, job.share_of(owner).end);
                // Looking first spares a share that is finished a write from every other thread.
                while next.load(Ordering::Relaxed) < end {
                    let piece = next.fetch_add(1, Ordering::Relaxed);
                    if piece < end {
                        (job.work)(piece, thread);
                    }
                }
            }
        };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
            self.panics.lock().expect(UNPOISONED).push(panic);
        }
    }
}

impl Slot {
    fn call(&self) {
        self.is_called.store(true, Ordering::Release);
        self.thread.get().into_iter().for_each(Thread::unpark);
    }
}

impl Job {
    fn share_of(&self, thread: usize) -> Range<usize> {
        let start = |thread: usize| self.pieces.start + self.pieces.len() * thread / self.threads;
        start(thread)..start(thread + 1)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::Release);
        self.0.slots.iter().for_each(Slot::call);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_thread_takes_part_even_after_it_has_slept() {
        let (threads, barrier) = (Threads::start(13).unwrap(), Barrier::new(13));
        for pause in [Duration::ZERO, 20 * POLLING] {
            thread::sleep(pause);
            let seen = Mutex::new(Vec::new());
            threads.share(13, &|_, thread| {
                seen.lock().unwrap().push(thread);
                barrier.wait();
            });
            let mut seen = seen.into_inner().unwrap();
            seen.sort_unstable();
            assert_eq!(seen, Vec::from_iter(0..13));
        }
    }

    #[test]
    fn rival_and_nested_callers_get_each_piece_once() {
        let threads = Threads::start(5).unwrap();
        let call = || {
            for count in (0..40).cycle().take(2000) {
                let some = threads.for_bytes(count % 7 * BYTES_PER_THREAD);
                let is_busy = Vec::from_iter((0..some.count()).map(|_| Mutex::new(())));
                let visits = Vec::from_iter((0..count).map(|_| AtomicUsize::new(0)));
                some.share(count, &|piece, thread| {
                    let _own = is_busy[thread].try_lock().unwrap();
                    visits[piece].fetch_add(1, Ordering::Relaxed);
                    assert_eq!(threads.joined(piece, Vec::from_iter), Vec::from_iter(0..piece));
                });
                assert!(visits.into_iter().all(|visits| visits.into_inner() == 1));
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(call))));
    }

    #[test]
    fn a_panic_on_any_thread_reaches_the_caller_and_spoils_nothing() {
        let (threads, barrier) = (Threads::start(3).unwrap(), Barrier::new(3));
        for failing in 0..3 {
            let work = |_, thread| {
                barrier.wait();
                assert!(thread != failing, "on purpose");
            };
            let panic = catch_unwind(AssertUnwindSafe(|| threads.share(3, &work))).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&"on purpose"));
        }
        assert_eq!(threads.map([3, 4, 5], |index, part| index * part), [0, 4, 10]);
    }

    #[test]
    fn the_helpers_end_with_the_last_handle() {
        let threads = Threads::start(4).unwrap();
        let pool = Arc::downgrade(&threads.pool.as_ref().unwrap().0);
        drop(threads);
        let start = Instant::now();
        while pool.strong_count() > 0 {
            assert!(start.elapsed().as_secs() < 60, "a helper is still there");
            thread::yield_now();
        }
    }
}
