//! Reads the keys of one table: checks each, notes what it resolved to, and refuses the rest.

use std::path::PathBuf;

use serde_json::json;

use super::form::{self, Form};
use super::{Body, Fault, InputError, Place, Setting, nearest};

/// One of the things that a `kind` key can name, with the reader of its other keys.
#[derive(Debug)]
pub struct Kind<T> {
    /// What users type.
    pub name: &'static str,
    /// One line on what it is.
    pub about: &'static str,
    /// Reads its keys.
    pub read: fn(&mut Keys<'_>) -> T,
}

/// What a tree of settings came to.
#[derive(Debug, Clone)]
pub struct Resolved {
    /// Every setting, defaults included.
    pub settings: toml::Table,
    /// The files that they name, by dotted key.
    pub files: Vec<(String, PathBuf)>,
}

/// A reader of one table of a scenario.
///
/// Reading never fails on the spot: a bad value is noted and a placeholder returned, and the first
/// fault comes out at the end. So a reader asks for **every** key it knows, on every path, and does
/// no other work. That is how we know the unknown keys, the nearest names and the JSON Schema.
#[derive(Debug)]
pub struct Keys<'a> {
    /// The table's dotted name and a final dot; empty at the top.
    prefix: String,
    table: &'a Setting,
    asked: Vec<&'static str>,
    resolved: toml::Table,
    files: Vec<(String, PathBuf)>,
    fault: Option<InputError>,
    /// The JSON Schema of each key asked for, when that is all we are after.
    schemas: Option<serde_json::Map<String, serde_json::Value>>,
}

