//! The obstacles and sinks of one step, posed and arranged so that those near a path are found
//! quickly.

use std::sync::Arc;

use glam::{DMat3, DQuat};

use super::broad_phase::{Primitive, Proxy};
use super::motion::Motion;
use super::trajectory::SweptParticle;
use crate::geometry::{Aabb, Ball, Bvh, Feature, RigidShape, Shape, rotation_and_stretch};
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, refill};
use crate::sim::model::{Collider, Model};
use crate::sim::state::{FrameState, Poses};

/// Up to this many bounded colliders each get a proxy. More share one, and are found in the tree.
const MAX_PROXIES: usize = 12;

/// A collider, and where it is during the step.
#[derive(Clone, Copy)]
pub struct PosedCollider<'a> {
    /// Its index in the model.
    pub index: usize,
    pub collider: &'a Collider,
    pub motion: &'a Motion,
}

impl PosedCollider<'_> {
    /// False for a still plane that is clear of a box. The broad phase has tested all else.
    pub fn may_reach(&self, bounds: &Aabb) -> bool {
        let shape = &self.collider.place.shape;
        if !matches!(shape, Shape::Plane { .. }) || self.motion.slice().is_some() {
            return true;
        }
        let ball = Ball { clearance: bounds.size().length() / 2.0, ..Ball::default() };
        let (centre, ball) = self.motion.to_local(0.0, bounds.centre(), &ball);
        Feature::Convex(shape).separation(centre, &ball).metres < 0.0
    }
}

/// The static colliders, or the kinematic ones.
#[derive(Default)]
struct ColliderTree {
    /// The indices in the model of the planes, which have no bounds, and of the rest.
    planes: Vec<usize>,
    boxes: Vec<(usize, Aabb)>,
    tree: Bvh,
    proxies: Vec<(Proxy, Option<Primitive>)>,
}

impl ColliderTree {
    fn rebuild(&mut self, poses: Poses, kinematic: bool, motions: &mut [Motion]) {
        self.planes.clear();
        self.boxes.clear();
        self.proxies.clear();
        for (index, (collider, motion)) in poses.model.colliders.iter().zip(motions).enumerate() {
            if poses.moves(collider.place.frame) != kinematic
                || !collider.is_tangible()
                || !motion.update(poses, &collider.place)
            {
                continue;
            }
            let bounds = motion
                .swept_bounds(poses, &collider.place)
                .map(|bounds| bounds.grown(collider.reach));
            let exact = Proxy::exact(&collider.place.shape, collider.side, motion, bounds);
            let proxy = exact.or(bounds.map(Proxy::around)).unwrap_or(Proxy::Everywhere).widened();
            let proxy = (proxy, exact.and_then(|shape| Primitive::new(index, collider, shape)));
            if let Some(bounds) = bounds {
                self.boxes.push((index, bounds));
                self.proxies.push(proxy);
            } else {
                self.proxies.insert(self.planes.len(), proxy);
                self.planes.push(index);
            }
        }
        self.tree.rebuild(&mut self.boxes);
        if self.boxes.len() > MAX_PROXIES {
            self.proxies.truncate(self.planes.len());
            self.proxies.push((Proxy::around(self.tree.bounds()).widened(), None));
        }
    }
}

#[derive(Default)]
pub struct ColliderSet {
    pub(super) model: Arc<Model>,
    /// When the step began, in seconds.
    pub(super) time: f64,
    /// For each collider of the model.
    pub(super) motions: Vec<Motion>,
    /// The static colliders, and then the kinematic ones.
    trees: [ColliderTree; 2],
    /// The spin of each frame that was at rest when the static tree was built.
    static_frames: Vec<Option<DQuat>>,
    /// For each collider, if the scene has rigid bodies: its shape as they meet it, after the
    /// stretch that its frame gives it.
    shapes: Vec<Option<(DMat3, Arc<RigidShape>)>>,
    /// If the scene has flocks: each rigid body's shape and motion, and a tree of their bounds.
    pub(super) bodies: Vec<(Arc<RigidShape>, Motion)>,
    pub(super) body_boxes: Vec<(usize, Aabb)>,
    pub(super) body_tree: Bvh,
    pub proxies: Vec<Proxy>,
    /// For each proxy: its collider, if eight particles at a time can be swept against that.
    pub primitives: Vec<Option<Primitive>>,
}

