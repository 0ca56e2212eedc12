//! The image sets that go by name: found in the data folder, or downloaded there once.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::arrays;
use super::dataset::Reading;
use crate::input::text::hex;
use crate::input::{InputError, text};

/// The variable that names the data folder.
const FOLDER_VARIABLE: &str = "SADDLESTEP_DATA";
/// The variable that names an address to download from, laid out as the data folder is.
const MIRROR_VARIABLE: &str = "SADDLESTEP_MIRROR";

/// Training images and labels, then test images and labels.
const FILES: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];

/// A data set in four IDX files.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Published<'a> {
    pub name: &'a str,
    /// Where its gzipped [`FILES`] are served.
    pub address: &'a str,
    /// The SHA-256 of each, unpacked, since mirrors compress differently.
    pub checksums: [&'a str; 4],
}

pub(super) const MNIST: Published = Published {
    name: "mnist",
    address: "https://ossci-datasets.s3.amazonaws.com/mnist",
    checksums: [
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    ],
};

pub(super) const FASHION_MNIST: Published = Published {
    name: "fashion-mnist",
    address: "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
    checksums: [
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ],
};

/// Saves what an address serves into a file, or says why it could not.
pub(super) type Fetch<'a> = &'a dyn Fn(&str, &Path) -> Result<(), String>;

impl Published<'_> {
    /// Reads the training and test records from the user's data folder.
    pub(super) fn load(&self) -> Result<Vec<Reading>, InputError> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let root = (variable(FOLDER_VARIABLE).map(PathBuf::from))
            .or_else(|| Some(dirs::cache_dir()?.join("saddlestep")))
            .ok_or_else(|| {
                let reason = format!("needs a data folder; name one in {FOLDER_VARIABLE}");
                InputError::key("data.dataset", reason)
            })?;
        let mirror = variable(MIRROR_VARIABLE).map(|mirror| {
            format!("{}/{}", mirror.to_string_lossy().trim_end_matches('/'), self.name)
        });
        #[cfg(feature = "download")]
        let fetch = |address: &str, into: &Path| super::download::Client::new().save(address, into);
        #[cfg(not(feature = "download"))]
        let fetch = |_: &str, _: &Path| Err("this build lacks the feature `download`".into());
        let address = mirror.as_deref().unwrap_or(self.address);
        Published { address, ..*self }.load_from(&root.join(self.name), &fetch)
    }

    pub(super) fn load_from(
        &self,
        folder: &Path,
        fetch: Fetch<'_>,
    ) -> Result<Vec<Reading>, InputError> {
        let part = |first| {
            let (path, images) = self.file(folder, first, fetch)?;
            arrays::read_idx(&path, images, &self.file(folder, first + 1, fetch)?.0)
        };
        [0, 2].into_iter().map(part).collect()
    }

    /// The path and the checked contents of one of [`FILES`], gzipped or not.
    fn file(
        &self,
        folder: &Path,
        index: usize,
        fetch: Fetch<'_>,
    ) -> Result<(PathBuf, Vec<u8>), InputError> {
        let (name, checksum) = (FILES[index], self.checksums[index]);
        let is_genuine = |bytes: &[u8]| hex(&Sha256::digest(bytes)) == checksum;
        let packed = folder.join(format!("{name}.gz"));
        if let Some(path) = [folder.join(name), packed.clone()].into_iter().find(|at| at.exists()) {
            let bytes = text::read_bytes(&path)?;
            if is_genuine(&bytes) {
                return Ok((path, bytes));
            }
            let message = format!(
                "this is not the file of {}: its checksum differs. Delete it to have it downloaded, \
                 or read it with `data.file`",
                self.name
            );
            return Err(InputError::in_file(&path, message));
        }
        // The file gets its name only once it is whole, and other processes may be fetching it too.
        let partial = folder.join(format!("{name}.{}.partial.gz", std::process::id()));
        let address = format!("{}/{name}.gz", self.address);
        let download = || {
            std::fs::create_dir_all(folder).map_err(|cause| cause.to_string())?;
            fetch(&address, &partial)?;
            let bytes = (text::read_bytes(&partial).ok().filter(|bytes| is_genuine(bytes)))
                .ok_or("what came has the wrong checksum")?;
            std::fs::rename(&partial, &packed).map_err(|cause| cause.to_string())?;
            Ok((packed.clone(), bytes))
        };
        download().map_err(|cause: String| {
            std::fs::remove_file(&partial).ok();
            let reason = format!(
                "is \"{}\", and {address} could not be downloaded: {cause}. Put {}.gz into {}, or \
                 set {FOLDER_VARIABLE} to a folder that has them under {}/",
                self.name,
                FILES.join(".gz, "),
                folder.display(),
                self.name,
            );
            InputError::key("data.dataset", reason)
        })
    }
}
