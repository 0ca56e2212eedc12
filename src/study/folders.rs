//! Gives each run of a study its folder: the one that it had before, if the study is resumed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path};

use super::{Case, Study, label};
use crate::input::InputError;
use crate::report::{StudyEntry, StudyIndex, Summary, read_json};
use crate::run::{Manifest, cores};
use crate::scenario::Varied;

/// The most characters of a run's values in its folder's name.
const NAME_LENGTH: usize = 48;

/// A run's place in the study, and its summary if it has nothing left to do.
pub(super) type Placed = (StudyEntry, Option<Summary>);

/// `007-ring-2`: a number, then the plain letters and digits of the varied values.
fn folder_name(number: usize, varied: &Varied) -> String {
    let words = varied
        .values()
        .flat_map(|value| value.split(|c: char| !c.is_ascii_alphanumeric() && c != '.'));
    let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    format!("{number:03}-{}", &text[..text.len().min(NAME_LENGTH)])
        .trim_end_matches(['-', '.'])
        .into()
}

/// Whether a path is one plain name, which cannot lead out of the study's folder.
fn is_plain_name(path: &str) -> bool {
    let mut components = Path::new(path).components();
    matches!((components.next(), components.next()), (Some(Component::Normal(_)), None))
}

/// The same values, whatever the order of their keys.
fn sorted(varied: &Varied) -> BTreeMap<&String, &String> {
    varied.iter().collect()
}

impl Study {
    /// Matches the runs with those already in `folder`. It refuses if any of those has changed or
    /// has left the study, and it changes no file.
    pub(super) fn place(&self, folder: &Path) -> Result<Vec<Placed>, InputError> {
        let index_path = folder.join(StudyIndex::NAME);
        let earlier = read_json::<StudyIndex>(&index_path)?.map_or_default(|index| index.runs);
        let by_values: HashMap<_, _> =
            self.cases.iter().enumerate().map(|(at, case)| (sorted(&case.varied), at)).collect();
        let mut placed: Vec<Option<Placed>> = vec![None; self.cases.len()];
        for entry in &earlier {
            if !is_plain_name(&entry.folder) {
                let message = format!("`{}` is not a run's folder", entry.folder);
                return Err(InputError::in_file(&index_path, message));
            }
            let mut candidates = match by_values.get(&sorted(&entry.varied)) {
                Some(&at) => vec![at],
                None => self.cases_with(&entry.varied),
            };
            candidates.retain(|&at| placed[at].is_none());
            let (at, summary) = self.first_match(&candidates, entry, folder)?;
            let varied = self.cases[at].varied.clone();
            placed[at] = Some((StudyEntry { folder: entry.folder.clone(), varied }, summary));
        }
        let mut number = earlier.len();
        let mut add = |Case { varied, .. }: &Case| {
            number += 1;
            (StudyEntry { folder: folder_name(number, varied), varied: varied.clone() }, None)
        };
        let all = placed.into_iter().zip(&self.cases);
        Ok(all.map(|(known, case)| known.unwrap_or_else(|| add(case))).collect())
    }

    /// The cases that have all these values. A key that is newly swept makes several of one run.
    fn cases_with(&self, values: &Varied) -> Vec<usize> {
        let has_all =
            |case: &Case| values.iter().all(|(key, value)| case.varied.get(key) == Some(value));
        (0..self.cases.len()).filter(|&at| has_all(&self.cases[at])).collect()
    }

    /// The first of the `candidates` that has the settings of the earlier run `entry`, or else why
    /// the last has not.
    fn first_match(
        &self,
        candidates: &[usize],
        entry: &StudyEntry,
        study: &Path,
    ) -> Result<(usize, Option<Summary>), InputError> {
        let message = format!(
            "its run {} ({}) is no longer in the scenario; `--resume` can add runs but not drop them",
            entry.folder,
            label(&entry.varied)
        );
        let mut refusal = InputError::in_file(study, message);
        for &at in candidates {
            match self.match_run(&self.cases[at], &study.join(&entry.folder)) {
                Ok(summary) => return Ok((at, summary)),
                Err(error) => refusal = error,
            }
        }
        Err(refusal)
    }

    fn match_run(&self, case: &Case, folder: &Path) -> Result<Option<Summary>, InputError> {
        let Some(manifest) = Manifest::read(folder)? else { return Ok(None) };
        let mut plan = self.plan(case, cores())?;
        manifest.admit(&mut plan, folder)?;
        manifest.outcome(&plan, folder)
    }
}