impl ColliderSet {
    /// Poses the colliders for the coming step. The static ones are kept unless they have changed.
    pub fn update(&mut self, poses: Poses) {
        let at_rest = |(index, frame): (usize, &FrameState)| {
            (!poses.moves(Some(index))).then_some(frame.spun)
        };
        let static_frames = poses.frames.iter().enumerate().map(at_rest);
        let has_changed = !Arc::ptr_eq(&self.model, poses.model)
            || !static_frames.clone().eq(self.static_frames.iter().copied());
        if has_changed {
            self.shapes.clear();
            refill(&mut self.static_frames, static_frames);
            self.trees[0].rebuild(
                poses,
                false,
                first_n(&mut self.motions, poses.model.colliders.len()),
            );
        }
        self.trees[1].rebuild(poses, true, &mut self.motions);
        if poses.model.rigid_count > 0 {
            self.update_shapes(poses);
        }
        (self.model, self.time) = (poses.model.clone(), poses.time);
        let proxies = self.trees.iter().flat_map(|tree| &tree.proxies);
        refill(&mut self.proxies, proxies.clone().map(|proxy| proxy.0));
        refill(&mut self.primitives, proxies.map(|proxy| proxy.1));
    }

    fn update_shapes(&mut self, poses: Poses) {
        let colliders = &poses.model.colliders;
        for (Collider { place, .. }, kept) in
            colliders.iter().zip(first_n(&mut self.shapes, colliders.len()))
        {
            if kept.is_none() || poses.moves(place.frame) {
                let (_, stretch) = rotation_and_stretch(poses.at(place.frame, 0.0).matrix3);
                kept.take_if(|kept| kept.0 != stretch);
                kept.get_or_insert_with(|| {
                    (stretch, RigidShape::new(&place.shape, stretch).into())
                });
            }
        }
    }

    /// A collider's shape as rigid bodies meet it.
    pub fn rigid_shape(&self, collider: usize) -> Option<&Arc<RigidShape>> {
        Some(&self.shapes.get(collider)?.as_ref()?.1)
    }

    pub fn is_empty(&self) -> bool {
        self.proxies.is_empty()
    }

    pub fn has_moving(&self) -> bool {
        !self.trees[1].proxies.is_empty()
    }

    /// Whether any is not a still half-space, which is the only kind that is cheap to lie on.
    pub fn has_curved(&self) -> bool {
        !self
            .primitives
            .iter()
            .all(|primitive| primitive.is_some_and(|primitive| primitive.is_half_space()))
    }

    /// A bit for each of eight balls that may meet something on its way. See [`Proxy::path_box`].
    #[inline(always)]
    pub fn near<S: Simd>(
        &self,
        simd: S,
        from: Lanes3<S>,
        to: Lanes3<S>,
        bulge: Lanes3<S>,
        radius: Lanes<S>,
    ) -> u64 {
        let (middle, reach) = Proxy::path_box(from, to, bulge, radius);
        let mut near = 0;
        for proxy in &self.proxies {
            near |= proxy.near(simd, middle, reach);
        }
        near
    }

    /// Calls `visit` with each collider that may reach into `bounds`, and that `particle` can meet.
    #[inline]
    pub fn overlapping<'a>(
        &'a self,
        bounds: &Aabb,
        particle: &SweptParticle,
        mut visit: impl FnMut(PosedCollider<'a>),
    ) {
        for ColliderTree { planes, tree, .. } in &self.trees {
            let mut consider = |index: usize| {
                let collider = &self.model.colliders[index];
                if particle.can_meet(collider) {
                    visit(PosedCollider { index, collider, motion: &self.motions[index] });
                }
            };
            planes.iter().for_each(|&index| consider(index));
            tree.overlapping(bounds, consider);
        }
    }
}
