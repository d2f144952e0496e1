//! One number in a scene, for a slider or a sweep to vary.

use glam::Vec3;

use super::{Edit, Field, Node, NodeId, Value};

/// A field that holds a number, or one part of a vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub node: NodeId,
    pub field: usize,
    /// With none, a signal's level gets the number in all its parts.
    pub axis: Option<usize>,
}

const AXES: [&str; 3] = ["x", "y", "z"];

impl Address {
    /// From the name of a field, such as `mass`, or of a part of one, such as `velocity.x`.
    pub fn find(node: &Node, name: &str) -> Result<Self, String> {
        let field = Field::find(node.kind.fields, name.split('.').next().unwrap_or(name))?;
        let mut own = Self::all(node).filter(|address| address.field == field).peekable();
        let hint = match own.peek() {
            Some(first) => format!("name one number of it, such as `{}`", first.name(node)),
            None => "it must hold a number, and not be driven by a signal".into(),
        };
        own.find(|address| address.name(node) == name)
            .ok_or(format!("`{name}` of `{}` cannot be varied: {hint}", node.name))
    }

    /// Each number of a node that no signal drives.
    pub fn all(node: &Node) -> impl Iterator<Item = Self> {
        node.fields().enumerate().flat_map(move |(field, (declared, value))| {
            let axes: &[_] = match (value, declared.ty) {
                (Value::Vector(_), super::Type::Level) => &[None, Some(0), Some(1), Some(2)],
                (Value::Vector(_), _) => &[Some(0), Some(1), Some(2)],
                (Value::Number(_) | Value::Count(_) | Value::Interval(_), _) => &[None],
                _ => &[],
            };
            axes.iter().map(move |&axis| Self { node: node.id, field, axis })
        })
    }

    pub fn name(&self, node: &Node) -> String {
        let field = node.kind.fields[self.field].name;
        self.axis.map_or(field.into(), |axis| format!("{field}.{}", AXES[axis]))
    }

    pub fn get(&self, node: &Node) -> Option<f64> {
        match node.values[self.field] {
            Value::Count(count) => Some(count.into()),
            Value::Interval(seconds) => Some(seconds),
            ref other => Some(other.as_signal()?[self.axis.unwrap_or(0)].into()),
        }
    }

    pub fn setting(&self, node: &Node, number: f64) -> Edit {
        let value = match (&node.values[self.field], self.axis) {
            (Value::Count(_), _) => Value::Count(number.round() as u32),
            (Value::Interval(_), _) => Value::Interval(number),
            (&Value::Vector(mut vector), Some(axis)) => {
                vector[axis] = number as f32;
                Value::Vector(vector)
            }
            (Value::Vector(_), None) => Value::Vector(Vec3::splat(number as f32)),
            _ => Value::Number(number as f32),
        };
        Edit::Set { node: self.node, field: self.field, value }
    }
}
