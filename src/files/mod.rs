//! Reads text files, writes files whole or not at all, and says where a file is wrong.

mod inputs;
mod interrupt;
mod pattern;

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub use inputs::{note_input, protect_inputs};
use interrupt::Listing;
pub use interrupt::remove_drafts_on_interrupt;
pub use pattern::Pattern;

/// The largest file that is read, in bytes.
const MAX_FILE_SIZE: u64 = 1 << 30;

/// The longest chain of symbolic links that is followed. Linux has the same limit.
const MAX_LINKS: usize = 40;

/// A file that could not be read or written, with the place and the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct FileError {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl FileError {
    pub(crate) fn new(path: &Path, cause: impl Display) -> Self {
        Self { path: path.into(), line: None, cause: cause.to_string() }
    }

    pub(crate) fn at(path: &Path, line: usize, cause: impl Display) -> Self {
        Self { line: Some(line), ..Self::new(path, cause) }
    }
}

impl Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}

/// The extension in lower case, or an empty string.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    note_input(path);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|error| FileError::new(path, format!("cannot be read: {error}")))?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(FileError::new(path, "is larger than the limit of 1 GiB"));
    }
    Ok(bytes)
}

/// UTF-8, or whatever a byte-order mark says, with every kind of line end as `\n`.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

pub fn read_text(path: &Path) -> Result<String, FileError> {
    Ok(decode(&read_bytes(path)?))
}

/// An atomic write: a temporary file beside the target, which [`Draft::commit`] renames over it.
///
/// Dropping a draft leaves the target as it was.
pub struct Draft {
    target: PathBuf,
    file: BufWriter<NamedTempFile>,
    _listing: Listing,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self, FileError> {
        // Renaming over a symbolic link would replace the link, and not the file that it names.
        let links = std::iter::successors(Some(path.to_owned()), |link| {
            Some(folder(link).join(fs::read_link(link).ok()?))
        });
        let target = links.take(MAX_LINKS).last().unwrap_or_default();
        let refusal = match fs::symlink_metadata(&target) {
            Ok(old) if old.is_symlink() => Some("its links go round in a circle"),
            Ok(old) if !old.is_file() => Some("it is a folder, a pipe or a device, and not a file"),
            Ok(old) if old.permissions().readonly() => Some("it is read-only"),
            Ok(_) if inputs::is_input(&target) => Some("this command reads it"),
            _ => None,
        };
        refusal.map_or(Ok(()), |cause| Err(write_error(path, cause)))?;
        let file = tempfile::Builder::new()
            .prefix(".motes")
            .make_in(folder(&target), |draft| File::create_new(draft))
            .map_err(|error| write_error(path, error))?;
        let _listing = Listing::new(file.path());
        Ok(Self { target, file: BufWriter::new(file), _listing })
    }

    /// The temporary file's path, for another program to write into.
    pub fn path(&self) -> &Path {
        self.file.get_ref().path()
    }

    pub fn commit(self) -> Result<(), FileError> {
        let finish = || {
            let file = self.file.into_inner()?;
            if let Ok(old) = fs::metadata(&self.target) {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.as_file().sync_all()?;
            file.persist(&self.target)?;
            io::Result::Ok(())
        };
        finish().map_err(|error| write_error(&self.target, error))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub fn write_error(path: &Path, error: impl Display) -> FileError {
    FileError::new(path, format!("cannot be written: {error}"))
}

/// Writes a file through a [`Draft`].
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut Draft) -> io::Result<()>,
) -> Result<(), FileError> {
    let mut draft = Draft::new(path)?;
    write(&mut draft).map_err(|error| write_error(path, error))?;
    draft.commit()
}

/// Resolves `name`, as written in a file in `folder`, to an absolute path. `\` also separates
/// folders.
pub fn resolve(folder: &Path, name: &str) -> PathBuf {
    in_real_folder(&real(folder).join(name.replace('\\', "/")))
}

/// `path` relative to `folder`: the inverse of [`resolve`].
pub fn relative(folder: &Path, path: &Path) -> String {
    let relative = Some(path)
        .filter(|path| path.is_absolute())
        .and_then(|path| pathdiff::diff_paths(in_real_folder(path), real(folder)));
    relative.as_deref().unwrap_or(path).to_string_lossy().replace('\\', "/")
}

fn in_real_folder(path: &Path) -> PathBuf {
    path.file_name().map_or(path.into(), |file| real(folder(path)).join(file))
}

/// The folder with no links and no `..` in it, so that paths can be compared. On Windows it starts
/// with its drive, as a dialog's paths do, and not with `\\?\`.
fn real(folder: &Path) -> PathBuf {
    dunce::canonicalize(folder)
        .or_else(|_| std::path::absolute(folder))
        .unwrap_or_else(|_| folder.into())
}
