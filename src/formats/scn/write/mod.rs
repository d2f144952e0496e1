//! Writes a scene as a `.scn` file, and lists what the format cannot hold.
//!
//! It writes the scene as it is before its first step. A scene that was read from a `.scn` file is
//! written so that it reads back to the same numbers.

mod appearance;
mod particles;
mod shapes;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use crate::files::{self, Draft, FileError};
use crate::geometry::Mesh;
use crate::looks::Materials;
use crate::scene::kinds::{Camera, Frame, Gravity, Light, NodeGroup, Obstacle, Sink, Source};
use crate::scene::{Declared, Node, NodeId, Scene, Socket, Value, format_number};
use crate::sim::World;
use crate::timeline::{Instant, compile};

/// Writes `path`, and beside it an OFF file for each mesh that the course's viewer could not read.
/// Returns a sentence for each thing that is left out or changed.
pub fn write(scene: &Scene, path: &Path) -> Result<Vec<String>, FileError> {
    let (mut draft, mut document) = (Draft::new(path)?, scene.clone());
    let has_log = document.take.take().is_some_and(|take| !take.log.is_empty());
    let instant = Instant::at(&World::new(compile(Arc::new(document.clone()), None)));
    let mut export = Export::new(&document, &instant, path);
    export.settings();
    document.nodes().iter().for_each(|node| export.node(node));
    export.enter(None);
    export.particles();

    for (name, text) in &export.meshes {
        files::write_whole(&path.with_file_name(name), |file| file.write_all(text.as_bytes()))?;
    }
    let sections = [&export.stage, &export.materials, &export.scenery, &export.matter];
    let sections = sections.into_iter().filter(|lines| !lines.is_empty());
    writeln!(draft, "{}", sections.map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n"))
        .map_err(|error| files::write_error(path, error))?;
    draft.commit()?;

    let nodes = document.node(NodeId::SETTINGS).into_iter().chain(document.nodes().iter());
    let losses = nodes.flat_map(|node| {
        let losses = export.losses.remove(&node.id).unwrap_or_default();
        losses.into_iter().map(|loss| format!("`{}` {loss}", node.name))
    });
    Ok(losses.chain(has_log.then(|| "the take's log is left out".into())).collect())
}

struct Export<'a> {
    looks: Materials<'a>,
    world: &'a World,
    path: &'a Path,
    /// The lines of each section of the file.
    stage: Vec<String>,
    materials: Vec<String>,
    /// Sources and sinks are among the obstacles, since their order decides a run's last digits.
    scenery: Vec<String>,
    matter: Vec<String>,
    /// The number of each line of `materials`.
    material_numbers: BTreeMap<String, usize>,
    /// The frames whose `begin` has no `end` yet, outermost first.
    open: Vec<usize>,
    /// The text of each OFF file, by its name.
    meshes: BTreeMap<String, String>,
    has_camera: bool,
    losses: BTreeMap<NodeId, Vec<String>>,
}

impl<'a> Export<'a> {
    fn new(document: &'a Scene, instant: &'a Instant, path: &'a Path) -> Self {
        Self {
            looks: Materials::new(document, instant),
            world: &instant.world,
            path,
            stage: Vec::new(),
            materials: Vec::new(),
            scenery: Vec::new(),
            matter: Vec::new(),
            material_numbers: BTreeMap::new(),
            open: Vec::new(),
            meshes: BTreeMap::new(),
            has_camera: false,
            losses: BTreeMap::new(),
        }
    }

