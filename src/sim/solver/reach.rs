//! Joins each rigid body and each solid to all that it may meet during the step.

use glam::DVec3;

use crate::geometry::{Aabb, Bvh};
use crate::sim::collision::SweptParticle;
use crate::sim::context::Context;
use crate::sim::math::{DisjointSets, parallel_for_each, refill, reset};
use crate::sim::state::Group;

/// What is struck can leave at this many times the speed of what struck it.
const STRUCK: f64 = 2.0;

/// How many times such speeds are passed on from one island to the next.
const ROUNDS: usize = 4;

/// Bodies that one thread takes at a time.
const BATCH: usize = 64;

/// With more bodies than that, islands split only once in this many steps.
const REVIEW: i64 = 16;

/// The tree of bodies is rebuilt after this many uses.
const MAX_REFITS: u32 = 40;

/// A free particle, as its group and its index there, and a group that it may meet.
pub type Visit = ((usize, usize), usize);

/// One body, or all those of one island.
#[derive(Clone, Copy)]
struct Extent {
    bounds: Aabb,
    /// The most metres that any of it moves in the step.
    travel: f64,
    count: usize,
    has_rigid: bool,
}

impl Extent {
    fn reach(&self) -> f64 {
        self.travel * if self.count > 1 { STRUCK } else { 1.0 }
    }
}

#[derive(Default)]
pub struct Reach {
    /// For each group: its own if it is a body, and that of its island if it is the first there.
    own: Vec<Option<Extent>>,
    whole: Vec<Option<Extent>>,
    boxes: Vec<(usize, Aabb)>,
    tree: Bvh,
    kept: KeptTree,
}

impl Reach {
    /// Merges the `sets` that may meet. Free particles are added to `visits` one by one instead.
    pub fn join(
        &mut self,
        context: &Context,
        groups: &[Group],
        sets: &mut DisjointSets,
        visits: &mut Vec<Visit>,
    ) {
        let model = &context.model;
        let catches = |group: usize| {
            model.groups[group].is_rigid()
                || model.groups[group].is_solid() && model.groups[group].catches()
        };
        if !(0..groups.len()).any(catches) {
            return;
        }
        reset(&mut self.own, groups.len());
        parallel_for_each(true, self.own.chunks_mut(BATCH).enumerate(), |(batch, extents)| {
            (batch * BATCH..)
                .zip(extents)
                .for_each(|(number, own)| *own = extent(context, number, &groups[number]));
        });
        // Islands mostly stay as they were, and it is far quicker to compare those than their bodies.
        if model.rigid_count > BATCH && context.step.rem_euclid(REVIEW) != 0 {
            let is_rigid =
                |group: usize| groups.get(group).is_some_and(|group| group.rigid.is_some());
            for (number, rigid) in groups
                .iter()
                .enumerate()
                .filter_map(|(number, group)| Some((number, group.rigid.as_ref()?)))
            {
                sets.union(number, if is_rigid(rigid.island) { rigid.island } else { number });
            }
        } else {
            self.whole.clone_from(&self.own);
            self.merge_overlapping(sets);
        }
        self.sum_islands(sets);
        for _ in 0..ROUNDS {
            if !self.merge_overlapping(sets) {
                break;
            }
            self.sum_islands(sets);
        }

        let loose = (0..groups.len())
            .filter(|&group| model.groups[group].is_loose() && groups[group].len() > 0);
        if loose.clone().next().is_none() {
            return self.bundle_fliers(context, sets);
        }
        self.boxes.clear();
        for group in (0..groups.len()).filter(|&group| catches(group)) {
            let both = self.own[group].zip(self.whole[sets.find(group)]);
            self.boxes.extend(both.map(|(own, whole)| (group, own.bounds.grown(whole.reach()))));
        }
        self.tree.rebuild(&mut self.boxes);
        for number in loose {
            let (group, dt) = (groups[number].as_slice(), context.dt as f32);
            let (fall, is_coupled) = (
                context.fields[number].gravity.length() * dt * dt,
                model.coupling_of(number).coupled,
            );
            for index in 0..group.len() {
                let reach = group.matter.radius.get(index)
                    + groups[number].velocity(index).length() * dt
                    + fall;
                let bounds =
                    Aabb::around(groups[number].position(index).into(), DVec3::splat(reach.into()));
                self.tree.overlapping(&bounds, |volume| match is_coupled {
                    true => sets.union(number, volume),
                    false => visits.push(((number, index), volume)),
                });
            }
        }
    }

    /// Of many rigid bodies, those that can meet nothing are put into islands of a few dozen. An
    /// island each would cost far more than their flight does.
    fn bundle_fliers(&self, context: &Context, sets: &mut DisjointSets) {
        let is_flying = |&(group, whole): &(usize, &Option<Extent>)| {
            let Some(own) = whole.filter(|own| own.has_rigid && own.count == 1) else {
                return false;
            };
            let (model, particle) = (&context.model, SweptParticle::new(group, 0, [0.0; 3]));
            let (bounds, mut is_clear) = (own.bounds.grown(own.reach()), true);
            context
                .colliders
                .overlapping(&bounds, &particle, |posed| is_clear &= !posed.may_reach(&bounds));
            is_clear
                && model.coupling_of(group).groups.len() == 1
                && model.ties.on(group).next().is_none()
        };
        let all = self.whole.iter().enumerate().take_while(|_| context.model.rigid_count > BATCH);
        let mut first = 0;
        for (count, (group, _)) in all.filter(is_flying).enumerate() {
            first = if count.is_multiple_of(BATCH) { group } else { first };
            sets.union(first, group);
        }
    }

