//! The obstacles and sinks of one step, arranged so that those near a path are found quickly.

use super::guard::Guard;
use super::motion::Motion;
use super::{Plain, Traveller};
use crate::geometry::{Aabb, Bvh, Side};
use crate::scene::NodeId;
use crate::scene::kinds::{Body, Obstacle, Sink};
use crate::sim::lanes::*;
use crate::sim::model::{Model, Place, Targets};
use crate::sim::signal::Driven;
use crate::sim::world::World;

/// Up to this many bounded obstacles each get a guard. More share one, and a tree.
const GUARDED: usize = 12;

#[derive(Debug)]
pub enum Role {
    Obstacle(Driven<Obstacle>),
    Sink(Driven<Sink>),
}

#[derive(Debug)]
pub struct Collider {
    pub node: NodeId,
    pub place: Place,
    pub role: Role,
    pub(in crate::sim) targets: Targets,
    pub(super) side: Side,
    /// Metres that it extends beyond its shape.
    pub(super) reach: f64,
    /// The group and birth number of the particle that carries it, which it cannot hit.
    carrier: Option<(usize, u64)>,
}

impl Collider {
    pub(in crate::sim) fn new(
        model: &Model,
        node: NodeId,
        place: Place,
        targets: Targets,
        role: Role,
    ) -> Self {
        let (side, reach) = match &role {
            Role::Obstacle(obstacle) if obstacle.base.body == Body::Solid => (Side::Outside, 0.0),
            Role::Obstacle(obstacle) => {
                (Side::Either { inside: obstacle.base.body == Body::Container }, 0.0)
            }
            Role::Sink(_) if place.shape.has_area() => (Side::Either { inside: false }, 0.0),
            Role::Sink(sink) => (Side::Outside, sink.base.reach.into()),
        };
        let root = std::iter::successors(place.frame, |&frame| model.frames[frame].parent).last();
        let carrier = root.and_then(|frame| model.frames[frame].carrier);
        let carrier =
            carrier.and_then(|particle| Some((model.group_of(particle.node)?, particle.birth)));
        Self { node, place, role, targets, side, reach, carrier }
    }

    fn plain(&self, shape: Guard) -> Option<Plain> {
        let Role::Obstacle(obstacle) = &self.role else { return None };
        let Obstacle { elasticity, friction, .. } = obstacle.base;
        obstacle.is_steady().then_some(Plain { shape, elasticity, friction })
    }

    fn is_tangible(&self) -> bool {
        match &self.role {
            Role::Obstacle(_) => self.place.shape.has_area(),
            Role::Sink(sink) => sink.base.absorbs,
        }
    }

    #[inline]
    pub(super) fn meets(&self, traveller: &Traveller) -> bool {
        self.carrier != Some((traveller.group, traveller.birth))
            && (matches!(self.role, Role::Obstacle(_))
                || traveller.absorbable && self.targets.includes(traveller.group))
    }
}

/// A collider, and where it is during the step.
#[derive(Debug)]
pub struct Posed {
    pub collider: usize,
    pub motion: Motion,
}

/// The colliders that move, or those that do not.
#[derive(Debug, Default)]
pub struct Layer {
    posed: Vec<Posed>,
    planes: Vec<usize>,
    tree: Bvh,
    guards: Vec<(Guard, Option<Plain>)>,
}

impl Layer {
    pub fn new(world: &World, moving: bool) -> Self {
        let (mut layer, mut boxes, mut box_guards) = (Self::default(), Vec::new(), Vec::new());
        for (index, collider) in world.model.colliders.iter().enumerate() {
            if world.moves(collider.place.frame) != moving || !collider.is_tangible() {
                continue;
            }
            let Some((motion, bounds)) = Motion::new(world, &collider.place) else { continue };
            let bounds = bounds.map(|bounds| bounds.grown(collider.reach));
            let exact = Guard::exact(&collider.place.shape, collider.side, &motion, bounds);
            let guard = exact.or(bounds.map(Guard::around)).unwrap_or(Guard::Everywhere).widened();
            let guard = (guard, exact.and_then(|shape| collider.plain(shape)));
            if let Some(bounds) = bounds {
                boxes.push((layer.posed.len(), bounds));
                box_guards.push(guard);
            } else {
                layer.planes.push(layer.posed.len());
                layer.guards.push(guard);
            }
            layer.posed.push(Posed { collider: index, motion });
        }
        layer.tree = Bvh::new(boxes);
        if box_guards.len() > GUARDED {
            box_guards = vec![(Guard::around(layer.tree.bounds()).widened(), None)];
        }
        layer.guards.extend(box_guards);
        layer
    }
}

pub struct Scenery<'a> {
    pub(super) model: &'a Model,
    /// When the step began, in seconds.
    pub(super) time: f64,
    layers: [&'a Layer; 2],
    pub guards: Vec<Guard>,
    /// For each guard.
    pub plain: Vec<Option<Plain>>,
}

impl<'a> Scenery<'a> {
    pub fn new(model: &'a Model, layers: [&'a Layer; 2], time: f64) -> Self {
        let (guards, plain) = layers.iter().flat_map(|layer| layer.guards.iter().copied()).unzip();
        Self { model, time, layers, guards, plain }
    }

    pub fn is_empty(&self) -> bool {
        self.guards.is_empty()
    }

    /// A bit for each of eight balls that may meet something on its way. See [`Guard::path_box`].
    #[inline(always)]
    pub fn near<S: Simd>(
        &self,
        simd: S,
        from: Lanes3<S>,
        to: Lanes3<S>,
        bulge: Lanes3<S>,
        radius: Lanes<S>,
    ) -> u64 {
        let (middle, reach) = Guard::path_box(from, to, bulge, radius);
        let mut near = 0;
        for guard in &self.guards {
            near |= guard.near(simd, middle, reach);
        }
        near
    }

    /// Calls `visit` with each collider that may reach into `bounds` during the step.
    #[inline]
    pub(super) fn around(&self, bounds: &Aabb, mut visit: impl FnMut(&'a Posed)) {
        for layer in self.layers {
            layer.planes.iter().for_each(|&index| visit(&layer.posed[index]));
            layer.tree.overlapping(bounds, |index| visit(&layer.posed[index]));
        }
    }
}
