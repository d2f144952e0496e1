//! Nodes that push particles.
//!
//! Wind, vortex and turbulence move the air. Their velocities add, and all drag is against the sum.

use super::*;
use crate::scene::Scene;

/// Declares a node whose first field chooses the particles that it acts on.
macro_rules! force {
    (#[doc = $help:literal] $Name:ident $(as $name:literal)? { $($own:tt)* }) => {
        timed! {
            #[doc = $help] $Name $(as $name)? {
                /// The particles that it acts on.
                targets: Wires = Wires::default(), Parameter, takes(Socket::Particles);
                $($own)*
            }
        }
    };
}

/// Declares a force that moves the air.
macro_rules! flow {
    (#[doc = $help:literal] $Name:ident { $($own:tt)* }) => {
        force! {
            #[doc = $help] $Name {
                $($own)*
                /// How quickly particles take on the air's velocity, whatever their mass and drag.
                coupling: f32 = 1.0, Parameter, unit("1/s"), range(0.0, 1e9);
            }
        }
    };
}

force! {
    /// The same acceleration everywhere. A scene without one has no gravity.
    Gravity {
        /// Its size and direction.
        acceleration: Vec3 = vec3(0.0, -9.81, 0.0), Parameter, unit("m/s²"), range(-1e9, 1e9);
    }
}

force! {
    /// A force against each particle's motion through the air, on top of its own drag.
    Drag {
        /// The force for each m/s.
        linear: f32 = 0.1, Parameter, unit("kg/s"), range(0.0, 1e12);
        /// The force for each (m/s)².
        quadratic: f32 = 0.0, Parameter, unit("kg/m"), range(0.0, 1e12);
    }
}

flow! {
    /// Moves the air at one velocity everywhere.
    Wind {
        /// The air's velocity.
        velocity: Vec3 = vec3(3.0, 0.0, 0.0), Parameter, unit("m/s"), range(-1e9, 1e9);
    }
}

flow! {
    /// Whirls the air about an axis.
    Vortex {
        /// A point on the axis.
        centre: Vec3 = Vec3::ZERO, Parameter, unit("m"), range(-FAR, FAR);
        /// Seen from this direction, the air turns counter-clockwise.
        axis: Vec3 = Vec3::Y, Parameter;
        /// The distance from the axis at which the air is fastest.
        radius: f32 = 0.5, Parameter, unit("m"), range(1e-6, FAR);
        /// Its speed round the axis there.
        speed: f32 = 3.0, Parameter, unit("m/s"), range(-1e9, 1e9);
        /// Its speed towards the axis there.
        inflow: f32 = 0.0, Parameter, unit("m/s"), range(-1e9, 1e9);
    }
}

flow! {
    /// Stirs the air with curl noise, which swirls without bunching particles up.
    Turbulence {
        /// The typical speed of the air.
        speed: f32 = 1.0, Parameter, unit("m/s"), range(0.0, 1e9);
        /// The width of an eddy.
        size: f32 = 1.0, Parameter, unit("m"), range(1e-6, FAR);
        /// The time that an eddy lasts.
        period: f32 = 2.0, Parameter, unit("s"), at_least(1e-6);
        /// Chooses the pattern.
        seed: u32 = 0, Parameter, range(0.0, MAX_SEED);
    }
}

force! {
    /// Newton's attraction between every pair of its particles.
    Attraction {
        /// The constant G. The default is the real one.
        constant: f32 = 6.6743e-11, Parameter, unit("N·m²/kg²"), range(-1e12, 1e12);
        /// Added in quadrature to each distance, which tames close passes.
        softening: f32 = 0.0, Parameter, unit("m"), range(0.0, FAR);
        /// Above 2,048 particles, a cluster that looks smaller than this angle counts as one body.
        opening: f32 = 0.5, Parameter, unit("rad"), range(0.0, 1.5);
    }
}

force! {
    /// Pulls each particle towards a point, or the closest point of a shape, as a damped spring would. It pulls alike at any mass.
    Goal {
        /// The shape to gather on. With none, the goal is `position`.
        shape: Wire = None, Parameter, takes(Socket::Shape);
        /// Places and moves the goal.
        frame: Wire = None, Parameter, takes(Socket::Frame);
        /// The point to gather at.
        position: Vec3 = Vec3::Y, Parameter, unit("m"), range(-FAR, FAR), only_if(|it: Goal| it.shape.is_none());
        /// The time of one swing about the goal, with no damping. A shorter one pulls harder.
        period: f32 = 1.0, Parameter, unit("s"), range(1e-6, 1e9), undriven();
        /// The part of critical damping. At 1 a particle arrives soonest without overshooting.
        damping_ratio: f32 = 1.0, Parameter, range(0.0, 100.0);
        /// Multiplies the pull and the damping, to fade them in or out.
        strength: f32 = 1.0, Parameter, range(0.0, 1.0);
    }
}

force! {
    /// Any force that a formula can give, such as a magnetic field, a drive or a potential well.
    FormulaForce as "Force" {
        /// Newtons along X, Y and Z, from `x y z` and their length `r`, `vx vy vz` and the speed `v`, the mass `m`, the charge `q`, `age`, `t`, and `a b c`.
        formula: FormulaText = FormulaText("-a * x, 0, 0".into()), Parameter, dialect(&Dialect::FORCE);
        /// A number for the formula.
        a: f32 = 1.0, Parameter;
        /// Another.
        b: f32 = 0.0, Parameter;
        /// A third.
        c: f32 = 0.0, Parameter;
    }
}

force! {
    /// Gives each particle a charge. All that have one push or pull each other, by Coulomb's law.
    Charge {
        /// That of each particle. Those of several nodes add up.
        charge: f32 = 1e-5, Parameter, unit("C"), range(-1e9, 1e9);
        /// Closer than about this, the force stops growing. The greatest in the scene counts.
        softening: f32 = 0.0, Parameter, unit("m"), range(0.0, FAR), undriven();
    }
}

force! {
    /// Makes a gas of molecules, which repel when they touch and attract a little when they are near.
    LennardJones {
        /// The distance at which two have no energy: σ.
        diameter: f32 = 0.08, Parameter, unit("m"), range(1e-9, FAR), undriven();
        /// The energy that it takes to part two at rest: ε. A gas has more than that in each particle.
        depth: f32 = 0.01, Parameter, unit("J"), range(0.0, 1e20);
    }
}

impl Scene {
    /// Whether the scene seems to be made for attraction, and has none: nothing else acts on its
    /// particles from afar, and one is heavy enough to move another.
    pub(crate) fn lacks_attraction(&self) -> bool {
        /// A mass in kg whose pull, a metre away, is about a ten thousandth of the Earth's gravity.
        const HEAVY: f32 = 1e7;
        let forces = [
            Attraction::kind,
            Gravity::kind,
            Wind::kind,
            Vortex::kind,
            Turbulence::kind,
            Goal::kind,
            FormulaForce::kind,
        ];
        let forces = forces.map(|kind| kind());
        if self.nodes().iter().any(|node| forces.contains(&node.kind)) {
            return false;
        }
        let listed = self
            .active::<Particles>()
            .flat_map(|(_, list)| list.rows.iter().map(|row| (row.mass, 1)).collect::<Vec<_>>());
        let emitted = self.active::<Source>().map(|(_, source)| (source.mass, 2));
        let filled = self.active::<Fill>().map(|(_, fill)| (fill.mass, 2));
        let (heaviest, least_count) = (listed.chain(emitted).chain(filled))
            .fold((0.0, 0), |(most, total), (mass, count)| (mass.max(most), total + count));
        heaviest >= HEAVY && least_count >= 2
    }
}
