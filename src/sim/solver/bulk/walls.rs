//! All that a grain or a drop meets apart from its own kind. Each is a plane until the next search.

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::springs::{Springs, Touch};

/// However hard it is pressed, a particle stays this fraction of its radius from a wall.
pub const BARRIER: f32 = 0.3;

/// A particle in a corner is held by each of its walls in turn, up to this many times.
const BARRIER_PASSES: usize = 4;

/// A wall that is not firm keeps drops this many radii away, which leaves them their volume. The second
/// number is the damping ratio of that contact.
pub const STAND_OFF: f32 = 1.25;
const DROP_DAMPING: f32 = 0.3;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// Its index in the model.
    Obstacle(u32),
    /// Its index in the island, and the normal and the plane's offset in its own axes.
    Body(u32, Vec3, f32),
    /// A face of a deformable body, and the weights of its corners.
    Face(u32, Vec3),
}

#[derive(Clone, Copy)]
pub struct Wall {
    /// That of its particle.
    pub rank: u32,
    /// Names it from one search to the next.
    pub key: u32,
    pub owner: Owner,
    /// Towards the particle, and the plane's distance from the origin along that.
    pub normal: Vec3,
    pub offset: f32,
    pub velocity: Vec3,
    /// The inverse of the share of its owner's mass that this contact may count on.
    pub mobility: f32,
    /// Whether it is heavy enough to take a drop's pressure. If not, the two meet as grains do.
    pub is_firm: bool,
    /// Whether it is only the far side of a groove in a mesh, which a drop may slide into. It has no drag.
    pub is_facet: bool,
    /// For a drop, friction is the fraction of its viscous drag that the wall takes.
    pub friction: f32,
    pub damping: f32,
    pub shear: Vec3,
    /// For the nearest wall of a hollow obstacle: how far its particle can surely go without crossing any
    /// part of that. For others it is infinite.
    pub clearance: f32,
    /// What it has given the particle since its owner last took the reaction, and before that, in N·s.
    pub impulse: Vec3,
    pub total: Vec3,
}

/// What is the same for all the walls of a substep.
#[derive(Clone, Copy, Default)]
pub struct WallLaw {
    /// For grains and for drops: the springs, and the substep as a fraction of the one that those are tuned to.
    pub springs: [(Springs, f32); 2],
    /// The substep, in seconds.
    pub h: f32,
}

impl Wall {
    #[inline]
    pub fn distance(&self, position: Vec3) -> f32 {
        position.dot(self.normal) - self.offset
    }

    /// Its point that is nearest to a position.
    #[inline]
    pub fn foot(&self, position: Vec3) -> Vec3 {
        position - self.normal * self.distance(position)
    }

    /// The impulse that it gives a particle with these rows in a substep, and the joules in the contact.
    #[inline]
    fn push(&mut self, law: &WallLaw, [place, motion, substance]: [Vec4; 3]) -> (Vec3, f32) {
        let (is_drop, distance) = (substance.w > 0.0, self.distance(place.xyz()));
        let reach = if is_drop { STAND_OFF * place.w } else { place.w };
        let velocity = motion.xyz() - self.velocity;
        let mut pushed = (Vec3::ZERO, 0.0);
        if distance < reach && motion.w > 0.0 && !self.is_firm {
            let (springs, fraction) = law.springs[usize::from(is_drop)];
            let masses =
                [fraction * fraction, fraction].map(|part| 1.0 / (motion.w + self.mobility * part));
            let [friction, damping] =
                if is_drop { [0.0, DROP_DAMPING] } else { [self.friction, self.damping] };
            let (normal, velocity) = (self.normal.into(), velocity.into());
            let touch = Touch {
                normal,
                velocity,
                depth: reach - distance.max(0.0),
                reach,
                masses,
                friction,
                damping,
            };
            let mut shear = glam::Vec3A::from(self.shear);
            let (force, energy) = springs.force(&touch, &mut shear, law.h);
            (self.shear, pushed) = (shear.into(), (Vec3::from(force) * law.h, energy));
        } else {
            self.shear = Vec3::ZERO;
        }
        if is_drop && self.friction > 0.0 && !self.is_facet && distance < 2.0 * place.w {
            // The shear of a layer half a spacing deep, on the side of a drop, taken implicitly.
            let nearness = (2.0 - distance / place.w).min(1.0);
            let drag = substance.x * self.friction * 4.0 * place.w * nearness * law.h;
            let slip = velocity - self.normal * velocity.dot(self.normal);
            pushed.0 -= slip * (drag / (1.0 + drag * (motion.w + self.mobility)));
        }
        self.impulse += pushed.0;
        pushed
    }

    /// Takes from a particle's `motion` what would carry it through the barrier in `h` seconds. True if
    /// there was any.
    #[inline]
    fn bar(&mut self, place: Vec4, motion: &mut Vec4, h: f32) -> bool {
        let (distance, approach) =
            (self.distance(place.xyz()), (self.velocity - motion.xyz()).dot(self.normal));
        let excess = approach - (distance - BARRIER * place.w).max(0.0) / h;
        if excess > 0.0 && motion.w > 0.0 {
            // A light owner gives way. If it cannot, the particle is stopped further in, at the cost of momentum.
            let impulse = excess / (motion.w + self.mobility);
            let least = approach - (distance - BARRIER / 3.0 * place.w).max(0.0) / h;
            *motion += (self.normal * (impulse * motion.w).max(least)).extend(0.0);
            self.impulse +=
                self.normal * if self.is_firm { impulse.max(least / motion.w) } else { impulse };
            self.velocity -= self.normal * (impulse * self.mobility);
        }
        excess > 0.0
    }
}

/// Whether one of a particle's walls is that of a body. Those come first.
#[inline]
pub fn has_body(walls: &[Wall]) -> bool {
    !matches!(walls[0].owner, Owner::Obstacle(_))
}

/// Gives a particle the impulses of its walls, and returns the joules in those contacts.
#[inline]
pub fn press(
    walls: &mut [Wall],
    law: &WallLaw,
    [place, substance]: [Vec4; 2],
    motion: &mut Vec4,
) -> f32 {
    let (rows, mut stored) = ([place, *motion, substance], 0.0);
    for (impulse, energy) in walls.iter_mut().map(|wall| wall.push(law, rows)) {
        *motion += (impulse * motion.w).extend(0.0);
        stored += energy;
    }
    stored
}

/// Keeps a particle's next `h` seconds of motion outside all its barriers, and moves its walls on.
#[inline]
pub fn hold(walls: &mut [Wall], place: Vec4, motion: &mut Vec4, h: f32) {
    for _ in 0..BARRIER_PASSES {
        if walls.iter_mut().filter_map(|wall| wall.bar(place, motion, h).then_some(())).count() == 0
        {
            break;
        }
    }
    walls.iter_mut().for_each(|wall| wall.offset += wall.velocity.dot(wall.normal) * h);
}
