//! What a guarantee refuses, what it releases, and how it resumes.

use std::sync::atomic::{AtomicBool, Ordering};

use saddlestep::report::{Folder, Status};
use saddlestep::run::{Watcher, execute};

use super::*;

const SECRET: &str = r#"rounds = 30
network = { topology = "ring", agents = 3 }
problem = { kind = "robust", model = "logistic", gamma = 9 }
data = { file = "a.svm", features = 3, classes = [0, 1] }
algorithm = { kind = "dsgta", batch = 4, eta_x = 0.1 }
privacy = { epsilon = 2, clip = 1 }
"#;
const SIMULATED: &str = "privacy.reproducible=true";

fn records() -> String {
    (0..60).map(|at| format!("{} {}:0.{at}\n", at % 2, 1 + at % 3)).collect()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", SECRET);
    sandbox.write("a.svm", records());
    sandbox
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(sandbox.path(folder)).unwrap().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_guarantee_refuses_what_would_leak_and_simulated_privacy_allows_it() {
    let sandbox = sandbox();
    sandbox.write("zero.svm", records().replace(" 3:0.59", " 0:1").replace(" 3:", " 2:"));
    sandbox.write("counts.csv", format!("0,1,2,3,4\n{}", "1,1,1,1,0\n5,5,5,5,4\n".repeat(9)));
    for (key, named) in [
        ("data.partition=by-label", "data.partition"),
        ("data.partition={ kind = 'dirichlet', alpha = 1 }", "data.partition"),
        ("data.scale=standard", "data.scale"),
        ("data.scale=min-max", "data.scale"),
        ("data.scale=max-abs", "data.scale"),
        ("data={ file = 'a.svm', features = 3 }", "data.classes"),
        ("data={ file = 'a.svm', classes = [0, 1] }", "data.features"),
        ("data.file=zero.svm", "data.first_index"),
        ("data={ file = 'counts.csv', classes = [0, 4] }", "data.header"),
        ("measure.target.objective=0.1", "measure.target"),
        ("measure.budget.samples=100", "measure.budget"),
        ("algorithm.eta_x=tune", "algorithm.eta_x"),
        ("algorithm.eta_y=tune", "algorithm.eta_y"),
    ] {
        sandbox.run("check s.toml", &[key]).expect(2, &[named]);
        sandbox.ok("check s.toml", &[key, SIMULATED]);
    }
    sandbox.run("check s.toml", &["algorithm.eta_x=theory"]).expect(2, &["from the records"]);
}

#[test]
fn privacy_is_refused_wherever_it_could_not_be_kept() {
    let sandbox = sandbox();
    sandbox.write("alone.toml", format!("{ALONE}privacy.epsilon = 1"));
    let erm = |keys: &str| format!("problem={{ kind = 'erm', loss = 'logistic'{keys} }}");
    let file = "data={ file = 'a.svm', features = 3, classes = [0, 1] }";
    let (bare, half) = (erm(""), erm(", lipschitz = 1"));
    let cases: &[(&str, &[&str], &str)] = &[
        ("s", &["algorithm.kind=dgda"], "no private form"),
        ("s", &["algorithm={ kind = 'dgta', eta_x = 1 }"], "no private form"),
        (
            "s",
            &["algorithm={ kind = 'gt-da', eta_x = 1 }", "privacy.epsilon=inf"],
            "no private form",
        ),
        ("s", &["privacy={ epsilon = 1 }"], "privacy.clip"),
        ("s", &["privacy={}"], "privacy.epsilon"),
        ("s", &["privacy.delta=0"], "privacy.delta"),
        ("s", &["privacy.delta=1e-11"], "privacy.delta"),
        ("s", &["output.y=true", SIMULATED], "output.y"),
        ("s", &["theory.columns=true"], "clipped"),
        ("s", &["data.features=2"], "too high"),
        ("s", &["data.classes=[0, 2]"], "not among the classes"),
        ("s", &[&erm(", radius = 2")], "does not keep x in a ball"),
        (
            "base",
            &["algorithm.kind=dsgta", "algorithm.batch=1", "privacy={ epsilon = 1, clip = 1 }"],
            "records",
        ),
        ("alone", &[&bare, file], "problem.lipschitz"),
        ("alone", &[&half, file], "problem.smoothness"),
        ("alone", &["problem.norm=2"], "problem.norm"),
        ("alone", &["privacy.clip=1"], "privacy.clip"),
        ("alone", &["rounds=1e6"], "planned by this method"),
        ("alone", &["algorithm.kind=mirror-descent", "privacy.delta=0"], "privacy.delta"),
        ("alone", &["algorithm.estimator=recursive", "privacy.delta=0"], "privacy.delta"),
        ("alone", &["algorithm.estimator=tree", "algorithm.phases=12"], "algorithm.phases"),
        ("alone", &["algorithm.kind=localization", "problem.records=31"], "32 records"),
    ];
    for (scenario, keys, words) in cases {
        sandbox.run(&format!("check {scenario}.toml"), keys).expect(2, &[words]);
    }
}

#[test]
fn a_guarantee_draws_new_keys_and_releases_only_x_and_public_settings() {
    let sandbox = sandbox();
    let x = |folder: &str| sandbox.read(&format!("{folder}/release/final.npz"));
    sandbox.ok("run s.toml --out a", &[]);
    sandbox.ok("run s.toml --out b", &[]);
    let first = x("a");
    assert!(first != x("b") && first == sandbox.read("a/final.npz"));
    assert_eq!(names(&sandbox, "a/release"), ["final.npz", "privacy.json"]);
    assert!(
        !sandbox.path("a/checkpoint.bin").exists() && sandbox.path("a/NOT_PRIVATE.txt").exists()
    );
    let (statement, summary) =
        (sandbox.json("a/release/privacy.json"), sandbox.json("a/summary.json"));
    assert!(
        statement == summary["privacy"]
            && statement["guarantee"] == true
            && statement["steps"] == 31
    );
    assert!(
        summary["not_private"].is_string() && sandbox.json("a/run.json")["not_private"].is_string()
    );
    assert!(String::from_utf8(sandbox.read("a/report.html")).unwrap().contains("NOT PRIVATE"));

    sandbox.ok("run s.toml --out a --resume", &[]);
    sandbox.run("run s.toml --out a --resume", &["rounds=31"]).expect(2, &["rounds"]);
    std::fs::remove_file(sandbox.path("a/summary.json")).unwrap();
    sandbox.run("run s.toml --out a --resume", &[]).expect(2, &["keys"]);
    assert!(first == x("a"));

    // A wild record changes neither the statement nor whether the run ends.
    sandbox.write("a.svm", records().replace("1 3:0.59", "0 1:1e300"));
    sandbox.ok("run s.toml --out c", &[]);
    assert_eq!(sandbox.json("c/release/privacy.json"), statement);
}

#[test]
fn simulated_privacy_repeats_and_says_what_it_is() {
    let (sandbox, keys) = (sandbox(), [SIMULATED, "privacy.delta=0.1"]);
    sandbox.run("run s.toml --out a", &keys).expect(0, &["simulated privacy", "not below 1/20"]);
    sandbox.ok("run a/scenario.toml --out b", &[]);
    sandbox.assert_same_run("a", "b");
    assert_eq!(sandbox.json("a/release/privacy.json")["guarantee"], false);
    sandbox.run("run a/scenario.toml --out a --resume", &["rounds=60"]).expect(2, &["rounds"]);
}

#[test]
fn a_private_run_draws_no_picture_of_its_records() {
    let sandbox = sandbox();
    let digits = ["data={ dataset = 'digits', test_fraction = 0.9 }", "problem.model=softmax"];
    for (folder, epsilon, is_drawn) in
        [("a", "privacy.epsilon=inf", true), ("b", "privacy.epsilon=1", false)]
    {
        sandbox.ok(&format!("run s.toml --out {folder}"), &[digits[0], digits[1], epsilon]);
        assert_eq!(sandbox.path(folder).join(saddlestep::report::PICTURE).exists(), is_drawn);
    }
}

/// Interrupts a run soon after a round.
struct After(u64, AtomicBool);

impl Watcher for After {
    fn progress(&self, round: u64, _: &Row) {
        self.1.store(round >= self.0, Ordering::Relaxed);
    }

    fn is_interrupted(&self) -> bool {
        self.1.load(Ordering::Relaxed)
    }
}

#[test]
fn a_guarantee_resumes_only_to_the_same_bits() {
    let sandbox = sandbox();
    let run = |out: &str, keys: &[&str], after| {
        let mut plan =
            try_plan(&with(Draft::open(&sandbox.path("s.toml")).unwrap(), keys)).unwrap();
        let folder = Folder::claim(&sandbox.path(out), Some("run.json")).unwrap();
        let summary = execute(&mut plan, &folder, &After(after, false.into()));
        summary.map(|summary| summary.status).map_err(|error| error.to_string())
    };
    let refusal = |out, keys| run(out, keys, u64::MAX).unwrap_err();
    assert_eq!(run("a", &[], 5), Ok(Status::Interrupted));
    assert!(!sandbox.path("a/release").exists());
    #[cfg(unix)]
    {
        let permissions =
            std::fs::metadata(sandbox.path("a/checkpoint.bin")).unwrap().permissions();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    }
    for name in names(&sandbox, "a") {
        for copy in ["b", "c"] {
            sandbox.write(&format!("{copy}/{name}"), sandbox.read(&format!("a/{name}")));
        }
    }
    assert!(refusal("a", &["rounds=40"]).contains("rounds"));
    assert!(refusal("a", &["privacy.epsilon=3"]).contains("privacy.epsilon"));
    assert!(refusal("a", &[SIMULATED]).contains("privacy.reproducible"));
    // The binary is another build than this test.
    sandbox.run("run s.toml --out a --resume", &[]).expect(2, &["another build"]);
    sandbox.write("a.svm", records().replace("0.59", "0.58"));
    assert!(refusal("a", &[]).contains("has changed"));
    sandbox.write("a.svm", records());

    let mut manifest = sandbox.json("c/run.json");
    manifest["settings"]["cpu"] = "another".into();
    sandbox.write("c/run.json", manifest.to_string());
    assert!(refusal("c", &[]).contains("another cpu"));
    sandbox.write("c/run.json", sandbox.read("a/run.json"));
    std::fs::remove_file(sandbox.path("c/checkpoint.bin")).unwrap();
    assert!(refusal("c", &[]).contains("keys"));

    assert_eq!(run("a", &["engine=pool"], 17), Ok(Status::Interrupted));
    assert_eq!(
        [run("a", &[], u64::MAX), run("b", &[], u64::MAX)],
        [Ok(Status::Finished), Ok(Status::Finished)]
    );
    sandbox.assert_same_run("a", "b");
    assert!(sandbox.read("a/release/final.npz") == sandbox.read("b/release/final.npz"));
}

#[test]
fn no_valid_record_changes_how_a_secret_table_is_read() {
    let rate = |first: &str, delimiter: &str| {
        let sandbox = Sandbox::new();
        let rest = (1..40).map(|row| format!("bob|eve|{}|{}\n", row % 7, row % 2));
        sandbox.write(
            "d.csv",
            [format!("{first}\n")]
                .into_iter()
                .chain(rest)
                .collect::<String>()
                .replace('|', delimiter),
        );
        let overrides = [
            "problem={ kind = 'erm', loss = 'logistic' }",
            "data={ file = 'd.csv', ignore = [1, 2], classes = [0, 1] }",
            "algorithm={ kind = 'dsgta', batch = 4, eta_x = 0.1 }",
            "privacy={ epsilon = 1, clip = 1 }",
            "network.agents=1",
        ];
        let code = sandbox.run("run base.toml --out out", &overrides).code;
        (code == 0).then(|| sandbox.json("out/release/privacy.json")["rate"].as_f64().unwrap())
    };
    for (first, delimiter) in [("ann|al|3|1", ","), ("#ann|al|3|1", ","), ("%|1,5|3.5|1", "\t")] {
        assert_eq!(rate(first, delimiter), Some(4.0 / 40.0), "{first}");
    }
    assert_eq!([rate("ann|||", ","), rate("|||", ",")], [None, None]);
}

#[test]
fn a_run_without_a_budget_takes_more_rounds_and_counts_as_a_plain_one() {
    let sandbox = Sandbox::new();
    let plain = [
        "problem={ kind = 'robust', model = 'softmax', gamma = 20 }",
        DIGITS,
        "algorithm.kind=dsgta",
        "algorithm.batch=4",
    ];
    for rounds in ["rounds=3", "rounds=6"] {
        sandbox.ok(
            "run base.toml --out out --resume",
            &[&plain[..], &["privacy.epsilon=inf", rounds]].concat(),
        );
    }
    assert_eq!(sandbox.json("out/summary.json")["final"]["gradients"], 12);
}
