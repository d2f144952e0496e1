//! The patches in which a rigid body touches another or an obstacle, or may before the next search.

use glam::{DMat3, DQuat, DVec3, Mat3, Vec3};
use parry3d_f64::math::Pose;

use super::body::{Body, Drive};
use crate::geometry::{Margins, Patch, PatchSearch, RelativePose, Side};
use crate::sim::collision::{Coefficients, PairKind};
use crate::sim::context::Context;
use crate::sim::state::{Footprint, Touch};

/// The fraction of a body's thickness that is too small to change which faces touch.
const SLOP: f64 = 0.005;

/// A normal that has turned by more radians than this has crossed an edge, and not a curve.
const SMOOTH: f32 = 0.05;

/// One patch of contact.
#[derive(Clone, Copy)]
pub struct Manifold {
    /// The first is dynamic, and `touch` is as that one feels it.
    pub bodies: [usize; 2],
    pub touch: Touch,
    /// When it was found: the metres from the second body's centre to the first's, and between the
    /// two at each point.
    pub offset: Vec3,
    pub separations: [f32; 4],
    pub coefficients: Coefficients,
    /// The greatest torque against rolling, for each newton between them.
    pub rolling: f32,
    /// How far its normal or its points have turned since the last search, in radians.
    pub turned: f32,
    /// For a ball on a curved obstacle: the change of its normal since then. It follows a chord of
    /// the curve until the next search, since on the tangent it would sink in or hop.
    pub bend: Vec3,
}

impl Manifold {
    #[inline]
    pub fn other_arm(&self, point: usize) -> Vec3 {
        self.offset + self.touch.arms[point] - self.touch.normal * self.separations[point]
    }

    #[inline]
    pub fn arms(&self, point: usize) -> [DVec3; 2] {
        [self.touch.arms[point].into(), self.other_arm(point).into()]
    }

    /// The speed at which a point closes.
    #[inline]
    pub fn approach(&self, bodies: &[Body], point: usize) -> f64 {
        let ([a, b], [own, other]) = (self.bodies, self.arms(point));
        (bodies[b].velocity_at(other) - bodies[a].velocity_at(own)).dot(self.touch.normal.into())
    }

    /// A point's separation now, to first order in how far the bodies have moved.
    #[inline]
    pub fn separation(&self, bodies: &[Body], point: usize) -> f64 {
        let moved = |side: usize| {
            let [offset, turn] = bodies[self.bodies[side]].travel;
            offset + turn.cross(self.arms(point)[side])
        };
        f64::from(self.separations[point]) + (moved(0) - moved(1)).dot(self.touch.normal.into())
    }

    /// That of the thinner body.
    #[inline]
    pub fn thickness(&self, bodies: &[Body]) -> f64 {
        bodies[self.bodies[0]].thickness.min(bodies[self.bodies[1]].thickness)
    }

    /// Starts from the forces of the same patch in the last search. Each goes to the nearest point.
    fn inherit(&mut self, old: &Touch, [a, b]: [&Body; 2]) {
        let (touch, mut shift) = (&mut self.touch, f32::INFINITY);
        for (arm, force) in old.arms.iter().zip(old.forces).take(old.count) {
            let distances = touch.arms[..touch.count].iter().map(|own| own.distance_squared(*arm));
            if let Some((nearest, distance)) =
                distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
            {
                touch.forces[nearest] += force;
                shift = shift.min(distance / arm.length_squared().max(1e-30));
            }
        }
        touch.torque = old.torque;
        let (turn, is_loaded) = (touch.normal - old.normal, old.load() > 0.0);
        if is_loaded || self.separations[0] < 0.0 {
            self.turned = shift.max(turn.length_squared()).sqrt();
        }
        if is_loaded
            && a.is_ball()
            && b.velocity == DVec3::ZERO
            && b.drive == Drive::Steady
            && turn.length() < SMOOTH
        {
            self.bend = turn;
        }
    }
}

/// The seconds until two balls touch at their present velocities, or else are nearest. It is 0 for
/// any other pair.
fn time_to_meet([a, b]: [&Body; 2]) -> f64 {
    let (offset, velocity) = (a.position - b.position, a.velocity - b.velocity);
    let (closing, squared) = (-offset.dot(velocity), velocity.length_squared());
    if !a.is_ball() || !b.is_ball() || closing <= 0.0 {
        return 0.0;
    }
    let clearance = offset.length_squared() - (a.radius + b.radius) * (a.radius + b.radius);
    ((closing - (closing * closing - squared * clearance).max(0.0).sqrt()) / squared).max(0.0)
}

/// What the narrow phase needs besides a pair.
pub struct NarrowPhase<'a> {
    pub context: &'a Context,
    pub bodies: &'a [Body],
    /// The seconds that its manifolds are for.
    pub span: f64,
    /// A footprint is used again until it has moved by this fraction of the bodies' thickness.
    pub tolerance: f64,
}

