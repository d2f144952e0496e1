//! What `motes render` draws. These need OpenGL, so only `tests/run` includes them.

use std::path::Path;

use image::{Rgb, RgbImage};

use crate::lab::*;

pub const CAMERA: &str = r#""camera": Camera(position: (0, 0, 5), target: (0, 0, 0)),"#;

/// A red box before a blue one, with their nodes in either order.
pub fn red_before_blue(red_first: bool) -> String {
    let cube = |name, z, colour| {
        format!(
            r#""{name} box": Box(centre: (0, 0, {z})), "{name} look": Look(colour: {colour}, shine: 0), "{name}": Obstacle(shape: "{name} box", look: "{name} look"),"#
        )
    };
    let (red, blue) = (cube("red", 1, "(1, 0, 0)"), cube("blue", -1, "(0, 0, 1)"));
    scene_text("", &if red_first { red + &blue + CAMERA } else { blue + &red + CAMERA })
}

pub fn is_red(Rgb([red, green, blue]): Rgb<u8>) -> bool {
    red > 120 && green < 40 && blue < 40
}

pub fn still(scene: &str, seconds: f64) -> RgbImage {
    let folder = Folder::with(&[("a.ron", scene)]);
    folder.motes(&format!("render a.ron -o a.png --size 120x120 --seconds {seconds}"), 0);
    image::open(folder.path("a.png")).unwrap().into_rgb8()
}

/// Each frame as a viewer shows it, and its delay in hundredths of a second.
pub fn read_gif(path: &Path) -> Vec<(RgbImage, u16)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let decoder = options.read_info(std::fs::File::open(path).unwrap()).unwrap();
    let mut shown = RgbImage::new(decoder.width().into(), decoder.height().into());
    let show = |frame: gif::Frame| {
        for (index, pixel) in (0..).zip(frame.buffer.chunks(4)).filter(|(_, pixel)| pixel[3] > 0) {
            let [left, top, width] = [frame.left, frame.top, frame.width].map(u32::from);
            shown.put_pixel(
                left + index % width,
                top + index / width,
                Rgb([pixel[0], pixel[1], pixel[2]]),
            );
        }
        (shown.clone(), frame.delay)
    };
    decoder.into_iter().map(Result::unwrap).map(show).collect()
}

/// The middle of what is red, from the middle of the picture, with y upwards.
pub fn red_spot(picture: &RgbImage) -> glam::Vec2 {
    let place = |x: u32, y: u32| {
        glam::vec2(
            x as f32 + 0.5 - picture.width() as f32 / 2.0,
            picture.height() as f32 / 2.0 - y as f32 - 0.5,
        )
    };
    let red: Vec<_> = picture
        .enumerate_pixels()
        .filter(|(.., pixel)| is_red(**pixel))
        .map(|(x, y, _)| place(x, y))
        .collect();
    red.iter().sum::<glam::Vec2>() / red.len() as f32
}

const RED: &str = r#""red": Look(colour: (0, 0, 0), glow: (1, 0, 0), size: 0.4, shine: 0),"#;

