//! Finds the islands of a step: the sets of particles that can affect each other, and so are solved
//! together.
//!
//! Springs, ties, attraction and mud couple groups for the whole run. Contact joins more for one
//! step: colliding bodies whose swept bounds overlap, a cloth and the heavy particles that may land
//! on it, a rigid body or a solid and all that it may meet, and sand and water and the bodies near
//! them. A lone group of free particles is in no island.

use super::reach::{Reach, Visit, swept_bounds};
use crate::geometry::{Aabb, Bvh};
use crate::sim::collision::SweptCloth;
use crate::sim::context::Context;
use crate::sim::math::{DisjointSets, first_n, refill, reset};
use crate::sim::state::Group;

#[derive(Default)]
pub struct Island {
    /// Its groups of particles, and those of its rigid bodies, in rising order.
    pub groups: Vec<usize>,
    pub bodies: Vec<usize>,
    /// Its groups of sand and water, which are not among the others.
    pub bulk: Vec<usize>,
    /// Whether it runs on constraints, which it does if any of its groups asks to.
    pub is_constrained: bool,
    /// The free particles that join it, in order: each once, and the heavy ones once for every face
    /// that they may touch.
    pub visitors: Vec<(usize, usize)>,
    pub heavy: Vec<NearFace>,
}

impl Island {
    fn clear(&mut self) {
        self.groups.clear();
        self.bodies.clear();
        self.bulk.clear();
        self.visitors.clear();
        self.heavy.clear();
        self.is_constrained = false;
    }
}

/// A free particle that may touch a face of a cloth on constraints, and is too heavy to be
/// bounced off that cloth after the step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NearFace {
    /// The group, and the index there.
    pub particle: (usize, usize),
    pub cloth: usize,
    pub face: [usize; 3],
}

#[derive(Default)]
pub struct Islands {
    list: Vec<Island>,
    count: usize,
    /// The groups of free particles.
    pub free: Vec<usize>,
    heavy: Vec<NearFace>,
    reach: Reach,
    visits: Vec<Visit>,
    sets: DisjointSets,
    /// For each group that is the first of an island: the index of that island.
    numbers: Vec<usize>,
    boxes: Vec<(usize, Aabb)>,
    tree: Bvh,
    cloth: SweptCloth,
    /// Each cloth with a heavy particle in its bounds, and that particle.
    nearby: Vec<(usize, (usize, usize))>,
}

impl Islands {
    pub fn find(&mut self, context: &Context, groups: &[Group]) {
        let model = &context.model;
        self.sets.reset(groups.len());
        (0..groups.len())
            .for_each(|group| self.sets.union(group, model.coupling_of(group).groups[0]));
        self.join_colliding_bodies(context, groups);
        self.find_heavy_particles(context, groups);
        refill(&mut self.visits, self.heavy.iter().map(|near| (near.particle, near.cloth)));
        self.reach.join(context, groups, &mut self.sets, &mut self.visits);
        self.join_bulk(context, groups);
        self.visits.retain(|&(particle, _)| !is_held(context, particle));
        self.visits.sort_unstable();
        for pair in self.visits.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            self.sets.union(pair[0].1, pair[1].1);
        }
        self.visits.dedup_by_key(|visit| visit.0);

