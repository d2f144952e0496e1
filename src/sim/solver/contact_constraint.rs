//! A contact as a constraint of the substeps: linear in how far its points have moved, and
//! one-sided.

use glam::{Vec3A, Vec4};

use super::columns::SolverColumns;
use crate::sim::collision::Contact;
use crate::sim::math::lanes::*;

/// Mending a penetration gives its two sides velocity, so it is done slowly: at this many m/s, and
/// by a fraction of the penetration in each substep (Baumgarte's stabilisation).
const RECOVERY_SPEED: f32 = 0.002;

/// That fraction, for a contact that is projected once in a substep, and for one that is iterated
/// and so can take back an overshoot.
pub const BAUMGARTE: f32 = 0.1;
const ITERATED_BAUMGARTE: f32 = 0.5;

/// How many metres of a penetration may be mended in one substep of `h` seconds.
#[inline]
pub fn recovery(separation: f32, baumgarte: f32, h: f32) -> f32 {
    RECOVERY_SPEED * h + baumgarte * (-separation).max(0.0)
}

#[derive(Clone, Copy)]
pub struct ContactConstraint {
    pub contact: Contact,
    shares: Vec4,
    /// The least that the weighted displacement along the normal may be, in metres.
    least: f32,
}

impl ContactConstraint {
    /// `displacement` is the weighted one at which the contact has its separation. Of any
    /// penetration then, only `recovery` metres are mended.
    #[inline]
    pub fn new(contact: Contact, displacement: Vec3A, recovery: f32, inverse_mass: &[f32]) -> Self {
        let least = displacement.dot(contact.normal) + (-contact.separation).min(recovery);
        Self { contact, shares: contact.shares(|slot| inverse_mass[slot]), least }
    }

    /// The impulse that meets the constraint, as a displacement, unless it is met already.
    /// `displacement` is the weighted one, and `motion` gives the relative move of this substep.
    #[inline(always)]
    pub fn impulse(&self, displacement: Vec3A, motion: impl FnOnce() -> Vec3A) -> Option<Vec3A> {
        let penetration = self.least - displacement.dot(self.contact.normal);
        (penetration > 0.0).then(|| self.contact.impulse(motion(), penetration))
    }

    /// Calls `add` with each slot, and with its share of an impulse.
    #[inline(always)]
    pub fn apply(&self, impulse: Vec3A, mut add: impl FnMut(usize, Vec3A)) {
        for (slot, share) in self.contact.pair.points.into_iter().zip(self.shares.to_array()) {
            add(slot as usize, impulse * share);
        }
    }
}

/// A constraint that is projected several times in a substep. It keeps the impulses that it has
/// given, so that a later pass can take back what its neighbours have made needless.
#[derive(Clone, Copy)]
pub struct IteratedContact {
    pub constraint: ContactConstraint,
    /// How far the second side moves by itself in a substep, if it is an obstacle.
    surface_move: Vec3A,
    normal_impulse: f32,
    friction_impulse: Vec3A,
}

impl IteratedContact {
    /// `displacement` is the weighted one at the start of the substep, where the contact has its
    /// separation.
    pub fn new(
        contact: Contact,
        displacement: Vec3A,
        surface_move: Vec3A,
        columns: &SolverColumns,
        h: f32,
    ) -> Self {
        let constraint = ContactConstraint::new(
            contact,
            displacement + surface_move,
            recovery(contact.separation, ITERATED_BAUMGARTE, h),
            &columns.inverse_mass,
        );
        Self { constraint, surface_move, normal_impulse: 0.0, friction_impulse: Vec3A::ZERO }
    }

    /// Starts from the impulses that the same contact gave in the last substep.
    pub fn warm_start(&mut self, last: &Self, columns: &mut SolverColumns) {
        let contact = &self.constraint.contact;
        (self.normal_impulse, self.friction_impulse) =
            (last.normal_impulse, contact.slip(last.friction_impulse));
        let impulse = contact.normal * self.normal_impulse + self.friction_impulse;
        self.constraint
            .apply(impulse, |slot, share| add(&mut columns.displacement, slot, share.into()));
    }

    /// Its normal impulse if it sticks to a still surface, and otherwise minus that.
    pub fn footing(&self) -> f32 {
        let limit = self.constraint.contact.coefficients.friction * self.normal_impulse;
        let sticks =
            self.surface_move == Vec3A::ZERO && self.friction_impulse.length() < 0.99 * limit;
        if sticks { self.normal_impulse } else { -self.normal_impulse }
    }

    /// One pass of projected Gauss-Seidel. Returns the change of its normal impulse, in metres.
    pub fn project(&mut self, columns: &mut SolverColumns) -> f32 {
        let ContactConstraint { ref contact, least, .. } = self.constraint;
        let displacement = contact.weighted(|slot| get(&columns.displacement, slot).into());
        let change = (least - displacement.dot(contact.normal)).max(-self.normal_impulse);
        if change != 0.0 || self.normal_impulse > 0.0 {
            let motion = displacement
                - contact.weighted(|slot| get(&columns.previous, slot).into())
                - self.surface_move;
            self.normal_impulse += change;
            let friction = contact.friction_impulse(
                contact.slip(motion) - self.friction_impulse,
                self.normal_impulse,
            );
            let impulse = contact.normal * change
                + (friction - std::mem::replace(&mut self.friction_impulse, friction));
            self.constraint
                .apply(impulse, |slot, share| add(&mut columns.displacement, slot, share.into()));
        }
        change
    }
}
