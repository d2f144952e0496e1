//! What the picker lists, the words that find each entry, and what choosing one does.

use egui::{Color32, Pos2};
use glam::{Vec2, Vec3, vec3};

use super::pin::Pin;
use crate::app::editing::{On, Setting, Spot, Thing, Tie, templates};
use crate::app::session::Session;
use crate::app::{shelf, theme};
use crate::render::View;
use crate::scene::kinds::{self, Joint, JointKind, Link, LinkKind, Obstacle};
use crate::scene::{Declared, Kind, NODE_WIDTH, Node, NodeId, Scene, Socket, Value};

/// Everyday words for kinds of node, and for things.
const SYNONYMS: &[(&str, &str)] = &[
    ("Source", "emitter spawner fountain spray hose rain smoke fire sparks"),
    ("Fill", "pile heap cloud crowd"),
    ("Particles", "point mass planet"),
    ("Ball", "marble bob weight"),
    ("RigidBody", "crate block brick domino cube"),
    ("Rope", "chain cable cord wire thread hair"),
    ("Cloth", "fabric sheet flag net hammock trampoline sail"),
    ("SoftBody", "rubber squishy elastic"),
    ("Joint", "motor axle pivot bearing wheel"),
    ("Pin", "hook nail anchor fix hold attach"),
    ("Flock", "boids birds fish swarm"),
    ("Mud", "goo slime clay"),
    ("Sand", "grains gravel granular snow marbles"),
    ("Water", "fluid liquid honey oil pool"),
    ("Prop", "scenery decoration"),
    ("Obstacle", "collider collision static barrier container"),
    ("Sink", "killer absorber hole"),
    ("Drag", "air resistance damping"),
    ("Wind", "fan breeze"),
    ("Vortex", "tornado swirl whirlpool"),
    ("Attraction", "orbit planets newton"),
    ("Goal", "attractor target pull morph"),
    ("Frame", "transform parent null move rotate spin"),
    ("Keyframes", "animate animation keys"),
    ("Wave", "oscillate shake sine"),
    ("Expression", "formula function"),
    ("Look", "material colour color texture appearance"),
    ("Light", "lamp sun"),
    ("Probe", "measure sensor meter"),
    ("Plot", "graph chart histogram"),
    ("Force", "formula magnetic field potential drive"),
    ("Charge", "electric coulomb"),
    ("LennardJones", "gas molecules"),
    ("Tracer", "path trail strobe"),
    ("Lesson", "caption question exercise"),
    ("Mesh", "model import obj"),
    ("Note", "comment text label"),
    ("Floor", "ground table"),
    ("Post", "pole pillar"),
];

#[derive(Clone, Copy)]
pub enum Offer {
    /// A node of this kind, at this position in the graph, and a choice for its field `kind`.
    Node(&'static Kind, Pos2, Option<usize>),
    Thing(Thing),
    Pendulum,
    Existing(NodeId),
    Field {
        from: NodeId,
        node: NodeId,
        field: usize,
    },
}

pub struct Entry {
    pub offer: Offer,
    pub name: String,
    pub symbol: (&'static str, Color32),
    /// The category, the kind or the unit, which is shown beside the name and is searched too.
    pub aside: &'static str,
    pub help: &'static str,
}

impl Entry {
    fn of_kind(offer: Offer, name: &str, kind: &Kind, aside: &'static str) -> Self {
        let symbol = (theme::kind_icon(kind), theme::socket_colour(kind.output));
        Self { offer, name: name.into(), symbol, aside, help: kind.help }
    }

    /// How well it answers a search in lower case: the less, the better.
    pub fn rank(&self, search: &str) -> Option<usize> {
        let name = self.name.to_lowercase();
        let synonyms = SYNONYMS.iter().filter(|own| own.0 == self.name || own.0 == self.aside);
        let found = [
            name == search.replace(' ', ""),
            name.starts_with(search),
            synonyms.flat_map(|own| own.1.split(' ')).any(|word| word.starts_with(search)),
            name.contains(search),
            self.aside.to_lowercase().contains(search),
            self.help.to_lowercase().contains(search),
        ];
        found.iter().position(|&found| found)
    }

