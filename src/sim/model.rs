//! Compiles a scene and its assets into the form that a step reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::contact::{Collider, Role};
use super::crowd::{FlockModel, MudModel};
use super::forces::Force;
use super::frames::FrameModel;
use super::islands::{self, Island};
use super::limits::MAX_SIGNAL_COST;
use super::ride::RideModel;
use super::shapes;
use super::signal::{Driven, Signals};
use crate::geometry::{Mesh, Shape};
use crate::scene::kinds::*;
use crate::scene::{Class, Declared, Node, NodeId, Scene, Socket};

/// Something that keeps a node from working, in words that say what to do.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub node: NodeId,
    pub message: String,
}

/// A shape in a frame.
#[derive(Clone, Debug)]
pub struct Place {
    pub shape: Shape,
    pub frame: Option<usize>,
}

/// The groups that a node acts on. `None` is all of them.
#[derive(Clone, Debug, Default)]
pub struct Targets(Option<Vec<usize>>);

impl Targets {
    #[inline]
    pub fn includes(&self, group: usize) -> bool {
        self.0.as_ref().is_none_or(|groups| groups.contains(&group))
    }
}

/// The node whose state this is, and the shapes and the frame that the state was built from.
#[derive(Debug)]
pub struct Recipe(Vec<Arc<Node>>);

impl Recipe {
    pub fn node(&self) -> &Arc<Node> {
        &self.0[0]
    }

    /// Whether state that was built by one serves for the other.
    pub fn matches(&self, other: &Self) -> bool {
        let placing = |node: &Node| {
            node.read::<Frame>().map(|frame| [frame.translate, frame.rotate, frame.scale])
        };
        let same = |(a, b): (&Arc<Node>, &Arc<Node>)| {
            Arc::ptr_eq(a, b)
                || (a.id == b.id && a.agrees_with(b, Class::Structural) && placing(a) == placing(b))
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(same)
    }
}

/// Where a group's particles come from.
#[derive(Debug)]
pub enum Origin {
    Source(Driven<Source>, Place),
    Fill(Fill, Place),
    List(Particles),
    Rope(Driven<Rope>),
    /// With its mesh, unless it is a grid.
    Cloth(Driven<Cloth>, Option<Arc<Mesh>>),
    Soft(Driven<SoftBody>, Arc<Mesh>),
}

#[derive(Debug)]
pub struct GroupModel {
    pub recipe: Recipe,
    pub origin: Origin,
}

impl GroupModel {
    pub fn is_body(&self) -> bool {
        self.body().is_some()
    }

