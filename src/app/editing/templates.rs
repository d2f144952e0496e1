//! Node templates: edits that add a node with useful defaults, and the other nodes that it needs.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3, vec3};

use super::draft::Draft;
use crate::scene::kinds::*;
use crate::scene::{Declared, Field, Kind, Node, NodeId, Record, Scene, Socket, Value};
use crate::sim::{Identity, MeshFiles, World, build_shape};

/// Adds a node of this kind near `place` in the graph.
///
/// With `bare`, it gets no shape, since the caller is about to wire one.
pub fn add(draft: &mut Draft, kind: &'static Kind, place: Vec2, bare: bool) -> NodeId {
    let mut node = starting_node(&draft.scene, kind);
    let shape = starting_shape(&draft.scene, kind).zip(Field::find(kind.fields, "shape").ok());
    if let Some((shape, field)) = shape.filter(|_| !bare) {
        node.values[field] = Value::Wire(Some(draft.add_node(shape, None)));
    }
    add_companions(draft, &mut node);
    let (is_body, id) =
        (node.is::<Rope>() || node.is::<Cloth>(), draft.add_node(node, Some(place)));
    if is_body {
        draft.add("", &Pin { target: Some(id), ..Pin::default() });
    }
    if matches!(kind.output, Some(Socket::Particles | Socket::Tie))
        || [Mud::kind(), Sand::kind(), Water::kind()].contains(&kind)
    {
        draft.add_gravity_if_needed();
    }
    id
}

/// Makes a soft body of a mesh file, with a floor if there is nothing to land on.
pub fn soft_body(draft: &mut Draft, file: &Path) -> NodeId {
    let shape = Some(draft.add("", &TriangleMesh { file: file.into(), ..TriangleMesh::default() }));
    let body = draft.add("", &SoftBody { shape, ..solid() });
    add_floor(draft);
    draft.add_gravity_if_needed();
    body
}

/// Gives a soft body the mesh in a file. Its place, size and material stay.
pub fn replace_mesh(draft: &mut Draft, body: &Node, file: &Path) {
    let mesh = TriangleMesh { file: file.into(), ..TriangleMesh::default() };
    let is_its_own =
        |shape: &Arc<Node>| shape.is::<TriangleMesh>() && draft.scene.users(shape.id).count() == 1;
    match body.wire("shape").and_then(|shape| draft.node(shape)).filter(is_its_own) {
        Some(old) => draft.update(old.id, |_| mesh),
        None => {
            let shape = Some(draft.add("", &mesh));
            draft.set(body.id, "shape", Value::Wire(shape));
        }
    }
    draft.update(body.id, |body: SoftBody| SoftBody { pose: Default::default(), ..body });
}

/// Gives a texture to a look, or to a node that takes one. The look turns white and loses its glow,
/// so that the picture shows in its own colours. False if the node takes no look.
pub fn texture(draft: &mut Draft, node: NodeId, file: &Path) -> bool {
    let takes_it = |node: &Arc<Node>| node.is::<Look>() || node.value("look").is_some();
    let Some(node) = draft.node(node).filter(takes_it) else { return false };
    let look = if node.is::<Look>() { Some(node.id) } else { node.wire("look") };
    let look = look.unwrap_or_else(|| {
        let look = draft.add("", &Look::default());
        draft.set(node.id, "look", Value::Wire(Some(look)));
        look
    });
    draft.set(look, "texture", Value::File(file.into()));
    draft.set_vector(look, "colour", Vec3::ONE);
    draft.set_vector(look, "glow", Vec3::ZERO);
    true
}

/// Makes a pin hold just these points.
fn list(draft: &mut Draft, pin: NodeId, births: impl Iterator<Item = u64>) {
    let mut indices = Vec::from_iter(births.map(|birth| birth as u32));
    indices.dedup();
    draft.update(pin, |pin: Pin| Pin { points: Points::Listed, indices: indices.into(), ..pin });
}

/// Takes a point out of every pin that holds it. False if none does.
pub fn unpin(draft: &mut Draft, point: Identity, world: &World) -> bool {
    let holding =
        Vec::from_iter(world.pins_on(point.node).filter(|pin| pin.1.contains(&point.birth)));
    for (pin, births) in &holding {
        if births.len() == 1 {
            super::organise::remove_whole(draft, &[*pin]);
        } else {
            list(draft, *pin, births.iter().copied().filter(|&birth| birth != point.birth));
        }
    }
    !holding.is_empty()
}

