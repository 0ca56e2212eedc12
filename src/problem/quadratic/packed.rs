//! Both gradients of a quadratic in one pass over its matrices.
//!
//! `h = Ax + By + a` and `k = Bᵀx − μy + c`. Each stored entry of `[A B]` serves twice, once for
//! itself and once for its mirror image, so only B and the upper 8×8 tiles of A are kept. They lie
//! in the order of use: panels of four columns, one SIMD register of rows at a time.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::terms::Terms;
use crate::math::{Lane, Lanes, Precision, Vector};

const PANEL: usize = 4;
const TILE: usize = 8;

pub(super) struct Packed {
    /// `a`, then `c`, each padded to whole lanes; then the panels of A and of B.
    lanes: Lanes,
    mu: f64,
    dim: u32,
    dual_dim: u32,
    arch: Arch,
}

/// The rows that are kept of the panel of A that starts at `column`: down to the end of its tile.
#[inline(always)]
fn kept_rows(column: usize, dim: usize) -> usize {
    (column / TILE * TILE + TILE).min(dim)
}

impl Packed {
    pub(super) fn new(terms: &Terms) -> Self {
        struct Width;
        impl WithSimd for Width {
            type Output = usize;
            fn with_simd<S: Simd>(self, _: S) -> usize {
                S::F64_LANES
            }
        }
        let arch = Arch::new();
        Self::for_width(terms, arch, arch.dispatch(Width))
    }

    fn for_width(terms: &Terms, arch: Arch, width: usize) -> Self {
        let (dim, dual_dim) = (terms.a.len(), terms.c.len());
        let padded = |len| Precision::Double.padded(len);
        let of_a = (0..dim)
            .step_by(PANEL)
            .map(|column| (&terms.curvature, column, kept_rows(column, dim)));
        let panels =
            of_a.chain((0..dual_dim).step_by(PANEL).map(|column| (&terms.coupling, column, dim)));
        let panel_len = |rows: usize| PANEL * rows.next_multiple_of(width.max(PANEL));

        let mut start = padded(dim) + padded(dual_dim);
        let len = start + panels.clone().map(|(_, _, rows)| panel_len(rows)).sum::<usize>();
        let mut lanes = Lanes::zeros(Precision::Double.lanes(len));
        let entries: &mut [f64] = cast_slice_mut(&mut lanes);
        entries[..dim].copy_from_slice(&terms.a);
        entries[padded(dim)..][..dual_dim].copy_from_slice(&terms.c);
        for (matrix, first, rows) in panels {
            for column in first..(first + PANEL).min(matrix.ncols()) {
                for (register, values) in
                    matrix.col_as_slice(column)[..rows].chunks(width).enumerate()
                {
                    let at = start + (register * PANEL + column - first) * width;
                    entries[at..at + values.len()].copy_from_slice(values);
                }
            }
            start += panel_len(rows);
        }
        Self { lanes, mu: terms.mu, dim: dim as u32, dual_dim: dual_dim as u32, arch }
    }

    /// About how many bytes this takes, with y and its gradient.
    pub(super) fn bytes(dim: usize, dual_dim: usize) -> u64 {
        let [dim, dual_dim] = [dim, dual_dim].map(|len| Precision::Double.padded(len) as u64);
        8 * (dim * (dim + TILE as u64) / 2 + dim * dual_dim + dim + 3 * dual_dim)
    }

    pub(super) fn mu(&self) -> f64 {
        self.mu
    }

    /// `a` and `c`.
    pub(super) fn linear_terms(&self) -> (&[f64], &[f64]) {
        let (a, c) = cast_slice(&self.lanes).split_at(Precision::Double.padded(self.dim as usize));
        (&a[..self.dim as usize], &c[..self.dual_dim as usize])
    }

    #[inline(always)]
    pub(super) fn gradient(&self, x: &Vector, y: &Vector, h: &mut Vector, k: &mut Vector) {
        self.arch.dispatch(Pass { packed: self, x, y, h, k });
    }
}

struct Pass<'a> {
    packed: &'a Packed,
    x: &'a Vector,
    y: &'a Vector,
    h: &'a mut Vector,
    k: &'a mut Vector,
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { packed, x, y, h, k } = self;
        let (x, y, h, k) = (x.lanes(), y.lanes(), h.lanes_mut(), k.lanes_mut());
        // With a constant size, the loops over rows unroll and h stays in registers.
        match (packed.dim as usize).next_multiple_of(PANEL) {
            4 => h.copy_from_slice(&packed.pass(simd, 4, x, y, [Lane::ZERO; 1], k)),
            8 => h.copy_from_slice(&packed.pass(simd, 8, x, y, [Lane::ZERO; 1], k)),
            12 => h.copy_from_slice(&packed.pass(simd, 12, x, y, [Lane::ZERO; 2], k)),
            16 => h.copy_from_slice(&packed.pass(simd, 16, x, y, [Lane::ZERO; 2], k)),
            dim => _ = packed.pass(simd, dim, x, y, h, k),
        }
    }
}

