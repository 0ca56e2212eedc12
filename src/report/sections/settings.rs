//! The settings of the runs, and the values of those that vary.

use indexmap::{IndexMap, IndexSet};

use super::{Part, Parts};
use crate::report::Results;

/// The most values listed for a key.
const LISTED: usize = 12;

pub fn section(results: &Results) -> Parts {
    let mut tables: IndexMap<&str, IndexMap<&str, IndexSet<&str>>> = IndexMap::new();
    for (key, value) in results.runs().flat_map(|run| &run.settings) {
        let (table, key) = key.split_once('.').unwrap_or(("run", key));
        tables.entry(table).or_default().entry(key).or_default().insert(value);
    }
    let setting = |(key, values): (&&str, &IndexSet<&str>)| {
        let listed =
            values.iter().copied().take(LISTED).chain((values.len() > LISTED).then_some("…"));
        format!("{key} = {}", listed.collect::<Vec<_>>().join(" | "))
    };
    let rows = (tables.iter()).map(|(table, keys)| {
        vec![table.to_string(), Vec::from_iter(keys.iter().map(setting)).join(", ")]
    });
    let header = vec!["table".into(), "values; a bar parts those of different runs".into()];
    Ok(vec![Part::Table([header].into_iter().chain(rows).collect())])
}
