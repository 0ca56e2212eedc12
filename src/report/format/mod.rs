//! Numbers and names for people to read. Result files keep every digit instead.

mod escape;

use indicatif::HumanCount;

use crate::measure::is_better_when_higher;

pub use escape::terminal_text;
pub(super) use escape::{latex_text, markdown_text, markup_text, spreadsheet_text};

/// What stands for a value that is not there.
pub(super) const ABSENT: &str = "–";

/// `1,234,567`.
pub fn count(value: u64) -> String {
    HumanCount(value).to_string()
}

/// Four significant digits.
pub fn number(value: f64) -> String {
    digits(value, 4)
}

/// `count` significant digits, with an exponent where that is shorter.
pub fn digits(value: f64, count: i32) -> String {
    let is_plain = value == 0.0 || (1e-3..1e5).contains(&value.abs());
    if is_plain { significant(value, count) } else { format!("{value:.*e}", count as usize - 1) }
}

/// `24.6 MB`, in powers of 1,000.
pub fn bytes(value: f64) -> String {
    Unit::Bytes.show(value)
}

/// `1.25 ms`.
pub fn seconds(value: f64) -> String {
    Unit::Seconds.show(value)
}

/// What a number measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Nothing in particular.
    Number,
    /// Things, or a mean number of them.
    Count,
    /// Bytes.
    Bytes,
    /// Seconds.
    Seconds,
}

impl Unit {
    /// The multiple that suits `value`, and its symbol after a space.
    pub(super) fn multiple(self, value: f64) -> (f64, &'static str) {
        let multiples: &[_] = match self {
            Self::Number | Self::Count => &[(1.0, "")],
            Self::Bytes => &[(1.0, " B"), (1e3, " kB"), (1e6, " MB"), (1e9, " GB"), (1e12, " TB")],
            Self::Seconds if value == 0.0 => &[(1.0, " s")],
            Self::Seconds => &[(1e-9, " ns"), (1e-6, " µs"), (1e-3, " ms"), (1.0, " s")],
        };
        *multiples.iter().rev().find(|(size, _)| value >= 0.9995 * size).unwrap_or(&multiples[0])
    }

    /// `24.6 MB`.
    pub fn show(self, value: f64) -> String {
        self.with_margin(value, 0.0)
    }

    /// `24.6 ± 1.2 MB`, or `24.6 MB` if the margin is no more than rounding error.
    pub(super) fn with_margin(self, value: f64, margin: f64) -> String {
        let (size, symbol) = self.multiple(value);
        let has_margin = margin > 1e-9 * value.abs();
        let (value, margin) = (value / size, margin / size);
        let is_whole = self != Self::Seconds && size == 1.0 && value.fract() == 0.0 && !has_margin;
        let text = match self {
            Self::Number => digits(value, if has_margin { 3 } else { 4 }),
            _ if is_whole || value == 0.0 || value >= 100.0 => count(value.round() as u64),
            _ => significant(value, 3),
        };
        // The margin has the value's decimals, unless that would hide it.
        let decimals = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let margin = match self {
            _ if !has_margin => return text + symbol,
            Self::Number => digits(margin, 2),
            _ if margin < 0.1_f64.powi(decimals as i32) => significant(margin, 1),
            _ if decimals == 0 => count(margin.round() as u64),
            _ => format!("{margin:.decimals$}"),
        };
        format!("{text} ± {margin}{symbol}")
    }
}

fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 { digits - 1 } else { value.abs().log10().floor() as i32 };
    format!("{value:.*}", (digits - 1).saturating_sub(magnitude).max(0) as usize)
}

/// `grad_phi_sq ≤ 1e-12 and test_accuracy ≥ 0.9`.
pub(super) fn target<'a>(levels: impl IntoIterator<Item = (&'a String, &'a f64)>) -> String {
    let condition = |(column, level): (&String, &f64)| {
        let side = if is_better_when_higher(column) { '≥' } else { '≤' };
        let is_plain = (0.01..1e4).contains(&level.abs());
        format!(
            "{column} {side} {}",
            if is_plain { level.to_string() } else { format!("{level:e}") }
        )
    };
    levels.into_iter().map(condition).collect::<Vec<_>>().join(" and ")
}

/// Breaks text into lines that each `fit`, at spaces where it can.
pub(super) fn wrap(text: &str, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for c in text.chars() {
        line.push(c);
        if !fits(&line) {
            let end = line.rfind(' ').map_or(line.len() - c.len_utf8(), |space| space + 1);
            lines.push(line.drain(..end).as_str().trim_end().into());
        }
    }
    lines.into_iter().chain([line]).filter(|line| !line.is_empty()).collect()
}
