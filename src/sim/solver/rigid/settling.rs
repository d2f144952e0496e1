//! Damps the sway of stacks.
//!
//! Contacts give a little, so a stack can sway as no rigid one would, and its solver hardly damps
//! that. But a body whose face sticks to a still obstacle, or to another such body, truly has no
//! velocity. So whatever it has is taken away, gently enough not to hold back a real push.

use super::body::{Body, Drive};
use super::graph::Edge;
use crate::sim::math::DisjointSets;

/// The rate of that damping in 1/s, and its greatest deceleration as a fraction of the body's fall.
const RATE: f64 = 10.0;
const MOST: f64 = 0.03;

/// For a step of `dt` seconds.
pub fn settle(bodies: &mut [Body], edges: &[Edge], sets: &mut DisjointSets, dt: f64) {
    let ground = bodies.len();
    sets.reset(ground + 1);
    for [a, b] in edges.iter().filter(|edge| edge.is_locked).map(Edge::bodies) {
        sets.union(a, if bodies[b].drive == Drive::Steady { ground } else { b });
    }
    let taken = -libm::expm1(-RATE * dt);
    for (index, body) in bodies.iter_mut().enumerate() {
        if sets.find(index) == sets.find(ground) && body.inverse_mass > 0.0 {
            let speed = body.velocity.length() + body.spin.length() * body.radius;
            let kept =
                1.0 - taken.min(MOST * body.applied.length() * dt / speed.max(f64::MIN_POSITIVE));
            (body.velocity, body.spin) = (body.velocity * kept, body.spin * kept);
        }
    }
}
