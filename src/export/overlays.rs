//! What an exported picture shows besides the scene.

use glam::{Vec2, Vec3};
use image::RgbaImage;

use crate::figures::{Annotations, Drawing, Figure, Ink, Measured, diagrams, figure_of};
use crate::render::View;
use crate::scene::{NodeId, Scene};
use crate::timeline::Instant;

/// The part of a picture's width that a plot takes.
const PLOT_SHARE: f32 = 0.46;

/// In a picture more pixels high than this, lines and words grow to suit.
const PLAIN_HEIGHT: f32 = 480.0;

/// Tracers, rulers and protractors are part of the scene, and are always shown.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Overlays {
    pub clock: bool,
    pub scale_bar: bool,
    pub velocities: bool,
    pub forces: bool,
    /// A `Plot` node, to draw beside the scene as the run goes.
    pub plot: Option<NodeId>,
}

/// One frame of an export.
pub struct Frame<'a> {
    pub document: &'a Scene,
    pub now: &'a Instant,
    pub view: View,
    pub background: Vec3,
    pub run: Measured<'a>,
    pub ghost: Option<Measured<'a>>,
}

impl Overlays {
    /// The pixels that are left for the scene.
    pub fn room(&self, [width, height]: [u32; 2]) -> [u32; 2] {
        [width - self.plot.map_or(0, |_| (width as f32 * PLOT_SHARE) as u32), height]
    }

    /// Makes the whole picture of this size from that of the scene.
    pub fn finish(&self, scene: RgbaImage, size: [u32; 2], frame: &Frame) -> RgbaImage {
        let &Frame { document, now, view, run, ghost, .. } = frame;
        let (scale, ink) = ((size[1] as f32 / PLAIN_HEIGHT).max(1.0), Ink::on(frame.background));
        let [room, whole] =
            [self.room(size), size].map(|size| glam::UVec2::from(size).as_vec2() / scale);
        let mut over =
            Annotations { document, now, view, size: room, ink, drawing: Drawing::default() };
        over.instruments(run.series, ghost.map(|ghost| ghost.series));
        over.traced_velocities();
        over.forces(&diagrams(document, &now.world, None));
        self.velocities.then(|| over.arrows(false));
        self.forces.then(|| over.arrows(true));
        self.clock.then(|| over.clock());
        self.scale_bar.then(|| over.scale_bar());
        let mut picture = scene;
        if let Some(plot) = self.plot.and_then(|plot| document.node(plot)?.read()) {
            let figure =
                Figure { hides_future: true, ..figure_of(document, plot, now.time(), run, ghost) };
            let [corner, extent] = [Vec2::X * room.x, whole - Vec2::X * room.x];
            figure.draw(
                &mut over.drawing,
                [corner, extent],
                &figure.axes(corner, extent, None),
                ink,
            );
        }
        if picture.width() != size[0] {
            let scene = std::mem::replace(
                &mut picture,
                RgbaImage::from_pixel(size[0], size[1], ink.paper.0.into()),
            );
            image::imageops::replace(&mut picture, &scene, 0, 0);
        }
        over.drawing.paint_on(&mut picture, scale);
        picture
    }
}
