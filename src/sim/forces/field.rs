//! The forces on a particle that depend on no other particle.

use glam::{DAffine3, DVec3, Vec3};

use crate::geometry::Shape;
use crate::scene::Node;
use crate::scene::kinds::{Drag, Gravity, Sink, Turbulence, Vortex, Wind, Wires};
use crate::sim::contact::Role;
use crate::sim::lanes::*;
use crate::sim::noise::CurlNoise;
use crate::sim::signal::{Driven, Signals};
use crate::sim::world::World;

#[derive(Debug)]
pub enum Force {
    Gravity(Driven<Gravity>),
    Drag(Driven<Drag>),
    Wind(Driven<Wind>),
    Vortex(Driven<Vortex>),
    Turbulence(Driven<Turbulence>),
}

impl Force {
    /// The force and its targets, if the node is one.
    pub fn new(node: &Node, signals: &Signals) -> Option<(Self, Wires)> {
        let force = None
            .or_else(|| signals.drive(node).map(Self::Gravity))
            .or_else(|| signals.drive(node).map(Self::Drag))
            .or_else(|| signals.drive(node).map(Self::Wind))
            .or_else(|| signals.drive(node).map(Self::Vortex))
            .or_else(|| signals.drive(node).map(Self::Turbulence))?;
        // Every force is declared with its targets first.
        Some((force, node.values[0].wired().into()))
    }
}

/// A sink's pull.
struct Pull<'a> {
    shape: &'a Shape,
    world_from_local: DAffine3,
    local_from_world: DAffine3,
    sink: Sink,
}

/// All that acts on one group during a step. Signals and frames are read half-way through it.
#[derive(Default)]
pub struct Field<'a> {
    /// m/s².
    pub gravity: Vec3,
    /// m/s.
    pub wind: Vec3,
    /// Whether any wind, vortex or turbulence acts on the group.
    pub has_flow: bool,
    /// 1/s: the strongest of the flows'.
    coupling: f32,
    /// kg/s and kg/m.
    linear: f32,
    quadratic: f32,
    vortices: Vec<Vortex>,
    eddies: Vec<CurlNoise>,
    pulls: Vec<Pull<'a>>,
}

/// The acceleration of eight particles, and how steeply drag makes it fall with velocity, in 1/s.
pub struct Response<S: Simd> {
    pub acceleration: Lanes3<S>,
    pub drag: Lanes<S>,
    /// The velocity of the air there.
    pub air: Lanes3<S>,
}

impl<'a> Field<'a> {
    pub fn of_each_group(world: &'a World) -> Vec<Self> {
        (0..world.model.groups.len()).map(|group| Self::new(world, group)).collect()
    }

    fn new(world: &'a World, group: usize) -> Self {
        let (model, mut field) = (&world.model, Self::default());
        let time = world.time() + model.settings.step / 2.0;
        for (force, _) in model.forces.iter().filter(|(_, targets)| targets.includes(group)) {
            let coupling = match force {
                // A boid holds itself up.
                Force::Gravity(_) if model.is_flocking(group) => 0.0,
                Force::Gravity(gravity) => {
                    field.gravity += gravity.at(time).acceleration;
                    0.0
                }
                Force::Drag(drag) => {
                    let drag = drag.at(time);
                    field.linear += drag.linear;
                    field.quadratic += drag.quadratic;
                    0.0
                }
                Force::Wind(wind) => {
                    let wind = wind.at(time);
                    field.wind += wind.velocity;
                    wind.coupling
                }
                Force::Vortex(vortex) => field.vortices.push_mut(vortex.at(time)).coupling,
                Force::Turbulence(turbulence) => {
                    let Turbulence { speed, size, period, seed, coupling, .. } =
                        turbulence.at(time);
                    let seeds = [model.settings.seed, seed].map(u64::from);
                    field.eddies.push(CurlNoise::new(seeds, speed, size, period, world.time()));
                    coupling
                }
            };
            field.coupling = field.coupling.max(coupling);
            field.has_flow |= !matches!(force, Force::Gravity(_) | Force::Drag(_));
        }
        for collider in model.colliders.iter().filter(|collider| collider.targets.includes(group)) {
            let Role::Sink(sink) = &collider.role else { continue };
            let (sink, pose) =
                (sink.at(time), world.pose(collider.place.frame, model.settings.step / 2.0));
            if sink.strength != 0.0 && pose.inverse().is_finite() {
                let shape = &collider.place.shape;
                field.pulls.push(Pull {
                    shape,
                    world_from_local: pose,
                    local_from_world: pose.inverse(),
                    sink,
                });
            }
        }
        field
    }

