//! A rigid body as the solver holds it during a step, or a frame that moves one.

use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3, Vec3};

use crate::geometry::{
    Aabb, Closest, RigidShape, Side, deepest_on_triangle, rotation_and_stretch, weights_on_triangle,
};
use crate::scene::NodeId;
use crate::sim::collision::Coefficients;
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{Decay, shortest_turn};
use crate::sim::state::{Group, Rigid};

/// A body that tumbles turns by at most about this many radians at a time.
const MAX_TUMBLE: f64 = 0.1;

/// One that is in contact, and turns by less than this many in a substep, is taken not to precess.
const CREEP: f64 = 0.002;

/// A body in the hand loses its spin at this rate, in 1/s.
const GRIP_DAMPING: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Drive {
    /// Forces move it. This is its group.
    Dynamic(usize),
    /// It is this point of a frame.
    Frame(usize, DVec3),
    /// It keeps its velocity.
    Steady,
}

#[derive(Clone)]
pub struct Body {
    pub node: NodeId,
    pub drive: Drive,
    pub shape: Option<Arc<RigidShape>>,
    /// The index in the model of the obstacle that it stands for.
    pub collider: Option<usize>,
    /// Where `position` is among the shape's coordinates.
    pub centre: DVec3,
    pub position: DVec3,
    pub rotation: DQuat,
    pub velocity: DVec3,
    /// rad/s.
    pub spin: DVec3,
    /// Zero unless it is dynamic.
    pub inverse_mass: f64,
    /// For each kilogram, in its own axes.
    inertia: DMat3,
    pub inverse_inertia: DMat3,
    /// See [`RigidForm`](crate::sim::model::RigidForm). Its `thickness` is half the least one.
    pub radius: f64,
    pub swing: f64,
    pub thickness: f64,
    pub surface: Coefficients,
    pub rolling: f32,
    /// The acceleration from its field apart from drag, and the rates of drag on its velocity and
    /// on its spin in 1/s.
    pub applied: DVec3,
    pub drag: [f64; 2],
    /// What the impulses of its contacts add to its velocity and to its spin in a whole substep.
    pub support: [DVec3; 2],
    /// The fraction of this substep's kick that comes before the drift.
    pub early: f64,
    pub touches_particles: bool,
    pub is_round: bool,
    /// Its velocity and its spin at the start of the substep.
    pub before_kick: [DVec3; 2],
    /// What is to be added to them after the drift.
    pub owed: [DVec3; 2],
    /// Since the narrow phase: its move and its turn, the velocity that it had then, and how many
    /// metres it may stray from the path of that.
    pub travel: [DVec3; 2],
    pub planned: DVec3,
    pub leeway: f64,
    /// False for an obstacle whose frame may be stretching it.
    pub keeps_shape: bool,
    pub is_tied: bool,
}

impl Body {
    /// A point that nothing can push.
    pub fn kinematic(context: &Context, frame: Option<usize>, point: DVec3, now: f64) -> Self {
        let pose = context.poses().at(frame, now);
        let moving = frame.filter(|_| context.poses().moves(frame));
        Self {
            drive: moving.map_or(Drive::Steady, |frame| Drive::Frame(frame, point)),
            position: pose.transform_point3(point),
            rotation: frame.map_or(DQuat::IDENTITY, |_| rotation_and_stretch(pose.matrix3).0),
            ..Self::at_origin()
        }
    }

    /// The same, in a straight line.
    pub fn steady(position: DVec3, velocity: DVec3) -> Self {
        Self { position, velocity, ..Self::at_origin() }
    }

    pub fn at_origin() -> Self {
        Self {
            node: NodeId::SETTINGS,
            drive: Drive::Steady,
            shape: None,
            collider: None,
            centre: DVec3::ZERO,
            position: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            spin: DVec3::ZERO,
            inverse_mass: 0.0,
            inertia: DMat3::IDENTITY,
            inverse_inertia: DMat3::IDENTITY,
            radius: 0.0,
            swing: 0.0,
            thickness: f64::INFINITY,
            surface: Coefficients::default(),
            rolling: 0.0,
            applied: DVec3::ZERO,
            drag: [0.0; 2],
            support: [DVec3::ZERO; 2],
            early: 0.5,
            touches_particles: false,
            is_round: false,
            before_kick: [DVec3::ZERO; 2],
            owed: [DVec3::ZERO; 2],
            travel: [DVec3::ZERO; 2],
            planned: DVec3::ZERO,
            leeway: 0.0,
            keeps_shape: true,
            is_tied: false,
        }
    }

