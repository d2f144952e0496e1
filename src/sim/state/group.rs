//! The live particles of one node, as columns of numbers in order of birth.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use super::bulk::BulkState;
use super::column::{Attribute, Column, Compact, copied, copy_column};
use super::rigid::Rigid;
use crate::scene::NodeId;
use crate::scene::kinds::Matter;
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, RUNAWAY, parallel_for_each};
use crate::sim::model::Topology;

/// What the particles of a group are made of. See [`Matter`] for the units.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub mass: Attribute,
    pub drag: Attribute,
    pub elasticity: Attribute,
    pub friction: Attribute,
    pub radius: Attribute,
    pub lifetime: Attribute,
    /// 1, or 0 for a fixed particle.
    pub mobility: Attribute,
    /// The tangent of a boid's roll to its right.
    pub bank: Attribute,
}

impl Attributes {
    pub fn all(&self) -> [&Attribute; 8] {
        let Self { mass, drag, elasticity, friction, radius, lifetime, mobility, bank } = self;
        [mass, drag, elasticity, friction, radius, lifetime, mobility, bank]
    }

    fn all_mut(&mut self) -> [&mut Attribute; 8] {
        let Self { mass, drag, elasticity, friction, radius, lifetime, mobility, bank } = self;
        [mass, drag, elasticity, friction, radius, lifetime, mobility, bank]
    }
}

/// A particle on its way into a group.
#[derive(Clone, Copy)]
pub struct Newborn {
    pub birth: u64,
    /// Seconds.
    pub born_at: f64,
    pub position: Vec3,
    pub velocity: Vec3,
    pub matter: Matter,
}

/// Where a sample of a solid's skin is against a rigid body or another solid.
#[derive(Clone, Copy, Debug)]
pub struct SkinTouch {
    pub sample: usize,
    pub other: NodeId,
    /// Among the coordinates of the other's lattice, if it has one.
    pub place: Vec3,
    /// Both towards the sample. The force is in newtons.
    pub normal: Vec3,
    pub force: Vec3,
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    /// Counts the groups in the order in which they joined the run. No edit changes it.
    pub serial: u64,
    pub positions: [Column<f32>; 3],
    pub velocities: [Column<f32>; 3],
    /// What rounding to `f32` dropped from each position, so that a move which is smaller than that
    /// still adds up. They are empty until [`Self::keep_residues`] is called.
    pub residues: [Column<f32>; 3],
    /// How many particles the node made before each one. It names the particle for life.
    pub births: Column<u64>,
    /// Seconds, in rising order.
    pub born_at: Column<f64>,
    pub matter: Attributes,
    /// Running totals.
    pub born: u64,
    pub expired: u64,
    pub absorbed: u64,
    /// Joules that births have brought in, and that deaths have taken out.
    pub supplied: f64,
    pub removed: f64,
    /// The fraction of a birth that a source's rate has accumulated since its last whole one.
    pub owed: f64,
    /// In a scene that repeats: `born` at the start of each round.
    pub rounds: Option<Arc<Vec<u64>>>,
    /// Whether it is a fill that the particle limit left no room for all of.
    pub is_cut_short: bool,
    /// How the points of a body are joined.
    pub topology: Option<Arc<Topology>>,
    /// See [`Self::rigid`].
    pub rigid: Option<Rigid>,
    /// For a solid, in order of their samples. The next step's solver starts from them.
    pub skin_touches: Option<Column<SkinTouch>>,
    /// If it is sand or water.
    pub bulk: Option<BulkState>,
    /// The last substep that a body, mud, sand or water took, in seconds.
    pub substep: f32,
    /// For a body that is stiffer than its substeps can follow: the mean strain beyond what its
    /// material allows, smoothed over time, and the greatest that this has been since the last
    /// edit. For a rigid body it is how far it has sunk into others, as a fraction of its thickness.
    /// For sand and water it is [`BulkState::strain`].
    pub excess_strain: [f32; 2],
    /// For a stiff cloth: the most energy that has been kinked into it since the last edit, as a
    /// fraction of its own.
    pub excess_energy: f32,
    /// The most that its own energy has been, in joules. That of a vibration is all elastic twice
    /// in each period.
    pub peak_energy: f32,
}