    /// For a rope, a cloth or a soft body: its solver, and whether it collides with bodies.
    pub fn body(&self) -> Option<(Solver, bool)> {
        match &self.origin {
            Origin::Rope(rope) => Some((rope.base.solver, rope.base.collides)),
            Origin::Cloth(cloth, _) => Some((cloth.base.solver, cloth.base.collides)),
            Origin::Soft(body, _) => Some((body.base.solver, false)),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct SpringsModel {
    pub node: NodeId,
    /// The groups at the two ends.
    pub ends: [usize; 2],
    pub links: Vec<Link>,
}

#[derive(Debug)]
pub struct PinModel {
    pub recipe: Recipe,
    pub pin: Pin,
    pub group: usize,
    pub frame: Option<usize>,
}

#[derive(Debug)]
pub struct BoundsModel {
    pub place: Place,
    pub targets: Targets,
    pub action: Leaving,
}

/// All that stays the same from step to step. Nodes that are muted or cannot work are left out.
#[derive(Debug, Default)]
pub struct Model {
    pub scene: Arc<Scene>,
    pub settings: Settings,
    pub problems: Vec<Problem>,
    pub shapes: BTreeMap<NodeId, Shape>,
    /// Each after its parent.
    pub frames: Vec<FrameModel>,
    /// In the order of the scene.
    pub groups: Vec<GroupModel>,
    pub springs: Vec<SpringsModel>,
    pub colliders: Vec<Collider>,
    pub flocks: Vec<FlockModel>,
    pub muds: Vec<MudModel>,
    pub(super) rides: Vec<RideModel>,
    pub(super) pins: Vec<PinModel>,
    pub(super) bounds: Vec<BoundsModel>,
    pub(super) forces: Vec<(Force, Targets)>,
    pub(super) attractions: Vec<(Driven<Attraction>, Targets)>,
    pub(super) islands: Vec<Island>,
    /// Indices of the groups, each after the one that triggers it.
    pub(super) birth_order: Vec<usize>,
}

impl Model {
    /// Meshes whose nodes are as they were in `previous` are not read again.
    pub fn new(scene: Arc<Scene>, previous: Option<&Self>) -> Self {
        let mut model =
            Self { scene: scene.clone(), settings: scene.settings(), ..Self::default() };
        let signals = Signals::new(&scene);
        for &node in &signals.tangled {
            let message = format!("it depends on more than the limit of {MAX_SIGNAL_COST} signals");
            model.problems.push(Problem { node, message });
        }
        let ordered = scene.in_dependency_order();
        // Each pass needs what the ones before it found.
        model
            .pass(ordered.iter().copied(), |model, node| model.add_place(node, &signals, previous));
        model.pass(scene.nodes(), |model, node| model.add_group(node, &signals));
        model.pass(scene.nodes(), |model, node| model.add_influence(node, &signals));
        model.birth_order = ordered.iter().filter_map(|node| model.group_of(node.id)).collect();
        model.islands = islands::find(&model);
        model
    }

    pub fn group_of(&self, node: NodeId) -> Option<usize> {
        self.groups.iter().position(|group| group.recipe.node().id == node)
    }

    /// A muted frame is no frame.
    pub fn frame_of(&self, wire: Wire) -> Option<usize> {
        let node = wire?;
        self.frames.iter().rposition(|frame| frame.node == node)
    }

    fn pass<'a>(
        &mut self,
        nodes: impl IntoIterator<Item = &'a Arc<Node>>,
        add: impl Fn(&mut Self, &Arc<Node>) -> Result<(), String>,
    ) {
        for node in nodes.into_iter().filter(|node| !node.muted) {
            if let Err(message) = add(self, node) {
                self.problems.push(Problem { node: node.id, message });
            }
        }
    }

    fn add_place(
        &mut self,
        node: &Arc<Node>,
        signals: &Signals,
        previous: Option<&Self>,
    ) -> Result<(), String> {
        let unchanged =
            |old: &&Self| old.scene.node(node.id).is_some_and(|old| old.values == node.values);
        let kept = previous
            .filter(|_| node.is::<MeshFile>())
            .filter(unchanged)
            .and_then(|old| old.shapes.get(&node.id));
        if let Some(shape) = kept.cloned().map(Ok).or_else(|| shapes::build(node)) {
            self.shapes.insert(node.id, shape?);
        } else if let Some(frame) = signals.drive::<Frame>(node) {
            let parent = self.frame_of(frame.base.parent).map(|index| (index, &self.frames[index]));
            self.frames.push(FrameModel::new(node.id, &frame, parent));
        }
        Ok(())
    }

    fn add_group(&mut self, node: &Arc<Node>, signals: &Signals) -> Result<(), String> {
        let bounded = |place: Place| match place.shape.bounds() {
            Some(_) => Ok(place),
            None => Err("a plane has no end: wire a circle or a box to it instead"),
        };
        let origin = if let Some(source) = signals.drive::<Source>(node) {
            let place = bounded(self.place(source.base.shape, source.base.frame)?)?;
            Origin::Source(source, place)
        } else if let Some(fill) = node.read::<Fill>() {
            let place = bounded(self.place(fill.shape, fill.frame)?)?;
            super::population::check_fill(&fill, &place.shape, self.settings.particle_limit)?;
            Origin::Fill(fill, place)
        } else if let Some(list) = node.read() {
            Origin::List(list)
        } else if let Some(rope) = signals.drive::<Rope>(node) {
            if rope.base.path().all(|point| point == rope.base.from) && rope.base.length == 0.0 {
                return Err("it has no length: move its ends apart".into());
            }
            Origin::Rope(rope)
        } else if let Some(cloth) = signals.drive::<Cloth>(node) {
            let mesh = cloth.base.shape.map(|_| self.mesh(cloth.base.shape)).transpose()?;
            if mesh.is_none() && cloth.base.across.cross(cloth.base.along).length() < 1e-12 {
                return Err("it has no area: point `across` and `along` different ways".into());
            }
            Origin::Cloth(cloth, mesh)
        } else if let Some(body) = signals.drive::<SoftBody>(node) {
            let mesh = self.mesh(body.base.shape)?;
            super::bodies::check_soft_body(&body.base, &mesh)?;
            Origin::Soft(body, mesh)
        } else {
            return Ok(());
        };
        self.groups.push(GroupModel { recipe: self.recipe(node), origin });
        Ok(())
    }

    fn add_influence(&mut self, node: &Arc<Node>, signals: &Signals) -> Result<(), String> {
        if let Some(obstacle) = signals.drive::<Obstacle>(node) {
            let place = self.place(obstacle.base.shape, obstacle.base.frame)?;
            self.colliders.push(Collider::new(
                self,
                node.id,
                place,
                Targets::default(),
                Role::Obstacle(obstacle),
            ));
        } else if let Some(sink) = signals.drive::<Sink>(node) {
            let (place, targets) =
                (self.place(sink.base.shape, sink.base.frame)?, self.targets(&sink.base.targets));
            self.colliders.push(Collider::new(self, node.id, place, targets, Role::Sink(sink)));
        } else if let Some(Bounds { shape, frame, targets, action }) = node.read() {
            let place = self.enclosure(shape, frame)?;
            self.bounds.push(BoundsModel { place, targets: self.targets(&targets), action });
        } else if let Some(Springs { from, to, links, .. }) = node.read() {
            let ends = [self.particles(from)?, self.particles(to.or(from))?];
            for link in links.iter() {
                self.check_point(ends[0], link.a).and(self.check_point(ends[1], link.b))?;
            }
            self.springs.push(SpringsModel { node: node.id, ends, links: links.iter().collect() });
        } else if let Some(pin) = node.read::<Pin>() {
            if pin.points == Points::Inside {
                self.place(pin.region, None)?;
            }
            let (group, frame) = (self.particles(pin.target)?, self.frame_of(pin.frame));
            let is_grid = matches!(self.groups[group].origin, Origin::Cloth(_, None));
            match pin.points {
                Points::Edge | Points::Side if !is_grid => {
                    return Err(
                        "only a cloth that is a grid has rows and columns: use Listed or Inside"
                            .into(),
                    );
                }
                Points::Listed => {
                    pin.indices.iter().try_for_each(|&point| self.check_point(group, point))?
                }
                _ => {}
            }
            self.pins.push(PinModel { recipe: self.recipe(node), pin, group, frame });
        } else if let Some(attraction) = signals.drive::<Attraction>(node) {
            let targets = self.targets(&attraction.base.targets);
            self.attractions.push((attraction, targets));
        } else if let Some(flock) = signals.drive::<Flock>(node) {
            let bounds =
                flock.base.bounds.map(|shape| self.enclosure(Some(shape), None)).transpose()?;
            self.flocks.push(FlockModel { groups: self.loose(&flock.base.targets), flock, bounds });
        } else if let Some(mud) = signals.drive::<Mud>(node) {
            self.muds.push(MudModel { groups: self.loose(&mud.base.targets), mud });
        } else if let Some(Camera { rides: rides @ Some(_), index, .. }) = node.read() {
            self.rides.push(RideModel {
                camera: node.id,
                group: self.particles(rides)?,
                birth: index.into(),
            });
        } else if let Some((force, targets)) = Force::new(node, signals) {
            self.forces.push((force, self.targets(&targets)));
        }
        Ok(())
    }

    fn place(&self, shape: Wire, frame: Wire) -> Result<Place, String> {
        let id = shape.ok_or("wire a shape to it")?;
        let shape = self.shapes.get(&id).ok_or_else(|| self.idle(id))?.clone();
        Ok(Place { shape, frame: self.frame_of(frame) })
    }

    fn enclosure(&self, shape: Wire, frame: Wire) -> Result<Place, String> {
        let place = Some(self.place(shape, frame)?).filter(|place| place.shape.has_volume());
        place
            .ok_or_else(|| "its bounds have no inside: wire a box or a sphere to it instead".into())
    }

    /// The triangles of a shape that a body is made from.
    fn mesh(&self, shape: Wire) -> Result<Arc<Mesh>, String> {
        let mesh = match self.place(shape, None)?.shape {
            Shape::Mesh(mesh) => mesh,
            shape => Arc::new(shape.tessellate(0.0).welded()),
        };
        let has_area = |index| matches!(mesh.triangle(index), [a, b, c] if (b - a).cross(c - a).length() > 1e-12);
        (0..mesh.triangles.len())
            .any(has_area)
            .then_some(mesh)
            .ok_or_else(|| "its shape has no area: wire a mesh to it instead".into())
    }

    fn particles(&self, wire: Wire) -> Result<usize, String> {
        let id = wire.ok_or("wire particles to it")?;
        self.group_of(id).ok_or_else(|| self.idle(id))
    }

    /// Says so, if a group will never have a point with this number.
    fn check_point(&self, group: usize, point: u32) -> Result<(), String> {
        let count = match &self.groups[group].origin {
            Origin::List(list) => list.rows.iter().len() as u32,
            Origin::Rope(rope) => rope.base.segments + 1,
            Origin::Cloth(cloth, None) => cloth.base.columns * cloth.base.rows,
            _ => u32::MAX,
        };
        let name = &self.groups[group].recipe.node().name;
        if point < count {
            Ok(())
        } else {
            Err(format!("it names point {point} of `{name}`, which has {count}, counted from 0"))
        }
    }

    fn idle(&self, input: NodeId) -> String {
        format!("it waits for `{}`, which is muted or has a problem", self.name(input))
    }

    pub fn name(&self, node: NodeId) -> &str {
        self.scene.node(node).map_or("", |node| &node.name)
    }

    fn targets(&self, wires: &Wires) -> Targets {
        Targets(
            (!wires.is_empty()).then(|| wires.iter().filter_map(|&id| self.group_of(id)).collect()),
        )
    }

    /// The groups among these targets that are not bodies.
    pub fn loose(&self, wires: &Wires) -> Vec<usize> {
        let targets = self.targets(wires);
        (0..self.groups.len())
            .filter(|&group| targets.includes(group) && !self.groups[group].is_body())
            .collect()
    }

    pub fn is_flocking(&self, group: usize) -> bool {
        self.flocks.iter().any(|flock| flock.groups.contains(&group))
    }

    pub fn mud_of(&self, group: usize) -> Option<&Mud> {
        self.muds.iter().find(|mud| mud.groups.contains(&group)).map(|mud| &mud.mud.base)
    }

    fn recipe(&self, node: &Arc<Node>) -> Recipe {
        let built_on = node.fields().filter(|(field, _)| {
            // A pin's frame carries it, where any other's only places it at the start.
            let places = field.socket == Some(Socket::Frame) && !node.is::<Pin>();
            field.class == Class::Structural && (field.socket == Some(Socket::Shape) || places)
        });
        let shapes =
            built_on.flat_map(|(_, value)| value.wired()).filter_map(|&id| self.scene.node(id));
        Recipe([node].into_iter().chain(shapes).cloned().collect())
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
}
