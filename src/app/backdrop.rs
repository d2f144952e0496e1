//! Fills a large area with one colour by clearing it, which software OpenGL does far faster than it
//! fills a shape.

#![allow(unsafe_code)]

use std::sync::Arc;

use eframe::egui_glow::CallbackFn;
use eframe::glow::{COLOR_BUFFER_BIT, HasContext};
use egui::{Color32, PaintCallback, Rect, Ui};

pub fn fill(ui: &Ui, rect: Rect, colour: Color32) {
    let [red, green, blue, alpha] = colour.to_normalized_gamma_f32();
    let clear = CallbackFn::new(move |_, painter| {
        // SAFETY: egui has made the context current, and set its scissor to the clip rectangle.
        unsafe {
            painter.gl().clear_color(red, green, blue, alpha);
            painter.gl().clear(COLOR_BUFFER_BIT);
        }
    });
    ui.painter_at(rect).add(PaintCallback { rect, callback: Arc::new(clear) });
}
