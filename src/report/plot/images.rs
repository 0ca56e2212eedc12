//! Rows of small grey images, each under its label.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawing, lettering};
use super::{FONT_SIZE, PX, WIDTH};

/// The steps from white to black. Few of them keep the drawing small.
const SHADES: f32 = 12.0;
const GAP: i32 = 6 * PX;
const LABEL_HEIGHT: i32 = 24 * PX;

/// The least value of the first row is white and its greatest black, in every row.
/// `None` unless every image has this shape and fits.
pub fn images(
    (height, width): (usize, usize),
    rows: &[(String, Vec<Vec<f32>>)],
) -> Option<Drawing> {
    let pixels = height.checked_mul(width).filter(|&pixels| pixels > 0)?;
    let columns = rows.iter().map(|row| row.1.len()).max()?.max(8) as i32;
    let pitch = (WIDTH - GAP) / columns;
    let side = (pitch - GAP) / i32::try_from(width.max(height)).ok()?;
    if side < 1 || rows.iter().flat_map(|row| &row.1).any(|image| image.len() != pixels) {
        return None;
    }
    let first = || rows[0].1.iter().flatten().copied();
    let (low, high) = (first().reduce(f32::min)?, first().reduce(f32::max)?);
    let shade = |value: f32| (((value - low) / (high - low)).clamp(0.0, 1.0) * SHADES).round();
    let row_height = LABEL_HEIGHT + side * height as i32;
    Some(Canvas::draw(row_height * rows.len() as i32 + GAP, |_, area| {
        for (top, (label, images)) in (0..).step_by(row_height as usize).zip(rows) {
            let style = lettering(FONT_SIZE, HPos::Left);
            area.draw_text(label, &style, (GAP, top + LABEL_HEIGHT / 2))?;
            for (left, image) in (GAP..).step_by(pitch as usize).zip(images) {
                for (y, line) in
                    (top + LABEL_HEIGHT..).step_by(side as usize).zip(image.chunks(width))
                {
                    let mut x = left;
                    for run in line.chunk_by(|&a, &b| shade(a) == shade(b)) {
                        let (end, ink) = (x + side * run.len() as i32, shade(run[0]) / SHADES);
                        let grey = (255.0 * (1.0 - ink)) as u8;
                        if ink > 0.0 {
                            // Runs overlap a little, or seams would show between them.
                            let corners = [(x, y), (end + PX / 3, y + side + PX / 3)];
                            area.draw(&Rectangle::new(
                                corners,
                                RGBColor(grey, grey, grey).filled(),
                            ))?;
                        }
                        x = end;
                    }
                }
            }
        }
        Ok(())
    }))
}
