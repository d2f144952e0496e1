//! The node that measures.

use super::*;

choice! {
    Quantity {
        Position, Speed, Tension, PinForce, Velocity, Acceleration, Momentum, Energy, Distance, Extension, Angle,
        Rotation, Spin, ContactForce, Pressure, Rate,
    }
}
choice! { Part { All, X, Y, Z, Size, Kinetic, Gravitational, Elastic, Total } }

node! {
    /// Measures one quantity over the whole run, for the plots and for the statistics of the command line.
    Probe makes Reading {
        /// The particles to measure one of. With none, energy and momentum are those of the scene.
        target: Wire = None, Cosmetic, takes(Socket::Particles), only_if(|it: Probe| it.tie.or(it.surface).is_none());
        /// Tension is that of a rope's link, or of a spring from these particles. Pin force is what all their pins hold them with. Rotation and spin are those of a rigid body.
        measures: Quantity = Quantity::Position, Cosmetic;
        /// The number of the particle, the link or the spring, from 0.
        index: u32 = 0, Cosmetic, only_if(|it: Probe| it.target.is_some() && !it.whole && it.measures != Quantity::PinForce);
        /// A link or a joint to measure in place of `target`: its tension, its length as distance, its extension, its angle, or as pin force what it holds its `a` with.
        tie: Wire = None, Cosmetic, takes(Socket::Tie);
        /// Takes all the particles together, as at their centre of mass.
        whole: bool = false, Cosmetic, only_if(|it: Probe| it.target.is_some());
        /// One part of a vector or its size, or one kind of energy.
        part: Part = Part::All, Cosmetic, only_if(|it: Probe| it.all_parts().len() > 1);
        /// An obstacle, for the contact force or the pressure on it, or a sink for its rate.
        surface: Wire = None, Cosmetic, only_if(|it: Probe| matches!(it.measures, Quantity::ContactForce | Quantity::Pressure | Quantity::Rate));
        /// The particles that a distance or an angle is measured from one of.
        other: Wire = None, Cosmetic, takes(Socket::Particles), only_if(|it: Probe| it.is_relative());
        /// The number of that one.
        other_index: u32 = 0, Cosmetic, only_if(|it: Probe| it.other.is_some());
        /// The point that it is measured from, with no `other`.
        origin: Vec3 = Vec3::ZERO, Cosmetic, unit("m"), range(-FAR, FAR), undriven(), only_if(|it: Probe| it.other.is_none() && it.is_relative());
        /// An angle is about this: from straight down, or from X if this is upright.
        axis: Vec3 = Vec3::Z, Cosmetic, undriven(), only_if(|it: Probe| it.measures == Quantity::Angle);
    }
}

impl Probe {
    fn is_relative(&self) -> bool {
        self.tie.is_none() && matches!(self.measures, Quantity::Distance | Quantity::Angle)
    }

    /// Whether it has been given something to measure.
    pub(crate) fn is_aimed(&self) -> bool {
        self.target.or(self.tie).or(self.surface).is_some()
            || matches!(self.measures, Quantity::Energy | Quantity::Momentum)
    }

    /// What it reads. Of a link or a joint, that is the tension unless it is something else that they have.
    pub(crate) fn quantity(&self) -> Quantity {
        use Quantity::*;
        match self.measures {
            own if self.tie.is_none() || matches!(own, PinForce | Distance | Extension | Angle) => {
                own
            }
            _ => Tension,
        }
    }

    /// The names of the numbers of its quantity, and their unit.
    fn description(&self) -> (&'static [&'static str], &'static str) {
        const VECTOR: &[&str] = &["x", "y", "z"];
        match self.quantity() {
            Quantity::Position => (VECTOR, "m"),
            Quantity::Speed => (&["speed"], "m/s"),
            Quantity::Tension => (&["tension"], "N"),
            Quantity::PinForce | Quantity::ContactForce => (&["fx", "fy", "fz"], "N"),
            Quantity::Velocity => (VECTOR, "m/s"),
            Quantity::Acceleration => (VECTOR, "m/s²"),
            Quantity::Momentum => (VECTOR, "kg·m/s"),
            Quantity::Energy => (&["kinetic", "gravitational", "elastic", "total"], "J"),
            Quantity::Distance => (&["distance"], "m"),
            Quantity::Extension => (&["extension"], "m"),
            Quantity::Angle => (&["angle"], "°"),
            Quantity::Rotation => (&["rx", "ry", "rz"], "°"),
            Quantity::Spin => (VECTOR, "°/s"),
            Quantity::Pressure => (&["pressure"], "Pa"),
            Quantity::Rate => (&["rate"], "1/s"),
        }
    }

    fn all_parts(&self) -> &'static [&'static str] {
        self.description().0
    }

    /// The numbers of its quantity that it gives. `None` is the size of a vector.
    pub(crate) fn chosen(&self) -> Option<std::ops::Range<usize>> {
        let one =
            |first: Part| Some(self.part as usize - first as usize).map(|index| index..index + 1);
        match (self.all_parts().len(), self.part) {
            (3, Part::Size) => None,
            (3, Part::X | Part::Y | Part::Z) => one(Part::X),
            (4, Part::Kinetic | Part::Gravitational | Part::Elastic | Part::Total) => {
                one(Part::Kinetic)
            }
            (count, _) => Some(0..count),
        }
    }

    /// Their names.
    pub(crate) fn parts(&self) -> &'static [&'static str] {
        self.chosen().map_or(&["size"], |range| &self.all_parts()[range])
    }

    pub(crate) fn unit(&self) -> &'static str {
        self.description().1
    }
}
