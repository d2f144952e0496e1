//! The node canvas. It draws the scene itself, and keeps no graph of its own.

mod drawing;
mod offers;
mod picker;
mod pin;
mod sheet;

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::emath::TSTransform;
use egui::{
    Align2, FontId, PointerButton, Pos2, Rect, Response, Sense, Ui, UiBuilder, WidgetInfo,
    WidgetType, vec2,
};

use super::bindings::{self, Action};
use super::editing::organise;
use super::session::Session;
use super::theme::{self, icon};
use crate::scene::kinds::NodeGroup;
use crate::scene::{Edit, Node, NodeId};
use picker::Picker;
use pin::Pin;
use sheet::Sheet;

const ZOOM: std::ops::RangeInclusive<f32> = 0.02..=2.0;

/// A scene opens at no less than this zoom, at which names can still be read.
const READABLE: f32 = 0.5;

const OF_A_NODE: [Action; 7] = [
    Action::Cut,
    Action::Copy,
    Action::Duplicate,
    Action::Group,
    Action::Rename,
    Action::Mute,
    Action::Delete,
];

#[derive(Default)]
pub struct Canvas {
    /// Pan and zoom: maps graph coordinates to the panel's, whose origin is its top left corner.
    panel_from_graph: TSTransform,
    sheet: Sheet,
    /// The `Session::generation` for which the view was last fitted to the graph.
    fitted: Option<u64>,
    wants_fit: bool,
    /// The fixed end of the wire that is being dragged, and whether it was pulled off an input.
    dragging: Option<(Pin, bool)>,
    picker: Option<Picker>,
    /// Whether the picker that should open is for finding a node, and not for adding one.
    wants_picker: Option<bool>,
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
        self.wants_fit = true;
    }

    pub fn reveal_selection(&mut self) {
        self.wants_selection_shown = true;
    }

    pub fn open_picker(&mut self, finds: bool) {
        self.wants_picker = Some(finds);
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        let (rect, background) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        background.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Canvas"));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect));
        ui.set_clip_rect(rect);
        self.follow(session, rect, ui.rect_contains_pointer(rect));
        self.navigate(ui, &background);
        let to_screen = TSTransform::from_translation(rect.min.to_vec2()) * self.panel_from_graph;
        if background.clicked() {
            session.select(NodeId::SETTINGS);
        }

        drawing::grid(ui.painter(), rect, to_screen);
        self.sheet.boxes().for_each(|area| drawing::backing(ui.painter(), area, to_screen));
        drawing::wires(ui.painter(), &self.sheet, session.selected, to_screen);
        let in_view =
            self.sheet.nodes().filter(|(_, area)| rect.intersects(to_screen * area.expand(8.0)));
        for (node, area) in Vec::from_iter(in_view.map(|(node, area)| (node.clone(), area))) {
            self.node_ui(ui, &node, area, to_screen, session);
        }
        if session.scene().nodes().is_empty() {
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                "Pick something from the shelf,\nor right click to add a node",
                FontId::proportional(13.0),
                theme::faint(),
            );
        }
        self.lasso_ui(ui, &background, to_screen, session);
        self.loose_wire_ui(ui, rect, to_screen, session);

        self.picker_ui(ui, &background, to_screen, session);
    }

    /// The buttons in the corner, and the picker that they open.
    fn picker_ui(
        &mut self,
        ui: &mut Ui,
        background: &Response,
        to_screen: TSTransform,
        session: &mut Session,
    ) {
        let rect = background.rect;
        let row = UiBuilder::new()
            .max_rect(rect.shrink(8.0))
            .layout(egui::Layout::left_to_right(egui::Align::Min));
        let mut corner = ui.new_child(row);
        let [add, find, fit] =
            [(icon::PLUS, "Add"), (icon::MAGNIFYING_GLASS, "Find"), (icon::CORNERS_OUT, "Fit")]
                .map(|(symbol, label)| corner.button(format!("{symbol} {label}")));
        self.wants_fit |= fit.clicked();
        let wanted = self.wants_picker.take();
        if find.clicked() || wanted == Some(true) {
            self.picker =
                Some(Picker::new(add.rect.left_bottom(), offers::existing(session.scene()), None));
        } else if background.secondary_clicked()
            || background.double_clicked()
            || add.clicked()
            || wanted.is_some()
        {
            let pointer = ui
                .ctx()
                .pointer_latest_pos()
                .filter(|&pointer| rect.contains(pointer) && !add.clicked());
            let place =
                to_screen.inverse() * pointer.unwrap_or(rect.center_top() + vec2(0.0, 44.0));
            self.picker = Some(Picker::new(
                pointer.unwrap_or(add.rect.left_bottom()),
                offers::new_nodes(place),
                None,
            ));
        }
        if self.picker.take_if(|picker| !picker.ui(ui.ctx(), session)).is_some() {
            self.reveal_selection();
        }
    }

    /// Takes in the document, and brings into view what is new or newly selected.
    fn follow(&mut self, session: &Session, rect: Rect, is_under_pointer: bool) {
        let (scene, mut wanted) = (session.scene(), Vec::new());
        if !Arc::ptr_eq(&self.sheet.scene, scene) {
            let old = std::mem::replace(&mut self.sheet, Sheet::new(scene)).scene;
            wanted.extend(
                scene.nodes().iter().map(|node| node.id).filter(|&id| old.node(id).is_none()),
            );
        }
        let is_new = self.followed.replace(session.selected) != Some(session.selected);
        if std::mem::take(&mut self.wants_selection_shown)
            || (is_new || !wanted.is_empty()) && !is_under_pointer
        {
            wanted.push(session.selected);
        }
        let room = Rect::from_min_size(Pos2::ZERO, rect.size()).shrink(12.0).with_min_y(38.0);
        if self.fitted.replace(session.generation) != Some(session.generation) {
            self.fit_to(room, READABLE);
        } else if std::mem::take(&mut self.wants_fit) {
            self.fit_to(room, *ZOOM.start());
        } else if let Some(area) =
            wanted.iter().filter_map(|&id| self.sheet.area(id)).reduce(Rect::union)
        {
            let view = &mut self.panel_from_graph;
            view.scaling =
                view.scaling.min((room.size() / area.size()).min_elem()).max(*ZOOM.start());
            let seen = *view * area;
            view.translation += (room.min - seen.min).max(egui::Vec2::ZERO)
                + (room.max - seen.max).min(egui::Vec2::ZERO);
        }
    }

    /// Shows the whole graph, or its top left corner if that needs less zoom than `least`.
    fn fit_to(&mut self, room: Rect, least: f32) {
        let graph = self.sheet.whole();
        let zoom = (room.size() / graph.size()).min_elem().max(least).min(1.0);
        let corner = room.min + vec2(((room.width() - zoom * graph.width()) / 2.0).max(0.0), 0.0);
        self.panel_from_graph = TSTransform::new(corner - zoom * graph.min, zoom);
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
            theme::accent().gamma_multiply(0.12),
            (1.0, theme::accent()),
            egui::StrokeKind::Inside,
        );
        let caught = self.sheet.nodes().filter(|(_, own)| area.intersects(to_screen * *own));
        session.select_all(caught.map(|(node, _)| node.id).collect());
    }

    fn node_ui(
        &mut self,
        ui: &Ui,
        node: &Node,
        area: Rect,
        to_screen: TSTransform,
        session: &mut Session,
    ) {
        let body = ui.interact(to_screen * area, ui.id().with(node.id), Sense::CLICK | Sense::DRAG);
        body.widget_info(|| {
            WidgetInfo::labeled(WidgetType::Other, true, format!("Node {}", node.name))
        });
        let is_selected = session.selection().contains(&node.id);
        if body.clicked() && ui.input(|input| input.modifiers.shift || input.modifiers.command) {
            session.toggle_selected(node.id);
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
            let whole = |id| session.scene().with_members(id);
            let nodes = BTreeSet::from_iter(session.selection().into_iter().flat_map(whole));
            session.edit(Edit::Many(nodes.into_iter().filter_map(moved).collect()));
        }
        body.context_menu(|ui| {
            for binding in bindings::all().filter(|binding| OF_A_NODE.contains(&binding.action)) {
                self.asked =
                    self.asked.or(ui.button(binding.label).clicked().then_some(binding.action));
            }
        });
        let problem = session.problem(node.id);
        let hides_selection = self.sheet.folded_round(session.selected) == Some(area);
        drawing::node(
            ui.painter(),
            node,
            area,
            to_screen,
            is_selected || hides_selection,
            problem.is_some(),
        );
        if let Some(group) = node.read::<NodeGroup>() {
            let button = to_screen * area.with_min_x(area.right() - area.height());
            let response = ui.interact(button, ui.id().with((node.id, "fold")), Sense::CLICK);
            response.widget_info(|| {
                WidgetInfo::labeled(WidgetType::Button, true, format!("Fold {}", node.name))
            });
            let symbol = if group.folded { icon::CARET_RIGHT } else { icon::CARET_DOWN };
            theme::write(
                ui.painter(),
                button.center(),
                Align2::CENTER_CENTER,
                symbol,
                theme::text(),
            );
            if response.on_hover_text("Fold or unfold").clicked() {
                session.draft(|draft, _| organise::fold(draft, node.id, !group.folded));
            }
        }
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
            self.sheet.nodes().rfind(|(_, area)| area.expand(9.0).contains(place)).map(|own| own.0),
        ) {
            (Pin::Output(own) | Pin::Input(own, _), Some(target)) if own == target.id => {}
            (Pin::Input(node, field), Some(target)) => session.connect(target.id, node, field),
            (Pin::Output(from), Some(target)) => {
                self.picker = connect(from, target, place, pointer, session)
            }
            // A new wire dropped on empty canvas opens the picker. One pulled off an input is just
            // removed.
            (_, None) if rect.contains(pointer) && !pulled_off => {
                self.picker = Some(Picker::new(pointer, offers::new_nodes(place), Some(pin)))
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
    session.disconnect(from, node, field);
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
        (Some(field), _) | (None, &[field]) => session.connect(from, target.id, field),
        (None, []) => session.warn(format!("`{}` takes no {socket:?} wire", target.name)),
        (None, _) => {
            return Some(Picker::new(pointer, offers::fields(from, target, &fitting), None));
        }
    }
    None
}
