//! The robust problem with neural networks, and the attack.

use rand::RngExt;
use saddlestep::math::Vector;
use saddlestep::math::random::stream;
use saddlestep::problem::{Draw, Objective, Query, Wanted};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::Draft;

use crate::problems::{gradients, records, robust};
use crate::support::*;

/// Checks both gradients along random directions, and that each alone is the same as in the pair.
pub fn check_gradients(plan: &Plan, objective: &dyn Objective) {
    let mut random = stream(3, "directions", 0);
    let mut like = |len: usize, width: usize| {
        let stride = plan.problem.precision().padded(width);
        let entry =
            |at: usize| if at % stride < width { random.random_range(-0.3..0.3) } else { 0.0 };
        Vector::from_values(&(0..len).map(entry).collect::<Vec<_>>(), plan.problem.precision())
    };
    let (dim, dual) = (plan.problem.dim(), objective.dual());
    let dual_len = dual.start(plan.problem.precision()).len();
    let (x, y) = (like(dim, dim), like(dual_len, dual.width));
    let (h, k) = gradients(objective, &x, &y, None);
    let dot = |a: &Vector, b: &Vector| a.values().zip(b.values()).map(|(a, b)| a * b).sum::<f64>();
    let moved = |from: &Vector, by: f64, along: &Vector| {
        let mut moved = from.clone();
        moved.add([(by, along)]);
        moved
    };
    for _ in 0..4 {
        let (dx, dy) = (like(dim, dim), like(dual_len, dual.width));
        let [up, down] = [2e-3, -2e-3].map(|by| objective.value(&moved(&x, by, &dx), &y));
        assert_near(dot(&h, &dx), (up - down) / 4e-3, 2e-4);
        let [up, down] = [2e-3, -2e-3].map(|by| objective.value(&x, &moved(&y, by, &dy)));
        assert_near(dot(&k, &dy), (up - down) / 4e-3, 2e-4);
    }
    for wanted in [Wanted::X, Wanted::Y] {
        let mut alone = (x.zeros_like(), y.zeros_like());
        objective.gradient(Query { x: &x, y: &y, draw: None, wanted }, &mut alone.0, &mut alone.1);
        assert!(if wanted == Wanted::X { alone.0 == h } else { alone.1 == k });
    }
}

const MLP: &str = "problem={ kind = 'robust', model = 'mlp', hidden = [7, 5], gamma = 4 }";
const CNN: &str = "problem={ kind = 'robust', model = 'cnn', filters = [3, 5], sizes = [4, 3], strides = [2, 1], padding = 1, gamma = 4 }";

#[test]
fn gradients_match_finite_differences() {
    let odd_width = robust(&Sandbox::new(), "mlp", 4, &[]);
    for plan in [plan(&[MLP, DIGITS]), plan(&[CNN, DIGITS]), odd_width] {
        check_gradients(&plan, &*plan.problem.objective(0));
    }
}

#[test]
fn a_mini_batch_of_every_record_gives_the_exact_gradient() {
    let plan = plan(&[CNN, DIGITS]);
    let mut simulation = Simulation::start(&plan).unwrap();
    simulation.advance(3).unwrap();
    let (agent, objective) = (simulation.agents().unwrap()[0], plan.problem.objective(0));
    let mut draw = Draw { size: 36, records: (0..36).rev().collect(), stream: stream(0, "", 0) };
    let [(h, k), (drawn_h, drawn_k)] =
        [None, Some(&mut draw)].map(|draw| gradients(&*objective, agent.x, &agent.local.y, draw));
    h.values().zip(drawn_h.values()).for_each(|(h, drawn)| assert_near(drawn, h, 1e-6));
    let reversed = drawn_k.entries::<f32>().chunks(64).rev().flatten();
    k.values().zip(reversed).for_each(|(k, &drawn)| assert_near(drawn.into(), k, 1e-7));
}

#[test]
fn every_agent_starts_from_the_same_network_which_follows_the_seed() {
    let [first, again, other] =
        ["seed=1", "seed=1", "seed=2"].map(|seed| simulate(&plan(&[MLP, DIGITS, seed]), 0).1);
    assert!(first.iter().all(|x| *x == again[0]) && first[0] != other[0]);
}

