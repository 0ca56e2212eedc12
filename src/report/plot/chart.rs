//! Lines, bands and points on two axes.

use plotters::coord::cartesian::Cartesian2d;
use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{Canvas, Drawing, Drawn, lettering};
use super::legend::{Legend, Sample};
use super::{FONT_SIZE, INK, PX, Pen, Scale, font};

/// The height of a chart without its legend.
const HEIGHT: i32 = 290 * PX;
/// More dots than this are a cloud, and are drawn small.
const CLOUD: usize = 100;

type Point = (f64, f64);
pub type Frame<'a, 'b> = ChartContext<'a, &'b Canvas, Cartesian2d<Axis, Axis>>;

/// What one entry of the legend stands for. Any part may be empty.
#[derive(Debug, Clone)]
pub struct Series {
    pub name: String,
    pub pen: Pen,
    pub line: Vec<Point>,
    /// x, and the low and high y.
    pub band: Vec<(f64, f64, f64)>,
    pub thin_lines: Vec<Vec<Point>>,
    pub dots: Vec<Point>,
    /// x, and the low and high y.
    pub whiskers: Vec<(f64, f64, f64)>,
}

impl Series {
    pub fn new(name: impl Into<String>, pen: Pen) -> Self {
        let (line, band, thin_lines, dots, whiskers) = Default::default();
        Self { name: name.into(), pen, line, band, thin_lines, dots, whiskers }
    }

    fn points(&self) -> impl Iterator<Item = Point> {
        let band = self.band.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]);
        // The low end of an interval can be near 0 or below, and then runs to the axis.
        let whiskers = (self.whiskers.iter()).flat_map(|&(x, low, high)| {
            [(x, if low > high / 10.0 { low } else { high }), (x, high)]
        });
        let lines = self.line.iter().chain(self.thin_lines.iter().flatten());
        lines.chain(&self.dots).copied().chain(band).chain(whiskers)
    }
}

#[derive(Debug)]
pub struct Chart {
    /// The title and the scale of an axis.
    pub x: (String, Scale),
    pub y: (String, Scale),
    pub series: Vec<Series>,
    /// Named levels of y, drawn across the chart.
    pub levels: Vec<(String, f64)>,
}

impl Chart {
    fn shows(&self, &(x, y): &Point) -> bool {
        self.x.1.shows(x) && self.y.1.shows(y)
    }

    /// `None` if nothing would be seen.
    pub fn draw(&self) -> Option<Drawing> {
        let is_seen = |series: &&Series| series.points().any(|point| self.shows(&point));
        let mut seen: Vec<_> = self.series.iter().filter(is_seen).cloned().collect();
        let points = || seen.iter().flat_map(Series::points).filter(|point| self.shows(point));
        let levels = || self.levels.iter().filter(|(_, level)| self.y.1.shows(*level));
        let x = Axis::around(self.x.1, points().map(|(x, _)| x))?;
        let y =
            Axis::around(self.y.1, points().map(|(_, y)| y).chain(levels().map(|level| level.1)))?;
        seen.extend(levels().map(|(name, level)| Series {
            thin_lines: vec![vec![(x.range().start, *level), (x.range().end, *level)]],
            ..Series::new(name, Pen::GUIDE)
        }));
        let legend = Legend::new(seen.iter().map(|series| {
            let is_dotted = series.line.is_empty() && series.thin_lines.is_empty();
            (&*series.name, series.pen, if is_dotted { Sample::Dot } else { Sample::Line })
        }));
        Some(framed(HEIGHT, (&self.x.0, x), (&self.y.0, y), &legend, |canvas, frame| {
            // Many bands on top of each other would hide their lines.
            let opacity = (90 / seen.len()).clamp(4, 18) as f64 / 100.0;
            seen.iter().try_for_each(|series| self.draw_band(frame, series, opacity))?;
            seen.iter().try_for_each(|series| self.draw_marks(canvas, frame, series))
        }))
    }

    fn draw_band(&self, frame: &Frame<'_, '_>, series: &Series, opacity: f64) -> Drawn {
        let band = || series.band.iter().filter(|&&(x, _, high)| self.shows(&(x, high)));
        let outline = band().map(|of| (of.0, of.1)).chain(band().rev().map(|of| (of.0, of.2)));
        frame
            .plotting_area()
            .draw(&Polygon::new(Vec::from_iter(outline), series.pen.color.mix(opacity)))
    }

    fn draw_marks(&self, canvas: &Canvas, frame: &Frame<'_, '_>, series: &Series) -> Drawn {
        let (area, color) = (frame.plotting_area(), series.pen.color);
        let shown = |points: &[Point]| -> Vec<_> {
            points.iter().copied().filter(|point| self.shows(point)).collect()
        };
        let line = shown(&series.line);
        let lone = if line.len() == 1 { line.clone() } else { Vec::new() };
        canvas.dash.set(series.pen.dash);
        area.draw(&PathElement::new(line, color.stroke_width(18)))?;
        for points in &series.thin_lines {
            area.draw(&PathElement::new(shown(points), color.stroke_width(8)))?;
        }
        canvas.dash.set(&[]);
        for &(x, low, high) in series.whiskers.iter().filter(|of| self.shows(&(of.0, of.2))) {
            area.draw(&PathElement::new([(x, low), (x, high)], color.stroke_width(12)))?;
        }
        let radius = if series.dots.len() > CLOUD { 15 } else { 35 };
        let mut dots = shown(&series.dots).into_iter().chain(lone);
        dots.try_for_each(|point| area.draw(&Circle::new(point, radius, color.filled())))
    }
}

/// Axes with their titles and a legend below, around what `draw` draws.
pub fn framed(
    height: i32,
    (x_title, x): (&str, Axis),
    (y_title, y): (&str, Axis),
    legend: &Legend,
    draw: impl FnOnce(&Canvas, &Frame<'_, '_>) -> Drawn,
) -> Drawing {
    let widest = y.ticks.iter().map(|(_, text)| font::width(text, FONT_SIZE)).max();
    Canvas::draw(height + legend.height(), |canvas, area| {
        let (above, below) = area.split_vertically(height);
        let mut frame = ChartBuilder::on(&above)
            .margin(8 * PX)
            .margin_top(12 * PX)
            .margin_right(24 * PX)
            .x_label_area_size(42 * PX)
            .y_label_area_size(widest.map_or(4 * PX, |widest| widest + 30 * PX))
            .build_cartesian_2d(x, y)?;
        frame
            .configure_mesh()
            .bold_line_style(RGBColor(228, 228, 228).stroke_width(8))
            .axis_style(INK.stroke_width(8))
            .set_all_tick_mark_size(4 * PX)
            .label_style(lettering(FONT_SIZE, HPos::Center))
            .x_desc(x_title)
            .y_desc(y_title)
            .draw()?;
        draw(canvas, &frame)?;
        legend.draw(canvas, &below)
    })
}