    fn node(&mut self, node: &Node) {
        let problem = self.world.model.problems.iter().find(|problem| problem.node == node.id);
        let is_helper = node.is::<NodeGroup>()
            || !matches!(
                node.kind.output,
                None | Some(Socket::Particles | Socket::Tie | Socket::Reading)
            );
        if node.muted {
            self.lose(node.id, "is muted, and is left out");
        } else if let Some(problem) = problem {
            self.lose(node.id, format!("is left out: {}", problem.message));
        } else if node.is::<Frame>() {
            self.frame(node);
        } else if node.is::<Obstacle>() {
            self.obstacle(node);
        } else if let Some(source) = self.read::<Source>(node) {
            self.source(node, source);
        } else if let Some(sink) = self.read::<Sink>(node) {
            self.sink(node, sink);
        } else if let Some(light) = self.read::<Light>(node) {
            self.light(node, light);
        } else if let Some(camera) = self.read::<Camera>(node) {
            self.camera(node, camera);
        } else if self.read::<Gravity>(node).is_some_and(|gravity| !gravity.targets.is_empty()) {
            self.lose(node.id, "is left out: the format's gravity acts on all particles");
        } else if !is_helper && !particles::is_written_last(node) {
            self.lose(node.id, format!("is left out: the format has no {}", node.kind.name));
        }
    }

    /// A node's fields, with what its signals give at time 0.
    fn read<T: Declared>(&self, node: &Node) -> Option<T> {
        Some(self.looks.signals.drive(node)?.at(0.0))
    }

    fn lose(&mut self, node: NodeId, what: impl Into<String>) {
        let (losses, what) = (self.losses.entry(node).or_default(), what.into());
        if !losses.contains(&what) {
            losses.push(what);
        }
    }

    /// Lists each field that is driven, or that is set and is not among those `written`.
    fn keep_only(&mut self, node: &Node, written: &str) {
        let (mut driven, mut dropped) = (Vec::new(), Vec::new());
        for (field, value) in node.fields().filter(|(field, value)| **value != field.default) {
            if !written.split(' ').any(|name| name == field.name) {
                dropped.push(field.name);
            } else if matches!(value, Value::Signal(_)) {
                driven.push(field.name);
            }
        }
        if !dropped.is_empty() {
            self.lose(node.id, format!("loses its {}", dropped.join(", ")));
        }
        if !driven.is_empty() {
            self.lose(node.id, format!("keeps its {} as at time 0", driven.join(", ")));
        }
    }

    /// The name by which the file can refer to another, if it has one of these extensions.
    fn reference(&self, file: &Path, extensions: &[&str]) -> Option<String> {
        let name = files::relative(files::folder(self.path), file);
        // The course's viewer knows extensions in lower case only.
        let is_known =
            file.extension().is_some_and(|own| extensions.iter().any(|&known| own == known));
        let is_one_word = !name.contains(char::is_whitespace) && !name.starts_with('#');
        (is_known && is_one_word && file.is_file()).then_some(name)
    }

    /// Plans an OFF file, and gives its name. That has a hash of its text, so it never replaces
    /// another mesh.
    fn mesh_file(&mut self, mesh: &Mesh) -> String {
        let vertices = mesh.positions.iter().map(|&position| vector(position) + "\n");
        let faces = mesh.triangles.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n"));
        let mut text = format!("OFF\n{} {} 0\n", mesh.positions.len(), mesh.triangles.len());
        text.extend(vertices.chain(faces));
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!(
            "{}-{:08x}.off",
            stem.replace(|c: char| c.is_whitespace() || "#\\".contains(c), "_"),
            twox_hash::XxHash3_64::oneshot(text.as_bytes()) as u32
        );
        self.meshes.insert(name.clone(), text);
        name
    }
}

fn numbers<const N: usize>(numbers: [f32; N]) -> String {
    numbers.map(|number| format_number(number + 0.0)).join(" ")
}

fn vector(vector: Vec3) -> String {
    numbers(vector.to_array())
}

/// Numbers near `value`, with the shortest first. One is then chosen that reads back exactly.
fn near(value: f64) -> impl Iterator<Item = f32> + Clone {
    let rounded = (0..7).filter_map(move |digits| format!("{value:.digits$e}").parse().ok());
    let middle = value as f32;
    let (below, above) = (middle.next_down(), middle.next_up());
    [0.0].into_iter().chain(rounded).chain([
        middle,
        below,
        above,
        below.next_down(),
        above.next_up(),
    ])
}

/// An angle in radians that is read as this many degrees, if there is one.
fn radians(degrees: f32) -> f32 {
    let exact = f64::from(degrees).to_radians();
    near(exact).find(|&angle| super::cutoff_degrees(angle) == degrees).unwrap_or(exact as f32)
}
