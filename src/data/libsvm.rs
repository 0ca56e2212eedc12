//! LIBSVM text: a label, then `index:value` pairs, on each line.

use std::path::Path;

use super::MAX_FEATURES;
use super::dataset::{Reading, Values};
use super::labels::{Label, Labels};
use crate::input::table::finite;
use crate::input::{InputError, memory, text};

/// The lines that hold records, with their numbers and without comments.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    lines
        .map(|(number, line)| (number, line.split('#').next().unwrap_or(line).trim()))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

/// Whether the first record with more than a label goes on with a pair.
pub(super) fn is_libsvm(text: &str) -> bool {
    let is_pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, _)| index == "qid" || finite(index).is_some())
    };
    let words = lines(text).map(|(_, line)| line.split_ascii_whitespace());
    words.filter_map(|mut words| words.nth(1)).take(8).any(is_pair)
}

/// Reads the training file and any test file, which share their first index and their width.
pub(super) fn read(
    files: &[(&Path, String)],
    first_index: Option<usize>,
    features: Option<usize>,
) -> Result<Vec<Reading>, InputError> {
    let files = files.iter().map(|(path, text)| Sparse::parse(path, text));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    let has_zero = files.iter().any(|file| file.line_of_zero.is_some());
    let first = first_index.unwrap_or(usize::from(!has_zero));
    let end = files.iter().map(|file| file.end.0).max().unwrap_or(0);
    let features = features.unwrap_or(end.saturating_sub(first));
    let readings = files.into_iter().map(|file| file.finish(first, features));
    let mut readings = readings.collect::<Result<Vec<_>, _>>()?;
    readings[0].notes.push(format!("indices from {first}"));
    Ok(readings)
}

/// A file's entries, under the indices that it wrote.
struct Sparse {
    labels: Labels,
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
    line_of_zero: Option<usize>,
    /// One past the highest index, and the first line that has it.
    end: (usize, usize),
    has_qid: bool,
}

impl Sparse {
    fn parse(path: &Path, text: &str) -> Result<Self, InputError> {
        let mut file = Self {
            labels: Labels::new(path),
            starts: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
            line_of_zero: None,
            end: (0, 0),
            has_qid: false,
        };
        for (number, line) in lines(text) {
            // A pair and its space take four bytes or more.
            memory::reserve(path, &mut file.columns, line.len() / 4)?;
            memory::reserve(path, &mut file.values, line.len() / 4)?;
            memory::reserve(path, &mut file.starts, 1)?;
            let label = (file.push_record(number, line))
                .map_err(|message| InputError::on_line(path, number, message))?;
            file.labels.push(Label::number(label), Some(number))?;
        }
        Ok(file)
    }

    /// Adds a line's pairs and returns its label.
    fn push_record(&mut self, number: usize, line: &str) -> Result<f64, String> {
        let mut words = line.split_ascii_whitespace();
        let label = words.next().unwrap_or_default();
        let label = finite(label).ok_or_else(|| {
            format!("a record starts with one number, its label, not {}", text::list([label]))
        })?;
        let start = self.columns.len();
        for word in words {
            if word.starts_with("qid:") {
                self.has_qid = true;
                continue;
            }
            let (index, value) = parse_pair(word).ok_or_else(|| {
                format!("{} is not a pair `index:value` of finite numbers", text::list([word]))
            })?;
            if index > MAX_FEATURES as u64 {
                return Err(format!("the index {index} is past the limit of {MAX_FEATURES}"));
            }
            self.columns.push(index as u32);
            self.values.push(value);
        }
        self.starts.push(self.columns.len());
        let mut indices = &self.columns[start..];
        let mut sorted;
        if !indices.is_sorted_by(|a, b| a < b) {
            sorted = indices.to_vec();
            sorted.sort_unstable();
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(format!("the index {} is given twice", pair[0]));
            }
            indices = &sorted;
        }
        if indices.first() == Some(&0) {
            self.line_of_zero.get_or_insert(number);
        }
        if let Some(&last) = indices.last().filter(|&&last| last as usize >= self.end.0) {
            self.end = (last as usize + 1, number);
        }
        Ok(label)
    }

    fn finish(self, first: usize, features: usize) -> Result<Reading, InputError> {
        let Self { labels, starts, mut columns, values, line_of_zero, end: (end, line), has_qid } =
            self;
        if let Some(line) = line_of_zero.filter(|_| first == 1) {
            let message = "there is an index 0, but `data.first_index` is 1";
            return Err(InputError::on_line(labels.path(), line, message));
        } else if end > first + features {
            let message = format!(
                "the index {} is too high: indices start at {first} and `data.features` is {features}",
                end - 1
            );
            return Err(InputError::on_line(labels.path(), line, message));
        }
        columns.iter_mut().for_each(|column| *column -= first as u32);
        let values = Values::Sparse { starts, columns, values };
        let notes = has_qid.then(|| "dropped `qid`".into()).into_iter().collect();
        Ok(Reading { values, features, labels, image_shape: None, notes })
    }
}

fn parse_pair(word: &str) -> Option<(u64, f64)> {
    let colon = word.bytes().position(|byte| byte == b':')?;
    Some((word[..colon].parse().ok()?, finite(&word[colon + 1..])?))
}
