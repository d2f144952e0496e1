//! What the editor remembers from one launch to the next, beside the sizes that egui keeps.

use std::path::{Path, PathBuf};

use egui::{Context, DragValue, Window};
use serde::{Deserialize, Serialize};

use crate::timeline::DEFAULT_BUDGET;

const RECENT_FILES: usize = 10;

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// Whether the graph, the inspector and the timeline are open.
    pub panels: [bool; 3],
    pub shows_shelf: bool,
    pub is_light: bool,
    pub is_presenting: bool,
    /// Whether the handles follow the axes of what is selected, and not those of the world.
    pub has_local_axes: bool,
    /// Whether a handle moves in round steps.
    pub snaps: bool,
    pub history_megabytes: usize,
    /// Whether Space copies the camera and Shift+Space plays, as in the course's viewer.
    pub swaps_space: bool,
    /// The titles of the charts under the timeline.
    pub charts: [String; 2],
    /// Recently opened files, newest first.
    pub recent: Vec<PathBuf>,
}

impl Default for Preferences {
    fn default() -> Self {
        let charts = ["Energy", "Particles"].map(String::from);
        Self {
            panels: [true; 3],
            shows_shelf: true,
            is_light: false,
            is_presenting: false,
            has_local_axes: false,
            snaps: false,
            history_megabytes: DEFAULT_BUDGET >> 20,
            swaps_space: false,
            charts,
            recent: Vec::new(),
        }
    }
}

impl Preferences {
    pub fn remember(&mut self, file: &Path) {
        // Preferences are stored as text, so a path that is not UTF-8 is skipped.
        if let Some(file) = dunce::canonicalize(file).ok().filter(|file| file.to_str().is_some()) {
            self.recent.retain(|other| *other != file);
            self.recent.insert(0, file);
            self.recent.truncate(RECENT_FILES);
        }
    }

    /// True if the budget for history was changed.
    pub fn ui(&mut self, ctx: &Context, open: &mut bool) -> bool {
        let before = self.history_megabytes;
        Window::new("Preferences")
            .open(open)
            .collapsible(false)
            .resizable(false)
            .default_pos([420.0, 80.0])
            .show(ctx, |ui| {
                ui.horizontal(|ui| {
                    let label = ui.label("Memory for history");
                    let budget = DragValue::new(&mut self.history_megabytes)
                        .range(16..=1 << 20)
                        .speed(4)
                        .update_while_editing(false);
                    ui.add(budget.suffix(" MB")).labelled_by(label.id);
                });
                ui.weak("With less, a long way back takes longer. Every step stays in reach.");
                ui.separator();
                ui.checkbox(
                    &mut self.swaps_space,
                    "Space copies the camera, and Shift+Space plays",
                );
            });
        self.history_megabytes != before
    }
}
