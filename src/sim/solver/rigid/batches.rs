//! Sorts the manifolds of an island into batches, and takes them all through each pass.
//!
//! Manifolds are coloured so that the eight of a batch share no dynamic body.

use std::ops::Range;

use glam::{DVec3, Mat3, Vec3};

use super::batch::{Batch, Row};
use super::body::Body;
use super::graph::{ContactGraph, Edge};
use super::manifolds::Manifold;
use crate::sim::math::lanes::*;
use crate::sim::math::{parallel_for_each, refill, reset};

/// A manifold that fits none of these has a batch to itself.
const COLOURS: u32 = u64::BITS;

/// Batches that one thread prepares at a time.
const CHUNK: usize = 16;

#[derive(Default)]
pub struct Batches {
    all: Vec<Batch>,
    /// For each manifold: its batch times eight, plus its lane.
    places: Vec<usize>,
    /// For each body, and one more that empty lanes use: now, and during the last drift.
    rows: Vec<Row>,
    drifts: Vec<Row>,
    colours_used: Vec<u64>,
    /// Each manifold's colour, whether it bears a load, its count of points and its number, in
    /// order, and those of each batch. A batch that bears none takes little work.
    order: Vec<u64>,
    runs: Vec<Range<usize>>,
    /// For each body: its inverse mass, and its inverse inertia in the world's axes.
    mobilities: Vec<(f32, Mat3)>,
    /// The length of a whole substep, in seconds.
    h: f32,
}

impl Batches {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Takes in the manifolds for substeps of `h` seconds, and gives each body its support. They
    /// will be kept this many times `longer` than the last were.
    pub fn prepare(
        &mut self,
        cpu: Cpu,
        graph: &ContactGraph,
        bodies: &mut [Body],
        h: f32,
        longer: f32,
    ) {
        self.h = h;
        self.colour(&graph.edges, bodies);
        // The solver will project a ball's velocity onto its new chord, which should only turn it.
        for manifold in
            (0..graph.edges.len()).filter(|&own| graph.edges[own].bends).map(|own| &graph[own])
        {
            let angle = f64::from(manifold.bend.length() * (1.0 + longer) / 2.0);
            bodies[manifold.bodies[0]].velocity *= 1.0 + angle * angle / 2.0;
        }
        let mobility =
            |body: &Body| (body.inverse_mass as f32, body.world_inverse_inertia().as_mat3());
        refill(
            &mut self.mobilities,
            bodies.iter().take_while(|_| !graph.edges.is_empty()).map(mobility),
        );
        let Self { all, rows, runs, order, mobilities, .. } = self;
        all.resize_with(runs.len(), Batch::default);
        parallel_for_each(
            true,
            all.chunks_mut(CHUNK).zip(runs.chunks(CHUNK)),
            |(batches, runs)| {
                for (batch, run) in batches.iter_mut().zip(runs) {
                    let most = order[run.clone()].iter().map(|key| key >> 32 & 0xf).max();
                    batch.clear(mobilities.len() as u32, most.unwrap_or(0) as usize);
                    for (lane, &key) in order[run.clone()].iter().enumerate() {
                        let manifold = &graph[key as u32 as usize];
                        batch.fill(lane, manifold, mobilities, h);
                        batch.follow_chord(lane, manifold, longer);
                    }
                    vectorised!(cpu, simd => batch.weigh(simd));
                }
            },
        );
        reset(rows, bodies.len() + 1);
        vectorised!(cpu, simd => for batch in all.iter() {
            batch.warm_start(simd, rows);
        });
        for (body, row) in bodies.iter_mut().zip(rows) {
            body.support = unpack(row);
        }
    }

