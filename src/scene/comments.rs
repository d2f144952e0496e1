//! Carries the comments of a scene's file over to the text that is next written for it.
//!
//! A comment belongs to the entry that it is above or beside. None is ever dropped: one whose
//! entry is gone moves to the end of whatever held that entry.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::outline::{Comment, KeyPath, Outline, Side};
use super::{NodeId, Scene};

/// Each with the node that its path names, so that it follows the node to a new name.
#[derive(Clone, Debug, Default)]
pub struct Comments(Arc<Vec<(Option<NodeId>, Comment)>>);

impl Comments {
    /// Those of `text`, from which `scene` was read.
    pub fn read(text: &str, scene: &Scene) -> Self {
        if !text.contains("//") && !text.contains("/*") {
            return Self::default();
        }
        let ids: BTreeMap<_, _> = scene.nodes().iter().map(|node| (&*node.name, node.id)).collect();
        let node = |comment: &Comment| match &comment.path[..] {
            [section, name, ..] if section == "nodes" || section == "canvas" => {
                ids.get(name.as_str()).copied()
            }
            _ => None,
        };
        let comments = Outline::of(text).comments.into_iter();
        Self(Arc::new(comments.map(|comment| (node(&comment), comment)).collect()))
    }

    /// The same comments, for a scene whose nodes have other ids.
    pub fn renumbered(&self, id: impl Fn(NodeId) -> Option<NodeId>) -> Self {
        let comments = self.0.iter().cloned();
        Self(Arc::new(
            comments.map(|(old, text)| (old.map(|old| id(old).unwrap_or(old)), text)).collect(),
        ))
    }

    /// Finds each comment's path in `scene`.
    pub fn in_scene(&self, scene: &Scene) -> Placed {
        let names: BTreeMap<_, _> =
            scene.nodes().iter().map(|node| (node.id, &node.name)).collect();
        let mut placed = Placed::default();
        for (node, mut comment) in self.0.iter().cloned() {
            match node.map(|node| names.get(&node)) {
                Some(Some(name)) => comment.path[1] = name.to_string(),
                Some(None) => {
                    (comment.path, comment.side) = (comment.path[..1].into(), Side::Inside)
                }
                None => {}
            }
            let Comment { path, side, .. } = &comment;
            let depths = 0..path.len() + usize::from(matches!(side, Side::Opening | Side::Inside));
            placed.holders.extend(depths.map(|depth| path[..depth].to_vec()));
            placed.owners.insert(path.clone());
            placed.comments.push(comment);
        }
        placed
    }
}

#[derive(Default)]
pub struct Placed {
    comments: Vec<Comment>,
    /// The entries that have a comment of their own.
    owners: BTreeSet<KeyPath>,
    /// Those that have one between their brackets.
    holders: BTreeSet<KeyPath>,
}

impl Placed {
    /// Whether there is a comment between the brackets of an entry.
    pub fn is_within(&self, path: &[String]) -> bool {
        self.holders.contains(path)
    }

    /// Whether a field of an entry has a comment, on it or within it.
    pub fn is_on(&self, path: &[String], field: &str) -> bool {
        self.is_within(path) && {
            let path = [path, &[field.into()]].concat();
            self.owners.contains(&path) || self.is_within(&path)
        }
    }

    /// Puts the comments into `text`, which has none, and ends with a line end.
    pub fn added_to(&self, text: String) -> String {
        if self.comments.is_empty() {
            return text;
        }
        let entries = Outline::of(&text).entries;
        let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
        let line_end = |at: usize| at + text[at..].find('\n').unwrap_or(0);
        let mut insertions = Vec::new();
        for Comment { path, side, text: comment } in &self.comments {
            // The innermost entry of the path that starts a line.
            let (depth, entry, indent) = (0..=path.len())
                .rev()
                .find_map(|depth| {
                    let entry = entries.get(&path[..depth])?;
                    let indent = &text[line_start(entry.start)..entry.start];
                    indent.trim().is_empty().then_some((depth, entry, indent))
                })
                .expect("the whole file is such an entry");
            let side = if depth == path.len() { *side } else { Side::Inside };
            insertions.push(match side {
                Side::Inside if text[entry.clone()].contains('\n') => {
                    (line_start(entry.end), format!("{indent}    {comment}\n"))
                }
                Side::Above | Side::Inside => {
                    (line_start(entry.start), format!("{indent}{comment}\n"))
                }
                Side::Opening => (line_end(entry.start), format!(" {comment}")),
                Side::Beside => (line_end(entry.end), format!(" {comment}")),
                Side::Below => (line_end(entry.end) + 1, format!("{comment}\n")),
            });
        }
        insertions.sort_by_key(|insertion| insertion.0);
        let (mut merged, mut copied) = (String::new(), 0);
        for (at, insertion) in insertions {
            merged.extend([&text[std::mem::replace(&mut copied, at)..at], &insertion]);
        }
        merged + &text[copied..]
    }
}
