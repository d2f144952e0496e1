//! Finds what is under the pointer.

use egui::Pos2;
use glam::Vec3;

use super::badges::Badge;
use super::extent::{self, Placed};
use super::projection::Projection;
use crate::app::editing::{On, Spot};
use crate::scene::NodeId;
use crate::sim::{Group, GroupModel, Identity, Origin, World};

/// How near the pointer must be, in UI points: to a shape or a tie, to a pin or a badge, and to a
/// particle.
const SHAPE_RADIUS: f32 = 4.0;
const MARK_RADIUS: f32 = 9.0;
const PARTICLE_RADIUS: f32 = 14.0;

/// The same for a source's particles, so that most drags across a jet still turn the view.
const JET_RADIUS: f32 = 2.5;

/// Sand or water is aimed at by its particles within this many radii of one.
const BULK_REACH: f32 = 16.0;

/// Only this many particles of a group can be picked, since picking is a linear search.
const MOST_SEARCHED: usize = 300_000;
const MAX_MARCH_STEPS: usize = 300;

/// Where the pointer's ray meets a shape: its far side, if it is a container. It uses sphere tracing,
/// which needs only the distance to the shape.
fn on_shape(placed: &Placed, pointer: Pos2, projection: &Projection) -> Option<Spot> {
    let (local_from_world, distance) = (placed.pose.inverse(), projection.view.distance());
    let local = |point: Vec3| local_from_world.transform_point3(point.into());
    let ray = |depth| projection.unproject(pointer, depth);
    let stretch = local(ray(distance)).distance(local(ray(0.0))) as f32 / distance;
    let gap = |point| placed.shape.closest(local(point)).distance.abs() as f32 / stretch;
    let depths = if projection.view.orthographic { -4.0 } else { 0.02 } * distance..=4.0 * distance;
    let (first, way) =
        if placed.is_container { (*depths.end(), -1.0) } else { (*depths.start(), 1.0) };
    let march = std::iter::successors(Some(first), |&depth| Some(depth + way * gap(ray(depth))));
    let near = (march.take(MAX_MARCH_STEPS).take_while(|depth| depths.contains(depth)).map(ray))
        .find(|&point| gap(point) < SHAPE_RADIUS * projection.scale(point))?;
    let surface = |point| {
        let closest = placed.shape.closest(local(point));
        let normal =
            (local_from_world.matrix3.transpose() * closest.normal).as_vec3().normalize_or(Vec3::Y);
        (
            placed
                .pose
                .transform_point3(local(point) - closest.normal * closest.distance)
                .as_vec3(),
            normal,
        )
    };
    // The march stops a little short. The tangent plane there gives the rest, unless the ray passes by.
    let (point, normal) = surface(near);
    let exact = projection.on_plane(pointer, point, normal).filter(|&exact| gap(exact) < gap(near));
    let (point, normal) = exact.map_or((point, normal), surface);
    let is_behind = normal.dot(point - ray(0.0)) > 0.0 && (exact.is_some() || placed.is_container);
    Some(Spot { point, normal: if is_behind { -normal } else { normal }, on: placed.on })
}

/// The nearest of these shapes under the pointer. Planes and containers fill the view, so they come
/// last.
pub fn on_shapes<'a>(
    shapes: impl Iterator<Item = Placed<'a>>,
    pointer: Pos2,
    projection: &Projection,
) -> Option<Spot> {
    let depth = |spot: &Spot| projection.view.depth(spot.point);
    shapes.filter_map(|placed| on_shape(&placed, pointer, projection)).min_by(|a, b| {
        a.is_background().cmp(&b.is_background()).then(depth(a).total_cmp(&depth(b)))
    })
}

/// The ends of a rope, or the corners of a cloth.
fn tips(model: &GroupModel, count: usize) -> Vec<usize> {
    match &model.origin {
        Origin::Rope(..) => vec![0, count - 1],
        Origin::Cloth(cloth, None) => {
            let row = (cloth.base.columns as usize).min(count);
            vec![0, row - 1, count - row, count - 1]
        }
        _ => Vec::new(),
    }
}

/// A corner of a group's face under the pointer, or else a particle near it, with its distance on the
/// screen. The ends of ropes and the corners of cloths are preferred.
fn in_group(
    model: &GroupModel,
    group: &Group,
    pointer: Pos2,
    projection: &Projection,
) -> Option<(f32, Spot)> {
    let from_pointer = |index: usize| {
        projection.project(group.position(index)).map_or(egui::Vec2::NAN, |at| at - pointer)
    };
    let offsets = Vec::from_iter((0..group.len().min(MOST_SEARCHED)).map(from_pointer));
    let reach =
        if matches!(model.origin, Origin::Source(..)) { JET_RADIUS } else { PARTICLE_RADIUS };
    let is_under = |&&[a, b, c]: &&[u32; 3]| {
        let turn = |from: u32, to: u32| {
            Some(offsets.get(from as usize)?.rot90().dot(*offsets.get(to as usize)?))
        };
        let turns = [turn(a, b), turn(b, c), turn(c, a)].map(|turn| turn.unwrap_or(0.0));
        // A pointer on an edge or a corner is over the face.
        turns.iter().any(|&turn| turn > 0.0) != turns.iter().any(|&turn| turn < 0.0)
    };
    let faces = group.topology.iter().flat_map(|topology| &topology.triangles);
    let corners = Vec::from_iter(faces.filter(is_under).flatten().map(|&corner| corner as usize));
    let tips = tips(model, group.len().max(1));
    let cost = |index: usize| {
        let bonus = if tips.contains(&index) { PARTICLE_RADIUS } else { 0.0 };
        offsets[index].length() - bonus + depth_cost(group.position(index), projection)
    };
    let is_near = |index: &usize| {
        offsets[*index].length() < reach && (corners.is_empty() || tips.contains(index))
    };
    let near = (0..offsets.len()).filter(is_near);
    let index = near.chain(corners.iter().copied()).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))?;
    let on = On::Particle(Identity { node: model.recipe.node().id, birth: group.births[index] });
    Some((cost(index), Spot { on, ..Spot::in_the_air(group.position(index)) }))
}

