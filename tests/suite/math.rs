//! Vector kernels against plain loops, and projections against their optimality conditions.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::Rng;
use saddlestep::math::random::stream;
use saddlestep::math::{Precision, Set, Vector, exp_nonpositive};
use saddlestep::measure::Ladder;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn linear_combinations_match_a_plain_loop(pairs in vec((-9.0..9.0, -9.0..9.0), 0..40), weight in -2.0..2.0f64) {
        let (a, b): (Vec<f64>, Vec<f64>) = pairs.into_iter().unzip();
        let expected: Vec<f64> = a.iter().zip(&b).map(|(a, b)| (3.0 * (a + weight * b - b)).max(*a) + 1.0).collect();
        for (precision, tolerance) in [(Precision::Double, 1e-13), (Precision::Single, 1e-4)] {
            let [a, b] = [&a, &b].map(|values| Vector::from_values(values, precision));
            let mut sum = b.clone();
            sum.set([(1.0, &a), (weight, &b)]);
            sum.add([(-1.0, &b)]);
            sum.scale(3.0);
            sum.update([&a], |own, [a]| own.max(a) + 1.0);
            prop_assert_eq!(sum.len(), expected.len());
            prop_assert!(sum.values().zip(&expected).all(|(found, expected)| (found - expected).abs() < tolerance));
            prop_assert!((sum.norm_sq() - dot(&expected, &expected)).abs() < 1e3 * tolerance);
        }
    }

    /// p is the projection of v if it is in the set and `⟨v − p, z − p⟩ ≤ 0` for every z there.
    #[test]
    fn projections_are_optimal(v in vec(-1.0..1.0, 1..30), scale in -3..6, radius in 0.1..3.0) {
        let v: Vec<f64> = v.iter().map(|value| value * 10f64.powi(scale)).collect();
        for set in [Set::Ball(radius), Set::Box(radius), Set::Simplex, Set::Free] {
            let mut vector = Vector::from_values(&v, Precision::Double);
            set.project(&mut vector);
            let p: Vec<f64> = vector.values().collect();
            let r: Vec<f64> = v.iter().zip(&p).map(|(v, p)| v - p).collect();
            let (is_inside, support) = match set {
                Set::Ball(_) => (dot(&p, &p).sqrt() <= radius * (1.0 + 1e-14), radius * dot(&r, &r).sqrt()),
                Set::Box(_) => (p.iter().all(|p| p.abs() <= radius), radius * r.iter().map(|r| r.abs()).sum::<f64>()),
                Set::Simplex => (
                    p.iter().all(|&p| p >= 0.0) && (p.iter().sum::<f64>() - 1.0).abs() < 1e-13,
                    r.iter().copied().fold(f64::MIN, f64::max),
                ),
                Set::Free => (p == v, 0.0),
            };
            prop_assert!(is_inside, "{set:?}");
            prop_assert!(support - dot(&r, &p) <= 1e-12 * (1.0 + dot(&r, &r).sqrt()), "{set:?}");
            prop_assert!((vector.norm_sq() - dot(&p, &p)).abs() <= 1e-12 * dot(&p, &p), "padding stays 0");
        }
    }

    #[test]
    fn the_exponential_is_within_two_ulps(x in -708.0..0.0f64, shrink in 0..12) {
        let x = x / 8f64.powi(shrink);
        prop_assert!(exp_nonpositive(x).to_bits().abs_diff(x.exp().to_bits()) <= 2);
    }

    #[test]
    fn a_ladder_gives_the_same_rungs_from_wherever_it_is_asked(round in 0..100_000u64, share in 0.0..1.0) {
        let ladder = Ladder { share, least: 2 };
        let is_rung = |round: u64| round.is_multiple_of(ladder.gap(round));
        prop_assert_eq!(Some(ladder.at_or_after(round)), (round..).find(|&round| is_rung(round)));
    }
}

#[test]
fn the_exponential_keeps_its_edge_cases() {
    assert_eq!([0.0, -1e4, f64::NEG_INFINITY].map(exp_nonpositive), [1.0, 0.0, 0.0]);
    assert!(exp_nonpositive(f64::NAN).is_nan());
}

#[test]
fn streams_differ_by_seed_purpose_and_agent() {
    let keys = (0..20).flat_map(|seed| {
        (0..20).flat_map(move |agent| ["a", "b", "ab"].map(|purpose| (seed, purpose, agent)))
    });
    let draws: std::collections::HashSet<_> =
        keys.map(|(seed, purpose, agent)| stream(seed, purpose, agent).next_u64()).collect();
    assert_eq!(draws.len(), 1200);
}