/// Consecutive particles of a group. `C` is a slice of numbers, to read or to change.
pub struct GroupSlice<'a, C = &'a [f32]> {
    pub positions: [C; 3],
    pub velocities: [C; 3],
    pub residues: [C; 3],
    /// The index in the group of the first of them. The fields below are for the whole group.
    pub first: usize,
    pub births: &'a [u64],
    pub born_at: &'a [f64],
    pub matter: &'a Attributes,
    pub topology: Option<&'a Arc<Topology>>,
}

pub type GroupSliceMut<'a> = GroupSlice<'a, &'a mut [f32]>;

impl<C: AsRef<[f32]>> GroupSlice<'_, C> {
    pub fn len(&self) -> usize {
        self.positions[0].as_ref().len()
    }

    #[inline]
    pub fn has_residues(&self) -> bool {
        !self.residues[0].as_ref().is_empty()
    }

    #[inline]
    pub fn residue(&self, index: usize) -> Vec3 {
        if self.has_residues() { get(&self.residues, index) } else { Vec3::ZERO }
    }

    #[inline]
    pub fn precise_position(&self, index: usize) -> DVec3 {
        get(&self.positions, index).as_dvec3() + self.residue(index).as_dvec3()
    }
}

impl<'a> GroupSliceMut<'a> {
    pub fn as_ref(&self) -> GroupSlice<'_> {
        let [positions, velocities, residues] = [&self.positions, &self.velocities, &self.residues]
            .map(|columns| columns.each_ref().map(|column| &**column));
        let Self { first, births, born_at, matter, topology, .. } = *self;
        GroupSlice { positions, velocities, residues, first, births, born_at, matter, topology }
    }

    pub fn set(&mut self, index: usize, position: Vec3, velocity: Vec3) {
        self.set_precise(index, position.into(), velocity);
    }

    #[inline]
    pub fn set_precise(&mut self, index: usize, position: DVec3, velocity: Vec3) {
        let rounded = position.as_vec3();
        set(&mut self.positions, index, rounded);
        set(&mut self.velocities, index, velocity);
        if self.has_residues() {
            set(&mut self.residues, index, (position - rounded.as_dvec3()).as_vec3());
        }
    }

    /// Cuts it into slices of at most `size` particles.
    pub fn chunks(mut self, size: usize) -> impl ExactSizeIterator<Item = Self> {
        (self.first..self.first + self.len()).step_by(size).map(move |first| {
            let count = self.len().min(size);
            let take =
                |column: &mut &'a mut [f32]| column.split_off_mut(..count).unwrap_or_default();
            let [positions, velocities, residues] =
                [&mut self.positions, &mut self.velocities, &mut self.residues]
                    .map(|columns| columns.each_mut().map(take));
            Self { positions, velocities, residues, first, ..self }
        })
    }
}

impl Group {
    /// What seeds all that is random about a particle: its birth number, counted from the start of its round.
    #[inline]
    pub fn lot(&self, birth: u64) -> u64 {
        let Some(starts) = &self.rounds else { return birth };
        birth - starts[..starts.partition_point(|&start| start <= birth)].last().unwrap_or(&0)
    }

