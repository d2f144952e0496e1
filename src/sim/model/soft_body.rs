//! Builds a soft body from a mesh, and measures the volume that one keeps.

use glam::{DAffine3, Vec3};

use super::colouring::Constraint;
use super::topology::{Form, Topology, sides};
use crate::geometry::{Aabb, Mesh};
use crate::scene::kinds::{Joins, SoftBody, Solver};
use crate::sim::math::reset;

/// This many vertices have half a million pairs.
const MAX_PAIRED: usize = 1000;

/// Vertices nearer than this part of the body's size get no spring. It is the Utah toy's 0.02 of
/// 0.8.
const TOO_NEAR: f32 = 0.025;

/// Says why a soft body cannot be made.
pub fn check_soft_body(body: &SoftBody, mesh: &Mesh) -> Result<(), String> {
    match mesh.positions.len() {
        count if body.joins == Joins::AllPairs && count > MAX_PAIRED => Err(format!(
            "all pairs of its {count} vertices would be {} springs, and the limit is {MAX_PAIRED} vertices: set `joins` to Edges or Solid",
            count * (count - 1) / 2
        )),
        _ if body.joins == Joins::Solid && body.solver == Solver::Springs => {
            Err("a solid has no springs: set `solver` to Constraints".into())
        }
        _ => Ok(()),
    }
}

impl Topology {
    pub fn soft(body: &SoftBody, mesh: &Mesh, pose: &DAffine3) -> (Self, Vec<Vec3>) {
        let welded = (body.joins == Joins::Edges).then(|| mesh.welded());
        let mesh = welded.as_ref().unwrap_or(mesh);
        let bounds = Aabb::of(mesh.positions.iter().map(|&point| point.into()));
        let fit = f64::from(body.size) / bounds.size().max_element().max(1e-30);
        let place = |&point: &Vec3| {
            pose.transform_point3(
                body.centre.as_dvec3() + (point.as_dvec3() - bounds.centre()) * fit,
            )
            .as_vec3()
        };
        let (points, count): (Vec<_>, _) =
            (mesh.positions.iter().map(place).collect(), mesh.positions.len());
        let share = if body.per_particle { 1.0 } else { 1.0 / count as f32 };
        let mut topology = Self {
            form: Form::Soft,
            share: vec![share; count],
            triangles: mesh.triangles.clone(),
            uvs: mesh.uvs.clone(),
            ..Self::default()
        };
        let link = |[a, b]: [usize; 2]| Constraint {
            points: [a, b],
            rest: points[a].distance(points[b]),
            weight: 1.0,
        };
        if body.joins == Joins::AllPairs {
            let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
            topology.stretch.constraints =
                pairs.map(link).filter(|link| link.rest > TOO_NEAR * body.size).collect();
        } else {
            topology.stretch.constraints = sides(&mesh.triangles)
                .into_keys()
                .map(|side| link(side.map(|end| end as usize)))
                .collect();
            let mut gradient = Vec::new();
            let volume = enclosed_volume(&mesh.triangles, count, |at| points[at], &mut gradient);
            let slope = gradient.iter().map(|part| part.length_squared()).sum::<f32>().sqrt();
            topology.volume = (slope > 0.0).then_some((volume, slope));
        }
        let sides =
            sides(&mesh.triangles).into_keys().map(|side| link(side.map(|end| end as usize)).rest);
        let (count, sum) =
            sides.fold((0.0, 0.0), |(count, sum), length| (count + 1.0, sum + length));
        (topology.link, topology.span) = (sum / count, body.size);
        topology.finished(points)
    }
}

/// The volume of the cones from the points' mean to each triangle. Fills `gradient` with its
/// derivative at each of the `count` points.
///
/// That includes the motion of the mean, which keeps a mesh with holes from pushing itself along.
pub fn enclosed_volume(
    triangles: &[[u32; 3]],
    count: usize,
    point: impl Fn(usize) -> Vec3,
    gradient: &mut Vec<Vec3>,
) -> f32 {
    let (middle, mut volume) = ((0..count).map(&point).sum::<Vec3>() / count as f32, 0.0);
    reset(gradient, count);
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| point(corner as usize) - middle);
        volume += f64::from(a.dot(b.cross(c))) / 6.0;
        for (&corner, slope) in triangle.iter().zip([b.cross(c), c.cross(a), a.cross(b)]) {
            gradient[corner as usize] += slope / 6.0;
        }
    }
    let through_mean = gradient.iter().sum::<Vec3>() / count as f32;
    gradient.iter_mut().for_each(|slope| *slope -= through_mean);
    volume as f32
}
