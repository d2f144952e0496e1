//! Reads textures, and reads one again when its file changes.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, Limits, RgbaImage};

use crate::files::FileError;

/// A larger picture is scaled down to this many pixels a side.
const MAX_SIDE: u32 = 4096;

type Texture = Result<Arc<RgbaImage>, FileError>;

/// The texture cache. Errors are cached too, since every rendered frame asks again.
static TEXTURES: Mutex<BTreeMap<PathBuf, (Option<SystemTime>, Texture)>> =
    Mutex::new(BTreeMap::new());

pub fn texture(path: &Path) -> Texture {
    let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
    let mut cache = TEXTURES.lock().unwrap_or_else(PoisonError::into_inner);
    if cache.get(path).is_none_or(|(then, _)| *then != modified) {
        cache.insert(path.into(), (modified, read(path)));
    }
    cache[path].1.clone()
}

fn read(path: &Path) -> Texture {
    let mut picture = upright(&super::bytes(path)?).map_err(|error| FileError::new(path, error))?;
    if picture.width().max(picture.height()) > MAX_SIDE {
        picture = picture.resize(MAX_SIDE, MAX_SIDE, FilterType::Triangle);
    }
    Ok(Arc::new(picture.into_rgba8()))
}

/// Decodes a picture, and turns it as its EXIF orientation says.
fn upright(bytes: &[u8]) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}
