//! Bounces loose particles off cloth after both have moved, and gives the cloth their momentum.
//!
//! The cloth's motion is taken as given, which is right for particles that are light beside it.
//! Heavy free particles are solved in the cloth's island, and come here only if that has failed.

use glam::{Vec3, Vec3A};

use super::islands::Islands;
use super::start_positions::StartPositions;
use crate::geometry::{Aabb, Bvh};
use crate::sim::collision::{
    Contact, Event, Pair, PairKind, PointSurface, Report, SweptCloth, SweptParticle,
};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, parallel_for_each, refill};
use crate::sim::state::Group;

/// A particle that meets more faces than this in a step stays on the last.
const ROUNDS: usize = 4;

/// Particles that one thread takes at a time.
const BATCH: usize = 1024;

/// A particle that was solved in an island is left alone until it sinks to this fraction of its
/// clearance.
const SOLVED_CLEARANCE: f32 = 0.5;

/// The speed of approach up to which a particle rests on cloth: what it gains in two steps of
/// falling.
pub fn rest_speed_on_cloth(context: &Context, group: usize) -> f32 {
    2.0 * context.fields[group].gravity.length() * context.dt as f32
}

#[derive(Default)]
pub struct ParticleCloth {
    cloths: Vec<SweptCloth>,
    /// A box round each of those, and a tree of the boxes.
    boxes: Vec<(usize, Aabb)>,
    tree: Bvh,
    /// The number of each cloth that a particle of one group comes near, and that particle's index:
    /// for each batch, and then all in order.
    found: Vec<Vec<(usize, usize)>>,
    nearby: Vec<(usize, usize)>,
    /// For each batch: the index of each particle that met the cloth, where it ends, and its last
    /// contact.
    caught: Vec<Vec<(usize, Vec3, Contact)>>,
    /// The points of a cloth that share an impulse, each with its weight.
    bearers: Vec<(usize, f32)>,
}

impl ParticleCloth {
    /// For the particles that were alive at the `start` of the step.
    pub fn resolve(
        &mut self,
        context: &Context,
        start: &StartPositions,
        islands: &Islands,
        groups: &mut [Group],
        reports: &mut [Report],
    ) {
        let catching = (0..groups.len())
            .filter(|&group| start.has_particle_cloth && context.model.catches(group));
        self.cloths.resize_with(catching.clone().count(), SweptCloth::default);
        for (cloth, group) in self.cloths.iter_mut().zip(catching) {
            cloth.rebuild(group, &groups[group], start.motion(group, &groups[group]), 0.0);
        }
        // One cloth may carry a particle as far as it moves itself, and so into another.
        let moves = self.cloths.iter().flat_map(|cloth| {
            cloth.motion.iter().map(|point| point.1.length() + 2.0 * cloth.surface.radius)
        });
        let reach = f64::from(moves.fold(0.0, f32::max));
        let bounds = |cloth: &SweptCloth| {
            Aabb::of(
                cloth
                    .motion
                    .iter()
                    .flat_map(|&(start, offset)| [start.into(), (start + offset).into()]),
            )
        };
        refill(
            &mut self.boxes,
            self.cloths.iter().map(|cloth| bounds(cloth).grown(reach)).enumerate(),
        );
        self.tree.rebuild(&mut self.boxes);
        for (group, report) in reports.iter_mut().enumerate().filter(|_| start.has_particle_cloth) {
            // A sink has stopped what it absorbed, but a cloth on the way met that at full speed.
            for event in &report.absorbed {
                let index = groups[group].index_of(event.birth);
                index.into_iter().for_each(|index| {
                    set(&mut groups[group].as_mut_slice().velocities, index, event.velocity)
                });
            }
            let path = |_: &Group, index| {
                (
                    start.of(group)[index],
                    if islands.has_particle(group, index) { SOLVED_CLEARANCE } else { 1.0 },
                )
            };
            self.resolve_group(context, (group, 0), groups, report, path);
        }
    }

    /// For the particles that were born during the step.
    pub fn resolve_newborn(
        &mut self,
        context: &Context,
        start: &StartPositions,
        groups: &mut [Group],
        reports: &mut [Report],
    ) {
        let path = |group: &Group, index: usize| {
            let age = context.time + context.dt - group.born_at[index];
            (group.position(index) - group.velocity(index) * age as f32, 1.0)
        };
        for (group, report) in reports.iter_mut().enumerate().filter(|_| start.has_particle_cloth) {
            let first = groups[group].births.partition_point(|&birth| birth < start.born[group]);
            self.resolve_group(context, (group, first), groups, report, path);
        }
    }

