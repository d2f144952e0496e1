//! The rigid and the deformable bodies of an island, as the walls of bulk matter.

use glam::{DVec3, Vec3, Vec4Swizzles};

use super::dynamics::Dynamics;
use super::walls::Owner;
use crate::geometry::{Aabb, Bvh, between_segments, weights_on_triangle};
use crate::sim::collision::SweptCloth;
use crate::sim::math::lanes::*;
use crate::sim::math::{refill, reset};
use crate::sim::model::{Form, Lattice};
use crate::sim::solver::columns::{SolverColumns, SolverPart};
use crate::sim::solver::rigid::Body;
use crate::sim::solver::volumes::Weighted;
use crate::sim::state::Group;

/// A wall counts against its owner's mass while its particle is within this many radii.
const PRESSING: f32 = 2.0;

/// A triangle of a cloth or of a skin, or a link of a rope with its second end repeated.
#[derive(Clone, Copy)]
pub struct Face {
    corners: [u32; 3],
    pub group: usize,
    pub half_thickness: f32,
    pub friction: f32,
}

#[derive(Clone, Copy)]
struct Vertex {
    carriers: Weighted,
    /// From the matter's origin.
    position: Vec3,
    velocity: Vec3,
    mobility: f32,
    impulse: Vec3,
}

#[derive(Default)]
pub struct Movers {
    pub faces: Vec<Face>,
    vertices: Vec<Vertex>,
    /// Of the bodies, and after them of the faces.
    boxes: Vec<(usize, Aabb)>,
    pub tree: Bvh,
    /// How many walls press on each slot, and on each body.
    slot_loads: Vec<f32>,
    pub body_loads: Vec<f32>,
}

impl Movers {
    pub fn begin_step(&mut self, parts: &[SolverPart], groups: &[Group]) {
        self.faces.clear();
        self.vertices.clear();
        for part in parts {
            let Some((topology, _)) = &part.body else { continue };
            let (first, zero) = (self.vertices.len() as u32, Vec3::ZERO);
            let vertex = |carriers| Vertex {
                carriers,
                position: zero,
                velocity: zero,
                mobility: 0.0,
                impulse: zero,
            };
            let surface = SweptCloth::surface_of(&groups[part.group]);
            let face = |corners: [u32; 3]| Face {
                corners: corners.map(|corner| first + corner),
                group: part.group,
                half_thickness: if part.is(Form::Solid) { 0.0 } else { surface.radius },
                friction: surface.coefficients.friction,
            };
            let carriers = |(_, slot)| {
                topology
                    .lattice
                    .as_ref()
                    .and_then(|lattice| on_skin(lattice, part, slot))
                    .unwrap_or(Weighted::point(slot))
            };
            self.vertices.extend(part.members().map(carriers).map(vertex));
            let links =
                topology.edges.iter().filter(|_| part.is(Form::Rope)).map(|&[a, b]| [a, b, b]);
            self.faces.extend(topology.triangles.iter().copied().chain(links).map(face));
        }
    }

    /// Brings the vertices up to date.
    pub fn follow(&mut self, columns: &SolverColumns, origin: Vec3) {
        for vertex in &mut self.vertices {
            (vertex.position, vertex.velocity) = (Vec3::ZERO, Vec3::ZERO);
            for (slot, weight) in vertex.carriers.terms() {
                vertex.position += columns.relative_to(origin, slot) * weight;
                vertex.velocity += get(&columns.velocity, slot) * weight;
            }
        }
    }

    fn corners(&self, face: usize) -> [&Vertex; 3] {
        self.faces[face].corners.map(|corner| &self.vertices[corner as usize])
    }

    /// Makes the tree of where each may be in the next `seconds`.
    pub fn index(&mut self, bodies: &[Body], origin: Vec3, seconds: f32) {
        let mut boxes = std::mem::take(&mut self.boxes);
        let of_bodies = bodies.iter().map(|body| {
            let bounds = body.bounds().grown(body.top_speed() * f64::from(seconds));
            Aabb::around(bounds.centre() - DVec3::from(origin), bounds.size() / 2.0)
        });
        let of_faces = (0..self.faces.len()).map(|face| {
            let path = |own: &Vertex| [own.position, own.position + own.velocity * seconds];
            Aabb::of(self.corners(face).into_iter().flat_map(path).map(DVec3::from))
                .grown(self.faces[face].half_thickness.into())
        });
        refill(&mut boxes, of_bodies.chain(of_faces).enumerate());
        self.tree.rebuild(&mut boxes);
        self.boxes = boxes;
    }

    /// The weights of the point of a face that is nearest to `point`.
    pub fn nearest(&self, face: usize, point: Vec3) -> Vec3 {
        let ([a, b, c], [_, second, third]) =
            (self.corners(face).map(|own| own.position), self.faces[face].corners);
        if second != third {
            return weights_on_triangle(point, [a, b, c]);
        }
        let along = between_segments([a, b], [point, point]).0;
        Vec3::new(1.0 - along, along, 0.0)
    }

    /// The position and the velocity of a point of a face.
    #[inline]
    pub fn on_face(&self, face: usize, weights: Vec3) -> [Vec3; 2] {
        let [a, b, c] = self.corners(face);
        [
            a.position * weights.x + b.position * weights.y + c.position * weights.z,
            a.velocity * weights.x + b.velocity * weights.y + c.velocity * weights.z,
        ]
    }