    /// Contacts with obstacles take the last colours, so that they have the last word.
    fn colour(&mut self, edges: &[Edge], bodies: &[Body]) {
        reset(&mut self.colours_used, bodies.len());
        let used = &mut self.colours_used;
        let key = |(number, edge): (usize, &Edge)| {
            let [a, b] = edge.bodies();
            let is_dynamic = bodies[b].inverse_mass > 0.0;
            let colour = match used[a] | used[b] {
                u64::MAX => COLOURS,
                taken if is_dynamic => taken.trailing_ones(),
                taken => COLOURS - 1 - taken.leading_ones(),
            };
            let bit = 1_u64.checked_shl(colour).unwrap_or(0);
            used[a] |= bit;
            used[b] |= bit * u64::from(is_dynamic);
            let kind = u64::from(edge.load > 0.0) << 4 | u64::from(edge.points);
            u64::from(colour) << 40 | kind << 32 | number as u64
        };
        refill(&mut self.order, edges.iter().enumerate().map(key));
        self.order.sort_unstable();
        self.runs.clear();
        reset(&mut self.places, edges.len());
        let (colours, mut first) =
            (self.order.chunk_by(|a, b| a >> 40 == b >> 40 && a >> 40 < COLOURS.into()), 0);
        for keys in colours.flat_map(|own| own.chunks(LANES)) {
            for (lane, &key) in keys.iter().enumerate() {
                self.places[key as u32 as usize] = self.runs.len() * LANES + lane;
            }
            self.runs.push(first..first + keys.len());
            first += keys.len();
        }
    }

    pub fn set_separation(&mut self, manifold: usize, point: usize, metres: f32) {
        let place = self.places[manifold];
        self.all[place / LANES].set_separation(place % LANES, point, metres);
    }

    /// Gives the manifolds the forces that they have come to.
    pub fn store(&self, graph: &mut ContactGraph) {
        parallel_for_each(graph.edges.len() > CHUNK * LANES, graph.blocks.iter_mut(), |block| {
            let places = &self.places[block.first..];
            for (Manifold { touch, .. }, place) in block.manifolds.iter_mut().zip(places) {
                self.all[place / LANES].store(place % LANES, touch, self.h);
            }
        });
    }

    /// The pass before a drift of `h` seconds.
    pub fn solve(&mut self, cpu: Cpu, bodies: &mut [Body], h: f32) {
        self.pass(bodies, |Self { all, rows, h: whole, .. }| {
            vectorised!(cpu, simd => for batch in all.iter_mut() {
                batch.solve::<_, false>(simd, rows, h, *whole);
            })
        });
    }

    /// Call it with the velocities that the bodies drift at.
    pub fn record_drift(&mut self, bodies: &[Body]) {
        refill(&mut self.drifts, bodies.iter().map(pack).chain([Row::default()]));
    }

    /// The pass after that drift.
    pub fn relax(&mut self, cpu: Cpu, bodies: &mut [Body], h: f32) {
        self.pass(bodies, |Self { all, rows, drifts, h: whole, .. }| {
            vectorised!(cpu, simd => for batch in all.iter_mut() {
                batch.advance(simd, drifts, h);
                if batch.is_loaded {
                    batch.solve::<_, true>(simd, rows, *whole, *whole);
                }
            })
        });
    }

    /// Only the change of a velocity comes back, so that it keeps its precision.
    fn pass(&mut self, bodies: &mut [Body], solve: impl FnOnce(&mut Self)) {
        refill(&mut self.rows, bodies.iter().map(pack).chain([Row::default()]));
        solve(self);
        for (body, row) in bodies.iter_mut().zip(&self.rows) {
            let ([velocity, spin], [old_velocity, old_spin]) = (unpack(row), unpack(&pack(body)));
            let change = [velocity - old_velocity, spin - old_spin];
            (body.velocity, body.spin) = (body.velocity + change[0], body.spin + change[1]);
            body.support = [body.support[0] + change[0], body.support[1] + change[1]];
        }
    }
}

#[inline]
fn pack(body: &Body) -> Row {
    [body.velocity.as_vec3().extend(0.0).to_array(), body.spin.as_vec3().extend(0.0).to_array()]
}

#[inline]
fn unpack(row: &Row) -> [DVec3; 2] {
    [Vec3::from_slice(&row[0]).into(), Vec3::from_slice(&row[1]).into()]
}
