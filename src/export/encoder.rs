//! Encodes frames one by one, in the format that the file's extension names.

use std::io;
use std::path::Path;

use image::buffer::ConvertBuffer;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{RgbImage, RgbaImage};

use super::{gif, video};
use crate::files::{self, Draft, FileError, Pattern};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Gif,
    Mp4,
    Png,
    Jpeg,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, FileError> {
        Ok(match files::extension(path).as_str() {
            "gif" => Self::Gif,
            "mp4" => Self::Mp4,
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            _ => {
                return Err(files::write_error(
                    path,
                    "the name must end in .gif, .mp4, .png or .jpg",
                ));
            }
        })
    }
}

enum Writer {
    Gif(gif::Writer<Draft>),
    /// The encoder comes first, so that it has stopped by the time that the draft is removed.
    Video(video::Encoder, Draft),
    /// One image file per frame. It holds the next frame's number.
    Stills(u64),
}

pub struct Encoder<'a> {
    path: &'a Path,
    writer: Writer,
}

impl<'a> Encoder<'a> {
    /// Only a GIF uses `colours`, to choose its palette.
    pub fn new(
        path: &'a Path,
        size: [u32; 2],
        fps: f64,
        colours: &gif::PaletteSamples,
    ) -> Result<Self, FileError> {
        let writer = match Format::of(path)? {
            Format::Gif => gif::Writer::new(Draft::new(path)?, size, fps, colours)
                .map(Writer::Gif)
                .map_err(io::Error::other),
            Format::Mp4 => {
                let draft = Draft::new(path)?;
                video::Encoder::new(draft.path(), size, fps)
                    .map(|encoder| Writer::Video(encoder, draft))
            }
            Format::Png | Format::Jpeg => Ok(Writer::Stills(0)),
        };
        Ok(Self { path, writer: writer.map_err(|error| files::write_error(path, error))? })
    }

    pub fn add(&mut self, picture: &RgbaImage) -> Result<(), FileError> {
        let added = match &mut self.writer {
            Writer::Gif(writer) => writer.add(picture).map_err(io::Error::other),
            Writer::Video(encoder, _) => encoder.add(picture),
            Writer::Stills(number) => {
                *number += 1;
                return write_still(
                    &Pattern::find(self.path)
                        .map_or(self.path.into(), |pattern| pattern.path(*number - 1)),
                    picture,
                );
            }
        };
        added.map_err(|error| files::write_error(self.path, error))
    }

    pub fn finish(self) -> Result<(), FileError> {
        let draft = match self.writer {
            Writer::Gif(writer) => writer.finish().map_err(io::Error::other),
            Writer::Video(mut encoder, draft) => encoder.finish().map(|()| draft),
            Writer::Stills(_) => return Ok(()),
        };
        draft.map_err(|error| files::write_error(self.path, error))?.commit()
    }
}

/// A PNG has an alpha channel only if the picture needs one.
pub fn write_still(path: &Path, picture: &RgbaImage) -> Result<(), FileError> {
    let (format, opaque) = (Format::of(path)?, || -> RgbImage { picture.convert() });
    files::write_whole(path, |file| {
        let written = match format {
            Format::Jpeg => opaque().write_with_encoder(JpegEncoder::new_with_quality(file, 92)),
            _ if picture.pixels().all(|pixel| pixel[3] == u8::MAX) => {
                opaque().write_with_encoder(PngEncoder::new(file))
            }
            _ => picture.write_with_encoder(PngEncoder::new(file)),
        };
        written.map_err(io::Error::other)
    })
}
