//! Reads one field's value from RON, in the way that its declaration calls for.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use glam::Vec3;
use serde::Deserialize;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use smallvec::SmallVec;

use super::{Field, Node, Scene, Socket, Type, Value, parse_interval, unknown};
use crate::assets::BUILT_IN;

/// What names and paths are relative to.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub scene: &'a Scene,
    pub folder: &'a Path,
}

impl<'a> Context<'a> {
    pub fn node(&self, name: &str) -> Result<&'a Node, String> {
        let names = self.scene.all().map(|node| &*node.name);
        self.scene.named(name).map(|node| &**node).ok_or_else(|| unknown("node", name, names))
    }

    pub fn path(&self, text: &str) -> PathBuf {
        asset_path(self.folder, text)
    }
}

/// The path that a scene keeps for a file that is named from `folder`.
pub fn asset_path(folder: &Path, text: &str) -> PathBuf {
    if text.is_empty() || text.starts_with(BUILT_IN) {
        text.into()
    } else {
        crate::files::resolve(folder, text)
    }
}

/// A bare word: the name of a field, a kind or an option.
pub struct Name<'de>(pub Cow<'de, str>);

/// The names of the fields that have been read of one node, row or file.
pub type Seen<'de> = SmallVec<[Cow<'de, str>; 8]>;

impl<'de> Name<'de> {
    /// The next field's name, which must not be among those `seen`.
    pub fn next_key<A: MapAccess<'de>>(
        map: &mut A,
        seen: &mut Seen<'de>,
    ) -> Result<Option<Cow<'de, str>>, A::Error> {
        let key = map.next_key::<Self>()?.map(|name| name.0);
        if let Some(key) = key.as_ref().filter(|key| seen.contains(key)) {
            return Err(A::Error::custom(format!("`{key}` is given twice")));
        }
        seen.extend(key.clone());
        Ok(key)
    }
}

impl<'de> Deserialize<'de> for Name<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_identifier(Self(Cow::default()))
    }
}

impl<'de> Visitor<'de> for Name<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self, E> {
        Ok(Self(name.to_owned().into()))
    }

    fn visit_borrowed_str<E: Error>(self, name: &'de str) -> Result<Self, E> {
        Ok(Self(name.into()))
    }
}

#[derive(Clone, Copy)]
pub struct ValueReader<'a> {
    pub context: Context<'a>,
    pub field: &'a Field,
}

impl<'de> DeserializeSeed<'de> for ValueReader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let value = match self.field.ty {
            Type::Choice(options) => deserializer.deserialize_enum("Choice", options, self),
            Type::Table(_) => deserializer.deserialize_seq(self),
            _ => deserializer.deserialize_any(self),
        }?;
        self.field.check(&value).map_err(D::Error::custom)?;
        Ok(value)
    }
}

impl<'de> Visitor<'de> for ValueReader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let wanted = match self.field.ty {
            Type::Flag => "true or false",
            Type::Count => "a whole number",
            Type::Counts => "a list of whole numbers",
            Type::Number | Type::Interval => "a number",
            Type::Vector | Type::Colour => "three numbers in brackets",
            Type::Level => "a number, or three in brackets,",
            Type::Text | Type::Formula(_) | Type::File(_) => "text in quotes",
            Type::Choice(_) => "the name of an option",
            Type::Wire => "the name of a node in quotes",
            Type::Wires => "a list of names of nodes",
            Type::Table(_) => "a list of rows",
        };
        write!(f, "{wanted} for `{}`", self.field.name)
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Value, E> {
        match self.field.ty {
            Type::Flag => Ok(Value::Flag(flag)),
            _ => Err(E::invalid_type(Unexpected::Bool(flag), &self)),
        }
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        match self.field.ty {
            Type::Number => Ok(Value::Number(number as f32)),
            Type::Level => Ok(Value::Vector(Vec3::splat(number as f32))),
            Type::Interval => Ok(Value::Interval(number)),
            Type::Count if number >= 0.0 && number.fract() == 0.0 => {
                Ok(Value::Count(number as u32))
            }
            _ => Err(E::invalid_type(Unexpected::Float(number), &self)),
        }
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        let node = || self.context.node(text).map(|node| node.id).map_err(E::custom);
        match self.field.ty {
            Type::Text | Type::Formula(_) => Ok(Value::Text(text.into())),
            Type::File(_) => Ok(Value::File(self.context.path(text).into())),
            Type::Interval => parse_interval(text).map(Value::Interval).map_err(E::custom),
            Type::Wire => Ok(Value::Wire(Some(node()?))),
            Type::Wires => Ok(Value::Wires([node()?].into())),
            _ if self.field.socket == Some(Socket::Signal) => Ok(Value::Signal(node()?)),
            _ => Err(E::invalid_type(Unexpected::Str(text), &self)),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        match self.field.ty {
            Type::Vector | Type::Colour | Type::Level => match items::<f32, A>(list)?[..] {
                [x, y, z] => Ok(Value::Vector(Vec3::new(x, y, z))),
                ref other => Err(A::Error::invalid_length(other.len(), &self)),
            },
            Type::Counts => Ok(Value::Counts(items(list)?.into())),
            Type::Wires => {
                let ids = items::<String, A>(list)?
                    .into_iter()
                    .map(|name| Ok(self.context.node(&name)?.id));
                ids.collect::<Result<_, String>>().map(Value::Wires).map_err(A::Error::custom)
            }
            Type::Table(columns) => {
                let mut cells = Vec::new();
                while let Some(row) = list.next_element_seed(RowReader(self.context, columns))? {
                    row.iter().for_each(|cell| cell.push_cell(&mut cells));
                }
                Ok(Value::Table(cells.into()))
            }
            _ => Err(A::Error::invalid_type(Unexpected::Seq, &self)),
        }
    }

    fn visit_enum<A: EnumAccess<'de>>(self, choice: A) -> Result<Value, A::Error> {
        let Type::Choice(options) = self.field.ty else {
            return Err(A::Error::invalid_type(Unexpected::Enum, &self));
        };
        let (Name(name), rest) = choice.variant()?;
        rest.unit_variant()?;
        let index = options.iter().position(|option| option.eq_ignore_ascii_case(&name));
        index
            .map(Value::Choice)
            .ok_or_else(|| A::Error::custom(unknown("option", &name, options.iter().copied())))
    }
}

fn items<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(mut list: A) -> Result<Vec<T>, A::Error> {
    std::iter::from_fn(|| list.next_element().transpose()).collect()
}

struct RowReader<'a>(Context<'a>, &'a [Field]);

impl<'de> DeserializeSeed<'de> for RowReader<'_> {
    type Value = Vec<Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<Value>, D::Error> {
        deserializer.deserialize_struct("Row", &[], self)
    }
}

impl<'de> Visitor<'de> for RowReader<'_> {
    type Value = Vec<Value>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a row of named columns")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<Value>, A::Error> {
        let Self(context, columns) = self;
        let mut row: Vec<_> = columns.iter().map(|column| column.default.clone()).collect();
        let mut seen = Seen::new();
        while let Some(key) = Name::next_key(&mut map, &mut seen)? {
            let index = Field::find(columns, &key).map_err(A::Error::custom)?;
            row[index] = map.next_value_seed(ValueReader { context, field: &columns[index] })?;
        }
        Ok(row)
    }
}
