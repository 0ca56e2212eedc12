//! `picture.json`: a few records that show what a run did.

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{FORMAT, OutputError, read_json, replace_file};
use crate::input::InputError;
use crate::problem::Picture;

/// The name of a run's picture in its folder.
pub const PICTURE: &str = "picture.json";

#[derive(Serialize, Deserialize)]
struct Saved {
    format: u32,
    #[serde(flatten)]
    picture: Picture,
}

/// Reads the picture in a run's folder, if it has one.
pub(super) fn read_picture(folder: &Path) -> Result<Option<Picture>, InputError> {
    Ok(read_json(&folder.join(PICTURE))?.map(|saved: Saved| saved.picture))
}

/// Writes a run's picture, unless it has blown up.
pub fn write_picture(folder: &Path, picture: Picture) -> Result<(), OutputError> {
    if !picture.groups.iter().flat_map(|group| &group.1).flatten().all(|value| value.is_finite()) {
        return Ok(());
    }
    replace_file(&folder.join(PICTURE), |file| {
        serde_json::to_writer(&mut *file, &Saved { format: FORMAT, picture })?;
        writeln!(file)
    })
}
