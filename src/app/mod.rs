//! The editor: a node canvas, a viewport, an inspector and a timeline, around one document.

mod actions;
mod backdrop;
mod bindings;
mod building;
mod canvas;
mod chooser;
#[cfg(all(unix, not(target_vendor = "apple")))]
mod dialog_probe;
mod drops;
mod editing;
mod export;
mod file_actions;
mod gallery;
mod hud;
mod inspector;
mod job;
mod keyframes;
mod laboratory;
mod lesson;
mod measure_menu;
mod menus;
mod painting;
mod plots;
mod preferences;
mod recovery;
mod session;
mod shelf;
mod status;
mod tab_order;
mod theme;
mod time_axis;
mod transport;
mod viewport;
mod watch;
#[cfg(all(unix, not(target_vendor = "apple")))]
mod wayland_drops;

use std::sync::Arc;

use egui::{CentralPanel, Context, Event, Frame, Key, Panel, Ui, ViewportBuilder, ViewportCommand};

use bindings::{Action, Scope};
use canvas::Canvas;
use drops::Drops;
use export::Export;
use file_actions::{Destination, FileActions};
use gallery::Gallery;
use keyframes::KeyEditor;
use laboratory::Laboratory;
use plots::Plots;
use preferences::Preferences;
use recovery::Recovery;
pub use session::Opened;
use session::Session;
use status::StatusBar;
use viewport::{Tool, Viewport};

/// What a launch with no arguments plays.
pub const FIRST_SCENE: &str = "fountain";

pub const ICON: &[u8] = include_bytes!("../../assets/icon.png");
/// The application id, which also names the folder of the preferences.
const NAME: &str = "motes";
/// How much larger everything is in presentation mode.
const PRESENTATION_ZOOM: f32 = 1.5;
const WINDOW: [f32; 2] = [1280.0, 720.0];

pub fn run(opened: Opened) -> eframe::Result {
    let viewport = ViewportBuilder::default()
        .with_app_id(NAME)
        .with_icon(eframe::icon_data::from_png_bytes(ICON).expect("the icon is a PNG"))
        .with_inner_size(WINDOW)
        .with_min_inner_size([800.0, 500.0]);
    let mut options =
        eframe::NativeOptions { viewport, dithering: false, ..eframe::NativeOptions::default() };
    // Wayland never tears, and tells a hidden window of no refresh. Waiting for one would stop an
    // export for as long as the window is minimised.
    options.glow_options.vsync =
        std::env::var_os("WAYLAND_DISPLAY").is_none_or(|name| name.is_empty());
    eframe::run_native(
        NAME,
        options,
        Box::new(|creation| Ok(Box::new(App::new(creation, opened)?))),
    )
}

/// The editor with no window, for benchmarks. Each call of the result lays out and tessellates one
/// frame.
pub fn headless_frames(scene: crate::Scene) -> Result<impl FnMut(), three_d::CoreError> {
    let (ctx, preferences) = (Context::default(), Preferences::default());
    let mut app = App::on(&ctx, None, preferences, Opened { scene, ..Opened::default() })?;
    let last = app.session.scene().nodes().iter().next_back().map(|node| node.id);
    app.session.select(last.unwrap_or(app.session.selected));
    let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, WINDOW.into()));
    Ok(move || {
        let mut output =
            ctx.run_ui(egui::RawInput { screen_rect, ..Default::default() }, |ui| app.show(ui));
        output.textures_delta.clear();
        ctx.tessellate(output.shapes, output.pixels_per_point);
    })
}

struct App {
    session: Session,
    canvas: Canvas,
    viewport: Viewport,
    plots: Plots,
    keys: KeyEditor,
    status: StatusBar,
    laboratory: Laboratory,
    gallery: Gallery,
    file_actions: FileActions,
    drops: Drops,
    export: Export,
    recovery: Recovery,
    /// The last duplicates, and the middle of what they were copied from.
    last_copied: Option<(Vec<crate::NodeId>, glam::Vec3)>,
    is_enlarged: bool,
    shows_help: bool,
    shows_preferences: bool,
    title: String,
}

