//! The arrays in an NPZ: each is edited, then archived with the right checksum.
#![no_main]

use std::io::{Cursor, Write};

use saddlestep_fuzz::{Edit, apply, load_data, write};
use zip::write::SimpleFileOptions;

libfuzzer_sys::fuzz_target!(|arrays: [(Vec<Edit<'_>>, &[u8]); 2]| {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let members = [("x.npy", "True", "2, 2"), ("y.npy", "False", "2,")];
    for ((edits, entries), (name, fortran, shape)) in arrays.into_iter().zip(members) {
        let mut header =
            format!("{{'descr': '<i2', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n")
                .into();
        edits.into_iter().for_each(|edit| apply(&mut header, edit));
        let length = (header.len() as u16).to_le_bytes();
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(&[&b"\x93NUMPY\x01\0"[..], &length, &header, entries].concat()).unwrap();
    }
    write("records.npz", archive.finish().unwrap().get_ref());
    load_data("file = 'records.npz'");
});
