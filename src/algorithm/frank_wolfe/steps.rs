//! Which records each step of Frank-Wolfe reads, and how much noise that calls for.

use std::ops::Range;

use crate::algorithm::brief::Brief;
use crate::input::InputError;
use crate::input::form::Choice;
use crate::privacy::{Noise, rho};

/// How v, the estimate of the gradient, is made.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Estimator {
    /// All records at every step (Talwar, Thakurta and Zhang, 2015).
    Full,
    /// New records at every step.
    Fresh,
    /// Corrections from each step to the next (Yurtsever, Sra and Cevher, 2019).
    Spider,
    /// As `Spider`, with differences bounded by 2L and not by smoothness.
    AttemptOne,
    /// Corrections down a binary tree (Asi, Feldman, Koren and Talwar, 2021).
    Tree,
    /// A decaying average with one record a step (after Bassily, Guzmán and Nandi, 2021).
    Recursive,
}

pub const ESTIMATORS: Choice<Estimator> = Choice(&[
    ("full", Estimator::Full),
    ("fresh", Estimator::Fresh),
    ("spider", Estimator::Spider),
    ("tree", Estimator::Tree),
    ("recursive", Estimator::Recursive),
    ("attempt-1", Estimator::AttemptOne),
]);

pub const MAX_PHASES: usize = 20;

/// One step: `v = keep·v_parent + mean of clamp(g(x) − keep·g(x_parent))` over its records.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// Positions in the agent's order of records.
    pub records: Range<usize>,
    /// The slot that holds the parent's x and v, and `keep`.
    pub parent: Option<(usize, f64)>,
    /// The slot for this step's.
    pub slot: usize,
    pub clamp: f64,
    /// s of the exponential mechanism.
    pub scale: f64,
    /// How far x moves towards the vertex.
    pub pace: f64,
}

/// All the steps of one agent.
#[derive(Debug, Clone)]
pub struct Steps {
    pub estimator: Estimator,
    pub count: u64,
    /// Each step; but `full` lists only its first, and `recursive` its first two.
    pub listed: Vec<Step>,
}

/// The records of one step of a one-pass method.
pub struct Block {
    /// The step whose estimate they correct, or 0.
    parent: usize,
    /// Their number, up to a factor that all blocks share.
    pub share: usize,
    /// The selections that they feed.
    selections: usize,
}

impl Estimator {
    /// For step k, from 1, of a one-pass method.
    pub fn block(self, k: usize) -> Block {
        let (root, low) = (1 << k.ilog2(), 1 << k.trailing_zeros());
        let (parent, share, selections) = match self {
            Self::Tree => (k - low, low, low),
            Self::Spider | Self::AttemptOne if k == root => (0, root * root, root),
            Self::Spider | Self::AttemptOne => (k - 1, root, 2 * root - k),
            _ => (0, k, 1),
        };
        Block { parent, share, selections }
    }
}

/// The constants that steps are planned from.
pub struct Planner<'a> {
    pub brief: &'a Brief,
    /// β.
    pub smoothness: f64,
}

