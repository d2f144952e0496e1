//! Names of numbered files, such as `frame%04d.png`.

use std::path::{Path, PathBuf};

use super::FileError;

pub struct Pattern<'a> {
    path: &'a Path,
    before: &'a str,
    digits: u8,
    after: &'a str,
}

impl<'a> Pattern<'a> {
    /// Looks for `%d`, or the same with a width such as `%04d`, in the file's own name.
    pub fn find(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let digits =
                if width.is_empty() { 1 } else { width.strip_prefix('0')?.parse().ok()? };
            Some(Self { path, before: &name[..at], digits, after })
        })
    }

    /// Like [`Self::find`], but a name with no pattern is an error.
    pub fn needed(path: &'a Path) -> Result<Self, FileError> {
        Self::find(path).ok_or_else(|| {
            FileError::new(path, "the name needs a place for the frame's number, such as %04d")
        })
    }

    /// Like [`Self::find`], but also infers a pattern from the digits that end a stem:
    /// `mud0007.obj` gives `mud%04d.obj`.
    pub fn around(path: &'a Path) -> Option<Self> {
        Self::find(path).or_else(|| {
            let name = path.file_name()?.to_str()?;
            let stem = name
                .rsplit_once('.')
                .filter(|(_, end)| end.parse::<u64>().is_err())
                .map_or(name, |parts| parts.0);
            let before = stem.trim_end_matches(|c: char| c.is_ascii_digit());
            let number = Some(&stem[before.len()..]).filter(|number| !number.is_empty())?;
            Some(Self {
                path,
                before,
                digits: number.len().try_into().ok()?,
                after: &name[stem.len()..],
            })
        })
    }

    /// The existing files that match, in order of number. It is an error if there are none.
    pub fn files(&self) -> Result<Vec<(u64, PathBuf)>, FileError> {
        let entries = std::fs::read_dir(super::folder(self.path))
            .map_err(|error| FileError::new(self.path, format!("cannot be read: {error}")))?;
        let numbered = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let number = name.strip_prefix(self.before)?.strip_suffix(self.after)?.parse().ok()?;
            Some((number, self.path.with_file_name(name)))
        };
        let mut files: Vec<_> = entries.flatten().filter_map(numbered).collect();
        files.sort();
        if files.is_empty() {
            Err(FileError::new(self.path, "no file has a name like that"))
        } else {
            Ok(files)
        }
    }

    /// The word before the number, if there is one: `mud` for `mud_%04d.obj`.
    pub fn stem(&self) -> Option<&'a str> {
        Some(self.before.trim_end_matches(['_', '-', '.', ' '])).filter(|stem| !stem.is_empty())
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
