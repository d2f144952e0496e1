//! Removes half-written files when Ctrl+C or a signal ends the program, which runs no destructor.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a shell reports for a program that Ctrl+C ended.
const INTERRUPTED: i32 = 130;

fn drafts() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static DRAFTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A guard that registers a temporary file for removal on an interrupt, until it is dropped.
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

pub fn remove_drafts_on_interrupt() -> io::Result<()> {
    #[cfg(unix)]
    remove_drafts_on_termination()?;
    ctrlc::set_handler(|| end_with(|| std::process::exit(INTERRUPTED))).map_err(io::Error::other)
}

/// The list stays locked, so that no draft is begun in the meantime.
fn end_with(exit: impl FnOnce()) {
    let drafts = drafts();
    drafts.iter().for_each(|path| drop(std::fs::remove_file(path)));
    exit();
}

/// A signal that the program was started to ignore, as under `nohup`, stays ignored.
#[cfg(unix)]
fn remove_drafts_on_termination() -> io::Result<()> {
    #[expect(unsafe_code)]
    // SAFETY: All zeros is a valid `sigaction`, and with no new action the call only writes to
    // `old`.
    let is_heeded = |&signal: &i32| unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut old) == 0
            && old.sa_sigaction != libc::SIG_IGN
    };
    let mut signals = signal_hook::iterator::Signals::new(
        [libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_heeded),
    )?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            end_with(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        }
    });
    Ok(())
}