    /// Particles that are only to be drawn, from their positions and velocities.
    pub fn of(states: &[[Vec3; 2]]) -> Self {
        let columns = |part: usize| {
            [0, 1, 2].map(|axis| Arc::new(states.iter().map(|state| state[part][axis]).collect()))
        };
        Self {
            positions: columns(0),
            velocities: columns(1),
            births: Arc::new((0..states.len() as u64).collect()),
            born_at: Arc::new(vec![0.0; states.len()]),
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.births.len()
    }

    /// Roughly what it costs to move, counted in free particles.
    pub fn cost(&self) -> usize {
        self.len()
            * if self.topology.is_some() || self.rigid.is_some() || self.bulk.is_some() {
                64
            } else {
                1
            }
    }

    pub fn position(&self, index: usize) -> Vec3 {
        get(&self.position_columns(), index)
    }

    pub fn velocity(&self, index: usize) -> Vec3 {
        get(&self.velocity_columns(), index)
    }

    #[inline]
    pub fn precise_position(&self, index: usize) -> DVec3 {
        self.as_slice().precise_position(index)
    }

    fn has_residues(&self) -> bool {
        !self.residues[0].is_empty()
    }

    /// Carries what rounding drops from now on.
    pub fn keep_residues(&mut self) {
        if !self.has_residues() && self.len() > 0 {
            self.residues = [(); 3].map(|()| Arc::new(vec![0.0; self.len()]));
        }
    }

    pub fn points(&self) -> Vec<Vec3> {
        (0..self.len()).map(|index| self.position(index)).collect()
    }

    pub fn position_columns(&self) -> [&[f32]; 3] {
        self.positions.each_ref().map(|column| column.as_slice())
    }

    pub fn velocity_columns(&self) -> [&[f32]; 3] {
        self.velocities.each_ref().map(|column| column.as_slice())
    }

    /// Where the particle with this birth number is in the columns, if it is alive.
    pub fn index_of(&self, birth: u64) -> Option<usize> {
        let undisturbed = self.births.get(birth as usize) == Some(&birth);
        if undisturbed { Some(birth as usize) } else { self.births.binary_search(&birth).ok() }
    }

    /// Whether a particle is further from its place `at` in a state `seconds` earlier than its speed
    /// can explain.
    pub fn has_jumped(&self, index: usize, (earlier, at): (&Self, usize), seconds: f64) -> bool {
        let speed = self.velocity(index).length() + earlier.velocity(at).length();
        self.position(index).distance(earlier.position(at)) > 2.0 * speed * seconds as f32
    }

    pub fn as_slice(&self) -> GroupSlice<'_> {
        let (positions, velocities, topology) =
            (self.position_columns(), self.velocity_columns(), self.topology.as_ref());
        GroupSlice {
            positions,
            velocities,
            residues: self.residues.each_ref().map(|column| column.as_slice()),
            first: 0,
            births: &self.births,
            born_at: &self.born_at,
            matter: &self.matter,
            topology,
        }
    }

