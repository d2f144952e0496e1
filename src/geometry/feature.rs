//! Breaks a shape into the simple features that a ball on one side of it can touch.
//!
//! Everything here is in the shape's own frame, which may be scaled unevenly. Only separations are
//! in metres of the world.

use glam::{DMat3, DVec3};

use super::closest::on_triangle;
use super::{Aabb, Parabola, Shape};

/// Which side of a solid shape a ball belongs on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    /// Outside, even if it is inside now.
    Outside,
    /// Where it is now. One that is on the surface counts as inside if this is true.
    Either { inside: bool },
}

/// A ball of the world, as a shape's frame sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ball {
    /// Its radius and skin together, in metres.
    pub clearance: f64,
    /// The margin that keeps its centre clear of a surface after rounding, in metres.
    pub skin: f64,
    /// Takes a local normal to a world one, and is `None` where the frame is the world's.
    pub world_from_normal: Option<DMat3>,
}

impl Ball {
    /// The world's normal for a local one, and the local length of a metre along it.
    #[inline]
    fn in_world(&self, normal: DVec3) -> (DVec3, f64) {
        self.world_from_normal
            .map_or((normal, 1.0), |matrix| (matrix * normal).normalize_and_length())
    }

    /// A bound on the local length of a metre.
    fn stretch(&self) -> f64 {
        let squares = |m: DMat3| m.to_cols_array().iter().map(|x| x * x).sum::<f64>();
        self.world_from_normal.map_or(1.0, |matrix| squares(matrix).sqrt())
    }

    /// The separation to a plane with this local normal, which is `distance` local units away.
    #[inline]
    pub fn separation(&self, distance: f64, normal: DVec3) -> Separation {
        let (world_normal, stretch) = self.in_world(normal);
        Separation {
            metres: distance / stretch - self.clearance,
            distance,
            normal,
            world_normal,
            stretch,
        }
    }
}

/// The space between a ball and a feature.
#[derive(Clone, Copy, Debug)]
pub struct Separation {
    /// Negative if they overlap.
    pub metres: f64,
    /// From the feature to the ball's centre, in local units.
    pub distance: f64,
    /// Local, and away from the feature.
    pub normal: DVec3,
    pub world_normal: DVec3,
    /// Local units in a metre, along the normal.
    pub stretch: f64,
}

/// One part of a surface: a convex thing seen from outside, or the curved part of a container seen
/// from inside.
#[derive(Clone, Copy, Debug)]
pub enum Feature<'a> {
    Flat {
        normal: DVec3,
        offset: f64,
    },
    Convex(&'a Shape),
    Triangle(&'a super::Mesh, usize),
    /// The inside of a sphere.
    Bowl {
        centre: DVec3,
        radius: f64,
    },
    /// The inside of an endless cylinder or cone, whose radius shrinks by `taper` for each unit up.
    Tube {
        centre: DVec3,
        radius: f64,
        taper: f64,
    },
}

impl Feature<'_> {
    fn through(point: DVec3, normal: DVec3) -> Self {
        Self::Flat { normal, offset: point.dot(normal) }
    }

    /// The radius of curvature near `p` of a feature that curves towards the ball.
    pub fn concave_radius(&self, p: DVec3) -> Option<f64> {
        match *self {
            Self::Bowl { radius, .. } => Some(radius),
            Self::Tube { centre, .. } => Some((p - centre).with_y(0.0).length()),
            _ => None,
        }
    }

    /// A stand-in that a ball at `p` can slide along: the tangent plane of a convex feature.
    #[inline]
    pub fn tangent(&self, p: DVec3, separation: &Separation) -> Self {
        match self {
            Self::Convex(_) | Self::Triangle(..) => {
                Self::through(p - separation.normal * separation.distance, separation.normal)
            }
            _ => *self,
        }
    }

    #[inline(always)]
    fn distance(&self, p: DVec3) -> (f64, DVec3) {
        let closest = match *self {
            Self::Flat { normal, offset } => return (p.dot(normal) - offset, normal),
            Self::Bowl { centre, radius } => {
                return (radius - p.distance(centre), (centre - p).normalize_or(DVec3::Y));
            }
            Self::Tube { centre, radius, taper } => {
                let inward = (centre - p).with_y(0.0).normalize_or(DVec3::X);
                let normal = (inward - DVec3::Y * taper).normalize();
                return ((p - centre + inward * radius).dot(normal), normal);
            }
            Self::Convex(shape) => shape.closest(p),
            Self::Triangle(mesh, index) => on_triangle(p, &mesh.triangle(index)),
        };
        (closest.distance, closest.normal)
    }

    /// The separation of a ball whose centre is at `p`.
    #[inline]
    pub fn separation(&self, p: DVec3, ball: &Ball) -> Separation {
        let (distance, normal) = self.distance(p);
        let separation = ball.separation(distance, normal);
        match (self, &ball.world_from_normal) {
            (Self::Convex(_) | Self::Triangle(..), Some(matrix))
                if ball.clearance > 2.0 * ball.skin && distance > 0.0 =>
            {
                self.widest_separation(p, ball, matrix, separation)
            }
            _ => separation,
        }
    }

    /// Under uneven scale the closest point in the shape's frame is not the world's closest. Every
    /// tangent plane of a convex shape understates the separation, so this climbs to the one that
    /// understates it least, by projected gradient descent on the world's distance.
    fn widest_separation(
        &self,
        p: DVec3,
        ball: &Ball,
        matrix: &DMat3,
        mut best: Separation,
    ) -> Separation {
        let local_from_world = matrix.transpose();
        let aligned = (local_from_world * best.world_normal).dot(best.normal)
            >= (1.0 - 1e-12) * (local_from_world * best.world_normal).length();
        if aligned {
            return best;
        }
        let world_from_local = local_from_world.inverse();
        let metric = world_from_local.transpose() * world_from_local;
        let rate = 1.0 / (metric.abs() * DVec3::ONE).max_element();
        let mut on = p - best.normal * best.distance;
        for _ in 0..24 {
            let probe = on + metric * (p - on) * rate;
            let (distance, normal) = self.distance(probe);
            on = probe - normal * distance;
            let separation = ball.separation((p - on).dot(normal), normal);
            if separation.metres > best.metres {
                best = separation;
            }
        }
        best
    }
}

