//! The options that every command that simulates shares.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::export::DEFAULT_FPS;
use crate::scene::kinds::{Attraction, Integrator};
use crate::scene::{Declared, NodeId, Scene, Value, comma_hint, parse_interval};
use crate::sim::Cpu;

/// How to compute, which never changes the result.
#[derive(Args)]
pub struct Machine {
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Use no vector instructions
    #[arg(long)]
    no_simd: bool,
}

impl Machine {
    pub fn start(&self) -> Result<Cpu> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build_global()?;
        Ok(Cpu::new(!self.no_simd))
    }
}

#[derive(Args)]
pub struct Options {
    /// A .ron or .scn file, or the name of a built-in scene
    scene: PathBuf,
    /// Simulated time, rounded to whole steps [default: the scene's duration]
    #[arg(long, value_name = "T", value_parser = |text: &str| within(text, 0.0, 1e12))]
    seconds: Option<f64>,
    /// The step in seconds, as a decimal or a fraction such as 1/60
    #[arg(long, value_name = "H", value_parser = |text: &str| within(text, 1e-6, 1e6))]
    dt: Option<f64>,
    /// The method for particles and springs [default: the scene's own]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Integrator::ALL.map(Integrator::flag)))]
    pub integrator: Option<String>,
    /// The seed of all random numbers
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Turn on Newtonian attraction between particles, with the real G
    #[arg(long)]
    attraction: bool,
    /// Override one field, with the value in RON. May repeat
    #[arg(long, value_name = "NODE.FIELD=VALUE", value_parser = assignment)]
    set: Vec<[String; 3]>,
    /// Frames a second of an export. It never changes the step
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FPS, value_parser = |text: &str| within(text, 0.01, 1000.0))]
    pub fps: f64,
    #[command(flatten)]
    pub machine: Machine,
}

pub fn within(text: &str, least: f64, most: f64) -> Result<f64, String> {
    let number = parse_interval(text).ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("it must be a number from {least} to {most}{}", comma_hint(text)))
}

/// The node of this kind that an option names.
pub fn node_called<T: Declared>(scene: &Scene, name: &str) -> Result<NodeId> {
    let (node, kind) =
        (scene.named(name).filter(|node| node.is::<T>()), T::kind().name.to_lowercase());
    node.map(|node| node.id)
        .with_context(|| format!("--{kind}: the scene has no {kind} called `{name}`"))
}

pub fn assignment(text: &str) -> Result<[String; 3], &'static str> {
    let parts =
        text.split_once('=').and_then(|(name, value)| Some((name.rsplit_once('.')?, value)));
    let ((node, field), value) =
        parts.ok_or("it must have the form NODE.FIELD=VALUE, such as jet.rate=500")?;
    Ok([node, field, value].map(|part| part.trim().to_owned()))
}

impl Options {
    /// The scene with every option applied, and the seconds to run it for, in whole steps.
    pub fn scene(&self) -> Result<(Scene, f64)> {
        let (mut scene, warnings) = super::open(&self.scene)?;
        super::warn(warnings);
        if self.attraction && scene.active::<Attraction>().next().is_none() {
            scene.add("attraction", &Attraction::default())?;
        } else if scene.lacks_attraction() {
            eprintln!(
                "note: these particles are heavy enough to pull on each other: try --attraction"
            );
        }
        let settings = [
            ("step", self.dt.map(|step| step.to_string())),
            ("integrator", self.integrator.as_ref().map(|name| name.replace('-', ""))),
            ("seed", self.seed.map(|seed| seed.to_string())),
        ];
        for (field, value) in settings {
            value.map_or(Ok(()), |value| scene.set("settings", field, &value))?;
        }
        for [node, field, value] in &self.set {
            scene
                .set(node, field, value)
                .with_context(|| format!("--set {node}.{field}={value}"))?;
        }
        // Meshes and textures are read later, after the outputs have been checked.
        for value in scene.nodes().iter().flat_map(|node| &node.values) {
            if let Value::File(path) = value {
                crate::files::note_input(path);
            }
        }
        let settings = scene.settings();
        let steps = (self.seconds.unwrap_or(scene.duration()) / settings.step).round();
        Ok((scene, steps * settings.step))
    }
}