    /// Shares the mass of each body and each point among the walls that press on it, so that together
    /// they cannot be stiffer than its substep can follow (Tonge et al., "Mass Splitting", 2012).
    pub fn split_masses(
        &mut self,
        dynamics: &mut Dynamics,
        (columns, bodies): (&SolverColumns, &[Body]),
        origin: Vec3,
    ) {
        reset(&mut self.slot_loads, columns.index.len());
        reset(&mut self.body_loads, bodies.len());
        dynamics.for_each_near_body(|wall, place| match wall.owner {
            _ if wall.distance(place.xyz()) > PRESSING * place.w => {}
            Owner::Obstacle(_) => {}
            Owner::Body(body, ..) => self.body_loads[body as usize] += 1.0,
            Owner::Face(face, weights) => {
                for (corner, share) in
                    self.faces[face as usize].corners.iter().zip(weights.to_array())
                {
                    for (slot, weight) in self.vertices[*corner as usize].carriers.terms() {
                        self.slot_loads[slot] += share * weight.abs();
                    }
                }
            }
        });
        for vertex in &mut self.vertices {
            let of = |(slot, weight): (usize, f32)| {
                weight.abs() * columns.inverse_mass[slot] * self.slot_loads[slot].max(1.0)
            };
            vertex.mobility = vertex.carriers.terms().map(of).sum();
        }
        dynamics.for_each_near_body(|wall, place| {
            wall.mobility = match wall.owner {
                Owner::Obstacle(_) => 0.0,
                Owner::Body(index, ..) => {
                    let body = &bodies[index as usize];
                    let arm = DVec3::from(place.xyz() + origin) - body.position;
                    let turning =
                        arm.length_squared() * body.inverse_inertia.diagonal().max_element();
                    // The contacts do not all push one way.
                    let count = (self.body_loads[index as usize] / 2.0).max(1.0);
                    (body.inverse_mass * (1.0 + turning / 2.0)) as f32 * count
                }
                Owner::Face(face, weights) => {
                    Vec3::from(self.corners(face as usize).map(|own| own.mobility)).dot(weights)
                }
            };
        });
    }

    /// Moves each wall to where its owner is.
    pub fn pose_walls(&self, dynamics: &mut Dynamics, bodies: &[Body], origin: Vec3) {
        dynamics.for_each_near_body(|wall, place| {
            match wall.owner {
                Owner::Obstacle(_) => {}
                Owner::Body(body, normal, offset) => {
                    let body = &bodies[body as usize];
                    let centre = (body.position - DVec3::from(origin)).as_vec3();
                    // A ball's surface stays where it is as the ball turns.
                    if !body.is_ball() {
                        wall.normal = (body.rotation * normal.as_dvec3()).as_vec3();
                    }
                    wall.offset = offset + centre.dot(wall.normal);
                    wall.velocity =
                        body.velocity_at((wall.foot(place.xyz()) - centre).into()).as_vec3();
                }
                Owner::Face(face, weights) => {
                    let [point, velocity] = self.on_face(face as usize, weights);
                    wall.offset = point.dot(wall.normal) + self.faces[face as usize].half_thickness;
                    wall.velocity = velocity;
                }
            }
        });
    }

    /// Gives each owner the reaction to its walls' impulses.
    pub fn react(
        &mut self,
        dynamics: &mut Dynamics,
        (columns, bodies): (&mut SolverColumns, &mut [Body]),
        origin: Vec3,
    ) {
        dynamics.for_each_near_body(|wall, place| {
            if wall.impulse == Vec3::ZERO {
                return;
            }
            let impulse = std::mem::take(&mut wall.impulse);
            wall.total += impulse;
            match wall.owner {
                Owner::Obstacle(_) => {}
                Owner::Body(body, ..) => {
                    let body = &mut bodies[body as usize];
                    let point = DVec3::from(wall.foot(place.xyz())) + DVec3::from(origin);
                    body.push(point - body.position, (-impulse).into());
                }
                Owner::Face(face, weights) => {
                    for (corner, share) in
                        self.faces[face as usize].corners.iter().zip(weights.to_array())
                    {
                        self.vertices[*corner as usize].impulse -= impulse * share;
                    }
                }
            }
        });
        for vertex in self.vertices.iter_mut().filter(|vertex| vertex.impulse != Vec3::ZERO) {
            let impulse = std::mem::take(&mut vertex.impulse);
            for (slot, weight) in vertex.carriers.terms() {
                add(&mut columns.velocity, slot, impulse * (weight * columns.inverse_mass[slot]));
            }
        }
    }
}

/// The point of a solid's skin that is nearest to a corner of its cells. The outline of the cells is drawn
/// tight to those points, since the mesh itself may be far coarser or finer than the material.
fn on_skin(lattice: &Lattice, part: &SolverPart, slot: usize) -> Option<Weighted> {
    let (foot, _) = lattice.foot_on_skin(lattice.corner(slot - part.slots.start).as_vec3());
    let (slots, _, weights) = lattice.tetrahedron_at(foot)?;
    Some(Weighted { slots: slots.map(|slot| (part.slots.start + slot) as u32), weights })
}
