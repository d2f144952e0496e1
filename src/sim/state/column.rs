//! Copy-on-write columns of numbers, with one value for each particle.

use std::sync::Arc;

use crate::sim::math::lanes::*;
use crate::sim::math::reserve_for;

/// Snapshots share a column until one of them changes it.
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
    pub fn lanes<S: Simd>(&self, simd: S, at: usize) -> Lanes<S> {
        match self {
            Self::Same(value) => Lanes::splat(simd, *value),
            Self::Each(column) => load(simd, column, at),
        }
    }

    pub fn same(&self) -> Option<f32> {
        if let Self::Same(value) = self { Some(*value) } else { None }
    }

    /// A column of `count` values to overwrite.
    pub fn each_mut(&mut self, count: usize) -> &mut [f32] {
        match self {
            Self::Each(column) => Arc::make_mut(column).as_mut_slice(),
            Self::Same(value) => {
                *self = Self::Each(Arc::new(vec![*value; count]));
                self.each_mut(count)
            }
        }
    }

    /// Adds values after the `count` that it has.
    pub fn extend(&mut self, count: usize, values: impl Iterator<Item = f32> + Clone) {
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

/// A column of any type.
pub trait Compact: Send {
    /// Removes the values at these rising indices, and leaves the column unshared.
    fn compact(&mut self, dead: &[usize]);
}

impl<T: Copy + Send + Sync> Compact for Column<T> {
    fn compact(&mut self, dead: &[usize]) {
        let starts = std::iter::once(0).chain(dead.iter().map(|index| index + 1));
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
            // The spare capacity lets this step's births be added with no second copy.
            let mut copy = Vec::with_capacity(self.len() + self.len() / 64);
            runs.for_each(|(start, end)| copy.extend(&self[start..end]));
            *self = Arc::new(copy);
        }
    }
}

/// Copies a column into the memory that `to` already has.
pub fn copy_column<T: Copy>(to: &mut Column<T>, from: &Column<T>) {
    let to = Arc::make_mut(to);
    // With the same room, it moves no more often than the original does.
    reserve_for(to, from.capacity());
    to.extend_from_slice(from);
}

/// The same, into a `spare` column if there is one.
pub fn copied<T: Copy>(spare: Option<Column<T>>, from: &Column<T>) -> Column<T> {
    let mut column = spare.unwrap_or_default();
    copy_column(&mut column, from);
    column
}
