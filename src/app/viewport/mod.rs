//! The viewport: the run in 3D, to turn about and to reach into.

mod grab;
mod orbit;
mod screen;

use std::sync::Arc;

use egui::{Sense, Ui, WidgetInfo, WidgetType};
use image::RgbImage;

use super::session::Session;
use crate::render::{Stage, View};
use crate::scene::Scene;
use crate::sim::Instant;
use grab::Hand;
use screen::Screen;

pub struct Viewport {
    /// `None` with no OpenGL, as in tests of the interface.
    screen: Option<Screen>,
    /// Where the user has moved to. Until then the scene's camera is followed.
    own_view: Option<View>,
    /// For a scene with no camera: the view that took it all in.
    framed: Option<View>,
    generation: u64,
    hand: Hand,
    /// What the picture shows, unless the run has moved on.
    drawn: Option<(Arc<Scene>, View, egui::Vec2)>,
}

impl Viewport {
    pub fn new(gl: Option<Arc<eframe::glow::Context>>) -> Result<Self, three_d::CoreError> {
        Ok(Self {
            screen: gl.map(Screen::new).transpose()?,
            own_view: None,
            framed: None,
            generation: 0,
            hand: Hand::default(),
            drawn: None,
        })
    }

    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    pub fn reset_view(&mut self) {
        (self.own_view, self.framed) = (None, None);
    }

    /// The view, unless it is that of the scene's camera.
    pub fn own_view(&self) -> Option<View> {
        self.own_view.or(self.framed)
    }

    pub fn photograph(&self, stage: &Stage, size: [u32; 2]) -> Option<RgbImage> {
        Some(self.screen.as_ref()?.photograph(stage, size))
    }

    /// Frees what is on the graphics card, while the context still exists.
    pub fn release(&mut self) {
        self.screen = None;
    }

    fn view(&mut self, session: &Session, instant: &Instant) -> View {
        if std::mem::replace(&mut self.generation, session.generation) != session.generation {
            self.reset_view();
        }
        let camera = View::of_camera(session.scene(), instant);
        if camera.is_some() {
            self.framed = None;
        } else if self.framed.is_none() && session.player.has_heard_all() {
            self.framed = Some(View::default().framing(instant));
        }
        self.own_view().or(camera).unwrap_or_default()
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        let (rect, response) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Viewport"));
        if rect.size().min_elem() < 1.0 {
            return;
        }
        let instant = Instant::at(session.world());
        let mut view = self.view(session, &instant);
        if !self.hand.reach(&response, &view, session)
            && let Some(moved) = orbit::moved(&response, view)
        {
            (view, self.own_view) = (moved, Some(moved));
        }
        if response.double_clicked() {
            self.reset_view();
        }
        if let Some(screen) = &mut self.screen {
            let pixels = rect.size() * ui.pixels_per_point();
            let same = |(scene, old, size): &(_, View, egui::Vec2)| {
                Arc::ptr_eq(scene, session.scene()) && (*old, *size) == (view, pixels)
            };
            let changed = !self.drawn.as_ref().is_some_and(same);
            screen
                .ui(ui, rect, changed, || Stage::new(session.scene(), &instant, view).with_grid());
            self.drawn = Some((session.scene().clone(), view, pixels));
        }
        self.hand.paint(&ui.painter_at(rect), rect, &view, session.world());
    }
}
