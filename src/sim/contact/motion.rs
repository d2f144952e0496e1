//! An obstacle's pose at every instant of a step, in a form that is cheap to evaluate.

use glam::{DAffine3, DMat3, DMat4, DVec3};

use crate::geometry::{Aabb, Ball};
use crate::sim::limits::{MAX_SLICES, POSE_ERROR};
use crate::sim::model::Place;
use crate::sim::world::World;

/// Holds `local_from_world`.
#[derive(Debug)]
pub enum Motion {
    /// The shape is in the world's own frame.
    Unframed,
    Still(DAffine3),
    /// True poses at the start, middle and end of equal slices of the step, with a parabola
    /// through each three. So the motion is continuous within a step and from step to step.
    Moving {
        knots: Vec<DAffine3>,
        slice: f64,
    },
}

impl Motion {
    /// The motion during the coming step, and the space swept. `None` if the frame has collapsed.
    pub fn new(world: &World, place: &Place) -> Option<(Self, Option<Aabb>)> {
        let bounds = place.shape.bounds();
        let Some(frame) = place.frame else { return Some((Self::Unframed, bounds)) };
        let pose = |elapsed| world.pose(Some(frame), elapsed);
        let invert = |pose: &DAffine3| Some(pose.inverse()).filter(DAffine3::is_finite);
        if !world.moves(place.frame) {
            let pose = pose(0.0);
            return Some((
                Self::Still(invert(&pose)?),
                bounds.map(|bounds| bounds.transformed(&pose)),
            ));
        }
        let size =
            bounds.map_or(1.0, |bounds| bounds.low.abs().max(bounds.high.abs()).length().max(1e-3));
        let mut slices = 1;
        loop {
            let slice = world.model.settings.step / slices as f64;
            let poses: Vec<_> =
                (0..=2 * slices).map(|knot| pose(knot as f64 * slice / 2.0)).collect();
            let motion =
                Self::Moving { knots: poses.iter().map(invert).collect::<Option<_>>()?, slice };
            // A parabola through three points of a cubic strays most this far from either end.
            let mut probes =
                (0..slices).flat_map(|index| [0.2113, 0.7887].map(|s| (index as f64 + s) * slice));
            let faithful = |elapsed| {
                let error = motion.at(elapsed) * pose(elapsed);
                error.matrix3.abs_diff_eq(DMat3::IDENTITY, POSE_ERROR)
                    && error.translation.length() < POSE_ERROR * size
            };
            if slices == MAX_SLICES || probes.all(faithful) {
                return Some((motion, bounds.map(|bounds| swept(&bounds, &poses))));
            }
            slices *= 2;
        }
    }

    /// The length of a slice in seconds, if it moves.
    #[inline]
    pub fn slice(&self) -> Option<f64> {
        if let Self::Moving { slice, .. } = self { Some(*slice) } else { None }
    }

    /// Sums the three knots around `elapsed`, with weights that depend on the place in the slice.
    fn blend(
        knots: &[DAffine3],
        slice: f64,
        elapsed: f64,
        weights: impl Fn(f64) -> [f64; 3],
    ) -> DAffine3 {
        let index = ((elapsed / slice) as usize).min(knots.len() / 2 - 1);
        let [a, b, c] = weights(elapsed / slice - index as f64);
        let knot = |offset: usize| DMat4::from(knots[2 * index + offset]);
        DAffine3::from_mat4(knot(0) * a + knot(1) * b + knot(2) * c)
    }

    #[inline]
    pub fn at(&self, elapsed: f64) -> DAffine3 {
        match self {
            Self::Unframed => DAffine3::IDENTITY,
            Self::Still(pose) => *pose,
            Self::Moving { knots, slice } => Self::blend(knots, *slice, elapsed, |s| {
                [(1.0 - s) * (1.0 - 2.0 * s), 4.0 * s * (1.0 - s), s * (2.0 * s - 1.0)]
            }),
        }
    }

    /// A point of the world, and a ball there, as the shape sees them.
    #[inline]
    pub fn view(&self, elapsed: f64, point: DVec3, ball: &Ball) -> (DVec3, Ball) {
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
        let Self::Moving { knots, slice } = self else { return DVec3::ZERO };
        // That part's local place L·x is constant, so L′·x + L·x′ = 0.
        let rate =
            Self::blend(knots, *slice, elapsed, |s| [4.0 * s - 3.0, 4.0 - 8.0 * s, 4.0 * s - 1.0]);
        self.at(elapsed).matrix3.inverse() * rate.transform_point3(point) / -slice
    }
}

fn swept(local: &Aabb, poses: &[DAffine3]) -> Aabb {
    let boxes: Vec<_> = poses.iter().map(|pose| local.transformed(pose)).collect();
    let stride =
        |pair: &[Aabb]| pair[0].low.distance(pair[1].low) + pair[0].high.distance(pair[1].high);
    let bulge =
        boxes.windows(2).map(stride).fold(0.0, f64::max) / 4.0 + boxes[0].size().length() * 1e-3;
    boxes.into_iter().fold(Aabb::EMPTY, Aabb::union).grown(bulge)
}
