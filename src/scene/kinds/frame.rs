//! The node that places and moves other nodes.

use super::*;

node! {
    /// Scales, spins, rotates and then moves whatever it is wired to.
    Frame makes Frame {
        /// The frame that this one sits in.
        parent: Wire = None, Parameter, takes(Socket::Frame), only_if(|it: Frame| it.follow.is_none());
        /// Where its origin is.
        translate: Vec3 = Vec3::ZERO, Parameter, unit("m"), range(-FAR, FAR);
        /// Turns about X, then Y, then Z.
        rotate: Vec3 = Vec3::ZERO, Parameter, unit("°");
        /// Stretches along each of its axes.
        scale: Vec3 = Vec3::ONE, Parameter, range(-1e9, 1e9);
        /// Steady turning, about this vector. A change of rate keeps the angle reached.
        spin: Vec3 = Vec3::ZERO, Parameter, unit("°/s"), range(-1e6, 1e6);
        /// With the next two, a matrix that is applied first, for shears and imported transforms.
        x_axis: Vec3 = Vec3::X, Parameter, range(-1e9, 1e9), undriven(), under("Matrix");
        /// The matrix's second column.
        y_axis: Vec3 = Vec3::Y, Parameter, range(-1e9, 1e9), undriven(), under("Matrix");
        /// The matrix's third column.
        z_axis: Vec3 = Vec3::Z, Parameter, range(-1e9, 1e9), undriven(), under("Matrix");
        /// Particles, one of which carries the frame along, in place of a parent.
        follow: Wire = None, Parameter, takes(Socket::Particles), under("Following");
        /// The number of the particle to follow, from 0 in order of birth.
        index: u32 = 0, Parameter, under("Following"), only_if(|it: Frame| it.follow.is_some());
    }
}
