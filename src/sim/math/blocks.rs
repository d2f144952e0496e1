//! The steps of LU factoring on small dense blocks, whose size the compiler knows.

use std::ops::{Mul, SubAssign};

/// Column by column.
pub type Block<const N: usize> = [[f64; N]; N];

/// An unknown of a linear system.
pub trait Entry: Copy + SubAssign + Mul<f64, Output = Self> {}

impl<T: Copy + SubAssign + Mul<f64, Output = T>> Entry for T {}

#[inline(always)]
pub fn subtract_times<T: Entry, const N: usize>(from: &mut [T; N], a: &Block<N>, x: &[T; N]) {
    for (column, &x) in a.iter().zip(x) {
        from.iter_mut().zip(column).for_each(|(from, &entry)| *from -= x * entry);
    }
}

#[inline(always)]
pub fn subtract_product<const N: usize>(from: &mut Block<N>, a: &Block<N>, b: &Block<N>) {
    from.iter_mut().zip(b).for_each(|(from, column)| subtract_times(from, a, column));
}

/// L below the diagonal, U above it, and on it the inverse of each pivot.
#[inline(always)]
pub fn factored<const N: usize>(mut block: Block<N>) -> Block<N> {
    for k in 0..N {
        block[k][k] = 1.0 / block[k][k];
        for row in k + 1..N {
            block[k][row] *= block[k][k];
            for column in k + 1..N {
                block[column][row] -= block[k][row] * block[column][k];
            }
        }
    }
    block
}

/// Replaces x with L⁻¹·x.
#[inline(always)]
pub fn substitute_forward<T: Entry, const N: usize>(factors: &Block<N>, x: &mut [T; N]) {
    for k in 0..N {
        for row in k + 1..N {
            x[row] -= x[k] * factors[k][row];
        }
    }
}

/// Replaces x with U⁻¹·x.
#[inline(always)]
pub fn substitute_back<T: Entry, const N: usize>(factors: &Block<N>, x: &mut [T; N]) {
    for k in (0..N).rev() {
        x[k] = x[k] * factors[k][k];
        for row in 0..k {
            x[row] -= x[k] * factors[k][row];
        }
    }
}

/// Replaces a block with itself times U⁻¹.
#[inline(always)]
pub fn divide_by_upper<const N: usize>(block: &mut Block<N>, factors: &Block<N>) {
    for (column, upper) in factors.iter().enumerate() {
        let mut own = block[column];
        for (done, entry) in block[..column].iter().zip(upper) {
            own.iter_mut().zip(done).for_each(|(own, done)| *own -= done * entry);
        }
        own.iter_mut().for_each(|own| *own *= upper[column]);
        block[column] = own;
    }
}
