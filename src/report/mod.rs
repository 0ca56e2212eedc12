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
pub(crate) mod format;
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
mod study;
mod summary;
mod tables;
pub(crate) mod terminal;

pub use files::{OutputError, replace_file};
pub use folder::{Folder, FolderError};
pub use metrics::{Mark, MetricsFile};
pub use page::Report;
pub use picture::PICTURE;
pub use results::Results;
pub use study::{StudyEntry, StudyRun};
pub use summary::{Percentiles, Status, Summary, Tuning};

pub(crate) use edges::write_edges;
pub(crate) use files::{read_json, replace_file_as, write_json};
pub(crate) use page::remove_report;
pub(crate) use picture::write_picture;
pub(crate) use release::{NOT_PRIVATE, mark_not_private, write_release};
pub(crate) use snapshot::{Array, FINAL_STATE, LATENCY_LOG, write_final_state, write_latency_log};
pub(crate) use study::StudyIndex;
pub(crate) use tables::write_study_tables;

/// The version of the result files' format that this build writes.
pub const FORMAT: u32 = 1;
