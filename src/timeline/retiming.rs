//! Finds the first step that an edit of a signal or a schedule changes.
//!
//! Those are functions of time, so an edit to one changes the past too. Going on from the playhead
//! would make whatever it moves jump.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use crate::scene::kinds::Frame;
use crate::scene::{Class, Node, NodeId, Scene, Socket, Value};
use crate::sim::{Schedule, Signals};

/// The first of `steps` in which the two scenes differ by a driven field, or by a start or a stop.
pub fn first_retimed_step(old: &Scene, new: &Scene, mut steps: Range<i64>) -> Option<i64> {
    let (changed, unmoved) = (changed_signals(old, new), Arc::new(Node::of("", &Frame::default())));
    let (mut fields, mut schedules) = (Vec::new(), Vec::new());
    let acts = |node: &&Arc<Node>| !node.muted && node.kind.output != Some(Socket::Signal);
    for after in new.nodes().iter().filter(acts) {
        // A new frame takes the place of one that moved nothing.
        let Some(before) = old.node(after.id).or(after.is::<Frame>().then_some(&unmoved)) else {
            continue;
        };
        schedules
            .extend(Some([before, after].map(|node| Schedule::of(node))).filter(|[a, b]| a != b));
        for (index, (field, value)) in after.fields().enumerate() {
            let is_retimed = match (&before.values[index], value) {
                (Value::Signal(a), Value::Signal(b)) => a != b || changed.contains(b),
                (Value::Signal(_), _) | (_, Value::Signal(_)) => true,
                _ => false,
            };
            fields.extend(
                (is_retimed && field.class != Class::Cosmetic).then_some((before, after, index)),
            );
        }
    }
    if fields.is_empty() && schedules.is_empty() {
        return None;
    }
    let (dt, [was, is]) = (new.settings().step, [old, new].map(Signals::new));
    steps.find(|&step| {
        let [start, middle, end] = [0.0, 0.5, 1.0].map(|part| (step as f64 + part) * dt);
        let differs = |time| {
            fields
                .iter()
                .any(|&(a, b, field)| was.value(a, field, time) != is.value(b, field, time))
        };
        schedules.iter().any(|[a, b]| a.includes(middle) != b.includes(middle))
            || [start, middle, end].into_iter().any(differs)
    })
}

/// The signals that were edited, and those that they feed.
fn changed_signals(old: &Scene, new: &Scene) -> BTreeSet<NodeId> {
    let mut changed = BTreeSet::new();
    for node in new.in_dependency_order() {
        let is_same = |old: &Arc<Node>| (old.muted, &old.values) == (node.muted, &node.values);
        if node.kind.output == Some(Socket::Signal)
            && (!old.node(node.id).is_some_and(is_same)
                || node.inputs().any(|(_, from)| changed.contains(&from)))
        {
            changed.insert(node.id);
        }
    }
    changed
}
