//! Reads a scene from RON.
//!
//! The text is read twice: for the names and kinds of its nodes, and then for their fields. So a
//! wire may name a later node, and a bad one is still reported on its own line.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use glam::Vec2;
use serde::Deserialize;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess, VariantAccess, Visitor,
};

use super::comments::Comments;
use super::read_value::{Context, Name, Seen, ValueReader};
use super::{Declared, Edit, EditError, Field, Kind, Node, NodeId, Scene, VERSION, kinds, unknown};
use crate::files::{self, FileError};

impl Scene {
    /// Reads the text of a scene file. Messages name `path`, and assets are found beside it.
    pub fn from_ron(text: &str, path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let mut reader = Reader {
            scene: Self::default(),
            folder: files::folder(path),
            outline: true,
            version: None,
            take: None,
            nodes: vec![(NodeId::SETTINGS, kinds::Settings::kind())],
            feeders: BTreeSet::new(),
        };
        let outlined = reader.read(text);
        // Whatever is wrong with a file of another version, its version is the thing to report.
        if outlined.is_err() || !reader.version.is_some_and(is_known) {
            check_version(text, path)?;
        }
        reader.outline = false;
        outlined.and_then(|()| reader.read(text)).map_err(|error| locate(error, path, text))?;
        reader.scene.comments = Comments::read(text, &reader.scene);
        match reader.take {
            Some(take) => {
                take.after(reader.scene, reader.folder).map_err(|cause| FileError::new(path, cause))
            }
            None => Ok(reader.scene),
        }
    }

    /// Sets one field of the node called `node` to a value written in RON.
    ///
    /// The scene's own settings are under the name `settings`.
    pub fn set(&mut self, node: &str, field: &str, value: &str) -> Result<(), EditError> {
        self.set_in(Path::new("."), node, field, value)
    }

    /// The same, with files named relative to `folder`.
    pub(super) fn set_in(
        &mut self,
        folder: &Path,
        node: &str,
        field: &str,
        value: &str,
    ) -> Result<(), EditError> {
        let context = Context { scene: self, folder };
        let node = context.node(node).map_err(EditError)?;
        let edit = if field == "muted" && node.id != NodeId::SETTINGS {
            Edit::Mute(
                node.id,
                ron::from_str(value).map_err(|error| EditError(error.code.to_string()))?,
            )
        } else {
            let index = Field::find(node.kind.fields, field).map_err(EditError)?;
            let reader = ValueReader { context, field: &node.kind.fields[index] };
            let value = ron::Options::default().from_str_seed(value, reader);
            Edit::Set {
                node: node.id,
                field: index,
                value: value.map_err(|error| EditError(error.code.to_string()))?,
            }
        };
        self.apply(edit)
    }
}

fn is_known(version: u32) -> bool {
    (1..=VERSION).contains(&version)
}

/// Reads the version alone, whatever else the text holds.
fn check_version(text: &str, path: &Path) -> Result<(), FileError> {
    #[derive(Deserialize)]
    #[serde(rename = "Scene")]
    struct Header {
        version: u32,
    }

    let Header { version } = ron::from_str(text).map_err(|error| locate(error, path, text))?;
    if is_known(version) {
        return Ok(());
    }
    let cause =
        format!("has format version {version}, and this motes reads versions up to {VERSION}");
    Err(FileError::new(path, cause))
}

fn locate(error: ron::error::SpannedError, path: &Path, text: &str) -> FileError {
    let line = error.span.end.line;
    let source = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().as_bytes();
    let comma =
        source.windows(3).any(|w| w[0].is_ascii_digit() && w[1] == b',' && w[2].is_ascii_digit());
    let hint =
        if comma { " (if this line has a decimal comma, write a point instead)" } else { "" };
    FileError::at(path, line, format!("{}{hint}", error.code))
}

struct Reader<'a> {
    scene: Scene,
    folder: &'a Path,
    /// Whether this is the first reading.
    outline: bool,
    version: Option<u32>,
    take: Option<super::take::Written>,
    /// The settings, and then each node in the order of the file.
    nodes: Vec<(NodeId, &'static Kind)>,
    /// The nodes that wires come from, so far. A wire into any other cannot close a loop.
    feeders: BTreeSet<NodeId>,
}

#[derive(Clone, Copy)]
enum Section<'n> {
    File,
    Nodes,
    /// The kind and fields of the node with this index and name.
    Node(usize, &'n str),
    Fields(usize),
    Canvas,
}

