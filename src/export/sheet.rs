//! A sprite sheet: the frames in rows, and a JSON file of their places in the layout of Aseprite and
//! TexturePacker, which game engines read.

use std::io;
use std::path::Path;

use image::RgbaImage;
use serde_json::{Value, json};

/// The longest side of a texture that graphics cards take, in pixels.
const MAX_SIDE: u64 = 16_384;

pub struct Sheet {
    pub picture: RgbaImage,
    columns: u32,
    fps: f64,
    frames: Vec<Value>,
}

impl Sheet {
    pub fn new(size: [u32; 2], fps: f64, frames: u64) -> io::Result<Self> {
        let [across, down] = Self::size(size, frames)?;
        Ok(Self {
            picture: RgbaImage::new(across, down),
            columns: across / size[0],
            fps,
            frames: Vec::new(),
        })
    }

    /// In pixels, for frames of this size. It is as near to a square as it can be.
    pub fn size([width, height]: [u32; 2], frames: u64) -> io::Result<[u32; 2]> {
        let columns = ((frames as f64 * f64::from(height) / f64::from(width)).sqrt().ceil() as u64)
            .min(frames);
        let [across, down] =
            [columns * u64::from(width), frames.div_ceil(columns) * u64::from(height)];
        if across.max(down) > MAX_SIDE {
            return Err(io::Error::other(format!(
                "{frames} frames make a sheet of {across}x{down} pixels, and the limit is {MAX_SIDE}: use fewer or smaller frames"
            )));
        }
        Ok([across as u32, down as u32])
    }

    pub fn add(&mut self, frame: &RgbaImage) {
        let (number, (w, h)) = (self.frames.len() as u32, frame.dimensions());
        let (x, y) = (number % self.columns * w, number / self.columns * h);
        image::imageops::replace(&mut self.picture, frame, x.into(), y.into());
        self.frames.push(json!({
            "filename": number.to_string(),
            "frame": {"x": x, "y": y, "w": w, "h": h},
            "rotated": false,
            "trimmed": false,
            "spriteSourceSize": {"x": 0, "y": 0, "w": w, "h": h},
            "sourceSize": {"w": w, "h": h},
            "duration": (1000.0 / self.fps).round() as u64,
        }));
    }

    /// `path` is that of its picture.
    pub fn description(&self, path: &Path) -> Value {
        let meta = json!({
            "app": "motes",
            "image": path.file_name().unwrap_or_default().to_string_lossy(),
            "format": "RGBA8888",
            "size": {"w": self.picture.width(), "h": self.picture.height()},
            "scale": "1",
            "frameRate": self.fps,
        });
        json!({"frames": self.frames, "meta": meta})
    }
}
