//! A shape as a rigid body or an obstacle has it: stretched to its true size, and ready to collide.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, Vec3Swizzles};
use smallvec::SmallVec;

use super::closest::on_triangle;
use super::convex::{Convex, Pieces};
use super::profile::Cell;
use super::refinement::quarters;
use super::{Aabb, Ball, Closest, Mesh, Parabola, Shape, Side};

/// Points along the longest side, for [`RigidShape::samples`].
const SAMPLES: f64 = 6.0;

/// The parts of a surface that a ball may touch, nearest first.
pub type Nearby = SmallVec<[Closest; 8]>;

#[derive(Debug)]
pub struct RigidShape {
    pub shape: Shape,
    /// A plane's are empty.
    pub bounds: Aabb,
    /// Half its least thickness, roughly. It is 0 for a sheet.
    pub half_thickness: f64,
    /// `None` for a ball, which needs none.
    pub(super) hull: Option<Convex>,
    pub(super) is_convex: bool,
    /// Its centre and its cells, if it is a solid of revolution.
    cells: Option<(DVec3, SmallVec<[Cell; 2]>)>,
    /// Whether it is a closed mesh whose triangles face outwards.
    has_inside: bool,
    sectors: OnceLock<Pieces>,
    lining: OnceLock<Arc<Mesh>>,
    samples: OnceLock<Vec<DVec3>>,
    facets: OnceLock<Vec<[DVec3; 2]>>,
}

/// A matrix as a rotation that follows a stretch. The stretch is rounded, so that it stays the same
/// while a frame turns.
pub fn rotation_and_stretch(matrix: DMat3) -> (DQuat, DMat3) {
    let x = matrix.x_axis.normalize_or(DVec3::X);
    let y = matrix
        .y_axis
        .reject_from_normalized(x)
        .try_normalize()
        .unwrap_or_else(|| x.any_orthonormal_vector());
    let rotation = DMat3::from_cols(x, y, x.cross(y));
    let stretch = rotation.transpose() * matrix;
    let rounded = |axis: DVec3| {
        axis.map(
            |part| if part.abs() < 1e-7 * axis.length() { 0.0 } else { f64::from(part as f32) },
        )
    };
    let [x, y, z] = [stretch.x_axis, stretch.y_axis, stretch.z_axis].map(rounded);
    (DQuat::from_mat3(&rotation).normalize(), DMat3::from_cols(x, y, z))
}

impl Shape {
    /// The same after a stretch. It becomes a mesh unless it keeps its kind.
    fn stretched(&self, stretch: DMat3) -> Self {
        let scale = stretch.diagonal();
        let is_upright = stretch == DMat3::from_diagonal(scale);
        let is_round = is_upright && scale.x == scale.z.abs();
        let is_even = is_round && scale.x == scale.y;
        match (self, self.profile()) {
            _ if stretch == DMat3::IDENTITY => self.clone(),
            (&Self::Plane { point, normal }, _) => Self::Plane {
                point: stretch * point,
                normal: (stretch.inverse().transpose() * normal).normalize_or(normal),
            },
            (&Self::Box { centre, half }, _) if is_upright => {
                Self::Box { centre: centre * scale, half: half * scale.abs() }
            }
            (&Self::Sphere { centre, radius }, _) if is_even => {
                Self::Sphere { centre: centre * scale, radius: radius * scale.x }
            }
            (&Self::Round { centre, bottom, top, height }, _) if is_round => Self::Round {
                centre: centre * scale,
                bottom: bottom * scale.x,
                top: top * scale.x,
                height: height * scale.y,
            },
            (_, Some((centre, profile))) if is_even => {
                Self::revolved(centre * scale, profile.scaled(scale.x))
            }
            _ => {
                let mesh = self.tessellate(0.0);
                Self::Mesh(
                    mesh.transformed(&DAffine3::from_mat3(stretch)).with_uvs(mesh.uvs).into(),
                )
            }
        }
    }
}

