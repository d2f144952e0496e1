//! Sand and water, which together are *bulk* matter. Their particles are *grains* and *drops*.
//!
//! Both move by explicit forces in short substeps, over one sorted list of particles. They meet all else
//! as *walls*. Those of rigid and deformable bodies take the reaction in each substep of the island.

mod dynamics;
mod exchange;
mod grains;
mod kernel;
mod liquid;
mod movers;
mod obstacles;
mod pace;
mod particles;
mod rows;
mod seals;
mod shears;
mod solver;
mod spacing;
mod springs;
mod surroundings;
mod tuning;
mod wall_pressure;
mod walls;

pub use solver::BulkSolver;