impl Planner<'_> {
    fn log_vertices(&self) -> f64 {
        (2.0 * self.brief.dim as f64).ln()
    }

    /// The steps at which Frank-Wolfe's own error balances the noise, on n records. Without the
    /// bound from smoothness the noise is K times larger, so `attempt-1` does best with fewer.
    fn balance(&self, of: Estimator, n: f64) -> f64 {
        let Brief { ball, lipschitz, privacy, .. } = self.brief;
        let b = self.smoothness * ball.radius * n / (lipschitz * self.log_vertices());
        let Some(budget) = privacy.budget else {
            return if b == 0.0 { 0.0 } else { f64::INFINITY };
        };
        let extra = f64::from(of == Estimator::AttemptOne);
        let rho = if budget.delta > 0.0 { rho(budget.epsilon, budget.delta) } else { 0.0 };
        let pure = (b * budget.epsilon).powf(1.0 / (2.0 + extra));
        pure.max((b * (2.0 * rho).sqrt()).powf(1.0 / (1.5 + extra)))
    }

    /// K of `full`, or H of a one-pass method, from the fewest records.
    pub fn default_length(&self, estimator: Estimator) -> usize {
        let n = self.brief.fewest() as f64;
        let cap = match estimator {
            Estimator::Full => {
                return self.balance(estimator, n).min(2.0 * n.sqrt()).round().max(1.0) as usize;
            }
            Estimator::Fresh => 2.0 * n.cbrt(),
            _ => n.sqrt(),
        };
        let fits =
            |&h: &usize| f64::from(1 << h) <= cap.min(1.5 * self.balance(estimator, n / h as f64));
        (1..=MAX_PHASES).rev().find(fits).unwrap_or(1)
    }

    /// The steps of an agent with `n` records, for the shared `length`.
    pub fn plan(&self, estimator: Estimator, length: usize, n: usize) -> Result<Steps, InputError> {
        let (count, mut listed) = match estimator {
            Estimator::Full => (length, vec![self.full(length, n)]),
            Estimator::Recursive => self.recursive(self.brief.fewest())?,
            _ => ((1 << length) - 1, self.one_pass(estimator, length, n)?),
        };
        if self.brief.privacy.budget.is_none() {
            listed.iter_mut().for_each(|step| step.clamp = f64::INFINITY);
        }
        Ok(Steps { estimator, count: count as u64, listed })
    }

    /// s for a mean of `size` vectors within `±clamp`, which feeds some selections.
    fn scale(&self) -> impl Fn(f64, usize, usize) -> f64 {
        let scale = self.brief.privacy.budget.map(|budget| budget.scale());
        move |clamp, size, selections| {
            let sensitivity = 2.0 * self.brief.ball.radius * clamp / size as f64;
            scale.as_ref().map_or(0.0, |scale| scale(sensitivity, selections as f64))
        }
    }

    fn full(&self, steps: usize, n: usize) -> Step {
        let clamp = self.brief.lipschitz;
        let scale = self.scale()(clamp, n, steps);
        Step { records: 0..n, parent: None, slot: 0, clamp, scale, pace: 1.0 }
    }

    fn one_pass(&self, of: Estimator, phases: usize, n: usize) -> Result<Vec<Step>, InputError> {
        let shares: usize = (1..1 << phases).map(|k| of.block(k).share).sum();
        let (unit, lipschitz, scale) = (n / shares, self.brief.lipschitz, self.scale());
        if unit == 0 {
            let reason = format!("is {phases}, which needs {shares} records, but an agent has {n}");
            return Err(InputError::key("algorithm.phases", reason));
        }
        let (mut steps, mut used) = (Vec::new(), 0);
        for k in 1usize..1 << phases {
            let Block { parent: j, share, selections } = of.block(k);
            let clamp = match (j, of) {
                (0, _) => lipschitz,
                (_, Estimator::AttemptOne) => 2.0 * lipschitz,
                _ => {
                    // 2R times this bounds ‖x_k − x_j‖₁.
                    let moved = 1.0 - (j * (j - 1)) as f64 / (k * (k - 1)) as f64;
                    2.0 * lipschitz.min(self.smoothness * self.brief.ball.radius * moved)
                }
            };
            let slot =
                |k: usize| if of == Estimator::Tree { k.count_ones() as usize - 1 } else { 0 };
            steps.push(Step {
                records: used..used + unit * share,
                parent: (j > 0).then(|| (slot(j), 1.0)),
                slot: slot(k),
                clamp,
                scale: scale(clamp, unit * share, selections),
                pace: 2.0 / (k + 1) as f64,
            });
            used += unit * share;
        }
        // A block feeds selections of its own phase only, so a phase takes its blocks' largest s.
        for phase in 0..phases {
            let phase = &mut steps[(1 << phase) - 1..(2 << phase) - 1];
            let largest = phase.iter().map(|step| step.scale).fold(0.0, f64::max);
            phase.iter_mut().for_each(|step| step.scale = largest);
        }
        Ok(steps)
    }

    /// A record moves the scores by at most `2R max(L/n₀, C)`, and `1 − a` times that at each later step.
    fn recursive(&self, n: usize) -> Result<(usize, Vec<Step>), InputError> {
        let Brief { ball, lipschitz, privacy, .. } = *self.brief;
        let least = std::f64::consts::E * self.log_vertices();
        if n as f64 <= least {
            let reason = format!("needs more than e·ln 2d = {least:.1} records for each agent");
            return Err(InputError::key("algorithm.estimator", reason));
        } else if privacy.budget.is_some_and(|budget| budget.delta == 0.0) {
            return Err(InputError::key("privacy.delta", "must be above 0 for \"recursive\""));
        }
        let (first, a) = (n / 2, (n as f64 / self.log_vertices()).ln() / n as f64);
        let (count, clamp) = (n - first + 1, a * (2.0 * self.smoothness * ball.radius + lipschitz));
        let scale = privacy.budget.map_or(0.0, |budget| {
            let squares = (count as f64).min(1.0 / (a * (2.0 - a)));
            let sensitivity = 2.0 * ball.radius * clamp.max(lipschitz / first as f64);
            sensitivity * (squares / (2.0 * rho(budget.epsilon, budget.delta))).sqrt()
        });
        let start =
            Step { records: 0..first, parent: None, slot: 0, clamp: lipschitz, scale, pace: a };
        let next = Step { records: first..first + 1, parent: Some((0, 1.0 - a)), clamp, ..start };
        Ok((count, vec![start, next]))
    }
}

