//! Everything that is coupled: the islands of a step, the constraint solver for rope, cloth, soft
//! and rigid bodies, and the passes that resolve what is still crossing at the end of the step.

mod bulk;
mod columns;
mod constraints;
mod contact_constraint;
mod crowds;
mod dispatch;
mod faces;
mod formulas;
mod heavy_particles;
mod impact_zones;
mod islands;
mod network;
mod particle_cloth;
mod partition;
mod plate;
mod reach;
mod rigid;
mod self_collision;
mod skin;
mod solid;
mod start_positions;
mod substeps;
mod tether;
mod volumes;
mod watch;
mod xpbd;

pub use dispatch::IslandSolvers;
pub use impact_zones::ImpactZones;
pub use islands::Islands;
pub use particle_cloth::ParticleCloth;
pub use start_positions::StartPositions;
