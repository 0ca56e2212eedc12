//! The `[data]` table of a scenario, and the deal that it describes.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::partition::{PARTITIONS, Partition};
use super::scale::{RULES, Rule, Scale, Scaling};
use super::{Dataset, Records, Shards, Source};
use crate::input::form::{Count, Either, Number, Or, SEED};
use crate::input::{InputError, Keys};
use crate::math::random::stream;

/// Which records to use, and how to share them out.
#[derive(Debug, Clone, PartialEq)]
pub struct DataSettings {
    /// Where the records come from.
    pub source: Source,
    /// `None` keeps any test records that the source has.
    test_fraction: Option<f64>,
    /// `None` keeps all training records.
    subset: Option<usize>,
    partition: Partition,
    scale: Scale,
    seed: Option<u64>,
}

impl DataSettings {
    /// Reads the keys of `[data]`.
    pub fn read(keys: &mut Keys<'_>) -> Self {
        let source = Source::read(keys);
        let about = "The share of records drawn for testing";
        let test_fraction = keys.optional("test_fraction", about, Number::Between(0.0, 1.0));
        if test_fraction.is_some() && keys.has("test_file") {
            keys.refuse("test_fraction", "cannot be used with `test_file`");
        }
        let about = "Train on only this many records, drawn at random";
        let subset = keys.optional("subset", about, Count(1, u32::MAX as usize));
        let partition = keys.kind("partition", "Who gets which record", &PARTITIONS, Some("iid"));
        let about = "How to scale features, or a number to divide them by";
        let scale = keys.or("scale", about, Or(RULES, Number::Positive), Either::First(Rule::None));
        let seed =
            keys.optional("seed", "The seed of the test draw, the subset and the partition", SEED);
        Self {
            source,
            test_fraction,
            subset,
            partition: partition.unwrap_or(Partition::Iid),
            scale,
            seed: seed.map(|seed| seed as u64),
        }
    }

    /// Whether scaling makes each record depend on the others, which a privacy guarantee forbids.
    pub fn scales_by_statistics(&self) -> bool {
        matches!(self.scale, Either::First(Rule::Standard | Rule::MinMax | Rule::MaxAbs))
    }

    /// Whether a record's label bears on who gets which record.
    pub fn deals_by_label(&self) -> bool {
        !matches!(self.partition, Partition::Iid | Partition::Contiguous)
    }

    /// Whether all agents' records come from one distribution.
    pub fn is_iid(&self) -> bool {
        self.partition == Partition::Iid
    }

    /// Sets the test records aside, then gives each other record to one agent, and each agent some.
    pub fn deal(
        &self,
        dataset: &Arc<Dataset>,
        agents: usize,
        scenario_seed: u64,
    ) -> Result<Shards, InputError> {
        let seed = self.seed.unwrap_or(scenario_seed);
        let classes = &dataset.parts[0].classes;
        let (mut training, drawn) = self.draw_test(classes.len(), seed)?;
        let mut notes = dataset.notes.clone();
        if let Some(count) = self.subset {
            let all = training.len();
            if !(agents..=all).contains(&count) {
                let reason =
                    format!("is {count}, but there are {all} training records and {agents} agents");
                return Err(InputError::key("data.subset", reason));
            }
            training.shuffle(&mut stream(seed, "subset", 0));
            training.truncate(count);
            training.sort_unstable();
            notes.push(format!("a random subset of {all} training records"));
        }
        if agents == 0 || training.len() < agents {
            let key = match self.source.files().is_empty() {
                _ if (1..=classes.len()).contains(&agents) => "data.test_fraction",
                true => "data.dataset",
                false => "data.file",
            };
            let found = training.len();
            let reason =
                format!("gives {found} training records, but {agents} agents need one each");
            return Err(InputError::key(key, reason));
        }
        let scaling = Arc::new(Scaling::fit(self.scale, dataset, &training)?);
        let select = |part, records| Records::new(dataset, part, records, &scaling);
        let own = dataset.parts.get(1).map(|part| part.classes.len());
        let test = if self.test_fraction.is_some() {
            notes.extend(own.map(|own| format!("left out the source's own {own} test records")));
            (!drawn.is_empty()).then(|| select(0, drawn))
        } else {
            own.map(|own| select(1, (0..own).collect()))
        };
        let shares =
            self.partition.deal(training, classes, agents, &mut stream(seed, "partition", 0));
        Ok(Shards::new(shares.into_iter().map(|share| select(0, share)).collect(), test, notes))
    }

    /// The training records and the test records, each in file order.
    fn draw_test(&self, records: usize, seed: u64) -> Result<(Vec<usize>, Vec<usize>), InputError> {
        let mut training: Vec<usize> = (0..records).collect();
        let Some(fraction) = self.test_fraction.filter(|&fraction| fraction > 0.0) else {
            return Ok((training, Vec::new()));
        };
        let count = (fraction * records as f64).round() as usize;
        if count == 0 {
            let reason = format!("is too small to draw one of {records} records");
            return Err(InputError::key("data.test_fraction", reason));
        }
        training.shuffle(&mut stream(seed, "test split", 0));
        let mut test = training.split_off(records - count);
        training.sort_unstable();
        test.sort_unstable();
        Ok((training, test))
    }
}
