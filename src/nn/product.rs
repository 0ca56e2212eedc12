//! Matrix products at the sizes that layers have.
//!
//! Products with a vector go to faer. The rest use the kernel here, for two reasons. faer's would
//! reserve twice the L3 cache's size on every agent's thread, where this one borrows a panel from
//! the scratch space. And weights come from memory, so this one fetches them while it multiplies.

use bytemuck::cast_slice;
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};
use pulp::{Arch, Simd, WithSimd};

use super::activation::add;
use super::buffer::Buffer;
use super::matrix::Matrix;
use super::prefetch::Prefetch;
use super::transpose::transpose;

/// The most rows in a tile of the result.
const TILE_ROWS: usize = 6;
/// Terms of each sum that are taken at a time, so that the right factor's panel stays in cache.
const DEPTH: usize = 256;

/// What becomes of the numbers that a result lands on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Store {
    /// They are replaced, unread.
    Write,
    /// They are added to.
    Add,
}

/// Multiplies matrices, with room for one rearranged panel of the right factor.
#[derive(Default)]
pub struct Multiplier {
    panel: Buffer,
}

impl Multiplier {
    /// Stores `left · right` in the rows of `into`, which start `stride` apart.
    pub fn product(
        &mut self,
        (into, stride): (&mut [f32], usize),
        store: Store,
        left: Matrix,
        right: Matrix,
    ) {
        assert!(left.columns == right.rows && left.columns > 0, "the factors do not fit");
        if left.rows == 1 || left.columns == 1 || right.columns == 1 {
            by_faer((into, stride), store, left, right);
        } else {
            Arch::new().dispatch(Product {
                into,
                stride,
                store,
                left,
                right,
                panel: &mut self.panel,
            });
        }
    }
}

fn by_faer((into, stride): (&mut [f32], usize), store: Store, left: Matrix, right: Matrix) {
    let into =
        MatMut::from_column_major_slice_with_stride_mut(into, right.columns, left.rows, stride);
    let accumulate = if store == Store::Add { Accum::Add } else { Accum::Replace };
    matmul(into.transpose_mut(), accumulate, left.view(), right.view(), 1.0, Par::Seq);
}

struct Product<'a> {
    into: &'a mut [f32],
    stride: usize,
    store: Store,
    left: Matrix<'a>,
    right: Matrix<'a>,
    panel: &'a mut Buffer,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 {
            self.by_tiles::<S, 4>(simd)
        } else {
            self.by_tiles::<S, 2>(simd)
        }
    }
}

impl Product<'_> {
    /// Computes the result in tiles that are `VECTORS` registers wide.
    #[inline(always)]
    fn by_tiles<S: Simd, const VECTORS: usize>(self, simd: S) {
        let Self { into, stride, store, left, right, panel } = self;
        let width = VECTORS * S::F32_LANES;
        // Tiles of nearly equal height: a low one would leave the multipliers idle.
        let tiles = left.rows.div_ceil(TILE_ROWS);
        let (height, taller) = (left.rows / tiles, left.rows % tiles);
        let all_tiles = tiles * right.columns.div_ceil(width) * right.rows.div_ceil(DEPTH);
        // Fetching runs a block ahead, and on into whatever matrix is stored after this one.
        let first_block =
            if right.transposed { width } else { DEPTH.min(right.rows) } * right.stride;
        let mut next_right = Prefetch::new(right.values, first_block, right.extent(), all_tiles);
        for term in (0..right.rows).step_by(DEPTH) {
            let depth = DEPTH.min(right.rows - term);
            let store = if term == 0 { store } else { Store::Add };
            let panel = panel.first(depth * width);
            for column in (0..right.columns).step_by(width) {
                let columns = width.min(right.columns - column);
                pack(panel, width, right, term, column, columns);
                let mut row = 0;
                for index in 0..tiles {
                    next_right.step();
                    let rows = height + usize::from(index < taller);
                    let into = &mut into[row * stride + column..];
                    let left = Matrix { values: left.starting_at(row, term), ..left };
                    let tile = Tile { into, stride, columns, store, left, panel };
                    match rows {
                        1 => tile.compute::<S, 1, VECTORS>(simd),
                        2 => tile.compute::<S, 2, VECTORS>(simd),
                        3 => tile.compute::<S, 3, VECTORS>(simd),
                        4 => tile.compute::<S, 4, VECTORS>(simd),
                        5 => tile.compute::<S, 5, VECTORS>(simd),
                        _ => tile.compute::<S, TILE_ROWS, VECTORS>(simd),
                    }
                    row += rows;
                }
            }
        }
    }
}

