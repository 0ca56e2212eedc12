//! Outputs and gradients, by every path.

use super::plain::Plain;
use super::{assert_close, convolution, noise, widen};
use crate::math::random::stream;
use crate::nn::winograd::Winograd;
use crate::nn::{Convolution, Gradients, Rows, Scratch};

/// What lies between records and after the parameters, and must stay.
const GAP: [f32; 3] = [77.0; 3];
const TOLERANCE: f64 = 5e-5;

/// A batch whose loss is `slopes · outputs`.
struct Case {
    plain: Plain,
    records: usize,
    parameters: Vec<f32>,
    inputs: Vec<f32>,
    slopes: Vec<f32>,
}

#[derive(Debug, PartialEq)]
struct Results<T> {
    outputs: Vec<T>,
    parameters: Vec<T>,
    inputs: Vec<T>,
}

impl Case {
    fn new(plain: Plain, records: usize) -> Self {
        let network = &plain.network;
        let mut parameters = vec![0.0; network.parameters()];
        network.initialize(&mut stream(3, "start", 0), &mut parameters);
        for layer in &network.layers {
            parameters[layer.biases()].copy_from_slice(&noise("biases", layer.filters));
        }
        let inputs = noise("inputs", records * (network.inputs() + GAP.len()));
        let slopes = noise("slopes", records * network.outputs());
        Self { plain, records, parameters, inputs, slopes }
    }

