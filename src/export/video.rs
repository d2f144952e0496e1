//! Streams pictures into `ffmpeg`, which writes an MP4.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use image::RgbaImage;

/// Most players need even sides and 4:2:0, and take colour to be BT.709.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";

/// The encoders of H.264, which every browser plays, best first, with their options of quality.
/// Those that have no constant quality are given a generous rate. Left to choose, an ffmpeg with
/// no x264 writes MPEG-4 Part 2, which browsers do not play.
const ENCODERS: [(&str, Option<&str>); 4] = [
    ("libx264", Some("-crf 18")),
    ("libopenh264", None),
    ("h264_videotoolbox", None),
    ("h264_mf", None),
];
const BITS_PER_PIXEL: f64 = 0.5;

pub struct Encoder {
    ffmpeg: Child,
    stderr: File,
}

fn ffmpeg() -> Command {
    let command = Command::new("ffmpeg");
    // Windows would open a console for it, when the editor has none.
    #[cfg(windows)]
    let command = {
        use std::os::windows::process::CommandExt;
        let mut command = command;
        command.creation_flags(windows_sys::Win32::System::Threading::CREATE_NO_WINDOW);
        command
    };
    command
}

/// The options that choose the best encoder of those that ffmpeg has.
fn codec_options(pixels_per_second: f64) -> io::Result<String> {
    let listing = ffmpeg().args(["-hide_banner", "-encoders"]).output().map_err(|error| {
        io::Error::other(format!(
            "an MP4 needs ffmpeg, which could not be run ({error}). Install it, or export a GIF or PNG frames"
        ))
    })?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let has = |name| listing.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
    let (name, quality) = ENCODERS.into_iter().find(|(name, _)| has(*name)).ok_or_else(|| {
        io::Error::other(format!(
            "this ffmpeg has no H.264 encoder ({}), and browsers need H.264. Install one that has, or export a GIF or PNG frames",
            ENCODERS.map(|(name, _)| name).join(", ")
        ))
    })?;
    let rate = format!("-b:v {:.0}", (BITS_PER_PIXEL * pixels_per_second).clamp(2e5, 2e8));
    Ok(format!("-c:v {name} {}", quality.unwrap_or(&rate)))
}

impl Encoder {
    pub fn new(path: &Path, [width, height]: [u32; 2], fps: f64) -> io::Result<Self> {
        let codec = codec_options(f64::from(width * height) * fps)?;
        // The prefix keeps any name from being read as an option or as a protocol.
        let (stderr, mut target) = (tempfile::tempfile()?, OsString::from("file:"));
        target.push(path);
        let input = format!(
            "-loglevel error -y -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {fps} -i -"
        );
        let output = format!("-vf {FILTERS} -colorspace bt709 {codec} -movflags +faststart -f mp4");
        let ffmpeg = ffmpeg()
            .args(input.split(' ').chain(output.split(' ')))
            .arg(target)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(stderr.try_clone()?)
            .spawn()?;
        Ok(Self { ffmpeg, stderr })
    }

    pub fn add(&mut self, picture: &RgbaImage) -> io::Result<()> {
        let written = self.ffmpeg.stdin.iter_mut().try_for_each(|pipe| pipe.write_all(picture));
        // If the pipe broke, report ffmpeg's own error, which says more.
        written.or_else(|error| self.finish().and(Err(error)))
    }

    pub fn finish(&mut self) -> io::Result<()> {
        if self.ffmpeg.wait()?.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut said))?;
        Err(io::Error::other(format!("ffmpeg failed: {}", String::from_utf8_lossy(&said).trim())))
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        self.ffmpeg.kill().and_then(|()| self.ffmpeg.wait()).ok();
    }
}
