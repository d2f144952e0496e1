//! The contact graph of an island, whose edges are the manifolds between its bodies.
//!
//! A manifold is large, so it stays where its thread found it. All that the stages on one thread
//! need of it is in its small [`Edge`].

use std::ops::Index;

use glam::Vec3;

use super::body::Body;
use super::manifolds::Manifold;

/// Bodies that one thread takes at a time.
pub const BATCH: usize = 32;

#[derive(Clone, Copy)]
pub struct Edge {
    bodies: [u32; 2],
    /// The index of its manifold in the block of its first body.
    place: u32,
    pub points: u8,
    /// Whether three of its points bear a load, and two of those do not slip.
    pub is_locked: bool,
    /// Whether it faces partly up or down.
    pub bears_weight: bool,
    pub bounces: bool,
    pub bends: bool,
    /// The square of the angular frequency at which a newton would move it by a body's thickness.
    pub give: f32,
    pub load: f32,
    /// The thicknesses a second at which it closes, times the root of its bodies' ratio of masses.
    pub blow: f32,
    /// See [`Manifold::turned`]. It cannot be turning faster than `turning` rad/s.
    pub turned: f32,
    pub turning: f32,
    /// The rad/s of the faster body, unless that is a ball.
    pub swinging: f32,
}

impl Edge {
    #[inline]
    fn new(manifold: &Manifold, place: usize, bodies: &[Body]) -> Self {
        let (Manifold { touch, turned, .. }, [a, b]) =
            (manifold, manifold.bodies.map(|body| &bodies[body]));
        let (thickness, fall) = (manifold.thickness(bodies), a.applied.as_vec3());
        let [light, heavy] =
            [a.inverse_mass.max(b.inverse_mass), a.inverse_mass.min(b.inverse_mass)];
        let ratio = if heavy > 0.0 { (light / heavy) as f32 } else { 1.0 };
        let spins = [a, b].map(|body| body.spin.as_vec3().length());
        let swinging = |body: &Body, spin: f32| if body.is_ball() { 0.0 } else { spin };
        Self {
            bodies: manifold.bodies.map(|body| body as u32),
            place: place as u32,
            points: touch.count as u8,
            is_locked: manifold.is_locked(),
            bears_weight: touch.normal.dot(fall).abs() > 0.1 * fall.length(),
            bounces: manifold.coefficients.restitution > 0.0,
            bends: manifold.bend != Vec3::ZERO,
            // The points of a patch are far from the centre, so together they weigh a little less.
            give: ((light + heavy) / (0.75 * thickness)) as f32,
            load: touch.load(),
            blow: (manifold.approach(bodies, 0).max(0.0) / thickness) as f32 * ratio.sqrt(),
            turned: *turned,
            turning: spins[0]
                + spins[1]
                + (a.velocity - b.velocity).as_vec3().length() / thickness as f32,
            swinging: swinging(a, spins[0]).max(swinging(b, spins[1])),
        }
    }

    #[inline]
    pub fn bodies(&self) -> [usize; 2] {
        self.bodies.map(|body| body as usize)
    }
}

impl Manifold {
    #[inline]
    fn is_locked(&self) -> bool {
        let (touch, friction) = (&self.touch, self.coefficients.friction);
        let loads =
            touch.forces[..touch.count].iter().map(|force| (force, force.dot(touch.normal)));
        let loaded = loads.filter(|own| own.1 > 0.0);
        let sticks = |&(force, load): &(&Vec3, f32)| {
            force.distance(touch.normal * load) < 0.99 * friction * load
        };
        touch.count >= 3 && loaded.clone().count() >= 3 && loaded.filter(sticks).count() >= 2
    }
}

/// The manifolds whose first bodies are [`BATCH`] in a row, in order of those.
#[derive(Default)]
pub struct Block {
    pub manifolds: Vec<Manifold>,
    edges: Vec<Edge>,
    /// Where the manifolds of each body end.
    ends: [u32; BATCH],
    /// The index in the whole graph of its first edge.
    pub first: usize,
}

impl Block {
    pub fn clear(&mut self) {
        self.manifolds.clear();
        self.edges.clear();
        self.ends = [0; BATCH];
    }

    /// Call it once the manifolds of a body are in. It gives each an edge.
    pub fn add_edges(&mut self, body: usize, bodies: &[Body]) {
        self.ends[body % BATCH] = self.manifolds.len() as u32;
        let new = self.manifolds.iter().enumerate().skip(self.edges.len());
        self.edges.extend(new.map(|(place, manifold)| Edge::new(manifold, place, bodies)));
    }

    /// Those whose first body this is.
    pub fn manifolds_of(&self, body: usize) -> &[Manifold] {
        let start = (body % BATCH).checked_sub(1).map_or(0, |before| self.ends[before]);
        self.manifolds.get(start as usize..self.ends[body % BATCH] as usize).unwrap_or_default()
    }
}

/// It is indexed by the numbers of its edges.
#[derive(Default)]
pub struct ContactGraph {
    /// There may be more than are in use, which are empty.
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
}

impl ContactGraph {
    /// Call it once the blocks are filled.
    pub fn join_blocks(&mut self) {
        self.edges.clear();
        for block in &mut self.blocks {
            block.first = self.edges.len();
            self.edges.extend_from_slice(&block.edges);
        }
    }

    pub fn manifolds_of(&self, body: usize) -> &[Manifold] {
        self.blocks[body / BATCH].manifolds_of(body)
    }
}

impl Index<usize> for ContactGraph {
    type Output = Manifold;

    #[inline]
    fn index(&self, number: usize) -> &Manifold {
        let edge = &self.edges[number];
        &self.blocks[edge.bodies()[0] / BATCH].manifolds[edge.place as usize]
    }
}
