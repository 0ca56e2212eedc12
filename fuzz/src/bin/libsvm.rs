//! LIBSVM records.
#![no_main]

use saddlestep_fuzz::{load_data, pick, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    write("train.svm", bytes);
    write("test.svm", &bytes[bytes.len() / 2..]);
    let keys = ["", "first_index = 1", "features = 3", "test_file = 'test.svm'"];
    load_data(&format!("file = 'train.svm'\n{}", pick(bytes, &keys)));
});
