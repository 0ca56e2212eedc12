//! Results as files, tables and figures.
//!
//! ```no_run
//! use saddlestep::report::{Report, Results};
//!
//! let results = Results::read(&["runs/topologies-1"])?;
//! Report::of(&results)?.write("runs/topologies-1".as_ref())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod edges;
mod files;
mod folder;
pub mod format;
mod metrics;
mod page;
mod picture;
mod plot;
mod ranking;
mod release;
mod results;
mod sections;
mod snapshot;
pub mod statistics;
mod summary;
mod tables;
pub mod terminal;

pub use edges::write_edges;
pub use files::{OutputError, read_json, replace_file, replace_file_as, write_json};
pub use folder::{Folder, FolderError};
pub use metrics::{Mark, MetricsFile};
pub use page::{Report, remove_report};
pub use picture::{PICTURE, write_picture};
pub use release::{NOT_PRIVATE, mark_not_private, write_release};
pub use results::Results;
pub use snapshot::{Array, FINAL_STATE, LATENCY_LOG, write_final_state, write_latency_log};
pub use summary::{Percentiles, Status, Summary, Tuning};
pub use tables::{StudyEntry, StudyIndex, StudyRun, write_study_tables};

/// The version of the result files' format that this build writes.
pub const FORMAT: u32 = 1;
