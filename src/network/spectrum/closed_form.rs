//! Graphs whose unweighted Laplacian has known eigenvalues.

use std::f64::consts::PI;

use super::Extremes;

/// A formula for the spectrum of a graph of two or more agents.
#[derive(Debug, Clone)]
pub(in crate::network) enum ClosedForm {
    /// λ_2 and λ_n themselves.
    Ends(f64, f64),
    /// A path of this many agents.
    Path(usize),
    /// A ring of this many agents.
    Ring(usize),
    /// Agent i is joined to `i + s mod n`, for each s of these distinct offsets.
    Circulant(usize, Vec<usize>),
    /// A Cartesian product, whose eigenvalues are sums of one from each factor.
    Product(Vec<ClosedForm>),
}

/// `1 − cos(2πk/n)`, without the cancellation at small angles.
fn versine(k: usize, n: usize) -> f64 {
    2.0 * (PI * k as f64 / n as f64).sin().powi(2)
}

impl ClosedForm {
    pub fn extremes(&self) -> Extremes {
        let none = Extremes { low: f64::INFINITY, high: 0.0 };
        let (low, high) = match *self {
            Self::Ends(low, high) => (low, high),
            Self::Path(1) | Self::Ring(1) => return none,
            Self::Ring(2) => (2.0, 2.0),
            Self::Path(n) => (2.0 * versine(1, 2 * n), 2.0 * versine(n - 1, 2 * n)),
            Self::Ring(n) => (2.0 * versine(1, n), 2.0 * versine(n / 2, n)),
            Self::Circulant(n, ref offsets) => {
                let versines: Vec<_> = (0..=n / 2).map(|k| versine(k, n)).collect();
                // Eigenvalue j is the sum of the versines of j·s.
                let mut values = vec![0.0; n / 2];
                for offset in offsets {
                    let mut k = 0;
                    for value in &mut values {
                        k = if k + offset < n { k + offset } else { k + offset - n };
                        *value += versines[k.min(n - k)];
                    }
                }
                (values.into_iter()).fold((none.low, none.high), |(low, high), value| {
                    (low.min(value), high.max(value))
                })
            }
            Self::Product(ref factors) => (factors.iter().map(Self::extremes))
                .fold((none.low, none.high), |(low, high), ends| {
                    (low.min(ends.low), high + ends.high)
                }),
        };
        Extremes { low, high }
    }
}
