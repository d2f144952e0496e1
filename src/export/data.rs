//! Writes a run's particles or surfaces: a file for each frame, or one file of them all.

use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::files::{self, Draft, FileError, Pattern};
#[cfg(feature = "app")]
use crate::formats::glb::Recording;
use crate::formats::{obj, pc2, ply};
use crate::geometry::Mesh;
use crate::looks::{Materials, skin};
use crate::scene::Scene;
use crate::scene::kinds::Draw;
use crate::sim::{self, Scratch, World};
use crate::timeline::Instant;

pub const DEFAULT_FPS: f64 = 25.0;
pub const DATA_EXTENSIONS: [&str; 4] = ["obj", "ply", "pc2", "glb"];

#[derive(Clone, Copy, PartialEq)]
pub struct DataOptions {
    /// The axis that points up in a PLY file.
    pub up: ply::Up,
    /// The most particles that a glTF file has, over its whole run.
    pub most_particles: u32,
}

impl DataOptions {
    pub const DEFAULT: Self = Self { up: ply::Up::Y, most_particles: 2000 };
}

enum Output<'a> {
    Surfaces(Pattern<'a>),
    Particles(Pattern<'a>, ply::Up),
    /// A PC2 point cache, and the first frame, which fixes its meshes and their vertex order.
    Cache(Draft, Option<Box<World>>),
    #[cfg(feature = "app")]
    Animation(Draft, Box<Recording>),
}

pub struct DataExport<'a> {
    path: &'a Path,
    output: Output<'a>,
    /// The scene that colours and sizes are read from.
    document: &'a Scene,
    /// Frames in a simulated second.
    fps: f64,
    /// The start and the end, in seconds.
    span: [f64; 2],
    written: u64,
    before: Option<World>,
}

impl<'a> DataExport<'a> {
    pub fn new(
        path: &'a Path,
        document: &'a Scene,
        fps: f64,
        span: [f64; 2],
        options: DataOptions,
    ) -> Result<Self, FileError> {
        let output = match files::extension(path).as_str() {
            "obj" => Output::Surfaces(Pattern::needed(path)?),
            "ply" => Output::Particles(Pattern::needed(path)?, options.up),
            "pc2" => Output::Cache(Draft::new(path)?, None),
            #[cfg(feature = "app")]
            "glb" => {
                let recording = Recording::new(options.most_particles as usize);
                Output::Animation(
                    Draft::new(path)?,
                    recording.map_err(|error| files::write_error(path, error))?.into(),
                )
            }
            #[cfg(not(feature = "app"))]
            "glb" => {
                return Err(files::write_error(
                    path,
                    "glTF needs motes to be built with its `app` feature",
                ));
            }
            _ => {
                return Err(files::write_error(
                    path,
                    "the name must end in .obj, .ply, .pc2 or .glb",
                ));
            }
        };
        let fps = fps / f64::from(document.settings().time_scale);
        Ok(Self { path, output, document, fps, span, written: 0, before: None })
    }

    /// The number of frames, including one at each end of the span.
    pub fn frames(&self) -> u64 {
        ((self.span[1] - self.span[0]) * self.fps - 1e-6).ceil() as u64 + 1
    }

    /// The time of the next frame, unless all are written.
    pub fn due(&self) -> Option<f64> {
        (self.written < self.frames())
            .then(|| (self.span[0] + self.written as f64 / self.fps).min(self.span[1]))
    }

    /// Writes the frames up to this state, which is one step after the last one given.
    pub fn add(&mut self, world: &World) -> Result<(), FileError> {
        let rounding = 1e-6 * world.model.settings.step;
        while let Some(time) = self.due().filter(|&time| time <= world.time() + rounding) {
            self.write(&match &self.before {
                Some(before) if time < world.time() - rounding => {
                    // An edit made at the later step must not show in a frame before it, so redo
                    // the step without the edit.
                    let mut unedited = before.clone();
                    let is_edited = !Arc::ptr_eq(&before.model, &world.model)
                        && sim::step(&mut unedited, &mut Scratch::default()).is_ok();
                    Instant::between(
                        before,
                        if is_edited { &unedited } else { world },
                        time - before.time(),
                    )
                }
                _ => Instant::at(world),
            })?;
        }
        self.before = Some(world.clone());
        Ok(())
    }

