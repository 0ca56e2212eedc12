//! Frank-Wolfe in one dimension, where the chance of every sequence of vertices can be worked out.

use super::{Finding, brief, ones};
use crate::algorithm::frank_wolfe::steps::{ESTIMATORS, Estimator, Planner, Step, Steps};
use crate::algorithm::frank_wolfe::walk::Walk;
use crate::privacy::{Keying, Secret, Vertex, rho, select};
use crate::problem::Losses;
use crate::problem::convex::Scored;

const HUGE: f64 = 1e6;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Scale(f64),
    NoClamp,
    /// Noise as if each block fed one selection.
    OneSelection,
    /// Each gradient is clamped in place of the difference.
    ClampEach,
}

const FAULTS: [(&str, Fault); 5] = [
    ("s times 0.9", Fault::Scale(0.9)),
    ("s halved", Fault::Scale(0.5)),
    ("no clamp", Fault::NoClamp),
    ("blocks counted once", Fault::OneSelection),
    ("gradients clamped, not differences", Fault::ClampEach),
];

/// The real steps, and then the fault.
fn plan(of: Estimator, length: usize, n: usize, delta: f64, fault: Option<Fault>) -> Steps {
    let brief = brief(1, n, delta);
    let planner = Planner { brief: &brief, smoothness: 1.0 };
    let mut steps = planner.plan(of, length, n).expect("the audit has enough records");
    let right = steps.listed.clone();
    for (k, step) in (1usize..).zip(&mut steps.listed) {
        match fault {
            Some(Fault::Scale(factor)) => step.scale *= factor,
            Some(Fault::NoClamp) => step.clamp = f64::INFINITY,
            Some(Fault::OneSelection) => {
                let phase = &right[(1 << k.ilog2()) - 1..(2 << k.ilog2()) - 1];
                let once = |step: &Step| 4.0 * step.clamp / step.records.len() as f64;
                step.scale = phase.iter().map(once).fold(0.0, f64::max);
            }
            Some(Fault::ClampEach) | None => {}
        }
    }
    steps
}

/// Losses that clamp each gradient to L before they subtract.
struct ClampEach<'a>(&'a dyn Losses);

impl Losses for ClampEach<'_> {
    fn value(&self, x: &[f64], records: &[u32]) -> f64 {
        self.0.value(x, records)
    }

    fn add_clipped(&self, x: &[f64], records: &[u32], clip: f64, sum: &mut [f64]) {
        self.0.add_clipped(x, records, clip, sum);
    }

    fn add_clamped(
        &self,
        x: &[f64],
        less: Option<(f64, &[f64])>,
        of: &[u32],
        _: f64,
        sum: &mut [f64],
    ) {
        for (weight, x) in [(1.0, x)].into_iter().chain(less.map(|(keep, x)| (-keep, x))) {
            let mut part = [0.0];
            self.0.add_clamped(x, None, of, 1.0, &mut part);
            sum[0] += weight * part[0];
        }
    }
}

/// The logarithm of the chance of every sequence of vertices.
fn law(steps: &Steps, losses: &dyn Losses, order: &[u32]) -> Vec<f64> {
    let mut paths = vec![(Walk::new(1, steps), 0.0)];
    for step in (0..steps.count).map(|done| steps.after(done)) {
        let branch = |(mut walk, log): (Walk, f64)| {
            let v = walk.estimate(&step, losses, order);
            let scores = [0, 1].map(|index| Vertex(index).score(v, 1.0) / step.scale);
            let total = scores[0].max(scores[1]) + (-(scores[0] - scores[1]).abs()).exp().ln_1p();
            [0, 1].map(|index| {
                let mut walk = walk.clone();
                walk.advance(step.pace, [(Vertex(index), 1.0)].into_iter());
                (walk, log + scores[index as usize] - total)
            })
        };
        paths = paths.into_iter().flat_map(branch).collect();
    }
    paths.into_iter().map(|path| path.1).collect()
}

