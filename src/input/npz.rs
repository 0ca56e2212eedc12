//! NumPy's NPZ files: zip archives of arrays.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::Deserialize;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

pub use super::array::Array;
use super::array::{Element, Packed};
use super::{InputError, Place, memory, text};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_AXES: usize = 64;

/// An NPZ file, open for reading.
#[derive(Debug)]
pub struct Npz {
    path: PathBuf,
    names: Vec<String>,
    archive: Mutex<ZipArchive<BufReader<File>>>,
}

#[derive(Deserialize)]
struct Header {
    descr: serde_json::Value,
    fortran_order: bool,
    shape: Vec<usize>,
}

impl Npz {
    /// Opens the archive. Arrays are read when they are asked for.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let file = File::open(path).map_err(|cause| InputError::unreadable(path, cause))?;
        let archive = ZipArchive::new(BufReader::new(file)).map_err(|cause| {
            InputError::in_file(path, format!("this is not a file from numpy.savez: {cause}"))
        })?;
        let members = archive.file_names().flatten();
        let names = members.filter_map(|name| Some(name.strip_suffix(".npy")?.into())).collect();
        Ok(Self { path: path.into(), names, archive: Mutex::new(archive) })
    }

    /// The names of the arrays, in file order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether there is an array called `name`.
    pub fn has(&self, name: &str) -> bool {
        self.archive.lock().index_for_name(&format!("{name}.npy")).is_some()
    }

    /// The array called `name`, of any integer, float or boolean type. Every entry must be finite.
    pub fn array(&self, name: &str) -> Result<Array, InputError> {
        self.packed(name)?.unpack()
    }

    /// The file's path.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The array called `name`, in its own element type.
    pub(crate) fn packed(&self, name: &str) -> Result<Packed<'_>, InputError> {
        let refuse = |message| InputError::in_file(&self.path, message);
        if !self.has(name) {
            let names = text::list(&self.names);
            return Err(refuse(format!("there is no array `{name}`; the arrays are {names}")));
        }
        let mut bytes = self.member(name)?;
        let (header, start) = parse_header(&bytes)
            .ok_or_else(|| refuse(format!("`{name}` is not a plain NumPy array")))?;
        let element = header.descr.as_str().and_then(Element::named).ok_or_else(|| {
            let found = text::excerpt(&header.descr.to_string());
            refuse(format!("`{name}` has type {found}, but needs integers, floats or booleans"))
        })?;
        bytes.drain(..start);
        let mut array = Packed::new(&self.path, format!("`{name}`"), header.shape, element, bytes)?;
        if header.fortran_order {
            array.undo_fortran_order()?;
        }
        Ok(array)
    }

    fn member(&self, name: &str) -> Result<Vec<u8>, InputError> {
        let unreadable = |cause| InputError::unreadable(&self.path, cause);
        let mut archive = self.archive.lock();
        let member =
            archive.by_name(&format!("{name}.npy")).map_err(|cause| unreadable(cause.into()))?;
        let (size, place) = (member.size(), Place::File(self.path.as_path().into(), None));
        let what = format!("the size of `{name}` in bytes");
        InputError::check_limit(&place, &what, size, text::MAX_FILE_BYTES)?;
        let mut bytes = Vec::new();
        memory::reserve(&self.path, &mut bytes, size as usize)?;
        // Reading on to the member's end checks its checksum.
        member.take(size + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }
}

/// An NPY header, and where the entries start. The header is a Python dictionary, nearly JSON.
fn parse_header(bytes: &[u8]) -> Option<(Header, usize)> {
    let (length, rest) = match bytes.strip_prefix(MAGIC)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (python, entries) = rest.split_at_checked(length as usize)?;
    // Python 2 wrote long integers as `28L`.
    let python = str::from_utf8(python).ok()?.replace([' ', 'L'], "");
    let spellings = [
        ("'", "\""),
        ("(", "["),
        (")", "]"),
        (",]", "]"),
        (",}", "}"),
        ("True", "true"),
        ("False", "false"),
    ];
    let json = spellings.iter().fold(python, |text, (from, to)| text.replace(from, to));
    let header: Header = serde_json::from_str(&json).ok()?;
    (header.shape.len() <= MAX_AXES).then_some((header, bytes.len() - entries.len()))
}

/// Writes arrays of `f64` as they come, uncompressed. The same arrays give the same bytes.
pub struct NpzWriter<W: Write> {
    archive: ZipWriter<StreamWriter<W>>,
}

impl<W: Write> NpzWriter<W> {
    /// An archive without arrays.
    pub fn new(writer: W) -> Self {
        Self { archive: ZipWriter::new_stream(writer) }
    }

    /// Adds an array. `values` are row-major, and must be as many as `shape` holds.
    pub fn add(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = f64>,
    ) -> io::Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .large_file(true);
        self.archive.start_file(format!("{name}.npy"), options)?;
        let axes: String = shape.iter().map(|axis| format!("{axis},")).collect();
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({axes}), }}");
        // With the 10 bytes before it and its line break, the header fills blocks of 64 bytes.
        let padded = (header.len() + 11).next_multiple_of(64) - 11;
        let length = u16::try_from(padded + 1).map_err(io::Error::other)?;
        let mut member = BufWriter::with_capacity(1 << 16, &mut self.archive);
        member.write_all(&[MAGIC, &[1, 0], &length.to_le_bytes()].concat())?;
        writeln!(member, "{header:padded$}")?;
        let mut count = 0;
        for value in values {
            member.write_all(&value.to_le_bytes())?;
            count += 1;
        }
        if count != shape.iter().product::<usize>() {
            return Err(io::Error::other(format!("`{name}` has {count} values for {shape:?}")));
        }
        member.into_inner()?;
        Ok(())
    }

    /// Ends the archive and flushes the writer.
    pub fn finish(self) -> io::Result<()> {
        self.archive.finish()?.flush()
    }
}
