//! The small linear maps that take tiles of an image to Winograd's points, and back.

use pulp::{Arch, Simd, WithSimd};

use super::buffer::{Buffer, staggered};
use super::layer::Tools;
use super::matrix::Matrix;
use super::prefetch::Prefetch;
use super::product::multiply_add;
use super::window::Window;

/// The most points along a side. More would lose too many of `f32`'s digits.
pub const MAX_POINTS: usize = 7;
/// Channels taken at a time, so that a half-transformed tile stays in the first cache.
const BLOCK: usize = 128;

/// A matrix of at most `MAX_POINTS` rows and columns.
#[derive(Debug, Clone, Copy)]
pub struct Small {
    entries: [[f32; MAX_POINTS]; MAX_POINTS],
    rows: usize,
    columns: usize,
}

impl Small {
    pub fn new(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut entries = [[0.0; MAX_POINTS]; MAX_POINTS];
        for (r, row) in entries[..rows].iter_mut().enumerate() {
            row[..columns]
                .iter_mut()
                .enumerate()
                .for_each(|(c, value)| *value = entry(r, c) as f32);
        }
        Self { entries, rows, columns }
    }

    fn transposed(&self) -> Self {
        Self::new(self.columns, self.rows, |r, c| self.entries[c][r].into())
    }

    /// `Y = M X Mᵀ` for each of `len` channels. X and Y come with their strides down and across.
    fn sandwich(
        &self,
        x: (&[f32], [usize; 2]),
        y: (&mut [f32], [usize; 2]),
        len: usize,
        spare: &mut Buffer,
    ) {
        let ((x, [x_down, x_across]), (y, [y_down, y_across])) = (x, y);
        let fetch = |values: &[f32], start, len| Prefetch::new(values, start, len, 1).step();
        let half_down = staggered(self.columns * BLOCK);
        let half = spare.first(self.rows * half_down);
        for start in (0..len).step_by(BLOCK) {
            let len = BLOCK.min(len - start);
            // What follows this block's channels is the next block, or the next tile.
            let next = start + len;
            for c in 0..self.columns {
                (0..self.columns).for_each(|r| fetch(x, next + r * x_down + c * x_across, len));
                self.apply(
                    (&x[start + c * x_across..], x_down),
                    (&mut half[c * BLOCK..], half_down),
                    len,
                );
            }
            for r in 0..self.rows {
                (0..self.rows).for_each(|c| fetch(y, next + r * y_down + c * y_across, len));
                self.apply(
                    (&half[r * half_down..], BLOCK),
                    (&mut y[start + r * y_down..], y_across),
                    len,
                );
            }
        }
    }

    /// `Y = M X`, for rows of `len` numbers at the given strides.
    fn apply(&self, x: (&[f32], usize), y: (&mut [f32], usize), len: usize) {
        Arch::new().dispatch(Apply { matrix: self, x, y, len });
    }
}

struct Apply<'a> {
    matrix: &'a Small,
    x: (&'a [f32], usize),
    y: (&'a mut [f32], usize),
    len: usize,
}

impl WithSimd for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let done = self.columns_from::<S, 8>(simd, 0);
        let done = self.columns_from::<S, 4>(simd, done);
        let done = self.columns_from::<S, 1>(simd, done);
        self.columns_from::<_, 1>(pulp::Scalar, done);
    }
}

impl Apply<'_> {
    /// Does columns from `start`, `VECTORS` registers at a time, and returns where it stopped.
    #[inline(always)]
    fn columns_from<S: Simd, const VECTORS: usize>(&mut self, simd: S, mut start: usize) -> usize {
        let (width, matrix) = (VECTORS * S::F32_LANES, self.matrix);
        let ((x, x_stride), (y, y_stride)) = (self.x, (&mut *self.y.0, self.y.1));
        while start + width <= self.len {
            for (r, factors) in matrix.entries[..matrix.rows].iter().enumerate() {
                let mut sums = [simd.splat_f32s(0.0); VECTORS];
                for (c, &factor) in factors[..matrix.columns].iter().enumerate() {
                    if factor != 0.0 {
                        let row = S::as_simd_f32s(&x[c * x_stride + start..][..width]).0;
                        multiply_add(simd, &mut sums, factor, &row.as_chunks().0[0]);
                    }
                }
                S::as_mut_simd_f32s(&mut y[r * y_stride + start..][..width])
                    .0
                    .copy_from_slice(&sums);
            }
            start += width;
        }
        start
    }
}

