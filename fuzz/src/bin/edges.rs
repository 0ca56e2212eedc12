//! Edge lists and adjacency matrices.
#![no_main]

use saddlestep_fuzz::{load_graph, pick};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let keys =
        ["", "header = true", "edge_columns = [3, 2]", "format = 'matrix'", "directed = true"];
    load_graph("graph.txt", bytes, pick(bytes, &keys));
});
