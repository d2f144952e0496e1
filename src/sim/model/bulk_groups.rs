//! Makes groups into sand or water as a scene is compiled.

use std::sync::Arc;

use super::bulk::Bulk;
use super::definition::Model;
use super::groups::Origin;
use super::signal::Signals;
use crate::scene::Node;

impl Model {
    /// With no targets, it takes all the loose groups that are left.
    pub(super) fn add_bulk(&mut self, node: &Arc<Node>, signals: &Signals) -> Result<(), String> {
        let bulk =
            (signals.drive(node).map(Bulk::Sand)).or_else(|| signals.drive(node).map(Bulk::Water));
        let Some(bulk) = bulk else { return Ok(()) };
        let wires = node.values[0].wired();
        for group in wires.iter().filter_map(|&id| self.group_of(id)) {
            let name = &self.groups[group].recipe.node().name;
            if self.groups[group].bulk.is_some() {
                return Err(format!(
                    "`{name}` is sand or water already: unwire it from one of them"
                ));
            } else if !self.groups[group].is_loose() {
                return Err(format!("`{name}` is a body: wire a source, a fill or a list instead"));
            }
        }
        for group in self.loose(&wires.into()) {
            let group = &mut self.groups[group];
            if let Origin::Fill(fill, _) = &mut group.origin {
                fill.spacing = fill.spacing.max(bulk.width(fill.radius));
            }
            group.recipe.0.push(node.clone());
            (group.bulk, self.has_bulk) = (Some(bulk.clone()), true);
        }
        Ok(())
    }

    /// An error if the group is bulk matter, which nothing can be tied to.
    pub(super) fn check_tieable(&self, group: usize) -> Result<(), String> {
        let name = &self.groups[group].recipe.node().name;
        match self.groups[group].bulk {
            Some(_) => Err(format!("nothing can be tied to `{name}`, which is sand or water")),
            None => Ok(()),
        }
    }
}
