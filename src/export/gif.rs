//! Writes a GIF with one palette, in which each frame holds only the pixels that changed.

use std::io::Write;

use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};
use image::{Pixel, RgbaImage};
use quantette::PaletteSize;
use quantette::deps::palette::Srgb;
use quantette::kmeans::{Kmeans, KmeansOptions};
use quantette::wu::{BinnerU8x3, WuU8x3};

/// The transparent palette index, which leaves a pixel as it was in the previous frame.
const UNCHANGED: u8 = 255;

/// Pixels of each sample frame that the palette is chosen from.
const SAMPLES: usize = 60_000;

/// Ordered dithering depends on nothing but a pixel's place and colour, so still areas stay still.
const BAYER: [[i16; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

/// Pixels sampled from the animation, from which its palette is chosen.
#[derive(Default)]
pub struct PaletteSamples(Vec<Srgb<u8>>);

impl PaletteSamples {
    pub fn add(&mut self, picture: &RgbaImage) {
        // An odd stride does not fall on the same columns in every row.
        let pixels = picture.pixels().step_by((picture.pixels().len() / SAMPLES) | 1);
        self.0.extend(pixels.map(|pixel| Srgb::from(pixel.to_rgb().0)));
    }

    /// Wu's quantiser, refined by k-means. It works in sRGB, as the matching of pixels does. Fine
    /// bins keep dark gradients from banding.
    fn palette(&self) -> Vec<[u8; 3]> {
        let palette = WuU8x3::run_slice(&self.0, BinnerU8x3::<64, 64, 64>::new())
            .map(|boxes| boxes.palette(PaletteSize::from_u8_clamped(UNCHANGED)))
            .and_then(|start| Kmeans::run_slice(&self.0, start, KmeansOptions::new()))
            .expect("the samples are few, and never none")
            .into_palette();
        palette.iter().map(|&colour| colour.into()).collect()
    }
}

pub struct Writer<W: Write> {
    encoder: Encoder<W>,
    palette: Vec<[u8; 3]>,
    /// For each of the 2²⁴ colours, its nearest entry, or `UNCHANGED` until it is first met.
    nearest: Vec<u8>,
    /// The entry that each pixel shows now.
    shown: Vec<u8>,
    fps: f64,
    frames: u32,
}

impl<W: Write> Writer<W> {
    pub fn new(
        file: W,
        [width, height]: [u32; 2],
        fps: f64,
        colours: &PaletteSamples,
    ) -> Result<Self, EncodingError> {
        let palette = colours.palette();
        let mut table = palette.clone();
        table.resize(256, [0; 3]);
        let mut encoder = Encoder::new(file, width as u16, height as u16, table.as_flattened())?;
        encoder.set_repeat(Repeat::Infinite)?;
        Ok(Self {
            encoder,
            palette,
            nearest: vec![UNCHANGED; 1 << 24],
            shown: vec![UNCHANGED; (width * height) as usize],
            fps,
            frames: 0,
        })
    }

    fn nearest(&mut self, colour: [u8; 3]) -> u8 {
        let entry =
            &mut self.nearest[u32::from_be_bytes([0, colour[0], colour[1], colour[2]]) as usize];
        if *entry == UNCHANGED {
            *entry = (0..=u8::MAX)
                .zip(&self.palette)
                .min_by_key(|(_, other)| distance(colour, **other))
                .map_or(0, |(index, _)| index);
        }
        *entry
    }

    /// The palette index for a pixel. The dither's amplitude grows with the colour's distance from
    /// the palette, so an exact match is not dithered.
    fn entry(&mut self, colour: [u8; 3], x: u32, y: u32) -> u8 {
        let plain = self.nearest(colour);
        let error = distance(colour, self.palette[usize::from(plain)]).isqrt().min(6) as i16;
        let offset = (2 * BAYER[y as usize % 4][x as usize % 4] - 15) * error / 20;
        self.nearest(colour.map(|value| (i16::from(value) + offset).clamp(0, 255) as u8))
    }

    pub fn add(&mut self, picture: &RgbaImage) -> Result<(), EncodingError> {
        let mut changes = Vec::with_capacity(self.shown.len());
        let (mut low, mut high) = ([u32::MAX; 2], [0; 2]);
        for (index, (x, y, pixel)) in picture.enumerate_pixels().enumerate() {
            let entry = self.entry(pixel.to_rgb().0, x, y);
            let changed = std::mem::replace(&mut self.shown[index], entry) != entry;
            changes.push(if changed { entry } else { UNCHANGED });
            if changed {
                (low, high) = ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]);
            }
        }
        // A frame in which nothing changed still takes its time, as one unchanged pixel.
        let [left, top] = [low[0].min(high[0]), low[1].min(high[1])];
        let rows =
            changes.chunks(picture.width() as usize).take(high[1] as usize + 1).skip(top as usize);
        let centiseconds = |frames: u32| (100.0 * f64::from(frames) / self.fps).round();
        let frame = Frame {
            // Rounding the running time, and not each delay, keeps the whole length right.
            delay: (centiseconds(self.frames + 1) - centiseconds(self.frames)) as u16,
            dispose: DisposalMethod::Keep,
            transparent: (self.frames > 0).then_some(UNCHANGED),
            left: left as u16,
            top: top as u16,
            width: (high[0] - left + 1) as u16,
            height: (high[1] - top + 1) as u16,
            buffer: rows.flat_map(|row| &row[left as usize..=high[0] as usize]).copied().collect(),
            ..Frame::default()
        };
        self.frames += 1;
        self.encoder.write_frame(&frame)
    }

    pub fn finish(self) -> Result<W, EncodingError> {
        self.encoder.into_inner()
    }
}

/// The squared distance between two colours.
fn distance(a: [u8; 3], b: [u8; 3]) -> u32 {
    a.into_iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}
