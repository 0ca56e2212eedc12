//! NPZ archives.
#![no_main]

use saddlestep_fuzz::{load_data, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    write("records.npz", bytes);
    load_data("file = 'records.npz'");
});
