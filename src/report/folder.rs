//! A folder of results, held by one process at a time.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::OutputError;
use super::files::PARTIAL;
use crate::input::InputError;

const LOCK: &str = ".lock";

/// Why a folder cannot take results.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// The user named one that will not do.
    #[error(transparent)]
    Refused(#[from] InputError),
    /// The system would not make it.
    #[error(transparent)]
    Output(#[from] OutputError),
}

/// A folder that no other process writes to. The system lifts the lock however this one ends.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    lock: File,
}

impl Drop for Folder {
    /// Closing the file is not enough while a child process that is being started has a copy of it.
    fn drop(&mut self) {
        // If this fails, closing lifts the lock a moment later.
        let _ = self.lock.unlock();
    }
}

impl Folder {
    /// The first free `runs/NAME-N`.
    pub fn fresh(name: &str) -> Result<Self, FolderError> {
        let runs = Path::new("runs");
        fs::create_dir_all(runs).map_err(OutputError::on(runs))?;
        let mut number = 0;
        loop {
            number += 1;
            let path = runs.join(format!("{name}-{number}"));
            match fs::create_dir(&path) {
                Ok(()) => return Self::claim(&path, None),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(OutputError { path, cause }.into()),
            }
        }
    }

    /// A new or empty folder; or, to resume, one that holds the file `resumable`.
    pub fn claim(path: &Path, resumable: Option<&str>) -> Result<Self, FolderError> {
        if path.exists() && !path.is_dir() {
            return Err(refusal(path, "this is a file; `--out` takes a folder"));
        }
        fs::create_dir_all(path).map_err(OutputError::on(path))?;
        // A folder that is not ours is left without a trace.
        let lock_path = path.join(LOCK);
        if !lock_path.exists() {
            check_contents(path, resumable)?;
        }
        let lock = File::options()
            .create(true)
            .append(true)
            .open(&lock_path)
            .map_err(OutputError::on(&lock_path))?;
        // Some network file systems have no locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(refusal(path, "another saddlestep process is using this folder"));
        }
        check_contents(path, resumable)?;
        Ok(Self { path: path.into(), lock })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn refusal(path: &Path, message: &str) -> FolderError {
    InputError::in_file(path, message).into()
}

/// Refuses a folder that is neither empty nor holds the file `resumable`.
fn check_contents(path: &Path, resumable: Option<&str>) -> Result<(), FolderError> {
    // A process that was killed at once leaves no more than these.
    let is_trace = |name: &Path| {
        name == LOCK || resumable.is_some_and(|file| *name == *format!("{file}.{PARTIAL}"))
    };
    let mut entries = fs::read_dir(path).map_err(OutputError::on(path))?.flatten();
    if entries.all(|entry| is_trace(entry.file_name().as_ref())) {
        return Ok(());
    }
    let message = match resumable {
        Some(file) if path.join(file).exists() => return Ok(()),
        Some(file) => {
            &format!("this folder has no {file}, so this scenario has nothing to resume here")
        }
        None => "this folder is not empty; name another, or continue what is in it with `--resume`",
    };
    Err(refusal(path, message))
}
