//! Where a collider is, for eight particles that are each at their own time.
//!
//! The local frame here differs from the shape's own. It has the shape's axes, but its unit is the
//! metre, so that it only turns and shifts. The frame's scale goes into the shape instead.

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::sim::collision::motion::Motion;
use crate::sim::math::lanes::*;
use crate::sim::math::refill;

/// The part by which a frame may be sheared, or change its scale in a step, and count as rigid.
const RIGIDITY: f64 = 1e-9;

/// An affine map, as the columns of its matrix and its translation.
#[derive(Clone, Copy, Default)]
struct Map([Vec3; 3], Vec3);

impl Map {
    fn new(DAffine3 { matrix3, translation }: DAffine3) -> Self {
        Self([0, 1, 2].map(|axis| matrix3.col(axis).as_vec3()), translation.as_vec3())
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, v: Lanes3<S>) -> Lanes3<S> {
        let (simd, [a, b, c]) = (v.x.simd, self.0);
        Lanes3::splat(simd, a) * v.x + Lanes3::splat(simd, b) * v.y + Lanes3::splat(simd, c) * v.z
    }

    #[inline(always)]
    fn point<S: Simd>(&self, p: Lanes3<S>) -> Lanes3<S> {
        self.vector(p) + Lanes3::splat(p.x.simd, self.1)
    }

    #[inline(always)]
    fn transposed<S: Simd>(&self, v: Lanes3<S>) -> Lanes3<S> {
        let (simd, [a, b, c]) = (v.x.simd, self.0);
        Lanes3 {
            x: v.dot(Lanes3::splat(simd, a)),
            y: v.dot(Lanes3::splat(simd, b)),
            z: v.dot(Lanes3::splat(simd, c)),
        }
    }
}

#[derive(Default)]
pub struct Pose {
    /// A point of the world near the shape. The maps take offsets from it, which round less.
    pivot: Vec3,
    /// The map to the local frame, if it is still and turned.
    turn: Option<Map>,
    /// For each slice of its [`Motion`]: the map's coefficients of 1, s and s².
    slices: Vec<[Map; 3]>,
    slices_per_second: f32,
}

/// Evaluates an expression of a slice's three maps, and of the place `s` in it, at each lane's time.
macro_rules! in_slice {
    ($pose:expr, $time:expr, |$maps:pat_param, $s:ident| $body:expr) => {{
        let place = $time * $pose.slices_per_second;
        let slice = place.floor().at_least(0.0).at_most(($pose.slices.len() - 1) as f32);
        let (mut result, mut waiting, $s) = (Lanes3::zero(place.simd), 0xff_u64, place - slice);
        while waiting != 0 {
            let index = slice[waiting.trailing_zeros() as usize];
            let (lanes, $maps) = (slice.simd_eq(index), &$pose.slices[index as usize]);
            result = Lanes3::choose(lanes, $body, result);
            waiting &= !lanes.to_bitmask();
        }
        result
    }};
}

impl Pose {
    /// The metres in a unit of each of the shape's axes. `None` unless the motion is rigid.
    pub fn scale_of(motion: &Motion) -> Option<DVec3> {
        let squares = |pose: &DAffine3| pose.matrix3 * pose.matrix3.transpose();
        let scale = squares(&motion.at(0.0)).diagonal().map(|square| 1.0 / square.sqrt());
        let is_rigid = |pose: &DAffine3| {
            squares(&(DAffine3::from_scale(scale) * *pose)).abs_diff_eq(DMat3::IDENTITY, RIGIDITY)
        };
        motion.knots().iter().all(is_rigid).then_some(scale)
    }

