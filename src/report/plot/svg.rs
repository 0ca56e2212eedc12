//! A drawing as SVG.

use super::canvas::{Drawing, Shape};
use super::{PX, WIDTH};
use crate::report::format::markup_text;

/// Steps from point to point, which are shorter than the points.
fn path(points: &[(i32, i32)]) -> String {
    let step = |pair: &[(i32, i32)]| format!("{} {}", pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
    let steps: Vec<_> = points.windows(2).map(step).collect();
    format!("M{} {}l{}", points[0].0, points[0].1, steps.join(" "))
}

impl Drawing {
    /// It has no ids and no style sheet, so a page can hold many.
    pub fn svg(&self, description: &str) -> String {
        let mut svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="0 0 {WIDTH} {}" fill="none" stroke-linejoin="round" font-family="DejaVu Sans,Verdana,sans-serif" role="img" aria-label="{}">"#,
            WIDTH / PX,
            self.height / PX,
            self.height,
            markup_text(description),
        );
        for (shape, color) in &self.shapes {
            let (red, green, blue) = color.rgb;
            let mut paint = format!("\"#{red:02x}{green:02x}{blue:02x}\"");
            if color.alpha < 1.0 {
                paint += &format!(r#" opacity="{}""#, color.alpha);
            }
            svg += &match shape {
                Shape::Line { points, width, dash } => {
                    if !dash.is_empty() {
                        let lengths: Vec<_> = dash.iter().map(i32::to_string).collect();
                        paint += &format!(r#" stroke-dasharray="{}""#, lengths.join(" "));
                    }
                    format!(r#"<path d="{}" stroke-width="{width}" stroke={paint}/>"#, path(points))
                }
                Shape::Polygon(points) => format!(r#"<path d="{}z" fill={paint}/>"#, path(points)),
                Shape::Disc { center: (x, y), radius } => {
                    format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" fill={paint}/>"#)
                }
                Shape::Text { text, at: (x, y), size, anchor, is_upright } => {
                    let anchor = ["start", "middle", "end"][(2.0 * anchor) as usize];
                    let turn = if *is_upright { "" } else { " rotate(-90)" };
                    format!(
                        r#"<text transform="translate({x} {y}){turn}" font-size="{size}" text-anchor="{anchor}" fill={paint}>{}</text>"#,
                        markup_text(text)
                    )
                }
            };
            svg.push('\n');
        }
        svg + "</svg>\n"
    }
}
