//! What each method must do, by references and closed forms.

use proptest::prelude::*;
use saddlestep::math::Vector;
use saddlestep::problem::{Query, Wanted};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::{Draft, Registry};

use crate::math::seeded;
use crate::support::*;

#[test]
fn every_method_with_reference_values_matches_them_on_both_engines() {
    let expected = read_csv(fixture("reference/expected.csv"));
    let mut compared = 0;
    for method in Registry::default().methods() {
        let rows: Vec<_> = expected.iter().filter(|row| row["kind"] == method.name).collect();
        for engine in ["engine=threads", "engine=pool"].into_iter().filter(|_| !rows.is_empty()) {
            let draft = Draft::open(&fixture("reference/quadratic.toml")).unwrap();
            let plan =
                try_plan(&with(draft, &[&format!("algorithm.kind={}", method.name), engine]))
                    .unwrap();
            let mut simulation = Simulation::start(&plan).unwrap();
            for row in &rows {
                simulation.advance(number(row, "round") as u64 - simulation.round()).unwrap();
                let found = simulation.measure().unwrap().row;
                for column in ["objective", "phi", "grad_phi_sq", "consensus_error", "dual_error"] {
                    assert_near(
                        found.get(column).unwrap(),
                        number(row, column),
                        1e-9 * number(row, column).abs(),
                    );
                }
                for (index, x) in xs(&mut simulation)[0].iter().enumerate() {
                    assert_near(*x, number(row, &format!("x0_{index}")), 1e-9);
                }
                compared += 1;
            }
        }
    }
    assert!(compared >= 2 * 2 * 6);
}

#[test]
fn tracking_converges_on_unlike_agents_where_descent_ascent_stalls() {
    let error = |kind| {
        simulate(&plan(&[kind, "problem.heterogeneity=2", "engine=pool"]), 3000)
            .0
            .get("grad_phi_sq")
            .unwrap()
    };
    assert!(error("algorithm.kind=dgta") < 1e-20);
    assert!(error("algorithm.kind=dgda") > 1e-6);
}

#[test]
fn on_a_complete_graph_dgta_is_centralized_descent_ascent() {
    let plan = plan(&["network.topology=complete", "algorithm.eta_y=0.3"]);
    let objectives: Vec<_> = (0..5).map(|agent| plan.problem.objective(agent)).collect();
    let mut x = Vector::zeros(6, plan.problem.precision());
    let mut ys: Vec<_> =
        objectives.iter().map(|objective| objective.dual().start(x.precision())).collect();
    for _ in 0..30 {
        let old = x.clone();
        for (objective, y) in objectives.iter().zip(&mut ys) {
            let (mut h, mut k) = (x.zeros_like(), y.zeros_like());
            objective.gradient(
                Query { x: &old, y, draw: None, wanted: Wanted::Both },
                &mut h,
                &mut k,
            );
            x.update([&h], |x, [h]| x - 0.05 * h / 5.0);
            y.update([&k], |y, [k]| y + 0.3 * k);
            objective.dual().set.project(y);
        }
    }
    for found in simulate(&plan, 30).1 {
        found
            .iter()
            .zip(x.values())
            .for_each(|(&found, expected)| assert_near(found, expected, 1e-13));
    }
}

#[test]
fn the_noise_floor_of_dsgta_falls_as_one_over_the_batch() {
    let floor = |batch: u32| {
        let overrides = ["algorithm.kind=dsgta", "problem.dual_set=none", "engine=pool"];
        let plan = plan(
            &[
                &overrides[..],
                &[&format!("algorithm.batch={batch}"), &format!("seed={batch}"), "problem.seed=1"],
            ]
            .concat(),
        );
        let mut simulation = Simulation::start(&plan).unwrap();
        simulation.advance(500).unwrap();
        let mut sample = |_| {
            simulation.advance(40).unwrap();
            simulation.measure().unwrap().row.get("grad_phi_sq").unwrap()
        };
        (0..1000).map(&mut sample).sum::<f64>() / 1000.0
    };
    let [one, ten, hundred] = [1, 10, 100].map(floor);
    assert_near(one / ten, 10.0, 1.0);
    assert_near(ten / hundred, 10.0, 1.0);
}

#[test]
fn work_is_counted_per_agent_as_the_paper_does() {
    let robust =
        ["problem={ kind = 'robust', model = 'softmax', gamma = 20 }", "data.dataset=digits"];
    let counts = |overrides: &[&str]| {
        let row = simulate(&plan(overrides), 3).0;
        ["gradients", "samples"].map(|column| row.get(column).unwrap())
    };
    assert_eq!(counts(&robust), [6.0, 6.0 * 1797.0 / 5.0]);
    assert_eq!(
        counts(&[robust[0], robust[1], "algorithm.kind=dsgta", "algorithm.batch=4"]),
        [6.0, 24.0]
    );
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The mean of g is the mean of h, so x̄ moves by the mean gradient, whatever the graph.
    #[test]
    fn the_tracker_keeps_the_mean_gradient(
        seed in 0..1000,
        agents in 1..30usize,
        topology in prop::sample::select(&["erdos-renyi", "geometric", "scale-free", "tree"][..]),
        weights in prop::sample::select(&["metropolis", "lazy-metropolis", "max-degree", "best-constant"][..]),
    ) {
        let network = format!("network={{ topology = '{topology}', agents = {agents}, weights = '{weights}' }}");
        let plan = plan(&[&network, &format!("seed={seed}"), "engine=pool", "algorithm.eta_x=0.01"]);
        let mut simulation = Simulation::start(&plan).unwrap();
        simulation.advance(12).unwrap();
        let mut gap = Vector::zeros(6, plan.problem.precision());
        for (number, agent) in simulation.agents().unwrap().iter().enumerate() {
            let (y, mut h) = (&agent.local.y, gap.clone());
            let query = Query { x: agent.x, y, draw: None, wanted: Wanted::X };
            plan.problem.objective(number).gradient(query, &mut h, &mut y.clone());
            gap.add([(1.0, agent.tracker.unwrap()), (-1.0, &h)]);
        }
        prop_assert!(gap.norm_sq().sqrt() < 1e-12);
    }
}

#[path = "../../examples/own_method.rs"]
#[expect(dead_code, reason = "its main")]
mod own_method;
#[path = "../../examples/own_problem.rs"]
#[expect(dead_code, reason = "its main")]
mod own_problem;

#[test]
fn the_example_method_solves_the_example_problem() {
    let registry =
        Registry::default().method::<own_method::Momentum>().problem::<own_problem::Depot>();
    let run = |overrides: &[&str], rounds| {
        simulate(&Plan::new(draft(overrides).resolve(&registry).unwrap()).unwrap(), rounds)
    };
    assert_eq!(run(&["algorithm.kind=momentum", "algorithm.beta=0"], 20).1, run(&[], 20).1);
    assert!(
        run(&["algorithm.kind=momentum", "problem=depot"], 800).0.get("grad_phi_sq").unwrap()
            < 1e-24
    );
}

#[test]
fn the_walk_through_shows_the_example_and_its_study_is_valid() {
    let page = include_str!("../../docs/extending.md");
    let block = |language: &str| {
        page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    assert!(include_str!("../../examples/own_method.rs").ends_with(block("rust")));
    assert!(block("rust").lines().count() < 60);
    let draft = Draft::parse(block("toml"), "study.toml".as_ref()).unwrap();
    let study = saddlestep::study::Study::new(
        &draft,
        &Registry::default().method::<own_method::Momentum>(),
    );
    assert_eq!(study.unwrap().cases().len(), 12);
}
