//! The editor, used with mouse and keys alone. Screenshots are kept in `target/tmp/`.

use image::{GenericImageView, Rgb, RgbImage};

use crate::desktop::{Desktop, keep, wait_for};
use crate::lab::*;
use crate::pictures::{is_red, read_gif, red_before_blue};

/// Left, top, width and height.
type Area = [u32; 4];

const VIEWPORT: Area = [405, 62, 560, 440];
const CLOCK: Area = [235, 513, 95, 22];

fn crop(screen: &RgbImage, [left, top, width, height]: Area) -> RgbImage {
    screen.view(left, top, width, height).to_image()
}

fn count(picture: &RgbImage, test: fn([i32; 3]) -> bool) -> usize {
    picture.pixels().filter(|Rgb(colour)| test(colour.map(i32::from))).count()
}

fn is_cloth([red, green, blue]: [i32; 3]) -> bool {
    red > green + 40 && red > blue + 40
}

fn is_blue([red, _, blue]: [i32; 3]) -> bool {
    blue > red + 50
}

#[test]
#[ignore = "needs a virtual display"]
fn a_scene_is_wired_played_grabbed_rewound_saved_reopened_and_exported() {
    let folder = Folder::with(&[]);
    let desktop = Desktop::open(&folder, &[]);
    wait_for("the first scene to play", || {
        crop(&desktop.look(), CLOCK) != crop(&desktop.look(), CLOCK)
    });
    assert!(count(&crop(&keep("1-first-launch", desktop.look()), VIEWPORT), is_blue) > 2000);

    desktop.keys("ctrl+n");
    wait_for("an empty scene", || desktop.title() == "untitled - motes");
    desktop.still();
    for (at, search) in [
        ((190, 80), "source"),
        ((190, 270), "obstacle"),
        ((22, 330), "frame"),
        ((22, 430), "cloth"),
    ] {
        desktop.point(at);
        desktop.keys("shift+a");
        desktop.enter(search);
        desktop.still();
    }
    // From the frame's output to the obstacle, and then 90 °/s about Y.
    desktop.pull((133, 328), (230, 295));
    desktop.release();
    desktop.click((80, 328));
    desktop.still();
    desktop.click((1155, 179));
    desktop.enter("90");
    keep("2-wired", desktop.still());

    // The cloth's top edge stays between its pins while the rest swings.
    desktop.keys("space");
    // The frame's blue arrow alone is nearly 200 pixels.
    wait_for("particles", || count(&crop(&desktop.look(), VIEWPORT), is_blue) > 400);
    desktop.pull((712, 142), (830, 120));
    let held = keep("3-grabbed", desktop.look());
    assert!(
        count(&crop(&held, [800, 110, 30, 30]), is_blue) > 0,
        "the grip's line should reach the pointer"
    );
    desktop.release();

    desktop.keys("space");
    let paused = keep("4-paused", desktop.refined());
    desktop.keys("Left");
    assert!(crop(&desktop.refined(), VIEWPORT) != crop(&paused, VIEWPORT));
    desktop.keys("Right");
    assert!(crop(&desktop.refined(), VIEWPORT) == crop(&paused, VIEWPORT));
    desktop.pull((1200, 531), (420, 531));
    desktop.release();
    assert!(crop(&keep("5-scrubbed", desktop.still()), CLOCK) != crop(&paused, CLOCK));

    desktop.keys("ctrl+s");
    keep("6-saving", desktop.file_dialog());
    desktop.enter("mine");
    wait_for("the scene to be saved", || desktop.title() == "mine - motes");
    for line in [
        r#"Source(shape: "circle""#,
        r#"Obstacle(shape: "box", frame: "frame")"#,
        "Frame(spin: (0, 90, 0))",
        "Cloth(collides: true)",
    ] {
        assert!(folder.read("mine.ron").contains(line), "{}", folder.read("mine.ron"));
    }

    desktop.keys("ctrl+n ctrl+o");
    desktop.file_dialog();
    desktop.keys("slash");
    desktop.enter(folder.path("mine.ron").to_str().unwrap());
    wait_for("the scene to open again", || desktop.title() == "mine - motes");
    desktop.keys("space ctrl+e");
    keep("7-export", desktop.still());
    desktop.click((739, 251));
    desktop.enter("1");
    desktop.keys("Return");
    desktop.file_dialog();
    desktop.keys("Return");
    wait_for("the GIF", || folder.path("mine.gif").exists());
    let gif = read_gif(&folder.path("mine.gif"));
    let last = keep("8-last-frame", gif[gif.len() - 1].0.clone());
    assert!(gif.len() == 25 && count(&last, is_cloth) > 500 && count(&last, is_blue) > 100);

    // A second export is cancelled, and leaves nothing.
    desktop.keys("ctrl+e");
    desktop.still();
    desktop.click((739, 251));
    desktop.enter("100");
    desktop.keys("Return");
    desktop.file_dialog();
    desktop.enter("long");
    wait_for("the export to begin", || folder.names().len() == 3);
    keep("9-exporting", desktop.look());
    desktop.click((1248, 708));
    wait_for("the export to stop", || folder.names() == ["mine.gif", "mine.ron"]);
}

#[test]
#[ignore = "needs a virtual display"]
fn the_window_shows_the_nearer_box_in_either_order_and_orbits_to_the_other() {
    for order in [true, false] {
        let folder = Folder::with(&[("a.ron", &red_before_blue(order))]);
        let desktop = Desktop::open(&folder, &["a.ron"]);
        wait_for("red in the middle", || is_red(desktop.look()[(685, 265)]));
        desktop.pull((450, 450), (843, 450));
        desktop.release();
        wait_for("blue in the middle", || is_blue(desktop.look()[(685, 265)].0.map(i32::from)));

        std::fs::write(folder.path("image1.jpg"), "old").unwrap();
        desktop.keys("F1");
        wait_for("a snapshot", || folder.path("image2.jpg").exists());
        assert_eq!(folder.read("image1.jpg"), "old");
    }
}
