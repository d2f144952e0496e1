//! The features of the shapes, as eight balls meet them: the closest points, and the time of impact.
//!
//! Each is in metres, in the local frame of a `Pose`. The normal of a face is never found by
//! subtracting near points, since a centre may be only a few roundings away from the surface.

use glam::{Vec2, Vec3};

use super::packet::{Path, first_descent};
use crate::sim::math::lanes::*;

/// Rounds of Newton's method, after which the time of an impact is left to the scalar form.
const ROUNDS: usize = 12;

/// A ball has arrived at a surface once it is within this many skins of it.
pub const ARRIVAL: f32 = 0.25;

/// The surface as eight points see it. For a point inside a solid, only the sign is right.
#[derive(Clone, Copy)]
pub struct Closest<S: Simd> {
    pub distance: Lanes<S>,
    pub normal: Lanes3<S>,
}

impl<S: Simd> Closest<S> {
    /// From the vector between the surface and the point.
    #[inline(always)]
    fn along(offset: Lanes3<S>) -> Self {
        let distance = offset.dot(offset).sqrt();
        let length = distance.at_least(1e-18);
        Self { distance, normal: each_axis!(offset => offset / length) }
    }
}

/// The inside of a ball, or of an endless cylinder or cone around Y.
#[derive(Clone, Copy)]
pub enum Concave {
    Bowl {
        radius: f32,
    },
    /// `normal` points inwards, as (away from the axis, up).
    Tube {
        radius: f32,
        normal: Vec2,
    },
}

impl Concave {
    /// The part of a vector along which the surface curves.
    #[inline(always)]
    pub fn across<S: Simd>(self, v: Lanes3<S>) -> Lanes3<S> {
        match self {
            Self::Bowl { .. } => v,
            Self::Tube { .. } => Lanes3 { y: Lanes::splat(v.x.simd, 0.0), ..v },
        }
    }

    #[inline(always)]
    pub fn closest<S: Simd>(self, p: Lanes3<S>) -> Closest<S> {
        let Closest { distance: out, normal: outward } = Closest::along(self.across(p));
        match self {
            Self::Bowl { radius } => Closest { distance: -out + radius, normal: outward * -1.0 },
            Self::Tube { radius, normal } => Closest {
                distance: (out - radius) * normal.x + p.y * normal.y,
                normal: Lanes3 { y: Lanes::splat(out.simd, normal.y), ..outward * normal.x },
            },
        }
    }
}

#[derive(Clone, Copy)]
pub enum Form {
    /// A half-space, or with `two_sided` a plane that keeps each ball on its own side.
    Flat {
        normal: Vec3,
        offset: f32,
        two_sided: bool,
    },
    Ball {
        radius: f32,
    },
    Box {
        half: Vec3,
    },
    /// A cylinder, a cone or a disc around Y. `low` and `high` are its rims, and `side` is the unit
    /// vector from the first to the second, all as (away from the axis, up).
    Round {
        low: Vec2,
        high: Vec2,
        side: Vec2,
    },
    /// The three corners, and the normal.
    Triangle([Vec3; 4]),
    Concave(Concave),
}

/// The feature that each of eight balls is tested against.
pub enum Feature<'a, S: Simd> {
    Shared(&'a Form),
    /// As [`Form::Triangle`].
    Triangles([Lanes3<S>; 4]),
}

/// What a sweep found, in each lane.
pub struct Cast<S: Simd> {
    pub toi: Lanes<S>,
    pub hit: Mask<S>,
    pub undecided: Mask<S>,
}

impl<'a, S: Simd> Feature<'a, S> {
    #[inline(always)]
    pub fn of(simd: S, form: &'a Form) -> Self {
        let &Form::Triangle([a, b, c, normal]) = form else { return Self::Shared(form) };
        Self::Triangles([
            Lanes3::splat(simd, a),
            Lanes3::splat(simd, b),
            Lanes3::splat(simd, c),
            Lanes3::splat(simd, normal),
        ])
    }

    #[inline(always)]
    pub fn concave(&self) -> Option<Concave> {
        if let Self::Shared(Form::Concave(concave)) = self { Some(*concave) } else { None }
    }

    /// The lanes in which a corner is more than `largest` from `point` on some axis.
    #[inline(always)]
    pub fn is_beyond(&self, point: Lanes3<S>, largest: Lanes<S>) -> Mask<S> {
        let Self::Triangles([a, b, c, _]) = self else { return Mask::splat(largest.simd, false) };
        let [a, b, c] = [(*a - point).abs(), (*b - point).abs(), (*c - point).abs()];
        each_axis!(a, b, c => a.at_least(b).at_least(c)).greatest().simd_gt(largest)
    }

    #[inline(always)]
    pub fn closest(&self, p: Lanes3<S>) -> Closest<S> {
        let simd = p.x.simd;
        match *self {
            Self::Shared(&Form::Flat { normal, offset, two_sided }) => {
                let normal = Lanes3::splat(simd, normal);
                let distance = p.dot(normal) - offset;
                if two_sided {
                    let side = Lanes::splat(simd, 1.0).copysign(distance);
                    return Closest { distance: distance.abs(), normal: normal * side };
                }
                Closest { distance, normal }
            }
            Self::Shared(&Form::Ball { radius }) => {
                let radial = Closest::along(p);
                Closest { distance: radial.distance - radius, ..radial }
            }
            Self::Shared(&Form::Box { half }) => {
                let half = Lanes3::splat(simd, half);
                Closest::along(each_axis!(p, half => (p.abs() - half).at_least(0.0).copysign(p)))
            }
            Self::Shared(&Form::Round { low, high, side }) => on_round(p, low, high, side),
            Self::Shared(&Form::Concave(concave)) => concave.closest(p),
            Self::Shared(Form::Triangle(_)) => unreachable!("`of` puts a triangle into lanes"),
            Self::Triangles(ref triangle) => on_triangle(p, triangle),
        }
    }