/// The largest `distance` between the two laws, with the canary in each block in turn. Its gradient
/// is `±canary(x)`, and the others' is `usual`.
fn worst(
    (steps, n, fault): (&Steps, usize, Option<Fault>),
    (canary, usual): (fn(f64) -> f64, f64),
    distance: impl Fn(&[f64], &[f64]) -> f64,
) -> f64 {
    let (rows, order) = (ones(1, n), (0..n as u32).collect::<Vec<_>>());
    let mut places: Vec<_> = (0..steps.count).map(|done| steps.after(done).records.start).collect();
    places.dedup();
    let leak = |place: usize| {
        let [plus, minus] = [1.0, -1.0].map(|sign| {
            let losses = Scored(rows.clone(), |record, x| {
                (0.0, if record as usize == place { sign * canary(x) } else { usual })
            });
            match fault {
                Some(Fault::ClampEach) => law(steps, &ClampEach(&losses), &order),
                _ => law(steps, &losses, &order),
            }
        });
        distance(&plus, &minus).max(distance(&minus, &plus))
    };
    places.into_iter().map(leak).fold(0.0, f64::max)
}

/// No fault, then the first `count`.
fn faults(count: usize) -> impl Iterator<Item = (Option<&'static str>, Option<Fault>)> {
    [(None, None)]
        .into_iter()
        .chain(FAULTS[..count].iter().map(|&(name, it)| (Some(name), Some(it))))
}

/// At δ = 0, the largest log-ratio of the two laws must be ε.
pub(super) fn pure() -> Vec<Finding> {
    let mut findings = Vec::new();
    for (of, count) in [(Estimator::Fresh, 3), (Estimator::Spider, 5), (Estimator::Tree, 5)] {
        let n = 16 * (1..8).map(|k| of.block(k).share).sum::<usize>();
        findings.extend(faults(count).map(|(name, fault)| {
            let ratio =
                |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).fold(0.0, f64::max);
            let steps = plan(of, 3, n, 0.0, fault);
            Finding {
                subject: format!("{}: largest log-ratio / ε", ESTIMATORS.name(&of)),
                fault: name,
                value: worst((&steps, n, fault), (|x| HUGE * (x - 0.1), 1.0), ratio),
                allowed: 0.99..=1.0 + 1e-9,
            }
        }));
    }
    findings
}

/// At δ > 0, the divergence of the two laws must be ρ.
pub(super) fn concentrated() -> Vec<Finding> {
    const DELTA: f64 = 1e-6;
    let mut findings = Vec::new();
    for (of, n) in [(Estimator::Full, 100), (Estimator::Recursive, 20)] {
        findings.extend(faults(1).map(|(name, fault)| {
            let divergence =
                |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a.exp() * (a - b)).sum();
            let steps = plan(of, 12, n, DELTA, fault);
            Finding {
                subject: format!("{}: KL divergence / ρ", ESTIMATORS.name(&of)),
                fault: name,
                value: worst((&steps, n, fault), (|_| HUGE, 0.0), divergence) / rho(1.0, DELTA),
                allowed: 0.95..=1.0,
            }
        }));
    }
    findings
}

/// The draws of [`select`] must follow the law that the exact audits multiply out.
pub(super) fn frequencies() -> Finding {
    const DRAWS: u64 = 100_000;
    let (v, radius, scale) = ([0.3, -0.5, 0.0, 0.9], 2.0, 0.8);
    let (mut secret, mut counts) = (Secret::new(Keying::Seed(0), 0, DRAWS), [0.0; 8]);
    (0..DRAWS).for_each(|_| counts[select(&v, radius, scale, &mut secret).0 as usize] += 1.0);
    let weights = v.map(|v| [-v, v].map(|score| (radius * score / scale).exp()));
    let unit = DRAWS as f64 / weights.as_flattened().iter().sum::<f64>();
    let term = |(count, weight): (&f64, &f64)| (count - unit * weight).powi(2) / (unit * weight);
    Finding {
        subject: "vertex frequencies: χ² on 7 degrees".into(),
        fault: None,
        value: counts.iter().zip(weights.as_flattened()).map(term).sum(),
        // The 99.9th percentile.
        allowed: 0.0..=24.32,
    }
}
