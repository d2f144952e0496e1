//! The 3D viewport: draws the run, and handles the camera, picking and dragging.

mod grab;
mod handles;
mod orbit;
mod overlay;
mod pick;
mod pointer;
mod projection;
mod screen;
mod vectors;

use std::sync::Arc;

use egui::{Color32, Response, Sense, Ui, WidgetInfo, WidgetType};
use glam::Vec3;
use image::RgbaImage;

use super::session::Session;
use crate::export::MAX_SIDE;
use crate::geometry::Aabb;
use crate::render::{AutoView, DrawList, Shown, View};
use crate::scene::{NodeId, Scene};
use crate::timeline::Command;
use grab::Grab;
use handles::Handles;
use overlay::Overlay;
pub use pointer::Tool;
use projection::Projection;
use screen::Screen;
use vectors::Vectors;

/// Something that can be shown or hidden. Those before `Edges` are shown at first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Layer {
    Particles,
    Springs,
    Sources,
    Faces,
    Edges,
    Boxes,
    Lights,
    Cameras,
    Velocities,
    Forces,
}

#[derive(Default)]
pub struct Viewport {
    /// `None` with no OpenGL, as in tests of the interface.
    screen: Option<Screen>,
    /// The view that was last drawn. `pixels` is its size.
    pub view: View,
    pixels: egui::Vec2,
    /// The view that the user has navigated to. `None` follows the scene's camera.
    own_view: Option<View>,
    auto_view: AutoView,
    /// The riding camera that is followed in place of the scene's first.
    ride: Option<NodeId>,
    /// How many groups and colliders `auto_view` was fitted to. It is refitted when there are more.
    fitted_count: Option<usize>,
    generation: u64,
    pub tool: Tool,
    pub is_under_pointer: bool,
    /// A bit for each layer whose visibility differs from its default.
    toggled: u16,
    grab: Grab,
    handles: Handles,
    vectors: Vectors,
    /// The scene, view and size of the cached image. `None` if it must be redrawn.
    drawn: Option<(Arc<Scene>, View, egui::Vec2)>,
}

impl Viewport {
    pub fn new(gl: Option<Arc<eframe::glow::Context>>) -> Result<Self, three_d::CoreError> {
        Ok(Self { screen: gl.map(Screen::new).transpose()?, ..Self::default() })
    }

    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    pub fn shows(&self, layer: Layer) -> bool {
        (layer < Layer::Edges) != (self.toggled >> layer as u16 & 1 == 1)
    }

    pub fn toggle(&mut self, layer: Layer, session: &mut Session) {
        self.toggled ^= 1 << layer as u16;
        session.player.send(Command::LookBack(self.shows(Layer::Forces)));
    }

    pub fn shown(&self) -> Shown {
        let [particles, springs, sources, faces, edges] =
            [Layer::Particles, Layer::Springs, Layer::Sources, Layer::Faces, Layer::Edges]
                .map(|layer| self.shows(layer));
        Shown { particles, springs, sources, faces, edges }
    }

    pub fn reset_view(&mut self) {
        (self.own_view, self.auto_view, self.fitted_count) = Default::default();
    }

    /// Follows this camera, for as long as the scene has it.
    pub fn ride_on(&mut self, camera: NodeId) {
        (self.ride, self.own_view) = (Some(camera), None);
    }

    pub fn ride(&self, scene: &Scene) -> Option<NodeId> {
        self.ride.filter(|&camera| scene.node(camera).is_some())
    }

    /// Fits the view to these nodes, or to everything if none of them has bounds.
    pub fn frame(&mut self, nodes: &[NodeId], session: &Session) {
        let bounds = nodes
            .iter()
            .filter_map(|&node| pick::bounds(session.world(), node))
            .reduce(Aabb::union);
        self.own_view = Some(bounds.map_or_else(
            || self.view.framing(session.scene(), &session.player.status.now),
            |bounds| self.view.around(bounds),
        ));
    }

    /// Switches to an orthographic view along an axis. A second call looks from the other end.
    pub fn look_along(&mut self, axis: usize) {
        let is_again = self.view.orthographic && self.view.axes()[2][axis] < -0.999;
        let eye = self.view.target
            + Vec3::AXES[axis] * self.view.distance() * if is_again { -1.0 } else { 1.0 };
        self.own_view = Some(View {
            eye,
            up: if axis == 1 { Vec3::NEG_Z } else { Vec3::Y },
            orthographic: true,
            ..self.view
        });
    }

    /// The view, unless it is that of the scene's camera.
    pub fn own_view(&self) -> Option<View> {
        self.own_view.or(self.auto_view.fitted())
    }

    pub fn can_draw(&self) -> bool {
        self.screen.is_some()
    }

    pub fn render_image(&self, draw_list: &DrawList, size: [u32; 2]) -> Option<RgbaImage> {
        Some(self.screen.as_ref()?.render_image(draw_list, size))
    }

