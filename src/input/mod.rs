//! What users hand us: text, settings, and the errors that point into them.

pub mod array;
mod error;
pub mod form;
mod keys;
pub mod memory;
pub mod npz;
mod setting;
pub mod table;
pub mod text;
pub mod units;

pub use error::{Fault, InputError, Place, nearest};
pub use keys::{Keys, Kind, Resolved};
pub use setting::{Body, Setting};
