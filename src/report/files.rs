//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FORMAT;
use crate::input::InputError;
use crate::input::text::read_text;

/// The extension of a file that is still being written.
pub(super) const PARTIAL: &str = "partial";

/// A result that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct OutputError {
    /// The file or folder.
    pub path: PathBuf,
    /// The system's reason.
    pub cause: io::Error,
}

impl OutputError {
    /// Turns a cause into an error on `path`.
    pub fn on(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self { path: path.into(), cause }
    }
}

/// Writes a file beside `path` and then renames it, so that a failure leaves what was there.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), OutputError> {
    replace_file_as(path, false, write)
}

/// As [`replace_file`]. A file that `is_secret` is its owner's alone from the moment it exists.
pub fn replace_file_as(
    path: &Path,
    is_secret: bool,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), OutputError> {
    let partial = path.with_added_extension(PARTIAL);
    let mut options = File::options();
    options.write(true).create(true).truncate(true);
    if is_secret {
        // One left behind would keep its own permissions.
        let _ = fs::remove_file(&partial);
        options.create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let written = options.open(&partial).and_then(|file| {
        let mut file = BufWriter::with_capacity(1 << 16, file);
        write(&mut file)?;
        file.flush()?;
        fs::rename(&partial, path)
    });
    written.map_err(|cause| {
        // The first failure is the one to report.
        let _ = fs::remove_file(&partial);
        OutputError { path: path.into(), cause }
    })
}

/// Replaces `path` with `value` as JSON.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), OutputError> {
    replace_file(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        writeln!(file)
    })
}

/// Reads one of our JSON files, if it is there. Each has a `format`.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, InputError> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    if !path.exists() {
        return Ok(None);
    }
    let text = read_text(path)?;
    let damaged = |cause: serde_json::Error| InputError::damaged(path, cause);
    match serde_json::from_str::<Version>(&text).map_err(damaged)?.format {
        FORMAT => serde_json::from_str(&text).map(Some).map_err(damaged),
        other => Err(InputError::in_file(
            path,
            format!("format version {other} is unknown; this build reads {FORMAT}"),
        )),
    }
}
