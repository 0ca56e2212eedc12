//! The two ends of a Laplacian's spectrum, which give the spectral gap and the best constant weight.

mod closed_form;
mod lanczos;
mod tree;

pub(super) use closed_form::ClosedForm;
use faer::{Mat, Side};
use lanczos::Lanczos;
use tree::Tree;

use super::Graph;
use super::weights::Weights;

/// Up to this many agents, every eigenvalue is computed.
const DENSE_AGENTS: usize = 300;

/// The least and greatest eigenvalue on the vectors that sum to zero: λ_2 and λ_n.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extremes {
    pub low: f64,
    pub high: f64,
}

impl Extremes {
    /// The spectral gap of `I − scale·L`. Working with L, not W, keeps the digits of a tiny gap.
    pub fn gap(self, scale: f64) -> f64 {
        (scale * self.low).min(2.0 - scale * self.high)
    }
}

/// `(L v)_i = Σ_j w_ij (v_i − v_j)` on two or more agents. With mixing weights, `L = I − W`.
#[derive(Clone, Copy)]
pub(super) struct Laplacian<'a> {
    pub graph: &'a Graph,
    pub weights: &'a Weights,
}

impl Laplacian<'_> {
    /// Both ends of the spectrum.
    pub fn extremes(self) -> Option<Extremes> {
        if self.graph.agents() <= DENSE_AGENTS {
            return self.dense_extremes();
        }
        if let Some(tree) = Tree::of(self) {
            return Some(Extremes { low: tree.lowest(), high: tree.highest() });
        }
        let mut lanczos = Lanczos::new(self)?;
        let low = lanczos.lowest()?;
        Some(Extremes { low, high: lanczos.highest(|_| low)? })
    }

    /// The spectral gap of `I − L`.
    pub fn gap(self) -> Option<f64> {
        if self.graph.agents() <= DENSE_AGENTS {
            return Some(self.dense_extremes()?.gap(1.0));
        }
        // The high end is slow to converge on lattices, where a bound shows that it does not matter.
        let room = 2.0 - self.norm_bound();
        if let Some(tree) = Tree::of(self) {
            let low = tree.lowest();
            return Some(if low <= room { low } else { low.min(2.0 - tree.highest()) });
        }
        let mut lanczos = Lanczos::new(self)?;
        let low = lanczos.lowest()?;
        if low <= room {
            return Some(low);
        }
        Some(Extremes { low, high: lanczos.highest(|high| low.min(2.0 - high))? }.gap(1.0))
    }

    fn dense_extremes(self) -> Option<Extremes> {
        let agents = self.graph.agents();
        // Adding shift·11ᵀ/n moves the eigenvalue of the ones vector from 0 to above all the others.
        let shift = 2.0 * self.norm_bound();
        let mut matrix = Mat::full(agents, agents, shift / agents as f64);
        for i in 0..agents {
            for (j, weight) in self.row(i) {
                matrix[(i, j)] -= weight;
                matrix[(i, i)] += weight;
            }
        }
        let ascending = matrix.self_adjoint_eigenvalues(Side::Lower).ok()?;
        Some(Extremes { low: ascending[0], high: ascending[agents - 2] })
    }

    /// Gershgorin's bound on the size of an eigenvalue.
    fn norm_bound(self) -> f64 {
        let row = |agent| self.row(agent).map(|(_, weight)| weight.abs()).sum();
        2.0 * (0..self.graph.agents()).map(row).fold(0.0, f64::max)
    }

    /// An agent's neighbors, each with the weight of its edge.
    #[inline]
    fn row(self, agent: usize) -> impl Iterator<Item = (usize, f64)> {
        let neighbors = self.graph.neighbors(agent).iter().map(|&other| other as usize);
        neighbors.zip(self.weights.of_edges(self.graph, agent).iter().copied())
    }
}
