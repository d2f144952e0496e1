//! Nodes that stop, absorb or confine particles.

use super::*;

choice! { Body { Solid, Container, Shell } }

node! {
    /// A surface that particles bounce off.
    Obstacle {
        /// Its shape.
        shape: Wire = None, Parameter, needs(Socket::Shape);
        /// Places and moves the shape.
        frame: Wire = None, Parameter, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Solid pushes out what is inside it. Container and Shell keep it in, and you see into a Container.
        body: Body = Body::Solid, Parameter;
        /// Multiplies the elasticity of what hits it.
        elasticity: f32 = 1.0, Parameter, range(0.0, 10.0);
        /// Multiplies the friction of what touches it.
        friction: f32 = 1.0, Parameter, range(0.0, 100.0);
    }
}

node! {
    /// Pulls particles towards the closest point of a shape, and absorbs those that meet it.
    Sink {
        /// Its shape.
        shape: Wire = None, Parameter, needs(Socket::Shape);
        /// Places and moves the shape.
        frame: Wire = None, Parameter, takes(Socket::Frame);
        /// The particles that it acts on.
        targets: Wires = Wires::default(), Parameter, takes(Socket::Particles);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// At a distance d it pulls with strength / (constant + linear·d + quadratic·d²). Negative repels.
        strength: f32 = 0.0, Parameter, unit("N");
        /// The attenuation at any distance.
        constant: f32 = 1.0, Parameter, at_least(0.0), under("Attenuation");
        /// The attenuation that grows with distance.
        linear: f32 = 0.0, Parameter, unit("1/m"), at_least(0.0), under("Attenuation");
        /// The attenuation that grows with its square.
        quadratic: f32 = 0.0, Parameter, unit("1/m²"), at_least(0.0), under("Attenuation");
        /// Removes the particles that meet it. Points of rope and cloth are never absorbed.
        absorbs: bool = true, Parameter;
        /// For a point or a line: how near counts as meeting it.
        reach: f32 = 0.05, Parameter, unit("m"), range(0.0, FAR), undriven(), only_if(|it: Sink| it.absorbs);
    }
}

choice! { Leaving { Remove, Respawn, Wrap } }

node! {
    /// Removes the particles that are outside a shape at the end of a step, starts them again, or wraps them round.
    Bounds {
        /// The space to stay in: a box, sphere, cylinder, cone or closed mesh, or in front of a plane.
        shape: Wire = None, Parameter, needs(Socket::Shape);
        /// Places and moves the shape.
        frame: Wire = None, Parameter, takes(Socket::Frame);
        /// The particles that it acts on. Points of rope, cloth and soft bodies are never removed.
        targets: Wires = Wires::default(), Parameter, takes(Socket::Particles);
        /// Respawn has their source emit a new one for each, and puts others back in their place in their node. Wrap brings them in at the opposite side.
        action: Leaving = Leaving::Remove, Parameter;
    }
}
