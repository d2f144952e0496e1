//! Other programs' formats, in and out, and the choice of format by a file's name.

pub mod csv;
pub mod obj;
pub mod ply;
mod scn;

use std::path::Path;

use crate::files::{self, FileError};
use crate::scene::Scene;

impl Scene {
    /// Opens a `.ron` scene, or a `.scn` scene of Princeton's COS 426.
    ///
    /// With the scene come warnings about anything in the file that was skipped.
    pub fn open(path: impl AsRef<Path>) -> Result<(Self, Vec<String>), FileError> {
        let path = path.as_ref();
        // A text editor's copy of a scene, such as `a.scn~` or `#a.scn#`, is a scene too.
        match files::extension(path).trim_end_matches(['~', '#']) {
            "ron" => Ok((Self::from_ron(&files::read_text(path)?, path)?, Vec::new())),
            "scn" => scn::read(path),
            _ => Err(FileError::new(path, "is not a scene: the name must end in .ron or .scn")),
        }
    }
}
