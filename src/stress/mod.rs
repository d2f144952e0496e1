//! Stress and fuzz tests of the whole library: extreme values, damaged files and long runs.
//!
//! Each is seeded and short. With `MOTES_STRESS=long` in the environment it takes its long form.

mod endurance;
mod extremes;
mod fuzz;

use crate::render::{DrawList, Shown, View};
use crate::scene::Scene;
use crate::sim::Random;
use crate::timeline::Instant;

/// Every kind of node, with few particles.
const EVERYTHING: &str = include_str!("../../tests/frozen/v1/scene.ron");

fn everything() -> Scene {
    Scene::from_ron(EVERYTHING, "a.ron").unwrap()
}

fn short_or_long<T>(short: T, long: T) -> T {
    if std::env::var("MOTES_STRESS").is_ok_and(|form| form == "long") { long } else { short }
}

fn below(random: &mut Random, count: usize) -> usize {
    (random.unit() * count as f64) as usize
}

fn pick<'a, T>(random: &mut Random, items: &'a [T]) -> &'a T {
    &items[below(random, items.len())]
}

/// Runs the part of rendering that needs no OpenGL.
fn build_draw_list(scene: &Scene, instant: &Instant) {
    let view = View::of_camera(scene, None, instant).unwrap_or_default().framing(scene, instant);
    DrawList::new(scene, instant, None, view, Shown { edges: true, ..Shown::default() });
}
