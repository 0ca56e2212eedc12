//! Dense and convolutional networks in `f32`, with ELU between layers and a linear last layer.
//!
//! A [`Network`] is only a description. Parameters, inputs and gradients are the caller's
//! slices, and everything in between lives in a [`Scratch`].
//!
//! ```
//! use saddlestep::math::random::stream;
//! use saddlestep::nn::{Gradients, Network, Rows, Scratch, cross_entropy};
//!
//! let network = Network::mlp(2, &[16], 3)?;
//! let mut parameters = vec![0.0; network.parameters()];
//! network.initialize(&mut stream(1, "start", 0), &mut parameters);
//!
//! let (records, labels) = (Rows { values: &[0.5, 1.0, -1.0, 0.0], count: 2, stride: 2 }, [2, 0]);
//! let mut gradient = vec![0.0; network.parameters()];
//! let wanted = Gradients { parameters: Some(&mut gradient), ..Gradients::default() };
//! let mut loss = 0.0;
//! network.backward(&mut Scratch::acquire(), &parameters, records, wanted, |record, z, dz| {
//!     let score = cross_entropy(z, labels[record]);
//!     score.gradient(0.5, dz);
//!     loss += 0.5 * score.loss;
//! });
//! # Ok::<(), saddlestep::nn::ShapeError>(())
//! ```
//!
//! A call gives the same bits on any thread and with any scratch space. The batch size picks
//! the algorithm, so a record's results can differ by rounding between batch sizes.

mod activation;
mod buffer;
mod clip;
mod direct;
mod inputs;
mod layer;
mod loss;
mod matrix;
mod network;
mod pass;
mod prefetch;
mod product;
mod scratch;
mod spectrum;
#[cfg(test)]
mod tests;
mod transpose;
mod window;
mod winograd;

pub use inputs::{Inputs, Rows};
pub use loss::{CrossEntropy, cross_entropy};
pub use network::{Convolution, Network, ShapeError};
pub use pass::Gradients;
pub(crate) use prefetch::Prefetch;
pub use scratch::Scratch;
pub use window::Image;
