use saddlestep::math::{Ball, Mirror};

use super::*;

fn scales(overrides: &[&str]) -> Vec<f64> {
    alone(&[overrides, &["problem.lipschitz=1"]].concat()).statement.unwrap().noise.scales
}

#[test]
fn selections_have_the_worked_scales() {
    let tree =
        ["algorithm.estimator=tree", "algorithm.phases=3", "privacy={ epsilon = 1, delta = 0 }"];
    let found = scales(&tree);
    assert_eq!(found.len(), 3);
    found.into_iter().zip([0.04, 0.16 / 3.0, 0.048]).for_each(|(a, b)| assert_near(a, b, 1e-12));
    let tiny = ["problem.dim=1", "problem.sparsity=1", "privacy={ epsilon = 1, delta = 1e-6 }"];
    let on_tiny = |overrides: [&str; 2]| scales(&[&tiny[..], &overrides].concat())[0];
    assert_near(on_tiny(["problem.records=100", "algorithm.steps=12"]), 0.31391, 1e-5);
    assert_near(on_tiny(["problem.records=20", "algorithm.estimator=recursive"]), 8.2354, 1e-4);
}

#[test]
fn plain_frank_wolfe_meets_its_bound() {
    let sandbox = Sandbox::new();
    // The mean loss is ‖x − (0.3, −0.2)‖²/4, with β = 1.
    let file = data(&sandbox, "a.csv", "a,b,y\n1,0,0.3\n0,1,-0.2\n", "seed = 1");
    let (row, _) =
        finish(&["problem={ kind = 'erm', loss = 'squared' }", &file, "algorithm.steps=398"]);
    assert!(row.get("objective").unwrap() <= 8.0 / 400.0 / 10.0);
    assert_eq!((row.count("gradients"), row.count("samples")), (398, 796));
}

#[test]
fn averaging_vertices_is_a_vote_and_needs_leave() {
    let sandbox = Sandbox::new();
    let file = data(&sandbox, "a.csv", "a,y\n1,0\n1,0\n1,0.9\n", "partition = 'contiguous'");
    let keys = ["problem={ kind = 'erm', loss = 'squared' }", &file, "network.agents=3"];
    sandbox.write("alone.toml", ALONE);
    sandbox.run("check alone.toml", &keys).expect(2, &["allow_vote", "mirror-descent"]);
    let (_, xs) =
        finish(&[&keys[..], &["algorithm.allow_vote=true", "algorithm.steps=2000"]].concat());
    // The optimum is 0.3.
    assert_near(xs[0][0], 0.0, 2e-3);
}

#[test]
fn a_flood_gives_all_the_same_x_and_costs_its_packed_indices() {
    let on = |topology: &str, sharing: &str| {
        finish(&[
            &format!("network={{ topology = '{topology}', agents = 7 }}"),
            &format!("algorithm={{ kind = 'frank-wolfe', steps = 10, sharing = '{sharing}' }}"),
            "problem.dim=300",
            "privacy.epsilon=1",
        ])
    };
    let costs = |row: &Row| ["round", "messages", "bytes"].map(|column| row.count(column));
    let (ring, star, complete) =
        (on("ring", "flood"), on("star", "flood"), on("complete", "flood"));
    assert!([&ring, &star].iter().flat_map(|run| &run.1).all(|x| *x == complete.1[0]));
    // An index has 10 bits: 2 bytes for one, 3 for two and 8 for six.
    assert_eq!(costs(&ring.0), [30, 30 * 14, 10 * 14 * (2 + 3 + 3)]);
    assert_eq!(costs(&star.0), [20, 20 * 12, 10 * (12 * 2 + 6 * 8 + 6 * 2)]);
    assert_eq!(costs(&on("ring", "neighbors").0), [10, 10 * 14, 10 * 14 * 2]);
    let (_, mixed) = on("complete", "neighbors");
    mixed[3].iter().zip(&complete.1[0]).for_each(|(a, b)| assert_near(*a, *b, 1e-14));
}

