//! Graphs, weights and the spectral gap.

mod files;
mod topologies;
mod weights;

use std::path::{Path, PathBuf};

use saddlestep::input::{InputError, Keys, Setting};
use saddlestep::network::{Graph, Network, NetworkSettings};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/graphs").join(name)
}

/// Reads a table of a scenario that lies among the fixtures.
fn read<T>(toml: &str, read: fn(&mut Keys<'_>) -> T) -> Result<T, InputError> {
    Ok(Keys::read(&Setting::parse(toml, &fixture("scenario.toml"))?, read)?.0)
}

fn build(toml: &str) -> Result<Network, InputError> {
    read(toml, NetworkSettings::read)?.build(0)
}

fn named(topology: &str, agents: usize, more: &str) -> Network {
    build(&format!("topology = '{topology}'\nagents = {agents}\n{more}")).unwrap()
}

/// Builds from `toml`, in which FILE stands for a file of this name and content.
fn with_file(toml: &str, name: &str, content: &str) -> Result<Network, InputError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    build(&toml.replace("FILE", &format!("'{}'", path.display())))
}

fn edges(graph: &Graph) -> Vec<(usize, usize)> {
    let arcs =
        (0..graph.agents()).flat_map(|i| graph.neighbors(i).iter().map(move |&j| (i, j as usize)));
    arcs.filter(|(i, j)| i < j).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, InputError>, cause: &str) {
    let message = result.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

#[track_caller]
fn assert_close(found: f64, expected: f64, relative: f64) {
    assert!((found - expected).abs() <= relative * expected.abs(), "{found} is not {expected}");
}
