//! The one error type for bad input: where it is, and what is wrong there.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use indicatif::BinaryBytes;

/// Input that we refuse. The command line exits with status 2 on it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{place}{fault}{}", run.as_ref().map_or_default(|run| format!(" (in the run with {run})")))]
pub struct InputError {
    /// Where the fault is.
    pub place: Place,
    /// What is wrong there.
    pub fault: Box<Fault>,
    /// The run of a study that has it.
    pub run: Option<String>,
}

/// What is wrong with a piece of input.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Fault {
    #[error("cannot be read: {0}")]
    Unreadable(Arc<std::io::Error>),
    #[error("{0}")]
    Malformed(String),
    #[error("unknown key `{key}`; {hint}")]
    UnknownKey { key: String, hint: String },
    #[error("`{key}` is missing; it takes {accepts}")]
    MissingKey { key: String, accepts: String },
    #[error("`{key}` is {found}, but it takes {accepts}")]
    BadValue { key: String, found: String, accepts: String },
    #[error("`{key}` {reason}")]
    Refused { key: String, reason: String },
    #[error("{what} is {found}, past the limit of {limit}")]
    PastLimit { what: String, found: u64, limit: u64 },
    #[error("{what} needs about {} of memory, and only {} can be had here", BinaryBytes(*needed), BinaryBytes(*limit))]
    OutOfMemory { what: String, needed: u64, limit: u64 },
}

/// Where a piece of input came from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Place {
    /// Not known to the code that found the fault.
    #[default]
    Unknown,
    /// An argument of the command.
    CommandLine,
    /// A file, and the line in it (from 1) where there is one.
    File(Arc<Path>, Option<usize>),
}

impl InputError {
    /// A fault at a place.
    pub fn new(place: Place, fault: Fault) -> Self {
        Self { place, fault: Box::new(fault), run: None }
    }

    /// The same fault, at `place`.
    pub fn at(self, place: &Place) -> Self {
        Self { place: place.clone(), ..self }
    }

    /// The same fault, in the run of a study that has this label.
    pub fn in_run(self, label: String) -> Self {
        Self { run: Some(label).filter(|label| !label.is_empty()), ..self }
    }

    /// A fault in the arguments of the command.
    pub fn on_command_line(message: impl Into<String>) -> Self {
        Self::new(Place::CommandLine, Fault::Malformed(message.into()))
    }

    /// A file that cannot be opened or read.
    pub fn unreadable(path: &Path, cause: std::io::Error) -> Self {
        Self::new(Place::File(path.into(), None), Fault::Unreadable(Arc::new(cause)))
    }

    /// A fault in a file as a whole.
    pub fn in_file(path: &Path, message: impl Into<String>) -> Self {
        Self::new(Place::File(path.into(), None), Fault::Malformed(message.into()))
    }

    /// A file that saddlestep wrote, and that is no longer as it was written.
    pub(crate) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::in_file(path, format!("this file is damaged: {cause}"))
    }

    /// A fault on one line (from 1) of a file.
    pub fn on_line(path: &Path, line: usize, message: impl Into<String>) -> Self {
        Self::new(Place::File(path.into(), Some(line)), Fault::Malformed(message.into()))
    }

    /// A scenario key, by its dotted name, that does not fit the rest. `reason` continues the
    /// sentence that the key begins. The scenario adds the key's file and line.
    pub fn key(key: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::new(Place::Unknown, Fault::Refused { key: key.into(), reason: reason.into() })
    }

    /// Refuses a count past a stated limit.
    pub fn check_limit(place: &Place, what: &str, found: u64, limit: u64) -> Result<(), Self> {
        if found <= limit {
            return Ok(());
        }
        Err(Self::new(place.clone(), Fault::PastLimit { what: what.into(), found, limit }))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => Ok(()),
            Self::CommandLine => write!(f, "command line: "),
            Self::File(path, None) => write!(f, "{}: ", path.display()),
            Self::File(path, Some(line)) => write!(f, "{}:{line}: ", path.display()),
        }
    }
}

/// The candidate that `typed` most likely meant, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    (candidates.into_iter())
        .map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name))
        .filter(|(distance, name)| {
            *distance <= (name.len() / 3).max(1) + usize::from(name.len() > 4)
        })
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
