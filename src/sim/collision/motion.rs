//! A collider's pose at every instant of a step, in a form that is cheap to evaluate.

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::geometry::{Aabb, Ball, Shape};
use crate::sim::math::{MAX_SLICES, POSE_ERROR, refill};
use crate::sim::model::Place;
use crate::sim::state::Poses;

/// A frame keeps a sphere round if it stretches it evenly to within this fraction.
const ROUND: f64 = 1e-4;

/// Holds `local_from_world`.
#[derive(Debug, Default)]
pub enum Motion {
    /// The shape is in the world's own frame.
    #[default]
    Unframed,
    Static(DAffine3),
    /// True poses at the start, middle and end of equal slices of the step, with a parabola
    /// through each three. So the motion is continuous within a step and from step to step.
    Moving {
        knots: Vec<DAffine3>,
        slice: f64,
    },
}

impl Motion {
    /// Becomes the motion of `place` during the coming step. False if its frame has collapsed.
    pub fn update(&mut self, poses: Poses, place: &Place) -> bool {
        let pose = |elapsed| poses.at(place.frame, elapsed);
        if !poses.moves(place.frame) {
            *self = place.frame.map_or(Self::Unframed, |_| Self::Static(pose(0.0).inverse()));
            return self.at(0.0).is_finite();
        }
        let size = place
            .shape
            .bounds()
            .map_or(1.0, |bounds| bounds.low.abs().max(bounds.high.abs()).length().max(1e-3));
        let mut slices = 1;
        loop {
            let slice = poses.model.settings.step / slices as f64;
            let mut knots = self.take_knots();
            refill(
                &mut knots,
                (0..=2 * slices).map(|knot| pose(knot as f64 * slice / 2.0).inverse()),
            );
            let is_finite = knots.iter().all(DAffine3::is_finite);
            *self = Self::Moving { knots, slice };
            // A parabola through three points of a cubic strays most this far from either end.
            let mut probes =
                (0..slices).flat_map(|index| [0.2113, 0.7887].map(|s| (index as f64 + s) * slice));
            let is_accurate = |elapsed| {
                let error = self.at(elapsed) * pose(elapsed);
                error.matrix3.abs_diff_eq(DMat3::IDENTITY, POSE_ERROR)
                    && error.translation.length() < POSE_ERROR * size
            };
            if !is_finite || slices == MAX_SLICES || probes.all(is_accurate) {
                return is_finite;
            }
            slices *= 2;
        }
    }

    /// Becomes one slice of `dt` seconds, through these three poses.
    pub fn pass_through(&mut self, poses: [DAffine3; 3], dt: f64) {
        let mut knots = self.take_knots();
        refill(&mut knots, poses);
        *self = Self::Moving { knots, slice: dt };
    }

    fn take_knots(&mut self) -> Vec<DAffine3> {
        if let Self::Moving { knots, .. } = std::mem::take(self) { knots } else { Vec::new() }
    }

    /// A box that holds `place` throughout the step, along these `axes`. `None` for a plane.
    pub fn swept_bounds(&self, poses: Poses, place: &Place, axes: DMat3) -> Option<Aabb> {
        let local = place.shape.bounds()?;
        let along = DAffine3::from_mat3(axes.transpose());
        let at = |elapsed| local.transformed(&(along * poses.at(place.frame, elapsed)));
        let Self::Moving { knots, slice } = self else {
            return Some(place.frame.map_or(local, |_| at(0.0)));
        };
        let first = at(0.0);
        let (mut all, mut last, mut furthest) = (first, first, 0.0_f64);
        for next in (1..knots.len()).map(|knot| at(knot as f64 * slice / 2.0)) {
            furthest = furthest.max(last.low.distance(next.low) + last.high.distance(next.high));
            (all, last) = (all.union(next), next);
        }
        // Between two knots it moves along an arc, which may leave the box around both.
        Some(all.grown(furthest / 4.0 + first.size().length() * 1e-3))
    }

    /// The centre and the radius in the world, if the shape is a sphere and its frame keeps it round.
    pub fn ball_at(&self, elapsed: f64, shape: &Shape) -> Option<(DVec3, f64)> {
        let &Shape::Sphere { centre, radius } = shape else { return None };
        let pose = self.at(elapsed).inverse();
        let square = pose.matrix3.transpose() * pose.matrix3;
        let scale = square.x_axis.x;
        let is_round = square.abs_diff_eq(DMat3::IDENTITY * scale, ROUND * scale);
        is_round.then(|| (pose.transform_point3(centre), radius * scale.sqrt()))
    }

