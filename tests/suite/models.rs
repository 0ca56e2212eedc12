//! Problems on records: the linear models at real shapes, the cost of rows, and what agents keep.

use std::sync::Arc;

use rand::RngExt;
use saddlestep::math::random::stream;
use saddlestep::math::{Precision, Vector};
use saddlestep::problem::{Context, Draw};
use saddlestep::run::Plan;
use saddlestep::scenario::Registry;

use crate::problems::{gradients, point};
use crate::support::*;

const WIDTH: usize = 43;
const STRIDE: usize = 48;
const RECORDS: usize = 150;

/// A robust linear model with γ = 9 on one agent, and its records, of which `density` is not zero.
fn linear(classes: usize, density: f64, more: &[&str]) -> (Plan, Vec<[f64; WIDTH]>) {
    let (sandbox, mut random) = (Sandbox::new(), stream(4, "records", 0));
    let mut entry =
        |_| if random.random_bool(density) { random.random_range(-1.0..1.0) } else { 0.0 };
    let records: Vec<[f64; WIDTH]> =
        (0..RECORDS).map(|_| std::array::from_fn(&mut entry)).collect();
    let line = |(at, record): (usize, &[f64; WIDTH])| {
        format!("{},{}\n", record.map(|value| value.to_string()).join(","), at % classes)
    };
    sandbox.write("records.csv", records.iter().enumerate().map(line).collect::<String>());
    let model = if classes == 2 { "logistic" } else { "softmax" };
    let problem = format!("problem={{ kind = 'robust', model = '{model}', gamma = 9 }}");
    let data =
        format!("data={{ file = {:?}, partition = 'contiguous' }}", sandbox.path("records.csv"));
    (plan(&[&[&*problem, &data, "network.agents=1"], more].concat()), records)
}

#[track_caller]
fn assert_all_near(found: &Vector, expected: impl IntoIterator<Item = f64>) {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    found.values().zip(expected).for_each(|(found, expected)| assert_near(found, expected, 1e-14));
}

#[test]
fn linear_gradients_match_plain_loops_on_sparse_and_dense_records() {
    for (classes, density) in [(2, 0.1), (2, 1.0), (7, 0.1), (13, 1.0)] {
        let (plan, records) = linear(classes, density, &[]);
        let objective = plan.problem.objective(0);
        let (x, y) = point(&plan, &*objective);
        let (w, scores) = (x.entries::<f64>(), if classes == 2 { 1 } else { classes });
        let padded =
            records.iter().flat_map(|record| record.iter().copied().chain([0.0; STRIDE - WIDTH]));
        assert_all_near(objective.origin().unwrap(), padded);
        for size in [None, Some(5), Some(71)] {
            let drawn = |size| (0..size as u32).map(|at| at * at % RECORDS as u32).collect();
            let mut draw =
                size.map(|size| Draw { size, records: drawn(size), stream: stream(0, "", 0) });
            let drawn = size.map_or((0..RECORDS as u32).collect(), drawn);
            let (mut h, mut k, count) = (vec![0.0; w.len()], Vec::new(), drawn.len() as f64);
            for record in drawn.iter().map(|&record| record as usize) {
                let offset = &y.entries::<f64>()[record * STRIDE..];
                let input =
                    |at: usize| if at < WIDTH { records[record][at] + offset[at] } else { 1.0 };
                let score = |class| {
                    (0..w.len() / scores).map(|at| w[at * scores + class] * input(at)).sum()
                };
                let odds: Vec<_> = (0..scores).map(score).map(f64::exp).collect();
                let total = odds.iter().sum::<f64>() + f64::from(scores == 1);
                let is_label = |class| class + usize::from(scores == 1) == record % classes;
                let residual = |class: usize| odds[class] / total - f64::from(is_label(class));
                (0..w.len())
                    .for_each(|at| h[at] += input(at / scores) * residual(at % scores) / count);
                let pull = |at| {
                    (0..scores).map(|class| residual(class) * w[at * scores + class]).sum::<f64>()
                };
                k.extend((0..WIDTH).map(|at| (pull(at) - 18.0 * offset[at]) / count));
                k.extend([0.0; STRIDE - WIDTH]);
            }
            let found = gradients(&*objective, &x, &y, draw.as_mut());
            assert_all_near(&found.0, h);
            assert_all_near(&found.1, k);
        }
    }
}