    pub fn dynamic(context: &Context, number: usize, group: &Group, rigid: &Rigid) -> Self {
        let Rigid { form, material, node, .. } = rigid;
        let (position, velocity) = (group.precise_position(0), group.velocity(0));
        let (field, halfway) = (&context.fields[number], context.dt as f32 / 2.0);
        let mut drag = field.drag_rate(material.drag, material.mass);
        let mut applied = field.gravity + field.wind * drag;
        if !field.is_uniform() {
            (applied, drag) = vectorised!(context.cpu, simd => {
                let state = [Lanes3::splat(simd, position.as_vec3() + velocity * halfway), Lanes3::splat(simd, velocity)];
                let response = field.respond(simd, state, halfway, Lanes::splat(simd, 1.0 / material.mass), Lanes::splat(simd, drag));
                (response.acceleration.lane(0) + velocity * response.drag[0], response.drag[0])
            });
        }
        let is_gripped = context.grip.is_some_and(|grip| grip.particle.node == *node);
        Self {
            node: *node,
            drive: Drive::Dynamic(number),
            shape: Some(form.shape.clone()),
            centre: form.centre,
            position,
            rotation: rigid.rotation,
            velocity: velocity.into(),
            spin: rigid.spin,
            inverse_mass: 1.0 / f64::from(material.mass),
            inertia: form.inertia,
            inverse_inertia: form.inverse_inertia,
            radius: form.radius,
            swing: form.swing(),
            thickness: form.shape.half_thickness.max(1e-3 * form.radius),
            surface: Coefficients { friction: material.friction, restitution: material.elasticity },
            rolling: if form.shape.is_round() { material.rolling } else { 0.0 },
            is_round: form.shape.is_round(),
            applied: applied.into(),
            drag: [drag.into(), f64::from(drag) + if is_gripped { GRIP_DAMPING } else { 0.0 }],
            ..Self::at_origin()
        }
    }

    /// Gives a point of a frame the velocity that takes it to its true pose in `h` seconds.
    pub fn follow_frame(&mut self, context: &Context, now: f64, h: f64) {
        if let Drive::Frame(frame, point) = self.drive {
            let pose = context.poses().at(Some(frame), now + h);
            self.velocity = (pose.transform_point3(point) - self.position) / h;
            self.spin = shortest_turn(self.rotation, rotation_and_stretch(pose.matrix3).0) / h;
        }
    }

    /// Where the origin of its shape is.
    #[inline]
    pub fn origin(&self) -> DVec3 {
        self.position - self.rotation * self.centre
    }

    pub fn bounds(&self) -> Aabb {
        match self.shape.as_ref().filter(|_| self.swing > 0.0) {
            Some(shape) => shape.bounds.transformed(&glam::DAffine3::from_rotation_translation(
                self.rotation,
                self.origin(),
            )),
            None => Aabb::around(self.position, DVec3::splat(self.radius)),
        }
    }

    /// The part of its surface that is nearest to the point `arm` from its centre.
    pub fn closest(&self, arm: DVec3) -> Closest {
        let local = self.centre + self.rotation.conjugate() * arm;
        let on = self
            .shape
            .as_ref()
            .map_or(Closest { distance: f64::INFINITY, normal: DVec3::Y }, |shape| {
                shape.closest(local)
            });
        Closest { normal: self.rotation * on.normal, ..on }
    }

    #[inline]
    pub fn is_ball(&self) -> bool {
        self.swing == 0.0 && self.inverse_mass > 0.0
    }

    pub fn is_convex(&self) -> bool {
        self.shape.as_ref().is_none_or(|shape| shape.is_convex())
    }

    /// The weights of a triangle's point that is nearest to it or deepest in it, and its surface
    /// there. The corners are from its centre, and the search starts at `weights`.
    pub fn deepest(&self, corners: [DVec3; 3], weights: Vec3) -> (Vec3, Closest) {
        let (blend, origin) = (DMat3::from_cols(corners[0], corners[1], corners[2]), corners[0]);
        let (corners, at) = (corners.map(|corner| (corner - origin).as_vec3()), |weights: Vec3| {
            self.closest(blend * weights.as_dvec3())
        });
        if self.swing == 0.0 {
            let weights = weights_on_triangle(-origin.as_vec3(), corners);
            return (weights, at(weights));
        }
        let height = |weights| {
            let on = at(weights);
            (on.distance, on.normal)
        };
        let (weights, distance, normal) =
            deepest_on_triangle(corners, (weights, height(weights)), height);
        (weights, Closest { distance, normal: normal.into() })
    }

