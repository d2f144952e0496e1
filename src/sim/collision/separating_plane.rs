//! Rules out pairs of a point and a face, or of two edges, eight at a time.
//!
//! The boxes of a tilted or folded sheet overlap far more often than its parts touch. A pair cannot
//! touch while a plane lies between its sides, and the best plane is across the shortest way from
//! one to the other.

use super::contact::PairKind;
use crate::sim::math::lanes::*;

/// Those of eight pairs whose sides stay further apart than `clearance`. `starts` and `moves` are of
/// the four corners.
#[inline(always)]
pub fn stay_apart<S: Simd>(
    kind: PairKind,
    [a, b, c, d]: [Lanes3<S>; 4],
    moves: [Lanes3<S>; 4],
    clearance: Lanes<S>,
) -> Mask<S> {
    let (b, c, d, is_edges) = (b - a, c - a, d - a, kind == PairKind::EdgeEdge);
    let way = if is_edges { between_edges(b, [c, d]) } else { from_face([b, c, d]) };
    let (normal, _) = way.normalize_and_length();
    let heights = [clearance * 0.0, normal.dot(b), normal.dot(c), normal.dot(d)];
    let rises =
        [normal.dot(moves[0]), normal.dot(moves[1]), normal.dot(moves[2]), normal.dot(moves[3])];
    // The margin is for rounding.
    (gap(is_edges, heights) + gap(is_edges, rises).at_most(0.0)).simd_gt(clearance * 1.001)
}

/// The least of the first side's numbers, less the greatest of the second's.
#[inline(always)]
fn gap<S: Simd>(is_edges: bool, [a, b, c, d]: [Lanes<S>; 4]) -> Lanes<S> {
    if is_edges { a.at_most(b) - c.at_least(d) } else { a - b.at_least(c).at_least(d) }
}

/// The shortest vector from an edge to the one that runs from the origin to `u`.
#[inline(always)]
fn between_edges<S: Simd>(u: Lanes3<S>, [start, end]: [Lanes3<S>; 2]) -> Lanes3<S> {
    let v = end - start;
    let normal = u.cross(v);
    let first = fraction(start.cross(v).dot(normal), normal);
    let other = start + v * fraction(v.dot(u * first - start), v);
    u * fraction(u.dot(other), u) - other
}

/// The direction of the shortest vector from a triangle to the origin.
#[inline(always)]
fn from_face<S: Simd>([a, b, c]: [Lanes3<S>; 3]) -> Lanes3<S> {
    let (normal, mut nearest) = ((b - a).cross(c - a), a);
    let mut is_inside = Mask::splat(a.x.simd, true);
    for (start, end) in [(a, b), (b, c), (c, a)] {
        let edge = end - start;
        let own = start + edge * fraction(-start.dot(edge), edge);
        nearest = Lanes3::choose(own.dot(own).simd_lt(nearest.dot(nearest)), own, nearest);
        is_inside &= start.cross(end).dot(normal).simd_gt(0.0);
    }
    let up = normal * (normal.dot(a) / (normal.dot(normal) + 1e-37));
    Lanes3::choose(is_inside, up, nearest) * -1.0
}

/// A product with a vector, as a fraction from 0 to 1 of that vector's square.
#[inline(always)]
fn fraction<S: Simd>(product: Lanes<S>, whole: Lanes3<S>) -> Lanes<S> {
    (product / (whole.dot(whole) + 1e-37)).at_least(0.0).at_most(1.0)
}
