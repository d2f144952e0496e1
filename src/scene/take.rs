//! A take: a run's starting scene, its log of inputs and its checkpoints, and their form in a file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::changes::Change;
use super::kinds::TriangleMesh;
use super::read_value::Context;
use super::write::{block, inline};
use super::{NodeId, Scene};
use crate::{assets, files};

/// Equal bytes are promised within one version of the engine.
const ENGINE: &str = env!("CARGO_PKG_VERSION");

/// Names a particle for as long as it lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub node: NodeId,
    pub birth: u64,
}

/// The user's hold on a particle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grip {
    pub particle: Identity,
    /// Where the mouse is. The particle gets as near as pins and obstacles let it.
    pub target: Vec3,
    /// On a rigid body: the point that is held, from its centre in its own axes.
    pub offset: Vec3,
}

/// Something that the user did to a run. `S` is a scene, in some form.
#[derive(Clone, Debug, PartialEq)]
pub enum Cue<S> {
    /// The scene was edited, and this is what it became.
    Edit(S),
    /// The same by a drag, in which frames move to their new places and do not jump.
    Glide(S),
    Grip(Option<Grip>),
    /// The grip moved while the run was paused.
    Pose(Grip),
    /// Where the flocks are led.
    Lead(Option<Vec3>),
}

