//! Finds which probes touch which volumes in each substep, and solves those contacts.

use glam::{DVec3, Vec3};

use super::contact::VolumeContact;
use super::knots::Knots;
use super::memory::Memory;
use super::movers::{Movers, Side};
use super::narrow_phase::{Candidate, Probe, Volume};
use super::solid::{Skin, carriers};
use crate::geometry::{Aabb, Bvh};
use crate::sim::collision::{Coefficients, Event, PairKind, PointSurface, Proximity, SweptCloth};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{DisjointSets, first_n, refill};
use crate::sim::model::Form;
use crate::sim::solver::columns::{SolverColumns, SolverPart};
use crate::sim::solver::faces::FACE_RADIUS;
use crate::sim::solver::particle_cloth::rest_speed_on_cloth;
use crate::sim::solver::rigid::Body;
use crate::sim::state::Group;

/// Up to this many passes in a substep, until one changes this fraction of all the impulses. The
/// first substep of a step has few impulses to start from, and may take more.
const PASSES: f64 = 12.0;
const CONVERGED: f64 = 0.02;

/// The [`allowance`] of one solid in another, as a fraction of a cell.
const ALLOWANCE: f32 = 0.15;

#[derive(Default)]
pub struct VolumeContacts {
    candidates: Vec<Candidate>,
    /// The contacts of this substep and of the last, each after the index of its candidate.
    active: Vec<(usize, VolumeContact)>,
    last: Vec<(usize, VolumeContact)>,
    /// The contacts in `active` that loose particles arrive at, each with its speed of approach.
    arrivals: Vec<(usize, f64)>,
    memory: Memory,
    /// A bound on the metres by which any two things have closed since the step began.
    travel: f32,
    volumes: Vec<Volume>,
    boxes: Vec<(usize, Aabb)>,
    tree: Bvh,
    /// For each part that is a solid.
    skins: Vec<Skin>,
    piles: DisjointSets,
    found: Vec<Proximity>,
}

fn top_speed(columns: &SolverColumns, bodies: &[Body]) -> f64 {
    let [x, y, z] = &columns.velocity;
    let squares = x.iter().zip(y.iter()).zip(z.iter()).map(|((x, y), z)| x * x + y * y + z * z);
    bodies.iter().map(Body::top_speed).fold(squares.fold(0.0, f32::max).sqrt().into(), f64::max)
}

/// The metres that a probe may enter a volume by. Of two solids, the one with the smaller cells rests
/// on the other's skin, and the other's samples only keep its corners from poking through. If both
/// bore the load, their contacts would outnumber the ways that they can move, and would tremble.
fn allowance(parts: &[SolverPart], probe: Probe, volume: Volume) -> f32 {
    let cell = |part: usize| parts[part].body.as_ref().map_or(0.0, |solid| solid.0.link);
    match (probe, volume) {
        (Probe::Sample(own, ..), Volume::Solid(other))
            if (cell(own), other) > (cell(other), own) =>
        {
            ALLOWANCE * cell(other)
        }
        _ => 0.0,
    }
}

