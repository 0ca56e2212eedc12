//! Records from a table.
#![no_main]

use saddlestep_fuzz::{load_data, pick, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    write("train.csv", bytes);
    write("test.csv", &bytes[bytes.len() / 2..]);
    let keys = [
        "",
        "label = 1",
        "header = true",
        "index = true",
        "ignore = 'a'",
        "test_file = 'test.csv'",
    ];
    load_data(&format!("file = 'train.csv'\n{}", pick(bytes, &keys)));
});