impl<S> Cue<S> {
    pub fn map<T>(&self, change: impl FnOnce(&S) -> T) -> Cue<T> {
        match *self {
            Self::Edit(ref scene) => Cue::Edit(change(scene)),
            Self::Glide(ref scene) => Cue::Glide(change(scene)),
            Self::Grip(grip) => Cue::Grip(grip),
            Self::Pose(grip) => Cue::Pose(grip),
            Self::Lead(lure) => Cue::Lead(lure),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Take {
    pub start: Arc<Scene>,
    /// In order of step.
    pub log: Vec<(i64, Cue<Arc<Scene>>)>,
    /// The hash of the state at some of the steps.
    pub checkpoints: BTreeMap<i64, u64>,
    /// Its length.
    pub steps: i64,
    pub(super) engine: String,
    /// The hash of each mesh file when the take was made.
    pub(super) assets: BTreeMap<PathBuf, u64>,
}

/// A take as a file has it, with nodes by name and hashes in hexadecimal.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Written {
    engine: String,
    steps: u32,
    #[serde(default)]
    assets: BTreeMap<String, String>,
    log: Vec<(u32, Line)>,
    /// From the scene after the log to the document, which differ in their looks.
    #[serde(default)]
    document: Vec<Change>,
    #[serde(default)]
    checkpoints: BTreeMap<u32, String>,
}

#[derive(Serialize, Deserialize)]
enum Line {
    Edit(Vec<Change>),
    Glide(Vec<Change>),
    Grip(String, u64, [f32; 3]),
    Pose(String, u64, [f32; 3]),
    /// The same two on a rigid body, with the point that is held before the target.
    GripAt(String, [f32; 3], [f32; 3]),
    PoseAt(String, [f32; 3], [f32; 3]),
    Release,
    Lead([f32; 3]),
    StopLeading,
}

impl Take {
    pub fn new(
        start: Arc<Scene>,
        log: Vec<(i64, Cue<Arc<Scene>>)>,
        checkpoints: BTreeMap<i64, u64>,
        steps: i64,
    ) -> Self {
        let mut take =
            Self { start, log, checkpoints, steps, engine: ENGINE.into(), assets: BTreeMap::new() };
        let meshes = take.scenes().flat_map(|scene| {
            scene.active::<TriangleMesh>().map(|(_, mesh)| mesh.file).collect::<Vec<_>>()
        });
        let meshes: std::collections::BTreeSet<_> = meshes.collect();
        take.assets = meshes
            .iter()
            .filter_map(|path| Some((path.to_path_buf(), assets::digest(path)?)))
            .collect();
        take
    }

    pub(super) fn scenes(&mut self) -> impl Iterator<Item = &mut Arc<Scene>> {
        let edited = self.log.iter_mut().filter_map(|(_, cue)| match cue {
            Cue::Edit(scene) | Cue::Glide(scene) => Some(scene),
            _ => None,
        });
        [&mut self.start].into_iter().chain(edited)
    }

    /// Reasons why it may not replay as it was made.
    pub fn notices(&self) -> Vec<String> {
        let changed =
            self.assets.iter().filter(|(path, hash)| assets::digest(path) != Some(**hash));
        let changed = changed
            .map(|(path, _)| format!("{} is not as it was when the take was made", path.display()));
        let older = (self.engine != ENGINE).then(|| {
            format!(
                "the take was made by motes {}, so this version may not replay it exactly",
                self.engine
            )
        });
        changed.chain(older).collect()
    }

    /// Its section of a file in `folder`.
    pub(super) fn text(&self, document: &Scene, folder: &Path) -> String {
        let mut scene = &self.start;
        let mut log = Vec::new();
        for (step, cue) in &self.log {
            let name = |grip: &Grip| Some(scene.node(grip.particle.node)?.name.to_string());
            let line =
                match cue {
                    Cue::Edit(next) => Some(Line::Edit(
                        std::mem::replace(&mut scene, next).changes_to(next, folder),
                    )),
                    Cue::Glide(next) => Some(Line::Glide(
                        std::mem::replace(&mut scene, next).changes_to(next, folder),
                    )),
                    Cue::Grip(Some(grip)) if grip.offset != Vec3::ZERO => name(grip)
                        .map(|name| Line::GripAt(name, grip.offset.into(), grip.target.into())),
                    Cue::Pose(grip) if grip.offset != Vec3::ZERO => name(grip)
                        .map(|name| Line::PoseAt(name, grip.offset.into(), grip.target.into())),
                    Cue::Grip(Some(grip)) => name(grip)
                        .map(|name| Line::Grip(name, grip.particle.birth, grip.target.into())),
                    Cue::Pose(grip) => name(grip)
                        .map(|name| Line::Pose(name, grip.particle.birth, grip.target.into())),
                    Cue::Grip(None) => None,
                    Cue::Lead(lure) => {
                        Some(lure.map_or(Line::StopLeading, |lure| Line::Lead(lure.into())))
                    }
                };
            log.push(inline(&(step, line.unwrap_or(Line::Release))));
        }
        let assets = self.assets.iter().map(|(path, hash)| {
            format!("{}: \"{hash:016x}\"", inline(&files::relative(folder, path)))
        });
        let parts = [
            format!("engine: {}", inline(&self.engine)),
            format!("steps: {}", self.steps),
            block("assets: {", assets, '}', 2),
            block("log: [", log, ']', 2),
            block("document: [", scene.changes_to(document, folder).iter().map(inline), ']', 2),
            block(
                "checkpoints: {",
                self.checkpoints.iter().map(|(step, hash)| format!("{step}: \"{hash:016x}\"")),
                '}',
                2,
            ),
        ];
        block("take: (", parts, ')', 1)
    }
}

impl Written {
    /// The document, with its take.
    pub(super) fn after(self, start: Scene, folder: &Path) -> Result<Scene, String> {
        let hash = |text: &str| {
            u64::from_str_radix(text, 16).map_err(|_| format!("{text:?} is not a hash"))
        };
        let (start, mut log) = (Arc::new(start), Vec::new());
        let mut scene = start.clone();
        for (step, line) in self.log {
            let mut read = || {
                if log.last().is_some_and(|&(last, _)| last > i64::from(step)) {
                    return Err("it is out of order".to_owned());
                }
                let point = |point: [f32; 3]| {
                    Some(Vec3::from(point))
                        .filter(|point| point.is_finite())
                        .ok_or("its place is not finite")
                };
                let context = Context { scene: &scene, folder };
                let grip = |name: &str, birth, offset, target| {
                    Ok::<_, String>(Grip {
                        particle: Identity { node: context.node(name)?.id, birth },
                        target: point(target)?,
                        offset: point(offset)?,
                    })
                };
                Ok(match &line {
                    Line::Edit(changes) | Line::Glide(changes) => {
                        scene = Arc::new(
                            scene
                                .changed(changes, folder)
                                .and_then(|next| start.continued_by(next))?,
                        );
                        if matches!(line, Line::Edit(_)) {
                            Cue::Edit(scene.clone())
                        } else {
                            Cue::Glide(scene.clone())
                        }
                    }
                    Line::Grip(name, birth, target) => {
                        Cue::Grip(Some(grip(name, *birth, [0.0; 3], *target)?))
                    }
                    Line::Pose(name, birth, target) => {
                        Cue::Pose(grip(name, *birth, [0.0; 3], *target)?)
                    }
                    Line::GripAt(name, offset, target) => {
                        Cue::Grip(Some(grip(name, 0, *offset, *target)?))
                    }
                    Line::PoseAt(name, offset, target) => {
                        Cue::Pose(grip(name, 0, *offset, *target)?)
                    }
                    Line::Release => Cue::Grip(None),
                    Line::Lead(lure) => Cue::Lead(Some(point(*lure)?)),
                    Line::StopLeading => Cue::Lead(None),
                })
            };
            let cue =
                read().map_err(|cause| format!("in the take's log, at step {step}: {cause}"))?;
            log.push((step.into(), cue));
        }

        let document = scene
            .changed(&self.document, folder)
            .map_err(|cause| format!("in the take's document: {cause}"))?;
        let context = Context { scene: &scene, folder };
        let assets = self
            .assets
            .iter()
            .map(|(path, text)| Ok((context.path(path), hash(text)?)))
            .collect::<Result<_, String>>()?;
        let checkpoints = self
            .checkpoints
            .iter()
            .map(|(&step, text)| Ok((step.into(), hash(text)?)))
            .collect::<Result<_, String>>()?;
        Ok(document.with_take(Take {
            start,
            log,
            checkpoints,
            steps: self.steps.into(),
            engine: self.engine,
            assets,
        }))
    }
}

impl Scene {
    pub(crate) fn with_take(self, take: Take) -> Self {
        Self { take: Some(Arc::new(take)), ..self }
    }

    /// The length of its take, or else its own `duration`, in seconds.
    pub(crate) fn duration(&self) -> f64 {
        let settings = self.settings();
        self.take
            .as_ref()
            .map_or(settings.duration.into(), |take| take.steps as f64 * settings.step)
    }

    pub(crate) fn continued_by(&self, next: Self) -> Result<Self, String> {
        Some(next)
            .filter(|next| self.continues_as(next))
            .ok_or_else(|| "the step, the seed and the pre-roll cannot change during a run".into())
    }
}