impl VolumeContacts {
    /// Finds the probes and the volumes that may touch during the step. `bodies` are the dynamic ones.
    pub fn begin_step(
        &mut self,
        context: &Context,
        parts: &[SolverPart],
        groups: &[Group],
        columns: &SolverColumns,
        bodies: &[Body],
    ) {
        let model = &context.model;
        self.candidates.clear();
        self.active.clear();
        self.memory.clear();
        self.travel = 0.0;
        let solids =
            (0..parts.len()).filter(|&part| parts[part].is(Form::Solid)).map(Volume::Solid);
        refill(&mut self.volumes, (0..bodies.len()).map(Volume::Body).chain(solids));
        if self.volumes.is_empty() || bodies.len() + parts.len() < 2 {
            return;
        }
        let fall = parts
            .iter()
            .map(|part| context.fields[part.group].gravity.length())
            .fold(0.0, f32::max);
        let reach =
            (2.5 * top_speed(columns, bodies) + f64::from(fall) * context.dt + 0.2) * context.dt;
        self.index_volumes(parts, columns, bodies, reach);

        let Self { candidates, volumes, tree, skins, memory, .. } = self;
        let mut add =
            |probe: Probe, bounds: Aabb, own: PointSurface, meets: &dyn Fn(Volume) -> bool| {
                tree.overlapping(&bounds.grown(own.radius.into()), |index| {
                    let (volume, point) = (volumes[index], bounds.centre());
                    if !meets(volume) {
                        return;
                    }
                    let (other, node) = match volume {
                        Volume::Body(body) => (bodies[body].surface, bodies[body].node),
                        Volume::Solid(part) => (
                            parts[part].surface(groups, 0).coefficients,
                            model.groups[parts[part].group].recipe.node().id,
                        ),
                    };
                    let recalled = memory.recall(candidates.len(), (parts, groups), probe, node);
                    let hint = recalled.or_else(|| match volume {
                        Volume::Body(_) => Some(Vec3::splat(1.0 / 3.0)),
                        Volume::Solid(part) => skins[part].first_place(&parts[part], point),
                    });
                    let coefficients =
                        Coefficients::mix(PairKind::Volume, [own.coefficients, other]);
                    candidates.push(Candidate {
                        probe,
                        volume,
                        node,
                        radius: own.radius - allowance(parts, probe, volume),
                        coefficients,
                        due: 0.0,
                        hint: hint.unwrap_or_default(),
                    });
                });
            };
        for (number, part) in parts.iter().enumerate() {
            let meets = |volume| match volume {
                Volume::Body(_) => !part.is(Form::Rope),
                Volume::Solid(other) if part.body.is_none() => {
                    model.groups[parts[other].group].catches()
                }
                Volume::Solid(other) => {
                    other != number
                        && model.collides(part.group)
                        && model.collides(parts[other].group)
                }
            };
            let (group, at) = (&groups[part.group], |slot| columns.position(slot));
            let Some((topology, _)) = &part.body else {
                for (index, slot) in part.members() {
                    add(
                        Probe::Point(number, slot),
                        Aabb::of([at(slot)]),
                        part.surface(groups, index),
                        &meets,
                    );
                }
                continue;
            };
            if let Some(lattice) = &topology.lattice {
                for (index, sample) in lattice.samples.iter().enumerate() {
                    let points = carriers(part, sample);
                    add(
                        Probe::Sample(number, index, points),
                        Aabb::of([points.position(at)]),
                        part.surface(groups, 0),
                        &meets,
                    );
                }
                continue;
            }
            let surface = SweptCloth::surface_of(group);
            part.members().for_each(|(_, slot)| {
                add(Probe::Point(number, slot), Aabb::of([at(slot)]), surface, &meets)
            });
            for face in
                topology.triangles.iter().map(|face| face.map(|point| part.slot(point as usize)))
            {
                let surface = PointSurface { radius: surface.radius * FACE_RADIUS, ..surface };
                add(Probe::Face(number, face), Aabb::of(face.map(at)), surface, &|volume| {
                    matches!(volume, Volume::Body(_))
                });
            }
        }
        for (index, body) in
            bodies.iter().enumerate().filter(|_| parts.iter().any(|part| part.is(Form::Solid)))
        {
            let Some(shape) = &body.shape else { continue };
            let (points, radius) = shape.ball().map_or_else(
                || (shape.samples(), 0.0),
                |(_, radius)| (std::slice::from_ref(&body.centre), radius as f32),
            );
            // The samples of a solid's own skin are enough for a ball that is wider than they are apart.
            let meets = |volume| matches!(volume, Volume::Solid(part) if parts[part].body.as_ref().is_some_and(|solid| radius < 2.0 * solid.0.link));
            for arm in points.iter().map(|point| point - body.centre) {
                let surface = PointSurface { radius, coefficients: body.surface };
                add(
                    Probe::OfBody(index, arm),
                    Aabb::of([body.position + body.rotation * arm]),
                    surface,
                    &meets,
                );
            }
        }
    }

