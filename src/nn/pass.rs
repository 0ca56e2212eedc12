//! The forward and backward passes over a batch, a chunk of records at a time.

use std::ops::Range;

use super::activation::{add_biases, add_rows, elu, elu_backward};
use super::buffer::Buffer;
use super::inputs::Inputs;
use super::layer::{Layer, Tools};
use super::network::Network;
use super::product::Store;
use super::scratch::Scratch;
use super::winograd::{Spectra, Winograd};
use super::{clip, direct};

/// Numbers of working memory that a chunk's records may take, unless one alone needs more.
const CHUNK_LEN: usize = 1 << 22;
/// Records in a chunk of a small network, past which nothing is gained.
const MAX_CHUNK: usize = 192;

/// Where a backward pass writes. What is `None` is not computed.
#[derive(Debug, Default)]
pub struct Gradients<'a> {
    /// Gets the sum of the records' gradients in the parameters.
    pub parameters: Option<&'a mut [f32]>,
    /// Gets each record's gradient in its inputs, at the batch's stride. Gaps are left alone.
    pub inputs: Option<&'a mut [f32]>,
    /// Scales each record's gradient in the parameters down to at most this ℓ2 norm, up to
    /// rounding, before the sum. The gradients in the inputs are not scaled.
    pub clip: Option<f32>,
}

impl Network {
    /// Calls `take(record, outputs)` for each record in order.
    pub fn forward(
        &self,
        scratch: &mut Scratch,
        parameters: &[f32],
        inputs: impl Inputs,
        mut take: impl FnMut(usize, &[f32]),
    ) {
        let nothing = Gradients::default();
        self.backward(scratch, parameters, inputs, nothing, |record, outputs, _| {
            take(record, outputs)
        });
    }

    /// Runs forward and then back. In between it calls `loss(record, outputs, gradient)` for each
    /// record in order, which fills the zeroed `gradient` with its loss's gradient in `outputs`.
    ///
    /// Slices of parameters and their gradients may be longer than needed; the rest is left alone.
    pub fn backward(
        &self,
        scratch: &mut Scratch,
        parameters: &[f32],
        inputs: impl Inputs,
        mut gradients: Gradients,
        mut loss: impl FnMut(usize, &[f32], &mut [f32]),
    ) {
        let (count, stride) = (inputs.count(), inputs.stride());
        assert!(stride >= self.inputs(), "records overlap");
        if count == 0 {
            gradients.parameters.into_iter().for_each(|sum| sum[..self.parameters()].fill(0.0));
            return;
        }
        let mut pass = Pass::new(self, &mut scratch.workspace, parameters, count);
        for start in (0..count).step_by(pass.chunk_size) {
            let chunk = start..count.min(start + pass.chunk_size);
            pass.forward(&inputs, chunk.clone());
            let (outputs, deltas) = pass.stages[self.layers.len()].of(chunk.len() * self.outputs());
            deltas.fill(0.0);
            let rows = outputs.chunks(self.outputs()).zip(deltas.chunks_mut(self.outputs()));
            chunk
                .clone()
                .zip(rows)
                .for_each(|(record, (outputs, deltas))| loss(record, outputs, deltas));
            pass.backward(&mut gradients, stride, chunk);
        }
        if let Some(sum) = gradients.parameters {
            pass.each_tiled(|layer, tiling, tools, stage| {
                tiling.conclude(tools, &mut stage.spectra, &mut sum[layer.weights()]);
            });
        }
    }
}

/// All the memory that passes use.
#[derive(Default)]
pub struct Workspace {
    tools: Tools,
    stages: Vec<Stage>,
}

/// A chunk's values on entering a layer, or on leaving the last.
#[derive(Default)]
struct Stage {
    values: Buffer,
    /// Gradients in the values, as they were before the ELU.
    deltas: Buffer,
    spectra: Spectra,
}

impl Stage {
    /// The first `len` values and deltas.
    fn of(&mut self, len: usize) -> (&mut [f32], &mut [f32]) {
        (self.values.first(len), self.deltas.first(len))
    }
}

/// One call: its network and parameters, and the algorithm chosen for each layer.
struct Pass<'a> {
    network: &'a Network,
    parameters: &'a [f32],
    tilings: Vec<Option<Winograd>>,
    chunk_size: usize,
    tools: &'a mut Tools,
    stages: &'a mut [Stage],
}

impl<'a> Pass<'a> {
    fn new(
        network: &'a Network,
        workspace: &'a mut Workspace,
        parameters: &'a [f32],
        records: usize,
    ) -> Self {
        let Workspace { tools, stages } = workspace;
        stages.resize_with(stages.len().max(network.layers.len() + 1), Stage::default);
        let tilings: Vec<_> =
            network.layers.iter().map(|layer| Winograd::choose(layer, records)).collect();
        // The fewest chunks that fit, of nearly equal size.
        let spectra: usize = tilings.iter().flatten().map(Winograd::record_len).sum();
        let most = (CHUNK_LEN / (2 * network.record_len() + spectra)).clamp(1, MAX_CHUNK);
        let chunk_size = records.div_ceil(records.div_ceil(most));
        let mut pass = Self { network, parameters, tilings, chunk_size, tools, stages };
        pass.each_tiled(|layer, tiling, tools, stage| {
            tiling.prepare(
                tools,
                &mut stage.spectra,
                &parameters[layer.weights()],
                chunk_size == records,
            );
        });
        pass
    }

    /// Visits the layers that use Winograd's algorithm, each with the stage before it.
    fn each_tiled(&mut self, mut visit: impl FnMut(&Layer, &Winograd, &mut Tools, &mut Stage)) {
        for (index, (layer, tiling)) in self.network.layers.iter().zip(&self.tilings).enumerate() {
            if let Some(tiling) = tiling {
                visit(layer, tiling, self.tools, &mut self.stages[index]);
            }
        }
    }

