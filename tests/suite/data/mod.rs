//! Data files and their readers. `tests/fixtures/data/write.py` writes the fixtures.

mod binary;
mod deals;
mod tables;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use saddlestep::data::{DataSettings, Records, Shards};
use saddlestep::input::{InputError, Keys, Setting};

/// A record's features and class.
type Record = (Vec<f64>, usize);

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/data").join(name)
}

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Deals the `[data]` table `keys`, whose paths are relative to `folder`.
fn deal_in(folder: &Path, keys: &str, agents: usize, seed: u64) -> Result<Shards, InputError> {
    let table = Setting::parse(keys, &folder.join("scenario.toml"))?;
    let (settings, _) = Keys::read(&table, DataSettings::read)?;
    settings.deal(&Arc::new(settings.source.load()?), agents, seed)
}

/// A fixture, in file order on one agent.
fn read_fixture(name: &str, keys: &str) -> Shards {
    let keys = format!("file = '{name}'\npartition = 'contiguous'\n{keys}");
    deal_in(&fixture(""), &keys, 1, 0).unwrap_or_else(|fault| panic!("{fault}"))
}

/// Deals `keys` in a new folder that holds `files`.
fn deal_files(files: &[(&str, &[u8])], keys: &str, agents: usize) -> Result<Shards, InputError> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    deal_in(folder.path(), keys, agents, 0)
}

/// The records of a file that holds `text`, or the message that refuses it.
fn read(text: &str, keys: &str) -> Result<Vec<Record>, String> {
    let keys = format!("file = 'my données'\npartition = 'contiguous'\n{keys}");
    let shards = deal_files(&[("my données", text.as_bytes())], &keys, 1);
    shards.map(|shards| training(&shards)).map_err(|fault| fault.to_string())
}

fn records(shards: &Shards, of: &Records) -> Vec<Record> {
    let record = |at| {
        let mut features = vec![f64::NAN; shards.features()];
        of.write_features(at, &mut features);
        (features, of.class(at))
    };
    (0..of.len()).map(record).collect()
}

fn training(shards: &Shards) -> Vec<Record> {
    records(shards, shards.agent(0))
}

fn testing(shards: &Shards) -> Vec<Record> {
    records(shards, shards.test().unwrap())
}

#[track_caller]
fn assert_refused<T>(result: Result<T, impl ToString>, cause: &str) {
    let message = result.err().map_or("accepted".into(), |fault| fault.to_string());
    assert!(message.contains(cause), "expected {cause:?}, got {message:?}");
}