    fn index_volumes(
        &mut self,
        parts: &[SolverPart],
        columns: &SolverColumns,
        bodies: &[Body],
        reach: f64,
    ) {
        let skins = first_n(&mut self.skins, parts.len());
        parts.iter().zip(&mut *skins).for_each(|(part, skin)| skin.update(part, columns));
        let bounds = self.volumes.iter().map(|&volume| match volume {
            Volume::Body(body) => bodies[body].bounds().grown(reach),
            Volume::Solid(part) => skins[part].bounds().grown(reach),
        });
        refill(&mut self.boxes, bounds.enumerate());
        self.tree.rebuild(&mut self.boxes);
    }

    /// Runs the narrow phase for the candidates that are due, once the points have made their
    /// moves and before the bodies have. The substep starts `now` seconds into the step.
    pub fn update(
        &mut self,
        context: &Context,
        (parts, groups): (&[SolverPart], &[Group]),
        knots: &Knots,
        movers: &mut Movers,
        now: f64,
    ) {
        std::mem::swap(&mut self.active, &mut self.last);
        self.active.clear();
        movers.bodies.iter_mut().for_each(|body| body.touches_particles = false);
        if self.candidates.is_empty() {
            return;
        }
        let (h, columns) = (movers.h, &*movers.columns);
        let moved = (0..columns.index.len())
            .map(|slot| columns.substep_move(slot).length_squared())
            .fold(0.0, f32::max)
            .sqrt();
        let of_body = |body: &Body| body.top_speed() + body.applied.length() * h;
        let swept = movers.bodies.iter().map(of_body).fold(0.0, f64::max) * h;
        // Contacts may yet move a point as fast as whatever pushes it.
        let stride = 2.0 * moved.max(swept as f32) + 0.05 * h as f32;
        self.travel += stride;
        for (index, candidate) in
            self.candidates.iter_mut().enumerate().filter(|own| own.1.due <= self.travel)
        {
            let mut nearest = f64::INFINITY;
            for near in candidate.narrow_phase((parts, &self.skins), knots, movers, stride.into()) {
                nearest = nearest.min(near.separation);
                if near.separation < stride.into() {
                    self.active.extend(
                        VolumeContact::new(movers, &near, candidate.coefficients)
                            .map(|own| (index, own)),
                    );
                }
            }
            candidate.due =
                self.travel - stride + if nearest.is_finite() { nearest as f32 * 0.8 } else { 0.0 };
        }
        for (index, contact) in self.active.iter_mut().filter(|_| !context.colliders.is_empty()) {
            let Probe::Point(part, slot) = self.candidates[*index].probe else { continue };
            let (columns, radius) = (&*movers.columns, f64::from(self.candidates[*index].radius));
            let particle = parts[part].particle(groups, columns.index[slot]);
            let path = [columns.last_position(slot), DVec3::ZERO];
            context.colliders.proximities(
                &particle,
                path,
                0.02 * radius + contact.contact.separation.min(0.0).abs() + f64::from(stride) / 2.0,
                [now, h],
                &mut self.found,
            );
            self.found.iter().for_each(|near| contact.back_with(movers, near));
        }
        for (_, contact) in self.last.iter().filter(|own| own.1.normal_impulse > 0.0) {
            for side in contact.sides {
                if let Side::Body(body, _) = side {
                    movers.bodies[body].touches_particles = true;
                }
            }
        }
    }

