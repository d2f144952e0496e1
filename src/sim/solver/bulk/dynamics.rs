//! One substep of the grains and the drops, among walls that another has found.

use std::ops::Range;

use glam::{Vec3, Vec4};

use super::grains::{GrainLaw, GrainPairs, PairScratch};
use super::kernel::LiquidLaw;
use super::liquid::{self, Neighbourhoods, find_stresses, look_ahead};
use super::particles::Particles;
use super::shears::Shears;
use super::walls::{Wall, WallLaw, has_body, hold, press};
use crate::sim::collision::Candidates;
use crate::sim::math::lanes::*;
use crate::sim::math::{
    CHUNK, first_n, parallel_for_each, parallel_for_each_with, refill, reserve_for, reset,
};

/// The pairs of a block seldom reach further than this many blocks.
const FORCE_ROOM: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Laws {
    pub grains: Option<GrainLaw>,
    pub liquid: Option<LiquidLaw>,
    /// For the particles that are near no body, and for the rest, which take the island's substeps.
    pub walls: [WallLaw; 2],
}

impl Laws {
    pub fn search_radius(&self) -> f32 {
        let for_grains = self.grains.map_or(0.0, |law| law.search_radius());
        self.liquid.map_or(0.0, |law| liquid::SKIN * law.support).max(for_grains)
    }
}

/// Adds the walls of the particles with some ranks to a list.
type FindWalls<'a> = dyn Fn(&Particles, Range<usize>, &mut Vec<Wall>) + Sync + 'a;

#[derive(Default)]
struct Block {
    /// In order of rank.
    walls: Vec<Wall>,
    /// The ranges in `walls` of the particles that are near a body, and their rows during a substep.
    near_bodies: Vec<Range<usize>>,
    held: Vec<[Vec4; 2]>,
    pairs: GrainPairs,
    neighbourhoods: Neighbourhoods,
    /// The joules in its grains, its drops and its walls, and the sums of the first two's strains.
    energies: [f32; 3],
    strains: [f32; 2],
}

#[derive(Default)]
pub struct Dynamics {
    pub particles: Particles,
    pub shears: Shears,
    blocks: Vec<Block>,
    /// For each block: the forces of its pairs, from its first rank to the last that they reach.
    forces: Vec<Vec<Vec4>>,
    /// For each rank, if there is liquid: see [`look_ahead`] and [`find_stresses`].
    ahead: Vec<Vec4>,
    stresses: Vec<Vec4>,
    /// For each thread.
    workspaces: Vec<(Candidates, PairScratch)>,
}

impl Dynamics {
    /// Each wall, with the place of its particle.
    pub fn walls(&mut self) -> impl Iterator<Item = (&mut Wall, Vec4)> {
        let (places, count) = (&self.particles.places, self.particles.blocks().len());
        let walls = self.blocks[..count].iter_mut().flat_map(|block| &mut block.walls);
        walls.map(|wall| {
            let place = places[wall.rank as usize];
            (wall, place)
        })
    }

    /// The walls of each particle that is near a body.
    pub fn walls_near_bodies(&self) -> impl Iterator<Item = &[Wall]> {
        let blocks = self.blocks[..self.particles.blocks().len()].iter();
        blocks.flat_map(|block| block.near_bodies.iter().map(|range| &block.walls[range.clone()]))
    }

    /// That of a drop when the forces were last found, in Pa.
    pub fn pressure(&self, rank: usize) -> f32 {
        self.stresses[rank].x / liquid::PRESSURE
    }

    /// Calls `correct` with each particle that may have crossed a hollow obstacle in the `seconds` since the
    /// search: where it was then, and its rows.
    pub fn each_stray(
        &mut self,
        seconds: f32,
        correct: &(dyn Fn(Vec3, &mut Vec4, &mut Vec4) + Sync),
    ) {
        let (size, ranges) = (self.particles.block_size(), self.particles.blocks());
        let Particles { places, motions, spare, .. } = &mut self.particles;
        let columns = &spare.columns();
        let jobs =
            places.chunks_mut(size).zip(motions.chunks_mut(size)).zip(&self.blocks).zip(ranges);
        parallel_for_each(true, jobs, |(((places, motions), block), ranks)| {
            for wall in block.walls.iter().filter(|wall| wall.clearance < f32::INFINITY) {
                let (from, at) =
                    (get(columns, wall.rank as usize), wall.rank as usize - ranks.start);
                if places[at].truncate().distance(from + wall.velocity * seconds) > wall.clearance {
                    correct(from, &mut places[at], &mut motions[at]);
                }
            }
        });
    }

