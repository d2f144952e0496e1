//! Seeking, replay, and what edits do to a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use glam::{Vec3, vec3};

use super::run::{Interaction, Run};
use super::worker::{Command, Player};
use crate::interrupt::Interrupt;
use crate::scene::Scene;
use crate::sim::{Cpu, Grip, Identity, Random};
use crate::simulation::Simulation;

const AMPLE: usize = 1 << 30;
const TINY: usize = 100_000;

fn scene(nodes: &str) -> Arc<Scene> {
    Arc::new(Scene::from_ron(&format!("(version: 1, nodes: {{{nodes}}})"), "a.ron").unwrap())
}

fn edited(scene: &Scene, node: &str, field: &str, value: &str) -> Arc<Scene> {
    let mut scene = scene.clone();
    scene.set(node, field, value).unwrap();
    Arc::new(scene)
}

fn run(scene: &Arc<Scene>, budget: usize) -> Run {
    Run::new(scene.clone(), Cpu::new(true), budget)
}

fn grip(scene: &Scene, node: &str, birth: u64, target: Vec3) -> Interaction {
    let particle = Identity { node: scene.named(node).unwrap().id, birth };
    Interaction {
        grip: Some(Grip { particle, target, offset: Vec3::ZERO }),
        ..Interaction::default()
    }
}

fn playground() -> Arc<Scene> {
    scene(
        r#""nozzle": Circle(), "jet": Source(shape: "nozzle", look: "look", lifetime: 1), "look": Look(), "gravity": Gravity(),
        "spin": Frame(translate: (0, 0.5, 0), spin: (0, 0, 90)), "box": Box(size: (1, 0.1, 1)), "paddle": Obstacle(shape: "box", frame: "spin"),
        "cloth": Cloth(columns: 6, rows: 6), "pin": Pin(target: "cloth")"#,
    )
}

/// Goes to random steps, and then to 600.
fn scrub(run: &mut Run) -> u64 {
    let mut random = Random::of(&[7]);
    for _ in 0..25 {
        run.seek((random.unit() * 700.0) as i64);
        assert!(run.history.bytes() <= run.history.budget());
    }
    run.seek(600);
    run.world.hash()
}

#[test]
fn every_way_to_a_step_gives_one_hash() {
    let scene = playground();
    let mut simulation = Simulation::new(&scene).unwrap();
    (0..600).for_each(|_| simulation.step().unwrap());
    let (mut played, mut stepped) = (run(&scene, AMPLE), run(&scene, AMPLE));
    played.seek(600);
    for step in 1..=600 {
        [step + 1, step].into_iter().for_each(|target| stepped.seek(target));
    }
    assert_eq!(
        [played.world.hash(), stepped.world.hash(), scrub(&mut run(&scene, TINY))],
        [simulation.hash(); 3]
    );
}

#[test]
fn a_grab_and_an_edit_replay_to_one_hash() {
    let (scene, mut untouched) = (playground(), run(&playground(), AMPLE));
    let faster = edited(&scene, "jet", "speed", "6");
    let [mut ample, mut tiny] = [AMPLE, TINY].map(|budget| {
        let mut run = run(&scene, budget);
        for step in 100..130 {
            run.seek(step);
            run.act(&scene, grip(&scene, "cloth", 35, vec3(step as f32 / 100.0, 1.0, 0.0)));
        }
        run.act(&scene, Interaction::default());
        run.seek(300);
        run.act(&faster, Interaction::default());
        run
    });
    ample.seek(600);
    untouched.seek(600);
    let exported =
        ample.script.play(Cpu::new(false), 0).at(10.0, || true).unwrap().unwrap().world.hash();
    assert_eq!([scrub(&mut tiny), exported], [ample.world.hash(); 2]);
    assert_ne!(untouched.world.hash(), exported);
}

#[test]
fn stepping_back_past_a_landing_restores_the_fall() {
    let scene = scene(
        r#""p": Particles(rows: [(position: (0, 1, 0), elasticity: 0)]), "g": Gravity(), "plane": Plane(), "floor": Obstacle(shape: "plane")"#,
    );
    for budget in [AMPLE, 0] {
        let mut run = run(&scene, budget);
        run.seek(20);
        let falling = run.world.hash();
        run.seek(40);
        assert_eq!(run.world.groups[0].velocity(0), Vec3::ZERO);
        (20..40).rev().for_each(|step| run.seek(step));
        assert_eq!(run.world.hash(), falling);
    }
}

