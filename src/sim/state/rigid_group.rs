//! A group that is a ball or a rigid body.

use glam::DAffine3;

use super::group::Group;
use super::rigid::Rigid;
use crate::geometry::Mesh;

impl Group {
    /// `None` also once a sink or bounds have removed it.
    #[inline]
    pub fn rigid(&self) -> Option<&Rigid> {
        self.rigid.as_ref().filter(|_| self.len() > 0)
    }

    /// `world_from_local` of a rigid body's shape.
    pub fn rigid_pose(&self) -> Option<DAffine3> {
        self.rigid().map(|rigid| rigid.form.pose(self.precise_position(0), rigid.rotation))
    }

    /// A rigid body's surface, where it is.
    pub fn rigid_surface(&self) -> Option<Mesh> {
        let mesh = self.rigid()?.form.shape.shape.tessellate(0.0);
        Some(mesh.transformed(&self.rigid_pose()?).with_uvs(mesh.uvs))
    }

    /// The joules in a rigid body's turning.
    pub fn rotational_energy(&self) -> f64 {
        self.rigid().map_or(0.0, |rigid| {
            f64::from(self.matter.mass.get(0)) * rigid.angular_momentum().dot(rigid.spin) / 2.0
        })
    }
}
