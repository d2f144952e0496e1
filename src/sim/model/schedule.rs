//! The times between which a force, a pin or a tie acts.

use crate::scene::{Node, Value};

/// In seconds. A step is within it if the middle of that step is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    start: f64,
    stop: f64,
}

impl Schedule {
    /// A node with no field `stop` always acts.
    pub fn of(node: &Node) -> Self {
        let seconds = |name| match (node.value("stop"), node.value(name)) {
            (Some(_), Some(&Value::Number(seconds))) if seconds > 0.0 => Some(f64::from(seconds)),
            _ => None,
        };
        Self {
            start: seconds("start").unwrap_or(f64::NEG_INFINITY),
            stop: seconds("stop").unwrap_or(f64::INFINITY),
        }
    }

    pub fn includes(self, time: f64) -> bool {
        (self.start..self.stop).contains(&time)
    }

    pub fn is_empty(self) -> bool {
        self.stop <= self.start
    }
}