    /// Visits the same as [`Self::walls`], for the particles that are near a body.
    #[inline]
    pub fn for_each_near_body(&mut self, mut visit: impl FnMut(&mut Wall, Vec4)) {
        for Block { walls, near_bodies, .. } in &mut self.blocks[..self.particles.blocks().len()] {
            for range in &*near_bodies {
                let place = self.particles.places[walls[range.start].rank as usize];
                walls[range.clone()].iter_mut().for_each(|wall| visit(wall, place));
            }
        }
    }

    /// Sorts the particles, and lists their neighbours and their walls.
    pub fn search(&mut self, cpu: Cpu, laws: &Laws, find_walls: &FindWalls) {
        self.particles.sort(laws.search_radius());
        let Self { particles, shears, blocks, workspaces, .. } = self;
        let (particles, shears) = (&*particles, &*shears);
        let jobs = first_n(blocks, particles.blocks().len()).iter_mut().zip(particles.blocks());
        parallel_for_each_with(true, workspaces, jobs, |workspace, (block, ranks)| {
            block.walls.clear();
            find_walls(particles, ranks.clone(), &mut block.walls);
            let each = block.walls.chunk_by(|a, b| a.rank == b.rank).scan(0, |end, walls| {
                Some((std::mem::replace(end, *end + walls.len())..*end, has_body(walls)))
            });
            refill(&mut block.near_bodies, each.filter(|own| own.1).map(|own| own.0));
            if let Some(law) = &laws.grains {
                vectorised!(cpu, simd => {
                    block.pairs.find(simd, (particles, law), ranks.clone(), workspace);
                    block.pairs.recall(simd, (particles, law), shears, &mut workspace.1);
                });
                for wall in &mut block.walls {
                    wall.shear = shears.on_wall(particles, wall.rank, wall.key);
                }
            }
            if let Some(law) = &laws.liquid {
                vectorised!(cpu, simd => block.neighbourhoods.find(simd, (particles, law), ranks, &mut workspace.0));
            }
        });
    }

    /// Keeps the shears for the next search.
    pub fn store_shears(&mut self) {
        let Self { particles, shears, blocks, .. } = self;
        shears.clear(particles.len());
        for Block { pairs, walls, .. } in &blocks[..particles.blocks().len()] {
            pairs.store(walls, shears);
        }
        let count = particles.len() as u32;
        refill(&mut particles.last_ranks, 0..count);
    }

    /// Finds the forces between the particles, which are to act for `h` seconds.
    pub fn find_forces(&mut self, cpu: Cpu, laws: &Laws, h: f32) {
        let Self { particles, blocks, forces, ahead, stresses, workspaces, .. } = self;
        let (particles, count, size) = (&*particles, particles.len(), particles.block_size());
        let forces = first_n(forces, particles.blocks().len());
        if let Some(law) = &laws.liquid {
            ahead.resize(particles.places.len(), Vec4::ZERO);
            let jobs = ahead.chunks_mut(size).zip((0..particles.places.len()).step_by(size));
            parallel_for_each(count > CHUNK, jobs, |(ahead, base)| {
                for (rank, row) in (base..).zip(ahead) {
                    *row = look_ahead(
                        law,
                        particles.places[rank],
                        particles.motions[rank],
                        particles.substances[rank],
                    );
                }
            });
        }
        stresses.resize(if laws.liquid.is_some() { ahead.len() } else { 0 }, Vec4::ZERO);
        let mut rows = stresses.chunks_mut(size);
        let jobs = blocks.iter_mut().zip(&mut *forces).zip(particles.blocks());
        parallel_for_each_with(
            true,
            workspaces,
            jobs.map(|job| (job, rows.next())),
            |(_, scratch), (((block, forces), ranks), rows)| {
                reserve_for(forces, FORCE_ROOM * ranks.len());
                reset(forces, laws.grains.map_or(ranks.end, |_| block.pairs.end) - ranks.start);
                (block.energies, block.strains) = Default::default();
                if let Some(law) = &laws.grains {
                    [block.energies[0], block.strains[0]] = vectorised!(cpu, simd => {
                        block.pairs.add_forces(simd, (particles, law), h, (forces, scratch))
                    });
                }
                if let Some((law, rows)) = laws.liquid.as_ref().zip(rows) {
                    let rows = &mut rows[..ranks.len()];
                    vectorised!(cpu, simd => block.neighbourhoods.sum_densities(simd, ahead, (rows, ranks.start)));
                    [block.energies[1], block.strains[1]] = find_stresses(
                        (particles, law),
                        &mut block.walls,
                        (rows, ranks.start),
                        forces,
                        h,
                    );
                }
            },
        );
        let Some(law) = &laws.liquid else { return };
        let rows = [&ahead[..], &particles.motions, stresses];
        let jobs = blocks.iter().zip(forces).zip((0..count).step_by(size));
        parallel_for_each(true, jobs, |((Block { neighbourhoods, .. }, forces), base)| {
            vectorised!(cpu, simd => match law.has_tension {
                true => neighbourhoods.add_forces::<_, true>(simd, law, rows, (forces, base)),
                false => neighbourhoods.add_forces::<_, false>(simd, law, rows, (forces, base)),
            });
        });
    }

