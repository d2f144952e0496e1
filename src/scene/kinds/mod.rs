//! Every kind of node, and its fields.

/// Declares a node that acts only between two times.
macro_rules! timed {
    (#[doc = $help:literal] $Name:ident $(as $name:literal)? $(makes $socket:ident)? { $($own:tt)* }) => {
        node! {
            #[doc = $help] $Name $(as $name)? $(makes $socket)? {
                $($own)*
                /// When it begins to act, to the nearest step. At 0 it acts in the pre-roll too.
                start: f32 = 0.0, Parameter, unit("s"), at_least(0.0), undriven();
                /// When it stops, or 0 for never.
                stop: f32 = 0.0, Parameter, unit("s"), at_least(0.0), undriven();
            }
        }
    };
}

mod annotations;
mod bodies;
mod contact;
mod crowds;
mod forces;
mod frame;
mod lesson;
mod matter;
mod particles;
mod plot;
mod probe;
mod rigid;
mod settings;
mod shapes;
mod signals;
mod stage;

use glam::{Vec3, vec3};

pub use annotations::*;
pub use bodies::*;
pub use contact::*;
pub use crowds::*;
pub use forces::*;
pub use frame::*;
pub use lesson::*;
pub use matter::*;
pub use particles::*;
pub use plot::*;
pub use probe::*;
pub use rigid::*;
pub use settings::*;
pub use shapes::*;
pub use signals::*;
pub use stage::*;

pub(crate) use super::declare::{Colour, FormulaText, Level, Wire, Wires};
use super::{Declared, Dialect, Kind, Rows, Socket};

type Category = (&'static str, &'static [fn() -> &'static Kind]);

/// The kinds under the headings of the menu and of the manual.
pub(crate) const CATEGORIES: &[Category] = &[
    ("Particles", &[Source::kind, Fill::kind, Particles::kind]),
    ("Bodies", &[Ball::kind, RigidBody::kind, Rope::kind, Cloth::kind, SoftBody::kind]),
    ("Ties", &[Link::kind, Joint::kind, Springs::kind, Pin::kind]),
    ("Sand and water", &[Sand::kind, Water::kind]),
    ("Crowds", &[Flock::kind, Mud::kind]),
    ("Contact", &[Obstacle::kind, Sink::kind, Bounds::kind]),
    (
        "Forces",
        &[
            Gravity::kind,
            Drag::kind,
            Wind::kind,
            Vortex::kind,
            Turbulence::kind,
            Attraction::kind,
            Goal::kind,
            FormulaForce::kind,
            Charge::kind,
            LennardJones::kind,
        ],
    ),
    (
        "Shapes",
        &[
            Point::kind,
            Line::kind,
            Circle::kind,
            Triangle::kind,
            Plane::kind,
            Cuboid::kind,
            Sphere::kind,
            Cylinder::kind,
            Cone::kind,
            Capsule::kind,
            Wedge::kind,
            Tube::kind,
            Ring::kind,
            Cup::kind,
            Bowl::kind,
            TriangleMesh::kind,
        ],
    ),
    (
        "Motion",
        &[
            Frame::kind,
            Constant::kind,
            Ramp::kind,
            Wave::kind,
            Keyframes::kind,
            Noise::kind,
            Expression::kind,
        ],
    ),
    ("Stage", &[Look::kind, Camera::kind, Light::kind, Prop::kind, Sequence::kind]),
    (
        "Measuring",
        &[Probe::kind, Plot::kind, Theory::kind, Tracer::kind, Ruler::kind, Protractor::kind],
    ),
    ("Lessons", &[Lesson::kind, Slider::kind]),
    ("Graph", &[NodeGroup::kind, Note::kind]),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Kind> {
    CATEGORIES.iter().flat_map(|(_, kinds)| kinds.iter().map(|kind| kind()))
}

/// The kind called `name`, or a message that suggests one.
pub(crate) fn named(name: &str) -> Result<&'static Kind, String> {
    all()
        .find(|kind| kind.name == name)
        .ok_or_else(|| super::unknown("kind of node", name, all().map(|kind| kind.name)))
}

/// No position or size is larger than this, in metres.
const FAR: f32 = 1e14;

/// A seed is never a cell of a table, so it may be larger than other counts.
const MAX_SEED: f32 = 4e9;
