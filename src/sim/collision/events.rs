//! What happened to particles as they moved, for sinks, triggers and programs to act on.

use glam::{DVec3, Vec3};

use crate::scene::NodeId;

/// A particle hitting something, or dying.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub birth: u64,
    /// The node that it hit, if any.
    pub other: Option<NodeId>,
    /// Seconds into the step.
    pub elapsed: f64,
    pub position: Vec3,
    /// Just before the event.
    pub velocity: Vec3,
    /// Of the surface that it hit, or else up.
    pub normal: Vec3,
}

impl Event {
    /// A death with no surface: at the end of a lifetime, or outside some bounds.
    pub fn expiry(birth: u64, elapsed: f64, position: Vec3, velocity: Vec3) -> Self {
        Self { birth, other: None, elapsed, position, velocity, normal: Vec3::Y }
    }
}

/// A push of an obstacle or a rigid body on a particle.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub birth: u64,
    pub other: NodeId,
    /// Of the contact, towards the particle.
    pub normal: DVec3,
    /// What it added to the particle's velocity.
    pub change: DVec3,
}

/// What happened to the particles of one group, or of a batch of them, in one step.
#[derive(Default)]
pub struct Report {
    pub absorbed: Vec<Event>,
    /// Empty unless something asks for them.
    pub hits: Vec<Event>,
    pub diverged: bool,
    /// Of the forces on a particle, or of their Jacobian.
    pub evaluations: u64,
    /// If loads are asked for: the impulse in N·s that its pins and the grip passed on to other
    /// particles, and in a rope the impulse along each link.
    pub pin_impulse: DVec3,
    pub link_impulses: Vec<f64>,
    /// The same, for contacts.
    pub loads: Vec<Load>,
}

impl Report {
    pub fn clear(&mut self) {
        self.absorbed.clear();
        self.hits.clear();
        self.link_impulses.clear();
        self.loads.clear();
        (self.diverged, self.evaluations, self.pin_impulse) = (false, 0, DVec3::ZERO);
    }

    /// Adds all of `other`, and leaves that empty.
    pub fn append(&mut self, other: &mut Self) {
        self.absorbed.append(&mut other.absorbed);
        self.hits.append(&mut other.hits);
        self.diverged |= other.diverged;
        self.evaluations += other.evaluations;
        self.pin_impulse += other.pin_impulse;
        self.link_impulses.append(&mut other.link_impulses);
        self.loads.append(&mut other.loads);
        other.clear();
    }
}
