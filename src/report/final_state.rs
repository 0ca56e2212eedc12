//! `final.npz`: the agents' last state.

use std::path::Path;

use super::{OutputError, replace_file};
use crate::input::npz::NpzWriter;

/// Its name in a run's folder.
pub const FINAL_STATE: &str = "final.npz";

/// An array's shape, and its entries row by row.
pub type Array = (Vec<usize>, Vec<f64>);

/// Writes `x` from the `xs` of so many `agents`, `x_mean`, and a `y_i` for each of `ys`.
pub fn write_final_state(
    folder: &Path,
    (agents, xs): (usize, &mut dyn Iterator<Item = Array>),
    x_mean: &[f64],
    ys: &mut dyn Iterator<Item = Array>,
) -> Result<(), OutputError> {
    replace_file(&folder.join(FINAL_STATE), |file| {
        let mut npz = NpzWriter::new(file);
        npz.add("x", &[agents, x_mean.len()], xs.flat_map(|(_, values)| values))?;
        npz.add("x_mean", &[x_mean.len()], x_mean.iter().copied())?;
        for (number, (shape, values)) in ys.enumerate() {
            npz.add(&format!("y_{number}"), &shape, values)?;
        }
        npz.finish()
    })
}
