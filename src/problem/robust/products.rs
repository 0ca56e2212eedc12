//! The two products that a linear model needs.
//!
//! They are thin: a few scores by a few records, along rows that come from memory. These kernels
//! take the rows where they lie, and fetch the next ones while they multiply.

use std::array::from_fn;
use std::hint::black_box;

use pulp::{Arch, Simd, WithSimd};

use super::sheet::Sheet;
use crate::math::Lane;
use crate::nn::Prefetch;

impl Sheet {
    /// Its entries as the coefficients `c[i][j] = factor·self[i][j]`.
    pub(super) fn by_rows(&self, factor: f64) -> Coefficients<'_> {
        Coefficients { values: self.values(), steps: (self.stride(), 1), factor }
    }

    /// Its entries as the coefficients `c[i][j] = factor·self[j][i]`.
    pub(super) fn by_columns(&self, factor: f64) -> Coefficients<'_> {
        Coefficients { values: self.values(), steps: (1, self.stride()), factor }
    }

    /// `out[i][j] += ⟨self[i], others[j]⟩`, for `others` with rows like its own.
    pub(super) fn add_dots(&self, others: &[f64], out: &mut Self) {
        Arch::new().dispatch(Dots { left: self, right: others, out });
    }

    /// `out[i] = base[i] + Σ_j c[i][j]·self[j]`, for `out` with rows like its own. Meanwhile it
    /// brings `ahead` into the cache.
    pub(super) fn blend(
        &self,
        c: Coefficients<'_>,
        base: Base<'_>,
        out: &mut [f64],
        ahead: &[f64],
    ) {
        Arch::new().dispatch(Blends { terms: self, c, base, out, ahead });
    }
}

/// What [`Sheet::blend`] adds to.
#[derive(Clone, Copy)]
pub(super) enum Base<'a> {
    Zero,
    /// What `out` holds.
    Kept,
    /// A factor times each of some rows.
    Scaled(f64, &'a dyn Fn(usize) -> &'a [f64]),
}

/// The weights in [`Sheet::blend`].
#[derive(Clone, Copy)]
pub(super) struct Coefficients<'a> {
    values: &'a [f64],
    steps: (usize, usize),
    factor: f64,
}

/// Splits `0..count` into the fewest spans of at most `most`, as (first, length). They are nearly
/// equal, since a short one would leave the multipliers idle.
#[inline(always)]
fn tiles(count: usize, most: usize) -> impl ExactSizeIterator<Item = (usize, usize)> {
    let tiles = count.div_ceil(most);
    let (least, longer) = (count / tiles.max(1), count % tiles.max(1));
    (0..tiles).map(move |at| (at * least + at.min(longer), least + usize::from(at < longer)))
}

struct Dots<'a> {
    left: &'a Sheet,
    right: &'a [f64],
    out: &'a mut Sheet,
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for (first, height) in tiles(self.left.len(), 3) {
            // Or the compiler works it out again in the innermost loop.
            let first = black_box(first);
            match height {
                1 => self.band::<S, 1>(simd, first),
                2 => self.band::<S, 2>(simd, first),
                _ => self.band::<S, 3>(simd, first),
            }
        }
    }
}

impl Dots<'_> {
    #[inline(always)]
    fn band<S: Simd, const I: usize>(&mut self, simd: S, first: usize) {
        let count = self.right.len() / self.left.stride();
        for other in 0..count / 4 {
            self.tile::<S, I, 4>(simd, first, 4 * other);
        }
        for other in count / 4 * 4..count {
            self.tile::<S, I, 1>(simd, first, other);
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant ranges unroll")]
    fn tile<S: Simd, const I: usize, const J: usize>(&mut self, simd: S, i0: usize, j0: usize) {
        let len = self.left.stride() / S::F64_LANES;
        let (all_left, all_right) =
            (S::as_simd_f64s(self.left.values()).0, S::as_simd_f64s(self.right).0);
        let (mut left, mut right) = ([&all_left[..len]; I], [&all_right[..len]; J]);
        for i in 0..I {
            left[i] = &all_left[(i0 + i) * len..][..len];
        }
        for j in 0..J {
            right[j] = &all_right[(j0 + j) * len..][..len];
        }
        let mut sums = [[simd.splat_f64s(0.0); J]; I];
        for at in 0..len {
            for j in 0..J {
                for i in 0..I {
                    sums[i][j] = simd.mul_add_e_f64s(left[i][at], right[j][at], sums[i][j]);
                }
            }
        }
        for i in 0..I {
            let out = &mut self.out.row_mut(i0 + i)[j0..][..J];
            for j in 0..J {
                out[j] += simd.reduce_sum_f64s(sums[i][j]);
            }
        }
    }
}

/// The terms of a blend that are taken at a time.
const DEPTH: usize = 32;
const BLEND_ROWS: usize = 5;

struct Blends<'a, 'b> {
    terms: &'a Sheet,
    c: Coefficients<'a>,
    base: Base<'b>,
    out: &'a mut [f64],
    ahead: &'a [f64],
}

impl WithSimd for Blends<'_, '_> {
    type Output = ();

    /// A tile is two registers wide, unless one fills a lane.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if size_of::<S::f64s>() == size_of::<Lane>() {
            self.by_tiles::<S, 1>(simd)
        } else {
            self.by_tiles::<S, 2>(simd)
        }
    }
}

