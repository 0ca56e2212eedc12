use std::f64::consts::PI;

use faer::{Mat, Side};
use proptest::prelude::*;
use saddlestep::network::Network;

use super::topologies::RANDOM;
use super::{assert_close, assert_refused, build, fixture, named, with_file};

const RULES: [&str; 4] = ["metropolis", "lazy-metropolis", "max-degree", "best-constant"];

fn dense(network: &Network) -> Mat<f64> {
    let agents = network.graph().agents();
    let mut matrix = Mat::zeros(agents, agents);
    (0..agents).for_each(|i| network.row(i).for_each(|(j, weight)| matrix[(i, j)] = weight));
    matrix
}

fn gap_by_definition(network: &Network) -> f64 {
    let n = network.graph().agents();
    let deviation = dense(network) - Mat::full(n, n, 1.0 / n as f64);
    let eigenvalues = deviation.self_adjoint_eigenvalues(Side::Lower).unwrap();
    1.0 - eigenvalues.into_iter().map(f64::abs).fold(0.0, f64::max)
}

#[test]
fn edges_diameters_and_gaps_match_networkx_and_numpy() {
    let table = std::fs::read_to_string(fixture("gaps.csv")).unwrap();
    for line in table.lines().skip(1) {
        let cells: Vec<_> = line.split(',').collect();
        let network =
            named(cells[0], cells[1].parse().unwrap(), &format!("weights = '{}'", cells[2]));
        assert_eq!(network.graph().edges().to_string(), cells[3], "{line}");
        assert_eq!(network.graph().diameter(), cells[4].parse().ok(), "{line}");
        assert_close(network.spectral_gap().unwrap(), cells[5].parse().unwrap(), 1e-9);
    }
}

#[test]
fn tiny_gaps_keep_their_digits() {
    // (2/3)(1 − cos θ) = (θ²/3)(1 − θ²/12 + ...)
    let angle = 2.0 * PI / 2e5;
    let expected = angle * angle / 3.0 * (1.0 - angle * angle / 12.0);
    assert_close(named("ring", 200_000, "").spectral_gap().unwrap(), expected, 1e-14);
    // From a file, a path has no closed form to go by.
    let path: String = (1..3000).map(|i| format!("{} {i}\n", i - 1)).collect();
    let gap = with_file("file = FILE", "path.txt", &path).unwrap().spectral_gap().unwrap();
    assert_close(gap, 4.0 / 3.0 * (PI / 6000.0).sin().powi(2), 1e-11);
    // Nor has a ring, which is no tree either.
    let ring = with_file("file = FILE", "ring.txt", &(path + "0 2999")).unwrap();
    assert_close(ring.spectral_gap().unwrap(), 4.0 / 3.0 * (PI / 3000.0).sin().powi(2), 1e-8);
}

#[test]
fn lanczos_matches_all_the_eigenvalues() {
    for (topology, rule) in RANDOM.into_iter().flat_map(|name| RULES.map(|rule| (name, rule))) {
        let network = named(topology, 320, &format!("weights = '{rule}'"));
        assert_close(network.spectral_gap().unwrap(), gap_by_definition(&network), 1e-9);
    }
}

#[test]
fn the_gap_of_a_tree_matches_all_the_eigenvalues() {
    let star: String = (1..320).map(|leaf| format!("0 {leaf}\n")).collect();
    for rule in RULES.map(|rule| format!("weights = '{rule}'")) {
        let grown =
            format!("topology = {{ kind = 'scale-free', attach = 1 }}\nagents = 320\n{rule}");
        let star = with_file(&format!("file = FILE\n{rule}"), "star.txt", &star);
        for network in [named("tree", 320, &rule), build(&grown).unwrap(), star.unwrap()] {
            assert_close(network.spectral_gap().unwrap(), gap_by_definition(&network), 1e-9);
        }
    }
}

#[test]
fn the_most_negative_eigenvalue_can_set_the_gap() {
    // On K(m, m), W = (I + A)/(m + 1) has the eigenvalue (1 − m)/(m + 1).
    for m in [5, 160] {
        let pairs: String = (0..m * m).map(|at| format!("{} {}\n", at / m, m + at % m)).collect();
        let gap = with_file("file = FILE", "pairs.txt", &pairs).unwrap().spectral_gap().unwrap();
        assert_close(gap, 2.0 / f64::from(m + 1), 1e-10);
    }
}

#[test]
fn rounded_weights_from_a_file_are_made_exactly_stochastic() {
    let network =
        build("file = 'matrix.txt'\nweights = { kind = 'file', file = 'weights.csv' }").unwrap();
    assert!((dense(&network) - dense(&build("file = 'matrix.txt'").unwrap())).norm_max() < 2e-6);
    assert_close(network.spectral_gap().unwrap(), gap_by_definition(&network), 1e-12);
}

#[test]
fn weights_from_a_file_are_checked() {
    let toml = "topology = 'path'\nagents = 3\nweights = { kind = 'file', file = FILE }";
    for (matrix, cause) in [
        (".5 .5\n.5 .5", "2 rows, but the network has 3"),
        (".5 .25 .25\n.25 .5 .25\n.25 .25 .5", "no edge between agents 0 and 2"),
        (".5 .5 0\n.25 .5 .25\n0 .5 .5", "must be symmetric"),
        (".5 .5 0\n.5 .1 .5\n0 .5 .5", "sums to 1.1"),
        (".5 .5 0\n.5 .5 0\n0 0 1", "no spectral gap"),
        (".25 .75 0\n.75 -.5 .75\n0 .75 .25", "size 1.25"),
    ] {
        assert_refused(with_file(toml, "w.txt", matrix), cause);
    }
    let triangle =
        with_file(&toml.replace("'path'", "'ring'"), "w.txt", ".5 .5 0\n.5 0 .5\n0 .5 .5");
    assert_eq!(triangle.unwrap().row(0).collect::<Vec<_>>(), [(0, 0.5), (1, 0.5), (2, 0.0)]);
}

proptest! {
    #[test]
    fn weights_are_symmetric_and_doubly_stochastic(
        kind in 0..5_usize, rule in 0..4_usize, agents in 1..50_usize, seed in 0..100_000,
    ) {
        let network = named(RANDOM[kind], agents, &format!("seed = {seed}\nweights = '{}'", RULES[rule]));
        let matrix = dense(&network);
        prop_assert!(matrix == matrix.transpose());
        for i in 0..agents {
            assert_close(matrix.col(i).sum(), 1.0, 1e-14);
            let mut expected = [network.graph().neighbors(i), &[i as u32]].concat();
            expected.sort_unstable();
            prop_assert!(network.row(i).map(|(j, _)| j as u32).eq(expected));
        }
        assert_close(network.spectral_gap().unwrap(), gap_by_definition(&network), 1e-10);
    }
}
