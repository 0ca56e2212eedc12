//! Stacked bars, each under its name.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{Drawing, lettering};
use super::chart::framed;
use super::legend::{self, Legend, Sample};
use super::{PX, Pen, Scale, WIDTH};
use crate::report::format::Unit;

/// The height of a bar, and of a line of its name.
const LINE: i32 = 17 * PX;

/// Each row has a name and a length for each of the `parts`. `None` without rows.
pub fn bars(
    title: &str,
    unit: Unit,
    parts: &[&str],
    rows: &[(String, Vec<f64>)],
) -> Option<Drawing> {
    let longest = rows.iter().map(|(_, lengths)| lengths.iter().sum()).reduce(f64::max)?;
    let x = Axis::around(Scale::Linear(unit), [0.0, longest].into_iter())?;
    let names: Vec<_> = rows.iter().map(|(name, _)| legend::lines(name, WIDTH - 50 * PX)).collect();
    let lines = names.iter().map(|name| name.len() as f64 + 1.4).sum::<f64>() + 0.2;
    let legend =
        Legend::new((0..).zip(parts).map(|(at, name)| (*name, Pen::nth(at), Sample::Block)));
    let height = (lines * f64::from(LINE)) as i32 + 62 * PX;
    Some(framed(height, (title, x), ("", Axis::bare(lines)), &legend, |_, frame| {
        let (area, mut top) = (frame.plotting_area(), lines - 0.2);
        for ((_, lengths), name) in rows.iter().zip(&names) {
            for line in name {
                let at = (0.01 * longest, top - 0.5);
                area.draw(&Text::new(line.clone(), at, lettering(12 * PX, HPos::Left)))?;
                top -= 1.0;
            }
            let mut start = 0.0;
            for (at, length) in lengths.iter().enumerate() {
                let corners = [(start, top), (start + length, top - 1.0)];
                area.draw(&Rectangle::new(corners, Pen::nth(at).color.filled()))?;
                start += length;
            }
            top -= 1.4;
        }
        Ok(())
    }))
}
