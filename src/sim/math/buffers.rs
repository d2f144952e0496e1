//! Ways to use a buffer again and keep its memory.

/// The first `count` of a list of buffers, adding any that are missing. Later ones are kept.
pub fn first_n<T: Default>(buffers: &mut Vec<T>, count: usize) -> &mut [T] {
    buffers.resize_with(buffers.len().max(count), T::default);
    &mut buffers[..count]
}

/// Replaces the contents of `buffer` with `items`.
#[inline]
pub fn refill<T>(buffer: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    buffer.clear();
    buffer.extend(items);
}

/// Replaces the contents of `buffer` with `count` default values, which for numbers are zeros.
pub fn reset<T: Clone + Default>(buffer: &mut Vec<T>, count: usize) {
    buffer.clear();
    buffer.resize(count, T::default());
}

/// Empties `buffer`, and makes room in it for `count` items.
pub fn reserve_for<T>(buffer: &mut Vec<T>, count: usize) {
    buffer.clear();
    buffer.reserve(count);
}
