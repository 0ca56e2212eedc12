//! A penalty on a linear model's weights, added to every agent's function.

use super::{Appraisal, Clipped, DualSpace, Objective, Query, Sample, Wanted};
use crate::input::form::Number;
use crate::input::{Keys, Kind};
use crate::math::Vector;

/// The penalty on each weight w.
#[derive(Debug, Clone, Copy)]
pub(super) enum Regularizer {
    /// `λw²/2`.
    L2 { lambda: f64 },
    /// `λαw²/(1 + αw²)`.
    Nonconvex { lambda: f64, alpha: f64 },
}

const REGULARIZERS: &[Kind<Option<Regularizer>>] = &[
    Kind { name: "none", about: "No penalty", read: |_| None },
    Kind {
        name: "l2",
        about: "λ‖w‖²/2",
        read: |keys| Some(Regularizer::L2 { lambda: read_lambda(keys) }),
    },
    Kind {
        name: "nonconvex",
        about: "λ Σ αw²/(1 + αw²)",
        read: |keys| {
            let lambda = read_lambda(keys);
            let about = "α: the penalty levels off for weights beyond 1/√α";
            let alpha = keys.or("alpha", about, Number::Positive, 1.0);
            Some(Regularizer::Nonconvex { lambda, alpha })
        },
    },
];

fn read_lambda(keys: &mut Keys<'_>) -> f64 {
    keys.required("lambda", "λ, the weight of the penalty", Number::AtLeast(0.0))
}

impl Regularizer {
    /// Reads `regularizer`, or refuses one for the reason in `unused`.
    pub(super) fn read(keys: &mut Keys<'_>, unused: Option<&str>) -> Option<Self> {
        let about = "A penalty on the weights of a linear model";
        let regularizer = keys.kind("regularizer", about, REGULARIZERS, None).flatten();
        regularizer.and(unused).inspect(|&reason| keys.refuse("regularizer", reason));
        regularizer
    }

    /// The penalty on one weight, and its slope.
    #[inline(always)]
    fn at(self, w: f64) -> (f64, f64) {
        match self {
            Self::L2 { lambda } => (0.5 * lambda * w * w, lambda * w),
            Self::Nonconvex { lambda, alpha } => {
                let damping = 1.0 / (1.0 + alpha * w * w);
                (lambda * alpha * w * w * damping, 2.0 * lambda * alpha * w * damping * damping)
            }
        }
    }
}

/// `inner`, with any penalty on the first `weights` entries of x.
pub(super) fn regularized(
    inner: impl Objective + 'static,
    regularizer: Option<Regularizer>,
    weights: usize,
) -> Box<dyn Objective> {
    match regularizer {
        Some(regularizer) => Box::new(Regularized { inner, regularizer, weights }),
        None => Box::new(inner),
    }
}

struct Regularized<O> {
    inner: O,
    regularizer: Regularizer,
    weights: usize,
}

impl<O> Regularized<O> {
    fn penalty(&self, x: &Vector) -> f64 {
        x.entries()[..self.weights].iter().map(|&w| self.regularizer.at(w).0).sum()
    }

    fn add_slopes(&self, x: &Vector, h: &mut Vector) {
        for (slope, &w) in h.entries_mut::<f64>().iter_mut().zip(&x.entries()[..self.weights]) {
            *slope += self.regularizer.at(w).1;
        }
    }
}

impl<O: Objective> Objective for Regularized<O> {
    fn dual(&self) -> DualSpace {
        self.inner.dual()
    }

    fn value(&self, x: &Vector, y: &Vector) -> f64 {
        self.inner.value(x, y) + self.penalty(x)
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        let Query { x, wanted, .. } = query;
        self.inner.gradient(query, h, k);
        if wanted != Wanted::Y {
            self.add_slopes(x, h);
        }
    }

    fn concavity(&self, batch: Option<usize>) -> f64 {
        self.inner.concavity(batch)
    }

    fn records(&self) -> usize {
        self.inner.records()
    }

    fn as_clipped(&self) -> Option<&dyn Clipped> {
        self.inner.as_clipped().map(|_| self as _)
    }

    fn start(&self, x: &mut Vector) {
        self.inner.start(x);
    }

    fn origin(&self) -> Option<&Vector> {
        self.inner.origin()
    }

    fn maximize(&self, x: &Vector, y: &mut Vector) -> bool {
        self.inner.maximize(x, y)
    }

    fn appraise(&self, x: &Vector, y: &Vector, h: &mut Vector) -> Option<Appraisal> {
        let (inner, penalty) = (self.inner.appraise(x, y, h)?, self.penalty(x));
        self.add_slopes(x, h);
        Some(Appraisal { value: inner.value + penalty, phi: inner.phi + penalty, ..inner })
    }
}

/// The penalty depends on no record, so it is neither clipped nor a cost to privacy.
impl<O: Objective> Clipped for Regularized<O> {
    fn clipped(&self, x: &Vector, y: &Vector, sample: Sample<'_>, h: &mut Vector, k: &mut Vector) {
        self.inner.as_clipped().expect("offered only if it can clip").clipped(x, y, sample, h, k);
        self.add_slopes(x, h);
    }
}
