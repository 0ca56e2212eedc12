//! Scenarios, with their sweeps and units. Nothing that they name is opened.
#![no_main]

use saddlestep::scenario::{Draft, Registry};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let runs = Draft::parse(text, "scenario.toml".as_ref()).and_then(|draft| draft.expand());
    for (_, draft) in runs.iter().flatten().take(3) {
        drop(draft.resolve(&Registry::default()).map(|scenario| scenario.resolved.to_string()));
    }
});