#[test]
fn measures_rest_on_the_stated_sample() {
    // Of 600 records, a sample of 4 is those numbered 75, 225, 375 and 525.
    let sandbox = Sandbox::new();
    let plan = robust(&sandbox, "mlp", 4, &["problem.measure_records=4", "problem.hidden=2"]);
    assert_eq!(plan.problem.measured_on().unwrap(), "4 evenly spaced of the 600 training records");
    let mut simulation = Simulation::start(&plan).unwrap();
    simulation.advance(5).unwrap();
    let found = simulation.measure().unwrap().row.get("objective").unwrap();
    let agent = simulation.agents().unwrap()[0];
    let [x, y] = [agent.x, &agent.local.y].map(|v| v.values().collect::<Vec<_>>());
    let term = |record: usize| {
        let ((features, label), offset) = (records(4)[record], &y[16 * record..][..3]);
        let hidden = [0, 1].map(|unit| {
            let z = (0..3).map(|f| x[2 * f + unit] * (features[f] + offset[f])).sum::<f64>()
                + x[6 + unit];
            if z > 0.0 { z } else { z.exp_m1() }
        });
        let score = |c: usize| x[8 + c] * hidden[0] + x[12 + c] * hidden[1] + x[16 + c];
        (0..4).map(|class| score(class).exp()).sum::<f64>().ln()
            - score(label)
            - 2.0 * offset.iter().map(|offset| offset * offset).sum::<f64>()
    };
    assert_near(found, [75, 225, 375, 525].map(term).iter().sum::<f64>() / 4.0, 1e-6);
}

#[test]
fn phi_is_the_value_that_ascent_settles_at_or_else_empty() {
    let row = |more: &[&str], rounds| {
        simulate(&plan(&[&[MLP, DIGITS, "algorithm.eta_x=1e-30"], more].concat()), rounds).0
    };
    let (start, settled) = (row(&[], 0), row(&[], 60).get("objective").unwrap());
    assert!(settled - start.get("objective").unwrap() > 1e-3);
    assert_near(start.get("phi").unwrap(), settled, 1e-6);
    let capped = row(&["problem.solve_steps=1"], 0);
    assert!(["phi", "grad_phi_sq", "dual_error"].iter().all(|name| capped.get(name).is_none()));
}

#[test]
fn default_rows_thin_out_where_measuring_is_dear() {
    let every = |more: &[&str]| plan(&[&[MLP, DIGITS], more].concat()).scenario.measure.every;
    assert!(every(&[]) > every(&["problem.solve_steps=0"]));
    assert_eq!(every(&["measure.every=2"]), 2);
}