impl RigidShape {
    pub fn new(shape: &Shape, stretch: DMat3) -> Self {
        let shape = match shape.stretched(stretch) {
            sheet @ (Shape::Circle { .. } | Shape::Triangle(_)) => {
                Shape::Mesh(sheet.tessellate(0.0).into())
            }
            shape => shape,
        };
        let (bounds, profile) = (shape.bounds().unwrap_or(Aabb::EMPTY), shape.profile());
        let cells = profile.map(|(centre, profile)| (centre, profile.cells()));
        let (mut half_thickness, mut is_convex, mut has_inside) =
            (bounds.size().min_element() / 2.0, true, false);
        let hull = match (&shape, &cells) {
            (_, Some((centre, cells))) => Some(Convex::revolved(*centre, cells[0].clone())),
            (&Shape::Box { centre, half }, _) => Some(Convex::Box { centre, half }),
            (&Shape::Plane { point, normal }, _) => Some(Convex::HalfSpace { point, normal }),
            (Shape::Mesh(mesh), _) => {
                let (area, volume) = mesh.area_and_volume();
                has_inside = mesh.is_closed() && volume > 0.0;
                is_convex = mesh.is_closed()
                    && mesh.hull().is_some_and(|hull| {
                        volume.abs() > 0.998 * hull.volume && hull.volume > 0.0
                    });
                half_thickness =
                    half_thickness.min(1.5 * volume.abs() / area.max(f64::MIN_POSITIVE));
                mesh.hull().cloned().map(Convex::Polytope)
            }
            _ => None,
        };
        if let Some((_, profile)) = profile {
            (half_thickness, is_convex) = (profile.half_thickness(), profile.is_convex());
        }
        let (sectors, lining, samples, facets) = Default::default();
        Self {
            half_thickness: half_thickness.max(0.0),
            shape,
            bounds,
            hull,
            is_convex,
            cells,
            has_inside,
            sectors,
            lining,
            samples,
            facets,
        }
    }

    /// The centre and the radius, if it is a ball.
    #[inline]
    pub fn ball(&self) -> Option<(DVec3, f64)> {
        if let Shape::Sphere { centre, radius } = self.shape {
            Some((centre, radius))
        } else {
            None
        }
    }

    pub fn is_convex(&self) -> bool {
        self.is_convex
    }

    /// Whether it can roll.
    pub fn is_round(&self) -> bool {
        self.cells.is_some() || self.ball().is_some()
    }

    /// Whether a thing at this point is on its inside, and is to stay there.
    pub fn holds(&self, side: Side, point: DVec3) -> bool {
        side != Side::Outside
            && (self.cells.is_none() || self.shape.is_solid())
            && self.shape.contains(point)
    }

    /// Its convex pieces, if it is a solid of revolution or a mesh.
    pub(super) fn pieces(&self) -> Option<&Pieces> {
        match (&self.cells, &self.shape) {
            (Some((centre, cells)), _) => {
                Some(self.sectors.get_or_init(|| Pieces::of_cells(*centre, cells)))
            }
            (_, Shape::Mesh(mesh)) => Some(mesh.pieces()),
            _ => None,
        }
    }

    /// Its triangles, if they are all that is known of it.
    pub(super) fn mesh(&self) -> Option<&Arc<Mesh>> {
        if let (Shape::Mesh(mesh), None) = (&self.shape, &self.cells) { Some(mesh) } else { None }
    }

    /// The triangles that a body inside it meets.
    pub(super) fn lining(&self) -> &Mesh {
        self.mesh().unwrap_or_else(|| self.lining.get_or_init(|| self.shape.tessellate(0.0).into()))
    }

