//! Labels as files spell them, and the classes that they stand for.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use super::MAX_CLASSES;
use crate::input::{Fault, InputError, Place, memory, table, text};

/// A record's label. Numbers sort by value, before all text.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Label {
    /// Finite, and never −0.
    Number(f64),
    Text(String),
}

impl Label {
    pub fn number(value: f64) -> Self {
        Self::Number(value + 0.0)
    }

    pub fn parse(cell: &str) -> Self {
        table::finite(cell).map_or_else(|| Self::Text(text::name(cell).into()), Self::number)
    }
}

impl Eq for Label {}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Number(_), Self::Text(_)) => Ordering::Less,
            (Self::Text(_), Self::Number(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// The labels of one file.
#[derive(Debug)]
pub(super) struct Labels {
    path: PathBuf,
    /// Each distinct label, with the number that stands for it and its first line.
    distinct: BTreeMap<Label, (u32, Option<usize>)>,
    /// The numbers of the usual labels, −1, 0, 1, ..., which are found here without a search.
    usual: [Option<u32>; 32],
    of_records: Vec<u32>,
}

impl Labels {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.into(),
            distinct: BTreeMap::new(),
            usual: [None; 32],
            of_records: Vec::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_empty(&self) -> bool {
        self.of_records.is_empty()
    }

    /// Whether so few records share a label that it looks like a measurement.
    pub fn are_scattered(&self) -> bool {
        self.distinct.len() > 20 && self.distinct.len().pow(2) > 4 * self.of_records.len()
    }

    /// Adds the next record's label.
    #[inline]
    pub fn push(&mut self, label: Label, line: Option<usize>) -> Result<(), InputError> {
        let place = match label {
            Label::Number(value) if f64::from(value as i8) == value => {
                (value as isize + 1) as usize
            }
            _ => usize::MAX,
        };
        let number = match self.usual.get(place) {
            Some(&Some(number)) => number,
            _ => self.number_of(label, line)?,
        };
        self.usual.get_mut(place).into_iter().for_each(|known| *known = Some(number));
        memory::reserve(&self.path, &mut self.of_records, 1)?;
        self.of_records.push(number);
        Ok(())
    }

    /// Adds the labels of a later part of the same file.
    pub fn append(&mut self, later: Self) -> Result<(), InputError> {
        let mut renumbered = vec![0; later.distinct.len()];
        for (label, (number, line)) in later.distinct {
            renumbered[number as usize] = self.number_of(label, line)?;
        }
        memory::reserve(&self.path, &mut self.of_records, later.of_records.len())?;
        self.of_records.extend(later.of_records.iter().map(|&number| renumbered[number as usize]));
        Ok(())
    }

    fn number_of(&mut self, label: Label, line: Option<usize>) -> Result<u32, InputError> {
        let next = self.distinct.len() as u32;
        let (number, _) = *self.distinct.entry(label).or_insert((next, line));
        if self.distinct.len() > MAX_CLASSES {
            let message = format!("there are over {MAX_CLASSES} distinct labels; {WRONG_COLUMN}");
            return Err(InputError::in_file(&self.path, message));
        }
        Ok(number)
    }

    /// Each record's place in `classes`, which is sorted.
    pub fn into_classes(mut self, classes: &[Label]) -> Result<Vec<u32>, InputError> {
        let mut class_of = vec![0; self.distinct.len()];
        for (label, &(number, _)) in &self.distinct {
            class_of[number as usize] = classes.binary_search(label).map_err(|_| {
                self.fault(label, &format!("is not among the classes {}", text::list(classes)))
            })? as u32;
        }
        self.of_records.iter_mut().for_each(|number| *number = class_of[*number as usize]);
        Ok(self.of_records)
    }

    fn fault(&self, label: &Label, reason: &str) -> InputError {
        let place = Place::File(self.path.as_path().into(), self.distinct[label].1);
        let label = text::list([label]);
        let message =
            format!("the label {label} {reason}; to allow it, list all in `data.classes`");
        InputError::new(place, Fault::Malformed(message))
    }
}

const WRONG_COLUMN: &str = "`data.label` says where the labels are";

/// The classes in ascending order: those `given`, or else the training labels if they look meant.
pub(super) fn find_classes(
    train: &Labels,
    given: Option<&[Label]>,
) -> Result<Vec<Label>, InputError> {
    if let Some(given) = given {
        return Ok(given.to_vec());
    }
    let found: Vec<Label> = train.distinct.keys().cloned().collect();
    let mut spellings = HashMap::new();
    for label in &found {
        let doubt = match label {
            Label::Number(value) if value.fract() != 0.0 => {
                format!("is not a whole number ({WRONG_COLUMN})")
            }
            Label::Number(_) => continue,
            // "+" and "-" are common labels.
            Label::Text(text) if text != "-" && table::is_missing(text) => "looks missing".into(),
            Label::Text(_) if matches!(found[0], Label::Number(_)) => {
                "is text, but other labels are numbers".into()
            }
            Label::Text(text) => match spellings.insert(text::bare_spelling(text), text) {
                Some(twin) => format!("looks like another spelling of {}", text::list([twin])),
                None => continue,
            },
        };
        return Err(train.fault(label, &doubt));
    }
    match &found[..] {
        [only] => Err(train.fault(only, &format!("is the only one ({WRONG_COLUMN})"))),
        _ => Ok(found),
    }
}

/// The distinct labels of all files in ascending order, which must be numbers.
pub(super) fn find_numbers<'a>(
    files: impl Iterator<Item = &'a Labels>,
) -> Result<Vec<Label>, InputError> {
    let mut numbers = std::collections::BTreeSet::new();
    for labels in files {
        if let Some((text @ Label::Text(_), &(_, line))) = labels.distinct.last_key_value() {
            let text = text::list([text]);
            let message =
                format!("the label {text} is not a number, as this loss needs; {WRONG_COLUMN}");
            let place = Place::File(labels.path().into(), line);
            return Err(InputError::new(place, Fault::Malformed(message)));
        }
        numbers.extend(labels.distinct.keys().cloned());
    }
    Ok(numbers.into_iter().collect())
}
