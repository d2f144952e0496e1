//! The node canvas. It draws the scene itself, and keeps no graph of its own.

mod drawing;
mod picker;
mod pin;

use egui::emath::TSTransform;
use egui::{
    Align2, FontId, PointerButton, Pos2, Rect, Response, Sense, Ui, UiBuilder, WidgetInfo,
    WidgetType, vec2,
};

use super::bindings::{self, Action};
use super::session::Session;
use super::theme::{self, icon};
use crate::scene::{Edit, Node, NodeId, Scene};
use picker::Picker;
use pin::Pin;

const ZOOM: std::ops::RangeInclusive<f32> = 0.2..=2.0;

const OF_A_NODE: [Action; 6] =
    [Action::Cut, Action::Copy, Action::Duplicate, Action::Rename, Action::Mute, Action::Delete];

#[derive(Default)]
pub struct Canvas {
    /// Pan and zoom: maps graph coordinates to the panel's, whose origin is its top left corner.
    panel_from_graph: TSTransform,
    /// The `Session::generation` for which the view was last fitted to the graph.
    fitted: Option<u64>,
    /// The fixed end of the wire that is being dragged, and whether it was pulled off an input.
    dragging: Option<(Pin, bool)>,
    picker: Option<Picker>,
    wants_picker: bool,
    /// What was chosen from a node's menu.
    pub asked: Option<Action>,
    wants_selection_shown: bool,
    /// The selection that was last brought into view.
    followed: Option<NodeId>,
    /// Where a box selection began, in graph coordinates.
    lasso: Option<Pos2>,
}

impl Canvas {
    pub fn fit(&mut self) {
        self.fitted = None;
    }

    pub fn reveal_selection(&mut self) {
        self.wants_selection_shown = true;
    }

    pub fn offer_nodes(&mut self) {
        self.wants_picker = true;
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        let (rect, background) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        background.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Canvas"));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect));
        ui.set_clip_rect(rect);
        let scene = session.scene().clone();
        if self.fitted.replace(session.generation) != Some(session.generation) {
            self.fit_to(&scene, rect);
        }
        let selected = scene.node(session.selected).filter(|node| node.id != NodeId::SETTINGS);
        let is_new = self.followed.replace(session.selected) != Some(session.selected)
            && !ui.rect_contains_pointer(rect);
        if let Some(node) =
            selected.filter(|_| std::mem::take(&mut self.wants_selection_shown) || is_new)
        {
            let (frame, room) = (
                self.panel_from_graph * drawing::frame(node),
                Rect::from_min_size(Pos2::ZERO, rect.size()).shrink(12.0),
            );
            self.panel_from_graph.translation += (room.min - frame.min).max(egui::Vec2::ZERO)
                + (room.max - frame.max).min(egui::Vec2::ZERO);
        }
        self.navigate(ui, &background);
        let to_screen = TSTransform::from_translation(rect.min.to_vec2()) * self.panel_from_graph;
        if background.clicked() {
            session.select(NodeId::SETTINGS);
        }

        drawing::grid(ui.painter(), rect, to_screen);
        drawing::wires(ui.painter(), &scene, session.selected, to_screen);
        for node in scene
            .nodes()
            .iter()
            .filter(|node| rect.intersects(to_screen * drawing::frame(node).expand(8.0)))
        {
            self.node_ui(ui, node, to_screen, session);
        }
        if scene.nodes().is_empty() {
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                "Right click to add a node",
                FontId::proportional(13.0),
                theme::FAINT,
            );
        }
        self.lasso_ui(ui, &background, to_screen, session);
        self.loose_wire_ui(ui, rect, to_screen, session);

