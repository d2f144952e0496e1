//! What firm walls add to a drop's density, and the pressure with which they push back.
//!
//! The facets of one surface count once, by their least distance. That is rounded off where two facets
//! meet, or the drop would rattle in the groove between them and keep the liquid boiling.

use glam::{Vec3, Vec4, Vec4Swizzles};
use smallvec::SmallVec;

use super::kernel::LiquidLaw;
use super::walls::Wall;

/// Two walls are facets of one surface if the cosine between their normals is over this.
const ONE_SURFACE: f32 = 0.15;

/// A groove is rounded off as far as both its facets are in view from this many radii away.
const ROUNDING: f32 = 0.7;

/// One surface, as a drop feels it.
struct Surface {
    /// The nearest facet and the next, each with its share of the push.
    facets: [(usize, f32); 2],
    /// See [`LiquidLaw::wall_share`].
    share: [f32; 2],
}

/// Adds the walls of the drop with these rows to its `density`, and returns their force on it, which
/// acts for `h` seconds.
#[inline]
pub fn lean_on(
    walls: &mut [Wall],
    law: &LiquidLaw,
    [place, motion, substance]: [Vec4; 3],
    density: &mut f32,
    h: f32,
) -> Vec3 {
    let distance = |wall: &Wall| {
        wall.distance(place.xyz()) + (motion.xyz() - wall.velocity).dot(wall.normal) * law.lookahead
    };
    let (mut surfaces, mut open) = (SmallVec::<[Surface; 8]>::new(), 1.0);
    let firm = || walls.iter().enumerate().filter(|own| own.1.is_firm);
    'walls: for (own, wall) in firm() {
        let (nearest, mut rounding, mut next) = (distance(wall), 0.0, (own, 0.0));
        for (other, facet) in firm().filter(|other| other.0 != own) {
            let (cosine, further) = (facet.normal.dot(wall.normal), distance(facet) - nearest);
            if cosine <= ONE_SURFACE {
                continue;
            } else if (further, other) < (0.0, own) {
                continue 'walls;
            }
            // The polynomial smooth minimum.
            let band = ROUNDING * place.w * (1.0 / cosine - 1.0).clamp(1e-6, 1.0);
            let blend = (1.0 - further / band).max(0.0);
            if band * blend * blend / 4.0 > rounding {
                (rounding, next) = (band * blend * blend / 4.0, (other, blend / 2.0));
            }
        }
        let share = law.wall_share(place.w, nearest - rounding);
        // Where surfaces meet, they overlap as if by chance.
        open *= 1.0 - share[0];
        surfaces.push(Surface { facets: [(own, 1.0 - next.1), next], share });
    }
    if open == 1.0 {
        return Vec3::ZERO;
    }
    *density += 1.0 - open;
    let push = law.pressure(*density, substance.z)[0] * 8.0 * place.w * place.w * place.w;
    let mut total = Vec3::ZERO;
    for &Surface { facets, share: [share, slope] } in &surfaces {
        for (facet, part) in facets {
            let force = walls[facet].normal * (part * push * slope * open / (1.0 - share));
            walls[facet].impulse += force * h;
            total += force;
        }
    }
    total
}
