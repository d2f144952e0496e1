//! Takes the sand and the water of an island through a step, within the substeps of its other solvers.

use glam::{Vec3, Vec4Swizzles};

use super::dynamics::{Dynamics, Laws};
use super::exchange::Members;
use super::movers::Movers;
use super::obstacles::{PosedObstacle, keep_inside, pose_obstacles};
use super::pace::{Demand, Pace};
use super::seals::Seals;
use super::spacing::Spacing;
use super::surroundings::Surroundings;
use super::walls::Owner;
use crate::geometry::Aabb;
use crate::scene::kinds::Pattern;
use crate::sim::collision::{Load, Report};
use crate::sim::context::Context;
use crate::sim::math::refill;
use crate::sim::model::{Form, Origin};
use crate::sim::solver::columns::{SolverColumns, SolverPart};
use crate::sim::solver::heavy_particles::substeps_to_bear;
use crate::sim::solver::reach::swept_bounds;
use crate::sim::solver::rigid::Body;
use crate::sim::state::{BulkState, Group, energy_of};

/// The most that the strains of a particle should come to, on average: for a grain the sum of its
/// overlaps, and for a drop its compression.
const STRAINS: [f32; 2] = [0.025, 0.009];

/// The seconds over which a strain is smoothed before it is reported.
const SMOOTHING: f32 = 0.5;

/// The most substeps that a cloth is given to carry it.
const TO_CARRY: u32 = 256;

#[derive(Default)]
pub struct BulkSolver {
    members: Members,
    dynamics: Dynamics,
    obstacles: Vec<Option<PosedObstacle>>,
    movers: Movers,
    seals: Seals,
    spacing: Spacing,
    pace: Pace,
    laws: Laws,
    /// See [`Demand::speed`].
    speed: f32,
    /// How many grains and drops there are.
    counts: [usize; 2],
    /// Each with the number of its particle, in place of its birth.
    loads: Vec<Load>,
    ranks: Vec<u32>,
    removed: Vec<usize>,
}

impl BulkSolver {
    /// Takes the contacts of these groups before a step, or gives them back after it.
    pub fn swap_contacts(&mut self, members: &[usize], groups: &mut [Group]) {
        if let Some(state) = members.first().and_then(|&first| groups[first].bulk.as_mut()) {
            self.dynamics.shears.swap(state);
        }
    }

    /// Gathers these groups. The other solvers need `others` substeps: it returns how many all must take.
    pub fn begin_step(
        &mut self,
        context: &Context,
        (members, groups): (&[usize], &[Group]),
        (parts, bodies): (&[SolverPart], &[Body]),
        others: u32,
    ) -> u32 {
        let particles = &mut self.dynamics.particles;
        let tuning = self.members.gather(context, (members, groups), particles);
        let drops = (0..particles.len()).filter(|&own| particles.substances[own].w > 0.0).count();
        self.counts = [particles.len() - drops, drops];
        self.loads.clear();
        self.spacing.turned_away.clear();
        let Some(state) = members.first().and_then(|&first| groups[first].bulk.as_ref()) else {
            return others;
        };
        if particles.len() == 0 {
            return others;
        }

        let (origin, gravity) = (self.members.origin, context.fields[members[0]].gravity);
        let (mut bounds, mut speed, mut others) = (Aabb::EMPTY, 0.0_f32, others);
        for body in bodies {
            bounds = bounds.union(body.bounds().grown(tuning.size().into()));
            speed = speed.max(body.top_speed() as f32);
        }
        for part in parts.iter().filter(|part| part.body.is_some()) {
            let (group, own) =
                (&groups[part.group], swept_bounds(context, part.group, &groups[part.group]));
            bounds = bounds.union(own);
            let mean = (0..group.len()).map(|point| group.velocity(point)).sum::<Vec3>()
                / group.len() as f32;
            speed = speed.max(mean.length());
            if part.is(Form::Cloth) {
                let over = |position: Vec3| own.distance_squared((position + origin).into()) == 0.0;
                let rows = particles.places.iter().zip(&particles.motions);
                let borne =
                    rows.filter(|row| row.1.w > 0.0 && over(row.0.xyz())).map(|row| 1.0 / row.1.w);
                let load = std::iter::once((borne.sum::<f32>() * gravity.length(), f32::MAX));
                others = others.max(substeps_to_bear(context, groups, part, load).min(TO_CARRY));
            }
        }
        self.movers.begin_step(parts, groups);
        let demand =
            Demand::of(context, (particles, origin), gravity, (bounds, speed), tuning.size())
                .under(bodies, (particles, origin), gravity);
        self.pace = Pace::new(context, &tuning, demand, [state.period, state.strain], others);
        (self.laws, self.speed) = (self.pace.laws(context, &tuning), demand.speed);
        self.pace.substeps * self.pace.span
    }

