//! The contact of a grain, as the discrete-element method has it (Cundall and Strack, 1979): a damped
//! spring along the normal, and another across it that slips by Coulomb's law.

use crate::sim::collision::{Coefficients, Contact};
use crate::sim::math::Broadcast;
use crate::sim::math::lanes::*;

/// Beyond this overlap, as a fraction of the two radii together, a contact is hard.
const SOFT_DEPTH: f32 = 0.08;

/// The stiffness across a contact, over that along it.
const SHEAR: f32 = 2.0 / 7.0;

/// A damper hardly touches the slow ringing of a whole heap. So, as in a standard linear solid, the force of
/// this part of a contact's stiffness fades, over this many radians of its own vibration. Grains with
/// little friction or damping make no heap, and have less of it.
const RELAXING: f32 = 0.2;
const RELAXATION: f32 = 25.0;

/// The damping ratio that gives each elasticity from 0 to 1, in steps of a tenth. A contact that is
/// damped any more would need far shorter substeps.
const DAMPING: [f32; 11] = [0.6, 0.6, 0.55, 0.41, 0.31, 0.23, 0.165, 0.115, 0.07, 0.034, 0.0];

pub fn damping_ratio(elasticity: f32) -> f32 {
    let place = 10.0 * elasticity.clamp(0.0, 1.0);
    let below = (place as usize).min(9);
    DAMPING[below] + (DAMPING[below + 1] - DAMPING[below]) * (place - below as f32)
}

/// The radians of a contact's own vibration that a substep may take. Grains that bounce for long need
/// few, to keep their energy. Those that are damped need few to be stable in a close packing.
pub fn longest_turn([least_damping, most_damping]: [f32; 2]) -> f32 {
    let stable = (4.0 * most_damping * most_damping + 1.16).sqrt() - 2.0 * most_damping;
    stable.min(0.25 + 12.0 * least_damping)
}

/// The angular frequencies of a contact, in rad/s. Weight sets the first, which changes slowly, so that
/// a heap does not stir when a fast thing makes the second rise.
#[derive(Clone, Copy, Default)]
pub struct Springs {
    pub soft: f32,
    pub hard: f32,
}

/// One contact, or eight.
pub struct Touch<V: Vector> {
    /// Towards the first side, and that side's velocity relative to the second.
    pub normal: V,
    pub velocity: V,
    /// The overlap, and the distance at which it begins, in metres.
    pub depth: V::Scalar,
    pub reach: V::Scalar,
    /// The kilograms that its springs are tuned to, and those that its dampers are.
    pub masses: [V::Scalar; 2],
    pub friction: V::Scalar,
    pub damping: V::Scalar,
}

impl Springs {
    /// The force on the first side for `h` seconds, and the joules in the contact. `shear` is the force
    /// of the spring across it, together with the force along it that is fading.
    #[inline(always)]
    pub fn force<V: Vector>(&self, touch: &Touch<V>, shear: &mut V, h: f32) -> (V, V::Scalar) {
        let &Touch { normal, velocity, depth, reach, masses, friction, damping } = touch;
        let number = |value: f32| depth.broadcast(value);
        let (zero, soft, hard) = (number(0.0), number(self.soft), number(self.hard));
        let (sunk, deep) =
            (depth.at_least(zero), (depth - reach * number(SOFT_DEPTH)).at_least(zero));
        let stiffness = masses[0] * number(self.soft * self.soft);
        let extra = masses[0] * number(self.hard * self.hard - self.soft * self.soft);
        let relaxing =
            stiffness * (damping.at_most(friction) * number(4.0)).at_most(number(RELAXING));
        let springs = [(stiffness - relaxing) * sunk, extra * deep];
        let rate = deep.select_greater(zero, hard, sunk.select_greater(zero, soft, zero));
        let (damper, parting) = (masses[1] * damping * rate, velocity.dot(normal));
        let left = shear.dot(normal) * number(1.0 - h * self.soft / RELAXATION);
        let fading = (left - relaxing * number(h) * parting)
            .at_most(relaxing * sunk)
            .at_least(zero - relaxing * sunk);
        let push = (springs[0] + springs[1] + fading - (damper + damper) * parting).at_least(zero);

        let contact = Contact::along(normal, Coefficients { friction, restitution: zero });
        let slip = velocity - normal * parting;
        let wanted = slip * (stiffness * number(SHEAR * h) + damper) - contact.slip(*shear);
        let friction = contact.friction_impulse(wanted, push);
        *shear = friction + slip * damper + normal * fading;
        (normal * push + friction, (springs[0] * sunk + springs[1] * deep) * number(0.5))
    }
}