    /// Becomes the pose of the frame that `own_from_shape` leads to, which must be in metres.
    pub fn update(&mut self, motion: &Motion, own_from_shape: DAffine3) {
        self.pivot = (own_from_shape * motion.at(0.0)).inverse().translation.as_vec3();
        let from_pivot = DAffine3::from_translation(self.pivot.into());
        let map = |knot: DAffine3| own_from_shape * knot * from_pivot;
        let slice = |knots: &[DAffine3]| {
            let [p, q, r] = [0, 1, 2].map(|knot| map(knots[knot]));
            [[1.0, 0.0, 0.0], [-3.0, 4.0, -1.0], [2.0, -4.0, 2.0]].map(|[a, b, c]| {
                Map::new(DAffine3 {
                    matrix3: p.matrix3 * a + q.matrix3 * b + r.matrix3 * c,
                    translation: p.translation * a + q.translation * b + r.translation * c,
                })
            })
        };
        refill(&mut self.slices, motion.knots().windows(3).step_by(2).map(slice));
        self.slices_per_second = motion.slice().map_or(0.0, |slice| (1.0 / slice) as f32);
        let start = map(motion.at(0.0));
        self.turn = (start.matrix3 != DMat3::IDENTITY).then(|| Map::new(start));
    }

    /// Becomes the world's own frame.
    pub fn clear(&mut self) {
        self.update(&Motion::Unframed, DAffine3::IDENTITY);
    }

    #[inline(always)]
    pub fn moves(&self) -> bool {
        !self.slices.is_empty()
    }

    /// Into how many pieces a step's path is cut, for each to be near a parabola in this frame.
    #[inline(always)]
    pub fn pieces(&self) -> usize {
        self.slices.len().div_ceil(2).max(1)
    }

    /// The seconds that such a piece lasts. It is infinite for a still pose.
    #[inline(always)]
    pub fn piece(&self) -> f32 {
        2.0 / self.slices_per_second
    }

    /// `time` is in seconds into the step.
    #[inline(always)]
    pub fn to_local<S: Simd>(&self, time: Lanes<S>, point: Lanes3<S>) -> Lanes3<S> {
        let offset = point - Lanes3::splat(time.simd, self.pivot);
        match &self.turn {
            _ if self.moves() => in_slice!(self, time, |[a, b, c], s| {
                a.point(offset) + (b.point(offset) + c.point(offset) * s) * s
            }),
            Some(map) => map.point(offset),
            None => offset,
        }
    }

    /// A vector of the world in the local frame, as that is at the start of the step.
    #[inline(always)]
    pub fn vector_to_local<S: Simd>(&self, vector: Lanes3<S>) -> Lanes3<S> {
        match &self.turn {
            Some(map) => map.vector(vector),
            None => vector,
        }
    }

    #[inline(always)]
    pub fn vector_to_world<S: Simd>(&self, time: Lanes<S>, vector: Lanes3<S>) -> Lanes3<S> {
        match &self.turn {
            _ if self.moves() => in_slice!(self, time, |[a, b, c], s| {
                a.transposed(vector) + (b.transposed(vector) + c.transposed(vector) * s) * s
            }),
            Some(map) => map.transposed(vector),
            None => vector,
        }
    }

    /// The same for a unit vector. Between its knots, a moving pose is not quite a rotation.
    #[inline(always)]
    pub fn normal_to_world<S: Simd>(&self, time: Lanes<S>, normal: Lanes3<S>) -> Lanes3<S> {
        let normal = self.vector_to_world(time, normal);
        if self.moves() { normal * (normal.dot(normal) * -0.5 + 1.5) } else { normal }
    }

    /// As [`Motion::velocity`].
    #[inline(always)]
    pub fn velocity<S: Simd>(&self, time: Lanes<S>, point: Lanes3<S>) -> Lanes3<S> {
        if !self.moves() {
            return Lanes3::zero(time.simd);
        }
        let offset = point - Lanes3::splat(time.simd, self.pivot);
        let drift =
            in_slice!(self, time, |[_, b, c], s| b.point(offset) + c.point(offset) * (s + s));
        self.vector_to_world(time, drift) * -self.slices_per_second
    }
}
