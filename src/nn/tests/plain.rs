//! A network in plain `f64` loops, written from the documented layout and sharing no code with it.

use crate::nn::{Convolution, Image, Network};

pub struct Plain {
    layers: Vec<(Image, Convolution)>,
    pub network: Network,
}

fn output_of(image: Image, layer: Convolution) -> Image {
    let side = |side: usize| (side + 2 * layer.padding - layer.size) / layer.stride + 1;
    Image { height: side(image.height), width: side(image.width), channels: layer.filters }
}

fn dense(inputs: usize, filters: usize) -> (Image, Convolution) {
    (
        Image { height: 1, width: 1, channels: inputs },
        Convolution { filters, size: 1, stride: 1, padding: 0 },
    )
}

/// Visits each `(output, parameter, input)` of a layer's sums. A bias has no input.
fn each_term(image: Image, layer: Convolution, mut visit: impl FnMut(usize, usize, Option<usize>)) {
    let Convolution { filters, size, stride, padding } = layer;
    let (output, patch) = (output_of(image, layer), size * size * image.channels);
    for position in 0..output.height * output.width {
        for entry in 0..=patch {
            let (pixel, channel) = (entry / image.channels, entry % image.channels);
            let y = (position / output.width * stride + pixel / size).wrapping_sub(padding);
            let x = (position % output.width * stride + pixel % size).wrapping_sub(padding);
            if entry == patch || (y < image.height && x < image.width) {
                let input =
                    (entry < patch).then(|| (y * image.width + x) * image.channels + channel);
                (0..filters)
                    .for_each(|f| visit(position * filters + f, entry * filters + f, input));
            }
        }
    }
}

fn parameter_count(&(image, layer): &(Image, Convolution)) -> usize {
    (layer.size * layer.size * image.channels + 1) * layer.filters
}

impl Plain {
    pub fn mlp(widths: &[usize]) -> Self {
        let layers = widths.windows(2).map(|pair| dense(pair[0], pair[1])).collect();
        let last = widths.len() - 1;
        Self { layers, network: Network::mlp(widths[0], &widths[1..last], widths[last]).unwrap() }
    }

    pub fn cnn(
        [height, width, channels]: [usize; 3],
        convolutions: &[Convolution],
        outputs: usize,
    ) -> Self {
        let mut image = Image { height, width, channels };
        let network = Network::cnn(image, convolutions, outputs).unwrap();
        let mut layers = Vec::new();
        for &layer in convolutions {
            layers.push((image, layer));
            image = output_of(image, layer);
        }
        layers.push(dense(image.height * image.width * image.channels, outputs));
        Self { layers, network }
    }

    /// The record and each layer's output.
    pub fn forward(&self, mut parameters: &[f64], record: &[f64]) -> Vec<Vec<f64>> {
        let mut values = vec![record.to_vec()];
        for (index, &(image, layer)) in self.layers.iter().enumerate() {
            let Image { height, width, channels } = output_of(image, layer);
            let (inputs, mut sums) = (&values[index], vec![0.0; height * width * channels]);
            each_term(image, layer, |o, p, i| {
                sums[o] += parameters[p] * i.map_or(1.0, |i| inputs[i])
            });
            if index + 1 < self.layers.len() {
                sums.iter_mut().filter(|sum| **sum < 0.0).for_each(|sum| *sum = sum.exp_m1());
            }
            values.push(sums);
            parameters = &parameters[parameter_count(&self.layers[index])..];
        }
        assert!(parameters.is_empty(), "the network counts its parameters wrongly");
        values
    }

    /// The gradients of `slopes · outputs` in the parameters and in the record.
    pub fn backward(
        &self,
        parameters: &[f64],
        values: &[Vec<f64>],
        slopes: &[f64],
    ) -> [Vec<f64>; 2] {
        let (mut gradient, mut deltas) = (vec![0.0; parameters.len()], slopes.to_vec());
        let mut start = parameters.len();
        for (index, &(image, layer)) in self.layers.iter().enumerate().rev() {
            start -= parameter_count(&self.layers[index]);
            let (inputs, mut earlier) = (&values[index], vec![0.0; values[index].len()]);
            each_term(image, layer, |o, p, i| {
                gradient[start + p] += deltas[o] * i.map_or(1.0, |i| inputs[i]);
                i.into_iter().for_each(|i| earlier[i] += deltas[o] * parameters[start + p]);
            });
            if index > 0 {
                earlier
                    .iter_mut()
                    .zip(inputs)
                    .for_each(|(delta, value)| *delta *= value.min(0.0) + 1.0);
            }
            deltas = earlier;
        }
        [gradient, deltas]
    }
}
