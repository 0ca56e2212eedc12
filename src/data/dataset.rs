//! Records in memory, as compact as their files had them.

use std::path::Path;

use super::MAX_FEATURES;
use super::labels::{Label, Labels, find_classes};
use crate::input::{InputError, Place};

/// Everything that a [`Source`](super::Source) holds, before any split.
#[derive(Debug)]
pub struct Dataset {
    /// The training records, then any test records that came with them.
    pub(super) parts: Vec<Part>,
    pub(super) features: usize,
    /// The label of each class, ascending.
    pub(super) classes: Vec<Label>,
    pub(super) image_shape: Option<(usize, usize)>,
    /// What every stored value is divided by: the brightest pixel of a named set, or else 1.
    pub(super) divisor: f64,
    /// What was assumed or dropped.
    pub(super) notes: Vec<String>,
}

/// The records of one file.
#[derive(Debug)]
pub(super) struct Part {
    pub values: Values,
    pub classes: Vec<u32>,
}

/// Features, record after record.
#[derive(Debug)]
pub(super) enum Values {
    Bytes(Vec<u8>),
    Dense(Vec<f64>),
    /// Record `i` has the entries `starts[i]..starts[i + 1]`.
    Sparse {
        starts: Vec<usize>,
        columns: Vec<u32>,
        values: Vec<f64>,
    },
}

/// What a reader found in one file.
#[derive(Debug)]
pub(super) struct Reading {
    pub values: Values,
    pub features: usize,
    pub labels: Labels,
    pub image_shape: Option<(usize, usize)>,
    pub notes: Vec<String>,
}

impl Values {
    /// Writes a record into `out`, which is as long as a record is wide.
    pub fn write(&self, record: usize, out: &mut [f64]) {
        let dense = record * out.len()..(record + 1) * out.len();
        match self {
            Self::Bytes(bytes) => {
                out.iter_mut().zip(&bytes[dense]).for_each(|(out, &byte)| *out = byte.into());
            }
            Self::Dense(values) => out.copy_from_slice(&values[dense]),
            Self::Sparse { .. } => {
                out.fill(0.0);
                self.visit(record, out.len(), |column, value| out[column] = value);
            }
        }
    }

    /// Calls `visit` with the column and value of each entry that a record stores.
    pub fn visit(&self, record: usize, width: usize, mut visit: impl FnMut(usize, f64)) {
        let first = record * width;
        match self {
            Self::Bytes(bytes) => (0..width).for_each(|at| visit(at, bytes[first + at].into())),
            Self::Dense(values) => (0..width).for_each(|at| visit(at, values[first + at])),
            Self::Sparse { starts, columns, values } => (starts[record]..starts[record + 1])
                .for_each(|at| visit(columns[at] as usize, values[at])),
        }
    }
}

/// Refuses a file whose records have no features, or too many.
fn check_features(path: &Path, features: usize) -> Result<(), InputError> {
    if features == 0 {
        return Err(InputError::in_file(path, "its records have labels but no features"));
    }
    let place = Place::File(path.into(), None);
    InputError::check_limit(&place, "the number of features", features as u64, MAX_FEATURES as u64)
}

impl Dataset {
    /// Joins the training file's reading, and any test file's, under one width and set of classes.
    pub(super) fn new(
        readings: Vec<Reading>,
        features: Option<usize>,
        classes: Option<&[Label]>,
    ) -> Result<Self, InputError> {
        let train = &readings[0];
        for Reading { labels, features: found, .. } in &readings {
            let refuse = |message| Err(InputError::in_file(labels.path(), message));
            if labels.is_empty() {
                return refuse("there are no records in this file".into());
            }
            check_features(labels.path(), *found)?;
            let wanted = features.unwrap_or(train.features);
            if *found != wanted {
                let by = if features.is_some() { "`data.features` is" } else { "training has" };
                return refuse(format!("its records have {found} features, but {by} {wanted}"));
            }
        }
        let mut dataset = Self {
            parts: Vec::new(),
            features: train.features,
            classes: find_classes(&train.labels, classes)?,
            image_shape: train.image_shape,
            divisor: 1.0,
            notes: Vec::new(),
        };
        for Reading { values, labels, notes, .. } in readings {
            let whose = if dataset.parts.is_empty() { "" } else { "test file: " };
            dataset.notes.extend(notes.iter().map(|note| format!("{whose}{note}")));
            dataset.parts.push(Part { values, classes: labels.into_classes(&dataset.classes)? });
        }
        Ok(dataset)
    }

    /// The memory that the records take, in bytes.
    pub fn bytes(&self) -> usize {
        let of_values = |values: &Values| match values {
            Values::Bytes(bytes) => bytes.len(),
            Values::Dense(values) => size_of_val(&values[..]),
            Values::Sparse { starts, columns, values } => {
                size_of_val(&starts[..]) + size_of_val(&columns[..]) + size_of_val(&values[..])
            }
        };
        self.parts.iter().map(|part| of_values(&part.values) + size_of_val(&part.classes[..])).sum()
    }
}