    pub fn snapshot(&self, session: &Session) -> Option<RgbaImage> {
        self.render_image(
            &draw_list(session, self.view, self.shown()),
            [self.pixels.x, self.pixels.y].map(|side| (side as u32).clamp(1, MAX_SIDE)),
        )
    }

    /// Frees what is on the graphics card, while the context still exists.
    pub fn release(&mut self) {
        self.screen = None;
    }

    fn follow(&mut self, session: &Session) -> View {
        if std::mem::replace(&mut self.generation, session.generation) != session.generation {
            self.reset_view();
        }
        let (now, model) = (&session.player.status.now, &session.world().model);
        let count = model.groups.len() + model.colliders.len();
        if self.fitted_count.is_none_or(|fitted| fitted < count) && session.player.has_heard_all() {
            (self.auto_view, self.fitted_count) = (AutoView::default(), Some(count));
        }
        let view = self.auto_view.at(session.scene(), self.ride, now);
        self.fitted_count.take_if(|_| self.auto_view.fitted().is_none());
        if self.tool == Tool::Lead && model.flocks.is_empty() {
            self.tool = Tool::Move;
        }
        self.own_view.unwrap_or(view)
    }

    /// Offers the pointer to the lure, the arrows, the gizmo, the grab, the camera and the
    /// selection, in that order.
    fn handle_pointer(
        &mut self,
        response: &Response,
        projection: &Projection,
        session: &mut Session,
    ) {
        let lure = response.interact_pointer_pos().filter(|_| {
            self.tool == Tool::Lead && response.ctx.input(|input| input.pointer.primary_down())
        });
        session.hold(|interaction| {
            interaction.lure =
                lure.map(|pointer| projection.unproject(pointer, projection.view.distance()))
        });
        let is_on_arrow = self.vectors.interact(response, projection, session);
        let is_taken = lure.is_some()
            || is_on_arrow
            || self.handles.interact(response, projection, self.tool, session);
        if self.grab.interact(response, projection, !is_taken && self.tool != Tool::Lead, session) {
            return;
        }
        if !(is_taken && response.is_pointer_button_down_on()) {
            self.own_view = orbit::moved(response, projection.view).or(self.own_view);
        }
        if let Some(pointer) = response
            .interact_pointer_pos()
            .filter(|_| response.clicked() && !is_taken && self.tool != Tool::Lead)
        {
            session.select(
                pick::under(session.world(), pointer, projection)
                    .map_or(NodeId::SETTINGS, |pickable| pickable.node),
            );
        }
    }

    /// `paths` are drawn over the picture.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        paths: &[(Color32, &[Vec3])],
    ) -> Response {
        let (rect, response) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Viewport"));
        self.is_under_pointer = response.contains_pointer();
        if rect.size().min_elem() < 1.0 {
            return response;
        }
        let view = self.follow(session);
        self.handle_pointer(&response, &Projection { view, rect }, session);
        let (view, pixels, shown) =
            (self.own_view.unwrap_or(view), rect.size() * ui.pixels_per_point(), self.shown());
        (self.view, self.pixels) = (view, pixels);
        if let Some(screen) = &mut self.screen {
            let same = |(scene, old, size): &(_, View, egui::Vec2)| {
                Arc::ptr_eq(scene, session.scene()) && (*old, *size) == (view, pixels)
            };
            let mut problem = None;
            let changed = !self.drawn.as_ref().is_some_and(same);
            screen.ui(ui, rect, changed, session.player.status.playing, || {
                let mut draw_list = draw_list(session, view, shown).with_grid();
                problem = draw_list.problem.take();
                draw_list
            });
            problem.inspect(|problem| session.warn(problem));
            self.drawn = Some((session.scene().clone(), view, pixels));
        }
        self.paint(
            &Overlay {
                painter: &ui.painter_at(rect),
                projection: &Projection { view, rect },
                session,
            },
            paths,
        );
        response
    }

    fn paint(
        &self,
        overlay @ Overlay { painter, projection, session }: &Overlay,
        paths: &[(Color32, &[Vec3])],
    ) {
        paths.iter().for_each(|&(colour, path)| {
            projection.line(painter, path.iter().copied(), (1.5, colour))
        });
        overlay.boxes(self.shows(Layer::Boxes));
        self.shows(Layer::Lights).then(|| overlay.lights());
        self.shows(Layer::Cameras).then(|| overlay.cameras());
        self.shows(Layer::Velocities).then(|| overlay.arrows(false));
        self.shows(Layer::Forces).then(|| overlay.arrows(true));
        projection.view.orthographic.then(|| overlay.scale_bar());
        self.grab.paint(painter, projection, session.world());
        self.handles.paint(painter, projection, self.tool);
        self.vectors.paint(painter, projection);
    }
}

fn draw_list(session: &Session, view: View, shown: Shown) -> DrawList {
    let status = &session.player.status;
    DrawList::new(
        session.scene(),
        &status.now,
        status.ghost.as_ref().and_then(|ghost| ghost.1.as_ref()),
        view,
        shown,
    )
}
