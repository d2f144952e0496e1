//! Reads a simulation: its particles, surfaces, poses, probes and hits.

use super::running::Simulation;
use crate::scene::Socket;
use crate::scene::kinds::{Frame, Probe};
use crate::sim::{self, Event, Particle, Stats};

/// The surface of a rope, a cloth or a soft body. A rope's is a tube of its thickness.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface<'a> {
    /// The name of its node.
    pub node: &'a str,
    /// Metres. Those of a solid are its mesh's vertices. Those of a cloth or another soft body are
    /// its particles, in order.
    pub positions: Vec<[f32; 3]>,
    /// Indices of positions. They change only when the body tears or is rebuilt.
    pub triangles: Vec<[u32; 3]>,
}

/// A loose particle bouncing off an obstacle or a cloth, in SI units. Resting and sliding are no
/// hits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit<'a> {
    /// The particle's [`id`](Particle::id).
    pub id: u64,
    /// The name of the node that made the particle.
    pub node: &'a str,
    /// The name of the node that it hit.
    pub other: &'a str,
    /// Seconds since time 0. On a cloth it is good to a step.
    pub time: f64,
    /// The particle's centre.
    pub position: [f32; 3],
    /// The particle's velocity just before.
    pub velocity: [f32; 3],
    /// A unit vector out of the surface.
    pub normal: [f32; 3],
}

impl Simulation {
    /// Steps since time 0.
    pub fn steps(&self) -> u64 {
        self.world.step as u64
    }

    /// Seconds since time 0.
    pub fn time(&self) -> f64 {
        self.world.time()
    }

    /// Measures the counts and energies.
    pub fn stats(&self) -> Stats {
        sim::measure(&self.world, self.scratch.cpu())
    }

    /// A digest of the whole state. It is the same on every machine, for one version of motes.
    pub fn hash(&self) -> u64 {
        self.world.hash()
    }

    /// The live particles: node by node, and in order of birth.
    pub fn particles(&self) -> impl Iterator<Item = Particle<'_>> {
        self.world.particles(0.0)
    }

    /// The surface of each rope, cloth, soft body, ball and rigid body.
    pub fn surfaces(&self) -> impl Iterator<Item = Surface<'_>> {
        self.world.groups.iter().enumerate().filter_map(|(index, group)| {
            let deformed = || {
                Some(
                    group
                        .topology
                        .as_ref()?
                        .surface(group.points(), self.world.material(index)?.thickness),
                )
            };
            let mesh = group.rigid_surface().or_else(deformed)?;
            let node = &self.world.model.groups[index].recipe.node().name;
            Some(Surface {
                node,
                positions: mesh.positions.into_iter().map(Into::into).collect(),
                triangles: mesh.triangles,
            })
        })
    }

    /// The transform from local to world coordinates of a `Frame`, or of the frame that is wired to
    /// a node such as an obstacle, as the four columns of a matrix.
    ///
    /// `None` if no node has this name, or if its kind takes no frame.
    pub fn pose(&self, node: &str) -> Option<[[f64; 4]; 4]> {
        let node = self.scene().named(node)?;
        let wired = || {
            node.fields()
                .find(|(field, _)| field.socket == Some(Socket::Frame))
                .map(|(_, wire)| wire.wired().first().copied())
        };
        let frame = if node.is::<Frame>() { Some(node.id) } else { wired()? };
        Some(
            glam::DMat4::from(self.world.pose(self.world.model.frame_of(frame), 0.0))
                .to_cols_array_2d(),
        )
    }

    /// The reading of the `Probe` with this name: a number for each of its parts, such as three for a
    /// position and one for a speed. `None` if there is no such probe, or it has nothing to
    /// measure.
    pub fn probe(&self, name: &str) -> Option<Vec<f32>> {
        let probe: Probe = self.document.named(name).filter(|node| !node.muted)?.read()?;
        let reading = sim::read_probe(&self.world, &probe, self.scratch.cpu())?;
        Some(reading)
    }

    /// The hits of the last step, node by node, if it was told to
    /// [`record_hits`](Self::record_hits).
    pub fn hits(&self) -> impl Iterator<Item = Hit<'_>> {
        let (world, model) = (&self.world, &self.world.model);
        let began = world.time() - model.settings.step;
        self.scratch.hits().take_while(|_| self.has_hits).filter_map(move |(node, hit)| {
            let Event { birth, other, elapsed, position, velocity, normal } = *hit;
            Some(Hit {
                id: world.groups[model.group_of(node)?].id(birth),
                node: model.name(node),
                other: model.name(other?),
                time: began + elapsed,
                position: position.into(),
                velocity: velocity.into(),
                normal: normal.into(),
            })
        })
    }

    /// What is wrong with the nodes that are skipped or inexact, whether the particle limit was
    /// reached, and whether the replay of a take has missed one of its hashes.
    pub fn warnings(&self) -> Vec<String> {
        self.world
            .model
            .warnings()
            .chain(self.world.warnings())
            .chain(self.script.departure())
            .collect()
    }
}
