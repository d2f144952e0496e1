//! The places where something is tied so close to a rigid body that contact would fight the tie.

use glam::DVec3;

use crate::sim::solver::columns::SolverPart;
use crate::sim::solver::rigid::Body;

/// Within `radius` metres of `anchor`, in a body's own axes, a group passes through that body.
struct Knot {
    group: usize,
    body: usize,
    anchor: DVec3,
    radius: f64,
}

#[derive(Default)]
pub struct Knots(Vec<Knot>);

impl Knots {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// For a point of `part` with this `radius`, which is held `length` metres from an `anchor`
    /// on a body.
    pub fn add(
        &mut self,
        (part, radius): (&SolverPart, f32),
        (body, own): (usize, &Body),
        anchor: DVec3,
        length: f64,
    ) {
        let link = part.body.as_ref().map_or(0.0, |(topology, _)| topology.link);
        let (depth, clearance) = (-own.closest(own.rotation * anchor).distance, f64::from(radius));
        if length < depth + clearance + f64::from(link) / 2.0 {
            let radius = length.max(depth) + 2.0 * clearance + f64::from(link);
            self.0.push(Knot { group: part.group, body, anchor, radius });
        }
    }

    /// Whether a point of a group is in one, at `arm` from the centre of a body.
    #[inline]
    pub fn contain(&self, group: usize, (body, own): (usize, &Body), arm: DVec3) -> bool {
        let mut knots = self.0.iter().filter(|knot| (knot.group, knot.body) == (group, body));
        knots.any(|knot| arm.distance(own.rotation * knot.anchor) < knot.radius)
    }
}
