//! Finds the walls near each particle: obstacles, rigid bodies, and the faces of deformable ones.

use std::ops::Range;

use glam::{DVec3, Vec3, Vec4Swizzles};

use super::kernel::wall_reach;
use super::movers::Movers;
use super::obstacles::{PosedObstacle, any_particle};
use super::particles::{Particles, Substance};
use super::walls::{BARRIER, Owner, STAND_OFF, Wall};
use crate::geometry::{Aabb, Closest, RigidShape, Shape, Side};
use crate::sim::collision::Room;
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::solver::rigid::{Body, Drive};

/// Two walls of one particle count as one if the cosine between their normals is over this.
const PARALLEL: f32 = 0.8;

/// A slide of less than this many radii is not worth a second look at a hollow wall.
const LEAST_SHIFT: f32 = 0.003;

/// A rigid body is firm if it outweighs a layer of liquid around it that is this many drops deep.
const FIRM_LAYER: f32 = 0.3;

pub struct Surroundings<'a> {
    pub context: &'a Context,
    /// What positions are measured from.
    pub origin: Vec3,
    pub obstacles: &'a [Option<PosedObstacle>],
    pub movers: &'a Movers,
    pub bodies: &'a [Body],
    /// The seconds until the next search.
    pub interval: f32,
    /// The m/s that a particle may gain by then.
    pub gain: f32,
    /// That of the liquid, in metres.
    pub support: f32,
}

/// A particle, as its walls are looked for.
#[derive(Clone, Copy)]
struct Seeker {
    rank: u32,
    position: Vec3,
    velocity: Vec3,
    radius: f32,
    mass: f32,
    /// How far away a wall may be and still matter.
    reach: f32,
    substance: Substance,
}

