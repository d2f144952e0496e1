//! The built-in scenes: the files of `scenes/`, which are part of the program.

use super::Scene;
use crate::files;

static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/scenes.rs"));

impl Scene {
    /// The names of the built-in scenes, in alphabetical order.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        EMBEDDED.iter().filter_map(|(file, _)| file.strip_suffix(".ron"))
    }

    /// The built-in scene with this name, if there is one.
    pub fn built_in(name: &str) -> Option<Self> {
        let (file, bytes) =
            EMBEDDED.iter().find(|(file, _)| file.strip_suffix(".ron") == Some(name))?;
        Some(Self::from_ron(&files::decode(bytes), file).expect("tests open every built-in scene"))
    }
}

/// Each built-in scene's name, and what it shows.
pub fn summaries() -> Vec<(&'static str, String)> {
    let summary = |name| Some((name, Scene::built_in(name)?.settings().about.to_string()));
    Scene::built_in_names().filter_map(summary).collect()
}
