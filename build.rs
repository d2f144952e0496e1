//! Embeds `scenes/` and `assets/`, so that the installed binary has its gallery.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let out = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    for folder in ["scenes", "assets"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut names = fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| !name.starts_with('.') && !name.ends_with('~'));
        names.sort();
        let rows = names.iter().map(|name| {
            let path = format!("/{folder}/{name}");
            format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),")
        });
        let table = format!("&[{}]", rows.collect::<String>());
        fs::write(Path::new(&out).join(format!("{folder}.rs")), table)?;
    }
    Ok(())
}
