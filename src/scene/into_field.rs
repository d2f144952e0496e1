//! The plain Rust values that a program gives to the fields of typed nodes.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::NodeId;
use super::declare::{Colour, FormulaText, IntoField, Level, Record, Rows, Wire, Wires};

macro_rules! conversions {
    ($($From:ty => $To:ty: $convert:expr;)*) => {$(
        impl IntoField<$To> for $From {
            fn into_field(self) -> $To {
                $convert(self)
            }
        }
    )*};
}

conversions! {
    bool => bool: bool::from;
    u32 => u32: u32::from;
    f32 => f32: f32::from;
    f64 => f64: f64::from;
    [f32; 3] => Vec3: Vec3::from;
    [f32; 3] => Colour: |colour| Colour(Vec3::from(colour));
    [f32; 3] => Level: |level| Level(Vec3::from(level));
    f32 => Level: |level| Level(Vec3::splat(level));
    NodeId => Wire: Some;
    Wire => Wire: Wire::from;
}

impl<T: Into<Arc<str>>> IntoField<Arc<str>> for T {
    fn into_field(self) -> Arc<str> {
        self.into()
    }
}

impl<T: Into<Arc<str>>> IntoField<FormulaText> for T {
    fn into_field(self) -> FormulaText {
        FormulaText(self.into())
    }
}

/// A relative path is taken from the current folder.
impl<T: AsRef<Path>> IntoField<Arc<Path>> for T {
    fn into_field(self) -> Arc<Path> {
        super::read_value::asset_path(Path::new("."), &self.as_ref().to_string_lossy()).into()
    }
}

impl<T: IntoIterator<Item = NodeId>> IntoField<Wires> for T {
    fn into_field(self) -> Wires {
        self.into_iter().collect()
    }
}

impl<T: IntoIterator<Item = u32>> IntoField<Arc<[u32]>> for T {
    fn into_field(self) -> Arc<[u32]> {
        self.into_iter().collect()
    }
}

impl<R: Record, T: IntoIterator<Item = R>> IntoField<Rows<R>> for T {
    fn into_field(self) -> Rows<R> {
        self.into_iter().collect()
    }
}
