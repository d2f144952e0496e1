//! The broad phase: cheap tests, eight particles at a time, of whether a path can come near a
//! collider.

use glam::{DMat3, DVec3, Vec3};

use super::contact::Coefficients;
use super::motion::Motion;
use crate::geometry::{Aabb, Shape, Side};
use crate::sim::math::SKIN;
use crate::sim::math::lanes::*;
use crate::sim::model::{Collider, Role};

/// A simple shape that stands in for a collider. It holds all that the collider sweeps in the step.
#[derive(Clone, Copy, Debug)]
pub enum Proxy {
    /// A moving plane may be anywhere.
    Everywhere,
    /// A path is clear if it stays in front, or behind a plane that is not solid.
    Plane {
        normal: Vec3,
        offset: f32,
        solid: bool,
    },
    Ball {
        centre: Vec3,
        radius: f32,
    },
    /// A path is clear if it stays outside, or wholly inside a hollow box.
    Box {
        centre: Vec3,
        half: Vec3,
        hollow: bool,
    },
}

impl Proxy {
    pub fn around(bounds: Aabb) -> Self {
        Self::Box {
            centre: bounds.centre().as_vec3(),
            half: (bounds.size() / 2.0).as_vec3(),
            hollow: false,
        }
    }

    /// The proxy that has exactly the shape of a collider, if there is one.
    pub fn exact(shape: &Shape, side: Side, motion: &Motion, bounds: Option<Aabb>) -> Option<Self> {
        let (pose, solid) = (motion.at(0.0), side == Side::Outside);
        let diagonal = pose.matrix3.diagonal();
        let upright = pose.matrix3 == DMat3::from_diagonal(diagonal);
        match (
            shape,
            bounds.map(|bounds| (bounds.centre().as_vec3(), (bounds.size() / 2.0).as_vec3())),
        ) {
            _ if motion.slice().is_some() => None,
            (&Shape::Plane { point, normal }, _) => {
                let normal = (pose.matrix3.transpose() * normal).normalize();
                let offset = pose.inverse().transform_point3(point).dot(normal);
                Some(Self::Plane { normal: normal.as_vec3(), offset: offset as f32, solid })
            }
            (Shape::Sphere { .. }, Some((centre, half)))
                if upright && diagonal == DVec3::splat(diagonal.x) =>
            {
                Some(Self::Ball { centre, radius: half.x })
            }
            (Shape::Box { .. }, Some((centre, half))) if upright => {
                Some(Self::Box { centre, half, hollow: !solid })
            }
            _ => None,
        }
    }

    /// The middle and half the size of a box that holds a ball's path and its skin. The path strays
    /// at most `bulge` from the straight line on each axis.
    #[inline(always)]
    pub fn path_box<S: Simd>(
        from: Lanes3<S>,
        to: Lanes3<S>,
        bulge: Lanes3<S>,
        radius: Lanes<S>,
    ) -> (Lanes3<S>, Lanes3<S>) {
        let half = (to - from) * 0.5;
        let (middle, reach) = (from + half, half.abs() + bulge);
        let margin = radius + ((middle.abs() + reach).greatest() + 1.0) * (4.0 * SKIN as f32);
        (middle, each_axis!(reach => reach + margin))
    }

    /// Allows for rounding, which grows with the size of the proxy as well as with the particle's
    /// place.
    pub fn widened(mut self) -> Self {
        match &mut self {
            Self::Ball { centre, radius } => *radius += rounding(*centre, *radius),
            Self::Box { centre, half, .. } => *half += rounding(*centre, half.max_element()),
            _ => {}
        }
        self
    }

    /// A bit for each of eight boxes that may touch the collider.
    #[inline(always)]
    pub fn near<S: Simd>(&self, simd: S, middle: Lanes3<S>, reach: Lanes3<S>) -> u64 {
        match *self {
            Self::Everywhere => 0xff,
            Self::Plane { normal, offset, solid } => {
                let height = middle.dot(Lanes3::splat(simd, normal)) - offset;
                let height = if solid { height } else { height.abs() };
                height.simd_lt(reach.dot(Lanes3::splat(simd, normal.abs()))).to_bitmask()
            }
            Self::Ball { centre, radius } => {
                let beyond = (middle - Lanes3::splat(simd, centre)).abs() - reach;
                let beyond = each_axis!(beyond => beyond.at_least(0.0));
                beyond.dot(beyond).simd_lt(radius * radius).to_bitmask()
            }
            Self::Box { centre, half, hollow } => {
                let beyond =
                    (middle - Lanes3::splat(simd, centre)).abs() - Lanes3::splat(simd, half);
                let touches = (beyond - reach).greatest().simd_lt(0.0).to_bitmask();
                let slack = -2.0 * rounding(centre, half.max_element());
                if hollow {
                    touches & (beyond + reach).greatest().simd_gt(slack).to_bitmask()
                } else {
                    touches
                }
            }
        }
    }
}

#[inline(always)]
fn rounding(centre: Vec3, size: f32) -> f32 {
    (centre.abs().max_element() + size) * SKIN as f32
}

/// A static obstacle whose proxy has exactly its shape, so that eight particles at a time can be
/// swept against it.
#[derive(Clone, Copy, Debug)]
pub struct Primitive {
    /// Its index in the model.
    pub collider: usize,
    pub shape: Proxy,
    pub coefficients: Coefficients,
}

impl Primitive {
    /// `None` for a sink, and for an obstacle that a signal drives.
    pub fn new(index: usize, collider: &Collider, shape: Proxy) -> Option<Self> {
        let Role::Obstacle(obstacle) = &collider.role else { return None };
        let coefficients = Coefficients {
            friction: obstacle.base.friction,
            restitution: obstacle.base.elasticity,
        };
        obstacle.is_steady().then_some(Self { collider: index, shape, coefficients })
    }

    /// Whether it is a solid plane, which nothing can pass through to the other side of.
    pub fn is_half_space(&self) -> bool {
        matches!(self.shape, Proxy::Plane { solid: true, .. })
    }
}
