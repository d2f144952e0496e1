//! Builds a [`Model`] from a scene, node by node. A node that cannot work is left out, with the
//! reason.

use std::sync::Arc;

use glam::DVec3;

use super::coupling::find_couplings;
use super::definition::{Model, Problem};
use super::frames::FrameModel;
use super::groups::{GroupModel, Origin, Recipe, check_fill};
use super::influences::{
    BoundsModel, Collider, FlockModel, Force, MudModel, PairLaw, PinModel, Role, SpringsModel,
};
use super::schedule::Schedule;
use super::shapes::{MeshFiles, Meshes, Place, build_shape};
use super::signal::Signals;
use super::soft_body::check_soft_body;
use super::targeted::Targets;
use super::ties::TieKind;
use crate::geometry::{Mesh, Shape, Side};
use crate::scene::kinds::{
    Attraction, Ball, Body, Bounds, Charge, Cloth, Fill, Flock, Frame, Goal, Leaving, LennardJones,
    Mud, Obstacle, Pin, Points, Prop, RigidBody, Rope, Settings, Sink, Slider, SoftBody, Source,
    Springs, Trigger, Wire,
};
use crate::scene::{Class, Node, NodeId, Scene, Socket};
use crate::sim::math::MAX_SIGNAL_COST;

/// That of the smallest ball, in metres.
const MIN_RADIUS: f32 = 1e-6;

/// A goal's pull is found once in a step, so a swing about it must take at least this many.
const STEPS_IN_A_SWING: f64 = 10.0;

impl Model {
    pub fn new(scene: Arc<Scene>, meshes: Arc<Meshes>) -> Self {
        let mut model =
            Self { scene: scene.clone(), settings: scene.settings(), meshes, ..Self::default() };
        let ordered = scene.in_dependency_order();
        let signals = Signals::among(&scene, &ordered);
        for &node in &signals.too_costly {
            let message = format!("it depends on more than the limit of {MAX_SIGNAL_COST} signals");
            model.problems.push(Problem { node, message });
        }
        // Each pass needs what the ones before it found.
        model.pass(ordered.iter().copied(), |model, node| model.add_place(node, &signals));
        model.pass(scene.nodes().iter(), |model, node| model.add_group(node, &signals));
        // Sand or water with no targets comes after that which names its own.
        for takes_all in [false, true] {
            let is_due = |node: &&Arc<Node>| {
                node.values.first().is_some_and(|targets| targets.wired().is_empty() == takes_all)
            };
            model.pass(scene.nodes().iter().filter(is_due), |model, node| {
                model.add_bulk(node, &signals)
            });
        }
        model.pass(scene.nodes().iter(), |model, node| model.add_influence(node, &signals));
        model.add_coulomb_force();
        model.birth_order = ordered.iter().filter_map(|node| model.group_of(node.id)).collect();
        (model.couplings, model.coupling_indices, model.feels_crowds) = find_couplings(&model);
        model.rigid_count = model.groups.iter().filter(|group| group.is_rigid()).count();
        let mut hit_triggers = vec![false; model.groups.len()];
        for (group, on) in model.groups.iter().filter_map(|group| model.trigger(&group.origin)) {
            hit_triggers[group] |= on == Trigger::Hit;
        }
        model.hit_triggers = hit_triggers;
        model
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

    fn add_place(&mut self, node: &Arc<Node>, signals: &Signals) -> Result<(), String> {
        let mesh = self.meshes.get(&node.id).cloned();
        if let Some(shape) = mesh.or_else(|| build_shape(node, &MeshFiles::new())) {
            self.shapes.insert(node.id, shape?);
        } else if let Some(frame) = signals.drive::<Frame>(node) {
            let parent = self.frame_of(frame.base.parent).map(|index| (index, &self.frames[index]));
            let model = FrameModel::new(node.id, &frame, parent);
            self.frame_indices.insert(node.id, self.frames.len());
            self.frames.push(model);
        }
        Ok(())
    }

    fn add_collider(&mut self, node: NodeId, place: Place, targets: Targets, role: Role) {
        let (side, reach) = match &role {
            Role::Obstacle(obstacle) if obstacle.base.body == Body::Solid => (Side::Outside, 0.0),
            Role::Obstacle(obstacle) => {
                (Side::Either { inside: obstacle.base.body == Body::Container }, 0.0)
            }
            Role::Sink(_) if place.shape.has_area() => (Side::Either { inside: false }, 0.0),
            Role::Sink(sink) => (Side::Outside, sink.base.reach.into()),
        };
        let carrier = place.frame.and_then(|frame| self.frames[frame].root_carrier);
        let carrier =
            carrier.and_then(|particle| Some((self.group_of(particle.node)?, particle.birth)));
        if matches!(role, Role::Sink(_)) {
            self.sinks.push(&targets, self.colliders.len());
        }
        self.colliders.push(Collider { node, place, role, targets, side, reach, carrier });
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
            check_fill(&fill, &place.shape, self.settings.particle_limit)?;
            Origin::Fill(fill, place)
        } else if let Some(list) = node.read() {
            Origin::List(list)
        } else if let Some(ball) = signals.drive::<Ball>(node) {
            if ball.base.radius < MIN_RADIUS {
                return Err(format!("it has no volume: make its `radius` at least {MIN_RADIUS}"));
            }
            Origin::Ball(ball)
        } else if let Some(body) = signals.drive::<RigidBody>(node) {
            let place = self.place(body.base.shape, body.base.frame)?;
            if place.shape.mass_properties().is_none() {
                return Err("its shape has no volume: wire a box, a round shape or a closed mesh to it instead".into());
            }
            Origin::Rigid(body, place)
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
            check_soft_body(&body.base, &mesh)?;
            Origin::Soft(body, mesh)
        } else {
            return Ok(());
        };
        let limit = self.settings.particle_limit.max(Settings::default().particle_limit) as usize;
        let points = self.body_points + origin.body_points();
        if points > limit {
            return Err(format!(
                "with it, bodies would have {points} points, more than the limit of {limit}: make them coarser, or raise `particle_limit`"
            ));
        }
        origin.check_pose()?;
        self.body_points = points;
        self.group_indices.insert(node.id, self.groups.len());
        self.groups.push(GroupModel { recipe: self.recipe(node), origin, bulk: None });
        Ok(())
    }

