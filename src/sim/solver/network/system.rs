//! The nodes of a network, and the linear system of one of its iterations.

use glam::{DMat3, DVec3};

use crate::sim::collision::SweptParticle;
use crate::sim::math::{Decay, Skyline, reset};

/// A gap below this fraction of a link is as good as none.
pub const SLOP: f64 = 1e-3;

/// The mass that a pinned or gripped node is given, in kg.
const IMMOVABLE: f64 = 1e100;

#[derive(Clone, Copy)]
pub struct Node {
    pub slot: usize,
    /// The number of its part in the island.
    pub part: usize,
    /// Zero if it is held.
    pub mass: f64,
    /// What meets obstacles, if the network alone moves it. Otherwise it is a point of a cloth or a
    /// soft body, and its velocity already has every other force of the substep in it.
    pub particle: Option<SweptParticle>,
    /// The acceleration from the field, and the rate of drag in 1/s.
    pub applied: DVec3,
    pub drag: f64,
    pub decay: Decay,
    /// If it has no `particle`: the fraction of a force that acts before its move.
    pub early: f64,
    /// At the start of the substep.
    pub position: DVec3,
    pub velocity: DVec3,
    /// Whether two obstacles leave it less room than its thickness.
    pub is_pinched: bool,
    /// The unknown: its move in the substep.
    pub delta: DVec3,
    /// The sum of the network's forces on it.
    pub force: DVec3,
    /// The impulse of those forces so far in the step, in N·s.
    pub impulse: DVec3,
}

impl Node {
    /// One that has no slot.
    pub fn extra(mass: f64, position: DVec3, velocity: DVec3) -> Self {
        Self {
            slot: usize::MAX,
            part: usize::MAX,
            mass,
            particle: None,
            applied: DVec3::ZERO,
            drag: 0.0,
            decay: Decay::new(0.0, 0.0),
            early: 1.0,
            position,
            velocity,
            is_pinched: false,
            delta: DVec3::ZERO,
            force: DVec3::ZERO,
            impulse: DVec3::ZERO,
        }
    }

    /// Prepares for a substep of `h` seconds, and guesses that it keeps its velocity.
    pub fn begin(&mut self, h: f64) {
        self.decay = if self.particle.is_some() {
            Decay::new(self.drag, h)
        } else {
            Decay { first: h, second: self.early * h * h }
        };
        self.delta = self.velocity * self.decay.first;
    }

    pub fn weight(&self) -> f64 {
        if self.mass > 0.0 { self.mass } else { IMMOVABLE }
    }

    /// The force that it would take to make its move, and its derivative in N/m.
    pub fn inertia(&self) -> (DVec3, f64) {
        let (Decay { first, second }, stiffness) = (self.decay, self.weight() / self.decay.second);
        let beyond_free = self.delta - self.velocity * first - self.applied * second;
        (if self.mass > 0.0 { beyond_free * stiffness } else { DVec3::ZERO }, stiffness)
    }

    /// Makes its move, and takes the velocity that a constant force would have left it with.
    pub fn advance(&mut self, h: f64) {
        let Decay { first, second } = self.decay;
        if self.mass > 0.0 {
            let acceleration = (self.delta - self.velocity * first) / second;
            self.velocity += (acceleration - self.velocity * self.drag) * first;
        }
        self.position += self.delta;
        self.impulse += self.force * h;
    }
}

/// A matrix of 3×3 blocks over the nodes, and a vector to solve for.
#[derive(Default)]
pub struct LinearSystem {
    pub matrix: Skyline<3>,
    values: Vec<f64>,
}

impl LinearSystem {
    pub fn clear(&mut self, nodes: usize) {
        self.matrix.clear();
        reset(&mut self.values, 3 * nodes);
    }

    /// Adds the stiffness of an element that depends only on a weighted sum of nodes.
    #[inline(always)]
    pub fn add_element<const N: usize>(&mut self, terms: [(usize, f64); N], block: DMat3) {
        for &(a, left) in &terms {
            for &(b, right) in &terms {
                self.matrix.add(a, b, (block * (left * right)).to_cols_array_2d());
            }
        }
    }

    #[inline(always)]
    pub fn add_mass(&mut self, node: usize, mass: f64) {
        self.matrix.add(node, node, [[mass, 0.0, 0.0], [0.0, mass, 0.0], [0.0, 0.0, mass]]);
    }

    #[inline(always)]
    pub fn get(&self, node: usize) -> DVec3 {
        DVec3::from_slice(&self.values[self.matrix.row(node)..])
    }

    #[inline(always)]
    pub fn set(&mut self, node: usize, value: DVec3) {
        value.write_to_slice(&mut self.values[self.matrix.row(node)..]);
    }

    /// Replaces the vector with the solution. The matrix must have been factored.
    pub fn solve(&mut self) {
        self.matrix.solve(&mut self.values);
    }
}

/// A weighted sum of something that each node has.
#[inline(always)]
pub fn weighted<const N: usize>(terms: [(usize, f64); N], of: impl Fn(usize) -> DVec3) -> DVec3 {
    let mut sum = of(terms[0].0) * terms[0].1;
    for &(node, weight) in &terms[1..] {
        sum += of(node) * weight;
    }
    sum
}

#[inline(always)]
pub fn add_force<const N: usize>(nodes: &mut [Node], terms: [(usize, f64); N], force: DVec3) {
    for &(node, weight) in &terms {
        nodes[node].force += force * weight;
    }
}

/// A point of a rigid body. It moves as `node` does, plus `arm` times the move of the next node.
#[derive(Clone, Copy)]
pub struct Lever {
    pub node: usize,
    pub weight: f64,
    pub arm: DMat3,
}

/// A weighted sum of two nodes, and perhaps of a point of a rigid body.
#[derive(Clone, Copy)]
pub struct Terms<'a>(pub [(usize, f64); 2], pub &'a Option<Lever>);

impl Terms<'_> {
    #[inline(always)]
    pub fn sum(self, of: impl Fn(usize) -> DVec3) -> DVec3 {
        let sum = weighted(self.0, &of);
        let Some(lever) = self.1 else { return sum };
        sum + (of(lever.node) + lever.arm * of(lever.node + 1)) * lever.weight
    }

    #[inline(always)]
    pub fn add_force(self, nodes: &mut [Node], force: DVec3) {
        add_force(nodes, self.0, force);
        if let Some(Lever { node, weight, arm }) = self.1 {
            nodes[*node].force += force * weight;
            nodes[node + 1].force += arm.mul_transpose_vec3(force * weight);
        }
    }

    /// Adds the stiffness of an element that depends only on this sum.
    #[inline(always)]
    pub fn add_element(self, system: &mut LinearSystem, block: DMat3) {
        match self.1 {
            None => system.add_element(self.0, block),
            Some(lever) => system.add_with_lever(self.0, lever, block),
        }
    }
}

impl LinearSystem {
    #[inline(never)]
    fn add_with_lever(&mut self, [a, b]: [(usize, f64); 2], lever: &Lever, block: DMat3) {
        let (moves, turn, arm) =
            ([a, b, (lever.node, lever.weight)], lever.node + 1, lever.arm * lever.weight);
        self.add_element(moves, block);
        for (node, weight) in moves {
            self.matrix.add(node, turn, (block * arm * weight).to_cols_array_2d());
            self.matrix.add(turn, node, (arm.transpose() * block * weight).to_cols_array_2d());
        }
        self.matrix.add(turn, turn, (arm.transpose() * block * arm).to_cols_array_2d());
    }
}
