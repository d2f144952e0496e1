//! Renders the viewport on the window's OpenGL context, with dynamic resolution.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eframe::egui_glow::CallbackFn;
use egui::{PaintCallback, Rect, Ui};
use image::RgbaImage;

use crate::export::MAX_SIDE;
use crate::render::{Detail, DrawList, Exposure, Film, Quality, Renderer, Sample, Scenery};

/// Render scales: rendered pixels per screen pixel, along one side. The last has many samples, and a
/// still image gets that.
const SCALES: [f32; 7] = [0.375, 0.5, 0.75, 1.0, 1.5, 2.0, 1.0];

/// The index of the scale that has a pixel for each of the screen's.
const NATIVE: usize = 3;
const FINEST: usize = SCALES.len() - 1;
const SAMPLES: u32 = Quality::Good.samples();

/// For each scale: the frame time in seconds above which it goes down. The lowest is a last resort.
const SLOW: [f64; 7] = [f64::INFINITY, 1.0 / 15.0, BRISK, BRISK, BRISK, BRISK, BRISK];
const BRISK: f64 = 1.0 / 28.0;

/// The finest scale has other shadows. So once it has been too slow, it is not tried for this many seconds.
const PATIENCE: f64 = 60.0;

/// The scale goes up at frames that would still not be slow if they took this many times as long.
const HEADROOM: f64 = 1.9;

/// The scale changes only after this many slow or quick frames in a row.
const HYSTERESIS_FRAMES: i32 = 8;

/// A picture that has not changed for this many seconds is at rest.
const REST: f64 = 0.3;

/// Shared with the paint callback, which egui runs later in the frame, on this same thread.
struct RenderState {
    renderer: Renderer,
    film: Film,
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
    /// A still image that is being made, one sample in a frame, and the number of its samples so far.
    refining: Option<(DrawList, Film, u32)>,
    /// When the finest scale was last too slow.
    gave_up_at: f64,
}

fn lock(state: &Mutex<RenderState>) -> MutexGuard<'_, RenderState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Screen {
    pub fn new(gl: Arc<eframe::glow::Context>) -> Result<Self, three_d::CoreError> {
        let renderer = Renderer::new(three_d::Context::from_gl_context(gl)?)?;
        let state = Arc::new(Mutex::new(RenderState {
            film: renderer.new_film([1, 1]),
            scenery: Scenery::default(),
            renderer,
        }));
        Ok(Self {
            state,
            moving_scale: NATIVE,
            streak: 0,
            changed_at: 0.0,
            scale: NATIVE,
            refining: None,
            gave_up_at: f64::MIN,
        })
    }

    pub fn render_image(&self, exposure: &Exposure) -> RgbaImage {
        lock(&self.state).renderer.render_image(exposure)
    }

    /// The resolution drops only while the run is playing, or while something is being dragged.
    pub fn ui(
        &mut self,
        ui: &Ui,
        rect: Rect,
        changed: bool,
        is_playing: bool,
        draw_list: impl FnOnce(Detail) -> DrawList,
    ) {
        let now = ui.input(|input| input.time);
        let is_moving = is_playing
            || ui.input(|input| input.pointer.is_decidedly_dragging() || input.is_scrolling());
        let scale = match (changed, is_moving) {
            (true, true) => self.pace(now),
            (true, false) => self.moving_scale.max(NATIVE),
            _ if now - self.changed_at >= REST => FINEST,
            (false, true) => self.scale,
            (false, false) => self.scale.max(NATIVE),
        };
        if changed {
            self.changed_at = now;
        }
        if changed || scale != self.scale {
            (self.scale, self.refining) = (scale, None);
            let draw_list = draw_list(if scale > NATIVE { Detail::Fine } else { Detail::Quick });
            self.draw(draw_list, rect.size() * ui.pixels_per_point() * SCALES[scale], changed);
        }
        if let Some((draw_list, own, done)) = self.refining.take() {
            let RenderState { renderer, film, .. } = &mut *lock(&self.state);
            renderer.expose(&draw_list, &own, [Sample { index: done, count: SAMPLES }]);
            if done + 1 < SAMPLES {
                self.refining = Some((draw_list, own, done + 1));
                ui.ctx().request_repaint();
            } else {
                *film = own;
            }
        }
        if scale != FINEST {
            ui.ctx().request_repaint_after_secs(REST as f32);
        }
        let state = Arc::downgrade(&self.state);
        let show = CallbackFn::new(move |info, _| {
            let (Some(state), area) = (state.upgrade(), info.viewport_in_pixels()) else { return };
            let RenderState { renderer, film, .. } = &*lock(&state);
            renderer.show(
                film,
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
    fn pace(&mut self, now: f64) -> usize {
        let tried = &SLOW[..FINEST + usize::from(now - self.gave_up_at > PATIENCE)];
        let above = tried.get(self.moving_scale + 1).copied().unwrap_or(0.0);
        self.streak = match now - self.changed_at {
            seconds if seconds * HEADROOM < above => self.streak.max(0) + 1,
            seconds if (SLOW[self.moving_scale]..REST).contains(&seconds) => self.streak.min(0) - 1,
            _ => 0,
        };
        if self.streak.abs() == HYSTERESIS_FRAMES {
            if self.moving_scale == FINEST {
                self.gave_up_at = now;
            }
            self.moving_scale =
                self.moving_scale.saturating_add_signed(self.streak.signum() as isize).min(FINEST);
            self.streak = 0;
        }
        self.moving_scale
    }

    /// If nothing has `changed`, the old image is good until the new one is done.
    fn draw(&mut self, draw_list: DrawList, pixels: egui::Vec2, changed: bool) {
        let RenderState { renderer, film, scenery } = &mut *lock(&self.state);
        let pixels = pixels * (MAX_SIDE as f32 / pixels.max_elem()).min(1.0);
        let size = [pixels.x, pixels.y].map(|side| (side.round() as u32).max(1));
        if self.scale == FINEST && !changed {
            self.refining = Some((draw_list, renderer.new_film(size), 0));
            return;
        }
        if film.size() != size {
            *film = renderer.new_film(size);
        }
        if self.scale == FINEST {
            renderer.expose(
                &draw_list,
                film,
                (0..SAMPLES).map(|index| Sample { index, count: SAMPLES }),
            );
        } else {
            renderer.draw_next(&draw_list, film, scenery);
        }
    }
}
