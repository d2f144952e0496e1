//! Solves eight manifolds that share no dynamic body at once, by sequential impulses.

use glam::{Mat3, Vec3};

use super::manifolds::Manifold;
use crate::sim::collision::{Coefficients, Contact};
use crate::sim::math::lanes::*;
use crate::sim::state::Touch;

/// A contact is a spring with this angular frequency times the substep, and this damping ratio.
pub const FREQUENCY: f32 = 1.57;
const DAMPING: f32 = 10.0;

/// Bodies that overlap part at no more than this many m/s, and keep none of that speed.
const MAX_RECOVERY: f32 = 0.5;

/// The separation of a point that the solver leaves alone, in metres.
pub const APART: f32 = 1e9;

type Numbers = [f32; LANES];
type Vectors = [Numbers; 3];

/// A body's velocity and then its spin, each padded to four numbers.
pub type Row = [[f32; 4]; 2];

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Point {
    arms: [Vectors; 2],
    /// The relative velocity that a unit impulse along the normal gives.
    response: Vectors,
    normal_mass: Numbers,
    tangent_mass: Numbers,
    separation: Numbers,
    /// In a whole substep.
    normal_impulse: Numbers,
    friction_impulse: Vectors,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct Batch {
    bodies: [[u32; LANES]; 2],
    inverse_mass: [Numbers; 2],
    inverse_inertia: [[Vectors; 3]; 2],
    normal: Vectors,
    friction: Numbers,
    points: [Point; 4],
    rolling: Numbers,
    rolling_impulse: Vectors,
    /// The most points of any lane.
    count: usize,
    rolls: bool,
    /// Whether any lane had an impulse in the last pass.
    pub is_loaded: bool,
}

/// One side of eight manifolds.
#[derive(Clone, Copy)]
struct Motion<S: Simd> {
    velocity: Lanes3<S>,
    spin: Lanes3<S>,
}

impl<S: Simd> Motion<S> {
    #[inline(always)]
    fn gather(simd: S, rows: &[Row], bodies: &[u32; LANES]) -> Self {
        let [x, y, z, _] = from_rows(simd, |lane| rows[bodies[lane] as usize][0]);
        let velocity = Lanes3 { x, y, z };
        let [x, y, z, _] = from_rows(simd, |lane| rows[bodies[lane] as usize][1]);
        Self { velocity, spin: Lanes3 { x, y, z } }
    }

    #[inline(always)]
    fn scatter(self, rows: &mut [Row], bodies: &[u32; LANES]) {
        let Self { velocity: v, spin: w } = self;
        let (velocities, spins) = (to_rows([v.x, v.y, v.z, v.z]), to_rows([w.x, w.y, w.z, w.z]));
        for (lane, &body) in bodies.iter().enumerate() {
            rows[body as usize] = [velocities[lane], spins[lane]];
        }
    }

    #[inline(always)]
    fn at(&self, arm: Lanes3<S>) -> Lanes3<S> {
        self.velocity + self.spin.cross(arm)
    }
}

#[inline(always)]
fn numbers_of<S: Simd>(simd: S, numbers: &Numbers) -> Lanes<S> {
    Lanes::load_array_ref(simd, numbers)
}

#[inline(always)]
fn vectors_of<S: Simd>(simd: S, [x, y, z]: &Vectors) -> Lanes3<S> {
    Lanes3 { x: numbers_of(simd, x), y: numbers_of(simd, y), z: numbers_of(simd, z) }
}

#[inline(always)]
fn times<S: Simd>(simd: S, [x, y, z]: &[Vectors; 3], v: Lanes3<S>) -> Lanes3<S> {
    vectors_of(simd, x) * v.x + vectors_of(simd, y) * v.y + vectors_of(simd, z) * v.z
}

impl Batch {
    /// Makes every lane empty, with room for `count` points. The rest are left as they are, unread.
    pub fn clear(&mut self, no_body: u32, count: usize) {
        (self.bodies, self.count, self.rolls) = ([[no_body; LANES]; 2], count, false);
        (self.inverse_mass, self.inverse_inertia, self.normal) = Default::default();
        (self.friction, self.rolling, self.rolling_impulse) = Default::default();
        self.points[..count].fill(Point { separation: [APART; LANES], ..Point::default() });
    }

    pub fn fill(&mut self, lane: usize, manifold: &Manifold, mobilities: &[(f32, Mat3)], h: f32) {
        let touch = &manifold.touch;
        for (side, index) in manifold.bodies.into_iter().enumerate() {
            let (inverse_mass, inertia) = &mobilities[index];
            (self.bodies[side][lane], self.inverse_mass[side][lane]) =
                (index as u32, *inverse_mass);
            (0..3).for_each(|axis| {
                set(&mut self.inverse_inertia[side][axis], lane, inertia.col(axis))
            });
        }
        set(&mut self.normal, lane, touch.normal);
        set(
            &mut self.rolling_impulse,
            lane,
            touch.torque * (h * f32::from(manifold.rolling > 0.0)),
        );
        (self.friction[lane], self.rolling[lane]) =
            (manifold.coefficients.friction, manifold.rolling);
        self.rolls |= manifold.rolling > 0.0;
        for (k, point) in self.points[..touch.count].iter_mut().enumerate() {
            set(&mut point.arms[0], lane, touch.arms[k]);
            set(&mut point.arms[1], lane, manifold.other_arm(k));
            let impulse = touch.forces[k] * h;
            (point.separation[lane], point.normal_impulse[lane]) =
                (manifold.separations[k], impulse.dot(touch.normal).max(0.0));
            set(&mut point.friction_impulse, lane, impulse.reject_from_normalized(touch.normal));
        }
    }

    /// Turns the normal of a ball on a curve to that of its next chord, which is this many times
    /// `longer` than its last.
    pub fn follow_chord(&mut self, lane: usize, manifold: &Manifold, longer: f32) {
        if manifold.bend != Vec3::ZERO {
            let normal = (manifold.touch.normal + manifold.bend * (longer / 2.0)).normalize();
            set(&mut self.normal, lane, normal);
            set(&mut self.points[0].arms[0], lane, normal * -manifold.touch.arms[0].length());
        }
    }

    pub fn set_separation(&mut self, lane: usize, point: usize, metres: f32) {
        self.points[point].separation[lane] = metres;
    }

    /// Gives a lane's impulses to its `touch`, as forces that last `h` seconds.
    pub fn store(&self, lane: usize, touch: &mut Touch, h: f32) {
        for (force, point) in touch.forces.iter_mut().zip(&self.points).take(touch.count) {
            *force = (touch.normal * point.normal_impulse[lane]
                + get(&point.friction_impulse, lane))
                / h;
        }
        touch.torque = get(&self.rolling_impulse, lane) / h;
    }

    /// The relative velocity that an impulse at a point gives that point.
    #[inline(always)]
    fn response<S: Simd>(&self, simd: S, [a, b]: [Lanes3<S>; 2], impulse: Lanes3<S>) -> Lanes3<S> {
        impulse
            * (numbers_of(simd, &self.inverse_mass[0]) + numbers_of(simd, &self.inverse_mass[1]))
            + times(simd, &self.inverse_inertia[0], a.cross(impulse)).cross(a)
            + times(simd, &self.inverse_inertia[1], b.cross(impulse)).cross(b)
    }

    /// Finds the effective masses. That of friction is the least in any direction, since one
    /// number for all of them keeps friction opposed to the slip.
    #[inline(always)]
    pub fn weigh<S: Simd>(&mut self, simd: S) {
        let (normal, zero) = (vectors_of(simd, &self.normal), Lanes::splat(simd, 0.0));
        let aside = Lanes3::choose(
            normal.x.abs().simd_lt(0.6),
            Lanes3::splat(simd, Vec3::X),
            Lanes3::splat(simd, Vec3::Y),
        );
        let (one, u) = (zero + 1.0, normal.cross(aside));
        let u = u * (one / u.dot(u).at_least(1e-30).sqrt());
        let v = normal.cross(u);
        for k in 0..self.count {
            let arms = [
                vectors_of(simd, &self.points[k].arms[0]),
                vectors_of(simd, &self.points[k].arms[1]),
            ];
            let (response, along_u, along_v) = (
                self.response(simd, arms, normal),
                self.response(simd, arms, u),
                self.response(simd, arms, v),
            );
            let (sum, point) = (along_u.dot(u) + along_v.dot(v), &mut self.points[k]);
            let (skew, shear) =
                ((along_u.dot(u) - along_v.dot(v)) / sum, along_u.dot(v) * 2.0 / sum);
            let greatest = sum * ((skew * skew + shear * shear).sqrt() + 1.0) * 0.5;
            let is_used = numbers_of(simd, &point.separation).simd_lt(APART);
            response.store(&mut point.response, 0);
            point.normal_mass = is_used.select(one / response.dot(normal), zero).to_array();
            point.tangent_mass = is_used.select(one / greatest, zero).to_array();
        }
    }

    #[inline(always)]
    fn push<S: Simd>(
        &self,
        simd: S,
        [a, b]: &mut [Motion<S>; 2],
        impulse: Lanes3<S>,
        turns: [Lanes3<S>; 2],
    ) {
        a.velocity = a.velocity + impulse * numbers_of(simd, &self.inverse_mass[0]);
        b.velocity = b.velocity - impulse * numbers_of(simd, &self.inverse_mass[1]);
        a.spin = a.spin + times(simd, &self.inverse_inertia[0], turns[0]);
        b.spin = b.spin - times(simd, &self.inverse_inertia[1], turns[1]);
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, rows: &[Row]) -> [Motion<S>; 2] {
        [Motion::gather(simd, rows, &self.bodies[0]), Motion::gather(simd, rows, &self.bodies[1])]
    }

    #[inline(always)]
    fn scatter<S: Simd>(&self, [a, b]: [Motion<S>; 2], rows: &mut [Row]) {
        a.scatter(rows, &self.bodies[0]);
        b.scatter(rows, &self.bodies[1]);
    }

    #[inline(always)]
    pub fn warm_start<S: Simd>(&self, simd: S, rows: &mut [Row]) {
        let (mut sides, normal) = (self.gather(simd, rows), vectors_of(simd, &self.normal));
        let (mut sum, mut turns) =
            (Lanes3::splat(simd, Vec3::ZERO), [vectors_of(simd, &self.rolling_impulse); 2]);
        for point in &self.points[..self.count] {
            let impulse = normal * numbers_of(simd, &point.normal_impulse)
                + vectors_of(simd, &point.friction_impulse);
            sum = sum + impulse;
            turns[0] = turns[0] + vectors_of(simd, &point.arms[0]).cross(impulse);
            turns[1] = turns[1] + vectors_of(simd, &point.arms[1]).cross(impulse);
        }
        self.push(simd, &mut sides, sum, turns);
        self.scatter(sides, rows);
    }

    /// Brings the separations up to date with a drift of `h` seconds.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, drifts: &[Row], h: f32) {
        let ([a, b], normal) = (self.gather(simd, drifts), vectors_of(simd, &self.normal));
        for point in &mut self.points[..self.count] {
            let velocity =
                a.at(vectors_of(simd, &point.arms[0])) - b.at(vectors_of(simd, &point.arms[1]));
            point.separation =
                (numbers_of(simd, &point.separation) + velocity.dot(normal) * h).to_array();
        }
    }

    /// A gap may just close in `h` seconds. A penetration is a spring that suits a `whole` substep,
    /// unless the pass `RELAXES`: then a point that bears a load just stops.
    #[inline(always)]
    pub fn solve<S: Simd, const RELAXES: bool>(
        &mut self,
        simd: S,
        rows: &mut [Row],
        h: f32,
        whole: f32,
    ) {
        const RATE: f32 = FREQUENCY / (2.0 * DAMPING + FREQUENCY);
        const SOFTNESS: f32 = 1.0 / (1.0 + FREQUENCY * (2.0 * DAMPING + FREQUENCY));
        let (mut sides, normal, zero) =
            (self.gather(simd, rows), vectors_of(simd, &self.normal), Lanes::splat(simd, 0.0));
        let contact = Contact::along(
            normal,
            Coefficients { friction: numbers_of(simd, &self.friction), restitution: zero },
        );
        let (mut load, mut has_pushed) = (zero, self.rolls);
        for k in 0..self.count {
            let point = &mut self.points[k];
            let arms = [vectors_of(simd, &point.arms[0]), vectors_of(simd, &point.arms[1])];
            let (separation, old) =
                (numbers_of(simd, &point.separation), numbers_of(simd, &point.normal_impulse));
            let (is_open, mass) = (separation.simd_gt(0.0), numbers_of(simd, &point.normal_mass));
            let recovery =
                if RELAXES { zero } else { (separation * (RATE / whole)).at_least(-MAX_RECOVERY) };
            let bias = is_open.select(separation * (1.0 / h), recovery);
            let scale = if RELAXES {
                old.simd_gt(0.0).select(zero + 1.0, zero)
            } else {
                is_open.select(zero + 1.0, zero + (1.0 - SOFTNESS))
            };
            let velocity = sides[0].at(arms[0]) - sides[1].at(arms[1]);
            let new = ((old - mass * (velocity.dot(normal) + bias)) * scale).at_least(0.0);
            let held = vectors_of(simd, &point.friction_impulse);
            if !(old + new + held.taxicab()).simd_gt(0.0).any_true() {
                continue;
            }
            let slip = contact.slip(velocity + vectors_of(simd, &point.response) * (new - old));
            let friction =
                contact.friction_impulse(slip * numbers_of(simd, &point.tangent_mass) - held, new);
            point.normal_impulse = new.to_array();
            friction.store(&mut point.friction_impulse, 0);
            let impulse = normal * (new - old) + (friction - held);
            self.push(simd, &mut sides, impulse, [arms[0].cross(impulse), arms[1].cross(impulse)]);
            (load, has_pushed) = (load + new, true);
        }
        if self.rolls {
            self.resist_rolling(simd, &mut sides, load);
        }
        if has_pushed {
            self.scatter(sides, rows);
        }
        self.is_loaded = has_pushed;
    }

    /// Coulomb's law again, for a torque against the relative spin.
    #[inline(always)]
    fn resist_rolling<S: Simd>(&mut self, simd: S, sides: &mut [Motion<S>; 2], load: Lanes<S>) {
        let (zero, held) = (Lanes::splat(simd, 0.0), vectors_of(simd, &self.rolling_impulse));
        let mut mobility = zero + 1e-30;
        for (a, b) in self.inverse_inertia[0].iter().zip(&self.inverse_inertia[1]) {
            mobility = mobility.at_least((vectors_of(simd, a) + vectors_of(simd, b)).taxicab());
        }
        let contact = Contact::along(
            held,
            Coefficients { friction: numbers_of(simd, &self.rolling), restitution: zero },
        );
        let impulse = contact.friction_impulse(
            (sides[0].spin - sides[1].spin) * ((zero + 1.0) / mobility) - held,
            load,
        );
        impulse.store(&mut self.rolling_impulse, 0);
        self.push(simd, sides, Lanes3::splat(simd, Vec3::ZERO), [impulse - held; 2]);
    }
}
