//! The shelf: placing things, and tying them.

use super::*;
use crate::app::editing::Thing;

const ROOM: &str = r#""eye": Camera(position: (0, 2, 7)), "plane": Plane(), "floor": Obstacle(shape: "plane"), "g": Gravity()"#;

#[test]
fn each_thing_arrives_whole_by_a_click_or_a_drag_and_is_one_undo() {
    for (thing, is_dragged) in
        Thing::ALL.into_iter().flat_map(|thing| [(thing, false), (thing, true)])
    {
        let mut editor = at_start("");
        let empty = text(&editor);
        click(&mut editor, &format!("Place {thing:?}"));
        match is_dragged {
            true => drag_between(&mut editor, Vec3::ZERO, vec3(0.6, 0.0, 0.0)),
            false => click_on(&mut editor, Vec3::ZERO),
        }
        let canvas = editor.get_by_label("Canvas").rect();
        assert!(canvas.contains(place(&editor, &format!("Node {}", selected(&editor)))));
        seek(&mut editor, 45);
        let world = session(&editor).world();
        assert!(shows(&editor, "no problems"), "{thing:?}: {}", text(&editor));
        assert!(
            world.particles(0.0).all(|particle| particle.position[1] >= 0.0),
            "{thing:?} fell through"
        );
        press(&mut editor, Modifiers::COMMAND, Key::Z);
        assert_eq!(text(&editor), empty);
    }
}

#[test]
fn a_thing_lands_on_what_is_under_the_pointer_also_when_dragged_from_the_shelf() {
    let mut editor = at_start(&format!(
        r#"{ROOM}, "box": Box(centre: (1, 0.25, 0), size: (1, 0.5, 2)), "table": Obstacle(shape: "box")"#
    ));
    let (shelf, top) = (place(&editor, "Place Ball"), seen(&editor, vec3(1.2, 0.5, 0.3)));
    drag(&mut editor, shelf, top);
    settle(&mut editor);
    assert_near(points(&editor, "ball")[0], vec3(1.2, 0.65, 0.3), 0.01);
}

#[test]
fn a_ball_on_a_ramp_starts_outside_it_and_gains_no_energy() {
    for x in [-0.7, -0.4, 0.0, 0.3] {
        let mut editor = at_start(ROOM);
        click(&mut editor, "Place Ramp");
        click_on(&mut editor, Vec3::ZERO);
        click(&mut editor, "Place Ball");
        click_on(&mut editor, vec3(x, 0.3 - 0.3 * x, 0.0));
        seek(&mut editor, 60);
        let series = session(&editor).player.status.series.lock();
        assert!(series.samples()[60].stats.total() < 1.001 * series.samples()[0].stats.total());
    }
}

#[test]
fn a_pendulum_knocks_over_a_stack_of_boxes() {
    let mut editor = at_start(ROOM);
    click(&mut editor, "Place Box");
    [0.0, 0.15, 0.15].into_iter().for_each(|height| click_on(&mut editor, vec3(0.3, height, 0.0)));
    assert_near(points(&editor, "box 3")[0], vec3(0.3, 0.75, 0.0), 0.02);
    click(&mut editor, "Tie String");
    drag_between(&mut editor, vec3(0.0, 2.0, 0.0), vec3(-1.5, 2.0, 0.0));
    seek(&mut editor, 150);
    assert!(points(&editor, "box 3")[0].y < 0.5, "{}", text(&editor));
    assert!((points(&editor, "ball")[0].distance(Vec3::Y * 2.0) - 1.5).abs() < 0.02);
}

#[test]
fn a_hammock_between_two_posts_holds_a_ball() {
    let mut editor = at_start(ROOM);
    click(&mut editor, "Place Post");
    [-1.3, 1.3].into_iter().for_each(|x| click_on(&mut editor, Vec3::X * x));
    click(&mut editor, "Place Cloth");
    click_on(&mut editor, Vec3::ZERO);
    click(&mut editor, "Tie String");
    for corner in [0, 24, 400, 424].map(|corner| points(&editor, "cloth")[corner]) {
        drag_between(&mut editor, corner, vec3(1.3 * corner.x.signum(), 1.95, 0.0));
    }
    click(&mut editor, "Place Ball");
    click_on(&mut editor, Vec3::Y * 1.4);
    seek(&mut editor, 180);
    let ball = points(&editor, "ball")[0];
    assert!(
        (0.3..1.2).contains(&ball.y) && shows(&editor, "no problems"),
        "{ball}: {}",
        text(&editor)
    );
}

