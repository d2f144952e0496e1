//! Compiles a scene and its meshes into a [`Model`]: all that a step reads and never changes.

mod bulk;
mod bulk_groups;
mod cloth;
mod colouring;
mod compile;
mod coupling;
mod curve;
mod definition;
mod frames;
mod groups;
mod influences;
mod integral;
mod lattice;
mod material;
mod resolution;
mod rigid;
mod rope;
mod schedule;
mod shapes;
mod sheet;
mod signal;
mod soft_body;
mod solid;
mod targeted;
mod tie_checks;
mod ties;
mod topology;

pub use bulk::Bulk;
pub use colouring::{Batch, Constraint, SlotIndices};
pub use curve::Curve;
pub use definition::{Coupling, Model, Problem};
pub use frames::FrameModel;
pub use groups::{GroupModel, Origin, lattice_size};
pub use influences::{
    BoundsModel, Collider, FlockModel, Force, PairLaw, PinModel, Role, SpringsModel,
};
pub use lattice::{Embedded, Lattice};
pub use material::{Material, Spring};
pub use resolution::{LOOKAHEAD, Resolution};
pub use rigid::{RigidForm, RigidMaterial};
pub use schedule::Schedule;
pub use shapes::{MeshFiles, Meshes, Place, build_shape};
pub use sheet::{Bend, Membrane};
pub use signal::{Driven, Signals};
pub use soft_body::enclosed_volume;
pub use ties::{TieKind, TieModel};
pub use topology::{Form, Topology, sides};
