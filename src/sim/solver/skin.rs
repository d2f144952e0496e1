//! Contact between obstacles and the skin of a solid, at its samples.

use glam::{Vec3A, Vec4};

use super::columns::{SolverColumns, SolverPart};
use super::contact_constraint::IteratedContact;
use crate::sim::collision::{Contact, Pair, Proximity};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::reset;
use crate::sim::state::Group;

/// Samples share corners, so the first substep of a step takes up to this many passes to find their
/// impulses. Each later one starts from those of the last, and takes fewer.
const PASSES: [usize; 2] = [24, 3];

/// A sample that is near nothing is looked at again after this many substeps.
const REVIEW: f32 = 8.0;

/// A skin that starts inside an obstacle comes out at no more than about this many m/s.
const MAX_RECOVERY: f32 = 0.25;

#[derive(Default)]
pub struct SkinContacts {
    /// For each sample: the substep at which to run the narrow phase again.
    due: Vec<u32>,
    /// The contacts of this substep and of the last, each after the number of its sample.
    active: Vec<(usize, IteratedContact)>,
    last: Vec<(usize, IteratedContact)>,
    found: Vec<Proximity>,
}

impl SkinContacts {
    /// Runs the narrow phase for the samples that are due, in the substep that starts `now` seconds
    /// into the step.
    pub fn update(
        &mut self,
        context: &Context,
        part: &SolverPart,
        groups: &[Group],
        columns: &SolverColumns,
        substep: u32,
        [now, h]: [f64; 2],
    ) {
        std::mem::swap(&mut self.active, &mut self.last);
        self.active.clear();
        let Some(lattice) = part.body.as_ref().and_then(|body| body.0.lattice.as_ref()) else {
            return;
        };
        if substep == 0 {
            reset(&mut self.due, lattice.samples.len());
            self.last.clear();
        }
        let [x, y, z] = columns.velocity.each_ref().map(|column| &column[part.slots.clone()]);
        let fastest =
            x.iter().zip(y).zip(z).map(|((x, y), z)| x * x + y * y + z * z).fold(0.0, f32::max);
        // No sample moves further than this in a substep.
        let (stride, particle) =
            ((2.0 * fastest.sqrt() + 0.2) * h as f32, part.particle(groups, 0));
        for (number, sample) in lattice.samples.iter().enumerate() {
            if self.due[number] > substep {
                continue;
            }
            let origin = columns.position(part.slot(sample.points[0] as usize));
            let position = origin
                + sample
                    .blend(|point| (columns.position(part.slot(point)) - origin).as_vec3())
                    .as_dvec3();
            let travel =
                sample.blend(|point| get(&columns.velocity, part.slot(point))).as_dvec3() * h;
            context.colliders.proximities(
                &particle,
                [position, travel],
                (REVIEW * stride).into(),
                [now, h],
                &mut self.found,
            );
            let mut wait = REVIEW;
            for &Proximity { contact, surface_velocity, .. } in &self.found {
                let (contact, surface_move) =
                    (Contact::<Vec3A>::from(contact), (surface_velocity * h).as_vec3a());
                let away = contact.separation / (stride + 2.0 * surface_move.length());
                wait = wait.min(away);
                if away < 1.0 {
                    let contact = Contact {
                        pair: Pair {
                            points: sample.points.map(|point| part.slot(point as usize) as u32),
                            ..contact.pair
                        },
                        weights: Vec4::from(sample.weights),
                        separation: contact.separation.max(-2.0 * MAX_RECOVERY * h as f32),
                        ..contact
                    };
                    let moved = contact.weighted(|slot| get(&columns.displacement, slot).into());
                    self.active.push((
                        number,
                        IteratedContact::new(contact, moved, surface_move, columns, h as f32),
                    ));
                }
            }
            // An obstacle that moves can come from beyond the reach.
            let longest = if context.colliders.has_moving() { 1.0 } else { REVIEW };
            self.due[number] = substep + wait.min(longest) as u32;
        }
    }

    /// Whether most of the load on its skin is on places that stick to still obstacles.
    pub fn stands(&self) -> bool {
        self.active.iter().map(|(_, contact)| contact.footing()).sum::<f32>() > 0.0
    }

    pub fn project(&mut self, columns: &mut SolverColumns) {
        for (number, contact) in &mut self.active {
            let normal = contact.constraint.contact.normal;
            let from_here = &self.last[self.last.partition_point(|last| last.0 < *number)..];
            let mut own = from_here.iter().take_while(|last| last.0 == *number);
            if let Some((_, last)) =
                own.find(|last| last.1.constraint.contact.normal.dot(normal) > 0.99)
            {
                contact.warm_start(last, columns);
            }
        }
        for _ in 0..PASSES[usize::from(!self.last.is_empty())] {
            self.active.iter_mut().for_each(|(_, contact)| _ = contact.project(columns));
        }
    }
}
