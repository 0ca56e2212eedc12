//! Scenario files: what is accepted, and how the rest is refused.

use saddlestep::scenario::Draft;

use crate::support::*;

fn refusal(text: &str) -> String {
    let plan = Draft::parse(text, "s.toml".as_ref()).and_then(|draft| try_plan(&draft));
    plan.err().expect("a refusal").to_string()
}

#[test]
fn a_refusal_names_the_file_the_line_the_key_and_what_would_do() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("eta_x =", "eta_xx =", &["s.toml:15:", "`algorithm.eta_xx`", "did you mean `eta_x`"]),
        ("[network]", "[netwrok]", &["s.toml:3:", "did you mean `network`"]),
        ("\"ring\"", "\"rnig\"", &["s.toml:4:", "network.topology", "did you mean \"ring\""]),
        ("\"dgta\"", "\"dgtaa\"", &["s.toml:14:", "algorithm.kind", "did you mean \"dgta\""]),
        ("\"dgta\"", "\"dsgta\"", &["s.toml:13:", "`algorithm.batch` is missing"]),
        ("eta_x = 0.05", "eta_x = 0.05\nbatch = 4", &["s.toml:16:", "dsgta", "not dgta"]),
        ("0.05", "-1", &["s.toml:15:", "above 0", "tune"]),
        ("0.05", "nan", &["s.toml:15:", "above 0"]),
        ("rounds = 40", "rounds = 2.5", &["s.toml:1:", "whole number"]),
        ("rounds = 40", "rounds =\u{a0}40", &["s.toml:1:", "U+00A0"]),
        ("\"ring\"", "“ring”", &["s.toml:4:", "U+201C"]),
        ("dim = 6", r#"file = "C:\data\i.npz""#, &["s.toml:9:", "single quotes"]),
        ("rounds = 40", "", &["`rounds` is missing"]),
        ("rounds = 40", "rounds = = 4", &["s.toml:1:", "not valid TOML"]),
        ("\"box\"", "\"bxo\"", &["s.toml:11:", "did you mean \"box\""]),
        ("dim = 6", "dim = 6\nfile = 'i.npz'", &["s.toml:9:", "`problem.dim`", "generated"]),
        ("[output]", "[data]\ndataset = 'digits'\n[output]", &["s.toml:17:", "`data` is not used"]),
        (
            "[output]",
            "[measure]\ntarget = { grad_phi = 1 }\n[output]",
            &["s.toml:18:", "grad_phi_sq"],
        ),
        (
            "[output]",
            "[measure]\ntarget.test_accuracy = 0.9\n[output]",
            &["s.toml:18:", "not among this run's"],
        ),
        (
            "[output]",
            "[measure]\nbudget.wall_seconds = 1\n[output]",
            &["s.toml:18:", "model_seconds"],
        ),
        (
            "agents = 5\n\n[problem]\nkind = \"quadratic\"\ndim = 6",
            "agents = 1e6\n[problem]\nkind = 'quadratic'\ndim = 1e4",
            &["memory"],
        ),
    ];
    for (old, new, words) in cases {
        let message = refusal(&BASE.replace(old, new));
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
    assert!(
        refusal(&format!("engine = 'threads'\n{}", BASE.replace("= 5", "= 20000")))
            .contains("--engine pool")
    );
}

#[test]
fn a_scenario_as_people_type_it_is_the_clean_one() {
    let sandbox = Sandbox::new();
    let typed = BASE
        .replace("= 40", "= 4e1")
        .replace("dgta", "DGTA")
        .replace("ring", " Ring")
        .replace('\n', "  \r\n");
    sandbox.write("typed.toml", format!("\u{feff}{}", typed.trim_end()));
    assert_eq!(sandbox.ok("check typed.toml", &[]).out, sandbox.ok("check base.toml", &[]).out);
}

#[test]
fn paths_are_relative_to_the_file_or_the_folder_that_they_were_typed_in() {
    let sandbox = Sandbox::new();
    sandbox.write("deep/s.toml", BASE.replace("topology = \"ring\"\nagents = 5", "file = 'g.txt'"));
    sandbox.write("deep/g.txt", "0 1\n1 2\n");
    sandbox.write("g.txt", "0 1\n");
    assert!(sandbox.ok("check deep/s.toml", &[]).out.contains("agents = 3"));
    assert!(sandbox.ok("check deep/s.toml", &["network.file=g.txt"]).out.contains("agents = 2"));
}

#[test]
fn rows_fall_on_the_grid_and_close_in_on_a_target() {
    let rounds = |overrides: &[&str]| {
        let sandbox = Sandbox::new();
        sandbox.ok("run base.toml --out out --engine pool", overrides);
        sandbox.rows("out").iter().map(|row| number(row, "round") as u64).collect::<Vec<_>>()
    };
    assert_eq!(rounds(&["measure.every=15"]), [0, 15, 30, 40]);
    assert_eq!(rounds(&["measure.every=0"]), [0, 40]);
    assert_eq!(rounds(&["rounds=0"]), [0]);
    assert_eq!(rounds(&["rounds=2000"]).len(), 201);
    // A round sends 5·2·2 messages of 48 bytes.
    assert_eq!(rounds(&["measure={ every = 4, budget.bytes = 9000 }"]), [0, 4, 8, 12]);
    let target = ["rounds=1e6", "measure.target.grad_phi_sq=1e-20"];
    let [exact, default] = [rounds(&[target[0], target[1], "measure.every=1"]), rounds(&target)]
        .map(|rounds| *rounds.last().unwrap());
    assert!(exact > 200 && (exact..=exact + exact / 50).contains(&default), "{exact} {default}");
}

#[test]
fn settings_that_would_do_nothing_and_rows_that_may_be_comments_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("check base.toml", &["links.slowdown=3"]).expect(2, &["slow_agents"]);
    sandbox.run("check base.toml", &["links.timeout=1s"]).expect(2, &["loss"]);
    sandbox
        .run("check base.toml", &["links.outages={ cut = [0, 1, 2, 3, 4], from = 1, until = 5 }"])
        .expect(2, &["every agent"]);
    assert!(
        sandbox
            .ok("run base.toml", &["links.outages={ cut = [0], from = 40, until = 50 }"])
            .out
            .contains("before an outage")
    );
    sandbox.write("d.csv", "rank,a,b\nother,1,2\n#1,3,4\nother,5,6\n");
    let robust = [
        "problem={ kind = 'robust', model = 'logistic', gamma = 9 }",
        "data={ file = 'd.csv', label = 'rank' }",
    ];
    sandbox.run("check base.toml", &robust).expect(2, &["d.csv:3", "comment or a record"]);
}
