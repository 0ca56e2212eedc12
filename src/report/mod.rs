//! Results as files and tables.

mod files;
mod folder;
pub mod format;
mod metrics;
mod picture;
mod release;
mod snapshot;
mod summary;
mod tables;
pub mod terminal;

pub use files::{OutputError, read_json, replace_file, replace_file_as, write_json};
pub use folder::{Folder, FolderError};
pub use metrics::{Mark, MetricsFile};
pub use picture::{PICTURE, write_picture};
pub use release::{NOT_PRIVATE, mark_not_private, write_release};
pub use snapshot::{FINAL_STATE, LATENCY_LOG, write_final_state, write_latency_log};
pub use summary::{Percentiles, Status, Summary, Tuning};
pub use tables::{StudyEntry, StudyIndex, StudyRun, write_study_tables};

/// The version of the result files' format that this build writes.
pub const FORMAT: u32 = 1;