    pub fn is_empty(&self) -> bool {
        self.counts == [0, 0]
    }

    /// Takes the island's substep with this number, and pushes the bodies that it meets.
    pub fn substep(
        &mut self,
        context: &Context,
        number: u32,
        columns: &mut SolverColumns,
        bodies: &mut [Body],
    ) {
        if self.is_empty() {
            return;
        }
        let (Pace { span, between_searches, .. }, origin) = (self.pace, self.members.origin);
        let has_movers = !bodies.is_empty() || !self.movers.faces.is_empty();
        self.movers.follow(columns, origin);
        if number.is_multiple_of(span * between_searches) {
            self.search(context, number, bodies);
            self.movers.split_masses(&mut self.dynamics, (columns, bodies), origin);
        }
        if has_movers {
            self.movers.pose_walls(&mut self.dynamics, bodies, origin);
        }
        if number.is_multiple_of(span) {
            self.dynamics.find_forces(context.cpu, &self.laws, self.laws.walls[0].h);
            self.dynamics.advance(&self.laws.walls);
            if number == 0 {
                self.seals.weigh(&self.dynamics, &self.laws.walls, bodies, origin);
            }
        } else {
            self.dynamics.advance_near_bodies(&self.laws.walls[1]);
        }
        if has_movers {
            self.movers.react(&mut self.dynamics, (columns, bodies), origin);
            self.seals.push(bodies, self.laws.walls[1].h.into());
        }
        if (number + 1).is_multiple_of(span * between_searches)
            || number + 1 == span * self.pace.substeps
        {
            let (first, h) = (number - number % (span * between_searches), self.laws.walls[1].h);
            let times =
                [first, number + 1].map(|done| (f64::from(h) * f64::from(done)).min(context.dt));
            self.dynamics.each_stray((times[1] - times[0]) as f32, &|from, place, motion| {
                keep_inside(context, origin, times, from, [place, motion])
            });
            self.leave_walls(context, bodies);
        }
    }

    /// Tells each body that it presses on to move as particles do.
    pub fn mark_bodies(&self, bodies: &mut [Body]) {
        for (body, &load) in bodies.iter_mut().zip(&self.movers.body_loads) {
            body.touches_particles |= load > 0.0 && !self.is_empty();
        }
    }

    fn search(&mut self, context: &Context, substep: u32, bodies: &[Body]) {
        let (Pace { span, between_searches, .. }, h) = (self.pace, self.laws.walls[1].h);
        let interval = h * (span * between_searches) as f32;
        self.movers.index(bodies, self.members.origin, interval);
        if substep == 0 || context.colliders.has_moving() {
            pose_obstacles(
                context,
                [h * substep as f32, interval].map(f64::from),
                &mut self.obstacles,
            );
        }
        let surroundings = Surroundings {
            context,
            origin: self.members.origin,
            obstacles: &self.obstacles,
            movers: &self.movers,
            bodies,
            interval,
            gain: self.speed / 2.0,
            support: self.laws.liquid.map_or(0.0, |law| law.support),
        };
        if substep == 0 {
            self.spacing.make_room(
                &mut self.dynamics.particles,
                &surroundings,
                self.laws.search_radius(),
            );
        }
        self.dynamics.search(context.cpu, &self.laws, &|particles, ranks, walls| {
            surroundings.find(particles, ranks, walls)
        });
        if substep == 0 {
            self.seals.find(&self.dynamics, &surroundings);
        }
    }

