//! Keeps typed text in the field that it was typed into.
//!
//! egui moves the focus before it hands out a frame's text. In a slow frame, digits that came just
//! before a Tab would go to the next field. So each Tab gets a frame to itself.

use std::collections::VecDeque;

use egui::{Event, Key, Plugin, RawInput, Ui};

#[derive(Default)]
pub struct TabOrder {
    waiting: VecDeque<Event>,
}

impl Plugin for TabOrder {
    fn debug_name(&self) -> &'static str {
        "TabOrder"
    }

    fn input_hook(&mut self, _: &egui::Context, input: &mut RawInput) {
        self.waiting.extend(input.events.drain(..));
        let is_tab =
            |event: &Event| matches!(event, Event::Key { key: Key::Tab, pressed: true, .. });
        let count =
            self.waiting.iter().position(is_tab).map_or(self.waiting.len(), |tab| tab.max(1));
        input.events.extend(self.waiting.drain(..count));
    }

    fn on_end_pass(&mut self, ui: &mut Ui) {
        if !self.waiting.is_empty() {
            ui.ctx().request_repaint();
        }
    }
}
