//! Node templates: edits that add a node with useful defaults, and the other nodes that it needs.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3, vec3};

use crate::scene::kinds::*;
use crate::scene::{
    Declared, Edit, Field, Kind, NODE_WIDTH, Node, NodeId, Record, Scene, Socket, Value,
};
use crate::sim::{Identity, MeshFiles, build_shape};

/// The offset from one column of nodes to the next, in graph coordinates.
const COLUMN: Vec2 = Vec2::new(NODE_WIDTH + 36.0, 0.0);

/// The edit that adds a node of this kind near `place`, and the node's id.
///
/// With `bare`, it gets no shape, since the caller is about to wire one.
pub fn add(scene: &Scene, kind: &'static Kind, place: Vec2, bare: bool) -> (Edit, NodeId) {
    let mut builder = Builder { scene: scene.clone(), edits: Vec::new() };
    let mut node = starting_node(scene, kind);
    if let Some((shape, field)) =
        starting_shape(scene, kind).zip(Field::find(kind.fields, "shape").ok()).filter(|_| !bare)
    {
        node.values[field] = Value::Wire(Some(builder.add(shape, place - COLUMN)));
    }
    builder.add_companions(&mut node, place - COLUMN);
    let (is_body, id) = (node.is::<Rope>() || node.is::<Cloth>(), builder.add(node, place));
    if is_body {
        builder.add(Node::of("", &Pin { target: Some(id), ..Pin::default() }), place + COLUMN);
    }
    if kind.output == Some(Socket::Particles) || kind == Mud::kind() {
        builder.add_gravity(scene, place);
    }
    (Edit::Many(builder.edits), id)
}

/// The edit that makes a soft body of a mesh file, with a floor if there is nothing to land on.
pub fn soft_body(scene: &Scene, file: &Path) -> (Edit, NodeId) {
    let mut builder = Builder { scene: scene.clone(), edits: Vec::new() };
    let shape = Some(builder.add(
        Node::of("", &TriangleMesh { file: file.into(), ..TriangleMesh::default() }),
        Vec2::ZERO,
    ));
    let body = builder.add(Node::of("", &SoftBody { shape, ..solid() }), COLUMN);
    builder.add_floor(Vec2::ZERO);
    builder.add_gravity(scene, COLUMN);
    (Edit::Many(builder.edits), body)
}

/// The edit that gives a soft body the mesh in a file. Its place, size and material stay.
pub fn replace_mesh(scene: &Scene, body: &Node, file: &Path) -> Edit {
    let mesh = Node::of("", &TriangleMesh { file: file.into(), ..TriangleMesh::default() });
    let is_its_own = |shape: &&Arc<Node>| {
        let mut others = scene.nodes().iter().filter(|node| node.id != body.id);
        shape.is::<TriangleMesh>()
            && others.all(|node| node.inputs().all(|(_, from)| from != shape.id))
    };
    let old = body.read::<SoftBody>().and_then(|body| scene.node(body.shape?));
    if let Some(old) = old.filter(is_its_own) {
        let set = |(field, value)| Edit::Set { node: old.id, field, value };
        return Edit::Many((0..).zip(mesh.values).map(set).collect());
    }
    let mut builder = Builder { scene: scene.clone(), edits: Vec::new() };
    let shape = builder.add(mesh, body.position.unwrap_or_default() - COLUMN);
    builder.edits.push(body.setting("shape", Value::Wire(Some(shape))));
    Edit::Many(builder.edits)
}

/// The edit that adds a node as it is, and the node's id.
pub fn single<T: Declared>(scene: &Scene, fields: &T) -> (Edit, NodeId) {
    let mut builder = Builder { scene: scene.clone(), edits: Vec::new() };
    let id = builder.add(Node::of("", fields), Vec2::ZERO);
    (Edit::Many(builder.edits), id)
}

/// The edit that gives a texture to a look, or to a node that takes one. The look turns white and
/// loses its glow, so that the picture shows in its own colours.
pub fn texture(scene: &Scene, node: NodeId, file: &Path) -> Option<Edit> {
    let node = scene.node(node)?;
    let paint = |look: &Arc<Node>| {
        Edit::Many(vec![
            look.setting("texture", Value::File(file.into())),
            look.setting("colour", Value::Vector(Vec3::ONE)),
            look.setting("glow", Value::Vector(Vec3::ZERO)),
        ])
    };
    if node.is::<Look>() {
        return Some(paint(node));
    }
    let field = Field::find(node.kind.fields, "look").ok()?;
    let look = node.values[field].wired().first().and_then(|&look| scene.node(look));
    Some(look.map(paint).unwrap_or_else(|| {
        let mut builder = Builder { scene: scene.clone(), edits: Vec::new() };
        let look = Look { colour: Colour(Vec3::ONE), texture: file.into(), ..Look::default() };
        let from = builder.add(Node::of("", &look), node.position.unwrap_or_default() - COLUMN);
        Edit::Many(
            builder
                .edits
                .into_iter()
                .chain([Edit::Connect { from, node: node.id, field }])
                .collect(),
        )
    }))
}

