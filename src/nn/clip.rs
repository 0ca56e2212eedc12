//! The norm of one record's parameter gradient, for clipping, mostly without forming it.

use faer::ColRef;

use super::activation::add_rows;
use super::direct;
use super::layer::{Layer, Tools};
use super::matrix::Matrix;
use super::product::Store;

/// The squared norm of one record's gradient in a layer's weights and biases.
pub fn squared_norm(layer: &Layer, tools: &mut Tools, input: &[f32], deltas: &[f32]) -> f64 {
    let biases = tools.spare.first(layer.filters);
    biases.fill(0.0);
    add_rows(biases, deltas);
    let of_biases = square(biases);

    let (positions, patch_len) = (layer.window.positions(), layer.window.patch_len());
    if positions == 1 {
        // The weights' gradient is the outer product of the patch and the deltas.
        return of_biases * (1.0 + square(layer.window.gather(input, &mut tools.patches)));
    }
    // Winograd's sum is rounded in proportion to whole tiles, even pixels that meet no delta.
    let tiles = 4.0 * f64::from(f32::EPSILON) * square(input) * square(deltas);
    if positions * (patch_len + layer.filters) < layer.weight_count() {
        // ‖PᵀD‖² = ⟨PPᵀ, DDᵀ⟩, with a row of P and of D for each position.
        let patches = Matrix::new(layer.window.gather(input, &mut tools.patches), patch_len);
        let deltas = Matrix::new(deltas, layer.filters);
        let (first, second) =
            tools.spare.first(2 * positions.pow(2)).split_at_mut(positions.pow(2));
        tools.multiplier.product((first, positions), Store::Write, patches, patches.t());
        tools.multiplier.product((second, positions), Store::Write, deltas, deltas.t());
        // Terms can cancel, so allow for their rounding, which scales with ‖P‖²‖D‖².
        let trace =
            |gram: &[f32]| gram.iter().step_by(positions + 1).map(|&at| f64::from(at)).sum::<f64>();
        let rounding = 4.0 * f64::from(f32::EPSILON) * trace(first) * trace(second);
        let terms = first.iter().zip(second).map(|(a, b)| f64::from(*a) * f64::from(*b));
        return of_biases + terms.sum::<f64>().abs() + rounding.max(tiles);
    }
    let mut spare = std::mem::take(&mut tools.spare);
    let gradient = spare.first(layer.weight_count());
    direct::weight_gradient(layer, tools, input, deltas, gradient, Store::Write);
    let of_weights = square(gradient);
    tools.spare = spare;
    of_biases + of_weights + tiles
}

fn square(values: &[f32]) -> f64 {
    ColRef::from_slice(values).squared_norm_l2().into()
}
