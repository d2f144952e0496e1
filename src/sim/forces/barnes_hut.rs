//! The Barnes-Hut octree, which lets a distant cluster of bodies pull as one.

use std::ops::Range;

use glam::{DVec3, Vec3};

use crate::geometry::{Aabb, morton_order};
use crate::sim::math::refill;

/// A cell with at most this many bodies is not divided.
const LEAF: usize = 8;

/// A position, and a mass in kilograms.
pub type PointMass = (Vec3, f32);

struct Cell {
    bodies: Range<usize>,
    /// Its centre of mass, and its mass.
    whole: PointMass,
    /// It counts as one body from beyond this squared distance.
    far_squared: f32,
    /// The cell after its children. It is the very next one if it has none.
    after: usize,
}

#[derive(Default)]
pub struct Octree {
    /// Along a Morton curve, so that each cell's bodies are together.
    pub bodies: Vec<PointMass>,
    /// The Morton code of each of those, and its index in the list that was given.
    pub order: Vec<(u64, usize)>,
    /// Runs of bodies that are near enough each other to share a list of sources.
    pub batches: Vec<Range<usize>>,
    /// In depth-first order.
    cells: Vec<Cell>,
}

impl Octree {
    /// `opening` is the angle in radians under which a cell counts as one body. A batch has at most
    /// `batch_size` bodies, unless they share a point.
    pub fn rebuild(&mut self, bodies: &[PointMass], opening: f32, batch_size: usize) {
        morton_order(bodies.iter().map(|body| body.0), &mut self.order);
        refill(&mut self.bodies, self.order.iter().map(|&(_, index)| bodies[index]));
        self.cells.clear();
        self.divide(0..bodies.len(), opening);
        self.batches.clear();
        let mut index = 0;
        while let Some(cell) = self.cells.get(index) {
            let whole = cell.bodies.len() <= batch_size || cell.after == index + 1;
            self.batches.extend(whole.then(|| cell.bodies.clone()));
            index = if whole { cell.after } else { index + 1 };
        }
    }

    /// Adds the cell that holds these bodies. Returns its bounds, its mass, and Σ mass·position.
    fn divide(&mut self, bodies: Range<usize>, opening: f32) -> (Aabb, f64, DVec3) {
        let index = self.cells.len();
        self.cells.push(Cell {
            bodies: bodies.clone(),
            whole: (Vec3::ZERO, 0.0),
            far_squared: 0.0,
            after: 0,
        });
        let (mut bounds, mut mass, mut moment) = (Aabb::EMPTY, 0.0, DVec3::ZERO);
        let mut include = |part: (Aabb, f64, DVec3)| {
            (bounds, mass, moment) = (bounds.union(part.0), mass + part.1, moment + part.2)
        };
        match (self.order[bodies.start].0 ^ self.order[bodies.end - 1].0)
            .checked_ilog2()
            .filter(|_| bodies.len() > LEAF)
        {
            Some(highest_difference) => {
                let (shift, mut start) = (highest_difference / 3 * 3, bodies.start);
                while start < bodies.end {
                    let end = start
                        + self.order[start..bodies.end].partition_point(|(code, _)| {
                            code >> shift == self.order[start].0 >> shift
                        });
                    include(self.divide(start..end, opening));
                    start = end;
                }
            }
            None => {
                for &(position, mass) in &self.bodies[bodies.clone()] {
                    include((
                        Aabb::of([position.into()]),
                        mass.into(),
                        position.as_dvec3() * f64::from(mass),
                    ));
                }
            }
        }
        let centre = if mass > 0.0 { moment / mass } else { bounds.centre() };
        // Barnes's criterion of 1994, which allows for a centre of mass that is off to one side.
        let far = (bounds.size().max_element() / f64::from(opening)
            + centre.distance(bounds.centre())) as f32;
        self.cells[index] = Cell {
            bodies,
            whole: (centre.as_vec3(), mass as f32),
            far_squared: far * far,
            after: self.cells.len(),
        };
        (bounds, mass, moment)
    }

    /// Lists what pulls on a batch: its own bodies, and then other bodies and whole cells.
    pub fn find_sources(&self, batch: Range<usize>, sources: &mut Vec<PointMass>) {
        sources.clear();
        sources.extend(&self.bodies[batch.clone()]);
        let (low, high) = sources
            .iter()
            .fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), body: &PointMass| {
                (low.min(body.0), high.max(body.0))
            });
        let mut index = 0;
        while let Some(cell) = self.cells.get(index) {
            let apart = cell.bodies.end <= batch.start || batch.end <= cell.bodies.start;
            if apart
                && cell.whole.0.distance_squared(cell.whole.0.max(low).min(high)) > cell.far_squared
            {
                sources.push(cell.whole);
            } else if apart && cell.after == index + 1 {
                sources.extend(&self.bodies[cell.bodies.clone()]);
            } else if cell.bodies != batch {
                index += 1;
                continue;
            }
            index = cell.after;
        }
    }
}
