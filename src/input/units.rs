//! The forms of durations and bandwidths: a number and its unit.

use serde_json::json;

use crate::input::Setting;
use crate::input::form::{Form, Text};

/// A unit is `factor · 10^power` of the base unit. The factor is a power of two, and the power of
/// ten is applied to the digits as typed, so each value is rounded once.
struct Unit {
    factor: f64,
    power: i32,
}

/// A kind of measurement.
#[derive(Clone, Copy)]
pub struct Quantity {
    unit: fn(&str) -> Option<Unit>,
    /// The units we write, from the largest, with their powers of ten.
    written: [(&'static str, i32); 4],
    range: (f64, f64),
    accepts: &'static str,
}

/// A time, in seconds.
pub const DURATION: Quantity = Quantity {
    unit: time_unit,
    written: [("s", 0), ("ms", -3), ("us", -6), ("ns", -9)],
    range: (0.0, 1e9),
    accepts: "a time from 0 to 1e9 s with its unit (s, ms, us or ns), such as \"10 ms\"",
};

/// A rate, in bits a second.
pub const BANDWIDTH: Quantity = Quantity {
    unit: rate_unit,
    written: [("Gbps", 9), ("Mbps", 6), ("kbps", 3), ("bps", 0)],
    range: (1.0, f64::MAX),
    accepts: "a rate of at least 1 bps with its unit, such as \"1Gbps\" or \"1 Gbit/s\" in bits, \
              or \"100 MB/s\" in bytes",
};

fn time_unit(name: &str) -> Option<Unit> {
    let power = match name.to_lowercase().as_str() {
        "s" | "sec" | "secs" | "second" | "seconds" => 0,
        "ms" | "msec" | "millisecond" | "milliseconds" => -3,
        "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "microsecond" | "microseconds" => -6,
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => -9,
        _ => return None,
    };
    Some(Unit { factor: 1.0, power })
}

fn rate_unit(name: &str) -> Option<Unit> {
    let prefix =
        ["kK", "mM", "gG", "tT"].iter().position(|cases| name.starts_with(|c| cases.contains(c)));
    let thousands = prefix.map_or(0, |index| index as i32 + 1);
    let rest = &name[usize::from(prefix.is_some())..];
    let binary = rest.strip_prefix('i').filter(|_| prefix.is_some());
    let bits = match binary.unwrap_or(rest) {
        // People who type no capitals mean bytes by "mb/s" as often as bits.
        "b/s" if name.starts_with(['m', 'g', 't']) => return None,
        "bps" | "b/s" | "bit/s" | "bits/s" | "Bit/s" | "bit" => 1.0,
        "Bps" | "B/s" | "byte/s" | "bytes/s" | "Byte/s" | "Bytes/s" => 8.0,
        _ => return None,
    };
    Some(match binary {
        Some(_) => Unit { factor: bits * 1024_f64.powi(thousands), power: 0 },
        None => Unit { factor: bits, power: 3 * thousands },
    })
}

/// The number that `digits` spell, times `10^power`.
fn shifted(digits: &str, power: i32) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    format!("{mantissa}e{}", exponent.parse::<i32>().ok()?.checked_add(power)?).parse().ok()
}

impl Quantity {
    fn read(&self, text: &str) -> Option<f64> {
        let text = text.trim();
        let end = text.rfind(|c: char| c.is_ascii_digit() || c == '.')? + 1;
        let value = match text[end..].trim() {
            "" => shifted(text, 0).filter(|&bare| bare == 0.0)?,
            name => {
                let unit = (self.unit)(name)?;
                shifted(&text[..end], unit.power)? * unit.factor
            }
        };
        (self.range.0..=self.range.1).contains(&value).then_some(value.abs())
    }
}

impl Form for Quantity {
    type Value = f64;

    fn parse(&self, setting: &Setting) -> Option<f64> {
        match setting.to_toml() {
            toml::Value::String(text) => self.read(&text),
            bare @ (toml::Value::Integer(_) | toml::Value::Float(_)) => {
                self.read(&bare.to_string())
            }
            _ => None,
        }
    }

    fn write(&self, value: &f64) -> toml::Value {
        let digits = format!("{value:e}");
        let short = self.written.iter().find_map(|&(name, power)| {
            let number =
                shifted(&digits, -power).filter(|&number| number >= 1.0 || *value == 0.0)?;
            Some(format!("{number}{name}")).filter(|text| self.read(text) == Some(*value))
        });
        let base = self.written.iter().find(|(_, power)| *power == 0).map_or("", |(name, _)| name);
        short.unwrap_or_else(|| format!("{digits}{base}")).into()
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        self.accepts.into()
    }

    fn schema(&self) -> serde_json::Value {
        if self.range.0 == 0.0 {
            json!({ "anyOf": [Text.schema(), { "const": 0 }] })
        } else {
            Text.schema()
        }
    }

    fn placeholder(&self) -> f64 {
        self.range.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::input::Place;

    fn parse(form: Quantity, typed: &str) -> Option<f64> {
        form.parse(&Setting::typed(typed))
    }

    #[test]
    fn units_are_read_as_people_type_them() {
        let times =
            [("1ms", 1e-3), ("10 ms", 0.01), ("250us", 25e-5), ("2.5e2 µs", 25e-5), ("0", 0.0)];
        for (typed, seconds) in times {
            assert_eq!(parse(DURATION, typed), Some(seconds), "{typed}");
        }
        let rates = [
            ("1Gbps", 1e9),
            ("1 Gbit/s", 1e9),
            ("100 MB/s", 8e8),
            ("1 KiB/s", 8192.0),
            ("5mbps", 5e6),
        ];
        for (typed, bits) in rates {
            assert_eq!(parse(BANDWIDTH, typed), Some(bits), "{typed}");
        }
    }

    #[test]
    fn a_missing_or_doubtful_unit_is_refused() {
        for typed in ["1", "0.001", "\"5\"", "-1ms", "1,5 ms", "1m", "nan", "1e999s", "1Gbps"] {
            assert_eq!(parse(DURATION, typed), None, "{typed}");
        }
        for typed in ["0", "1e9", "0bps", "100 mb/s", "1 GBPS", "1 GB", "1ms"] {
            assert_eq!(parse(BANDWIDTH, typed), None, "{typed}");
        }
    }

    #[test]
    fn values_are_written_in_their_natural_unit() {
        let written = [DURATION.write(&25e-5), DURATION.write(&0.0), BANDWIDTH.write(&1e9)];
        assert_eq!(written, ["250us", "0s", "1Gbps"].map(toml::Value::from));
    }

    proptest! {
        #[test]
        fn what_is_written_reads_back_to_the_same_bits(power in -14.0..9.0_f64) {
            for (form, value) in [(DURATION, 10_f64.powf(power)), (BANDWIDTH, 10_f64.powf(power + 14.0))] {
                let written = Setting::plain(form.write(&value), Place::Unknown);
                prop_assert_eq!(form.parse(&written), Some(value));
            }
        }

        #[test]
        fn no_text_causes_a_panic(text in "[-0-9.e]{0,12}[ kMiµ]{0,2}(s|B/s|\\PC{0,3})") {
            prop_assert!(DURATION.read(&text).or(BANDWIDTH.read(&text)).is_none_or(f64::is_finite));
        }
    }
}
