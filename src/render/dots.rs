//! The place, size and colour of each particle of a group.

use glam::{Vec3, Vec4};

use super::stage::Paint;
use super::{View, linear};
use crate::scene::kinds::{Look, Over, Stop};
use crate::sim::{Group, Origin};

/// A gradient is sampled at this many places, and each particle takes the nearest.
const SHADES: usize = 256;

pub struct Dots {
    pub paint: Paint,
    /// A position, and a width in metres. A negative width is a multiple of the standard dot.
    pub balls: Vec<[f32; 4]>,
    /// Multiplies the paint's colour, glow and opacity.
    pub tints: Vec<[f32; 4]>,
    /// If so, they are in order from the back.
    pub translucent: bool,
}

impl Dots {
    pub fn new(group: &Group, origin: &Origin, look: &Look, time: f64, view: &View) -> Self {
        let shades = shades(look);
        let translucent = look.opacity < 1.0 || shades.iter().any(|(tint, _)| tint.w < 1.0);
        let own: Vec<_> = match origin {
            Origin::List(list) => {
                list.rows.iter().map(|row| linear(row.tint).extend(1.0)).collect()
            }
            _ => Vec::new(),
        };
        let (positions, width) =
            (group.position_columns(), if look.size > 0.0 { look.size } else { -1.0 });
        let position = |index: usize| Vec3::from(positions.map(|column| column[index]));
        let mut order: Vec<_> = (0..group.len()).collect();
        if translucent {
            let ahead = view.axes()[2];
            // Flipping the bits of a float this way makes them sort as the floats do, downwards.
            order.sort_by_cached_key(|&index| {
                let bits = position(index).dot(ahead).to_bits().cast_signed();
                !(bits ^ ((bits >> 31) & i32::MAX))
            });
        }
        let dot = |index: usize| {
            let (age, lifetime) =
                ((time - group.born_at[index]) as f32, group.matter.lifetime.get(index));
            let along = match look.over {
                Over::Life if lifetime > 0.0 => age / lifetime,
                Over::Life | Over::Age => age / look.span,
                Over::Speed => group.velocity(index).length() / look.span,
            };
            let (tint, size) =
                shades[(along.clamp(0.0, 1.0) * (shades.len() - 1) as f32 + 0.5) as usize];
            let tint = own.get(group.births[index] as usize).map_or(tint, |own| tint * own);
            (position(index).extend(width * size).to_array(), tint.to_array())
        };
        let (balls, tints) = order.into_iter().map(dot).unzip();
        Self { paint: look.into(), balls, tints, translucent }
    }
}

/// The tint and the size, evenly spaced along the gradient.
fn shades(look: &Look) -> Vec<(Vec4, f32)> {
    let mut stops: Vec<Stop> = look.gradient.iter().collect();
    stops.sort_by(|a, b| a.at.total_cmp(&b.at));
    if stops.is_empty() {
        return vec![(Vec4::ONE, 1.0)];
    }
    let shade = |index: usize| {
        let at = index as f32 / (SHADES - 1) as f32;
        let next = stops.partition_point(|stop| stop.at <= at);
        let (a, b) = (&stops[next.saturating_sub(1)], &stops[next.min(stops.len() - 1)]);
        let s = if b.at > a.at { (at - a.at) / (b.at - a.at) } else { 0.0 };
        let colour = crate::scene::kinds::Colour(a.colour.0.lerp(b.colour.0, s));
        (
            linear(colour).extend(a.opacity + (b.opacity - a.opacity) * s),
            a.size + (b.size - a.size) * s,
        )
    };
    (0..SHADES).map(shade).collect()
}