    /// Each part of its surface that a ball there is within `reach` of.
    pub fn nearby(&self, arm: DVec3, radius: f64, reach: f64) -> impl Iterator<Item = Closest> {
        let local = self.centre + self.rotation.conjugate() * arm;
        let found = self
            .shape
            .iter()
            .flat_map(move |shape| shape.nearby(Side::Outside, local, radius, radius + reach));
        found.map(move |on| Closest {
            normal: self.rotation * on.normal,
            distance: on.distance - radius,
        })
    }

    #[inline]
    pub fn velocity_at(&self, arm: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(arm)
    }

    /// A bound on the m/s at which its outline moves.
    #[inline]
    pub fn top_speed(&self) -> f64 {
        self.velocity.length() + self.spin.length() * self.swing
    }

    /// The spin that an angular impulse gives it.
    #[inline]
    pub fn spin_from(&self, impulse: DVec3) -> DVec3 {
        self.rotation
            * (self.inverse_inertia * (self.rotation.conjugate() * impulse))
            * self.inverse_mass
    }

    /// The same as a matrix.
    #[inline]
    pub fn world_inverse_inertia(&self) -> DMat3 {
        let axes = DMat3::from_quat(self.rotation);
        axes * self.inverse_inertia * (axes.transpose() * self.inverse_mass)
    }

    /// The velocity that an impulse at a point gives that point.
    #[inline]
    pub fn response(&self, arm: DVec3, impulse: DVec3) -> DVec3 {
        impulse * self.inverse_mass + self.spin_from(arm.cross(impulse)).cross(arm)
    }

    #[inline]
    pub fn push(&mut self, arm: DVec3, impulse: DVec3) {
        self.velocity += impulse * self.inverse_mass;
        self.spin += self.spin_from(arm.cross(impulse));
    }

    /// Applies its field for `seconds`, and this fraction of its support.
    #[inline]
    pub fn kick(&mut self, seconds: f64, fraction: f64) {
        let [first, turning] = self
            .drag
            .map(|rate| if rate == 0.0 { seconds } else { Decay::new(rate, seconds).first });
        self.velocity +=
            (self.applied - self.velocity * self.drag[0]) * first + self.support[0] * fraction;
        self.spin += self.support[1] * fraction - self.spin * (self.drag[1] * turning);
    }

    /// Its rotation and its spin after `h` seconds with no torque.
    ///
    /// Euler's equations are taken by the implicit midpoint rule, and the rotation by Cayley's
    /// transform. Together they keep both its energy and its angular momentum.
    pub fn tumbled(&self, h: f64) -> (DQuat, DVec3) {
        let angle = self.spin.length() * h;
        let own = self.inertia.diagonal();
        if angle == 0.0 {
            return (self.rotation, self.spin);
        } else if self.inertia == DMat3::from_diagonal(DVec3::splat(own.x)) {
            let turn = if angle < MAX_TUMBLE {
                cayley(self.spin * (h + h * angle * angle / 12.0))
            } else {
                DQuat::from_scaled_axis(self.spin * h)
            };
            return ((turn * self.rotation).normalize(), self.spin);
        }
        let count = (angle / MAX_TUMBLE).ceil().min(4096.0);
        // Cayley's transform turns by a little less than its angle.
        let angle = (angle / count).min(1.0);
        let h = angle / self.spin.length() * (1.0 + angle * angle / 12.0);
        let (mut rotation, mut spin) = (self.rotation, self.rotation.conjugate() * self.spin);
        for _ in 0..count as u32 {
            let (mut middle, mut error) = (spin, 1.0);
            while error > 1e-7 {
                middle =
                    spin - self.inverse_inertia * middle.cross(self.inertia * middle) * (h / 2.0);
                error *= angle / 2.0;
            }
            (rotation, spin) = ((rotation * cayley(middle * h)).normalize(), middle * 2.0 - spin);
        }
        (rotation, rotation * spin)
    }

    pub fn drift(&mut self, h: f64) {
        self.position += self.velocity * h;
        self.travel = [self.travel[0] + self.velocity * h, self.travel[1] + self.spin * h];
        let turn = self.spin * h;
        if self.early == 1.0 && !self.is_tied && turn.length_squared() < CREEP * CREEP {
            self.rotation = (cayley(turn) * self.rotation).normalize();
        } else {
            (self.rotation, self.spin) = self.tumbled(h);
        }
    }
}

/// About this turn, and not yet of unit length.
#[inline]
fn cayley(turn: DVec3) -> DQuat {
    DQuat::from_vec4((turn / 2.0).extend(1.0))
}
