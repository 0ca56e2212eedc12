//! Neural classifiers, and the keys that describe their layers.

use super::Model;
use super::batch::Batch;
use crate::data::Shards;
use crate::input::form::{Count, List};
use crate::input::{InputError, Keys};
use crate::math::random::stream;
use crate::math::{Precision, Vector};
use crate::nn::{Convolution, Gradients, Image, Network, Scratch, cross_entropy};
use crate::problem::{MAX_WIDTH, Wanted};

/// Norms are found in `f32`, so records are clipped a little short of what the noise covers.
const CLIP_MARGIN: f64 = 0.999;

/// Reads the layers of a CNN, each key a list with an entry for each layer.
pub(super) fn read_convolutions(keys: &mut Keys<'_>, unused: Option<&str>) -> Vec<Convolution> {
    // The paper's strides and padding fit only its own filter sizes.
    let is_paper = !keys.has("sizes");
    let mut list = |key, about, least, default: Vec<usize>| {
        (key, keys.or_unless(unused, key, about, List(Count(least, MAX_WIDTH)), default))
    };
    let paper = |part: fn(Convolution) -> usize| Convolution::PAPER.map(part).to_vec();
    let paper_or = |part, plain| if is_paper { paper(part) } else { vec![plain] };
    let lists = [
        list("filters", "CNN: the filters of each layer", 1, paper(|layer| layer.filters)),
        list("sizes", "CNN: the side of each layer's filters", 1, paper(|layer| layer.size)),
        list("strides", "CNN: each layer's stride", 1, paper_or(|layer| layer.stride, 1)),
        list("padding", "CNN: each layer's zero padding", 0, paper_or(|layer| layer.padding, 0)),
    ];
    let (longest, layers) =
        lists.iter().fold(
            ("", 0),
            |most, (key, list)| {
                if list.len() > most.1 { (*key, list.len()) } else { most }
            },
        );
    for (key, list) in lists.iter().filter(|(_, list)| ![1, layers].contains(&list.len())) {
        let reason = format!(
            "lists {} layers, but `{longest}` has {layers}; give one value, or one for each layer",
            list.len()
        );
        keys.refuse(key, reason);
    }
    let layer = |layer: usize| {
        let [filters, size, stride, padding] =
            lists.each_ref().map(|(_, list)| list[layer % list.len()]);
        Convolution { filters, size, stride, padding }
    };
    (0..layers).map(layer).collect()
}

/// A network under the cross-entropy loss.
pub(super) struct Neural {
    network: Network,
    /// The seed of the starting parameters.
    seed: u64,
}

impl Neural {
    pub(super) fn mlp(hidden: &[usize], shards: &Shards, seed: u64) -> Result<Self, InputError> {
        let network = Network::mlp(shards.features(), hidden, shards.classes())
            .map_err(|cause| InputError::key("problem.hidden", format!("will not do: {cause}")))?;
        Ok(Self { network, seed })
    }

    pub(super) fn cnn(
        layers: &[Convolution],
        shards: &Shards,
        seed: u64,
    ) -> Result<Self, InputError> {
        let refuse = |reason| InputError::key("problem.model", format!("is \"cnn\", but {reason}"));
        let (height, width) = shards.image_shape().ok_or_else(|| {
            refuse(
                "the records are not images; give an NPZ or IDX array of records × height × width"
                    .into(),
            )
        })?;
        let network = Network::cnn(Image { height, width, channels: 1 }, layers, shards.classes())
            .map_err(|cause| {
                refuse(format!(
                    "{cause} (the keys are `filters`, `sizes`, `strides` and `padding`)"
                ))
            })?;
        Ok(Self { network, seed })
    }
}

impl Model for Neural {
    fn parameters(&self) -> usize {
        self.network.parameters()
    }

    fn precision(&self) -> Precision {
        Precision::Single
    }

    fn start(&self, x: &mut Vector) {
        self.network.initialize(&mut stream(self.seed, "network start", 0), x.entries_mut());
    }

    fn loss(&self, x: &Vector, batch: &Batch<'_>) -> f64 {
        let mut sum = 0.0;
        self.network.forward(&mut Scratch::acquire(), x.entries(), batch, |draw, outputs| {
            sum += cross_entropy(outputs, batch.class(draw)).loss;
        });
        sum / batch.len() as f64
    }

    fn gradient(
        &self,
        x: &Vector,
        batch: &Batch<'_>,
        wanted: Wanted,
        h: &mut Vector,
        k: &mut Vector,
    ) {
        let mean = 1.0 / batch.divisor() as f32;
        let gradients = Gradients {
            parameters: (wanted != Wanted::Y).then(|| h.entries_mut()),
            inputs: (wanted != Wanted::X).then(|| k.entries_mut()),
            clip: batch.clip.map(|clip| (CLIP_MARGIN * clip) as f32 * mean),
        };
        let scratch = &mut Scratch::acquire();
        self.network.backward(scratch, x.entries(), batch, gradients, |draw, outputs, slopes| {
            let score = cross_entropy(outputs, batch.class(draw));
            if batch.is_attacked { score.direction(slopes) } else { score.gradient(mean, slopes) }
        });
        if wanted != Wanted::X {
            batch.add_penalty(k.entries_mut());
        }
    }

    fn strike_errors(&self, x: &Vector, batch: &Batch<'_>, is_right: &mut [bool]) {
        self.network.forward(&mut Scratch::acquire(), x.entries(), batch, |draw, outputs| {
            let score = cross_entropy(outputs, batch.class(draw));
            is_right[draw] &= score.prediction == batch.class(draw) && !score.loss.is_nan();
        });
    }
}