    fn add_influence(&mut self, node: &Arc<Node>, signals: &Signals) -> Result<(), String> {
        let schedule = Schedule::of(node);
        if schedule.is_empty() {
            return Err("it would never act: make its `stop` later than its `start`, or 0".into());
        }
        if let Some(obstacle) = signals.drive::<Obstacle>(node) {
            let place = self.place(obstacle.base.shape, obstacle.base.frame)?;
            self.add_collider(node.id, place, Targets::default(), Role::Obstacle(obstacle));
        } else if let Some(sink) = signals.drive::<Sink>(node) {
            let (place, targets) =
                (self.place(sink.base.shape, sink.base.frame)?, self.targets(&sink.base.targets));
            self.add_collider(node.id, place, targets, Role::Sink(sink));
        } else if let Some(Prop { shape, frame, .. }) = node.read() {
            self.props.push((node.id, self.place(shape, frame)?));
        } else if let Some(Bounds { shape, frame, targets, action }) = node.read() {
            let place = self.enclosure(shape, frame)?;
            if action == Leaving::Wrap && place.shape.wrap(DVec3::ZERO).is_none() {
                return Err(
                    "only a box, a sphere or a cylinder has an opposite side to wrap to".into()
                );
            }
            self.bounds.push(&self.targets(&targets), BoundsModel { place, action });
        } else if let Some(Springs { from, to, links, .. }) = node.read() {
            let ends = [self.wired_group(from)?, self.wired_group(to.or(from))?];
            ends.into_iter().try_for_each(|group| self.check_tieable(group))?;
            for link in links.iter() {
                self.check_point(ends[0], link.a).and(self.check_point(ends[1], link.b))?;
            }
            self.springs.push(
                &ends.into_iter().collect(),
                SpringsModel { node: node.id, ends, links: links.iter().collect() },
            );
        } else if let Some(pin) = node.read::<Pin>() {
            if pin.points == Points::Inside {
                self.place(pin.region, None)?;
            }
            let (group, frame) = (self.wired_group(pin.target)?, self.frame_of(pin.frame));
            let is_grid = matches!(self.groups[group].origin, Origin::Cloth(_, None));
            match pin.points {
                Points::Edge | Points::Side if !is_grid => {
                    return Err(
                        "only a cloth that is a grid has rows and columns: use Listed or Inside"
                            .into(),
                    );
                }
                Points::Corners if matches!(self.groups[group].origin, Origin::Source(..)) => {
                    return Err("a source has no last particle: use Start, Listed or Inside".into());
                }
                Points::Listed => {
                    pin.indices.iter().try_for_each(|&point| self.check_point(group, point))?
                }
                _ => {}
            }
            self.pins.push(PinModel { recipe: self.recipe(node), pin, group, frame, schedule });
        } else if let Some(kind) = (signals.drive(node).map(TieKind::Link))
            .or_else(|| signals.drive(node).map(TieKind::Joint))
        {
            let tie = self.tie(self.recipe(node), kind)?;
            tie.groups().into_iter().flatten().try_for_each(|group| self.check_tieable(group))?;
            self.ties.push(&tie.groups().into_iter().flatten().collect(), tie);
        } else if let Some(attraction) = signals.drive::<Attraction>(node) {
            self.add_pair_force(
                self.targets(&attraction.base.targets),
                PairLaw::Gravity(attraction),
            );
        } else if let Some(gas) = signals.drive::<LennardJones>(node) {
            self.add_pair_force(self.targets(&gas.base.targets), PairLaw::LennardJones(gas));
        } else if let Some(slider) = node.read::<Slider>() {
            slider.address(&self.scene)?;
        } else if let Some(flock) = signals.drive::<Flock>(node) {
            let bounds =
                flock.base.bounds.map(|shape| self.enclosure(Some(shape), None)).transpose()?;
            let groups = self.loose(&flock.base.targets);
            self.flocks
                .push(&groups.iter().copied().collect(), FlockModel { groups, flock, bounds });
        } else if let Some(mud) = signals.drive::<Mud>(node) {
            let groups = self.loose(&mud.base.targets);
            self.muds.push(&groups.iter().copied().collect(), MudModel { groups, mud });
        } else if let Some((force, targets)) = Force::new(node, signals) {
            if let Force::Goal(goal) = &force {
                self.check_goal(&goal.base)?;
            }
            self.forces.push(&self.targets(&targets), force);
        }
        Ok(())
    }

