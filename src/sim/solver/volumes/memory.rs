//! Carries the contacts of a solid's skin from one step to the next.
//!
//! Near an edge, a search that starts afresh ends at a slightly different place, and friction can
//! hold the same load in many ways. A pile that found both anew in each step would never rest.

use std::sync::Arc;

use glam::Vec3;

use super::contact::VolumeContact;
use super::movers::Movers;
use super::narrow_phase::{Candidate, Probe};
use crate::scene::NodeId;
use crate::sim::collision::Contact;
use crate::sim::math::refill;
use crate::sim::solver::columns::SolverPart;
use crate::sim::state::{Group, SkinTouch};

/// The touches that the first substep starts from, each after the index of its candidate.
#[derive(Default)]
pub struct Memory(Vec<(usize, SkinTouch)>);

impl Memory {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The hint that a candidate ended the last step with, if its probe touched `other` then.
    pub fn recall(
        &mut self,
        candidate: usize,
        (parts, groups): (&[SolverPart], &[Group]),
        probe: Probe,
        other: NodeId,
    ) -> Option<Vec3> {
        let Probe::Sample(part, sample, _) = probe else { return None };
        let touches = groups[parts[part].group].skin_touches.as_ref()?;
        let from_here = &touches[touches.partition_point(|touch| touch.sample < sample)..];
        let mut own = from_here.iter().take_while(|touch| touch.sample == sample);
        let touch = own.find(|touch| touch.other == other)?;
        self.0.push((candidate, *touch));
        Some(touch.place)
    }

    /// Applies the forces that were recalled, the first time that it is called in a step.
    pub fn warm_start(&mut self, active: &mut [(usize, VolumeContact)], movers: &mut Movers) {
        for (candidate, SkinTouch { normal, force, .. }) in self.0.drain(..) {
            let Ok(index) = active.binary_search_by_key(&candidate, |own| own.0) else { continue };
            let (own, impulse) = (&mut active[index].1, force.as_dvec3() * (movers.h * movers.h));
            let mut last = *own;
            last.contact = Contact { normal: normal.into(), ..own.contact };
            last.normal_impulse = impulse.dot(normal.into()).max(0.0);
            last.friction_impulse = last.contact.slip(impulse);
            own.warm_start(movers, &last);
        }
    }

    /// Gives `group`, which is the part with this number, its own among the `contacts` of a substep
    /// of `h` seconds.
    pub fn store<'a>(
        part: usize,
        contacts: impl Iterator<Item = (&'a Candidate, &'a VolumeContact)>,
        group: &mut Group,
        h: f32,
    ) {
        let touches = contacts.filter_map(|(candidate, own)| match candidate.probe {
            Probe::Sample(number, sample, _) if number == part => Some(SkinTouch {
                sample,
                other: candidate.node,
                place: candidate.hint,
                normal: own.contact.normal.as_vec3(),
                force: (own.contact.normal * own.normal_impulse + own.friction_impulse).as_vec3()
                    / (h * h),
            }),
            _ => None,
        });
        let mut touches = touches.peekable();
        if touches.peek().is_some() || group.skin_touches.is_some() {
            refill(Arc::make_mut(group.skin_touches.get_or_insert_default()), touches);
        }
    }
}
