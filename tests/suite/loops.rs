//! Scenes that repeat, exports that loop, sprite sheets, and GIFs that fit a size.

use std::fs::File;
use std::io::BufReader;

use image::codecs::png::PngDecoder;
use image::{AnimationDecoder, GenericImageView, RgbaImage};

use crate::lab::*;
use crate::pictures::read_gif;

#[test]
fn a_scene_that_repeats_comes_back_to_the_same_particles() {
    let nodes = r#""mouth": Circle(), "gusts": Noise(amplitude: (2, 0, 2), period: 0.37), "wind": Wind(velocity: "gusts"), "eddies": Turbulence(period: 0.7),
        "jet": Source(shape: "mouth", rate: 77.7, burst: 5, burst_every: 0.3, lifetime: 0.9, lifetime_spread: 0.5, speed_spread: 0.5),
        "dot": Point(), "pop": Source(shape: "dot", trigger: "jet", burst: 2, lifetime: 0.2, cone: 180)"#;
    for step in ANY_STEP {
        for (repeat, comes_back) in [(2.0, true), (0.0, false)] {
            let mut world = start(&format!("{step}, repeat: {repeat}, pre_roll: 0.4"), nodes);
            let [first, second] = [4.6, 6.6].map(|time| world.until(time).positions());
            let is_same = first.len() == second.len()
                && first.iter().zip(&second).all(|(a, b)| a.distance(*b) < 1e-3);
            assert!(first.len() > 50 && is_same == comes_back, "{step}, {repeat}");
        }
    }
}

fn read_apng(folder: &Folder, name: &str) -> Vec<RgbaImage> {
    let decoder = PngDecoder::new(BufReader::new(File::open(folder.path(name)).unwrap())).unwrap();
    let frames = decoder.apng().unwrap().into_frames().map(Result::unwrap);
    frames
        .inspect(|frame| assert_eq!(std::time::Duration::from(frame.delay()).as_millis(), 40))
        .map(|frame| frame.into_buffer())
        .collect()
}

#[test]
#[ignore = "needs OpenGL"]
fn the_seam_of_a_loop_is_like_any_other_two_frames() {
    let folder = Folder::with(&[]);
    for (scene, seam) in [
        ("campfire --seconds 4", "from 0.00 s to 4.00 s, with no cross-fade"),
        ("campfire --seconds 3 --set settings.repeat=0", "with a cross-fade"),
        ("flag --seconds 3", "with a cross-fade"),
    ] {
        let said = folder
            .motes(&format!("render {scene} -o a.apng --size 80x60 --quality draft --loop"), 0)
            .1;
        let frames = read_apng(&folder, "a.apng");
        let apart = |a: &RgbaImage, b: &RgbaImage| {
            a.iter().zip(b.iter()).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
        };
        let most = frames.windows(2).map(|pair| apart(&pair[0], &pair[1])).max().unwrap();
        assert!(said.contains(seam) && frames.len() > 35, "{said}");
        assert!(apart(&frames[frames.len() - 1], &frames[0]) <= most, "{scene}");
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn a_sheet_has_each_frame_where_its_json_says_and_fire_has_true_alpha() {
    let folder = Folder::with(&[]);
    let options = "campfire --size 40x30 --seconds 0.4 --quality draft --set bark.opacity=0";
    folder.motes(&format!("render {options} -o s.png --sheet"), 0);
    folder.motes(
        &format!(
            "render {options} -o f%d.png --set earth.opacity=0 --set settings.background=(0,0,0)"
        ),
        0,
    );
    let (sheet, listed) = (image::open(folder.path("s.png")).unwrap(), folder.read("s.json"));
    let listed: serde_json::Value = serde_json::from_str(&listed).unwrap();
    assert_eq!(
        (listed["frames"].as_array().unwrap().len(), &listed["meta"]["image"]),
        (10, &"s.png".into())
    );
    for (number, entry) in listed["frames"].as_array().unwrap().iter().enumerate() {
        let [x, y, w, h] =
            ["x", "y", "w", "h"].map(|name| entry["frame"][name].as_u64().unwrap() as u32);
        let (cell, on_black) = (
            sheet.crop_imm(x, y, w, h),
            image::open(folder.path(&format!("f{number}.png"))).unwrap(),
        );
        assert!(cell.get_pixel(0, h - 1)[3] < 8 && cell.pixels().any(|own| own.2[3] > 200));
        let error = cell.pixels().zip(on_black.pixels()).map(|((.., own), (.., other))| {
            (u32::from(own[0]) * u32::from(own[3]) / 255).abs_diff(other[0].into())
        });
        assert!(error.sum::<u32>() < 2 * w * h, "frame {number}");
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn a_gif_is_made_to_fit_or_else_is_not_written() {
    let (folder, command) =
        (Folder::with(&[]), "render fountain --size 240x180 --seconds 1 --quality draft");
    let said = folder.motes(&format!("{command} -o a.gif --fit 0.15"), 0).1;
    let (bytes, frames) =
        (std::fs::metadata(folder.path("a.gif")).unwrap().len(), read_gif(&folder.path("a.gif")));
    assert!((90_000..=150_000).contains(&bytes) && frames.len() == 25, "{bytes}");
    assert!(
        said.contains(&format!("{}x{} pixels", frames[0].0.width(), frames[0].0.height())),
        "{said}"
    );
    assert!(
        folder.motes(&format!("{command} -o b.gif --fit 0.002"), 1).1.contains("make it shorter")
    );
    for (options, cause) in [
        ("-o b.png --fit 1", "--fit needs a .gif"),
        ("-o b.gif --sheet", "--sheet needs one .png"),
        ("-o b.png --loop", "--loop needs an animation"),
        ("-o b.gif --shutter 0.5", "need --quality good"),
        ("-o b.png --sheet --fps 1000 --set settings.time_scale=0.01", "fewer or smaller frames"),
    ] {
        assert!(folder.motes(&format!("{command} {options}"), 1).1.contains(cause), "{options}");
    }
    assert_eq!(folder.names(), ["a.gif"]);
}
