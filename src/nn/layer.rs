//! One layer's shape. A dense layer is a convolution of an image of one pixel.

use std::ops::Range;

use super::buffer::Buffer;
use super::product::Multiplier;
use super::window::{Image, Patches, Window};

/// `outputs = patches · weights + biases`, with a row for each record and position.
#[derive(Debug, Clone)]
pub struct Layer {
    pub window: Window,
    pub filters: usize,
    /// Where its parameters start among the network's.
    pub offset: usize,
}

impl Layer {
    pub fn output(&self) -> Image {
        Image { height: self.window.down, width: self.window.across, channels: self.filters }
    }

    pub fn weight_count(&self) -> usize {
        self.window.patch_len().saturating_mul(self.filters)
    }

    /// Its weights among the parameters: a matrix with a column for each filter.
    pub fn weights(&self) -> Range<usize> {
        self.offset..self.offset + self.weight_count()
    }

    /// Its biases among the parameters.
    pub fn biases(&self) -> Range<usize> {
        self.weights().end..self.weights().end + self.filters
    }
}

/// Working memory that holds nothing from one layer to the next.
#[derive(Default)]
pub struct Tools {
    pub multiplier: Multiplier,
    pub patches: Patches,
    pub spare: Buffer,
}
