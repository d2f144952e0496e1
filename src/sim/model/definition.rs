//! The compiled form of a scene, and the questions that a step asks of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::frames::FrameModel;
use super::groups::{GroupModel, Origin};
use super::influences::{
    BoundsModel, Collider, FlockModel, Force, MudModel, PairLaw, PinModel, SpringsModel,
};
use super::shapes::{Meshes, Place};
use super::targeted::{Targeted, Targets};
use super::ties::TieModel;
use crate::geometry::Shape;
use crate::scene::kinds::{Leaving, Mud, Settings, Trigger, Wire, Wires};
use crate::scene::{Declared, NodeId, Scene};

/// Something that keeps a node from working, in words that say what to do.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub node: NodeId,
    pub message: String,
}

/// All that stays the same from step to step. Nodes that are muted or cannot work are left out.
#[derive(Debug, Default)]
pub struct Model {
    pub scene: Arc<Scene>,
    pub settings: Settings,
    pub problems: Vec<Problem>,
    pub meshes: Arc<Meshes>,
    pub shapes: BTreeMap<NodeId, Shape>,
    /// The index of each frame and each group in its list.
    pub(super) frame_indices: BTreeMap<NodeId, usize>,
    pub(super) group_indices: BTreeMap<NodeId, usize>,
    /// Each after its parent.
    pub frames: Vec<FrameModel>,
    /// In the order of the scene.
    pub groups: Vec<GroupModel>,
    /// At most how many points its bodies have in all.
    pub(super) body_points: usize,
    /// How many of them are balls or rigid bodies.
    pub rigid_count: usize,
    /// Whether any is sand or water.
    pub has_bulk: bool,
    pub springs: Targeted<SpringsModel>,
    pub colliders: Vec<Collider>,
    /// The indices of the colliders that are sinks.
    pub sinks: Targeted<usize>,
    pub props: Vec<(NodeId, Place)>,
    pub flocks: Targeted<FlockModel>,
    pub muds: Targeted<MudModel>,
    pub pins: Vec<PinModel>,
    pub ties: Targeted<TieModel>,
    pub bounds: Targeted<BoundsModel>,
    pub forces: Targeted<Force>,
    /// Each with the loose groups and the rigid bodies that it joins.
    pub pair_forces: Targeted<(PairLaw, Vec<usize>)>,
    pub couplings: Vec<Coupling>,
    /// For each group: the index of its coupling.
    pub(super) coupling_indices: Vec<usize>,
    /// For each group: whether attraction and mud act on it. They do not if springs hang it from a
    /// rope, a cloth or a soft body on constraints.
    pub feels_crowds: Vec<bool>,
    /// Indices of the groups, each after the one that triggers it.
    pub birth_order: Vec<usize>,
    /// For each group: whether a source bursts wherever one of its particles hits something.
    pub hit_triggers: Vec<bool>,
}

/// Groups that springs, ties, attraction or mud join for the whole run, or all the sand and water.
/// All its particles have one solver.
#[derive(Debug)]
pub struct Coupling {
    /// In rising order.
    pub groups: Vec<usize>,
    /// Whether it runs on constraints, which it does if it has a tie or a rigid body, or if any
    /// other body asks to.
    pub constrained: bool,
    /// False for a lone group whose particles do not affect each other.
    pub coupled: bool,
}

impl Model {
    pub fn group_of(&self, node: NodeId) -> Option<usize> {
        self.group_indices.get(&node).copied()
    }

    /// A muted frame is no frame.
    pub fn frame_of(&self, wire: Wire) -> Option<usize> {
        self.frame_indices.get(&wire?).copied()
    }

    pub fn name(&self, node: NodeId) -> &str {
        self.scene.node(node).map_or("", |node| &node.name)
    }

    pub(super) fn targets(&self, wires: &Wires) -> Targets {
        let wired = wires.iter().filter_map(|&id| self.group_of(id));
        if wires.is_empty() { Targets::default() } else { wired.collect() }
    }

    /// The groups among these targets that are not bodies.
    pub fn loose(&self, wires: &Wires) -> Vec<usize> {
        let mut groups = self.targets(wires).among(self.groups.len());
        groups.retain(|&group| self.groups[group].is_loose());
        groups
    }

    pub fn is_flocking(&self, group: usize) -> bool {
        self.flocks.on(group).next().is_some()
    }

    pub fn mud_of(&self, group: usize) -> Option<&Mud> {
        self.muds.on(group).next().map(|mud| &mud.mud.base)
    }

    /// Whether bounds may move a particle of the group elsewhere, and let it live on there.
    pub fn teleports(&self, group: usize) -> bool {
        self.bounds.on(group).any(|bounds| bounds.action != Leaving::Remove)
    }

    /// Each problem, after the name of its node.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.problems
            .iter()
            .map(|problem| format!("`{}` is skipped: {}", self.name(problem.node), problem.message))
    }

    /// How many nodes of a kind the scene has in use.
    pub fn count<T: Declared>(&self) -> usize {
        self.scene
            .active::<T>()
            .filter(|(node, _)| self.problems.iter().all(|problem| problem.node != node.id))
            .count()
    }

    /// A length of time, rounded to whole steps.
    pub fn steps_in(&self, seconds: f64) -> i64 {
        (seconds / self.settings.step).round() as i64
    }

    /// The group whose events set off this source, and which of its events.
    pub fn trigger(&self, origin: &Origin) -> Option<(usize, Trigger)> {
        let Origin::Source(source, _) = origin else { return None };
        Some((self.group_of(source.base.trigger?)?, source.base.on))
    }

    pub fn coupling_of(&self, group: usize) -> &Coupling {
        &self.couplings[self.coupling_indices[group]]
    }

    /// Whether the group is a body that collides with itself, and with others that do.
    pub fn collides(&self, group: usize) -> bool {
        self.groups[group].body().is_some_and(|(_, collides)| collides)
            && self.is_constrained(group)
    }

    /// Whether the group is a rope or a surface that loose particles bounce off. A solid meets
    /// them as a volume instead.
    pub fn catches(&self, group: usize) -> bool {
        self.groups[group].catches() && !self.groups[group].is_solid()
    }

    /// Whether the group runs on constraints, rather than on the chosen integrator.
    pub fn is_constrained(&self, group: usize) -> bool {
        self.coupling_of(group).constrained
    }

    /// Whether the group is mud or is coupled to some, and so runs on symplectic Euler.
    pub fn runs_as_mud(&self, group: usize) -> bool {
        let Coupling { groups, constrained, .. } = self.coupling_of(group);
        !constrained && groups.iter().any(|&other| self.mud_of(other).is_some())
    }
}
