//! Where records come from, and which reader they go to.

use std::path::{Path, PathBuf};

use super::dataset::{Dataset, Reading};
use super::labels::{Label, find_numbers};
use super::named::{FASHION_MNIST, MNIST, Published};
use super::{MAX_FEATURES, arrays, csv, libsvm};
use crate::input::form::{Choice, Count, Either, File, Flag, List, Number, Or, Text};
use crate::input::table::Table;
use crate::input::{InputError, Keys, text};

/// All that loading depends on: equal sources load equal data sets.
#[derive(Debug, Clone, PartialEq)]
pub struct Source {
    origin: Origin,
    features: Option<usize>,
    /// Sorted and distinct.
    classes: Option<Vec<Label>>,
    /// Whether labels may be any numbers.
    pub regresses: bool,
    /// Whether to take nothing of the layout from the values in the records.
    pub is_secret: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Origin {
    Named(Named),
    Files(Box<Files>),
}

/// The data sets that go by name.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Named {
    Digits,
    Published(&'static Published<'static>),
}

const NAMED: Choice<Named> = Choice(&[
    ("digits", Named::Digits),
    ("mnist", Named::Published(&MNIST)),
    ("fashion-mnist", Named::Published(&FASHION_MNIST)),
]);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Format {
    Libsvm,
    Csv,
    Npz,
    Idx,
}

const FORMATS: Choice<Format> = Choice(&[
    ("libsvm", Format::Libsvm),
    ("csv", Format::Csv),
    ("npz", Format::Npz),
    ("idx", Format::Idx),
]);

/// The keys that describe files, and the formats that each is for.
const FILE_KEYS: [(&str, &[Format]); 10] = [
    ("label", &[Format::Csv, Format::Npz]),
    ("header", &[Format::Csv]),
    ("index", &[Format::Csv]),
    ("ignore", &[Format::Csv]),
    ("first_index", &[Format::Libsvm]),
    ("array", &[Format::Npz]),
    ("label_file", &[Format::Idx]),
    ("test_label_file", &[Format::Idx]),
    ("format", &[Format::Libsvm, Format::Csv, Format::Npz, Format::Idx]),
    ("test_file", &[Format::Libsvm, Format::Csv, Format::Npz, Format::Idx]),
];

#[derive(Debug, Clone, PartialEq)]
struct Files {
    /// The training file, then any test file.
    paths: Vec<PathBuf>,
    /// The IDX labels of each, where given or implied by its name.
    label_files: [Option<PathBuf>; 2],
    format: Option<Format>,
    table: csv::Options,
    first_index: Option<usize>,
    array: Option<String>,
    /// Those of [`FILE_KEYS`] that the scenario gave.
    given: Vec<(&'static str, &'static [Format])>,
}

impl Source {
    pub(super) fn read(keys: &mut Keys<'_>) -> Self {
        let files = Files::read(keys);
        let named = keys.optional("dataset", "A data set by name, in place of `file`", NAMED);
        if named.is_some() {
            let given = files.given.iter().map(|(key, _)| *key);
            for key in keys.has("file").then_some("file").into_iter().chain(given) {
                keys.refuse(key, "cannot be used with `dataset`");
            }
        } else if !keys.has("file") {
            keys.missing("file", "a path in quotes, unless `dataset` names a data set");
        }
        let features = keys.optional("features", "The width of a record", Count(1, MAX_FEATURES));
        let classes = keys.optional("classes", "All labels", List(Or(Number::Any, Text)));
        let classes = classes.map(|classes| {
            let label = |class: Either<f64, String>| match class {
                Either::First(number) => Label::number(number),
                Either::Second(text) => Label::parse(&text),
            };
            let mut classes: Vec<_> = classes.into_iter().map(label).collect();
            classes.sort();
            if classes.len() < 2 || classes.windows(2).any(|pair| pair[0] == pair[1]) {
                keys.refuse("classes", "must list two or more labels, each once");
            }
            classes
        });
        let origin = named.map_or_else(|| Origin::Files(Box::new(files)), Origin::Named);
        Self { origin, features, classes, regresses: false, is_secret: false }
    }

    /// Whether the set of classes would be found from the records.
    pub fn infers_classes(&self) -> bool {
        matches!(self.origin, Origin::Files(_)) && self.classes.is_none() && !self.regresses
    }

    /// The user's files that loading reads. A named data set has none.
    pub fn files(&self) -> Vec<&Path> {
        let Origin::Files(files) = &self.origin else { return Vec::new() };
        files.paths.iter().chain(files.label_files.iter().flatten()).map(AsRef::as_ref).collect()
    }

    /// Reads the records.
    pub fn load(&self) -> Result<Dataset, InputError> {
        let join = |readings: Vec<Reading>| {
            let all = readings.iter().map(|reading| &reading.labels);
            let numbers = self.regresses.then(|| find_numbers(all)).transpose()?;
            Dataset::new(readings, self.features, self.classes.as_deref().or(numbers.as_deref()))
        };
        match &self.origin {
            Origin::Files(files) => join(files.load(self)?),
            Origin::Named(Named::Published(set)) => {
                Ok(Dataset { divisor: 255.0, ..join(set.load()?)? })
            }
            Origin::Named(Named::Digits) => {
                let text = include_str!("../../data/digits.csv").into();
                let table = Table::new(Path::new("digits"), text);
                let digits = join(csv::read(&[table], &csv::Options::default())?)?;
                Ok(Dataset {
                    image_shape: Some((8, 8)),
                    divisor: 16.0,
                    notes: Vec::new(),
                    ..digits
                })
            }
        }
    }
}

