//! The note under a `step` field.

use std::sync::{Arc, Weak};

use egui::{RichText, Ui};

use super::widgets::LABEL_WIDTH;
use crate::app::session::Session;
use crate::app::theme;
use crate::scene::kinds::{Integrator, Mud, Settings};
use crate::scene::{Node, NodeId, Value};
use crate::sim::Model;

/// Gives the stability limit for the scene's step, or the substep that mud chose.
pub fn step_note_ui(ui: &mut Ui, node: &Node, session: &mut Session) {
    let world = session.world();
    if let Some(mud) = node.read::<Mud>() {
        let Some(step) = world
            .model
            .loose(&mud.targets)
            .first()
            .map(|&group| f64::from(world.groups[group].substep))
            .filter(|&step| step > 0.0)
        else {
            return;
        };
        ui.horizontal(|ui| {
            ui.add_space(LABEL_WIDTH + 5.0);
            ui.small(format!("It takes {} ms", theme::figure(1e3 * step)));
            if mud.step == 0.0 && ui.small_button("Fix at that").clicked() {
                session.edit(node.setting("step", Value::Interval(step)));
            }
        });
    } else if let Some(settings) = node.read::<Settings>() {
        let smooth = (f64::from(settings.time_scale) / 60.0).clamp(1e-6, 1e6);
        if !(0.01..10.0).contains(&(settings.step / smooth)) && settings.time_scale != 1.0 {
            ui.horizontal(|ui| {
                ui.add_space(LABEL_WIDTH + 5.0);
                if ui.small_button("Suit it to the time scale").clicked() {
                    session.edit(node.setting("step", Value::Interval(smooth)));
                }
            });
        }
        let world = session.world();
        // Finding the limit takes a pass over the particles, so it is cached until the model
        // changes.
        let known = ui.data(|data| data.get_temp::<(Weak<Model>, Option<(f64, NodeId)>)>(ui.id()));
        let limit = known
            .filter(|known| known.0.as_ptr() == Arc::as_ptr(&world.model))
            .map_or_else(|| crate::sim::stable_step(world), |known| known.1);
        ui.data_mut(|data| data.insert_temp(ui.id(), (Arc::downgrade(&world.model), limit)));
        let is_risky = |stable| {
            settings.integrator.amplifies()
                || (settings.integrator != Integrator::Auto
                    && settings.step > stable * f64::from(settings.substeps))
        };
        ui.horizontal(|ui| {
            ui.add_space(LABEL_WIDTH + 5.0);
            let Some((stable, node)) = limit else {
                return drop(ui.label(RichText::new("Stable at any step").small().weak()));
            };
            let text = RichText::new(if settings.integrator.amplifies() {
                "Swings grow at any step".into()
            } else {
                format!("Stable under {} ms", theme::figure(1e3 * stable))
            })
            .small();
            let why = format!(
                "`{}` limits symplectic Euler to {} ms. Auto takes enough substeps by itself.",
                world.model.name(node),
                theme::figure(1e3 * stable)
            );
            ui.label(text.color(if is_risky(stable) { theme::warning() } else { theme::faint() }))
                .on_hover_text(why);
        });
    }
}
