//! The baselines' costs and limits, one shared y, AUC, regularizers and the list of names.

use saddlestep::data::Shards;
use saddlestep::math::{Precision, Vector};
use saddlestep::network::TOPOLOGIES;
use saddlestep::problem::{Query, Sample, Wanted};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::{Registry, SHIPPED};

use crate::support::*;

const SHARED: &str = "problem={ kind = 'quadratic', dim = 6, dual_dim = 3, shared_y = true }";
const HSGD: &str = "algorithm.kind=dm-hsgd";
const AUC: [&str; 4] = ["problem=auc", TWO_LABELS, HSGD, "engine=pool"];

fn vector(values: &[f64]) -> Vector {
    Vector::from_values(values, Precision::Double)
}

fn shards(plan: &Plan) -> Shards {
    let data = plan.scenario.data.as_ref().unwrap();
    data.deal(&data.source.load().unwrap().into(), 5, plan.scenario.seed).unwrap()
}

/// Each record's score under the first three entries of `x`, and whether it is positive.
fn scored(records: &saddlestep::data::Records, x: &[f64]) -> Vec<(f64, bool)> {
    let score = |record| {
        let mut features = [0.0; 3];
        records.write_features(record, &mut features);
        (features.iter().zip(x).map(|(a, w)| a * w).sum(), records.class(record) == 1)
    };
    (0..records.len()).map(score).collect()
}

#[test]
fn messages_bytes_and_gradients_match_their_closed_forms() {
    // Over 7 rounds, on a ring with 10 directed edges.
    for (overrides, exchanges, numbers, gradients) in [
        (&["algorithm.kind=extra"][..], 7, 6, 14),
        (&["algorithm.kind=nids"], 6, 6, 14),
        (&["algorithm.kind=gt-ogda"], 14, 6, 14),
        (&["algorithm.kind=gt-eg"], 28, 6, 28),
        (&["algorithm.kind=dgda", "algorithm.local_steps=5"], 7, 6, 70),
        (&[SHARED, HSGD, "algorithm.batch=2"], 14, 9, 28),
        (&[SHARED, HSGD, "algorithm.batch=2", "algorithm.beta=1"], 14, 9, 14),
        (&[SHARED, HSGD], 14, 9, 14),
    ] {
        let row = simulate(&plan(overrides), 7).0;
        assert_eq!(
            ["messages", "bytes", "gradients"].map(|column| row.count(column)),
            [10 * exchanges, 10 * exchanges * numbers * 8, gradients],
            "{overrides:?}"
        );
        let exchange = 1e-3 + 2.0 * numbers as f64 * 64.0 / 1e9;
        assert_near(row.get("model_seconds").unwrap(), exchanges as f64 * exchange, 1e-14);
    }
}

#[test]
fn exact_methods_stay_exact_when_their_steps_change_and_are_tuned() {
    let schedule =
        "algorithm.schedule={ kind = 'piecewise', after = [3, 20], factors = [0.2, 0.6] }";
    for method in [
        &["algorithm.kind=extra"][..],
        &["algorithm.kind=nids"],
        &["algorithm.kind=gt-ogda"],
        &["algorithm.kind=gt-eg"],
        &[SHARED, HSGD],
    ] {
        let sandbox = Sandbox::new();
        let keys =
            [schedule, "algorithm.eta_x=tune", "rounds=900", "measure.target.grad_phi_sq=1e-20"];
        sandbox.ok("run base.toml --out out --engine pool", &[method, &keys].concat());
        assert_eq!(sandbox.json("out/summary.json")["status"], "converged", "{method:?}");
        sandbox.ok("run out/scenario.toml --out again", &[]);
        sandbox.assert_same_run("out", "again");
    }
}

