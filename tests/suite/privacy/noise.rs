use saddlestep::math::{Precision, Vector};
use saddlestep::privacy::{Gaussian, Keying, Releases, Secret};
use saddlestep::problem::Sample;
use saddlestep::run::Simulation;

use super::*;

const WIDE: usize = 20_000;

/// Records that touch only the first of many features.
fn narrow(sandbox: &Sandbox, records: usize) -> String {
    let lines: String = (0..records).map(|at| format!("{} 1:1\n", at % 2)).collect();
    data(sandbox, "a.svm", &lines, &format!("features = {WIDE}, classes = [0, 1]"))
}

/// The root mean square of all entries but the first must be `expected`, within 4 standard errors.
#[track_caller]
fn assert_spread(values: &[f64], expected: f64) {
    assert_near(norm(&values[1..], 2.0) / (WIDE as f64 - 1.0).sqrt() / expected, 1.0, 0.02);
}

fn multiplier(rate: f64, steps: u64) -> f64 {
    Releases { rate, steps, delta: 1e-6 }.noise(1.0).unwrap()
}

#[test]
fn each_dsgta_agent_adds_its_own_noise_to_every_coordinate() {
    let sandbox = Sandbox::new();
    for problem in
        ["kind = 'erm', loss = 'hinge'", "kind = 'robust', model = 'logistic', gamma = 9"]
    {
        let plan = alone(&[
            &format!("problem={{ {problem} }}"),
            &narrow(&sandbox, 7),
            "algorithm={ kind = 'dsgta', batch = 2, eta_x = 0.5 }",
            "privacy={ epsilon = 1, clip = 3, reproducible = true }",
            "network.agents=2",
            "rounds=4",
        ]);
        let sigmas = [4.0, 3.0].map(|records| multiplier(2.0 / records, 5) * 3.0 / 2.0);
        let noise = &plan.statement.as_ref().unwrap().noise;
        assert_eq!((noise.steps, noise.noise_multiplier), (5, Some(multiplier(2.0 / 3.0, 5))));
        let mut simulation = Simulation::start(&plan).unwrap();
        for (agent, sigma) in simulation.agents().unwrap().iter().zip(sigmas) {
            assert_spread(&agent.tracker.unwrap().values().collect::<Vec<_>>(), sigma);
        }
        // x is −η times the sum of the agents' mean gradients so far, all independent.
        simulation.advance(4).unwrap();
        if problem.contains("erm") {
            assert_spread(&xs(&mut simulation)[0], 0.5 * 2.0 * sigmas[0].hypot(sigmas[1]) / 2.0);
        }
        let overspent = simulation.advance(1).unwrap_err().to_string();
        assert!(overspent.contains("releases are spent"), "{overspent}");
    }
}

#[test]
fn the_noise_of_mirror_descent_reaches_x_at_its_stated_size() {
    let sandbox = Sandbox::new();
    let (_, xs) = finish(&[
        "problem={ kind = 'erm', loss = 'hinge', norm = 2, radius = 1e9, lipschitz = 3 }",
        &narrow(&sandbox, 7),
        "algorithm={ kind = 'mirror-descent', regularization = 4 }",
        "privacy={ epsilon = 1, reproducible = true }",
        "network.agents=2",
    ]);
    // One step with b = 3, so x = −(g₀ + g₁)/2λ.
    let sigma = multiplier(0.75, 1).hypot(multiplier(1.0, 1)) * 3.0 / 3.0;
    assert_spread(&xs[0], sigma / 8.0);
}

#[test]
fn vertices_that_no_record_touches_compete() {
    let sandbox = Sandbox::new();
    let (_, xs) = finish(&[
        "problem={ kind = 'erm', loss = 'logistic', lipschitz = 1, smoothness = 1 }",
        &narrow(&sandbox, 7),
        "algorithm.steps=50",
        "privacy.epsilon=1",
    ]);
    assert!(xs[0].iter().filter(|&&entry| entry != 0.0).count() > 45);
}

#[test]
fn a_sample_takes_each_record_independently_and_may_be_empty() {
    let gaussian = Gaussian { records: 5, batch: 1, clip: 1.0, multiplier: 1.0 };
    let (mut secret, mut counts) = (Secret::new(Keying::Seed(1), 0, 40_000), [0.0; 32]);
    let mut out = Vector::zeros(1, Precision::Double);
    for _ in 0..40_000 {
        gaussian.release(&mut secret, &mut out, |sample, _| {
            counts[sample.iter().map(|record| 1 << record).sum::<usize>()] += 1.0;
        });
    }
    let term = |(set, count): (u32, f64)| {
        let size = set.count_ones() as i32;
        let expected = 40_000.0 * 0.2f64.powi(size) * 0.8f64.powi(5 - size);
        (count - expected).powi(2) / expected
    };
    // The 99.9th percentile of χ² on 31 degrees.
    assert!((0..).zip(counts).map(term).sum::<f64>() < 61.1);
}

#[test]
fn every_robust_model_clips_each_record_and_drops_one_that_overflows() {
    let sandbox = Sandbox::new();
    let mut npz = saddlestep::input::npz::NpzWriter::new(
        std::fs::File::create(sandbox.path("a.npz")).unwrap(),
    );
    let pixel = |at: usize| if at / 784 == 11 { 1e308 } else { (at * at % 17) as f64 / 4.0 };
    npz.add("x", &[12, 28, 28], (0..12 * 784).map(pixel)).unwrap();
    npz.add("y", &[12], (0..12).map(|record| f64::from(record % 2))).unwrap();
    npz.finish().unwrap();
    for model in ["'logistic'", "'softmax'", "'mlp', hidden = [8]", "'cnn'"] {
        let plan = alone(&[
            &format!("problem={{ kind = 'robust', model = {model}, gamma = 9 }}"),
            &format!("data={{ file = {:?}, partition = 'contiguous' }}", sandbox.path("a.npz")),
            "algorithm={ kind = 'dgta', eta_x = 1 }",
            "rounds=1",
        ]);
        let (objective, precision) = (plan.problem.objective(0), plan.problem.precision());
        let (mut x, y) =
            (Vector::zeros(plan.problem.dim(), precision), objective.dual().start(precision));
        objective.start(&mut x);
        let sum = |records: &[u32], clip| {
            let (mut h, mut k) = (x.clone(), y.clone());
            let sample = Sample { records, clip, divisor: 5.0 };
            objective.as_clipped().unwrap().clipped(&x, &y, sample, &mut h, &mut k);
            h
        };
        let free: Vec<_> = (0..11).map(|record| sum(&[record], f64::INFINITY)).collect();
        let mut lengths: Vec<_> = free.iter().map(|h| 5.0 * h.norm_sq().sqrt()).collect();
        lengths.sort_by(f64::total_cmp);
        let clip = lengths[4];
        let mut gap = sum(&(0..12).collect::<Vec<_>>(), clip);
        for (record, h) in (0..).zip(&free) {
            gap.add([(-(clip / (5.0 * h.norm_sq().sqrt())).min(1.0), h)]);
            assert!(5.0 * sum(&[record], clip).norm_sq().sqrt() <= clip * (1.0 + 1e-12), "{model}");
        }
        // Networks stop 0.1% short, on each of 7 records.
        assert!(5.0 * gap.norm_sq().sqrt() < 0.008 * clip, "{model}: {}", gap.norm_sq());
        assert_eq!(sum(&[], clip).norm_sq(), 0.0);
    }
}