    /// Whether the acceleration is the same everywhere, apart from linear drag.
    pub fn is_uniform(&self) -> bool {
        self.vortices.is_empty()
            && self.eddies.is_empty()
            && self.pulls.is_empty()
            && self.quadratic == 0.0
    }

    /// The rate in 1/s at which linear drag slows a particle that has this drag of its own.
    pub fn drag_rate(&self, drag: f32, mass: f32) -> f32 {
        self.own_drag_rate(drag, mass) + self.coupling
    }

    /// The same for cloth, which feels a flow through its faces and not through the coupling.
    pub fn own_drag_rate(&self, drag: f32, mass: f32) -> f32 {
        (drag + self.linear) / mass
    }

    /// The air's velocity, `elapsed` seconds into the step.
    #[inline(always)]
    fn air<S: Simd>(&self, simd: S, position: Lanes3<S>, elapsed: f32) -> Lanes3<S> {
        let mut air = Lanes3::splat(simd, self.wind);
        for vortex in &self.vortices {
            let axis = Lanes3::splat(simd, vortex.axis.normalize_or(Vec3::Y));
            let offset = (position - Lanes3::splat(simd, vortex.centre)) * (1.0 / vortex.radius);
            let out = offset - axis * offset.dot(axis);
            // Scully's profile, 2r / (1 + r²): solid in the core, and falling as 1/r outside it.
            let profile = Lanes::splat(simd, 2.0) / (out.dot(out) + 1.0);
            air = air + (axis.cross(out) * vortex.speed - out * vortex.inflow) * profile;
        }
        for eddies in &self.eddies {
            air = air + eddies.velocity(simd, position, elapsed);
        }
        air
    }

    /// `drag_rate` is each particle's [`Self::drag_rate`].
    #[inline(always)]
    pub fn respond<S: Simd>(
        &self,
        simd: S,
        [position, velocity]: [Lanes3<S>; 2],
        elapsed: f32,
        inverse_mass: Lanes<S>,
        drag_rate: Lanes<S>,
    ) -> Response<S> {
        let air = self.air(simd, position, elapsed);
        let wind = air - velocity;
        let mut response = Response {
            acceleration: Lanes3::splat(simd, self.gravity) + wind * drag_rate,
            drag: drag_rate,
            air,
        };
        if self.quadratic > 0.0 {
            let per_speed = inverse_mass * self.quadratic;
            let rate = wind.dot(wind).sqrt() * per_speed;
            response.acceleration = response.acceleration + wind * rate;
            // The slope is twice the rate, and it is about to be at least that of a steady fall.
            let falling = (per_speed * self.gravity.length()).sqrt();
            response.drag += rate.simd_gt(falling).select(rate, falling) * 2.0;
        }
        if !self.pulls.is_empty() {
            let mut force = [[0.0; LANES]; 3];
            for lane in each_lane(inverse_mass.simd_gt(0.0).to_bitmask()) {
                set(&mut force, lane, self.pull(position.lane(lane).into()).as_vec3());
            }
            response.acceleration =
                response.acceleration + Lanes3::load(simd, &force, 0) * inverse_mass;
        }
        response
    }

    /// The sinks' force in newtons.
    fn pull(&self, position: DVec3) -> DVec3 {
        let pull = |Pull { shape, world_from_local, local_from_world, sink }: &Pull| {
            let closest = shape.closest(local_from_world.transform_point3(position));
            let towards = world_from_local.matrix3 * closest.normal * -closest.distance;
            let (distance, [a, b, c]) =
                (towards.length(), [sink.constant, sink.linear, sink.quadratic].map(f64::from));
            let attenuation = (a + distance * (b + distance * c)).max(1e-12);
            towards.normalize_or_zero() * (f64::from(sink.strength) / attenuation)
        };
        self.pulls.iter().map(pull).sum()
    }
}
