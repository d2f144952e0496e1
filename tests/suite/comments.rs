//! A scene that is saved again keeps the comments of its file.

use motes::Scene;
use proptest::prelude::*;

use crate::lab::*;

/// Laid out as motes writes a scene.
const NOTED: &str = r#"// A pendulum, for week 3.
( // opening
    version: 1,
    settings: (
        about: "not // a comment, nor \" /* this */",
        step: "1/120", // measured
    ),
    nodes: {
        /* The bob,
           /* nested */ in two lines */
        "a: (b)": Particles(
            rows: [
                (fixed: true), // the pivot
                // the bob
                (position: (1, 0, 0)),
            ],
        ),
        "ball": Sphere(
            radius: 0.5, // the default, on purpose
        ),
        "gravity": Gravity(), // Earth's
        // "wind": Wind(),
    },
)
// The end.
"#;

fn saved(text: &str) -> String {
    Scene::from_ron(text, "a.ron").unwrap().to_ron("a.ron")
}

#[test]
fn converting_in_place_leaves_each_comment_where_it_was() {
    let folder = Folder::with(&[("a.ron", &NOTED.replace('\n', "\r\n"))]);
    folder.motes("convert a.ron a.ron", 0);
    assert_eq!(folder.read("a.ron"), NOTED);
}

#[test]
fn comments_outlive_changes_to_their_nodes() {
    let mut scene = Scene::from_ron(NOTED, "a.ron").unwrap();
    scene.set("settings", "step", "0.01").unwrap();
    scene.remove("gravity").unwrap();
    let text = scene.to_ron("a.ron");
    assert!(text.contains("step: 0.01, // measured\n"), "{text}");
    assert!(text.contains("        // Earth's\n        // \"wind\": Wind(),\n    },"), "{text}");
}

#[test]
fn a_raw_string_holds_no_comment() {
    let text = saved(&scene_text(r##"about: r#"a " // b\"# /* c */"##, ""));
    assert!(text.matches("// b").count() == 1 && text.contains("/* c */"), "{text}");
}

const TOKENS: &str = r#"( version : 1 , settings : ( step : 0.5 ) , nodes : { "f" : Frame ( scale : ( 1 , 1 , 1 ) ) ,
    "p" : Particles ( rows : [ ( mass : 2 ) , ( ) ] , muted : false , ) , "g" : Gravity ( targets : [ "p" ] ) } ,
    canvas : { "p" : ( 1 , 2 ) , "gone" : ( 3 , 4 ) } , take : ( engine : "0.1.0" , steps : 9 , log : [ ( 3 , Release ) ] ) )"#;

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_comment_between_any_two_tokens_is_kept_once_and_changes_nothing(
        kinds in prop::collection::vec(0..24_usize, TOKENS.split_whitespace().count())
    ) {
        let forms = ["// #é)\n", "\n// #\"\n", "/* #, */", "/* #\n//] */\n"];
        let mut marks = Vec::new();
        let text: String = TOKENS.split_whitespace().zip(kinds).enumerate().map(|(index, (token, kind))| {
            let comment = forms.get(kind).map(|form| form.replace('#', &format!("<{index}>")));
            marks.extend(comment.iter().map(|comment| comment.trim().to_owned()));
            format!("{token} {} ", comment.unwrap_or_default())
        }).collect();
        let written = saved(&text);
        for mark in marks {
            prop_assert_eq!(written.matches(&mark).count(), 1, "{}", written);
        }
        prop_assert!(Scene::from_ron(&written, "a.ron").unwrap() == Scene::from_ron(TOKENS, "a.ron").unwrap());
    }
}
