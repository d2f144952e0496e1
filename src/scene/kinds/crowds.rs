//! Nodes that make particles sense their neighbours.

use super::*;

node! {
    /// Makes particles boids, which fly by their neighbours, steer round obstacles and ignore gravity.
    Flock {
        /// The particles that flock together.
        targets: Wires = Wires::default(), Parameter, takes(Socket::Particles);
        /// A shape that they steer to stay inside, as they do any Bounds node that acts on them.
        bounds: Wire = None, Parameter, takes(Socket::Shape);
        /// Each neighbour at a distance d pushes a boid away with this / d.
        separation: f32 = 2.0, Parameter, unit("m²/s²"), range(0.0, 1e9);
        /// How near a neighbour must be for that.
        separation_radius: f32 = 0.35, Parameter, unit("m"), range(1e-6, 1e6), under("Senses");
        /// How quickly a boid takes on the mean velocity of its neighbours.
        alignment: f32 = 4.0, Parameter, unit("1/s"), range(0.0, 1e9);
        /// How near a neighbour must be for that.
        alignment_radius: f32 = 0.8, Parameter, unit("m"), range(1e-6, 1e6), under("Senses");
        /// Its acceleration towards the middle of its neighbours, for each metre from there.
        cohesion: f32 = 2.0, Parameter, unit("1/s²"), range(0.0, 1e9);
        /// How near a neighbour must be for that.
        cohesion_radius: f32 = 1.0, Parameter, unit("m"), range(1e-6, 1e6), under("Senses");
        /// The width of the cone, about its heading, in which it sees neighbours.
        view: f32 = 280.0, Parameter, unit("°"), range(0.0, 360.0), under("Senses");
        /// Its least speed.
        slowest: f32 = 1.5, Parameter, unit("m/s"), range(0.0, 1e9);
        /// Its greatest speed.
        fastest: f32 = 3.0, Parameter, unit("m/s"), range(0.0, 1e9);
        /// The quickest that its heading can change.
        turning: f32 = 360.0, Parameter, unit("°/s"), range(0.0, 1e6), under("Obstacles");
        /// How far ahead it looks for obstacles, in time of flight. At 0 it bounces off them.
        look_ahead: f32 = 0.6, Parameter, unit("s"), range(0.0, 100.0), under("Obstacles");
        /// The room that it tries to leave between itself and an obstacle.
        clearance: f32 = 0.2, Parameter, unit("m"), range(0.0, 1e6), under("Obstacles");
        /// How quickly it heads for `goal`, or for `prey`, at its greatest speed.
        seek: f32 = 0.0, Parameter, unit("1/s"), range(0.0, 1e9), under("Goals");
        /// The point that it seeks.
        goal: Vec3 = Vec3::Y, Parameter, unit("m"), range(-FAR, FAR), under("Goals");
        /// If wired, it seeks the middle of these particles in place of `goal`.
        prey: Wire = None, Parameter, takes(Socket::Particles), under("Goals");
        /// Particles that it flees. It watches the 64 oldest.
        predator: Wire = None, Parameter, takes(Socket::Particles), under("Goals");
        /// How quickly it heads away from a predator that is upon it.
        flee: f32 = 12.0, Parameter, unit("1/s"), range(0.0, 1e9), under("Goals"), only_if(|it: Flock| it.predator.is_some());
        /// How near a predator must be for that.
        flee_radius: f32 = 1.5, Parameter, unit("m"), range(1e-6, 1e6), under("Goals"), only_if(|it: Flock| it.predator.is_some());
        /// How quickly it heads for the mouse, while you lead it.
        follow: f32 = 2.5, Parameter, unit("1/s"), range(0.0, 1e9), under("Goals");
    }
}

node! {
    /// Joins each two particles that are near each other by a spring and a damper.
    Mud {
        /// The particles that stick together. They run on symplectic Euler.
        targets: Wires = Wires::default(), Parameter, takes(Socket::Particles);
        /// Hooke's constant of each pair.
        stiffness: f32 = 800.0, Parameter, unit("N/m"), range(0.0, 1e15);
        /// The distance at which a pair neither pulls nor pushes.
        rest: f32 = 0.1, Parameter, unit("m"), range(0.0, 1e6);
        /// The interaction radius: particles that are further apart do not feel each other.
        radius: f32 = 0.11, Parameter, unit("m"), range(1e-9, 1e6);
        /// A pair's force against its change of length, for each m/s.
        damping: f32 = 10.0, Parameter, unit("kg/s"), range(0.0, 1e12);
        /// Coulomb's coefficient against what it touches, in place of the particles' own.
        friction: f32 = 0.5, Parameter, range(0.0, 100.0);
        /// The same for elasticity.
        elasticity: f32 = 0.0, Parameter, range(0.0, 1.0);
        /// The longest substep, or 0 to choose a stable one from the number of neighbours.
        step: f64 = 0.0, Parameter, unit("s"), range(0.0, 1e6);
    }
}