    /// The points of its surface that are nearest to the corners and the edges of its bounds.
    pub fn samples(&self) -> &[DVec3] {
        self.samples.get_or_init(|| {
            let Aabb { low, high } = self.bounds;
            let counts = (self.bounds.size() * (SAMPLES / self.bounds.size().max_element()))
                .round()
                .max(DVec3::ONE)
                .as_uvec3();
            let grid = (0..(counts + 1).element_product()).map(|k| {
                let index =
                    glam::UVec3::new(k, k / (counts.x + 1), k / ((counts.x + 1) * (counts.y + 1)))
                        % (counts + 1);
                (index, low + (high - low) * index.as_dvec3() / counts.as_dvec3())
            });
            let outer = grid.filter(|(index, _)| {
                (index.cmpeq(glam::UVec3::ZERO) | index.cmpeq(counts)).bitmask().count_ones() > 1
            });
            outer
                .map(|(_, point)| (point, self.closest(point)))
                .map(|(point, on)| point - on.normal * on.distance)
                .collect()
        })
    }

    /// Its surface in small pieces: the middle of each, and its outward normal times its area.
    pub fn facets(&self) -> &[[DVec3; 2]] {
        self.facets.get_or_init(|| {
            let (mesh, most) =
                (self.shape.tessellate(0.0), self.bounds.size().length_squared() / 200.0);
            let outward = mesh.area_and_volume().1.signum();
            let mut left =
                Vec::from_iter((0..mesh.triangles.len()).map(|index| mesh.triangle(index)));
            let mut facets = Vec::new();
            while let Some([a, b, c]) = left.pop() {
                let area = (b - a).cross(c - a) / 2.0;
                match area.length() > most {
                    true => left.extend(quarters([a, b, c], |a, b| (a + b) / 2.0)),
                    false => facets.push([(a + b + c) / 3.0, area * outward]),
                }
            }
            facets
        })
    }

    /// The nearest part of its surface. The distance is negative inside, if it has an inside.
    pub fn closest(&self, point: DVec3) -> Closest {
        match (&self.cells, self.mesh()) {
            (Some((centre, cells)), _) => {
                let out = (point - centre).xz().normalize_or(DVec2::X);
                let on = |cell| on_cell(cell, point - centre, out);
                cells[1..]
                    .iter()
                    .map(on)
                    .fold(on(&cells[0]), |a, b| if b.distance < a.distance { b } else { a })
            }
            (_, Some(mesh)) => {
                if let Some(Convex::Polytope(hull)) = self.hull.as_ref().filter(|_| self.is_convex)
                    && let (distance @ ..0.0, normal) = hull.height(point)
                {
                    return Closest { distance, normal };
                }
                let (closest, [a, b, c]) = mesh.closest(point);
                let is_behind = self.has_inside
                    && closest.normal.dot((b - a).cross(c - a).normalize_or_zero()) < -0.999_999;
                if is_behind {
                    Closest { distance: -closest.distance, normal: -closest.normal }
                } else {
                    closest
                }
            }
            _ => self.shape.closest(point),
        }
    }

    /// Each part of the surface that is within `reach` of the centre of a ball of this `radius`.
    pub fn nearby(&self, side: Side, point: DVec3, radius: f64, reach: f64) -> Nearby {
        let (mut found, slop) = (Nearby::new(), 1e-6 * self.bounds.size().max_element());
        // A concave mesh is met by its triangles from either side, which spares it a costly test.
        let is_plain_mesh = self.cells.is_none() && self.mesh().is_some() && !self.is_convex;
        let is_held = !is_plain_mesh && self.holds(side, point);
        if let Some((centre, cells)) = self.cells.as_ref().filter(|_| !is_held) {
            let (offset, third) = (point - centre, DVec2::new(-0.5, 0.75_f64.sqrt()));
            let out = offset.xz().normalize_or(DVec2::X);
            for cell in cells {
                found.push(on_cell(cell, offset, out));
                // A ball that sits in a hole touches all round it.
                if !cell.touches_axis() && offset.xz().length() < radius / 4.0 {
                    found.extend(
                        [third, third.with_y(-third.y)]
                            .map(|turn| on_cell(cell, offset, out.rotate(turn))),
                    );
                }
            }
        } else if let Some(mesh) = self.mesh().filter(|_| is_held || !self.is_convex) {
            mesh.bvh().overlapping(&Aabb::around(point, DVec3::splat(reach)), |index| {
                if found.len() == found.inline_size() {
                    drop_hidden(&mut found, slop);
                    found.truncate(found.inline_size() - 1);
                }
                found.extend(
                    Some(on_triangle(point, &mesh.triangle(index)))
                        .filter(|on| on.distance < reach),
                );
            });
            let inside = (side == Side::Outside && self.has_inside && !found.is_empty())
                .then(|| self.closest(point));
            if let Some(inside) = inside.filter(|closest| closest.distance < 0.0) {
                found = Nearby::from_elem(inside, 1);
            }
        } else if is_held {
            let path = Parabola { start: point, velocity: DVec3::ZERO, bend: DVec3::ZERO };
            self.shape.features(
                side,
                &path,
                &Ball { clearance: reach, ..Ball::default() },
                |_, feature| {
                    let separation = feature.separation(point, &Ball::default());
                    found
                        .push(Closest { distance: separation.distance, normal: separation.normal });
                },
            );
        } else {
            found.push(self.closest(point));
        }
        found.retain(|on| on.distance < reach);
        if found.len() > 1 {
            drop_hidden(&mut found, slop);
        }
        found
    }

