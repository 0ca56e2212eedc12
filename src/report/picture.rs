//! `picture.json`: a few records that show what a run did.

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{FORMAT, OutputError, read_json, replace_file};
use crate::input::InputError;
use crate::math::Vector;
use crate::measure::{View, mean_x};
use crate::problem::{Picture, Problem};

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

/// Writes the problem's picture of these agents, if it has one.
pub fn write_picture(
    folder: &Path,
    problem: &dyn Problem,
    agents: &[View<'_>],
) -> Result<(), OutputError> {
    let x_mean = Vector::from_values(mean_x(agents).entries(), problem.precision());
    let duals: Vec<_> = agents.iter().map(|agent| &agent.local.y).collect();
    let is_finite = |picture: &Picture| {
        picture.groups.iter().flat_map(|group| &group.1).flatten().all(|value| value.is_finite())
    };
    let Some(picture) = problem.picture(&x_mean, &duals).filter(is_finite) else { return Ok(()) };
    replace_file(&folder.join(PICTURE), |file| {
        serde_json::to_writer(&mut *file, &Saved { format: FORMAT, picture })?;
        writeln!(file)
    })
}
