//! The points that a pin holds.

use std::sync::Arc;

use glam::DVec3;

use super::group::Group;
use super::poses::Poses;
use crate::scene::kinds::Points;
use crate::sim::model::{Origin, PinModel};

#[derive(Clone, Copy, Debug)]
pub struct Pinned {
    pub birth: u64,
    /// Its place in the pin's frame.
    pub local: DVec3,
}

/// The points that a pin chooses, each where it is now.
pub fn pinned_points(poses: Poses, model: &PinModel, group: &Group) -> Arc<[Pinned]> {
    let mut points = Vec::new();
    choose(poses, model, group, |point| points.push(point));
    points.sort_by_key(|point| point.birth);
    points.into()
}

pub(super) fn choose(poses: Poses, model: &PinModel, group: &Group, mut take: impl FnMut(Pinned)) {
    let local_from_world = poses.at(model.frame, 0.0).inverse();
    let local = |index| local_from_world.transform_point3(group.position(index).into());
    let count = group.len() as u64;
    let row = match &poses.model.groups[model.group].origin {
        Origin::Cloth(cloth, None) => cloth.base.columns.into(),
        _ => 1,
    };
    let take = |birth| {
        if let Some(local) = group.index_of(birth).map(local).filter(|local| local.is_finite()) {
            take(Pinned { birth, local });
        }
    };
    match model.pin.points {
        Points::Start => [0, row - 1].into_iter().for_each(take),
        Points::Corners => [0, row - 1, count.saturating_sub(row), count.saturating_sub(1)]
            .into_iter()
            .for_each(take),
        Points::Edge => (0..row).for_each(take),
        Points::Side => (0..count).step_by(row as usize).for_each(take),
        Points::Listed => model.pin.indices.iter().map(|&index| index.into()).for_each(take),
        Points::Inside => {
            let region = model.pin.region.and_then(|id| poses.model.shapes.get(&id));
            let inside =
                |&index: &usize| region.is_some_and(|region| region.contains(local(index)));
            (0..group.len()).filter(inside).map(|index| group.births[index]).for_each(take)
        }
    }
}
