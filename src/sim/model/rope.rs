//! Builds a rope, in real units at any resolution.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3, Vec3};

use super::colouring::Constraint;
use super::topology::{Form, Topology, end_weight};
use crate::scene::kinds::Rope;

impl Topology {
    pub fn rope(rope: &Rope, pose: &DAffine3) -> (Self, Vec<Vec3>) {
        let (path, links): (Vec<_>, _) = (
            rope.path().map(|point| pose.transform_point3(point.into())).collect(),
            rope.segments as usize,
        );
        let points = match path[..] {
            [from, to] => sagging(from, to, rope.length.into(), links),
            _ => evenly_along(&path, links),
        };
        let laid: f32 = points.windows(2).map(|link| link[0].distance(link[1])).sum();
        let span = if rope.length > 0.0 { rope.length } else { laid }.max(1e-6);
        let link = span / links as f32;
        let mut topology = Self {
            form: Form::Rope,
            flat: (0..=links).map(|i| Vec3::X * link * i as f32).collect(),
            share: (0..=links).map(|i| link * end_weight(i, links)).collect(),
            link,
            span,
            ..Self::default()
        };
        // A bar has the stiffness EA/l. Bending stores ½·EI·κ²·l, where κ = |a − 2b + c| / l².
        topology.stretch.constraints = (0..links)
            .map(|i| Constraint { points: [i, i + 1], rest: link, weight: 1.0 / link })
            .collect();
        let bend = |i| Constraint {
            points: [i - 1, i, i + 1],
            rest: 0.0,
            weight: 1.0 / (link * link * link),
        };
        topology.bend.constraints = (1..links).map(bend).collect();
        topology.finished(points)
    }
}

fn evenly_along(path: &[DVec3], links: usize) -> Vec<Vec3> {
    let length: f64 = path.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
    let (mut leg, mut passed) = (0, 0.0);
    let point = |i: usize| {
        let wanted = length * i as f64 / links as f64;
        while leg + 2 < path.len() && passed + path[leg].distance(path[leg + 1]) < wanted {
            passed += path[leg].distance(path[leg + 1]);
            leg += 1;
        }
        path[leg].move_towards(path[leg + 1], wanted - passed).as_vec3()
    };
    (0..=links).map(point).collect()
}

/// Evenly spaced points on an arc that hangs from two ends, with links that add up to `length`.
fn sagging(from: DVec3, to: DVec3, length: f64, links: usize) -> Vec<Vec3> {
    let (chord, count) = (from.distance(to), links as f64);
    if length <= chord * (1.0 + 1e-6) || links == 1 {
        return (0..=links).map(|i| from.lerp(to, i as f64 / count).as_vec3()).collect();
    }
    let radius = |angle: f64| length / count / (2.0 * libm::sin(angle / (2.0 * count)));
    let (mut low, mut high) = (0.0, TAU);
    for _ in 0..50 {
        let angle = (low + high) / 2.0;
        if 2.0 * radius(angle) * libm::sin(angle / 2.0) > chord {
            low = angle
        } else {
            high = angle
        }
    }
    let along = (to - from).normalize_or(DVec3::X);
    let down = DVec3::NEG_Y.reject_from_normalized(along).normalize_or(DVec3::X);
    let point = |i: usize| {
        let (sin, cos) = libm::sincos(high * (i as f64 / count - 0.5));
        (from.midpoint(to) + (along * sin + down * (cos - libm::cos(high / 2.0))) * radius(high))
            .as_vec3()
    };
    (0..=links).map(point).collect()
}
