//! Test splits, partitions and scaling.

use proptest::prelude::*;

use super::*;

/// Deals records whose one feature is their place in the file.
fn deal(classes: &[usize], keys: &str, agents: usize) -> Result<Shards, InputError> {
    let text: String = (0..).zip(classes).map(|(at, class)| format!("{class} 1:{at}\n")).collect();
    let keys = format!("file = 'f'\nclasses = [0, 1, 2]\n{keys}");
    deal_files(&[("f", text.as_bytes())], &keys, agents)
}

fn places(shards: &Shards, of: &Records) -> Vec<usize> {
    records(shards, of).iter().map(|(features, _)| features[0] as usize).collect()
}

fn shares(classes: &[usize], keys: &str, agents: usize) -> Vec<Vec<usize>> {
    let shards = deal(classes, keys, agents).unwrap();
    (0..agents).map(|agent| places(&shards, shards.agent(agent))).collect()
}

#[test]
fn ordered_partitions_give_the_first_agents_the_extra_records() {
    let classes = [1, 0, 2, 0, 1, 0, 1];
    assert_eq!(shares(&classes, "partition = 'contiguous'", 3), [&[0, 1, 2][..], &[3, 4], &[5, 6]]);
    assert_eq!(shares(&classes, "partition = 'by-label'", 3), [&[1, 3, 5][..], &[0, 4], &[6, 2]]);
    assert_refused(deal(&classes, "", 8), "`data.file` gives 7 training records, but 8 agents");
    assert_refused(deal(&classes, "test_fraction = 1", 1), "`data.test_fraction` gives 0");
    assert_refused(deal(&classes, "test_fraction = 0.01", 1), "too small");
}

#[test]
fn the_tables_seed_overrides_the_scenarios() {
    let draw = |keys: &str, seed| {
        let keys = format!("file = 'plain.csv'\ntest_fraction = 0.3\n{keys}");
        training(&deal_in(&fixture(""), &keys, 1, seed).unwrap())
    };
    assert_eq!(draw("seed = 4", 1), draw("", 4));
    assert_ne!(draw("", 1), draw("", 4));
}

#[test]
fn dirichlet_shares_have_the_variance_that_alpha_gives() {
    // A Dirichlet-multinomial count has variance m p (1 − p) (m + nα) / (1 + nα), with p = 1/n.
    let (m, n, alpha) = (100_000.0, 2000.0, 2.0);
    let shares = shares(&[0; 100_000], "partition = { kind = 'dirichlet', alpha = 2 }", 2000);
    let squares: f64 = shares.iter().map(|share| (share.len() as f64 - m / n).powi(2)).sum();
    let expected = m / n * (1.0 - 1.0 / n) * (m + n * alpha) / (1.0 + n * alpha);
    // The estimate's own standard error is 5%.
    assert!((squares / n / expected - 1.0).abs() < 0.15, "{} for {expected}", squares / n);
}

#[test]
fn scaling_is_fitted_to_the_training_records() {
    // The first feature is 0, 0, 0, 0, 5: mean 1 and deviation 2. The second is constant.
    let files = [("a", &b"0 2:7\n0 2:7\n0 2:7\n0 2:7\n1 1:5 2:7"[..]), ("b", b"1 1:-6 2:8")];
    for (scale, expected) in [
        ("'none'", [-6., 8.]),
        ("'standard'", [-3.5, 1.]),
        ("'min-max'", [-1.2, 1.]),
        ("'max-abs'", [-1.2, 8. / 7.]),
        ("'unit-norm'", [-0.6, 0.8]),
        ("4", [-1.5, 2.]),
    ] {
        let keys = format!("file = 'a'\ntest_file = 'b'\nscale = {scale}");
        let (found, _) = testing(&deal_files(&files, &keys, 1).unwrap()).remove(0);
        assert!((0..2).all(|at| (found[at] - expected[at]).abs() < 1e-14), "{scale}: {found:?}");
    }
    let shards = deal(&[0; 20], "test_fraction = 0.5\nscale = 'standard'", 1).unwrap();
    assert!(training(&shards).iter().map(|(features, _)| features[0]).sum::<f64>().abs() < 1e-12);
}

#[test]
fn the_digits_are_built_in_and_scaled() {
    let shards =
        deal_in(Path::new(""), "dataset = 'digits'\npartition = 'contiguous'", 1, 0).unwrap();
    let digits = training(&shards);
    assert_eq!((digits.len(), shards.classes(), shards.image_shape()), (1797, 10, Some((8, 8))));
    // scikit-learn's `load_digits().data.sum()`.
    assert_eq!(digits.iter().flat_map(|(pixels, _)| pixels).sum::<f64>(), 561_718.0 / 16.0);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_record_goes_to_one_place_and_no_agent_is_empty(
        classes in prop::collection::vec(0..3usize, 16..60),
        agents in 1..=12usize,
        partition in "'(iid|contiguous|by-label)'|\\{ kind = 'dirichlet', alpha = (1e-320|0\\.3|1e308) \\}",
        seed: u32,
    ) {
        let keys = format!("partition = {partition}\nseed = {seed}\ntest_fraction = 0.25");
        let shards = deal(&classes, &keys, agents).unwrap();
        let mut all = places(&shards, shards.test().unwrap());
        prop_assert_eq!(all.len(), (classes.len() + 2) / 4);
        for share in (0..agents).map(|agent| shards.agent(agent)) {
            let places = places(&shards, share);
            prop_assert!(!places.is_empty());
            prop_assert!(places.iter().enumerate().all(|(at, &place)| share.class(at) == classes[place]));
            all.extend(places);
        }
        all.sort_unstable();
        prop_assert!(all.into_iter().eq(0..classes.len()));
    }
}
