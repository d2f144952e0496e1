//! What is known about each kind of node and each of its fields.

use std::sync::Arc;

use glam::Vec3;

use super::{Dialect, Formula, Value, unknown};

/// No number in a scene is larger than this.
const MAX_NUMBER: f32 = 1e38;

/// The type of a wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Socket {
    Shape,
    Frame,
    Look,
    Signal,
    Particles,
    /// A link or a joint, for a probe to read.
    Tie,
    /// What a probe measures or a theory predicts, for a plot to show.
    Reading,
}

/// What editing a field does to a run, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Changes only the picture.
    Cosmetic,
    /// Logged, and the state is kept.
    Parameter,
    /// Logged, and the node's own state is rebuilt. Signals cannot drive it.
    Structural,
}

#[derive(Clone, Copy, Debug)]
pub enum Type {
    Flag,
    Count,
    Counts,
    Number,
    Vector,
    /// Red, green and blue in sRGB, from 0 to 1.
    Colour,
    /// One number, or a different one for each axis.
    Level,
    /// A length of time that may be written as a fraction.
    Interval,
    Text,
    Formula(&'static Dialect),
    /// With the extensions that it may have.
    File(&'static [&'static str]),
    Choice(&'static [&'static str]),
    Wire,
    Wires,
    Table(&'static [Field]),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: &'static str,
    pub help: &'static str,
    pub unit: &'static str,
    pub ty: Type,
    pub class: Class,
    pub default: Value,
    /// The least and the greatest value allowed, for each component.
    pub range: (f32, f32),
    /// The type of wire that the field takes, if any.
    pub socket: Option<Socket>,
    /// Whether the node does nothing until this is wired.
    pub required: bool,
    /// Its heading in the inspector. The few that matter most have none, and come first.
    pub section: &'static str,
    /// Whether it is text that may have several lines.
    pub is_prose: bool,
    pub(super) condition: Option<Condition>,
}

/// Says from a node's values whether one of its fields has any effect.
#[derive(Clone)]
pub(super) struct Condition(pub Arc<ValuesTest>);

type ValuesTest = dyn Fn(&[Value]) -> bool + Send + Sync + std::panic::RefUnwindSafe;

impl std::fmt::Debug for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Condition")
    }
}

impl Field {
    pub(super) fn new(
        name: &'static str,
        help: &'static str,
        (ty, default): (Type, Value),
        class: Class,
    ) -> Self {
        let drivable = matches!(ty, Type::Number | Type::Vector | Type::Colour | Type::Level);
        let range = match ty {
            Type::Colour => (0.0, 1000.0),
            // A table holds its counts as `f32`, which is exact up to here.
            Type::Count => (0.0, 16_777_216.0),
            _ => (-MAX_NUMBER, MAX_NUMBER),
        };
        Self {
            name,
            help: help.trim(),
            unit: "",
            ty,
            class,
            default,
            range,
            socket: (drivable && class != Class::Structural).then_some(Socket::Signal),
            required: false,
            section: "",
            is_prose: false,
            condition: None,
        }
    }

    pub(super) fn unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    pub(super) fn range(self, least: f32, greatest: f32) -> Self {
        Self { range: (least, greatest), ..self }
    }

    pub(super) fn at_least(self, least: f32) -> Self {
        Self { range: (least, self.range.1), ..self }
    }

    pub(super) fn takes(self, socket: Socket) -> Self {
        Self { socket: Some(socket), ..self }
    }

    pub(super) fn needs(self, socket: Socket) -> Self {
        Self { required: true, ..self.takes(socket) }
    }

