//! Audits of the real mechanisms, on data sets made to leak as much as can be. An audit can refute
//! privacy, never prove it. Each is also run with faults put in, to show that it would notice.

mod gaussian;
mod selection;

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::brief::Brief;
use crate::math::Ball;
use crate::privacy::{Budget, Keying, Privacy};
use crate::problem::convex::Sparse;

pub use gaussian::statistical;

/// What one audit measured.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    /// What was audited.
    pub subject: String,
    /// The fault that was put in, if any.
    pub fault: Option<&'static str>,
    /// The measure.
    pub value: f64,
    /// Where a right mechanism puts it. The lower end shows that the audit has power.
    pub allowed: RangeInclusive<f64>,
}

impl Finding {
    /// Whether a right mechanism passed, or a faulty one was seen to leak.
    pub fn is_as_expected(&self) -> bool {
        match self.fault {
            None => self.allowed.contains(&self.value),
            Some(_) => self.value > *self.allowed.end(),
        }
    }
}

/// The exact audits of the exponential mechanism, and a test of its frequencies.
pub fn exact() -> Vec<Finding> {
    [selection::pure(), selection::concentrated(), vec![selection::frequencies()]].concat()
}

/// One agent with `records` in the unit ℓ1 ball, and L = ε = 1.
pub(super) fn brief(dim: usize, records: usize, delta: f64) -> Brief {
    let budget = Some(Budget { epsilon: 1.0, delta });
    Brief {
        dim,
        ball: Ball { norm: 1.0, radius: 1.0 },
        lipschitz: 1.0,
        smoothness: None,
        records: vec![records],
        privacy: Privacy { budget, clip: None, keying: Keying::Seed(0) },
        seed: 0,
    }
}

/// Records whose rows are all ones.
fn ones(dim: usize, records: usize) -> Arc<Sparse> {
    let (mut rows, columns) = (Sparse::default(), (0..dim as u32).collect::<Vec<_>>());
    (0..records).for_each(|_| rows.push(&columns, &vec![1.0; dim]));
    rows.into()
}
