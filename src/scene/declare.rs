//! The macros that declare a field once, for the solver, the file, the inspector and the manual.
//!
//! A node keeps its fields as [`Value`]s, which generic code reads and edits. The same declaration
//! makes a plain struct, which the solver reads them through.

use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::field::Condition;
use super::{Field, Kind, NodeId, Type, Value};

/// A struct of declared fields: those of a node, or of a row of a table.
pub trait Record: Clone + Default {
    fn fields() -> &'static [Field];
    fn values(&self) -> Vec<Value>;
    /// Does nothing if the value is not of the field's type.
    fn set(&mut self, field: usize, value: Value);

    fn from_values(values: impl Iterator<Item = Value>) -> Self {
        let mut record = Self::default();
        values.enumerate().for_each(|(field, value)| record.set(field, value));
        record
    }
}

impl Field {
    /// For a field that does nothing unless the node passes `test`. That must read no field that a
    /// signal can drive.
    pub(super) fn only_if<T: Record + 'static>(self, test: fn(T) -> bool) -> Self {
        let test = move |values: &[Value]| test(T::from_values(values.iter().cloned()));
        Self { condition: Some(Condition(Arc::new(test))), ..self }
    }
}

/// The fields of a kind of node.
pub trait Declared: Record {
    fn kind() -> &'static Kind;
}

/// A value that a field of type `T` can be set to.
///
/// | Field | Takes |
/// |---|---|
/// | A flag, a count, a number or an option | `bool`, `u32`, `f32` (`f64` for a step), or the option |
/// | A vector or a colour | `[f32; 3]` |
/// | The level of a signal | `f32` or `[f32; 3]` |
/// | Text, a formula or a file | `&str`, `String`, or for a file any path |
/// | A wire | a [`NodeId`], or `None` |
/// | Several wires, several counts, or a table | an array or any iterator of those, or of its rows |
pub trait IntoField<T> {
    /// The value as the node keeps it.
    fn into_field(self) -> T;
}

/// Declares a struct of fields. Each has help, a default, a class, and calls on its [`Field`].
macro_rules! record {
    ($(#[doc = $doc:literal])* $Name:ident { $(
        #[doc = $help:literal]
        $field:ident: $Type:ty = $default:expr, $class:ident $(, $detail:ident($($argument:expr),*))*;
    )* }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug)]
        // Where every field is read by its index, the struct's own go unread.
        #[allow(dead_code)]
        pub struct $Name {
            $(#[doc = $help] pub(crate) $field: $Type,)*
        }

        pastey::paste! {
            impl $Name {$(
                #[doc = $help]
                #[must_use]
                pub fn [<with_ $field>](self, value: impl $crate::scene::IntoField<$Type>) -> Self {
                    let mut changed = self;
                    changed.$field = value.into_field();
                    changed
                }
            )*}
        }

        impl Default for $Name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::scene::Record for $Name {
            fn fields() -> &'static [$crate::scene::Field] {
                use $crate::scene::{Class, Field};
                static FIELDS: std::sync::LazyLock<Vec<Field>> = std::sync::LazyLock::new(|| vec![$(
                    Field::new(stringify!($field), $help, $crate::scene::declare::typed::<$Type>(&$default), Class::$class)
                        $(.$detail($($argument),*))*,
                )*]);
                &FIELDS
            }

            fn values(&self) -> Vec<$crate::scene::Value> {
                vec![$($crate::scene::declare::FieldType::to_value(&self.$field)),*]
            }

            fn set(&mut self, field: usize, value: $crate::scene::Value) {
                const SETTERS: &[fn(&mut $Name, $crate::scene::Value)] = &[$(
                    |this, value| $crate::scene::declare::FieldType::assign(&mut this.$field, value),
                )*];
                SETTERS[field](self, value);
            }
        }
    };
}

