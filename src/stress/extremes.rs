//! Extreme values in every field that the inspector can set.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::{build_draw_list, everything, pick, short_or_long};
use crate::scene::{Edit, Field, Scene, Type, Value};
use crate::sim::{self, Cpu, Probes, Random, Scratch};
use crate::timeline::{Instant, Script};

/// The ends of a field's range, and what lies near zero.
fn extremes(field: &Field) -> Vec<Value> {
    let numbers = [field.range.0, field.range.1, 0.0, -1.0, 1e-30, 1e6];
    let mut values: Vec<_> = match field.ty {
        Type::Flag => [false, true].map(Value::Flag).into(),
        Type::Count => {
            [field.range.0, field.range.1].map(|count| Value::Count(count as u32)).into()
        }
        Type::Counts => vec![Value::Counts([0, 0, u32::MAX].into())],
        Type::Number => numbers.map(Value::Number).into(),
        Type::Interval => numbers.map(|seconds| Value::Interval(seconds.into())).into(),
        Type::Vector | Type::Colour | Type::Level => numbers
            .into_iter()
            .flat_map(|x| [Vec3::splat(x), Vec3::new(1.0, x, 1.0)])
            .map(Value::Vector)
            .collect(),
        Type::Choice(options) => (0..options.len()).map(Value::Choice).collect(),
        Type::Formula(_) => ["1 / 0", "0 / 0", "10 ^ 300 * t", "tan(1e9 * t)"]
            .map(|text| Value::Text(text.into()))
            .into(),
        Type::Table(columns) => (0..columns.len())
            .flat_map(|odd| {
                extremes(&columns[odd]).into_iter().map(move |value| {
                    let mut row = Vec::new();
                    columns.iter().enumerate().for_each(|(index, column)| {
                        if index == odd { &value } else { &column.default }.push_cell(&mut row)
                    });
                    Value::Table(row.repeat(2).into())
                })
            })
            .collect(),
        Type::Text | Type::File(_) | Type::Wire | Type::Wires => Vec::new(),
    };
    values.push(field.default.clone());
    values.retain(|value| field.check(value).is_ok());
    values
}

fn edits(scene: &Scene) -> Vec<(String, Edit)> {
    let nodes = scene.named("settings").into_iter().chain(scene.nodes().iter());
    let fields = nodes.flat_map(|node| node.kind.fields.iter().map(move |field| (node, field)));
    // `particle_limit` is left alone, since it keeps a huge emission rate quick.
    fields
        .filter(|(_, field)| field.name != "particle_limit")
        .flat_map(|(node, field)| {
            extremes(field).into_iter().map(|value| {
                (
                    format!("{}.{} = {value:?}", node.name, field.name),
                    node.setting(field.name, value),
                )
            })
        })
        .collect()
}

/// Whether the scene round-trips through RON, and steps without a panic. A reported divergence
/// passes.
fn survives(scene: Scene) -> bool {
    std::panic::catch_unwind(|| {
        let (cpu, text) = (Cpu::new(true), scene.to_ron("a.ron"));
        assert_eq!(Scene::from_ron(&text, "a.ron").unwrap().to_ron("a.ron"), text);
        let mut world = Script::new(Arc::new(scene.clone())).opening();
        for _ in 0..2 {
            Probes::of(&scene).sample(&world, cpu);
            build_draw_list(&scene, &Instant::at(&world));
            if sim::step(&mut world, &mut Scratch::new(cpu)).is_err() {
                break;
            }
        }
    })
    .is_ok()
}

fn failures(scene: &Scene, cases: Vec<Vec<&(String, Edit)>>) -> Vec<String> {
    let failure = |case: Vec<&(String, Edit)>| {
        let (mut scene, name) =
            (scene.clone(), case.iter().map(|edit| &*edit.0).collect::<Vec<_>>().join("; "));
        case.iter().for_each(|edit| scene.apply(edit.1.clone()).unwrap());
        (!survives(scene)).then_some(name)
    };
    cases.into_par_iter().filter_map(failure).collect()
}

#[test]
fn no_one_value_panics() {
    let scene = everything();
    assert_eq!(failures(&scene, edits(&scene).iter().map(|edit| vec![edit]).collect()), [""; 0]);
}

#[test]
fn no_mixture_of_values_panics() {
    let (scene, mut random) = (everything(), Random::of(&[1]));
    let edits = edits(&scene);
    let cases =
        (0..short_or_long(30, 1000)).map(|_| (0..8).map(|_| pick(&mut random, &edits)).collect());
    assert_eq!(failures(&scene, cases.collect()), [""; 0]);
}

#[test]
fn no_one_value_panics_among_sand_and_water() {
    let text = r#"(version: 1, settings: (particle_limit: 40), nodes: {
        "box": Box(centre: (0, 0.1, 0), size: (0.3, 0.2, 0.2)), "look": Look(draw: Surface, refraction: 1.3, occlusion: 0.5),
        "drops": Fill(shape: "box", look: "look"), "water": Water(targets: ["drops"]),
        "grains": Source(shape: "box", rate: 300, speed: 1), "sand": Sand(targets: ["grains"]),
        "ball": Ball(position: (0.25, 0.1, 0)), "gravity": Gravity(), "plane": Plane(), "floor": Obstacle(shape: "plane"),
    })"#;
    let scene = Scene::from_ron(text, "a.ron").unwrap();
    assert_eq!(failures(&scene, edits(&scene).iter().map(|edit| vec![edit]).collect()), [""; 0]);
}