impl Packed {
    /// Fills `k` and returns `out`, filled with h. `dim` is rounded up to whole panels.
    #[inline(always)]
    fn pass<S: Simd, H: AsMut<[Lane]>>(
        &self,
        simd: S,
        dim: usize,
        x: &[Lane],
        y: &[Lane],
        mut out: H,
        k: &mut [Lane],
    ) -> H {
        let lanes = Precision::Double.lanes(dim);
        let (x, h) = (&x[..lanes], &mut out.as_mut()[..lanes]);
        let (a, rest) = self.lanes.split_at(lanes);
        let (c, panels) = rest.split_at(y.len());
        let mut panels: &[[S::f64s; PANEL]] = cast_slice::<_, S::f64s>(panels).as_chunks().0;
        let x_rows: &[S::f64s] = cast_slice(x);
        let registers = |rows: usize| rows.div_ceil(S::F64_LANES);

        h.copy_from_slice(a);
        for index in 0..dim / PANEL {
            let (column, factors) = (index * PANEL, &fours(x)[index]);
            let (panel, rest) = panels.split_at(registers(kept_rows(column, dim)));
            let (above, diagonal) = panel.split_at(registers(column / TILE * TILE));
            panels = rest;
            apply(
                simd,
                diagonal,
                factors,
                &x_rows[above.len()..],
                &mut cast_slice_mut(h)[above.len()..],
            );
            if !above.is_empty() {
                let mirrored = apply(simd, above, factors, x_rows, cast_slice_mut(h));
                let target = &mut cast_slice_mut::<_, [f64; PANEL]>(h)[index];
                *target = std::array::from_fn(|entry| target[entry] + mirrored[entry]);
            }
        }
        let targets =
            &mut cast_slice_mut::<_, [f64; PANEL]>(k)[..(self.dual_dim as usize).div_ceil(PANEL)];
        for ((target, factors), c) in targets.iter_mut().zip(fours(y)).zip(fours(c)) {
            let (panel, rest) = panels.split_at(registers(dim));
            panels = rest;
            let mirrored = apply(simd, panel, factors, x_rows, cast_slice_mut(h));
            *target = std::array::from_fn(|entry| {
                mirrored[entry] + (c[entry] - self.mu * factors[entry])
            });
        }
        out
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
    let mut dots = [simd.splat_f64s(0.0); PANEL];
    for ((columns, &x), h) in panel.iter().zip(x).zip(h) {
        // Two short chains, since `h` is on the critical path.
        let left = simd.mul_add_e_f64s(columns[0], f0, simd.mul_f64s(columns[1], f1));
        let right = simd.mul_add_e_f64s(columns[2], f2, simd.mul_f64s(columns[3], f3));
        *h = simd.add_f64s(*h, simd.add_f64s(left, right));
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

    fn matches_faer(simd: impl Simd, width: usize) {
        for (dim, dual_dim) in
            [(1, 0), (1, 1), (3, 5), (8, 8), (9, 4), (14, 2), (17, 23), (24, 3), (25, 1), (100, 10)]
        {
            let recipe =
                Recipe { dim, dual_dims: vec![dual_dim], heterogeneity: 2.0, kappa: Some(3.0) };
            let terms = recipe.generate(3, 7).unwrap().terms(1);
            let ramp =
                |len: usize| (0..len).map(|index| (index as f64 + 0.5).sin()).collect::<Vec<_>>();
            let [x, y] =
                [dim, dual_dim].map(|len| Vector::from_values(&ramp(len), Precision::Double));
            let (mut h, mut k) = (x.clone(), y.clone());
            let packed = Packed::for_width(&terms, Arch::Scalar, width);
            simd.vectorize(Pass { packed: &packed, x: &x, y: &y, h: &mut h, k: &mut k });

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

    #[test]
    fn the_fused_gradient_matches_faer_at_every_simd_width() {
        matches_faer(pulp::Scalar, 1);
        matches_faer(pulp::Scalar128b, 2);
        matches_faer(pulp::Scalar256b, 4);
        matches_faer(pulp::Scalar512b, 8);
    }
}
