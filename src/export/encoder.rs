//! Encodes frames one by one, in the format that the file's extension names.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use image::buffer::ConvertBuffer;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{RgbImage, RgbaImage};

use super::sheet::Sheet;
use super::{gif, video};
use crate::files::{self, Draft, FileError, Pattern};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Gif,
    Mp4,
    Png,
    Jpeg,
    /// An animated PNG.
    Apng,
    /// One PNG of all the frames.
    Sheet,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, FileError> {
        Ok(match files::extension(path).as_str() {
            "gif" => Self::Gif,
            "mp4" => Self::Mp4,
            "png" => Self::Png,
            "apng" => Self::Apng,
            "jpg" | "jpeg" => Self::Jpeg,
            _ => {
                return Err(files::write_error(
                    path,
                    "the name must end in .gif, .mp4, .png, .apng or .jpg",
                ));
            }
        })
    }

    pub fn has_alpha(self) -> bool {
        matches!(self, Self::Png | Self::Apng | Self::Sheet)
    }
}

enum Writer {
    Gif(gif::Writer<Draft>),
    /// The encoder comes first, so that it has stopped by the time that the draft is removed.
    Video(video::Encoder, Draft),
    /// The writer has a handle of its own to the draft.
    Apng(png::Writer<BufWriter<File>>, Draft),
    /// With the draft of its description.
    Sheet(Sheet, Draft),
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
        format: Format,
        size: [u32; 2],
        (fps, frames): (f64, u64),
        colours: &gif::PaletteSamples,
    ) -> Result<Self, FileError> {
        let writer = match format {
            Format::Gif => gif::Writer::new(Draft::new(path)?, size, fps, colours)
                .map(Writer::Gif)
                .map_err(io::Error::other),
            Format::Mp4 => {
                let draft = Draft::new(path)?;
                video::Encoder::new(draft.path(), size, fps)
                    .map(|encoder| Writer::Video(encoder, draft))
            }
            Format::Apng => {
                let draft = Draft::new(path)?;
                animated_png(draft.path(), size, fps, frames)
                    .map(|writer| Writer::Apng(writer, draft))
            }
            Format::Sheet => {
                let draft = Draft::new(&path.with_extension("json"))?;
                Sheet::new(size, fps, frames).map(|sheet| Writer::Sheet(sheet, draft))
            }
            Format::Png | Format::Jpeg => Ok(Writer::Stills(0)),
        };
        Ok(Self { path, writer: writer.map_err(|error| files::write_error(path, error))? })
    }

    pub fn add(&mut self, picture: &RgbaImage) -> Result<(), FileError> {
        let added = match &mut self.writer {
            Writer::Gif(writer) => writer.add(picture).map_err(io::Error::other),
            Writer::Video(encoder, _) => encoder.add(picture),
            Writer::Apng(writer, _) => writer.write_image_data(picture).map_err(io::Error::other),
            Writer::Sheet(sheet, _) => {
                sheet.add(picture);
                Ok(())
            }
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

    /// Returns the file that is still to be committed, if there is one.
    pub fn finish(self) -> Result<Option<Draft>, FileError> {
        let draft = match self.writer {
            Writer::Gif(writer) => writer.finish().map_err(io::Error::other),
            Writer::Video(mut encoder, draft) => encoder.finish().map(|()| draft),
            Writer::Apng(writer, draft) => {
                writer.finish().map(|()| draft).map_err(io::Error::other)
            }
            Writer::Sheet(sheet, mut draft) => {
                write_still(self.path, &sheet.picture)?;
                serde_json::to_writer_pretty(&mut draft, &sheet.description(self.path))
                    .map(|()| draft)
                    .map_err(io::Error::other)
            }
            Writer::Stills(_) => return Ok(None),
        };
        draft.map(Some).map_err(|error| files::write_error(self.path, error))
    }
}

fn animated_png(
    path: &Path,
    [width, height]: [u32; 2],
    fps: f64,
    frames: u64,
) -> io::Result<png::Writer<BufWriter<File>>> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_animated(frames.try_into().map_err(io::Error::other)?, 0)?;
    // The delay is a fraction of two 16-bit numbers.
    let above = (f64::from(u16::MAX) / fps).min(f64::from(u16::MAX)) as u16;
    encoder.set_frame_delay(above, (f64::from(above) * fps).round() as u16)?;
    Ok(encoder.write_header()?)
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
