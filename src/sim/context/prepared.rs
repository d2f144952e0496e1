//! All that is worked out once at the start of a step, and then only read.

use std::sync::Arc;

use glam::DVec3;

use super::kinematic::KinematicTargets;
use crate::scene::Grip;
use crate::sim::collision::{
    ColliderSet, Outcome, Report, SweptParticle, Trajectory, WideColliders,
};
use crate::sim::forces::Field;
use crate::sim::math::first_n;
use crate::sim::math::lanes::Cpu;
use crate::sim::model::{Material, Model, Topology};
use crate::sim::state::{FrameState, Poses, TieState, World, is_bounded};

#[derive(Default)]
pub struct Context {
    pub cpu: Cpu,
    /// Whether to report the hits of all loose particles, and not only those that set off a source.
    pub reports_all_hits: bool,
    /// Whether to report the loads on pins, links and contacts.
    pub reports_loads: bool,
    pub model: Arc<Model>,
    /// The number of the step, when it begins and how long it is, in seconds.
    pub step: i64,
    pub time: f64,
    pub dt: f64,
    frames: Arc<Vec<FrameState>>,
    pub colliders: ColliderSet,
    pub wide_colliders: WideColliders,
    /// For each group.
    pub fields: Vec<Field>,
    pub kinematic: KinematicTargets,
    pub grip: Option<Grip>,
    /// As they are at the start of the step.
    pub ties: Vec<TieState>,
}

/// Where contact left a particle.
pub struct Landing {
    pub position: DVec3,
    pub velocity: DVec3,
    pub absorbed: bool,
}

impl Context {
    /// Poses the colliders, and evaluates the fields and the targets, for the step after `world`.
    pub fn update(&mut self, world: &World) {
        (self.model, self.step) = (world.model.clone(), world.step);
        (self.time, self.dt) = (world.time(), world.model.settings.step);
        world.copy_frames(&mut self.frames);
        self.ties.clone_from(&world.ties);
        self.grip = world.grip;
        self.colliders.update(world.poses());
        self.wide_colliders.update(&self.colliders);
        self.colliders
            .show_bodies(if world.model.flocks.is_empty() { &[] } else { &world.groups }, self.dt);
        for (group, field) in first_n(&mut self.fields, world.groups.len()).iter_mut().enumerate() {
            field.update(world.poses(), group);
        }
        self.kinematic.update(world, &self.colliders);
    }

    pub fn poses(&self) -> Poses<'_> {
        Poses { model: &self.model, frames: &self.frames, time: self.time }
    }

    /// A group's topology with its material during this step, if it is a body.
    pub fn body(
        &self,
        group: usize,
        topology: Option<&Arc<Topology>>,
    ) -> Option<(Arc<Topology>, Material)> {
        Some((topology?.clone(), self.model.groups[group].material(topology?, self.time)?))
    }

    #[inline]
    pub fn reports_hits(&self, group: usize) -> bool {
        self.model.hit_triggers[group]
            || self.reports_all_hits && !self.model.groups[group].is_deformable()
    }

    /// Sweeps a particle against the colliders between two times, and reports what it meets.
    /// `None` if that is nothing.
    #[inline]
    pub fn sweep(
        &self,
        particle: &SweptParticle,
        trajectory: Trajectory,
        [from, to]: [f64; 2],
        report: &mut Report,
    ) -> Option<Landing> {
        let on_hit =
            &mut |hit| report.hits.extend(self.reports_hits(particle.group).then_some(hit));
        match self.colliders.sweep(
            particle,
            trajectory,
            from,
            to,
            on_hit,
            self.reports_loads.then_some(&mut report.loads),
        ) {
            Outcome::Clear => None,
            Outcome::Deflected { position, velocity } => {
                report.diverged |= !is_bounded(position.as_vec3(), velocity.as_vec3());
                Some(Landing { position, velocity, absorbed: false })
            }
            Outcome::Absorbed(event) => {
                report.absorbed.push(event);
                Some(Landing {
                    position: event.position.into(),
                    velocity: DVec3::ZERO,
                    absorbed: true,
                })
            }
        }
    }
}
