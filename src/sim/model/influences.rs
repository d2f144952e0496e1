//! The nodes that act on particles: forces, colliders, springs, pins, bounds, flocks and mud.

use std::sync::Arc;

use super::groups::Recipe;
use super::schedule::Schedule;
use super::shapes::Place;
use super::signal::{Driven, Signals};
use super::targeted::Targets;
use crate::geometry::Side;
use crate::scene::kinds::{
    Attraction, Charge, Drag, Flock, FormulaForce, Goal, Gravity, Leaving, LennardJones, Mud,
    Obstacle, Pin, Sink, SpringLink, Turbulence, Vortex, Wind, Wires,
};
use crate::scene::{Dialect, Formula, Node, NodeId};

#[derive(Debug)]
pub struct SpringsModel {
    pub node: NodeId,
    /// The groups at the two ends.
    pub ends: [usize; 2],
    pub links: Vec<SpringLink>,
}

#[derive(Debug)]
pub struct PinModel {
    pub recipe: Recipe,
    pub pin: Pin,
    pub group: usize,
    pub frame: Option<usize>,
    pub schedule: Schedule,
}

#[derive(Debug)]
pub struct BoundsModel {
    pub place: Place,
    pub action: Leaving,
}

#[derive(Debug)]
pub struct FlockModel {
    pub flock: Driven<Flock>,
    pub groups: Vec<usize>,
    pub bounds: Option<Place>,
}

#[derive(Debug)]
pub struct MudModel {
    pub mud: Driven<Mud>,
    pub groups: Vec<usize>,
}

#[derive(Debug)]
pub enum Force {
    Gravity(Driven<Gravity>),
    Drag(Driven<Drag>),
    Wind(Driven<Wind>),
    Vortex(Driven<Vortex>),
    Turbulence(Driven<Turbulence>),
    Goal(Driven<Goal>),
    Formula(Driven<FormulaForce>, Arc<Formula>, NodeId),
    Charge(Driven<Charge>),
}

/// A force between each two particles of some groups.
#[derive(Debug)]
pub enum PairLaw {
    Gravity(Driven<Attraction>),
    /// Between all that have a charge, with this softening in metres.
    Coulomb(f32),
    LennardJones(Driven<LennardJones>),
}

impl Force {
    /// The force and its targets, if the node is one.
    pub fn new(node: &Node, signals: &Signals) -> Option<(Self, Wires)> {
        let formula = |force: Driven<FormulaForce>| {
            let formula = Formula::parse(&force.base.formula.0, &Dialect::FORCE).ok()?;
            Some(Self::Formula(force, formula.into(), node.id))
        };
        let force = None
            .or_else(|| signals.drive(node).and_then(formula))
            .or_else(|| signals.drive(node).map(Self::Charge))
            .or_else(|| signals.drive(node).map(Self::Gravity))
            .or_else(|| signals.drive(node).map(Self::Drag))
            .or_else(|| signals.drive(node).map(Self::Wind))
            .or_else(|| signals.drive(node).map(Self::Vortex))
            .or_else(|| signals.drive(node).map(Self::Turbulence))
            .or_else(|| signals.drive(node).map(Self::Goal))?;
        // Every force is declared with its targets first.
        Some((force, node.values[0].wired().into()))
    }

    pub fn schedule(&self) -> Schedule {
        match self {
            Self::Gravity(force) => force.schedule,
            Self::Drag(force) => force.schedule,
            Self::Wind(force) => force.schedule,
            Self::Vortex(force) => force.schedule,
            Self::Turbulence(force) => force.schedule,
            Self::Goal(force) => force.schedule,
            Self::Formula(force, ..) => force.schedule,
            Self::Charge(force) => force.schedule,
        }
    }
}

#[derive(Debug)]
pub enum Role {
    Obstacle(Driven<Obstacle>),
    Sink(Driven<Sink>),
}

/// An obstacle or a sink. Colliders are static or kinematic: no particle can push one.
#[derive(Debug)]
pub struct Collider {
    pub node: NodeId,
    pub place: Place,
    pub role: Role,
    pub targets: Targets,
    pub side: Side,
    /// Metres that it extends beyond its shape.
    pub reach: f64,
    /// The group and birth number of the particle that carries it, which it cannot hit.
    pub carrier: Option<(usize, u64)>,
}

impl Collider {
    /// False for an obstacle that is only drawn, and for a sink that only pulls.
    pub fn is_tangible(&self) -> bool {
        match &self.role {
            Role::Obstacle(_) => self.place.shape.has_area(),
            Role::Sink(sink) => sink.base.absorbs,
        }
    }
}
