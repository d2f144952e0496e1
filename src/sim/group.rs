//! The live particles of one node, as columns of numbers in order of birth.

use std::sync::Arc;

use glam::Vec3;

use super::bodies::Fabric;
use super::lanes::*;
use super::limits::CHUNK;
use super::threads::spread;
use crate::scene::kinds::Matter;

/// Saved states share a column until one of them changes it.
pub type Column<T> = Arc<Vec<T>>;

/// A number that each particle has, stored once for as long as they all agree.
#[derive(Clone, Debug)]
pub enum Attribute {
    Same(f32),
    Each(Column<f32>),
}

impl Default for Attribute {
    fn default() -> Self {
        Self::Same(0.0)
    }
}

impl Attribute {
    #[inline]
    pub fn get(&self, index: usize) -> f32 {
        match self {
            Self::Same(value) => *value,
            Self::Each(column) => column[index],
        }
    }

    #[inline(always)]
    pub(super) fn lanes<S: Simd>(&self, simd: S, at: usize) -> Lanes<S> {
        match self {
            Self::Same(value) => Lanes::splat(simd, *value),
            Self::Each(column) => load(simd, column, at),
        }
    }

    pub fn same(&self) -> Option<f32> {
        if let Self::Same(value) = self { Some(*value) } else { None }
    }

    /// Adds values after the `count` that it has.
    fn extend(&mut self, count: usize, values: impl Iterator<Item = f32> + Clone) {
        if count == 0 {
            *self = Self::Same(values.clone().next().unwrap_or_default());
        }
        match self {
            Self::Same(same) if values.clone().all(|value| value == *same) => {}
            Self::Same(same) => {
                *self =
                    Self::Each(Arc::new(std::iter::repeat_n(*same, count).chain(values).collect()))
            }
            Self::Each(column) => Arc::make_mut(column).extend(values),
        }
    }
}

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

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub positions: [Column<f32>; 3],
    pub velocities: [Column<f32>; 3],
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
    /// The part of a particle that a source's rate has called for, and that is not yet born.
    pub(super) owed: f64,
    /// How the points of a body are joined.
    pub fabric: Option<Arc<Fabric>>,
    /// The last substep that a body or mud took, in seconds.
    pub substep: f32,
}

/// Positions and velocities to change, with the rest of the group to read.
pub struct Moving<'a> {
    pub positions: [&'a mut [f32]; 3],
    pub velocities: [&'a mut [f32]; 3],
    /// The index in the group of the first of them.
    pub first: usize,
    pub births: &'a [u64],
    pub matter: &'a Attributes,
    pub fabric: Option<&'a Arc<Fabric>>,
}

impl<'a> Moving<'a> {
    pub fn len(&self) -> usize {
        self.positions[0].len()
    }

    /// Cuts it into runs of at most `size`.
    pub fn chunks(mut self, size: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let count = Some(self.len().min(size)).filter(|&count| count > 0)?;
            let take =
                |column: &mut &'a mut [f32]| column.split_off_mut(..count).unwrap_or_default();
            let (positions, velocities) =
                (self.positions.each_mut().map(take), self.velocities.each_mut().map(take));
            self.first += count;
            Some(Self { positions, velocities, first: self.first - count, ..self })
        })
    }
}

impl Group {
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

    pub fn position(&self, index: usize) -> Vec3 {
        get(&self.position_columns(), index)
    }

    pub fn velocity(&self, index: usize) -> Vec3 {
        get(&self.velocity_columns(), index)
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

    pub(super) fn moving(&mut self) -> Moving<'_> {
        if self.len() > CHUNK && Arc::strong_count(&self.positions[0]) > 1 {
            let columns = self.positions.iter_mut().chain(&mut self.velocities).collect();
            spread(columns, true, |column| column.close_up(&[]));
        }
        Moving {
            positions: self.positions.each_mut().map(|column| Arc::make_mut(column).as_mut_slice()),
            velocities: self
                .velocities
                .each_mut()
                .map(|column| Arc::make_mut(column).as_mut_slice()),
            first: 0,
            births: &self.births,
            matter: &self.matter,
            fabric: self.fabric.as_ref(),
        }
    }

    pub(super) fn extend(&mut self, newborns: &[Newborn]) {
        if newborns.is_empty() {
            return;
        }
        let count = self.len();
        for axis in 0..3 {
            let velocity = |new: &Newborn| if new.matter.fixed { 0.0 } else { new.velocity[axis] };
            Arc::make_mut(&mut self.positions[axis])
                .extend(newborns.iter().map(|new| new.position[axis]));
            Arc::make_mut(&mut self.velocities[axis]).extend(newborns.iter().map(velocity));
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
    pub(super) fn remove(&mut self, dead: &[usize]) {
        if dead.is_empty() {
            return;
        }
        let varying = self.matter.all_mut().into_iter().filter_map(|attribute| match attribute {
            Attribute::Each(column) => Some(column),
            Attribute::Same(_) => None,
        });
        let numbers = self.positions.iter_mut().chain(&mut self.velocities).chain(varying);
        let columns = numbers.map(|column| column as &mut dyn Closable);
        let is_large = self.births.len() > CHUNK;
        let columns = columns.chain([&mut self.births as _, &mut self.born_at as _]);
        spread(columns.collect(), is_large, |column| column.close_up(dead));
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
        let numbers = self.positions.iter().chain(&self.velocities).chain(varying).map(block);
        let fabric = self.fabric.iter().map(|fabric| (Arc::as_ptr(fabric).addr(), fabric.bytes()));
        numbers.chain([block(&self.births), block(&self.born_at)]).chain(fabric)
    }
}

trait Closable: Send {
    /// Removes the values at these rising indices, and leaves the column unshared.
    fn close_up(&mut self, dead: &[usize]);
}

impl<T: Copy + Send + Sync> Closable for Column<T> {
    fn close_up(&mut self, dead: &[usize]) {
        let starts = std::iter::once(0).chain(dead.iter().map(|gap| gap + 1));
        let ends = dead.iter().copied().chain([self.len()]);
        let runs = starts.zip(ends).filter(|(start, end)| start < end);
        if let Some(column) = Arc::get_mut(self) {
            let mut kept = 0;
            for (start, end) in runs {
                column.copy_within(start..end, kept);
                kept += end - start;
            }
            column.truncate(kept);
        } else {
            // The room saves copying it again for the step's births.
            let mut copy = Vec::with_capacity(self.len() + self.len() / 64);
            runs.for_each(|(start, end)| copy.extend(&self[start..end]));
            *self = Arc::new(copy);
        }
    }
}