#[test]
#[ignore = "needs OpenGL"]
fn a_gif_has_the_right_frames_and_delays() {
    let folder = Folder::with(&[]);
    for (fps, frames, delays, note) in
        [("--fps 30", 90, 3..=4, false), ("--fps 60", 150, 2..=2, true), ("", 75, 4..=4, false)]
    {
        let said = folder
            .motes(&format!("render oscillator -o a.gif --size 32x24 --seconds 3 {fps}"), 0)
            .1;
        let gif = read_gif(&folder.path("a.gif"));
        assert_eq!(
            (gif.len(), gif.iter().map(|frame| frame.1).sum::<u16>(), said.contains("has 50")),
            (frames, 300, note)
        );
        assert!(gif.iter().all(|frame| delays.contains(&frame.1)));
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn one_turn_of_a_wheel_makes_a_loop() {
    let wheel = r#""axle": Frame(spin: (0, 0, 180)), "ball": Sphere(centre: (1.2, 0, 0), radius: 0.2), "rim": Obstacle(shape: "ball", frame: "axle", look: "red"),"#;
    let folder = Folder::with(&[("a.ron", &scene_text("", &format!("{wheel} {RED} {CAMERA}")))]);
    folder.motes("render a.ron -o a.gif --size 160x160 --seconds 2 --fps 25", 0);
    let gif = read_gif(&folder.path("a.gif"));
    assert_eq!(gif.len(), 50);
    for (frame, (picture, delay)) in gif.iter().enumerate() {
        let expected = glam::Vec2::from_angle((7.2 * frame as f32).to_radians());
        assert!(
            *delay == 4 && red_spot(picture).angle_to(expected).abs().to_degrees() < 0.5,
            "frame {frame}"
        );
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn the_nearer_box_is_seen_in_either_order() {
    assert!(
        [true, false]
            .into_iter()
            .all(|order| is_red(still(&red_before_blue(order), 0.0)[(60, 60)]))
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn frames_between_steps_are_interpolated() {
    let ball =
        r#""p": Particles(look: "red", rows: [(position: (-1, 0, 0), velocity: (2, 0, 0))]),"#;
    let folder =
        Folder::with(&[("a.ron", &scene_text("step: 1", &format!("{ball} {RED} {CAMERA}")))]);
    folder.motes("render a.ron -o f%02d.png --size 120x120 --seconds 1 --fps 4", 0);
    assert_eq!(folder.names(), ["a.ron", "f00.png", "f01.png", "f02.png", "f03.png"]);
    let x = |name| red_spot(&image::open(folder.path(name)).unwrap().into_rgb8()).x;
    // A metre at 5 m, in a view of 35°, is 38.06 of 120 pixels.
    assert!(
        [("f00.png", -38.06), ("f01.png", -19.03), ("f02.png", 0.0)]
            .iter()
            .all(|&(name, expected)| (x(name) - expected).abs() < 0.5)
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn a_ball_casts_a_shadow_away_from_the_lamp() {
    let nodes = r#""wall": Plane(normal: (0, 0, 1)), "white": Look(), "back": Obstacle(shape: "wall", look: "white"),
        "ball": Sphere(centre: (0, 0, 1), radius: 0.3), "front": Obstacle(shape: "ball"), "sun": Light(direction: (1, 0, -1)),"#;
    let picture = still(&scene_text("", &format!("{nodes} {CAMERA}")), 0.0);
    assert!(picture[(98, 55)][0] + 50 < picture[(22, 55)][0]);
}

#[test]
#[ignore = "needs OpenGL"]
fn a_particle_fades_over_its_life() {
    let nodes = r#""fade": Look(colour: (0, 0, 0), glow: (1, 1, 1), size: 1, shine: 0, gradient: [(), (at: 1, opacity: 0)]),
        "p": Particles(look: "fade", rows: [(lifetime: 5)]),"#;
    for (seconds, expected) in [(0.0, 255), (1.0, 204), (4.0, 51)] {
        assert!(
            still(&scene_text("background: (0, 0, 0)", &format!("{nodes} {CAMERA}")), seconds)
                [(60, 60)][0]
                .abs_diff(expected)
                <= 2
        );
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn an_export_that_fails_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::with(&[("a.gif", "old")]);
    folder.motes(
        "render oscillator -o a.gif --size 16x16 --fps 1 --integrator euler --dt 1 --seconds 100",
        3,
    );
    assert_eq!((folder.names(), folder.read("a.gif")), (vec!["a.gif".into()], "old".into()));
}

#[test]
#[ignore = "needs OpenGL"]
fn a_cloth_shows_its_texture_the_right_way_up_and_its_strain() {
    let cloth = |fields| {
        format!(
            r#""cloth": Cloth(look: "look", centre: (0, 0, 0), across: (3, 0, 0), along: (0, -3, 0), columns: 4, rows: 4, {fields}), {CAMERA}"#
        )
    };
    let folder = Folder::with(&[]);
    RgbImage::from_fn(16, 16, |x, y| Rgb(if x < 8 && y < 8 { [255, 0, 0] } else { [0, 0, 255] }))
        .save(folder.path("t.bmp"))
        .unwrap();
    let look = format!(
        r#""look": Look(colour: (1, 1, 1), shine: 0, texture: {:?}),"#,
        folder.path("t.bmp")
    );
    let picture = still(&scene_text("", &(look + &cloth(""))), 0.0);
    assert_eq!([(30, 30), (90, 30), (30, 90)].map(|at| is_red(picture[at])), [true, false, false]);

    let hanging = format!(
        r#""look": Look(colour: (0, 0, 1), shine: 0, strain: 0.01), "pin": Pin(target: "cloth", points: Edge), {GRAVITY} {}"#,
        cloth("stretch: 100, damping: 2, give: 1")
    );
    let [slack, taut] =
        [0.0, 2.0].map(|seconds| still(&scene_text("", &hanging), seconds)[(60, 20)]);
    assert!(slack[2] > slack[0] && taut[0] > taut[2] + 100);
}

#[test]
#[ignore = "needs OpenGL"]
fn a_png_can_have_no_background_and_a_jpeg_has_the_same_picture() {
    let ball = r#""p": Particles(look: "red", rows: [()]),"#;
    let folder = Folder::with(&[("a.ron", &scene_text("", &format!("{ball} {RED} {CAMERA}")))]);
    folder.motes("render a.ron -o a.png --size 120x120 --transparent", 0);
    folder.motes("render a.ron -o a.jpg --size 120x120", 0);
    let png = image::open(folder.path("a.png")).unwrap().into_rgba8();
    assert_eq!((png[(60, 60)].0, png[(5, 5)][3]), ([255, 0, 0, 255], 0));
    assert!(is_red(image::open(folder.path("a.jpg")).unwrap().into_rgb8()[(60, 60)]));
}

#[test]
#[ignore = "needs OpenGL and ffmpeg"]
fn an_mp4_has_the_frames_between_the_in_and_out_points_under_any_name() {
    let folder = Folder::with(&[]);
    let render = "render oscillator --size 33x25 --from 1 --seconds 2 --fps 10 --output=-i:a.mp4";
    folder.motes(render, 0);
    let mut probe = std::process::Command::new("ffprobe");
    probe
        .args("-v error -show_entries stream=width,height,nb_frames -of csv".split(' '))
        .arg(folder.path("-i:a.mp4"));
    assert_eq!(
        String::from_utf8(probe.output().unwrap().stdout).unwrap().trim(),
        "stream,34,26,10"
    );

    let without = folder.command(render).env("PATH", "/nonexistent").assert().code(1);
    assert!(String::from_utf8_lossy(&without.get_output().stderr).contains("an MP4 needs ffmpeg"));
    assert_eq!(folder.names(), ["-i:a.mp4"]);
}

#[test]
#[ignore = "needs OpenGL"]
fn a_gif_keeps_still_areas_still_and_is_about_the_size_that_was_estimated() {
    let (folder, render) =
        (Folder::with(&[]), "render curtain -o a.gif --size 160x120 --seconds 2");
    let estimate: f64 = folder.motes(&format!("{render} --estimate"), 0).0.trim().parse().unwrap();
    assert!(folder.names().is_empty());
    folder.motes(render, 0);
    assert_within(estimate, folder.path("a.gif").metadata().unwrap().len() as f64, 0.35);
    let gif = read_gif(&folder.path("a.gif"));
    assert!(gif.iter().all(|(frame, _)| (0..120).all(|y| frame[(158, y)] == gif[0].0[(158, y)])));
}

#[test]
#[ignore = "needs OpenGL"]
fn a_transparent_texture_cuts_a_cloth_and_its_shadow_out() {
    let folder = Folder::with(&[]);
    image::RgbaImage::from_fn(16, 16, |_, y| if y < 8 { [0; 4] } else { [255, 0, 0, 255] }.into())
        .save(folder.path("t.png"))
        .unwrap();
    let nodes = format!(
        r#""wall": Plane(normal: (0, 0, 1)), "white": Look(shine: 0), "back": Obstacle(shape: "wall", look: "white"),
        "sun": Light(direction: (1, 0, -1)), "look": Look(colour: (1, 1, 1), shine: 0, texture: {:?}), {CAMERA}
        "cloth": Cloth(look: "look", centre: (0, 0, 1), across: (0.6, 0, 0), along: (0, -2, 0))"#,
        folder.path("t.png")
    );
    let picture = still(&scene_text("", &nodes), 0.0);
    let is_lit_wall =
        |(x, y)| (0..3).all(|part| picture[(x, y)][part].abs_diff(picture[(22, y)][part]) < 8);
    // Above the middle and below it: on the cloth, and then where its shadow falls.
    assert_eq!(
        [(60, 40), (60, 80), (98, 40), (98, 80)].map(is_lit_wall),
        [true, false, true, false]
    );
    assert!(picture[(60, 62)][0] + 8 > picture[(60, 80)][0], "the hidden black must not bleed");
}

#[cfg(unix)]
#[test]
#[ignore = "needs OpenGL"]
fn an_ffmpeg_with_no_x264_uses_another_h264_encoder_or_is_refused() {
    use std::os::unix::fs::PermissionsExt;
    let script = "#!/bin/sh\n[ $2 = -encoders ] && echo \" V....D $CODEC  like libx264\" && exit\necho \"$@\" > asked\nexec /bin/cat";
    let folder = Folder::with(&[("ffmpeg", script)]);
    std::fs::set_permissions(folder.path("ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
    let render = |codec| {
        let mut command = folder.command("render oscillator --size 16x16 --seconds 0.1 -o a.mp4");
        command.env("PATH", folder.path("")).env("CODEC", codec).assert()
    };
    let refusal = render("mpeg4").code(1).get_output().stderr.clone();
    assert!(
        String::from_utf8_lossy(&refusal).contains("no H.264 encoder")
            && folder.names() == ["ffmpeg"]
    );
    render("libopenh264").success();
    assert!(folder.read("asked").contains("-c:v libopenh264 -b:v"));
}

#[test]
#[ignore = "needs OpenGL"]
fn a_ride_keeps_the_first_particle_that_moves_in_the_middle_of_the_picture() {
    let thrown = r#""p": Particles(look: "red", rows: [(position: (0, 0, 50), fixed: true), (position: (0, 0.3, 0), velocity: (3, 8, 0))]),"#;
    let emitted = r#""dot": Circle(centre: (0, 0.3, 0), normal: (1, 3, 0)), "jet": Source(shape: "dot", look: "red", rate: 2, speed: 8, lifetime: 0.6),"#;
    for particles in [thrown, emitted] {
        let folder = Folder::with(&[(
            "a.ron",
            &scene_text("", &format!("{particles} {RED} {GRAVITY} {FLOOR} {CAMERA}")),
        )]);
        for seconds in [0.3, 1.0, 2.0] {
            folder.motes(
                &format!("render a.ron --ride -o a.png --size 60x60 --seconds {seconds}"),
                0,
            );
            assert!(
                is_red(image::open(folder.path("a.png")).unwrap().into_rgb8()[(30, 30)]),
                "{seconds}"
            );
        }
    }
    let folder = Folder::with(&[("a.ron", &scene_text("", FLOOR))]);
    assert!(folder.motes("render a.ron --ride -o a.png", 1).1.contains("no particle that moves"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs OpenGL"]
fn a_picture_of_many_obstacles_takes_little_memory_for_each() {
    let peak_kilobytes = |kind: &str, count: u32| {
        let obstacle = |k| {
            let (x, z) = (k % 40 * 3, k / 40 * 3);
            format!(
                r#""f{k}": Frame(translate: ({x}, 0, {z})), "o{k}": Obstacle(shape: "shape", frame: "f{k}"),"#
            )
        };
        let obstacles: String = (0..count).map(obstacle).collect();
        let scene = scene_text("", &format!(r#""shape": {kind}(), {obstacles}"#));
        let folder = Folder::with(&[("a.ron", &scene)]);
        let mut render = std::process::Command::new(env!("CARGO_BIN_EXE_motes"))
            .args("render a.ron -o a.png --size 96x96 --seconds 0".split(' '))
            .current_dir(folder.path(""))
            .env("LP_NUM_THREADS", "1")
            .spawn()
            .unwrap();
        // The kernel's high-water mark, which is gone once the process has ended.
        let (status, mut peak) = (format!("/proc/{}/status", render.id()), None::<u32>);
        while let Some((_, rest)) = std::fs::read_to_string(&status).unwrap().split_once("VmHWM:") {
            peak = rest.split_whitespace().next().unwrap().parse().ok();
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert!(render.wait().unwrap().success());
        peak.unwrap()
    };
    // A sphere has many triangles, and a box costs little but the call that draws it.
    for kind in ["Sphere", "Box"] {
        // The first picture may have shaders to compile, which later ones find in a cache.
        let [_, few, many] = [10, 10, 1510].map(|count| peak_kilobytes(kind, count));
        assert!(many < few + 1500 * 25, "{kind}: {many} kB after {few} kB");
    }
}
