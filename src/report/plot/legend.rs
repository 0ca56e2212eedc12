//! A legend under its chart, in as many columns as fit, so that it covers no data.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, Canvas, Drawn, lettering};
use super::{PX, Pen, WIDTH, font};
use crate::report::format::{terminal_text, wrap};

const SIZE: i32 = 12 * PX;
const LINE: i32 = 17 * PX;
const MARGIN: i32 = 12 * PX;
/// The width of a sample of the line, with the space after it.
const SAMPLE: i32 = 34 * PX;
/// The most characters of a name.
const LENGTH: usize = 240;

/// What stands before a name.
#[derive(Clone, Copy)]
pub enum Sample {
    Line,
    Dot,
    Block,
}

pub struct Legend {
    /// Each with the lines of its name.
    entries: Vec<(Pen, Sample, Vec<String>)>,
    column_width: i32,
    rows: usize,
}

/// Users' text in lines of at most `width`.
pub fn lines(text: &str, width: i32) -> Vec<String> {
    let mut text = terminal_text(text);
    if let Some((end, _)) = text.char_indices().nth(LENGTH) {
        text.replace_range(end.., "…");
    }
    wrap(&text, |line| font::width(line, SIZE) <= width)
}

impl Legend {
    /// Entries without a name are left out.
    pub fn new<'a>(entries: impl Iterator<Item = (&'a str, Pen, Sample)>) -> Self {
        let room = WIDTH - 2 * MARGIN;
        let entries: Vec<_> = (entries.filter(|(name, ..)| !name.is_empty()))
            .map(|(name, pen, sample)| (pen, sample, lines(name, room - SAMPLE)))
            .collect();
        let widest =
            entries.iter().flat_map(|entry| &entry.2).map(|line| font::width(line, SIZE)).max();
        let is_wrapped = entries.iter().any(|entry| entry.2.len() > 1);
        let fitting = (room + MARGIN) / (SAMPLE + widest.unwrap_or(0) + MARGIN);
        let columns = if is_wrapped { 1 } else { fitting.clamp(1, 4) };
        let rows =
            entries.iter().map(|entry| entry.2.len()).sum::<usize>().div_ceil(columns as usize);
        Self { entries, column_width: (room + MARGIN) / columns, rows }
    }

    pub fn height(&self) -> i32 {
        self.rows as i32 * LINE + 8 * PX
    }

    pub fn draw(&self, canvas: &Canvas, area: &Area<'_>) -> Drawn {
        let mut place = 0;
        for (pen, sample, lines) in &self.entries {
            let x = MARGIN + (place / self.rows) as i32 * self.column_width;
            let (y, end) = ((place % self.rows) as i32 * LINE + LINE / 2, x + SAMPLE - 6 * PX);
            canvas.dash.set(pen.dash);
            match sample {
                Sample::Line => {
                    area.draw(&PathElement::new([(x, y), (end, y)], pen.color.stroke_width(20)))
                }
                Sample::Dot => {
                    area.draw(&Circle::new(((x + end) / 2, y), 4 * PX, pen.color.filled()))
                }
                Sample::Block => area.draw(&Rectangle::new(
                    [(x, y - 5 * PX), (end, y + 5 * PX)],
                    pen.color.filled(),
                )),
            }?;
            for (row, line) in (0..).zip(lines) {
                area.draw_text(line, &lettering(SIZE, HPos::Left), (x + SAMPLE, y + row * LINE))?;
            }
            place += lines.len();
        }
        Ok(())
    }
}
