//! Soft shadows, occlusion, finishes, high dynamic range and blurs. These need OpenGL.

use image::{Rgb, RgbImage};

use crate::lab::*;
use crate::pictures::CAMERA;

const BLACK: &str = "background: (0, 0, 0)";
const WHITE: &str =
    r#""white": Look(colour: (0, 0, 0), glow: (0.45, 0.45, 0.45), size: 0.4, shine: 0),"#;
const FROM_ABOVE: &str = r#""camera": Camera(position: (0, 5, 0), target: (0, 0, 0), up: (0, 0, -1), orthographic: true),"#;

fn render(settings: &str, nodes: &str, options: &str) -> RgbImage {
    let folder = Folder::with(&[("a.ron", &scene_text(settings, nodes))]);
    folder.motes(&format!("render a.ron -o a.png --size 120x120 --seconds 0 {options}"), 0);
    image::open(folder.path("a.png")).unwrap().into_rgb8()
}

/// The green of the middle row.
fn row(picture: &RgbImage) -> Vec<u8> {
    (0..120).map(|x| picture[(x, 60)][1]).collect()
}

/// How many of them are well between the darkest and the brightest.
fn blurred(row: &[u8]) -> usize {
    let (least, most) = (*row.iter().min().unwrap(), *row.iter().max().unwrap());
    row.iter().filter(|&&value| value > least + 6 && value + 6 < most).count()
}

#[test]
#[ignore = "needs OpenGL"]
fn a_shadow_is_softer_for_its_lamp_and_further_from_its_caster() {
    let penumbra = |height: f32, softness: f32| {
        let nodes = format!(
            r#""plane": Plane(extent: 100), "pale": Look(shine: 0), "floor": Obstacle(shape: "plane", look: "pale"), {FROM_ABOVE}
            "slab": Box(centre: ({}, {height}, 0), size: (2, 0.01, 4)), "roof": Obstacle(shape: "slab"),
            "sun": Light(direction: (3, -1, 0), softness: {softness}),"#,
            -1.0 - 3.0 * height
        );
        blurred(&row(&render("occlusion: 0", &nodes, "--quality best"))[48..])
    };
    let [hard, near, far] = [penumbra(0.4, 0.0), penumbra(0.12, 3.0), penumbra(0.4, 3.0)];
    assert!(hard <= 4 && far >= 8 && far > near + 3, "{hard} {near} {far}");
}

