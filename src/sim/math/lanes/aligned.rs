//! Columns of numbers that are laid out for loading into lanes.

use std::ops::{Deref, DerefMut};

use super::LANES;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
struct Block([f32; LANES]);

/// A column of numbers that is aligned so that no vector of it straddles two cache lines.
#[derive(Default)]
pub struct Aligned(Vec<Block>);

/// Spare blocks after a column. Columns that are allocated one after another, and are a whole number
/// of pages long, would otherwise all compete for the same sets of the processor's cache.
const STAGGER: usize = 11;

impl Aligned {
    /// Becomes at least `count` zeros.
    pub fn reset(&mut self, count: usize) {
        let blocks = count.div_ceil(LANES);
        self.0.clear();
        self.0.reserve(blocks + STAGGER);
        self.0.resize(blocks, Block::default());
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::must_cast_slice(&self.0)
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::must_cast_slice_mut(&mut self.0)
    }
}

impl AsRef<[f32]> for Aligned {
    #[inline(always)]
    fn as_ref(&self) -> &[f32] {
        self
    }
}

impl AsMut<[f32]> for Aligned {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [f32] {
        self
    }
}
