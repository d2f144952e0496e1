//! The sweep that takes eight particles at a time agrees with the one that takes one.

use glam::Vec3;

use crate::lab::*;

const SHAPES: [&str; 8] = [
    "Sphere(radius: 1)",
    "Box(size: (2, 1.6, 1.2))",
    "Cylinder(radius: 1, height: 1.5)",
    "Cone(radius: 1.5, height: 2)",
    "Circle(radius: 1)",
    "Triangle(a: (-1, 0, -1), b: (1, 0.3, -1), c: (0, 0, 1))",
    "Plane(normal: (0.2, 1, 0.1))",
    "a mesh",
];

const FRAMES: [&str; 3] =
    ["", "rotate: (20, 30, 10), translate: (0.1, 0, 0)", "rotate: (20, 0, 0), spin: (30, 90, 0)"];

/// A shower of 203 particles, which is no whole number of vectors, on a shape that stands on a floor.
fn shower(shape: &str, frame: &str, fill: &str) -> (String, Folder) {
    let (cube, folder) = mesh(CUBE, "");
    let shape = if shape == "a mesh" { cube } else { format!(r#""shape": {shape},"#) };
    let nodes = format!(
        r#"{shape} {GRAVITY} "frame": Frame({frame}), "thing": Obstacle(shape: "shape", frame: "frame"),
        "plane": Plane(point: (0, -2, 0)), "floor": Obstacle(shape: "plane"),
        "cloud": Sphere(centre: (0, 2.8, 0), radius: 0.9),
        "fill": Fill(shape: "cloud", pattern: Cloud, count: 203, scatter: 0.5, {fill})"#
    );
    (nodes, folder)
}

#[test]
fn both_sweeps_bounce_and_slide_particles_alike_on_every_shape() {
    let fills = ["elasticity: 0.6, radius: 0.02", "elasticity: 0, friction: 0.2, radius: 0.01"];
    for (shape, frame) in SHAPES.iter().flat_map(|shape| FRAMES.map(|frame| (shape, frame))) {
        for fill in fills {
            let (nodes, _folder) = shower(shape, frame, fill);
            let [wide, scalar] = BOTH_PATHS.map(|path| start(path, &nodes).until(1.0).positions());
            let mut errors: Vec<_> =
                wide.iter().zip(&scalar).map(|(a, b)| a.distance(*b)).collect();
            errors.sort_by(f32::total_cmp);
            // One that grazes an edge may go either way.
            let error = errors[errors.len() * 9 / 10];
            assert!(error < 5e-3, "{error} m on {shape} in Frame({frame}) with {fill}");

            let fallen = start(
                "",
                &nodes.replace(r#""thing": Obstacle(shape: "shape", frame: "frame"),"#, ""),
            )
            .until(1.0)
            .positions();
            let turned = wide.iter().zip(fallen).filter(|(a, b)| a.distance(*b) > 0.05).count();
            assert!(turned > 40, "only {turned} met {shape}");
        }
    }
}

#[test]
fn a_particle_goes_the_same_way_whichever_others_share_its_vector() {
    for (shape, frame) in SHAPES.iter().zip(FRAMES.iter().cycle()) {
        let (nodes, _folder) = shower(shape, frame, "");
        let scenery = &nodes[..nodes.find(r#""cloud""#).unwrap()];
        let row = |k: usize| {
            let (x, z) = ((k % 7) as f32 * 0.2 - 0.6, (k / 7) as f32 * 0.3 - 0.5);
            format!(
                "(position: ({x}, {}, {z}), elasticity: 0.4, friction: 0.1, radius: 0.02),",
                2.0 + 0.03 * k as f32
            )
        };
        let end = |rows: &[usize]| -> Vec<Vec3> {
            let rows: String = rows.iter().map(|&k| row(k)).collect();
            start("", &format!(r#"{scenery} "p": Particles(rows: [{rows}])"#))
                .until(2.0)
                .positions()
        };
        let together = end(&Vec::from_iter(0..28));
        for k in [0, 9, 17, 27] {
            assert_near(end(&[k])[0], together[k].into());
        }
    }
}