#[test]
#[ignore = "needs OpenGL"]
fn the_ground_is_darker_beside_what_stands_on_it_with_no_lamp_at_all() {
    let nodes = format!(
        r#""plane": Plane(extent: 100), "pale": Look(), "floor": Obstacle(shape: "plane", look: "pale"), {FROM_ABOVE}
        "block": Box(centre: (-0.5, 0.5, 0)), "thing": Obstacle(shape: "block"), "off": Light(intensity: 0),"#
    );
    for (settings, options, is_darker) in
        [("", "", true), ("occlusion: 0", "", false), ("", "--quality draft", false)]
    {
        let row = row(&render(settings, &nodes, options));
        assert_eq!(row[62] + 10 < row[115], is_darker, "{settings}{options} {row:?}");
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn dense_sparks_keep_their_colour_and_bloom() {
    let nodes = format!(
        r#""fire": Look(draw: Points, colour: (1, 0.45, 0.1), size: 0.6, blend: Additive),
        "p": Particles(look: "fire", rows: [(), (), (), (), (), ()]), {CAMERA}"#
    );
    let [plain, blooming] =
        [0.0, 0.5].map(|bloom| render(&format!("{BLACK}, bloom: {bloom}"), &nodes, ""));
    let Rgb([red, green, blue]) = plain[(60, 60)];
    assert!(red == 255 && (150..235).contains(&green) && blue < 90, "{red} {green} {blue}");
    let Rgb([red, _, blue]) = blooming[(76, 60)];
    assert!(plain[(76, 60)].0 == [0; 3] && red > 15 && red > 3 * blue, "{red} {blue}");
}

#[test]
#[ignore = "needs OpenGL"]
fn a_white_look_shows_a_texture_in_its_own_colours() {
    let folder = Folder::with(&[]);
    for colour in [[255, 255, 255], [200, 60, 30], [40, 128, 90]] {
        RgbImage::from_pixel(4, 4, Rgb(colour)).save(folder.path("t.png")).unwrap();
        let nodes = format!(
            r#""print": Look(colour: (1, 1, 1), shine: 0, texture: {:?}), {CAMERA}
            "sheet": Cloth(look: "print", centre: (0, 0, 0), across: (2, 0, 0), along: (0, -2, 0)),"#,
            folder.path("t.png")
        );
        let seen = render("", &nodes, "")[(60, 60)].0;
        assert!(
            seen.iter().zip(colour).all(|(seen, own)| seen.abs_diff(own) <= 6),
            "{seen:?} for {colour:?}"
        );
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn metal_mirrors_its_environment_glass_hides_little_and_each_finish_differs() {
    let ball = |settings: &str, look: &str| {
        let nodes = format!(
            r#""look": Look({look}), "round": Sphere(radius: 1), "ball": Obstacle(shape: "round", look: "look"), {CAMERA}"#
        );
        render(settings, &nodes, "--quality draft")
    };
    let mirror = "colour: (1, 1, 1), metal: 1, roughness: 0";
    let (Rgb(day), Rgb(dusk)) = (
        ball("environment: Daylight", mirror)[(60, 45)],
        ball("environment: Dusk", mirror)[(60, 58)],
    );
    assert!(day[2] > day[0] + 40 && dusk[0] > dusk[2] + 15, "{day:?} {dusk:?}");
    let Rgb([red, green, _]) = ball("background: (1, 0, 0)", "finish: Glass")[(60, 64)];
    assert!(red > 190 && green < 60, "{red} {green}");
    let finishes = ["Plain", "Cloth", "Rubber", "Metal", "Glass", "Wood", "Jelly"];
    let pictures = finishes.map(|finish| ball("", &format!("finish: {finish}")).into_raw());
    assert_eq!(std::collections::BTreeSet::from(pictures).len(), finishes.len());
}

#[test]
#[ignore = "needs OpenGL"]
fn the_shutter_smears_along_the_motion_and_the_lens_blurs_only_off_the_target() {
    let dot = |row: &str, options| {
        let nodes = format!(r#"{WHITE} "p": Particles(look: "white", rows: [({row})]), {CAMERA}"#);
        self::row(&render(BLACK, &nodes, options))
    };
    let lit = |row: Vec<u8>| row.iter().filter(|&&value| value > 8).count();
    // It goes a metre, or 38 pixels, while the shutter is open.
    let [sharp, smeared] =
        ["", "--shutter 0.5"].map(|options| lit(dot("velocity: (50, 0, 0)", options)));
    assert!((33..=39).contains(&(smeared - sharp)), "{sharp} {smeared}");
    let [focused, behind] =
        ["", "position: (0, 0, -5)"].map(|row| blurred(&dot(row, "--aperture 0.5")));
    assert!(focused <= 2 && behind >= 10, "{focused} {behind}");
}

#[test]
#[ignore = "needs OpenGL"]
fn particles_take_their_colours_from_a_palette_and_differ_in_size_and_hue() {
    let rows: String =
        (0..12).map(|k| format!("(position: ({}, 0, 0)),", 0.25 * k as f32 - 1.375)).collect();
    let dots = |look: &str| {
        let nodes = format!(
            r#""look": Look(draw: Points, size: 0.15, {look}), "p": Particles(look: "look", rows: [{rows}]), {CAMERA}"#
        );
        let picture = render(BLACK, &nodes, "");
        let middles = (0..12).map(|k| (60.0 + 38.06 * (0.25 * k as f32 - 1.375)) as u32);
        let each = middles.map(|x| {
            (picture[(x, 60)].0, (0..120).filter(|&y| picture[(x, y)].0 != [0; 3]).count())
        });
        each.collect::<(std::collections::BTreeSet<_>, std::collections::BTreeSet<_>)>()
    };
    let (colours, heights) =
        dots("colour: (1, 1, 1), palette: [(colour: (1, 0, 0)), (colour: (0, 0, 1))]");
    assert!(
        colours == [[255, 0, 0], [0, 0, 255]].into() && heights.len() <= 2,
        "{colours:?} {heights:?}"
    );
    let (colours, heights) = dots("colour: (1, 0, 0), hue_spread: 180, size_spread: 0.6");
    assert!(
        colours.iter().any(|colour| colour[1].max(colour[2]) > 150) && heights.len() > 2,
        "{colours:?} {heights:?}"
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn the_grid_and_the_sources_show_only_when_asked_for() {
    let nodes = format!(
        r#""plane": Plane(extent: 12), "matt": Look(shine: 0), "floor": Obstacle(shape: "plane", look: "matt"), {FROM_ABOVE}
        "mouth": Sphere(centre: (0, 1, 1), radius: 0.3), "jet": Source(shape: "mouth", rate: 0),"#
    );
    for (options, colours) in [("", 1..=2), ("--helpers", 10..=usize::MAX)] {
        let picture = render("", &nodes, &format!("{options} --quality draft"));
        let middle = picture
            .enumerate_pixels()
            .filter(|(x, y, _)| (20..100).contains(x) && (20..110).contains(y));
        let seen: std::collections::BTreeSet<_> = middle.map(|(.., pixel)| pixel.0).collect();
        assert!(colours.contains(&seen.len()), "{} with {options}", seen.len());
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn smoke_is_darker_in_a_shadow() {
    let nodes = format!(
        r#""grey": Look(draw: Sprites, size: 1, opacity: 0.8), "smoke": Particles(look: "grey", rows: [(position: (-0.8, 0, 0)), (position: (0.8, 0, 0))]),
        "slab": Box(centre: (-1, 2, 0), size: (1.8, 0.05, 2)), "roof": Obstacle(shape: "slab"), "sun": Light(direction: (0, -1, 0)), {CAMERA}"#
    );
    let row = row(&render(&format!("{BLACK}, occlusion: 0"), &nodes, ""));
    assert!(row[30] > 20 && row[30] + 20 < row[90], "{row:?}");
}

#[test]
#[ignore = "needs OpenGL"]
fn a_lamp_shines_through_cloth_and_not_through_rubber() {
    let [cloth, rubber] = ["Cloth", "Rubber"].map(|finish| {
        let nodes = format!(
            r#""look": Look(finish: {finish}), "sheet": Cloth(look: "look", centre: (0, 0, 0), along: (0, -1.5, 0)),
            "behind": Light(direction: (0, 0, 1)), {CAMERA}"#
        );
        row(&render(&format!("{BLACK}, ambient: (0, 0, 0)"), &nodes, ""))[60]
    });
    assert!(cloth > 60 && rubber < 10, "{cloth}, {rubber}");
}