    /// Applies the forces that were last found. The particles that are near no body then take a whole
    /// substep, and the rest take the first of the island's.
    pub fn advance(&mut self, [law, fine]: &[WallLaw; 2]) {
        let Self { particles, blocks, forces, .. } = self;
        let (h, size, ranges) = (law.h, particles.block_size(), particles.blocks());
        let Particles { places, motions, fields, substances, .. } = particles;
        let jobs = places.chunks_mut(size).zip(motions.chunks_mut(size)).zip(blocks).zip(ranges);
        parallel_for_each(true, jobs, |(((places, motions), block), ranks)| {
            let (base, motions) = (ranks.start, &mut motions[..ranks.len()]);
            let at = |walls: &[Wall]| walls[0].rank as usize - base;
            block.energies[2] = 0.0;
            for walls in block.walls.chunk_by_mut(|a, b| a.rank == b.rank) {
                let (at, law) = (at(walls), if has_body(walls) { fine } else { law });
                block.energies[2] +=
                    press(walls, law, [places[at], substances[base + at]], &mut motions[at]);
            }
            for (number, forces) in forces[..=base / size].iter().enumerate() {
                let own = forces.get(base - number * size..).unwrap_or_default();
                motions
                    .iter_mut()
                    .zip(own)
                    .for_each(|(motion, force)| *motion += force * (motion.w * h));
            }
            let own = block.near_bodies.iter().map(|range| at(&block.walls[range.clone()]));
            refill(&mut block.held, own.map(|at| [places[at], motions[at]]));

            motions.iter_mut().zip(ranks).for_each(|(motion, rank)| fall(motion, fields[rank], h));
            for walls in
                block.walls.chunk_by_mut(|a, b| a.rank == b.rank).filter(|own| !has_body(own))
            {
                let at = at(walls);
                hold(walls, places[at], &mut motions[at], h);
            }
            places.iter_mut().zip(&*motions).for_each(|(place, &motion)| drift(place, motion, h));

            for (range, &[mut place, mut motion]) in block.near_bodies.iter().zip(&block.held) {
                let walls = &mut block.walls[range.clone()];
                let at = at(walls);
                fall(&mut motion, fields[base + at], fine.h);
                hold(walls, place, &mut motion, fine.h);
                drift(&mut place, motion, fine.h);
                (places[at], motions[at]) = (place, motion);
            }
        });
    }

    /// Takes the particles that are near a body through one more of the island's substeps.
    pub fn advance_near_bodies(&mut self, law: &WallLaw) {
        let blocks = &mut self.blocks[..self.particles.blocks().len()];
        let Particles { places, motions, fields, substances, .. } = &mut self.particles;
        for Block { walls, near_bodies, .. } in blocks {
            for range in &*near_bodies {
                let (rank, walls) = (walls[range.start].rank as usize, &mut walls[range.clone()]);
                press(walls, law, [places[rank], substances[rank]], &mut motions[rank]);
                fall(&mut motions[rank], fields[rank], law.h);
                hold(walls, places[rank], &mut motions[rank], law.h);
                drift(&mut places[rank], motions[rank], law.h);
            }
        }
    }

    /// The joules in all the contacts and the liquid, and the sums of the grains' and the drops' strains.
    pub fn stored(&self) -> (f32, [f32; 2]) {
        let blocks = &self.blocks[..self.particles.blocks().len()];
        let strains = [0, 1].map(|kind| blocks.iter().map(|block| block.strains[kind]).sum());
        (blocks.iter().flat_map(|block| block.energies).sum(), strains)
    }
}

#[inline]
fn fall(motion: &mut Vec4, field: Vec4, h: f32) {
    *motion = ((*motion + field * h) / (1.0 + field.w * h)).with_w(motion.w);
}

#[inline]
fn drift(place: &mut Vec4, motion: Vec4, h: f32) {
    *place += motion * Vec4::new(h, h, h, 0.0);
}
