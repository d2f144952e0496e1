//! Bounces loose particles off cloth, after both have displacement, and gives the cloth their push.

use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::surfaces::Pair;
use crate::geometry::{SweptBox, weights_on_triangle};
use crate::sim::collision::{Event, Leaf, Outcome, Report, SweptParticle, SweptTree, Trajectory};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, parallel_map};
use crate::sim::model::Topology;
use crate::sim::state::{Group, World};

/// A particle that meets more faces than this in a step stays on the last.
const ROUNDS: usize = 4;

const POINT_AND_FACE: Pair = Pair { slots: [0; 4], is_edges: false };

/// One cloth, and its motion during the step.
pub struct Net {
    group: usize,
    topology: Arc<Topology>,
    motion: Vec<(Vec3, Vec3)>,
    tree: SweptTree,
    radius: f32,
}

/// Where a particle ends, and the face that it met last.
struct Catch {
    position: Vec3,
    face: [u32; 3],
    weights: Vec3,
    normal: Vec3,
}

/// The cloths that catch particles, if there are any to catch.
pub fn nets(world: &World) -> Vec<usize> {
    let catches = |&group: &usize| world.material(group).is_some_and(|material| material.catches);
    let loose = world.model.groups.iter().any(|group| !group.is_body());
    (0..world.model.groups.len()).filter(|_| loose).filter(catches).collect()
}

impl Context {
    /// For the particles that were `previous` the step. One that a cloth stopped never reached a sink.
    pub fn catch_old(
        &self,
        net: &Net,
        previous: &[Group],
        groups: &mut [Group],
        reports: &mut [Report],
    ) {
        for (index, Report { absorbed, hits, .. }) in reports.iter_mut().enumerate() {
            // A sink has stopped what it absorbed, but the cloth met that at full speed.
            let at = |event: &Event| previous[index].index_of(event.birth).unwrap_or_default();
            for event in &*absorbed {
                set(&mut groups[index].as_mut_slice().velocities, at(event), event.velocity);
            }
            let caught = self.catch(net, index, 0, groups, |_, at| previous[index].position(at));
            absorbed
                .retain(|event| caught.binary_search_by_key(&at(event), |catch| catch.0).is_err());
            hits.extend(
                caught.into_iter().filter_map(|(_, hit)| hit).filter(|_| self.reports_hits(index)),
            );
        }
    }

    /// For the particles that were born during the step.
    pub fn catch_new(&self, net: &Net, previous: &[Group], groups: &mut [Group]) {
        let end = self.time + self.dt;
        for (index, previous) in previous.iter().enumerate() {
            let first = groups[index].births.partition_point(|&birth| birth < previous.born);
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
        let Some([loose, cloth]) = pair.filter(|[loose, _]| loose.topology.is_none()) else {
            return Vec::new();
        };
        let caught =
            parallel_map((first..loose.len()).step_by(CHUNK / 8).collect(), true, |first| {
                (first..loose.len().min(first + CHUNK / 8))
                    .filter_map(|at| {
                        Some((at, self.catch_one(net, index, loose, at, start(loose, at))?))
                    })
                    .collect::<Vec<_>>()
            });
        let calm = 2.0 * self.fields[index].gravity.length() * self.dt as f32;
        let hit = |(at, catch): (usize, Catch)| {
            let Catch { position, normal, .. } = catch;
            let event = Event {
                birth: loose.births[at],
                other: Some(self.model.groups[net.group].recipe.node().id),
                elapsed: self.dt,
                position,
                velocity: loose.velocity(at),
                normal,
            };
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
        let (particle, from) = (
            SweptParticle::of(index, at, &group.births, &group.matter).dragged(),
            start.as_dvec3(),
        );
        let trajectory = Trajectory::straight(from, (catch.position.as_dvec3() - from) / self.dt);
        if let Outcome::Deflected { position, .. } = self.colliders.sweep(
            &SweptParticle { friction: 0.0, ..particle },
            trajectory,
            0.0,
            self.dt,
            &mut |_| {},
        ) {
            catch.position = position.as_vec3();
        }
        Some(catch)
    }
}

impl Net {
    /// From the groups as they began the step, and as they are now.
    pub fn new(group: usize, previous: &[Group], now: &[Group]) -> Option<Self> {
        let (cloth, topology) = (&now[group], now[group].topology.clone()?);
        let motion: Vec<_> = previous[group]
            .points()
            .into_iter()
            .zip(cloth.points())
            .map(|(start, end)| (start, end - start))
            .collect();
        let radius = cloth.matter.radius.get(0).max(0.01 * topology.link);
        let ball = |&point: &u32| {
            SweptBox::ball(motion[point as usize].0, radius, motion[point as usize].1)
        };
        let item = |face: &[u32; 3]| Leaf {
            sweep: face.iter().map(ball).fold(SweptBox::EMPTY, SweptBox::union),
            corners: face.map(|point| point as usize),
            is_marked: true,
        };
        let tree = SweptTree::new(topology.triangles.iter().map(item).collect());
        Some(Self { group, topology, motion, tree, radius })
    }

    /// Moves the end of a path to the side of the cloth that it started on, and clear of it.
    fn follow(&self, start: Vec3, mut end: Vec3, radius: f32) -> Option<Catch> {
        let (clearance, mut catch) = (radius + self.radius, None);
        for round in 0..=ROUNDS {
            // A face that the path crosses comes previous any that its end is only too near to.
            let mut first: Option<(f32, [u32; 3], Vec3)> = None;
            self.tree.search(&SweptBox::ball(start, radius, end - start), &mut |face| {
                let [a, b, c] =
                    self.topology.triangles[face].map(|point| self.motion[point as usize]);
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
                    first = Some((order, self.topology.triangles[face], offset(order.min(1.0))));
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

/// The points that take a particle's push, each with its share. A face is too w to stop a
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
    let (mut loose, mut cloth) = (loose.as_mut_slice(), cloth.as_mut_slice());
    let corners = || bearers.iter().copied();
    let relative = get(&loose.velocities, at)
        - corners().map(|(point, weight)| get(&cloth.velocities, point) * weight).sum::<Vec3>();
    let (approach, w) = ((-relative.dot(normal)).max(0.0), 1.0 / loose.matter.mass.get(at));
    let push = approach * (1.0 + loose.matter.elasticity.get(at));
    let change = normal * push
        - relative
            .reject_from_normalized(normal)
            .clamp_length_max(loose.matter.friction.get(at) * push);
    let impulse = change
        / (w + corners()
            .map(|(point, weight)| weight * weight / cloth.matter.mass.get(point))
            .sum::<f32>());
    set(&mut loose.positions, at, position);
    add(&mut loose.velocities, at, impulse * w);
    corners().for_each(|(point, weight)| {
        add(&mut cloth.velocities, point, impulse * (-weight / cloth.matter.mass.get(point)))
    });
    approach
}
