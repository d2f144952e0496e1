//! Solves all the links of a rope at once, so that its stretch is right at any resolution.

use glam::DVec3;

use super::batch::Constraint;
use super::project::Points;
use crate::sim::lanes::{add, get};

#[derive(Clone, Copy, Default)]
pub struct Link {
    along: DVec3,
    /// The row of the tridiagonal system after elimination: λ = `value` − `next`·(the next λ).
    value: f64,
    next: f64,
}

impl Points<'_> {
    /// Solves (J·W·Jᵀ + 1/κ)·λ = C by the Thomas algorithm. κ is a link's weight times `scale`.
    pub fn keep_chain(&mut self, links: &mut [Link], constraints: &[Constraint<2>], scale: f32) {
        let light = |point: usize| f64::from(self.inverse_mass[point]);
        let at = |point| get(&self.start, point).as_dvec3() + get(&self.moved, point).as_dvec3();
        let mut before = Link::default();
        let mut ahead = (at(1) - at(0)).normalize_and_length();
        let mut coupling = 0.0;
        let last = links.len() - 1;
        for (index, link) in links.iter_mut().enumerate() {
            let ((along, length), Constraint { rest, weight, .. }) = (ahead, constraints[index]);
            ahead = if index < last {
                (at(index + 2) - at(index + 1)).normalize_and_length()
            } else {
                (DVec3::ZERO, 0.0)
            };
            // A rope that is taut between two pins has a singular J·W·Jᵀ, so keep a little give.
            let own =
                (light(index) + light(index + 1)) * (1.0 + 1e-9) + 1.0 / f64::from(weight * scale);
            let pivot = own - coupling * before.next;
            let value = (length - f64::from(rest) - coupling * before.value) / pivot;
            coupling = -light(index + 1) * along.dot(ahead.0);
            before = Link { along, value, next: coupling / pivot };
            *link = before;
        }
        let (mut tension, mut pull) = (0.0, DVec3::ZERO);
        // The system is linear in the links' directions, which is true only for short moves.
        let limit = f64::from(constraints[0].rest) / 2.0;
        for point in (0..=links.len()).rev() {
            let link = point.checked_sub(1).map_or(Link::default(), |index| links[index]);
            tension = link.value - link.next * tension;
            let change = (pull - link.along * tension) * light(point);
            add(&mut self.moved, point, change.clamp_length_max(limit).as_vec3());
            pull = link.along * tension;
        }
    }
}
