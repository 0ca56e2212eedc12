//! Softmax cross-entropy of one record.

/// How one record's outputs fare against its label.
#[derive(Debug, Clone, Copy)]
pub struct CrossEntropy<'a> {
    /// `ln Σ exp(z_k) − z_label`.
    pub loss: f64,
    /// The first class with the largest output.
    pub prediction: usize,
    outputs: &'a [f32],
    label: usize,
}

/// Scores `outputs` against `label`, which must be one of their indices.
pub fn cross_entropy(outputs: &[f32], label: usize) -> CrossEntropy<'_> {
    let classes = 0..outputs.len();
    let prediction =
        classes.clone().fold(0, |best, k| if outputs[k] > outputs[best] { k } else { best });
    let below_top = |k: usize| f64::from(outputs[k]) - f64::from(outputs[prediction]);
    let others: f64 = classes.filter(|&k| k != prediction).map(|k| below_top(k).exp()).sum();
    CrossEntropy { loss: others.ln_1p() - below_top(label), prediction, outputs, label }
}

impl CrossEntropy<'_> {
    /// Writes `weight` times the loss's gradient in the outputs, `softmax(z) − onehot(label)`.
    pub fn gradient(&self, weight: f32, into: &mut [f32]) {
        assert_eq!(into.len(), self.outputs.len(), "one gradient for each output");
        let log_sum = self.loss + f64::from(self.outputs[self.label]);
        for (slope, &output) in into.iter_mut().zip(self.outputs) {
            *slope = weight * (f64::from(output) - log_sum).exp() as f32;
        }
        // p − 1 would round to zero for a confident record.
        into[self.label] = weight * (-self.loss).exp_m1() as f32;
    }

    /// Writes the gradient over `1 − p_label`, which does not underflow however confident the
    /// outputs are: the softmax of the wrong classes, and −1 at the label.
    pub fn direction(&self, into: &mut [f32]) {
        into.copy_from_slice(self.outputs);
        into[self.label] = f32::NEG_INFINITY;
        let top = into.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        into.iter_mut().for_each(|slope| *slope = (*slope - top).exp());
        let sum: f32 = into.iter().sum();
        into.iter_mut().for_each(|slope| *slope /= sum);
        into[self.label] = -1.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loss_and_gradient_match_the_closed_form() {
        let outputs = [1.0f32, 5.0, 2.0].map(f32::ln);
        let (score, mut gradient) = (cross_entropy(&outputs, 2), [0.0; 3]);
        score.gradient(8.0, &mut gradient);
        assert_eq!(score.prediction, 1);
        assert!((score.loss - 4f64.ln()).abs() < 1e-6);
        assert!(gradient.iter().zip([1.0, 5.0, -6.0]).all(|(a, b)| (a - b).abs() < 1e-5));
    }

    #[test]
    fn extreme_outputs_keep_their_precision() {
        assert_eq!(cross_entropy(&[1e4, -1e4], 1).loss, 2e4);
        let (score, mut gradient) = (cross_entropy(&[50.0, 0.0], 0), [0.0; 2]);
        score.gradient(50f32.exp(), &mut gradient);
        assert!((score.loss * 50f64.exp() - 1.0).abs() < 1e-12);
        assert!((gradient[0] + 1.0).abs() < 1e-6 && (gradient[1] - 1.0).abs() < 1e-6);
    }

    #[test]
    fn a_nan_output_shows_in_the_loss() {
        assert!(cross_entropy(&[f32::NAN, 1.0], 1).loss.is_nan());
        assert!(cross_entropy(&[1.0, f32::NAN], 0).loss.is_nan());
    }
}
