//! Renders the viewport on the window's OpenGL context, with dynamic resolution.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eframe::egui_glow::CallbackFn;
use egui::{PaintCallback, Rect, Ui};
use image::RgbaImage;

use crate::export::MAX_SIDE;
use crate::render::{DrawList, Framebuffer, Renderer, Scenery};

/// Render scales: rendered pixels per screen pixel, along one side. A still image gets the largest.
const SCALES: [f32; 6] = [0.375, 0.5, 0.75, 1.0, 1.5, 2.0];

/// The index of the scale that has a pixel for each of the screen's.
const NATIVE: usize = 3;
const FINEST: usize = SCALES.len() - 1;

/// For each scale: the frame time in seconds above which it goes down. The lowest is a last resort.
const SLOW: [f64; 6] = [f64::INFINITY, 1.0 / 15.0, 1.0 / 28.0, 1.0 / 28.0, 1.0 / 28.0, 1.0 / 28.0];

/// The scale goes up at frames that would still not be slow if they took this many times as long.
const HEADROOM: f64 = 1.9;

/// The scale changes only after this many slow or quick frames in a row.
const HYSTERESIS_FRAMES: i32 = 8;

/// A picture that has not changed for this many seconds is at rest.
const REST: f64 = 0.3;

/// Shared with the paint callback, which egui runs later in the frame, on this same thread.
struct RenderState {
    renderer: Renderer,
    framebuffer: Framebuffer,
    scenery: Scenery,
}

pub struct Screen {
    state: Arc<Mutex<RenderState>>,
    /// An index into `SCALES`, for while things move.
    moving_scale: usize,
    /// The number of quick frames in a row if positive, or of slow ones if negative.
    streak: i32,
    /// When the image last changed, in seconds of egui's clock.
    changed_at: f64,
    /// The index of the scale that it has.
    scale: usize,
}

fn lock(state: &Mutex<RenderState>) -> MutexGuard<'_, RenderState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Screen {
    pub fn new(gl: Arc<eframe::glow::Context>) -> Result<Self, three_d::CoreError> {
        let renderer = Renderer::new(three_d::Context::from_gl_context(gl)?)?;
        let state = Arc::new(Mutex::new(RenderState {
            framebuffer: renderer.new_framebuffer([1, 1]),
            scenery: Scenery::default(),
            renderer,
        }));
        Ok(Self { state, moving_scale: NATIVE, streak: 0, changed_at: 0.0, scale: NATIVE })
    }

    pub fn render_image(&self, draw_list: &DrawList, size: [u32; 2]) -> RgbaImage {
        lock(&self.state).renderer.render_image(draw_list, size)
    }

    /// The resolution drops only while the run is playing, or while something is being dragged.
    pub fn ui(
        &mut self,
        ui: &Ui,
        rect: Rect,
        changed: bool,
        is_playing: bool,
        draw_list: impl FnOnce() -> DrawList,
    ) {
        let now = ui.input(|input| input.time);
        let is_moving = is_playing
            || ui.input(|input| input.pointer.is_decidedly_dragging() || input.is_scrolling());
        let scale = match (changed, is_moving) {
            (true, true) => self.pace(now - self.changed_at),
            (true, false) => self.moving_scale.max(NATIVE),
            _ if now - self.changed_at >= REST => FINEST,
            (false, true) => self.scale,
            (false, false) => self.scale.max(NATIVE),
        };
        if changed {
            self.changed_at = now;
        }
        if changed || scale != self.scale {
            self.scale = scale;
            self.draw(&draw_list(), rect.size() * ui.pixels_per_point() * SCALES[scale]);
        }
        if scale != FINEST {
            ui.ctx().request_repaint_after_secs(REST as f32);
        }
        let state = Arc::downgrade(&self.state);
        let show = CallbackFn::new(move |info, _| {
            let (Some(state), area) = (state.upgrade(), info.viewport_in_pixels()) else { return };
            let RenderState { renderer, framebuffer, .. } = &*lock(&state);
            renderer.show(
                framebuffer,
                three_d::Viewport {
                    x: area.left_px,
                    y: area.from_bottom_px,
                    width: area.width_px as u32,
                    height: area.height_px as u32,
                },
            );
        });
        ui.painter().add(PaintCallback { rect, callback: Arc::new(show) });
    }

    /// Adapts the render scale to the frame time. A gap of `REST` or more is idle time, and is not
    /// counted as slow.
    fn pace(&mut self, since_last: f64) -> usize {
        let above = SLOW.get(self.moving_scale + 1).copied().unwrap_or(0.0);
        self.streak = match since_last {
            seconds if seconds * HEADROOM < above => self.streak.max(0) + 1,
            seconds if (SLOW[self.moving_scale]..REST).contains(&seconds) => self.streak.min(0) - 1,
            _ => 0,
        };
        if self.streak.abs() == HYSTERESIS_FRAMES {
            self.moving_scale =
                self.moving_scale.saturating_add_signed(self.streak.signum() as isize).min(FINEST);
            self.streak = 0;
        }
        self.moving_scale
    }

    fn draw(&self, draw_list: &DrawList, pixels: egui::Vec2) {
        let RenderState { renderer, framebuffer, scenery } = &mut *lock(&self.state);
        let pixels = pixels * (MAX_SIDE as f32 / pixels.max_elem()).min(1.0);
        let size = [pixels.x, pixels.y].map(|side| (side.round() as u32).max(1));
        if framebuffer.size() != size {
            *framebuffer = renderer.new_framebuffer(size);
        }
        renderer.draw_next(draw_list, framebuffer, scenery);
    }
}