    /// For a group's particles from the index `first` on. `path` gives where one started, and the
    /// fraction of its clearance that it must end with.
    fn resolve_group(
        &mut self,
        context: &Context,
        (group, first): (usize, usize),
        groups: &mut [Group],
        report: &mut Report,
        path: impl Fn(&Group, usize) -> (Vec3, f32) + Sync,
    ) {
        if !context.model.groups[group].is_loose() {
            return;
        }
        self.find_nearby(&groups[group], first, |loose, index| path(loose, index).0);
        for nearby in self.nearby.chunk_by(|a, b| a.0 == b.0) {
            let swept = &self.cloths[nearby[0].0];
            let Ok([loose, cloth]) = groups.get_disjoint_mut([group, swept.group]) else {
                continue;
            };
            let catch = |index: usize| {
                let (start, least) = path(loose, index);
                let (end, contact) = keep_on_its_side(
                    swept,
                    PointSurface::of(&loose.matter, index),
                    [start, loose.position(index)],
                    least,
                )?;
                if is_knotted(context, (group, loose, index), swept) {
                    return None;
                }
                // A cloth cannot push it through an obstacle.
                let particle = SweptParticle::of(group, index, &loose.births, &loose.matter);
                Some((
                    index,
                    context.colliders.move_and_slide(particle, start, end - start).unwrap_or(end),
                    contact,
                ))
            };
            let batches = first_n(&mut self.caught, nearby.len().div_ceil(BATCH));
            parallel_for_each(
                true,
                nearby.chunks(BATCH).zip(batches.iter_mut()),
                |(nearby, caught)| {
                    refill(caught, nearby.iter().filter_map(|near| catch(near.1)));
                },
            );

            let (other, rest_speed) = (
                Some(context.model.groups[swept.group].recipe.node().id),
                rest_speed_on_cloth(context, group),
            );
            for &(index, position, ref contact) in batches.iter().flatten() {
                let (birth, velocity, mass) =
                    (loose.births[index], loose.velocity(index), loose.matter.mass.get(index));
                find_bearers(cloth, contact, position, mass, &mut self.bearers);
                let relative = Vec3A::from(
                    velocity
                        - self
                            .bearers
                            .iter()
                            .map(|&(point, weight)| cloth.velocity(point) * weight)
                            .sum::<Vec3>(),
                );
                let mut cloth = cloth.as_mut_slice();
                let share = |&(point, weight): &(usize, f32)| weight / cloth.matter.mass.get(point);
                let inverse_mass = 1.0 / mass
                    + self.bearers.iter().map(|bearer| bearer.1 * share(bearer)).sum::<f32>();
                let impulse =
                    Vec3::from(contact.impact(relative, rest_speed) - relative) / inverse_mass;
                self.bearers.iter().for_each(|bearer| {
                    add(&mut cloth.velocities, bearer.0, impulse * -share(bearer))
                });
                loose.as_mut_slice().set(index, position, velocity + impulse / mass);

                if -relative.dot(contact.normal) > rest_speed && context.reports_hits(group) {
                    report.hits.push(Event {
                        birth,
                        other,
                        elapsed: context.dt,
                        position,
                        velocity,
                        normal: contact.normal.into(),
                    });
                }
            }
            // A particle that the cloth stopped never reached its sink.
            report.absorbed.retain(|event| {
                let was_caught = loose.index_of(event.birth).and_then(|index| {
                    let batch = nearby.binary_search_by_key(&index, |near| near.1).ok()? / BATCH;
                    batches[batch].binary_search_by_key(&index, |caught| caught.0).ok()
                });
                was_caught.is_none()
            });
        }
    }

    /// The broad phase, for a group's particles from the index `first` on.
    fn find_nearby(
        &mut self,
        loose: &Group,
        first: usize,
        start: impl Fn(&Group, usize) -> Vec3 + Sync,
    ) {
        let batches = first_n(&mut self.found, (loose.len() - first).div_ceil(BATCH));
        parallel_for_each(true, batches.iter_mut().enumerate(), |(batch, found)| {
            found.clear();
            let indices = (first + batch * BATCH..loose.len()).take(BATCH);
            for index in indices.filter(|&index| loose.matter.mobility.get(index) > 0.0) {
                let path = Aabb::of([start(loose, index).into(), loose.position(index).into()]);
                let bounds = path.grown(2.0 * f64::from(loose.matter.radius.get(index)));
                self.tree.overlapping(&bounds, |cloth| found.push((cloth, index)));
            }
        });
        refill(&mut self.nearby, batches.iter().flatten().copied());
        self.nearby.sort_unstable();
    }
}