/// The edit that gives a node a frame of its own, inside any that it has, and that frame's id.
pub fn frame(scene: &Scene, node: NodeId) -> Option<(Edit, NodeId)> {
    let (node, mut builder) =
        (scene.node(node)?, Builder { scene: scene.clone(), edits: Vec::new() });
    let frame = Frame { parent: node.value("frame")?.wired().first().copied(), ..Frame::default() };
    let frame = builder.add(Node::of("", &frame), node.position.unwrap_or_default() - COLUMN);
    builder.edits.push(node.setting("frame", Value::Wire(Some(frame))));
    Some((Edit::Many(builder.edits), frame))
}

/// The edit that pins or unpins a point. `pins` lists the Pin nodes on its body, each with the
/// points that it holds.
pub fn toggle_pin(scene: &Scene, point: Identity, pins: &[(NodeId, Vec<u64>)]) -> Edit {
    let list = |(node, births): &(NodeId, Vec<u64>), also: Option<u64>| {
        let mut indices: Vec<_> = births
            .iter()
            .filter(|&&birth| birth != point.birth)
            .chain(&also)
            .map(|&birth| birth as u32)
            .collect();
        indices.dedup();
        let pin = Pin {
            points: Points::Listed,
            indices: indices.into(),
            ..scene.node(*node).and_then(|node| node.read()).unwrap_or_default()
        };
        Edit::Many(
            (0..)
                .zip(pin.values())
                .map(|(field, value)| Edit::Set { node: *node, field, value })
                .collect(),
        )
    };
    let holding: Vec<_> = pins
        .iter()
        .filter(|(_, births)| births.contains(&point.birth))
        .map(|pin| list(pin, None))
        .collect();
    let to_world = |(node, _): &&(NodeId, _)| {
        scene
            .node(*node)
            .and_then(|node| node.read::<Pin>())
            .is_some_and(|pin| pin.frame.is_none() && pin.points == Points::Listed)
    };
    if !holding.is_empty() {
        return Edit::Many(holding);
    }
    pins.iter().find(to_world).map(|pin| list(pin, Some(point.birth))).unwrap_or_else(|| {
        let mut builder = Builder { scene: scene.clone(), edits: Vec::new() };
        let pin = Pin {
            target: Some(point.node),
            points: Points::Listed,
            indices: [point.birth as u32].into(),
            ..Pin::default()
        };
        builder.add(
            Node::of("", &pin),
            scene.node(point.node).and_then(|node| node.position).unwrap_or_default() + COLUMN,
        );
        Edit::Many(builder.edits)
    })
}

struct Builder {
    scene: Scene,
    edits: Vec<Edit>,
}

impl Builder {
    /// Adds gravity, if the scene `before` the edit had neither gravity nor particles.
    fn add_gravity(&mut self, before: &Scene, place: Vec2) {
        if !before
            .nodes()
            .iter()
            .any(|node| node.kind.output == Some(Socket::Particles) || node.is::<Gravity>())
        {
            self.add(Node::new("", Gravity::kind()), place);
        }
    }

