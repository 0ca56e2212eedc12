//! Results go to standard output; progress and warnings to standard error.

use std::io::{self, ErrorKind, Write};

use crate::report::OutputError;
use crate::report::format::terminal_text;

/// Prints results. A reader that has gone, as `head` does, is no failure.
pub(super) fn print(text: &str) -> Result<(), OutputError> {
    match writeln!(io::stdout(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(OutputError { path: "standard output".into(), cause })
        }
        _ => Ok(()),
    }
}

/// Prints one line to standard error. If that fails, there is nowhere left to say so.
pub(super) fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", terminal_text(line));
}