#[test]
fn a_box_that_is_aimed_at_water_through_its_tub_lands_in_it_and_floats() {
    let mut editor = at_start(ROOM);
    click(&mut editor, "Place Water");
    click_on(&mut editor, Vec3::ZERO);
    click(&mut editor, "Place Box");
    click_on(&mut editor, Vec3::Y * 0.4);
    seek(&mut editor, 120);
    let place = points(&editor, "box")[0];
    assert!(place.with_y(0.0).length() < 0.7 && (0.5..0.9).contains(&place.y), "{place}");
}

#[test]
fn each_tie_holds_a_body_of_any_mass_at_the_length_that_was_drawn() {
    for (tie, give) in [
        ("Rope", 0.03),
        ("Rod", 0.002),
        ("String", 0.002),
        ("Spring", 0.45),
        ("Hinge", 0.002),
        ("Pin", 0.002),
    ] {
        for mass in [0.1, 300.0] {
            let mut editor =
                at_start(&format!(r#"{ROOM}, "ball": Ball(radius: 0.2, mass: {mass})"#));
            click(&mut editor, &format!("Tie {tie}"));
            drag_between(&mut editor, Vec3::Y, Vec3::Y * 2.0);
            seek(&mut editor, 27);
            let sag = 1.0 - points(&editor, "ball")[0].y;
            assert!(sag.abs() < give && (tie != "Spring" || sag > 0.3), "{tie}, {mass} kg: {sag}");
        }
    }
}

#[test]
fn a_tie_joins_two_particles_or_follows_the_scenery_that_it_ends_on() {
    let mut editor = at_start(&format!(
        r#"{EYE}, "p": Particles(rows: [(position: (-1, 0, 0)), ()]), "s": Sphere(centre: (1, 0, 0), radius: 0.2),
        "lift": Ramp(to: (0, 5, 0)), "f": Frame(translate: "lift"), "o": Obstacle(shape: "s", frame: "f")"#
    ));
    click(&mut editor, "Tie Rod");
    drag_between(&mut editor, Vec3::NEG_X, Vec3::ZERO);
    drag_between(&mut editor, Vec3::ZERO, Vec3::X);
    seek(&mut editor, 60);
    let ends = points(&editor, "p");
    assert!((ends[0].distance(ends[1]) - 1.0).abs() < 0.01 && ends[1].y > 3.5, "{ends:?}");
}

#[test]
fn start_from_here_keeps_a_draped_cloth_and_a_fallen_box_where_they_are() {
    let mut editor = at_start(&format!(
        r#"{ROOM}, "s": Sphere(), "o": Obstacle(shape: "s"), "cloth": Cloth(centre: (0, 0.6, 0), rows: 12, columns: 12),
        "b": Box(size: (0.2, 0.3, 0.4)), "f": Frame(translate: (2, 1, 0), rotate: (50, 20, 30)), "crate": RigidBody(shape: "b", frame: "f")"#
    ));
    seek(&mut editor, 150);
    let before = [points(&editor, "cloth"), points(&editor, "crate")].concat();
    menu(&mut editor, "Build", "Start from here");
    assert_eq!(session(&editor).world().step, 0);
    for (step, metres) in [(0, 1e-3), (20, 0.05)] {
        seek(&mut editor, step);
        let after = [points(&editor, "cloth"), points(&editor, "crate")].concat();
        before.iter().zip(after).for_each(|(&before, after)| assert_near(after, before, metres));
    }
}

#[test]
fn a_camera_is_made_from_the_view_and_moved_to_it() {
    let mut editor = at_start(r#""ball": Ball()"#);
    for (key, item, axis) in [(Key::X, "Make a camera from", 0), (Key::Z, "Move the camera to", 2)]
    {
        let middle = place(&editor, "Viewport");
        editor.hover_at(middle);
        editor.step();
        press(&mut editor, Modifiers::NONE, key);
        let eye = editor.state().viewport.view.eye;
        menu(&mut editor, "Build", item);
        assert_near(vector(&editor, "camera", "position"), eye, 1e-3);
        let viewport = &editor.state().viewport;
        assert!(
            viewport.own_view().is_none()
                && viewport.view.orthographic
                && viewport.view.axes()[2][axis] < -0.999
        );
    }
}

#[test]
fn a_rod_from_a_hanging_ball_makes_a_double_pendulum() {
    let mut editor = at_start(ROOM);
    click(&mut editor, "Tie Rod");
    drag_between(&mut editor, vec3(0.0, 2.5, 0.0), vec3(0.8, 2.5, 0.0));
    drag_between(&mut editor, vec3(0.8, 2.5, 0.0), vec3(1.6, 2.5, 0.0));
    seek(&mut editor, 30);
    let [elbow, tip] = ["ball", "ball 2"].map(|name| points(&editor, name)[0]);
    assert!(elbow.y < 2.0 && (elbow.distance(tip) - 0.8).abs() < 0.01, "{elbow} {tip}");
}

#[test]
fn a_plank_that_is_hinged_near_its_middle_is_a_balanced_seesaw() {
    let mut editor = at_start(&format!(
        r#"{ROOM}, "s": Box(centre: (0, 0.5, 0), size: (2, 0.05, 0.3)), "plank": RigidBody(shape: "s")"#
    ));
    click(&mut editor, "Tie Hinge");
    click_on(&mut editor, vec3(0.08, 0.51, 0.15));
    assert_eq!(
        [vector(&editor, "hinge", "at"), vector(&editor, "hinge", "axis")],
        [Vec3::Y / 2.0, Vec3::Z]
    );
}

#[test]
fn a_cloth_that_is_placed_on_the_side_of_a_box_starts_above_it() {
    let mut editor =
        at_start(&format!(r#"{ROOM}, "s": Box(centre: (0, 0.5, 0)), "box": Obstacle(shape: "s")"#));
    click(&mut editor, "Place Cloth");
    click_on(&mut editor, vec3(0.0, 0.4, 0.5));
    assert!(points(&editor, "cloth").iter().all(|point| point.y > 1.0));
}

#[test]
fn a_rope_follows_a_ball_whose_position_is_typed() {
    let mut editor =
        at_start(&format!(r#"{ROOM}, "ball": Ball(position: (0, 0.7, 0), radius: 0.2)"#));
    click(&mut editor, "Tie Rope");
    drag_between(&mut editor, Vec3::Y * 0.7, Vec3::Y * 2.5);
    press(&mut editor, Modifiers::NONE, Key::Escape);
    click_on(&mut editor, vec3(0.0, 0.6, 0.15));
    super::inspector::retype(&mut editor, 0.7_f32.into(), "1.5");
    assert_near(vector(&editor, "rope", "from"), Vec3::Y * 1.7, 0.01);
}

#[test]
fn a_duplicate_brings_its_string_and_the_next_repeats_the_spacing() {
    let mut editor = at_start(&format!(
        r#"{EYE}, "ball": Ball(position: (0, 0, 0), radius: 0.25), "string": Link(a: "ball", anchor: (0, 1, 0))"#
    ));
    click_on(&mut editor, Vec3::ZERO);
    for x in [0.0, 0.6] {
        if x > 0.0 {
            super::inspector::retype(&mut editor, f64::from(x as f32), "0.5");
            settle(&mut editor);
        }
        let middle = place(&editor, "Viewport");
        editor.hover_at(middle);
        editor.step();
        press(&mut editor, Modifiers::COMMAND, Key::D);
        settle(&mut editor);
    }
    assert_near(points(&editor, selected(&editor))[0], Vec3::X, 1e-3);
    assert_eq!(session(&editor).world().ties.len(), 3);
}

#[test]
fn hooks_stay_at_the_corners_when_a_curtain_is_made_finer() {
    let mut editor = at_start(ROOM);
    click(&mut editor, "Place Curtain");
    click_on(&mut editor, Vec3::ZERO);
    super::inspector::retype(&mut editor, 25.0, "40");
    assert!(text(&editor).contains("indices: [39]"), "{}", text(&editor));
}