/// Depth, in the UI points from the pointer that count as much.
fn depth_cost(point: Vec3, projection: &Projection) -> f32 {
    100.0 * projection.view.depth(point) / projection.view.distance()
}

/// The best of `surface` and the particles of the groups that are `wanted`. It prefers those nearer
/// to the pointer and to the eye.
pub fn with_particles(
    surface: Option<Spot>,
    world: &World,
    pointer: Pos2,
    projection: &Projection,
    wanted: impl Fn(&GroupModel) -> bool,
) -> Option<Spot> {
    let groups = world.model.groups.iter().zip(&world.groups);
    let has_size = |group: &Group| group.rigid().is_some_and(|rigid| rigid.form.volume > 0.0);
    let particles = groups.filter(|(model, group)| wanted(model) && !has_size(group));
    let solid = surface.filter(|spot| !spot.is_background());
    let best = particles
        .filter_map(|(model, group)| in_group(model, group, pointer, projection))
        .chain(solid.map(|spot| (SHAPE_RADIUS + depth_cost(spot.point, projection), spot)))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|best| best.1).or(surface)
}

/// The top of the sand or the water under the pointer, unless it is well behind `surface`. A vessel is seen
/// through, and the spot is clear of its wall.
fn over_bulk(
    surface: Option<Spot>,
    world: &World,
    pointer: Pos2,
    projection: &Projection,
) -> Option<Spot> {
    let spot = with_particles(None, world, pointer, projection, |model| model.bulk.is_some())?;
    let group = &world.groups[world.find(spot.particle()?)?.0];
    let depth = |spot: Spot| projection.view.depth(spot.point);
    let reach = BULK_REACH * group.matter.radius.get(0);
    if surface.is_some_and(|surface| depth(spot) - depth(surface) > reach) {
        return None;
    }
    let near = group.points().into_iter().filter(|point| point.distance(spot.point) < reach);
    let (sum, count, top) = near.fold((Vec3::ZERO, 0.0, f32::MIN), |(sum, count, top), point| {
        (sum + point, count + 1.0, top.max(point.y))
    });
    Some(Spot { point: (sum / count).with_y(top), ..spot })
}

/// The shape or the lasting particle under the pointer. The particles of `avoided` are taken only if
/// there is no other thing.
pub fn spot(
    world: &World,
    pointer: Pos2,
    projection: &Projection,
    avoided: Option<NodeId>,
) -> Option<Spot> {
    let surface = on_shapes(extent::shapes(world), pointer, projection);
    if let Some(spot) = over_bulk(surface, world, pointer, projection) {
        return Some(spot);
    }
    let avoided = avoided.filter(|_| surface.is_some_and(|spot| !spot.is_background()));
    with_particles(surface, world, pointer, projection, |model| {
        !matches!(model.origin, Origin::Source(..)) && Some(model.recipe.node().id) != avoided
    })
}

/// What a click selects.
#[derive(Clone, Copy)]
pub struct Hit {
    pub node: NodeId,
    /// It is in the air for a badge, a pin or a tie.
    pub spot: Spot,
}

pub fn under(
    world: &World,
    badges: &[Badge],
    pointer: Pos2,
    projection: &Projection,
) -> Option<Hit> {
    let nearest = |marks: &mut dyn Iterator<Item = (NodeId, Vec3)>, reach: f32| {
        let gaps = marks.filter_map(|(node, point)| {
            Some((projection.project(point)?.distance(pointer), node, point))
        });
        let (_, node, point) =
            gaps.filter(|mark| mark.0 < reach).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Hit { node, spot: Spot::in_the_air(point) })
    };
    let anchors = extent::ties(world)
        .filter(|(node, _)| node.wire("b").is_none() || node.value("at").is_some());
    let mut marks = (badges.iter().map(|badge| (badge.node, badge.at)))
        .chain(extent::pinned(world))
        .chain(anchors.map(|(node, ends)| (node.id, ends[1])));
    let mut lengths = extent::ties(world).filter_map(|(node, [a, b])| {
        let (from, to) = (projection.project(a)?, projection.project(b)?);
        let part =
            ((pointer - from).dot(to - from) / from.distance_sq(to).max(1.0)).clamp(0.0, 1.0);
        Some((node.id, projection.in_the_air(from.lerp(to, part), a.lerp(b, part))))
    });
    let thing = spot(world, pointer, projection, None)
        .and_then(|spot| Some(Hit { node: spot.node()?, spot }));
    nearest(&mut marks, MARK_RADIUS)
        .or(thing.filter(|hit| !hit.spot.is_background()))
        .or_else(|| nearest(&mut lengths, SHAPE_RADIUS))
        .or(thing)
}
