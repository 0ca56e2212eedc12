//! The problems against finite differences and plain loops.

use rand::RngExt;
use saddlestep::input::npz::{Npz, NpzWriter};
use saddlestep::math::random::stream;
use saddlestep::math::{Precision, Vector};
use saddlestep::problem::{Draw, Objective, Query, Wanted};
use saddlestep::run::Plan;

use crate::support::*;

/// 600 records of three features, more than one chunk holds, with `classes` labels.
pub fn records(classes: usize) -> Vec<([f64; 3], usize)> {
    let mut random = stream(1, "records", 0);
    (0..600)
        .map(|index| (std::array::from_fn(|_| random.random_range(-1.0..1.0)), index % classes))
        .collect()
}

pub fn robust(sandbox: &Sandbox, model: &str, classes: usize, more: &[&str]) -> Plan {
    let rows =
        records(classes).into_iter().map(|([a, b, c], label)| format!("{a},{b},{c},{label}\n"));
    sandbox.write("records.csv", rows.collect::<String>());
    let problem = format!("problem={{ kind = 'robust', model = '{model}', gamma = 2 }}");
    let data =
        format!("data={{ file = {:?}, partition = 'contiguous' }}", sandbox.path("records.csv"));
    plan(&[&[&*problem, &data, "network.agents=1"], more].concat())
}

/// A random x and y, with the padding of y's rows left zero.
pub fn point(plan: &Plan, objective: &dyn Objective) -> (Vector, Vector) {
    let mut random = stream(2, "point", 0);
    let (dual, mut draw) = (objective.dual(), || random.random_range(-0.7..0.7));
    let x: Vec<f64> = (0..plan.problem.dim()).map(|_| draw()).collect();
    let stride = Precision::Double.padded(dual.width).max(1);
    let y = (0..dual.start(Precision::Double).len())
        .map(|index| if index % stride < dual.width { draw() } else { 0.0 });
    (
        Vector::from_values(&x, Precision::Double),
        Vector::from_values(&y.collect::<Vec<_>>(), Precision::Double),
    )
}

pub fn gradients(
    objective: &dyn Objective,
    x: &Vector,
    y: &Vector,
    draw: Option<&mut Draw>,
) -> (Vector, Vector) {
    let (mut h, mut k) =
        (x.clone(), objective.dual().gradient(draw.as_ref().map(|draw| draw.size), x.precision()));
    objective.gradient(Query { x, y, draw, wanted: Wanted::Both }, &mut h, &mut k);
    (h, k)
}

#[test]
fn gradients_match_finite_differences() {
    let sandbox = Sandbox::new();
    let quadratic = plan(&["problem.dim=11", "problem.dual_dim=5"]);
    for plan in
        [quadratic, robust(&sandbox, "logistic", 2, &[]), robust(&sandbox, "softmax", 4, &[])]
    {
        let objective = plan.problem.objective(0);
        let (x, y) = point(&plan, &*objective);
        let (h, k) = gradients(&*objective, &x, &y, None);
        let moved = |vector: &Vector, index: usize, by: f64| {
            let mut moved = vector.clone();
            moved.entries_mut::<f64>()[index] += by;
            moved
        };
        for (index, h) in h.values().enumerate() {
            let [up, down] = [1e-5, -1e-5].map(|by| objective.value(&moved(&x, index, by), &y));
            assert_near(h, (up - down) / 2e-5, 1e-8);
        }
        let is_entry = |index: &usize| y.entries::<f64>()[*index] != 0.0;
        for index in (0..y.len()).filter(is_entry).step_by(1 + y.len() / 100) {
            let [up, down] = [1e-5, -1e-5].map(|by| objective.value(&x, &moved(&y, index, by)));
            assert_near(k.entries()[index], (up - down) / 2e-5, 1e-9);
        }
    }
}

#[test]
fn robust_values_match_a_plain_loop() {
    for (model, classes) in [("logistic", 2), ("softmax", 4)] {
        let plan = robust(&Sandbox::new(), model, classes, &[]);
        let objective = plan.problem.objective(0);
        let (x, y) = point(&plan, &*objective);
        let (w, offsets) = (x.entries::<f64>(), y.entries::<f64>().chunks(8));
        let term = |((record, label), offset): (&([f64; 3], usize), &[f64])| {
            let input = |feature: usize| record[feature] + offset[feature];
            let score = |class: usize| {
                (0..3).map(|feature| w[feature * 4 + class] * input(feature)).sum::<f64>()
                    + w[12 + class]
            };
            let loss = match model {
                "logistic" => (1.0
                    + ([1.0, -1.0][*label] * (0..3).map(|f| w[f] * input(f)).sum::<f64>()).exp())
                .ln(),
                _ => (0..4).map(|class| score(class).exp()).sum::<f64>().ln() - score(*label),
            };
            loss - 2.0 * offset.iter().map(|offset| offset * offset).sum::<f64>()
        };
        assert_near(
            objective.value(&x, &y),
            records(classes).iter().zip(offsets).map(term).sum::<f64>() / 600.0,
            1e-13,
        );
    }
}

