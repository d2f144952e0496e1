//! The pressure under a rigid body that lies flat against an obstacle in a liquid.
//!
//! No drop fits into such a gap, or one layer jams in it, so the body would be held there as a suction
//! cup is. Real water seeps in, and has about the pressure that it has at the rim. A *seal* makes up
//! what the drops in the gap lack of that.

use glam::{DVec3, Vec3, Vec4Swizzles};

use super::dynamics::Dynamics;
use super::surroundings::Surroundings;
use super::walls::{Owner, Wall, WallLaw};
use crate::sim::math::{refill, reset};
use crate::sim::solver::rigid::Body;

/// The drops that touch both a body and an obstacle do so within this many radii.
const TOUCHING: f32 = 2.0;

/// Drops take over from the seal as the gap grows between these numbers of radii: for a body that is not
/// firm, which one layer bears poorly, and for one that is.
const OPENINGS: [[f32; 2]; 2] = [[2.5, 3.5], [1.0, 2.0]];

/// A body faces an obstacle where the cosine between their normals is under this.
const FACING: f32 = -0.7;

/// A drop at the rim of a seal.
struct Rim {
    body: usize,
    rank: usize,
    position: Vec3,
    radius: f32,
    is_firm: bool,
}

#[derive(Default)]
pub struct Seals {
    /// In order of body.
    rims: Vec<Rim>,
    /// Each sealed patch: its body, its place, and its outward normal times its area.
    patches: Vec<(usize, Vec3, Vec3)>,
    walls: Vec<Wall>,
    /// Each drop in a sealed gap: the body, and the force on that.
    gaps: Vec<(usize, Vec3)>,
    /// For each body: the force and the torque, which hold for the step.
    loads: Vec<[DVec3; 2]>,
}

impl Seals {
    pub fn find(&mut self, dynamics: &Dynamics, surroundings: &Surroundings) {
        let (particles, origin) = (&dynamics.particles, DVec3::from(surroundings.origin));
        let rims = dynamics.walls_near_bodies().filter_map(|walls| {
            let (rank, place) = (walls[0].rank as usize, particles.places[walls[0].rank as usize]);
            let touches = |wall: &Wall| wall.distance(place.xyz()) < TOUCHING * place.w;
            let Owner::Body(body, ..) = walls[0].owner else { return None };
            // An obstacle that is behind a thin body is not what the drop touches.
            let is_beside = |wall: &Wall| {
                matches!(wall.owner, Owner::Obstacle(_)) && wall.normal.dot(walls[0].normal) < 0.5
            };
            let is_rim = particles.substances[rank].w > 0.0
                && touches(&walls[0])
                && walls.iter().any(|wall| is_beside(wall) && touches(wall));
            is_rim.then_some(Rim {
                body: body as usize,
                rank,
                position: place.xyz(),
                radius: place.w,
                is_firm: walls[0].is_firm,
            })
        });
        refill(&mut self.rims, rims);
        self.rims.sort_unstable_by_key(|rim| (rim.body, rim.rank));
        self.patches.clear();
        for &Rim { body: index, radius, is_firm, .. } in
            self.rims.chunk_by(|a, b| a.body == b.body).map(|own| &own[0])
        {
            let (body, opening) = (&surroundings.bodies[index], opening(is_firm, radius));
            for &[middle, area] in body.shape.iter().flat_map(|shape| shape.facets()) {
                let point = (body.origin() + body.rotation * middle - origin).as_vec3();
                let area = (body.rotation * area).as_vec3();
                // It looks from a little inside the body, which may have sunk into the obstacle.
                let inside = point - area.normalize_or_zero() * radius;
                self.walls.clear();
                surroundings.obstacles_near(inside, radius + opening[1], &mut self.walls);
                let sealed = sealed(&self.walls, point, area.normalize_or_zero(), opening);
                self.patches.extend((sealed > 0.0).then_some((index, point, area * sealed)));
            }
        }
    }

