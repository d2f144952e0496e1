//! Bounces loose particles off cloth, after both have moved, and gives the cloth their push.

use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::fabric::Fabric;
use super::pairs::Pair;
use super::sweep_tree::{Item, SweepTree};
use crate::geometry::{Sweep, weights_on_triangle};
use crate::sim::contact::{Flight, Outcome, Traveller};
use crate::sim::group::Group;
use crate::sim::lanes::{add, get, set};
use crate::sim::limits::CHUNK;
use crate::sim::step::{Context, Event, Report};
use crate::sim::threads::spread;
use crate::sim::world::World;

/// A particle that meets more faces than this in a step stays on the last.
const ROUNDS: usize = 4;

const POINT_AND_FACE: Pair = Pair { slots: [0; 4], is_edges: false };

/// One cloth, and its motion during the step.
pub struct Net {
    group: usize,
    fabric: Arc<Fabric>,
    motion: Vec<(Vec3, Vec3)>,
    tree: SweepTree,
    radius: f32,
}

/// Where a particle ends, and the face that it met last.
struct Catch {
    position: Vec3,
    face: [u32; 3],
    weights: Vec3,
    normal: Vec3,
}

impl World {
    /// The cloths that catch particles, if there are any to catch.
    pub(in crate::sim) fn nets(&self) -> Vec<usize> {
        let catches =
            |&group: &usize| self.material(group).is_some_and(|material| material.catches);
        let loose = self.model.groups.iter().any(|group| !group.is_body());
        (0..self.model.groups.len()).filter(|_| loose).filter(catches).collect()
    }
}

impl Context<'_> {
    /// For the particles that were `before` the step. One that a cloth stopped never reached a sink.
    pub fn catch_old(
        &self,
        net: &Net,
        before: &[Group],
        groups: &mut [Group],
        reports: &mut [Report],
    ) {
        for (index, Report { absorbed, hits, .. }) in reports.iter_mut().enumerate() {
            // A sink has stopped what it absorbed, but the cloth met that at full speed.
            for (at, event) in &*absorbed {
                set(&mut groups[index].moving().velocities, *at, event.velocity);
            }
            let caught = self.catch(net, index, 0, groups, |_, at| before[index].position(at));
            absorbed.retain(|(at, _)| caught.binary_search_by_key(at, |catch| catch.0).is_err());
            hits.extend(
                caught.into_iter().filter_map(|(_, hit)| hit).filter(|_| self.watched[index]),
            );
        }
    }

    /// For the particles that were born during the step.
    pub fn catch_new(&self, net: &Net, before: &[Group], groups: &mut [Group]) {
        let end = self.world.time() + self.step;
        for (index, before) in before.iter().enumerate() {
            let first = groups[index].births.partition_point(|&birth| birth < before.born);
            self.catch(net, index, first, groups, |group, at| {
                group.position(at) - group.velocity(at) * (end - group.born_at[at]) as f32
            });
        }
    }

    /// Returns those that it caught, in order, each with its hit unless it only lies there.
    fn catch(
        &self,
        net: &Net,
        index: usize,
        first: usize,
        groups: &mut [Group],
        start: impl Fn(&Group, usize) -> Vec3 + Sync,
    ) -> Vec<(usize, Option<Event>)> {
        let pair = groups.get_disjoint_mut([index, net.group]).ok();
        let Some([loose, cloth]) = pair.filter(|[loose, _]| loose.fabric.is_none()) else {
            return Vec::new();
        };
        let caught = spread((first..loose.len()).step_by(CHUNK / 8).collect(), true, |first| {
            (first..loose.len().min(first + CHUNK / 8))
                .filter_map(|at| {
                    Some((at, self.catch_one(net, index, loose, at, start(loose, at))?))
                })
                .collect::<Vec<_>>()
        });
        let calm = 2.0 * self.fields[index].gravity.length() * self.step as f32;
        let hit = |(at, catch): (usize, Catch)| {
            let Catch { position, normal, .. } = catch;
            let event =
                Event { elapsed: self.step, position, velocity: loose.velocity(at), normal };
            (at, (bounce(loose, at, cloth, &catch) > calm).then_some(event))
        };
        caught.into_iter().flatten().map(hit).collect()
    }

    fn catch_one(
        &self,
        net: &Net,
        index: usize,
        group: &Group,
        at: usize,
        start: Vec3,
    ) -> Option<Catch> {
        let mut catch = net
            .follow(start, group.position(at), group.matter.radius.get(at))
            .filter(|_| group.matter.mobility.get(at) > 0.0)?;
        // A cloth cannot push it through an obstacle.
        let (traveller, from) =
            (Traveller::of(index, at, &group.births, &group.matter).dragged(), start.as_dvec3());
        let flight = Flight::straight(from, (catch.position.as_dvec3() - from) / self.step);
        if let Outcome::Deflected { position, .. } = self.scenery.fly(
            &Traveller { friction: 0.0, ..traveller },
            flight,
            0.0,
            self.step,
            &mut |_| {},
        ) {
            catch.position = position.as_vec3();
        }
        Some(catch)
    }
}