#[test]
fn a_mini_batch_moves_only_its_rows_and_a_row_drawn_twice_moves_twice() {
    let plan = robust(&Sandbox::new(), "softmax", 4, &[]);
    let objective = plan.problem.objective(0);
    let (x, y) = point(&plan, &*objective);
    let mut draw = Draw { size: 3, records: vec![7, 400, 7], stream: stream(0, "", 0) };
    let (full, drawn) =
        (gradients(&*objective, &x, &y, None).1, gradients(&*objective, &x, &y, Some(&mut draw)).1);
    let mut moved = y.clone();
    objective.dual().ascend(&mut moved, 0.1, &drawn, Some(&draw.records));
    for (index, ((moved, y), full)) in moved.values().zip(y.values()).zip(full.values()).enumerate()
    {
        let times =
            draw.records.iter().filter(|&&record| record as usize == index / 8).count() as f64;
        assert_near(moved, y + 0.1 * times * full * 600.0 / 3.0, 1e-13);
    }
}

#[test]
fn the_maximizer_is_a_fixed_point_of_projected_ascent() {
    let sandbox = Sandbox::new();
    for (model, classes) in [("logistic", 2), ("softmax", 4)] {
        for bound in [
            &[][..],
            &["problem.dual_set=ball", "problem.radius=0.05"],
            &["problem.dual_set=box", "problem.radius=0.05"],
        ] {
            let plan = robust(&sandbox, model, classes, bound);
            let objective = plan.problem.objective(0);
            let (x, mut best) = point(&plan, &*objective);
            assert!(objective.maximize(&x, &mut best) && best.norm_sq() > 0.1);
            let mut next = best.clone();
            objective.dual().ascend(
                &mut next,
                100.0,
                &gradients(&*objective, &x, &best, None).1,
                None,
            );
            next.add([(-1.0, &best)]);
            assert!(next.norm_sq() < 1e-25, "{model} {bound:?}");
        }
    }
}

#[test]
fn a_linear_model_says_when_it_leaves_the_concave_range() {
    let problem = robust(&Sandbox::new(), "logistic", 2, &[]).problem;
    let at = |norm: f64| problem.caveat(&Vector::from_values(&[0.0, norm, 0.0], Precision::Double));
    assert!(at(3.99).is_none() && at(4.01).is_some(), "concave while ‖x‖²/4 < 2γ");
}

#[test]
fn the_saved_y_is_the_perturbed_record() {
    let sandbox = Sandbox::new();
    sandbox.write("two.csv", "a,b,label\n1,2,no\n3,4,yes\n");
    let problem = "problem={ kind = 'robust', model = 'logistic', gamma = 1 }";
    sandbox.ok(
        "run base.toml --out out",
        &[
            problem,
            "data={ file = 'two.csv', partition = 'contiguous' }",
            "network.agents=1",
            "rounds=2",
            "output.y=true",
        ],
    );
    // x₁ = 0.05·(ξ₂ − ξ₁)/4 = (0.025, 0.025), and y₂ = ξ + η_y·(−s σ(−s x₁ᵀξ) x₁)/2 with η_y = 1/2.
    let shift = |s: f64, sum: f64| -s / (1.0 + (s * 0.025 * sum).exp()) * 0.025 / 4.0;
    let expected = [
        1.0 + shift(-1.0, 3.0),
        2.0 + shift(-1.0, 3.0),
        3.0 + shift(1.0, 7.0),
        4.0 + shift(1.0, 7.0),
    ];
    let y = Npz::open(&sandbox.path("out/final.npz")).unwrap().array("y_0").unwrap();
    assert_eq!(y.shape, [2, 2]);
    y.values
        .iter()
        .zip(expected)
        .for_each(|(&found, expected)| assert_near(found, expected, 1e-15));
    let perturbation =
        sandbox.json("out/summary.json")["final"]["mean_perturbation"].as_f64().unwrap();
    assert_near(perturbation, 2f64.sqrt() * (shift(-1.0, 3.0) - shift(1.0, 7.0)) / 2.0, 1e-15);
}

