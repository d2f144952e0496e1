//! Removes half-written files when the user presses Ctrl+C, which runs no destructor.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a shell reports for a program that Ctrl+C ended.
const INTERRUPTED: i32 = 130;

fn drafts() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static DRAFTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A guard that registers a temporary file for removal on Ctrl+C, until it is dropped.
pub struct Listing(PathBuf);

impl Listing {
    pub fn new(path: &Path) -> Self {
        drafts().insert(path.into());
        Self(path.into())
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        drafts().remove(&self.0);
    }
}

pub fn remove_drafts_on_interrupt() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        let drafts = drafts();
        drafts.iter().for_each(|path| drop(std::fs::remove_file(path)));
        std::process::exit(INTERRUPTED);
    })
}
