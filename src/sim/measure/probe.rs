//! Reads the quantities that probes ask for. Doing so changes no state.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::energy::{Stats, measure};
use crate::scene::Scene;
use crate::scene::kinds::{Probe, Quantity};
use crate::sim::math::lanes::Cpu;
use crate::sim::model::Origin;
use crate::sim::state::World;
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
        let wired = document.active::<Probe>().filter(|(_, probe)| probe.target.is_some());
        Self(wired.map(|(node, probe)| (node.name.clone(), probe)).collect())
    }

    pub fn each(&self) -> impl Iterator<Item = (&str, &Probe)> {
        self.0.iter().map(|(name, probe)| (&**name, probe))
    }

    /// Whether both give the same numbers.
    pub fn agree_with(&self, other: &Self) -> bool {
        let key = |(_, probe): &(_, Probe)| (probe.target, probe.measures, probe.index);
        self.0.iter().map(key).eq(other.0.iter().map(key))
    }

    pub fn sample(&self, world: &World, cpu: Cpu) -> Sample {
        let read = |(_, probe): &(_, Probe)| {
            read_probe(world, probe, cpu)
                .unwrap_or(Vec3::NAN)
                .to_array()
                .into_iter()
                .take(probe.parts().len())
        };
        Sample { stats: measure(world, cpu), probed: self.0.iter().flat_map(read).collect() }
    }
}

/// Its first [`Probe::parts`] are the reading. `None` while it has nothing to measure.
pub fn read_probe(world: &World, probe: &Probe, cpu: Cpu) -> Option<Vec3> {
    let group = world.model.group_of(probe.target?)?;
    let (particles, number) = (&world.groups[group], probe.index);
    match probe.measures {
        Quantity::Position => Some(particles.position(particles.index_of(number.into())?)),
        Quantity::Speed => {
            Some(Vec3::splat(particles.velocity(particles.index_of(number.into())?).length()))
        }
        Quantity::Tension => tension(world, group, number as usize).map(Vec3::splat),
        Quantity::PinForce => pin_force(world, group, cpu),
    }
}

/// Newtons, and negative for a push.
fn tension(world: &World, group: usize, number: usize) -> Option<f32> {
    let (ends, rest, stiffness, damping) =
        if matches!(world.model.groups[group].origin, Origin::Rope(_)) {
            let link = world.groups[group]
                .topology
                .as_ref()?
                .springs(world.material(group)?)
                .nth(number)?;
            let damping = if world.model.is_constrained(group) { 0.0 } else { link.damping };
            (link.points.map(|point| (group, point)), link.rest, link.stiffness, damping)
        } else {
            let own = world.model.springs.iter().filter(|springs| springs.ends[0] == group);
            let link = own.flat_map(|springs| &springs.links).nth(number)?;
            let spring = world.live_springs().find(|spring| std::ptr::eq(spring.link, link))?;
            (spring.ends, link.rest, link.stiffness, link.damping)
        };
    let [(a, u), (b, v)] = ends.map(|(group, index)| {
        (world.groups[group].position(index), world.groups[group].velocity(index))
    });
    Some(stiffness * (a.distance(b) - rest) + damping * (v - u).dot((b - a).normalize_or_zero()))
}

/// The force of the pins on a group: the difference in momentum between a step with them and one
/// without, over its length. That holds for every solver, and counts tethers too.
fn pin_force(world: &World, group: usize, cpu: Cpu) -> Option<Vec3> {
    let (mut held, mut free) = (world.clone(), world.clone());
    let own = world.model.pins.iter().zip(&mut free.pins).filter(|(pin, _)| pin.group == group);
    own.for_each(|(_, points)| *points = Arc::default());
    let [held, free] = [&mut held, &mut free].map(|world| {
        step(world, &mut Scratch::new(cpu)).map(|()| DVec3::from(measure(world, cpu).momentum))
    });
    Some(((held.ok()? - free.ok()?) / world.model.settings.step).as_vec3())
}
