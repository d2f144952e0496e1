//! The 3D viewport: draws the run, and handles the camera, picking and dragging.

mod badges;
mod drag;
mod extent;
mod gizmo;
mod grab;
mod handles;
mod knobs;
mod making;
mod measures;
mod orbit;
mod overlay;
mod pick;
mod pointer;
mod projection;
mod screen;
mod vectors;

use std::sync::Arc;

use egui::{Color32, PointerButton, Response, Sense, Ui, WidgetInfo, WidgetType};
use glam::Vec3;
use image::RgbaImage;

use super::editing::{On, templates};
use super::session::Session;
use crate::export::{ExportSettings, MAX_SIDE};
use crate::figures::strobe_poses;
use crate::render::{AutoView, DrawList, Exposure, Quality, Shown, View};
use crate::scene::kinds::{Camera, Light};
use crate::scene::{Node, NodeId, Scene};
use crate::timeline::Command;
use badges::Badge;
pub use extent::bounds_of_all;
use grab::Grab;
use handles::Handles;
use making::Making;
use measures::Measures;
use overlay::Overlay;
pub use pick::Hit;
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
    /// Each force on the selected thing.
    FreeBody,
    /// The edges of the camera's picture.
    Guide,
}

/// The most of the viewport's width and height that the guide takes.
const GUIDE_SHARE: f32 = 0.92;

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
    /// Any other camera that is followed in its place.
    chosen: Option<NodeId>,
    /// The size of an exported picture, which gives the guide its shape.
    pub film: egui::Vec2,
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
    making: Making,
    measures: Measures,
    /// What its menu was last opened on.
    pub right_clicked: Option<Hit>,
    badges: Vec<Badge>,
    /// The scene, view and size of the cached image. `None` if it must be redrawn.
    drawn: Option<(Arc<Scene>, View, egui::Vec2)>,
}

impl Viewport {
    pub fn new(gl: Option<Arc<eframe::glow::Context>>) -> Result<Self, three_d::CoreError> {
        Ok(Self { screen: gl.map(Screen::new).transpose()?, ..Self::default() })
    }

    pub fn invalidate(&mut self) {
        self.drawn = None;
        self.measures.invalidate();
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
        Shown { particles, springs, sources, faces, edges, ..Shown::default() }
    }

    /// Looks through this camera, or else through the scene's first.
    pub fn look_through(&mut self, camera: Option<NodeId>) {
        (self.own_view, self.auto_view, self.fitted_count) = Default::default();
        self.chosen = camera;
    }

    /// Whether keys are for the value of a drag, and are no shortcuts.
    pub fn takes_keys(&self) -> bool {
        self.handles.is_dragging()
    }