    fn forward(&mut self, inputs: &dyn Inputs, chunk: Range<usize>) {
        let (records, width) = (chunk.len(), self.network.inputs());
        for (record, row) in
            chunk.zip(self.stages[0].values.first(records * width).chunks_mut(width))
        {
            inputs.write(record, row);
        }
        for (index, layer) in self.network.layers.iter().enumerate() {
            let (before, after) = around(self.stages, index);
            let inputs = before.values.first(records * layer.window.image.len());
            let outputs = after.values.first(records * layer.output().len());
            let finish = |outputs: &mut [f32]| {
                add_biases(outputs, &self.parameters[layer.biases()]);
                if index + 1 < self.network.layers.len() {
                    elu(outputs);
                }
            };
            let weights = &self.parameters[layer.weights()];
            match &self.tilings[index] {
                Some(tiling) => {
                    tiling.forward(self.tools, &mut before.spectra, inputs, outputs, finish)
                }
                None => direct::forward(layer, self.tools, weights, inputs, outputs, finish),
            }
        }
    }

    fn backward(&mut self, gradients: &mut Gradients, stride: usize, chunk: Range<usize>) {
        let (records, layers) = (chunk.len(), self.network.layers.len());
        let store = if chunk.start == 0 { Store::Write } else { Store::Add };
        let to_inputs = gradients.inputs.is_some();
        if !to_inputs && gradients.parameters.is_none() {
            return;
        }
        // Clipping needs every layer's deltas before any can go into the sum.
        for index in (0..layers).rev() {
            let sum = gradients.parameters.as_deref_mut().filter(|_| gradients.clip.is_none());
            self.step_back(index, records, sum.map(|sum| (sum, store)), index > 0 || to_inputs);
        }
        if let (Some(sum), Some(bound)) = (&mut gradients.parameters, gradients.clip) {
            self.clip(records, bound);
            (0..layers).for_each(|index| self.step_back(index, records, Some((sum, store)), false));
        }
        if let Some(into) = &mut gradients.inputs {
            let width = self.network.inputs();
            for (record, row) in
                chunk.zip(self.stages[0].deltas.first(records * width).chunks(width))
            {
                into[record * stride..][..width].copy_from_slice(row);
            }
        }
    }

    /// Takes one layer's deltas into the parameters' gradient `sum`, and to the stage before.
    fn step_back(
        &mut self,
        index: usize,
        records: usize,
        sum: Option<(&mut [f32], Store)>,
        propagate: bool,
    ) {
        let layer = &self.network.layers[index];
        let (before, after) = around(self.stages, index);
        let deltas = after.deltas.first(records * layer.output().len());
        let inputs = before.values.first(records * layer.window.image.len());
        let mut earlier = propagate.then(|| before.deltas.first(inputs.len()));
        let tiling = &self.tilings[index];
        let store = sum.as_ref().map(|(_, store)| *store);
        if let Some((sum, store)) = sum {
            if store == Store::Write {
                sum[layer.biases()].fill(0.0);
            }
            add_rows(&mut sum[layer.biases()], deltas);
            if tiling.is_none() {
                direct::weight_gradient(
                    layer,
                    self.tools,
                    inputs,
                    deltas,
                    &mut sum[layer.weights()],
                    store,
                );
            }
        }
        if let Some(tiling) = tiling {
            tiling.backward(self.tools, &mut before.spectra, deltas, store, earlier.as_deref_mut());
        } else if let Some(earlier) = &mut earlier {
            direct::input_gradient(
                layer,
                self.tools,
                &self.parameters[layer.weights()],
                deltas,
                earlier,
            );
        }
        if let Some(earlier) = earlier.filter(|_| index > 0) {
            elu_backward(earlier, inputs);
        }
    }

    /// Scales each record's deltas so that its parameter gradient's norm is at most `bound`.
    fn clip(&mut self, records: usize, bound: f32) {
        for record in 0..records {
            let mut squared = 0.0;
            for (index, layer) in self.network.layers.iter().enumerate() {
                let (before, after) = around(self.stages, index);
                let input = row(&mut before.values, record, layer.window.image.len());
                let deltas = row(&mut after.deltas, record, layer.output().len());
                squared += clip::squared_norm(layer, self.tools, input, deltas);
            }
            let norm = squared.sqrt() as f32;
            // A record that overflows counts as zero: a spoilt sum would reveal it.
            if !norm.is_finite() {
                for (index, layer) in self.network.layers.iter().enumerate() {
                    let (before, after) = around(self.stages, index);
                    row(&mut before.values, record, layer.window.image.len()).fill(0.0);
                    row(&mut after.deltas, record, layer.output().len()).fill(0.0);
                }
            } else if norm > bound {
                for (layer, after) in self.network.layers.iter().zip(&mut self.stages[1..]) {
                    let deltas = row(&mut after.deltas, record, layer.output().len());
                    deltas.iter_mut().for_each(|delta| *delta *= bound / norm);
                }
            }
        }
        self.each_tiled(|layer, tiling, tools, stage| {
            let inputs = stage.values.first(records * layer.window.image.len());
            tiling.restore(tools, &mut stage.spectra, inputs);
        });
    }
}

/// The stages before and after a layer.
fn around(stages: &mut [Stage], layer: usize) -> (&mut Stage, &mut Stage) {
    let (before, after) = stages.split_at_mut(layer + 1);
    (&mut before[layer], &mut after[0])
}

/// One record's `len` numbers.
fn row(buffer: &mut Buffer, record: usize, len: usize) -> &mut [f32] {
    &mut buffer.first((record + 1) * len)[record * len..]
}