    /// Keeps what must outlast the walls and the pairs of one search.
    fn leave_walls(&mut self, context: &Context, bodies: &[Body]) {
        if self.laws.grains.is_some() {
            self.dynamics.store_shears();
        }
        if !context.reports_loads {
            return;
        }
        let first = self.loads.len();
        for (wall, _) in self.dynamics.walls() {
            let other = match wall.owner {
                Owner::Obstacle(index) => context.model.colliders[index as usize].node,
                Owner::Body(index, ..) => bodies[index as usize].node,
                Owner::Face(index, _) => {
                    context.model.groups[self.movers.faces[index as usize].group].recipe.node().id
                }
            };
            let (normal, change) = (wall.normal.into(), (wall.total + wall.impulse).into());
            self.loads.push(Load { birth: wall.rank.into(), other, normal, change });
        }
        let particles = &self.dynamics.particles;
        for load in &mut self.loads[first..] {
            load.change *= f64::from(particles.motions[load.birth as usize].w);
            load.birth = particles.numbers[load.birth as usize].into();
        }
    }

    pub fn write_back(&mut self, context: &Context, groups: &mut [Group], reports: &mut [Report]) {
        if self.is_empty() {
            for &(group, _) in &self.members.groups {
                groups[group]
                    .bulk
                    .iter_mut()
                    .for_each(|state| (state.energy, state.period) = (0.0, 0.0));
            }
            return;
        }
        let (members, dynamics, ranks) = (&self.members, &self.dynamics, &mut self.ranks);
        let dt = context.dt as f32;
        refill(ranks, std::iter::repeat_n(BulkState::NEW, self.counts[0] + self.counts[1]));
        (0..).zip(&dynamics.particles.numbers).for_each(|(rank, &own)| ranks[own as usize] = rank);
        for load in self.loads.iter().filter(|load| load.change != glam::DVec3::ZERO) {
            let (group, index) = members.find(load.birth as u32);
            reports[group].loads.push(Load { birth: groups[group].births[index], ..*load });
        }
        members.write_back(context, (&dynamics.particles, ranks), groups, reports);

        let (energy, strains) = dynamics.stored();
        let mean = |kind: usize| strains[kind] / self.counts[kind].max(1) as f32 / STRAINS[kind];
        let strain = mean(0).max(mean(1));
        for (place, &(number, _)) in members.groups.iter().enumerate() {
            let group = &mut groups[number];
            let own = self.spacing.turned_away.iter().filter(|own| members.find(own.0).0 == number);
            refill(&mut self.removed, own.clone().map(|own| members.find(own.0).1));
            turn_away(group, &self.removed, context.fields[number].gravity);
            let smoothed = group.excess_strain[0]
                + (strain - group.excess_strain[0]) * (dt / SMOOTHING).min(1.0);
            group.excess_strain = [smoothed, smoothed.max(group.excess_strain[1])];
            group.substep = dt / self.pace.substeps as f32;
            let Some(state) = &mut group.bulk else { continue };
            (state.period, state.strain) = (self.pace.periods[0], strain);
            state.is_cut_short |= self.pace.is_cut_short;
            // A lattice is as dense as it can be, and loses only some of those that a curved wall cuts.
            let is_lattice = matches!(&context.model.groups[number].origin, Origin::Fill(fill, _) if fill.pattern == Pattern::Lattice);
            state.turned_away += own.filter(|own| own.1 && !is_lattice).count() as u64;
            state.energy = if place == 0 { energy } else { 0.0 };
        }
    }
}

/// Removes the particles at these indices, which count as expired.
fn turn_away(group: &mut Group, indices: &[usize], gravity: Vec3) {
    let energy = |&index: &usize| {
        energy_of(
            group.matter.mass.get(index),
            group.position(index),
            group.velocity(index),
            gravity,
        )
    };
    group.removed += indices.iter().map(energy).sum::<f64>();
    group.expired += indices.len() as u64;
    group.remove(indices);
}
