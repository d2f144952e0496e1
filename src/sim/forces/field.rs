//! The forces on a particle that depend on no other particle.

use glam::{DAffine3, DVec3, Vec3};

use super::formula::Formulas;
use crate::geometry::Shape;
use crate::scene::kinds::{Goal, Sink, Turbulence, Vortex};
use crate::sim::math::CurlNoise;
use crate::sim::math::lanes::*;
use crate::sim::model::{Force, Role};
use crate::sim::state::Poses;

/// A pull towards the closest point of a shape.
struct Pull {
    shape: Shape,
    world_from_local: DAffine3,
    local_from_world: DAffine3,
    law: PullLaw,
}

enum PullLaw {
    Sink(Sink),
    /// The acceleration for each metre of distance, in 1/s².
    Goal(f32),
}

impl Pull {
    /// `None` if the pose has flattened the shape.
    fn new(shape: Shape, pose: DAffine3, law: PullLaw) -> Option<Self> {
        let local_from_world = Some(pose.inverse()).filter(DAffine3::is_finite)?;
        Some(Self { shape, world_from_local: pose, local_from_world, law })
    }

    /// Its force in newtons.
    fn force(&self, position: DVec3, mass: f64) -> DVec3 {
        let closest = self.shape.closest(self.local_from_world.transform_point3(position));
        let towards = self.world_from_local.matrix3 * closest.normal * -closest.distance;
        match &self.law {
            PullLaw::Goal(stiffness) => towards * (f64::from(*stiffness) * mass),
            PullLaw::Sink(sink) => {
                let (distance, [a, b, c]) =
                    (towards.length(), [sink.constant, sink.linear, sink.quadratic].map(f64::from));
                let attenuation = (a + distance * (b + distance * c)).max(1e-12);
                towards.normalize_or_zero() * (f64::from(sink.strength) / attenuation)
            }
        }
    }
}

/// All that acts on one group during a step. Signals and frames are read half-way through it.
#[derive(Default)]
pub struct Field {
    /// m/s².
    pub gravity: Vec3,
    /// m/s.
    pub wind: Vec3,
    /// Whether any wind, vortex or turbulence acts on the group.
    pub has_flow: bool,
    /// The greatest coupling of those flows, in 1/s.
    coupling: f32,
    /// The coefficients of drag, in kg/s and kg/m.
    linear: f32,
    quadratic: f32,
    /// The rate at which goals slow a particle, in 1/s.
    damping: f32,
    vortices: Vec<Vortex>,
    eddies: Vec<CurlNoise>,
    pulls: Vec<Pull>,
    /// These change within a step, so they are no part of [`Self::respond`].
    pub formulas: Formulas,
}

/// What a field does to eight particles.
pub struct FieldResponse<S: Simd> {
    pub acceleration: Lanes3<S>,
    /// How fast that acceleration falls as velocity rises, in 1/s.
    pub drag: Lanes<S>,
    /// The velocity of the air there.
    pub air: Lanes3<S>,
}

impl Field {
    pub fn new(poses: Poses, group: usize) -> Self {
        let mut field = Self::default();
        field.update(poses, group);
        field
    }

    /// Becomes the field on a group during the coming step.
    pub fn update(&mut self, poses: Poses, group: usize) {
        self.vortices.clear();
        self.eddies.clear();
        self.pulls.clear();
        self.formulas.clear();
        (self.gravity, self.wind, self.has_flow) = Default::default();
        (self.coupling, self.linear, self.quadratic, self.damping) = Default::default();
        let model = poses.model;
        let time = poses.time + model.settings.step / 2.0;
        for force in model.forces.on(group).filter(|force| force.schedule().includes(time)) {
            let coupling = match force {
                // Boids fly, so gravity does not act on them.
                Force::Gravity(_) if model.is_flocking(group) => 0.0,
                Force::Gravity(gravity) => {
                    self.gravity += gravity.at(time).acceleration;
                    0.0
                }
                Force::Drag(drag) => {
                    let drag = drag.at(time);
                    self.linear += drag.linear;
                    self.quadratic += drag.quadratic;
                    0.0
                }
                Force::Wind(wind) => {
                    let wind = wind.at(time);
                    self.wind += wind.velocity;
                    wind.coupling
                }
                Force::Vortex(vortex) => self.vortices.push_mut(vortex.at(time)).coupling,
                Force::Turbulence(turbulence) => {
                    let Turbulence { speed, size, period, seed, coupling, .. } =
                        turbulence.at(time);
                    let seeds = [model.settings.seed, seed].map(u64::from);
                    self.eddies.push(CurlNoise::new(
                        seeds,
                        [speed, size, period],
                        poses.time,
                        model.settings.round(),
                    ));
                    coupling
                }
                Force::Formula(force, formula, node) => {
                    self.formulas.add(*node, formula, force.at(time));
                    0.0
                }
                Force::Charge(charge) => {
                    self.formulas.charge += charge.at(time).charge;
                    0.0
                }
                Force::Goal(goal) => {
                    self.add_goal(poses, goal.at(time));
                    0.0
                }
            };
            self.coupling = self.coupling.max(coupling);
            self.has_flow |=
                matches!(force, Force::Wind(_) | Force::Vortex(_) | Force::Turbulence(_));
        }
        for collider in model.sinks.on(group).map(|&index| &model.colliders[index]) {
            let Role::Sink(sink) = &collider.role else { continue };
            let (sink, pose) =
                (sink.at(time), poses.at(collider.place.frame, model.settings.step / 2.0));
            if sink.strength != 0.0 {
                self.pulls.extend(Pull::new(
                    collider.place.shape.clone(),
                    pose,
                    PullLaw::Sink(sink),
                ));
            }
        }
    }