    /// Solves the contacts of the substep, and marks the slots of the points that they move.
    pub fn project(&mut self, parts: &[SolverPart], movers: &mut Movers) {
        self.arrivals.clear();
        let mut last = &self.last[..];
        for (number, (index, contact)) in self.active.iter_mut().enumerate() {
            last = &last[last.iter().take_while(|own| own.0 < *index).count()..];
            let own = last
                .iter()
                .take_while(|own| own.0 == *index)
                .filter(|own| own.1.normal_impulse > 0.0);
            if own.clone().next().is_none()
                && matches!(self.candidates[*index].probe, Probe::Point(part, _) if parts[part].body.is_none())
            {
                self.arrivals.push((number, contact.approach(movers)));
            }
        }
        last = &self.last;
        for (index, contact) in &mut self.active {
            last = &last[last.iter().take_while(|own| own.0 < *index).count()..];
            let mut own = last.iter().take_while(|own| own.0 == *index);
            if let Some((_, last)) = own.find(|own| {
                own.1.normal_impulse > 0.0
                    && own.1.contact.normal.dot(contact.contact.normal) > 0.99
            }) {
                contact.warm_start(movers, last);
            }
        }
        self.memory.warm_start(&mut self.active, movers);
        let [passes, converged] = if self.last.is_empty() {
            [4.0 * PASSES, CONVERGED / 10.0]
        } else {
            [PASSES, CONVERGED]
        };
        for _ in 0..passes as u32 {
            let change: f64 = self.active.iter_mut().map(|own| own.1.project(movers).abs()).sum();
            if change <= converged * self.active.iter().map(|own| own.1.normal_impulse).sum::<f64>()
            {
                break;
            }
        }
        for (index, _) in self.active.iter().filter(|own| own.1.normal_impulse > 0.0) {
            if let Probe::Point(_, slot) = self.candidates[*index].probe {
                movers.columns.has_touched[slot] = true;
            }
        }
    }

    /// Leaves a solid, which is the part with this number, what its skin touched in the last
    /// substep, of `h` seconds.
    pub fn remember(&self, part: usize, group: &mut Group, h: f32) {
        let contacts = self.active.iter().map(|(index, own)| (&self.candidates[*index], own));
        Memory::store(part, contacts, group, h);
    }

    /// Calls `settle` with each solid in a pile of solids, if one of them `stands` on an obstacle.
    pub fn each_in_pile(
        &mut self,
        parts: &[SolverPart],
        stands: impl Fn(usize) -> bool,
        mut settle: impl FnMut(&SolverPart),
    ) {
        // The number after those of the parts stands for the ground.
        let (ground, piles) = (parts.len(), &mut self.piles);
        piles.reset(ground + 1);
        let is_standing = |part: usize| if stands(part) { ground } else { part };
        for (index, _) in self.active.iter().filter(|own| own.1.normal_impulse > 0.0) {
            if let Candidate { probe: Probe::Sample(a, ..), volume: Volume::Solid(b), .. } =
                self.candidates[*index]
                && piles.find(a) != piles.find(b)
            {
                [b, is_standing(a), is_standing(b)]
                    .into_iter()
                    .for_each(|other| piles.union(a, other));
            }
        }
        (0..parts.len())
            .filter(|&part| piles.find(part) == piles.find(ground))
            .for_each(|part| settle(&parts[part]));
    }

    /// Gives each particle that has just hit a volume its restitution, once the substep that ends
    /// `elapsed` seconds into the step has its velocities. `on_hit` is given its part.
    pub fn bounce(
        &mut self,
        context: &Context,
        (parts, groups): (&[SolverPart], &[Group]),
        movers: &mut Movers,
        elapsed: f64,
        mut on_hit: impl FnMut(usize, Event),
    ) {
        for &(number, approach) in &self.arrivals {
            let (index, contact) = &mut self.active[number];
            let Candidate { probe: Probe::Point(part, slot), node, .. } = self.candidates[*index]
            else {
                continue;
            };
            let rest_speed = f64::from(rest_speed_on_cloth(context, parts[part].group)) / 2.0;
            if contact.normal_impulse == 0.0 || approach <= rest_speed {
                continue;
            }
            contact.bounce(movers, contact.contact.rebound(approach, rest_speed));
            // A blow is no guess at the next substep's force.
            contact.normal_impulse = 0.0;
            let (normal, columns) = (contact.contact.normal.as_vec3(), &*movers.columns);
            on_hit(
                part,
                Event {
                    birth: groups[parts[part].group].births[columns.index[slot]],
                    other: Some(node),
                    elapsed,
                    position: columns.position(slot).as_vec3(),
                    velocity: get(&columns.velocity, slot)
                        - normal * (approach - contact.approach(movers)) as f32,
                    normal,
                },
            );
        }
    }
}
