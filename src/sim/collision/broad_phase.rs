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
    /// All that is in an upright box and also in a turned one. Each is its centre and half its
    /// size, and the second's are along `axes`.
    Turned {
        upright: [Vec3; 2],
        axes: [Vec3; 3],
        turned: [Vec3; 2],
    },
}

/// Eight boxes that each hold a ball's path and its skin.
#[derive(Clone, Copy)]
pub struct Room<S: Simd> {
    pub middle: Lanes3<S>,
    /// Half the size.
    pub reach: Lanes3<S>,
}

impl<S: Simd> Room<S> {
    /// For a path that strays at most `bulge` from the straight line on each axis.
    #[inline(always)]
    pub fn between(from: Lanes3<S>, to: Lanes3<S>, bulge: Lanes3<S>, radius: Lanes<S>) -> Self {
        let half = (to - from) * 0.5;
        let (middle, reach) = (from + half, half.abs() + bulge);
        let margin = radius + ((middle.abs() + reach).greatest() + 1.0) * (4.0 * SKIN as f32);
        Self { middle, reach: each_axis!(reach => reach + margin) }
    }

    /// For the path `from + travel·s + fall·s²`, and for any slide that a still plane makes of it.
    #[inline(always)]
    pub fn of_flight(
        from: Lanes3<S>,
        travel: Lanes3<S>,
        fall: Lanes3<S>,
        radius: Lanes<S>,
    ) -> Self {
        let half = travel * 0.5;
        let (middle, reach) = (from + half, half.abs());
        let size = (middle.abs() + reach * 3.0).greatest() + 1.0;
        let margin = radius + fall.taxicab() * 1.5 + size * (4.0 * SKIN as f32);
        Self { middle, reach: each_axis!(reach => reach + margin) }
    }

    /// How far each is from a box of its own axes, on the axis where that is most.
    #[inline(always)]
    fn apart_from(self, [centre, half]: [Vec3; 2]) -> Lanes<S> {
        let simd = self.middle.x.simd;
        let beyond = (self.middle - Lanes3::splat(simd, centre)).abs() - Lanes3::splat(simd, half);
        (beyond - self.reach).greatest()
    }

    /// The middle and the reach along a direction.
    #[inline(always)]
    fn along(self, direction: Vec3) -> (Lanes<S>, Lanes<S>) {
        let direction = Lanes3::splat(self.middle.x.simd, direction);
        (self.middle.dot(direction), self.reach.dot(direction.abs()))
    }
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
                let (normal, offset) = motion.plane_in_world(point, normal);
                Some(Self::Plane { normal, offset, solid })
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

    /// Narrows a box that is not hollow to `bounds`, which are along these `axes`, if that pays.
    pub fn narrow(&mut self, axes: DMat3, bounds: Aabb) {
        let size = bounds.size().as_vec3();
        if let Self::Box { centre, half, hollow: false } = *self
            && size.element_product() < 0.5 * (2.0 * half).element_product()
        {
            let slack = 2.0 * rounding(centre, half.max_element());
            *self = Self::Turned {
                upright: [centre, half],
                axes: [0, 1, 2].map(|axis| axes.col(axis).as_vec3()),
                turned: [bounds.centre().as_vec3(), size / 2.0 + slack],
            };
        }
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

    /// The boxes that may touch the collider.
    #[inline(always)]
    pub fn near<S: Simd>(&self, room: Room<S>) -> Mask<S> {
        let (Room { middle, reach }, simd) = (room, room.middle.x.simd);
        match *self {
            Self::Everywhere => Mask::splat(simd, true),
            Self::Plane { normal, offset, solid } => {
                let (middle, reach) = room.along(normal);
                (if solid { middle - offset } else { (middle - offset).abs() }).simd_lt(reach)
            }
            Self::Ball { centre, radius } => {
                let beyond = (middle - Lanes3::splat(simd, centre)).abs() - reach;
                let beyond = each_axis!(beyond => beyond.at_least(0.0));
                beyond.dot(beyond).simd_lt(radius * radius)
            }
            Self::Box { centre, half, hollow: false } => {
                room.apart_from([centre, half]).simd_lt(0.0)
            }
            Self::Box { centre, half, hollow: true } => {
                let furthest = Room { middle, reach: reach * -1.0 }.apart_from([centre, half]);
                room.apart_from([centre, half]).simd_lt(0.0)
                    & furthest.simd_gt(-2.0 * rounding(centre, half.max_element()))
            }
            Self::Turned { upright, axes: [x, y, z], turned } => {
                let near = room.apart_from(upright).simd_lt(0.0);
                if !near.any_true() {
                    return near;
                }
                let (x, y, z) = (room.along(x), room.along(y), room.along(z));
                let (middle, reach) =
                    (Lanes3 { x: x.0, y: y.0, z: z.0 }, Lanes3 { x: x.1, y: y.1, z: z.1 });
                near & Room { middle, reach }.apart_from(turned).simd_lt(0.0)
            }
        }
    }
}

#[inline(always)]
fn rounding(centre: Vec3, size: f32) -> f32 {
    (centre.abs().max_element() + size) * SKIN as f32
}

/// A still, solid plane. Nothing can pass through to its other side, so it needs no sweep.
#[derive(Clone, Copy, Debug)]
pub struct HalfSpace {
    /// Its index in the model.
    pub collider: usize,
    pub normal: Vec3,
    pub offset: f32,
    pub coefficients: Coefficients,
}

impl HalfSpace {
    /// `None` for any other collider, and for an obstacle that a signal drives.
    pub fn new(index: usize, collider: &Collider, proxy: Proxy) -> Option<Self> {
        let (Role::Obstacle(obstacle), Proxy::Plane { normal, offset, solid: true }) =
            (&collider.role, proxy)
        else {
            return None;
        };
        let coefficients = Coefficients {
            friction: obstacle.base.friction,
            restitution: obstacle.base.elasticity,
        };
        obstacle.is_steady().then_some(Self { collider: index, normal, offset, coefficients })
    }
}