impl<'a> Keys<'a> {
    /// Reads a whole tree. Also returns every setting as it was resolved, defaults included.
    pub fn read<T>(
        tree: &'a Setting,
        read: impl FnOnce(&mut Keys<'_>) -> T,
    ) -> Result<(T, Resolved), InputError> {
        let mut keys = Self::new(String::new(), tree);
        let value = read(&mut keys);
        keys.refuse_unasked(|_| None);
        keys.fault.map_or(Ok((value, Resolved { settings: keys.resolved, files: keys.files })), Err)
    }

    /// The JSON Schema of the table that `read` reads.
    pub fn schema<T>(read: impl FnOnce(&mut Keys<'_>) -> T) -> serde_json::Value {
        Self::survey(read).1
    }

    fn survey<T>(read: impl FnOnce(&mut Keys<'_>) -> T) -> (T, serde_json::Value) {
        let empty = Setting::empty_table(Place::Unknown);
        let mut keys =
            Keys { schemas: Some(serde_json::Map::new()), ..Keys::new(String::new(), &empty) };
        let value = read(&mut keys);
        (
            value,
            json!({ "type": "object", "properties": keys.schemas, "additionalProperties": false }),
        )
    }

    fn new(prefix: String, table: &'a Setting) -> Self {
        Self {
            prefix,
            table,
            asked: Vec::new(),
            resolved: toml::Table::new(),
            files: Vec::new(),
            fault: None,
            schemas: None,
        }
    }

    /// A key that may be left out.
    pub fn optional<F: Form>(
        &mut self,
        key: &'static str,
        about: &str,
        form: F,
    ) -> Option<F::Value> {
        self.parse(key, about, &form)
    }

    /// A key with a default.
    pub fn or<F: Form>(
        &mut self,
        key: &'static str,
        about: &str,
        form: F,
        default: F::Value,
    ) -> F::Value {
        self.parse(key, about, &form).unwrap_or_else(|| {
            let written = form.write(&default);
            if let Some(schemas) = &mut self.schemas {
                schemas[key]["default"] = json!(written);
            }
            self.resolved.insert(key.into(), written);
            default
        })
    }

    /// A key that must be there.
    pub fn required<F: Form>(&mut self, key: &'static str, about: &str, form: F) -> F::Value {
        self.parse(key, about, &form).unwrap_or_else(|| {
            self.missing(key, form.accepts(None));
            form.placeholder()
        })
    }

    /// A key with a default that applies only where `unused` is `None`. Otherwise it gives the reason
    /// for refusing the key, as in "has no effect with `file`".
    pub fn or_unless<F: Form>(
        &mut self,
        unused: Option<&str>,
        key: &'static str,
        about: &str,
        form: F,
        default: F::Value,
    ) -> F::Value {
        let value = self.or(key, about, form, default);
        if let Some(reason) = unused {
            self.unused(key, reason);
        }
        value
    }

    /// A table under `key`. One that is left out reads as empty.
    pub fn table<T>(
        &mut self,
        key: &'static str,
        about: &str,
        read: impl FnOnce(&mut Keys<'_>) -> T,
    ) -> T {
        if self.schemas.is_some() {
            let (value, schema) = Self::survey(read);
            self.ask(key, about, || schema);
            return value;
        }
        let empty = Setting::empty_table(self.table.place.clone());
        let table = self.ask(key, about, || json!({})).unwrap_or(&empty);
        if !matches!(table.body, Body::Table(_)) {
            self.bad_value(key, table, "a table".into());
        }
        let mut inner = Keys::new(format!("{}{key}.", self.prefix), table);
        let value = read(&mut inner);
        inner.refuse_unasked(|_| None);
        self.note(inner.fault);
        self.files.extend(inner.files);
        if !inner.resolved.is_empty() {
            self.resolved.insert(key.into(), inner.resolved.into());
        }
        value
    }

    /// A table under `key`, whose being there means something.
    pub fn optional_table<T>(
        &mut self,
        key: &'static str,
        about: &str,
        read: impl FnOnce(&mut Keys<'_>) -> T,
    ) -> Option<T> {
        if self.has(key) || self.schemas.is_some() {
            return Some(self.table(key, about, read));
        }
        self.asked.push(key);
        None
    }

    /// One of `kinds` under `key`: its name, or a table of its `kind` and its own keys.
    /// `None` if the key is left out and there is no default, or after a fault.
    pub fn kind<T>(
        &mut self,
        key: &'static str,
        about: &str,
        kinds: &[Kind<T>],
        default: Option<&str>,
    ) -> Option<T> {
        let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
        let default = default.map(|name| Setting::plain(name, self.table.place.clone()));
        let given = self.ask(key, about, || Self::kinds_schema(kinds)).or(default.as_ref())?;
        let mut inner = Keys::new(format!("{}{key}.", self.prefix), given);
        inner.asked.push("kind");
        let is_table = matches!(given.body, Body::Table(_));
        let Some(name) = (if is_table { given.entry("kind") } else { Some(given) }) else {
            self.missing(&format!("{key}.kind"), form::one_of(&names, None));
            return None;
        };
        let is_named =
            |kind: &&Kind<T>| form::word(name).is_some_and(|typed| form::is_name(typed, kind.name));
        let Some(kind) = kinds.iter().find(is_named) else {
            let key = if is_table { format!("{key}.kind") } else { key.into() };
            self.bad_value(&key, name, form::one_of(&names, Some(name)));
            return None;
        };
        inner.resolved.insert("kind".into(), kind.name.into());
        let value = (kind.read)(&mut inner);
        inner.refuse_unasked(|unknown| {
            let takes =
                |other: &&Kind<T>| Self::schema(other.read)["properties"].get(unknown).is_some();
            let takers: Vec<_> = kinds.iter().filter(takes).map(|other| other.name).collect();
            (!takers.is_empty())
                .then(|| format!("it is for {}, not {}", takers.join(" or "), kind.name))
        });
        self.note(inner.fault);
        self.files.extend(inner.files);
        let resolved =
            if inner.resolved.len() == 1 { kind.name.into() } else { inner.resolved.into() };
        self.resolved.insert(key.into(), resolved);
        Some(value)
    }

    /// As [`kind`](Self::kind), for a key that must be there. `None` only after a fault.
    pub fn required_kind<T>(
        &mut self,
        key: &'static str,
        about: &str,
        kinds: &[Kind<T>],
    ) -> Option<T> {
        if !self.has(key) {
            let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
            self.missing(&format!("{key}.kind"), form::one_of(&names, None));
        }
        self.kind(key, about, kinds, None)
    }

    /// Refuses a known key that does not apply here, if the user wrote it.
    pub fn unused(&mut self, key: &'static str, reason: &str) {
        if !self.asked.contains(&key) {
            self.asked.push(key);
        }
        self.resolved.remove(key);
        if self.has(key) {
            self.refuse(key, reason);
        }
    }

    fn kinds_schema<T>(kinds: &[Kind<T>]) -> serde_json::Value {
        let forms = kinds.iter().flat_map(|kind| {
            let name = json!({ "const": kind.name, "description": kind.about });
            let mut table = Self::schema(kind.read);
            table["properties"]["kind"] = name.clone();
            table["required"] = json!(["kind"]);
            [name, table]
        });
        json!({ "anyOf": forms.collect::<Vec<_>>() })
    }

    /// Whether the user wrote `key`.
    pub fn has(&self, key: &str) -> bool {
        self.table.entry(key).is_some()
    }

    /// Refuses `key`. `reason` continues the sentence that the key begins.
    pub fn refuse(&mut self, key: &str, reason: impl Into<String>) {
        let fault = Fault::Refused { key: format!("{}{key}", self.prefix), reason: reason.into() };
        self.note(Some(InputError::new(self.table.place_of(key).clone(), fault)));
    }

    /// Notes that `key` is needed here. `accepts` completes "it takes ...".
    pub fn missing(&mut self, key: &str, accepts: impl Into<String>) {
        let fault =
            Fault::MissingKey { key: format!("{}{key}", self.prefix), accepts: accepts.into() };
        self.note(Some(InputError::new(self.table.place_of(key).clone(), fault)));
    }

    fn ask(
        &mut self,
        key: &'static str,
        about: &str,
        schema: impl FnOnce() -> serde_json::Value,
    ) -> Option<&'a Setting> {
        self.asked.push(key);
        if let Some(schemas) = &mut self.schemas {
            schemas.insert(key.into(), schema());
            schemas[key]["description"] = about.into();
        }
        self.table.entry(key)
    }

    fn parse<F: Form>(&mut self, key: &'static str, about: &str, form: &F) -> Option<F::Value> {
        let setting = self.ask(key, about, || form.schema())?;
        let value = form.parse(setting).unwrap_or_else(|| {
            self.bad_value(key, setting, form.accepts(Some(setting)));
            form.placeholder()
        });
        self.resolved.insert(key.into(), form.write(&value));
        self.files.extend(form.file(&value).map(|path| (format!("{}{key}", self.prefix), path)));
        Some(value)
    }

    fn bad_value(&mut self, key: &str, found: &Setting, accepts: String) {
        let key = format!("{}{key}", self.prefix);
        let fault = Fault::BadValue { key, found: found.to_toml().to_string(), accepts };
        self.note(Some(InputError::new(found.place.clone(), fault)));
    }

    /// Keeps the first fault, except that an unknown key explains a missing one: it is often the
    /// same key, misspelt or under the wrong table.
    fn note(&mut self, fault: Option<InputError>) {
        let kinds =
            (self.fault.as_ref().map(|old| &*old.fault), fault.as_ref().map(|new| &*new.fault));
        if let (None, _) | (Some(Fault::MissingKey { .. }), Some(Fault::UnknownKey { .. })) = kinds
        {
            self.fault = fault;
        }
    }

    fn refuse_unasked(&mut self, explain: impl Fn(&str) -> Option<String>) {
        let unasked =
            self.table.entries().iter().find(|(key, _)| !self.asked.contains(&key.as_str()));
        let Some((key, setting)) = unasked else { return };
        let hint = explain(key)
            .or_else(|| {
                nearest(key, self.asked.iter().copied())
                    .map(|name| format!("did you mean `{name}`?"))
            })
            .unwrap_or_else(|| format!("the keys here are {}", self.asked.join(", ")));
        let fault = Fault::UnknownKey { key: format!("{}{key}", self.prefix), hint };
        self.note(Some(InputError::new(setting.place.clone(), fault)));
    }
}