/// Whether a spring holds a particle of a group closer to a cloth than contact would allow. The two
/// do not collide then, or the spring and the contact would drive each other.
fn is_knotted(
    context: &Context,
    (number, group, index): (usize, &Group, usize),
    cloth: &SweptCloth,
) -> bool {
    let (birth, clearance) =
        (group.births[index], group.matter.radius.get(index) + cloth.surface.radius);
    context.model.springs.on(number).any(|springs| {
        let holds = |end: usize| {
            let mut links = springs.links.iter().filter(|link| link.rest < 2.0 * clearance);
            [springs.ends[end], springs.ends[1 - end]] == [number, cloth.group]
                && links.any(|link| u64::from([link.a, link.b][end]) == birth)
        };
        holds(0) || holds(1)
    })
}

/// Moves the end of a path to the side of the cloth that it started on, and clear of it. `None` if
/// it is there already, with at least the fraction `least` of its clearance.
fn keep_on_its_side(
    cloth: &SweptCloth,
    own: PointSurface,
    [start, mut end]: [Vec3; 2],
    least: f32,
) -> Option<(Vec3, Contact)> {
    let (clearance, mut last) = (own.radius + cloth.surface.radius, None);
    for round in 0..=ROUNDS {
        // After the first round only a crossing counts, or a particle in a crease would never be
        // done.
        let limits = |distance: f32| {
            [distance.min(clearance) / 4.0, if round == 0 { least * clearance } else { 0.0 }]
        };
        let mut first: Option<(f32, Contact)> = None;
        cloth.faces_near(start, own.radius, end - start, |face| {
            let ([a, b, c], [p, q, r]) =
                (face.map(|point| cloth.motion[point]), face.map(|point| point as u32));
            let pair = Pair { kind: PairKind::PointFace, points: [p, p, q, r] };
            let corners = [Vec3::ZERO, a.0 - start, b.0 - start, c.0 - start];
            let found = pair.swept_contact(
                corners,
                [end - start, a.1, b.1, c.1],
                [own, cloth.surface],
                limits,
            );
            first = found.filter(|found| first.is_none_or(|first| found.0 < first.0)).or(first);
        });
        let Some((_, contact)) = first else { break };
        end -= Vec3::from(contact.normal) * contact.separation;
        if round + 1 >= ROUNDS {
            let at_end = |point: usize| cloth.motion[point].0 + cloth.motion[point].1;
            let on_cloth: Vec3 =
                face_weights(&contact).map(|(point, weight)| at_end(point) * weight).sum();
            end = on_cloth + Vec3::from(contact.normal) * clearance;
        }
        last = Some((end, contact));
    }
    last
}

/// The corners of the face of a contact between a point and a face, with their barycentric weights.
fn face_weights(contact: &Contact) -> impl Iterator<Item = (usize, f32)> {
    (1..4).map(|k| (contact.pair.points[k] as usize, -contact.weights[k]))
}

/// Lists the points that take a particle's impulse. One face is too light to stop a heavy particle
/// at once, so that pushes on its own mass of the nearest cloth.
fn find_bearers(
    cloth: &Group,
    contact: &Contact,
    position: Vec3,
    mut mass: f32,
    bearers: &mut Vec<(usize, f32)>,
) {
    let mass_of = |point| cloth.matter.mass.get(point);
    refill(bearers, face_weights(contact));
    if mass > bearers.iter().map(|bearer| mass_of(bearer.0)).sum() {
        refill(
            bearers,
            (0..cloth.len()).map(|point| (point, cloth.position(point).distance_squared(position))),
        );
        bearers.sort_unstable_by_key(|&(point, distance)| (distance.to_bits(), point));
        bearers.retain(|&(point, _)| {
            mass -= mass_of(point);
            mass + mass_of(point) > 0.0
        });
        let total: f32 = bearers.iter().map(|bearer| mass_of(bearer.0)).sum();
        bearers.iter_mut().for_each(|bearer| bearer.1 = mass_of(bearer.0) / total);
    }
}
