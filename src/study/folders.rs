//! Gives each run of a study its folder: the one that it had before, if the study is resumed.

use std::collections::HashMap;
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

impl Study {
    /// Matches the runs with those already in `folder`. It refuses if any of those has changed or
    /// has left the study, and it changes no file.
    pub(super) fn place(&self, folder: &Path) -> Result<Vec<Placed>, InputError> {
        let index_path = folder.join(StudyIndex::NAME);
        let earlier = read_json::<StudyIndex>(&index_path)?.map_or(Vec::new(), |index| index.runs);
        let sorted =
            |varied: &Varied| varied.clone().sorted_by(|a, _, b, _| a.cmp(b)).collect::<Vec<_>>();
        let by_values: HashMap<_, _> =
            self.cases.iter().enumerate().map(|(at, case)| (sorted(&case.varied), at)).collect();
        let mut placed: Vec<Option<Placed>> = vec![None; self.cases.len()];
        for entry in &earlier {
            if !matches!(
                Path::new(&entry.folder).components().collect::<Vec<_>>()[..],
                [Component::Normal(_)]
            ) {
                return Err(InputError::in_file(
                    &index_path,
                    format!("`{}` is not a run's folder", entry.folder),
                ));
            }
            // A key that is newly swept makes several runs of one; the one with its settings keeps it.
            let includes = |at: &usize| {
                entry
                    .varied
                    .iter()
                    .all(|(key, value)| self.cases[*at].varied.get(key) == Some(value))
            };
            let candidates: Vec<usize> = match by_values.get(&sorted(&entry.varied)) {
                Some(&at) => vec![at],
                None => (0..self.cases.len()).filter(includes).collect(),
            };
            let message = format!(
                "its run {} ({}) is no longer in the scenario; `--resume` can add runs but not drop them",
                entry.folder,
                label(&entry.varied)
            );
            let mut outcome = Err(InputError::in_file(folder, message));
            for at in candidates.into_iter().filter(|&at| placed[at].is_none()) {
                outcome = self
                    .match_run(&self.cases[at], &folder.join(&entry.folder))
                    .map(|summary| (at, summary));
                if outcome.is_ok() {
                    break;
                }
            }
            let (at, summary) = outcome?;
            let varied = self.cases[at].varied.clone();
            placed[at] = Some((StudyEntry { folder: entry.folder.clone(), varied }, summary));
        }
        let mut number = earlier.len();
        let mut add = |case: &Case| {
            number += 1;
            (
                StudyEntry {
                    folder: folder_name(number, &case.varied),
                    varied: case.varied.clone(),
                },
                None,
            )
        };
        Ok(placed
            .into_iter()
            .zip(&self.cases)
            .map(|(known, case)| known.unwrap_or_else(|| add(case)))
            .collect())
    }

    fn match_run(&self, case: &Case, folder: &Path) -> Result<Option<Summary>, InputError> {
        let Some(manifest) = Manifest::read(folder)? else { return Ok(None) };
        let mut plan = self.plan(case, cores())?;
        manifest.admit(&mut plan, folder)?;
        manifest.outcome(&plan, folder)
    }
}
