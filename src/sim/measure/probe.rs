//! Reads the quantities that probes ask for. Doing so changes no state.

use std::cell::OnceCell;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::energy::{Stats, measure};
use crate::scene::kinds::{Probe, Quantity};
use crate::scene::{NodeId, Scene};
use crate::sim::collision::Report;
use crate::sim::context::{Context, KinematicTargets};
use crate::sim::integrate::Integration;
use crate::sim::math::lanes::Cpu;
use crate::sim::model::{Form, Origin, TieKind};
use crate::sim::state::{World, springs_among};
use crate::sim::step::{Scratch, step};

/// All that is measured of one step.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub stats: Stats,
    /// The parts of each probe in turn, or NaN while it has nothing to measure.
    pub probed: Box<[f32]>,
}

/// The probes of a document, with their names.
#[derive(Clone, Debug, Default)]
pub struct Probes(Vec<(Arc<str>, Probe)>);

impl Probes {
    pub fn of(document: &Scene) -> Self {
        let wired =
            document.active::<Probe>().filter(|(_, probe)| probe.target.or(probe.tie).is_some());
        Self(wired.map(|(node, probe)| (node.name.clone(), probe)).collect())
    }

    pub fn each(&self) -> impl Iterator<Item = (&str, &Probe)> {
        self.0.iter().map(|(name, probe)| (&**name, probe))
    }

    /// Whether both give the same numbers.
    pub fn agree_with(&self, other: &Self) -> bool {
        let key = |(_, probe): &(_, Probe)| (probe.target, probe.tie, probe.measures, probe.index);
        self.0.iter().map(key).eq(other.0.iter().map(key))
    }

    pub fn sample(&self, world: &World, cpu: Cpu) -> Sample {
        let ahead = Ahead::default();
        let parts = |(_, probe): &(_, Probe)| {
            read(world, probe, cpu, &ahead)
                .unwrap_or(Vec3::NAN)
                .to_array()
                .into_iter()
                .take(probe.parts().len())
        };
        Sample { stats: measure(world, cpu), probed: self.0.iter().flat_map(parts).collect() }
    }
}

/// Its first [`Probe::parts`] are the reading. `None` while it has nothing to measure.
pub fn read_probe(world: &World, probe: &Probe, cpu: Cpu) -> Option<Vec3> {
    read(world, probe, cpu, &Ahead::default())
}

fn read(world: &World, probe: &Probe, cpu: Cpu, ahead: &Ahead) -> Option<Vec3> {
    if let Some(tie) = probe.tie {
        return tie_force(world, tie, probe.quantity(), ahead.of(world, cpu)?);
    }
    let group = world.model.group_of(probe.target?)?;
    let (particles, number) = (&world.groups[group], probe.index);
    match probe.measures {
        Quantity::Position => Some(particles.position(particles.index_of(number.into())?)),
        Quantity::Speed => {
            Some(Vec3::splat(particles.velocity(particles.index_of(number.into())?).length()))
        }
        Quantity::Tension => tension(world, group, number as usize, cpu, ahead).map(Vec3::splat),
        Quantity::PinForce => pin_force(world, group, cpu, ahead),
    }
}

/// The force of a tie on its first end, or its tension. That of a joint is the size of its force.
fn tie_force(world: &World, node: NodeId, quantity: Quantity, next: &NextStep) -> Option<Vec3> {
    let number = world.model.ties.iter().position(|tie| tie.recipe.node().id == node)?;
    let Some([a, b]) = world.tie_points(number, 0.0) else { return Some(Vec3::ZERO) };
    let force = next.world.ties[number].force;
    let pushes =
        matches!(world.model.ties[number].kind, TieKind::Link(_)) && force.dot(b - a) < 0.0;
    let tension = if pushes { -force.length() } else { force.length() };
    Some(if quantity == Quantity::PinForce { force } else { DVec3::splat(tension) }.as_vec3())
}

