//! What is drawn over the picture of a run: paths, strobes, rulers, protractors and the clock.

use glam::{DAffine3, DQuat, DVec3, Vec2, Vec3, vec2};

use super::drawing::{Anchor, Drawing, Ink, Mark};
use super::numbers::{clock, round_up, three_figures, tick};
use crate::geometry::Shape;
use crate::render::View;
use crate::scene::kinds::{Protractor, Ruler, Tracer, Wire};
use crate::scene::{Identity, NodeId, Scene};
use crate::sim::{Cpu, Sample, World, free_body};
use crate::timeline::{Instant, Series};

/// A strobe keeps this many of its latest poses.
const MOST_POSES: usize = 200;

/// A particle, and the newtons on it by name.
pub type Diagram = (Identity, Vec<(String, DVec3)>);

/// Those that the scene's tracers ask for, and that of `also`. Each takes a step to find.
pub fn diagrams(document: &Scene, world: &World, also: Option<Identity>) -> Vec<Diagram> {
    let traced = document
        .active::<Tracer>()
        .filter(|own| own.1.forces)
        .filter_map(|own| identity(own.1.target, own.1.index));
    let particles = traced.filter(|&particle| Some(particle) != also).chain(also);
    particles
        .filter_map(|particle| Some((particle, free_body(world, particle, Cpu::new(true))?)))
        .collect()
}

pub(super) fn identity(node: Wire, index: u32) -> Option<Identity> {
    Some(Identity { node: node?, birth: index.into() })
}

/// The samples up to `time`.
fn past(series: &Series, time: f64) -> &[Sample] {
    &series.samples()[..series.samples().partition_point(|sample| sample.stats.time <= time + 1e-9)]
}

/// A tracer's position and rotation at each flash of its strobe. The second is NaN for a particle.
fn flashes(series: &Series, node: NodeId, interval: f32, time: f64) -> Vec<[Vec3; 2]> {
    let (samples, columns) =
        (past(series, time), Vec::from_iter(series.probes.columns(node).map(|own| own.1)));
    let ([position, rotation], Some(second)) = (&columns[..], samples.get(1)) else {
        return Vec::new();
    };
    let at = |flash: usize| {
        let place = flash as f64 * f64::from(interval) / second.stats.time;
        let [before, after] =
            [samples.get(place as usize)?, samples.get(place.ceil() as usize).or(samples.last())?];
        let [from, to] =
            [before, after].map(|sample| Vec3::from_slice(&sample.probed[position.clone()]));
        let nearer = if place.fract() < 0.5 { before } else { after };
        Some([
            from.lerp(to, place.fract() as f32),
            Vec3::from_slice(&nearer.probed[rotation.clone()]),
        ])
    };
    (0..=(time / f64::from(interval)) as usize)
        .rev()
        .take(MOST_POSES)
        .filter_map(at)
        .filter(|flash| flash[0].is_finite())
        .collect()
}

/// The shape of each traced rigid body, in each pose that its strobe has left.
pub fn strobe_poses(document: &Scene, now: &Instant, series: &Series) -> Vec<(Shape, DAffine3)> {
    let mut poses = Vec::new();
    for (node, tracer) in document.active::<Tracer>() {
        let group = tracer.target.and_then(|target| now.world.model.group_of(target));
        let Some(form) =
            group.and_then(|group| now.world.groups[group].rigid()).map(|rigid| &rigid.form)
        else {
            continue;
        };
        for [position, degrees] in flashes(series, node.id, tracer.strobe, now.time()) {
            let turn = DQuat::from_scaled_axis(degrees.map(f32::to_radians).into());
            poses.push((
                form.shape.shape.clone(),
                DAffine3::from_rotation_translation(turn, position.as_dvec3() - turn * form.centre),
            ));
        }
    }
    poses
}

/// Draws over a picture of this size, in points.
pub struct Annotations<'a> {
    pub document: &'a Scene,
    pub now: &'a Instant,
    pub view: View,
    pub size: Vec2,
    pub ink: &'a Ink,
    pub drawing: Drawing,
}

