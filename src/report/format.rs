//! Numbers and names for people to read. Result files keep every digit instead.

use indicatif::HumanCount;

use crate::measure::is_better_when_higher;

/// What stands for a value that is not there.
pub const ABSENT: &str = "–";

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
    if value < 1e3 {
        return format!("{value:.0} B");
    }
    scaled(value, &[(1e3, "kB"), (1e6, "MB"), (1e9, "GB"), (1e12, "TB")])
}

/// `1.25 ms`.
pub fn seconds(value: f64) -> String {
    if value == 0.0 {
        return "0 s".into();
    }
    scaled(value, &[(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")])
}

fn scaled(value: f64, units: &[(f64, &str)]) -> String {
    let (size, unit) =
        units.iter().rev().find(|(size, _)| value >= 0.9995 * size).unwrap_or(&units[0]);
    format!("{} {unit}", significant(value / size, 3))
}

fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 { digits - 1 } else { value.abs().log10().floor() as i32 };
    format!("{value:.*}", (digits - 1).saturating_sub(magnitude).max(0) as usize)
}

/// `grad_phi_sq ≤ 1e-12 and test_accuracy ≥ 0.9`.
pub fn target<'a>(levels: impl IntoIterator<Item = (&'a String, &'a f64)>) -> String {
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

/// Users' text for a terminal, with its control characters spelt out.
pub fn terminal_text(text: &str) -> String {
    let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spell).collect()
}

/// Users' text for a CSV cell. An apostrophe keeps a spreadsheet from running it as a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.into() }
}
