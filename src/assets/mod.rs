//! Reads meshes, textures and files of particles.

mod course;
mod gltf;
mod obj;
mod particles;
mod polygons;
mod sequence;
mod stl;
#[cfg(feature = "app")]
mod texture;
mod words;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use twox_hash::XxHash3_64;

use crate::files::{self, FileError};
use crate::geometry::Mesh;
pub use particles::particles;
pub use sequence::{SequenceFrame, file_of_frame, sequence_frame, series};
#[cfg(feature = "app")]
pub use texture::texture;
pub use words::Words;

/// A path that starts with this names a file of `assets/`, which is part of the program.
pub const BUILT_IN: &str = "motes:";
pub const MESH_EXTENSIONS: &[&str] = &["obj", "off", "ray", "stl", "gltf", "glb"];

pub const TEXTURE_EXTENSIONS: &[&str] = &["png", "jpg", "jpeg", "bmp", "ppm"];

static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// Meshes by the hash of their file, for as long as something uses them.
static MESHES: Mutex<BTreeMap<u64, Weak<Mesh>>> = Mutex::new(BTreeMap::new());

fn bytes(path: &Path) -> Result<Cow<'static, [u8]>, FileError> {
    let Some(name) = path.to_str().and_then(|path| path.strip_prefix(BUILT_IN)) else {
        return files::read_bytes(path).map(Cow::Owned);
    };
    let file = EMBEDDED.iter().find(|file| file.0 == name);
    file.map(|file| Cow::Borrowed(file.1)).ok_or_else(|| FileError::new(path, "is not built in"))
}

/// A hash of a file, if it can be read.
pub fn digest(path: &Path) -> Option<u64> {
    bytes(path).ok().map(|bytes| XxHash3_64::oneshot(&bytes))
}

/// Reads a mesh, in the format that its extension names.
pub fn mesh(path: &Path) -> Result<Arc<Mesh>, FileError> {
    let (bytes, extension) = (bytes(path)?, files::extension(path));
    // A `.gltf` file may keep its buffers in files beside it, so its path is part of the cache key.
    let kind = if extension == "gltf" {
        path.as_os_str().as_encoded_bytes()
    } else {
        extension.as_bytes()
    };
    let key = XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(kind), &bytes);
    let cache = || MESHES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(mesh) = cache().get(&key).and_then(Weak::upgrade) {
        return Ok(mesh);
    }
    let polygons = match extension.as_str() {
        "obj" => obj::read(path, &files::decode(&bytes)),
        "off" => course::read_off(path, &files::decode(&bytes)),
        "ray" => course::read_ray(path, &files::decode(&bytes)),
        "stl" => stl::read(path, &bytes),
        "gltf" | "glb" => gltf::read(path, &bytes).map_err(|cause| FileError::new(path, cause)),
        _ => {
            let known = MESH_EXTENSIONS.join(", .");
            Err(FileError::new(path, format!("is not a mesh: the name must end in .{known}")))
        }
    }?;
    let mesh = Arc::new(polygons.into_mesh().map_err(|cause| FileError::new(path, cause))?);
    let mut cache = cache();
    cache.retain(|_, mesh| mesh.strong_count() > 0);
    cache.insert(key, Arc::downgrade(&mesh));
    Ok(mesh)
}

#[cfg(test)]
mod tests;
