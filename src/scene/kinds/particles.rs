//! Nodes that make loose particles.

use super::*;

/// What one particle is made of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matter {
    pub mass: f32,
    pub drag: f32,
    pub elasticity: f32,
    pub friction: f32,
    pub radius: f32,
    pub lifetime: f32,
    pub fixed: bool,
}

/// Declares a node or a row that has the fields of [`Matter`] among its own.
macro_rules! with_matter {
    ($declare:ident, $class:ident, $(#[doc = $help:literal])? $Name:ident $(makes $socket:ident)? { $($own:tt)* } $(then { $($later:tt)* })?) => {
        $declare! {
            $(#[doc = $help])? $Name $(makes $socket)? {
                $($own)*
                /// The mass of one particle.
                mass: f32 = 1.0, $class, unit("kg"), at_least(1e-20);
                /// The force against its motion through the air, for each m/s.
                drag: f32 = 0.0, $class, unit("kg/s"), range(0.0, 1e12), under("Matter");
                /// The part of its speed into a surface that a bounce gives back.
                elasticity: f32 = 0.5, $class, range(0.0, 10.0), under("Matter");
                /// Coulomb's coefficient against what it touches.
                friction: f32 = 0.0, $class, range(0.0, 100.0), under("Matter");
                /// How far its centre stays from obstacles. It is drawn at this size, unless its look sets another.
                radius: f32 = 0.0, $class, unit("m"), range(0.0, FAR);
                /// The age at which it expires, or 0 for never.
                lifetime: f32 = 0.0, $class, unit("s"), at_least(0.0);
                /// Never moves.
                fixed: bool = false, $class, under("Matter");
                $($($later)*)?
            }
        }

        impl $Name {
            pub(crate) fn matter(&self) -> Matter {
                let Self { mass, drag, elasticity, friction, radius, lifetime, fixed, .. } = *self;
                Matter { mass, drag, elasticity, friction, radius, lifetime, fixed }
            }
        }
    };
}

choice! { Region { Surface, Volume } }
choice! { Aim { Normal, Direction } }
choice! { Trigger { Death, Hit } }

with_matter! {
    node, Parameter,
    /// Emits particles from a shape. A change reaches later births only.
    Source makes Particles {
        /// Where particles are born. Any shape but a plane.
        shape: Wire = None, Parameter, needs(Socket::Shape);
        /// Places and moves the shape.
        frame: Wire = None, Parameter, takes(Socket::Frame);
        /// How the particles are drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// Births in a second, spread evenly through each step.
        rate: f32 = 100.0, Parameter, unit("1/s"), range(0.0, 1e9), only_if(|it: Source| it.trigger.is_none());
        /// The speed at birth.
        speed: f32 = 4.0, Parameter, unit("m/s"), range(-1e9, 1e9);
        /// Whether particles leave along the shape's normal, or along `direction`.
        aim: Aim = Aim::Normal, Parameter;
        /// The way that they leave, in the source's frame, if `aim` says so.
        direction: Vec3 = Vec3::Y, Parameter, only_if(|it: Source| it.aim == Aim::Direction);
        /// How far they may stray from that aim.
        cone: f32 = 10.0, Parameter, unit("°"), range(0.0, 180.0);
    } then {
        /// Whether births are on the shape or inside it.
        region: Region = Region::Surface, Parameter, under("Births");
        /// The part of the source's own velocity, or the trigger's, that they take with them.
        inherit: f32 = 0.0, Parameter, range(-10.0, 10.0), under("Births");
        /// Particles that are born at once: at the start, or at each event of the trigger.
        burst: u32 = 0, Parameter, under("Timing");
        /// The time between bursts, or 0 for a single one.
        burst_every: f32 = 0.0, Parameter, unit("s"), at_least(0.0), undriven(), under("Timing"), only_if(|it: Source| it.trigger.is_none());
        /// When emission begins, counted from the start of the pre-roll.
        start: f32 = 0.0, Parameter, unit("s"), at_least(0.0), undriven(), under("Timing");
        /// How long emission lasts, or 0 for ever.
        duration: f32 = 0.0, Parameter, unit("s"), at_least(0.0), undriven(), under("Timing");
        /// If wired, the source only bursts, wherever one of these particles dies or hits.
        trigger: Wire = None, Parameter, takes(Socket::Particles), under("Timing");
        /// The event that sets off a burst. A hit turns the shape's Y axis along the surface's normal.
        on: Trigger = Trigger::Death, Parameter, under("Timing"), only_if(|it: Source| it.trigger.is_some());
        /// The part by which each speed may differ, up or down.
        speed_spread: f32 = 0.0, Parameter, range(0.0, 1.0), under("Spread");
        /// The same for mass.
        mass_spread: f32 = 0.0, Parameter, range(0.0, 0.99), under("Spread");
        /// The same for drag.
        drag_spread: f32 = 0.0, Parameter, range(0.0, 1.0), under("Spread");
        /// The same for elasticity.
        elasticity_spread: f32 = 0.0, Parameter, range(0.0, 1.0), under("Spread");
        /// The same for friction.
        friction_spread: f32 = 0.0, Parameter, range(0.0, 1.0), under("Spread");
        /// The same for radius.
        radius_spread: f32 = 0.0, Parameter, range(0.0, 1.0), under("Spread");
        /// The same for lifetime.
        lifetime_spread: f32 = 0.0, Parameter, range(0.0, 0.99), under("Spread");
        /// Draws the shape itself, faintly and in green. An export has it only among its helpers.
        shown: bool = true, Cosmetic, under("Births"), only_if(|it: Source| it.trigger.is_none());
        /// Chooses its random numbers. Sources with one seed emit the same pattern.
        seed: u32 = 0, Parameter, range(0.0, MAX_SEED), under("Births");
    }
}

choice! { Pattern { Lattice, Cloud } }

with_matter! {
    node, Structural,
    /// Fills a shape with particles at the start.
    Fill makes Particles {
        /// What to fill. A shape with no inside takes a cloud on its surface.
        shape: Wire = None, Structural, needs(Socket::Shape);
        /// Places the shape.
        frame: Wire = None, Structural, takes(Socket::Frame);
        /// How the particles are drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// A cubic lattice, or a random cloud.
        pattern: Pattern = Pattern::Lattice, Structural;
        /// The distance between neighbours in a lattice.
        spacing: f32 = 0.1, Structural, unit("m"), range(1e-9, FAR), only_if(|it: Fill| it.pattern == Pattern::Lattice);
        /// The number of particles in a cloud.
        count: u32 = 1000, Structural, only_if(|it: Fill| it.pattern == Pattern::Cloud);
        /// Their velocity at the start.
        velocity: Vec3 = Vec3::ZERO, Structural, unit("m/s"), range(-1e9, 1e9);
        /// The largest random velocity that is added to that.
        scatter: f32 = 0.0, Structural, unit("m/s"), range(0.0, 1e9), under("Random");
        /// Chooses its random numbers.
        seed: u32 = 0, Structural, range(0.0, MAX_SEED), under("Random");
    }
}

with_matter! {
    record, Structural,
    /// A row of the table of a `Particles` node.
    Particle {
        /// Where it starts.
        position: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Its velocity then.
        velocity: Vec3 = Vec3::ZERO, Structural, unit("m/s"), range(-1e9, 1e9);
        /// Multiplies the look's colour.
        tint: Colour = Colour(Vec3::ONE), Structural;
    }
}

node! {
    /// A list of particles that are there at the start.
    Particles makes Particles {
        /// How they are drawn.
        look: Wire = None, Cosmetic, takes(Socket::Look);
        /// One for each particle. Springs and pins count them from 0.
        rows: Rows<Particle> = Rows::default(), Structural;
    }
}