#[test]
fn regularized_descent_meets_its_bound() {
    let (lambda, dim, steps) = (2.0, 8.0f64, 4096.0);
    let plan = alone(&[
        "problem={ kind = 'linear', dim = 8, records = 4096, gamma = 0.5 }",
        "algorithm={ kind = 'mirror-descent', regularization = 2 }",
        "privacy.epsilon=1",
    ]);
    assert_eq!(plan.scenario.rounds as f64, steps);
    let (mut g, all) = (vec![0.0; 8], (0..4096).collect::<Vec<_>>());
    plan.problem.objective(0).as_losses().unwrap().add_clipped(&[0.0; 8], &all, 9.0, &mut g);
    g.iter_mut().for_each(|g| *g /= 4096.0);
    let mirror = Mirror::new(Ball { norm: 1.0, radius: 1.0 }, 8, 1e-13);
    let (p, q, mut best) = (mirror.p, mirror.q, vec![0.0; 8]);
    mirror.step(
        &g.iter().map(|g| -g / lambda).collect::<Vec<_>>(),
        &[0.0; 8],
        f64::INFINITY,
        &mut best,
    );
    let value = |x: &[f64]| {
        x.iter().zip(&g).map(|(x, g)| x * g).sum::<f64>()
            + lambda * norm(x, p).powi(2) / (2.0 * (p - 1.0))
    };
    let sigma =
        plan.statement.as_ref().unwrap().noise.noise_multiplier.unwrap() * dim.sqrt() / 64.0;
    let size_sq = dim.powf(2.0 / q) * (1.0 + (q - 1.0) * sigma * sigma);
    let excess = value(&simulate(&plan, 4096).1[0]) - value(&best);
    assert!((0.0..2.0 * size_sq / (lambda * (steps + 1.0))).contains(&excess), "{excess}");
}

#[test]
fn localization_halves_its_records_and_works_in_every_norm() {
    for norm_p in [1.0, 1.5, 2.0] {
        let problem = format!(
            "problem={{ kind = 'median', dim = 4, records = 1024, gamma = 0.5, norm = {norm_p} }}"
        );
        let plan = alone(&[&problem, "algorithm.kind=localization", "privacy.epsilon=4"]);
        let phases = &plan.statement.as_ref().unwrap().noise.phases;
        let sizes = [512.0f64, 256.0, 128.0, 64.0, 32.0, 16.0];
        assert_eq!(phases.len(), sizes.len());
        for (phase, n) in phases.iter().zip(sizes) {
            assert_eq!(phase.rate, n.sqrt().ceil().max(5.0) / n);
        }
        let (row, xs) = simulate(&plan, plan.scenario.rounds);
        // Returning 0 scores 0.5.
        assert!(
            row.get("excess_risk").unwrap() < 0.25 && norm(&xs[0], norm_p) <= 1.0 + 1e-9,
            "{row:?}"
        );
    }
}

#[test]
fn private_dsgta_on_all_records_without_noise_is_dgta() {
    for (model, tolerance) in [("model = 'softmax'", 1e-12), ("model = 'mlp', hidden = [9]", 1e-5)]
    {
        let problem = format!("problem={{ kind = 'robust', {model}, gamma = 5 }}");
        let run = |keys: &[&str]| {
            simulate(&plan(&[&[&problem, DIGITS, "engine=pool"], keys].concat()), 20)
        };
        let (exact, private) =
            (run(&[]), run(&["algorithm.kind=dsgta", "algorithm.batch=99", "privacy.epsilon=inf"]));
        exact
            .1
            .concat()
            .into_iter()
            .zip(private.1.concat())
            .for_each(|(a, b)| assert_near(a, b, tolerance));
        let moved = |row: &Row| row.get("mean_perturbation").unwrap();
        assert_near(moved(&private.0), moved(&exact.0), tolerance);
        assert_eq!(private.0.get("samples"), exact.0.get("samples"));
    }
}

#[test]
fn descent_on_a_strongly_convex_loss_finds_its_minimum() {
    let sandbox = Sandbox::new();
    // The mean loss is ‖x − (0.3, −0.2)‖²/4, so λ = 1/2.
    let lines = "1,0,0.3\n0,1,-0.2\n".repeat(200);
    let (_, xs) = finish(&[
        "problem={ kind = 'erm', loss = 'squared', norm = 2 }",
        "algorithm={ kind = 'mirror-descent', strong_convexity = 0.5 }",
        &data(&sandbox, "a.csv", &lines, "seed = 1"),
    ]);
    assert_near((xs[0][0] - 0.3).hypot(xs[0][1] + 0.2), 0.0, 1e-3);
}