impl Net {
    /// From the groups as they began the step, and as they are now.
    pub fn new(group: usize, before: &[Group], now: &[Group]) -> Option<Self> {
        let (cloth, fabric) = (&now[group], now[group].fabric.clone()?);
        let motion: Vec<_> = before[group]
            .points()
            .into_iter()
            .zip(cloth.points())
            .map(|(start, end)| (start, end - start))
            .collect();
        let radius = cloth.matter.radius.get(0).max(0.01 * fabric.link);
        let ball =
            |&point: &u32| Sweep::ball(motion[point as usize].0, radius, motion[point as usize].1);
        let item = |face: &[u32; 3]| Item {
            sweep: face.iter().map(ball).fold(Sweep::EMPTY, Sweep::union),
            corners: face.map(|point| point as usize),
            is_marked: true,
        };
        let tree = SweepTree::new(fabric.triangles.iter().map(item).collect());
        Some(Self { group, fabric, motion, tree, radius })
    }

    /// Moves the end of a path to the side of the cloth that it started on, and clear of it.
    fn follow(&self, start: Vec3, mut end: Vec3, radius: f32) -> Option<Catch> {
        let (clearance, mut catch) = (radius + self.radius, None);
        for round in 0..=ROUNDS {
            // A face that the path crosses comes before any that its end is only too near to.
            let mut first: Option<(f32, [u32; 3], Vec3)> = None;
            self.tree.search(&Sweep::ball(start, radius, end - start), &mut |face| {
                let [a, b, c] =
                    self.fabric.triangles[face].map(|point| self.motion[point as usize]);
                let (corners, moves) = (
                    [start, a.0, b.0, c.0].map(|point| point - start),
                    [end - start, a.1, b.1, c.1],
                );
                let offset = |time: f32| {
                    POINT_AND_FACE.closest(std::array::from_fn(|k| corners[k] + moves[k] * time)).1
                };
                let distance = offset(0.0).length();
                let crossed = POINT_AND_FACE.first_within(
                    corners,
                    moves,
                    distance,
                    distance.min(clearance) / 4.0,
                );
                let nearness = || {
                    Some(offset(1.0).length() / clearance)
                        .filter(|&part| part < 1.0 && round == 0)
                        .map(|part| 1.0 + part)
                };
                if let Some(order) = crossed
                    .or_else(nearness)
                    .filter(|&order| distance > 0.0 && first.is_none_or(|first| order < first.0))
                {
                    first = Some((order, self.fabric.triangles[face], offset(order.min(1.0))));
                }
            });
            let Some((order, face, offset)) = first else { break };
            let corners_at = |time: f32| {
                face.map(|point| {
                    self.motion[point as usize].0 + self.motion[point as usize].1 * time
                })
            };
            let time = order.min(1.0);
            let (weights, normal) = (
                weights_on_triangle(start.lerp(end, time), corners_at(time)),
                offset.normalize_or(Vec3::Y),
            );
            let [a, b, c] = corners_at(1.0);
            let on_cloth = Mat3::from_cols(a, b, c) * weights;
            let sliding = if round + 1 < ROUNDS {
                (end - on_cloth).reject_from_normalized(normal)
            } else {
                Vec3::ZERO
            };
            end = on_cloth + normal * clearance + sliding;
            catch = Some(Catch { position: end, face, weights, normal });
        }
        catch
    }
}

/// The points that take a particle's push, each with its share. A face is too light to stop a
/// heavy particle in one impulse, so that pushes on its own mass of the nearest cloth.
fn bearers(cloth: &Group, catch: &Catch, mut mass: f32) -> Vec<(usize, f32)> {
    let (corners, mass_of) =
        (catch.face.map(|point| point as usize), |point| cloth.matter.mass.get(point));
    if mass <= corners.into_iter().map(mass_of).sum() {
        return corners.into_iter().zip(catch.weights.to_array()).collect();
    }
    let mut points: Vec<_> = (0..cloth.len()).collect();
    points.sort_by_cached_key(|&point| {
        cloth.position(point).distance_squared(catch.position).to_bits()
    });
    points.retain(|&point| {
        mass -= mass_of(point);
        mass + mass_of(point) > 0.0
    });
    let total: f32 = points.iter().map(|&point| mass_of(point)).sum();
    points.into_iter().map(|point| (point, mass_of(point) / total)).collect()
}

/// An impulse between the particle and the cloth, which keeps their momentum. Returns how fast they met.
fn bounce(
    loose: &mut Group,
    at: usize,
    cloth: &mut Group,
    catch @ &Catch { position, normal, .. }: &Catch,
) -> f32 {
    let bearers = bearers(cloth, catch, loose.matter.mass.get(at));
    let (mut loose, mut cloth) = (loose.moving(), cloth.moving());
    let corners = || bearers.iter().copied();
    let relative = get(&loose.velocities, at)
        - corners().map(|(point, weight)| get(&cloth.velocities, point) * weight).sum::<Vec3>();
    let (approach, light) = ((-relative.dot(normal)).max(0.0), 1.0 / loose.matter.mass.get(at));
    let push = approach * (1.0 + loose.matter.elasticity.get(at));
    let change = normal * push
        - relative
            .reject_from_normalized(normal)
            .clamp_length_max(loose.matter.friction.get(at) * push);
    let impulse = change
        / (light
            + corners()
                .map(|(point, weight)| weight * weight / cloth.matter.mass.get(point))
                .sum::<f32>());
    set(&mut loose.positions, at, position);
    add(&mut loose.velocities, at, impulse * light);
    corners().for_each(|(point, weight)| {
        add(&mut cloth.velocities, point, impulse * (-weight / cloth.matter.mass.get(point)))
    });
    approach
}
