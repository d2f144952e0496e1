//! The scene's `Plot` nodes: each in a window, or one above another in presentation mode.

use std::sync::Arc;

use egui::{Context, Id, Rect, Ui, UiBuilder, Window, vec2};

use super::figure::figure_ui;
use crate::app::editing::measuring;
use crate::app::file_actions::FileActions;
use crate::app::session::Session;
use crate::figures::{Measured, figure_of};
use crate::scene::kinds::Plot;
use crate::scene::{Edit, Node};

pub fn all(session: &Session) -> Vec<(Arc<Node>, Plot)> {
    session.scene().active::<Plot>().map(|(node, plot)| (node.clone(), plot)).collect()
}

fn plot_ui(
    ui: &mut Ui,
    plot: Plot,
    session: &Session,
    file_actions: &mut FileActions,
    more: impl FnOnce(&mut Ui),
) {
    let status = &session.player.status;
    let figure = {
        let (series, ghost) = (
            status.series.lock(),
            status.ghost.as_ref().map(|ghost| (ghost.0.lock(), ghost.1.as_ref())),
        );
        let ghost = ghost.as_ref().map(|(series, now)| Measured { series, now: *now });
        figure_of(
            session.scene(),
            plot,
            status.now.time(),
            Measured { series: &series, now: Some(&status.now) },
            ghost,
        )
    };
    figure_ui(ui, figure, session, file_actions, more);
}

/// They first open at the foot of `viewport`. Closing one mutes its node.
pub fn windows_ui(
    ctx: &Context,
    viewport: Rect,
    session: &mut Session,
    file_actions: &mut FileActions,
) {
    for (number, (node, plot)) in all(session).into_iter().enumerate() {
        let (mut is_open, mut clicked, size) = (true, [false; 2], vec2(385.0, 330.0));
        let place = viewport.left_bottom() + vec2(-380.0, -50.0 - size.y)
            - vec2(-90.0, 90.0) * number as f32;
        let window = Window::new(&*node.name).id(Id::new(("plot", &node.name))).open(&mut is_open);
        window.default_pos(place.max([8.0, 30.0].into())).default_size(size).show(ctx, |ui| {
            plot_ui(ui, plot, session, file_actions, |ui| {
                clicked = ["Add a theory", "Edit"].map(|label| ui.small_button(label).clicked())
            });
        });
        if !is_open {
            session.edit(Edit::Mute(node.id, true));
            session.tell(format!("`{}` is muted. Unmute its node to see it again", node.name));
        } else if clicked[0] {
            let theory = session.draft(|draft, _| measuring::add_theory(draft, node.id));
            session.select(theory);
        } else if clicked[1] {
            session.select(node.id);
        }
    }
}

pub fn stack_ui(ui: &mut Ui, session: &Session, file_actions: &mut FileActions) {
    let (plots, whole) = (all(session), ui.available_rect_before_wrap().shrink2(vec2(0.0, 4.0)));
    let size = vec2(whole.width(), (whole.height() / plots.len() as f32).min(1.1 * whole.width()));
    for (number, (node, plot)) in plots.into_iter().enumerate() {
        let area = Rect::from_min_size(whole.min + vec2(0.0, size.y * number as f32), size)
            .shrink2(vec2(0.0, 4.0));
        let ui = &mut ui.new_child(UiBuilder::new().id_salt(node.id).max_rect(area));
        plot_ui(ui, plot, session, file_actions, |ui| {
            drop(ui.add(egui::Label::new(&*node.name).truncate()))
        });
    }
    ui.allocate_rect(whole, egui::Sense::hover());
}
