//! Forces between each two particles: gravity, Coulomb's law, and the Lennard-Jones potential.

use glam::{DVec3, Vec3};

use super::attraction::{Gravitation, NBody};
use crate::scene::kinds::{Attraction, LennardJones};
use crate::sim::collision::{NeighbourSearch, PairKernel};
use crate::sim::math::lanes::*;
use crate::sim::math::refill;
use crate::sim::model::PairLaw;
use crate::sim::state::Group;

/// 1/4πε₀, in N·m²/C².
const COULOMB: f32 = 8.987_552e9;

/// Molecules do not feel each other beyond this many diameters.
const CUTOFF: f32 = 2.5;

/// The most diameters that a molecule may go in a substep.
const STRIDE: f64 = 0.02;

/// A particle that takes part.
#[derive(Clone, Copy)]
pub struct Member {
    pub position: DVec3,
    pub velocity: Vec3,
    /// Zero once it has been absorbed.
    pub mass: f32,
    pub charge: f32,
}

impl Member {
    pub fn each(group: &Group, charge: f32) -> impl Iterator<Item = Self> + Clone {
        (0..group.len()).map(move |index| Self {
            position: group.precise_position(index),
            velocity: group.velocity(index),
            mass: group.matter.mass.get(index),
            charge,
        })
    }

    fn per_kilogram(&self, amount: f32) -> f32 {
        if self.mass > 0.0 { amount / self.mass } else { 0.0 }
    }
}

#[derive(Default)]
pub struct Pairs {
    n_body: NBody,
    neighbours: NeighbourSearch,
    positions: [Vec<f32>; 3],
    results: Vec<Gravitation>,
}

/// Coulomb's law is Newton's with a charge for a mass. Charges of both signs have no centre for a
/// tree to stand them at, so all pairs are summed.
fn coulomb(softening: f32) -> Attraction {
    Attraction { constant: -COULOMB, softening, opening: 0.0, ..Attraction::default() }
}

impl Pairs {
    /// What all the others do to each member at `time`. It is empty if the law does not act then.
    pub fn solve(
        &mut self,
        cpu: Cpu,
        law: &PairLaw,
        time: f64,
        members: impl Iterator<Item = Member> + Clone,
    ) -> &[Gravitation] {
        let scaled = |acceleration: Vec3, potential: f32, factor: f32| Gravitation {
            acceleration: acceleration * factor,
            potential: potential * factor,
        };
        match law {
            PairLaw::Gravity(gravity) => {
                let masses = members.map(|member| (member.position, member.mass));
                return gravity
                    .acting_at(time)
                    .map_or(&[], |gravity| self.n_body.solve(cpu, &gravity, masses));
            }
            &PairLaw::Coulomb(softening) => {
                let charges = members
                    .clone()
                    .map(|own| (own.position, if own.mass > 0.0 { own.charge } else { 0.0 }));
                let fields =
                    self.n_body.solve(cpu, &coulomb(softening), charges).iter().zip(members);
                refill(
                    &mut self.results,
                    fields.map(|(field, own)| {
                        scaled(field.acceleration, field.potential, own.per_kilogram(own.charge))
                    }),
                );
            }
            PairLaw::LennardJones(gas) => {
                let Some(gas) = gas.acting_at(time) else { return &[] };
                for (axis, column) in self.positions.iter_mut().enumerate() {
                    refill(column, members.clone().map(|member| member.position[axis] as f32));
                }
                // The kernel reads no velocities.
                let [x, y, z] = self.positions.each_ref().map(Vec::as_slice);
                let sums = self
                    .neighbours
                    .sum(cpu, std::iter::once([x, y, z, x, y, z]), &gas)
                    .iter()
                    .zip(members);
                refill(
                    &mut self.results,
                    sums.map(|(&[x, y, z, energy], own)| {
                        scaled(
                            Vec3::new(x, y, z) / gas.diameter,
                            energy,
                            own.per_kilogram(gas.depth),
                        )
                    }),
                );
            }
        }
        &self.results
    }

    /// The substeps that follow the closest encounters of a step of `dt` seconds, whose middle is at
    /// `time`.
    pub fn substeps(
        &mut self,
        cpu: Cpu,
        law: &PairLaw,
        [time, dt]: [f64; 2],
        members: impl Iterator<Item = Member> + Clone,
    ) -> u32 {
        let watched = |member: Member, mass| ((member.position.as_vec3(), mass), member.velocity);
        match law {
            PairLaw::Gravity(gravity) => gravity.acting_at(time).map_or(0, |gravity| {
                NBody::encounter_substeps(&gravity, dt, members.map(|own| watched(own, own.mass)))
            }),
            &PairLaw::Coulomb(softening) => {
                let most = members.clone().map(|member| member.charge.abs()).fold(0.0, f32::max);
                let pulls =
                    members.map(|own| watched(own, own.per_kilogram(own.charge.abs()) * most));
                NBody::encounter_substeps(&coulomb(softening), dt, pulls)
            }
            PairLaw::LennardJones(gas) => {
                let LennardJones { diameter, depth, .. } = gas.at(time);
                // The speed that each would have, with all its energy and that of a well.
                let speed = |(field, own): (&Gravitation, Member)| {
                    (own.velocity.length_squared()
                        + field.potential.max(0.0)
                        + 4.0 * own.per_kilogram(depth))
                    .sqrt()
                };
                let fields = self.solve(cpu, law, time, members.clone());
                let fastest = fields.iter().zip(members).map(speed).fold(0.0, f32::max);
                // In a crowd, molecules bounce off walls while others push them, which is less exact.
                let pushes = fields.iter().map(|field| field.acceleration.length()).sum::<f32>();
                let crowding = (pushes / fields.len().max(1) as f32 / diameter).sqrt();
                (dt * f64::from((fastest / diameter).max(2.0 * crowding)) / STRIDE).ceil() as u32
            }
        }
    }
}

impl PairKernel<4> for LennardJones {
    fn radius(&self) -> f32 {
        CUTOFF * self.diameter
    }

    /// The force and the energy, in diameters and depths. The energy is zero at the cutoff.
    #[inline(always)]
    fn terms<S: Simd, W: Wide<S>>(&self, offset: Xyz<W>, _: Xyz<W>, _: Xyz<W>) -> [W; 4] {
        const AT_CUTOFF: f32 = 1.0 / (CUTOFF * CUTOFF * CUTOFF * CUTOFF * CUTOFF * CUTOFF);
        let offset = offset * W::splat(offset.x.token(), 1.0 / self.diameter);
        let squared = offset.dot(offset);
        let inverse =
            squared.recip().only(squared.simd_lt(CUTOFF * CUTOFF)).only(squared.simd_gt(0.0));
        let sixth = inverse * inverse * inverse;
        let Xyz { x, y, z } = offset * (inverse * sixth * (sixth * -48.0 + 24.0));
        let energy = (sixth * (sixth - 1.0) - AT_CUTOFF * (AT_CUTOFF - 1.0)) * 4.0;
        [x, y, z, energy.only(inverse.simd_gt(0.0))]
    }

    #[inline(always)]
    fn result<S: Simd>(&self, sums: [Lanes<S>; 4], _: Lanes3<S>) -> [Lanes<S>; 4] {
        sums
    }
}