/// Newtons, and negative for a push.
fn tension(world: &World, group: usize, number: usize, cpu: Cpu, ahead: &Ahead) -> Option<f32> {
    let (ends, link) = if matches!(world.model.groups[group].origin, Origin::Rope(_)) {
        let link =
            world.groups[group].topology.as_ref()?.springs(world.material(group)?).nth(number)?;
        if world.model.is_constrained(group) {
            let impulse = ahead.of(world, cpu)?.loads[group].link_impulses.get(number).copied();
            return Some((impulse.unwrap_or(0.0) / world.model.settings.step) as f32);
        }
        (link.points.map(|point| (group, point)), link)
    } else {
        let own = world.model.springs.on(group).filter(|springs| springs.ends[0] == group);
        let link = own.flat_map(|springs| &springs.links).nth(number)?;
        let spring = springs_among(&world.model, std::slice::from_ref(&group), &world.groups)
            .find(|spring| std::ptr::eq(spring.link, link))?;
        (spring.ends, spring.between([0; 2]))
    };
    let [(a, u), (b, v)] = ends.map(|(group, index)| {
        (world.groups[group].precise_position(index), world.groups[group].velocity(index))
    });
    let opening = (v - u).dot((b - a).normalize_or_zero().as_vec3());
    Some(link.stiffness * (a.distance(b) - f64::from(link.rest)) as f32 + link.damping * opening)
}

/// A force is measured over the coming step, which is taken once for all the probes of an instant.
#[derive(Default)]
struct Ahead(OnceCell<Option<NextStep>>);

struct NextStep {
    world: World,
    /// On each group, during the step.
    loads: Vec<Report>,
    /// The step's context with its pins and grip taken out, in which every point is free.
    context: Context,
    held: KinematicTargets,
}

impl Ahead {
    fn of(&self, world: &World, cpu: Cpu) -> Option<&NextStep> {
        let take = || {
            let (mut next, mut scratch) = (world.clone(), Scratch::new(cpu));
            scratch.context.reports_loads = true;
            step(&mut next, &mut scratch).ok()?;
            let held = std::mem::take(&mut scratch.context.kinematic);
            Some(NextStep { world: next, loads: scratch.reports, context: scratch.context, held })
        };
        self.0.get_or_init(take).as_ref()
    }
}

/// The force of the pins on a group: what they pass on through the points that they hold, and what
/// it takes to carry those points themselves. `None` while a cloth or a soft body is dragged, since
/// its solver cannot tell the grip's pull from that of the pins.
fn pin_force(world: &World, number: usize, cpu: Cpu, ahead: &Ahead) -> Option<Vec3> {
    let (group, model, dt) = (&world.groups[number], &world.model, world.model.settings.step);
    let is_constrained = model.is_constrained(number);
    let is_gripped =
        world.grip.and_then(|grip| world.find(grip.particle)).is_some_and(|held| held.0 == number);
    if is_constrained
        && is_gripped
        && group.topology.as_ref().is_some_and(|topology| topology.form != Form::Rope)
    {
        return None;
    }
    let NextStep { world: next, loads, context, held } = ahead.of(world, cpu)?;
    if group.rigid.is_some() {
        return Some((loads[number].pin_impulse / dt).as_vec3());
    }
    let field = &context.fields[number];

    // How each point would accelerate with no pin, from all that the loads leave out.
    let free: Vec<_> = if is_constrained {
        let drag =
            |index| field.drag_rate(group.matter.drag.get(index), group.matter.mass.get(index));
        (0..group.len())
            .map(|index| field.gravity + (field.wind - group.velocity(index)) * drag(index))
            .collect()
    } else {
        let members = &model.coupling_of(number).groups;
        let springs = springs_among(model, members, &world.groups);
        let slices = members.iter().map(|&other| (other, world.groups[other].as_slice()));
        Integration::default().accelerations(
            context,
            slices,
            springs,
            members.binary_search(&number).ok()?,
        )
    };
    let carried =
        held.of_group(number).filter(|target| target.pin.is_some()).filter_map(|target| {
            let (index, after) = (target.index, &next.groups[number]);
            let change =
                after.velocity(after.index_of(group.births[index])?) - group.velocity(index);
            Some(
                (change / dt as f32 - free[index]).as_dvec3()
                    * f64::from(group.matter.mass.get(index)),
            )
        });
    Some((carried.sum::<DVec3>() + loads[number].pin_impulse / dt).as_vec3())
}
