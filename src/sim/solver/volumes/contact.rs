//! A contact between a probe and a volume, as a constraint on the moves of one substep.

use glam::DVec3;

use super::movers::{Movers, Side};
use super::narrow_phase::Near;
use crate::sim::collision::{Coefficients, Contact, Proximity};

/// A penetration is mended by this fraction in each substep, at no more than this many m/s.
const BAUMGARTE: f64 = 0.2;
const MAX_RECOVERY: f64 = 0.25;

/// The friction of a point that is caught in a solid.
const CAUGHT_FRICTION: f64 = 10.0;

/// An obstacle that the probe is pressed against. It takes the load, however light the probe is.
#[derive(Clone, Copy)]
struct Backing {
    contact: Contact<DVec3>,
    surface_move: DVec3,
    mass: f64,
    friction_impulse: DVec3,
}

#[derive(Clone, Copy)]
pub struct VolumeContact {
    /// The probe, and then the volume.
    pub sides: [Side; 2],
    pub contact: Contact<DVec3>,
    /// The least relative move along the normal, in metres.
    least: f64,
    normal_mass: f64,
    tangent_mass: f64,
    pub normal_impulse: f64,
    pub friction_impulse: DVec3,
    backing: Option<Backing>,
}

fn least_move(separation: f64, h: f64) -> f64 {
    if separation < 0.0 { (-separation * BAUMGARTE).min(MAX_RECOVERY * h) } else { -separation }
}

impl VolumeContact {
    /// `None` if neither side can move.
    pub fn new(
        movers: &Movers,
        &Near { sides, normal, separation, slop, is_caught }: &Near,
        own: Coefficients,
    ) -> Option<Self> {
        let coefficients = match is_caught {
            true => Coefficients { friction: CAUGHT_FRICTION, restitution: 0.0 },
            false => {
                Coefficients { friction: own.friction.into(), restitution: own.restitution.into() }
            }
        };
        let mobility = |way| movers.mobility(&sides[0], way) + movers.mobility(&sides[1], way);
        let (along, (u, v)) =
            (Some(mobility(normal)).filter(|&along| along > 0.0)?, normal.any_orthonormal_pair());
        Some(Self {
            sides,
            contact: Contact { separation, ..Contact::along(normal, coefficients) },
            least: least_move(separation, movers.h)
                .min(least_move(separation + slop, movers.h).max(0.0)),
            normal_mass: 1.0 / along,
            tangent_mass: 1.0 / mobility(u).max(mobility(v)),
            normal_impulse: 0.0,
            friction_impulse: DVec3::ZERO,
            backing: None,
        })
    }

    /// Lets the volume rest on an obstacle through the probe, if that is pinched between them.
    pub fn back_with(&mut self, movers: &Movers, near: &Proximity) {
        let (normal, own) =
            (self.contact.normal, movers.mobility(&self.sides[0], self.contact.normal));
        if near.contact.normal.dot(normal) < -0.9 && own > 0.0 {
            let contact = Contact { normal, ..near.contact };
            self.backing = Some(Backing {
                contact,
                surface_move: near.surface_velocity * movers.h,
                mass: 1.0 / own,
                friction_impulse: DVec3::ZERO,
            });
            self.normal_mass = 1.0 / movers.mobility(&self.sides[1], normal).max(1e-6 * own);
            self.least = least_move(self.contact.separation + near.contact.separation, movers.h);
        }
    }

    /// Starts from the impulses of the same contact in the last substep.
    pub fn warm_start(&mut self, movers: &mut Movers, last: &Self) {
        if last.contact.normal.dot(self.contact.normal) > 0.99
            && last.backing.is_some() == self.backing.is_some()
        {
            (self.normal_impulse, self.friction_impulse) =
                (last.normal_impulse, self.contact.slip(last.friction_impulse));
            self.apply(movers, self.normal_impulse, self.friction_impulse);
            if let (Some(own), Some(last)) = (&mut self.backing, last.backing) {
                own.friction_impulse = own.contact.slip(last.friction_impulse);
                movers.push(&self.sides[0], own.friction_impulse);
            }
        }
    }

    #[inline]
    fn apply(&self, movers: &mut Movers, normal_impulse: f64, friction: DVec3) {
        let impulse = self.contact.normal * normal_impulse + friction;
        movers.push(&self.sides[0], if self.backing.is_some() { friction } else { impulse });
        movers.push(&self.sides[1], -impulse);
    }

    /// One pass of projected Gauss-Seidel. Returns the change of its normal impulse.
    pub fn project(&mut self, movers: &mut Movers) -> f64 {
        let (contact, [probe, volume]) =
            (&self.contact, self.sides.each_ref().map(|side| movers.motion(side)));
        let opening = (self.backing.map_or(probe, |backing| backing.surface_move) - volume)
            .dot(contact.normal);
        let change = ((self.least - opening) * self.normal_mass).max(-self.normal_impulse);
        if change == 0.0 && self.normal_impulse == 0.0 {
            return 0.0;
        }
        self.normal_impulse += change;
        let friction = contact.friction_impulse(
            contact.slip(probe - volume) * self.tangent_mass - self.friction_impulse,
            self.normal_impulse,
        );
        let held = std::mem::replace(&mut self.friction_impulse, friction);
        self.apply(movers, change, friction - held);
        if let Some(Backing { contact, surface_move, mass, friction_impulse }) = &mut self.backing {
            let motion = movers.motion(&self.sides[0]) - *surface_move;
            let friction = contact.friction_impulse(
                contact.slip(motion) * *mass - *friction_impulse,
                self.normal_impulse,
            );
            // The probe also gives way, as far as the obstacle.
            let pushed = self.least
                - contact.separation.min(0.0)
                - (motion + *surface_move - movers.motion(&self.sides[1])).dot(contact.normal);
            let room = (contact.separation - motion.dot(contact.normal)).max(0.0);
            let yielded = contact.normal * (pushed.clamp(0.0, room) * *mass);
            movers.push(
                &self.sides[0],
                friction - std::mem::replace(friction_impulse, friction) + yielded,
            );
        }
        change
    }

    /// The speed at which its sides close.
    pub fn approach(&self, movers: &Movers) -> f64 {
        (movers.velocity(&self.sides[1]) - movers.velocity(&self.sides[0])).dot(self.contact.normal)
    }

    /// Makes its sides part at no less than this speed.
    pub fn bounce(&self, movers: &mut Movers, rebound: f64) {
        let (contact, velocity) =
            (&self.contact, movers.velocity(&self.sides[0]) - movers.velocity(&self.sides[1]));
        let pressed = (rebound - velocity.dot(contact.normal)).max(0.0) * self.normal_mass;
        let impulse = contact.normal * pressed
            + contact.friction_impulse(contact.slip(velocity) * self.tangent_mass, pressed);
        if self.backing.is_none() {
            movers.kick(&self.sides[0], impulse);
        }
        movers.kick(&self.sides[1], -impulse);
    }
}
