//! The colliders of a step as the wide sweep meets them, and the features of each that are near
//! eight paths.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec2, DVec3, Vec3};
use smallvec::SmallVec;

use super::form::{Concave, Feature, Form};
use super::packet::Path;
use super::pose::Pose;
use super::triangles::{MOST_TRIANGLES, Nearby, Query, gather_triangles};
use crate::geometry::{Mesh, Shape, Side};
use crate::sim::collision::broad_phase::Room;
use crate::sim::collision::collider_set::{ColliderSet, PosedCollider};
use crate::sim::collision::contact::Coefficients;
use crate::sim::math::first_n;
use crate::sim::math::lanes::*;
use crate::sim::model::Role;

/// A collider whose path needs more pieces than this in a step is left to the scalar form.
const MOST_PIECES: usize = 8;

#[derive(Default)]
#[expect(clippy::large_enum_variant, reason = "a steady step allocates nothing")]
enum Surface {
    /// It is sheared, changes its size, is an ellipsoid or has no area, or its surface is driven.
    #[default]
    ScalarOnly,
    /// Its outside, and its faces from the inside if it is hollow.
    Simple(Form, SmallVec<[Form; 6]>),
    /// With the metres in a unit of each of its axes.
    Mesh(Arc<Mesh>, Vec3),
}

#[derive(Default)]
pub struct WideCollider {
    /// Its index in the model.
    pub index: usize,
    pub pose: Pose,
    surface: Surface,
    /// `None` for a sink.
    pub coefficients: Option<Coefficients>,
    /// Whether its numbers are as large as the world's coordinates, and no larger.
    is_in_world: bool,
}

/// One for each collider of the model.
#[derive(Default)]
pub struct WideColliders(pub(super) Vec<WideCollider>);

impl WideColliders {
    pub fn update(&mut self, colliders: &ColliderSet) {
        let all = first_n(&mut self.0, colliders.model.colliders.len());
        for posed in colliders.newly_posed() {
            let own = &mut all[posed.index];
            own.index = posed.index;
            own.coefficients = colliders.coefficients(posed.index, 0.0);
            own.surface = own.place(posed).unwrap_or_default();
        }
    }
}

/// The features of one collider that are near eight paths, to be taken a row at a time.
#[derive(Default)]
pub struct Features {
    /// For each row: a bit for each lane that has a feature in it.
    pub rows: SmallVec<[u8; MOST_TRIANGLES]>,
    nearby: Nearby,
}

impl WideCollider {
    /// Takes its pose, and returns its surface in that.
    fn place(&mut self, PosedCollider { collider, motion, .. }: PosedCollider) -> Option<Surface> {
        if matches!(&collider.role, Role::Obstacle(obstacle) if !obstacle.is_steady()) {
            return None;
        }
        let (shape, two_sided) = (&collider.place.shape, collider.side != Side::Outside);
        self.is_in_world = matches!(shape, Shape::Plane { .. }) && motion.slice().is_none();
        if let (&Shape::Plane { point, normal }, true) = (shape, self.is_in_world) {
            let (normal, offset) = motion.plane_in_world(point, normal);
            self.pose.clear();
            return Some(Surface::Simple(
                Form::Flat { normal, offset, two_sided },
                SmallVec::new(),
            ));
        }
        let scale = Pose::scale_of(motion)?;
        let is_even = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a;
        let is_uniform = is_even(scale.x, scale.y) && is_even(scale.x, scale.z);
        let mut turn = DQuat::IDENTITY;
        let (centre, form) = match *shape {
            Shape::Plane { point, normal } => {
                let normal = (normal / scale).normalize().as_vec3();
                (point, Form::Flat { normal, offset: 0.0, two_sided })
            }
            Shape::Sphere { centre, radius } if is_uniform => {
                (centre, Form::Ball { radius: (radius * scale.x) as f32 })
            }
            Shape::Box { centre, half } => (centre, Form::Box { half: (half * scale).as_vec3() }),
            Shape::Round { centre, bottom, top, height } if is_even(scale.x, scale.z) => {
                (centre, round(bottom * scale.x, top * scale.x, height * scale.y))
            }
            Shape::Circle { centre, normal, radius } if is_uniform => {
                turn = DQuat::from_rotation_arc(normal, DVec3::Y);
                (centre, round(radius * scale.x, radius * scale.x, 0.0))
            }
            Shape::Triangle(corners) => {
                let centre = corners.iter().sum::<DVec3>() / 3.0;
                let [a, b, c] = corners.map(|corner| (corner - centre) * scale);
                let normal = (b - a).cross(c - a).try_normalize()?;
                (centre, Form::Triangle([a, b, c, normal].map(|vector| vector.as_vec3())))
            }
            Shape::Mesh(ref mesh) => {
                self.pose.update(motion, DAffine3::from_scale(scale));
                let surface = Surface::Mesh(mesh.clone(), scale.as_vec3());
                return (self.pose.pieces() <= MOST_PIECES).then_some(surface);
            }
            _ => return None,
        };
        let centred = DAffine3::from_scale(scale) * DAffine3::from_translation(-centre);
        self.pose.update(motion, DAffine3::from_quat(turn) * centred);
        let inner = if two_sided && shape.is_solid() { inner_faces(form) } else { SmallVec::new() };
        (self.pose.pieces() <= MOST_PIECES).then_some(Surface::Simple(form, inner))
    }

