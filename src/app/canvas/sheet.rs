//! What is where on the canvas, with the groups that are folded taken into account.

use std::collections::BTreeMap;
use std::sync::Arc;

use egui::Rect;

use crate::scene::kinds::NodeGroup;
use crate::scene::{Node, NodeId, ROW_HEIGHT, Scene};

pub const TITLE_HEIGHT: f32 = 1.5 * ROW_HEIGHT;

#[derive(Default)]
pub struct Sheet {
    pub scene: Arc<Scene>,
    /// In graph coordinates. The members of a folded group have none.
    areas: BTreeMap<NodeId, Rect>,
    groups: BTreeMap<NodeId, NodeId>,
}

impl Sheet {
    pub fn new(scene: &Arc<Scene>) -> Self {
        let rect = |(id, (at, size)): (NodeId, (glam::Vec2, glam::Vec2))| {
            (id, Rect::from_min_size(at.to_array().into(), size.to_array().into()))
        };
        let areas = scene.areas().into_iter().map(rect).collect();
        Self { scene: scene.clone(), areas, groups: scene.memberships() }
    }

    /// The box of the folded group that hides a node.
    pub fn folded_round(&self, node: NodeId) -> Option<Rect> {
        let group = self.groups.get(&node).filter(|_| !self.areas.contains_key(&node))?;
        self.areas.get(group).copied()
    }

    /// Where a node is seen, which may be as the group that hides it.
    pub fn area(&self, node: NodeId) -> Option<Rect> {
        self.areas.get(&node).copied().or_else(|| self.folded_round(node))
    }

    /// Each node that is not hidden, with the part that takes clicks: of a group, only its title.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (&Arc<Node>, Rect)> {
        self.scene.nodes().iter().filter_map(|node| {
            let area = *self.areas.get(&node.id)?;
            Some((
                node,
                if node.is::<NodeGroup>() {
                    area.with_max_y(area.top() + TITLE_HEIGHT)
                } else {
                    area
                },
            ))
        })
    }

    /// The box of each group.
    pub fn boxes(&self) -> impl Iterator<Item = Rect> {
        let groups = self.scene.nodes().iter().filter(|node| node.is::<NodeGroup>());
        groups.filter_map(|group| self.areas.get(&group.id).copied())
    }

    pub fn whole(&self) -> Rect {
        self.areas.values().copied().reduce(Rect::union).unwrap_or(Rect::ZERO)
    }
}