#[test]
fn each_class_of_edit_does_what_it_says() {
    let scene = playground();
    let after = |node, field, value| {
        let mut run = run(&scene, AMPLE);
        run.seek(60);
        run.seek(30);
        let before = run.world.clone();
        run.act(&edited(&scene, node, field, value), Interaction::default());
        (before, run)
    };
    let (before, cosmetic) = after("look", "size", "1");
    assert_eq!((cosmetic.world.hash(), cosmetic.frontier), (before.hash(), 60));

    let (before, mut parameter) = after("jet", "mass", "5");
    assert_eq!(
        (parameter.world.hash(), parameter.frontier, parameter.series.lock().samples().len()),
        (before.hash(), 30, 31)
    );
    parameter.seek(31);
    let jet = &parameter.world.groups[0];
    assert_eq!([0, jet.len() - 1].map(|index| jet.matter.mass.get(index)), [1.0, 5.0]);

    let (before, structural) = after("cloth", "rows", "3");
    assert_eq!((structural.world.groups[1].len(), structural.world.pinned().count()), (18, 2));
    assert_eq!(structural.world.groups[0].positions, before.groups[0].positions);

    let (before, respun) = after("spin", "spin", "(0, 0, -700)");
    assert_eq!(respun.world.pose(Some(0), 0.0), before.pose(Some(0), 0.0));
    assert_eq!(after("settings", "step", "0.01").1.world.step, 0);
}

#[test]
fn a_source_that_is_teleported_leaves_nothing_in_between() {
    let scene = scene(
        r#""point": Point(), "frame": Frame(), "source": Source(shape: "point", frame: "frame", rate: 1000, speed: 0, inherit: 1)"#,
    );
    let mut run = run(&scene, AMPLE);
    run.seek(6);
    run.act(&edited(&scene, "frame", "translate", "(5, 0, 0)"), Interaction::default());
    run.seek(12);
    let at = |x| run.world.particles(0.0).filter(|particle| particle.position[0] == x).count();
    assert_eq!((at(0.0), at(5.0), run.world.alive()), (100, 100, 200));
}

#[test]
fn the_grip_carries_a_point_as_far_as_pins_and_obstacles_allow() {
    let scene = scene(
        r#""rope": Rope(give: 0), "pin": Pin(target: "rope"), "plane": Plane(point: (0, 1.5, 0)), "floor": Obstacle(shape: "plane")"#,
    );
    for (target, reached) in [
        (vec3(1.0, 2.5, 0.0), vec3(1.0, 2.5, 0.0)),
        (vec3(0.0, 9.0, 0.0), vec3(0.0, 3.5, 0.0)),
        (vec3(0.5, 1.0, 0.0), vec3(0.5, 1.51, 0.0)),
    ] {
        let mut run = run(&scene, AMPLE);
        run.act(&scene, grip(&scene, "rope", 30, target));
        run.seek(40);
        assert!(run.world.groups[0].position(30).distance(reached) < 1e-3, "{target}");
    }
}

#[test]
fn a_run_that_diverges_stops_on_its_last_good_state_until_it_is_mended() {
    let stiff = edited(
        &edited(&Scene::built_in("oscillator").unwrap(), "settings", "integrator", "Euler"),
        "settings",
        "step",
        "1",
    );
    let mut run = run(&stiff, AMPLE);
    run.seek(1000);
    assert!(
        run.divergence.is_some()
            && run.world.step == run.frontier
            && run.world.groups[0].position(1).is_finite()
    );
    run.seek(1);
    run.act(&edited(&stiff, "settings", "integrator", "Auto"), Interaction::default());
    run.seek(1000);
    assert_eq!((run.world.step, run.divergence), (1000, None));
}

#[test]
fn a_drag_while_paused_moves_the_body_at_once_and_replays() {
    let scene = playground();
    let mut run = run(&scene, 0);
    run.seek(20);
    let (before, target) = (run.world.groups[1].clone(), vec3(0.5, 2.8, 0.0));
    run.is_paused = true;
    (1..=3).for_each(|nudge| {
        run.act(&scene, grip(&scene, "cloth", 35, target + Vec3::X * 1e-3 * nudge as f32));
    });
    run.act(&scene, Interaction::default());
    let (after, hash) = (&run.world.groups[1], run.world.hash());
    assert!(
        after.position(35).distance(target) < 0.03 && after.position(34).distance(target) < 0.35
    );
    assert_eq!(
        (run.world.step, &after.velocities, after.position(0)),
        (20, &before.velocities, before.position(0))
    );
    [0, 20].into_iter().for_each(|step| run.seek(step));
    assert_eq!(run.world.hash(), hash);
}

#[test]
fn rewinding_mends_a_tear() {
    let mut run = run(&Arc::new(Scene::built_in("tear").unwrap()), AMPLE);
    let faces = [0, 200, 10].map(|step| {
        run.seek(step);
        run.world.groups[0].topology.as_ref().unwrap().triangles.len()
    });
    assert!(faces[1] < faces[0] && faces[2] == faces[0]);
}

#[test]
fn a_trail_is_the_same_after_any_rewind() {
    let scene = edited(&playground(), "look", "trail", "20");
    let trail = |budget, steps: &[i64]| {
        let mut run = run(&scene, budget);
        steps.iter().for_each(|&step| run.seek(step));
        run.trail.worlds().map(|world| world.groups[0].points()).collect::<Vec<_>>()
    };
    let straight = trail(AMPLE, &[100]);
    assert!(
        straight.len() == 20
            && [AMPLE, TINY, 0]
                .into_iter()
                .all(|budget| trail(budget, &[300, 7, 250, 100]) == straight)
    );
}