    /// Copies the positions and velocities first, if a snapshot shares them.
    pub fn as_mut_slice(&mut self) -> GroupSliceMut<'_> {
        if self.len() > CHUNK && Arc::strong_count(&self.positions[0]) > 1 {
            let ([x, y, z], [u, v, w]) = (&mut self.positions, &mut self.velocities);
            parallel_for_each(true, [x, y, z, u, v, w].into_iter(), |column| column.compact(&[]));
        }
        let own = |column| Arc::<Vec<f32>>::make_mut(column).as_mut_slice();
        GroupSlice {
            residues: if self.has_residues() {
                self.residues.each_mut().map(own)
            } else {
                Default::default()
            },
            positions: self.positions.each_mut().map(own),
            velocities: self.velocities.each_mut().map(own),
            first: 0,
            births: &self.births,
            born_at: &self.born_at,
            matter: &self.matter,
            topology: self.topology.as_ref(),
        }
    }

    pub fn extend(&mut self, newborns: &[Newborn]) {
        if newborns.is_empty() {
            return;
        }
        let count = self.len();
        for column in self.residues.iter_mut().filter(|column| !column.is_empty()) {
            Arc::make_mut(column).resize(count + newborns.len(), 0.0);
        }
        for axis in 0..3 {
            let velocity = |new: &Newborn| if new.matter.fixed { 0.0 } else { new.velocity[axis] };
            Arc::make_mut(&mut self.positions[axis])
                .extend(newborns.iter().map(|new| new.position[axis]));
            Arc::make_mut(&mut self.velocities[axis]).extend(newborns.iter().map(velocity));
        }
        if let Some(state) = &mut self.bulk {
            Arc::make_mut(&mut state.ranks).resize(count + newborns.len(), BulkState::NEW);
        }
        Arc::make_mut(&mut self.births).extend(newborns.iter().map(|new| new.birth));
        Arc::make_mut(&mut self.born_at).extend(newborns.iter().map(|new| new.born_at));
        for (index, attribute) in self.matter.all_mut().into_iter().enumerate() {
            let value = |Newborn { matter: m, .. }: &Newborn| {
                [
                    m.mass,
                    m.drag,
                    m.elasticity,
                    m.friction,
                    m.radius,
                    m.lifetime,
                    f32::from(!m.fixed),
                    0.0,
                ][index]
            };
            attribute.extend(count, newborns.iter().map(value));
        }
    }

    /// Removes the particles at these indices, which rise. The rest keep their order.
    pub fn remove(&mut self, dead: &[usize]) {
        if dead.is_empty() {
            return;
        }
        let varying = self.matter.all_mut().into_iter().filter_map(|attribute| match attribute {
            Attribute::Each(column) => Some(column),
            Attribute::Same(_) => None,
        });
        let residues = self.residues.iter_mut().filter(|column| !column.is_empty());
        let numbers =
            self.positions.iter_mut().chain(&mut self.velocities).chain(residues).chain(varying);
        let columns = numbers.map(|column| column as &mut dyn Compact);
        let is_large = self.births.len() > CHUNK;
        let columns = columns.chain([&mut self.births as _, &mut self.born_at as _]);
        let ranks = self.bulk.iter_mut().map(|state| &mut state.ranks as _);
        let columns: SmallVec<[_; 20]> = columns.chain(ranks).collect();
        parallel_for_each(is_large, columns.into_iter(), |column| column.compact(dead));
    }

    /// Becomes a copy of `other` in its own buffers.
    pub fn copy_from(&mut self, other: &Self) {
        let own = self.positions.iter_mut().chain(&mut self.velocities).chain(&mut self.residues);
        own.zip(other.positions.iter().chain(&other.velocities).chain(&other.residues))
            .for_each(|(to, from)| copy_column(to, from));
        // A large fill that is losing no particles never writes to the other columns, so they can be shared.
        let is_constant = other.len() > CHUNK
            && other.born_at.first() == other.born_at.last()
            && [0, other.len()].contains(&self.births.len());
        if is_constant {
            (self.births, self.born_at) = (other.births.clone(), other.born_at.clone());
            self.matter = other.matter.clone();
        } else {
            copy_column(&mut self.births, &other.births);
            copy_column(&mut self.born_at, &other.born_at);
            for pair in self.matter.all_mut().into_iter().zip(other.matter.all()) {
                match pair {
                    (Attribute::Each(to), Attribute::Each(from)) => copy_column(to, from),
                    (to, from) => *to = from.clone(),
                }
            }
        }
        let Self { positions, velocities, residues, births, born_at, matter, .. } = self.clone();
        let touches = self.rigid.take().map(|rigid| rigid.touches);
        let (skin_touches, bulk) = (self.skin_touches.take(), self.bulk.take());
        *self = Self { positions, velocities, residues, births, born_at, matter, ..other.clone() };
        if let Some(shared) = &mut self.bulk {
            shared.unshare(bulk);
        }
        if let Some(shared) = &mut self.skin_touches {
            *shared = copied(skin_touches, shared);
        }
        if let Some(rigid) = &mut self.rigid {
            rigid.touches = copied(touches, &rigid.touches);
        }
    }

    /// The address and size in bytes of each column, for telling which ones two states share.
    pub fn storage(&self) -> impl Iterator<Item = (usize, usize)> {
        fn block<T>(column: &Column<T>) -> (usize, usize) {
            (Arc::as_ptr(column).addr(), column.capacity() * size_of::<T>())
        }
        let varying = self.matter.all().into_iter().filter_map(|attribute| match attribute {
            Attribute::Each(column) => Some(column),
            Attribute::Same(_) => None,
        });
        let numbers = self
            .positions
            .iter()
            .chain(&self.velocities)
            .chain(&self.residues)
            .chain(varying)
            .map(block);
        let topology =
            self.topology.iter().map(|topology| (Arc::as_ptr(topology).addr(), topology.bytes()));
        let touches = self.rigid.iter().map(|rigid| block(&rigid.touches));
        let touches = touches.chain(self.skin_touches.iter().map(block));
        let bulk = self
            .bulk
            .iter()
            .flat_map(|own| [block(&own.ranks), block(&own.shears), block(&own.ends)]);
        let touches = touches.chain(bulk);
        numbers.chain([block(&self.births), block(&self.born_at)]).chain(topology).chain(touches)
    }
}

/// A particle's kinetic and gravitational energy, in joules.
#[inline]
pub fn energy_of(mass: f32, position: Vec3, velocity: Vec3, gravity: Vec3) -> f64 {
    f64::from(mass)
        * (velocity.as_dvec3().length_squared() / 2.0 - position.as_dvec3().dot(gravity.into()))
}

/// False for a particle that has diverged.
#[inline]
pub fn is_bounded(position: Vec3, velocity: Vec3) -> bool {
    (position.abs() + velocity.abs()).element_sum() < RUNAWAY
}
