//! `motes info`: checks a scene and summarises it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::scene::kinds::{Light, Obstacle, Sink, Source};
use crate::sim::World;
use crate::timeline::Script;

#[derive(Args)]
pub struct Info {
    /// A .ron or .scn file, or the name of a built-in scene
    scene: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn execute(self) -> Result<()> {
        let (scene, mut warnings) = super::open(&self.scene)?;
        let world = World::new(Script::new(Arc::new(scene)).start);
        let model = &world.model;
        warnings.extend(model.warnings());
        #[cfg(feature = "app")]
        warnings.extend(
            model.scene.nodes().iter().filter_map(|node| crate::render::asset_problem(node)),
        );
        let mut summary = json!({
            "nodes": model.scene.nodes().len(),
            "particles": world.alive(),
            "springs": model.springs.iter().map(|springs| springs.links.len()).sum::<usize>(),
            "sources": model.count::<Source>(),
            "sinks": model.count::<Sink>(),
            "obstacles": model.count::<Obstacle>(),
            "lights": model.count::<Light>(),
            "dt": model.settings.step,
            "stable_dt": crate::sim::stable_step(&world).map(|(seconds, _)| seconds),
        });
        if self.json {
            summary["warnings"] = json!(warnings);
        }
        super::warn(warnings);
        super::report(&summary, self.json)
    }
}