impl Surroundings<'_> {
    /// Adds the walls of the particles with these ranks, in order.
    pub fn find(&self, particles: &Particles, ranks: Range<usize>, walls: &mut Vec<Wall>) {
        let (origin, movers) = (self.origin, self.movers.tree.bounds());
        let has_movers = !self.bodies.is_empty() || !self.movers.faces.is_empty();
        for at in ranks.clone().step_by(LANES) {
            let rank = |lane: usize| (at + lane).min(ranks.end - 1);
            let reaches: [f32; LANES] =
                std::array::from_fn(|lane| self.reach(particles, rank(lane)));
            let near = vectorised!(self.context.cpu, simd => {
                let [x, y, z, _] = from_rows(simd, |lane| particles.places[rank(lane)].into());
                let middle = Xyz { x, y, z } + Lanes3::splat(simd, origin);
                let room = Room::between(middle, middle, Lanes3::zero(simd), Lanes::load_array(simd, reaches));
                self.context.colliders.near(room).to_bitmask()
            });
            let lanes = first_lanes(ranks.end - at) & if has_movers { !0 } else { near };
            for (lane, rank) in each_lane(lanes).map(|lane| (lane, at + lane)) {
                let (place, reach) = (particles.places[rank], reaches[lane]);
                let seeker = Seeker {
                    rank: rank as u32,
                    position: place.xyz(),
                    velocity: particles.motions[rank].xyz(),
                    radius: place.w,
                    mass: 1.0 / particles.motions[rank].w,
                    reach,
                    substance: particles.substance(rank),
                };
                let bounds = Aabb::around(place.xyz().into(), DVec3::splat(reach.into()));
                if has_movers && movers.overlaps(&bounds) {
                    self.add_along_path(seeker, walls, |seeker, walls| {
                        self.add_movers(seeker, walls)
                    });
                }
                // Obstacles come last, so that their barriers have the last word.
                if near >> lane & 1 == 1 {
                    self.add_along_path(seeker, walls, |seeker, walls| {
                        self.add_obstacles(seeker, walls)
                    });
                }
            }
        }
    }

    /// Adds the walls that `add` finds, which returns whether any may be hollow.
    ///
    /// A particle that slid along the tangent plane of a hollow wall would be deeper in that wall at each
    /// search, and so gain energy. So such a wall is taken where the particle will be half-way to the next.
    #[inline]
    fn add_along_path(
        &self,
        seeker: Seeker,
        walls: &mut Vec<Wall>,
        add: impl Fn(&Seeker, &mut Vec<Wall>) -> bool,
    ) {
        let first = walls.len();
        let is_hollow = add(&seeker, walls);
        keep_distinct(&seeker, walls, first);
        let Some(nearest) = walls.get(first).filter(|_| is_hollow) else { return };
        let is_obstacle = matches!(nearest.owner, Owner::Obstacle(_));
        let clearance =
            if is_obstacle { 0.8 * nearest.distance(seeker.position) } else { f32::INFINITY };
        let slide = (seeker.velocity - nearest.velocity).reject_from_normalized(nearest.normal);
        let mut shift = (slide * (self.interval / 2.0)).clamp_length_max(2.0 * seeker.radius);
        // The point must stay on the particle's side of every wall.
        for wall in &walls[first..] {
            let (room, approach) =
                (wall.distance(seeker.position).max(0.0) / 2.0, -shift.dot(wall.normal));
            shift *= if approach > room { room / approach } else { 1.0 };
        }
        if shift.length() > LEAST_SHIFT * seeker.radius {
            let halfway = Seeker { position: seeker.position + shift, ..seeker };
            walls.truncate(first);
            add(&halfway, walls);
            keep_distinct(&halfway, walls, first);
        }
        walls[first..].iter_mut().take(1).for_each(|nearest| nearest.clearance = clearance);
    }

    #[inline]
    fn reach(&self, particles: &Particles, rank: usize) -> f32 {
        let radius = particles.places[rank].w;
        let [touch, felt] = match particles.substance(rank) {
            Substance::Grain { .. } => [1.1 * radius, 0.0],
            Substance::Drop { .. } => [STAND_OFF * radius, wall_reach(self.support, radius)],
        };
        // Only a touch must be foreseen whatever speed is gained, since a wall is faint further out.
        felt.max(touch + self.gain * self.interval)
            + particles.motions[rank].xyz().length() * self.interval
    }

    /// Adds the obstacles that are within `reach` of a point.
    pub fn obstacles_near(&self, position: Vec3, reach: f32, walls: &mut Vec<Wall>) {
        let substance = Substance::Drop { viscosity: 0.0, tension: 0.0, cushion: 0.0 };
        let seeker = Seeker {
            rank: 0,
            position,
            velocity: Vec3::ZERO,
            radius: 0.0,
            mass: 0.0,
            reach,
            substance,
        };
        self.add_obstacles(&seeker, walls);
    }

    fn add_obstacles(&self, seeker: &Seeker, walls: &mut Vec<Wall>) -> bool {
        let (colliders, mut is_hollow) = (&self.context.colliders, false);
        let point = DVec3::from(seeker.position) + DVec3::from(self.origin);
        let is_drop = matches!(seeker.substance, Substance::Drop { .. });
        colliders.overlapping(
            &Aabb::around(point, DVec3::splat(seeker.reach.into())),
            &any_particle(),
            |posed| {
                let (Some(own), Some(shape)) =
                    (&self.obstacles[posed.index], colliders.rigid_shape(posed.index))
                else {
                    return;
                };
                let (velocity, local) = (
                    own.velocity.transform_point3(point).as_vec3(),
                    own.rotation.mul_transpose_vec3(point - own.origin),
                );
                let (first, reach) =
                    (walls.len(), seeker.reach + velocity.length() * self.interval);
                let found = shape.nearby(
                    posed.collider.side,
                    local,
                    (BARRIER * seeker.radius).into(),
                    reach.into(),
                );
                let firm = is_drop.then_some(&**shape);
                with_facets(&found, firm, (local, reach.into()), |on, is_facet| {
                    let normal = (own.rotation * on.normal).as_vec3();
                    let wall = seeker.wall(
                        Owner::Obstacle(posed.index as u32),
                        2 * posed.index,
                        normal,
                        on.distance as f32,
                    );
                    let friction =
                        wall.friction * if is_drop { own.friction.min(1.0) } else { own.friction };
                    walls.push(Wall { velocity, friction, is_firm: is_drop, is_facet, ..wall });
                });
                is_hollow |= walls.len() > first
                    && !matches!(shape.shape, Shape::Plane { .. } | Shape::Box { .. });
            },
        );
        is_hollow
    }

    fn add_movers(&self, seeker: &Seeker, walls: &mut Vec<Wall>) -> bool {
        let (bounds, mut is_hollow) =
            (Aabb::around(seeker.position.into(), DVec3::splat(seeker.reach.into())), false);
        self.movers.tree.overlapping(&bounds, |mover| {
            is_hollow |= self.bodies.get(mover).is_none_or(|body| !body.is_convex());
            match mover.checked_sub(self.bodies.len()) {
                None => self.add_body(seeker, mover, walls),
                Some(face) => self.add_face(seeker, face, walls),
            }
        });
        is_hollow
    }

    fn add_body(&self, seeker: &Seeker, index: usize, walls: &mut Vec<Wall>) {
        let (body, core) = (&self.bodies[index], BARRIER * seeker.radius);
        let arm = DVec3::from(seeker.position) + DVec3::from(self.origin) - body.position;
        let reach = f64::from(seeker.reach) + body.top_speed() * f64::from(self.interval);
        let size = body.shape.as_ref().map_or(Vec3::ZERO, |shape| shape.bounds.size().as_vec3());
        let area =
            size.dot(Vec3::new(size.y, size.z, size.x)) * if body.is_ball() { 1.05 } else { 2.0 };
        let layer = seeker.mass * area / (4.0 * seeker.radius * seeker.radius);
        let is_firm = matches!(seeker.substance, Substance::Drop { .. })
            && FIRM_LAYER * layer * (body.inverse_mass as f32) < 1.0;
        let Drive::Dynamic(group) = body.drive else { return };
        let (Some(shape), local) = (&body.shape, body.centre + body.rotation.conjugate() * arm)
        else {
            return;
        };
        let reach = reach + f64::from(core);
        let found = shape.nearby(Side::Outside, local, core.into(), reach);
        with_facets(&found, is_firm.then_some(&**shape), (local, reach), |on, is_facet| {
            let (normal, distance) = (body.rotation * on.normal, on.distance as f32);
            let owner =
                Owner::Body(index as u32, on.normal.as_vec3(), arm.dot(normal) as f32 - distance);
            let wall = seeker.wall(owner, 2 * group + 1, normal.as_vec3(), distance);
            walls.push(Wall {
                velocity: body.velocity_at(arm).as_vec3(),
                is_firm,
                is_facet,
                friction: seeker.friction_on(body.surface.friction),
                ..wall
            });
        });
    }

    fn add_face(&self, seeker: &Seeker, index: usize, walls: &mut Vec<Wall>) {
        let (face, weights) =
            (&self.movers.faces[index], self.movers.nearest(index, seeker.position));
        let [point, velocity] = self.movers.on_face(index, weights);
        let (normal, length) = (seeker.position - point).normalize_and_length();
        let distance = length - face.half_thickness;
        if distance < seeker.reach + velocity.length() * self.interval {
            let wall = seeker.wall(
                Owner::Face(index as u32, weights),
                2 * face.group + 1,
                normal,
                distance,
            );
            walls.push(Wall { velocity, friction: seeker.friction_on(face.friction), ..wall });
        }
    }
}

