//! A scenario as written, which overrides can still change.

use std::path::Path;

use super::{Registry, SHIPPED, Scenario};
use crate::engine::EngineKind;
use crate::input::form::Form;
use crate::input::text::read_text;
use crate::input::{Fault, InputError, Keys, Place, Setting, nearest};

/// A scenario's keys, not yet checked.
#[derive(Debug, Clone)]
pub struct Draft {
    /// The name of its file, without the extension.
    pub name: String,
    pub(super) tree: Setting,
    /// What [`set`](Self::set) has put into the tree. It also wins over sweeps and variants.
    pub(super) overrides: Vec<(String, Setting)>,
}

impl Draft {
    /// A draft of these keys.
    pub fn new(name: String, tree: Setting) -> Self {
        Self { name, tree, overrides: Vec::new() }
    }

    /// Reads a scenario file or, if there is none of that name, a shipped scenario.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        if path.exists() && !path.is_dir() {
            return Self::parse(&read_text(path)?, path);
        }
        let typed = path.to_string_lossy();
        if let Some(shipped) =
            SHIPPED.iter().find(|shipped| typed.eq_ignore_ascii_case(shipped.name))
        {
            return Self::parse(shipped.text, shipped.name.as_ref());
        }
        let names: Vec<_> = SHIPPED.iter().map(|shipped| shipped.name).collect();
        let hint = match nearest(&typed, names.iter().copied()) {
            Some(name) => format!("did you mean {name}?"),
            None => format!("the shipped ones are {}", names.join(", ")),
        };
        Err(InputError::in_file(path, format!("no such scenario file or shipped scenario; {hint}")))
    }

    /// Parses a scenario. Paths in it are relative to `path`, which errors also name.
    pub fn parse(text: &str, path: &Path) -> Result<Self, InputError> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Self::new(name, Setting::parse(text, path)?))
    }

    /// Applies `KEY=VALUE`: a dotted key, and a TOML value or a bare word.
    pub fn set(&mut self, assignment: &str) -> Result<(), InputError> {
        let split = assignment
            .split_once('=')
            .map(|(key, value)| (key.replace(['"', '\'', ' '], ""), value));
        let (key, value) = split.filter(|(key, _)| Setting::is_key(key)).ok_or_else(|| {
            InputError::on_command_line(format!(
                "`{assignment}` is not KEY=VALUE, as in algorithm.eta_x=0.05"
            ))
        })?;
        let value = Setting::typed(value);
        self.tree.set(&key, value.clone());
        self.overrides.push((key, value));
        Ok(())
    }

    /// Whether the user gave this dotted key.
    pub fn has(&self, key: &str) -> bool {
        self.tree.get(key).is_some()
    }

    /// Whether any of its runs names this engine.
    pub(crate) fn asks_for(&self, engine: EngineKind) -> bool {
        let named = |draft: &Self| EngineKind::NAMES.parse(draft.tree.get("engine")?)?;
        self.expand().iter().flatten().any(|(_, draft)| named(draft) == Some(engine))
    }

    /// Checks every key. A draft with a sweep or variants must be [expanded](Self::expand) first.
    pub fn resolve(&self, registry: &Registry) -> Result<Scenario, InputError> {
        let (scenario, found) =
            Keys::read(&self.tree, |keys| Scenario::read(keys, self, registry))?;
        let scenario = scenario.expect("a kind is missing only after a fault");
        Ok(Scenario { resolved: found.settings, files: found.files, ..scenario })
    }

    /// Adds the file and line to an error that names only a key.
    pub fn locate(&self, mut error: InputError) -> InputError {
        if error.place == Place::Unknown {
            error.place = match &*error.fault {
                Fault::Refused { key, .. } => self.tree.place_of(key).clone(),
                _ => self.tree.place.clone(),
            };
        }
        error
    }
}
