//! Lanczos' method for the ends of a large Laplacian's spectrum.
//!
//! faer's restarted solver holds over a hundred vectors, and restarts slow it on the clustered
//! spectra of graphs with small gaps. The plain recurrence holds two. Its loss of orthogonality only
//! repeats eigenvalues that have converged, which does no harm at the ends.

use rand::RngExt;

use super::Laplacian;
use crate::math::random::stream;
use crate::network::distance;

/// The most agents and neighbor entries that the products may visit, in all.
const BUDGET: usize = 2_000_000_000;
const MAX_STEPS: usize = 100_000;
/// A residual bounds the distance to an eigenvalue. The error is usually near its square.
const RELATIVE_RESIDUAL: f64 = 1e-6;
/// The residual, as a share of ‖L‖, below which there is only rounding.
const ROUNDING: f64 = 1e-14;

/// `β_k q_{k+1} = L q_k − α_k q_k − β_{k−1} q_{k−1}`, on the vectors that sum to zero.
pub(super) struct Lanczos<'a> {
    laplacian: Laplacian<'a>,
    norm: f64,
    max_steps: usize,
    /// Multiples of q_{k−1} and q_k, which saves a pass to scale them.
    previous: Vec<f64>,
    current: Vec<f64>,
    /// Their lengths.
    lengths: [f64; 2],
    /// The diagonal and off-diagonal of the tridiagonal matrix T.
    alphas: Vec<f64>,
    betas: Vec<f64>,
}

/// Takes `times·other + mean` from `v`, and returns its length.
fn subtract(v: &mut [f64], times: f64, other: &[f64], mean: f64) -> f64 {
    let block = |(v, other): (&mut [f64], &[f64])| {
        v.iter_mut().zip(other).for_each(|(x, other)| *x -= times * other + mean);
        faer::ColRef::from_slice(v).squared_norm_l2()
    };
    // A block is still in the cache for its norm.
    v.chunks_mut(1024).zip(other.chunks(1024)).map(block).sum::<f64>().sqrt()
}

impl<'a> Lanczos<'a> {
    /// `None` if the budget's steps would not even cross the graph, as an eigenvector has to.
    pub fn new(laplacian: Laplacian<'a>) -> Option<Self> {
        let (graph, agents) = (laplacian.graph, laplacian.graph.agents());
        let max_steps = MAX_STEPS.min(BUDGET / (agents + 2 * graph.edges()));
        if max_steps < agents && distance::eccentricity(graph, 0) > max_steps {
            return None;
        }
        let mut random = stream(0, "lanczos", 0);
        let mut current: Vec<f64> = (0..agents).map(|_| random.random()).collect();
        let (previous, mean) = (vec![0.0; agents], current.iter().sum::<f64>() / agents as f64);
        let lengths = [1.0, subtract(&mut current, 0.0, &previous, mean)];
        let (norm, alphas, betas) = (laplacian.norm_bound(), Vec::new(), Vec::new());
        Some(Self { laplacian, norm, max_steps, previous, current, lengths, alphas, betas })
    }

    /// λ_2, accurate relative to itself.
    pub fn lowest(&mut self) -> Option<f64> {
        self.converge(1.0, |low| low)
    }

    /// λ_n, accurate relative to `scale(λ_n)`.
    pub fn highest(&mut self, scale: impl Fn(f64) -> f64) -> Option<f64> {
        self.converge(-1.0, scale)
    }

    /// Steps until the least eigenvalue of `sign·L` has converged, or the budget is spent.
    fn converge(&mut self, sign: f64, scale: impl Fn(f64) -> f64) -> Option<f64> {
        let (max_steps, rounding) = (self.max_steps, ROUNDING * self.norm);
        loop {
            let steps = self.alphas.len();
            if let Some(&beta) = self.betas.last() {
                let (value, last_entry) = self.least_ritz_pair(sign);
                let allowed = rounding.max(RELATIVE_RESIDUAL * scale(sign * value));
                if beta <= rounding || beta * last_entry.abs() <= allowed {
                    return Some(sign * value);
                }
            }
            if steps >= max_steps {
                return None;
            }
            for _ in steps..max_steps.min(steps + 2 + steps / 24) {
                // With nothing left over, the vectors so far span an invariant subspace.
                if self.step() <= rounding {
                    break;
                }
            }
        }
    }

    fn step(&mut self) -> f64 {
        let last_beta = self.betas.last().copied().unwrap_or(0.0);
        let (laplacian, current) = (self.laplacian, &self.current[..]);
        let (back, scale) = (last_beta / self.lengths[0], self.lengths[1].recip());
        let (mut product, mut next_sum, mut sum) = (0.0, 0.0, 0.0);
        for (agent, (next, &own)) in self.previous.iter_mut().zip(current).enumerate() {
            let terms = laplacian.row(agent).map(|(other, weight)| weight * (own - current[other]));
            *next = scale * terms.sum::<f64>() - back * *next;
            (product, next_sum, sum) = (product + *next * own, next_sum + *next, sum + own);
        }
        let alpha = scale * product;
        let mean = (next_sum - alpha * scale * sum) / current.len() as f64;
        let beta = subtract(&mut self.previous, alpha * scale, current, mean);
        self.lengths = [self.lengths[1], beta];
        std::mem::swap(&mut self.previous, &mut self.current);
        self.alphas.push(alpha);
        self.betas.push(beta);
        beta
    }

    /// The pivots of `sign·T − shift`, which are all positive just when `shift` is below its spectrum.
    fn pivots(&self, sign: f64, shift: f64) -> impl Iterator<Item = f64> {
        self.alphas.iter().zip(&self.betas).scan(0.0, move |carried, (alpha, beta)| {
            let pivot = sign * alpha - shift - *carried;
            *carried = beta * beta / pivot;
            Some(pivot)
        })
    }

    /// The least eigenvalue of `sign·T` by bisection, and the last entry of its unit eigenvector
    /// by inverse iteration.
    fn least_ritz_pair(&self, sign: f64) -> (f64, f64) {
        let (mut below, mut above) = (-2.0 * self.norm, 2.0 * self.norm);
        for _ in 0..64 {
            let middle = f64::midpoint(below, above);
            let is_below = self.pivots(sign, middle).all(|pivot| pivot > 0.0);
            *(if is_below { &mut below } else { &mut above }) = middle;
        }
        // With its off-diagonal made negative, which changes only signs, the eigenvector is positive.
        let pivots: Vec<_> = self.pivots(sign, below).collect();
        let last = pivots.len() - 1;
        let mut vector = vec![1.0; pivots.len()];
        for _ in 0..3 {
            for k in 0..last {
                vector[k + 1] += vector[k] * self.betas[k] / pivots[k];
            }
            vector[last] /= pivots[last];
            for k in (0..last).rev() {
                vector[k] = (vector[k] + self.betas[k] * vector[k + 1]) / pivots[k];
            }
            let length = faer::ColRef::from_slice(&vector).norm_l2();
            vector.iter_mut().for_each(|x| *x /= length);
        }
        (above, vector[last])
    }
}
