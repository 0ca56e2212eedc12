use saddlestep::algorithm::audit;
use saddlestep::privacy::{Releases, mu, rho};

use crate::support::*;

#[test]
fn epsilon_is_within_a_thousandth_of_dp_accounting() {
    for row in read_csv(fixture("accountant.csv")) {
        let [noise, rate, steps, delta] =
            ["noise_multiplier", "sampling_rate", "steps", "delta"].map(|key| number(&row, key));
        if row["mechanism"] == "zcdp" {
            let (epsilon, spent) = (number(&row, "epsilon_rdp"), steps / (2.0 * noise * noise));
            assert!(rho(0.999 * epsilon, delta) < spent && spent < rho(1.001 * epsilon, delta));
        } else {
            let epsilon = Releases { rate, steps: steps as u64, delta }.epsilon(noise).unwrap();
            assert_near(epsilon / number(&row, "epsilon_pld"), 1.0, 1e-3);
        }
    }
    assert_near(mu(1.0, 1e-6), 0.236704, 1e-6);
    assert_near(rho(1.0, 1e-6), 0.024356, 1e-6);
}

#[test]
fn calibrated_noise_meets_the_budget_with_little_to_spare() {
    for (epsilon, rate, steps) in [
        (1.0, 0.01, 10_000),
        (0.01, 0.5, 4),
        (3.0, 1e-3, 100),
        (2.0, 1.0, 7),
        (2e3, 1.0, 1000),
        (1e-4, 0.1, 1),
    ] {
        let releases = Releases { rate, steps, delta: 1e-6 };
        let noise = releases.noise(epsilon).unwrap();
        assert!(releases.epsilon(noise).unwrap() <= epsilon * (1.0 + 1e-12), "{releases:?}");
        assert!(releases.epsilon(noise * 0.9998).unwrap() > epsilon, "{releases:?}");
    }
    assert_eq!(Releases { rate: 0.1, steps: 1, delta: 1e-6 }.noise(1e3), Ok(0.3));
}

#[test]
fn the_command_prints_the_number_alone_and_refuses_what_it_cannot_account_for() {
    let (sandbox, line) = (Sandbox::new(), "--rate 0.01 --steps 10000 --delta 1e-6");
    let ask = |words: &str| sandbox.ok(&format!("privacy {words} {line}"), &[]).out.trim().parse();
    assert_near(ask("noise --epsilon 1").unwrap(), 8.451, 0.003);
    assert_near(ask("epsilon --noise 4").unwrap(), 2.254211, 0.002);
    for (old, new) in [
        ("--noise 4", "--noise 0.29"),
        ("--noise 4", "--noise nan"),
        ("--rate 0.01", "--rate -1"),
        ("--steps 10000", "--steps 0"),
        ("--delta 1e-6", "--delta 1e-11"),
        ("--delta 1e-6", "--delta 1"),
    ] {
        let line = format!("privacy epsilon --noise 4 {line}").replace(old, new);
        sandbox.run(&line, &[]).expect(2, &[old.split(' ').next().unwrap()]);
    }
}

#[test]
fn the_exact_audits_pass_the_real_selection_and_catch_every_fault() {
    let findings = audit::exact();
    assert!(findings.iter().all(audit::Finding::is_as_expected), "{findings:#?}");
    assert_eq!(findings.iter().filter(|finding| finding.fault.is_some()).count(), 15);
}

#[test]
fn the_statistical_audit_passes_the_real_noise_and_catches_too_little() {
    let findings = audit::statistical();
    assert!(findings.len() == 3 && findings.iter().all(|it| it.is_as_expected()), "{findings:#?}");
}