/// The maximizer here comes from the agents' own steps, and not from the objective's solver.
#[test]
fn an_appraisal_gives_the_measures_at_the_limit_of_ascent() {
    let ball = ["problem.dual_set=ball", "problem.radius=0.1"];
    let penalty = "problem.regularizer={ kind = 'l2', lambda = 0.1 }";
    let erm = plan(&["problem={ kind = 'erm', loss = 'logistic' }", TWO_LABELS, penalty]);
    let robust = [(2, 0.1, &[][..]), (2, 1.0, &ball), (7, 0.1, &ball), (7, 1.0, &[penalty])];
    let robust = robust.map(|(classes, density, more)| linear(classes, density, more).0);
    for plan in robust.into_iter().chain([erm]) {
        let objective = plan.problem.objective(0);
        let (x, y) = point(&plan, &*objective);
        let (mut best, eta) = (y.clone(), 0.5 / objective.concavity(None));
        for _ in 0..150 {
            let k = gradients(&*objective, &x, &best, None).1;
            objective.dual().ascend(&mut best, eta, &k, None);
        }
        let mut h = x.clone();
        let found = objective.appraise(&x, &y, &mut h).unwrap();
        assert!(found.is_solved);
        assert_near(found.value, objective.value(&x, &y), 1e-12);
        assert_near(found.phi, objective.value(&x, &best), 1e-13);
        assert_all_near(&h, gradients(&*objective, &x, &best, None).0.values());
        best.add([(-1.0, &y)]);
        assert_near(found.dual_error, best.norm_sq(), 1e-13 * best.norm_sq());
    }
}

#[test]
fn an_appraisal_without_a_maximizer_says_so_and_keeps_its_value() {
    let objective = linear(7, 1.0, &[]).0.problem.objective(0);
    let x = Vector::from_values(&[f64::NAN; 7 * (WIDTH + 1)], Precision::Double);
    let y = objective.dual().start(Precision::Double);
    let found = objective.appraise(&x, &y, &mut x.clone()).unwrap();
    assert!(!found.is_solved && found.value.is_nan());
}

const ON_RECORDS: [&[&str]; 4] = [
    &["problem={ kind = 'robust', model = 'logistic', gamma = 9 }", TWO_LABELS],
    &["problem={ kind = 'erm', loss = 'hinge' }", TWO_LABELS],
    &["problem=auc", TWO_LABELS, "algorithm.kind=dm-hsgd"],
    &["problem={ kind = 'gan', source = 'data' }", TWO_LABELS],
];

#[test]
fn a_row_costs_more_rounds_the_smaller_the_batch() {
    // Enough records for a row to count: quick ones are never thinned.
    let sandbox = Sandbox::new();
    let line = |at: usize| format!("0.{at}1,0.5,0.25,{}\n", at % 2);
    sandbox.write("many.csv", (0..10_000).map(line).collect::<String>());
    let data = format!("data={{ file = {:?} }}", sandbox.path("many.csv"));
    let on_records = ON_RECORDS.map(|case| [case, &[&data]].concat());
    for case in on_records.into_iter().chain([vec![LASSO, "problem.records=10000"]]) {
        let problem = plan(&case).problem;
        let [full, few, one] = [None, Some(4), Some(1)].map(|batch| problem.row_cost(batch));
        assert!(0.5 < full && full < few && few < one, "{case:?}");
    }
}

#[test]
fn default_rows_thin_out_only_where_they_are_costly() {
    let measure = |overrides: &[&str]| plan(overrides).scenario.measure;
    assert_eq!(measure(&[]).every, 1);
    let (large, target) = ("network.agents=5000", "measure.target.grad_phi_sq=1e-9");
    let (thinned, chosen) =
        (measure(&[large, target]), measure(&[large, target, "measure.every=2"]));
    assert!(thinned.every > 20 && thinned.least_gap > 20 && thinned.resolution > 0.0);
    assert_eq!((chosen.every, chosen.least_gap), (2, 1));

    // 400 steps on n = 100,000 records take 5,000 each, and a row takes all: 20 rounds' worth.
    let lasso = "problem={ kind = 'lasso', dim = 20, records = 100000, sparsity = 2 }";
    let method = "algorithm={ kind = 'mirror-descent', max_steps = 400 }";
    assert!(measure(&[lasso, method, "rounds=400"]).every > 4 * 20);
}

#[test]
fn an_objective_does_not_keep_the_data_set_alive() {
    for case in ON_RECORDS {
        let scenario = draft(case).resolve(&Registry::default()).unwrap();
        let settings = scenario.data.as_ref().unwrap();
        let dataset = Arc::new(settings.source.load().unwrap());
        let shards = settings.deal(&dataset, 5, 0).unwrap();
        let context = Context { agents: 5, seed: 0, shards: Some(&shards) };
        let objective = scenario.problem.kind.build(&context).unwrap().objective(1);
        assert_eq!(objective.records(), shards.agent(1).len());
        drop(shards);
        assert_eq!(Arc::strong_count(&dataset), 1, "{case:?}");
    }
}