    /// A ball that holds such a sphere throughout the step.
    pub fn swept_ball(&self, shape: &Shape) -> Option<(DVec3, f64)> {
        let (slice, knots) = (self.slice().unwrap_or(0.0), self.knots().len().max(1));
        let at = |knot: usize| self.ball_at(knot as f64 * slice / 2.0, shape);
        let (mut last, (middle, _)) = (at(0)?, at(knots / 2)?);
        let (mut reach, mut furthest) = (0.0_f64, 0.0_f64);
        for knot in 0..knots {
            let (centre, radius) = at(knot)?;
            reach = reach.max(centre.distance(middle) + radius);
            furthest = furthest.max(centre.distance(last.0) + (radius - last.1).abs());
            last = (centre, radius);
        }
        Some((middle, reach * (1.0 + 1e-3) + furthest / 2.0))
    }

    /// The length of a slice in seconds, if it moves.
    #[inline]
    pub fn slice(&self) -> Option<f64> {
        if let Self::Moving { slice, .. } = self { Some(*slice) } else { None }
    }

    /// The poses that it is made of.
    pub fn knots(&self) -> &[DAffine3] {
        match self {
            Self::Unframed => &[],
            Self::Static(pose) => std::slice::from_ref(pose),
            Self::Moving { knots, .. } => knots,
        }
    }

    /// The normal and the offset in the world, at the start of the step, of a plane of its frame.
    pub fn plane_in_world(&self, point: DVec3, normal: DVec3) -> (Vec3, f32) {
        let pose = self.at(0.0);
        let normal = (pose.matrix3.transpose() * normal).normalize();
        (normal.as_vec3(), pose.inverse().transform_point3(point).dot(normal) as f32)
    }

    /// Sums the three knots around `elapsed`, with weights that depend on the place in the slice.
    #[inline(always)]
    fn blend(
        knots: &[DAffine3],
        slice: f64,
        elapsed: f64,
        weights: impl Fn(f64) -> [f64; 3],
    ) -> DAffine3 {
        let index = ((elapsed / slice) as usize).min(knots.len() / 2 - 1);
        let [a, b, c] = weights(elapsed / slice - index as f64);
        let [p, q, r] = [&knots[2 * index], &knots[2 * index + 1], &knots[2 * index + 2]];
        DAffine3 {
            matrix3: p.matrix3 * a + q.matrix3 * b + r.matrix3 * c,
            translation: p.translation * a + q.translation * b + r.translation * c,
        }
    }

    #[inline]
    pub fn at(&self, elapsed: f64) -> DAffine3 {
        match self {
            Self::Unframed => DAffine3::IDENTITY,
            Self::Static(pose) => *pose,
            Self::Moving { knots, slice } => Self::blend(knots, *slice, elapsed, |s| {
                [(1.0 - s) * (1.0 - 2.0 * s), 4.0 * s * (1.0 - s), s * (2.0 * s - 1.0)]
            }),
        }
    }

    /// A point of the world, and a ball there, in the shape's frame.
    #[inline]
    pub fn to_local(&self, elapsed: f64, point: DVec3, ball: &Ball) -> (DVec3, Ball) {
        if matches!(self, Self::Unframed) {
            return (point, Ball { world_from_normal: None, ..*ball });
        }
        let pose = self.at(elapsed);
        (
            pose.transform_point3(point),
            Ball { world_from_normal: Some(pose.matrix3.transpose()), ..*ball },
        )
    }

    /// The velocity of the part of the shape that is at `point` of the world.
    #[inline]
    pub fn velocity(&self, elapsed: f64, point: DVec3) -> DVec3 {
        self.rate(elapsed).map_or(DVec3::ZERO, |(rate, slice)| {
            self.at(elapsed).matrix3.inverse() * rate.transform_point3(point) / -slice
        })
    }

    /// The same for every point at once: a transform from a point to its velocity.
    pub fn velocity_field(&self, elapsed: f64) -> DAffine3 {
        self.rate(elapsed).map_or(DAffine3::ZERO, |(rate, slice)| {
            DAffine3::from_mat3(self.at(elapsed).matrix3.inverse() / -slice) * rate
        })
    }

    /// The change of the pose L in a slice, if it moves, and the slice's length. A part of the
    /// shape has a constant local position L·x, so L′·x + L·x′ = 0.
    #[inline]
    fn rate(&self, elapsed: f64) -> Option<(DAffine3, f64)> {
        let Self::Moving { knots, slice } = self else { return None };
        Some((
            Self::blend(knots, *slice, elapsed, |s| [4.0 * s - 3.0, 4.0 - 8.0 * s, 4.0 * s - 1.0]),
            *slice,
        ))
    }
}