        let corner = UiBuilder::new().max_rect(rect.shrink(8.0));
        let add = ui.new_child(corner).button(format!("{} Add", icon::PLUS));
        if background.secondary_clicked()
            || background.double_clicked()
            || add.clicked()
            || std::mem::take(&mut self.wants_picker)
        {
            let pointer = ui
                .ctx()
                .pointer_latest_pos()
                .filter(|&pointer| rect.contains(pointer) && !add.clicked());
            let at = pointer.unwrap_or(rect.center_top() + vec2(0.0, 44.0));
            self.picker = Some(Picker::nodes(
                pointer.unwrap_or(add.rect.left_bottom()),
                to_screen.inverse() * at,
                None,
            ));
        }
        let count = session.scene().nodes().len();
        self.picker.take_if(|picker| !picker.ui(ui.ctx(), session));
        // Refit the view if a new node, or one that was added with it, is out of sight.
        if session
            .scene()
            .nodes()
            .iter()
            .skip(count)
            .any(|node| !rect.contains_rect(to_screen * drawing::frame(node)))
        {
            self.fit();
        }
    }

    /// Shows the whole graph, or its top if that would make it too small to read.
    fn fit_to(&mut self, scene: &Scene, rect: Rect) {
        let graph = scene
            .nodes()
            .iter()
            .map(|node| drawing::frame(node))
            .reduce(Rect::union)
            .unwrap_or(Rect::ZERO);
        let room = rect.size() - vec2(24.0, 48.0);
        let zoom =
            (room / graph.size()).min_elem().max(0.8).min(room.x / graph.width()).clamp(0.5, 1.0);
        let corner = vec2(12.0 + ((room.x - zoom * graph.width()) / 2.0).max(0.0), 38.0);
        self.panel_from_graph = TSTransform::new(corner - zoom * graph.min.to_vec2(), zoom);
    }

    fn navigate(&mut self, ui: &Ui, background: &Response) {
        let view = &mut self.panel_from_graph;
        if !background.dragged_by(PointerButton::Primary) {
            view.translation += background.drag_delta();
        }
        if let Some(pointer) =
            ui.ctx().pointer_hover_pos().filter(|_| background.contains_pointer())
        {
            let wheel = ui.input(|input| {
                input.zoom_delta() * libm::expf(input.smooth_scroll_delta().y / 400.0)
            });
            let factor = (view.scaling * wheel).clamp(*ZOOM.start(), *ZOOM.end()) / view.scaling;
            let pivot = pointer - background.rect.min;
            *view = TSTransform::new(pivot - pivot * factor, factor) * *view;
        }
    }

    fn lasso_ui(
        &mut self,
        ui: &Ui,
        background: &Response,
        to_screen: TSTransform,
        session: &mut Session,
    ) {
        let Some(pointer) = background
            .interact_pointer_pos()
            .filter(|_| background.dragged_by(PointerButton::Primary))
        else {
            return self.lasso = None;
        };
        let from = *self.lasso.get_or_insert(
            to_screen.inverse() * ui.input(|input| input.pointer.press_origin()).unwrap_or(pointer),
        );
        let area = Rect::from_two_pos(to_screen * from, pointer);
        ui.painter().rect(
            area,
            0.0,
            theme::ACCENT.gamma_multiply(0.12),
            (1.0, theme::ACCENT),
            egui::StrokeKind::Inside,
        );
        let caught = session
            .scene()
            .nodes()
            .iter()
            .filter(|node| area.intersects(to_screen * drawing::frame(node)));
        session.select_all(caught.map(|node| node.id).collect());
    }

    fn node_ui(&mut self, ui: &Ui, node: &Node, to_screen: TSTransform, session: &mut Session) {
        let body = ui.interact(
            to_screen * drawing::frame(node),
            ui.id().with(node.id),
            Sense::CLICK | Sense::DRAG,
        );
        body.widget_info(|| {
            WidgetInfo::labeled(WidgetType::Other, true, format!("Node {}", node.name))
        });
        let mut selection = session.selection();
        let is_selected = selection.contains(&node.id);
        if body.clicked() && ui.input(|input| input.modifiers.shift || input.modifiers.command) {
            selection.retain(|&other| other != node.id);
            session.select_all(
                selection.into_iter().chain((!is_selected).then_some(node.id)).collect(),
            );
        } else if body.clicked()
            || (!is_selected && (body.drag_started() || body.secondary_clicked()))
        {
            session.select(node.id);
        }
        session.wants_rename |= body.double_clicked();
        if body.dragged_by(PointerButton::Primary) && body.drag_delta() != egui::Vec2::ZERO {
            let shift = glam::vec2(body.drag_delta().x, body.drag_delta().y) / to_screen.scaling;
            let moved =
                |id| Some(Edit::Place(id, (session.scene().node(id)?.position? + shift).round()));
            session.edit(Edit::Many(session.selection().into_iter().filter_map(moved).collect()));
        }
        body.context_menu(|ui| {
            for binding in bindings::all().filter(|binding| OF_A_NODE.contains(&binding.action)) {
                self.asked =
                    self.asked.or(ui.button(binding.label).clicked().then_some(binding.action));
            }
        });
        let problem = session.problem(node.id);
        drawing::node(ui.painter(), node, to_screen, is_selected, problem.is_some());
        if let Some(problem) = problem {
            body.on_hover_text(problem);
        }
        for (pin, place) in drawing::pins(node) {
            let area = Rect::from_center_size(
                to_screen * place,
                egui::Vec2::splat((18.0 * to_screen.scaling).max(10.0)),
            );
            let field = if let Pin::Input(_, field) = pin {
                node.kind.fields[field].name
            } else {
                "output"
            };
            let response = ui
                .interact(area, ui.id().with((node.id, field)), Sense::DRAG)
                .on_hover_cursor(egui::CursorIcon::Crosshair);
            response.widget_info(|| {
                WidgetInfo::labeled(WidgetType::Other, true, format!("Pin {} {field}", node.name))
            });
            if response.drag_started() {
                let fixed = pick_up(pin, node, session);
                self.dragging = Some((fixed, fixed != pin));
            }
        }
    }

    /// Draws the wire that is being dragged, and connects it where it is dropped.
    fn loose_wire_ui(
        &mut self,
        ui: &Ui,
        rect: Rect,
        to_screen: TSTransform,
        session: &mut Session,
    ) {
        let (Some((pin, pulled_off)), Some(pointer), scene) =
            (self.dragging, ui.ctx().pointer_latest_pos(), session.scene().clone())
        else {
            return;
        };
        let place = to_screen.inverse() * pointer;
        drawing::loose_wire(ui.painter(), &scene, pin, place, to_screen);
        if ui.input(|input| input.pointer.any_down()) {
            return;
        }
        self.dragging = None;
        match (
            pin,
            scene.nodes().iter().rfind(|node| drawing::frame(node).expand(9.0).contains(place)),
        ) {
            (Pin::Output(own) | Pin::Input(own, _), Some(target)) if own == target.id => {}
            (Pin::Input(node, field), Some(target)) => {
                session.edit(Edit::Connect { from: target.id, node, field })
            }
            (Pin::Output(from), Some(target)) => {
                self.picker = connect(from, target, place, pointer, session)
            }
            // A new wire dropped on empty canvas opens the picker. One pulled off an input is just
            // removed.
            (_, None) if rect.contains(pointer) && !pulled_off => {
                self.picker = Some(Picker::nodes(pointer, place, Some(pin)))
            }
            (_, None) => {}
        }
    }
}

