//! A convolution's three products by Winograd's minimal filtering (Lavin and Gray, 2016).
//!
//! Folding the stride into the channels leaves a convolution of stride 1 with r taps a side. A
//! tile of m × m outputs is then `Aᵀ[(G w Gᵀ) ⊙ (Bᵀ d B)]A`, which takes one matrix product at
//! each of (m + r − 1)² points instead of m²r². The gradients are the adjoints of those steps.

use super::buffer::Buffer;
use super::layer::{Layer, Tools};
use super::matrix::Matrix;
use super::product::Store;
use super::spectrum::{MAX_POINTS, Small, Transform};
use super::window::{Image, Window};

/// Where the polynomials are evaluated. The last point in use is always infinity.
const POINTS: [f64; MAX_POINTS - 1] = [0.0, 1.0, -1.0, 0.5, -0.5, 2.0];
/// The most numbers in a spectrum of the weights, or of one record.
const MAX_SPECTRUM: usize = 1 << 23;
/// What a number in the weights' spectrum costs to make and move, in multiplications, as timed.
const WEIGHT_COST: f64 = 16.0;
/// The same for a number in a tile's spectrum.
const TILE_COST: f64 = 20.0;

impl Spectra {
    /// The spectra of the weights with their gradient, of the inputs and of the outputs.
    fn of(&mut self, tiling: &Winograd, records: usize) -> [&mut [f32]; 3] {
        [
            self.weights.first(self.weights_start + tiling.weights.len(1)),
            self.input.first(tiling.input.len(records)),
            self.output.first(tiling.output.len(records)),
        ]
    }
}

/// How one layer is cut into tiles.
#[derive(Debug, Clone)]
pub struct Winograd {
    input: Transform,
    weights: Transform,
    output: Transform,
    points: usize,
}

/// The spectra that one layer keeps between the steps of a call.
#[derive(Default)]
pub struct Spectra {
    /// The weights' gradient from the start, and the weights from `weights_start`.
    weights: Buffer,
    weights_start: usize,
    input: Buffer,
    output: Buffer,
}

impl Winograd {
    /// The cheapest tiling for so many records, if it beats the direct products.
    pub fn choose(layer: &Layer, records: usize) -> Option<Self> {
        let Window { size, stride, down, across, image, .. } = layer.window;
        let taps = size.div_ceil(stride);
        if taps < 2 || layer.window.positions() == 1 {
            return None;
        }
        let channels = (stride * stride * image.channels) as f64;
        let (filters, records) = (layer.filters as f64, records as f64);
        let cost = |tile: usize| {
            let points = (tile + taps - 1).pow(2) as f64;
            let tiles = (down.div_ceil(tile) * across.div_ceil(tile)) as f64;
            let largest = points * (channels * filters).max(tiles * (channels + filters));
            let each = tiles * (channels * filters + TILE_COST * (channels + filters));
            (largest <= MAX_SPECTRUM as f64)
                .then_some(points * (records * each + WEIGHT_COST * channels * filters))
        };
        let direct = records * layer.window.all_len() as f64 * filters;
        (2..=(MAX_POINTS + 1).saturating_sub(taps))
            .filter_map(|tile| Some((tile, cost(tile).filter(|&cost| cost < direct)?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(tile, _)| Self::new(layer, tile))
    }

    /// Tiles of `tile` × `tile` outputs.
    pub fn new(layer: &Layer, tile: usize) -> Self {
        let Window { size, stride: fold, image, .. } = layer.window;
        let taps = size.div_ceil(fold);
        let side = tile + taps - 1;
        let (down, across) = (layer.window.down.div_ceil(tile), layer.window.across.div_ceil(tile));
        let inputs =
            Window { size: side * fold, stride: tile * fold, down, across, ..layer.window };
        let outputs =
            Window { image: layer.output(), size: tile, stride: tile, padding: 0, down, across };
        let filter = Image { height: size, width: size, channels: image.channels * layer.filters };
        let [b, g, a] = cook_toom(tile, taps);
        Self {
            input: Transform { tiles: inputs, fold, matrix: b },
            weights: Transform { tiles: Window::single(filter, taps * fold), fold, matrix: g },
            output: Transform { tiles: outputs, fold: 1, matrix: a },
            points: side * side,
        }
    }

    /// Numbers of working memory that each record adds.
    pub fn record_len(&self) -> usize {
        self.input.len(1) + self.output.len(1)
    }

    /// Transforms the weights, once before a call's chunks.
    pub fn prepare(
        &self,
        tools: &mut Tools,
        spectra: &mut Spectra,
        weights: &[f32],
        one_chunk: bool,
    ) {
        // A lone chunk is done with each point's weights by the next point, whose gradient can
        // then take their place while it is in cache.
        let start = if one_chunk { self.weights.point_stride(1) } else { self.weights.len(1) };
        spectra.weights_start = start;
        self.weights.forward(tools, weights, &mut spectra.of(self, 0)[0][start..]);
    }

    /// Writes the outputs. `finish` gets each record's while they are in cache.
    pub fn forward(
        &self,
        tools: &mut Tools,
        spectra: &mut Spectra,
        inputs: &[f32],
        outputs: &mut [f32],
        finish: impl Fn(&mut [f32]),
    ) {
        let records = outputs.len() / self.output.tiles.image.len();
        let start = spectra.weights_start;
        let [weights, input, output] = spectra.of(self, records);
        self.input.forward(tools, inputs, input);
        for point in 0..self.points {
            let into = self.output.at_mut(output, records, point);
            let input = self.input.at(input, records, point);
            tools.multiplier.product(
                into,
                Store::Write,
                input,
                self.weights_at(&weights[start..], point),
            );
        }
        self.output.adjoint(tools, output, outputs, finish);
    }

    /// After `forward`, takes the outputs' gradients `deltas` to the weights' spectrum if `store`
    /// says how, and to the inputs if there is a place for them. The latter uses up the inputs'
    /// spectrum.
    pub fn backward(
        &self,
        tools: &mut Tools,
        spectra: &mut Spectra,
        deltas: &[f32],
        store: Option<Store>,
        input_gradients: Option<&mut [f32]>,
    ) {
        let records = deltas.len() / self.output.tiles.image.len();
        let start = spectra.weights_start;
        let [weights, input, output] = spectra.of(self, records);
        self.output.forward(tools, deltas, output);
        for point in 0..self.points {
            let deltas = self.output.at(output, records, point);
            if let Some(store) = store {
                let into = (self.weights.at_mut(weights, 1, point).0, self.output.channels());
                tools.multiplier.product(
                    into,
                    store,
                    self.input.at(input, records, point).t(),
                    deltas,
                );
            }
            if input_gradients.is_some() {
                let into = self.input.at_mut(input, records, point);
                tools.multiplier.product(
                    into,
                    Store::Write,
                    deltas,
                    self.weights_at(&weights[start..], point).t(),
                );
            }
        }
        if let Some(gradients) = input_gradients {
            self.input.adjoint(tools, input, gradients, |_| ());
        }
    }

    /// Makes the inputs' spectrum again, after `backward` used it up.
    pub fn restore(&self, tools: &mut Tools, spectra: &mut Spectra, inputs: &[f32]) {
        let records = inputs.len() / self.input.tiles.image.len();
        self.input.forward(tools, inputs, spectra.of(self, records)[1]);
    }

    /// Writes the weights' gradient, once after a call's chunks.
    pub fn conclude(&self, tools: &mut Tools, spectra: &mut Spectra, gradient: &mut [f32]) {
        self.weights.adjoint(tools, spectra.of(self, 0)[0], gradient, |_| ());
    }

    fn weights_at<'a>(&self, spectrum: &'a [f32], point: usize) -> Matrix<'a> {
        let values = &spectrum[point * self.weights.point_stride(1)..];
        Matrix::strided(
            values,
            self.input.channels(),
            self.output.channels(),
            self.output.channels(),
        )
    }
}

