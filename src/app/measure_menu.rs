//! The part of the viewport's menu that measures what was right clicked.

use egui::Ui;

use super::editing::measuring::{self, Purpose};
use super::session::Session;
use super::theme;
use super::viewport::Hit;
use crate::scene::kinds::*;
use crate::scene::{Identity, Node, Socket};

pub fn measure_ui(ui: &mut Ui, hit: Hit, session: &mut Session) {
    let scene = session.scene().clone();
    let Some(node) = scene.node(hit.node) else { return };
    let particle =
        hit.spot.particle().or(node.is::<Source>().then_some(Identity { node: node.id, birth: 0 }));
    let probes = probes(node, particle, session);
    if probes.is_empty() {
        return;
    }
    let selected = scene.node(session.selected).filter(|node| node.is::<Plot>());
    let onto = selected.into_iter().flat_map(|plot| {
        [
            (format!("Add to `{}`", plot.name), Purpose::Onto(plot.id)),
            (format!("Draw `{}` against", plot.name), Purpose::Across(plot.id)),
        ]
    });
    for (title, purpose) in
        [(format!("Plot {}", node.name), Purpose::NewPlot)].into_iter().chain(onto)
    {
        ui.menu_button(title, |ui| {
            for (label, probe) in &probes {
                if ui.button(label).clicked() {
                    let name = format!("{} {}", node.name, label.to_lowercase());
                    let plot = session
                        .draft(|draft, _| measuring::add_probe(draft, &name, probe, purpose));
                    session.select(plot);
                }
            }
            if let Purpose::NewPlot = purpose {
                ui.separator();
                pairs_ui(ui, node, particle, session);
            }
        });
    }
    particle.inspect(|&particle| tracer_ui(ui, particle, session));
    ui.separator();
}

/// What can be measured of a thing, each with its label.
fn probes(node: &Node, particle: Option<Identity>, session: &Session) -> Vec<(String, Probe)> {
    use Quantity::*;
    let each = |quantities: &[Quantity], base: &Probe| {
        let label = |measures| theme::words(&format!("{measures:?}")).replace(" F", " f");
        Vec::from_iter(
            quantities
                .iter()
                .map(|&measures| (label(measures), Probe { measures, ..base.clone() })),
        )
    };
    let (world, blank) = (session.world(), Probe::default());
    let Some((particle, group)) =
        particle.and_then(|own| Some((own, &world.groups[world.model.group_of(own.node)?])))
    else {
        let (surface, tie) = (
            Probe { surface: Some(node.id), ..blank.clone() },
            Probe { tie: Some(node.id), ..blank.clone() },
        );
        return match node.kind.name {
            "Obstacle" => each(&[ContactForce, Pressure], &surface),
            "Sink" => each(&[Rate], &surface),
            "Pin" => each(&[PinForce], &Probe { target: node.wire("target"), ..blank }),
            _ if node.kind.output == Some(Socket::Tie) => {
                each(&[Tension, Extension, Distance, Angle], &tie)
            }
            _ => Vec::new(),
        };
    };
    let one = Probe { target: Some(node.id), index: particle.birth as u32, ..blank.clone() };
    let all = Probe { target: Some(node.id), whole: group.rigid.is_none(), ..blank.clone() };
    let mut probes = each(&[Position, Velocity, Acceleration, Speed], &one);
    probes.extend(each(
        &[Energy, Momentum, ContactForce],
        if node.is::<Particles>() { &one } else { &all },
    ));
    match group.rigid {
        Some(_) => probes.extend(each(&[Rotation, Spin], &one)),
        None => probes.push(("Centre of mass".into(), all)),
    }
    if let Some((link, _)) = session.scene().active::<Link>().find(|own| own.1.a == Some(node.id)) {
        probes.extend(each(&[Angle], &Probe { tie: Some(link.id), ..blank }));
    }
    let other = session
        .scene()
        .node(session.selected)
        .filter(|other| other.kind.output == Some(Socket::Particles));
    let other_index = session.selected_row.unwrap_or(0) as u32;
    let from = other.filter(|other| (other.id, other_index) != (node.id, one.index));
    let label = from
        .map_or("Distance from the origin".into(), |other| format!("Distance from {}", other.name));
    probes.push((
        label,
        Probe { measures: Distance, other: from.map(|other| other.id), other_index, ..one },
    ));
    probes
}

/// The plots that are not against time.
fn pairs_ui(ui: &mut Ui, node: &Node, particle: Option<Identity>, session: &mut Session) {
    use {Part::*, PlotStyle::*, Quantity::*};
    let one = Probe {
        target: Some(node.id),
        index: particle.map_or(0, |own| own.birth as u32),
        ..Probe::default()
    };
    let base =
        if node.is::<Link>() { Probe { tie: Some(node.id), ..Probe::default() } } else { one };
    let of = |name: &str, measures, part| {
        (format!("{} {name}", node.name), Probe { measures, part, ..base.clone() })
    };
    let plots = match particle {
        Some(_) => vec![
            ("Path: y against x", Lines, of("y", Position, Y), Some(of("x", Position, X))),
            ("Phase portrait", Lines, of("x velocity", Velocity, X), Some(of("x", Position, X))),
            ("Histogram of speeds", Histogram, of("speed", Speed, All), None),
            (
                "Shape: y against x for all",
                Snapshot,
                of("y", Position, Y),
                Some(of("x", Position, X)),
            ),
        ],
        None if node.is::<Link>() => vec![(
            "Force against extension",
            Lines,
            of("tension", Tension, All),
            Some(of("extension", Extension, All)),
        )],
        None => Vec::new(),
    };
    let is_one = node.is::<Ball>() || node.is::<RigidBody>();
    for (label, style, y, x) in plots.into_iter().filter(|plot| plot.1 == Lines || !is_one) {
        if ui.button(label).clicked() {
            let name = format!(
                "{} {}",
                node.name,
                label.split(':').next().unwrap_or(label).to_lowercase()
            );
            let plot = session.draft(|draft, _| measuring::add_plot(draft, &name, style, y, x));
            session.select(plot);
        }
    }
}

fn tracer_ui(ui: &mut Ui, particle: Identity, session: &mut Session) {
    let old = measuring::tracer_of(session.scene(), particle)
        .map_or(Tracer { path: false, ..Tracer::default() }, |own| own.1);
    let mut shown = [old.path, old.strobe > 0.0, old.velocity, old.forces];
    let labels =
        ["Show its path", "Show its past poses", "Show its velocity", "Show the forces on it"];
    let changes =
        shown.iter_mut().zip(labels).map(|(is_on, label)| ui.checkbox(is_on, label).changed());
    if Vec::from_iter(changes).contains(&true) {
        let [path, strobes, velocity, forces] = shown;
        let usual =
            if old.strobe > 0.0 { old.strobe } else { 0.1 * session.scene().settings().time_scale };
        let strobe = if strobes { usual } else { 0.0 };
        session.draft(|draft, _| {
            measuring::trace(draft, particle, |old| Tracer {
                path,
                strobe,
                velocity,
                forces,
                ..old
            })
        });
    }
}
