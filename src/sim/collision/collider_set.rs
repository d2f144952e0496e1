//! The obstacles and sinks of one step, posed and arranged so that those near a path are found
//! quickly.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat};
use smallvec::SmallVec;

use super::broad_phase::{HalfSpace, Proxy, Room};
use super::motion::Motion;
use super::trajectory::SweptParticle;
use crate::geometry::{Aabb, Ball, Bvh, Feature, RigidShape, Shape, rotation_and_stretch};
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, refill};
use crate::sim::model::{Collider, Model, Place};
use crate::sim::state::{FrameState, Poses};

/// Up to this many bounded colliders each get a proxy. More share one, and are found in the tree.
const MAX_PROXIES: usize = 12;

/// Indices in the model, each with a bit for each lane that may touch that collider.
pub type NearColliders = SmallVec<[(usize, u64); 32]>;

/// What a proxy stands for.
#[derive(Clone, Copy)]
enum Owner {
    /// Its index in the model.
    Collider(usize),
    /// All the bounded colliders of the static or the kinematic tree.
    Tree { kinematic: bool },
}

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
    proxies: Vec<(Proxy, Owner)>,
}

impl ColliderTree {
    fn rebuild(&mut self, poses: Poses, kinematic: bool, motions: &mut [Motion]) {
        self.planes.clear();
        self.boxes.clear();
        self.proxies.clear();
        for (index, (collider, motion)) in
            poses.model.colliders.iter().zip(&mut *motions).enumerate()
        {
            if poses.moves(collider.place.frame) != kinematic
                || !collider.is_tangible()
                || !motion.update(poses, &collider.place)
            {
                continue;
            }
            let bounds = motion
                .swept_bounds(poses, &collider.place, DMat3::IDENTITY)
                .map(|bounds| bounds.grown(collider.reach));
            let exact = Proxy::exact(&collider.place.shape, collider.side, motion, bounds);
            let ball = || {
                let (centre, radius) = motion.swept_ball(&collider.place.shape)?;
                let radius = radius + collider.reach;
                // The box around a ball that goes far is the smaller.
                let is_tight = 4.0 * radius * radius * radius < bounds?.size().element_product();
                is_tight.then(|| Proxy::Ball { centre: centre.as_vec3(), radius: radius as f32 })
            };
            let proxy = exact.or_else(ball).or(bounds.map(Proxy::around));
            let proxy = proxy.unwrap_or(Proxy::Everywhere).widened();
            let proxy = (proxy, Owner::Collider(index));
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
            self.proxies
                .push((Proxy::around(self.tree.bounds()).widened(), Owner::Tree { kinematic }));
        }
        for (proxy, owner) in &mut self.proxies[self.planes.len()..] {
            let Owner::Collider(index) = *owner else { continue };
            let Collider { place: place @ Place { frame: Some(_), .. }, reach, .. } =
                &poses.model.colliders[index]
            else {
                continue;
            };
            let half_way = poses.at(place.frame, poses.model.settings.step / 2.0).matrix3;
            let axes = DMat3::from_quat(rotation_and_stretch(half_way).0);
            if let Some(bounds) = motions[index].swept_bounds(poses, place, axes) {
                proxy.narrow(axes, bounds.grown(*reach));
            }
        }
    }

