//! The broad phase of rigid bodies: finds the pairs that may touch, and has them collided.

use std::ops::Range;

use glam::DVec3;

use super::body::{Body, Drive};
use super::graph::{BATCH, Block, ContactGraph};
use super::manifolds::NarrowPhase;
use super::pace;
use super::ties::Ties;
use crate::geometry::{Aabb, Bvh, PatchSearch};
use crate::sim::collision::{Event, PosedCollider, SweptParticle};
use crate::sim::context::Context;
use crate::sim::math::{first_n, parallel_for_each_with, refill};
use crate::sim::model::Role;
use crate::sim::state::{Group, Touch};

/// Contacts are found out to this fraction of a body's thickness, besides what it may move.
const MARGIN: f64 = 0.01;

/// The tree is rebuilt after this many searches. Pairs are sorted, so its shape changes no result.
const MAX_REFITS: u32 = 30;

#[derive(Default)]
pub struct Search {
    pub graph: ContactGraph,
    /// The bodies that have met a sink.
    pub absorbed: Vec<(usize, Event)>,
    bounds: Vec<Aabb>,
    leaves: Vec<(usize, Aabb)>,
    tree: Bvh,
    refits: u32,
    /// Each body with each obstacle that it is near, in order.
    obstacles: Vec<[usize; 2]>,
    workspaces: Vec<Workspace>,
}

/// The buffers of one thread.
#[derive(Default)]
struct Workspace {
    patches: PatchSearch,
    /// The last touches of the bodies of a block, and where those of each body start.
    touches: Vec<Touch>,
    starts: Vec<usize>,
    near: Vec<usize>,
}

impl Workspace {
    /// Touches are scattered through memory, which is quicker to read all at once than pair by pair.
    fn recall(
        &mut self,
        members: Range<usize>,
        bodies: &[Body],
        groups: Option<&[Group]>,
        block: &Block,
    ) {
        self.touches.clear();
        refill(&mut self.starts, [0]);
        for body in members {
            if let (Some(groups), Drive::Dynamic(group)) = (groups, bodies[body].drive) {
                groups[group]
                    .rigid
                    .iter()
                    .for_each(|rigid| self.touches.extend_from_slice(&rigid.touches));
            } else {
                self.touches.extend(block.manifolds_of(body).iter().map(|own| own.touch));
            }
            self.starts.push(self.touches.len());
        }
    }
}

impl Search {
    /// Finds all that may touch in the `span` seconds from `now`. Each obstacle that is near is
    /// added to `bodies`. The first search of a step starts from the touches in `groups`, and each
    /// later one from the last one's.
    pub fn run(
        &mut self,
        context: &Context,
        bodies: &mut Vec<Body>,
        ties: &Ties,
        groups: Option<&[Group]>,
        [now, span]: [f64; 2],
    ) {
        let tolerance = pace::footprint_tolerance(context);
        self.find_bounds(bodies, span, tolerance);
        self.find_obstacles(context, bodies, [now, span]);

        let Self { graph, bounds, tree, obstacles, workspaces, .. } = self;
        let (narrow_phase, count) =
            (NarrowPhase { context, bodies, span, tolerance }, bounds.len());
        graph.blocks.iter_mut().skip(count.div_ceil(BATCH)).for_each(Block::clear);
        let blocks = first_n(&mut graph.blocks, count.div_ceil(BATCH)).iter_mut().enumerate();
        parallel_for_each_with(true, workspaces, blocks, |workspace, (number, block)| {
            let members = number * BATCH..count.min((number + 1) * BATCH);
            workspace.recall(members.clone(), bodies, groups, block);
            block.clear();
            let Workspace { patches, touches, starts, near } = workspace;
            let mut obstacles =
                &obstacles[obstacles.partition_point(|pair| pair[0] < members.start)..];
            for (a, old) in members.zip(starts.windows(2).map(|own| &touches[own[0]..own[1]])) {
                near.clear();
                tree.overlapping(&bounds[a], |b| near.extend((a < b).then_some(b)));
                near.retain(|&b| !(bodies[a].is_tied && ties.are_joined([a, b])));
                near.sort_unstable();
                while let Some((&[_, b], rest)) =
                    obstacles.split_first().filter(|first| first.0[0] == a)
                {
                    near.push(b);
                    obstacles = rest;
                }
                near.iter().for_each(|&b| {
                    narrow_phase.collide([a, b], old, patches, &mut block.manifolds)
                });
                block.add_edges(a, bodies);
            }
        });
        graph.join_blocks();
    }

