//! The analysis: its step sizes, Lemma 3.5 and the bound (4.4).

use saddlestep::input::npz::NpzWriter;
use saddlestep::run::{Plan, Simulation};

use crate::support::*;

const THEORY: [&str; 3] = ["algorithm.eta_x=theory", "theory.columns=true", "engine=pool"];

fn etas(plan: &Plan) -> [f64; 2] {
    let algorithm = &plan.scenario.algorithm;
    [algorithm.eta_x, algorithm.eta_y].map(|eta| eta.fixed().unwrap())
}

#[test]
fn step_sizes_follow_the_corollaries() {
    // A ring of six has λ = 2/3, so q = 5/9. With L = 4 and μ = 1/2, κ = 8.
    let stated = ["network.agents=6", "algorithm.eta_x=theory", "theory={ L = 4, mu = 0.5 }"];
    let q: f64 = 5.0 / 9.0;
    let gamma = 3840.0 * 3f64.sqrt() / (q * q)
        + 20736.0 * (6.0 / q).sqrt()
        + 440.0 * 8f64.powf(1.25) / q.powf(9.0 / 8.0);
    let single = ["algorithm.batch=1", "theory.sigma=3", "theory.D=2", "theory.delta_phi=5"];
    let cases: [(&[&str], _); 3] = [
        (&[], [gamma, 40.5 / q.sqrt()]),
        (&["algorithm.kind=dsgta", "algorithm.batch=2"], [gamma, 40.5 / q.sqrt()]),
        (
            &[&["algorithm.kind=dsgta"], &single[..]].concat(),
            [gamma + 384f64.sqrt(), 40.5 / q.sqrt() + 270f64.sqrt()],
        ),
    ];
    for (more, inverses) in cases {
        for (eta, inverse) in etas(&plan(&[&stated, more].concat())).into_iter().zip(inverses) {
            assert_near(eta * inverse, 1.0, 1e-12);
        }
    }
}

#[test]
fn what_the_theory_lacks_is_named() {
    let robust = "problem={ kind = 'robust', model = 'softmax', gamma = 20 }";
    let cases: [(&[&str], _); 5] = [
        (&["algorithm.kind=dgda"], "only \"dgta\" and \"dsgta\""),
        (&["algorithm.kind=dsgta", "algorithm.batch=1"], "`theory.sigma` must be stated"),
        (&[robust, DIGITS], "`theory.L` must be stated"),
        (&[robust, DIGITS, "theory.L=9", "theory.mu=1"], "`theory.phi_min` must be stated"),
        (&["theory.L=0.1"], "below mu"),
    ];
    for (more, expected) in cases {
        let message = try_plan(&draft(&[&THEORY, more].concat())).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn lemma_3_5_and_the_bound_hold_in_every_round() {
    for more in [
        &[][..],
        &["network.topology=star", "problem.heterogeneity=3", "seed=2"],
        &["network.topology=complete", "problem.dual_set=ball", "problem.kappa=5"],
    ] {
        let plan = plan(&[&THEORY, more].concat());
        let mut simulation = Simulation::start(&plan).unwrap();
        let (mut before, mut sum) = (simulation.measure().unwrap().row, 0.0);
        for round in 1..=3000 {
            simulation.advance(1).unwrap();
            let row = simulation.measure().unwrap().row;
            let gradient = before.get("grad_phi_sq").unwrap();
            let fall = before.get("lyapunov").unwrap() - row.get("lyapunov").unwrap();
            assert!(fall >= etas(&plan)[0] / 2.0 * gradient, "round {round} of {more:?}");
            sum += gradient;
            assert_eq!(row.get("mean_grad_phi_sq"), Some(sum / f64::from(round)));
            assert!(sum / f64::from(round) <= row.get("bound").unwrap());
            before = row;
        }
        assert_eq!(simulate(&plan, 3000).0.get("mean_grad_phi_sq"), Some(sum / 3000.0));
    }
}

#[test]
fn the_columns_match_the_formulas_on_an_instance_solved_by_hand() {
    // f_i = x²/2 + xy − y²/2 + a_i x with a = (1, 3), so ŷ = x, Φ = x² + 2x and Φ* = −1.
    // The Hessian [1 1; 1 −1] has the norm L = √2, and two agents mix fully, so q = 1.
    let sandbox = Sandbox::new();
    let mut npz = NpzWriter::new(std::fs::File::create(sandbox.path("two.npz")).unwrap());
    let arrays: [(&str, &[usize], &[f64]); 8] = [
        ("A", &[2, 1, 1], &[1.0, 1.0]),
        ("a", &[2, 1], &[1.0, 3.0]),
        ("mu", &[2], &[1.0, 1.0]),
        ("x0", &[2, 1], &[0.0, 2.0]),
        ("B_0", &[1, 1], &[1.0]),
        ("B_1", &[1, 1], &[1.0]),
        ("c_0", &[1], &[0.0]),
        ("c_1", &[1], &[0.0]),
    ];
    for (name, shape, values) in arrays {
        npz.add(name, shape, values.iter().copied()).unwrap();
    }
    npz.finish().unwrap();
    let problem = format!(
        "problem={{ kind = 'quadratic', file = {:?}, radius = 5 }}",
        sandbox.path("two.npz")
    );
    let plan = plan(&[&THEORY[..], &[&problem, "network.agents=2"]].concat());
    let [x, y] = etas(&plan);
    // At the start Φ − Φ* = 4, the consensus and dual errors are 1, the gradients 1 and 5, and D = 10.
    let lyapunov = 4.0 + 1200.0 * x + 16.0 * x / y + 9600.0 * x.powi(3) * 4.0;
    assert_near(simulate(&plan, 0).0.get("lyapunov").unwrap(), lyapunov, 1e-12);
    let bound = (8.0 / x + 2400.0 + 3200.0 / y + 19200.0 * x * x * 13.0) / 7.0;
    assert_near(simulate(&plan, 7).0.get("bound").unwrap(), bound, 1e-12 * bound);
}

#[test]
fn no_bound_is_claimed_outside_the_theorem() {
    for more in [
        &["algorithm.eta_x=0.05", "algorithm.eta_y=theory"][..],
        &["algorithm.eta_y=0.5"],
        &["algorithm.kind=dsgta", "algorithm.batch=4"],
    ] {
        let row = simulate(&plan(&[&THEORY, more].concat()), 5).0;
        assert!(row.get("bound").is_none() && row.get("mean_grad_phi_sq").is_some());
    }
}
