//! Parallel loops that allocate nothing, and whose results do not depend on the number of threads.
//!
//! Each job writes only to what it was handed, so it does not matter which thread takes it.

use std::sync::{Mutex, PoisonError};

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
