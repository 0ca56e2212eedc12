//! `[sweep]` and `[[variant]]`: one draft into many.

use indexmap::{IndexMap, IndexSet};

use super::Draft;
use crate::input::{Body, InputError, Setting};

const MAX_RUNS: u64 = 100_000;

/// The keys that vary over a study, and their values in one run.
pub type Varied = IndexMap<String, String>;

type Axes<'a> = IndexMap<String, &'a [Setting]>;

/// A value as it labels a run: in TOML, but without the quotes of a string.
fn text_of(value: &Setting) -> String {
    match value.to_toml() {
        toml::Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Whether setting `outer` replaces `inner`.
fn covers(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Draft {
    /// Every variant crossed with every combination of the sweep; just this draft if it has neither.
    /// A variant's own `sweep` replaces the scenario's.
    ///
    /// Later layers win: the scenario, the variant, the sweep, then the command line, except that a
    /// key is still swept inside a table that the command line sets.
    pub fn expand(&self) -> Result<Vec<(Varied, Self)>, InputError> {
        self.combinations().map_err(|error| self.locate(error))
    }

    fn combinations(&self) -> Result<Vec<(Varied, Self)>, InputError> {
        let mut base = self.clone();
        let variants = base.tree.remove("variant");
        base.overrides.retain(|(key, _)| !covers("variant", key));
        let variants = match &variants {
            Some(variants) => base.variants(variants)?,
            None => vec![(Varied::new(), base)],
        };
        let mut runs = Vec::new();
        for (varied, draft) in variants {
            runs.extend(draft.swept(varied, runs.len() as u64)?);
        }
        // Variants may sweep different keys; one that a run does not vary is left empty.
        let keys: IndexSet<_> = runs.iter().flat_map(|run| run.0.keys().cloned()).collect();
        for (varied, _) in &mut runs {
            let value = |key: &String| (key.clone(), varied.get(key).cloned().unwrap_or_default());
            *varied = keys.iter().map(value).collect();
        }
        Ok(runs)
    }

    /// Every combination of its sweep, which follow `earlier` runs.
    fn swept(self, varied: Varied, earlier: u64) -> Result<Vec<(Varied, Self)>, InputError> {
        let mut base = self;
        base.overrides.retain(|(key, _)| !covers("sweep", key));
        let place = base.tree.place_of("sweep").clone();
        let (sweep, mut axes) = (base.tree.remove("sweep"), Axes::new());
        sweep.iter().try_for_each(|sweep| collect_axes("sweep", sweep, &mut axes))?;
        axes.retain(|axis, _| !base.overrides.iter().any(|(key, _)| key == axis));
        let count =
            axes.values().fold(1, |count: u64, values| count.saturating_mul(values.len() as u64));
        InputError::check_limit(
            &place,
            "the number of runs",
            count.saturating_add(earlier),
            MAX_RUNS,
        )?;
        let mut runs = vec![(varied, base.clone())];

        // Whole tables first, so that a key inside one is not overwritten.
        let all: Vec<_> = axes.keys().cloned().collect();
        axes.sort_by_cached_key(|axis, _| all.iter().filter(|outer| covers(outer, axis)).count());
        for (axis, values) in &axes {
            let with = |(varied, draft): &(Varied, Self), value: &Setting| {
                let (mut varied, mut draft) = (varied.clone(), draft.clone());
                varied.insert(axis.clone(), text_of(value));
                draft.tree.set(axis, value.clone());
                (varied, draft)
            };
            runs = runs
                .iter()
                .flat_map(|run| values.iter().map(move |value| with(run, value)))
                .collect();
        }
        // A key set on the command line outlasts a swept table around it.
        base.overrides.retain(|(key, _)| axes.keys().any(|axis| covers(axis, key)));
        runs.iter_mut().for_each(|(_, draft)| base.override_in(draft));
        Ok(runs)
    }

    fn override_in(&self, draft: &mut Self) {
        self.overrides.iter().for_each(|(key, value)| draft.tree.set(key, value.clone()));
    }

    fn variants(&self, variants: &Setting) -> Result<Vec<(Varied, Self)>, InputError> {
        let refuse =
            |at: &Setting, key: &str, reason: &str| InputError::key(key, reason).at(&at.place);
        let Body::List(list) = &variants.body else {
            return Err(refuse(variants, "variant", "must be written [[variant]], once for each"));
        };
        let mut runs = IndexMap::new();
        for variant in list {
            let name = variant.entry("name").map(text_of).filter(|name| !name.trim().is_empty());
            let name = name.ok_or_else(|| {
                refuse(variant, "variant.name", "is missing; it labels the variant")
            })?;
            let mut draft = self.clone();
            for (key, value) in variant.entries().iter().filter(|(key, _)| key != "name") {
                check_key(key, value)?;
                draft.tree.set(key, value.clone());
            }
            self.override_in(&mut draft);
            if runs.insert(name.clone(), draft).is_some() {
                return Err(refuse(variant, "variant.name", &format!("is \"{name}\" twice")));
            }
        }
        if runs.is_empty() {
            return Ok(vec![(Varied::new(), self.clone())]);
        }
        Ok(runs
            .into_iter()
            .map(|(name, draft)| ([("variant".into(), name)].into(), draft))
            .collect())
    }
}

fn check_key(key: &str, value: &Setting) -> Result<(), InputError> {
    if Setting::is_key(key) {
        Ok(())
    } else {
        Err(InputError::key(key, "is not a scenario key").at(&value.place))
    }
}

/// Finds the lists under `sweep`. A key may be dotted inside quotes or outside them.
fn collect_axes<'a>(
    path: &str,
    setting: &'a Setting,
    axes: &mut Axes<'a>,
) -> Result<(), InputError> {
    let refuse = |reason: String| Err(InputError::key(path, reason).at(&setting.place));
    match (&setting.body, path.strip_prefix("sweep.")) {
        (Body::Table(entries), _) => entries
            .iter()
            .try_for_each(|(key, inner)| collect_axes(&format!("{path}.{key}"), inner, axes)),
        (Body::List(values), Some(axis)) if !values.is_empty() => {
            check_key(axis, setting)?;
            let mut seen = IndexSet::new();
            if let Some(twice) = values.iter().map(text_of).find(|text| !seen.insert(text.clone()))
            {
                return refuse(format!("lists {twice} twice"));
            }
            axes.insert(axis.into(), values);
            Ok(())
        }
        (_, Some(_)) => refuse("takes a list of values, as in [1, 2, 3]".into()),
        (_, None) => refuse("takes a table of keys, each with a list of values".into()),
    }
}
