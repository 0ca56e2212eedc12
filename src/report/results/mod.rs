//! Runs read back from their folders, and grouped over seeds.

mod curve;
mod settings;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::statistics::Estimate;
use super::{Status, StudyIndex, Summary, format, read_json};
use crate::input::InputError;

pub(super) use curve::{Curve, Envelope};
pub(super) use settings::label;
use settings::{Settings, is_seed};

/// The measures that judge a run without a target, the most telling first.
const MAIN_MEASURES: [&str; 5] =
    ["attacked_accuracy", "energy_distance", "excess_risk", "grad_phi_sq", "objective"];

/// A run that has ended.
#[derive(Debug)]
pub(super) struct Run {
    pub folder: PathBuf,
    pub summary: Summary,
    /// Its settings by dotted key, with step sizes as they were asked for.
    pub settings: Settings,
    /// What sets it apart from the others, seeds included.
    varied: Settings,
}

impl Run {
    fn read(folder: PathBuf, varied: Settings) -> Result<Option<Self>, InputError> {
        let Some(summary) = read_json(&folder.join(Summary::NAME))? else { return Ok(None) };
        Ok(Some(Self { settings: settings::read(&folder)?, folder, summary, varied }))
    }

    fn target(&self) -> String {
        format::target(&self.summary.target)
    }

    /// Its varied values, seeds included.
    pub fn name(&self) -> String {
        label(&self.varied)
    }
}

/// Runs that differ only in their seeds.
#[derive(Debug)]
pub(super) struct Group {
    /// What sets it apart. Every group has the same keys.
    pub labels: Settings,
    /// At least one.
    pub runs: Vec<Run>,
}

impl Group {
    /// Its labels in a line; empty if it has none.
    pub fn name(&self) -> String {
        label(&self.labels)
    }

    /// Its target in words; empty without one.
    pub fn target(&self) -> String {
        self.runs[0].target()
    }

    /// How many of its runs ended in one of these ways.
    pub fn count(&self, statuses: &[Status]) -> usize {
        self.runs.iter().filter(|run| statuses.contains(&run.summary.status)).count()
    }

    /// Whether all its runs ended in one of these ways.
    pub fn all(&self, statuses: &[Status]) -> bool {
        self.count(statuses) == self.runs.len()
    }

    /// The mean over all seeds. If one has no value there is none, as the rest would flatter it.
    pub fn mean(&self, of: impl Fn(&Summary) -> Option<f64>) -> Option<Estimate> {
        Estimate::mean(&self.runs.iter().map(|run| of(&run.summary)).collect::<Option<Vec<_>>>()?)
    }

    /// The mean of a column in the last row, unless a run diverged or failed.
    pub fn last(&self, column: &str) -> Option<Estimate> {
        let is_sound = self.count(&[Status::Diverged, Status::Failed]) == 0;
        self.mean(|summary| summary.last.get(column).filter(|_| is_sound))
    }
}

/// The runs in some folders. It needs none of the files that their scenarios named.
#[derive(Debug)]
pub struct Results {
    pub(super) title: String,
    /// At least one, in the order of the study.
    pub(super) groups: Vec<Group>,
    /// The runs of studies that have no results yet.
    pub(super) pending: usize,
}

impl Results {
    /// Reads any mix of runs' and studies' folders. A run that is named twice counts once.
    pub fn read(folders: &[impl AsRef<Path>]) -> Result<Self, InputError> {
        let (mut runs, mut titles, mut pending) = (Vec::new(), IndexSet::new(), 0);
        for folder in folders.iter().map(AsRef::as_ref) {
            let whole =
                folder.canonicalize().map_err(|cause| InputError::unreadable(folder, cause))?;
            let before = runs.len();
            if let Some(index) = read_json::<StudyIndex>(&folder.join(StudyIndex::NAME))? {
                titles.insert(index.name);
                for entry in index.runs {
                    let run = Run::read(folder.join(entry.folder), entry.varied)?;
                    pending += usize::from(run.is_none());
                    runs.extend(run);
                }
            } else {
                titles.insert(whole.file_name().unwrap_or_default().to_string_lossy().into());
                runs.extend(Run::read(folder.into(), Settings::new())?);
            }
            if runs.len() == before {
                let message = "no run has ended here; name a folder that holds summary.json or \
                               study.json, or continue the run with `--resume`";
                return Err(InputError::in_file(folder, message));
            }
        }
        if runs.is_empty() {
            return Err(InputError::on_command_line("a report needs at least one folder"));
        }
        if folders.len() > 1 {
            let mut seen = HashSet::new();
            runs.retain(|run| seen.insert(run.folder.canonicalize().unwrap_or(run.folder.clone())));
            settings::label_by_differences(&mut runs);
        }
        // Two orders of one target's conditions are one target.
        let mut targets: Vec<IndexMap<String, f64>> = Vec::new();
        for target in runs.iter_mut().map(|run| &mut run.summary.target) {
            match targets.iter().find(|known| **known == *target) {
                Some(known) => target.clone_from(known),
                None => targets.push(target.clone()),
            }
        }
        let mut groups = IndexMap::new();
        for run in runs {
            let mut labels = run.varied.clone();
            labels.retain(|key, _| !is_seed(key));
            let key = (labels.values().cloned().collect::<Vec<_>>(), run.target());
            groups.entry(key).or_insert(Group { labels, runs: Vec::new() }).runs.push(run);
        }
        let title = match titles.len() {
            ..=4 => Vec::from_iter(titles).join(", "),
            count => format!("{count} folders"),
        };
        Ok(Self { title, groups: groups.into_values().collect(), pending })
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &Run> {
        self.groups.iter().flat_map(|group| &group.runs)
    }

    /// The groups that share each target.
    pub(super) fn by_target(&self) -> IndexMap<String, Vec<&Group>> {
        let mut blocks = IndexMap::<_, Vec<_>>::new();
        self.groups.iter().for_each(|group| blocks.entry(group.target()).or_default().push(group));
        blocks
    }

    /// The run, if there is one and nothing to set it against.
    pub(super) fn only(&self) -> Option<&Run> {
        self.runs().next().filter(|run| run.varied.is_empty() && self.runs().nth(1).is_none())
    }

    /// The caution of the run whose threads most outnumbered its cores.
    pub(super) fn crowding(&self) -> Option<String> {
        let crowded = self.runs().map(|run| &run.summary).filter(|of| of.crowding().is_some());
        crowded.max_by_key(|summary| summary.threads)?.crowding()
    }
}

/// The measures that any of the groups has.
pub(super) fn measures<'a>(groups: &[&'a Group]) -> IndexSet<&'a str> {
    groups.iter().flat_map(|group| &group.runs).flat_map(|run| run.summary.measures()).collect()
}

/// The measure that judges these groups: one of a target, or else the one that most of them have.
pub(super) fn main_measure<'a>(groups: &[&'a Group]) -> Option<&'a str> {
    let targets = groups.iter().flat_map(|group| group.runs[0].summary.target.keys());
    let all = measures(groups);
    let usual = MAIN_MEASURES.into_iter().filter(|column| all.contains(column));
    let candidates = usual.chain(all.iter().copied());
    let lacking =
        |column: &&str| groups.iter().filter(|group| group.last(column).is_none()).count();
    targets.map(String::as_str).next().or_else(|| candidates.min_by_key(lacking))
}