#[test]
fn a_riding_camera_never_flips_and_is_steady_at_rest() {
    let scene = scene(
        r#""p": Particles(rows: [(position: (0, 2, 0), velocity: (1, 5, 0), friction: 0.5)]), "g": Gravity(),
        "plane": Plane(), "floor": Obstacle(shape: "plane"), "eye": Camera(rides: "p")"#,
    );
    let (mut run, eye) = (run(&scene, AMPLE), scene.named("eye").unwrap().id);
    let turns: Vec<_> = (0..400)
        .map(|step| {
            run.seek(step);
            run.instant().ride(eye).unwrap().1
        })
        .collect();
    assert!(turns.windows(2).all(|pair| pair[0].angle_between(pair[1]) < 0.2));
    assert!(turns[0].angle_between(turns[60]) > 1.0 && turns[350] == turns[399]);
}

#[test]
fn a_step_that_is_interrupted_anywhere_leaves_the_run_as_it_was() {
    let (scene, checks_left) = (playground(), Arc::new(AtomicI64::new(i64::MAX)));
    let (mut whole, mut broken, counter) =
        (run(&scene, AMPLE), run(&scene, TINY), checks_left.clone());
    broken.interrupt = Interrupt::when(move || counter.fetch_sub(1, Relaxed) <= 0);
    for step in 0..12 {
        broken.may_be_slow = step % 2 == 0;
        checks_left.store(step, Relaxed);
        broken.seek(step + 1);
        assert_eq!((broken.world.step, broken.world.hash()), (step, whole.world.hash()));
        checks_left.store(i64::MAX, Relaxed);
        [&mut whole, &mut broken].into_iter().for_each(|run| run.seek(step + 1));
    }
    assert_eq!(broken.series.lock().samples().len(), 13);
}

#[test]
fn a_pause_is_heard_in_the_middle_of_a_step_that_would_take_an_hour() {
    let nodes = r#""box": Box(size: (8, 8, 8)), "fill": Fill(shape: "box", spacing: 0.1), "mud": Mud(step: 1e-6)"#;
    let mut player = Player::new(|| {});
    for command in [Command::Restart(scene(nodes)), Command::Play(true), Command::Play(false)] {
        player.send(command);
        while !(player.poll() && player.has_heard_all()) {
            std::thread::yield_now();
        }
    }
    assert!(!player.status.playing && !player.status.crashed && player.status.now.world.step == 0);
}

#[test]
fn a_log_keeps_no_model_for_its_edits() {
    let (mut scene, mut run) = (playground(), run(&playground(), AMPLE));
    run.seek(1);
    let models: Vec<_> = (0..5)
        .map(|k| {
            scene = edited(&scene, "jet", "rate", &k.to_string());
            run.act(&scene, Interaction::default());
            Arc::downgrade(&run.world.model)
        })
        .collect();
    assert!(run.script.log.len() == 5 && models[..4].iter().all(|model| model.upgrade().is_none()));
}

#[test]
fn an_instant_between_steps_does_not_fly_across_bounds_that_wrap() {
    let nodes = r#""box": Box(), "wrap": Bounds(shape: "box", action: Wrap), "p": Particles(rows: [(position: (0.49, 0, 0), velocity: (1, 0, 0))])"#;
    let script = super::Script::new(scene(nodes));
    let instant = script.play(Cpu::new(true), 0).at(1.0 / 120.0, || true).unwrap().unwrap();
    assert!((instant.world.groups[0].position(0).x - 0.498).abs() < 1e-3);
}

#[test]
fn an_edit_of_a_key_or_a_signal_runs_again_from_where_the_motion_first_differs() {
    let old = scene(
        r#""ball": Ball(position: (1, 0, 0)), "box": Box(), "wall": Obstacle(shape: "box", frame: "frame"), "frame": Frame(translate: "keys"),
        "keys": Keyframes(keys: [(), (time: 1), (time: 4, value: (1, 0, 0))]), "wind": Wind(velocity: "gust"), "gust": Wave()"#,
    );
    for (node, field, value, first) in [
        ("keys", "keys", "[(), (time: 1), (time: 4, value: (9, 0, 0))]", Some(60)),
        ("gust", "period", "3", None),
        ("wind", "stop", "0.5", Some(30)),
    ] {
        let (new, mut played) = (edited(&old, node, field, value), run(&old, AMPLE));
        played.seek(200);
        let before = played.world.hash();
        assert_eq!(played.act(&new, Interaction::default()), Some(200));
        assert_eq!(played.marks.first().map(|mark| mark.steps[0]), first);
        let mut fresh = run(&new, AMPLE);
        for step in [200, 45, 150] {
            [&mut played, &mut fresh].into_iter().for_each(|run| run.seek(step));
            assert_eq!(
                played.world.groups[0].position(0),
                fresh.world.groups[0].position(0),
                "{field}"
            );
        }
        let ghost = played.ghost.as_mut().unwrap();
        ghost.seek(200);
        assert_eq!(ghost.world.hash(), before);
    }
}
