//! The widgets over the viewport: the toolbar, and notices about divergence, the ghost run and long
//! seeks.

use egui::{
    Align, Align2, Button, Frame, Layout, ProgressBar, Rect, RichText, Sense, Ui, UiBuilder,
    WidgetInfo, WidgetType, vec2,
};

use super::App;
use super::bindings::{self, Action};
use super::session::Session;
use super::theme::{self, icon};
use super::viewport::Tool;
use crate::scene::kinds::Attraction;
use crate::scene::{NodeId, Scene};
use crate::sim::{Divergence, Remedy};
use crate::timeline::Command;

const TOOLS: [(Action, &str); 10] = [
    (Action::Use(Tool::Move), icon::ARROWS_OUT_CARDINAL),
    (Action::Use(Tool::Rotate), icon::ARROWS_CLOCKWISE),
    (Action::Use(Tool::Scale), icon::RESIZE),
    (Action::Use(Tool::Lead), icon::BIRD),
    (Action::LocalAxes, icon::COMPASS_TOOL),
    (Action::Snap, icon::MAGNET),
    (Action::FrameAll, icon::CORNERS_OUT),
    (Action::ResetView, icon::VIDEO_CAMERA),
    (Action::Present, icon::PRESENTATION),
    (Action::LightTheme, icon::SUN),
];
/// A seek of fewer steps than this is over before a bar could be read.
const LONG_SEEK: i64 = 10;

