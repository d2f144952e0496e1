//! Finds the nodes that act on a group, without a search through all of them.

use std::ops::Deref;

/// The groups that a node acts on, in rising order. `None` is all of them.
#[derive(Clone, Debug, Default)]
pub struct Targets(Option<Vec<usize>>);

impl Targets {
    #[inline]
    pub fn includes(&self, group: usize) -> bool {
        self.0.as_ref().is_none_or(|groups| groups.binary_search(&group).is_ok())
    }

    /// Each of them, in a model that has `count` groups.
    pub fn among(&self, count: usize) -> Vec<usize> {
        self.0.clone().unwrap_or_else(|| (0..count).collect())
    }
}

impl FromIterator<usize> for Targets {
    fn from_iter<I: IntoIterator<Item = usize>>(groups: I) -> Self {
        let mut groups = Vec::from_iter(groups);
        groups.sort_unstable();
        groups.dedup();
        Self(Some(groups))
    }
}

/// A list whose entries each act on some groups.
#[derive(Debug)]
pub struct Targeted<T> {
    entries: Vec<T>,
    /// The indices of those that act on every group, and for each group those of the others.
    everywhere: Vec<usize>,
    by_group: Vec<Vec<usize>>,
}

impl<T> Targeted<T> {
    pub fn push(&mut self, targets: &Targets, entry: T) {
        self.everywhere.extend(targets.0.is_none().then_some(self.entries.len()));
        for &group in targets.0.iter().flatten() {
            self.by_group.resize_with(self.by_group.len().max(group + 1), Vec::new);
            self.by_group[group].push(self.entries.len());
        }
        self.entries.push(entry);
    }

    /// The index of each entry that acts on a group, in order.
    pub fn indices_on(&self, group: usize) -> impl Iterator<Item = usize> + Clone {
        let (mut shared, mut own) =
            (&self.everywhere[..], self.by_group.get(group).map_or(&[][..], Vec::as_slice));
        std::iter::from_fn(move || {
            let is_own =
                own.first().is_some_and(|own| shared.first().is_none_or(|other| own < other));
            if is_own { own.split_off_first() } else { shared.split_off_first() }.copied()
        })
    }

    pub fn on(&self, group: usize) -> impl Iterator<Item = &T> + Clone {
        self.indices_on(group).map(|index| &self.entries[index])
    }
}

impl<T> Default for Targeted<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), everywhere: Vec::new(), by_group: Vec::new() }
    }
}

impl<T> Deref for Targeted<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.entries
    }
}