#[test]
fn sampled_quadratic_gradients_have_the_stated_variance() {
    let plan = plan(&["problem.noise=3"]);
    let objective = plan.problem.objective(0);
    let (x, y) = point(&plan, &*objective);
    let (exact, mut draw) = (
        gradients(&*objective, &x, &y, None),
        Draw { size: 4, records: Vec::new(), stream: stream(0, "", 0) },
    );
    let error = |_| {
        let (mut h, mut k) = gradients(&*objective, &x, &y, Some(&mut draw));
        h.add([(-1.0, &exact.0)]);
        k.add([(-1.0, &exact.1)]);
        h.norm_sq() + k.norm_sq()
    };
    assert_near((0..4000).map(error).sum::<f64>() / 4000.0, 9.0 / 4.0, 0.06);
}

#[test]
fn a_generated_instance_has_the_stated_curvature_on_any_graph() {
    let plan_on = |topology| plan(&[topology, "problem.dual_dim=0", "problem.heterogeneity=3"]);
    let (ring, star) = (plan_on("network.topology=ring"), plan_on("network.topology=star"));
    let (mut mean, empty) = (faer::Mat::<f64>::zeros(6, 6), Vector::zeros(0, Precision::Double));
    for (agent, column) in (0..5).flat_map(|agent| (0..6).map(move |column| (agent, column))) {
        let at = |plan: &Plan, length: f64| {
            let x: Vec<_> = (0..6).map(|row| if row == column { length } else { 0.0 }).collect();
            gradients(
                &*plan.problem.objective(agent),
                &Vector::from_values(&x, Precision::Double),
                &empty,
                None,
            )
            .0
        };
        assert_eq!(at(&ring, 1.0), at(&star, 1.0));
        (at(&ring, 1.0).values().zip(at(&ring, 0.0).values()).enumerate())
            .for_each(|(row, (one, zero))| mean[(row, column)] += (one - zero) / 5.0);
    }
    let eigenvalues = mean.self_adjoint_eigenvalues(faer::Side::Lower).unwrap();
    assert_near(eigenvalues[0], 0.5, 1e-12);
    assert_near(eigenvalues[5], 1.0, 1e-12);
    for kappa in [1.1, 4.0, 1e6] {
        assert_near(
            plan(&[&format!("problem.kappa={kappa}")]).problem.constants().unwrap().kappa,
            kappa,
            1e-10 * kappa,
        );
    }
}

#[test]
fn instance_files_give_their_constants_or_their_fault() {
    let sandbox = Sandbox::new();
    let run = |changed: &[(&str, &[usize], &[f64])]| {
        let mut npz = NpzWriter::new(std::fs::File::create(sandbox.path("one.npz")).unwrap());
        let good: [(&str, &[usize], &[f64]); 5] = [
            ("A", &[1, 2, 2], &[3.0, 0.0, 0.0, 1.0]),
            ("a", &[1, 2], &[1.0, 1.0]),
            ("mu", &[1], &[3.0]),
            ("B_0", &[2, 1], &[4.0, 0.0]),
            ("c_0", &[1], &[0.0]),
        ];
        for (name, shape, values) in good
            .iter()
            .filter(|good| changed.iter().all(|changed| changed.0 != good.0))
            .chain(changed)
        {
            npz.add(name, shape, values.iter().copied()).unwrap();
        }
        npz.finish().unwrap();
        sandbox.run(
            "run base.toml",
            &["problem={ kind = 'quadratic', file = 'one.npz' }", "network.agents=1"],
        )
    };
    run(&[]).expect(0, &[]);
    // The Hessian's block [3 4; 4 −3] has eigenvalues ±5.
    assert_near(
        sandbox.json("runs/base-1/summary.json")["constants"]["L"].as_f64().unwrap(),
        5.0,
        1e-14,
    );
    run(&[("A", &[1, 2, 2], &[1.0, 2.0, 0.0, 1.0])]).expect(2, &["one.npz", "not symmetric"]);
    run(&[("mu", &[1], &[0.0])]).expect(2, &["mu[0]"]);
    run(&[("B_0", &[1, 2], &[4.0, 0.0])]).expect(2, &["B_0", "2 × 1"]);
    run(&[("X0", &[1, 2], &[0.0, 0.0])]).expect(2, &["X0", "x0"]);
    run(&[("a", &[2, 1], &[0.0, 0.0])]).expect(2, &["network.agents"]);
}