    fn find_bounds(&mut self, bodies: &mut [Body], span: f64, tolerance: f64) {
        self.bounds.clear();
        for body in bodies {
            (body.travel, body.planned) = ([DVec3::ZERO; 2], body.velocity);
            if body.inverse_mass > 0.0 {
                let (turn, fall) =
                    ((body.spin.length() * span).min(2.0), body.applied.length() * span * span);
                body.leeway =
                    MARGIN.max(tolerance / 2.0) * body.thickness + fall + turn * body.swing;
                let (start, offset) = (body.bounds().grown(body.leeway), body.velocity * span);
                self.bounds
                    .push(start.union(Aabb { low: start.low + offset, high: start.high + offset }));
            }
        }
        if self.leaves.len() == self.bounds.len() && self.refits < MAX_REFITS {
            self.tree.refit(&self.bounds);
            self.refits += 1;
        } else {
            refill(&mut self.leaves, self.bounds.iter().copied().enumerate());
            self.tree.rebuild(&mut self.leaves);
            self.refits = 0;
        }
    }

    fn find_obstacles(&mut self, context: &Context, bodies: &mut Vec<Body>, span: [f64; 2]) {
        self.obstacles.clear();
        let count = self.bounds.len();
        for (a, bounds) in self.bounds.iter().enumerate() {
            let Drive::Dynamic(group) = bodies[a].drive else { continue };
            context.colliders.overlapping(
                bounds,
                &SweptParticle::new(group, 0, [0.0; 3]),
                |posed| {
                    if matches!(posed.collider.role, Role::Sink(_)) {
                        self.absorbed
                            .extend(absorption(posed, &bodies[a], span).map(|event| (a, event)));
                    } else if posed.may_reach(bounds) {
                        let known = bodies[count..]
                            .iter()
                            .position(|body| body.collider == Some(posed.index));
                        self.obstacles.push([a, known.map_or(bodies.len(), |place| count + place)]);
                        bodies.extend(known.is_none().then(|| obstacle(context, posed, span)));
                    }
                },
            );
        }
    }
}

fn obstacle(context: &Context, posed: PosedCollider, [now, span]: [f64; 2]) -> Body {
    let mut body = Body::kinematic(context, posed.collider.place.frame, DVec3::ZERO, now);
    (body.node, body.collider) = (posed.collider.node, Some(posed.index));
    body.shape = context.colliders.rigid_shape(posed.index).cloned();
    body.surface = context.colliders.coefficients(posed.index, now).unwrap_or_default();
    body.keeps_shape = body.drive == Drive::Steady;
    body.follow_frame(context, now, span / 16.0);
    body
}

/// A sink takes a body that reaches it with the largest ball that would fit inside the body.
fn absorption(posed: PosedCollider, body: &Body, [now, span]: [f64; 2]) -> Option<Event> {
    let (reach, shape) = (body.thickness + posed.collider.reach, &posed.collider.place.shape);
    let count = (body.velocity.length() * span / reach).ceil().clamp(1.0, 256.0) as u32;
    (0..=count).map(|k| span * f64::from(k) / f64::from(count)).find_map(|ahead| {
        let (position, local_from_world) =
            (body.position + body.velocity * ahead, posed.motion.at(now + ahead));
        let on = shape.closest(local_from_world.transform_point3(position));
        let (normal, distance) =
            (local_from_world.matrix3.inverse() * on.normal * on.distance).normalize_and_length();
        (distance <= reach).then(|| Event {
            birth: 0,
            other: Some(posed.collider.node),
            elapsed: now + ahead,
            position: position.as_vec3(),
            velocity: body.velocity.as_vec3(),
            normal: normal.as_vec3(),
        })
    })
}