impl Shape {
    /// Calls `visit` with each feature that a ball may meet along `path`, and a number that names
    /// it.
    #[inline]
    pub fn features<'a>(
        &'a self,
        side: Side,
        path: &Parabola,
        ball: &Ball,
        mut visit: impl FnMut(usize, Feature<'a>),
    ) {
        // Rounding alone moves a point this far, so it is on neither side.
        let tie = ball.skin * ball.stretch() / 16.0;
        let margin = (ball.clearance + 2.0 * ball.skin) * ball.stretch();
        if let Self::Mesh(mesh) = self {
            let mut reach = path.reach(margin);
            let consider = |index| {
                let ([a, b, c], feature) = (mesh.triangle(index), Feature::Triangle(mesh, index));
                let normal = (b - a).cross(c - a);
                let scale = normal.length();
                if path.clearance(a, normal) <= margin * scale {
                    let is_off = (path.start - a).dot(normal).abs() > 2.0 * tie * scale;
                    visit(index, if is_off { feature } else { two_sided(feature, path, tie) });
                }
            };
            return mesh.bvh().search(|boxes| reach.touches(boxes), consider);
        }
        if !self.is_solid() {
            return visit(0, two_sided(Feature::Convex(self), path, tie));
        }
        let inside = match side {
            Side::Outside => false,
            Side::Either { inside } => {
                self.closest(path.start).distance < if inside { tie } else { -tie }
            }
        };
        match *self {
            Self::Plane { point, normal } => {
                visit(0, Feature::through(point, if inside { -normal } else { normal }));
            }
            Self::Box { centre, half } if inside => {
                let Aabb { low, high } = path.bounds();
                let room = [low - (centre - half), (centre + half) - high];
                for face in 0..6 {
                    let normal = DVec3::AXES[face / 2] * if face % 2 == 0 { 1.0 } else { -1.0 };
                    if room[face % 2][face / 2] <= margin {
                        visit(1 + face, Feature::through(centre - normal * half, normal));
                    }
                }
            }
            Self::Sphere { centre, radius } if inside => visit(1, Feature::Bowl { centre, radius }),
            Self::Round { centre, bottom, top, height } if inside => {
                let up = DVec3::Y * height / 2.0;
                let (radius, taper) = ((bottom + top) / 2.0, (bottom - top) / height);
                visit(1, Feature::Tube { centre, radius, taper });
                visit(2, Feature::through(centre - up, DVec3::Y));
                visit(3, Feature::through(centre + up, DVec3::NEG_Y));
            }
            _ => visit(0, Feature::Convex(self)),
        }
    }
}

/// A ball that starts on a two-sided surface belongs to the side that it is leaving for, or else to
/// the side that its acceleration presses it against.
#[inline]
fn two_sided<'a>(feature: Feature<'a>, path: &Parabola, tie: f64) -> Feature<'a> {
    let (distance, _) = feature.distance(path.start);
    if distance > tie {
        return feature;
    }
    let normal = match feature {
        Feature::Convex(&Shape::Circle { normal, .. }) => normal,
        Feature::Convex(&Shape::Triangle([a, b, c])) => (b - a).cross(c - a),
        Feature::Triangle(mesh, index) => {
            let [a, b, c] = mesh.triangle(index);
            (b - a).cross(c - a)
        }
        _ => return feature,
    };
    let normal = normal.normalize_or(DVec3::Y);
    let leaving = path.velocity.dot(normal);
    let side = if leaving.abs() > tie { leaving } else { -path.bend.dot(normal) };
    Feature::through(path.start, if side < 0.0 { -normal } else { normal })
}
