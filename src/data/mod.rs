//! Labelled records: read from files, split into training and test sets, and dealt to agents.

mod arrays;
mod csv;
mod dataset;
#[cfg(feature = "download")]
mod download;
mod header;
mod labels;
mod libsvm;
mod named;
mod partition;
mod scale;
mod settings;
mod shards;
mod source;

pub use dataset::Dataset;
pub use settings::DataSettings;
pub use shards::{Records, Shards};
pub use source::Source;

/// The most features that a record may have.
pub const MAX_FEATURES: usize = 10_000_000;

/// The most distinct labels that a data set may have.
pub const MAX_CLASSES: usize = 100_000;
