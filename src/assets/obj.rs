//! Reads Wavefront OBJ meshes.
//!
//! The OBJ libraries renumber vertices, and their errors have no line.

use std::path::Path;

use glam::{Vec2, Vec3};

use super::Words;
use super::polygons::Polygons;
use crate::files::FileError;

pub fn read(path: &Path, text: &str) -> Result<Polygons, FileError> {
    let (mut words, mut mesh) = (Words::new(path, text, true), Polygons::default());
    let mut uvs = Vec::new();
    while let Some(keyword) = words.take() {
        let fields = statement(&mut words);
        match keyword {
            "v" => {
                let &[x, y, z, ..] = fields.as_slice() else {
                    return Err(words.error("a vertex needs three numbers"));
                };
                let [x, y, z] = [x, y, z].map(|word| words.parse(word, "a coordinate"));
                mesh.positions.push(Vec3::new(x? as f32, y? as f32, z? as f32));
            }
            "vt" => {
                // Exporters write `nan` for a face that has no place in the texture.
                let is_known = |word: &&&str| !word.to_lowercase().contains("nan");
                let [u, v] = [0, 1].map(|k| {
                    words.parse(
                        fields.get(k).filter(is_known).unwrap_or(&"0"),
                        "a texture coordinate",
                    )
                });
                uvs.push(Vec2::new(u? as f32, v? as f32));
            }
            "f" => {
                let corner = |field: &&str| match field.split('/').next().map(str::parse::<i64>) {
                    Some(Ok(back)) if back < 0 => Ok(mesh.positions.len() as i64 + back),
                    Some(Ok(from_one)) => Ok(from_one - 1),
                    _ => Err(words.error(format!("{field:?} is not the number of a vertex"))),
                };
                let corners = fields.iter().map(corner).collect::<Result<Vec<_>, _>>()?;
                mesh.face(&corners).map_err(|cause| words.error(cause))?;
                let uv = |field: &&str| {
                    let number: isize = field.split('/').nth(1)?.parse().ok()?;
                    uvs.get(if number < 0 {
                        uvs.len().checked_add_signed(number)?
                    } else {
                        (number as usize).checked_sub(1)?
                    })
                    .copied()
                };
                fields.iter().map(uv).collect::<Option<Vec<_>>>().inspect(|uvs| mesh.set_uvs(uvs));
            }
            _ => {}
        }
    }
    Ok(mesh)
}

/// The rest of a line, and of the lines that a final backslash joins to it.
fn statement<'a>(words: &mut Words<'a>) -> Vec<&'a str> {
    let mut fields = Vec::new();
    let mut next = words.take_on_line();
    while let Some(word) = next {
        let field = word.trim_end_matches('\\');
        fields.extend((!field.is_empty()).then_some(field));
        next = words.take_on_line().or_else(|| (field != word).then(|| words.take()).flatten());
    }
    fields
}
