//! The node that measures.

use super::*;

choice! { Quantity { Position, Speed, Tension, PinForce } }

node! {
    /// Plots one quantity over the whole run, and adds it to the statistics of the command line.
    Probe {
        /// The particles to measure one of.
        target: Wire = None, Cosmetic, needs(Socket::Particles);
        /// Tension is that of a rope's link, or of a spring from these particles. Pin force is what all their pins hold them with.
        measures: Quantity = Quantity::Position, Cosmetic;
        /// The number of the particle, the link or the spring, from 0.
        index: u32 = 0, Cosmetic;
    }
}

impl Probe {
    /// The names of the numbers that it gives.
    pub(crate) fn parts(&self) -> &'static [&'static str] {
        match self.measures {
            Quantity::Position => &["x", "y", "z"],
            Quantity::Speed => &["speed"],
            Quantity::Tension => &["tension"],
            Quantity::PinForce => &["fx", "fy", "fz"],
        }
    }

    pub(crate) fn unit(&self) -> &'static str {
        ["m", "m/s", "N", "N"][self.measures as usize]
    }
}
