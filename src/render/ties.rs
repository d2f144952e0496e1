//! Gives links and joints something to be drawn as.

use std::f32::consts::TAU;

use glam::{DAffine3, DQuat, DVec3, Vec3};

use crate::geometry::{Mesh, Shape, tube};
use crate::scene::kinds::{JointKind, LinkKind};
use crate::sim::TieKind;
use crate::timeline::Instant;

/// The turns of a spring, and the points on each.
const COILS: usize = 12;
const COIL_POINTS: usize = 12;

/// A link, as a tube that is about `width` metres thick.
pub fn link(instant: &Instant, number: usize, width: f32) -> Option<Mesh> {
    let world = &instant.world;
    let TieKind::Link(link) = &world.model.ties[number].kind else { return None };
    let (link, [a, b]) = (
        link.at(instant.time()),
        world.tie_points(number, instant.elapsed)?.map(|end| end.as_vec3()),
    );
    let (rest, length) = (world.ties[number].rest(link.length) as f32, a.distance(b));
    let along = (b - a).normalize_or(Vec3::Y);
    let (path, width) = match link.kind {
        LinkKind::Rod => (vec![a, b], width),
        LinkKind::String => {
            // A parabola that is about as long as the string.
            let sag = ((rest * rest - length * length).max(0.0) * 0.2).sqrt();
            let down = (Vec3::NEG_Y.reject_from_normalized(along)
                + 0.05 * along.any_orthonormal_vector())
            .normalize_or_zero();
            (path([a, b], 16, |part| down * (4.0 * sag * part * (1.0 - part))), width / 2.0)
        }
        LinkKind::Spring => return Some(coils(std::iter::once([a, b]), width)),
    };
    Some(tube::along([path].into_iter(), width))
}

/// A spring between each two ends, in the room of a rod that is five times `width` thick.
pub fn coils(ends: impl Iterator<Item = [Vec3; 2]>, width: f32) -> Mesh {
    let paths = ends.map(|[a, b]| {
        let (u, v) = (b - a).normalize_or(Vec3::Y).any_orthonormal_pair();
        path([a, b], COILS * COIL_POINTS, |part| {
            let (sin, cos) = libm::sincosf(TAU * COILS as f32 * part);
            (u * cos + v * sin)
                * (2.5 * width * (20.0 * part.min(1.0 - part) - 1.0).clamp(0.0, 1.0))
        })
    });
    tube::along(paths, width * 0.6)
}

/// The ends of `count` pieces from one point to another, each moved `aside` by how far along it is.
fn path([a, b]: [Vec3; 2], count: usize, aside: impl Fn(f32) -> Vec3) -> Vec<Vec3> {
    (0..=count).map(|k| k as f32 / count as f32).map(|part| a.lerp(b, part) + aside(part)).collect()
}

/// A joint, as a shape about `width` metres thick and its pose: a pin for a hinge, a bar for a
/// slider, a ball for a socket and a cube for a weld.
pub fn joint(instant: &Instant, number: usize, width: f32) -> Option<(Shape, DAffine3)> {
    let (world, radius) = (&instant.world, f64::from(width));
    let TieKind::Joint(joint) = &world.model.ties[number].kind else { return None };
    let ([own, other], axes) =
        (world.tie_points(number, instant.elapsed)?, world.joint_axes(number)?);
    // It reaches out of its first body on both sides, so that it can be seen.
    let group = &world.groups[world.model.ties[number].a];
    let through = group.rigid().zip(group.rigid_pose()).map_or(0.0, |(rigid, pose)| {
        let axis = pose.matrix3.transpose() * (axes * DVec3::Z);
        (axis.abs().dot(rigid.form.shape.bounds.size()) / 2.0).min(10.0 * radius)
    });
    let (centre, half) = (DVec3::ZERO, through + 1.5 * radius);
    let (shape, at) = match joint.base.kind {
        JointKind::Hinge => {
            (Shape::Round { centre, bottom: radius, top: radius, height: 2.0 * half }, own)
        }
        JointKind::Slider => (
            Shape::Box {
                centre,
                half: DVec3::splat(0.7 * radius).with_y(half + own.distance(other) / 2.0),
            },
            own.midpoint(other),
        ),
        JointKind::Socket => (Shape::Sphere { centre, radius: 1.5 * radius }, own),
        JointKind::Weld => (Shape::Box { centre, half: DVec3::splat(radius) }, own),
    };
    Some((
        shape,
        DAffine3::from_rotation_translation(
            axes * DQuat::from_rotation_arc(DVec3::Y, DVec3::Z),
            at,
        ),
    ))
}
