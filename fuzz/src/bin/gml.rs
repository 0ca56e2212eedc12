//! GML.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| saddlestep_fuzz::load_graph("graph.gml", bytes, ""));