    /// Uses the tool where the pointer is, as a click would.
    pub fn drop_tool(&mut self) {
        self.making.is_dropped = true;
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
        self.own_view = Some(bounds_of_all(session, nodes).map_or_else(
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

    pub fn render_image(&self, exposure: &Exposure) -> Option<RgbaImage> {
        Some(self.screen.as_ref()?.render_image(exposure))
    }

    pub fn snapshot(&self, session: &Session) -> Option<RgbaImage> {
        let size = [self.pixels.x, self.pixels.y].map(|side| (side as u32).clamp(1, MAX_SIDE));
        self.render_image(&Exposure::still(
            draw_list(session, self.view, self.shown()),
            Quality::Good,
            size,
        ))
    }

    /// A quick picture of the playhead, from where an export would look.
    pub fn preview(
        &self,
        session: &Session,
        settings: &ExportSettings,
        size: [u32; 2],
    ) -> Option<RgbaImage> {
        let (scene, now) = (session.scene(), &session.player.status.now);
        let view = settings
            .view
            .or_else(|| View::of_camera(scene, settings.camera, now))
            .unwrap_or(self.view);
        let view = View { aperture: settings.aperture.unwrap_or(view.aperture), ..view };
        let draw_list = DrawList::new(scene, now, None, view, settings.shown);
        let draw_list = if settings.sheet { draw_list.cut_out() } else { draw_list };
        self.render_image(&Exposure::still(draw_list, settings.quality, size))
    }

    /// Frees what is on the graphics card, while the context still exists.
    pub fn release(&mut self) {
        self.screen = None;
    }

    fn follow(&mut self, session: &Session) -> View {
        if std::mem::replace(&mut self.generation, session.generation) != session.generation {
            self.look_through(None);
            self.tool = Tool::Move;
        }
        let (now, model) = (&session.player.status.now, &session.world().model);
        let count = model.groups.len() + model.colliders.len();
        if self.fitted_count.is_none_or(|fitted| fitted < count) && session.player.has_heard_all() {
            (self.auto_view, self.fitted_count) = (AutoView::default(), Some(count));
        }
        let camera = self.ride(session.scene()).or(self.chosen);
        let view = self.auto_view.at(session.scene(), camera, now);
        self.fitted_count.take_if(|_| self.auto_view.fitted().is_none());
        if self.tool == Tool::Lead && model.flocks.is_empty() {
            self.tool = Tool::Move;
        }
        self.own_view.unwrap_or(view)
    }

    /// While the guide is shown: its size, and the wider view that has room for it.
    fn guided(&self, view: View, size: egui::Vec2) -> Option<(egui::Vec2, View)> {
        let guide = self.film * (size / self.film).min_elem() * GUIDE_SHARE;
        let spread = libm::tanf(view.field_of_view / 2.0) * size.min_elem() / guide.min_elem();
        let wider = View { field_of_view: 2.0 * libm::atanf(spread), ..view };
        (self.shows(Layer::Guide) && self.own_view.is_none()).then_some((guide, wider))
    }

    fn projection(&self, view: View, rect: egui::Rect) -> Projection {
        Projection { view: self.guided(view, rect.size()).map_or(view, |guided| guided.1), rect }
    }

    /// A node has a badge at the start, when it is selected, and when its layer is shown.
    fn find_badges(&mut self, session: &Session, projection: &Projection) {
        let is_shown = |node: &&Arc<Node>| {
            let is_building = session.is_at_start() && !session.is_presenting();
            !node.muted
                && (is_building
                    || node.id == session.selected
                    || node.is::<Light>() && self.shows(Layer::Lights)
                    || node.is::<Camera>() && self.shows(Layer::Cameras))
        };
        let nodes = session.scene().nodes().iter().filter(is_shown);
        self.badges = nodes.filter_map(|node| Badge::of(node, session, projection)).collect();
    }

    /// Offers the pointer to the lure, the arrows, the shelf's tool, the handles, the grab, the
    /// camera and the selection, in that order.
    fn handle_pointer(&mut self, response: &Response, view: View, session: &mut Session) {
        let (projection, tool) = (&self.projection(view, response.rect), self.tool);
        let lure = response.interact_pointer_pos().filter(|_| {
            tool == Tool::Lead && response.ctx.input(|input| input.pointer.primary_down())
        });
        session.hold(|interaction| {
            interaction.lure =
                lure.map(|pointer| projection.unproject(pointer, projection.view.distance()))
        });
        let is_on_arrow =
            self.vectors.interact(response, projection, tool, session) && !tool.makes();
        let has_made = self.making.interact(response, projection, tool, session);
        let under =
            |session: &Session, at| pick::under(session.world(), &self.badges, at, projection);
        if let Some(pointer) =
            response.interact_pointer_pos().filter(|_| response.secondary_clicked())
        {
            // What is selected comes first, so that a container can be reached through its contents.
            let own = extent::shapes(session.world())
                .filter(|placed| placed.node == session.selected && placed.is_container);
            let own = pick::on_shapes(own, pointer, projection)
                .map(|spot| Hit { node: session.selected, spot });
            self.right_clicked = own.or_else(|| under(session, pointer));
        }
        let free_tool = if is_on_arrow { Tool::Lead } else { tool };
        let is_taken = self.handles.interact(response, projection, free_tool, session, under)
            || is_on_arrow
            || lure.is_some();
        // The view would otherwise be fitted afresh, or jump to a new camera.
        if has_made
            && (self.auto_view.fitted().is_some()
                || tool == Tool::Make(super::editing::Thing::Camera))
        {
            self.own_view = Some(view);
        }
        let can_grab = !is_taken && tool.transforms() && !session.is_at_start();
        if self.grab.interact(response, projection, can_grab, session) {
            return;
        }
        if !(is_taken && response.is_pointer_button_down_on()) {
            let button =
                if tool.makes() { PointerButton::Secondary } else { PointerButton::Primary };
            self.own_view = orbit::moved(response, view, button).or(self.own_view);
        }
        let is_click = response.clicked() && !is_on_arrow && tool.transforms();
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_click) {
            let hit = under(session, pointer)
                .filter(|hit| !is_taken || !hit.spot.is_background() || hit.spot.on == On::Air);
            match (hit, response.ctx.input(|input| input.modifiers)) {
                (_, keys) if keys.command => toggle_pin(pointer, projection, session),
                (Some(hit), keys) if keys.shift => session.toggle_selected(hit.node),
                (Some(hit), _) => handles::select(hit, session),
                (None, keys) if !is_taken && !keys.shift => session.select(NodeId::SETTINGS),
                (None, _) => {}
            }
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
        self.handle_pointer(&response, view, session);
        (self.view, self.pixels) =
            (self.own_view.unwrap_or(view), rect.size() * ui.pixels_per_point());
        let projection = &self.projection(self.view, rect);
        let (view, pixels, shown) = (projection.view, self.pixels, self.shown());
        self.find_badges(session, projection);
        if let Some(screen) = &mut self.screen {
            let same = |(scene, old, size): &(_, View, egui::Vec2)| {
                Arc::ptr_eq(scene, session.scene()) && (*old, *size) == (view, pixels)
            };
            let mut problem = None;
            let changed = !self.drawn.as_ref().is_some_and(same);
            screen.ui(ui, rect, changed, session.player.status.playing, |detail| {
                let mut draw_list =
                    draw_list(session, view, Shown { helpers: true, detail, ..shown });
                if !session.is_presenting() {
                    draw_list = draw_list
                        .with_grid()
                        .with_unused_shapes(session.scene(), &session.player.status.now);
                }
                problem = draw_list.problem.take();
                draw_list
            });
            problem.inspect(|problem| session.warn(problem));
            self.drawn = Some((session.scene().clone(), view, pixels));
        }
        self.paint(&Overlay { painter: &ui.painter_at(rect), projection, session }, paths);
        response
    }

    fn paint(
        &mut self,
        overlay @ Overlay { painter, projection, session }: &Overlay,
        paths: &[(Color32, &[Vec3])],
    ) {
        paths.iter().for_each(|&(colour, path)| {
            projection.line(painter, path.iter().copied(), (1.5, colour))
        });
        overlay.boxes(self.shows(Layer::Boxes));
        overlay.selection();
        overlay.frustum(self.film);
        self.guided(self.view, projection.rect.size()).inspect(|guided| overlay.guide(guided.0));
        self.badges
            .iter()
            .for_each(|badge| badge.paint(painter, projection, badge.node == session.selected));
        let layers =
            [Layer::Velocities, Layer::Forces, Layer::FreeBody].map(|layer| self.shows(layer));
        self.measures.paint(painter, projection, session, layers);
        self.grab.paint(painter, projection, session.world());
        self.handles.paint(painter, projection);
        self.vectors.paint(painter, projection);
        self.making.paint(painter, projection, session);
    }
}

/// Pins the point of a body that is under the pointer, or unpins it.
fn toggle_pin(pointer: egui::Pos2, projection: &Projection, session: &mut Session) {
    if let Some(point) =
        pick::spot(session.world(), pointer, projection, None).and_then(|spot| spot.particle())
    {
        session.draft(|draft, moment| templates::toggle_pin(draft, point, &moment.now.world));
    }
}

fn draw_list(session: &Session, view: View, shown: Shown) -> DrawList {
    let status = &session.player.status;
    let ghost = status.ghost.as_ref().and_then(|ghost| ghost.1.as_ref());
    let mut draw_list = DrawList::new(session.scene(), &status.now, ghost, view, shown)
        .with_copies(&strobe_poses(session.scene(), &status.now, &status.series.lock()));
    draw_list.background = Some(measures::background(session));
    draw_list
}
