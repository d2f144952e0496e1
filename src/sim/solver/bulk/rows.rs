//! Lists with a row of four numbers for each particle, so that one load fetches all four.

use std::ops::Index;

use glam::Vec4;

use crate::sim::collision::PADDING;
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, first_n, parallel_for_each, reserve_for};

/// Rows that are often all alike. While they are, only one is kept.
#[derive(Default)]
pub struct SharedRows {
    rows: Vec<Vec4>,
    count: usize,
    room: usize,
}

impl SharedRows {
    /// Empties it, for this many particles.
    pub fn clear(&mut self, count: usize) {
        self.rows.clear();
        (self.count, self.room) = (0, count + PADDING);
    }

    #[inline]
    pub fn push(&mut self, row: Vec4) {
        match self.rows[..] {
            [only] if only == row => {}
            [only] => {
                reserve_for(&mut self.rows, self.room);
                self.rows.extend(std::iter::repeat_n(only, self.count).chain([row]));
            }
            _ => self.rows.push(row),
        }
        self.count += 1;
    }

    pub fn swap_remove(&mut self, index: usize) {
        if let Some(rows) = self.each() {
            rows.swap_remove(index);
        }
        self.count -= 1;
    }

    /// The row of each particle, unless they are all alike.
    pub fn each(&mut self) -> Option<&mut Vec<Vec4>> {
        (self.rows.len() > 1).then_some(&mut self.rows)
    }

    /// See [`rows_at`].
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, ranks: &[u32; LANES]) -> (Lanes3<S>, Lanes<S>) {
        match self.rows[..] {
            [only] => (Lanes3::splat(simd, only.truncate()), Lanes::splat(simd, only.w)),
            _ => rows_at(simd, &self.rows, ranks),
        }
    }
}

impl Index<usize> for SharedRows {
    type Output = Vec4;

    #[inline(always)]
    fn index(&self, rank: usize) -> &Vec4 {
        &self.rows[if self.rows.len() > 1 { rank } else { 0 }]
    }
}

/// The room that a sort moves rows through. Between sorts it has the positions at the last, as columns.
#[derive(Default)]
pub struct SpareRows(Vec<Vec4>);

impl SpareRows {
    /// Empties it, for this many particles.
    pub fn clear(&mut self, count: usize) {
        reserve_for(&mut self.0, count + PADDING);
    }

    /// Puts `rows` in this order, and pads them.
    pub fn reorder(&mut self, rows: &mut Vec<Vec4>, order: &[u32], padding: Vec4) {
        self.0.resize(order.len() + PADDING, padding);
        self.0[order.len()..].fill(padding);
        let jobs = self.0.chunks_mut(CHUNK).zip(order.chunks(CHUNK));
        parallel_for_each(true, jobs, |(sorted, order)| {
            sorted.iter_mut().zip(order).for_each(|(to, &from)| *to = rows[from as usize]);
        });
        std::mem::swap(rows, &mut self.0);
    }

    pub fn reorder_numbers(&mut self, numbers: &mut [u32], order: &[u32]) {
        let unsorted: &mut [u32] = bytemuck::must_cast_slice_mut(first_n(&mut self.0, order.len()));
        unsorted[..order.len()].copy_from_slice(numbers);
        numbers.iter_mut().zip(order).for_each(|(to, &from)| *to = unsorted[from as usize]);
    }

    pub fn copy_positions(&mut self, places: &[Vec4]) {
        self.0.resize(places.len(), Vec4::ZERO);
        let all: &mut [f32] = bytemuck::must_cast_slice_mut(&mut self.0);
        for axis in 0..3 {
            let column = all[axis * places.len()..].iter_mut();
            column.zip(places).for_each(|(to, place)| *to = place[axis]);
        }
    }

    #[inline]
    pub fn columns(&self) -> [&[f32]; 3] {
        let (all, count): (&[f32], _) = (bytemuck::must_cast_slice(&self.0), self.0.len());
        [0, 1, 2].map(|axis| &all[axis * count..][..count])
    }
}

/// The vectors and the fourth numbers of eight rows.
#[inline(always)]
pub fn rows_at<S: Simd>(simd: S, rows: &[Vec4], ranks: &[u32; LANES]) -> (Lanes3<S>, Lanes<S>) {
    let [x, y, z, w] = from_rows(simd, |lane| rows[ranks[lane] as usize].to_array());
    (Xyz { x, y, z }, w)
}

/// The same for those from rank `first` on.
#[inline(always)]
pub fn rows_from<S: Simd>(simd: S, rows: &[Vec4], first: usize) -> (Lanes3<S>, Lanes<S>) {
    let rows = &rows[first..first + LANES];
    let [x, y, z, w] = from_rows(simd, |lane| rows[lane].to_array());
    (Xyz { x, y, z }, w)
}
