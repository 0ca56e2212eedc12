//! Both gradients of a quadratic in one pass over its matrices.
//!
//! `h = Ax + By + a` and `k = Bᵀx − μy + c`. Each stored entry of `[A B]` serves twice, once for
//! itself and once for its mirror image, so only B and the upper 8×8 tiles of A are kept. They lie
//! in the order of use: panels of four columns, one SIMD register of rows at a time.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::terms::Terms;
use crate::math::{Lane, Lanes, Precision, Vector};

pub(super) const PANEL: usize = 4;
const TILE: usize = 8;
/// For `DIM`: the size is known only at run time.
pub(super) const ANY: usize = 0;

/// One agent's coefficients, for the instructions `S`. `DIM` is the length of x in whole panels,
/// or [`ANY`]. With a constant size, the loops over rows unroll and h stays in registers.
pub(super) struct Packed<S, const DIM: usize> {
    /// `a`, then `c`, each padded to whole lanes; then the panels of A and of B.
    lanes: Lanes,
    mu: f64,
    dim: u32,
    dual_dim: u32,
    simd: S,
}

/// The rows that are kept of the panel of A that starts at `column`: down to the end of its tile.
#[inline(always)]
fn kept_rows(column: usize, dim: usize) -> usize {
    (column / TILE * TILE + TILE).min(dim)
}

/// About how many bytes an agent's coefficients take, with y and its gradient.
pub(super) fn bytes(dim: usize, dual_dim: usize) -> u64 {
    let [dim, dual_dim] = [dim, dual_dim].map(|len| len.next_multiple_of(PANEL) as u64);
    8 * (dim * (dim + TILE as u64) / 2 + dim * dual_dim + dim + 3 * dual_dim)
}

/// How many lanes a [`Packed`] has, with registers of `width` entries and sizes in whole panels.
#[inline(always)]
fn length(dim: usize, dual_dim: usize, width: usize) -> usize {
    let (whole, rows) = (dim / TILE * TILE, dim.next_multiple_of(width));
    let entries = whole * (whole + TILE) / 2 + (dim - whole + dual_dim) * rows;
    let lanes = |len| Precision::Double.lanes(len);
    lanes(dim) + lanes(dual_dim) + lanes(entries)
}

/// The lanes of a [`Packed`] for registers of `width` entries.
fn pack(terms: &Terms, width: usize) -> Lanes {
    let (dim, dual_dim) = (terms.a.len(), terms.c.len());
    let padded = |len| Precision::Double.padded(len);
    let of_a =
        (0..dim).step_by(PANEL).map(|column| (&terms.curvature, column, kept_rows(column, dim)));
    let panels =
        of_a.chain((0..dual_dim).step_by(PANEL).map(|column| (&terms.coupling, column, dim)));
    let panel_len = |rows: usize| PANEL * rows.next_multiple_of(width.max(PANEL));

    let mut start = padded(dim) + padded(dual_dim);
    let [rows, columns] = [dim, dual_dim].map(|len| len.next_multiple_of(PANEL));
    let mut lanes = Lanes::zeros(length(rows, columns, width));
    let entries: &mut [f64] = cast_slice_mut(&mut lanes);
    entries[..dim].copy_from_slice(&terms.a);
    entries[padded(dim)..][..dual_dim].copy_from_slice(&terms.c);
    let shift = width.ilog2();
    for (matrix, first, rows) in panels {
        for column in first..(first + PANEL).min(matrix.ncols()) {
            for (row, &value) in matrix.col_as_slice(column)[..rows].iter().enumerate() {
                let register = (row >> shift) * PANEL + column - first;
                entries[start + (register << shift) + (row & (width - 1))] = value;
            }
        }
        start += panel_len(rows);
    }
    lanes
}

impl<S: Simd, const DIM: usize> Packed<S, DIM> {
    pub(super) fn new(terms: &Terms, simd: S) -> Self {
        let (dim, dual_dim) = (terms.a.len() as u32, terms.c.len() as u32);
        debug_assert!(DIM == ANY || DIM == terms.a.len().next_multiple_of(PANEL));
        Self { lanes: pack(terms, S::F64_LANES), mu: terms.mu, dim, dual_dim, simd }
    }

    pub(super) fn mu(&self) -> f64 {
        self.mu
    }

    /// `a` and `c`.
    pub(super) fn linear_terms(&self) -> (&[f64], &[f64]) {
        let (a, c) = cast_slice(&self.lanes).split_at(Precision::Double.padded(self.dim as usize));
        (&a[..self.dim as usize], &c[..self.dual_dim as usize])
    }

