//! Writes a scene as the RON that a person would: a node to a line, and no defaults.

use std::io::Write;
use std::path::Path;

use super::comments::Placed;
use super::value::format_number;
use super::{Field, Node, NodeId, Scene, Type, VERSION, Value, format_interval};
use crate::files::{self, FileError};

/// A node that would be wider than this gets a line for each field.
const WIDTH: usize = 100;

impl Scene {
    /// The text of the scene's file, if that were at `path`. Assets are named relative to it.
    ///
    /// It has the comments of the text that the scene was read from.
    pub fn to_ron(&self, path: impl AsRef<Path>) -> String {
        let scene = self.take.as_ref().map_or(self, |take| &take.start);
        let writer = Writer { scene, folder: files::folder(path.as_ref()) };
        let comments = self.comments.in_scene(scene);
        let entry = |node: &Node| {
            let head = format!("{}: {}", quoted(&node.name), node.kind.name);
            writer.node(&head, node, &["nodes".into(), node.name.to_string()], &comments)
        };
        let place = |node: &Node| {
            let [x, y] = node.position?.to_array().map(format_number);
            Some(format!("{}: ({x}, {y})", quoted(&node.name)))
        };
        let mut sections = vec![
            format!("version: {VERSION}"),
            writer.node("settings: ", &scene.settings, &["settings".into()], &comments),
            block("nodes: {", scene.nodes().iter().map(|node| entry(node)), '}', 1),
        ];
        let places: Vec<_> = scene.nodes().iter().filter_map(|node| place(node)).collect();
        if !places.is_empty() {
            sections.push(block("canvas: {", places, '}', 1));
        }
        sections.extend(self.take.as_ref().map(|take| take.text(self, writer.folder)));
        comments.added_to(block("(", sections, ')', 0) + "\n")
    }

    /// The same scene, to be written with the comments of another version of it.
    pub(crate) fn with_comments_of(self, other: &Self) -> Self {
        Self { comments: other.comments.clone(), ..self }
    }

    /// A value of one of its nodes, as a file in `folder` would give it.
    pub(crate) fn value_text(&self, field: &Field, value: &Value, folder: &Path) -> String {
        Writer { scene: self, folder }.value(field, value, 3)
    }

    /// Writes the scene's file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        files::write_whole(path.as_ref(), |file| file.write_all(self.to_ron(&path).as_bytes()))
    }
}

struct Writer<'a> {
    scene: &'a Scene,
    folder: &'a Path,
}

impl Writer<'_> {
    /// A field that has a comment is written on a line of its own, even if it has its default.
    fn node(&self, head: &str, node: &Node, path: &[String], comments: &Placed) -> String {
        let (depth, is_noted) = (path.len(), |field: &str| comments.is_on(path, field));
        let mut fields =
            self.changed(node.kind.fields, node.values.iter().cloned(), depth + 1, is_noted);
        fields.extend(node.muted.then(|| "muted: true".to_owned()));
        let line = format!("{head}({})", fields.join(", "));
        if 4 * depth + line.len() < WIDTH && !line.contains('\n') && !comments.is_within(path) {
            return line;
        }
        block(&format!("{head}("), fields, ')', depth)
    }

    fn changed(
        &self,
        fields: &[Field],
        values: impl Iterator<Item = Value>,
        depth: usize,
        is_noted: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let changed = fields.iter().zip(values).filter(|(field, value)| {
            *value != field.default || (*value != Value::Wire(None) && is_noted(field.name))
        });
        changed
            .map(|(field, value)| format!("{}: {}", field.name, self.value(field, &value, depth)))
            .collect()
    }

    fn value(&self, field: &Field, value: &Value, depth: usize) -> String {
        let name = |id: &NodeId| quoted(self.scene.node(*id).map_or("", |node| &node.name));
        match (value, field.ty) {
            (Value::Flag(flag), _) => flag.to_string(),
            (Value::Count(count), _) => count.to_string(),
            (Value::Counts(counts), _) => format!("{counts:?}"),
            (Value::Number(number), _) => format_number(*number),
            (Value::Vector(v), Type::Level) if v.x == v.y && v.y == v.z => format_number(v.x),
            (Value::Vector(v), _) => format!("({})", v.to_array().map(format_number).join(", ")),
            (Value::Interval(seconds), _) => {
                let text = format_interval(*seconds);
                if text.contains('/') { quoted(&text) } else { text }
            }
            (Value::Text(text), _) => quoted(text),
            (Value::File(path), _) => quoted(&files::relative(self.folder, path)),
            (Value::Choice(index), Type::Choice(options)) => options[*index].to_owned(),
            (Value::Wire(_) | Value::Signal(_), _) => value.wired().iter().map(name).collect(),
            (Value::Wires(ids), _) => {
                format!("[{}]", ids.iter().map(name).collect::<Vec<_>>().join(", "))
            }
            (Value::Table(cells), Type::Table(columns)) => {
                let row = |row| {
                    let cells = self.changed(columns, Field::cells(columns, row), 0, |_| false);
                    format!("({})", cells.join(", "))
                };
                block("[", cells.chunks(Field::row_width(columns)).map(row), ']', depth)
            }
            (Value::Choice(_) | Value::Table(_), _) => {
                unreachable!("edits check each value's type")
            }
        }
    }
}

fn quoted(text: &str) -> String {
    inline(&text)
}

/// Plain data as RON on one line.
pub(super) fn inline(data: &impl serde::Serialize) -> String {
    let style = ron::ser::PrettyConfig::new().depth_limit(0);
    ron::ser::to_string_pretty(data, style).expect("plain data can be written")
}

/// Items on lines of their own, between brackets that stand at `depth`.
pub(super) fn block(
    open: &str,
    items: impl IntoIterator<Item = String>,
    close: char,
    depth: usize,
) -> String {
    let indent = "    ".repeat(depth);
    let lines: String = items.into_iter().map(|item| format!("\n{indent}    {item},")).collect();
    if lines.is_empty() {
        format!("{open}{close}")
    } else {
        format!("{open}{lines}\n{indent}{close}")
    }
}
