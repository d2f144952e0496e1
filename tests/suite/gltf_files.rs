//! An exported glTF file, played back as the format's specification says, matches the run.

use glam::{Mat4, Quat, Vec3};
use gltf::animation::Interpolation;
use gltf::animation::util::ReadOutputs;

use crate::lab::*;

struct Glb(gltf::Gltf);

impl Glb {
    fn export(folder: &Folder, options: &str) -> Self {
        folder.motes(&format!("run {options} --export a.glb"), 0);
        let bytes = std::fs::read(folder.path("a.glb")).unwrap();
        Self(gltf::Gltf::from_slice_without_validation(&bytes).unwrap())
    }

    /// The vertices of the meshes with this name that are seen at the time of a frame.
    fn vertices(&self, name: &str, time: f32) -> Vec<Vec<Vec3>> {
        let (blob, mut all) = (|_: gltf::Buffer| self.0.blob.as_deref(), Vec::new());
        for node in self.0.nodes().filter(|node| node.name() == Some(name)) {
            let (mut translation, mut rotation, mut scale) = node.transform().decomposed();
            let (mut weights, primitive) =
                (Vec::new(), node.mesh().unwrap().primitives().next().unwrap());
            let channels = self.0.animations().flat_map(|own| own.channels());
            for channel in channels.filter(|own| own.target().node().index() == node.index()) {
                let (reader, count) = (channel.reader(blob), primitive.morph_targets().len());
                let is_stepped = channel.sampler().interpolation() == Interpolation::Step;
                let before = time + if is_stepped { 0.0 } else { 1e-4 };
                let key =
                    reader.read_inputs().unwrap().filter(|&key| key <= before).count().max(1) - 1;
                match reader.read_outputs().unwrap() {
                    ReadOutputs::Translations(mut keys) => translation = keys.nth(key).unwrap(),
                    ReadOutputs::Rotations(keys) => rotation = keys.into_f32().nth(key).unwrap(),
                    ReadOutputs::Scales(mut keys) => scale = keys.nth(key).unwrap(),
                    ReadOutputs::MorphTargetWeights(keys) => {
                        weights =
                            keys.into_f32().collect::<Vec<_>>()[key * count..][..count].to_vec()
                    }
                }
            }
            let reader = primitive.reader(blob);
            let mut points: Vec<_> = reader.read_positions().unwrap().map(Vec3::from).collect();
            for ((moves, ..), weight) in reader.read_morph_targets().zip(weights) {
                points
                    .iter_mut()
                    .zip(moves.unwrap())
                    .for_each(|(point, by)| *point += Vec3::from(by) * weight);
            }
            let pose = Mat4::from_scale_rotation_translation(
                scale.into(),
                Quat::from_array(rotation),
                translation.into(),
            );
            all.extend(
                (scale != [0.0; 3])
                    .then(|| points.iter().map(|&point| pose.transform_point3(point)).collect()),
            );
        }
        all
    }
}

/// The vertices of one object of an OBJ file.
fn object(text: &str, name: &str) -> Vec<Vec3> {
    let lines = text.lines().skip_while(|line| *line != format!("o {name}")).skip(1);
    let vertices =
        lines.take_while(|line| !line.starts_with("o ")).filter_map(|line| line.strip_prefix("v "));
    vertices
        .map(|line| {
            Vec3::from_slice(&line.split(' ').map(|part| part.parse().unwrap()).collect::<Vec<_>>())
        })
        .collect()
}

#[test]
fn every_kind_of_body_is_where_the_run_has_it() {
    let nodes = format!(
        r#"{GRAVITY} {FLOOR} "print": Look(texture: "motes:gingham.png"), "cube": Box(centre: (2, 1, 0), size: (0.3, 0.4, 0.5)),
        "sheet": Cloth(look: "print", centre: (0, 1, 0), columns: 9, rows: 9), "tilt": Frame(rotate: (20, 30, 40)),
        "cord": Rope(from: (-3, 1, 0), to: (-2, 2, 0)), "crate": RigidBody(shape: "cube", frame: "tilt"),
        "blob": Box(centre: (0, 1, 3), size: (0.3, 0.3, 0.3)), "jelly": SoftBody(shape: "blob"),
        "drop": Sphere(centre: (0, 0.6, -3), radius: 0.1), "wet": Fill(shape: "drop", spacing: 0.05), "water": Water(spacing: 0.05)"#
    );
    let folder = Folder::with(&[("s.ron", &scene_text("", &nodes))]);
    let glb = Glb::export(&folder, "s.ron --seconds 1");
    folder.motes("run s.ron --seconds 1 --export f%d.obj", 0);
    for frame in [0, 13, 25] {
        let run = folder.read(&format!("f{frame}.obj"));
        for name in ["sheet", "cord", "crate", "jelly", "wet"] {
            let (exported, own) = (glb.vertices(name, frame as f32 / 25.0), object(&run, name));
            let covers =
                |a: &[Vec3], b: &[Vec3]| a.iter().all(|a| b.iter().any(|b| a.distance(*b) < 1e-4));
            assert!(
                exported.len() == 1 && covers(&own, &exported[0]) && covers(&exported[0], &own),
                "{name} at {frame}"
            );
        }
    }
    assert_eq!((glb.0.cameras().len(), glb.0.images().len()), (1, 1));
}

#[test]
fn a_sheared_obstacle_keeps_its_shape() {
    let nodes = r#""wide": Frame(scale: (2, 1, 1)), "turning": Frame(parent: "wide", spin: (0, 0, 45)), "cube": Box(),
        "block": Obstacle(shape: "cube", frame: "turning")"#;
    let glb = Glb::export(&Folder::with(&[("s.ron", &scene_text("", nodes))]), "s.ron --seconds 2");
    for (time, reach) in [(0.0, 1.0), (1.0, 2.0_f32.sqrt()), (2.0, 1.0)] {
        let seen = glb.vertices("block", time).concat();
        assert_within(seen.iter().map(|point| point.x).fold(0.0, f32::max), reach, 1e-5);
    }
}

#[test]
fn particles_come_and_go_up_to_the_stated_count() {
    let nodes = r#""dot": Point(), "jet": Source(shape: "dot", rate: 100, speed: 1, aim: Direction, cone: 0, lifetime: 0.5)"#;
    let folder = Folder::with(&[("s.ron", &scene_text("", nodes))]);
    let all = Glb::export(&folder, "s.ron --seconds 2");
    assert_eq!([0.0, 0.2, 1.0].map(|time| all.vertices("jet", time).len()), [0, 20, 50]);
    let highest = all.vertices("jet", 1.0).concat().iter().map(|point| point.y).fold(0.0, f32::max);
    assert_within(highest, 1.495 + 0.02, 0.01);
    for most in [0, 30] {
        let few = Glb::export(&folder, &format!("s.ron --seconds 2 --most-particles {most}"));
        assert_eq!(few.0.nodes().filter(|node| node.name() == Some("jet")).count(), most);
    }
}