    /// `h = Ax + By + a` and `k = Bᵀx − μy + c`. The padding of `k` must be zero.
    #[inline(always)]
    pub(super) fn gradient(&self, x: &Vector, y: &Vector, h: &mut Vector, k: &mut Vector) {
        self.simd.vectorize(Pass { packed: self, x, y, h, k });
    }

    /// `dim` and `dual_dim` are rounded up to whole panels.
    #[inline(always)]
    fn pass(
        &self,
        (dim, dual_dim): (usize, usize),
        (x, y): (&[Lane], &[Lane]),
        (h, k): (&mut [Lane], &mut [Lane]),
    ) {
        let simd = self.simd;
        let [lanes, dual_lanes] = [Precision::Double.lanes(dim), Precision::Double.lanes(dual_dim)];
        let (x, h, y, k) = (&x[..lanes], &mut h[..lanes], &y[..dual_lanes], &mut k[..dual_lanes]);
        // One check of the length lets constant sizes compile to code without branches.
        let all = &self.lanes[..length(dim, dual_dim, S::F64_LANES)];
        let (a, rest) = all.split_at(lanes);
        let (c, panels) = rest.split_at(dual_lanes);
        let mut panels: &[[S::f64s; PANEL]] = cast_slice::<_, S::f64s>(panels).as_chunks().0;
        let x_rows: &[S::f64s] = cast_slice(x);
        let registers = |rows: usize| rows.div_ceil(S::F64_LANES);

        h.copy_from_slice(a);
        unrolled::<DIM>(
            dim / PANEL,
            #[inline(always)]
            |index| {
                let (column, factors) = (index * PANEL, &fours(x)[index]);
                let (panel, rest) = panels.split_at(registers(kept_rows(column, dim)));
                let (above, diagonal) = panel.split_at(registers(column / TILE * TILE));
                panels = rest;
                let below = above.len()..;
                apply(
                    simd,
                    diagonal,
                    factors,
                    &x_rows[below.clone()],
                    &mut cast_slice_mut(h)[below],
                );
                if !above.is_empty() {
                    let mirrored = apply(simd, above, factors, x_rows, cast_slice_mut(h));
                    let target = &mut cast_slice_mut::<_, [f64; PANEL]>(h)[index];
                    *target = std::array::from_fn(|entry| target[entry] + mirrored[entry]);
                }
            },
        );
        for index in 0..dual_dim / PANEL {
            let (factors, c) = (&fours(y)[index], &fours(c)[index]);
            let (panel, rest) = panels.split_at(registers(dim));
            panels = rest;
            let mirrored = apply(simd, panel, factors, x_rows, cast_slice_mut(h));
            cast_slice_mut::<_, [f64; PANEL]>(k)[index] = std::array::from_fn(|entry| {
                mirrored[entry] + (c[entry] - self.mu * factors[entry])
            });
        }
    }
}

struct Pass<'a, S, const DIM: usize> {
    packed: &'a Packed<S, DIM>,
    x: &'a Vector,
    y: &'a Vector,
    h: &'a mut Vector,
    k: &'a mut Vector,
}

impl<S: Simd, const DIM: usize> WithSimd for Pass<'_, S, DIM> {
    type Output = ();

    #[inline(always)]
    fn with_simd<Same: Simd>(self, _: Same) {
        let Self { packed, x, y, h, k } = self;
        let (x, y, h, k) = (x.lanes(), y.lanes(), h.lanes_mut(), k.lanes_mut());
        let dual_dim = (packed.dual_dim as usize + PANEL - 1) & !(PANEL - 1);
        if DIM == ANY {
            let dim = (packed.dim as usize).next_multiple_of(PANEL);
            return packed.pass((dim, dual_dim), (x, y), (h, k));
        }
        let mut registers = [Lane::ZERO; 3];
        if dual_dim == DIM {
            packed.pass((DIM, DIM), (x, y), (&mut registers, k));
        } else {
            packed.pass((DIM, dual_dim), (x, y), (&mut registers, k));
        }
        h.copy_from_slice(&registers[..Precision::Double.lanes(DIM)]);
    }
}

/// Visits the `count` panels of A. They differ in length, so the compiler would keep the loop.
#[inline(always)]
fn unrolled<const DIM: usize>(count: usize, mut visit: impl FnMut(usize)) {
    macro_rules! each {
        ($($index:literal)*) => {{ $(if const { $index * PANEL < DIM } { visit($index) })* }};
    }
    if const { DIM == ANY } {
        for index in 0..count {
            visit(index);
        }
    } else {
        each!(0 1 2 3 4 5)
    }
}

