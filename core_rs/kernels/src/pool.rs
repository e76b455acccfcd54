//! The one thread pool. It starts on first use, and anew in a forked child.

use std::num::NonZero;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub const MAX_THREADS: usize = 1024;

/// Arithmetic operations below which waking the pool takes longer than the job.
const SMALL_JOB: usize = 500_000;

static THREADS: AtomicUsize = AtomicUsize::new(0);
static CURRENT: AtomicPtr<Owner> = AtomicPtr::new(std::ptr::null_mut());

/// A fork copies neither the threads nor whoever holds the lock, so each process has its own.
struct Owner {
    process: u32,
    pool: Mutex<Option<Arc<ThreadPool>>>,
}

/// Sets the number of threads for later jobs; 0 restores the default.
pub fn set_threads(count: usize) {
    THREADS.store(count.min(MAX_THREADS), Ordering::Relaxed);
}

/// The number of threads: by default one per core, or `OMP_NUM_THREADS`, by which job schedulers,
/// joblib and Dask hand out cores.
pub fn threads() -> usize {
    if THREADS.load(Ordering::Relaxed) == 0 {
        let allowed = std::env::var("OMP_NUM_THREADS").ok();
        let allowed = allowed.and_then(|text| text.parse::<NonZero<usize>>().ok());
        let count = allowed.or_else(|| std::thread::available_parallelism().ok());
        set_threads(count.map_or(1, NonZero::get));
    }
    THREADS.load(Ordering::Relaxed).max(1)
}

/// Calls `job` on every item, in no fixed order. Each thread makes one scratch value with `init`.
///
/// `work` is a rough count of the arithmetic operations in all items together. Small jobs stay on
/// the calling thread. Items are typically `output.chunks_mut(n).zip(input.chunks(m))`.
pub fn for_each<I, S>(
    items: I,
    work: usize,
    init: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, I::Item) + Sync,
) where
    I: Iterator + Send,
{
    let most = items.size_hint().1.unwrap_or(usize::MAX);
    let workers = threads().min(most).min(work / SMALL_JOB + 1);
    let queue = Mutex::new(items);
    let drain = || {
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let mut scratch = None;
        while let Some(item) = next() {
            job(scratch.get_or_insert_with(&init), item);
        }
    };
    match (workers > 1).then(pool).flatten() {
        Some(pool) => pool.in_place_scope(|scope| {
            (1..workers).for_each(|_| scope.spawn(|_| drain()));
            drain();
        }),
        None => drain(),
    }
}

/// Like `for_each`, but gathers what `job` returns, in the order of the items.
pub fn map<I, S, R: Send>(
    items: I,
    work: usize,
    init: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, I::Item) -> R + Sync,
) -> Vec<R>
where
    I: ExactSizeIterator + Send,
{
    let mut results: Vec<Option<R>> = (0..items.len()).map(|_| None).collect();
    let pairs = results.iter_mut().zip(items);
    for_each(pairs, work, init, |scratch, (result, item)| {
        *result = Some(job(scratch, item));
    });
    results.into_iter().flatten().collect()
}

/// The threads that help the calling one. None if the system will not start any.
fn pool() -> Option<Arc<ThreadPool>> {
    let process = std::process::id();
    // SAFETY: the pointer is null or comes from the `Box::leak` below, and is never freed.
    let known = unsafe { CURRENT.load(Ordering::Acquire).as_ref() };
    let owner = known.filter(|owner| owner.process == process);
    let owner = owner.unwrap_or_else(|| {
        let pool = Mutex::default();
        let owner: &Owner = Box::leak(Box::new(Owner { process, pool }));
        CURRENT.store(std::ptr::from_ref(owner).cast_mut(), Ordering::Release);
        owner
    });
    let helpers = threads().max(2) - 1;
    let mut pool = owner.pool.lock().unwrap_or_else(PoisonError::into_inner);
    if pool.as_ref().map(|pool| pool.current_num_threads()) != Some(helpers) {
        let builder = ThreadPoolBuilder::new().num_threads(helpers);
        let builder = builder.thread_name(|index| format!("sersplat-{index}"));
        *pool = builder.build().ok().map(Arc::new);
    }
    pool.clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_small_jobs_stay_on_the_calling_thread() {
        set_threads(3);
        let squares = map(0..1000_usize, usize::MAX, || (), |(), n| n * n);
        assert!(squares.into_iter().eq((0..1000).map(|n| n * n)));

        let here = std::thread::current().id();
        let places = map(0..1000, 1000, || (), |(), _| std::thread::current().id());
        assert_eq!(places, [here; 1000]);
    }
}