    /// Call it once the walls have given their impulses, before their owners take the reaction.
    pub fn weigh(
        &mut self,
        dynamics: &Dynamics,
        laws: &[WallLaw; 2],
        bodies: &[Body],
        origin: Vec3,
    ) {
        reset(&mut self.loads, bodies.len());
        let gaps = dynamics.walls_near_bodies().flat_map(|walls| {
            let place = dynamics.particles.places[walls[0].rank as usize];
            walls.iter().filter_map(move |wall| {
                let Owner::Body(body, ..) = wall.owner else { return None };
                let sealed = sealed(
                    walls,
                    wall.foot(place.xyz()),
                    wall.normal,
                    opening(wall.is_firm, place.w),
                );
                let h = laws[usize::from(!wall.is_firm)].h;
                (sealed > 0.0).then_some((body as usize, wall.impulse * (-sealed / h)))
            })
        });
        refill(&mut self.gaps, gaps);
        for patches in self.patches.chunk_by(|a, b| a.0 == b.0) {
            let index = patches[0].0;
            let rims = self.rims.iter().filter(|rim| rim.body == index);
            // A few stray drops wet little of it.
            let side = patches.iter().map(|patch| patch.2.length()).sum::<f32>().sqrt();
            let wetted = (rims.clone().map(|rim| 2.0 * rim.radius).sum::<f32>() / side).min(1.0);
            let pushes = self.gaps.iter().filter(|own| own.0 == index);
            for &(_, point, area) in patches {
                let normal = area.normalize_or_zero();
                let borne = pushes.clone().map(|own| (-own.1.dot(normal)).max(0.0)).sum::<f32>()
                    / patches.iter().map(|own| own.2.dot(normal).max(0.0)).sum::<f32>();
                let (mut sum, mut weights) = (0.0, 0.0);
                for &Rim { rank, position, radius, .. } in rims.clone() {
                    let (particles, offset) = (&dynamics.particles, (point - position) / radius);
                    let (field, mobility) =
                        (particles.fields[rank].xyz(), particles.motions[rank].w);
                    let deeper = field.dot(offset).min(field.length())
                        / (8.0 * radius * radius * mobility.max(1e-30));
                    let nearness = 1.0 / (offset.length_squared() + 4.0);
                    sum += (dynamics.pressure(rank) + deeper) * nearness * nearness;
                    weights += nearness * nearness;
                }
                let force = DVec3::from(area * -(wetted * sum / weights - borne).max(0.0));
                let ([all, torque], arm) =
                    (self.loads[index], DVec3::from(point + origin) - bodies[index].position);
                self.loads[index] = [all + force, torque + arm.cross(force)];
            }
        }
    }

    /// Pushes each body for `h` seconds.
    pub fn push(&self, bodies: &mut [Body], h: f64) {
        for (body, &[force, torque]) in
            bodies.iter_mut().zip(&self.loads).filter(|own| own.1[0] != DVec3::ZERO)
        {
            body.velocity += force * (h * body.inverse_mass);
            body.spin += body.spin_from(torque * h);
        }
    }
}

/// One of [`OPENINGS`], in metres.
fn opening(is_firm: bool, radius: f32) -> [f32; 2] {
    OPENINGS[usize::from(is_firm)].map(|gap| gap * radius)
}

/// How much of a seal there is, from 0 to 1, between the obstacles among these walls and a point of a body.
fn sealed(walls: &[Wall], point: Vec3, normal: Vec3, [shut, open]: [f32; 2]) -> f32 {
    let facing = walls.iter().filter(|wall| {
        matches!(wall.owner, Owner::Obstacle(_)) && wall.normal.dot(normal) < FACING
    });
    let gap = facing.map(|wall| wall.distance(point)).fold(f32::MAX, f32::min);
    ((open - gap) / (open - shut)).clamp(0.0, 1.0)
}
