//! Reads STL meshes, in text or in binary.
//!
//! The STL libraries stop after a file's first solid, and refuse much that CAD programs write.

use std::collections::HashMap;
use std::path::Path;

use glam::Vec3;

use super::Words;
use super::polygons::Polygons;
use crate::files::{self, FileError};

/// In a binary file: the bytes of the header, and of a facet.
const HEADER: usize = 80;
const FACET: usize = 50;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Polygons, FileError> {
    let facets = match binary_facets(bytes) {
        Some(facets) => facets,
        None => text_facets(path, &files::decode(bytes))?,
    };
    let (mut mesh, mut numbers) = (Polygons::default(), HashMap::new());
    for facet in facets {
        let corners = facet.map(|corner| {
            *numbers.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
                mesh.positions.push(corner);
                mesh.positions.len() as i64 - 1
            })
        });
        mesh.face(&corners).map_err(|cause| FileError::new(path, cause))?;
    }
    Ok(mesh)
}

/// A header may say anything, so a file is binary if it holds as many facets as it counts. Text in
/// the place of that count would ask for gigabytes.
fn binary_facets(bytes: &[u8]) -> Option<Vec<[Vec3; 3]>> {
    let (count, rest) = bytes.get(HEADER..)?.split_first_chunk()?;
    let facets = rest.as_chunks::<FACET>().0.get(..u32::from_le_bytes(*count) as usize)?;
    let corners = |facet: &[u8; FACET]| {
        let number = |k: usize| f32::from_le_bytes(facet.as_chunks().0[k]);
        // The first three numbers are the normal.
        [3, 6, 9].map(|first| Vec3::new(number(first), number(first + 1), number(first + 2)))
    };
    Some(facets.iter().map(corners).collect())
}

fn text_facets(path: &Path, text: &str) -> Result<Vec<[Vec3; 3]>, FileError> {
    let (mut words, mut is_closed) = (Words::new(path, text, false), false);
    let (mut facets, mut corners) = (Vec::new(), Vec::new());
    while let Some(word) = words.take() {
        let is = |keyword| word.eq_ignore_ascii_case(keyword);
        if is("vertex") {
            corners.push(words.vector("a coordinate")?);
            is_closed = false;
        } else if is("endloop") {
            let wrong =
                |_| words.error(format!("a facet has {} vertices, and not 3", corners.len()));
            facets.push(corners[..].try_into().map_err(wrong)?);
            corners.clear();
        } else if is("solid") || is("endsolid") {
            words.skip_line();
            is_closed = is("endsolid");
        }
    }
    match is_closed {
        true => Ok(facets),
        false => Err(FileError::new(
            path,
            "is not a whole STL file: it has neither a last `endsolid` nor all the facets that a binary one counts",
        )),
    }
}
