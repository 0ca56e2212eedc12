//! The records that each agent holds.

use std::sync::Arc;

use super::Dataset;
use super::dataset::Values;
use super::labels::Label;
use super::scale::Scaling;
use crate::input::text;

/// Some records of a shared data set. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Records {
    dataset: Arc<Dataset>,
    part: usize,
    selection: Arc<[usize]>,
    scaling: Arc<Scaling>,
}

impl Records {
    pub(super) fn new(
        dataset: &Arc<Dataset>,
        part: usize,
        selection: Vec<usize>,
        scaling: &Arc<Scaling>,
    ) -> Self {
        Self {
            dataset: dataset.clone(),
            part,
            selection: selection.into(),
            scaling: scaling.clone(),
        }
    }

    /// The number of records, at least 1.
    #[allow(clippy::len_without_is_empty, reason = "never empty")]
    pub fn len(&self) -> usize {
        self.selection.len()
    }

    /// The class of a record. Classes count from 0 in ascending order of label.
    pub fn class(&self, record: usize) -> usize {
        self.dataset.parts[self.part].classes[self.selection[record]] as usize
    }

    /// Writes a record's scaled features into `out`, which must be [`Shards::features`] long.
    pub fn write_features(&self, record: usize, out: &mut [f64]) {
        assert_eq!(out.len(), self.dataset.features, "the buffer must be one record long");
        self.dataset.parts[self.part].values.write(self.selection[record], out);
        self.scaling.apply(out);
    }

    /// Overwrites `columns` and `values` with a record's scaled features that are not zero.
    pub fn write_non_zeros(&self, record: usize, columns: &mut Vec<u32>, values: &mut Vec<f64>) {
        let (stored, width) = (&self.dataset.parts[self.part].values, self.dataset.features);
        columns.clear();
        values.clear();
        let mut keep = |column: usize, value: f64| {
            if value != 0.0 {
                columns.push(column as u32);
                values.push(value);
            }
        };
        match &*self.scaling {
            Scaling::PerFeature { shifts: true, .. } => {
                let mut dense = vec![0.0; width];
                self.write_features(record, &mut dense);
                dense.into_iter().enumerate().for_each(|(column, value)| keep(column, value));
            }
            Scaling::PerFeature { pairs, .. } => {
                let scaled = |column: usize, value: f64| keep(column, value / pairs[column].1);
                stored.visit(self.selection[record], width, scaled);
            }
            whole => {
                stored.visit(self.selection[record], width, keep);
                whole.apply(values);
            }
        }
    }

    /// The most entries that [`write_non_zeros`](Self::write_non_zeros) gives for all the records.
    pub fn entries(&self) -> u64 {
        match &self.dataset.parts[self.part].values {
            Values::Sparse { starts, .. }
                if !matches!(*self.scaling, Scaling::PerFeature { shifts: true, .. }) =>
            {
                self.selection.iter().map(|&at| (starts[at + 1] - starts[at]) as u64).sum()
            }
            _ => self.len() as u64 * self.dataset.features as u64,
        }
    }

    /// A record's label, for a problem that regresses; NaN if it is text.
    pub fn number(&self, record: usize) -> f64 {
        match self.dataset.classes[self.class(record)] {
            Label::Number(number) => number,
            Label::Text(_) => f64::NAN,
        }
    }
}

/// A data set dealt out: training records for each agent, and any test records.
#[derive(Debug, Clone)]
pub struct Shards {
    /// Not empty.
    agents: Vec<Records>,
    test: Option<Records>,
    notes: Vec<String>,
}

impl Shards {
    pub(super) fn new(agents: Vec<Records>, test: Option<Records>, notes: Vec<String>) -> Self {
        Self { agents, test, notes }
    }

    fn dataset(&self) -> &Dataset {
        &self.agents[0].dataset
    }

    /// One agent's training records.
    pub fn agent(&self, agent: usize) -> &Records {
        &self.agents[agent]
    }

    /// The test records, which no agent holds.
    pub fn test(&self) -> Option<&Records> {
        self.test.as_ref()
    }

    /// The number of features in a record.
    pub fn features(&self) -> usize {
        self.dataset().features
    }

    /// The number of classes, at least 2.
    pub fn classes(&self) -> usize {
        self.dataset().classes.len()
    }

    /// Height and width, where records are known to be images of one channel.
    pub fn image_shape(&self) -> Option<(usize, usize)> {
        self.dataset().image_shape
    }

    /// One line on what was read, assumed and dropped.
    pub fn describe(&self) -> String {
        let sizes = || self.agents.iter().map(Records::len);
        let (fewest, most) = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));
        let each = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
        let counts = format!(
            "{} training records ({each} per agent), {} features, {} classes ({}), {} test records",
            sizes().sum::<usize>(),
            self.features(),
            self.classes(),
            text::list(&self.dataset().classes),
            self.test.as_ref().map_or(0, Records::len),
        );
        self.notes.iter().fold(counts, |line, note| format!("{line}; {note}"))
    }
}
