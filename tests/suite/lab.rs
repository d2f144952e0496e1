//! The test harness: builds a simulation or runs the program in one line, and checks the results.

use std::path::PathBuf;

use assert_cmd::Command;
use glam::Vec3;
use motes::{Scene, Simulation};
use tempfile::TempDir;

pub const G: f32 = 9.81;
pub const GRAVITY: &str = r#""gravity": Gravity(),"#;
pub const FLOOR: &str = r#""plane": Plane(), "floor": Obstacle(shape: "plane"),"#;

/// Settings for a coarse, the usual and a fine step.
pub const ANY_STEP: [&str; 3] = [r#"step: "1/15""#, r#"step: "1/60""#, r#"step: "1/240""#];

/// Settings that send loose particles down each of the two paths of contact.
pub const BOTH_PATHS: [&str; 2] = ["", "integrator: Verlet"];

pub fn scene_text(settings: &str, nodes: &str) -> String {
    format!("(version: 1, settings: ({settings}), nodes: {{{nodes}}})")
}

pub fn start(settings: &str, nodes: &str) -> Simulation {
    let simulation =
        Simulation::new(&Scene::from_ron(&scene_text(settings, nodes), "test.ron").unwrap())
            .unwrap();
    assert_eq!(simulation.warnings(), [""; 0]);
    simulation
}

/// A list called `p` that has one particle.
pub fn one(fields: &str) -> String {
    format!(r#""p": Particles(rows: [({fields})]),"#)
}

pub trait Lab {
    fn until(&mut self, seconds: f64) -> &mut Self;
    fn advance(&mut self, steps: u32) -> &mut Self;
    fn positions(&self) -> Vec<Vec3>;
    fn velocities(&self) -> Vec<Vec3>;
    fn positions_of(&self, node: &str) -> Vec<Vec3>;

    /// The position of the last particle.
    fn position(&self) -> Vec3 {
        *self.positions().last().unwrap()
    }

    fn velocity(&self) -> Vec3 {
        *self.velocities().last().unwrap()
    }
}

impl Lab for Simulation {
    fn until(&mut self, seconds: f64) -> &mut Self {
        while self.time() < seconds - 1e-9 {
            self.step().unwrap();
        }
        self
    }

    fn advance(&mut self, steps: u32) -> &mut Self {
        (0..steps).for_each(|_| self.step().unwrap());
        self
    }

    fn positions(&self) -> Vec<Vec3> {
        self.particles().map(|particle| particle.position.into()).collect()
    }

    fn velocities(&self) -> Vec<Vec3> {
        self.particles().map(|particle| particle.velocity.into()).collect()
    }

    fn positions_of(&self, node: &str) -> Vec<Vec3> {
        self.particles()
            .filter(|particle| particle.node == node)
            .map(|particle| particle.position.into())
            .collect()
    }
}

/// Asserts a relative error of at most `part`.
#[track_caller]
pub fn assert_within(actual: impl Into<f64>, expected: impl Into<f64>, part: f64) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!((actual - expected).abs() <= part * expected.abs(), "{actual} is not {expected}");
}

/// Asserts equality to within a millimetre, or 0.1% if that is more.
#[track_caller]
pub fn assert_near(actual: Vec3, [x, y, z]: [f32; 3]) {
    let expected = Vec3::new(x, y, z);
    assert!(
        actual.distance(expected) <= 1e-3 * expected.length().max(1.0),
        "{actual} is not {expected}"
    );
}

/// Asserts that the fraction `share` of random points passes `test`, to within four standard
/// deviations.
#[track_caller]
pub fn assert_share(points: &[Vec3], share: f64, test: impl Fn(Vec3) -> bool) {
    let (count, passed) =
        (points.len() as f64, points.iter().filter(|&&point| test(point)).count() as f64);
    let deviation = (count * share * (1.0 - share)).sqrt();
    assert!(
        count > 0.0 && (passed - count * share).abs() <= 4.0 * deviation,
        "{} is not {share}",
        passed / count
    );
}

/// A scratch folder, in which the program runs with no display.
pub struct Folder(TempDir, TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Where the editor keeps its preferences, apart from the files.
    #[cfg(feature = "app")]
    pub fn data(&self) -> PathBuf {
        self.1.path().into()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_motes"));
        command
            .current_dir(&self.0)
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .args(arguments.split_whitespace());
        command
    }

    /// Checks the exit code, and gives standard output and standard error.
    #[track_caller]
    pub fn motes(&self, arguments: &str, code: i32) -> (String, String) {
        let output = self.command(arguments).assert().code(code).get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.motes(&format!("{arguments} --json"), 0).0).unwrap()
    }
}

/// The cube from -1 to 1, as twelve triangles.
pub const CUBE: &str =
    "v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1
f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 3 4 8 7\nf 2 3 7 6\nf 1 5 8 4\n";

/// A mesh node called `shape`, and the folder that its file is in.
pub fn mesh(obj: &str, options: &str) -> (String, Folder) {
    let folder = Folder::with(&[("mesh.obj", obj)]);
    (format!(r#""shape": Mesh(file: {:?}, {options}),"#, folder.path("mesh.obj")), folder)
}

/// The same cases in every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The columns of a CSV file, by name. An empty cell is NaN.
pub fn columns(text: &str) -> std::collections::BTreeMap<String, Vec<f64>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let column = |index| rows.iter().map(|row| row[index].parse().unwrap_or(f64::NAN)).collect();
    reader
        .headers()
        .unwrap()
        .iter()
        .enumerate()
        .map(|(index, name): (usize, _)| (name.into(), column(index)))
        .collect()
}
