//! A drawing of a graph, with edges as wide as their traffic.

use std::f64::consts::TAU;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawing, lettering};
use super::legend::{Legend, Sample};
use super::{COLORS, PX, Pen, WIDTH, font};
use crate::report::statistics::extent;

const HEIGHT: i32 = 340 * PX;
/// The most nodes whose names or numbers are shown.
const NAMED: usize = 40;
const NAME_LENGTH: usize = 14;
const NAME_SIZE: i32 = 10 * PX;
/// Above this mean degree, a circle is clearer than distances kept.
const DENSE: f64 = 4.5;
const SWEEPS: usize = 100;

/// Two nodes, and a share of the widest edge's width.
type Link = (usize, usize, f64);

/// `names` has one for each node; `key` says what the widths mean.
pub fn graph(names: &[String], links: &[Link], key: &str) -> Drawing {
    let count = names.len();
    let places = fitted(&layout(count, links));
    let legend = Legend::new([(key, Pen::nth(0), Sample::Line)].into_iter());
    let widest = (400.0 / (links.len() as f64).sqrt()).clamp(6.0, 40.0)
        * if links.len() > 100 { 0.5 } else { 1.0 };
    Canvas::draw(HEIGHT + legend.height(), |canvas, area| {
        for &(from, to, share) in links {
            let style = COLORS[0].mix(0.6).stroke_width((share * widest).max(2.0) as u32);
            area.draw(&PathElement::new([places[from], places[to]], style))?;
        }
        let radius = if count <= NAMED { 5 * PX } else { 3 * PX };
        places
            .iter()
            .try_for_each(|&at| area.draw(&Circle::new(at, radius, COLORS[1].filled())))?;
        // Names point away from the middle. One that would cover another is left out.
        let mut taken: Vec<(i32, i32, i32)> = Vec::new();
        for (name, &(x, y)) in names.iter().zip(&places).filter(|_| count <= NAMED) {
            let cut = if name.chars().count() > NAME_LENGTH { "…" } else { "" };
            let name = format!("{name:.NAME_LENGTH$}{cut}");
            let half = font::width(&name, NAME_SIZE) / 2;
            let (sin, cos) = f64::from(y - HEIGHT / 2).atan2(f64::from(x - WIDTH / 2)).sin_cos();
            let x = (x + (cos * f64::from(half + 9 * PX)) as i32).min(WIDTH - half).max(half);
            let y = y + (sin * f64::from(14 * PX)) as i32;
            if taken.iter().all(|of| (x - of.0).abs() > half + of.2 || (y - of.1).abs() > NAME_SIZE)
            {
                area.draw_text(&name, &lettering(NAME_SIZE, HPos::Center), (x, y))?;
                taken.push((x, y, half));
            }
        }
        legend.draw(canvas, &area.split_vertically(HEIGHT).1)
    })
}

/// Stress majorization from a circle: distances on the page approach distances in hops.
fn layout(count: usize, links: &[Link]) -> Vec<[f64; 2]> {
    let on_circle = |node: usize| {
        let (sin, cos) = (TAU * node as f64 / count as f64).sin_cos();
        [sin, -cos].map(|part| part * count as f64 / TAU)
    };
    let mut places: Vec<_> = (0..count).map(on_circle).collect();
    if 2.0 * links.len() as f64 > DENSE * count as f64 {
        return places;
    }
    let mut hops = vec![vec![count as f64; count]; count];
    for &(from, to, _) in links {
        (hops[from][to], hops[to][from]) = (1.0, 1.0);
    }
    let pairs = || (0..count).flat_map(|i| (0..count).map(move |j| (i, j)));
    for via in 0..count {
        pairs().for_each(|(i, j)| hops[i][j] = hops[i][j].min(hops[i][via] + hops[via][j]));
    }
    for node in (0..SWEEPS).flat_map(|_| 0..count) {
        let (mut sum, mut weights) = ([0.0; 2], f64::MIN_POSITIVE);
        for other in (0..count).filter(|&other| other != node) {
            let (ideal, [x, y]) = (hops[node][other], places[other]);
            let (dx, dy) = (places[node][0] - x, places[node][1] - y);
            let (stretch, weight) = (ideal / (dx * dx + dy * dy).sqrt().max(1e-9), ideal.powi(-2));
            sum = [sum[0] + weight * (x + stretch * dx), sum[1] + weight * (y + stretch * dy)];
            weights += weight;
        }
        places[node] = sum.map(|sum| sum / weights);
    }
    places
}

/// Centers the places on the canvas, with room for names around them.
fn fitted(places: &[[f64; 2]]) -> Vec<(i32, i32)> {
    let [x, y] = [0, 1].map(|axis| extent(places.iter().map(|at| at[axis])).unwrap_or_default());
    let scale = f64::from(HEIGHT - 56 * PX) / (x.1 - x.0).max(y.1 - y.0).max(1e-9);
    let offset =
        |value: f64, (low, high): (f64, f64)| (scale * (value - low.midpoint(high))) as i32;
    places.iter().map(|at| (WIDTH / 2 + offset(at[0], x), HEIGHT / 2 + offset(at[1], y))).collect()
}
