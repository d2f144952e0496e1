//! The rows of the export dialog.

use egui::{Checkbox, ComboBox, DragValue, Ui};

use crate::app::session::Session;
use crate::export::{DATA_EXTENSIONS, ExportSettings, MAX_GIF_FPS, MAX_SIDE};
use crate::formats::ply::Up;
use crate::render::Quality;
use crate::scene::kinds::{Camera, Plot};
use crate::scene::{Declared, NodeId, Scene};

pub const NUMBERED: &str = "%04d";
const SHEET: &str = "-sheet";

/// Each format's label, its extensions, and the suffix for the stem of the file name.
const FORMATS: [(&str, &[&str], &str); 12] = [
    ("GIF", &["gif"], ""),
    ("MP4 video", &["mp4"], ""),
    ("Animated PNG", &["apng"], ""),
    ("Sprite sheet", &["png"], SHEET),
    ("PNG of the playhead", &["png"], ""),
    ("JPEG of the playhead", &["jpg", "jpeg"], ""),
    ("PNG frames", &["png"], NUMBERED),
    ("JPEG frames", &["jpg", "jpeg"], NUMBERED),
    ("glTF animation", &["glb"], ""),
    ("PLY particles", &["ply"], NUMBERED),
    ("OBJ surfaces", &["obj"], NUMBERED),
    ("PC2 cache of the surfaces", &["pc2"], ""),
];

const ASPECTS: [[u32; 2]; 5] = [[16, 9], [4, 3], [1, 1], [4, 5], [9, 16]];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// An index into `FORMATS`.
    format: usize,
    pub settings: ExportSettings,
    pub shows_ghost: bool,
}

fn row(ui: &mut Ui, label: &str, is_enabled: bool, content: impl FnOnce(&mut Ui)) {
    ui.label(label);
    ui.add_enabled_ui(is_enabled, |ui| ui.horizontal(content));
    ui.end_row();
}

