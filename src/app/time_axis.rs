//! The time axis that the timeline and its plots share.

use egui::{Rangef, remap};

/// Maps times from 0 to `end` onto a range of screen X.
#[derive(Clone, Copy)]
pub struct Axis {
    pub pixels: Rangef,
    /// The time at its right end, in seconds.
    pub end: f64,
}

impl Axis {
    pub fn x(&self, time: f64) -> f32 {
        remap((time / self.end) as f32, 0.0..=1.0, self.pixels)
    }

    pub fn time(&self, x: f32) -> f64 {
        f64::from(egui::remap_clamp(x, self.pixels, 0.0..=1.0)) * self.end
    }
}
