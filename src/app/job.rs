//! Work on a thread of its own, with progress and cancel, while the editor goes on.
//!
//! The thread sends each exposure back to the UI thread to be rendered, since the window's OpenGL
//! context is the only one that exists on every system.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use egui::Context;
use image::RgbaImage;

use super::viewport::Viewport;
use crate::export::RenderFn;
use crate::interrupt::Interrupt;
use crate::progress::Progress;
use crate::render::Exposure;

/// Dropping it stops the work, and waits for any unfinished file to be removed.
pub struct Job<T> {
    pub progress: Arc<Progress>,
    exposures: Receiver<Exposure>,
    pictures: Option<Sender<Option<RgbaImage>>>,
    thread: Option<JoinHandle<Result<T, String>>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn new(
        ctx: &Context,
        work: impl FnOnce(&mut RenderFn, &Progress) -> Result<T, String> + Send + 'static,
    ) -> Self {
        let ((asker, exposures), (pictures, drawn), progress) =
            (mpsc::channel(), mpsc::channel(), Arc::<Progress>::default());
        let (ctx, shared) = (ctx.clone(), progress.clone());
        let thread = std::thread::spawn(move || {
            let mut render = |exposure| {
                asker.send(exposure).ok()?;
                ctx.request_repaint();
                drawn.recv().ok()?
            };
            let asked = shared.clone();
            let done =
                Interrupt::when(move || !asked.is_wanted()).run(|| work(&mut render, &shared));
            done.unwrap_or_else(|| Err("it was cancelled".into()))
        });
        Self { progress, exposures, pictures: Some(pictures), thread: Some(thread) }
    }

    /// Call once a frame. Renders the exposure that the job is waiting on, if any. When the job
    /// has ended, empties `slot` and returns its result.
    pub fn poll(
        slot: &mut Option<Self>,
        ctx: &Context,
        viewport: &Viewport,
    ) -> Option<Result<T, String>> {
        let job = slot.as_mut()?;
        ctx.request_repaint_after_secs(0.1);
        if let Ok(exposure) = job.exposures.try_recv() {
            job.pictures.as_ref()?.send(viewport.render_image(&exposure)).ok();
        }
        let result = job.thread.take_if(|thread| thread.is_finished())?.join();
        *slot = None;
        Some(result.unwrap_or_else(|_| Err("a bug in motes stopped it".into())))
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
        self.pictures = None;
        self.thread.take().map(JoinHandle::join);
    }
}
