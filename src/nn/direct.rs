//! A layer's three products, straight from its patches.

use super::layer::{Layer, Tools};
use super::matrix::Matrix;
use super::product::Store;

/// Patches that are enough to be worth a pass over the weights.
const GROUP_ROWS: usize = 192;
/// Numbers in patches that are few enough to stay in cache.
const GROUP_LEN: usize = 1 << 19;

/// The records to take at a time, as the lengths of their inputs and of their outputs.
fn group(layer: &Layer) -> (usize, usize) {
    let room =
        if layer.window.is_whole() { GROUP_ROWS } else { GROUP_LEN / layer.window.all_len() };
    let records = (GROUP_ROWS / layer.window.positions()).min(room).max(1);
    (records * layer.window.image.len(), records * layer.output().len())
}

/// `outputs = patches · weights`. `finish` gets each part of them while it is in cache.
pub fn forward(
    layer: &Layer,
    tools: &mut Tools,
    weights: &[f32],
    inputs: &[f32],
    outputs: &mut [f32],
    finish: impl Fn(&mut [f32]),
) {
    let (input_len, output_len) = group(layer);
    let weights = Matrix::new(weights, layer.filters);
    for (inputs, outputs) in inputs.chunks(input_len).zip(outputs.chunks_mut(output_len)) {
        let patches = layer.window.gather(inputs, &mut tools.patches);
        let patches = Matrix::new(patches, layer.window.patch_len());
        tools.multiplier.product((outputs, layer.filters), Store::Write, patches, weights);
        finish(outputs);
    }
}

/// Stores `patchesᵀ · deltas`, where `deltas` are the gradients in the layer's outputs.
pub fn weight_gradient(
    layer: &Layer,
    tools: &mut Tools,
    inputs: &[f32],
    deltas: &[f32],
    gradient: &mut [f32],
    mut store: Store,
) {
    let (input_len, output_len) = group(layer);
    for (inputs, deltas) in inputs.chunks(input_len).zip(deltas.chunks(output_len)) {
        let patches = layer.window.gather(inputs, &mut tools.patches);
        let patches = Matrix::new(patches, layer.window.patch_len());
        let deltas = Matrix::new(deltas, layer.filters);
        tools.multiplier.product((gradient, layer.filters), store, patches.t(), deltas);
        store = Store::Add;
    }
}

/// Writes the gradients in the inputs, whose patches get `deltas · weightsᵀ`.
pub fn input_gradient(
    layer: &Layer,
    tools: &mut Tools,
    weights: &[f32],
    deltas: &[f32],
    gradients: &mut [f32],
) {
    let (input_len, output_len) = group(layer);
    let weights = Matrix::new(weights, layer.filters);
    for (gradients, deltas) in gradients.chunks_mut(input_len).zip(deltas.chunks(output_len)) {
        let deltas = Matrix::new(deltas, layer.filters);
        layer.window.scatter(gradients, &mut tools.patches, |patches| {
            let into = (patches, layer.window.patch_len());
            tools.multiplier.product(into, Store::Write, deltas, weights.t());
        });
    }
}