/// Unpins a point, or else pins it to the world.
pub fn toggle_pin(draft: &mut Draft, point: Identity, world: &World) {
    if unpin(draft, point, world) {
        return;
    }
    let is_plain = |pin: Pin| {
        pin.frame.is_none() && pin.points == Points::Listed && (pin.start, pin.stop) == (0.0, 0.0)
    };
    let plain = world
        .pins_on(point.node)
        .find(|pin| draft.node(pin.0).and_then(|node| node.read()).is_some_and(is_plain));
    let (pin, births) = plain.unwrap_or_else(|| {
        (draft.add("", &Pin { target: Some(point.node), ..Pin::default() }), Vec::new())
    });
    list(draft, pin, births.into_iter().chain([point.birth]));
}

/// Adds the particles and bounds that a new flock, mud, sand or water needs, or the floor that a rigid body
/// needs. Suits mud to the particles that there are, and aims a tie at the last body and a new probe
/// at the last node that makes particles.
fn add_companions(draft: &mut Draft, node: &mut Node) {
    let makes_particles = |node: &&Arc<Node>| node.kind.output == Some(Socket::Particles);
    let last = draft.scene.nodes().iter().rfind(makes_particles).map(|node| node.id);
    if node.is::<Probe>() {
        node.values = Probe { target: last, ..Probe::default() }.values();
    } else if node.is::<Tracer>() {
        node.values = Tracer { target: last, ..Tracer::default() }.values();
    } else if node.is::<Plot>() {
        let known = draft.scene.active::<Probe>().last().map(|own| own.0.id);
        let energy = Probe { measures: Quantity::Energy, ..Probe::default() };
        let probe = known.unwrap_or_else(|| draft.add("energy", &energy));
        node.values = Plot { y: [probe].into(), ..Plot::default() }.values();
    } else if is_rigid(node) {
        add_floor(draft);
    } else if node.kind.output == Some(Socket::Tie) {
        if last.is_none() {
            draft.add_node(starting_node(&draft.scene, Ball::kind()), None);
        }
        suspend(&draft.scene, node);
    } else if node.is::<Flock>() {
        let bounds =
            Some(draft.add("", &Cuboid { centre: Vec3::Y * 2.5, size: vec3(7.0, 4.0, 7.0) }));
        node.values = Flock { bounds, ..Flock::default() }.values();
        if last.is_none() {
            let fill = Fill {
                shape: bounds,
                pattern: Pattern::Cloud,
                count: 300,
                scatter: 2.0,
                ..Fill::default()
            };
            draft.add("", &fill);
        }
    } else if (node.is::<Mud>() || node.is::<Sand>() || node.is::<Water>()) && last.is_none() {
        let shape = Some(draft.add("", &Sphere { centre: Vec3::Y, ..Sphere::default() }));
        draft.add("", &Fill { shape, ..Fill::default() });
        add_floor(draft);
    } else if node.is::<Mud>() {
        // Its defaults suit particles of a kilogram.
        let sources = draft.scene.active::<Source>().map(|(_, source)| source.mass);
        let fills = draft.scene.active::<Fill>().map(|(_, fill)| fill.mass);
        let (mass, usual) = (sources.chain(fills).fold(1.0, f32::min), Mud::default());
        node.values =
            Mud { stiffness: usual.stiffness * mass, damping: usual.damping * mass, ..usual }
                .values();
    }
}

/// Makes a new link or joint hang the last ball or rigid body from beside it, so that it swings.
fn suspend(scene: &Scene, node: &mut Node) {
    let Some(body) = scene.nodes().iter().rfind(|node| is_rigid(node)) else { return };
    let of_shape = |body: RigidBody| {
        let frame = body.frame.and_then(|frame| scene.node(frame)?.read::<Frame>());
        let bounds = build_shape(scene.node(body.shape?)?, &MeshFiles::new())?.ok()?.bounds()?;
        let centre = bounds.centre().as_vec3() + frame.map_or(Vec3::ZERO, |frame| frame.translate);
        Some((centre, bounds.size().x as f32 / 2.0))
    };
    let of_ball = body.read::<Ball>().map(|ball| (ball.position, ball.radius));
    let (centre, half) = of_ball.or_else(|| of_shape(body.read()?)).unwrap_or((Vec3::Y, 0.25));
    node.values = match node.is::<Link>() {
        true => Link { a: Some(body.id), anchor: centre + vec3(-0.6, 0.8, 0.0), ..Link::default() }
            .values(),
        false => {
            Joint { a: Some(body.id), at: centre - Vec3::X * half, ..Joint::default() }.values()
        }
    };
}

