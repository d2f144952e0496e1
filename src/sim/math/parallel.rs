//! Parallel loops that allocate nothing, and whose results do not depend on the number of threads.
//!
//! Each job writes only to what it was handed, so it does not matter which thread takes it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::Yield;

use super::buffers::first_n;
use crate::interrupt::{self, Interrupt};

/// Calls `work` with each job. Threads share the jobs if that is `worthwhile`.
pub fn parallel_for_each<T>(
    worthwhile: bool,
    jobs: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    parallel_for_each_with(worthwhile, &mut Vec::new(), jobs, |(), job| work(job));
}

/// The same, lending each thread one of `workspaces`. A job must not read what another left there.
pub fn parallel_for_each_with<W: Default + Send, T>(
    worthwhile: bool,
    workspaces: &mut Vec<W>,
    jobs: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(&mut W, T) + Sync,
) {
    let threads =
        if worthwhile && jobs.len() > 1 { jobs.len().min(rayon::current_num_threads()) } else { 1 };
    let queue = Mutex::new(jobs);
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    on_threads(first_n(workspaces, threads), &|workspace| {
        while let Some(job) = next() {
            interrupt::check();
            work(workspace, job);
        }
    });
}

fn on_threads<W: Send>(workspaces: &mut [W], work: &(dyn Fn(&mut W) + Sync)) {
    if let [only] = workspaces {
        return work(only);
    }
    let (first, second) = workspaces.split_at_mut(workspaces.len() / 2);
    let interrupt = Interrupt::current();
    rayon::join(
        || interrupt.enter(|| on_threads(first, work)),
        || interrupt.enter(|| on_threads(second, work)),
    );
}

/// Does `work` inside the thread pool, with a second thread standing by for its parallel loops. A
/// thread that has gone to sleep takes longer to wake than a short loop does to run.
pub fn in_pool<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    /// The helper gives up after finding no job this many times in a row, which is about 1 ms.
    const PATIENCE: u32 = 2000;
    let (interrupt, is_done) = (Interrupt::current(), AtomicBool::new(false));
    let lead = || {
        let result = interrupt.enter(work);
        is_done.store(true, Ordering::Relaxed);
        result
    };
    let stand_by = |leader| {
        let mut idle = if rayon::current_thread_index() == leader { PATIENCE } else { 0 };
        while idle < PATIENCE && !is_done.load(Ordering::Relaxed) {
            if rayon::yield_now() == Some(Yield::Executed) {
                idle = 0;
            } else {
                idle += 1;
                std::thread::yield_now();
            }
        }
    };
    rayon::scope(|_| {
        let leader = rayon::current_thread_index();
        rayon::join(lead, || stand_by(leader)).0
    })
}