/// Cuts images into tiles, folds each `fold` × `fold` pixels of a tile into one pixel's channels,
/// and applies `matrix` down and across.
///
/// The result, a spectrum, holds for each point a matrix with a row for each tile.
#[derive(Debug, Clone)]
pub struct Transform {
    pub tiles: Window,
    pub fold: usize,
    pub matrix: Small,
}

impl Transform {
    /// Channels of a folded pixel.
    pub fn channels(&self) -> usize {
        self.fold * self.fold * self.tiles.image.channels
    }

    /// From one tile's row to the next in a spectrum.
    fn row_stride(&self) -> usize {
        staggered(self.channels())
    }

    /// From one point's matrix to the next in the spectrum of so many images.
    pub fn point_stride(&self, images: usize) -> usize {
        staggered(images * self.tiles.positions() * self.row_stride())
    }

    /// Numbers in the spectrum of so many images.
    pub fn len(&self, images: usize) -> usize {
        self.matrix.rows.pow(2) * self.point_stride(images)
    }

    /// The matrix at `point` in the spectrum of so many images.
    pub fn at<'a>(&self, spectrum: &'a [f32], images: usize, point: usize) -> Matrix<'a> {
        let values = &spectrum[point * self.point_stride(images)..];
        Matrix::strided(values, images * self.tiles.positions(), self.channels(), self.row_stride())
    }

    /// The same matrix as a place to write, with the stride of its rows.
    pub fn at_mut<'a>(
        &self,
        spectrum: &'a mut [f32],
        images: usize,
        point: usize,
    ) -> (&'a mut [f32], usize) {
        (&mut spectrum[point * self.point_stride(images)..], self.row_stride())
    }

    /// Writes the spectrum of `images`.
    pub fn forward(&self, tools: &mut Tools, images: &[f32], spectrum: &mut [f32]) {
        let (run, in_tile, in_spectrum) = self.strides(images);
        for (index, image) in images.chunks_exact(self.tiles.image.len()).enumerate() {
            let tiles = self.tiles.gather(image, &mut tools.patches);
            for (tile, point) in self.runs(index) {
                let (x, y) = ((&tiles[tile..], in_tile), (&mut spectrum[point..], in_spectrum));
                self.matrix.sandwich(x, y, run, &mut tools.spare);
            }
        }
    }

    /// The adjoint of `forward`, which writes `images`. `finish` gets each while it is in cache.
    pub fn adjoint(
        &self,
        tools: &mut Tools,
        spectrum: &[f32],
        images: &mut [f32],
        finish: impl Fn(&mut [f32]),
    ) {
        let (run, in_tile, in_spectrum) = self.strides(images);
        let matrix = self.matrix.transposed();
        for (index, image) in images.chunks_exact_mut(self.tiles.image.len()).enumerate() {
            self.tiles.scatter(image, &mut tools.patches, |tiles| {
                for (tile, point) in self.runs(index) {
                    let (x, y) = ((&spectrum[point..], in_spectrum), (&mut tiles[tile..], in_tile));
                    matrix.sandwich(x, y, run, &mut tools.spare);
                }
            });
            finish(image);
        }
    }

    /// The length of a run, which is one row of a folded pixel, and the strides down and across
    /// in a tile and in the spectrum.
    fn strides(&self, images: &[f32]) -> (usize, [usize; 2], [usize; 2]) {
        let run = self.channels() / self.fold;
        let point = self.point_stride(images.len() / self.tiles.image.len());
        (run, [self.tiles.size * run, run], [self.matrix.rows * point, point])
    }

    /// Where the runs of each tile's first folded pixel start, in the tiles and in the spectrum.
    fn runs(&self, image: usize) -> impl Iterator<Item = (usize, usize)> {
        let Self { tiles, fold, .. } = self;
        (0..tiles.positions() * fold).map(move |index| {
            let (tile, row) = (index / fold, index % fold);
            let in_tiles = tile * tiles.patch_len() + row * tiles.size * tiles.image.channels;
            let in_spectrum = (image * tiles.positions() + tile) * self.row_stride();
            (in_tiles, in_spectrum + row * fold * tiles.image.channels)
        })
    }
}