    /// Finds the features that these `lanes` of a query may touch. Returns a bit for each lane that
    /// the wide form cannot follow here.
    #[inline(always)]
    pub fn find_features<S: Simd>(
        &self,
        query: &Query<S>,
        lanes: u64,
        features: &mut Features,
    ) -> u64 {
        let Query { ref path, margin, largest, is_sweep } = *query;
        let simd = margin.simd;
        features.rows.clear();
        let mut declined = 0;
        if !self.is_in_world {
            let furthest = path.start.abs().greatest().at_least(path.end().abs().greatest());
            declined = lanes & !furthest.simd_le(largest).to_bitmask();
        }
        let lanes = lanes & !declined;
        match &self.surface {
            Surface::ScalarOnly => declined |= lanes,
            Surface::Simple(_, inner) if inner.is_empty() => features.rows.push(lanes as u8),
            Surface::Simple(_, inner) => {
                let (Room { middle, reach }, mut inside) = (path.bounds(margin), lanes);
                features.rows.push(0);
                for face in inner {
                    let (depth, near) = match *face {
                        Form::Flat { normal, offset, .. } => {
                            let normal = Lanes3::splat(simd, normal);
                            let least = middle.dot(normal) - reach.dot(normal.abs());
                            (path.start.dot(normal) - offset, least.simd_le(offset).to_bitmask())
                        }
                        Form::Concave(concave) => (concave.closest(path.start).distance, lanes),
                        _ => unreachable!("an inner face is flat or concave"),
                    };
                    inside &= depth.simd_gt(0.0).to_bitmask();
                    features.rows.push(near as u8);
                }
                features.rows.iter_mut().for_each(|row| *row &= inside as u8);
                features.rows[0] = (lanes & !inside) as u8;
            }
            Surface::Mesh(mesh, scale) => {
                let Features { rows, nearby } = features;
                let (Path { start, travel, bend }, units) = (*path, scale.recip());
                let path = Path {
                    start: start.scaled(units),
                    travel: travel.scaled(units),
                    bend: bend.scaled(units),
                };
                let (margin, largest) =
                    (margin * units.max_element(), largest * units.min_element());
                declined |=
                    nearby.find(mesh.packs(), &Query { path, is_sweep, margin, largest }, lanes);
                for row in 0..MOST_TRIANGLES as u32 {
                    match Integers::load_array(simd, nearby.counts).simd_gt(row).to_bitmask() as u8
                    {
                        0 => break,
                        lanes => rows.push(lanes),
                    }
                }
            }
        }
        declined
    }

    /// The feature in a row of those found, and a number that names it in each lane. The mask is of
    /// the lanes in which the feature is too large for `f32` to find its surface.
    #[inline(always)]
    pub fn feature<S: Simd>(
        &self,
        features: &Features,
        row: usize,
        (start, largest): (Lanes3<S>, Lanes<S>),
    ) -> (Feature<'_, S>, Integers<S>, Mask<S>) {
        let simd = largest.simd;
        let (feature, numbers) = match &self.surface {
            Surface::Simple(outer, inner) => {
                let form = if row == 0 { outer } else { &inner[row - 1] };
                (Feature::of(simd, form), Integers::splat(simd, row as u32))
            }
            Surface::Mesh(mesh, scale) => {
                let own = Mask::from_bitmask(simd, features.rows[row].into());
                let numbers = Integers::load_array(simd, features.nearby.numbers[row]);
                let numbers = own.select(numbers, Integers::splat(simd, 0));
                let triangles = gather_triangles(simd, mesh.packs(), *scale, numbers.as_array());
                (Feature::Triangles(triangles), numbers)
            }
            Surface::ScalarOnly => unreachable!("it has no rows"),
        };
        let too_large = feature.is_beyond(start, largest);
        (feature, numbers, too_large)
    }
}

fn round(bottom: f64, top: f64, height: f64) -> Form {
    let [low, high] = [DVec2::new(bottom, -height / 2.0), DVec2::new(top, height / 2.0)];
    let side = (high - low).normalize_or(DVec2::Y);
    Form::Round { low: low.as_vec2(), high: high.as_vec2(), side: side.as_vec2() }
}

fn inner_faces(form: Form) -> SmallVec<[Form; 6]> {
    let wall = |normal: Vec3, half: f32| Form::Flat { normal, offset: -half, two_sided: false };
    match form {
        Form::Ball { radius } => [Form::Concave(Concave::Bowl { radius })].into_iter().collect(),
        Form::Box { half } => (0..3)
            .flat_map(|axis| [1.0, -1.0].map(|sign| wall(Vec3::AXES[axis] * sign, half[axis])))
            .collect(),
        Form::Round { low, high, side } => {
            let tube = Concave::Tube { radius: (low.x + high.x) / 2.0, normal: side.perp() };
            let caps = [Vec3::Y, Vec3::NEG_Y].map(|normal| wall(normal, high.y));
            [Form::Concave(tube)].into_iter().chain(caps).collect()
        }
        _ => SmallVec::new(),
    }
}
