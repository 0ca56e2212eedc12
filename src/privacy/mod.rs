//! Differential privacy: the two mechanisms, their keys, and the accountant.
//!
//! Neighboring data sets differ in one record of one agent, which is replaced in its position.
//! Everything that an agent ever sends is (ε, δ)-private in its records, whatever the others do.

mod accountant;
mod gaussian;
mod pld;
mod secret;
mod select;
mod settings;
mod statement;

pub(crate) use accountant::MAX_STEPS;
pub use accountant::{AccountError, Releases, mu, rho};
pub use gaussian::Gaussian;
pub use secret::{Keying, Secret};
pub use select::{Vertex, select};
pub use settings::{Budget, Privacy, PrivacySettings};
pub use statement::{Noise, Phase, Statement};
