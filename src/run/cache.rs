//! What has been read from files, so that many runs read each once.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::data::{Dataset, Source};
use crate::input::InputError;
use crate::input::text::hex;

/// Data sets and checksums, by where they came from.
#[derive(Default)]
pub struct FileCache {
    datasets: Mutex<Vec<(Source, Arc<Dataset>)>>,
    checksums: Mutex<HashMap<PathBuf, String>>,
}

impl FileCache {
    pub(super) fn dataset(&self, source: &Source) -> Result<Arc<Dataset>, InputError> {
        let mut loaded = self.datasets.lock();
        if let Some((_, dataset)) = loaded.iter().find(|(known, _)| known == source) {
            return Ok(dataset.clone());
        }
        let dataset = Arc::new(source.load()?);
        loaded.push((source.clone(), dataset.clone()));
        Ok(dataset)
    }

    /// `sha256:` and the file's checksum. A pipe cannot be read twice, so it has none.
    pub(super) fn checksum(&self, path: &Path) -> Result<String, InputError> {
        let mut known = self.checksums.lock();
        if !known.contains_key(path) && path.is_file() {
            known.insert(
                path.into(),
                sha256(path).map_err(|cause| InputError::unreadable(path, cause))?,
            );
        }
        Ok(format!("sha256:{}", known.get(path).map_or("", String::as_str)))
    }
}

fn sha256(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hash) =
        (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        hash.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
    Ok(hex(&hash.finalize()))
}
