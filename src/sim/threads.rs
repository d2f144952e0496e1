//! Shares work among threads, with results that do not depend on how many there are.

use rayon::prelude::*;

/// Maps `items` in order, on several threads if that is `worthwhile`.
pub fn spread<T: Send, R: Send>(
    items: Vec<T>,
    worthwhile: bool,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    if worthwhile && items.len() > 1 {
        items.into_par_iter().with_max_len(1).map(work).collect()
    } else {
        items.into_iter().map(work).collect()
    }
}
