//! Nodes that make rigid bodies, and that tie things together.

use super::*;

node! {
    /// A solid sphere that rolls, and meets everything.
    Ball makes Particles {
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Where its centre starts.
        position: Vec3 = Vec3::Y, Structural, unit("m"), range(-FAR, FAR);
        /// Its velocity then.
        velocity: Vec3 = Vec3::ZERO, Structural, unit("m/s"), range(-1e9, 1e9);
        /// Its turning then, about this vector.
        spin: Vec3 = Vec3::ZERO, Structural, unit("°/s"), range(-1e6, 1e6);
        /// Half its width.
        radius: f32 = 0.1, Structural, unit("m"), range(0.0, FAR);
        /// Its mass.
        mass: f32 = 1.0, Parameter, unit("kg"), at_least(1e-20);
        /// The part of its speed into a surface that a bounce gives back. Of two bodies, the higher counts.
        elasticity: f32 = 0.5, Parameter, range(0.0, 1.0);
        /// Coulomb's coefficient.
        friction: f32 = 0.5, Parameter, range(0.0, 100.0);
        /// Resistance to rolling: the slope on which it would just stay, such as 0.01 for a tyre.
        rolling: f32 = 0.0, Parameter, range(0.0, 10.0), under("Resistance");
        /// The force against its motion through the air, for each m/s.
        drag: f32 = 0.0, Parameter, unit("kg/s"), range(0.0, 1e12), under("Resistance");
    }
}

node! {
    /// A shape that moves and turns as one piece, and meets everything. Its one particle is its centre of mass.
    RigidBody makes Particles {
        /// Any shape that has a volume.
        shape: Wire = None, Structural, needs(Socket::Shape);
        /// Places it at the start.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Its velocity at the start.
        velocity: Vec3 = Vec3::ZERO, Structural, unit("m/s"), range(-1e9, 1e9);
        /// Its turning then, about this vector of the world.
        spin: Vec3 = Vec3::ZERO, Structural, unit("°/s"), range(-1e6, 1e6);
        /// The mass of a cubic metre.
        density: f32 = 500.0, Parameter, unit("kg/m³"), range(1e-9, 1e18);
        /// Its whole mass, or 0 to take that from its density.
        mass: f32 = 0.0, Parameter, unit("kg"), at_least(0.0);
        /// The part of its speed into a surface that a bounce gives back. Of two bodies, the higher counts.
        elasticity: f32 = 0.2, Parameter, range(0.0, 1.0);
        /// Coulomb's coefficient.
        friction: f32 = 0.5, Parameter, range(0.0, 100.0);
        /// Resistance to rolling, for a round shape: the slope on which it would just stay.
        rolling: f32 = 0.0, Parameter, range(0.0, 10.0), under("Resistance");
        /// The force against its motion through the air, for each m/s.
        drag: f32 = 0.0, Parameter, unit("kg/s"), range(0.0, 1e12), under("Resistance");
    }
}

choice! { LinkKind { Rod, String, Spring } }

timed! {
    /// A rod, a string or a spring of no mass, between two points or from one to a fixed place.
    Link makes Tie {
        /// What its first end is on.
        a: Wire = None, Structural, needs(Socket::Particles);
        /// What its second end is on. With none, that end is at `anchor`.
        b: Wire = None, Structural, takes(Socket::Particles);
        /// Carries `anchor` along.
        frame: Wire = None, Structural, takes(Socket::Frame), under("Ends"), only_if(|it: Link| it.b.is_none());
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// A rod keeps its length, a string may be slack, and a spring obeys Hooke's law.
        kind: LinkKind = LinkKind::Rod, Parameter;
        /// The number of the particle of `a`, from 0 in order of birth.
        a_index: u32 = 0, Structural, under("Ends");
        /// The same for `b`.
        b_index: u32 = 0, Structural, under("Ends"), only_if(|it: Link| it.b.is_some());
        /// On a rigid body: the first end from its centre, in the world's axes at the start.
        a_offset: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR), under("Ends");
        /// The same for `b`.
        b_offset: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR), under("Ends"), only_if(|it: Link| it.b.is_some());
        /// The second end if there is no `b`, in `frame`.
        anchor: Vec3 = vec3(0.0, 2.0, 0.0), Structural, unit("m"), range(-FAR, FAR), under("Ends"), only_if(|it: Link| it.b.is_none());
        /// Its length at rest, or 0 for the length as laid.
        length: f32 = 0.0, Parameter, unit("m"), range(0.0, FAR);
        /// For a spring: Hooke's constant.
        stiffness: f32 = 100.0, Parameter, unit("N/m"), range(0.0, 1e15), only_if(|it: Link| it.kind == LinkKind::Spring);
        /// For a spring: the force against its change of length, for each m/s.
        damping: f32 = 0.0, Parameter, unit("kg/s"), range(0.0, 1e12), only_if(|it: Link| it.kind == LinkKind::Spring);
        /// The force at which it breaks, or 0 for never.
        breaks: f32 = 0.0, Parameter, unit("N"), at_least(0.0);
    }
}

choice! { JointKind { Hinge, Slider, Socket, Weld } }

timed! {
    /// Joins two bodies, or a body to the world. A rope, a cloth or other particles are held by their point nearest to `at`.
    Joint makes Tie {
        /// The first body.
        a: Wire = None, Structural, needs(Socket::Particles);
        /// The second. With none, it is the world or `frame`.
        b: Wire = None, Structural, takes(Socket::Particles);
        /// Carries the joint along, if there is no `b`.
        frame: Wire = None, Structural, takes(Socket::Frame), only_if(|it: Joint| it.b.is_none());
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// A hinge turns about the axis, a slider moves along it, a socket turns any way, and a weld holds fast.
        kind: JointKind = JointKind::Hinge, Structural;
        /// Where it is, in the world at the start.
        at: Vec3 = Vec3::Y, Structural, unit("m"), range(-FAR, FAR);
        /// Its axis then.
        axis: Vec3 = Vec3::Z, Structural;
        /// Whether `a` stays between `lower` and `upper`. A socket's axis tilts by at most `upper`.
        limited: bool = false, Parameter, only_if(|it: Joint| it.kind != JointKind::Weld);
        /// From the start: in degrees for a hinge, and in metres for a slider.
        lower: f32 = -45.0, Parameter, range(-FAR, FAR), only_if(|it: Joint| it.limited && matches!(it.kind, JointKind::Hinge | JointKind::Slider));
        /// The same.
        upper: f32 = 45.0, Parameter, range(-FAR, FAR), only_if(|it: Joint| it.limited && it.kind != JointKind::Weld);
        /// The speed that its motor drives `a` at: °/s for a hinge, and m/s for a slider.
        motor: f32 = 0.0, Parameter, range(-1e6, 1e6), only_if(|it: Joint| matches!(it.kind, JointKind::Hinge | JointKind::Slider));
        /// The motor's greatest torque in N·m or force in N, or 0 for no motor. At no speed it is a brake.
        effort: f32 = 0.0, Parameter, at_least(0.0), only_if(|it: Joint| matches!(it.kind, JointKind::Hinge | JointKind::Slider));
        /// The force at which it breaks, or 0 for never.
        breaks: f32 = 0.0, Parameter, unit("N"), at_least(0.0);
        /// Whether the two bodies still collide with each other.
        collides: bool = false, Parameter, only_if(|it: Joint| it.b.is_some());
    }
}
