//! IDX files of features and labels, each an edit of a valid one.
#![no_main]

use saddlestep_fuzz::{Edit, apply, load_data, write};

libfuzzer_sys::fuzz_target!(|edits: [Vec<Edit<'_>>; 2]| {
    let images = vec![0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 2, 1, 2, 3, 4, 5, 6, 7, 8];
    let files = [("images", images), ("labels", vec![0, 0, 8, 1, 0, 0, 0, 2, 0, 1])];
    for ((name, mut bytes), edits) in files.into_iter().zip(edits) {
        edits.into_iter().for_each(|edit| apply(&mut bytes, edit));
        write(name, &bytes);
    }
    load_data("file = 'images'\nlabel_file = 'labels'\nformat = 'idx'");
});
