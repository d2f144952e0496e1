//! `motes desktop`: puts the editor in the menus of a freedesktop.org desktop.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::files;

#[derive(Args)]
pub struct Desktop {
    /// The desktop's data folder, such as ~/.local/share
    folder: PathBuf,
}

impl Desktop {
    pub fn execute(self) -> Result<()> {
        // The Desktop Entry specification escapes twice: once for the quoted argument, and once for
        // the string value that holds it.
        let escape = |character| match character {
            '\\' => r"\\\\".into(),
            '"' | '`' | '$' => format!(r"\\{character}"),
            '%' => "%%".into(),
            '\n' => r"\n".into(),
            _ => String::from(character),
        };
        let program: String =
            std::env::current_exe()?.to_string_lossy().chars().map(escape).collect();
        let entry = include_str!("../../assets/motes.desktop")
            .replace("Exec=motes", &format!("Exec=\"{program}\""));
        for (name, bytes) in [
            ("applications/motes.desktop", entry.as_bytes()),
            ("icons/hicolor/256x256/apps/motes.png", crate::app::ICON),
        ] {
            let path = self.folder.join(name);
            std::fs::create_dir_all(files::folder(&path))
                .map_err(|error| files::write_error(&path, error))?;
            files::write_whole(&path, |file| file.write_all(bytes))?;
            super::print(path.display())?;
        }
        Ok(())
    }
}