impl Files {
    fn read(keys: &mut Keys<'_>) -> Self {
        let column = Or(Text, Count(1, MAX_FEATURES));
        let file = keys.optional("file", "The records: LIBSVM, CSV, NPZ or IDX", File);
        let test_file = keys.optional("test_file", "Test records in the same format", File);
        if test_file.is_none() && keys.has("test_label_file") {
            keys.refuse("test_label_file", "needs `test_file`");
        }
        let label_files = [
            keys.optional("label_file", "IDX: the labels of `file`", File)
                .or_else(|| usual_label_file(file.as_ref()?)),
            keys.optional("test_label_file", "IDX: the labels of `test_file`", File)
                .or_else(|| usual_label_file(test_file.as_ref()?)),
        ];
        Self {
            paths: [file.unwrap_or_default()].into_iter().chain(test_file).collect(),
            label_files,
            format: keys.optional("format", "The files' format, if not as it seems", FORMATS),
            table: csv::Options {
                label: keys.optional("label", "The labels' CSV column or NPZ array", column),
                header: keys.optional("header", "CSV: whether the first row holds names", Flag),
                index: keys.optional("index", "CSV: whether the first column names rows", Flag),
                ignore: (keys.optional("ignore", "CSV: columns to leave out", List(column)))
                    .unwrap_or_default(),
                ..Default::default()
            },
            first_index: keys.optional("first_index", "LIBSVM: the lowest index", Count(0, 1)),
            array: keys.optional("array", "NPZ: the array of features", Text),
            given: FILE_KEYS.into_iter().filter(|(key, _)| keys.has(key)).collect(),
        }
    }

    fn load(&self, source: &Source) -> Result<Vec<Reading>, InputError> {
        let Source { features, is_secret, .. } = *source;
        let by_name = self.format.or(match text::extension(&self.paths[0]).as_str() {
            "npz" => Some(Format::Npz),
            "csv" | "tsv" => Some(Format::Csv),
            "svm" | "libsvm" | "svmlight" => Some(Format::Libsvm),
            _ => None,
        });
        if by_name == Some(Format::Npz) {
            return self.load_npz();
        }
        let contents = self.paths.iter().map(|path| Ok((path.as_path(), text::read_bytes(path)?)));
        let contents = contents.collect::<Result<Vec<_>, InputError>>()?;
        if by_name.map_or(arrays::is_idx(&contents[0].1), |format| format == Format::Idx) {
            return self.load_idx(contents);
        }
        let texts =
            contents.into_iter().map(|(path, bytes)| Ok((path, text::decode(path, bytes)?)));
        let texts = texts.collect::<Result<Vec<_>, InputError>>()?;
        if by_name.map_or_else(|| libsvm::is_libsvm(&texts[0].1), |format| format == Format::Libsvm)
        {
            self.check_keys(Format::Libsvm)?;
            if is_secret && features.is_none() {
                let reason =
                    "is needed under a privacy guarantee: the highest index can reveal a record";
                return Err(InputError::key("data.features", reason));
            }
            // One record with an index 0 would otherwise shift all the others.
            return libsvm::read(&texts, self.first_index.or(is_secret.then_some(1)), features);
        }
        self.check_keys(Format::Csv)?;
        let table = if is_secret { Table::literal } else { Table::new };
        let tables: Vec<_> = texts.into_iter().map(|(path, text)| table(path, text)).collect();
        let infers_classes = source.infers_classes();
        csv::read(&tables, &csv::Options { is_secret, infers_classes, ..self.table.clone() })
    }

    fn load_npz(&self) -> Result<Vec<Reading>, InputError> {
        self.check_keys(Format::Npz)?;
        let label = match &self.table.label {
            Some(Either::First(name)) => Some(name.as_str()),
            Some(_) => return Err(InputError::key("data.label", "must name an array of the NPZ")),
            None => None,
        };
        let test_file = self.paths.get(1).map(AsRef::as_ref);
        arrays::read_npz(&self.paths[0], test_file, (self.array.as_deref(), label))
    }

    fn load_idx(&self, contents: Vec<(&Path, Vec<u8>)>) -> Result<Vec<Reading>, InputError> {
        self.check_keys(Format::Idx)?;
        let labels = self.label_files.iter().zip(["data.label_file", "data.test_label_file"]);
        (contents.into_iter().zip(labels))
            .map(|((path, bytes), (label_file, key))| match label_file {
                Some(label_file) => arrays::read_idx(path, bytes, label_file),
                None => Err(InputError::key(key, "is needed: IDX keeps labels in their own file")),
            })
            .collect()
    }

    fn check_keys(&self, format: Format) -> Result<(), InputError> {
        let Some((key, _)) = self.given.iter().find(|(_, formats)| !formats.contains(&format))
        else {
            return Ok(());
        };
        let reason = format!("has no effect on a file of format \"{}\"", FORMATS.name(&format));
        Err(InputError::key(format!("data.{key}"), reason))
    }
}

/// MNIST's way: `train-images-idx3-ubyte` has its labels in `train-labels-idx1-ubyte`.
fn usual_label_file(images: &Path) -> Option<PathBuf> {
    let name = images.file_name()?.to_str()?;
    (name.contains("images") && name.contains("idx3"))
        .then(|| images.with_file_name(name.replace("images", "labels").replace("idx3", "idx1")))
}
