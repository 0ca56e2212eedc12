//! NPZ and IDX files.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use saddlestep::input::npz::{Array, Npz, NpzWriter};

use super::*;

const IMAGES: &[u8] = &[0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 0, 51, 255, 102];
const LABELS: &[u8] = &[0, 0, 11, 1, 0, 0, 0, 2, 1, 0, 255, 255];

fn read_idx(images: &[u8]) -> Result<Shards, InputError> {
    let files = [("t-images-idx3-ubyte", images), ("t-labels-idx1-ubyte", LABELS)];
    deal_files(&files, "file = 't-images-idx3-ubyte'\npartition = 'contiguous'\nscale = 255", 1)
}

fn read_array(archive: &[u8]) -> Result<Array, InputError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(archive).unwrap();
    Npz::open(file.path())?.array("x")
}

fn written(shape: &[usize], values: &[f64]) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = NpzWriter::new(&mut bytes);
    writer.add("x", shape, values.iter().copied())?;
    writer.finish()?;
    Ok(bytes)
}

#[test]
fn numpy_arrays_of_every_ordinary_type_come_out_row_major() {
    let npz = Npz::open(&fixture("types.npz")).unwrap();
    for name in ["i1", "i2", "i4", "i8", "f4", "f8", "u1", "u2", "u4", "u8"] {
        let first = if name.starts_with('u') { 0 } else { -12 };
        let values = (first..first + 24).map(f64::from).collect();
        assert_eq!(npz.array(name).unwrap(), Array { shape: vec![2, 3, 4], values }, "{name}");
    }
    assert_eq!(npz.array("f2").unwrap().values, [-1.5, 65504., 0.5f64.powi(24)]);
    assert_eq!(npz.array("flags").unwrap().values, [1., 0.]);
    assert_eq!(npz.array("scalar").unwrap(), Array { shape: vec![], values: vec![2.5] });
    assert_refused(npz.array("nan"), "entry 1 of `nan`");
    assert_refused(npz.array("words"), "has type \"<U1\"");
    assert_refused(npz.array("absent"), "the arrays are \"i1\"");
}

#[test]
fn written_arrays_read_back_and_damage_is_noticed() {
    let (shape, values) = (vec![2, 1], vec![0.1, -1e300]);
    let mut bytes = written(&shape, &values).unwrap();
    assert_refused(written(&[3], &values), "2 values");
    assert_eq!(read_array(&bytes).unwrap(), Array { shape, values });
    let at = bytes.windows(8).position(|window| window == 0.1f64.to_le_bytes()).unwrap();
    bytes[at] ^= 1;
    assert_refused(read_array(&bytes), "checksum");
}

#[test]
fn a_keras_archive_brings_its_test_images() {
    let shards = read_fixture("keras.npz", "");
    assert_eq!((shards.image_shape(), shards.agent(0).len()), (Some((2, 3)), 4));
    assert_eq!(testing(&shards)[1], (vec![180., 190., 200., 210., 220., 230.], 1));
    assert!(read_fixture("keras.npz", "test_fraction = 0").test().is_none());
}

#[test]
fn idx_images_find_their_labels() {
    let shards = read_idx(IMAGES).unwrap();
    assert_eq!(training(&shards), [(vec![0., 0.2], 1), (vec![1., 0.4], 0)]);
    assert_eq!(shards.image_shape(), Some((1, 2)));
    assert_refused(read_idx(&IMAGES[..19]), "the file is damaged");
    assert_refused(deal_files(&[("x", IMAGES)], "file = 'x'", 1), "`data.label_file` is needed");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_archive_gives_the_same_array_or_an_error(at: prop::sample::Index, byte: u8) {
        let mut bytes = written(&[1], &[2.5]).unwrap();
        *at.get_mut(&mut bytes) = byte;
        if let Ok(array) = read_array(&bytes) {
            prop_assert_eq!(array.values, [2.5]);
        }
    }

    #[test]
    fn any_array_header_fits_its_entries_or_is_refused(
        header in "\\{'descr': '[<>|é][fiub][1248]', 'fortran_order': (True|False), \
                   'shape': \\(((0|1|2|4|4294967296|9223372036854775808), ){0,4}\\), \\}",
        entries in prop::sample::select(vec![0, 8]),
    ) {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        archive.start_file("x.npy", zip::write::SimpleFileOptions::default()).unwrap();
        let start = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes()];
        archive.write_all(&[start.concat(), vec![1; entries]].concat()).unwrap();
        if let Ok(array) = read_array(archive.finish().unwrap().get_ref()) {
            prop_assert_eq!(array.shape.iter().product::<usize>(), array.values.len());
        }
    }

    #[test]
    fn a_damaged_idx_header_is_refused(at in 0..16usize, flip in 2..=255u8) {
        let mut bytes = IMAGES.to_vec();
        bytes[at] ^= flip;
        prop_assert!(read_idx(&bytes).is_err());
    }
}