/// Starts a wire drag, and returns the end that stays fixed. Dragging from a wired input
/// disconnects it, and the output at the other end stays fixed.
fn pick_up(pin: Pin, node: &Node, session: &mut Session) -> Pin {
    let Pin::Input(_, field) = pin else { return pin };
    let Some(&from) = node.values[field].wired().last() else { return pin };
    session.edit(Edit::Disconnect { from, node: node.id, field });
    Pin::Output(from)
}

/// Connects `from` to the input pin at `place`, or else to the only field of `target` that fits. If
/// several fit, returns a picker that asks which.
fn connect(
    from: NodeId,
    target: &Node,
    place: Pos2,
    pointer: Pos2,
    session: &mut Session,
) -> Option<Picker> {
    let socket = Pin::Output(from).socket(session.scene())?;
    let aimed = drawing::pins(target).find_map(|(pin, at)| match pin {
        Pin::Input(_, field) if at.distance(place) < 9.0 => Some(field),
        _ => None,
    });
    let fitting: Vec<_> = (0..target.values.len())
        .filter(|&field| target.kind.fields[field].socket == Some(socket))
        .collect();
    match (aimed, &fitting[..]) {
        (Some(field), _) | (None, &[field]) => {
            session.edit(Edit::Connect { from, node: target.id, field })
        }
        (None, []) => session.warn(format!("`{}` takes no {socket:?} wire", target.name)),
        (None, _) => return Some(Picker::fields(pointer, from, target, &fitting)),
    }
    None
}
