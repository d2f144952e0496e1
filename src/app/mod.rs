//! The editor: a node canvas, a viewport, an inspector and a timeline, around one document.

mod actions;
mod canvas;
mod chooser;
mod export;
mod filing;
mod inspector;
mod plots;
mod session;
mod starter;
mod status;
mod theme;
mod transport;
mod viewport;

use egui::{CentralPanel, Frame, Panel, Ui, ViewportBuilder, ViewportCommand};

use canvas::Canvas;
use export::Export;
use filing::Filing;
pub use session::Opened;
use session::Session;
use viewport::Viewport;

/// What a launch with no arguments plays.
pub const FIRST_SCENE: &str = "fountain";

pub fn run(opened: Opened) -> eframe::Result {
    let viewport = ViewportBuilder::default()
        .with_app_id("motes")
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([800.0, 500.0]);
    let options = eframe::NativeOptions { viewport, ..eframe::NativeOptions::default() };
    eframe::run_native(
        "motes",
        options,
        Box::new(|creation| Ok(Box::new(App::new(creation, opened)?))),
    )
}

struct App {
    session: Session,
    canvas: Canvas,
    viewport: Viewport,
    filing: Filing,
    export: Export,
    /// Whether the graph, the inspector and the timeline are open.
    panels: [bool; 3],
    shows_help: bool,
    title: String,
}

impl App {
    fn new(creation: &eframe::CreationContext, opened: Opened) -> Result<Self, three_d::CoreError> {
        theme::install(&creation.egui_ctx);
        Ok(Self {
            session: Session::new(&creation.egui_ctx, opened),
            canvas: Canvas::default(),
            viewport: Viewport::new(creation.gl.clone())?,
            filing: Filing::default(),
            export: Export::default(),
            panels: [true; 3],
            shows_help: false,
            title: String::new(),
        })
    }

    fn panels_ui(&mut self, ui: &mut Ui) {
        let [mut graph, mut inspector, mut timeline] = self.panels;
        let bare = Frame::NONE.fill(theme::CANVAS);
        Panel::bottom("status")
            .show(ui, |ui| status::status_ui(ui, &mut self.session, &self.export));
        Panel::bottom("timeline")
            .resizable(true)
            .default_size(170.0)
            .size_range(120.0..=500.0)
            .show_collapsible(ui, &mut timeline, |ui| {
                transport::timeline_ui(ui, &mut self.session);
            });
        Panel::left("graph")
            .frame(bare)
            .default_size(340.0)
            .size_range(160.0..=1200.0)
            .show_collapsible(ui, &mut graph, |ui| {
                self.canvas.ui(ui, &mut self.session);
            });
        Panel::right("inspector").default_size(310.0).size_range(280.0..=800.0).show_collapsible(
            ui,
            &mut inspector,
            |ui| {
                inspector::inspector_ui(ui, &mut self.session, &mut self.filing);
            },
        );
        CentralPanel::no_frame().show(ui, |ui| self.viewport.ui(ui, &mut self.session));
        self.panels = [graph, inspector, timeline];
    }
}

impl eframe::App for App {
    /// This runs also while the window is hidden, so an export goes on.
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        self.export.serve(ctx, &mut self.session, &self.viewport);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let ctx = ui.ctx().clone();
        if self.session.player.poll() {
            self.viewport.invalidate();
        }
        let chosen = Panel::top("menu").show(ui, |ui| self.menu_ui(ui)).inner;
        for action in chosen.into_iter().chain(actions::pressed(&ctx)) {
            self.perform(&ctx, action);
        }
        self.panels_ui(ui);
        self.export.dialog_ui(&ctx, &mut self.session, &mut self.filing, &self.viewport);
        self.filing.ui(&ctx, &mut self.session, &mut self.export);
        actions::help_ui(&ctx, &mut self.shows_help);

        // All the edits of one drag, or of one spell of typing, undo together.
        if !ctx.input(|input| input.pointer.any_down()) && !ctx.text_edit_focused() {
            self.session.end_gesture();
        }
        let title = self.session.title();
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.export.abandon();
        self.viewport.release();
    }
}

#[cfg(test)]
mod tests;
