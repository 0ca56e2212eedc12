//! `study.json`: which runs a study has.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Summary;

/// The contents of `study.json`: every run of a study, whether it has run yet or not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StudyIndex {
    /// The version of the result files' format.
    pub format: u32,
    /// The name of its scenario.
    pub name: String,
    /// Its runs.
    pub runs: Vec<StudyEntry>,
}

impl StudyIndex {
    /// Its name in a study's folder.
    pub const NAME: &str = "study.json";
}

/// Which run of a study this is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StudyEntry {
    /// Its folder, inside the study's.
    pub folder: String,
    /// The keys that vary over the study, and their values here.
    pub varied: IndexMap<String, String>,
}

/// A run of a study that has ended.
#[derive(Debug, Clone)]
pub struct StudyRun {
    /// Which one it is.
    pub entry: StudyEntry,
    /// How it went.
    pub summary: Summary,
}