/// Adds a floor, unless the scene has an obstacle or nothing falls in it.
fn add_floor(draft: &mut Draft) {
    if draft.has_weight() && draft.scene.active::<Obstacle>().next().is_none() {
        draft.add_floor(Vec3::ZERO, Plane::default().extent);
    }
}

/// The lowest seed that no node of this kind has.
pub(super) fn free_seed(scene: &Scene, kind: &Kind) -> u32 {
    let has =
        |node: &Node, seed| node.kind == kind && node.value("seed") == Some(&Value::Count(seed));
    (0..).find(|&seed| !scene.nodes().iter().any(|node| has(node, seed))).unwrap_or(0)
}

fn starting_node(scene: &Scene, kind: &'static Kind) -> Node {
    let mut node = match kind.name {
        "Source" => Node::of(
            "",
            &Source { rate: 300.0, speed: 6.0, mass: 0.001, lifetime: 3.0, ..Source::default() },
        ),
        "Particles" => Node::of(
            "",
            &Particles {
                look: None,
                rows: [Particle { position: Vec3::Y, ..Particle::default() }].into_iter().collect(),
            },
        ),
        "SoftBody" => Node::of("", &solid()),
        "Note" => Node::of("", &Note { text: "Write it in the inspector".into() }),
        "Rope" => Node::of("", &Rope { collides: true, catches: true, ..Rope::default() }),
        "Cloth" => Node::of("", &Cloth { collides: true, ..Cloth::default() }),
        "Ball" => {
            Node::of("", &Ball { position: drop_point(scene), radius: 0.15, ..Ball::default() })
        }
        _ => Node::new("", kind),
    };
    if let Ok(field) = Field::find(kind.fields, "seed") {
        node.values[field] = Value::Count(free_seed(scene, kind));
    }
    node
}

/// It is as soft as it is light, so it gets enough mass to bear a ball or a box.
pub(super) fn solid() -> SoftBody {
    SoftBody {
        joins: Joins::Solid,
        mass: 40.0,
        collides: true,
        catches: true,
        ..SoftBody::default()
    }
}

/// Where a new ball or rigid body starts. Each is above the last and a little aside, so that they
/// do not overlap or balance.
fn drop_point(scene: &Scene) -> Vec3 {
    let count = scene.nodes().iter().filter(|node| is_rigid(node)).count() as f32;
    vec3(0.05, 0.45, 0.02) * count + Vec3::Y * 1.5
}

fn is_rigid(node: &Node) -> bool {
    node.is::<Ball>() || node.is::<RigidBody>()
}

fn starting_shape(scene: &Scene, kind: &Kind) -> Option<Node> {
    Some(match kind.name {
        "Source" => Node::of("", &Circle::default()),
        "Fill" => Node::of("", &Sphere { centre: Vec3::Y * 1.5, ..Sphere::default() }),
        "SoftBody" => Node::of(
            "",
            &TriangleMesh { file: Path::new("motes:jelly.obj").into(), ..TriangleMesh::default() },
        ),
        "RigidBody" => {
            Node::of("", &Cuboid { centre: drop_point(scene), size: vec3(0.5, 0.3, 0.4) })
        }
        "Obstacle" | "Prop" => {
            Node::of("", &Cuboid { centre: Vec3::Y * 0.4, size: vec3(1.4, 0.1, 0.4) })
        }
        "Sink" => Node::of("", &Sphere { centre: vec3(1.0, 0.5, 0.0), radius: 0.25 }),
        "Bounds" => Node::of("", &Cuboid { centre: Vec3::Y, size: Vec3::splat(4.0) }),
        _ => return None,
    })
}
