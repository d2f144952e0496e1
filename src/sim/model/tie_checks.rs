//! Finds the ends of a link or a joint, and checks that it can hold them.

use super::definition::Model;
use super::groups::Recipe;
use super::signal::Driven;
use super::ties::{TieKind, TieModel};
use crate::scene::kinds::{JointKind, Wire};

impl Model {
    /// The tie, or why it cannot work.
    pub(super) fn tie(&self, recipe: Recipe, kind: TieKind) -> Result<TieModel, String> {
        let [a, b, frame]: [Wire; 3] = match &kind {
            TieKind::Link(Driven { base, .. }) => [base.a, base.b, base.frame],
            TieKind::Joint(Driven { base, .. }) => [base.a, base.b, base.frame],
        };
        let (a, b) = (self.wired_group(a)?, b.map(|_| self.wired_group(b)).transpose()?);
        let is_rigid = |group: usize| self.groups[group].is_rigid();
        match &kind {
            TieKind::Link(Driven { base, .. }) => {
                self.check_point(a, base.a_index)?;
                b.map(|b| self.check_point(b, base.b_index)).transpose()?;
                if b == Some(a) && base.a_index == base.b_index {
                    return Err("it ties a thing to itself: wire another to `b`, or none".into());
                }
            }
            TieKind::Joint(_) if b == Some(a) => {
                return Err("it joins a body to itself: wire another to `b`, or none".into());
            }
            TieKind::Joint(Driven { base, .. }) => {
                let is_on_points = !is_rigid(a) || b.is_some_and(|b| !is_rigid(b));
                if is_on_points
                    && (base.kind == JointKind::Slider || base.effort > 0.0 || base.limited)
                {
                    return Err(
                        "only balls and rigid bodies can slide, or have limits or a motor".into()
                    );
                }
                if base.axis.try_normalize().is_none() {
                    return Err("its `axis` has no direction".into());
                }
                if base.limited && base.lower > base.upper {
                    return Err("its `lower` limit is above its `upper` one".into());
                }
            }
        }
        Ok(TieModel { recipe, kind, a, b, frame: self.frame_of(frame).filter(|_| b.is_none()) })
    }
}