    /// True if that joined any.
    fn merge_overlapping(&mut self, sets: &mut DisjointSets) -> bool {
        let grown = |(first, extent): (usize, &Option<Extent>)| {
            extent.map(|own| (first, own.bounds.grown(own.reach())))
        };
        refill(&mut self.boxes, self.whole.iter().enumerate().filter_map(grown));
        let Self { own, whole, boxes, tree, kept } = self;
        let tree = if boxes.len() > BATCH {
            kept.fit(boxes, own.len(), |group| own[group].or(whole[group]).map(|own| own.bounds))
        } else {
            tree.rebuild(boxes);
            tree
        };
        let mut has_merged = false;
        for (first, bounds) in
            boxes.iter().filter(|own| whole[own.0].is_some_and(|own| own.has_rigid))
        {
            tree.overlapping(bounds, |other| {
                has_merged |= sets.find(*first) != sets.find(other);
                sets.union(*first, other);
            });
        }
        has_merged
    }

    fn sum_islands(&mut self, sets: &mut DisjointSets) {
        reset(&mut self.whole, self.own.len());
        for (group, own) in
            self.own.iter().enumerate().filter_map(|(group, own)| Some((group, (*own)?)))
        {
            let whole = &mut self.whole[sets.find(group)];
            *whole = Some(whole.map_or(own, |whole| Extent {
                bounds: whole.bounds.union(own.bounds),
                travel: whole.travel.max(own.travel),
                count: whole.count + 1,
                has_rigid: whole.has_rigid || own.has_rigid,
            }));
        }
    }
}

/// A tree with a leaf for each body, which is far quicker to refit to many islands than a new one is
/// to build. Its shape changes no result.
#[derive(Default)]
struct KeptTree {
    tree: Bvh,
    items: Vec<(usize, Aabb)>,
    /// For each group.
    has_leaf: Vec<bool>,
    leaves: Vec<Aabb>,
    refits_left: u32,
}

impl KeptTree {
    /// Gives the box of each island to the leaf of its first group, and leaves the rest empty.
    fn fit(
        &mut self,
        islands: &[(usize, Aabb)],
        groups: usize,
        bounds: impl Fn(usize) -> Option<Aabb>,
    ) -> &Bvh {
        let Self { tree, items, has_leaf, leaves, refits_left } = self;
        if *refits_left == 0
            || has_leaf.len() != groups
            || islands.iter().any(|own| !has_leaf[own.0])
        {
            refill(has_leaf, (0..groups).map(|group| bounds(group).is_some()));
            refill(items, (0..groups).filter_map(|group| Some((group, bounds(group)?))));
            tree.rebuild(items);
            *refits_left = MAX_REFITS;
        }
        *refits_left -= 1;
        refill(leaves, std::iter::repeat_n(Aabb::EMPTY, groups));
        islands.iter().for_each(|&(first, bounds)| leaves[first] = bounds);
        tree.refit(leaves);
        tree
    }
}

fn extent(context: &Context, number: usize, group: &Group) -> Option<Extent> {
    let dt = context.dt;
    let Some(rigid) = group.rigid() else {
        group.topology.as_ref()?;
        let speed = (0..group.len())
            .map(|point| group.velocity(point).length_squared())
            .fold(0.0, f32::max)
            .sqrt();
        let (bounds, travel) = (swept_bounds(context, number, group), f64::from(speed) * dt);
        return Some(Extent { bounds, travel, count: 1, has_rigid: false });
    };
    let (position, form) = (group.precise_position(0), &rigid.form);
    let margin = 0.02 * form.shape.half_thickness
        + f64::from(context.fields[number].gravity.length()) * dt * dt;
    let bounds = form.bounds(position, rigid.rotation).grown(margin);
    let mut travel = f64::from(group.velocity(0).length()) * dt
        + (rigid.spin.length() * dt).min(2.0) * form.swing();
    let gripped = context.grip.filter(|grip| grip.particle.node == rigid.node);
    let targets = context
        .kinematic
        .of_group(number)
        .map(|target| target.to)
        .chain(gripped.map(|grip| grip.target));
    travel += targets.map(|target| position.distance(target.into())).fold(0.0, f64::max);
    if context.colliders.has_moving() {
        context.colliders.overlapping(
            &bounds.grown(travel),
            &SweptParticle::new(number, 0, [0.0; 3]),
            |posed| {
                travel =
                    travel.max(STRUCK * posed.motion.velocity(dt / 2.0, position).length() * dt);
            },
        );
    }
    Some(Extent { bounds, travel, count: 1, has_rigid: true })
}

/// A generous box around where a body is likely to be during the step. Two bodies that meet outside
/// theirs are still kept from crossing, by the impact zones.
pub fn swept_bounds(context: &Context, index: usize, group: &Group) -> Aabb {
    let dt = context.dt as f32;
    let path = |point| {
        [0.0, 2.0 * dt]
            .map(|time| (group.position(point) + group.velocity(point) * time).as_dvec3())
    };
    let pulled = context
        .kinematic
        .of_group(index)
        .map(|target| target.to.distance(group.position(target.index)))
        .fold(0.0, f32::max);
    let link = group.topology.as_ref().map_or(0.0, |topology| topology.link);
    let margin = group.matter.radius.get(0)
        + link
        + pulled
        + context.fields[index].gravity.length() * dt * dt;
    Aabb::of((0..group.len()).flat_map(path)).grown(margin.into())
}
