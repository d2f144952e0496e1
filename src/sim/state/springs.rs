//! Finds the springs whose particles are both alive.

use super::group::Group;
use crate::scene::NodeId;
use crate::scene::kinds::SpringLink;
use crate::sim::model::{Model, Spring, SpringsModel};

#[derive(Clone, Copy)]
pub struct LiveSpring<'a> {
    pub node: NodeId,
    /// The group of each end, and its index there.
    pub ends: [(usize, usize); 2],
    pub link: &'a SpringLink,
}

impl LiveSpring<'_> {
    /// The same spring between two slots of a solver.
    pub fn between(&self, points: [usize; 2]) -> Spring {
        let SpringLink { rest, stiffness, damping, .. } = *self.link;
        Spring { points, rest, stiffness, damping }
    }
}

/// The live springs among the `members` of an island or a coupling.
pub fn springs_among<'a>(
    model: &'a Model,
    members: &'a [usize],
    groups: &'a [Group],
) -> impl Iterator<Item = LiveSpring<'a>> {
    let from =
        |&group: &usize| model.springs.on(group).filter(move |springs| springs.ends[0] == group);
    members.iter().flat_map(from).flat_map(|springs| live_springs(springs, groups))
}

pub(super) fn live_springs<'a>(
    SpringsModel { node, ends, links }: &'a SpringsModel,
    groups: &'a [Group],
) -> impl Iterator<Item = LiveSpring<'a>> {
    links.iter().filter_map(|link| {
        let end = |group: usize, birth: u32| Some((group, groups[group].index_of(birth.into())?));
        let ends = [end(ends[0], link.a)?, end(ends[1], link.b)?];
        (ends[0] != ends[1]).then_some(LiveSpring { node: *node, ends, link })
    })
}