impl Options {
    /// Its extensions, and the suffix for the stem.
    pub fn file_name(&self) -> (&'static [&'static str], &'static str) {
        (FORMATS[self.format].1, FORMATS[self.format].2)
    }

    fn extension(&self) -> &'static str {
        FORMATS[self.format].1[0]
    }

    pub fn is_still(&self) -> bool {
        matches!(self.file_name(), (["png" | "jpg", ..], ""))
    }

    pub fn is_picture(&self) -> bool {
        !DATA_EXTENSIONS.contains(&self.extension())
    }

    /// Fills a grid of two columns.
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session, estimate: &str) {
        row(ui, "Format", true, |ui| {
            let choice = ComboBox::from_id_salt("format").width(200.0).height(400.0);
            choice.show_index(ui, &mut self.format, FORMATS.len(), |index| FORMATS[index].0);
        });
        self.settings.sheet = self.file_name().1 == SHEET;
        self.time_ui(ui, session);
        let (extension, data) = (self.extension(), &mut self.settings.data);
        match extension {
            "ply" => row(ui, "Up", true, |ui| {
                ui.radio_value(&mut data.up, Up::Y, "Y, as in motes");
                ui.radio_value(&mut data.up, Up::Z, "Z, for Blender");
            }),
            "glb" => row(ui, "Particles", true, |ui| {
                ui.add(
                    DragValue::new(&mut data.most_particles)
                        .range(0..=1_000_000)
                        .prefix("at most "),
                );
            }),
            _ => {}
        }
        if self.is_picture() {
            self.size_ui(ui);
            self.camera_ui(ui, session);
        }
        row(ui, "File size", true, |ui| {
            ui.add(egui::Label::new(estimate).truncate());
            if extension == "gif" {
                let fit = &mut self.settings.most_bytes;
                optional_ui(ui, fit, "Shrink to fit", 5_000_000, |ui, bytes| {
                    let mut megabytes = *bytes as f64 / 1e6;
                    ui.add(
                        DragValue::new(&mut megabytes).range(0.01..=1e3).speed(0.05).suffix(" MB"),
                    );
                    *bytes = (megabytes * 1e6).round() as u64;
                });
            }
        });
    }

    fn time_ui(&mut self, ui: &mut Ui, session: &mut Session) {
        row(ui, "In and out", !self.is_still(), |ui| {
            for (which, mut time) in session.span().into_iter().enumerate() {
                let value = DragValue::new(&mut time).range(0.0..=1e12).speed(0.05).max_decimals(6);
                if ui.add(value.update_while_editing(false).suffix(" s")).changed() {
                    session.mark(which, time);
                }
            }
            let whole =
                session.player.status.frontier.max(0) as f64 * session.world().model.settings.step;
            if ui.button(format!("The whole run, {whole:.1} s")).clicked() {
                session.points = [None, Some(whole)];
            }
        });
        row(ui, "Frame rate", !self.is_still(), |ui| {
            let most = if self.extension() == "gif" { MAX_GIF_FPS } else { 240.0 };
            ui.add(
                DragValue::new(&mut self.settings.fps)
                    .range(1.0..=most)
                    .max_decimals(0)
                    .suffix(" /s"),
            );
            ui.add_enabled(
                self.is_picture(),
                Checkbox::new(&mut self.settings.loops, "Seamless loop"),
            )
            .on_hover_text("Cuts where two frames match, or else cross-fades");
        });
    }

    fn size_ui(&mut self, ui: &mut Ui) {
        let has_alpha = self.extension().ends_with("png") && !self.settings.sheet;
        let ExportSettings { size, transparent, .. } = &mut self.settings;
        row(ui, "Size", true, |ui| {
            for side in &mut *size {
                ui.add(
                    DragValue::new(side)
                        .range(16..=MAX_SIDE)
                        .update_while_editing(false)
                        .suffix(" px"),
                );
            }
            ui.add_enabled(has_alpha, Checkbox::new(transparent, "No background"));
        });
        row(ui, "Shape", true, |ui| {
            for aspect @ [across, down] in ASPECTS {
                // The longer side stays as it is.
                let shaped =
                    aspect.map(|part| (size[0].max(size[1]) * part / across.max(down)).max(16));
                ui.selectable_value(size, shaped, format!("{across}:{down}"));
            }
        });
    }

    fn camera_ui(&mut self, ui: &mut Ui, session: &Session) {
        let ExportSettings { camera, quality, shutter, aperture, overlays, shown, .. } =
            &mut self.settings;
        row(ui, "Quality", true, |ui| {
            for (level, name) in
                [(Quality::Draft, "Draft"), (Quality::Good, "Good"), (Quality::Best, "Best")]
            {
                ui.selectable_value(quality, level, name);
            }
        });
        row(ui, "Camera", true, |ui| {
            node_ui::<Camera>(ui, camera, "as in the viewport", session.scene())
        });
        row(ui, "Blur", *quality != Quality::Draft, |ui| {
            let mut open = Some(*shutter).filter(|&open| open > 0.0);
            optional_ui(ui, &mut open, "Motion", 0.5, |ui, open| {
                ui.add(DragValue::new(open).range(0.01..=1.0).speed(0.01))
                    .on_hover_text("The part of each frame for which the shutter is open");
            });
            *shutter = open.unwrap_or(0.0);
            optional_ui(ui, aperture, "Depth of field", 0.1, |ui, width| {
                ui.add(DragValue::new(width).range(0.0..=1e12).speed(0.002).suffix(" m"))
                    .on_hover_text(
                        "The width of the lens, which is focused on the camera's target",
                    );
            });
        });
        row(ui, "Plot beside it", true, |ui| {
            node_ui::<Plot>(ui, &mut overlays.plot, "none", session.scene())
        });
        row(ui, "Show", true, |ui| {
            ui.checkbox(&mut overlays.clock, "Clock");
            ui.checkbox(&mut overlays.scale_bar, "Scale");
            ui.checkbox(&mut overlays.velocities, "Velocities");
            ui.checkbox(&mut overlays.forces, "Forces");
        });
        row(ui, "", true, |ui| {
            ui.add_enabled(
                session.player.status.ghost.is_some(),
                Checkbox::new(&mut self.shows_ghost, "Ghost"),
            );
            ui.checkbox(&mut shown.helpers, "Grid, sources and sinks");
        });
    }
}

/// A box to tick, and then the value's own widget.
fn optional_ui<T>(
    ui: &mut Ui,
    value: &mut Option<T>,
    label: &str,
    usual: T,
    edit: impl FnOnce(&mut Ui, &mut T),
) {
    let mut is_on = value.is_some();
    if ui.checkbox(&mut is_on, label).changed() {
        *value = is_on.then_some(usual);
    }
    if let Some(value) = value {
        edit(ui, value);
    }
}

/// A choice among the scene's nodes of a kind, or of none.
fn node_ui<T: Declared>(ui: &mut Ui, chosen: &mut Option<NodeId>, none: &str, scene: &Scene) {
    let name =
        |node: Option<NodeId>| node.and_then(|id| scene.node(id)).map_or(none, |node| &node.name);
    ComboBox::from_id_salt(T::kind().name).width(200.0).selected_text(name(*chosen)).show_ui(
        ui,
        |ui| {
            for node in [None].into_iter().chain(scene.active::<T>().map(|(node, _)| Some(node.id)))
            {
                ui.selectable_value(chosen, node, name(node));
            }
        },
    );
}
