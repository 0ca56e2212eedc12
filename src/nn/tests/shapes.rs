//! What a description accepts and refuses, and where its parameters start.

use super::convolution;
use crate::math::random::stream;
use crate::nn::{Convolution, Image, Network, ShapeError};

const MNIST: Image = Image { height: 28, width: 28, channels: 1 };

#[test]
fn the_papers_network_starts_as_glorot_says() {
    let network = Network::cnn(MNIST, &Convolution::PAPER, 10).unwrap();
    assert_eq!((network.inputs(), network.outputs(), network.parameters()), (784, 10, 710_218));
    let mut parameters = vec![f32::NAN; 710_218];
    network.initialize(&mut stream(1, "start", 0), &mut parameters);
    let mut rest = &parameters[..];
    for (taps, inputs, outputs) in [(64, 1, 64), (36, 64, 128), (25, 128, 128), (1, 128, 10)] {
        let weights = rest.split_off(..taps * inputs * outputs).unwrap();
        let bound = (6.0 / (taps * (inputs + outputs)) as f32).sqrt();
        let moment = |power| {
            weights.iter().map(|w| (w / bound).powi(power)).sum::<f32>() / weights.len() as f32
        };
        assert!(weights.iter().all(|weight| weight.abs() <= bound));
        assert!(moment(1).abs() < 0.06 && (moment(2) - 1.0 / 3.0).abs() < 0.03);
        assert!(rest.split_off(..outputs).unwrap().iter().all(|&bias| bias == 0.0));
    }
}

#[test]
fn shapes_that_do_not_fit_name_their_layer() {
    let refusal = |layers: &[Convolution]| Network::cnn(MNIST, layers, 10).unwrap_err();
    assert_eq!(
        refusal(&[convolution(4, 8, 4, 0), convolution(4, 9, 1, 1)]),
        ShapeError::FilterTooLarge { layer: 2, size: 9, height: 8, width: 8 }
    );
    assert_eq!(refusal(&[convolution(4, 3, 0, 0)]), ShapeError::Zero { layer: 1, what: "stride" });
    assert_eq!(
        refusal(&[convolution(4, 3, 1, 3)]),
        ShapeError::TooMuchPadding { layer: 1, padding: 3, size: 3 }
    );
    assert_eq!(
        Network::mlp(3, &[4, 0], 2).unwrap_err(),
        ShapeError::Zero { layer: 2, what: "outputs" }
    );
}

#[test]
fn huge_shapes_are_refused_without_overflow() {
    let huge = usize::MAX;
    for network in [
        Network::mlp(huge, &[], 1),
        Network::mlp(2, &[huge], huge),
        Network::mlp(10_000, &[10_000], 1),
        Network::mlp(2, &[2; 64], 1),
        Network::cnn(Image { height: huge, width: huge, channels: huge }, &[], 1),
        Network::cnn(MNIST, &[convolution(1, huge, huge, huge - 1)], 1),
        Network::cnn(MNIST, &[convolution(1, 1000, 1, 999)], 1),
        Network::cnn(MNIST, &[convolution(100_000, 1, 1, 0)], 1),
    ] {
        std::assert_matches!(network, Err(ShapeError::PastLimit { .. }));
    }
}
