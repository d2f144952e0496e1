//! Reads and writes the `.scn` scenes of Princeton's COS 426, with its particle commands.

mod appearance;
mod particles;
mod shapes;
mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::Vec3;

use crate::assets::Words;
use crate::files::{self, FileError};
use crate::scene::kinds::{Camera, Gravity, Particle, Settings, SpringLink, Wire};
use crate::scene::{Declared, Edit, NodeId, Record, Scene};
use appearance::Material;
pub use write::write;

/// The deepest that files may include each other, and the most that one scene may include.
const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_INCLUDES: usize = 10_000;

type Result<T = ()> = std::result::Result<T, FileError>;
type Command = fn(&mut Import, &mut Input, &str) -> Result;

const COMMANDS: &[(&[&str], Command)] = &[
    (&["particle"], Import::particle),
    (&["particle_source"], Import::source),
    (&["particle_sink"], Import::sink),
    (&["particle_spring"], Import::spring),
    (&["particle_gravity"], Import::gravity),
    (&["tri", "box", "sphere", "line", "cylinder", "cone", "mesh"], Import::obstacle),
    (&["begin"], Import::begin),
    (&["end"], Import::end),
    (&["include"], Import::include),
    (&["material"], Import::material),
    (&["dir_light", "point_light", "spot_light", "area_light"], Import::light),
    (&["camera"], Import::camera),
    (&["background", "ambient"], Import::surroundings),
];

fn command(keyword: &str) -> Option<Command> {
    COMMANDS
        .iter()
        .find(|(keywords, _)| keywords.iter().any(|known| known.eq_ignore_ascii_case(keyword)))
        .map(|entry| entry.1)
}

/// The half angle of a cone of emission or of light, which the format gives in radians.
fn cutoff_degrees(radians: f32) -> f32 {
    radians.to_degrees().clamp(0.0, 180.0)
}

/// The state of an import, which a `.scn` file shares with the files that it includes.
#[derive(Default)]
struct Import {
    scene: Scene,
    warnings: Vec<String>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    includes: usize,
    /// How many nodes have been named after each word.
    named: BTreeMap<String, usize>,
    /// The first is the default.
    materials: Vec<Material>,
    /// Each with its look, if it is a sprite.
    particles: Vec<(Particle, Wire)>,
    links: Vec<SpringLink>,
    /// For gravity, the camera and the settings, the last command read wins.
    gravity: Gravity,
    camera: Option<Camera>,
    settings: Settings,
}

/// One file. Materials and particles are numbered within it.
struct Input<'a> {
    words: Words<'a>,
    folder: &'a Path,
    /// Map this file's material and particle numbers to indices in `Import`.
    materials: Vec<usize>,
    particles: Vec<u32>,
    /// The stack of open `begin` groups, each with its frame and material. The first entry is the
    /// file's own.
    groups: Vec<(Wire, usize)>,
}

impl Input<'_> {
    fn group(&self) -> (Wire, usize) {
        self.groups[self.groups.len() - 1]
    }

    /// Reads a material's number. A negative one means the enclosing group's material.
    fn material(&mut self) -> Result<usize> {
        let Ok(number) = usize::try_from(self.words.integer("the material")?) else {
            return Ok(self.group().1);
        };
        let defined = self.materials.len();
        let undefined = || {
            self.words.error(format!(
                "material {number} is not defined: this file has {defined} so far, counted from 0"
            ))
        };
        self.materials.get(number).copied().ok_or_else(undefined)
    }

    fn file(&mut self, what: &str) -> Result<PathBuf> {
        Ok(files::resolve(self.folder, self.words.word(what)?))
    }

    /// Checks a row of a table here, where its line is known.
    fn checked<T: Record>(&self, row: T) -> Result<T> {
        let mut cells = T::fields().iter().zip(row.values());
        cells
            .try_for_each(|(field, value)| field.check(&value))
            .map_err(|cause| self.words.error(cause))?;
        Ok(row)
    }
}

pub fn read(path: &Path) -> Result<(Scene, Vec<String>)> {
    let mut import = Import {
        materials: vec![Material::default()],
        settings: appearance::default_settings(),
        ..Import::default()
    };
    import.gravity.acceleration = Vec3::ZERO;
    import.file(path, &files::read_text(path)?, None)?;
    let (scene, mut warnings) = import.finish().map_err(|cause| FileError::new(path, cause))?;
    warnings.extend(
        scene
            .nodes()
            .is_empty()
            .then(|| FileError::new(path, "has nothing in it to simulate or draw").to_string()),
    );
    Ok((scene, warnings))
}

impl Import {
    fn file(&mut self, path: &Path, text: &str, frame: Wire) -> Result {
        if text.contains('\0') {
            return Err(FileError::new(path, "is not a text file"));
        }
        let words = Words::new(path, text, true);
        let mut input = Input {
            words,
            folder: files::folder(path),
            materials: Vec::new(),
            particles: Vec::new(),
            groups: vec![(frame, 0)],
        };
        self.open.push(files::resolve(
            input.folder,
            &path.file_name().unwrap_or_default().to_string_lossy(),
        ));
        while let Some(keyword) = input.words.take() {
            if let Some(command) = command(keyword) {
                command(self, &mut input, &keyword.to_lowercase())?;
                continue;
            }
            self.warn(
                &input,
                format!("{keyword:?} is not a command of the format, and is skipped"),
            );
            while input
                .words
                .peek()
                .is_some_and(|word| !word.starts_line || command(word.text).is_none())
            {
                input.words.take();
            }
        }
        if input.groups.len() > 1 {
            self.warn(&input, "a `begin` has no `end`, so its group ends with the file");
        }
        self.open.pop();
        Ok(())
    }

    fn warn(&mut self, input: &Input, cause: impl std::fmt::Display) {
        self.warnings.push(input.words.error(cause).to_string());
    }

    /// Adds a node, with a number after its name.
    fn add<T: Declared>(&mut self, input: &Input, name: &str, fields: &T) -> Result<Wire> {
        let number = self.named.entry(name.into()).and_modify(|count| *count += 1).or_insert(1);
        self.scene
            .add(&format!("{name} {number}"), fields)
            .map(Some)
            .map_err(|cause| input.words.error(cause))
    }

    fn include(&mut self, input: &mut Input, _: &str) -> Result {
        let path = input.file("the file to include")?;
        self.includes += 1;
        if self.open.contains(&path) {
            return Err(input.words.error(format!("{} includes itself", path.display())));
        }
        if self.open.len() > MAX_INCLUDE_DEPTH || self.includes > MAX_INCLUDES {
            return Err(input.words.error(format!(
                "includes pass the limit of {MAX_INCLUDE_DEPTH} deep, or {MAX_INCLUDES} in all"
            )));
        }
        let text = files::read_text(&path).map_err(|error| input.words.error(error))?;
        self.file(&path, &text, input.group().0)
    }

    fn finish(mut self) -> std::result::Result<(Scene, Vec<String>), crate::scene::EditError> {
        self.add_particles()?;
        if let Some(camera) = &self.camera {
            self.scene.add("camera", camera)?;
        }
        let settings = (0..).zip(self.settings.values()).map(|(field, value)| Edit::Set {
            node: NodeId::SETTINGS,
            field,
            value,
        });
        self.scene.apply(Edit::Many(settings.collect()))?;
        Ok((self.scene, self.warnings))
    }
}
