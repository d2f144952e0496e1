//! The nodes that make particles. The particles of one such node are a *group*.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::bulk::Bulk;
use super::shapes::Place;
use super::signal::Driven;
use super::topology::Topology;
use crate::geometry::{Mesh, Shape};
use crate::scene::kinds::{
    Ball, Cloth, Fill, Frame, Joins, Particles, Pattern, RigidBody, Rope, SoftBody, Solver, Source,
    Vertex, Wire,
};
use crate::scene::{Class, Node, Rows};

/// The nodes that the initial state of a group or a pin is built from: its own, then its shapes,
/// its frame, and its sand or water. An edit rebuilds that state only if it changes their structural fields.
#[derive(Debug)]
pub struct Recipe(pub(super) Vec<Arc<Node>>);

impl Recipe {
    pub fn node(&self) -> &Arc<Node> {
        &self.0[0]
    }

    /// Whether both would build the same initial state.
    pub fn matches(&self, other: &Self) -> bool {
        let placing = |node: &Node| {
            node.read::<Frame>().map(|frame| [frame.translate, frame.rotate, frame.scale])
        };
        let same = |(a, b): (&Arc<Node>, &Arc<Node>)| {
            Arc::ptr_eq(a, b)
                || (a.id == b.id && a.agrees_with(b, Class::Structural) && placing(a) == placing(b))
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(same)
    }
}

/// Where a group's particles come from.
#[derive(Debug)]
pub enum Origin {
    Source(Driven<Source>, Place),
    Fill(Fill, Place),
    List(Particles),
    Rope(Driven<Rope>),
    /// With its mesh, unless it is a grid.
    Cloth(Driven<Cloth>, Option<Arc<Mesh>>),
    Soft(Driven<SoftBody>, Arc<Mesh>),
    Ball(Driven<Ball>),
    Rigid(Driven<RigidBody>, Place),
}

impl Origin {
    /// For a rope, a cloth or a soft body: its frame, and its field `pose`.
    pub fn start_pose(&self) -> Option<(Wire, &Rows<Vertex>)> {
        match self {
            Self::Rope(Driven { base, .. }) => Some((base.frame, &base.pose)),
            Self::Cloth(Driven { base, .. }, _) => Some((base.frame, &base.pose)),
            Self::Soft(Driven { base, .. }, _) => Some((base.frame, &base.pose)),
            _ => None,
        }
    }

    /// For the same: its topology, and its points at rest in a frame with this pose.
    pub fn at_rest(&self, pose: &DAffine3) -> Option<(Topology, Vec<Vec3>)> {
        Some(match self {
            Self::Rope(rope) => Topology::rope(&rope.base, pose),
            Self::Cloth(cloth, None) => Topology::cloth(&cloth.base, pose),
            Self::Cloth(_, Some(mesh)) => Topology::cloth_of(mesh, pose),
            Self::Soft(soft, mesh) if soft.base.joins == Joins::Solid => {
                Topology::solid(&soft.base, mesh, pose)
            }
            Self::Soft(soft, mesh) => Topology::soft(&soft.base, mesh, pose),
            _ => return None,
        })
    }

    /// An error unless its `pose` is empty, or has a row for each point.
    pub(super) fn check_pose(&self) -> Result<(), String> {
        let rows = self.start_pose().map_or(0, |(_, pose)| pose.iter().len());
        let points = match self {
            _ if rows == 0 => 0,
            Self::Rope(_) | Self::Cloth(_, None) => self.body_points(),
            _ => self.at_rest(&DAffine3::IDENTITY).map_or(0, |(_, points)| points.len()),
        };
        if rows == points {
            return Ok(());
        }
        Err(format!("its `pose` has {rows} rows, and it has {points} points: clear the pose"))
    }

    /// At most how many points its body has, or 0 if it makes loose particles.
    pub fn body_points(&self) -> usize {
        match self {
            Self::Rope(rope) => rope.base.segments as usize + 1,
            Self::Cloth(cloth, None) => (cloth.base.columns * cloth.base.rows) as usize,
            Self::Soft(body, _) if body.base.joins == Joins::Solid => {
                (body.base.resolution as usize + 1).pow(3)
            }
            Self::Cloth(_, Some(mesh)) | Self::Soft(_, mesh) => mesh.positions.len(),
            _ => 0,
        }
    }
}

#[derive(Debug)]
pub struct GroupModel {
    pub recipe: Recipe,
    pub origin: Origin,
    /// If its particles are sand or water.
    pub bulk: Option<Bulk>,
}

impl GroupModel {
    /// Whether it is a rope, a cloth or a soft body.
    pub fn is_deformable(&self) -> bool {
        self.body().is_some()
    }

    /// Whether it is a ball or a rigid body.
    pub fn is_rigid(&self) -> bool {
        matches!(self.origin, Origin::Ball(_) | Origin::Rigid(..))
    }

    /// Whether its particles are no part of a body of any kind, nor of sand or water.
    pub fn is_loose(&self) -> bool {
        matches!(self.origin, Origin::Source(..) | Origin::Fill(..) | Origin::List(_))
            && self.bulk.is_none()
    }

    /// Whether it is a soft body that is filled with material.
    pub fn is_solid(&self) -> bool {
        matches!(&self.origin, Origin::Soft(body, _) if body.base.joins == Joins::Solid)
    }

    /// Whether it is a rope, a cloth or a soft body that loose particles bounce off.
    pub fn catches(&self) -> bool {
        match &self.origin {
            Origin::Rope(rope) => rope.base.catches,
            Origin::Cloth(cloth, _) => cloth.base.catches,
            Origin::Soft(body, _) => body.base.catches,
            _ => false,
        }
    }

    /// For a rope, a cloth or a soft body: its solver, and whether it collides with bodies.
    pub fn body(&self) -> Option<(Solver, bool)> {
        match &self.origin {
            Origin::Rope(rope) => Some((rope.base.solver, rope.base.collides)),
            Origin::Cloth(cloth, _) => Some((cloth.base.solver, cloth.base.collides)),
            Origin::Soft(body, _) => Some((body.base.solver, body.base.collides)),
            _ => None,
        }
    }
}

/// The points on each axis of a lattice that is centred in the shape's bounds.
pub fn lattice_size(fill: &Fill, shape: &Shape) -> DVec3 {
    let size = shape.bounds().map_or(DVec3::ZERO, |bounds| bounds.size());
    (size / f64::from(fill.spacing) + 1e-3).floor().max(DVec3::ONE)
}

/// Says why a fill cannot be made.
pub fn check_fill(fill: &Fill, shape: &Shape, limit: u32) -> Result<(), String> {
    let count = match fill.pattern {
        Pattern::Lattice if !shape.has_volume() => {
            return Err("a lattice needs a shape with an inside: use a cloud".into());
        }
        Pattern::Lattice => lattice_size(fill, shape).element_product(),
        Pattern::Cloud => fill.count.into(),
    };
    if count > f64::from(limit) {
        return Err(format!(
            "it would try {count:.0} particles, more than the scene's particle limit of {limit}"
        ));
    }
    Ok(())
}
