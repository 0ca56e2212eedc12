//! A network's description: its layers, its limits and its starting parameters.

use rand::RngExt;

use super::layer::Layer;
use super::window::{Image, Window};
use crate::math::random::Stream;

const MAX_LAYERS: usize = 64;
const MAX_PARAMETERS: usize = 1 << 26;
/// The most numbers in one record's inputs and all its layers' outputs, and in a layer's patches.
const MAX_RECORD_LEN: usize = 1 << 24;

/// A layer of square filters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Convolution {
    /// Channels of its output.
    pub filters: usize,
    /// A filter's side, in pixels.
    pub size: usize,
    /// Pixels from one position of a filter to the next.
    pub stride: usize,
    /// Zeros added on each side of its input; fewer than `size`.
    pub padding: usize,
}

impl Convolution {
    /// The layers of Sinha, Namkoong and Duchi, which the min-max paper trains. For 28 × 28 grey
    /// images and 10 classes they make 710,218 parameters.
    pub const PAPER: [Self; 3] = [
        Self { filters: 64, size: 8, stride: 2, padding: 3 },
        Self { filters: 128, size: 6, stride: 2, padding: 0 },
        Self { filters: 128, size: 5, stride: 1, padding: 0 },
    ];
}

/// Why layers do not make a network. Layers count from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum ShapeError {
    #[error("layer {layer} has 0 for its {what}, which must be at least 1")]
    Zero { layer: usize, what: &'static str },
    #[error(
        "layer {layer} has filters of size {size}, but its input is only {height} × {width} with \
         its padding; use smaller filters, more padding or smaller strides before it"
    )]
    FilterTooLarge { layer: usize, size: usize, height: usize, width: usize },
    #[error("layer {layer} has padding {padding}, which must be less than its size, {size}")]
    TooMuchPadding { layer: usize, padding: usize, size: usize },
    #[error("layer {layer} takes the network past the limit of {limit} {what}")]
    PastLimit { layer: usize, what: &'static str, limit: usize },
}

/// The layers of a network: at most 64, with 2²⁶ parameters and 2²⁴ numbers for each record.
///
/// Parameters lie layer by layer, weights and then biases. A dense layer's weights are indexed
/// `[input][output]`, and a convolution's `[row][column][input channel][filter]`. Every layer's
/// input and output is stored as an [`Image`].
#[derive(Debug, Clone)]
pub struct Network {
    pub(super) layers: Vec<Layer>,
}

impl Network {
    /// Dense layers of the `hidden` widths and then `outputs`. With none hidden it is affine.
    pub fn mlp(inputs: usize, hidden: &[usize], outputs: usize) -> Result<Self, ShapeError> {
        let mut network = Self { layers: Vec::new() };
        let mut image = pixel(inputs);
        for &width in hidden.iter().chain([&outputs]) {
            image = network.push(image, dense(width))?;
        }
        Ok(network)
    }

    /// The `convolutions` and then a dense layer to `outputs`.
    pub fn cnn(
        mut image: Image,
        convolutions: &[Convolution],
        outputs: usize,
    ) -> Result<Self, ShapeError> {
        let mut network = Self { layers: Vec::new() };
        for &convolution in convolutions {
            image = network.push(image, convolution)?;
        }
        network.push(pixel(image.len()), dense(outputs))?;
        Ok(network)
    }

    /// Numbers in a record.
    pub fn inputs(&self) -> usize {
        self.layers[0].window.image.len()
    }

    /// Numbers that the network gives for a record.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].filters
    }

    /// How many parameters it has.
    pub fn parameters(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.biases().end)
    }

    /// Writes Glorot's start: weights uniform within `±√(6/(fan in + fan out))`, and zero biases.
    pub fn initialize(&self, stream: &mut Stream, parameters: &mut [f32]) {
        for layer in &self.layers {
            let fans = layer.window.patch_len() + layer.window.size.pow(2) * layer.filters;
            let bound = (6.0 / fans as f32).sqrt();
            parameters[layer.weights()].fill_with(|| bound * (2.0 * stream.random::<f32>() - 1.0));
            parameters[layer.biases()].fill(0.0);
        }
    }

    /// Numbers in a record and all its layers' outputs.
    pub(super) fn record_len(&self) -> usize {
        self.layers
            .iter()
            .map(|layer| layer.output().len())
            .fold(self.inputs(), usize::saturating_add)
    }

    /// Adds a layer that reads `image`, and returns the shape of its output.
    fn push(&mut self, image: Image, convolution: Convolution) -> Result<Image, ShapeError> {
        let Convolution { filters, size, stride, padding } = convolution;
        let layer = self.layers.len() + 1;
        let within = |count: usize, limit: usize, what| {
            (count <= limit).ok_or(ShapeError::PastLimit { layer, what, limit })
        };
        let counts =
            [(image.len(), "inputs"), (filters, "outputs"), (size, "size"), (stride, "stride")];
        if let Some((_, what)) = counts.into_iter().find(|(count, _)| *count == 0) {
            return Err(ShapeError::Zero { layer, what });
        }
        if padding >= size {
            return Err(ShapeError::TooMuchPadding { layer, padding, size });
        }
        let [height, width] =
            [image.height, image.width].map(|side| side.saturating_add(padding.saturating_mul(2)));
        if size > height.min(width) {
            return Err(ShapeError::FilterTooLarge { layer, size, height, width });
        }
        within(layer, MAX_LAYERS, "layers")?;
        within(Image { height, width, ..image }.len(), MAX_RECORD_LEN, "numbers for each record")?;

        let [down, across] = [height, width].map(|side| (side - size) / stride + 1);
        // A stride past the image's side means one position, as the side itself does.
        let window =
            Window { image, size, stride: stride.min(height.max(width)), padding, down, across };
        let added = Layer { window, filters, offset: self.parameters() };
        let parameters = added.weight_count().saturating_add(filters).saturating_add(added.offset);
        within(parameters, MAX_PARAMETERS, "parameters")?;
        let output = added.output();
        self.layers.push(added);
        within(self.record_len().max(window.all_len()), MAX_RECORD_LEN, "numbers for each record")?;
        Ok(output)
    }
}

fn pixel(channels: usize) -> Image {
    Image { height: 1, width: 1, channels }
}

fn dense(outputs: usize) -> Convolution {
    Convolution { filters: outputs, size: 1, stride: 1, padding: 0 }
}
