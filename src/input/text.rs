//! Files as bytes and as text. Every reader starts here.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{InputError, Place};

/// The most that one file may hold, once unpacked.
pub const MAX_FILE_BYTES: u64 = 16 << 30;

/// The file's type in lower case, looking past a final `.gz`.
pub fn extension(path: &Path) -> String {
    let name = if is_gzip(path) { Path::new(path.file_stem().unwrap_or_default()) } else { path };
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"))
}

/// The file's bytes, unpacked if its name ends in `.gz`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, InputError> {
    let unreadable = |cause| InputError::unreadable(path, cause);
    let place = Place::File(path.into(), None);
    let check = |size| InputError::check_limit(&place, "its size in bytes", size, MAX_FILE_BYTES);
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    check(size)?;
    let source: Box<dyn Read> = if is_gzip(path) {
        Box::new(flate2::read::MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).map_err(|cause| unreadable(cause.into()))?;
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check(bytes.len() as u64)?;
    Ok(bytes)
}

/// The file's text: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let bytes = read_bytes(path)?;
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    if damaged {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(InputError::on_line(
            path,
            line,
            "this is not UTF-8 text; save the file as UTF-8",
        ));
    }
    Ok(text.into_owned())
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