    /// For a mesh: the planes of the facets within `reach` that rise gently from the `nearest` one to a
    /// point. Unlike their edges, those stay right as the point slides on into the groove between them.
    pub fn facets_beside(&self, point: DVec3, nearest: Closest, reach: f64) -> Nearby {
        const GENTLE: f64 = 0.5;
        const COPLANAR: f64 = 1.0 - 1e-6;
        let mut found = Nearby::new();
        let Some(mesh) = self.mesh().filter(|_| self.cells.is_none()) else { return found };
        mesh.bvh().overlapping(&Aabb::around(point, DVec3::splat(reach)), |index| {
            let [a, b, c] = mesh.triangle(index);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            let normal = normal * normal.dot(nearest.normal).signum();
            let own = Closest { distance: (point - a).dot(normal), normal };
            let rises = (point - (a + b + c) / 3.0).dot(nearest.normal) < nearest.distance;
            if rises
                && (GENTLE..COPLANAR).contains(&normal.dot(nearest.normal))
                && (nearest.distance..reach).contains(&own.distance)
                && found.iter().all(|other| other.normal.dot(normal) < COPLANAR)
            {
                let place = found.partition_point(|other| other.distance <= own.distance);
                if place < found.inline_size() {
                    found.truncate(found.inline_size() - 1);
                    found.insert(place, own);
                }
            }
        });
        found
    }
}

/// Against the slice of a cell that lies in the direction `out` from the axis.
fn on_cell(cell: &Cell, offset: DVec3, out: DVec2) -> Closest {
    let (distance, normal) = cell.distance(DVec2::new(offset.xz().dot(out), offset.y));
    let (normal, aside) =
        (DVec3::new(out.x * normal.x, normal.y, out.y * normal.x), out.perp_dot(offset.xz()));
    if aside.abs() <= 1e-9 * offset.length() {
        return Closest { distance, normal };
    }
    let from_core =
        normal * (distance + cell.rounding).max(0.0) + DVec3::new(-out.y, 0.0, out.x) * aside;
    Closest { distance: from_core.length() - cell.rounding, normal: from_core.normalize_or(normal) }
}

/// Sorts them. What lies behind a nearer one's plane cannot be reached, and its edge would trip the
/// ball.
fn drop_hidden(found: &mut Nearby, slop: f64) {
    found.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut kept = 0;
    for index in 0..found.len() {
        let own = found[index];
        let hides = |nearer: &Closest| {
            own.distance >= 0.0
                && nearer.distance >= 0.0
                && nearer.distance - own.distance * own.normal.dot(nearer.normal) < slop
        };
        if kept < found.inline_size() && !found[..kept].iter().any(hides) {
            (found[kept], kept) = (own, kept + 1);
        }
    }
    found.truncate(kept);
}
