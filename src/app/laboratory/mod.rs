//! The laboratory, which runs the open scene many times: under each integrator, or for each value of
//! a field.

mod comparing;
mod sweeping;

use egui::{Align, Color32, Context, Layout, Ui};
use glam::Vec3;

use super::file_actions::FileActions;
use super::session::Session;
use super::viewport::Viewport;
use comparing::Comparing;
use sweeping::Sweeping;

#[derive(Default)]
pub struct Laboratory {
    pub is_open: bool,
    pub sweeps: bool,
    comparing: Comparing,
    sweeping: Sweeping,
}

impl Laboratory {
    /// Opens the panel, and starts a comparison.
    pub fn compare(&mut self, ctx: &Context, session: &Session) {
        (self.is_open, self.sweeps) = (true, false);
        self.comparing.compare(ctx, session);
    }

    pub fn poll(&mut self, ctx: &Context, session: &Session, viewport: &Viewport) {
        self.comparing.poll(ctx, session, viewport);
        self.sweeping.poll(ctx, session, viewport);
    }

    /// The paths to draw over the viewport.
    pub fn paths(&self) -> Vec<(Color32, &[Vec3])> {
        if self.is_open && !self.sweeps { self.comparing.paths() } else { Vec::new() }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session, file_actions: &mut FileActions) {
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.sweeps, false, "Integrators");
            ui.selectable_value(&mut self.sweeps, true, "Sweep");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.is_open = !ui.button("Back to the graph").clicked()
            });
        });
        ui.separator();
        match self.sweeps {
            true => self.sweeping.ui(ui, session, file_actions),
            false => self.comparing.ui(ui, session, file_actions),
        }
    }
}