    /// Adds the bounded colliders that overlap the box of each of these `lanes`, by rising index.
    fn find_near(&self, lanes: u64, bounds: &dyn Fn(usize) -> Aabb, found: &mut NearColliders) {
        let first = found.len();
        for lane in each_lane(lanes) {
            self.tree.overlapping(&bounds(lane), |index| {
                match found[first..].binary_search_by_key(&index, |near| near.0) {
                    Ok(at) => found[first + at].1 |= 1 << lane,
                    Err(at) => found.insert(first + at, (index, 1 << lane)),
                }
            });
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
    /// For each collider, if the scene has rigid bodies, sand or water: its shape as they meet it, after the
    /// stretch that its frame gives it.
    shapes: Vec<Option<(DMat3, Arc<RigidShape>)>>,
    /// If the scene has flocks: each rigid body's shape and motion, and a tree of their bounds.
    pub(super) bodies: Vec<(Arc<RigidShape>, Motion)>,
    pub(super) body_boxes: Vec<(usize, Aabb)>,
    pub(super) body_tree: Bvh,
    pub proxies: Vec<Proxy>,
    owners: Vec<Owner>,
    /// For each proxy: its collider, if that is one.
    pub half_spaces: Vec<Option<HalfSpace>>,
    /// Whether the static colliders were posed again for this step.
    has_changed: bool,
}

impl ColliderSet {
    /// Poses the colliders for the coming step. The static ones are kept unless they have changed.
    pub fn update(&mut self, poses: Poses) {
        let at_rest = |(index, frame): (usize, &FrameState)| {
            (!poses.moves(Some(index))).then_some(frame.spun)
        };
        let static_frames = poses.frames.iter().enumerate().map(at_rest);
        self.has_changed = !Arc::ptr_eq(&self.model, poses.model)
            || !static_frames.clone().eq(self.static_frames.iter().copied());
        if self.has_changed {
            self.shapes.clear();
            refill(&mut self.static_frames, static_frames);
            self.trees[0].rebuild(
                poses,
                false,
                first_n(&mut self.motions, poses.model.colliders.len()),
            );
        }
        self.trees[1].rebuild(poses, true, &mut self.motions);
        if poses.model.rigid_count > 0 || poses.model.has_bulk {
            self.update_shapes(poses);
        }
        (self.model, self.time) = (poses.model.clone(), poses.time);
        let proxies = self.trees.iter().flat_map(|tree| &tree.proxies);
        refill(&mut self.proxies, proxies.clone().map(|proxy| proxy.0));
        refill(&mut self.owners, proxies.clone().map(|proxy| proxy.1));
        let half_space = |&(proxy, owner): &(Proxy, Owner)| match owner {
            Owner::Collider(index) => HalfSpace::new(index, &poses.model.colliders[index], proxy),
            Owner::Tree { .. } => None,
        };
        refill(&mut self.half_spaces, proxies.map(half_space));
    }

    /// The colliders that were posed for this step, and not kept from the last.
    pub(super) fn newly_posed(&self) -> impl Iterator<Item = PosedCollider<'_>> {
        let trees = &self.trees[usize::from(!self.has_changed)..];
        let indices = trees.iter().flat_map(|ColliderTree { planes, boxes, .. }| {
            planes.iter().copied().chain(boxes.iter().map(|bounded| bounded.0))
        });
        indices.map(|index| PosedCollider {
            index,
            collider: &self.model.colliders[index],
            motion: &self.motions[index],
        })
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

    /// See [`Motion::velocity_field`].
    pub fn velocity_field(&self, collider: usize, elapsed: f64) -> DAffine3 {
        self.motions[collider].velocity_field(elapsed)
    }

    pub fn is_empty(&self) -> bool {
        self.proxies.is_empty()
    }

    pub fn has_moving(&self) -> bool {
        !self.trees[1].proxies.is_empty()
    }

    /// Whether any is not a still half-space, which is the only kind that is cheap to lie on.
    pub fn has_curved(&self) -> bool {
        self.half_spaces.iter().any(Option::is_none)
    }

    /// The balls that may meet something.
    #[inline(always)]
    pub fn near<S: Simd>(&self, room: Room<S>) -> Mask<S> {
        self.near_all_but(usize::MAX, room)
    }

    /// The same, leaving out the proxy with this index.
    #[inline(always)]
    pub fn near_all_but<S: Simd>(&self, skipped: usize, room: Room<S>) -> Mask<S> {
        let mut near = Mask::splat(room.middle.x.simd, false);
        for (index, proxy) in self.proxies.iter().enumerate() {
            if index != skipped {
                near |= proxy.near(room);
            }
        }
        near
    }

    /// Lists the colliders that may reach into the boxes of these `lanes`, in an order that does not
    /// depend on which they are.
    #[inline(always)]
    pub(super) fn find_near<S: Simd>(
        &self,
        room @ Room { middle, reach }: Room<S>,
        lanes: u64,
        found: &mut NearColliders,
    ) {
        found.clear();
        for (proxy, owner) in self.proxies.iter().zip(&self.owners) {
            match (proxy.near(room).to_bitmask() & lanes, *owner) {
                (0, _) => {}
                (near, Owner::Collider(index)) => found.push((index, near)),
                (near, Owner::Tree { kinematic }) => {
                    let bounds =
                        |lane| Aabb::around(middle.lane(lane).into(), reach.lane(lane).into());
                    self.trees[usize::from(kinematic)].find_near(near, &bounds, found);
                }
            }
        }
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