#[test]
fn a_shared_y_has_the_phi_of_the_mean_function() {
    // The file has A = (1, 3), B = (4, 0), μ = (1, 3), a = (1, −3), c = (3, −1) and x0 = (1, 3), so
    // the mean function is x² + 2xy − y² − x + y, with ŷ = Proj(x + 1/2).
    let file = fixture("shared-y.npz");
    for (set, at_start, saddle) in [
        ("'none'", [8.25, 64.0, 6.25], [0.0, 0.5]),
        ("'box', radius = 0.25", [3.1875, 12.25, 0.0625], [0.25, 0.25]),
    ] {
        let problem = format!(
            "problem={{ kind = 'quadratic', file = '{}', shared_y = true, dual_set = {set} }}",
            file.display()
        );
        let plan = plan(&[&problem, "network.agents=2", HSGD]);
        let mut simulation = Simulation::start(&plan).unwrap();
        let row = simulation.measure().unwrap().row;
        assert_eq!(
            ["phi", "grad_phi_sq", "dual_error"].map(|column| row.get(column).unwrap()),
            at_start
        );
        simulation.advance(600).unwrap();
        for agent in simulation.agents().unwrap() {
            assert_near(agent.x.entries()[0], saddle[0], 1e-12);
            assert_near(agent.local.y.entries()[0], saddle[1], 1e-12);
        }
    }
}

#[test]
fn the_auc_problem_has_the_stated_costs_and_their_maximum() {
    let plan = plan(&AUC);
    let shards = shards(&plan);
    let labels: Vec<_> = (0..5).flat_map(|agent| scored(shards.agent(agent), &[])).collect();
    let p = labels.iter().filter(|label| label.1).count() as f64 / labels.len() as f64;
    let own = |agent, x: &[f64], y: f64| {
        let cost = |(s, is_positive): (f64, bool)| match is_positive {
            true => (1.0 - p) * ((s - x[3]).powi(2) - 2.0 * (1.0 + y) * s),
            false => p * ((s - x[4]).powi(2) + 2.0 * (1.0 + y) * s),
        };
        let records = shards.agent(agent);
        scored(records, x).into_iter().map(cost).sum::<f64>() / records.len() as f64
            - p * (1.0 - p) * y * y
    };
    let mean = |x: &[f64], y| (0..5).map(|agent| own(agent, x, y)).sum::<f64>() / 5.0;
    // The top of the parabola through three points.
    let best = |x: &[f64]| {
        let [left, middle, right] = [-1.0, 0.0, 1.0].map(|y| mean(x, y));
        (right - left) / (2.0 * (2.0 * middle - left - right))
    };
    let phi = |x: &[f64]| mean(x, best(x));

    let mut simulation = Simulation::start(&plan).unwrap();
    simulation.advance(6).unwrap();
    let (row, xs) = (simulation.measure().unwrap().row, xs(&mut simulation));
    let x: Vec<_> = (0..5).map(|at| xs.iter().map(|x| x[at]).sum::<f64>() / 5.0).collect();
    let ys: Vec<f64> =
        simulation.agents().unwrap().iter().map(|agent| agent.local.y.entries()[0]).collect();
    let over_agents = |term: &dyn Fn(usize) -> f64| (0..5).map(term).sum::<f64>() / 5.0;
    for (column, expected) in [
        ("objective", over_agents(&|agent| own(agent, &x, ys[agent]))),
        ("phi", phi(&x)),
        ("grad_phi_sq", slopes(phi, &x).iter().map(|slope| slope * slope).sum()),
        ("dual_error", over_agents(&|agent| (ys[agent] - best(&x)).powi(2))),
    ] {
        assert!(expected.abs() > 1e-5, "{column}");
        assert_near(row.get(column).unwrap(), expected, 1e-9);
    }
}

/// Central differences.
fn slopes(function: impl Fn(&[f64]) -> f64, x: &[f64]) -> Vec<f64> {
    let moved = |at: usize, by: f64| {
        let mut x = x.to_vec();
        x[at] += by;
        function(&x)
    };
    (0..x.len()).map(|at| (moved(at, 1e-5) - moved(at, -1e-5)) / 2e-5).collect()
}