    fn add_goal(&mut self, poses: Poses, goal: Goal) {
        let (model, frequency) = (poses.model, std::f32::consts::TAU / goal.period);
        let shape = goal.shape.and_then(|shape| model.shapes.get(&shape).cloned());
        let pose = poses.at(model.frame_of(goal.frame), model.settings.step / 2.0);
        let law = PullLaw::Goal(goal.strength * frequency * frequency);
        self.pulls.extend(Pull::new(
            shape.unwrap_or(Shape::Point(goal.position.into())),
            pose,
            law,
        ));
        self.damping += 2.0 * goal.strength * goal.damping_ratio * frequency;
    }

    /// Whether the acceleration is the same everywhere, apart from linear drag.
    pub fn is_uniform(&self) -> bool {
        self.vortices.is_empty()
            && self.eddies.is_empty()
            && self.pulls.is_empty()
            && self.quadratic == 0.0
    }

    /// The rate in 1/s at which linear drag slows a particle that has this drag of its own.
    #[inline(always)]
    pub fn drag_rate<T: Scalar>(&self, drag: T, mass: T) -> T {
        self.own_drag_rate(drag, mass) + mass.broadcast(self.coupling)
    }

    /// The same for cloth, which feels a flow through its faces and not through the coupling.
    #[inline(always)]
    pub fn own_drag_rate<T: Scalar>(&self, drag: T, mass: T) -> T {
        (drag + drag.broadcast(self.linear)) / mass + mass.broadcast(self.damping)
    }

    /// The velocity of the wind and the turbulence, `elapsed` seconds into the step.
    #[inline(always)]
    pub fn gusts<S: Simd>(&self, simd: S, position: Lanes3<S>, elapsed: f32) -> Lanes3<S> {
        let mut air = Lanes3::splat(simd, self.wind);
        for eddies in &self.eddies {
            air = air + eddies.velocity(simd, position, elapsed);
        }
        air
    }

    /// The air's velocity: that of the vortices, added to `gusts`.
    #[inline(always)]
    fn air<S: Simd>(&self, simd: S, position: Lanes3<S>, gusts: Lanes3<S>) -> Lanes3<S> {
        let mut air = gusts;
        for vortex in &self.vortices {
            let axis = Lanes3::splat(simd, vortex.axis.normalize_or(Vec3::Y));
            let offset = (position - Lanes3::splat(simd, vortex.centre)) * (1.0 / vortex.radius);
            let out = offset - axis * offset.dot(axis);
            // Scully's profile, 2r / (1 + r²): solid in the core, and falling as 1/r outside it.
            let profile = Lanes::splat(simd, 2.0) / (out.dot(out) + 1.0);
            air = air + (axis.cross(out) * vortex.speed - out * vortex.inflow) * profile;
        }
        air
    }

    /// `drag_rate` is each particle's [`Self::drag_rate`].
    #[inline(always)]
    pub fn respond<S: Simd>(
        &self,
        simd: S,
        state: [Lanes3<S>; 2],
        elapsed: f32,
        inverse_mass: Lanes<S>,
        drag_rate: Lanes<S>,
    ) -> FieldResponse<S> {
        self.respond_in(simd, state, self.gusts(simd, state[0], elapsed), inverse_mass, drag_rate)
    }

    /// The same, where the [`Self::gusts`] are known.
    #[inline(always)]
    pub fn respond_in<S: Simd>(
        &self,
        simd: S,
        [position, velocity]: [Lanes3<S>; 2],
        gusts: Lanes3<S>,
        inverse_mass: Lanes<S>,
        drag_rate: Lanes<S>,
    ) -> FieldResponse<S> {
        let air = self.air(simd, position, gusts);
        let wind = air - velocity;
        let mut response = FieldResponse {
            acceleration: Lanes3::splat(simd, self.gravity) + wind * drag_rate,
            drag: drag_rate,
            air,
        };
        if self.quadratic > 0.0 {
            let per_speed = inverse_mass * self.quadratic;
            let rate = wind.dot(wind).sqrt() * per_speed;
            response.acceleration = response.acceleration + wind * rate;
            // The derivative of quadratic drag is twice its rate. A particle that starts from rest
            // soon falls at its terminal speed, so the rate is taken to be at least that one.
            let falling = (per_speed * self.gravity.length()).sqrt();
            response.drag += rate.at_least(falling) * 2.0;
        }
        if !self.pulls.is_empty() {
            let mut force = [[0.0; LANES]; 3];
            for lane in each_lane(inverse_mass.simd_gt(0.0).to_bitmask()) {
                set(&mut force, lane, self.pull(position.lane(lane), inverse_mass[lane]));
            }
            response.acceleration =
                response.acceleration + Lanes3::load(simd, &force, 0) * inverse_mass;
        }
        response
    }

    /// The force of the sinks and the goals, in newtons.
    pub fn pull(&self, position: Vec3, inverse_mass: f32) -> Vec3 {
        let mass = 1.0 / f64::from(inverse_mass);
        self.pulls.iter().map(|pull| pull.force(position.into(), mass)).sum::<DVec3>().as_vec3()
    }
}
