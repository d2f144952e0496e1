//! Nodes that join particles together, and hold them.

use std::sync::Arc;

use super::*;

node! {
    /// A chain of points that runs on constraints.
    Rope makes Particles {
        /// Places it at the start.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Its first end.
        from: Vec3 = vec3(0.0, 2.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// Its last end.
        to: Vec3 = vec3(1.5, 2.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// Its length at rest, or 0 for the distance between the ends. A longer rope starts sagging.
        length: f32 = 0.0, Structural, unit("m"), range(0.0, FAR);
        /// The number of links.
        segments: u32 = 30, Structural, range(1.0, 10_000.0);
        /// The mass of a metre.
        density: f32 = 0.1, Parameter, unit("kg/m"), range(1e-9, 1e9);
        /// The force that would double its length: EA.
        stretch: f32 = 1e4, Parameter, unit("N"), range(1e-9, 1e15);
        /// Its resistance to bending: EI.
        bend: f32 = 1e-4, Parameter, unit("N·m²"), range(0.0, 1e15);
        /// The force against its motion through the air, for each metre and each m/s.
        damping: f32 = 0.02, Parameter, unit("kg/(m·s)"), range(0.0, 1e12);
        /// The most that it can stretch between a point and a pin or the grip, as a part of its length.
        give: f32 = 0.05, Parameter, range(0.0, 100.0);
        /// Its diameter.
        thickness: f32 = 0.02, Parameter, unit("m"), range(0.0, 1e3);
        /// Coulomb's coefficient against obstacles.
        friction: f32 = 0.4, Parameter, range(0.0, 100.0);
    }
}

node! {
    /// A rectangle of fabric that runs on constraints. Its points are numbered row by row.
    Cloth makes Particles {
        /// Places it at the start.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// How it is drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Its middle.
        centre: Vec3 = vec3(0.0, 2.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// The length and direction of a row.
        across: Vec3 = vec3(1.5, 0.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// From the first row to the last.
        along: Vec3 = vec3(0.0, 0.0, 1.5), Structural, unit("m"), range(-FAR, FAR);
        /// Points in a row.
        columns: u32 = 32, Structural, range(2.0, 512.0);
        /// Rows of points.
        rows: u32 = 32, Structural, range(2.0, 512.0);
        /// The mass of a square metre.
        density: f32 = 0.2, Parameter, unit("kg/m²"), range(1e-9, 1e9);
        /// The force on a metre of its edge that would double its length.
        stretch: f32 = 1e4, Parameter, unit("N/m"), range(1e-9, 1e15);
        /// Its resistance to being skewed.
        shear: f32 = 20.0, Parameter, unit("N/m"), range(0.0, 1e15);
        /// Its resistance to bending.
        bend: f32 = 2e-5, Parameter, unit("N·m"), range(0.0, 1e15);
        /// The force against its motion through the air, for each square metre and each m/s.
        damping: f32 = 0.1, Parameter, unit("kg/(m²·s)"), range(0.0, 1e12);
        /// The most that it can stretch between a point and a pin or the grip, as a part of its length.
        give: f32 = 0.002, Parameter, range(0.0, 100.0);
        /// It stays half this far from obstacles.
        thickness: f32 = 0.02, Parameter, unit("m"), range(0.0, 1e3);
        /// Coulomb's coefficient against obstacles.
        friction: f32 = 0.4, Parameter, range(0.0, 100.0);
    }
}

record! {
    Link {
        /// The number of a particle of `from`, counted from 0 in order of birth.
        a: u32 = 0, Structural;
        /// The number of a particle of `to`.
        b: u32 = 0, Structural;
        /// The length at which it neither pulls nor pushes.
        rest: f32 = 1.0, Structural, unit("m"), range(0.0, FAR);
        /// Hooke's constant.
        stiffness: f32 = 100.0, Structural, unit("N/m"), at_least(0.0);
        /// The force against its change of length, for each m/s.
        damping: f32 = 0.0, Structural, unit("kg/s"), at_least(0.0);
    }
}

node! {
    /// Hooke springs between particles. A spring acts while both its particles are alive.
    Springs {
        /// The particles at each spring's first end.
        from: Wire = None, Parameter, needs(Socket::Particles);
        /// Those at its other end, if they are not the same ones.
        to: Wire = None, Parameter, takes(Socket::Particles);
        /// How they are drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// One for each spring.
        links: Rows<Link> = Rows::default(), Parameter;
    }
}

choice! { Points { Start, Corners, Edge, Listed, Inside } }

node! {
    /// Holds points where they are, or carries them with a frame.
    Pin {
        /// The particles to hold some of.
        target: Wire = None, Structural, needs(Socket::Particles);
        /// Carries the points along.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// Start is a rope's first end or a cloth's first two corners, and Edge is its first row.
        points: Points = Points::Start, Structural;
        /// For Listed: the numbers of the points, from 0.
        indices: Arc<[u32]> = Arc::default(), Structural;
        /// For Inside: the shape, in the pin's frame, that the points are in when it takes hold.
        region: Wire = None, Structural, takes(Socket::Shape);
    }
}
