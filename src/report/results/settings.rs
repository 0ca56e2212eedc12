//! A run's settings, and labels from those in which runs differ.

use std::collections::HashSet;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::Run;
use crate::input::InputError;
use crate::input::text::read_text;
use crate::report::{MANIFEST, SCENARIO, read_json};

/// Values as text, by dotted key.
pub type Settings = IndexMap<String, String>;

/// The keys and tables that label runs only where nothing else tells them apart.
const MINOR: [&str; 5] = ["rounds", "engine", "workers", "measure", "checksum"];

/// What `run.json` knows and `scenario.toml` does not.
#[derive(Default, Deserialize)]
struct Asked {
    /// With `"tune"` and `"auto"` for step sizes, and checksums for paths.
    settings: Settings,
    steps: IndexMap<String, f64>,
}

pub fn is_seed(key: &str) -> bool {
    key == "seed" || key.ends_with(".seed")
}

/// `ring, agents = 8`. A key goes by its last part, unless another shares that.
pub fn label(settings: &Settings) -> String {
    let last = |key: &str| key.rsplit('.').next().unwrap_or_default().to_string();
    let part = |(key, value): (&String, &String)| match last(key) {
        name if ["variant", "topology", "kind", "folder"].contains(&&*name) => value.clone(),
        name if settings.keys().filter(|key| last(key) == name).count() > 1 => {
            format!("{key} = {value}")
        }
        name => format!("{name} = {value}"),
    };
    settings.iter().filter(|(_, value)| !value.is_empty()).map(part).collect::<Vec<_>>().join(", ")
}

/// A step size found for one seed would set that seed apart, so steps are given as they were asked for.
pub(super) fn read(folder: &Path) -> Result<Settings, InputError> {
    let path = folder.join(SCENARIO);
    let table: toml::Table = read_text(&path)?
        .parse()
        .map_err(|cause: toml::de::Error| InputError::damaged(&path, cause.message()))?;
    let asked: Asked = read_json(&folder.join(MANIFEST))?.unwrap_or_default();
    let (mut settings, mut stack) = (Settings::new(), Vec::from_iter(table.into_iter().rev()));
    while let Some((key, value)) = stack.pop() {
        if let toml::Value::Table(inner) = value {
            stack.extend(
                inner.into_iter().rev().map(|(name, value)| (format!("{key}.{name}"), value)),
            );
            continue;
        }
        let text = match &value {
            toml::Value::String(text) => text.clone(),
            toml::Value::Float(real) => format!("{real:?}"),
            other => other.to_string(),
        };
        match asked.settings.get(&key).filter(|asked| **asked != value.to_string()) {
            Some(step) if asked.steps.contains_key(&key) => {
                settings.insert(key, step.trim_matches('"').into());
            }
            Some(checksum) => {
                settings
                    .extend([(key.clone(), text), (format!("checksum.{key}"), checksum.clone())]);
            }
            None => drop(settings.insert(key, text)),
        }
    }
    settings.retain(|key, _| !key.starts_with("output."));
    Ok(settings)
}

/// Labels runs from several folders.
pub(super) fn label_by_differences(runs: &mut [Run]) {
    let value = |run: &Run, key: &str| match key {
        "variant" => run.varied.get(key).cloned(),
        "folder" => Some(run.folder.to_string_lossy().into()),
        // The study's folder, which its seeds share.
        "study.folder" => (run.folder.parent().filter(|_| !run.varied.is_empty()))
            .map(|study| study.to_string_lossy().into()),
        _ => run.settings.get(key).cloned(),
    };
    let kinds = |keys: &[&str]| {
        let values = |run| keys.iter().map(|key| value(run, key)).collect::<Vec<_>>();
        runs.iter().map(values).collect::<HashSet<_>>().len()
    };
    let all: IndexSet<&str> =
        runs.iter().flat_map(|run| run.settings.keys()).map(|key| &**key).collect();
    let differing = ["variant"].into_iter().chain(all).filter(|key| kinds(&[key]) > 1);
    let (seeds, others): (Vec<_>, Vec<_>) = differing.partition(|key| is_seed(key));
    // A key that only some runs have usually follows from a kind that already labels them.
    let (mut keys, minor): (Vec<_>, Vec<_>) = others.into_iter().partition(|key| {
        let is_minor = key.split('.').next().is_some_and(|table| MINOR.contains(&table));
        *key == "variant" || (!is_minor && runs.iter().all(|run| value(run, key).is_some()))
    });
    let mut add_if_telling = |key, beside: &[&str]| {
        if kinds(&[&keys, beside, &[key]].concat()) > kinds(&[&keys, beside].concat()) {
            keys.push(key);
        }
    };
    minor.into_iter().for_each(|key| add_if_telling(key, &[]));
    // Repeats of one seed are not independent, and would narrow the intervals.
    ["study.folder", "folder"].into_iter().for_each(|key| add_if_telling(key, &seeds));
    let labels = |run| -> Settings {
        let keys = keys.iter().chain(&seeds);
        keys.map(|&key| (key.into(), value(run, key).unwrap_or_default())).collect()
    };
    let labels: Vec<_> = runs.iter().map(labels).collect();
    runs.iter_mut().zip(labels).for_each(|(run, labels)| run.varied = labels);
}
