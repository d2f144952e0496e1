//! Mutation fuzzing of each parser that motes has of its own.

use std::path::Path;
use std::time::Instant;

use super::{EVERYTHING, below, pick, short_or_long};
use crate::assets;
use crate::formats::mud::Config;
use crate::scene::{Formula, Scene};
use crate::sim::Random;

const DICTIONARY: &str = "0 -1 1e39 -0 1e-46 nan inf 4294967296 18446744073709551616 9223372036854775807 -9223372036854775808 \
    1,5 1/0 0x1f // / \\ # ( ) [ ] { } \" ' , : - . e é \u{feff} \0 \r \n \t Some None true r#\" /* %04d ((((((((";

fn mutate(text: &mut Vec<u8>, random: &mut Random) {
    let start = below(random, text.len() + 1);
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let word = start - text[..start].iter().rev().take_while(is_part).count()
        ..start + text[start..].iter().take_while(is_part).count();
    let stretch = start..text.len().min(start + below(random, 60));
    let words: Vec<_> = text
        .split(|byte| !is_part(&byte))
        .filter(|word| !word.is_empty())
        .chain([&b"1"[..]])
        .collect();
    let (place, with) = match below(random, 12) {
        0..=2 => {
            (word, pick(random, &DICTIONARY.split(' ').collect::<Vec<_>>()).as_bytes().to_vec())
        }
        3..=6 => (word, pick(random, &words).to_vec()),
        7 => (start..start, vec![below(random, 256) as u8]),
        8 => (stretch, Vec::new()),
        9 => (start..text.len(), Vec::new()),
        10 => (start..start, text[stretch].repeat(1 << below(random, 8))),
        _ => {
            let to = below(random, text.len());
            (to..to, text[stretch].to_vec())
        }
    };
    text.splice(place, with);
}

/// A damaged file must be read, or refused with a message. The long form goes on for ten minutes.
fn fuzz(
    name: &str,
    clean: &str,
    read: impl Fn(&Path) -> Result<(), String> + std::panic::RefUnwindSafe,
) {
    let (folder, mut random, started) =
        (tempfile::tempdir().unwrap(), Random::of(&[2]), Instant::now());
    let (path, mut corpus, mut refusals) =
        (folder.path().join(name), vec![clean.as_bytes().to_vec()], 0_u64);
    std::fs::create_dir(folder.path().join("parts")).unwrap();
    for (part, text) in [
        ("parts/more.scn", "mesh -1 cube.obj"),
        ("parts/cube.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"),
    ] {
        std::fs::write(folder.path().join(part), text).unwrap();
    }
    std::fs::write(&path, clean).unwrap();
    read(&path).unwrap();
    for round in
        (0..).take_while(|&round| short_or_long(round < 1000, started.elapsed().as_secs() < 600))
    {
        let mut text = pick(&mut random, &corpus).clone();
        (0..=below(&mut random, 3)).for_each(|_| mutate(&mut text, &mut random));
        std::fs::remove_file(&path).and_then(|()| std::fs::write(&path, &text)).unwrap();
        match std::panic::catch_unwind(|| read(&path)) {
            Err(_) => panic!("round {round}: {:?}", String::from_utf8_lossy(&text)),
            Ok(Err(message)) => refusals += u64::from(!message.is_empty()),
            // An input that still parses joins the corpus, which is reset when it or the input
            // grows too large.
            Ok(Ok(())) if corpus.len() < 200 && text.len() < 20_000 => corpus.push(text),
            Ok(Ok(())) => corpus.truncate(1),
        }
    }
    println!("{name}: {refusals} refusals");
    assert!(refusals > 0);
}

/// A scene that opens must round-trip through RON.
fn scene(path: &Path) -> Result<(), String> {
    let text = Scene::open(path).map_err(|error| error.to_string())?.0.to_ron(path);
    assert_eq!(Scene::from_ron(&text, path).unwrap().to_ron(path), text);
    Ok(())
}

fn mesh(path: &Path) -> Result<(), String> {
    let mesh = assets::mesh(path).map_err(|error| error.to_string())?;
    assert!(
        (0..mesh.triangles.len())
            .all(|index| mesh.triangle(index).iter().all(|corner| corner.is_finite()))
    );
    assert!([0, mesh.triangles.len()].contains(&mesh.uvs.len()));
    Ok(())
}

#[test]
fn scenes() {
    fuzz("a.ron", EVERYTHING, scene);
}

#[test]
fn takes() {
    fuzz("a.ron", include_str!("../../tests/frozen/v1/take.ron"), scene);
}

#[test]
fn course_scenes() {
    fuzz("a.scn", include_str!("../../tests/suite/everything.scn"), scene);
}

#[test]
fn formulas() {
    fuzz("a.txt", "-2 ^ t * (1 + sin(pi * t)) % 3, max(t, 1e-2) / e, atan2(.5, -t)", |path| {
        Formula::parse(&crate::files::read_text(path).unwrap(), &crate::scene::Dialect::SIGNAL)
            .map(|formula| assert!(formula.at(0.5).is_finite()))
    });
}

#[test]
fn obj() {
    fuzz(
        "a.obj",
        "# a\nv 0 0 0\nv 2 0 0 1\nv 2 1 0\nv 0 1 0\nvt 0 0\nvt 1 1\nf 1/1 2/2 \\\n -2/1/1 -1/-1\nf 1//1 2 3\n",
        mesh,
    );
}

#[test]
fn off() {
    fuzz(
        "a.off",
        "COFF\n4 2 0\n0 0 0 9\n2 0 0 9\n2 1 0 9 # a\n0 1 0 9\n4 0 1 2 3\n3 0 1 2\n",
        mesh,
    );
}

#[test]
fn ray() {
    fuzz(
        "a.ray",
        "#vertex_num 3\n#vertex 0 0 0 0 0 1 0 0\n#vertex 2 0 0 0 0 1 0 0\n#vertex 2 1 0 0 0 1 0 0\n#shape_polygon 0 3 0 1 2\n",
        mesh,
    );
}

#[test]
fn mud_configurations() {
    fuzz("a.txt", include_str!("../../docs/mud/config.txt"), |path| {
        Config::read(path)
            .map(|config| assert!(config.last_frame() <= 10_u64.pow(15)))
            .map_err(|error| error.to_string())
    });
}

#[test]
fn mud_frames() {
    fuzz("a0000", "2 # of them\n0 1.5 0\n0, 0, -1e-2\n\n1 2 3\n4 5 6\n", |path| {
        assets::particles(path)
            .map(|states| assert!(states.as_flattened().iter().all(|vector| vector.is_finite())))
            .map_err(|error| error.to_string())
    });
}