    /// Writes the frame that is due.
    pub fn write(&mut self, instant: &Instant) -> Result<(), FileError> {
        let (materials, number, frames) =
            (Materials::new(self.document, instant), self.written, self.frames());
        self.written += 1;
        match &mut self.output {
            Output::Particles(pattern, up) => files::write_whole(&pattern.path(number), |file| {
                ply::write_particles(file, &materials, *up)
            }),
            Output::Surfaces(pattern) => {
                let meshes: Vec<_> = bodies(&instant.world, &instant.world)
                    .flatten()
                    .chain(skins(&materials))
                    .collect();
                files::write_whole(&pattern.path(number), |file| {
                    obj::write(file, meshes.iter().map(|(name, mesh)| (*name, mesh)))
                })
            }
            #[cfg(feature = "app")]
            Output::Animation(_, recording) => {
                recording.add(&materials).map_err(|error| files::write_error(self.path, error))
            }
            Output::Cache(file, first) => {
                let meshes = bodies(
                    first.get_or_insert_with(|| instant.world.clone().into()),
                    &instant.world,
                )
                .collect::<Option<Vec<_>>>();
                let write = || {
                    let meshes = meshes.ok_or(io::Error::other("a body was removed or rebuilt during the run, so its vertices have no one order"))?;
                    let vertices: Vec<_> =
                        meshes.into_iter().flat_map(|(_, mesh)| mesh.positions).collect();
                    if vertices.is_empty() {
                        return Err(io::Error::other(
                            "the scene has no rope, cloth, soft body or rigid body",
                        ));
                    }
                    (number == 0)
                        .then(|| pc2::write_header(file, vertices.len(), frames))
                        .transpose()?;
                    pc2::write_frame(file, &vertices)
                };
                write().map_err(|error| files::write_error(self.path, error))
            }
        }
    }

    /// Commits a file of all the frames, unless it is missing frames.
    pub fn finish(self) -> Result<(), FileError> {
        match (self.due(), self.output) {
            (None, Output::Cache(file, _)) => file.commit(),
            #[cfg(feature = "app")]
            (None, Output::Animation(mut file, recording)) => {
                let fps = self.fps * f64::from(self.document.settings().time_scale);
                recording
                    .write(fps, &mut file)
                    .map_err(|error| files::write_error(self.path, error))?;
                file.commit()
            }
            _ => Ok(()),
        }
    }
}

/// The surface of each body, with its topology from `joined` and its positions from `world`. An
/// item is `None` if the body is gone from `world`, or has another number of points there.
fn bodies<'w>(
    joined: &'w World,
    world: &'w World,
) -> impl Iterator<Item = Option<(&'w str, Mesh)>> {
    joined.model.groups.iter().zip(&joined.groups).filter_map(move |(model, group)| {
        let node = model.recipe.node();
        if let Some(rigid) = group.rigid() {
            let now = world.model.group_of(node.id).map(|index| &world.groups[index]);
            let same = now
                .filter(|now| now.rigid().is_some_and(|now| Arc::ptr_eq(&now.form, &rigid.form)));
            return Some(same.and_then(|now| Some((&*node.name, now.rigid_surface()?))));
        }
        let topology = group.topology.as_ref()?;
        let index =
            world.model.group_of(node.id).filter(|&index| world.groups[index].len() == group.len());
        Some(index.and_then(|index| {
            Some((
                &*node.name,
                topology.surface(world.groups[index].points(), world.material(index)?.thickness),
            ))
        }))
    })
}

/// The isosurface of each group of particles that is drawn as a surface.
fn skins<'w>(materials: &'w Materials) -> impl Iterator<Item = (&'w str, Mesh)> {
    let world = &materials.instant.world;
    world.model.groups.iter().zip(&world.groups).enumerate().filter_map(
        |(index, (model, group))| {
            let look = Some(materials.look_of_group(index)).filter(|look| {
                look.draw == Draw::Surface
                    && look.size > 0.0
                    && (model.is_loose() || model.bulk.is_some())
            })?;
            Some((&*model.recipe.node().name, skin(group, &look, look.size)))
        },
    )
}
