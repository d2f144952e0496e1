//! The pixels of each look, lamp and camera. These need OpenGL, so only `tests/run` includes them.

use glam::Vec2;
use image::{Rgb, RgbImage};

use crate::lab::*;
use crate::pictures::{CAMERA, is_red, red_spot, still};

/// Pixels in a metre at the origin, and the middle of the picture.
const METRE: f32 = 38.06;
const MIDDLE: (u32, u32) = (60, 60);
/// Fields of a look that is pure red in any light.
const RED: &str = "colour: (0, 0, 0), glow: (1, 0, 0), shine: 0";
const WHITE: &str = "colour: (0, 0, 0), glow: (1, 1, 1), shine: 0";

fn picture(nodes: &str, seconds: f64) -> RgbImage {
    still(&scene_text("background: (0, 0, 0)", &format!("{nodes} {CAMERA}")), seconds)
}

/// A Particles node with these rows, and a look with these fields.
fn wearing(look: &str, rows: &str) -> String {
    format!(r#""look": Look({look}), "p": Particles(look: "look", rows: [{rows}]),"#)
}

/// The width and the height in metres of all that is not black.
fn extent(picture: &RgbImage) -> Vec2 {
    let lit =
        picture.enumerate_pixels().filter(|(.., pixel)| pixel.0.iter().any(|&value| value > 30));
    let (low, high) = lit
        .map(|(x, y, _)| Vec2::new(x as f32, y as f32))
        .fold((Vec2::MAX, Vec2::MIN), |(low, high), at| (low.min(at), high.max(at)));
    (high - low + 1.0) / METRE
}

#[track_caller]
fn assert_extent(picture: &RgbImage, expected: [f32; 2]) {
    assert!(extent(picture).abs_diff_eq(expected.into(), 0.08), "{}", extent(picture));
}

/// A texture in a scratch folder, as a field of a look.
fn texture(name: &str, pixel: impl Fn(u32, u32) -> [u8; 3]) -> (String, Folder) {
    let folder = Folder::with(&[]);
    RgbImage::from_fn(32, 32, |x, y| Rgb(pixel(x, y))).save(folder.path(name)).unwrap();
    (format!("texture: {:?}", folder.path(name)), folder)
}

fn brightest(Rgb(colour): Rgb<u8>) -> usize {
    glam::U8Vec3::from(colour).max_position()
}

#[test]
#[ignore = "needs OpenGL"]
fn a_point_is_flat_and_a_ball_is_shaded() {
    let [point, ball] = ["Points", "Balls"]
        .map(|draw| picture(&wearing(&format!("draw: {draw}, size: 1"), "()"), 0.0));
    [&point, &ball].into_iter().for_each(|picture| assert_extent(picture, [1.0, 1.0]));
    assert!(point[(68, 50)] == point[(58, 75)] && ball[(68, 50)][0] > ball[(58, 75)][0] + 50);
}

#[test]
#[ignore = "needs OpenGL"]
fn a_streak_reaches_back_to_where_the_shutter_opened() {
    let streak = picture(
        &wearing(
            &format!("{WHITE}, draw: Streaks, size: 0.2, shutter: 0.1"),
            "(velocity: (10, 0, 0))",
        ),
        0.0,
    );
    assert_extent(&streak, [1.17, 0.2]);
    assert!(streak[(55, 60)][0] > streak[(25, 60)][0] + 100 && streak[(70, 60)][0] == 0);
}

#[test]
#[ignore = "needs OpenGL"]
fn a_sprite_shows_a_texture_of_any_format_the_right_way_up() {
    for name in ["t.png", "t.jpg", "t.bmp", "t.ppm"] {
        let (texture, _folder) =
            texture(name, |x, y| if x < 16 && y < 16 { [255, 0, 0] } else { [0, 0, 255] });
        let sprite =
            picture(&wearing(&format!("{WHITE}, draw: Sprites, size: 2, {texture}"), "()"), 0.0);
        assert_eq!(
            [(40, 40), (80, 40), (40, 80)].map(|at| brightest(sprite[at])),
            [0, 2, 2],
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn sprites_are_turned_at_random_within_their_spread() {
    let (texture, _folder) = texture("t.png", |_, y| [if y / 2 == 8 { 255 } else { 0 }; 3]);
    let [level, turned] = [0, 20].map(|spread| {
        let look = format!(
            "{WHITE}, draw: Sprites, blend: Additive, size: 2, turn_spread: {spread}, {texture}"
        );
        let nodes = wearing(&look, &"(),".repeat(40)) + CAMERA;
        extent(&still(&scene_text("background: (0, 0, 0), bloom: 0", &nodes), 0.0)).y
    });
    // A bar of 2 m that is turned by 20° is 0.68 m taller.
    assert!(level < 0.3 && (0.5..0.75).contains(&(turned - level)), "{level}, {turned}");
}

#[test]
#[ignore = "needs OpenGL"]
fn springs_are_coils_if_they_say_so() {
    for (coiled, height) in [(false, 0.1), (true, 0.56)] {
        let ends = wearing("opacity: 0", "(position: (-1, 0, 0)), (position: (1, 0, 0))");
        let spring = format!(
            r#""wire": Look({WHITE}, size: 0.1), "spring": Springs(from: "p", look: "wire", links: [(b: 1)], coiled: {coiled}),"#
        );
        assert_extent(&picture(&(ends + &spring), 0.0), [2.0, height]);
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn a_sprite_fades_where_it_meets_a_solid() {
    let wall = r#""plane": Plane(normal: (0, 0, 1)), "black": Look(colour: (0, 0, 0), shine: 0), "wall": Obstacle(shape: "plane", look: "black"),"#;
    let at = |z| {
        picture(
            &(wearing(
                &format!("{WHITE}, draw: Sprites, size: 1"),
                &format!("(position: (0, 0, {z}))"),
            ) + wall),
            0.0,
        )[MIDDLE][0]
    };
    let [clear, sunk, behind] = [1.0, -0.25, -1.0].map(at);
    assert!(clear > 250 && (90..165).contains(&sunk) && behind == 0, "{clear} {sunk} {behind}");
}

#[test]
#[ignore = "needs OpenGL"]
fn a_shape_turns_to_its_heading_and_several_are_shown_in_turn() {
    let shapes = r#""rod": Box(size: (0.1, 0.1, 1)), "stub": Box(size: (0.1, 0.1, 0.5)),"#;
    let look = format!(r#"{RED}, draw: Shapes, size: 2, shapes: ["rod"]"#);
    for (velocity, size) in [("(1, 0, 0)", [2.04, 0.2]), ("(0, 1, 0)", [0.2, 2.04])] {
        assert_extent(
            &picture(&(wearing(&look, &format!("(velocity: {velocity})")) + shapes), 0.0),
            size,
        );
    }
    let nodes = wearing(
        &look.replace(r#""rod"]"#, r#""rod", "stub"], beat: 1"#),
        "(velocity: (1e-3, 0, 0))",
    ) + shapes;
    assert_within(
        (extent(&picture(&nodes, 0.0)).x - extent(&picture(&nodes, 0.5)).x).abs(),
        1.0,
        0.1,
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn birds_flap_and_fish_swim_out_of_phase() {
    for draw in ["Birds", "Fish"] {
        let rows = "(position: (-0.8, 0, 0), velocity: (0, 1e-6, 0)), (position: (0.8, 0, 0), velocity: (0, 1e-6, 0))";
        let nodes = wearing(&format!("{RED}, draw: {draw}, size: 1.3, beat: 1"), rows);
        let [first, half, whole] = [0.0, 0.5, 1.0].map(|seconds| picture(&nodes, seconds));
        let differing = |a: &RgbImage, b: &RgbImage| {
            a.pixels().zip(b.pixels()).filter(|(a, b)| is_red(**a) != is_red(**b)).count()
        };
        assert!(differing(&first, &half) > 40 && differing(&first, &whole) < 5, "{draw}");
        assert!(differing(&first, &image::imageops::flip_horizontal(&first)) > 20, "{draw}");
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn a_surface_bridges_the_gap_between_two_balls() {
    let rows = "(position: (-0.53, 0, 0)), (position: (0.53, 0, 0))";
    let bridged = |draw| {
        is_red(picture(&wearing(&format!("{RED}, draw: {draw}, size: 1"), rows), 0.0)[MIDDLE])
    };
    assert_eq!(["Balls", "Surface"].map(bridged), [false, true]);
}

#[test]
#[ignore = "needs OpenGL"]
fn a_liquid_shows_what_is_behind_it_and_tints_that_by_its_depth() {
    let [shallow, deep] = [0.2, 1.6].map(|depth| {
        let nodes = format!(
            r#""white": Look({WHITE}), "slab": Box(centre: (0, 0, -1), size: (3, 3, 0.1)), "wall": Obstacle(shape: "slab", look: "white"),
            "ink": Look(draw: Surface, colour: (0.5, 0.5, 1), refraction: 1.33, clarity: 2, shine: 0),
            "block": Box(size: (1, 1, {depth})), "drops": Fill(shape: "block", look: "ink"), "water": Water(),"#
        );
        picture(&nodes, 0.0)[MIDDLE].0
    });
    assert!(
        shallow[0] > 190 && deep[0] < shallow[0] - 50 && deep[2] > deep[0] + 50,
        "{shallow:?} {deep:?}"
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn each_blend_combines_a_red_dot_with_a_blue_one_behind_it_in_either_order() {
    let (red, blue) = ("(position: (0, 0, 1), tint: (1, 0, 0))", "(tint: (0, 0, 1))");
    for (blend, expected) in
        [("Opaque", [255, 0, 0]), ("Alpha", [128, 0, 64]), ("Additive", [128, 0, 128])]
    {
        for rows in [format!("{red}, {blue}"), format!("{blue}, {red}")] {
            let Rgb(seen) = picture(
                &wearing(
                    &format!("{WHITE}, draw: Points, size: 1, opacity: 0.5, blend: {blend}"),
                    &rows,
                ),
                0.0,
            )[MIDDLE];
            assert!(
                (0..3).all(|channel| seen[channel].abs_diff(expected[channel]) <= 2),
                "{blend}: {seen:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn a_halo_glows_beyond_its_particle_and_falls_off() {
    let [plain, glowing] =
        [0, 1].map(|halo| picture(&wearing(&format!("{RED}, size: 0.3, halo: {halo}"), "()"), 0.0));
    assert!(
        plain[(70, 60)][0] == 0
            && glowing[(70, 60)][0] > 60
            && (1..30).contains(&glowing[(85, 60)][0])
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn a_trail_fades_over_its_last_steps() {
    let trail = picture(
        &wearing(
            &format!("{WHITE}, size: 0.2, trail: 30"),
            "(position: (-2, 0, 0), velocity: (2, 0, 0))",
        ),
        1.0,
    );
    let along = [15, 28, 40, 52].map(|x| trail[(x, 60)][0]);
    assert!(along[0] == 0 && along.is_sorted_by(|a, b| a + 20 < *b), "{along:?}");
}

#[test]
#[ignore = "needs OpenGL"]
fn a_gradient_follows_age_speed_or_distance() {
    let gradient = format!(
        "{WHITE}, size: 0.4, span: 1, gradient: [(colour: (1, 0, 0)), (at: 1, colour: (0, 0, 1), size: 2)]"
    );
    let wall = r#""plane": Plane(point: (0, 0, -9), normal: (0, 0, 1)), "hidden": Look(opacity: 0), "wall": Obstacle(shape: "plane", look: "hidden"),"#;
    for (over, start, end) in [
        ("Age", ("()", 0.0), ("()", 1.0)),
        ("Speed", ("()", 0.0), ("(velocity: (0, 1, 0))", 0.0)),
        ("Distance", ("(position: (0, 0, -8.9))", 0.0), ("()", 0.0)),
    ] {
        let [start, end] = [start, end].map(|(rows, seconds)| {
            picture(&(wearing(&format!("{gradient}, over: {over}"), rows) + wall), seconds)
        });
        assert!(is_red(start[MIDDLE]) && end[MIDDLE] == Rgb([0, 0, 255]), "{over}");
        assert_extent(&end, [0.8, 0.8]);
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn materials_and_flipbooks_take_turns_over_a_life() {
    let (texture, _folder) =
        texture("t.png", |x, _| if x < 16 { [255, 0, 0] } else { [0, 0, 255] });
    let materials = r#""red": Look(colour: (1, 0, 0)), "blue": Look(colour: (0, 0, 1)),"#;
    for look in [
        r#"materials: ["red", "blue"]"#.into(),
        format!("{WHITE}, draw: Sprites, columns: 2, {texture}"),
    ] {
        let nodes = wearing(&format!("size: 1, repeats: 2, {look}"), "(lifetime: 4)") + materials;
        assert_eq!(
            [0.5, 1.5, 2.5].map(|seconds| brightest(picture(&nodes, seconds)[MIDDLE])),
            [0, 2, 0]
        );
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn each_lamp_lights_a_wall_in_its_own_way() {
    let wall = r#""box": Box(centre: (0, 0, -0.5), size: (9, 9, 1)), "matt": Look(shine: 0), "wall": Obstacle(shape: "box", look: "matt"),"#;
    let lit = |lamp: &str| {
        let nodes = format!(
            r#"{wall} {CAMERA} "lamp": Light(position: (0, 0, 1), direction: (0, 0, -1), lamp: {lamp})"#
        );
        let picture = still(&scene_text("ambient: (0, 0, 0)", &nodes), 0.0);
        [60, 98].map(|x| f32::from(picture[(x, 60)][0]))
    };
    let [sun, point, spot, small, large] =
        ["Directional", "Point", "Spot", "Area, radius: 0", "Area, radius: 3"].map(lit);
    assert_eq!([sun, spot], [[204.0; 2], [204.0, 0.0]]);
    // A metre from the middle, the light arrives at 45°.
    assert_within(point[1], 204.0 * libm::powf(0.5_f32.sqrt(), 1.0 / 2.2), 0.02);
    assert!(small[1] < point[1] && point[1] < large[1]);
}

#[test]
#[ignore = "needs OpenGL"]
fn an_obstacle_can_be_seen_through_and_edges_are_smooth() {
    let pane = r#""box": Box(centre: (0, 0, 2), size: (1, 1, 0.1)), "glass": Look(colour: (0, 0, 1), opacity: 0.3, shine: 0), "pane": Obstacle(shape: "box", look: "glass"),"#;
    let ball = wearing(&format!("{RED}, size: 1"), "()");
    let Rgb([red, _, blue]) = picture(&(ball.clone() + pane), 0.0)[MIDDLE];
    assert!((100..200).contains(&red) && blue > 40);
    assert!(
        picture(&ball, 0.0).pixels().filter(|pixel| (40..215).contains(&pixel[0])).count() > 40
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn a_scene_with_no_camera_or_lamp_is_framed_and_lit() {
    let far = r#""ball": Sphere(centre: (500, -80, 30), radius: 20), "red": Look(colour: (1, 0, 0), shine: 0), "rock": Obstacle(shape: "ball", look: "red")"#;
    let picture = still(&scene_text("", far), 0.0);
    assert!(
        red_spot(&picture).length() < 8.0
            && picture.pixels().filter(|pixel| is_red(**pixel)).count() > 1500
    );
}

#[test]
#[ignore = "needs OpenGL"]
fn a_camera_follows_its_frame_or_rides_a_particle() {
    let target = wearing(&format!("{RED}, size: 1"), "(position: (9, 0, 0))");
    for camera in [
        r#""pan": Frame(spin: (0, -90, 0)), "eye": Camera(frame: "pan", position: (0, 0, 0), target: (0, 0, -1))"#,
        r#""rider": Particles(look: "none", rows: [(velocity: (1, 0, 0))]), "none": Look(opacity: 0), "eye": Camera(rides: "rider", seat: (0, 0, 0))"#,
    ] {
        assert!(
            red_spot(&still(&scene_text("", &format!("{target} {camera}")), 1.0)).length() < 0.5
        );
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn a_prop_is_drawn_where_its_frame_is_and_stops_nothing() {
    let prop = format!(
        r#""red": Look({RED}), "slab": Box(size: (2, 0.5, 0.01)), "turn": Frame(spin: (0, 0, 90)),
        "prop": Prop(shape: "slab", frame: "turn", look: "red"),"#
    );
    assert_extent(&picture(&prop, 0.0), [2.0, 0.5]);
    assert_extent(&picture(&prop, 1.0), [0.5, 2.0]);
    let shot = one("position: (0, 0, 1), velocity: (0, 0, -2)");
    assert_near(start("", &(prop + &shot)).until(1.0).positions()[0], [0.0, 0.0, -1.0]);
}
