//! Keeps a command from writing over a file that it reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// With their links followed. `None` unless they are protected.
fn inputs() -> MutexGuard<'static, Option<BTreeSet<PathBuf>>> {
    static INPUTS: Mutex<Option<BTreeSet<PathBuf>>> = Mutex::new(None);
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, no file that this process reads can be written by it.
pub fn protect_inputs() {
    inputs().get_or_insert_default();
}

/// Counts a file as read.
pub fn note_input(path: &Path) {
    if let Some(inputs) = &mut *inputs() {
        inputs.extend(path.canonicalize());
    }
}

pub(super) fn is_input(path: &Path) -> bool {
    inputs()
        .as_ref()
        .is_some_and(|inputs| path.canonicalize().is_ok_and(|path| inputs.contains(&path)))
}
