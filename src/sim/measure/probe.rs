//! The probes of a scene, and their readings. Taking those changes no state.

use std::ops::Range;
use std::sync::Arc;

use glam::DVec4;

use super::ahead::Ahead;
use super::energy::{Stats, measure};
use super::quantities::read;
use crate::scene::kinds::{Probe, Quantity, Tracer};
use crate::scene::{Node, NodeId, Record, Scene};
use crate::sim::math::lanes::Cpu;
use crate::sim::state::World;

/// All that is measured of one step.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub stats: Stats,
    /// The parts of each probe in turn, or NaN while it has nothing to measure.
    pub probed: Box<[f32]>,
}

/// The probes of a document, each with its node. A tracer is a probe of position, and for a strobe
/// one of rotation too.
#[derive(Clone, Debug, Default)]
pub struct Probes(Vec<(Arc<Node>, Probe)>);

impl Probes {
    pub fn of(document: &Scene) -> Self {
        let traced =
            document.active::<Tracer>().flat_map(|(node, Tracer { target, index, strobe, .. })| {
                let quantities = [Quantity::Position]
                    .into_iter()
                    .chain((strobe > 0.0).then_some(Quantity::Rotation));
                quantities.map(move |measures| {
                    (node, Probe { target, index, measures, ..Probe::default() })
                })
            });
        let aimed = document.active::<Probe>().chain(traced).filter(|(_, probe)| probe.is_aimed());
        Self(aimed.map(|(node, probe)| (node.clone(), probe)).collect())
    }

    pub fn each(&self) -> impl Iterator<Item = (&str, &Probe)> {
        self.0.iter().map(|(node, probe)| (&*node.name, probe))
    }

    /// The name of each number of a sample. A user's name never starts one, so a spreadsheet cannot
    /// take it for a formula.
    pub fn column_names(&self) -> impl Iterator<Item = String> {
        self.each().flat_map(|(name, probe)| {
            probe.parts().iter().map(move |part| format!("{part}:{name}"))
        })
    }

    /// Each probe of a node, with where its numbers are in a sample.
    pub fn columns(&self, node: NodeId) -> impl Iterator<Item = (&Probe, Range<usize>)> {
        let placed = self.0.iter().scan(0, |end, (own, probe)| {
            *end += probe.parts().len();
            Some((own.id, probe, *end - probe.parts().len()..*end))
        });
        placed.filter(move |own| own.0 == node).map(|(_, probe, columns)| (probe, columns))
    }

    /// Whether both give the same numbers.
    pub fn agree_with(&self, other: &Self) -> bool {
        let key = |(_, probe): &(_, Probe)| probe.values();
        self.0.iter().map(key).eq(other.0.iter().map(key))
    }

    pub fn sample(&self, world: &World, cpu: Cpu) -> Sample {
        let ahead = Ahead::new(world, cpu);
        let probed = self
            .0
            .iter()
            .flat_map(|(_, probe)| parts(probe, read(&ahead, probe).unwrap_or(DVec4::NAN)));
        Sample { stats: measure(world, cpu), probed: probed.collect() }
    }
}

/// The [`Probe::parts`] of a reading.
fn parts(probe: &Probe, reading: DVec4) -> impl Iterator<Item = f32> + use<> {
    let (reading, chosen) = probe
        .chosen()
        .map_or((DVec4::splat(reading.truncate().length()), 0..1), |chosen| (reading, chosen));
    chosen.map(move |part| reading[part] as f32)
}

/// `None` while it has nothing to measure.
pub fn read_probe(world: &World, probe: &Probe, cpu: Cpu) -> Option<Vec<f32>> {
    Some(parts(probe, read(&Ahead::new(world, cpu), probe)?).collect())
}

/// The first number that a probe would give for each particle of its target, or NaN. Of a large
/// group, only `most` are taken, evenly.
pub fn read_each(world: &World, probe: &Probe, cpu: Cpu, most: usize) -> Vec<f64> {
    let Some(group) = probe.target.and_then(|target| world.model.group_of(target)) else {
        return Vec::new();
    };
    let (births, ahead) = (&world.groups[group].births, Ahead::new(world, cpu));
    let first = |&birth: &u64| {
        let own = Probe { index: birth.try_into().ok()?, whole: false, ..probe.clone() };
        parts(probe, read(&ahead, &own)?).next()
    };
    births
        .iter()
        .step_by(births.len().div_ceil(most).max(1))
        .map(|birth| first(birth).map_or(f64::NAN, f64::from))
        .collect()
}
