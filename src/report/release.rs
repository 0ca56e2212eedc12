//! `release/`, which alone is covered by a run's privacy, and the marks on everything else.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::files::PARTIAL;
use super::{OutputError, replace_file, write_json};
use crate::privacy::Statement;

/// The folder of what may be published.
const RELEASE: &str = "release";

/// What the other files of a private run say of themselves.
pub const NOT_PRIVATE: &str = "NOT PRIVATE: only what is in release/ is covered by the privacy \
    statement. All other files, with their measures, counts, times and checksums, come from the \
    records without noise.";

/// Puts the warning where whoever opens `folder` will see it.
pub fn mark_not_private(folder: &Path) -> Result<(), OutputError> {
    replace_file(&folder.join("NOT_PRIVATE.txt"), |file| writeln!(file, "{NOT_PRIVATE}"))
}

/// Writes the statement and what `write_x` puts into the folder that it is given, both or neither.
pub fn write_release(
    folder: &Path,
    statement: &Statement,
    write_x: impl FnOnce(&Path) -> Result<(), OutputError>,
) -> Result<(), OutputError> {
    let release = folder.join(RELEASE);
    // A resumed run replays the same bits, so what is there is what would be written.
    if release.exists() {
        return Ok(());
    }
    let partial = release.with_added_extension(PARTIAL);
    fs::create_dir_all(&partial).map_err(OutputError::on(&partial))?;
    write_x(&partial)?;
    write_json(&partial.join("privacy.json"), statement)?;
    fs::rename(&partial, &release).map_err(OutputError::on(&release))
}
