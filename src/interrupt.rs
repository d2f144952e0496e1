//! Lets one thread stop work that another is in the middle of, however deep in a step that is.
//!
//! The work unwinds from its next [`check`], as it would from a panic but with no message. Whatever
//! it was changing is then spoilt, and must be dropped or restored.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

thread_local! {
    static CURRENT: RefCell<Interrupt> = RefCell::default();
}

/// What the work unwinds with.
struct Interrupted;

/// A condition on which work stops. The default never holds.
#[derive(Clone, Default)]
pub struct Interrupt(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Interrupt {
    pub fn when(condition: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(condition)))
    }

    /// That of this thread's work, to hand on to a thread that takes part in it.
    pub fn current() -> Self {
        CURRENT.with_borrow(Clone::clone)
    }

    pub fn holds(&self) -> bool {
        self.0.as_ref().is_some_and(|condition| condition())
    }

    /// Does part of the work on this thread.
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Outer(Interrupt);
        impl Drop for Outer {
            fn drop(&mut self) {
                CURRENT.set(std::mem::take(&mut self.0));
            }
        }
        let _outer = Outer(CURRENT.replace(self.clone()));
        work()
    }

    /// Does all of the work. `None` if it was stopped.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(|| self.enter(work))) {
            Err(panic) if !panic.is::<Interrupted>() => resume_unwind(panic),
            result => result.ok(),
        }
    }
}

/// Stops this thread's work here, if its condition holds.
#[inline]
pub fn check() {
    if CURRENT.with_borrow(Interrupt::holds) {
        resume_unwind(Box::new(Interrupted));
    }
}
