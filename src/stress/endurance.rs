//! Long runs, and long random sequences of edits.

use std::sync::Arc;

use glam::Vec3;

use super::{below, build_draw_list, everything, pick, short_or_long};
use crate::scene::{Document, Edit, Grip, Identity, Node, Scene, Value, kinds};
use crate::sim::{Cpu, Random};
use crate::simulation::Simulation;
use crate::timeline::{Interaction, Run};

#[test]
fn every_built_in_scene_stays_finite_and_within_its_history_budget() {
    for name in Scene::built_in_names() {
        let (budget, scene) =
            (short_or_long(1, 64) << 20, Arc::new(Scene::built_in(name).unwrap()));
        let mut run = Run::new(scene.clone(), Cpu::new(true), budget);
        for step in 0..run.world.model.steps_in(short_or_long(0.5, 600.0)) {
            run.seek(step);
        }
        assert!(
            run.divergence.is_none()
                && crate::sim::measure(&run.world, Cpu::new(true)).total().is_finite()
                && run.bytes() <= budget,
            "{name}"
        );
    }
}

/// Sets a field of every source.
fn set_on_sources(scene: &mut Scene, field: &str, value: &str) {
    let names: Vec<_> =
        scene.active::<kinds::Source>().map(|(node, _)| node.name.clone()).collect();
    names.iter().for_each(|name| scene.set(name, field, value).unwrap());
}

/// Whether the peak count of particles in the second half of a run is over 10% above the first's.
///
/// A steady source levels off at rate × lifetime after one lifetime, whatever its rate. So the
/// short form lowers the rates to be cheap, and each half still outlasts the longest lifetime.
fn keeps_growing(mut scene: Scene) -> bool {
    if short_or_long(true, false) {
        set_on_sources(&mut scene, "rate", "20");
    }
    let (seconds, mut peaks) = (short_or_long(30.0, 600.0), [0; 2]);
    let mut simulation = Simulation::new(&scene).unwrap();
    while simulation.time() < seconds {
        simulation.step().unwrap();
        let peak = &mut peaks[usize::from(simulation.time() > seconds / 2.0)];
        *peak = simulation.particles().count().max(*peak);
    }
    println!("at most {peaks:?} particles in each half");
    assert!(peaks[0] > 0);
    peaks[1] > peaks[0] + peaks[0] / 10
}

#[test]
fn every_built_in_scene_with_a_source_stops_growing() {
    for name in Scene::built_in_names() {
        let scene = Scene::built_in(name).unwrap();
        if scene.active::<kinds::Source>().next().is_some() {
            print!("{name}: ");
            assert!(!keeps_growing(scene), "{name}");
        }
    }
}

#[test]
fn a_scene_whose_particles_never_die_is_seen_to_keep_growing() {
    let mut scene = Scene::built_in("campfire").unwrap();
    set_on_sources(&mut scene, "lifetime", "0");
    assert!(keeps_growing(scene));
}

fn any_edit(scene: &Scene, random: &mut Random) -> Edit {
    let nodes: Vec<_> = scene.nodes().iter().collect();
    let (node, from) = (*pick(random, &nodes), pick(random, &nodes).id);
    let (field, factor) = (below(random, node.values.len()), 0.5 + random.unit() as f32);
    let set = |value| Edit::Set { node: node.id, field, value };
    match (below(random, 16), &node.values[field]) {
        (0, _) if scene.nodes().len() < 60 => Edit::Add(Node::new(
            &format!("node {}", below(random, 99)),
            pick::<&_>(random, &kinds::all().collect::<Vec<_>>()),
        )),
        (1, _) if scene.nodes().len() > 40 => Edit::Remove(from),
        (2, _) => Edit::Rename(from, format!("node {}", below(random, 99))),
        (3, _) => Edit::Mute(node.id, !node.muted),
        (4, _) => Edit::Disconnect { from, node: node.id, field },
        (5, _) => Edit::Place(from, glam::Vec2::splat(factor)),
        (8.., Value::Number(number)) => set(Value::Number(number * factor + 0.01)),
        (8.., Value::Vector(vector)) => set(Value::Vector(*vector * factor + 0.01)),
        (8.., Value::Count(_)) => set(Value::Count(below(random, 6) as u32)),
        (8.., Value::Flag(flag)) => set(Value::Flag(!flag)),
        (8.., Value::Choice(_)) => set(Value::Choice(below(random, 2))),
        _ => Edit::Connect { from, node: node.id, field },
    }
}

#[test]
fn any_edits_grabs_seeks_undos_and_saves_make_a_take_that_replays() {
    let (mut document, mut random, mut interaction) =
        (Document::new(everything()), Random::of(&[3]), Interaction::default());
    let (mut run, folder) =
        (Run::new(document.scene().clone(), Cpu::new(true), 4 << 20), tempfile::tempdir().unwrap());
    let (path, count) = (folder.path().join("take.ron"), short_or_long(400, 10_000));
    // An edit of a signal cuts the log back, so the last take need not be the longest.
    let mut entries = 0;
    for done in 1..=count {
        let target = Vec3::from_array([(); 3].map(|()| 2.0 * random.unit() as f32));
        match below(&mut random, 20) {
            0..=7 => drop(document.apply(any_edit(document.scene(), &mut random))),
            8 => document.undo(),
            9 => document.redo(),
            10 | 11 => {
                let node = pick(&mut random, &Vec::from_iter(document.scene().nodes().iter())).id;
                let node = run
                    .world
                    .model
                    .groups
                    .get(below(&mut random, 8))
                    .map_or(node, |group| group.recipe.node().id);
                interaction.grip = Some(Grip {
                    offset: glam::Vec3::ZERO,
                    particle: Identity { node, birth: below(&mut random, 5) as u64 },
                    target,
                });
            }
            12 => interaction.lure = Some(target),
            13 => {
                interaction = Interaction { is_dragging: target.x < 1.0, ..Interaction::default() }
            }
            14 => run.is_paused ^= true,
            15 => document.scene().save(&path).unwrap(),
            _ => run.seek(run.world.step + below(&mut random, 12) as i64 - 4),
        }
        document.end_gesture();
        if let Some(playhead) = run.act(document.scene(), interaction) {
            run.seek(playhead);
        }
        if done % (count / 10) == 0 {
            run.seek(run.world.step);
            build_draw_list(document.scene(), &run.instant());
            run.take(document.scene()).save(&path).unwrap();
            let take = Scene::open(&path).unwrap().0;
            let mut replay = Simulation::new(&take).unwrap();
            (0..run.world.step).for_each(|_| replay.step().unwrap());
            assert_eq!(replay.hash(), run.world.hash(), "after {done} actions");
            entries = entries.max(run.script.log.len() as i64);
        }
    }
    let steps = run.world.step;
    assert!(steps > count / 20 && entries > count / 20, "{steps} steps, {entries} entries");
}