#[test]
fn layers_that_do_not_fit_are_refused_by_key() {
    let cases: [(&[&str], _); 5] = [
        (&[CNN, "problem.sizes=[4, 9]"], "layer 2 has filters of size 9"),
        (
            &[CNN, "problem.filters=[1, 2, 3]"],
            "`problem.sizes` lists 2 layers, but `filters` has 3",
        ),
        (&[MLP, "problem.hidden=[100000, 100000]"], "`problem.hidden`"),
        (&[MLP, "problem.filters=3"], "is for the model \"cnn\""),
        (&[MLP, "problem.attack=1", "data.test_fraction=0"], "needs test records"),
    ];
    for (overrides, expected) in cases {
        let message = try_plan(&draft(&[&[DIGITS], overrides].concat())).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_attack_on_a_linear_model_breaks_exactly_the_records_within_reach() {
    let sandbox = Sandbox::new();
    let test = format!("data.test_file={:?}", sandbox.path("records.csv"));
    let plan = robust(&sandbox, "logistic", 2, &[&test, "problem.attack=0.25"]);
    let w = [0.6, 0.0, -0.8];
    let share = |reach: f64| {
        let margin =
            |(u, label): &([f64; 3], usize)| [-1.0, 1.0][*label] * (w[0] * u[0] + w[2] * u[2]);
        records(2).iter().map(margin).filter(|&margin| margin > reach).count() as f64 / 600.0
    };
    let found = plan.problem.measure(&Vector::from_values(&w, plan.problem.precision()));
    assert_eq!(found, [share(0.0), share(0.25)]);
}

#[test]
fn training_against_an_adversary_beats_plain_training_under_attack() {
    let runs = with(Draft::open("robustness".as_ref()).unwrap(), &["seed=1"]).expand().unwrap();
    let run = |name: &str| {
        let (_, draft) = runs.iter().find(|(varied, _)| varied["variant"] == name).unwrap();
        simulate(&try_plan(draft).unwrap(), 500).0
    };
    let [adversarial, plain] = ["Adversarial", "Plain"].map(run);
    assert_eq!(plain.get("mean_perturbation"), Some(0.0));
    let gain =
        adversarial.get("attacked_accuracy").unwrap() - plain.get("attacked_accuracy").unwrap();
    assert!(gain > 0.05, "{adversarial:?} {plain:?}");
}

#[test]
fn a_subset_takes_that_many_training_records() {
    let subset = plan(&[MLP, DIGITS, "data.subset=35"]);
    assert!((0..5).all(|agent| subset.problem.objective(agent).records() == 7));
    assert!(try_plan(&draft(&[MLP, DIGITS, "data.subset=181"])).is_err());
}

#[test]
#[ignore = "needs MNIST in SADDLESTEP_DATA, and takes a minute"]
fn the_papers_cnn_learns_mnist() {
    let folder = std::path::PathBuf::from(std::env::var_os("SADDLESTEP_DATA").unwrap());
    assert!(folder.join("mnist").is_dir());
    let plan = plan(&[
        "network.agents=24",
        "problem={ kind = 'robust', model = 'cnn', gamma = 0.4, solve_steps = 0, measure_test_records = 'all' }",
        "data.dataset=mnist",
        "algorithm={ kind = 'dsgta', batch = 32, eta_x = 0.05, eta_y = 0.01 }",
    ]);
    assert_eq!(plan.problem.dim(), 710_218);
    let mut simulation = Simulation::start(&plan).unwrap();
    for (round, least) in [(100, 0.85), (300, 0.89)] {
        simulation.advance(round - simulation.round()).unwrap();
        let accuracy = simulation.measure().unwrap().row.get("test_accuracy").unwrap();
        println!("round {round}: test accuracy {accuracy}");
        assert!(accuracy >= least);
    }
}

#[test]
fn a_confident_model_is_not_robust_to_an_attack_that_reaches_the_other_class() {
    let sandbox = Sandbox::new();
    let rows =
        (0..40).map(|row| format!("{},{},{}\n", (row % 2 * 2 - 1) * (200 + row), row % 7, row % 2));
    sandbox.write("far.csv", rows.collect::<String>());
    let data = format!("data={{ file = {:?}, test_fraction = 0.4 }}", sandbox.path("far.csv"));
    for model in ["logistic", "softmax", "mlp"] {
        let problem =
            format!("problem={{ kind = 'robust', model = '{model}', gamma = 1e9, attack = 1000 }}");
        let row =
            simulate(&plan(&[&problem, &data, "algorithm.eta_y=0", "algorithm.eta_x=0.01"]), 40).0;
        assert_eq!(
            [row.get("test_accuracy"), row.get("attacked_accuracy")],
            [Some(1.0), Some(0.0)],
            "{model}"
        );
    }
}

#[test]
fn corrections_that_add_up_do_not_drift_in_single_precision() {
    // With no step, nothing but rounding can move agents that agree.
    let problem = "problem={ kind = 'robust', model = 'mlp', hidden = 2, gamma = 20 }";
    for method in ["algorithm.kind=extra", "algorithm.kind=nids"] {
        for mixing in ["network.gossip_steps=1", "network.gossip_steps=3"] {
            let plan = plan(&[
                problem,
                DIGITS,
                method,
                mixing,
                "algorithm.batch=1",
                "algorithm.eta_x=1e-60",
                "engine=pool",
            ]);
            assert_eq!(simulate(&plan, 500).1, simulate(&plan, 0).1, "{method} {mixing}");
        }
    }
}
