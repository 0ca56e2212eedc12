//! Convex problems `min over a ball of the mean loss of the records`, with no y.

mod erm;
mod generated;
mod median;
mod scored;
mod signs;
mod sparse;

use std::borrow::Cow;

use super::{Appraisal, Clipped, DualSpace, Losses, Objective, Query, Sample, Wanted};
use crate::input::Keys;
use crate::input::form::Number;
use crate::math::{Ball, Set, Vector};

pub use erm::Erm;
pub use generated::{Lasso, Linear, Median};
pub(crate) use scored::Scored;
pub(crate) use sparse::Sparse;

/// The domain of a convex problem, and the bounds on one record's loss over it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Convex {
    /// The domain.
    pub ball: Ball,
    /// L, a bound on a gradient in the ball's dual norm.
    pub lipschitz: Bound,
    /// β in `‖g(x) − g(y)‖∞ ≤ β‖x − y‖₁`, if the loss is smooth.
    pub smoothness: Option<Bound>,
    /// Whether it is another problem without the ball: the scenario names one, or there is no minimum.
    pub needs_ball: bool,
}

/// A constant of a problem.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bound {
    /// From the scenario or a formula.
    Public(f64),
    /// Found from the records, so a private method must not use it.
    FromRecords(f64),
}

/// The keys that all convex problems share.
#[derive(Debug, Clone, Copy)]
struct Domain {
    ball: Ball,
    lipschitz: Option<f64>,
    smoothness: Option<f64>,
    is_named: bool,
}

impl Domain {
    fn read(keys: &mut Keys<'_>) -> Self {
        const SIZES: Number = Number::Between(1e-12, 1e12);
        let about = "The domain is a ball of this norm; by default 1";
        let norm = keys.optional("norm", about, Number::Between(1.0, 2.0));
        if norm.is_some_and(|norm| norm > 1.0 && norm < 1.01) {
            keys.refuse("norm", "must be 1, or from 1.01 to 2");
        }
        let radius = keys.optional("radius", "The radius of that ball; by default 1", SIZES);
        let about = "A bound on one record's gradient, in the dual norm";
        let lipschitz = keys.optional("lipschitz", about, SIZES);
        let about = "A bound on one record's curvature, from ℓ1 to ℓ∞";
        Self {
            ball: Ball { norm: norm.unwrap_or(1.0), radius: radius.unwrap_or(1.0) },
            lipschitz,
            smoothness: keys.optional("smoothness", about, Number::Between(0.0, 1e12)),
            is_named: norm.or(radius).is_some(),
        }
    }

    /// With the problem's own constants where the scenario gives none.
    fn or(self, lipschitz: Bound, smoothness: Option<Bound>) -> Convex {
        Convex {
            ball: self.ball,
            lipschitz: self.lipschitz.map_or(lipschitz, Bound::Public),
            smoothness: self.smoothness.map(Bound::Public).or(smoothness),
            needs_ball: self.is_named,
        }
    }
}

/// One agent's function: the mean of its records' losses.
pub(crate) struct Mean<L> {
    pub losses: L,
    pub records: usize,
}

impl<L> Mean<L> {
    fn all(&self) -> Vec<u32> {
        (0..self.records as u32).collect()
    }
}

impl<L: Losses> Objective for Mean<L> {
    fn dual(&self) -> DualSpace {
        DualSpace::new(0, Set::Free)
    }

    fn value(&self, x: &Vector, _: &Vector) -> f64 {
        self.losses.value(x.entries(), &self.all()) / self.records as f64
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        let records = query.draw.map_or_else(|| self.all().into(), |draw| Cow::from(&draw.records));
        let sample =
            Sample { records: &records, clip: f64::INFINITY, divisor: records.len() as f64 };
        self.clipped(query.x, query.y, sample, h, k);
    }

    fn concavity(&self, _: Option<usize>) -> f64 {
        1.0
    }

    fn records(&self) -> usize {
        self.records
    }

    fn maximize(&self, _: &Vector, _: &mut Vector) -> bool {
        true
    }

    /// With no y, the two values are one.
    fn appraise(&self, x: &Vector, y: &Vector, h: &mut Vector) -> Option<Appraisal> {
        let value = self.value(x, y);
        self.gradient(Query { x, y, draw: None, wanted: Wanted::X }, h, &mut y.clone());
        Some(Appraisal { value, phi: value, dual_error: 0.0, is_solved: true })
    }

    fn as_clipped(&self) -> Option<&dyn Clipped> {
        Some(self)
    }

    fn as_losses(&self) -> Option<&dyn Losses> {
        Some(&self.losses)
    }
}

impl<L: Losses> Clipped for Mean<L> {
    fn clipped(&self, x: &Vector, _: &Vector, sample: Sample<'_>, h: &mut Vector, _: &mut Vector) {
        h.entries_mut().fill(0.0f64);
        self.losses.add_clipped(x.entries(), sample.records, sample.clip, h.entries_mut());
        h.scale(1.0 / sample.divisor);
    }
}
