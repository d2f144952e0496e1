//! Notices when another program writes a file.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::files;

pub struct Watch {
    _watcher: RecommendedWatcher,
    changed: Arc<AtomicBool>,
}

impl Watch {
    /// It watches the folder, since many editors save by putting a new file in the old one's place.
    pub fn new(file: &Path, ctx: egui::Context) -> notify::Result<Self> {
        let (changed, file) = (Arc::<AtomicBool>::default(), file.canonicalize()?);
        let (flag, name) = (changed.clone(), file.clone());
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| {
                (event.kind.is_create() || event.kind.is_modify()) && event.paths.contains(&name)
            }) {
                flag.store(true, Relaxed);
                ctx.request_repaint();
            }
        })?;
        watcher.watch(files::folder(&file), RecursiveMode::NonRecursive)?;
        Ok(Self { _watcher: watcher, changed })
    }

    /// Whether the file has changed since the last call.
    pub fn has_changed(&self) -> bool {
        self.changed.swap(false, Relaxed)
    }
}