impl App {
    fn new(creation: &eframe::CreationContext, opened: Opened) -> Result<Self, three_d::CoreError> {
        let preferences =
            creation.storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY));
        let folder = creation.storage.and(eframe::storage_dir(NAME));
        let recovery =
            folder.map(|folder| Recovery::new(folder.join("unsaved"))).unwrap_or_default();
        Ok(Self {
            recovery,
            drops: Drops::new(creation),
            ..Self::on(
                &creation.egui_ctx,
                creation.gl.clone(),
                preferences.unwrap_or_default(),
                opened,
            )?
        })
    }

    fn on(
        ctx: &Context,
        gl: Option<Arc<eframe::glow::Context>>,
        preferences: Preferences,
        opened: Opened,
    ) -> Result<Self, three_d::CoreError> {
        theme::install(ctx);
        theme::choose(ctx, preferences.is_light);
        ctx.add_plugin(tab_order::TabOrder::default());
        Ok(Self {
            session: Session::new(ctx, opened, preferences),
            canvas: Canvas::default(),
            viewport: Viewport::new(gl)?,
            plots: Plots::default(),
            keys: KeyEditor::default(),
            status: StatusBar::default(),
            laboratory: Laboratory::default(),
            gallery: Gallery::default(),
            file_actions: FileActions::default(),
            drops: Drops::default(),
            export: Export::default(),
            recovery: Recovery::default(),
            is_enlarged: ctx.zoom_factor() == PRESENTATION_ZOOM,
            last_copied: None,
            shows_help: false,
            shows_preferences: false,
            title: String::new(),
        })
    }

    fn show(&mut self, ui: &mut Ui) {
        let ctx = ui.ctx().clone();
        self.follow_run();
        let is_dragging = ctx.input(|input| input.pointer.is_decidedly_dragging());
        self.session.hold(|interaction| interaction.is_dragging = is_dragging);
        if !self.viewport.takes_keys() {
            self.handle_keys(&ctx);
        }
        let is_lesson =
            lesson::has_any(self.session.scene()) || !plots::nodes::all(&self.session).is_empty();
        // A lesson's panels need the room, and have large type of their own.
        let is_enlarged = self.session.is_presenting() && !is_lesson;
        if std::mem::replace(&mut self.is_enlarged, is_enlarged) != is_enlarged {
            ctx.set_zoom_factor(if is_enlarged { PRESENTATION_ZOOM } else { 1.0 });
        }
        if self.session.is_presenting() {
            self.presentation_ui(ui);
        } else {
            self.panels_ui(ui);
        }
        CentralPanel::no_frame().show(ui, |ui| {
            self.viewport.film = self.export.size();
            let response = self.viewport.ui(ui, &mut self.session, &self.laboratory.paths());
            self.hud_ui(ui, response.rect);
            response.context_menu(|ui| self.viewport_menu_ui(ui));
            if !self.session.is_presenting() && !self.laboratory.is_open {
                plots::nodes::windows_ui(
                    &ctx,
                    response.rect,
                    &mut self.session,
                    &mut self.file_actions,
                );
            }
        });
        self.windows_ui(&ctx);

        // All the edits of one drag, or of one visit to a text field, are one undo step.
        if !ctx.input(|input| input.pointer.any_down()) && !ctx.text_edit_focused() {
            self.session.end_gesture();
        }
        let title = self.session.title();
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    /// Takes in the latest status of the run.
    fn follow_run(&mut self) {
        if self.session.player.poll() {
            self.viewport.invalidate();
            let culprit =
                self.session.player.status.divergence.as_ref().map(|divergence| divergence.node);
            self.session.blame(culprit);
            self.session.keep_looping();
        }
    }

    fn handle_keys(&mut self, ctx: &Context) {
        let (is_over, kind) = (self.viewport.is_under_pointer, self.selected_kind());
        let holds = |scope| match scope {
            Scope::Selected(wanted) => is_over && wanted == kind,
            Scope::Viewport => is_over,
            Scope::Anywhere => true,
        };
        for action in bindings::pressed(ctx, self.session.preferences.swaps_space, holds) {
            self.perform(ctx, action);
        }
        for event in ctx.input(|input| input.events.clone()) {
            match event {
                _ if bindings::is_typing(ctx) => {}
                Event::Paste(text) => self.paste(&text),
                Event::Key { key: Key::Escape, pressed: true, .. }
                    if self.viewport.tool.makes() =>
                {
                    self.viewport.tool = Tool::Move
                }
                Event::Key { key: Key::Escape, pressed: true, .. }
                    if self.is_on(Action::Present) =>
                {
                    self.perform(ctx, Action::Present)
                }
                _ => {}
            }
        }
    }

    /// The viewport has the rest. The scene's own plots take the place of those on the timeline.
    fn presentation_ui(&mut self, ui: &mut Ui) {
        let has_plots = !plots::nodes::all(&self.session).is_empty();
        if status::is_troubled(&self.session) {
            Panel::bottom("trouble").show(ui, |ui| status::message_ui(ui, &mut self.session));
        }
        Panel::bottom("presented")
            .exact_size(if has_plots { 38.0 } else { 150.0 })
            .show(ui, |ui| self.timeline_ui(ui));
        if lesson::has_any(self.session.scene()) {
            Panel::left("lesson")
                .default_size(310.0)
                .min_size(220.0)
                .show(ui, |ui| lesson::lesson_ui(ui, &mut self.session));
        }
        if has_plots {
            let plots = Panel::right("plots").default_size(450.0).min_size(260.0);
            plots.show(ui, |ui| plots::nodes::stack_ui(ui, &self.session, &mut self.file_actions));
        }
    }

    fn panels_ui(&mut self, ui: &mut Ui) {
        Panel::top("menu").show(ui, |ui| self.menu_bar_ui(ui));
        let [mut graph, mut inspector, mut timeline] = self.session.preferences.panels;
        let status = Panel::bottom("status")
            .show(ui, |ui| self.status.ui(ui, &mut self.session, &self.export));
        Panel::bottom("timeline")
            .resizable(true)
            .default_size(190.0)
            .size_range(170.0..=500.0)
            .show_collapsible(ui, &mut timeline, |ui| self.timeline_ui(ui));
        // The inspector runs before the graph, so that typed text is applied before a click selects
        // another node.
        Panel::right("inspector").default_size(310.0).size_range(280.0..=800.0).show_collapsible(
            ui,
            &mut inspector,
            |ui| {
                inspector::inspector_ui(ui, &mut self.session, &mut self.file_actions);
            },
        );
        if self.laboratory.is_open {
            Panel::left("laboratory").default_size(480.0).size_range(400.0..=1200.0).show(
                ui,
                |ui| {
                    self.laboratory.ui(ui, &mut self.session, &mut self.file_actions);
                },
            );
        } else {
            Panel::left("graph")
                .frame(Frame::NONE)
                .default_size(300.0)
                .size_range(160.0..=1200.0)
                .show_collapsible(ui, &mut graph, |ui| {
                    backdrop::fill(ui, ui.max_rect(), theme::canvas());
                    self.canvas.ui(ui, &mut self.session);
                });
        }
        if self.session.preferences.shows_shelf && !self.laboratory.is_open {
            let shelf =
                Panel::left("shelf").frame(Frame::NONE).resizable(false).exact_size(shelf::WIDTH);
            if let Some(tool) = shelf.show(ui, |ui| shelf::shelf_ui(ui, &mut self.viewport)).inner {
                self.perform(ui.ctx(), Action::Use(tool));
            }
        }
        self.session.preferences.panels = [graph, inspector, timeline];
        if let Some(action) = self.canvas.asked.take().or(status.inner) {
            self.perform(ui.ctx(), action);
        }
    }

    fn timeline_ui(&mut self, ui: &mut Ui) {
        let Self { session, plots, keys, .. } = self;
        if let Some(action) = transport::timeline_ui(ui, session, plots, keys) {
            self.perform(ui.ctx(), action);
        }
    }

    fn windows_ui(&mut self, ctx: &Context) {
        self.plots.window_ui(ctx, &self.session, &mut self.file_actions);
        if let Some(name) = self.gallery.ui(ctx, &self.viewport) {
            self.file_actions.leave_scene(Destination::Example(name), &mut self.session);
        }
        self.export.dialog_ui(ctx, &mut self.session, &mut self.file_actions, &self.viewport);
        self.drops.ui(ctx, &mut self.session, &mut self.file_actions);
        self.file_actions.ui(ctx, &mut self.session);
        self.recovery.offer_ui(ctx, &mut self.session);
        if self.shows_help {
            self.help_ui(ctx);
        }
        if self.session.preferences.ui(ctx, &mut self.shows_preferences) {
            self.session.send_budget();
        }
    }
}

impl eframe::App for App {
    /// eframe calls this even while the window is hidden, so background jobs keep going.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        self.follow_run();
        self.export.poll(ctx, &mut self.session, &self.viewport);
        self.laboratory.poll(ctx, &self.session, &self.viewport);
        self.session.follow_file();
        self.file_actions.intercept_close(ctx, &self.session);
        self.recovery.poll(ctx, &mut self.session);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }

    /// The clear colour is the panels' background, since software OpenGL clears far faster than it
    /// fills.
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::panel().to_normalized_gamma_f32()
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.session.preferences);
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        // A logout, or Cmd+Q on macOS, ends the editor with no chance to ask.
        let is_unsaved = self.session.is_modified() || self.session.has_unsaved_log();
        if is_unsaved && !self.file_actions.is_quitting() {
            self.recovery
                .keep(&mut self.session)
                .unwrap_or_else(|error| eprintln!("error: unsaved work is lost: {error}"));
        } else {
            self.recovery.forget();
        }
        (self.export, self.drops) = Default::default();
        self.viewport.release();
    }
}

#[cfg(test)]
mod tests;
