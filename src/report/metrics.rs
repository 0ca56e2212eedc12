//! `metrics.csv`, written as the run goes.

use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::OutputError;
use crate::input::InputError;
use crate::measure::Row;

/// A place in `metrics.csv`, with a checksum of all before it. The default is its start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    bytes: u64,
    crc: u32,
}

impl Mark {
    /// Refuses a `metrics.csv` in `folder` that no longer leads up to this mark.
    pub fn verify(self, folder: &Path) -> Result<(), InputError> {
        let (path, mut found) = (folder.join(MetricsFile::NAME), Self::default());
        (File::open(&path).and_then(|file| io::copy(&mut file.take(self.bytes), &mut found)))
            .map_err(|cause| InputError::unreadable(&path, cause))?;
        let message = "its rows are not those that the checkpoint was taken with; it was changed or cut short";
        (found == self).ok_or_else(|| InputError::in_file(&path, message))
    }
}

/// Writing moves the mark past the bytes.
impl Write for Mark {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut crc = crc32fast::Hasher::new_with_initial(self.crc);
        crc.update(bytes);
        *self = Self { bytes: self.bytes + bytes.len() as u64, crc: crc.finalize() };
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An open `metrics.csv`.
#[derive(Debug)]
pub struct MetricsFile {
    path: PathBuf,
    file: BufWriter<File>,
    end: Mark,
}

impl MetricsFile {
    /// Its name in a run's folder.
    pub const NAME: &str = "metrics.csv";

    /// Opens the file in `folder`, and drops whatever follows `mark`.
    pub fn open_at(folder: &Path, mark: Mark) -> Result<Self, OutputError> {
        let path = folder.join(Self::NAME);
        let open = || {
            let mut file = File::options().create(true).write(true).truncate(false).open(&path)?;
            file.set_len(mark.bytes)?;
            file.seek(SeekFrom::End(0))?;
            Ok(file)
        };
        let file = open().map_err(OutputError::on(&path))?;
        Ok(Self { path, file: BufWriter::new(file), end: mark })
    }

    /// The end of the rows so far.
    pub fn end(&self) -> Mark {
        self.end
    }

    /// Adds a row, after the header if it is the first.
    pub fn append(&mut self, row: &Row) -> Result<(), OutputError> {
        if self.end.bytes == 0 {
            self.write_line(row.0.keys())?;
        }
        self.write_line(row.0.values())
    }

    /// One write for each line, so that the file does not end in half a row while the run goes.
    fn write_line(&mut self, cells: impl Iterator<Item = impl Display>) -> Result<(), OutputError> {
        let mut line = String::with_capacity(256);
        cells.for_each(|cell| write!(line, "{cell},").expect("strings grow"));
        line.pop();
        line.push('\n');
        (self.file.write_all(line.as_bytes()).and(self.end.write_all(line.as_bytes())))
            .map_err(OutputError::on(&self.path))
    }

    /// Hands the rows so far to the system and, if `durably`, waits until they are on the disk.
    pub fn flush(&mut self, durably: bool) -> Result<(), OutputError> {
        self.file.flush().map_err(OutputError::on(&self.path))?;
        if durably {
            self.file.get_ref().sync_data().map_err(OutputError::on(&self.path))?;
        }
        Ok(())
    }
}
