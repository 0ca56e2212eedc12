//! Figures. `plotters` draws on a [`Canvas`], which keeps the shapes for SVG and PDF alike.

mod axis;
mod bars;
mod canvas;
mod chart;
mod font;
mod graph;
mod images;
mod legend;
mod pdf;
mod svg;

use plotters::style::RGBColor;

pub use axis::Scale;
pub use bars::bars;
pub use canvas::Drawing;
pub use chart::{Chart, Series};
pub use graph::graph;
pub use images::images;

/// The canvas's units in a CSS pixel. `plotters` rounds to whole units, which would show.
const PX: i32 = 10;
/// The width of every figure.
const WIDTH: i32 = 460 * PX;
const FONT_SIZE: i32 = 13 * PX;
const INK: RGBColor = RGBColor(34, 34, 34);

/// Okabe and Ito's colors for color-blind readers, without the yellow that is lost on white.
const COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// The lengths of dashes and gaps.
const DASHES: [&[i32]; 4] = [&[], &[70, 35], &[18, 25], &[100, 30, 18, 30]];

/// How a series is told from the others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pen {
    color: RGBColor,
    dash: &'static [i32],
}

impl Pen {
    pub const COLORS: usize = COLORS.len();
    pub const DASHES: usize = DASHES.len();
    /// How many pens differ.
    pub const COUNT: usize = Self::COLORS * Self::DASHES;
    /// For a line that is not data, such as a target.
    pub const GUIDE: Self = Self { color: RGBColor(120, 120, 120), dash: &[35, 35] };

    pub fn new(color: usize, dash: usize) -> Self {
        Self { color: COLORS[color % Self::COLORS], dash: DASHES[dash % Self::DASHES] }
    }

    /// Every color solid, then every color in each dash.
    pub fn nth(index: usize) -> Self {
        Self::new(index, index / Self::COLORS)
    }
}