    /// As `geometry::Feature::sweep`, in these `lanes`.
    #[inline(always)]
    pub fn sweep(
        &self,
        path: &Path<S>,
        [clearance, skin, limit]: [Lanes<S>; 3],
        lanes: Mask<S>,
    ) -> Cast<S> {
        let none = Mask::splat(skin.simd, false);
        let mut cast = Cast { toi: Lanes::splat(skin.simd, 0.0), hit: none, undecided: lanes };
        for _ in 0..ROUNDS {
            let (point, tangent) = (path.at(cast.toi), path.tangent(cast.toi));
            let Closest { distance, normal } = self.closest(point);
            let height = (distance - clearance).at_least(0.0);
            let (slope, mut bend) = (normal.dot(tangent), normal.dot(path.bend));
            if let Some(concave) = self.concave() {
                // Over a distance d, it rises from its tangent plane by at most d² / 2r.
                let last = concave.across(path.travel + path.bend * 2.0);
                let (first, out) = (concave.across(tangent), concave.across(point));
                bend -=
                    first.dot(first).at_least(last.dot(last)) / (out.dot(out).sqrt() * 2.0 + skin);
            }
            let arrived = cast.undecided & slope.simd_lt(0.0) & height.simd_le(skin * ARRIVAL);
            let (ahead, crosses) = first_descent(height, slope, bend);
            let crosses = crosses & (cast.toi + ahead).simd_le(limit);
            (cast.hit, cast.undecided) = (cast.hit | arrived, cast.undecided & !arrived & crosses);
            cast.toi = cast.undecided.select(cast.toi + ahead, cast.toi);
            if matches!(self, Self::Shared(Form::Flat { .. })) {
                (cast.hit, cast.undecided) = (cast.hit | cast.undecided, none);
            }
            if !cast.undecided.any_true() {
                break;
            }
        }
        cast
    }
}

/// Works in the half-plane through the axis, where the outline is three segments.
#[inline(always)]
fn on_round<S: Simd>(p: Lanes3<S>, low: Vec2, high: Vec2, side: Vec2) -> Closest<S> {
    let (zero, one) = (Lanes::splat(p.x.simd, 0.0), Lanes::splat(p.x.simd, 1.0));
    let radial = Closest::along(Lanes3 { y: zero, ..p });
    let (from_low, from_high) =
        ([radial.distance - low.x, p.y - low.y], [radial.distance - high.x, p.y - high.y]);
    let (beyond_side, beyond_cap) =
        (from_low[0] * side.y - from_low[1] * side.x, p.y.abs() - high.y);
    let is_side = beyond_side.simd_gt(beyond_cap);
    let mut distance = is_side.select(beyond_side, beyond_cap);
    let mut out = is_side.select(one * side.y, zero);
    let mut up = is_side.select(one * -side.x, one.copysign(p.y));
    // Beyond a rim or the tip, that corner is the closest point.
    let by_low =
        (from_low[0] * side.x + from_low[1] * side.y).simd_lt(0.0) & from_low[0].simd_gt(0.0);
    let by_high =
        (from_high[0] * side.x + from_high[1] * side.y).simd_ge(0.0) & from_high[0].simd_ge(0.0);
    let by_rim = (by_low | by_high) & distance.simd_gt(0.0);
    if by_rim.any_true() {
        let (x, y) =
            (by_low.select(from_low[0], from_high[0]), by_low.select(from_low[1], from_high[1]));
        let length = (x * x + y * y).sqrt().at_least(1e-18);
        distance = by_rim.select(length, distance);
        (out, up) = (by_rim.select(x / length, out), by_rim.select(y / length, up));
    }
    Closest { distance, normal: Lanes3 { y: up, ..radial.normal * out } }
}

#[inline(always)]
fn on_triangle<S: Simd>(p: Lanes3<S>, &[a, b, c, normal]: &[Lanes3<S>; 4]) -> Closest<S> {
    let simd = p.x.simd;
    let edges = [(p - a, b - a), (p - b, c - b), (p - c, a - c)];
    let height = edges[0].0.dot(normal);
    let (mut within, mut least) = (Mask::splat(simd, true), Lanes::splat(simd, f32::INFINITY));
    // From the nearest point of the outline, in the triangle's plane.
    let mut aside = Lanes3::zero(simd);
    for (offset, edge) in edges {
        let (outward, square) = (edge.cross(normal), edge.dot(edge));
        let (out, along, inverse) = (offset.dot(outward), offset.dot(edge), square.recip());
        let beyond = along - along.at_least(0.0).at_most(square);
        let distance = (out * out + beyond * beyond) * inverse;
        let own = outward * (out * inverse) + edge * (beyond * inverse);
        aside = Lanes3::choose(distance.simd_lt(least), own, aside);
        (within, least) = (within & out.simd_le(0.0), distance.at_most(least));
    }
    let by_edge = Closest::along(normal * height + aside);
    let facing = normal * Lanes::splat(simd, 1.0).copysign(height);
    Closest {
        distance: within.select(height.abs(), by_edge.distance),
        normal: Lanes3::choose(within, facing, by_edge.normal),
    }
}
