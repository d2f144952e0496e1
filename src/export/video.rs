//! Streams pictures into `ffmpeg`, which writes an MP4.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use image::RgbaImage;

/// Most players need even sides and 4:2:0, and take colour to be BT.709.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";

pub struct Encoder {
    ffmpeg: Child,
    stderr: File,
}

impl Encoder {
    pub fn new(path: &Path, [width, height]: [u32; 2], fps: f64) -> io::Result<Self> {
        // The prefix keeps any name from being read as an option or as a protocol.
        let (stderr, mut target) = (tempfile::tempfile()?, OsString::from("file:"));
        target.push(path);
        let input = format!(
            "-loglevel error -y -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {fps} -i -"
        );
        let output = format!("-vf {FILTERS} -colorspace bt709 -crf 18 -movflags +faststart -f mp4");
        let mut command = Command::new("ffmpeg");
        command.args(input.split(' ').chain(output.split(' '))).arg(target);
        match command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(stderr.try_clone()?)
            .spawn()
        {
            Ok(ffmpeg) => Ok(Self { ffmpeg, stderr }),
            Err(error) => Err(io::Error::other(format!(
                "an MP4 needs ffmpeg, which could not be run ({error}). Install it, or export a GIF or PNG frames"
            ))),
        }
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
