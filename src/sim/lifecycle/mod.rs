//! Births, deaths and tearing: the changes to what there is, after everything has moved.

mod deaths;
mod emission;
mod tearing;
mod turnover;

pub use tearing::tear_bodies;
pub use turnover::Lifecycle;
