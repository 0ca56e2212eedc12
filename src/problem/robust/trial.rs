//! A classifier on test records: clean, and under an ℓ2 attack.

use std::ops::Range;

use super::Model;
use super::batch::Batch;
use super::examples::Examples;
use crate::data::Records;
use crate::input::Keys;
use crate::input::form::{Count, Number};
use crate::math::{Precision, Real, Set, Vector, tree_sum, vectorized, with_real};
use crate::problem::survey::spaced;
use crate::problem::{DualSpace, Wanted};

/// The records that one core takes at a time.
const GROUP: usize = 250;
const MAX_ATTACK_STEPS: usize = 10_000;
/// The length of an attack's whole path, in radii: enough to cross the ball (Madry et al.).
const PATH: f64 = 2.5;

/// Projected ascent of the loss along its normalized gradient, within a ball around each record.
#[derive(Debug, Clone, Copy)]
pub(super) struct Attack {
    pub radius: f64,
    pub steps: usize,
}

impl Attack {
    pub(super) fn read(keys: &mut Keys<'_>) -> Option<Self> {
        let about = "Also test under an attack that moves each record this far, in the ℓ2 norm";
        let radius = keys.optional("attack", about, Number::Positive);
        let unused = radius.is_none().then_some("has no effect without `attack`");
        let about = "The gradient steps of that attack";
        let steps = keys.or_unless(unused, "attack_steps", about, Count(1, MAX_ATTACK_STEPS), 10);
        Some(Self { radius: radius?, steps })
    }

    /// Strikes out each record that any step gets misclassified, and returns the last offsets.
    pub(super) fn run(
        self,
        model: &dyn Model,
        x: &Vector,
        examples: &Examples,
        is_right: &mut [bool],
    ) -> Vector {
        let (width, precision) = (examples.width(), model.precision());
        let ball = DualSpace { width, set: Set::Ball(self.radius), rows: Some(examples.len()) };
        let (mut offsets, mut h) = (ball.start(precision), x.zeros_like());
        let mut slopes = offsets.clone();
        for _ in 0..self.steps {
            let mut batch = Batch::perturbed(examples, &offsets, 0.0, None);
            batch.is_attacked = true;
            model.gradient(x, &batch, Wanted::Y, &mut h, &mut slopes);
            normalize_rows(&mut slopes, width);
            vectorized(
                #[inline(always)]
                || ball.ascend(&mut offsets, PATH * self.radius / self.steps as f64, &slopes, None),
            );
            model.strike_errors(x, &Batch::perturbed(examples, &offsets, 0.0, None), is_right);
        }
        offsets
    }
}

fn normalize_rows(rows: &mut Vector, width: usize) {
    let norms: Vec<_> = rows.norms_sq(width).map(f64::sqrt).collect();
    let stride = rows.precision().padded(width);
    with_real!(rows.precision(), T => vectorized(#[inline(always)] || {
        for (row, norm) in rows.entries_mut::<T>().chunks_mut(stride).zip(norms) {
            if norm > 0.0 {
                row.iter_mut().for_each(|entry| *entry = T::nearest(Into::<f64>::into(*entry) / norm));
            } else {
                row.fill(0.0);
            }
        }
    }));
}

/// The test records that are measured.
pub(super) struct TestSet {
    groups: Vec<Examples>,
    pub len: usize,
}

impl TestSet {
    pub(super) fn new(test: &Records, count: usize, width: usize, precision: Precision) -> Self {
        let chosen: Vec<_> = spaced(count, test.len()).collect();
        let group = |group: &[usize]| Examples::new(test, group.iter().copied(), width, precision);
        Self { groups: chosen.chunks(GROUP).map(group).collect(), len: chosen.len() }
    }

    /// The clean accuracy, and then that under the attack if there is one.
    pub(super) fn accuracies(
        &self,
        model: &dyn Model,
        x: &Vector,
        attack: Option<Attack>,
    ) -> Vec<f64> {
        let count = |is_right: &[bool]| is_right.iter().filter(|&&is_right| is_right).count();
        let of_group = |examples: &Examples| {
            let mut is_right = vec![true; examples.len()];
            model.strike_errors(x, &Batch::clean(examples, 0..examples.len()), &mut is_right);
            let clean = count(&is_right);
            attack.map(|attack| attack.run(model, x, examples, &mut is_right));
            [clean, count(&is_right)]
        };
        let add = |left: [usize; 2], right: [usize; 2]| [left[0] + right[0], left[1] + right[1]];
        let leaf =
            |groups: Range<usize>| self.groups[groups].iter().map(of_group).fold([0; 2], add);
        let right = tree_sum(self.groups.len(), &leaf, &add);
        let columns = 1 + usize::from(attack.is_some());
        right[..columns].iter().map(|&right| right as f64 / self.len as f64).collect()
    }
}