#[test]
fn an_auc_mini_batch_is_the_mean_over_its_draws() {
    let objective = plan(&AUC).problem.objective(3);
    let (x, y) = (vector(&[0.3, -1.0, 0.7, 0.2, -0.4]), vector(&[0.6]));
    let gradients = |records: Option<Vec<u32>>| {
        let stream = saddlestep::math::random::stream(0, "test", 0);
        let mut draw = records.map(|records| saddlestep::problem::Draw {
            size: records.len(),
            records,
            stream,
        });
        let (mut h, mut k) = (x.clone(), y.clone());
        let query = Query { x: &x, y: &y, draw: draw.as_mut(), wanted: Wanted::Both };
        objective.gradient(query, &mut h, &mut k);
        h.values().chain(k.values()).collect::<Vec<_>>()
    };
    let count = objective.records() as u32;
    let pairs: Vec<_> = (0..count).map(|at| gradients(Some(vec![at, (at + 3) % count]))).collect();
    for (at, exact) in gradients(None).into_iter().enumerate() {
        assert_near(
            pairs.iter().map(|pair| pair[at]).sum::<f64>() / f64::from(count),
            exact,
            1e-14,
        );
    }
    assert_ne!(pairs[0], gradients(None));
}

#[test]
fn test_auc_counts_a_tie_as_half_and_is_met_from_below() {
    let plan = plan(&AUC);
    for w in [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [-1.0, -1.0, 2.0], [0.7, 0.3, 0.1]] {
        let records = scored(shards(&plan).test().unwrap(), &w);
        let of = |label| records.iter().filter(move |it| it.1 == label).map(|it| it.0);
        let wins: Vec<_> = (of(true).flat_map(|a| of(false).map(move |b| (a, b))))
            .map(|(a, b)| f64::from(a > b) + f64::from(a == b) / 2.0)
            .collect();
        let found = plan.problem.measure(&vector(&[w[0], w[1], w[2], 9.0, 9.0]));
        assert_eq!(found, [wins.iter().sum::<f64>() / wins.len() as f64]);
    }
    let sandbox = Sandbox::new();
    sandbox.ok(
        "run base.toml --out out",
        &[&AUC[..], &["rounds=400", "measure.target.test_auc=0.6"]].concat(),
    );
    assert_eq!(sandbox.json("out/summary.json")["status"], "converged");
    assert!(sandbox.rows("out").len() > 1);
}

#[test]
#[ignore = "needs libsvm/a9a under SADDLESTEP_DATA"]
fn dm_hsgd_ranks_a9a() {
    let folder = std::env::var("SADDLESTEP_DATA").unwrap();
    let plan = plan(&[
        "network.agents=10",
        "problem=auc",
        &format!("data={{ file = '{folder}/libsvm/a9a', test_fraction = 0.2 }}"),
        "algorithm={ kind = 'dm-hsgd', batch = 32, beta = 0.1, eta_x = 0.02, eta_y = 0.1 }",
    ]);
    let auc = simulate(&plan, 2000).0.get("test_auc").unwrap();
    assert!(auc >= 0.88, "{auc}");
}

#[test]
fn a_regularizer_adds_its_penalty_on_the_weights_alone() {
    type Penalty = fn(f64) -> f64;
    let penalties: [(&str, Penalty); 2] = [
        ("{ kind = 'l2', lambda = 0.3 }", |w| 0.15 * w * w),
        ("{ kind = 'nonconvex', lambda = 0.3, alpha = 5 }", |w| 1.5 * w * w / (1.0 + 5.0 * w * w)),
    ];
    for (problem, weights) in [
        (&["problem={ kind = 'robust', model = 'logistic', gamma = 2 }", TWO_LABELS][..], 3),
        (&["problem={ kind = 'robust', model = 'softmax', gamma = 2 }", TWO_LABELS], 6),
        (&["problem={ kind = 'erm', loss = 'logistic' }", TWO_LABELS], 3),
        (&["problem={ kind = 'auc' }", TWO_LABELS, HSGD], 3),
    ] {
        for (regularizer, penalty) in penalties {
            let plain = plan(problem).problem;
            let key = format!("problem.regularizer={regularizer}");
            let penalized = plan(&[problem, &[&*key]].concat()).problem;
            let at: Vec<_> = (0..plain.dim()).map(|index| (index as f64 + 0.4).sin()).collect();
            let [plain, penalized] = [plain, penalized].map(|problem| {
                let (objective, x) = (problem.objective(1), &vector(&at));
                let y = &objective.dual().start(Precision::Double);
                let (mut h, mut clipped, mut k) = (x.clone(), x.clone(), y.clone());
                objective.gradient(
                    Query { x, y, draw: None, wanted: Wanted::Both },
                    &mut h,
                    &mut k,
                );
                let sample = Sample { records: &[0, 2], clip: 1e-3, divisor: 2.0 };
                let clips = objective.as_clipped();
                clips.inspect(|clips| clips.clipped(x, y, sample, &mut clipped, &mut k));
                let both = h.values().chain(clipped.values().filter(|_| clips.is_some()));
                (objective.value(x, y), both.collect::<Vec<_>>())
            });
            let total = |x: &[f64]| x[..weights].iter().copied().map(penalty).sum::<f64>();
            assert_near(penalized.0 - plain.0, total(&at), 1e-14);
            let added = penalized.1.iter().zip(plain.1).map(|(with, without)| with - without);
            for (found, expected) in added.zip(slopes(total, &at).into_iter().cycle()) {
                assert_near(found, expected, 1e-8);
            }
        }
    }
}

