//! Arrows over the picture: velocities, net forces, and free-body diagrams.

use glam::{Vec2, Vec3, vec2};

use super::annotations::{Annotations, Diagram, identity};
use super::drawing::{Anchor, Colour};
use super::numbers::{round_up, three_figures, tick};
use crate::scene::Identity;
use crate::scene::kinds::Tracer;

/// With more particles than this, only some have an arrow.
const MOST_ARROWS: usize = 400;

/// The length in points of a full-scale arrow: of one among many, and in a diagram.
const LONGEST: f32 = 70.0;
const LONGEST_FORCE: f32 = 110.0;

/// A traced velocity is drawn as the way that it would go in this many seconds of playback.
const LEAD: f32 = 0.25;

/// The scale never drops below what would cross this part of the view in a second of playback, so
/// that the rounding in things at rest is not blown up into arrows.
const STILL: f32 = 0.01;

impl Annotations<'_> {
    /// A vector's parts across and down the picture.
    fn flat(&self, vector: Vec3) -> Vec2 {
        let [right, up, _] = self.view.axes();
        vec2(vector.dot(right), -vector.dot(up))
    }

    fn labelled_arrow(&mut self, from: Vec2, way: Vec2, text: String, colour: Colour) {
        let (anchor, gap) = match way.normalize_or(Vec2::X) {
            way if way.x.abs() < 0.4 => (Anchor::Middle, way * 11.0),
            way => (if way.x > 0.0 { Anchor::Start } else { Anchor::End }, way * 7.0),
        };
        if (from + way).is_finite() {
            self.drawing.arrow([from, from + way], 2.2, colour, self.ink);
            // A short arrow's label still stands clear of the thing.
            self.drawing.label(
                from + way.normalize_or(Vec2::X) * way.length().max(18.0) + gap,
                anchor,
                text,
                colour,
                self.ink,
            );
        }
    }

    /// The velocities that the scene's tracers ask for.
    pub fn traced_velocities(&mut self) {
        for (_, tracer) in self.document.active::<Tracer>().filter(|own| own.1.velocity) {
            self.state(identity(tracer.target, tracer.index))
                .inspect(|&state| self.velocity(state));
        }
    }

    fn velocity(&mut self, [position, velocity]: [Vec3; 2]) {
        let (from, seconds) = (self.place(position), LEAD * self.document.settings().time_scale);
        let way = self.flat(velocity) * seconds
            / (self.view.pixel_size(self.size) * self.view.distance());
        let text = format!("{} m/s", three_figures(velocity.length().into()));
        self.labelled_arrow(
            from,
            way.clamp_length_max(self.size.min_element() / 3.0),
            text,
            self.ink.series(2),
        );
    }

    /// All the diagrams have one scale.
    pub fn forces(&mut self, diagrams: &[Diagram]) {
        let largest = diagrams
            .iter()
            .flat_map(|own| &own.1)
            .map(|force| force.1.length())
            .fold(0.0, f64::max);
        for (particle, forces) in diagrams {
            let Some([position, _]) = self.state(Some(*particle)) else { continue };
            for ((name, force), colour) in forces.iter().zip([1, 3, 4, 5, 6, 7].into_iter().cycle())
            {
                let way = self.flat((force / round_up(largest)).as_vec3()) * LONGEST_FORCE;
                let text = format!("{name} {} N", three_figures(force.length()));
                self.labelled_arrow(self.place(position), way, text, self.ink.series(colour));
            }
        }
    }

    /// Each particle's velocity, or else the net force that changed it in the last step.
    pub fn arrows(&mut self, of_force: bool) {
        let (world, before) = (&self.now.world, self.now.trail.worlds().next());
        let (stride, pace) = (
            world.alive().div_ceil(MOST_ARROWS).next_power_of_two() as u64,
            self.document.settings().time_scale,
        );
        let (mut arrows, mut lightest) = (Vec::new(), f32::MAX);
        for (model, group) in world.model.groups.iter().zip(&world.groups) {
            let force = |index: usize| {
                let (earlier, at) = before?
                    .find(Identity { node: model.recipe.node().id, birth: group.births[index] })?;
                let change = group.velocity(index) - before?.groups[earlier].velocity(at);
                Some(change * group.matter.mass.get(index) / world.model.settings.step as f32)
            };
            for index in
                (0..group.len()).filter(|&index| group.births[index].is_multiple_of(stride))
            {
                let vector = if of_force { force(index) } else { Some(group.velocity(index)) };
                arrows.extend(vector.map(|vector| (self.place(group.position(index)), vector)));
                lightest = lightest.min(group.matter.mass.get(index));
            }
        }
        // The scale ignores the largest tenth, or each bounce would shrink every other arrow.
        arrows.sort_by(|a, b| a.1.length().total_cmp(&b.1.length()));
        let Some(typical) = arrows.get(arrows.len() * 9 / 10).map(|arrow| arrow.1.length()) else {
            return;
        };
        let least =
            STILL * self.view.distance() / pace * if of_force { lightest / pace } else { 1.0 };
        let (full, ink) = (round_up(typical.max(least).into()), self.ink);
        let (colour, unit, row) =
            if of_force { (ink.series(3), "N, net", 50.0) } else { (ink.series(2), "m/s", 32.0) };
        for (at, vector) in arrows.into_iter().filter(|arrow| arrow.0.is_finite()) {
            let way = self.flat((vector / full as f32).clamp_length_max(3.0)) * LONGEST;
            self.drawing.arrow([at, at + way], 1.2, colour, ink);
        }
        let key = vec2(12.0, self.size.y - row);
        self.drawing.arrow([key, key + Vec2::X * LONGEST], 1.2, colour, ink);
        self.drawing.label(
            key + Vec2::X * (LONGEST + 8.0),
            Anchor::Start,
            format!("{} {unit}", tick(full, full)),
            colour,
            ink,
        );
    }
}
