//! What the renderer keeps or batches to save time does not show in its pictures.

use super::{DrawList, Exposure, Headless, Quality, Scenery, Shown, View};
use crate::timeline::Instant;
use crate::{Scene, Simulation};

const SIZE: [u32; 2] = [160, 120];

/// The share of the pixels that clearly differ.
fn difference(a: &[[u8; 4]], b: &[[u8; 4]]) -> f32 {
    let differs =
        |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 12);
    a.iter().zip(b).filter(differs).count() as f32 / a.len() as f32
}

#[test]
#[ignore = "needs OpenGL"]
fn a_frame_with_kept_scenery_looks_like_one_drawn_afresh_whatever_changes() {
    let mut headless = Headless::new().unwrap();
    let renderer = &mut headless.renderer;
    for name in ["fountain", "paddle-wheel", "campfire", "tear"] {
        let scene = Scene::built_in(name).unwrap();
        let (mut simulation, mut scenery) = (Simulation::new(&scene).unwrap(), Scenery::default());
        let (film, mut times_kept) = (renderer.new_film(SIZE), 0);
        for frame in 0..48 {
            simulation.step().unwrap();
            let instant = Instant::at(&simulation.world);
            let mut view = View::of_camera(&scene, None, &instant).unwrap();
            view.eye.x += if frame >= 12 { 0.5 } else { 0.0 };
            let mut draw_list = DrawList::new(&scene, &instant, None, view, Shown::default());
            draw_list.lights[0].colour.x *= if frame >= 24 { 0.3 } else { 1.0 };
            draw_list.surfaces[0].pose.w_axis.y += if frame >= 36 { 0.2 } else { 0.0 };
            renderer.draw_next(&draw_list, &film, &mut Scenery::default());
            let fresh = film.picture.target().read_color();
            renderer.draw_next(&draw_list, &film, &mut scenery);
            let difference = difference(&fresh, &film.picture.target().read_color());
            assert!(difference < 0.01, "{difference} of frame {frame} of {name}");
            times_kept += u32::from(scenery.pictures.is_some());
        }
        // The light of the fire flickers, so nothing there stays the same.
        assert_eq!(times_kept >= 12, name != "campfire", "{name}");
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn bodies_that_share_a_draw_call_keep_their_own_colours() {
    let body = |name: &str, x: f32, colour: &str| {
        format!(
            r#""{name} look": Look(colour: {colour}, shine: 0),
            "{name} place": Frame(translate: ({x}, 0, 0)),
            "{name}": RigidBody(shape: "box", look: "{name} look", frame: "{name} place"),"#
        )
    };
    let bodies =
        [body("a", -1.0, "(1, 0, 0)"), body("b", 0.0, "(0, 1, 0)"), body("c", 1.0, "(0, 0, 1)")];
    let text = format!(
        r#"(version: 1, nodes: {{"box": Box(size: (0.8, 0.8, 0.8)), {}
        "camera": Camera(position: (0, 0, 4), target: (0, 0, 0))}})"#,
        bodies.concat()
    );
    let scene = Scene::from_ron(&text, "test.ron").unwrap();
    let instant = Instant::at(&Simulation::new(&scene).unwrap().world);
    let view = View::of_camera(&scene, None, &instant).unwrap();
    let draw_list = DrawList::new(&scene, &instant, None, view, Shown::default());
    let picture = Headless::new().unwrap().renderer.render_image(&Exposure::still(
        draw_list,
        Quality::Good,
        SIZE,
    ));
    let pure = |x: u32| {
        let pixel = &picture.get_pixel(x, SIZE[1] / 2).0[..3];
        pixel.iter().position(|&part| part > 60).filter(|_| pixel.contains(&0))
    };
    let mut channels: Vec<_> = (0..SIZE[0]).filter_map(pure).collect();
    channels.dedup();
    assert_eq!(channels, [0, 1, 2]);
}
