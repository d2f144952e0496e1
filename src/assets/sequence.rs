//! Reads one of a series of numbered files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;

use super::MESH_EXTENSIONS;
use crate::files::{self, FileError, Pattern};
use crate::geometry::Mesh;

pub enum SequenceFrame {
    Mesh(Arc<Mesh>),
    /// Positions and velocities.
    Particles(Vec<[Vec3; 2]>),
}

/// The numbered files of the series that `path` belongs to, or is the pattern of. A path with no
/// number is a series of one.
pub fn series(path: &Path) -> Result<Vec<(u64, PathBuf)>, FileError> {
    Pattern::around(path).map_or_else(|| Ok(vec![(0, path.into())]), |pattern| pattern.files())
}

/// The index of the file that shows `frame`, which is counted from the first file. A missing frame
/// repeats the one before.
pub fn file_of_frame(files: &[(u64, PathBuf)], frame: u64) -> usize {
    files.partition_point(|(number, _)| number - files[0].0 <= frame) - 1
}

/// Reads a frame of a series, counted from its first file.
pub fn sequence_frame(path: &Path, frame: u64) -> Result<SequenceFrame, FileError> {
    let files = series(path)?;
    let (_, file) = &files[file_of_frame(&files, frame)];
    if MESH_EXTENSIONS.contains(&files::extension(file).as_str()) {
        super::mesh(file).map(SequenceFrame::Mesh)
    } else {
        super::particles(file).map(SequenceFrame::Particles)
    }
}
