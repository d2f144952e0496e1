//! Reads a frame file of the mud tool: a count, then a position and a velocity for each particle.

use std::path::Path;

use glam::Vec3;

use super::words::shorten;
use crate::files::{self, FileError};

pub fn particles(path: &Path) -> Result<Vec<[Vec3; 2]>, FileError> {
    let text = files::read_text(path)?;
    let lines = (1..)
        .zip(text.lines())
        .map(|(number, line)| (number, line.split('#').next().unwrap_or_default()));
    let mut lines = lines.filter(|(_, line)| words(line).next().is_some());

    let (first, heading) = lines.next().ok_or_else(|| {
        FileError::at(path, 1, "the file is empty, and should start with the number of particles")
    })?;
    let count: usize = heading.trim_matches(is_gap).parse().map_err(|_| {
        FileError::at(
            path,
            first,
            format!(
                "the number of particles should be a whole number, but is {:?}",
                shorten(heading)
            ),
        )
    })?;
    let (mut vectors, mut last) = (Vec::new(), first);
    for (number, line) in lines {
        if vectors.len() / 2 == count {
            return Err(FileError::at(
                path,
                number,
                format!("there are more particles than the {count} that line {first} gives"),
            ));
        }
        let what = ["position", "velocity"][vectors.len() % 2];
        vectors.push(
            vector(line)
                .map_err(|cause| FileError::at(path, number, format!("a {what} {cause}")))?,
        );
        last = number;
    }
    if vectors.len() / 2 < count {
        let cause = format!(
            "the file ends after {} of the {count} particles that line {first} gives",
            vectors.len() / 2
        );
        return Err(FileError::at(path, last, cause));
    }
    Ok(vectors.as_chunks().0.to_vec())
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == ','
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_gap).filter(|word| !word.is_empty())
}

/// Numbers are parsed directly as `f32`, since going through `f64` would round some of them twice.
fn vector(line: &str) -> Result<Vec3, String> {
    let number = |word: &str| {
        let finite = word.parse().ok().filter(|number: &f32| number.is_finite());
        finite.ok_or_else(|| format!("should be three numbers, but has {:?}", shorten(word)))
    };
    match words(line).map(number).collect::<Result<Vec<_>, _>>()?[..] {
        [x, y, z] => Ok(Vec3::new(x, y, z)),
        ref other if other.len() > 3 && line.contains(',') => Err(format!(
            "should be three numbers, but has {}: if it has a decimal comma, write a point instead",
            other.len()
        )),
        ref other => Err(format!("should be three numbers, but has {}", other.len())),
    }
}
