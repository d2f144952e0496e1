//! The value of one field, whatever its type.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::NodeId;

/// Cloning never allocates.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Flag(bool),
    Count(u32),
    Counts(Arc<[u32]>),
    Number(f32),
    Vector(Vec3),
    /// Seconds.
    Interval(f64),
    Text(Arc<str>),
    /// Absolute, built in, or empty.
    File(Arc<Path>),
    Choice(usize),
    Wire(Option<NodeId>),
    Wires(Arc<[NodeId]>),
    /// Row after row, with a number for each component of each column.
    Table(Arc<[f32]>),
    /// In place of a number or a vector: the signal that drives it.
    Signal(NodeId),
}

impl Value {
    /// The nodes that are wired into it.
    pub fn wired(&self) -> &[NodeId] {
        match self {
            Self::Wire(wire) => wire.as_slice(),
            Self::Wires(wires) => wires,
            Self::Signal(signal) => std::slice::from_ref(signal),
            _ => &[],
        }
    }

    /// A number or a vector, as a signal would give it.
    pub fn as_signal(&self) -> Option<Vec3> {
        match *self {
            Self::Number(number) => Some(Vec3::splat(number)),
            Self::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    /// A scene holds no −0, which equals 0 and so is saved as that, but could change a run's bytes.
    pub fn without_minus_zero(self) -> Self {
        match self {
            Self::Number(number) => Self::Number(number + 0.0),
            Self::Vector(vector) => Self::Vector(vector + 0.0),
            Self::Interval(seconds) => Self::Interval(seconds + 0.0),
            Self::Table(cells)
                if cells.iter().any(|&cell| cell == 0.0 && cell.is_sign_negative()) =>
            {
                Self::Table(cells.iter().map(|cell| cell + 0.0).collect())
            }
            other => other,
        }
    }

    /// Adds it to a table as the next cell.
    pub fn push_cell(&self, table: &mut Vec<f32>) {
        match *self {
            Self::Flag(flag) => table.push(f32::from(flag)),
            Self::Count(count) => table.push(count as f32),
            Self::Number(number) => table.push(number),
            Self::Choice(index) => table.push(index as f32),
            Self::Vector(vector) => table.extend(vector.to_array()),
            _ => unreachable!("no table is declared with such a column"),
        }
    }
}

/// The shortest text that reads back as the same number.
pub fn format_number(number: f32) -> String {
    let text = format!("{number:?}");
    text.strip_suffix(".0").map_or(text.clone(), str::to_owned)
}

/// What to add to the refusal of a number that was typed.
pub fn comma_hint(text: &str) -> &'static str {
    if text.contains(',') { ", and a decimal comma must be a point" } else { "" }
}

/// Reads seconds as a decimal, or as a fraction such as `1/60`.
pub fn parse_interval(text: &str) -> Result<f64, String> {
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    let seconds = top.trim().parse::<f64>().and_then(|top| Ok(top / bottom.trim().parse::<f64>()?));
    let seconds = seconds.ok().filter(|seconds| seconds.is_finite());
    seconds.ok_or_else(|| {
        format!("{text:?} should be seconds, such as 0.01 or 1/60{}", comma_hint(text))
    })
}

/// A decimal, or a fraction where that is shorter and just as exact.
pub fn format_interval(seconds: f64) -> String {
    let (decimal, rate) = (seconds.to_string(), (1.0 / seconds).round());
    let fraction = format!("1/{rate}");
    if 1.0 / rate == seconds && fraction.len() < decimal.len() { fraction } else { decimal }
}
