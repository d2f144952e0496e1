//! A camera that chases the first particle of any scene.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Vec2, Vec3, vec3};

use super::AutoView;
use crate::scene::Scene;
use crate::scene::kinds::{Camera, Successor};
use crate::sim::{Model, Origin, World};
use crate::timeline::Instant;

/// Behind the particle and a little above it, as a part of the width that the scene's own view
/// takes in.
const SEAT: Vec3 = vec3(0.0, 0.12, 0.3);
const FIELD_OF_VIEW: f32 = 75.0;

/// The camera for the first particle that can move: of those that are there at the start, or else
/// of the first source.
pub fn riding_camera(document: &Scene, model: &Arc<Model>) -> Result<Camera, &'static str> {
    let world = World::new(model.clone());
    let pinned: BTreeSet<_> = world.pinned().map(|(_, group, index)| (group, index)).collect();
    let present = world.groups.iter().enumerate().find_map(|(number, group)| {
        let is_free = |&index: &usize| {
            group.matter.mobility.get(index) > 0.0 && !pinned.contains(&(number, index))
        };
        Some((number, (0..group.len()).find(is_free)?))
    });
    let sources =
        model.groups.iter().enumerate().filter_map(|(number, group)| match &group.origin {
            Origin::Source(source, _) => Some((source.base.fixed, number)),
            _ => None,
        });
    let (group, index) = present
        .or(sources.min().map(|(_, number)| (number, 0)))
        .ok_or("the scene has no particle that moves, and no source")?;
    let view = AutoView::default().at(document, None, &Instant::at(&world));
    Ok(Camera {
        rides: Some(model.groups[group].recipe.node().id),
        index: index as u32,
        then: Successor::Newest,
        seat: SEAT * view.distance() * view.pixel_size(Vec2::ONE),
        chases: true,
        // While it has no particle, it keeps the view that the scene had.
        position: view.eye,
        target: view.target,
        up: view.up,
        field_of_view: FIELD_OF_VIEW,
        ..Camera::default()
    })
}
