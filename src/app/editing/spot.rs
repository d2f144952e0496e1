//! A place in the scene that the user has pointed at.

use glam::Vec3;

use crate::render::View;
use crate::scene::NodeId;
use crate::sim::Identity;

#[derive(Clone, Copy)]
pub struct Spot {
    pub point: Vec3,
    /// Out of the surface there. It is up where there is none.
    pub normal: Vec3,
    pub on: On,
}

#[derive(Clone, Copy, PartialEq)]
pub enum On {
    Air,
    /// The grid at height 0, in a scene with no floor there.
    Grid,
    /// A plane or a container, which is behind most of the picture.
    Surroundings(NodeId),
    /// Any other shape that does not move by itself.
    Scenery(NodeId),
    Rigid(NodeId),
    Particle(Identity),
}

impl Spot {
    pub fn in_the_air(point: Vec3) -> Self {
        Self { point, normal: Vec3::Y, on: On::Air }
    }

    pub fn node(&self) -> Option<NodeId> {
        match self.on {
            On::Surroundings(node) | On::Scenery(node) => Some(node),
            _ => self.particle().map(|particle| particle.node),
        }
    }

    /// The particle that moves it, if it is on something that is simulated.
    pub fn particle(&self) -> Option<Identity> {
        match self.on {
            On::Rigid(node) => Some(Identity { node, birth: 0 }),
            On::Particle(particle) => Some(particle),
            _ => None,
        }
    }

    /// Whether it is on no thing in particular.
    pub fn is_background(&self) -> bool {
        matches!(self.on, On::Air | On::Grid | On::Surroundings(_))
    }
}

/// The normal of the plane that is drawn in, where there is only air: the axis of the world that the
/// view most nearly looks along. So what is made from one side lines up. The plane is upright, unless
/// the view is from nearly straight above or below.
pub fn facing(view: &View) -> Vec3 {
    let ahead = view.axes()[2];
    let axis = if ahead.y.abs() < 0.9 { ahead.with_y(0.0).abs().max_position() } else { 1 };
    Vec3::AXES[axis] * ahead[axis].signum()
}
