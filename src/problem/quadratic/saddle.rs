//! One agent's quadratic function.

use std::cell::RefCell;

use pulp::{Arch, Simd, WithSimd};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::packed::{ANY, PANEL, Packed};
use super::terms::Terms;
use crate::math::{Lane, Precision, Set, Vector};
use crate::problem::{Draw, DualSpace, Objective, Query};

/// What an agent has beside its coefficients.
pub(super) struct Extras {
    pub set: Set,
    pub noise: f64,
    pub start: Option<Box<[f64]>>,
}

/// The function, compiled for this CPU and, if x is short, for its length.
pub(super) fn new(terms: &Terms, extras: Extras) -> Box<dyn Objective> {
    struct Choose<'a>(&'a Terms, Extras);
    impl WithSimd for Choose<'_> {
        type Output = Box<dyn Objective>;

        fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
            // Without SIMD, the unrolled loops would only slow the build.
            if const { S::F64_LANES == 1 } {
                return Saddle::<S, ANY>::boxed(self.0, simd, self.1);
            }
            let make = match self.0.a.len().next_multiple_of(PANEL) {
                4 => Saddle::<S, 4>::boxed,
                8 => Saddle::<S, 8>::boxed,
                12 => Saddle::<S, 12>::boxed,
                16 => Saddle::<S, 16>::boxed,
                20 => Saddle::<S, 20>::boxed,
                24 => Saddle::<S, 24>::boxed,
                _ => Saddle::<S, ANY>::boxed,
            };
            make(self.0, simd, self.1)
        }
    }
    Arch::new().dispatch(Choose(terms, extras))
}

struct Saddle<S, const DIM: usize> {
    packed: Packed<S, DIM>,
    extras: Extras,
}

/// Runs `work` on vectors of these lengths, which hold anything. Allocating them would take longer than
/// a small gradient.
fn with_scratch<R>(
    [dim, dual_dim]: [usize; 2],
    work: impl FnOnce(&mut Vector, &mut Vector) -> R,
) -> R {
    thread_local!(static KEPT: RefCell<[Option<Vector>; 2]> = const { RefCell::new([None, None]) });
    KEPT.with_borrow_mut(|[h, k]| {
        work(
            Vector::scratch(h, dim, Precision::Double),
            Vector::scratch(k, dual_dim, Precision::Double),
        )
    })
}

impl<S: Simd, const DIM: usize> Saddle<S, DIM> {
    fn boxed(terms: &Terms, simd: S, extras: Extras) -> Box<dyn Objective> {
        Box::new(Self { packed: Packed::new(terms, simd), extras })
    }

    #[inline(never)]
    fn noisy_gradient(
        &self,
        (x, y): (&Vector, &Vector),
        h: &mut Vector,
        k: &mut Vector,
        draw: &mut Draw,
    ) {
        self.packed.gradient(x, y, h, k);
        add_noise(h, k, self.extras.noise, draw);
    }
}

impl<S: Simd, const DIM: usize> Objective for Saddle<S, DIM> {
    fn dual(&self) -> DualSpace {
        DualSpace::new(self.packed.linear_terms().1.len(), self.extras.set)
    }

    fn value(&self, x: &Vector, y: &Vector) -> f64 {
        let (a, c) = self.packed.linear_terms();
        with_scratch([x.len(), y.len()], |h, k| {
            self.packed.gradient(x, y, h, k);
            half_of_value(x, h, a) + half_of_value(y, k, c)
        })
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        match query.draw {
            None => self.packed.gradient(query.x, query.y, h, k),
            Some(draw) => self.noisy_gradient((query.x, query.y), h, k, draw),
        }
    }

    fn concavity(&self, _: Option<usize>) -> f64 {
        self.packed.mu()
    }

    fn start(&self, x: &mut Vector) {
        if let Some(start) = &self.extras.start {
            x.entries_mut().copy_from_slice(start);
        }
    }

    /// `ŷ = Proj((Bᵀx + c)/μ)`, and `Bᵀx + c` is the gradient at y = 0.
    fn maximize(&self, x: &Vector, y: &mut Vector) -> bool {
        y.lanes_mut().fill(Lane::ZERO);
        with_scratch([x.len(), y.len()], |h, k| {
            self.packed.gradient(x, y, h, k);
            y.lanes_mut().copy_from_slice(k.lanes());
        });
        shrink_into(self.extras.set, self.packed.mu(), y);
        true
    }
}

#[inline(never)]
fn shrink_into(set: Set, mu: f64, y: &mut Vector) {
    y.scale(1.0 / mu);
    set.project(y);
}

/// One variable's share of `f(z) = zᵀ(∇f(z) + ∇f(0))/2`, which holds for any quadratic.
#[inline(never)]
fn half_of_value(z: &Vector, gradient: &Vector, at_zero: &[f64]) -> f64 {
    let slopes = gradient.entries::<f64>().iter().zip(at_zero);
    let terms = z.entries::<f64>().iter().zip(slopes).map(|(z, (here, zero))| z * (here + zero));
    terms.sum::<f64>() / 2.0
}

/// Adds to `(h, k)` a normal vector whose mean squared length is `σ²/batch`.
#[inline(never)]
fn add_noise(h: &mut Vector, k: &mut Vector, sigma: f64, draw: &mut Draw) {
    let scale = sigma / (draw.size as f64 * (h.len() + k.len()) as f64).sqrt();
    for entry in h.entries_mut::<f64>().iter_mut().chain(k.entries_mut()) {
        *entry += scale * draw.stream.sample::<f64, _>(StandardNormal);
    }
}