#[test]
fn what_cannot_work_together_is_refused_by_its_key() {
    let l2 = "problem.regularizer={ kind = 'l2', lambda = 1 }";
    let erm = "problem={ kind = 'erm', loss = 'logistic' }";
    let pieces = |keys| format!("algorithm.schedule={{ kind = 'piecewise', {keys} }}");
    let (falling, short) =
        (pieces("after = [5, 5], factors = [1, 2]"), pieces("after = [5, 6], factors = 1"));
    for (overrides, words) in [
        (&[SHARED][..], "has one shared y"),
        (&["problem=auc", TWO_LABELS, "algorithm.kind=nids"], "has one shared y"),
        (&[HSGD], "each agent has its own"),
        (&[HSGD, SHARED, "problem.dual_dim=[3, 4]"], "problem.dual_dim"),
        (&[HSGD, SHARED, "problem.dual_set=['ball', 'box']"], "problem.dual_set"),
        (&[HSGD, SHARED, "algorithm.beta=0.5"], "without `batch`"),
        (&[HSGD, "problem=auc", DIGITS], "for two labels"),
        (&[HSGD, "problem=auc", TWO_LABELS, "data.test_fraction=0.01"], "its test records"),
        (&["algorithm.eta_x=theory", "algorithm.schedule=inverse"], "constant step sizes"),
        (&["theory.columns=true", "algorithm.schedule_y=inverse"], "constant step sizes"),
        (&[&falling], "algorithm.schedule.after"),
        (&[&short], "algorithm.schedule.factors"),
        (&["problem={ kind = 'robust', model = 'mlp', gamma = 1 }", DIGITS, l2], "logistic"),
        (&[erm, TWO_LABELS, l2, "problem.radius=2"], "problem.regularizer"),
        (&[erm, TWO_LABELS, l2, "algorithm={ kind = 'frank-wolfe' }"], "no regularizer"),
    ] {
        let message = try_plan(&draft(overrides)).err().expect(words).to_string();
        assert!(message.contains(words), "{message}");
    }
    // With no y there is one problem, whatever the method.
    assert!(simulate(&plan(&[HSGD, "problem.dual_dim=0"]), 900).0.get("grad_phi_sq") < Some(1e-16));
}

#[test]
fn the_list_has_a_line_for_every_name() {
    let (out, registry) = (Sandbox::new().ok("list", &[]).out, Registry::default());
    let names = (registry.methods().iter().map(|kind| kind.name))
        .chain(registry.problems().iter().map(|kind| kind.name))
        .chain(TOPOLOGIES.iter().map(|kind| kind.name))
        .chain(SHIPPED.iter().map(|shipped| shipped.name));
    for name in names {
        let line = out.lines().find_map(|line| line.strip_prefix(&format!("  {name} ")));
        assert!(line.is_some_and(|about| about.trim().len() > 10), "{name}");
    }
}