impl Steps {
    /// The step that follows `done` others.
    pub fn after(&self, done: u64) -> Step {
        let done = done as usize;
        match self.estimator {
            Estimator::Full => Step { pace: 2.0 / (done + 2) as f64, ..self.listed[0].clone() },
            Estimator::Recursive if done > 0 => {
                let record = self.listed[0].records.end + done - 1;
                Step { records: record..record + 1, ..self.listed[1] }
            }
            _ => self.listed[done].clone(),
        }
    }

    /// The pairs of x and v that must be kept.
    pub fn slots(&self) -> usize {
        self.listed.iter().map(|step| step.slot + 1).max().unwrap_or(1)
    }

    pub fn noise(&self) -> Noise {
        let (sampling, phases) = match self.estimator {
            Estimator::Full => ("none: every record at every step", 1),
            Estimator::Recursive => ("one pass over shuffled records", 1),
            _ => ("one pass over shuffled records", self.count.ilog2() + 1),
        };
        Noise {
            sampling: sampling.into(),
            clip: self.listed[0].clamp,
            steps: self.count,
            scales: (0..phases).map(|phase| self.listed[(1 << phase) - 1].scale).collect(),
            ..Noise::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algorithm::audit::brief;

    #[test]
    fn the_tree_of_three_phases_is_the_worked_one() {
        let planner = Planner { brief: &brief(1, 1200, 0.0), smoothness: 1.0 };
        let steps = planner.plan(Estimator::Tree, 3, 1200).unwrap().listed;
        // A step's parent is the last one before it that wrote the slot which it reads.
        let parent = |(at, step): (usize, &Step)| {
            let wrote = |(slot, _)| steps[..at].iter().rposition(|earlier| earlier.slot == slot);
            step.parent.and_then(wrote).map_or(0, |at| at + 1)
        };
        assert!(steps.iter().enumerate().map(parent).eq([0, 0, 2, 0, 4, 4, 6]));
        let ends = [0, 100, 300, 400, 800, 900, 1100, 1200];
        assert!(
            steps
                .iter()
                .map(|step| step.records.clone())
                .eq(ends.windows(2).map(|at| at[0]..at[1]))
        );
        let clamps = [1.0, 1.0, 4.0 / 3.0, 1.0, 0.8, 1.2, 4.0 / 7.0];
        assert!(steps.iter().zip(clamps).all(|(step, clamp)| (step.clamp - clamp).abs() < 1e-15));
    }
}