    fn add_pair_force(&mut self, targets: Targets, law: PairLaw) {
        let mut groups = targets.among(self.groups.len());
        groups.retain(|&group| self.groups[group].is_loose() || self.groups[group].is_rigid());
        self.pair_forces.push(&groups.iter().copied().collect(), (law, groups));
    }

    /// One force joins all that have a charge, whichever node gave it.
    fn add_coulomb_force(&mut self) {
        let charges = Vec::from_iter(self.scene.active::<Charge>().map(|(_, charge)| charge));
        let charged = charges
            .iter()
            .flat_map(|charge| self.targets(&charge.targets).among(self.groups.len()));
        if let Some(softening) = charges.iter().map(|charge| charge.softening).reduce(f32::max) {
            self.add_pair_force(charged.collect(), PairLaw::Coulomb(softening));
        }
    }

    fn check_goal(&self, goal: &Goal) -> Result<(), String> {
        goal.shape.map(|shape| self.place(Some(shape), None)).transpose()?;
        match (STEPS_IN_A_SWING * self.settings.step) as f32 {
            least if goal.period < least => Err(format!(
                "the step cannot follow so quick a swing: make its `period` at least {least} s, or shorten the step"
            )),
            _ => Ok(()),
        }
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

    /// The group that a wire comes from, or why there is none.
    pub fn wired_group(&self, wire: Wire) -> Result<usize, String> {
        let id = wire.ok_or("wire particles to it")?;
        self.group_of(id).ok_or_else(|| self.idle(id))
    }

    /// An error if the group will never have a point with this number.
    pub(super) fn check_point(&self, group: usize, point: u32) -> Result<(), String> {
        let count = match &self.groups[group].origin {
            Origin::List(list) => list.rows.iter().len() as u32,
            Origin::Rope(rope) => rope.base.segments + 1,
            Origin::Cloth(cloth, None) => cloth.base.columns * cloth.base.rows,
            Origin::Ball(_) | Origin::Rigid(..) => 1,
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

    fn recipe(&self, node: &Arc<Node>) -> Recipe {
        let built_on = node.fields().filter(|(field, _)| {
            let places = field.socket == Some(Socket::Frame) && !node.is_carried();
            field.class == Class::Structural && (field.socket == Some(Socket::Shape) || places)
        });
        let shapes =
            built_on.flat_map(|(_, value)| value.wired()).filter_map(|&id| self.scene.node(id));
        Recipe([node].into_iter().chain(shapes).cloned().collect())
    }
}
