//! Reads the mesh formats of Princeton's COS 426: OFF and `.ray`.

use std::path::Path;

use super::Words;
use super::polygons::Polygons;
use crate::files::FileError;

/// Columns after those that the format needs, and lines after the last face, are ignored.
pub fn read_off(path: &Path, text: &str) -> Result<Polygons, FileError> {
    let (mut words, mut mesh) = (Words::new(path, text, true), Polygons::default());
    let keyword = words.peek().map(|word| word.text.to_uppercase()).unwrap_or_default();
    // Some files have no space between the keyword and the first count.
    let joined =
        keyword.split_once("OFF").and_then(|(_, rest)| words.take().and(rest.parse().ok()));
    let vertices = joined.map_or_else(|| words.integer("the number of vertices"), Ok)?;
    let faces = words.integer("the number of faces")?;
    for _ in 0..vertices {
        words.skip_line();
        mesh.positions.push(words.vector("a coordinate")?);
    }
    for _ in 0..faces {
        words.skip_line();
        face(&mut words, &mut mesh, true)?;
    }
    Ok(mesh)
}

/// Here `#` starts a keyword, and unknown words are skipped.
pub fn read_ray(path: &Path, text: &str) -> Result<Polygons, FileError> {
    let (mut words, mut mesh) = (Words::new(path, text, false), Polygons::default());
    while let Some(word) = words.take() {
        match word {
            "#vertex" => mesh.positions.push(words.vector("a coordinate")?),
            "#shape_polygon" => {
                words.integer("the material")?;
                face(&mut words, &mut mesh, false)?;
            }
            _ => {}
        }
    }
    Ok(mesh)
}

/// Reads a face: a count, and then that many vertex indices.
fn face(words: &mut Words, mesh: &mut Polygons, one_line: bool) -> Result<(), FileError> {
    let count = words.integer("the number of corners of a face")?;
    let mut corners = Vec::new();
    for found in 0..count {
        if one_line && words.peek().is_none_or(|word| word.starts_line) {
            return Err(words.error(format!("a face of {count} corners lists only {found}")));
        }
        corners.push(words.integer("a corner of a face")?);
    }
    mesh.face(&corners).map_err(|cause| words.error(cause))
}
