//! The forms that a setting's value can take. Each one parses, describes and writes itself.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Body, Place, Setting, nearest};

/// What a key accepts.
pub trait Form {
    /// The parsed value.
    type Value;
    /// The value, if the setting has this form.
    fn parse(&self, setting: &Setting) -> Option<Self::Value>;
    /// What [`parse`](Self::parse) reads back as the same value.
    fn write(&self, value: &Self::Value) -> toml::Value;
    /// Completes "it takes ...", given what was found instead.
    fn accepts(&self, found: Option<&Setting>) -> String;
    /// The form in JSON Schema.
    fn schema(&self) -> serde_json::Value;
    /// A valid value, which lets reading go on after a fault. No run ever uses it.
    fn placeholder(&self) -> Self::Value;
    /// The file that the value names, if it names one.
    fn file(&self, _value: &Self::Value) -> Option<PathBuf> {
        None
    }
}

fn number(setting: &Setting) -> Option<f64> {
    match setting.body {
        Body::Plain(toml::Value::Integer(whole)) => Some(whole as f64),
        Body::Plain(toml::Value::Float(real)) => Some(real).filter(|real| real.is_finite()),
        _ => None,
    }
}

pub(super) fn word(setting: &Setting) -> Option<&str> {
    match &setting.body {
        Body::Plain(value) => value.as_str(),
        _ => None,
    }
}

/// Whether `typed` is `name`, whatever its case, its dashes and its side of the Atlantic.
pub fn is_name(typed: &str, name: &str) -> bool {
    let plain = |text: &str| {
        text.trim().to_lowercase().replace(['_', ' '], "-").replace("neighbour", "neighbor")
    };
    plain(typed) == plain(name)
}

/// `one of "a", "b"`, and the name nearest to what was found.
pub(super) fn one_of(names: &[&str], found: Option<&Setting>) -> String {
    let list = names.iter().map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
    match found.and_then(word).and_then(|typed| nearest(typed, names.iter().copied())) {
        Some(name) => format!("one of {list}; did you mean \"{name}\"?"),
        None if names.len() == 1 => list,
        None => format!("one of {list}"),
    }
}

/// A whole number from `.0` to `.1`. `1e4` counts as whole.
#[derive(Debug, Clone, Copy)]
pub struct Count(pub usize, pub usize);

/// Any seed that TOML can hold.
pub const SEED: Count = Count(0, isize::MAX as usize);

impl Form for Count {
    type Value = usize;

    fn parse(&self, setting: &Setting) -> Option<usize> {
        let whole = match setting.body {
            Body::Plain(toml::Value::Integer(whole)) => whole,
            _ => number(setting).filter(|real| real.fract() == 0.0 && real.abs() <= 9e15)? as i64,
        };
        usize::try_from(whole).ok().filter(|count| (self.0..=self.1).contains(count))
    }

    fn write(&self, value: &usize) -> toml::Value {
        (*value as i64).into()
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        format!("a whole number from {} to {}", self.0, self.1)
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "type": "integer", "minimum": self.0, "maximum": self.1 })
    }

    fn placeholder(&self) -> usize {
        self.0
    }
}

/// A finite number in a range.
#[derive(Debug, Clone, Copy)]
pub enum Number {
    /// Any finite number.
    Any,
    /// Above 0.
    Positive,
    /// This or more.
    AtLeast(f64),
    /// From the first to the second, both included.
    Between(f64, f64),
}

impl Form for Number {
    type Value = f64;

    fn parse(&self, setting: &Setting) -> Option<f64> {
        number(setting).filter(|&value| match *self {
            Self::Any => true,
            Self::Positive => value > 0.0,
            Self::AtLeast(low) => value >= low,
            Self::Between(low, high) => (low..=high).contains(&value),
        })
    }

    fn write(&self, value: &f64) -> toml::Value {
        (*value).into()
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        match self {
            Self::Any => "a finite number".into(),
            Self::Positive => "a number above 0".into(),
            Self::AtLeast(low) => format!("a number of at least {low}"),
            Self::Between(low, high) => format!("a number from {low} to {high}"),
        }
    }

    fn schema(&self) -> serde_json::Value {
        match self {
            Self::Any => json!({ "type": "number" }),
            Self::Positive => json!({ "type": "number", "exclusiveMinimum": 0 }),
            Self::AtLeast(low) => json!({ "type": "number", "minimum": low }),
            Self::Between(low, high) => {
                json!({ "type": "number", "minimum": low, "maximum": high })
            }
        }
    }

    fn placeholder(&self) -> f64 {
        match *self {
            Self::Any | Self::Positive => 1.0,
            Self::AtLeast(low) | Self::Between(low, _) => low,
        }
    }
}

/// `true` or `false`.
#[derive(Debug, Clone, Copy)]
pub struct Flag;

impl Form for Flag {
    type Value = bool;

    fn parse(&self, setting: &Setting) -> Option<bool> {
        setting.to_toml().as_bool()
    }

    fn write(&self, value: &bool) -> toml::Value {
        (*value).into()
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        "true or false".into()
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "type": "boolean" })
    }

    fn placeholder(&self) -> bool {
        false
    }
}

