//! Finds the springs whose particles are both alive.

use super::group::Group;
use crate::scene::NodeId;
use crate::scene::kinds::SpringLink;
use crate::sim::model::{Model, Spring};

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

/// The live springs among those groups that `group` gives.
pub fn springs_among<'m, 'g>(
    model: &'m Model,
    group: impl Fn(usize) -> Option<&'g Group>,
) -> impl Iterator<Item = LiveSpring<'m>> {
    model.springs.iter().flat_map(move |springs| {
        let groups = group(springs.ends[0]).zip(group(springs.ends[1]));
        springs.links.iter().take_while(move |_| groups.is_some()).filter_map(move |link| {
            let (from, to) = groups?;
            let ends = [
                (springs.ends[0], from.index_of(link.a.into())?),
                (springs.ends[1], to.index_of(link.b.into())?),
            ];
            (ends[0] != ends[1]).then_some(LiveSpring { node: springs.node, ends, link })
        })
    })
}
