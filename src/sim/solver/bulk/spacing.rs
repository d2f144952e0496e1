//! Finds room for new particles before their first step, so that no crowding can turn into speed.
//!
//! They are moved apart, and off the walls. Those that still do not fit are turned away.

use glam::{DVec3, Vec3, Vec4Swizzles};

use super::kernel::{SCALE, weight};
use super::particles::{Particles, Substance};
use super::surroundings::Surroundings;
use super::walls::Wall;
use crate::geometry::Aabb;
use crate::sim::collision::{NeighbourSearch, PairKernel};
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, Random, refill, reserve_for};
use crate::sim::state::BulkState;

/// The rounds of moving, of which the last few also turn particles away.
const ROUNDS: u64 = 14;
const THINNING: u64 = 5;

/// A grain fits if its overlaps add up to less than this fraction of its width. A drop fits if it is
/// compressed by less than the second, and so are the older drops that it presses on.
const OVERLAP: f32 = 0.05;
const COMPRESSION: f32 = 0.04;

/// A drop that fits is still moved if its overlaps would move it by this many radii. Otherwise drops would
/// leave a nozzle in clumps, with no room for the next.
const CLUMPED: f32 = 0.1;

/// Sums the moves that would part a particle from the rest, and how crowded it is. In place of
/// velocities, the search is given each one's radius, 1 for a drop, and 1 if it may be moved. For an
/// older drop, that last is minus how crowded it was in the round before.
struct Crowding {
    radius: f32,
    support: f32,
}

impl PairKernel<6> for Crowding {
    fn radius(&self) -> f32 {
        self.radius
    }

    #[inline(always)]
    fn terms<S: Simd, W: Wide<S>>(&self, offset: Xyz<W>, own: Xyz<W>, other: Xyz<W>) -> [W; 6] {
        let distance = offset.dot(offset).square_root();
        // Drops seep in between grains.
        let reach = (own.x + other.x) * ((own.y - other.y).abs() * -0.3 + 1.0);
        let depth = (reach - distance).at_least(0.0).only(distance.simd_gt(0.0));
        let Xyz { x, y, z } =
            offset * (depth * (other.z.at_least(0.0) * 0.3 - 0.8) / distance.at_least(1e-18));
        let width = other.x * (2.0 / self.support);
        let volume = width * width * width * (other.y * 0.5 + 0.5);
        let weight = weight(distance * (1.0 / self.support));
        [
            x,
            y,
            z,
            depth * (-other.y + 1.0),
            weight * volume * SCALE,
            weight * (-other.z).at_least(0.0),
        ]
    }

    #[inline(always)]
    fn result<S: Simd>(
        &self,
        [x, y, z, depth, density, pressed]: [Lanes<S>; 6],
        own: Lanes3<S>,
    ) -> [Lanes<S>; 4] {
        let for_drop = (density - (1.0 + COMPRESSION))
            .at_least(pressed.only(own.z.simd_gt(0.0)) - COMPRESSION / 8.0);
        let excess = own.y.simd_gt(0.0).select(for_drop, depth / (own.x * 2.0) - OVERLAP);
        [x, y, z, excess]
    }
}

#[derive(Default)]
pub struct Spacing {
    /// The numbers of the new particles, and of the old ones near them. Each has its third number for [`Crowding`].
    nearby: Vec<(u32, f32)>,
    columns: [Vec<f32>; 6],
    search: NeighbourSearch,
    walls: Vec<Wall>,
    /// The numbers of those that there is no room for, in order. With each is whether others crowded it
    /// out, as against its being inside something.
    pub turned_away: Vec<(u32, bool)>,
}

