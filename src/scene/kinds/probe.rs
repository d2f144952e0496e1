//! The node that measures.

use super::*;

choice! { Quantity { Position, Speed, Tension, PinForce } }

node! {
    /// Plots one quantity over the whole run, and adds it to the statistics of the command line.
    Probe {
        /// The particles to measure one of.
        target: Wire = None, Cosmetic, takes(Socket::Particles), only_if(|it: Probe| it.tie.is_none());
        /// Tension is that of a rope's link, or of a spring from these particles. Pin force is what all their pins hold them with.
        measures: Quantity = Quantity::Position, Cosmetic;
        /// The number of the particle, the link or the spring, from 0.
        index: u32 = 0, Cosmetic, only_if(|it: Probe| it.tie.is_none() && it.measures != Quantity::PinForce);
        /// A link or a joint to measure in place of `target`: its tension, or as pin force what it holds its `a` with.
        tie: Wire = None, Cosmetic, takes(Socket::Tie);
    }
}

impl Probe {
    /// What it reads. Of a link or a joint, that is always a force.
    pub(crate) fn quantity(&self) -> Quantity {
        if self.tie.is_some() && self.measures != Quantity::PinForce {
            Quantity::Tension
        } else {
            self.measures
        }
    }

    /// The names of the numbers that it gives.
    pub(crate) fn parts(&self) -> &'static [&'static str] {
        match self.quantity() {
            Quantity::Position => &["x", "y", "z"],
            Quantity::Speed => &["speed"],
            Quantity::Tension => &["tension"],
            Quantity::PinForce => &["fx", "fy", "fz"],
        }
    }

    pub(crate) fn unit(&self) -> &'static str {
        ["m", "m/s", "N", "N"][self.quantity() as usize]
    }
}
