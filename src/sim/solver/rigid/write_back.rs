//! Gives the results of a step to the rigid bodies' groups, and to the ties.

use std::sync::Arc;

use super::body::Drive;
use super::substep::RigidSolver;
use super::tie::Source;
use crate::sim::collision::Report;
use crate::sim::math::refill;
use crate::sim::state::{Group, TieState, is_bounded};

/// How far a body has sunk into others is averaged over about this many seconds, and counts as at
/// most this fraction of its thickness. So one that starts inside another is out before it shows.
const SMOOTHING: f32 = 1.0;
const MOST_SUNK: f32 = 0.12;

impl RigidSolver {
    /// For the body with this index, after a step of `dt` seconds.
    pub fn write_body(&self, index: usize, group: &mut Group, report: &mut Report, dt: f32) {
        let (body, manifolds) = (&self.bodies[index], self.search.graph.manifolds_of(index));
        let velocity = body.velocity.as_vec3();
        group.as_mut_slice().set_precise(0, body.position, velocity);
        group.substep = self.whole as f32;
        report.diverged |= !is_bounded(body.position.as_vec3(), velocity) || !body.spin.is_finite();

        let sunk =
            manifolds.iter().map(|own| -own.separations[0] / own.thickness(&self.bodies) as f32);
        let ([smoothed, worst], sunk) =
            (group.excess_strain, sunk.fold(0.0, f32::max).min(MOST_SUNK));
        group.excess_strain =
            [smoothed + (sunk - smoothed) * dt / (SMOOTHING + dt), worst.max(smoothed)];

        let Some(rigid) = &mut group.rigid else { return };
        (rigid.rotation, rigid.spin) = (body.rotation, body.spin);
        rigid.touch_age = self.age as f32;
        rigid.island =
            if self.search.graph.edges.is_empty() { usize::MAX } else { self.members[0] };
        if !rigid.touches.is_empty() || !manifolds.is_empty() {
            refill(Arc::make_mut(&mut rigid.touches), manifolds.iter().map(|own| own.touch));
        }
    }

    pub fn write_events(&self, ties: &mut [TieState], reports: &mut [Report]) {
        for &(body, event) in &self.impacts.hits {
            reports[self.members[body]].hits.push(event);
        }
        for &(body, load) in &self.impacts.loads {
            reports[self.members[body]].loads.push(load);
        }
        for &(body, event) in &self.search.absorbed {
            reports[self.members[body]].absorbed.push(event);
        }
        for tie in &self.ties.all {
            match (tie.source, self.bodies[tie.bodies[0]].drive) {
                (Source::Model(number), _) => ties[number] = tie.state,
                (Source::Pin, Drive::Dynamic(group)) => reports[group].pin_impulse += tie.total,
                _ => {}
            }
        }
    }
}