/// Fills `panel`, whose rows are `width` long, with `columns` columns of `right` and then zeros.
#[inline(always)]
fn pack(panel: &mut [f32], width: usize, right: Matrix, row: usize, column: usize, columns: usize) {
    let (from, depth) = (right.starting_at(row, column), panel.len() / width);
    if columns < width {
        panel.fill(0.0);
    }
    if right.transposed {
        return transpose((from, right.stride), (panel, width), columns, depth);
    }
    for (term, into) in panel.chunks_exact_mut(width).enumerate() {
        let from = &from[term * right.stride..];
        // A copy of known length is a few vector moves, not a call.
        if columns == width {
            into.copy_from_slice(&from[..width]);
        } else {
            into[..columns].copy_from_slice(&from[..columns]);
        }
    }
}

/// A part of the result whose sums fit in registers.
struct Tile<'a> {
    into: &'a mut [f32],
    stride: usize,
    columns: usize,
    store: Store,
    left: Matrix<'a>,
    panel: &'a [f32],
}

impl Tile<'_> {
    #[inline(always)]
    fn compute<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S) {
        let Self { into, stride, columns, store, left, panel } = self;
        let panel = S::as_simd_f32s(panel).0.as_chunks::<VECTORS>().0;
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        if left.transposed {
            for (term, right) in panel.iter().enumerate() {
                let factors = &left.values[term * left.stride..][..ROWS];
                for row in 0..ROWS {
                    multiply_add(simd, &mut sums[row], factors[row], right);
                }
            }
        } else {
            let mut rows = [&left.values[..panel.len()]; ROWS];
            for (index, row) in rows.iter_mut().enumerate() {
                *row = &left.values[index * left.stride..][..panel.len()];
            }
            for term in 0..panel.len() {
                for row in 0..ROWS {
                    multiply_add(simd, &mut sums[row], rows[row][term], &panel[term]);
                }
            }
        }
        let width = VECTORS * S::F32_LANES;
        if columns == width {
            for row in 0..ROWS {
                let into = S::as_mut_simd_f32s(&mut into[row * stride..][..width]).0;
                for v in 0..VECTORS {
                    into[v] = if store == Store::Add {
                        simd.add_f32s(into[v], sums[row][v])
                    } else {
                        sums[row][v]
                    };
                }
            }
        } else {
            let spilled = sums;
            for (row, sums) in spilled.iter().enumerate() {
                let (into, sums) =
                    (&mut into[row * stride..][..columns], &cast_slice(sums)[..columns]);
                if store == Store::Add { add(into, sums) } else { into.copy_from_slice(sums) }
            }
        }
    }
}

/// `sums += factor · vectors`.
#[inline(always)]
pub fn multiply_add<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [S::f32s; VECTORS],
    factor: f32,
    vectors: &[S::f32s; VECTORS],
) {
    let factor = simd.splat_f32s(factor);
    for (sum, &vector) in sums.iter_mut().zip(vectors) {
        *sum = simd.mul_add_e_f32s(factor, vector, *sum);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::tests::{assert_close, noise, widen};

    fn factor(values: &[f32], rows: usize, columns: usize, transposed: bool) -> Matrix<'_> {
        if transposed {
            factor(values, columns, rows, false).t()
        } else {
            Matrix::strided(values, rows, columns, columns + 3)
        }
    }

    /// The emulated vectors run the tiles of AVX-512 and of NEON on any machine.
    #[test]
    fn the_kernel_matches_faer_at_every_vector_width() {
        let kernels: [fn(Product); 4] = [
            |product| Arch::new().dispatch(product),
            |product| product.by_tiles::<_, 4>(pulp::Scalar512b),
            |product| product.by_tiles::<_, 4>(pulp::Scalar128b),
            |product| product.with_simd(pulp::Scalar),
        ];
        let (a, b, panel) = (noise("a", 9000), noise("b", 25_000), &mut Buffer::default());
        let low = (1..=7).map(|rows| (rows, 9, 17));
        for (rows, depth, columns) in low.chain([(13, 300, 70), (12, 16, 64), (20, 2, 3)]) {
            for variant in 0..8 {
                let left = factor(&a, rows, depth, variant & 1 != 0);
                let right = factor(&b, depth, columns, variant & 2 != 0);
                let store = if variant & 4 == 0 { Store::Write } else { Store::Add };
                let stride = columns + 5;
                let mut expected = noise("before", rows * stride);
                by_faer((&mut expected, stride), store, left, right);
                for kernel in kernels {
                    let into = &mut noise("before", rows * stride);
                    kernel(Product { into, stride, store, left, right, panel });
                    assert_close(
                        into,
                        &widen(&expected),
                        2e-6,
                        &format!("{rows} × {depth} × {columns}"),
                    );
                }
            }
        }
    }
}
