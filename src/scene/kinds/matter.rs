//! Sand and water.

use super::*;

node! {
    /// Makes particles into grains that meet each other, with their own radius, mass, friction and elasticity.
    Sand {
        /// The particles that are grains.
        targets: Wires = Wires::default(), Parameter, takes(Socket::Particles);
        /// Resistance to rolling: a contact gives way at this or at its friction, whichever is less. At its greatest, only friction counts.
        rolling: f32 = 0.28, Parameter, range(0.0, 100.0);
        /// The pull that parts it: 0 when dry, and thousands when wet or as snow.
        cohesion: f32 = 0.0, Parameter, unit("Pa"), range(0.0, 1e9);
        /// For particles whose own radius is 0: that of the largest grain. They also take their mass from `density`, and a friction of 0.8 if they have none.
        grain: f32 = 0.05, Structural, unit("m"), range(1e-6, 1e6), under("Grains with no radius");
        /// The part by which such a grain may be smaller.
        spread: f32 = 0.2, Structural, range(0.0, 0.5), under("Grains with no radius");
        /// That of such a grain's own material.
        density: f32 = 2500.0, Structural, unit("kg/m³"), range(1e-3, 1e9), under("Grains with no radius");
    }
}

node! {
    /// Makes particles into a liquid. It sets their mass and their radius.
    Water {
        /// The particles that are its drops.
        targets: Wires = Wires::default(), Parameter, takes(Socket::Particles);
        /// Each particle stands for a cube of this side. Halving it takes sixteen times the work.
        spacing: f32 = 0.1, Structural, unit("m"), range(1e-6, 1e6);
        /// A lighter liquid floats on a heavier one.
        density: f32 = 1000.0, Structural, unit("kg/m³"), range(1e-3, 1e9);
        /// Water has 0.001, oil 0.1 and honey 10.
        viscosity: f32 = 0.001, Parameter, unit("Pa·s"), range(0.0, 1e9);
        /// Water has 0.072, which shows only at a spacing of millimetres.
        surface_tension: f32 = 0.0, Parameter, unit("N/m"), range(0.0, 1e9);
    }
}