impl Blends<'_, '_> {
    #[inline(always)]
    fn by_tiles<S: Simd, const V: usize>(mut self, simd: S) {
        let (depth, stride) = (self.terms.len(), self.terms.stride());
        let bands = tiles(self.out.len() / stride, BLEND_ROWS);
        let steps = bands.len() * depth.div_ceil(DEPTH) * (stride / (V * S::F64_LANES));
        let ahead = &mut Prefetch::new(self.ahead, 0, usize::MAX, steps.max(1));
        let packed = &mut [[0.0; BLEND_ROWS]; DEPTH];
        for (first, height) in bands {
            for term in 0..depth.div_ceil(DEPTH) {
                let corner = (first, term * DEPTH);
                let packed = &mut packed[..DEPTH.min(depth - corner.1)];
                match height {
                    1 => self.band::<S, 1, V>(simd, corner, packed, ahead),
                    2 => self.band::<S, 2, V>(simd, corner, packed, ahead),
                    3 => self.band::<S, 3, V>(simd, corner, packed, ahead),
                    4 => self.band::<S, 4, V>(simd, corner, packed, ahead),
                    _ => self.band::<S, 5, V>(simd, corner, packed, ahead),
                }
            }
        }
    }

    /// Adds as many terms as `packed` has room for, from `j0`, to `I` rows from `i0`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "constant ranges unroll")]
    fn band<S: Simd, const I: usize, const V: usize>(
        &mut self,
        simd: S,
        (i0, j0): (usize, usize),
        packed: &mut [[f64; BLEND_ROWS]],
        ahead: &mut Prefetch,
    ) {
        let Coefficients { values, steps, factor } = self.c;
        for (j, packed) in packed.iter_mut().enumerate() {
            for i in 0..I {
                packed[i] = factor * values[(i0 + i) * steps.0 + (j0 + j) * steps.1];
            }
        }
        let len = self.terms.stride() / (V * S::F64_LANES);
        let terms = &S::as_simd_f64s(self.terms.values()).0.as_chunks::<V>().0[j0 * len..];
        let mut rest = &mut S::as_mut_simd_f64s(self.out).0.as_chunks_mut::<V>().0[i0 * len..];
        let out: [_; I] = from_fn(|_| rest.split_off_mut(..len).expect("a row for each blend"));
        let base = if j0 == 0 { self.base } else { Base::Kept };
        let mut bases = [&terms[..len]; I];
        if let Base::Scaled(_, row) = base {
            for i in 0..I {
                bases[i] = &S::as_simd_f64s(row(i0 + i)).0.as_chunks::<V>().0[..len];
            }
        }
        for at in 0..len {
            ahead.step();
            let mut sums = [[simd.splat_f64s(0.0); V]; I];
            match base {
                Base::Zero => {}
                Base::Kept => {
                    for i in 0..I {
                        sums[i] = out[i][at];
                    }
                }
                Base::Scaled(factor, _) => {
                    for i in 0..I {
                        for v in 0..V {
                            sums[i][v] = simd.mul_f64s(simd.splat_f64s(factor), bases[i][at][v]);
                        }
                    }
                }
            }
            for (j, packed) in packed.iter().enumerate() {
                let term = terms[j * len + at];
                for i in 0..I {
                    let c = simd.splat_f64s(packed[i]);
                    for v in 0..V {
                        sums[i][v] = simd.mul_add_e_f64s(c, term[v], sums[i][v]);
                    }
                }
            }
            for i in 0..I {
                out[i][at] = sums[i];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, so that every order of summation is exact.
    fn sheet(rows: usize, width: usize, seed: usize) -> Sheet {
        let mut sheet = Sheet::default();
        sheet.clear(rows, width);
        for (row, at) in (0..rows).flat_map(|row| (0..width).map(move |at| (row, at))) {
            sheet.row_mut(row)[at] = ((seed + 3 * row * row + 5 * at + row * at) % 17) as f64 - 8.0;
        }
        sheet
    }

    #[test]
    fn products_match_plain_loops_at_every_shape_of_tile() {
        let shapes = (1..=12).flat_map(|rows| [1, 2, 4, 7, 33, 70].map(|depth| (rows, depth)));
        for ((rows, depth), width) in shapes.flat_map(|shape| [1, 8, 27].map(|it| (shape, it))) {
            let (left, right) = (sheet(rows, width, 0), sheet(depth, width, 1));
            let (c, transposed) = (sheet(rows, depth, 2), sheet(depth, rows, 3));
            let (mut dots, mut blends) = (sheet(rows, depth, 2), sheet(rows, width, 4));
            left.add_dots(right.values(), &mut dots);
            let mut alone = sheet(rows, width, 5);
            right.blend(c.by_rows(1.0), Base::Zero, alone.values_mut(), &[]);
            right.blend(
                c.by_rows(1.0),
                Base::Scaled(3.0, &|i| left.row(i)),
                blends.values_mut(),
                &[],
            );
            blends.add(alone.values());
            right.blend(
                transposed.by_columns(-1.0),
                Base::Kept,
                blends.values_mut(),
                left.values(),
            );
            for i in 0..rows {
                for j in 0..depth {
                    let dot: f64 = left.row(i).iter().zip(right.row(j)).map(|(a, b)| a * b).sum();
                    assert_eq!(dots.row(i)[j], c.row(i)[j] + dot);
                }
                for (at, &blend) in blends.row(i).iter().enumerate() {
                    let term = |j| (2.0 * c.row(i)[j] - transposed.row(j)[i]) * right.row(j)[at];
                    assert_eq!(blend, 3.0 * left.row(i)[at] + (0..depth).map(term).sum::<f64>());
                }
            }
        }
    }
}
