//! Other programs' formats, in and out, and the choice of format by a file's name.

pub mod csv;
#[cfg(feature = "app")]
pub mod glb;
pub mod mud;
pub mod obj;
pub mod pc2;
pub mod ply;
pub mod rib;
pub mod scn;

use std::path::Path;

use crate::assets;
use crate::files::{self, FileError, Pattern};
use crate::scene::Scene;
use crate::scene::kinds::Sequence;

impl Scene {
    /// Opens a `.ron` scene or take, a `.scn` scene of Princeton's COS 426, or numbered files of
    /// meshes or particles, such as `mud%04d.obj`, as a scene that plays them.
    ///
    /// With the scene come warnings about anything in the file that was skipped, and about
    /// anything that may keep a take from replaying as it was made.
    pub fn open(path: impl AsRef<Path>) -> Result<(Self, Vec<String>), FileError> {
        let path = path.as_ref();
        match scene_extension(path).as_str() {
            "ron" => {
                let scene = Self::from_ron(&files::read_text(path)?, path)?;
                let notices = scene.take.as_ref().map_or(Vec::new(), |take| take.notices());
                Ok((scene, notices))
            }
            "scn" => scn::read(path),
            _ if numbered_frames(path).is_some() => Ok((playing(path)?, Vec::new())),
            _ => Err(FileError::new(
                path,
                "is not a scene: the name must end in .ron or .scn, or be that of a numbered frame",
            )),
        }
    }
}

/// A text editor's copy of a scene, such as `a.scn~` or `#a.scn#`, is a scene too.
fn scene_extension(path: &Path) -> String {
    files::extension(path).trim_end_matches(['~', '#']).into()
}

/// The pattern of the files that are played if `path` is opened, unless it is a scene.
pub fn numbered_frames(path: &Path) -> Option<Pattern<'_>> {
    Pattern::around(path).filter(|_| !["ron", "scn"].contains(&scene_extension(path).as_str()))
}

fn playing(path: &Path) -> Result<Scene, FileError> {
    assets::sequence_frame(path, 0)?;
    let (files, mut scene) = (assets::series(path)?, Scene::default());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let sequence = Sequence {
        files: files::resolve(files::folder(path), &name).into(),
        ..Sequence::default()
    };
    let (step, frames) =
        (1.0 / f64::from(sequence.rate), files[files.len() - 1].0 - files[0].0 + 1);
    let mut build = || {
        scene.set("settings", "step", &format!("{step:?}"))?;
        scene.set("settings", "duration", &format!("{:?}", (frames as f64 * step).min(1e9)))?;
        scene.add("sequence", &sequence)
    };
    build().map_err(|error| FileError::new(path, error))?;
    Ok(scene)
}
