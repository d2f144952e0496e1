//! Bounds the drawing that Mesa's software OpenGL has accepted and not yet done.
//!
//! That driver, llvmpipe, keeps every transformed triangle and the state of every call in main
//! memory until its threads have filled them in, and lets them fall any distance behind. A graphics
//! card keeps no such list, and is never made to wait.

#![allow(unsafe_code)]

use std::cell::Cell;

use three_d::Context;
use three_d::context::{self as gl, Fence, HasContext};

/// The triangles that are handed over together. At about 150 bytes each, they take 5 MB.
const PORTION: u64 = 32_768;

/// The state of a call takes as much memory as this many triangles.
const CALL: u64 = 200;

/// The longest wait for one portion, in nanoseconds.
const PATIENCE: i32 = i32::MAX;

/// That of one frame.
pub struct Backlog {
    gl: Context,
    is_in_main_memory: bool,
    /// The size of the portion that is being gathered, in triangles.
    gathered: Cell<u64>,
    /// Marks the end of the portion before it.
    handed_over: Cell<Option<Fence>>,
}

impl Backlog {
    pub fn new(gl: &Context) -> Self {
        // SAFETY: the context is current, and every version of OpenGL has this string.
        let driver = unsafe { gl.get_parameter_string(gl::RENDERER) };
        Self {
            gl: gl.clone(),
            is_in_main_memory: driver.contains("llvmpipe"),
            gathered: Cell::new(0),
            handed_over: Cell::new(None),
        }
    }

    /// The triangles that a call should have at most, if it can be split.
    pub fn most_in_a_call(&self) -> u64 {
        if self.is_in_main_memory { PORTION } else { u64::MAX }
    }

    /// Counts a call that was just made. A full portion is handed over, and the one before it is
    /// waited for, so the driver's threads fill in one while the next is gathered.
    pub fn add_call(&self, triangles: u64) {
        self.gathered.update(|gathered| gathered + CALL + triangles);
        if !self.is_in_main_memory || self.gathered.get() < PORTION {
            return;
        }
        self.gathered.set(0);
        // SAFETY: the context is current. A fence is its own, and is deleted once it has left the
        // cell, which holds the only copy.
        unsafe {
            let end = self.gl.fence_sync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0).ok();
            self.gl.flush();
            if let Some(earlier) = self.handed_over.replace(end) {
                self.gl.client_wait_sync(earlier, 0, PATIENCE);
                self.gl.delete_sync(earlier);
            }
        }
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        if let Some(fence) = self.handed_over.take() {
            // SAFETY: the fence is this context's, which is current throughout the frame.
            unsafe { self.gl.delete_sync(fence) };
        }
    }
}