impl NarrowPhase<'_> {
    /// Appends the manifolds of one pair. `old` are the touches of its first body.
    pub fn collide(
        &self,
        pair: [usize; 2],
        old: &[Touch],
        search: &mut PatchSearch,
        found: &mut Vec<Manifold>,
    ) {
        let (a, b, span) = (&self.bodies[pair[0]], &self.bodies[pair[1]], self.span);
        let (side, kind, relative, leeway) = match b.collider {
            Some(index) => (
                self.context.model.colliders[index].side,
                PairKind::Collider(index as u32),
                a.velocity - b.velocity_at(a.position - b.position),
                a.leeway + (b.spin.length() * span).min(2.0) * a.radius,
            ),
            None => (Side::Outside, PairKind::Volume, a.velocity - b.velocity, a.leeway + b.leeway),
        };
        // Two balls are taken where they will meet, or pass. Their normal now would be far off.
        let lead = relative * time_to_meet([a, b]).min(span);
        let (into_b, thickness, offset) =
            (b.rotation.conjugate(), a.thickness.min(b.thickness), a.position - b.position + lead);
        let (centre, rotation) = (into_b * offset, into_b * a.rotation);
        let new = |touch, separations| Manifold {
            bodies: pair,
            touch,
            offset: offset.as_vec3(),
            separations,
            coefficients: Coefficients::mix(kind, [a.surface, b.surface]),
            rolling: 0.0,
            turned: 0.0,
            bend: Vec3::ZERO,
        };
        let (old, tolerance) =
            (old.iter().filter(|old| old.other == b.node), self.tolerance * thickness);
        if let Some((touch, footprint)) =
            old.clone().next().and_then(|touch| Some((touch, touch.footprint.as_ref()?)))
        {
            let (shift, turn) = (
                centre - footprint.centre,
                rotation * DQuat::from_array(footprint.rotation.map(f64::from)).conjugate(),
            );
            let ahead = (relative.length() + (a.spin - b.spin).length() * a.radius) * span;
            if shift.length() + 2.0 * turn.xyz().length() * a.radius + ahead < tolerance {
                let manifold = found.push_mut(new(*touch, footprint.separations));
                return manifold.follow_footprint(footprint, b.rotation, shift, turn);
            }
        }
        let (Some(own), Some(other)) = (&a.shape, &b.shape) else { return };
        let a_in_b =
            RelativePose::new(Pose::from_parts(b.centre + centre - rotation * a.centre, rotation));
        search.run(
            [own, other],
            side,
            &a_in_b,
            Margins { reach: relative.length() * span + leeway, slop: SLOP * thickness },
        );
        let lasts =
            search.patches.len() == 1 && !own.is_round() && !other.is_round() && b.keeps_shape;
        for Patch { normal: local_normal, points, .. } in &search.patches {
            let normal = b.rotation * local_normal;
            let reach = (-relative.dot(normal)).max(0.0) * span + leeway;
            let mut touch = Touch::new(b.node, normal.as_vec3());
            let mut footprint = Footprint {
                centre,
                rotation: rotation.to_array().map(|part| part as f32),
                normal: local_normal.as_vec3(),
                arms: [Vec3::ZERO; 4],
                separations: [0.0; 4],
            };
            for (k, &(point, separation)) in
                points.iter().filter(|point| point.1 <= reach).take(4).enumerate()
            {
                let arm = point - b.centre - centre;
                (footprint.arms[k], footprint.separations[k]) = (arm.as_vec3(), separation as f32);
                (touch.arms[k], touch.count) = ((b.rotation * arm).as_vec3(), k + 1);
            }
            if touch.count == 0 {
                continue;
            }
            let manifold = found.push_mut(new(
                Touch { footprint: lasts.then_some(footprint), ..touch },
                footprint.separations,
            ));
            manifold.separations[0] -= lead.dot(normal) as f32;
            manifold.offset -= lead.project_onto_normalized(normal).as_vec3();
            let height = |arm: Vec3| arm.dot(touch.normal).abs();
            manifold.rolling =
                (a.rolling * height(touch.arms[0])).max(b.rolling * height(manifold.other_arm(0)));
            // Of several patches, only the most alike may have an old one's forces.
            let is_heir = |old: &&Touch| {
                let local = into_b * old.normal.as_dvec3();
                let own = local_normal.dot(local);
                own > 0.9 && search.patches.iter().all(|patch| patch.normal.dot(local) <= own)
            };
            if let Some(same) =
                old.clone().filter(is_heir).max_by(|a, b| a.load().total_cmp(&b.load()))
            {
                manifold.inherit(same, [a, b]);
            }
        }
    }
}

impl Manifold {
    /// Carries its points along with the first body, which has since made this `shift` and `turn`
    /// in the axes of the second.
    #[inline]
    fn follow_footprint(
        &mut self,
        footprint: &Footprint,
        other_rotation: DQuat,
        shift: DVec3,
        turn: DQuat,
    ) {
        let to_world: Mat3 = DMat3::from_quat(other_rotation).as_mat3();
        let (shift, change) =
            (shift.as_vec3(), (DMat3::from_quat(turn) - DMat3::IDENTITY).as_mat3());
        self.touch.normal = to_world * footprint.normal;
        for (k, &arm) in footprint.arms[..self.touch.count].iter().enumerate() {
            self.touch.arms[k] = to_world * (arm + change * arm);
            self.separations[k] += (shift + change * arm).dot(footprint.normal);
        }
    }
}
