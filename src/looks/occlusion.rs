//! How much of the sky each particle of a group loses to its neighbours.

use glam::Vec3;
use rayon::prelude::*;

use crate::geometry::Grid;
use crate::sim::Group;

/// Neighbours count out to this many widths.
const REACH: f32 = 1.8;

/// The sum of the neighbours' weights for a particle on a level heap, and for one that is buried.
const EXPOSED: f32 = 1.2;
const BURIED: f32 = 4.5;

/// For each particle of this `width`: 0 in the open, and 1 when it is buried.
pub fn occlusion(group: &Group, width: f32) -> Vec<f32> {
    let (mut grid, reach) = (Grid::default(), REACH * width);
    grid.rebuild(group.position_columns(), reach);
    let sorted = Vec::from_iter(grid.order.iter().map(|&index| group.position(index as usize)));
    let of_rank = |&rank: &u32| {
        let (rank, mut sum) = (rank as usize, 0.0);
        // Those that are nearer, and those that are above, hide more.
        let weight = |&other: &Vec3| {
            let offset = (other - sorted[rank]) / reach;
            (1.0 - offset.length_squared()).max(0.0) * (0.45 + 0.5 * offset.y)
        };
        grid.around(rank..rank + 1, |row| sum += sorted[row].iter().map(weight).sum::<f32>());
        ((sum - EXPOSED) / (BURIED - EXPOSED)).clamp(0.0, 1.0)
    };
    grid.ranks.par_iter().with_min_len(1024).map(of_rank).collect()
}
