//! Makes the end of an animation lead into its start.

use image::RgbaImage;

/// An animation of fewer frames is left as it is.
pub const SHORTEST: u64 = 8;

/// The most frames at each end that are tried as a cut.
const TRIED: u64 = 100;

/// Two frames are the same if they differ by less than this part of what neighbours do.
const SAME: f64 = 0.25;

/// The length of a cross-fade, in seconds of playback.
const FADE: f64 = 0.5;

/// The frames that are kept. The first `fade` of them are shown last, as those after the end fade into them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub first: u64,
    pub frames: u64,
    pub fade: u64,
}

impl Cut {
    pub fn whole(frames: u64) -> Self {
        Self { first: 0, frames, fade: 0 }
    }

    /// The frames where a loop may start, and those that may stand for its start again. Each range ends
    /// with one more, since a swing looks the same on its way back.
    pub fn candidates(frames: u64) -> [std::ops::RangeInclusive<u64>; 2] {
        let tried = (frames / 4).min(TRIED);
        [0..=tried, frames + 1 - tried..=frames + 1]
    }

    /// Takes a small picture of each of the [candidates](Self::candidates).
    pub fn best([starts, ends]: &[Vec<RgbaImage>; 2], frames: u64, fps: f64) -> Self {
        let neighbours =
            starts.windows(2).chain(ends.windows(2)).map(|pair| difference(&pair[0], &pair[1]));
        let usual = neighbours.sum::<f64>() / (starts.len() + ends.len() - 2) as f64;
        let mut cuts = Vec::new();
        for (first, start) in (0..).zip(starts.windows(2)) {
            for (again, end) in (*Self::candidates(frames)[1].start()..).zip(ends.windows(2)) {
                let mismatch = difference(&start[0], &end[0]).max(difference(&start[1], &end[1]));
                cuts.push((mismatch, Self { first, frames: again - first, fade: 0 }));
            }
        }
        let unseen = cuts
            .iter()
            .filter(|cut| cut.0 <= SAME * usual)
            .min_by_key(|cut| std::cmp::Reverse(cut.1.frames));
        unseen.map(|cut| cut.1).unwrap_or_else(|| {
            let least = cuts
                .iter()
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(Self::whole(frames), |cut| cut.1);
            Self { fade: ((FADE * fps) as u64).clamp(1, least.frames / 2), ..least }
        })
    }

    /// Gives `add` each frame of the loop. `picture` is asked for those of the run, in order.
    pub fn play<E>(
        self,
        mut picture: impl FnMut(u64) -> Result<RgbaImage, E>,
        mut add: impl FnMut(&RgbaImage) -> Result<(), E>,
    ) -> Result<(), E> {
        let (start, end) = (self.first + self.fade, self.first + self.frames);
        let opening = (self.first..start).map(&mut picture).collect::<Result<Vec<_>, _>>()?;
        (start..end).try_for_each(|frame| add(&picture(frame)?))?;
        for (frame, mut opening) in (0..).zip(opening) {
            fade(
                &mut opening,
                &picture(end + frame)?,
                (self.fade - frame) as f32 / (self.fade + 1) as f32,
            );
            add(&opening)?;
        }
        Ok(())
    }
}

/// The root of the summed squares, with each colour weighted by its alpha.
fn difference(a: &RgbaImage, b: &RgbaImage) -> f64 {
    let light = |pixel: &image::Rgba<u8>| {
        glam::Vec4::from(pixel.0.map(f32::from)).with_w(255.0) * f32::from(pixel[3])
    };
    a.pixels()
        .zip(b.pixels())
        .map(|(a, b)| f64::from(light(a).distance_squared(light(b))))
        .sum::<f64>()
        .sqrt()
}

/// Mixes this part of another picture into one.
fn fade(picture: &mut RgbaImage, other: &RgbaImage, part: f32) {
    for (own, other) in picture.pixels_mut().zip(other.pixels()) {
        let [a, b] = [*own, *other].map(|pixel| glam::Vec4::from(pixel.0.map(f32::from)));
        let alpha = a.w + (b.w - a.w) * part;
        own.0 = a
            .lerp(b, b.w * part / alpha.max(1e-9))
            .with_w(alpha)
            .to_array()
            .map(|value| value.round() as u8);
    }
}
