//! The built-in lessons meet their theories, and plots and overlays reach their files.

use crate::lab::*;
use crate::pictures::read_gif;

/// The points of one curve, from the CSV of a plot.
fn curve(text: &str, name: &str) -> Vec<[f64; 2]> {
    let rows = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap);
    rows.filter(|row| &row[0] == name)
        .filter_map(|row| Some([row[1].parse().ok()?, row[2].parse().ok()?]))
        .collect()
}

/// How far the run gets from the theory, as a part of the plot's size. The first `skipped` of the run
/// does not count.
fn miss(run: &[[f64; 2]], theory: &[[f64; 2]], skipped: f64) -> f64 {
    let size = [0, 1].map(|axis| {
        let values = run.iter().map(|point| point[axis]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    });
    let place = |point: &[f64; 2]| glam::DVec2::from(*point) / glam::DVec2::from(size);
    let gap = |point: &[f64; 2]| {
        let to_segment = |pair: &[[f64; 2]]| {
            let (from, along) = (place(point) - place(&pair[0]), place(&pair[1]) - place(&pair[0]));
            from.distance(along * (from.dot(along) / along.length_squared()).clamp(0.0, 1.0))
        };
        theory.windows(2).map(to_segment).fold(f64::MAX, f64::min)
    };
    run[(skipped * run.len() as f64) as usize..].iter().map(gap).fold(0.0, f64::max)
}

#[test]
fn each_lesson_meets_its_theory_also_with_a_slider_moved() {
    let folder = Folder::with(&[]);
    for (lesson, run, theory, skipped, most, moved) in [
        ("projectile", "height", "theory", 0.0, 0.002, "air.linear=1.5"),
        ("large-swings", "angle", "large angles", 0.0, 0.005, "lift.rotate=(0,0,110)"),
        ("resonance", "displacement", "steady state", 0.8, 0.01, "push.a=4"),
        ("collisions", "of red", "red after", 0.6, 0.002, "blue.mass=0.5"),
        ("kepler", "speed", "energy is kept", 0.0, 0.002, "planet.velocity=(0,17000,0)"),
        ("standing-waves --seconds 1.77", "height", "theory", 0.0, 0.03, "push.a=2"),
        ("crossed-fields", "up", "trochoid", 0.0, 0.003, "magnetic.a=5"),
    ] {
        for change in [String::new(), format!("--set {moved}")] {
            assert_eq!(folder.motes(&format!("plot {lesson} {change} -o a.csv"), 0).1, "");
            let [run, theory] = [run, theory].map(|name| curve(&folder.read("a.csv"), name));
            let miss = miss(&run, &theory, skipped);
            assert!(run.len() > 50 && miss < most, "{lesson} {change}: {miss}");
        }
    }
}

#[test]
fn the_gas_takes_on_maxwells_speeds() {
    let folder = Folder::with(&[]);
    let [first, later] = [0.0, 1.0].map(|seconds| {
        folder.motes(
            &format!("plot gas --seconds {seconds} --set pressure.measures=Position -o a.csv"),
            0,
        );
        let density = |speed: f64| {
            (2.0 / std::f64::consts::PI).sqrt() * speed * speed * libm::exp(-speed * speed / 1.6)
                / libm::pow(0.8, 1.5)
        };
        let bars = curve(&folder.read("a.csv"), "speed");
        bars.chunks(2)
            .map(|top| {
                (top[0][1] - density(top[0][0].midpoint(top[1][0]))).abs() * (top[1][0] - top[0][0])
            })
            .sum::<f64>()
    });
    assert!(first > 0.4 && later < 0.2, "{first} {later}");
}

#[test]
fn a_plot_is_saved_on_white_and_its_words_stay_words() {
    let nodes = format!(
        r#"{GRAVITY} "b": Ball(), "=1+1 <b>&": Probe(target: "b", part: Y), "p": Plot(y: ["=1+1 <b>&"])"#
    );
    let folder = Folder::with(&[("a.ron", &scene_text("", &nodes))]);
    ["svg", "png", "csv"]
        .into_iter()
        .for_each(|kind| drop(folder.motes(&format!("plot a.ron -o a.{kind}"), 0)));
    assert!(
        folder.read("a.svg").contains("=1+1 &lt;b&gt;&amp;, m")
            && folder.read("a.csv").contains("\n'=1+1 <b>&,0.0,1.0")
    );
    let picture = image::open(folder.path("a.png")).unwrap().into_rgb8();
    let count = |test: fn([u8; 3]) -> bool| picture.pixels().filter(|pixel| test(pixel.0)).count();
    assert!(picture[(0, 0)].0 == [255; 3] && count(|pixel| pixel == [0, 0x72, 0xb2]) > 2000);
    assert!(folder.motes("plot a.ron -o a.pdf", 1).1.contains(".csv, .svg or .png"));
    assert!(folder.motes("plot fountain -o b.svg", 1).1.contains("has no plot"));
}

#[test]
#[ignore = "needs OpenGL"]
fn an_export_keeps_the_time_scale_and_draws_each_overlay() {
    let folder = Folder::with(&[]);
    let film = |options: &str| {
        folder.motes(
            &format!("render projectile --seconds 1 --fps 4 --size 320x200 -o a.gif {options}"),
            0,
        );
        read_gif(&folder.path("a.gif"))
    };
    let plain = film("");
    assert_eq!(plain.len(), 8);
    for options in [
        "--overlay clock",
        "--overlay scale",
        "--overlay velocities",
        "--overlay forces",
        "--ghost air.linear=0.01",
    ] {
        let differs = |(a, b): &(&image::Rgb<u8>, &image::Rgb<u8>)| a[0].abs_diff(b[0]) > 20;
        assert!(
            film(options)[7].0.pixels().zip(plain[7].0.pixels()).filter(differs).count() > 4,
            "{options}"
        );
    }
}