impl Annotations<'_> {
    /// It is NaN behind the eye.
    pub(super) fn place(&self, point: Vec3) -> Vec2 {
        self.view.project(point, self.size).unwrap_or(Vec2::NAN)
    }

    /// A particle's position and velocity.
    pub(super) fn state(&self, particle: Option<Identity>) -> Option<[Vec3; 2]> {
        let (group, index) = self.now.world.find(particle?)?;
        Some([
            self.now.world.groups[group].position(index),
            self.now.world.groups[group].velocity(index),
        ])
    }

    fn stroke(&mut self, points: impl Iterator<Item = Vec3>, width: f32, colour: super::Colour) {
        let places = Vec::from_iter(points.map(|point| self.place(point)));
        self.drawing.curve(places.into_iter(), [Vec2::ZERO, self.size], (width, colour), false);
    }

    /// All that the scene's tracers, rulers and protractors show, apart from arrows.
    pub fn instruments(&mut self, series: &Series, ghost: Option<&Series>) {
        for (number, (node, tracer)) in self.document.active::<Tracer>().enumerate() {
            let (colour, state) =
                (self.ink.series(number), self.state(identity(tracer.target, tracer.index)));
            let runs = ghost.map(|ghost| (ghost, f64::INFINITY, 0.35)).into_iter().chain([(
                series,
                self.now.time(),
                1.0,
            )]);
            for (series, time, opacity) in runs.filter(|_| tracer.path) {
                let Some((_, columns)) = series.probes.columns(node.id).next() else { continue };
                let path = past(series, time)
                    .iter()
                    .map(|sample| Vec3::from_slice(&sample.probed[columns.clone()]));
                self.stroke(
                    path.chain(state.filter(|_| time.is_finite()).map(|now| now[0])),
                    1.6,
                    colour.faded(opacity),
                );
            }
            for [position, _] in flashes(series, node.id, tracer.strobe, self.now.time()) {
                let at = Some(self.place(position)).filter(|at| at.is_finite());
                self.drawing.0.extend(at.map(|at| Mark::Dot { at, radius: 2.8, colour }));
            }
        }
        for (_, Ruler { from, to, follow, index }) in self.document.active() {
            self.end(follow, index, to).inspect(|&to| self.ruler(from, to));
        }
        for (_, Protractor { at, from, to, follow, index }) in self.document.active() {
            self.end(follow, index, to).inspect(|&to| self.protractor(at, [from, to]));
        }
    }

    fn end(&self, follow: Wire, index: u32, otherwise: Vec3) -> Option<Vec3> {
        follow.map_or(Some(otherwise), |_| Some(self.state(identity(follow, index))?[0]))
    }

    fn ruler(&mut self, from: Vec3, to: Vec3) {
        let ([a, b], length, ink) =
            ([from, to].map(|end| self.place(end)), f64::from(from.distance(to)), self.ink);
        let Some(side) = (b - a).perp().try_normalize() else { return };
        let spacing =
            round_up(length * 9.0 / f64::from(a.distance(b).min(4.0 * self.size.max_element())));
        self.stroke([from, to].into_iter(), 1.5, ink.text);
        for count in 0..=(length / spacing) as u32 {
            let at = self.place(from.lerp(to, (f64::from(count) * spacing / length) as f32));
            self.drawing.line(
                [at, at + side * if count % 5 == 0 { 8.0 } else { 4.0 }],
                1.0,
                ink.text,
            );
        }
        self.drawing.label(
            a.midpoint(b) - side * 14.0,
            Anchor::Middle,
            format!("{} m", three_figures(length)),
            ink.text,
            ink,
        );
    }

    fn protractor(&mut self, corner: Vec3, ends: [Vec3; 2]) {
        let ([a, b], ink) = (ends.map(|end| end - corner), self.ink);
        let (angle, radius) = (a.angle_between(b), 0.4 * a.length().min(b.length()));
        self.stroke([ends[0], corner, ends[1]].into_iter(), 1.0, ink.text.faded(0.6));
        let axis = a.cross(b).normalize_or(self.view.axes()[2]);
        let round = |part: f32, times: f32| {
            corner
                + glam::Quat::from_axis_angle(axis, angle * part) * a.normalize() * radius * times
        };
        self.stroke((0..=32).map(|step| round(step as f32 / 32.0, 1.0)), 1.5, ink.text);
        for tens in 0..=(angle.to_degrees() / 10.0) as u32 {
            self.stroke(
                [1.0, 0.92]
                    .map(|times| round((10.0 * tens as f32).to_radians() / angle, times))
                    .into_iter(),
                1.0,
                ink.text,
            );
        }
        let at = self.place(round(0.5, 1.3));
        if at.is_finite() {
            self.drawing.label(
                at,
                Anchor::Middle,
                format!("{:.1}°", angle.to_degrees()),
                ink.text,
                ink,
            );
        }
    }

    pub fn clock(&mut self) {
        let text = clock(self.now.time(), &self.document.settings());
        self.drawing.label(
            vec2(10.0, 14.0),
            Anchor::Start,
            format!("t = {text}"),
            self.ink.text,
            self.ink,
        );
    }

    /// A bar of a round number of metres, as they are at the view's target.
    pub fn scale_bar(&mut self) {
        let scale = f64::from(self.view.pixel_size(self.size) * self.view.distance());
        let (metres, left, ink) =
            (round_up(scale * 60.0), vec2(12.0, self.size.y - 12.0), self.ink);
        let right = left + Vec2::X * (metres / scale) as f32;
        self.drawing.line(
            [left - Vec2::Y * 6.0, left, right, right - Vec2::Y * 6.0],
            1.5,
            ink.text,
        );
        self.drawing.label(
            right + vec2(8.0, -3.0),
            Anchor::Start,
            format!("{} m", tick(metres, metres)),
            ink.text,
            ink,
        );
    }
}
