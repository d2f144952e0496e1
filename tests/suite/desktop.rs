//! Drives the real editor on a virtual display, with a mouse, a keyboard and screenshots.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use image::RgbImage;

use crate::lab::Folder;

/// The window is 1280 by 720, in the top left corner of the display.
pub type Point = (i32, i32);

/// Long enough for the editor to draw a few frames in software.
const PAUSE: Duration = Duration::from_millis(350);

/// A program that is stopped when the test ends, however it ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Desktop {
    editor: Running,
    _server: Running,
    display: String,
}

#[track_caller]
pub fn wait_for(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        sleep(Duration::from_millis(100));
    }
}

impl Desktop {
    /// The editor finds neither a portal nor zenity, and so uses its own file dialog.
    pub fn open(folder: &Folder, arguments: &[&str]) -> Self {
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1280x720x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]);
        let mut server =
            Running(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let display = format!(
            ":{}",
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
        );
        let mut editor = Command::new(env!("CARGO_BIN_EXE_motes"));
        editor.args(arguments).current_dir(folder.path("")).env_clear();
        editor.envs([
            ("DISPLAY", &*display),
            ("PATH", "/nonexistent"),
            ("XDG_DATA_HOME", &folder.data().to_string_lossy()),
            ("WINIT_X11_SCALE_FACTOR", "1"),
        ]);
        let desktop = Self { editor: Running(editor.spawn().unwrap()), _server: server, display };
        wait_for("the window", || desktop.title().ends_with(" - motes"));
        // With no window manager, nothing else gives it the keyboard.
        desktop.act(&["search", "--onlyvisible", "--name", "motes", "windowfocus"]);
        desktop
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Vec<u8> {
        Command::new(program).args(arguments).env("DISPLAY", &self.display).output().unwrap().stdout
    }

    fn act(&self, arguments: &[&str]) {
        self.run("xdotool", arguments);
        sleep(PAUSE);
    }

    pub fn title(&self) -> String {
        String::from_utf8_lossy(
            &self.run("xdotool", &["search", "--onlyvisible", "--name", "motes", "getwindowname"]),
        )
        .trim()
        .into()
    }

    pub fn keys(&self, keys: &str) {
        keys.split(' ').for_each(|key| self.act(&["key", key]));
    }

    /// Replaces the text of the field that has the keyboard, and presses Enter.
    pub fn enter(&self, text: &str) {
        self.keys("ctrl+a");
        self.act(&["type", "--delay", "20", text]);
        self.keys("Return");
    }

    pub fn point(&self, (x, y): Point) {
        self.act(&["mousemove", &x.to_string(), &y.to_string()]);
    }

    pub fn click(&self, at: Point) {
        self.point(at);
        self.act(&["click", "1"]);
    }

    /// Drags in a few moves, and keeps the button down.
    pub fn pull(&self, from: Point, to: Point) {
        self.point(from);
        self.act(&["mousedown", "1"]);
        (1..=4).for_each(|step| {
            self.point((from.0 + (to.0 - from.0) * step / 4, from.1 + (to.1 - from.1) * step / 4))
        });
    }

    pub fn release(&self) {
        self.act(&["mouseup", "1"]);
    }

    pub fn look(&self) -> RgbImage {
        image::load_from_memory(
            &self.run("import", &["-silent", "-window", "root", "-depth", "8", "ppm:-"]),
        )
        .unwrap()
        .into_rgb8()
    }

    /// Waits for the file dialog, whose blinking cursor never lets the screen rest.
    pub fn file_dialog(&self) -> RgbImage {
        wait_for("the file dialog", || self.look()[(340, 190)] == image::Rgb([52, 57, 68]));
        sleep(PAUSE);
        self.look()
    }

    /// The screen, once the editor is idle. While a paused picture gathers its samples, the screen does
    /// not change.
    pub fn refined(&self) -> RgbImage {
        // Its user and system time, in hundredths of a second.
        let busy = || -> u64 {
            let stat =
                std::fs::read_to_string(format!("/proc/{}/stat", self.editor.0.id())).unwrap();
            stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
        };
        wait_for("the editor to be idle", || {
            let before = busy();
            sleep(2 * PAUSE);
            busy() - before < 8
        });
        self.still()
    }

    /// The screen, once it has stopped changing.
    pub fn still(&self) -> RgbImage {
        let mut last = self.look();
        wait_for("the window to rest", || {
            sleep(2 * PAUSE);
            std::mem::replace(&mut last, self.look()) == last
        });
        last
    }
}

/// Keeps a screenshot in `target/tmp/`, for a person to look at.
pub fn keep(name: &str, screen: RgbImage) -> RgbImage {
    screen.save(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"))).unwrap();
    screen
}