    /// Whether a loose wire could be joined to it.
    pub fn fits(&self, pin: Option<Pin>, socket: Option<Socket>) -> bool {
        match (self.offer, pin) {
            (Offer::Node(kind, ..), Some(Pin::Input(..))) => kind.output == socket,
            (Offer::Node(kind, ..), Some(Pin::Output(_))) => input_for(kind, socket).is_some(),
            (_, pin) => pin.is_none(),
        }
    }
}

/// Each kind of node, then the kinds of tie, then the whole things that no one node is.
pub fn new_nodes(place: Pos2) -> Vec<Entry> {
    let of_kind = |aside, kind: &'static Kind| {
        Entry::of_kind(Offer::Node(kind, place, None), kind.name, kind, aside)
    };
    let kinds = kinds::CATEGORIES
        .iter()
        .flat_map(|&(category, kinds)| kinds.iter().map(move |kind| of_kind(category, kind())));
    let of_tie = |kind, name: String, choice| {
        Entry::of_kind(Offer::Node(kind, place, Some(choice)), &name, kind, "Ties")
    };
    let links = [LinkKind::Rod, LinkKind::String, LinkKind::Spring]
        .map(|own| of_tie(Link::kind(), format!("{own:?}"), own as usize));
    let joints = [JointKind::Hinge, JointKind::Slider, JointKind::Weld]
        .map(|own| of_tie(Joint::kind(), format!("{own:?}"), own as usize));
    let things = {
        use Thing::*;
        [Floor, Wall, Ramp, Post, Box, Curtain, Jelly, Jet, Drain]
    };
    let things = things.map(|thing| Entry {
        offer: Offer::Thing(thing),
        name: format!("{thing:?}"),
        symbol: (shelf::thing_icon(thing), theme::blue()),
        aside: "Things",
        help: thing.help().split('.').next().unwrap_or_default(),
    });
    let pendulum = Entry {
        help: "A ball on a string",
        ..Entry::of_kind(Offer::Pendulum, "Pendulum", Link::kind(), "Things")
    };
    kinds.chain(links).chain(joints).chain(things).chain([pendulum]).collect()
}

pub fn existing(scene: &Scene) -> Vec<Entry> {
    let entry = |node: &Node| {
        Entry::of_kind(Offer::Existing(node.id), &node.name, node.kind, node.kind.name)
    };
    scene.nodes().iter().map(|node| entry(node)).collect()
}

/// The fields of a node that a wire from `from` could feed.
pub fn fields(from: NodeId, node: &Node, fields: &[usize]) -> Vec<Entry> {
    let entry = |&field: &usize| {
        let declared = &node.kind.fields[field];
        Entry {
            offer: Offer::Field { from, node: node.id, field },
            name: theme::words(declared.name),
            symbol: ("", theme::text()),
            aside: declared.unit,
            help: declared.help,
        }
    };
    fields.iter().map(entry).collect()
}

/// `pin` is the end of a loose wire, which is joined to a new node.
pub fn accept(offer: Offer, pin: Option<Pin>, session: &mut Session) {
    let (setting, socket) =
        (Setting::of(View::default()), pin.and_then(|pin| pin.socket(session.scene())));
    let node = match offer {
        Offer::Field { from, node, field } => return session.connect(from, node, field),
        Offer::Existing(node) => node,
        Offer::Thing(thing) => {
            let is_bare = session.scene().active::<Obstacle>().next().is_none();
            let origin = Spot {
                on: if is_bare { On::Grid } else { On::Air },
                ..Spot::in_the_air(Vec3::ZERO)
            };
            session.draft(|draft, _| thing.add(draft, &origin, None, &setting))
        }
        Offer::Pendulum => {
            let [pivot, bob] = [vec3(0.0, 2.0, 0.0), vec3(1.2, 1.1, 0.0)].map(Spot::in_the_air);
            let made = session
                .draft(|draft, moment| Tie::String.add(draft, pivot, Some(bob), &setting, moment));
            made.unwrap_or(session.selected)
        }
        Offer::Node(kind, place, choice) => session.draft(|draft, _| {
            let shift = if matches!(pin, Some(Pin::Input(..))) { NODE_WIDTH } else { 0.0 };
            let place = Vec2::new(place.x - shift, place.y).round();
            let id = templates::add(draft, kind, place, socket == Some(Socket::Shape));
            choice.inspect(|&choice| draft.set(id, "kind", Value::Choice(choice)));
            let wire = pin.and_then(|pin| match pin {
                Pin::Output(from) => Some((from, id, input_for(kind, socket)?)),
                Pin::Input(node, field) => Some((id, node, field)),
            });
            wire.inspect(|&(from, node, field)| {
                draft.apply(crate::scene::Edit::Connect { from, node, field })
            });
            id
        }),
    };
    session.select(node);
}

fn input_for(kind: &Kind, socket: Option<Socket>) -> Option<usize> {
    kind.fields.iter().position(|field| field.socket == socket)
}
