//! `[output]`: what a run saves.

use crate::input::Keys;
use crate::input::form::Flag;
use crate::input::units::DURATION;

/// The settings of `[output]`.
#[derive(Debug, Clone)]
pub struct OutputSettings {
    /// Whether `final.npz` holds each agent's y.
    pub y: bool,
    /// The seconds between checkpoints. By default they follow from what one costs.
    pub checkpoint_every: Option<f64>,
    /// Whether to write `report.html` and its figures.
    pub report: bool,
}

impl OutputSettings {
    pub(super) fn read(keys: &mut Keys<'_>) -> Self {
        let about = "The time between checkpoints; by default 2 s, or 200 times what one takes";
        Self {
            y: keys.or("y", "Put each agent's y in final.npz", Flag, false),
            checkpoint_every: keys.optional("checkpoint_every", about, DURATION),
            report: keys.or("report", "Write report.html and its figures", Flag, true),
        }
    }
}
