//! The built-in scenes, as cards. Their pictures are drawn when the gallery is first opened.

use std::sync::{Arc, OnceLock};

use egui::{
    Color32, ColorImage, Context, Id, Image, Modal, Rect, ScrollArea, Sense, StrokeKind,
    TextureHandle, TextureOptions, Ui, WidgetInfo, WidgetType, vec2,
};

use super::job::Job;
use super::theme;
use super::viewport::Viewport;
use crate::export::RenderFn;
use crate::figures::{Annotations, Drawing, Ink, strobe_poses};
use crate::looks::Sky;
use crate::progress::Progress;
use crate::render::{AutoView, DrawList, Exposure, Quality, Shown};
use crate::scene::Scene;
use crate::scene::kinds::Tracer;
use crate::sim::{Cpu, Probes};
use crate::timeline::Script;

/// The size of a thumbnail, in UI points.
const SIZE: [u32; 2] = [176, 110];
/// The fraction of a scene's duration at which its thumbnail is taken.
const MOMENT: f64 = 0.3;

/// A scene is in the first section that has one of its kinds of node.
const SECTIONS: [(&str, &[&str]); 6] = [
    ("Lessons", &["Lesson"]),
    ("Sand and water", &["Sand", "Water"]),
    ("Flocks and mud", &["Flock", "Mud"]),
    ("Rigid bodies and machines", &["Ball", "RigidBody"]),
    ("Rope, cloth and soft bodies", &["Rope", "Cloth", "SoftBody"]),
    ("Particles", &[]),
];

struct Card {
    name: &'static str,
    about: String,
    /// An index into [`SECTIONS`].
    section: usize,
    picture: OnceLock<TextureHandle>,
}

#[derive(Default)]
pub struct Gallery {
    is_open: bool,
    cards: Arc<[Card]>,
    job: Option<Job<()>>,
}

impl Gallery {
    pub fn open(&mut self) {
        self.is_open = true;
        if self.cards.is_empty() {
            let mut cards = Vec::from_iter(Scene::built_in_names().filter_map(Card::of));
            cards.sort_by_key(|card| card.section);
            self.cards = cards.into();
        }
    }

    /// Shows the gallery if it is open. Returns the name of the scene that was clicked.
    pub fn ui(&mut self, ctx: &Context, viewport: &Viewport) -> Option<&'static str> {
        if !self.is_open {
            self.job = None;
            return None;
        }
        if self.job.is_none()
            && viewport.can_draw()
            && self.cards.iter().any(|card| card.picture.get().is_none())
        {
            let (cards, painter) = (self.cards.clone(), ctx.clone());
            self.job = Some(Job::new(ctx, move |render, progress| {
                let mut blank = cards.iter().filter(|card| card.picture.get().is_none());
                blank
                    .try_for_each(|card| card.draw(&painter, render, progress))
                    .ok_or_else(String::new)
            }));
        }
        Job::poll(&mut self.job, ctx, viewport);

        let room = ctx.content_rect().size() - vec2(70.0, 110.0);
        let across = ((room.x / (SIZE[0] as f32 + 10.0)) as usize).clamp(1, 6);
        let modal = Modal::new(Id::new("gallery")).show(ctx, |ui| {
            ui.heading("Gallery");
            ui.spacing_mut().item_spacing = vec2(10.0, 6.0);
            let mut chosen = None;
            ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).show(ui, |ui| {
                for section in self.cards.chunk_by(|a, b| a.section == b.section) {
                    ui.label(
                        egui::RichText::new(SECTIONS[section[0].section].0)
                            .heading()
                            .color(theme::accent()),
                    );
                    for row in section.chunks(across) {
                        ui.horizontal(|ui| {
                            row.iter().for_each(|card| {
                                chosen = card.ui(ui).then_some(card.name).or(chosen)
                            })
                        });
                    }
                }
            });
            chosen
        });
        self.is_open = modal.inner.is_none() && !modal.should_close();
        modal.inner
    }
}

impl Card {
    fn of(name: &'static str) -> Option<Self> {
        let scene = Scene::built_in(name)?;
        let fits = |(_, kinds): &(_, &[&str])| {
            kinds.is_empty() || scene.nodes().iter().any(|node| kinds.contains(&node.kind.name))
        };
        let (about, section) =
            (scene.settings().about.to_string(), SECTIONS.iter().position(fits)?);
        Some(Self { name, about, section, picture: OnceLock::new() })
    }

    fn draw(&self, ctx: &Context, render: &mut RenderFn, progress: &Progress) -> Option<()> {
        let scene = Arc::new(Scene::built_in(self.name)?);
        let script = Script::new(scene.clone());
        let instant = script
            .play(Cpu::new(true), scene.longest_trail())
            .at(MOMENT * scene.duration(), || progress.is_wanted())
            .ok()??;
        let view = AutoView::default().at(&scene, None, &instant);
        let size = SIZE.map(|side| (side as f32 * ctx.pixels_per_point()) as u32);
        let probes = scene.active::<Tracer>().next().map(|_| Probes::of(&scene));
        let series = probes.and_then(|probes| {
            script.series(probes, Cpu::new(true), instant.time(), || progress.is_wanted())
        });
        let (series, ink) = (
            series.map(|own| own.0).unwrap_or_default(),
            Ink::on(Sky::of(&scene.settings()).background),
        );
        let draw_list = DrawList::new(&scene, &instant, None, view, Shown::default());
        let mut picture = render(Exposure::still(
            draw_list.with_copies(&strobe_poses(&scene, &instant, &series)),
            Quality::Draft,
            size,
        ))?;
        // It is laid out at twice its size, so that words and lines shrink with the picture.
        let points = 2.0 * glam::UVec2::from(SIZE).as_vec2();
        let mut over = Annotations {
            document: &scene,
            now: &instant,
            view,
            size: points,
            ink,
            drawing: Drawing::default(),
        };
        over.instruments(&series, None);
        over.traced_velocities();
        over.drawing.paint_on(&mut picture, ctx.pixels_per_point() / 2.0);
        let picture = ColorImage::from_rgba_unmultiplied(size.map(|side| side as usize), &picture);
        self.picture.set(ctx.load_texture(self.name, picture, TextureOptions::LINEAR)).ok()
    }

    /// True if it was clicked.
    fn ui(&self, ui: &mut Ui) -> bool {
        let size = vec2(SIZE[0] as f32, SIZE[1] as f32);
        let (rect, response) = ui.allocate_exact_size(size + vec2(0.0, 22.0), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, self.name));
        let frame = Rect::from_min_size(rect.min, size);
        ui.painter().rect_filled(frame, 4.0, theme::canvas());
        self.picture
            .get()
            .inspect(|picture| Image::new(*picture).corner_radius(4).paint_at(ui, frame));
        let edge = if response.hovered() || response.has_focus() {
            theme::accent()
        } else {
            Color32::TRANSPARENT
        };
        ui.painter().rect_stroke(frame, 4.0, (1.5, edge), StrokeKind::Inside);
        theme::write(
            ui.painter(),
            frame.left_bottom() + vec2(2.0, 11.0),
            egui::Align2::LEFT_CENTER,
            self.name,
            theme::text(),
        );
        response.on_hover_text(&self.about).clicked()
    }
}