    /// Adds the particles and bounds that a new flock or mud needs, or the floor that a rigid
    /// body needs. Suits mud to the particles that there are, and aims a tie at the last body and a
    /// new probe at the last node that makes particles.
    fn add_companions(&mut self, node: &mut Node, place: Vec2) {
        let last = self
            .scene
            .nodes()
            .iter()
            .rfind(|node| node.kind.output == Some(Socket::Particles))
            .map(|node| node.id);
        if node.is::<Probe>() {
            node.values = Probe { target: last, ..Probe::default() }.values();
        } else if is_rigid(node) {
            self.add_floor(place);
        } else if node.is::<Link>() || node.is::<Joint>() {
            self.suspend(node);
        } else if node.is::<Flock>() {
            let bounds = Some(self.add(
                Node::of("", &Cuboid { centre: Vec3::Y * 2.5, size: vec3(7.0, 4.0, 7.0) }),
                place,
            ));
            node.values = Flock { bounds, ..Flock::default() }.values();
            if last.is_none() {
                self.add(
                    Node::of(
                        "",
                        &Fill {
                            shape: bounds,
                            pattern: Pattern::Cloud,
                            count: 300,
                            scatter: 2.0,
                            ..Fill::default()
                        },
                    ),
                    place + COLUMN,
                );
            }
        } else if node.is::<Mud>() && last.is_none() {
            let shape = Some(
                self.add(Node::of("", &Sphere { centre: Vec3::Y, ..Sphere::default() }), place),
            );
            self.add(Node::of("", &Fill { shape, ..Fill::default() }), place + COLUMN);
            self.add_floor(place);
        } else if node.is::<Mud>() {
            // Its defaults suit particles of a kilogram.
            let sources = self.scene.active::<Source>().map(|(_, source)| source.mass);
            let fills = self.scene.active::<Fill>().map(|(_, fill)| fill.mass);
            let (mass, usual) = (sources.chain(fills).fold(1.0, f32::min), Mud::default());
            node.values =
                Mud { stiffness: usual.stiffness * mass, damping: usual.damping * mass, ..usual }
                    .values();
        }
    }

    /// Makes a new link or joint hang the last ball or rigid body from beside it, so that it swings.
    fn suspend(&self, node: &mut Node) {
        let Some(body) = self.scene.nodes().iter().rfind(|node| is_rigid(node)) else { return };
        let of_shape = |body: RigidBody| {
            let frame = body.frame.and_then(|frame| self.scene.node(frame)?.read::<Frame>());
            let bounds =
                build_shape(self.scene.node(body.shape?)?, &MeshFiles::new())?.ok()?.bounds()?;
            let centre =
                bounds.centre().as_vec3() + frame.map_or(Vec3::ZERO, |frame| frame.translate);
            Some((centre, bounds.size().x as f32 / 2.0))
        };
        let of_ball = body.read::<Ball>().map(|ball| (ball.position, ball.radius));
        let (centre, half) = of_ball.or_else(|| of_shape(body.read()?)).unwrap_or((Vec3::Y, 0.25));
        node.values = match node.is::<Link>() {
            true => {
                Link { a: Some(body.id), anchor: centre + vec3(-0.6, 0.8, 0.0), ..Link::default() }
                    .values()
            }
            false => {
                Joint { a: Some(body.id), at: centre - Vec3::X * half, ..Joint::default() }.values()
            }
        };
    }

    /// Adds a floor, unless the scene has an obstacle.
    fn add_floor(&mut self, place: Vec2) {
        if self.scene.active::<Obstacle>().next().is_none() {
            let shape = Some(self.add(Node::new("", Plane::kind()), place));
            self.add(Node::of("", &Obstacle { shape, ..Obstacle::default() }), place + COLUMN);
        }
    }

    fn add(&mut self, node: Node, place: Vec2) -> NodeId {
        let name = self.scene.unused_name(&node.kind.name.to_lowercase()).into();
        let (id, position) = (node.id, Some(self.scene.free_place(place, node.size())));
        let edit = Edit::Add(Node { name, position, ..node });
        // An error can be ignored here: it recurs, and is reported, when the whole edit is applied.
        self.scene.apply(edit.clone()).ok();
        self.edits.push(edit);
        id
    }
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
        "Rope" => Node::of("", &Rope { collides: true, catches: true, ..Rope::default() }),
        "Cloth" => Node::of("", &Cloth { collides: true, ..Cloth::default() }),
        "Ball" => {
            Node::of("", &Ball { position: drop_point(scene), radius: 0.15, ..Ball::default() })
        }
        _ => Node::new("", kind),
    };
    if let Ok(field) = Field::find(kind.fields, "seed") {
        let taken = |seed: &Value| {
            scene.nodes().iter().any(|other| other.kind == kind && other.values[field] == *seed)
        };
        node.values[field] =
            (0..).map(Value::Count).find(|seed| !taken(seed)).unwrap_or(Value::Count(0));
    }
    node
}

/// It is as soft as it is light, so it gets enough mass to bear a ball or a box.
fn solid() -> SoftBody {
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
        "Obstacle" => Node::of("", &Cuboid { centre: Vec3::Y * 0.4, size: vec3(1.4, 0.1, 0.4) }),
        "Sink" => Node::of("", &Sphere { centre: vec3(1.0, 0.5, 0.0), radius: 0.25 }),
        "Bounds" => Node::of("", &Cuboid { centre: Vec3::Y, size: Vec3::splat(4.0) }),
        _ => return None,
    })
}
