//! Files as bytes and as text. Every reader starts here.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::{InputError, Place, memory};

/// The most that one file may hold, once unpacked.
pub const MAX_FILE_BYTES: u64 = 16 << 30;
/// Past this many bytes, a gzip file may unpack to only so many times its size. Dense tables of
/// zeros stay under that, and a file that would fill the memory is refused early.
const MAX_UNPACKING: (usize, u64) = (64 << 20, 500);
/// How much is read between looks at the limits.
const STEP_BYTES: u64 = 4 << 20;

/// The file's type in lower case, looking past a final `.gz`.
pub fn extension(path: &Path) -> String {
    let name = if is_gzip(path) { Path::new(path.file_stem().unwrap_or_default()) } else { path };
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"))
}

fn unpacked<'a>(path: &Path, file: &'a File) -> Box<dyn Read + 'a> {
    if is_gzip(path) { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) }
}

/// The first lines of a file, and its size on disk. A pipe, which can be read only once, gives none.
pub(crate) fn read_opening(path: &Path) -> Option<(String, u64)> {
    let size = path.metadata().ok().filter(|facts| facts.is_file())?.len();
    let mut bytes = Vec::new();
    unpacked(path, &File::open(path).ok()?).take(8192).read_to_end(&mut bytes).ok()?;
    Some((encoding_rs::UTF_8.decode(&bytes).0.into(), size))
}

/// The file's bytes, unpacked if its name ends in `.gz`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, InputError> {
    let unreadable = |cause| InputError::unreadable(path, cause);
    let place = Place::File(path.into(), None);
    let check = |size| InputError::check_limit(&place, "its size in bytes", size, MAX_FILE_BYTES);
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    check(size)?;
    let mut source = unpacked(path, &file);
    let mut bytes = Vec::new();
    // One byte more, for readers that end the last line.
    memory::reserve(path, &mut bytes, size as usize + 1)?;
    while source.by_ref().take(STEP_BYTES).read_to_end(&mut bytes).map_err(unreadable)? > 0 {
        check(bytes.len() as u64)?;
        // A pipe or a gzip file does not say how much is to come, so the room for it doubles.
        if bytes.len() as u64 > size {
            memory::check_file(path, 2 * bytes.len())?;
        }
        let (free, ratio) = MAX_UNPACKING;
        if is_gzip(path)
            && bytes.len() > free
            && (&file).stream_position().is_ok_and(|packed| bytes.len() as u64 / ratio > packed)
        {
            let message = format!(
                "it unpacks to over {} MiB, and past the limit of {ratio} times its size; \
                 if that is meant, unpack it first",
                free >> 20
            );
            return Err(InputError::in_file(path, message));
        }
    }
    Ok(bytes)
}

/// The file's text: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    decode(path, read_bytes(path)?)
}

/// The text in `bytes`, which came from `path`.
pub fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, InputError> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    if damaged {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        let advice = match &*extension(path) {
            "bz2" | "xz" | "zip" | "zst" | "7z" | "tar" | "tgz" => {
                "unpack it first, or pack it as .gz"
            }
            "npy" => "save arrays with `numpy.savez`, or as text",
            "xls" | "xlsx" | "ods" | "parquet" | "mat" | "rds" | "pkl" => "export it as CSV",
            _ => "save the file as UTF-8, or end its name in .gz if it is gzipped",
        };
        return Err(InputError::on_line(path, line, format!("this is not UTF-8 text; {advice}")));
    }
    Ok(match text {
        Cow::Borrowed(whole) if whole.len() == bytes.len() => {
            String::from_utf8(bytes).expect("just decoded")
        }
        text => text.into_owned(),
    })
}

/// A name as it is compared. Unicode has two spellings of `é`, and macOS writes the other one.
pub(crate) fn name(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// A name without what slips in unnoticed: case, width, unseen characters and a final period.
pub(crate) fn bare_spelling(name: &str) -> String {
    let is_unseen = |letter: char| {
        letter.is_whitespace()
            || letter.is_control()
            || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
    };
    let name = name.trim_end_matches('.');
    if name.bytes().all(|byte| byte.is_ascii_graphic()) {
        return name.to_ascii_lowercase();
    }
    let letters = name.nfkc().filter(|&letter| !is_unseen(letter));
    letters.flat_map(char::to_lowercase).collect()
}

/// Bytes as lower-case hexadecimal, as checksums are written.
pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The line (from 1) that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The start of a piece of users' text, short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// The first few of users' names, for a message.
pub fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names = names.into_iter().map(|name| format!("{:?}", excerpt(&name.to_string())));
    let shown = names.by_ref().take(12).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
