//! Axes and their ticks. Those of `plotters` lose their ticks below about 1e-16.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::report::format::{Unit, count};
use crate::report::statistics::extent;

/// The most steps between ticks.
const STEPS: f64 = 6.0;
/// The share of the data's span that is left free at each end.
const PADDING: f64 = 0.04;

/// How values are spaced along an axis.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    Linear(Unit),
    /// It leaves out what is not positive.
    Log(Unit),
    /// As `Log`, with a place for 0 at its low end.
    LogWithZero(Unit),
    /// `1/(1 − p)` on a log axis, labelled with the percentile p.
    Percentile,
}

impl Scale {
    /// Whether a value has a place. The bound keeps spans finite.
    pub(super) fn shows(self, value: f64) -> bool {
        value.abs() < 1e300
            && match self {
                Self::Linear(_) => true,
                Self::LogWithZero(_) => value == 0.0 || value > 1e-300,
                Self::Log(_) | Self::Percentile => value > 1e-300,
            }
    }
}

#[derive(Debug, Clone)]
pub struct Axis {
    is_log: bool,
    /// The ends, as logarithms on a log axis.
    ends: (f64, f64),
    /// The logarithm that stands for 0.
    zero: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// An axis around the values that it can show, if there are any.
    pub fn around(scale: Scale, values: impl Iterator<Item = f64>) -> Option<Self> {
        let values: Vec<_> = values.filter(|&value| scale.shows(value)).collect();
        let unit = match scale {
            Scale::Linear(unit) => {
                let (low, high) = extent(values)?;
                let ends = padded(low, high, 0.1 * if high == 0.0 { 1.0 } else { high.abs() });
                let ends = (if low == 0.0 { 0.0 } else { ends.0 }, ends.1);
                let ticks = even(ends).map(|value| (value, label(unit, value))).collect();
                return Some(Self { is_log: false, ends, zero: 0.0, ticks });
            }
            Scale::Log(unit) | Scale::LogWithZero(unit) => unit,
            Scale::Percentile => Unit::Number,
        };
        let (low, high) =
            extent(values.iter().filter(|&&value| value > 0.0).map(|value| value.log10()))?;
        let mut ends = padded(low, high, 0.3);
        let mut ticks =
            if scale == Scale::Percentile { percentiles(ends.1) } else { logarithmic(unit, ends) };
        let zero = ends.0 - 0.2 * (ends.1 - ends.0);
        if values.contains(&0.0) {
            ends.0 = zero - PADDING * (ends.1 - zero);
            ticks.insert(0, (0.0, "0".into()));
        }
        Some(Self { is_log: true, ends, zero, ticks })
    }

    /// An axis from 0 to `end`, without ticks.
    pub fn bare(end: f64) -> Self {
        Self { is_log: false, ends: (0.0, end), zero: 0.0, ticks: Vec::new() }
    }
}

/// A span that is only rounding error becomes `around` on each side.
fn padded(low: f64, high: f64, around: f64) -> (f64, f64) {
    let is_point = high - low <= (1e-8 * around).max(1e-300);
    let padding = if is_point { around.max(1e-300) } else { PADDING * (high - low) };
    (low - padding, high + padding)
}

/// The multiples of `step` between the ends.
fn multiples(step: f64, (low, high): (f64, f64)) -> impl Iterator<Item = f64> {
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(move |k| k as f64 * step)
}

/// The least of 1, 2 and 5 times a power of ten that crosses the span in few enough steps.
fn round_step(span: f64) -> f64 {
    let power = 10_f64.powf((span / STEPS).log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power * STEPS >= span).unwrap_or(10.0)
        * power
}

fn even(ends: (f64, f64)) -> impl Iterator<Item = f64> {
    multiples(round_step(ends.1 - ends.0), ends)
}

fn logarithmic(unit: Unit, (low, high): (f64, f64)) -> Vec<(f64, String)> {
    let (span, power) = (high - low, |exponent| 10_f64.powf(exponent));
    if span > 2.2 {
        let is_plain = matches!(unit, Unit::Bytes | Unit::Seconds) || (low > -4.0 && high < 5.0);
        let tick = |exponent| {
            (
                power(exponent),
                if is_plain { label(unit, power(exponent)) } else { power_of_ten(exponent) },
            )
        };
        return multiples(round_step(0.7 * span).max(1.0), (low, high)).map(tick).collect();
    }
    let values: Vec<_> = if span > 0.9 {
        let decades = multiples(1.0, (low - 1.0, high)).map(power);
        let steps = decades.flat_map(|decade| [decade, 2.0 * decade, 5.0 * decade]);
        steps.filter(|value| (low..=high).contains(&value.log10())).collect()
    } else {
        multiples(round_step(1.2 * (power(high) - power(low))), (power(low), power(high))).collect()
    };
    values.into_iter().map(|value| (value, label(unit, value))).collect()
}

fn percentiles(high: f64) -> Vec<(f64, String)> {
    let nines = multiples(1.0, (1.0, high)).map(|exponent| 10_f64.powf(exponent));
    let tick = |x: f64| (x, label(Unit::Number, 100.0 - 100.0 / x));
    [2.0].into_iter().chain(nines).map(tick).collect()
}

/// `10⁻¹²`.
fn power_of_ten(exponent: f64) -> String {
    let raise = |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize));
    format!(
        "10{}",
        (exponent as i32).to_string().chars().map(|c| raise(c).unwrap_or('⁻')).collect::<String>()
    )
}

/// A round value in its shortest form, with its unit.
fn label(unit: Unit, value: f64) -> String {
    let (size, symbol) = unit.multiple(value);
    let round: f64 = format!("{:.11e}", value / size).parse().unwrap_or(value / size);
    let text = match round.abs() {
        0.0 => return "0".into(),
        1e3..1e6 if round > 0.0 && round.fract() == 0.0 => count(round as u64),
        1e-3..1e6 => round.to_string(),
        _ => format!("{round:e}"),
    };
    text.replace('-', "−") + symbol
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (from, to): (i32, i32)) -> i32 {
        let place = match self.is_log {
            true if value > 0.0 => value.log10(),
            true => self.zero,
            false => value,
        };
        let share = ((place - self.ends.0) / (self.ends.1 - self.ends.0)).clamp(0.0, 1.0);
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().filter(|_| !hint.weight().allow_light_points());
        ticks.map(|(value, _)| *value).collect()
    }

    fn range(&self) -> Range<f64> {
        let (low, high) = self.ends;
        if self.is_log { 10_f64.powf(low)..10_f64.powf(high) } else { low..high }
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks
            .iter()
            .find(|tick| tick.0 == *value)
            .map(|tick| tick.1.clone())
            .unwrap_or_default()
    }
}
