//! A TOML tree in which every value remembers where it was written.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{InputError, Place};

/// A value of a scenario, with its place.
#[derive(Debug, Clone)]
pub struct Setting {
    /// The value.
    pub body: Body,
    /// Where it was written. Paths are relative to this.
    pub place: Place,
}

/// The value of a [`Setting`].
#[derive(Debug, Clone)]
pub enum Body {
    /// A number, a flag or a string.
    Plain(toml::Value),
    /// An array.
    List(Vec<Setting>),
    /// A table, in the order written.
    Table(Vec<(String, Setting)>),
}

impl Setting {
    /// Parses the text of the TOML file `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Self, InputError> {
        let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line = |offset: usize| 1 + breaks.partition_point(|&end| end < offset);
        let malformed = |offset, cause: toml::de::Error| {
            let hint = typing_hint(text.lines().nth(line(offset) - 1).unwrap_or_default());
            InputError::on_line(
                path,
                line(offset),
                format!("not valid TOML: {}{hint}", cause.message()),
            )
        };
        let table = DeTable::parse(text)
            .map_err(|cause| malformed(cause.span().map_or(0, |span| span.start), cause))?;
        let file: Arc<Path> = path.into();
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let tree = Self::convert(root, &|offset| Place::File(file.clone(), Some(line(offset))))
            .map_err(|(offset, cause)| malformed(offset, cause))?;
        Ok(Self { place: Place::File(file, None), ..tree })
    }

    /// A value typed on the command line: TOML, or else a bare word.
    pub fn typed(text: &str) -> Self {
        let parsed = DeValue::parse(text.trim()).ok();
        (parsed.and_then(|value| Self::convert(value, &|_| Place::CommandLine).ok()))
            .unwrap_or_else(|| Self::plain(text.trim(), Place::CommandLine))
    }

    /// A number, a flag or a string.
    pub fn plain(value: impl Into<toml::Value>, place: Place) -> Self {
        Self { body: Body::Plain(value.into()), place }
    }

    /// A table without keys.
    pub fn empty_table(place: Place) -> Self {
        Self { body: Body::Table(Vec::new()), place }
    }

    fn convert(
        value: Spanned<DeValue<'_>>,
        place: &dyn Fn(usize) -> Place,
    ) -> Result<Self, (usize, toml::de::Error)> {
        let span = value.span();
        let body = match value.into_inner() {
            DeValue::Array(items) => Body::List(
                items
                    .into_iter()
                    .map(|item| Self::convert(item, place))
                    .collect::<Result<_, _>>()?,
            ),
            DeValue::Table(table) => Body::Table(
                (table.into_iter())
                    .map(|(key, item)| {
                        Ok((key.into_inner().into_owned(), Self::convert(item, place)?))
                    })
                    .collect::<Result<_, _>>()?,
            ),
            plain => Body::Plain(
                toml::Value::deserialize(Spanned::new(span.clone(), plain).into_deserializer())
                    .map_err(|cause| (span.start, cause))?,
            ),
        };
        Ok(Self { body, place: place(span.start) })
    }

    /// The keys and values of a table; nothing for any other value.
    pub fn entries(&self) -> &[(String, Self)] {
        match &self.body {
            Body::Table(entries) => entries,
            _ => &[],
        }
    }

    /// The value under one key of a table.
    pub fn entry(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The value under one key of a table, to change.
    pub fn entry_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Body::Table(entries) = &mut self.body else { return None };
        entries.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The value under a dotted key.
    pub fn get(&self, dotted: &str) -> Option<&Self> {
        dotted.split('.').try_fold(self, Self::entry)
    }

    /// Whether this can be a dotted key: no part is empty, and it is no deeper than any scenario.
    pub fn is_key(dotted: &str) -> bool {
        dotted.split('.').count() <= 8 && dotted.split('.').all(|part| !part.trim().is_empty())
    }

    /// Where a dotted key was written, or else the nearest table around it.
    pub fn place_of(&self, dotted: &str) -> &Place {
        let (key, rest) = dotted.split_once('.').unwrap_or((dotted, ""));
        self.entry(key).map_or(&self.place, |inner| inner.place_of(rest))
    }

    /// Puts `value` under a dotted key. A word in the way becomes the `kind` of a table, since
    /// `partition = "dirichlet"` is short for `partition = { kind = "dirichlet" }`.
    pub fn set(&mut self, dotted: &str, value: Self) {
        let place = value.place.clone();
        let target =
            dotted.split('.').fold(self, |table, key| table.make_entry(key.trim(), &place));
        *target = value;
    }

    fn make_entry(&mut self, key: &str, place: &Place) -> &mut Self {
        if !matches!(self.body, Body::Table(_)) {
            self.body = Body::Table(vec![("kind".into(), self.clone())]);
        }
        let Body::Table(entries) = &mut self.body else { unreachable!("made a table above") };
        let index = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            entries.push((key.into(), Self::empty_table(place.clone())));
            entries.len() - 1
        });
        &mut entries[index].1
    }

    /// Takes out the value under a dotted key.
    pub fn remove(&mut self, dotted: &str) -> Option<Self> {
        if let Some((key, rest)) = dotted.split_once('.') {
            return self.entry_mut(key)?.remove(rest);
        }
        let Body::Table(entries) = &mut self.body else { return None };
        Some(entries.remove(entries.iter().position(|(name, _)| name == dotted)?).1)
    }

    /// The value without its places.
    pub fn to_toml(&self) -> toml::Value {
        match &self.body {
            Body::Plain(value) => value.clone(),
            Body::List(items) => items.iter().map(Self::to_toml).collect::<Vec<_>>().into(),
            Body::Table(entries) => toml::Value::Table(
                entries.iter().map(|(key, value)| (key.clone(), value.to_toml())).collect(),
            ),
        }
    }
}

/// What a word processor or Windows may have done to a line that is not TOML.
fn typing_hint(line: &str) -> String {
    let code = line.split('#').next().unwrap_or_default();
    let is_lookalike = |c: &char| !c.is_ascii() && !c.is_alphanumeric();
    match code.chars().find(is_lookalike) {
        _ if code.contains('\\') => "; write paths with / or inside 'single quotes'".into(),
        Some(c) => format!(
            "; this line has the character `{c}` (U+{:04X}), so retype it in ASCII",
            u32::from(c)
        ),
        None => String::new(),
    }
}
