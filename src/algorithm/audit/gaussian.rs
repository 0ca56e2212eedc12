//! An attack on the messages of mirror descent, which gives a lower bound on ε.

use std::sync::Arc;

use super::{Finding, brief, ones};
use crate::algorithm::{Local, MirrorDescent, Steps};
use crate::math::{root_between, spread, tree_sum};
use crate::privacy::Keying;
use crate::problem::convex::{Mean, Scored, Sparse};
use crate::problem::{Objective, Problem};

const DIM: usize = 4;
/// With 16 steps, a rate of 1/4.
const RECORDS: usize = 64;
const STEPS: usize = 16;
/// At a small δ, no feasible number of runs would notice even halved noise.
const DELTA: f64 = 0.05;
/// On each data set: half to choose a threshold, and half to count.
const RUNS: usize = 20_000;
/// The chance that each of the two bounds on a rate is wrong.
const RISK: f64 = 5e-4;

/// All gradients are 0 but one, which is this many times `(1, 1, 1, 1)`.
struct Canary(f64, Arc<Sparse>);

impl Problem for Canary {
    fn dim(&self) -> usize {
        DIM
    }

    fn objective(&self, _: usize) -> Box<dyn Objective> {
        let size = self.0;
        let losses =
            Scored(self.1.clone(), move |record, _| (0.0, if record == 0 { size } else { 0.0 }));
        Box::new(Mean { losses, records: RECORDS })
    }
}

/// The sum of all coordinates of all noisy gradients, up to a positive factor, in each run. The
/// steps are too short to meet the ball, so the last message is `−η` times the gradients' sum.
fn scores(canary: f64, noise_factor: f64) -> Vec<f64> {
    let method = MirrorDescent::convex(1e-3, Some(STEPS));
    let course =
        method.plan(brief(DIM, RECORDS, DELTA)).expect("the audit's settings are in range");
    let problem = Canary(canary, ones(DIM, RECORDS));
    let score = |run: usize| {
        let mut course = course.clone();
        course.brief.privacy.keying = Keying::Seed(2 * run as u64 + u64::from(canary > 0.0));
        let steps = Steps { eta_x: 0.0, eta_y: None, batch: None };
        let mut agent = course.agent(0, Local::new(&problem, 0, steps, 0));
        Arc::make_mut(&mut agent.gaussians)[0].multiplier *= noise_factor;
        for _ in 1..STEPS {
            agent.propose();
            agent.accept();
        }
        -agent.propose().values().sum::<f64>()
    };
    spread(true, || tree_sum(RUNS, &|runs| runs.map(&score).collect(), &|a, b| [a, b].concat()))
}

/// Clopper and Pearson's upper bound on a chance that came up `hits` times in `trials`.
fn upper_bound(hits: usize, trials: usize) -> f64 {
    if hits == trials {
        return 1.0;
    }
    let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    let ways = log_factorial(trials) - log_factorial(hits) - log_factorial(trials - hits);
    // P(at most `hits`), from the largest term down.
    let excess = |p: f64| {
        let mut term = (ways + hits as f64 * p.ln() + (trials - hits) as f64 * (-p).ln_1p()).exp();
        let mut sum = term;
        for k in (1..=hits).rev() {
            term *= k as f64 / (trials - k + 1) as f64 * (1.0 - p) / p;
            sum += term;
            if term <= 1e-17 * sum {
                break;
            }
        }
        sum - RISK
    };
    root_between(excess, [(hits as f64 / trials as f64, 0.5), (1.0, -RISK)], 1e-9, 1e-9)
}

/// `ln((TPR − δ)/FPR)` for the test `score > threshold`, with both rates at their worst.
fn lower_bound(plus: &[f64], minus: &[f64], threshold: f64) -> f64 {
    let above = |scores: &[f64]| scores.iter().filter(|&&score| score > threshold).count();
    let found = 1.0 - upper_bound(plus.len() - above(plus), plus.len());
    ((found - DELTA).max(0.0) / upper_bound(above(minus), minus.len())).ln()
}

/// The statistical audit of the Gaussian mechanism, with its right noise and with each fault.
pub fn statistical() -> Vec<Finding> {
    let cases = [(None, 1.0), (Some("noise times 0.7"), 0.7), (Some("noise halved"), 0.5)];
    let audit = |(fault, factor)| {
        let (plus, minus) = (scores(100.0, factor), scores(-100.0, factor));
        let (plus, minus) = (plus.split_at(RUNS / 2), minus.split_at(RUNS / 2));
        let mut candidates = plus.0.to_vec();
        candidates.sort_by(f64::total_cmp);
        let tried = candidates.into_iter().step_by(100);
        let best = (tried.map(|threshold| (lower_bound(plus.0, minus.0, threshold), threshold)))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        Finding {
            subject: "Gaussian noise: lower bound / ε".into(),
            fault,
            value: best.map_or(0.0, |(_, threshold)| lower_bound(plus.1, minus.1, threshold)),
            allowed: 0.5..=1.0,
        }
    };
    cases.into_iter().map(audit).collect()
}