    pub(super) fn file(self, extensions: &'static [&'static str]) -> Self {
        Self { ty: Type::File(extensions), ..self }
    }

    pub(super) fn prose(self) -> Self {
        Self { is_prose: true, ..self }
    }

    pub(super) fn dialect(self, dialect: &'static Dialect) -> Self {
        Self { ty: Type::Formula(dialect), ..self }
    }

    /// For a number that must hold still while time passes.
    pub(super) fn undriven(self) -> Self {
        Self { socket: None, ..self }
    }

    pub(super) fn under(self, section: &'static str) -> Self {
        Self { section, ..self }
    }

    /// Whether it has any effect in a node that has these values.
    pub fn applies(&self, values: &[Value]) -> bool {
        self.condition.as_ref().is_none_or(|condition| condition.0(values))
    }

    pub fn is_wire(&self) -> bool {
        matches!(self.ty, Type::Wire | Type::Wires)
    }

    /// Whether, with nothing wired to it, it stands for all particles.
    pub fn means_all(&self) -> bool {
        matches!(self.ty, Type::Wires) && self.socket == Some(Socket::Particles)
    }

    /// How many numbers it takes in a row of a table.
    pub fn width(&self) -> usize {
        if matches!(self.default, Value::Vector(_)) { 3 } else { 1 }
    }

    /// What the field holds while a signal gives it `signal`.
    pub fn driven_value(&self, signal: Vec3) -> Value {
        let value =
            signal.map(|x| if x.is_nan() { 0.0 } else { x }.clamp(self.range.0, self.range.1));
        if self.width() == 3 { Value::Vector(value) } else { Value::Number(value.x) }
    }

    /// The range in words, if it is narrower than the type's own.
    pub fn range_text(&self) -> Option<String> {
        let [least, greatest] = [self.range.0, self.range.1].map(super::value::format_number);
        match self.range {
            (low, _) if low == -MAX_NUMBER => None,
            (_, MAX_NUMBER) => Some(format!("at least {least}")),
            _ => Some(format!("from {least} to {greatest}")),
        }
    }

    /// Says why a number, or one part of a vector, is out of the field's range.
    pub(crate) fn check_range(&self, x: f32) -> Result<(), String> {
        if (self.range.0..=self.range.1).contains(&x) {
            return Ok(());
        }
        let range = self.range_text().filter(|_| x.abs() <= MAX_NUMBER);
        let range = range.unwrap_or_else(|| format!("no larger than {MAX_NUMBER:e}"));
        Err(format!("`{}` must be {range}, but is {x:?}", self.name))
    }

    /// Says why the field cannot hold `value`. Wires are checked by the scene.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        let within = |x| self.check_range(x);
        match (value, self.ty) {
            (Value::Signal(_), _) if self.socket == Some(Socket::Signal) => Ok(()),
            (Value::Signal(_), _) => Err(format!("a signal cannot drive `{}`", self.name)),
            _ if std::mem::discriminant(value) != std::mem::discriminant(&self.default) => {
                Err(format!("`{}` cannot hold that type of value", self.name))
            }
            (Value::Number(x), _) => within(*x),
            (Value::Count(n), _) => within(*n as f32),
            (Value::Interval(x), _) => within(*x as f32),
            (Value::Vector(v), _) => v.to_array().into_iter().try_for_each(within),
            (Value::Text(text), Type::Formula(dialect)) => Formula::parse(text, dialect).map(drop),
            (Value::Table(cells), Type::Table(columns)) => {
                cells.chunks(Self::row_width(columns)).try_for_each(|row| {
                    Field::cells(columns, row)
                        .zip(columns)
                        .try_for_each(|(cell, column)| column.check(&cell))
                })
            }
            _ => Ok(()),
        }
    }

    /// The cells of one row of a table.
    pub fn cells<'a>(columns: &'a [Self], mut row: &'a [f32]) -> impl Iterator<Item = Value> + 'a {
        columns.iter().map_while(move |column| {
            let cell = row.split_off(..column.width())?;
            Some(match column.ty {
                Type::Flag => Value::Flag(cell[0] != 0.0),
                Type::Count => Value::Count(cell[0] as u32),
                Type::Number => Value::Number(cell[0]),
                Type::Choice(_) => Value::Choice(cell[0] as usize),
                _ => Value::Vector(Vec3::from_slice(cell)),
            })
        })
    }

    pub fn row_width(columns: &[Self]) -> usize {
        columns.iter().map(Self::width).sum()
    }

    /// The index of the field called `name`, or a message that suggests one.
    pub fn find(fields: &[Self], name: &str) -> Result<usize, String> {
        let index = fields.iter().position(|field| field.name == name);
        index.ok_or_else(|| unknown("field", name, fields.iter().map(|field| field.name)))
    }
}

/// A kind of node.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub help: &'static str,
    /// The type of wire that it makes.
    pub output: Option<Socket>,
    pub fields: &'static [Field],
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
