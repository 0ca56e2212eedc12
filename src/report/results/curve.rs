//! The rows of `metrics.csv` that a figure needs, and their spread over seeds.

use std::fs::File;
use std::io::{BufRead, BufReader};

use super::Run;
use crate::input::InputError;
use crate::report::MetricsFile;

/// A long file is thinned to between this many evenly spaced rows and twice as many.
const ROWS: usize = 256;

type Point = (f64, f64);

/// Some rows of a run, with the first and the last. An empty cell is NaN.
#[derive(Debug, Default)]
pub struct Curve {
    columns: Vec<String>,
    rows: Vec<Vec<f64>>,
}

/// Whether thinning keeps a row: evenly spaced ones, and eight in each doubling for log axes.
fn is_kept(index: usize, stride: usize) -> bool {
    index.is_multiple_of(stride) || index >> index.trailing_zeros() < 16
}

impl Curve {
    /// Parses only the rows that it keeps.
    pub fn read(run: &Run) -> Result<Self, InputError> {
        if run.summary.last.0.is_empty() {
            return Ok(Self::default());
        }
        let path = run.folder.join(MetricsFile::NAME);
        let unreadable = |cause| InputError::unreadable(&path, cause);
        let mut file = BufReader::with_capacity(1 << 16, File::open(&path).map_err(unreadable)?);
        let mut line = String::new();
        file.read_line(&mut line).map_err(unreadable)?;
        let columns: Vec<String> = line.trim_end().split(',').map(String::from).collect();
        let (mut kept, mut stride) = (Vec::new(), 1);
        for index in 0.. {
            line.clear();
            if file.read_line(&mut line).map_err(unreadable)? == 0 {
                break;
            }
            if index == 2 * ROWS * stride {
                stride *= 2;
                kept.retain(|&(index, _)| is_kept(index, stride));
            }
            if is_kept(index, stride) || file.fill_buf().map_err(unreadable)?.is_empty() {
                kept.push((index, line.clone()));
            }
        }
        let number = |cell: &str| if cell.is_empty() { Some(f64::NAN) } else { cell.parse().ok() };
        let parse = |(index, line): &(usize, String)| {
            let row: Option<Vec<f64>> = line.trim_end().split(',').map(number).collect();
            row.filter(|row| row.len() == columns.len()).ok_or_else(|| {
                let message =
                    format!("this row is damaged: it should hold {} numbers", columns.len());
                InputError::on_line(&path, index + 2, message)
            })
        };
        Ok(Self { rows: kept.iter().map(parse).collect::<Result<_, _>>()?, columns })
    }

    /// The rows in which both columns have a value.
    pub fn points(&self, x: &str, y: &str) -> Vec<Point> {
        let place = |name| self.columns.iter().position(|column| column == name);
        let Some((x, y)) = place(x).zip(place(y)) else { return Vec::new() };
        let points = self.rows.iter().map(|row| (row[x], row[y]));
        points.filter(|(x, y)| x.is_finite() && y.is_finite()).collect()
    }
}

/// Several seeds' curves as one.
///
/// The median and the band end where the first seed stops: past that they would describe only the
/// slower seeds, and jump as each one left.
#[derive(Debug, Default, PartialEq)]
pub struct Envelope {
    pub median: Vec<Point>,
    /// x, and the least and the greatest y. Empty for a single seed.
    pub band: Vec<(f64, f64, f64)>,
    /// What is left of each seed that went on.
    pub tails: Vec<Vec<Point>>,
}

impl Envelope {
    /// Each seed's points ascend in x. The result has about `budget` points in each part.
    pub fn of(mut seeds: Vec<Vec<Point>>, budget: usize) -> Self {
        seeds.retain(|points| !points.is_empty());
        let end = |points: &[Point]| points[points.len() - 1].0;
        let Some(shortest) = seeds.iter().min_by(|a, b| end(a).total_cmp(&end(b))) else {
            return Self::default();
        };
        let (mut envelope, stop) = (Self::default(), end(shortest));
        for (x, _) in thin(shortest, budget) {
            let values: Option<Vec<_>> = seeds.iter().map(|points| value_at(points, x)).collect();
            let Some(mut values) = values else { continue };
            values.sort_by(f64::total_cmp);
            let last = values.len() - 1;
            envelope.median.push((x, between(values[last / 2], values[last.div_ceil(2)], 0.5)));
            envelope.band.extend((last > 0).then_some((x, values[0], values[last])));
        }
        for points in seeds.iter().filter(|points| end(points) > stop) {
            let rest = &points[points.partition_point(|point| point.0 <= stop)..];
            let start = value_at(points, stop).map(|y| (stop, y));
            envelope
                .tails
                .push(start.into_iter().chain(thin(rest, budget / seeds.len())).collect());
        }
        envelope
    }
}

/// About `budget` of the points, with the first few and the last.
fn thin(points: &[Point], budget: usize) -> impl Iterator<Item = Point> {
    let stride = points.len().div_ceil(budget.max(2));
    let is_kept = move |index: usize| {
        index.is_multiple_of(stride) || index.is_power_of_two() || index + 1 == points.len()
    };
    (0..points.len()).filter(move |&index| is_kept(index)).map(|index| points[index])
}

fn value_at(points: &[Point], x: f64) -> Option<f64> {
    let after = points.partition_point(|point| point.0 < x);
    let &(right, to) = points.get(after)?;
    if right == x {
        return Some(to);
    }
    let (left, from) = points[after.checked_sub(1)?];
    Some(between(from, to, (x - left) / (right - left)))
}

/// Errors fall geometrically, so positive values are interpolated that way.
fn between(from: f64, to: f64, share: f64) -> f64 {
    if from > 0.0 && to > 0.0 { from * (to / from).powf(share) } else { from + share * (to - from) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_band_ends_with_the_first_seed_and_the_others_go_on_alone() {
        let seeds = vec![
            vec![(0.0, 1.0), (2.0, 0.01)],
            vec![(0.0, 1.0), (4.0, 0.0625)],
            vec![(0.0, 2.0), (2.0, 0.5), (6.0, 0.1)],
        ];
        let expected = Envelope {
            median: vec![(0.0, 1.0), (2.0, 0.25)],
            band: vec![(0.0, 1.0, 2.0), (2.0, 0.01, 0.5)],
            tails: vec![vec![(2.0, 0.25), (4.0, 0.0625)], vec![(2.0, 0.5), (6.0, 0.1)]],
        };
        assert_eq!(Envelope::of(seeds, 100), expected);
    }
}
