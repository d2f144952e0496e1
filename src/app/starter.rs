//! Makes a new node arrive ready to work, with the nodes that it needs.

use glam::{Vec2, Vec3, vec3};

use crate::scene::kinds::*;
use crate::scene::{Declared, Edit, Field, Kind, NODE_WIDTH, Node, NodeId, Scene, Value};

/// The edit that adds a node of this kind near `place`, and the node's id.
///
/// With `bare`, it gets no shape, since the caller is about to wire one.
pub fn add(scene: &Scene, kind: &'static Kind, place: Vec2, bare: bool) -> (Edit, NodeId) {
    let mut builder = Builder { scene: scene.clone(), edits: Vec::new() };
    let column = Vec2::X * (NODE_WIDTH + 36.0);
    let mut node = starting_node(scene, kind);
    if let Some((shape, field)) =
        starting_shape(kind).zip(Field::find(kind.fields, "shape").ok()).filter(|_| !bare)
    {
        node.values[field] = Value::Wire(Some(builder.add(shape, place - column)));
    }
    let (is_body, id) = (node.is::<Rope>() || node.is::<Cloth>(), builder.add(node, place));
    if is_body {
        builder.add(Node::of("", &Pin { target: Some(id), ..Pin::default() }), place + column);
    }
    // The first thing that can fall brings gravity with it.
    let falls = |kind: &Kind| kind.output == Some(crate::scene::Socket::Particles);
    if falls(kind) && !scene.nodes().iter().any(|node| falls(node.kind) || node.is::<Gravity>()) {
        builder.add(Node::new("", Gravity::kind()), place);
    }
    (Edit::Many(builder.edits), id)
}

struct Builder {
    scene: Scene,
    edits: Vec<Edit>,
}

impl Builder {
    fn add(&mut self, node: Node, place: Vec2) -> NodeId {
        let name = self.scene.unused_name(&node.kind.name.to_lowercase()).into();
        let (id, position) = (node.id, Some(self.scene.free_place(place, node.size())));
        let edit = Edit::Add(Node { name, position, ..node });
        // A refusal here is met again, and reported, when the whole edit is made.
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

fn starting_shape(kind: &Kind) -> Option<Node> {
    Some(match kind.name {
        "Source" => Node::of("", &Circle::default()),
        "Fill" => Node::of("", &Sphere { centre: Vec3::Y * 1.5, ..Sphere::default() }),
        "Obstacle" => Node::of("", &Cuboid { centre: Vec3::Y * 0.4, size: vec3(1.4, 0.1, 0.4) }),
        "Sink" => Node::of("", &Sphere { centre: vec3(1.0, 0.5, 0.0), radius: 0.25 }),
        "Bounds" => Node::of("", &Cuboid { centre: Vec3::Y, size: Vec3::splat(4.0) }),
        _ => return None,
    })
}