    fn rows(&self) -> Rows<'_> {
        Rows {
            values: &self.inputs,
            count: self.records,
            stride: self.plain.network.inputs() + GAP.len(),
        }
    }

    fn loss(&self) -> impl Fn(usize, &[f32], &mut [f32]) {
        |record, z, slopes| slopes.copy_from_slice(&self.slopes[record * z.len()..][..z.len()])
    }

    fn tiled_layers(&self) -> Vec<bool> {
        self.plain
            .network
            .layers
            .iter()
            .map(|layer| Winograd::choose(layer, self.records).is_some())
            .collect()
    }

    fn run(
        &self,
        scratch: &mut Scratch,
        [of_parameters, of_inputs]: [bool; 2],
        clip: Option<f32>,
    ) -> Results<f32> {
        let network = &self.plain.network;
        let mut outputs = Vec::new();
        let mut parameters = vec![GAP[0]; network.parameters() + GAP.len()];
        let mut inputs = vec![GAP[0]; self.inputs.len()];
        let wanted = Gradients {
            parameters: of_parameters.then_some(&mut parameters),
            inputs: of_inputs.then_some(&mut inputs),
            clip,
        };
        network.backward(scratch, &self.parameters, self.rows(), wanted, |record, z, slopes| {
            outputs.extend(z);
            self.loss()(record, z, slopes);
        });
        assert_eq!(parameters.split_off(network.parameters()), GAP);
        let rows = inputs.chunks(self.rows().stride);
        let inputs = rows.flat_map(|row| row.strip_suffix(&GAP).unwrap()).copied().collect();
        Results { outputs, parameters, inputs }
    }

    fn records(&self) -> impl Iterator<Item = (Vec<f64>, Vec<f64>)> {
        let network = &self.plain.network;
        let records =
            self.inputs.chunks(self.rows().stride).map(|row| widen(&row[..network.inputs()]));
        records.zip(self.slopes.chunks(network.outputs()).map(widen))
    }

    /// The plain loops' results, and each record's gradient norm before clipping.
    fn expected(&self, clip: Option<f32>) -> (Results<f64>, Vec<f64>) {
        let parameters = widen(&self.parameters);
        let mut all =
            Results { outputs: vec![], parameters: vec![0.0; parameters.len()], inputs: vec![] };
        let mut norms = Vec::new();
        for (record, slopes) in self.records() {
            let values = self.plain.forward(&parameters, &record);
            let [gradient, of_record] = self.plain.backward(&parameters, &values, &slopes);
            let norm = dot(&gradient, &gradient).sqrt();
            let scale = clip.map_or(1.0, |bound| (f64::from(bound) / norm).min(1.0));
            all.parameters.iter_mut().zip(gradient).for_each(|(sum, term)| *sum += scale * term);
            all.outputs.extend(values.last().unwrap());
            all.inputs.extend(of_record);
            norms.push(norm);
        }
        (all, norms)
    }

    #[track_caller]
    fn check(&self, clip: Option<f32>) {
        let (found, expected) =
            (self.run(&mut Scratch::fresh(), [true; 2], clip), self.expected(clip).0);
        assert_close(&found.outputs, &expected.outputs, TOLERANCE, "outputs");
        assert_close(&found.inputs, &expected.inputs, TOLERANCE, "inputs");
        for part in
            self.plain.network.layers.iter().flat_map(|layer| [layer.weights(), layer.biases()])
        {
            let what = format!("parameters {part:?}");
            assert_close(
                &found.parameters[part.clone()],
                &expected.parameters[part],
                TOLERANCE,
                &what,
            );
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Its second layer is tiled, with a stride that does not divide the size and tiles that overhang.
fn tiled(records: usize) -> Case {
    let layers = [convolution(21, 3, 1, 1), convolution(43, 5, 2, 1)];
    let case = Case::new(Plain::cnn([11, 9, 2], &layers, 3), records);
    assert_eq!(case.tiled_layers(), [false, true, false]);
    case
}

/// Batches of 200 take two chunks.
fn assorted() -> [Case; 5] {
    let odd = [convolution(3, 4, 3, 2), convolution(5, 2, 1, 0)];
    [
        Case::new(Plain::mlp(&[5, 17, 9, 3]), 201),
        Case::new(Plain::mlp(&[300, 1]), 7),
        Case::new(Plain::cnn([7, 9, 2], &odd, 4), 40),
        tiled(20),
        tiled(200),
    ]
}

#[test]
fn assorted_networks_match_plain_loops() {
    assorted().iter().for_each(|case| case.check(None));
}

#[test]
fn dense_layers_match_plain_loops_at_every_small_batch() {
    for records in 0..15 {
        Case::new(Plain::mlp(&[1, 33, 1, 18, 2]), records).check(None);
    }
}

#[test]
fn convolutions_of_every_small_shape_match_plain_loops() {
    for (size, channels) in (1..=5).flat_map(|size| [(size, 1), (size, 2)]) {
        for (stride, padding) in
            [1, 2, 3, usize::MAX].into_iter().flat_map(|s| (0..size).map(move |p| (s, p)))
        {
            for [height, width] in [[5, 5], [6, 9]] {
                let layer = convolution(3, size, stride, padding);
                Case::new(Plain::cnn([height, width, channels], &[layer], 2), 3).check(None);
            }
        }
    }
}

#[test]
fn the_papers_network_matches_plain_loops_direct_and_tiled() {
    for (records, tiled) in [(1, false), (5, true)] {
        let case = Case::new(Plain::cnn([28, 28, 1], &Convolution::PAPER, 10), records);
        assert_eq!(case.tiled_layers(), [false, tiled, false, false]);
        case.check(None);
    }
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-6;
    for case in assorted().iter().filter(|case| case.records < 100) {
        let found = case.run(&mut Scratch::fresh(), [true; 2], None);
        let loss = |parameters: &[f64], record: &[f64], slopes: &[f64]| {
            dot(case.plain.forward(parameters, record).last().unwrap(), slopes)
        };
        // Compares slopes along a random direction within `part` of the point.
        let check = |point: &[f64],
                     part: std::ops::Range<usize>,
                     gradient: &[f32],
                     loss: &dyn Fn(&[f64]) -> f64| {
            let (direction, gradient) =
                (widen(&noise("direction", part.len())), widen(&gradient[part.clone()]));
            let [ahead, behind] = [STEP, -STEP].map(|step| {
                let mut moved = point.to_vec();
                moved[part.clone()].iter_mut().zip(&direction).for_each(|(x, d)| *x += step * d);
                loss(&moved)
            });
            let error = dot(&gradient, &direction) - (ahead - behind) / (2.0 * STEP);
            assert!(
                error.abs() <= TOLERANCE * dot(&gradient, &gradient).sqrt(),
                "{part:?}: {error}"
            );
        };
        let parameters = widen(&case.parameters);
        for part in
            case.plain.network.layers.iter().flat_map(|layer| [layer.weights(), layer.biases()])
        {
            let total = |moved: &[f64]| {
                case.records().map(|(record, slopes)| loss(moved, &record, &slopes)).sum()
            };
            check(&parameters, part, &found.parameters, &total);
        }
        for ((record, slopes), gradient) in
            case.records().zip(found.inputs.chunks(case.plain.network.inputs()))
        {
            check(&record, 0..record.len(), gradient, &|moved| loss(&parameters, moved, &slopes));
        }
    }
}

#[test]
fn clipping_scales_only_the_records_past_the_bound() {
    let one_position = Case::new(Plain::cnn([4, 4, 1], &[convolution(5, 3, 2, 0)], 2), 6);
    for case in assorted().into_iter().chain([one_position]) {
        let mut norms = case.expected(None).1;
        norms.sort_by(f64::total_cmp);
        case.check(Some(norms[norms.len() / 2] as f32));
    }
}

/// With filters of 5 and a stride of 2, no output meets the last row or column of an even image,
/// but tiles that overhang mix them in, and round in proportion to what they hold.
#[test]
fn a_clipped_record_keeps_its_bound_whatever_its_pixels() {
    const BOUND: f32 = 1.0;
    const SIDE: usize = 18;
    const CHANNELS: usize = 16;
    let is_unmet = |pixel: usize| pixel % SIDE == SIDE - 1 || pixel / SIDE == SIDE - 1;
    let patterns: [&dyn Fn(usize) -> bool; 4] =
        [&is_unmet, &|pixel| pixel == SIDE * SIDE - 1, &|pixel| pixel == 5 * SIDE + 5, &|_| true];
    // Few filters have their gradient formed, and many have its norm found from two Gram matrices.
    for filters in [48, 96] {
        let plain = Plain::cnn([SIDE, SIDE, CHANNELS], &[convolution(filters, 5, 2, 0)], 3);
        let mut case = Case::new(plain, 12);
        assert_eq!(case.tiled_layers(), [true, false]);
        // Only the first record has a gradient.
        case.slopes[3..].fill(0.0);
        // Rounding on the way forward would swell the next layer's gradient, and hide this one's.
        case.parameters[case.plain.network.layers[0].weights()].fill(0.0);
        let ordinary = case.inputs[..SIDE * SIDE * CHANNELS].to_vec();
        for (pattern, is_extreme) in patterns.iter().enumerate() {
            for size in [1.0, 1e4, 1e7, 1e12, 1e18, f32::MAX, f32::INFINITY] {
                for (at, value) in ordinary.iter().enumerate() {
                    case.inputs[at] = if is_extreme(at / CHANNELS) { size * value } else { *value };
                }
                let found =
                    widen(&case.run(&mut Scratch::fresh(), [true, false], Some(BOUND)).parameters);
                let norm = dot(&found, &found).sqrt() / f64::from(BOUND);
                assert!(
                    norm <= 1.0 + TOLERANCE,
                    "{filters} filters, pattern {pattern} at {size}: {norm}"
                );
                assert!(size > 1.0 || norm > 1.0 - TOLERANCE, "an ordinary record fills its bound");
            }
        }
    }
}

#[test]
fn bits_do_not_depend_on_the_scratch_the_thread_or_what_is_skipped() {
    let mut used = Scratch::acquire();
    for case in assorted().iter().rev() {
        let fresh = || case.run(&mut Scratch::fresh(), [true; 2], None);
        let both = std::thread::scope(|scope| scope.spawn(fresh).join().unwrap());
        assert_eq!(case.run(&mut used, [true; 2], None), both);
        assert_eq!(case.run(&mut used, [true, false], None).parameters, both.parameters);
        assert_eq!(case.run(&mut used, [false, true], None).inputs, both.inputs);
        assert_eq!(case.run(&mut used, [true; 2], Some(f32::INFINITY)), both);
        let mut outputs: Vec<f32> = Vec::new();
        case.plain
            .network
            .forward(&mut used, &case.parameters, case.rows(), |_, z| outputs.extend(z));
        assert_eq!(outputs, both.outputs);
    }
}

#[test]
fn bits_do_not_depend_on_where_the_parameters_lie() {
    for case in [Case::new(Plain::mlp(&[70, 50, 1]), 1), tiled(20)] {
        let (network, len) = (&case.plain.network, case.parameters.len());
        let expected = case.run(&mut Scratch::fresh(), [true, false], None).parameters;
        for offset in 0..16 {
            let parameters = [&vec![0.0; offset], &case.parameters[..]].concat();
            let mut gradient = vec![0.0; offset + len];
            let wanted =
                Gradients { parameters: Some(&mut gradient[offset..]), ..Gradients::default() };
            network.backward(
                &mut Scratch::acquire(),
                &parameters[offset..],
                case.rows(),
                wanted,
                case.loss(),
            );
            assert_eq!(gradient[offset..], expected);
        }
    }
}
