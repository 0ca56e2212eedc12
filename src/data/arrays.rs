//! Records from binary arrays: NPZ archives and IDX files.

use std::path::Path;

use super::dataset::{Reading, Values};
use super::labels::{Label, Labels};
use crate::input::array::{Element, Packed};
use crate::input::npz::Npz;
use crate::input::{InputError, text};

/// The usual names of features and of their labels, in any case.
type Names = (&'static [&'static str], &'static [&'static str]);
const TRAIN: Names =
    (&["x_train", "train_x", "train_images"], &["y_train", "train_y", "train_labels"]);
const TEST: Names = (&["x_test", "test_x", "test_images"], &["y_test", "test_y", "test_labels"]);
const PLAIN: Names = (
    &["x", "data", "features", "images", "arr_0"],
    &["y", "target", "targets", "labels", "label", "arr_1"],
);

/// Reads the training arrays, then those of `test_file` or else the archive's own test arrays.
/// `named` are the arrays of features and of labels, where the scenario names them.
pub(super) fn read_npz(
    file: &Path,
    test_file: Option<&Path>,
    named: (Option<&str>, Option<&str>),
) -> Result<Vec<Reading>, InputError> {
    let npz = Npz::open(file)?;
    let usual = |npz: &Npz, names: Names| if find(npz, names.0).is_some() { names } else { PLAIN };
    let mut readings = vec![read_pair(&npz, usual(&npz, TRAIN), named)?];
    if let Some(test) = test_file.map(Npz::open).transpose()? {
        let names = usual(&test, TEST);
        readings.push(read_pair(&test, names, if names == TEST { (None, None) } else { named })?);
    } else if named == (None, None) && find(&npz, TEST.0).is_some() {
        readings.push(read_pair(&npz, TEST, named)?);
    }
    Ok(readings)
}

fn find<'a>(npz: &'a Npz, usual: &[&str]) -> Option<&'a str> {
    let find_one = |usual: &&str| npz.names().iter().find(|name| name.eq_ignore_ascii_case(usual));
    usual.iter().find_map(find_one).map(String::as_str)
}

fn read_pair(
    npz: &Npz,
    usual: Names,
    named: (Option<&str>, Option<&str>),
) -> Result<Reading, InputError> {
    let pick = |named: Option<&str>, usual, what, key| {
        named.or(find(npz, usual)).map(String::from).ok_or_else(|| {
            let names = text::list(npz.names());
            let message = format!("say in `data.{key}` which array has the {what}: {names}");
            InputError::in_file(npz.path(), message)
        })
    };
    let features = pick(named.0, usual.0, "features", "array")?;
    let labels = pick(named.1, usual.1, "labels", "label")?;
    let mut reading = join(npz.packed(&features)?, npz.packed(&labels)?)?;
    reading.notes.push(format!("arrays {}", text::list([features, labels])));
    Ok(reading)
}

/// Whether `bytes` open as an IDX file does.
pub(super) fn is_idx(bytes: &[u8]) -> bool {
    matches!(bytes, [0, 0, 8..=14, ..])
}

/// Reads the `bytes` of the IDX file `path`, with the labels in `label_file`.
pub(super) fn read_idx(
    path: &Path,
    bytes: Vec<u8>,
    label_file: &Path,
) -> Result<Reading, InputError> {
    join(parse_idx(path, bytes)?, parse_idx(label_file, text::read_bytes(label_file)?)?)
}

/// Two zero bytes, a type, the number of axes, each axis as a `u32`, the entries: all big-endian.
fn parse_idx(path: &Path, mut bytes: Vec<u8>) -> Result<Packed<'_>, InputError> {
    let types = [(8, ">u1"), (9, ">i1"), (11, ">i2"), (12, ">i4"), (13, ">f4"), (14, ">f8")];
    let header = || {
        let [0, 0, code, axes, rest @ ..] = &bytes[..] else { return None };
        let element = Element::named(types.iter().find(|(known, _)| known == code)?.1)?;
        let (axes, _) = rest.get(..4 * usize::from(*axes))?.as_chunks();
        Some((element, axes.iter().map(|&axis| u32::from_be_bytes(axis) as usize).collect()))
    };
    let (element, shape): (_, Vec<_>) =
        header().ok_or_else(|| InputError::in_file(path, "this is not an IDX file"))?;
    bytes.drain(..4 + 4 * shape.len());
    Packed::new(path, "the array".into(), shape, element, bytes)
}

fn join(mut features: Packed<'_>, labels: Packed<'_>) -> Result<Reading, InputError> {
    let (records, record) = match &features.shape[..] {
        [records, record @ ..] if *records > 0 && !record.is_empty() => (*records, record),
        _ => return Err(features.misshapen("needs a row of features for each record")),
    };
    if labels.shape != [records] && labels.shape != [records, 1] {
        return Err(labels.misshapen(&format!("needs one label for each of {records} records")));
    }
    let image_shape = match *record {
        [height, width] | [height, width, 1] | [1, height, width] => Some((height, width)),
        _ => None,
    };
    let width = record.iter().product();
    let mut found = Labels::new(labels.path());
    (labels.unpack()?.values.into_iter())
        .try_for_each(|label| found.push(Label::number(label), None))?;
    let values = match features.take_bytes() {
        Some(bytes) => Values::Bytes(bytes),
        None => Values::Dense(features.unpack()?.values),
    };
    Ok(Reading { values, features: width, labels: found, image_shape, notes: Vec::new() })
}