struct Part<'r, 'a>(&'r mut Reader<'a>, Section<'r>);

impl<'de> DeserializeSeed<'de> for Part<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.1 {
            Section::File => deserializer.deserialize_struct("Scene", &[], self),
            Section::Fields(_) => deserializer.deserialize_struct("Settings", &[], self),
            Section::Nodes | Section::Canvas => deserializer.deserialize_map(self),
            Section::Node(..) => deserializer.deserialize_enum("Node", &[], self),
        }
    }
}

impl<'de> Visitor<'de> for Part<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("part of a scene")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, node: A) -> Result<(), A::Error> {
        let (Section::Node(index, own_name), (Name(name), fields)) = (self.1, node.variant()?)
        else {
            return Err(A::Error::custom("a node is out of place"));
        };
        if self.0.outline {
            let kind = kinds::named(&name).map_err(A::Error::custom)?;
            let node = Node::new(own_name, kind);
            self.0.nodes.push((node.id, kind));
            self.0.scene.nodes.put(Arc::new(node));
        }
        fields.struct_variant(&[], Part(self.0, Section::Fields(index)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        match self.1 {
            Section::File => self.0.file(&mut map),
            Section::Nodes => self.0.nodes(&mut map),
            Section::Node(index, _) | Section::Fields(index) => self.0.fields(index, &mut map),
            Section::Canvas => self.0.canvas(&mut map),
        }
    }
}

impl Reader<'_> {
    fn read(&mut self, text: &str) -> ron::error::SpannedResult<()> {
        ron::Options::default().from_str_seed(text, Part(self, Section::File))
    }

    fn context(&self) -> Context<'_> {
        Context { scene: &self.scene, folder: self.folder }
    }

    fn file<'de, A: MapAccess<'de>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        let mut seen = Seen::new();
        while let Some(key) = Name::next_key(map, &mut seen)? {
            match &*key {
                "version" => self.version = Some(map.next_value()?),
                "settings" => map.next_value_seed(Part(self, Section::Fields(0)))?,
                "nodes" => map.next_value_seed(Part(self, Section::Nodes))?,
                "canvas" if !self.outline => map.next_value_seed(Part(self, Section::Canvas))?,
                "take" if self.outline => self.take = Some(map.next_value()?),
                "canvas" | "take" => drop(map.next_value::<IgnoredAny>()?),
                _ => {
                    let known = ["version", "settings", "nodes", "canvas", "take"];
                    return Err(A::Error::custom(unknown("section", &key, known)));
                }
            }
        }
        Ok(())
    }

    fn nodes<'de, A: MapAccess<'de>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        let mut index = 0;
        while let Some(name) = map.next_key::<String>()? {
            index += 1;
            if self.outline {
                self.scene.check_new(&name).map_err(A::Error::custom)?;
            }
            map.next_value_seed(Part(self, Section::Node(index, &name)))?;
        }
        Ok(())
    }

    fn fields<'de, A: MapAccess<'de>>(
        &mut self,
        index: usize,
        map: &mut A,
    ) -> Result<(), A::Error> {
        let (node, kind) = self.nodes[index];
        let mut seen = Seen::new();
        while let Some(key) = Name::next_key(map, &mut seen)? {
            let edit = if self.outline {
                map.next_value::<IgnoredAny>()?;
                continue;
            } else if key == "muted" && index > 0 {
                Edit::Mute(node, map.next_value()?)
            } else {
                let field = Field::find(kind.fields, &key).map_err(A::Error::custom)?;
                let reader = ValueReader { context: self.context(), field: &kind.fields[field] };
                let value = map.next_value_seed(reader)?;
                self.feeders.extend(value.wired());
                if !self.feeders.contains(&node) {
                    self.scene.set_field(node, field, value).map_err(A::Error::custom)?;
                    continue;
                }
                Edit::Set { node, field, value }
            };
            self.scene.apply(edit).map_err(A::Error::custom)?;
        }
        Ok(())
    }

    fn canvas<'de, A: MapAccess<'de>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        while let Some((name, (x, y))) = map.next_entry::<String, (f32, f32)>()? {
            // A place that outlives its node, after an edit by hand, does no harm.
            if let Some(node) = self.scene.named(&name).filter(|_| x.is_finite() && y.is_finite()) {
                self.scene
                    .apply(Edit::Place(node.id, Vec2::new(x, y)))
                    .map_err(A::Error::custom)?;
            }
        }
        Ok(())
    }
}