impl Seeker {
    /// A still one, with the particle's own friction. `name` is twice the index of an obstacle, or one more
    /// than twice that of a group.
    fn wall(&self, owner: Owner, name: usize, normal: Vec3, distance: f32) -> Wall {
        let axis = normal.abs().max_position();
        let side = 2 * axis as u32 + u32::from(normal[axis] > 0.0);
        let (friction, damping) = match self.substance {
            Substance::Grain { friction, damping, .. } => (friction, damping),
            Substance::Drop { .. } => (1.0, 0.0),
        };
        Wall {
            rank: self.rank,
            key: (name as u32) << 3 | side,
            owner,
            normal,
            offset: self.position.dot(normal) - distance,
            velocity: Vec3::ZERO,
            mobility: 0.0,
            is_firm: false,
            is_facet: false,
            friction,
            damping,
            shear: Vec3::ZERO,
            clearance: f32::INFINITY,
            impulse: Vec3::ZERO,
            total: Vec3::ZERO,
        }
    }

    /// Against a body with this friction. A liquid wets any body that has some.
    fn friction_on(&self, other: f32) -> f32 {
        match self.substance {
            Substance::Grain { friction, .. } => friction.min(other),
            Substance::Drop { .. } => f32::from(other > 0.0),
        }
    }
}

/// Calls `visit` with what was `found` near a point, and then, each marked true, with the facets of a `firm`
/// shape that are beside the nearest.
#[inline]
fn with_facets(
    found: &[Closest],
    firm: Option<&RigidShape>,
    (point, reach): (DVec3, f64),
    mut visit: impl FnMut(Closest, bool),
) {
    found.iter().for_each(|&on| visit(on, false));
    if let Some((shape, &nearest)) = firm.zip(found.first()) {
        shape.facets_beside(point, nearest, reach).iter().for_each(|&on| visit(on, true));
    }
}

/// Sorts the walls from `first` on, and drops those that are alike to a nearer one, or hidden behind it. The
/// facets of one surface would otherwise each push as hard as the whole.
fn keep_distinct(seeker: &Seeker, walls: &mut Vec<Wall>, first: usize) {
    let position = seeker.position;
    walls[first..].sort_unstable_by(|a, b| a.distance(position).total_cmp(&b.distance(position)));
    let mut kept = first;
    for index in first..walls.len() {
        let own = walls[index];
        let hides = |nearer: &Wall| {
            own.normal.dot(nearer.normal) > PARALLEL
                || own.key >> 3 == nearer.key >> 3
                    && nearer.distance(own.foot(position))
                        < 0.25 * seeker.radius.min(nearer.distance(position))
        };
        if own.is_facet || !walls[first..kept].iter().filter(|nearer| !nearer.is_facet).any(hides) {
            (walls[kept], kept) = (own, kept + 1);
        }
    }
    walls.truncate(kept);
}