/// A string.
#[derive(Debug, Clone, Copy)]
pub struct Text;

impl Form for Text {
    type Value = String;

    fn parse(&self, setting: &Setting) -> Option<String> {
        word(setting).map(String::from)
    }

    fn write(&self, value: &String) -> toml::Value {
        value.as_str().into()
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        "text in quotes".into()
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "type": "string" })
    }

    fn placeholder(&self) -> String {
        String::new()
    }
}

/// A path, relative to the scenario file that names it or else to the working folder.
#[derive(Debug, Clone, Copy)]
pub struct File;

impl Form for File {
    type Value = PathBuf;

    fn parse(&self, setting: &Setting) -> Option<PathBuf> {
        let folder = match &setting.place {
            Place::File(scenario, _) => scenario.parent(),
            _ => None,
        };
        let name = word(setting).filter(|name| !name.is_empty())?;
        Some(folder.unwrap_or(Path::new("")).join(name))
    }

    fn write(&self, value: &PathBuf) -> toml::Value {
        // A link stays as it is named, since its own extension gives the format.
        let full = std::path::absolute(value);
        full.as_ref().unwrap_or(value).to_string_lossy().as_ref().into()
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        "a path in quotes".into()
    }

    fn schema(&self) -> serde_json::Value {
        Text.schema()
    }

    fn placeholder(&self) -> PathBuf {
        PathBuf::new()
    }

    fn file(&self, value: &PathBuf) -> Option<PathBuf> {
        Some(value.clone())
    }
}

/// One of a few names, each standing for a value. The list must not be empty.
#[derive(Debug, Clone, Copy)]
pub struct Choice<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: PartialEq> Choice<T> {
    /// The name that stands for `value`.
    pub fn name(&self, value: &T) -> &'static str {
        self.0.iter().find(|(_, option)| option == value).map_or("", |(name, _)| name)
    }

    fn names(&self) -> Vec<&'static str> {
        self.0.iter().map(|(name, _)| *name).collect()
    }
}

impl<T: Clone + PartialEq> Form for Choice<T> {
    type Value = T;

    fn parse(&self, setting: &Setting) -> Option<T> {
        let typed = word(setting)?;
        self.0.iter().find(|(name, _)| is_name(typed, name)).map(|(_, value)| value.clone())
    }

    fn write(&self, value: &T) -> toml::Value {
        self.name(value).into()
    }

    fn accepts(&self, found: Option<&Setting>) -> String {
        one_of(&self.names(), found)
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "enum": self.names() })
    }

    fn placeholder(&self) -> T {
        self.0[0].1.clone()
    }
}

/// A list that is not empty, or one value standing for a list of one.
#[derive(Debug, Clone, Copy)]
pub struct List<F>(pub F);

impl<F: Form> Form for List<F> {
    type Value = Vec<F::Value>;

    fn parse(&self, setting: &Setting) -> Option<Self::Value> {
        match &setting.body {
            Body::List(items) if !items.is_empty() => {
                items.iter().map(|item| self.0.parse(item)).collect()
            }
            _ => Some(vec![self.0.parse(setting)?]),
        }
    }

    fn write(&self, value: &Self::Value) -> toml::Value {
        match &value[..] {
            [only] => self.0.write(only),
            items => items.iter().map(|item| self.0.write(item)).collect::<Vec<_>>().into(),
        }
    }

    fn accepts(&self, found: Option<&Setting>) -> String {
        let culprit = match found.map(|setting| &setting.body) {
            Some(Body::List(items)) => items.iter().find(|item| self.0.parse(item).is_none()),
            _ => found,
        };
        format!("a value or a list of them, each {}", self.0.accepts(culprit))
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "anyOf": [self.0.schema(), { "type": "array", "minItems": 1, "items": self.0.schema() }] })
    }

    fn placeholder(&self) -> Self::Value {
        vec![self.0.placeholder()]
    }
}

/// The first of two forms that fits.
#[derive(Debug, Clone, Copy)]
pub struct Or<F, G>(pub F, pub G);

/// The value of an [`Or`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Either<A, B> {
    /// The first form fitted.
    First(A),
    /// The second form fitted.
    Second(B),
}

impl<F: Form, G: Form> Form for Or<F, G> {
    type Value = Either<F::Value, G::Value>;

    fn parse(&self, setting: &Setting) -> Option<Self::Value> {
        self.0
            .parse(setting)
            .map(Either::First)
            .or_else(|| self.1.parse(setting).map(Either::Second))
    }

    fn write(&self, value: &Self::Value) -> toml::Value {
        match value {
            Either::First(value) => self.0.write(value),
            Either::Second(value) => self.1.write(value),
        }
    }

    fn accepts(&self, found: Option<&Setting>) -> String {
        format!("{}, or {}", self.0.accepts(found), self.1.accepts(found))
    }

    fn schema(&self) -> serde_json::Value {
        json!({ "anyOf": [self.0.schema(), self.1.schema()] })
    }

    fn placeholder(&self) -> Self::Value {
        Either::First(self.0.placeholder())
    }
}
