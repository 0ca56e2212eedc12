//! What the fuzz targets share. Any input may be refused; none may panic or hang.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use saddlestep::data::DataSettings;
use saddlestep::input::{Keys, Setting};
use saddlestep::network::NetworkSettings;

/// A path in this process's scratch folder.
pub fn path(name: &str) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    FOLDER.path().join(name)
}

pub fn write(name: &str, bytes: &[u8]) {
    std::fs::write(path(name), bytes).unwrap();
}

/// One of `choices`, by the input's length, so that a plain file serves as a seed.
pub fn pick<'a>(input: &[u8], choices: &[&'a str]) -> &'a str {
    choices[input.len() % choices.len()]
}

/// A change to a valid file: where, how many bytes to take out, and what to put in.
pub type Edit<'a> = (u16, u8, &'a [u8]);

pub fn apply(bytes: &mut Vec<u8>, (at, length, insert): Edit<'_>) {
    let start = usize::from(at) % (bytes.len() + 1);
    bytes.splice(start..bytes.len().min(start + usize::from(length)), insert.iter().copied());
}

fn settings<T>(keys: &str, read: fn(&mut Keys<'_>) -> T) -> T {
    Keys::read(&Setting::parse(keys, &path("scenario.toml")).unwrap(), read).unwrap().0
}

/// Loads the `[data]` table `keys`. Records that are accepted must be finite.
pub fn load_data(keys: &str) {
    let settings = settings(keys, DataSettings::read);
    let loaded = settings.source.load();
    let Ok(shards) = loaded.and_then(|dataset| settings.deal(&Arc::new(dataset), 1, 0)) else {
        return;
    };
    let mut features = vec![0.0; shards.features()];
    for records in [shards.agent(0)].into_iter().chain(shards.test()) {
        for record in [0, records.len() - 1] {
            records.write_features(record, &mut features);
            assert!(features.iter().all(|value| value.is_finite()));
            assert!(records.class(record) < shards.classes());
        }
    }
}

/// Loads a graph file, with the further keys of `[network]`.
pub fn load_graph(name: &str, bytes: &[u8], keys: &str) {
    write(name, bytes);
    let keys = format!("file = '{name}'\nlargest_component = true\n{keys}");
    if let Ok(network) = settings(&keys, NetworkSettings::read).build(0) {
        assert!(network.graph().agents() > 0);
    }
}