impl App {
    pub(super) fn hud_ui(&mut self, ui: &mut Ui, rect: Rect) {
        let mut tools = ui.new_child(
            UiBuilder::new().max_rect(rect.shrink(8.0)).layout(Layout::left_to_right(Align::Min)),
        );
        tools.spacing_mut().item_spacing.x = 2.0;
        tools.visuals_mut().selection.bg_fill =
            theme::canvas().blend(ui.visuals().selection.bg_fill);
        for (action, symbol) in TOOLS {
            if self.allows(action)
                && (matches!(action, Action::Present | Action::LightTheme)
                    || !self.is_on(Action::Present))
            {
                let label = bindings::of(action).label;
                let button = Button::new(RichText::new(symbol).size(15.0))
                    .selected(self.is_on(action))
                    .sense(Sense::CLICK);
                let response = tools.add(button.min_size(vec2(26.0, 24.0)));
                response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, label));
                if response.on_hover_text(label).clicked() {
                    self.perform(ui.ctx(), action);
                }
            }
        }

        if let Some(help) = self.viewport.tool.help() {
            let area = rect.shrink(8.0).with_min_y(rect.bottom() - 52.0).with_max_y(rect.bottom());
            let painter = ui.painter_at(rect);
            let keys = "Right drag turns the view. Esc puts the tool away.";
            theme::tag(&painter, area.center_top(), Align2::CENTER_TOP, help, theme::text());
            theme::tag(
                &painter,
                area.center_top() + vec2(0.0, 17.0),
                Align2::CENTER_TOP,
                keys,
                theme::faint(),
            );
        }

        let area = Rect::from_center_size(
            rect.center() + vec2(0.0, 18.0),
            vec2((rect.width() - 16.0).min(440.0), rect.height() - 48.0),
        );
        let (status, card) =
            (self.session.player.status.clone(), Frame::popup(ui.style()).inner_margin(8.0));
        if let Some(divergence) = &status.divergence {
            card.stroke((1.0, theme::warning()))
                .show(&mut ui.new_child(UiBuilder::new().max_rect(area)), |ui| {
                    self.blow_up_ui(ui, divergence)
                });
        } else if let Some(joules) = spurious_energy_gain(&self.session)
            .filter(|_| !self.is_on(Action::Present) && !self.laboratory.is_open)
        {
            card.show(&mut ui.new_child(UiBuilder::new().max_rect(area)), |ui| {
                self.gain_ui(ui, joules)
            });
        } else if self.session.offers_attraction && status.now.world.model.pair_forces.is_empty() {
            card.show(&mut ui.new_child(UiBuilder::new().max_rect(area)), |ui| {
                self.attraction_ui(ui)
            });
        }
        let mut foot = ui.new_child(
            UiBuilder::new().max_rect(rect.shrink(8.0)).layout(Layout::right_to_left(Align::Max)),
        );
        if status.ghost.is_some()
            && foot
                .button(format!("{} Dismiss the ghost", icon::GHOST))
                .on_hover_text("The future that you left")
                .clicked()
        {
            self.perform(ui.ctx(), Action::DismissGhost);
        }
        let step = status.now.world.step;
        if let Some(target) =
            status.seeking.filter(|&target| step >= 0 && target - step > LONG_SEEK)
        {
            if foot.button("Stop here").clicked() {
                self.session.player.send(Command::Seek(step));
            }
            foot.add(
                ProgressBar::new(step as f32 / target as f32).desired_width(140.0).text("Seeking"),
            );
        }
    }

    fn blow_up_ui(&mut self, ui: &mut Ui, divergence: &Divergence) {
        ui.colored_label(
            theme::warning(),
            format!("{} The run blew up, and stopped on its last good step", icon::WARNING),
        );
        ui.label(divergence.to_string());
        self.remedy_ui(ui, divergence.remedy.as_deref());
    }

    fn gain_ui(&mut self, ui: &mut Ui, joules: f64) {
        ui.colored_label(
            theme::warning(),
            format!("{} The energy has grown by {} J", icon::WARNING, theme::figure(joules)),
        );
        ui.label("This integrator steps off the outside of every curve, so whatever swings or orbits gains energy. A shorter step only slows that.");
        let (node, label) = (NodeId::SETTINGS, "Use Auto".into());
        self.remedy_ui(
            ui,
            Some(&Remedy { label, node, field: "integrator", value: "Auto".into() }),
        );
    }

    fn attraction_ui(&mut self, ui: &mut Ui) {
        ui.label("These particles are heavy enough to pull on each other, but the scene has no attraction.");
        let [add, dismiss] = ui
            .horizontal(|ui| ["Add attraction", "Dismiss"].map(|label| ui.button(label).clicked()))
            .inner;
        self.session.offers_attraction = !(add || dismiss);
        if add {
            self.session.add_and_replay(&Attraction::default());
        }
    }

    fn remedy_ui(&mut self, ui: &mut Ui, remedy: Option<&Remedy>) {
        ui.horizontal_wrapped(|ui| {
            if let Some(remedy) = remedy.filter(|remedy| ui.button(&remedy.label).clicked()) {
                let mut scene = Scene::clone(self.session.scene());
                let name =
                    scene.node(remedy.node).map(|node| node.name.clone()).unwrap_or_default();
                match scene.set(&name, remedy.field, &remedy.value) {
                    Ok(()) => self.session.change(|document| document.replace(scene)),
                    Err(error) => return self.session.warn(error),
                }
                self.session.reset();
                self.session.player.send(Command::Play(true));
            }
            if ui.button("Compare integrators").clicked() {
                self.laboratory.compare(ui.ctx(), &self.session);
            }
        });
    }
}

/// The energy in joules that an amplifying integrator, such as explicit Euler, has added. `None`
/// unless it is over a quarter of the kinetic and elastic energy.
fn spurious_energy_gain(session: &Session) -> Option<f64> {
    let (model, series) = (&session.world().model, session.player.status.series.lock());
    let (first, last) = (&series.samples().first()?.stats, &series.samples().last()?.stats);
    let swings = last.elastic > 0.0 || model.count::<Attraction>() > 0;
    let gain = last.balance() - first.balance();
    (model.settings.integrator.amplifies() && swings && gain > 0.25 * (last.kinetic + last.elastic))
        .then_some(gain)
}
