//! The spectrum of a tree, on which Lanczos is at its slowest and elimination makes no fill.

use super::Laplacian;

/// Bisection stops at this relative width.
const WIDTH: f64 = 1e-13;
/// Shifts that are tried in one pass. Their divisions overlap.
const SHIFTS: usize = 4;

/// A weighted tree in breadth-first order, so that each agent comes after its parent.
pub(super) struct Tree {
    /// The place of each agent's parent, and the weight of the edge to it. The root's weighs 0.
    parents: Vec<(u32, f64)>,
    norm: f64,
}

impl Tree {
    /// `None` unless the graph, which is connected, is a tree with positive weights.
    pub fn of(laplacian: Laplacian<'_>) -> Option<Self> {
        let agents = laplacian.graph.agents();
        if laplacian.graph.edges() + 1 != agents {
            return None;
        }
        let (mut order, mut parents) = (vec![0], vec![(0, 0.0)]);
        for place in 0..agents {
            let parent = order[parents[place].0 as usize];
            for (child, weight) in laplacian.row(order[place]).filter(|&(it, _)| it != parent) {
                order.push(child);
                parents.push((place as u32, (weight > 0.0).then_some(weight)?));
            }
        }
        Some(Self { parents, norm: laplacian.norm_bound() })
    }

    /// λ_2.
    pub fn lowest(&self) -> f64 {
        self.eigenvalue(2)
    }

    /// λ_n.
    pub fn highest(&self) -> f64 {
        self.eigenvalue(self.parents.len())
    }

    /// The `rank`-th eigenvalue from below. Shifts are spaced by ratio, which suits a tiny one.
    fn eigenvalue(&self, rank: usize) -> f64 {
        let (mut below, mut above) = (1e-30 * self.norm, 2.0 * self.norm);
        let mut sums = vec![[0.0; SHIFTS]; self.parents.len()];
        while above - below > WIDTH * above {
            let ratio = (above / below).powf(1.0 / (SHIFTS + 1) as f64);
            let shifts = std::array::from_fn(|k| below * ratio.powi(k as i32 + 1));
            for (shift, count) in shifts.into_iter().zip(self.counts_below(shifts, &mut sums)) {
                if count >= rank {
                    above = shift;
                    break;
                }
                below = shift;
            }
        }
        below.midpoint(above)
    }

    /// By Sylvester's law, as many eigenvalues lie below σ as `L − σ` has negative pivots. From the
    /// leaves up, a pivot is `w + t` with `t = Σ_children w·t/(w + t) − σ`, which keeps the digits
    /// of a tiny σ. `sums` is zero before and after.
    fn counts_below(&self, shifts: [f64; SHIFTS], sums: &mut [[f64; SHIFTS]]) -> [usize; SHIFTS] {
        let mut counts = [0; SHIFTS];
        for (place, &(parent, weight)) in self.parents.iter().enumerate().rev() {
            let (own, further) = (std::mem::take(&mut sums[place]), &mut sums[parent as usize]);
            for k in 0..SHIFTS {
                let rest = own[k] - shifts[k];
                let pivot = if weight + rest == 0.0 { -1e-100 } else { weight + rest };
                counts[k] += usize::from(pivot < 0.0);
                further[k] += weight * rest / pivot;
            }
        }
        counts
    }
}
