//! Writes the table of the manual's page "How right is it".

use crate::matter_problems::*;
use crate::problems::*;
use crate::rigid_problems::*;

const TABLE: &str = "| Problem | Exact | motes | Error |\n|---|---|---|---|\n";

/// Four significant figures.
fn figure(value: f64) -> String {
    format!("{value:.3e}").parse::<f64>().unwrap().to_string()
}

fn rows() -> Vec<(&'static str, &'static str, Answer)> {
    let beam = Cantilever { length: 1.0, density: 0.2, load: 3.0, links: 32 };
    let rod = Cantilever { load: 0.01, links: 1000, ..beam };
    let (mesh, _folder) = beam.mesh(4);
    let pendulum = Pendulum { length: 1.0, mass: 1.0, ratio: 1000.0, links: 20, degrees: 45.0 };
    let [period, swing] = pendulum.swing("", 15.0);
    let gain = Pendulum { degrees: 150.0, ..pendulum }.gain("");
    let capstan = Capstan { light: 1.0, radius: 0.2, links: 100, friction: 0.3 };
    let [fall, drift] = far_motion("substeps: 1000", "Constraints", 1000.0, 0.25);
    let none = |metres: f64| Answer { got: 1000.0 * metres, exact: 0.0 };
    let (sun, earth) = ((1.989e30, 0.0), (5.972e24, 1.496e11));
    let ([bar_period, bar_swing], [atwood, axle]) =
        (hinged_bar("", 1.0, 60.0, 15.0), pulley("", 4.0));
    let (fronts, flows) = (dam_break(1.0, 16.0), discharge("", 0.02));
    vec![
        (
            "The tip's drop, for a clamped rope of 1 m and 32 links, with wL³/EI = 3",
            "m",
            beam.drop("", &beam.rope()),
        ),
        ("The same for a strip of cloth", "m", beam.drop("", &beam.strip(6))),
        ("The same for a strip that is a mesh", "m", beam.drop("", &mesh)),
        ("The same for a rod of 1,000 links, with wL³/EI = 0.01", "m", rod.drop("", &rod.rope())),
        ("The period of 1 kg on 1 m of rope that weighs 1 g, from 45°", "s", period),
        ("Its 15th swing", "degrees", swing),
        ("Its greatest gain of energy as it whips from 150°", "mJ", none(gain * 9.81)),
        (
            "Atwood's machine: 1 kg and 2 kg over a smooth bar",
            "m/s²",
            Capstan { friction: 0.0, ..capstan }.acceleration("", 2.0),
        ),
        (
            "Their slip in 3 s if μ is 0.3, which holds a ratio of 2.57",
            "mm",
            none(capstan.slip("", 2.0)),
        ),
        ("1 kg and 4 kg over that bar", "m/s²", capstan.acceleration("", 4.0)),
        ("The force on the pin of a rope of 1 kg", "N", pin_force("", 2.0, 0.5, 1e5, 50)),
        ("A rope's fall in 1 s, 1 km from the origin, with 1,000 substeps", "m", fall),
        ("A particle's travel there, at 0.25 m/s", "m", drift),
        (
            "A cloth's creep in 3 s on a rough slope of 20°",
            "mm",
            none(creep("", LYING[1], "Plane()", 20.0, 1.5)),
        ),
        (
            "The same on a dome of radius 4 m, at 10°",
            "mm",
            none(creep("", LYING[1], "Sphere(centre: (0, -4, 0), radius: 4)", 10.0, 3.0)),
        ),
        (
            "The mean strain of a solid column under its own weight, ρgh/2E",
            "",
            column_strain("", 1.0, 1000.0, 0.01, 10),
        ),
        ("The Earth's year, in 1,000 steps", "s", orbit(&[sun, earth], 1000.0)),
        (
            "The period of a satellite 7,000 km from its centre, with the Sun",
            "s",
            orbit(&[sun, earth, (1000.0, 7e6)], 1000.0),
        ),
        ("A ball that rolls down a slope of 20°", "m/s²", rolling("", Roller::Ball, 0.1, 20.0)),
        (
            "A tube whose wall is a fifth of its radius",
            "m/s²",
            rolling("", Roller::Tube, 0.1, 20.0),
        ),
        (
            "A block there, with 0.6 of the friction that would hold it",
            "m/s²",
            sliding("", 0.3, 20.0),
        ),
        (
            "The speed at which a ball rolls, after it is bowled at 5 m/s with no spin",
            "m/s",
            bowled(""),
        ),
        (
            "The period of a ball of 0.1 m that rolls in a bowl of 1 m, from 45°",
            "s",
            ball_in_bowl(""),
        ),
        ("The period of a bar of 1 m that is hinged at its end, from 60°", "s", bar_period),
        ("Its 15th swing", "degrees", bar_swing),
        (
            "A double pendulum's greatest change of energy in 30 s, in thousandths of its weight times a rod",
            "",
            none(double_pendulum("", 1.0, 1.0)),
        ),
        ("The precession of a gyroscope, mgl/Iω", "rad/s", gyroscope("")),
        ("Atwood's machine: 1 kg and 2 kg over a free wheel of 4 kg", "m/s²", atwood),
        ("The force on its axle", "N", axle),
        (
            "The force on the pins of a net of 0.45 kg, with a ball of 7 kg in it",
            "N",
            hammock("", 7.0, 16),
        ),
        ("The depth of still water, 16 drops deep", "m", still_water("", 1.0, 16.0).0),
        ("The period of a tank of 1 m and 32 drops, half as deep", "s", slosh("", 1.0, 32.0).0),
        (
            "The draught of a raft of 600 kg/m³ that is 4 drops thick",
            "drops",
            draught("", 0.05, 600.0),
        ),
        (
            "A broken dam's front at t·√(2g/a) = 1.22, for 16 drops across its width a. *Measured* by Martin and Moyce",
            "a",
            fronts[0],
        ),
        ("The same at 2.00", "a", fronts[1]),
        ("The same at 2.55", "a", fronts[2]),
        ("The same at 3.35", "a", fronts[3]),
        ("The same at 4.03", "a", fronts[4]),
        (
            "The run-out of a column of sand, as high as it is wide. *Fitted* by Lube and others",
            "radii",
            collapse("", 0.2, "").1,
        ),
        ("Grains of 2 cm through a hole of 14 cm. *Fitted* by Beverloo", "1/s", flows[0]),
    ]
}

/// Run with `UPDATE_DOCS=1` to write the table.
#[test]
fn how_right_it_is_is_what_the_manual_says() {
    let row = |(problem, unit, Answer { got, exact }): (&str, &str, Answer)| match exact {
        0.0 => format!("| {problem} | 0 | {got:.3} {unit} | |\n"),
        _ => format!(
            "| {problem} | {} | {} {unit} | {:+.2}% |\n",
            figure(exact),
            figure(got),
            100.0 * (got / exact - 1.0)
        ),
    };
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/accuracy.md");
    let old = std::fs::read_to_string(path).unwrap();
    let (before, rest) = old.split_once(TABLE).unwrap();
    let table: String = rows().into_iter().map(row).collect();
    let page = format!(
        "{before}{TABLE}{}{}",
        table.replace("  |", " |"),
        &rest[rest.find("\n## ").unwrap()..]
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    } else {
        assert_eq!(old, page, "docs/accuracy.md is stale: run this test with UPDATE_DOCS=1");
    }
}
