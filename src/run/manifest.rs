//! `run.json`: what a run was started with, so that only the same run can continue it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{FileCache, Plan, secrecy};
use crate::input::InputError;
use crate::input::form::Number;
use crate::report::{
    FORMAT, NOT_PRIVATE, OutputError, Status, Summary, Tuning, read_json, write_json,
};
use crate::scenario::{Scenario, StepSize};

/// The keys that may differ when a run is resumed. None changes an iterate.
const FREE_KEYS: [&str; 4] = ["rounds", "engine", "workers", "output"];

/// Settings by dotted key, with checksums in place of paths.
pub(super) type Identity = BTreeMap<String, String>;

/// The contents of `run.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    not_private: Option<String>,
    /// The settings as they were asked for.
    settings: Identity,
    /// The numbers that `tune` and `auto` came to, which `scenario.toml` has in their place.
    steps: BTreeMap<String, f64>,
    rounds: u64,
    every: u64,
    tuning: Option<Tuning>,
}

pub(super) fn identity(scenario: &Scenario, cache: &FileCache) -> Result<Identity, InputError> {
    fn flatten(key: String, value: &toml::Value, identity: &mut Identity) {
        match value.as_table() {
            Some(table) => table
                .iter()
                .for_each(|(inner, value)| flatten(format!("{key}.{inner}"), value, identity)),
            None => drop(identity.insert(key, value.to_string())),
        }
    }
    let mut identity = Identity::new();
    for (key, value) in
        scenario.resolved.iter().filter(|(key, _)| !FREE_KEYS.contains(&key.as_str()))
    {
        flatten(key.clone(), value, &mut identity);
    }
    for (key, path) in &scenario.files {
        identity.insert(key.clone(), cache.checksum(path)?);
    }
    // Files that no key names, such as the labels beside a file of images.
    let unnamed = (scenario.data.iter().flat_map(|data| data.source.files()))
        .filter(|path| !scenario.files.iter().any(|(_, named)| named == path));
    for path in unnamed {
        identity.insert(
            format!("data.{}", path.file_name().unwrap_or_default().display()),
            cache.checksum(path)?,
        );
    }
    secrecy::pin(scenario, cache, &mut identity)?;
    Ok(identity)
}

impl Manifest {
    /// Its name in a run's folder.
    pub const NAME: &str = crate::report::MANIFEST;

    /// Reads the one in `folder`, if a run has begun there.
    pub fn read(folder: &Path) -> Result<Option<Self>, InputError> {
        read_json(&folder.join(Self::NAME))
    }

    /// Notes in `folder` that `plan` has begun there. `eta_y` is the agents' own, if they agree on it.
    pub fn write(plan: &Plan, eta_y: Option<f64>, folder: &Path) -> Result<(), OutputError> {
        let Scenario { rounds, measure, algorithm, .. } = &plan.scenario;
        let steps = [
            ("algorithm.eta_x", algorithm.eta_x.fixed()),
            ("algorithm.eta_y", algorithm.eta_y.fixed().or(eta_y)),
        ];
        let manifest = Self {
            format: FORMAT,
            not_private: plan.scenario.is_private().then(|| NOT_PRIVATE.into()),
            settings: plan.identity.clone(),
            steps: steps.into_iter().filter_map(|(key, eta)| Some((key.into(), eta?))).collect(),
            rounds: *rounds,
            every: measure.every,
            tuning: plan.tuning.clone(),
        };
        write_json(&folder.join(Self::NAME), &manifest)
    }

    /// Refuses a plan that is not this run's. One that is takes over its `every` and its tuning.
    pub fn admit(&self, plan: &mut Plan, folder: &Path) -> Result<(), InputError> {
        let keeps_every = !plan.scenario.draft.has("measure.every");
        let differs = |key: &&String| {
            let now = plan.identity.get(*key);
            let is_settled = self
                .steps
                .get(*key)
                .is_some_and(|&eta| now == Some(&toml::Value::from(eta).to_string()));
            now != self.settings.get(*key)
                && !is_settled
                && !(keeps_every && *key == "measure.every")
        };
        let is_platform = |key: &&String| secrecy::PLATFORM_KEYS.contains(&key.as_str());
        let changed = plan.identity.keys().chain(self.settings.keys()).filter(differs);
        if let Some(key) = changed.min_by_key(is_platform) {
            if is_platform(&key) {
                let message = format!(
                    "this private run began with another {key}, which might not replay the same bits"
                );
                return Err(InputError::in_file(folder, message));
            }
            let show =
                |identity: &Identity| identity.get(key).map_or("left out".into(), String::clone);
            let (now, then, folder) =
                (show(&plan.identity), show(&self.settings), folder.display());
            let reason = match plan.scenario.files.iter().find(|(named, _)| named == key) {
                Some((_, path)) => format!(
                    "names {}, which has changed since the run in {folder} began",
                    path.display()
                ),
                None => format!("is {now}, but was {then} when the run in {folder} began"),
            };
            let rounds = if self.not_private.is_some() { "" } else { "rounds, " };
            let reason = format!(
                "{reason}; `--resume` can change only {rounds}engine, workers and [output]"
            );
            return Err(plan.scenario.draft.locate(InputError::key(key, reason)));
        }
        plan.identity = self.settings.clone();
        plan.scenario.settle_every(self.every as usize);
        self.tuning.iter().for_each(|tuning| plan.adopt(tuning.clone()));
        Ok(())
    }

    /// The summary in `folder`, if that run has come to its end and `plan` asks for no more.
    pub fn outcome(&self, plan: &Plan, folder: &Path) -> Result<Option<Summary>, InputError> {
        let has_ended =
            |summary: &Summary| !matches!(summary.status, Status::Interrupted | Status::Failed);
        Ok(read_json(&folder.join(Summary::NAME))?
            .filter(has_ended)
            .filter(|_| self.rounds == plan.scenario.rounds))
    }
}

impl Plan {
    /// What beside its settings must be the same wherever it runs: the version and the files, and
    /// under a guarantee the build and the CPU.
    pub(super) fn fingerprints(&self) -> Identity {
        let is_fingerprint = |(key, value): &(String, String)| {
            value.starts_with("sha256:") || secrecy::PLATFORM_KEYS.contains(&key.as_str())
        };
        let version = ("version".into(), crate::VERSION.into());
        self.identity.clone().into_iter().filter(is_fingerprint).chain([version]).collect()
    }

    /// Takes the step sizes that tuning chose.
    pub fn adopt(&mut self, tuning: Tuning) {
        if let Some(eta) = tuning.eta_x {
            self.scenario.algorithm.eta_x = StepSize::Fixed(eta);
            self.scenario.settle("algorithm.eta_x", Number::Any, &eta);
        }
        if let Some(eta) = tuning.eta_y {
            self.scenario.algorithm.eta_y = StepSize::Fixed(eta);
            self.scenario.settle("algorithm.eta_y", Number::Any, &eta);
        }
        self.tuning = Some(tuning);
    }
}
