//! What a problem shows of a run's result.

use serde::{Deserialize, Serialize};

/// The most pixels of an image in a picture.
const MAX_PIXELS: usize = 64 * 64;

/// A few records in labelled groups, for the report to draw.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// What it shows.
    pub caption: String,
    /// Height and width if the records are images. Otherwise they are points of the plane.
    pub image_shape: Option<(usize, usize)>,
    /// Each group's label and records.
    pub groups: Vec<(String, Vec<Vec<f32>>)>,
}

impl Picture {
    /// The images in one group.
    pub(super) const IMAGES: usize = 8;

    /// The shape, if such images are small enough to show.
    pub(super) fn showable(shape: Option<(usize, usize)>) -> Option<(usize, usize)> {
        shape.filter(|(height, width)| height * width <= MAX_PIXELS)
    }
}