/// Declares a kind of node: its help, its name, the wire that it makes, and its fields.
macro_rules! node {
    (#[doc = $help:literal] $Name:ident $(as $name:literal)? $(makes $socket:ident)? { $($fields:tt)* }) => {
        record! { #[doc = $help] $Name { $($fields)* } }

        impl $crate::scene::Declared for $Name {
            fn kind() -> &'static $crate::scene::Kind {
                use $crate::scene::{Kind, Record};
                static KIND: std::sync::LazyLock<Kind> = std::sync::LazyLock::new(|| Kind {
                    name: [$($name,)? stringify!($Name)][0],
                    help: $help.trim(),
                    output: [$(Some($crate::scene::Socket::$socket),)? None][0],
                    fields: $Name::fields(),
                });
                &KIND
            }
        }
    };
}

/// Declares the options of a field.
macro_rules! choice {
    ($(#[doc = $doc:literal])* $Name:ident { $($Option:ident),* $(,)? }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        // The help of the field that takes it explains the options.
        #[allow(missing_docs)]
        pub enum $Name { $($Option),* }

        impl $crate::scene::IntoField<$Name> for $Name {
            fn into_field(self) -> Self {
                self
            }
        }

        impl $crate::scene::declare::FieldType for $Name {
            fn ty() -> $crate::scene::Type {
                $crate::scene::Type::Choice(&[$(stringify!($Option)),*])
            }

            fn to_value(&self) -> $crate::scene::Value {
                $crate::scene::Value::Choice(*self as usize)
            }

            fn assign(&mut self, value: $crate::scene::Value) {
                if let $crate::scene::Value::Choice(index) = value {
                    *self = [$(Self::$Option),*][index];
                }
            }
        }
    };
}

/// A Rust type that a field may have.
pub trait FieldType {
    fn ty() -> Type;
    fn to_value(&self) -> Value;
    fn assign(&mut self, value: Value);
}

pub(super) fn typed<T: FieldType>(default: &T) -> (Type, Value) {
    (T::ty(), default.to_value())
}

pub type Wire = Option<NodeId>;
pub type Wires = Arc<[NodeId]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour(pub Vec3);

#[derive(Clone, Copy, Debug)]
pub struct Level(pub Vec3);

#[derive(Clone, Debug)]
pub struct FormulaText(pub Arc<str>);

macro_rules! field_types {
    ($($Rust:ty: $Type:ident $(($detail:expr))? in $Value:ident $(.$inner:tt)?;)*) => {$(
        impl FieldType for $Rust {
            fn ty() -> Type {
                Type::$Type $(($detail))?
            }

            fn to_value(&self) -> Value {
                Value::$Value(Clone::clone(&(*self)$(.$inner)?))
            }

            fn assign(&mut self, value: Value) {
                if let Value::$Value(value) = value {
                    (*self)$(.$inner)? = value;
                }
            }
        }
    )*};
}

field_types! {
    bool: Flag in Flag;
    u32: Count in Count;
    Arc<[u32]>: Counts in Counts;
    f32: Number in Number;
    f64: Interval in Interval;
    Vec3: Vector in Vector;
    Colour: Colour in Vector.0;
    Level: Level in Vector.0;
    Arc<str>: Text in Text;
    FormulaText: Formula(&super::Dialect::SIGNAL) in Text.0;
    Arc<Path>: File(&[]) in File;
    Wire: Wire in Wire;
    Wires: Wires in Wires;
}

/// A table whose rows are `T`.
#[derive(Clone, Debug, Default)]
pub struct Rows<T>(Arc<[f32]>, PhantomData<T>);

impl<T: Record> Rows<T> {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> {
        let rows = self.0.chunks(Field::row_width(T::fields()));
        rows.map(|row| T::from_values(Field::cells(T::fields(), row)))
    }
}

impl<T: Record> FromIterator<T> for Rows<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let mut cells = Vec::new();
        rows.into_iter().flat_map(|row| row.values()).for_each(|cell| cell.push_cell(&mut cells));
        Self(cells.into(), PhantomData)
    }
}

impl<T: Record> FieldType for Rows<T> {
    fn ty() -> Type {
        Type::Table(T::fields())
    }

    fn to_value(&self) -> Value {
        Value::Table(self.0.clone())
    }

    fn assign(&mut self, value: Value) {
        if let Value::Table(cells) = value {
            self.0 = cells;
        }
    }
}
