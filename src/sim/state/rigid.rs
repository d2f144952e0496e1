//! What a ball or a rigid body has besides its one particle, which is its centre of mass.

use std::hash::Hasher;
use std::sync::Arc;

use glam::{DQuat, DVec3, Vec3};

use super::column::Column;
use crate::scene::NodeId;
use crate::sim::model::{RigidForm, RigidMaterial};

#[derive(Clone, Debug)]
pub struct Rigid {
    pub form: Arc<RigidForm>,
    /// Its node, and that node's fields. They are read again in each step unless it `is_steady`.
    pub node: NodeId,
    pub material: RigidMaterial,
    pub is_steady: bool,
    /// The first group of its island in the last step, which it is likely to be near still. It is
    /// no group if nothing there touched.
    pub island: usize,
    /// From its own axes to the world's.
    pub rotation: DQuat,
    /// Its angular velocity in the world's axes, in rad/s.
    pub spin: DVec3,
    /// The forces that it last rested on, from which the next step's solver starts.
    pub touches: Column<Touch>,
    /// Seconds since those were found.
    pub touch_age: f32,
}

/// The forces on a body in one patch of contact, in the world's axes.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// The body or the obstacle that it touches.
    pub other: NodeId,
    /// Towards the body.
    pub normal: Vec3,
    /// For the first `count` points: metres from the body's centre, and newtons.
    pub count: usize,
    pub arms: [Vec3; 4],
    pub forces: [Vec3; 4],
    /// The resistance to rolling, in N·m.
    pub torque: Vec3,
    /// If both sides are flat.
    pub footprint: Option<Footprint>,
}

/// A patch as the narrow phase found it, in the axes of the other body. It serves for as long as
/// the two hardly move, which saves work and keeps its points from flickering.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// The body's pose then.
    pub centre: DVec3,
    pub rotation: [f32; 4],
    pub normal: Vec3,
    pub arms: [Vec3; 4],
    pub separations: [f32; 4],
}

impl Touch {
    /// With no points.
    pub fn new(other: NodeId, normal: Vec3) -> Self {
        let none = [Vec3::ZERO; 4];
        Self {
            other,
            normal,
            count: 0,
            arms: none,
            forces: none,
            torque: Vec3::ZERO,
            footprint: None,
        }
    }

    /// The newtons along its normal.
    #[inline]
    pub fn load(&self) -> f32 {
        self.forces[..self.count].iter().sum::<Vec3>().dot(self.normal)
    }
}

impl Rigid {
    pub fn new(form: RigidForm, rotation: DQuat, spin: DVec3) -> Self {
        Self {
            form: form.into(),
            node: NodeId::SETTINGS,
            material: RigidMaterial::default(),
            is_steady: false,
            island: usize::MAX,
            rotation,
            spin,
            touches: Arc::default(),
            touch_age: 0.0,
        }
    }

    /// Forgets what an edit may have made untrue.
    pub(super) fn outdate(&mut self) {
        self.is_steady = false;
        if self.touches.iter().any(|touch| touch.footprint.is_some()) {
            Arc::make_mut(&mut self.touches).iter_mut().for_each(|touch| touch.footprint = None);
        }
    }

    /// About its centre, for each kilogram, in m²/s.
    pub fn angular_momentum(&self) -> DVec3 {
        self.rotation * (self.form.inertia * (self.rotation.conjugate() * self.spin))
    }

    pub(super) fn hash(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::bytes_of(&self.rotation));
        hasher.write(bytemuck::bytes_of(&self.spin));
        for touch in self.touches.iter() {
            hasher.write(bytemuck::cast_slice(&touch.forces[..touch.count]));
        }
    }
}