impl Spacing {
    /// `particles` are still in order of their numbers. No two that touch are over `radius` apart.
    pub fn make_room(
        &mut self,
        particles: &mut Particles,
        surroundings: &Surroundings,
        radius: f32,
    ) {
        let is_new = |particles: &Particles, number: usize| {
            particles.last_ranks[number] == BulkState::NEW && particles.motions[number].w > 0.0
        };
        let at = |number: usize| DVec3::from(particles.places[number].xyz());
        let bounds = Aabb::of((0..particles.len()).filter(|&own| is_new(particles, own)).map(at));
        self.turned_away.clear();
        if bounds.is_empty() {
            return;
        }
        let bounds = bounds.grown((4.0 * radius).into());
        let nearby =
            (0..particles.len()).filter(|&number| bounds.distance_squared(at(number)) == 0.0);
        refill(
            &mut self.nearby,
            nearby.map(|number| (number as u32, is_new(particles, number).into())),
        );
        let crowding = Crowding {
            radius,
            support: if surroundings.support > 0.0 { surroundings.support } else { radius },
        };
        let is_drop = |particles: &Particles, number: usize| {
            matches!(particles.substance(number), Substance::Drop { .. })
        };
        let step = surroundings.context.step as u64;

        for round in 0..ROUNDS {
            let Self { nearby, columns, search, walls, turned_away } = self;
            columns.iter_mut().for_each(|column| reserve_for(column, nearby.len()));
            for (number, freedom) in nearby.iter().map(|own| (own.0 as usize, own.1)) {
                let mut place = particles.places[number];
                // Those that were born at one point would have no way to part.
                if freedom > 0.0 && round == 0 {
                    let mut random = Random::of(&[step, number as u64]);
                    let aside = Vec3::from_array([(); 3].map(|()| random.signed() as f32));
                    place += (aside * 1e-3 * place.w).extend(0.0);
                }
                let row = [
                    place.x,
                    place.y,
                    place.z,
                    place.w,
                    is_drop(particles, number).into(),
                    freedom,
                ];
                columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
            }
            let state = std::iter::once(columns.each_ref().map(Vec::as_slice));
            let mut sums = search.sum(surroundings.context.cpu, state, &crowding).iter();
            let mut is_settled = true;
            nearby.retain_mut(|&mut (number, ref mut freedom)| {
                let (own, &[x, y, z, excess]) = (number as usize, sums.next().unwrap_or(&[0.0; 4]));
                if *freedom <= 0.0 {
                    if is_drop(particles, own) {
                        is_settled &= excess <= 0.0 || *freedom < 0.0;
                        *freedom = -excess.max(0.0);
                    }
                    return true;
                }
                let (before, radius) = (particles.places[own].xyz(), particles.places[own].w);
                let apart = Vec3::new(x, y, z).clamp_length_max(0.6 * radius);
                let is_moved =
                    excess > 0.0 || is_drop(particles, own) && apart.length() > CLUMPED * radius;
                let mut place = before + if is_moved { apart } else { Vec3::ZERO };
                walls.clear();
                if round == 0 || is_moved {
                    surroundings.find(particles, own..own + 1, walls);
                }
                let is_inside = walls.iter().any(|wall| wall.distance(before) < 0.0);
                for wall in walls.iter().chain(&*walls).filter(|wall| wall.distance(before) >= 0.0)
                {
                    let depth = radius - wall.distance(place);
                    place += wall.normal * if depth > OVERLAP * radius { depth } else { 0.0 };
                }
                is_settled &= place == before && excess <= 0.0;
                particles.places[own] = place.extend(radius);
                // Each goes by chance, since its neighbours' going may be enough.
                let chance = match ROUNDS - round {
                    1 => 1.0,
                    left if left <= THINNING => (excess / (1.0 + excess)).max(0.25),
                    _ => 0.0,
                };
                let is_crowded = excess > 0.0
                    && (Random::of(&[step, number.into(), round]).unit() as f32) < chance;
                turned_away.extend((is_inside || is_crowded).then_some((number, !is_inside)));
                !is_inside && !is_crowded
            });
            if is_settled {
                break;
            }
        }
        // The buffers that a large fill needs are of no use after its first step.
        if self.nearby.len() > CHUNK
            && particles.last_ranks.iter().all(|&rank| rank == BulkState::NEW)
        {
            *self = Self { turned_away: std::mem::take(&mut self.turned_away), ..Self::default() };
        }
        self.turned_away.sort_unstable();
        particles.remove(self.turned_away.iter().map(|own| own.0 as usize));
    }
}