        self.count = 0;
        self.free.clear();
        reset(&mut self.numbers, groups.len());
        for (group, state) in groups.iter().enumerate() {
            let first = self.sets.find(group);
            if !model.coupling_of(group).coupled {
                self.free.push(group);
                continue;
            } else if first == group {
                (self.numbers[group], self.count) = (self.count, self.count + 1);
                let island = &mut first_n(&mut self.list, self.count)[self.count - 1];
                island.clear();
            }
            let island = &mut self.list[self.numbers[first]];
            island.is_constrained |= model.is_constrained(group);
            match model.groups[group].is_rigid() {
                true => island.bodies.extend(state.rigid().map(|_| group)),
                false if state.bulk.is_some() => island.bulk.push(group),
                false => island.groups.push(group),
            }
        }
        for &(particle, host) in &self.visits {
            self.list[self.numbers[self.sets.find(host)]].visitors.push(particle);
        }
        for &near in &self.heavy {
            self.list[self.numbers[self.sets.find(near.cloth)]].heavy.push(near);
        }
    }

    pub fn all(&self) -> &[Island] {
        &self.list[..self.count]
    }

    /// Whether a free particle is solved with a cloth in this step.
    pub fn has_particle(&self, group: usize, index: usize) -> bool {
        self.heavy.binary_search_by_key(&(group, index), |near| near.particle).is_ok()
    }

    /// Drops all but one group and the groups of its island.
    pub fn keep_only(&mut self, group: usize) {
        let own = self.all().iter().position(|island| {
            [&island.groups, &island.bodies, &island.bulk].iter().any(|own| own.contains(&group))
        });
        if let Some(own) = own {
            self.list.swap(0, own);
            self.list[0].heavy.clear();
            self.list[0].visitors.clear();
        }
        self.count = own.iter().len();
        self.free.retain(|&free| free == group);
    }

    fn join_colliding_bodies(&mut self, context: &Context, groups: &[Group]) {
        let colliding = (0..groups.len()).filter(|&group| context.model.collides(group));
        if colliding.clone().count() > 1 {
            refill(
                &mut self.boxes,
                colliding.map(|group| (group, swept_bounds(context, group, &groups[group]))),
            );
            self.tree.rebuild(&mut self.boxes);
            for (group, bounds) in &self.boxes {
                self.tree.overlapping(bounds, |other| self.sets.union(*group, other));
            }
        }
    }

    fn join_bulk(&mut self, context: &Context, groups: &[Group]) {
        let model = &context.model;
        let is_body =
            |&group: &usize| groups[group].bulk.is_none() && !model.groups[group].is_loose();
        let bodies = (0..groups.len()).filter(is_body).filter(|&group| model.is_constrained(group));
        let bulk =
            (0..groups.len()).filter(|&own| groups[own].bulk.is_some() && groups[own].len() > 0);
        for own in bulk.take_while(|_| bodies.clone().next().is_some()) {
            let width = 2.0 * groups[own].matter.radius.get(0);
            let bounds = swept_bounds(context, own, &groups[own]).grown((4.0 * width).into());
            for body in bodies.clone() {
                let radius = groups[body].rigid().map_or(0.0, |rigid| rigid.form.radius);
                if swept_bounds(context, body, &groups[body]).grown(radius).overlaps(&bounds) {
                    self.sets.union(own, body);
                }
            }
        }
    }

    fn find_heavy_particles(&mut self, context: &Context, groups: &[Group]) {
        let (model, dt) = (&context.model, context.dt as f32);
        let path = |group: usize, index| {
            let fall = context.fields[group].gravity * (dt * dt / 2.0);
            (groups[group].position(index), groups[group].velocity(index) * dt + fall)
        };
        self.heavy.clear();
        self.nearby.clear();
        let cloths =
            (0..groups.len()).filter(|&group| model.catches(group) && model.is_constrained(group));
        let point_mass = |cloth: usize| groups[cloth].matter.mass.get(groups[cloth].len() / 2);
        let lightest = cloths.clone().map(point_mass).fold(f32::INFINITY, f32::min);
        let may_be_heavy = |&group: &usize| {
            !model.coupling_of(group).coupled
                && groups[group].matter.mass.same().is_none_or(|mass| mass > lightest)
        };
        let free = (0..groups.len()).filter(may_be_heavy);
        if lightest.is_infinite() || free.clone().next().is_none() {
            return;
        }
        refill(
            &mut self.boxes,
            cloths.map(|cloth| (cloth, swept_bounds(context, cloth, &groups[cloth]))),
        );
        self.tree.rebuild(&mut self.boxes);
        for group in free {
            let matter = &groups[group].matter;
            for index in (0..groups[group].len()).filter(|&index| matter.mobility.get(index) > 0.0)
            {
                let (start, offset) = path(group, index);
                let bounds = Aabb::of([start.into(), (start + offset).into()])
                    .grown(matter.radius.get(index).into());
                self.tree.overlapping(&bounds, |cloth| {
                    let is_heavy = matter.mass.get(index) > point_mass(cloth);
                    self.nearby.extend(is_heavy.then_some((cloth, (group, index))));
                });
            }
        }
        self.nearby.sort_unstable();
        for nearby in self.nearby.chunk_by(|a, b| a.0 == b.0) {
            let (cloth, body) = (nearby[0].0, &groups[nearby[0].0]);
            // The margin covers a cloth that is held up while the particle falls, or that it sets moving.
            let link = body.topology.as_ref().map_or(0.0, |topology| topology.link);
            let margin = link / 2.0 + context.fields[cloth].gravity.length() * dt * dt;
            self.cloth.rebuild(
                cloth,
                body,
                (0..body.len()).map(|point| path(cloth, point)),
                margin,
            );
            for &(_, particle @ (group, index)) in nearby {
                let ((start, offset), radius) =
                    (path(group, index), groups[group].matter.radius.get(index));
                self.cloth.faces_near(start, radius, offset, |face| {
                    self.heavy.push(NearFace { particle, cloth, face })
                });
            }
        }
        self.heavy.retain(|near| !is_held(context, near.particle));
        self.heavy.sort_unstable();
    }
}

fn is_held(context: &Context, (group, index): (usize, usize)) -> bool {
    context.kinematic.of_group(group).any(|target| target.index == index)
}
