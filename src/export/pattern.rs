//! Names of numbered files, such as `frame%04d.png`.

use std::path::{Path, PathBuf};

pub struct Pattern<'a> {
    path: &'a Path,
    before: &'a str,
    digits: u8,
    after: &'a str,
}

impl<'a> Pattern<'a> {
    /// Looks for `%d`, or the same with a width, in the file's own name.
    pub fn find(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let digits = if width.is_empty() { 1 } else { width.parse().ok()? };
            Some(Self { path, before: &name[..at], digits, after })
        })
    }

    pub fn path(&self, number: u64) -> PathBuf {
        self.path.with_file_name(format!(
            "{}{number:0width$}{}",
            self.before,
            self.after,
            width = self.digits.into()
        ))
    }
}