#[inline(always)]
fn fours(lanes: &[Lane]) -> &[[f64; PANEL]] {
    cast_slice(lanes)
}

/// `h += panel · factors`; returns `panelᵀ x`, which costs nothing where it is not used.
#[inline(always)]
fn apply<S: Simd>(
    simd: S,
    panel: &[[S::f64s; PANEL]],
    factors: &[f64; PANEL],
    x: &[S::f64s],
    h: &mut [S::f64s],
) -> [f64; PANEL] {
    let [f0, f1] = [simd.splat_f64s(factors[0]), simd.splat_f64s(factors[1])];
    let [f2, f3] = [simd.splat_f64s(factors[2]), simd.splat_f64s(factors[3])];
    let mut dots = [simd.splat_f64s(-0.0); PANEL];
    for ((&columns, &x), h) in panel.iter().zip(x).zip(h) {
        // Summed apart from `h`, so that one panel need not wait for the last.
        let half = simd.mul_add_e_f64s(columns[1], f1, simd.mul_f64s(columns[0], f0));
        let sum = simd.mul_add_e_f64s(columns[3], f3, simd.mul_add_e_f64s(columns[2], f2, half));
        *h = simd.add_f64s(*h, sum);
        for column in 0..PANEL {
            dots[column] = simd.mul_add_e_f64s(columns[column], x, dots[column]);
        }
    }
    let [d0, d1, d2, d3] = dots;
    [
        simd.reduce_sum_f64s(d0),
        simd.reduce_sum_f64s(d1),
        simd.reduce_sum_f64s(d2),
        simd.reduce_sum_f64s(d3),
    ]
}

#[cfg(test)]
mod tests {
    use faer::{ColRef, Scale};

    use super::super::generate::Recipe;
    use super::super::terms::Instance;
    use super::*;

    fn matches_faer<const DIM: usize>(simd: impl Simd, sizes: &[(usize, usize)]) {
        for &(dim, dual_dim) in sizes {
            let recipe =
                Recipe { dim, dual_dims: vec![dual_dim], heterogeneity: 2.0, kappa: Some(3.0) };
            let terms = recipe.generate(3, 7).terms(1);
            let ramp =
                |len: usize| (0..len).map(|index| (index as f64 + 0.5).sin()).collect::<Vec<_>>();
            let [x, y] =
                [dim, dual_dim].map(|len| Vector::from_values(&ramp(len), Precision::Double));
            let (mut h, mut k) = (x.clone(), y.clone());
            let packed = Packed::<_, DIM>::new(&terms, simd);
            packed.gradient(&x, &y, &mut h, &mut k);

            let [x, y, a, c] =
                [x.entries(), y.entries(), &terms.a, &terms.c].map(ColRef::<f64>::from_slice);
            let expected_h = &terms.curvature * x + &terms.coupling * y + a;
            let expected_k = terms.coupling.transpose() * x - Scale(terms.mu) * y + c;
            for (found, expected) in [(&h, expected_h), (&k, expected_k)] {
                assert!(
                    (ColRef::from_slice(found.entries::<f64>()) - &expected).norm_max() < 1e-13
                );
                assert!(
                    (found.norm_sq() - expected.squared_norm_l2()).abs() < 1e-11,
                    "padding stays 0"
                );
            }
        }
    }

    fn matches_at_every_size(simd: impl Simd) {
        matches_faer::<4>(simd, &[(1, 0), (1, 1), (3, 5)]);
        matches_faer::<8>(simd, &[(8, 8), (5, 30)]);
        matches_faer::<12>(simd, &[(9, 4), (9, 9)]);
        matches_faer::<16>(simd, &[(14, 2), (16, 13)]);
        matches_faer::<20>(simd, &[(17, 17), (17, 23)]);
        matches_faer::<24>(simd, &[(24, 3), (21, 24)]);
        matches_faer::<ANY>(simd, &[(3, 5), (25, 1), (100, 10)]);
    }

    #[test]
    fn the_fused_gradient_matches_faer_at_every_simd_width() {
        matches_at_every_size(pulp::Scalar);
        matches_at_every_size(pulp::Scalar128b);
        matches_at_every_size(pulp::Scalar256b);
        matches_at_every_size(pulp::Scalar512b);
    }
}
