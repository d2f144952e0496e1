//! The edits behind the editor's tools. Each turns a wish into changes of the graph, and knows
//! nothing of the pointer or the panels.

mod draft;
pub mod keys;
pub mod measuring;
mod moment;
pub mod organise;
pub mod parenting;
mod placement;
mod spot;
pub mod start;
pub mod templates;
mod things;
mod ties;

pub use draft::{Draft, tidy, tidy_number};
pub use moment::Moment;
pub use placement::{Motion, Placement, can_move, joints_at};
pub use spot::{On, Spot, facing};
pub use things::{Setting, Thing, camera_of};
pub use ties::Tie;