/// `Bᵀ`, `G` and `A` for `tile` outputs of a filter with `taps`. The last two evaluate polynomials
/// at the points, and the first is the transpose of Lagrange's interpolation through them.
fn cook_toom(tile: usize, taps: usize) -> [Small; 3] {
    let side = tile + taps - 1;
    let finite = &POINTS[..side - 1];
    let others = |point: usize| {
        (finite.iter().enumerate()).filter(move |(k, _)| *k != point).map(|(_, p)| p)
    };
    let evaluate = |point: usize, power: usize, terms: usize| match finite.get(point) {
        Some(p) => p.powi(power as i32),
        None => f64::from(power + 1 == terms),
    };
    // The coefficient of x^power in Π (x − p), over the other finite points.
    let vanishing = |point: usize, power: usize| {
        let mut coefficients = [0.0; MAX_POINTS];
        coefficients[0] = 1.0;
        for p in others(point) {
            let mut lower = 0.0;
            for coefficient in &mut coefficients {
                (*coefficient, lower) = (lower - p * *coefficient, *coefficient);
            }
        }
        coefficients[power]
    };
    let scale =
        |point: usize| finite.get(point).map_or(1.0, |at| others(point).map(|p| at - p).product());
    [
        Small::new(side, side, vanishing),
        Small::new(side, taps, |point, power| evaluate(point, power, taps) / scale(point)),
        Small::new(side, tile, |point, power| evaluate(point, power, tile)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::tests::{assert_close, convolution, noise, widen};
    use crate::nn::{Network, direct};

    #[test]
    fn every_tiling_matches_the_direct_products() {
        let shapes = [
            (2, 1, 0),
            (3, 1, 1),
            (3, 2, 2),
            (4, 1, 0),
            (5, 1, 2),
            (6, 1, 3),
            (6, 2, 0),
            (7, 3, 1),
        ];
        for (size, stride, padding) in shapes {
            let image = Image { height: 13, width: 10, channels: 5 };
            let network =
                Network::cnn(image, &[convolution(19, size, stride, padding)], 1).unwrap();
            let (layer, tools) = (&network.layers[0], &mut Tools::default());
            let lens = [3 * layer.output().len(), layer.weight_count(), 3 * image.len()];
            let [deltas, weights, inputs] = lens.map(|len| noise("values", len));

            let mut expected = lens.map(|len| vec![f32::NAN; len]);
            direct::forward(layer, tools, &weights, &inputs, &mut expected[0], |_| ());
            direct::weight_gradient(layer, tools, &inputs, &deltas, &mut expected[1], Store::Write);
            direct::input_gradient(layer, tools, &weights, &deltas, &mut expected[2]);

            for tile in 2..=MAX_POINTS + 1 - size.div_ceil(stride) {
                let (tiling, spectra) = (Winograd::new(layer, tile), &mut Spectra::default());
                let mut found = lens.map(|len| vec![f32::NAN; len]);
                tiling.prepare(tools, spectra, &weights, true);
                tiling.forward(tools, spectra, &inputs, &mut found[0], |_| ());
                tiling.backward(tools, spectra, &deltas, Some(Store::Write), Some(&mut found[2]));
                tiling.conclude(tools, spectra, &mut found[1]);
                for (found, expected) in found.iter().zip(&expected) {
                    assert_close(
                        found,
                        &widen(expected),
                        5e-5,
                        &format!("size {size}, tile {tile}"),
                    );
                }
            }
        }
    }
}
