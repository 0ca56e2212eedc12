//! Runs that are stopped, however rudely, and go on to the same bits.

use std::process::{Child, Stdio};
use std::time::Duration;

use saddlestep::measure::Row;
use saddlestep::report::{Folder, Status};
use saddlestep::run::{Watcher, execute};

use crate::support::*;

/// Interrupts at the first stop after this round.
struct After(u64, std::sync::atomic::AtomicBool);

impl Watcher for After {
    fn progress(&self, round: u64, _: &Row) {
        self.1.store(round >= self.0, std::sync::atomic::Ordering::Relaxed);
    }

    fn is_interrupted(&self) -> bool {
        self.1.load(std::sync::atomic::Ordering::Relaxed)
    }
}

#[test]
fn every_method_and_problem_resumes_to_the_same_bits_on_the_other_engine() {
    for case in CASES {
        let sandbox = Sandbox::new();
        let run = |out: &str, engine, after| {
            let mut plan = plan(&[case, &[engine, "measure.every=7"][..]].concat());
            let folder = Folder::claim(&sandbox.path(out), Some("run.json")).unwrap();
            execute(&mut plan, &folder, &After(after, false.into())).unwrap()
        };
        let whole = run("whole", "engine=pool", u64::MAX);
        assert_eq!(run("parts", "engine=threads", 0).status, Status::Interrupted, "{case:?}");
        run("parts", "engine=pool", whole.rounds / 2);
        assert_eq!(run("parts", "engine=threads", u64::MAX).status, whole.status);
        sandbox.assert_same_run("whole", "parts");
    }
}

#[test]
fn more_rounds_keep_the_grid_and_drop_a_last_row_that_is_off_it() {
    let sandbox = Sandbox::new();
    let stochastic = ["algorithm.kind=dsgta", "algorithm.batch=1"];
    sandbox.ok("run base.toml --out parts", &[stochastic[0], stochastic[1], "rounds=401"]);
    sandbox.ok("run base.toml --out parts --resume", &[stochastic[0], stochastic[1], "rounds=700"]);
    sandbox.ok("run parts/scenario.toml --out parts --resume", &["rounds=1000"]);
    sandbox.ok(
        "run base.toml --out whole",
        &[stochastic[0], stochastic[1], "rounds=1000", "measure.every=3"],
    );
    sandbox.assert_same_run("whole", "parts");
    assert_eq!(sandbox.json("parts/summary.json")["latency"]["round"]["count"], 5000);
}

#[test]
fn a_run_that_has_ended_stays_as_it_ended() {
    for (ending, code) in [
        ("measure.target.grad_phi_sq=0.1", 0),
        ("algorithm.eta_x=9", 3),
        ("algorithm.eta_x=tune", 0),
    ] {
        let sandbox = Sandbox::new();
        let run = |rounds| {
            sandbox.run("run base.toml --out out --resume", &[ending, rounds]).expect(code, &[])
        };
        run("rounds=40");
        let before = (sandbox.read("out/metrics.csv"), sandbox.json("out/summary.json"));
        run(if ending.ends_with("tune") { "rounds=40" } else { "rounds=90" });
        assert_eq!((sandbox.read("out/metrics.csv"), sandbox.json("out/summary.json")), before);
    }
}

const LONG: [&str; 5] = [
    "algorithm.kind=dsgta",
    "algorithm.batch=1",
    "rounds=30000",
    "measure.every=11",
    "output.checkpoint_every=2ms",
];

fn spawn(sandbox: &Sandbox, line: &str, overrides: &[&str]) -> Child {
    sandbox.command(line, overrides).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_kill_at_any_moment_loses_and_doubles_no_row() {
    for (sweep, folder) in [(&[][..], "."), (&["sweep.seed=[1, 2, 3]"], "003-3")] {
        let (sandbox, overrides) = (Sandbox::new(), [&LONG[..], sweep].concat());
        sandbox.ok("run base.toml --out whole --engine pool", &overrides);
        for moment in 0..25 {
            let mut child =
                spawn(&sandbox, "run base.toml --out parts --engine pool --resume", &overrides);
            std::thread::sleep(Duration::from_micros(1300 * moment));
            child.kill().unwrap();
            let printed = Printed::from(child.wait_with_output().unwrap());
            assert!(printed.code <= 0, "{printed:?}");
        }
        sandbox.ok("run base.toml --out parts --engine pool --resume", &overrides);
        sandbox.assert_same_run(&format!("whole/{folder}"), &format!("parts/{folder}"));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_saves_the_run_and_a_second_process_is_refused() {
    for signal in ["INT", "TERM"] {
        let (sandbox, endless) = (Sandbox::new(), ["rounds=1e12", "measure.every=1000"]);
        let child = spawn(&sandbox, "run base.toml --out out", &endless);
        sandbox.wait_for("out/metrics.csv");
        let second = sandbox.run("run base.toml --out out --resume", &endless);
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{signal} {0}; kill -{signal} {0}", child.id())])
            .status()
            .unwrap();
        Printed::from(child.wait_with_output().unwrap()).expect(130, &[]);
        second.expect(2, &["another saddlestep process"]);

        let summary = sandbox.json("out/summary.json");
        assert_eq!(summary["status"], "interrupted");
        let further =
            [&*format!("rounds={}", summary["rounds"].as_u64().unwrap() + 50), endless[1]]
                .map(String::from);
        sandbox.ok("run base.toml --out out --resume", &[&further[0], &further[1]]);
        sandbox.ok("run base.toml --out whole --engine pool", &[&further[0], &further[1]]);
        sandbox.assert_same_run("whole", "out");
    }
}

#[test]
fn what_cannot_be_resumed_is_refused_by_name_and_left_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", "1,0\n9,1\n3,0\n4,1\n5,1\n");
    let robust = ["problem={ kind = 'robust', model = 'logistic', gamma = 9 }", "data.file=d.csv"];
    sandbox.ok("run base.toml --out out", &robust);
    let results = || {
        ["metrics.csv", "summary.json", "checkpoint.bin", "final.npz"]
            .map(|name| sandbox.read(&format!("out/{name}")))
    };
    let refused = |more: &[&str], words: &[&str]| {
        let before = results();
        sandbox
            .run("run base.toml --out out --resume", &[&robust[..], &["rounds=60"], more].concat())
            .expect(2, words);
        assert!(results() == before);
    };
    let damaged = |file: &str, damage: fn(&mut Vec<u8>), words: &[&str]| {
        let (whole, mut bytes) = (sandbox.read(file), sandbox.read(file));
        damage(&mut bytes);
        sandbox.write(file, bytes);
        refused(&[], words);
        sandbox.write(file, whole);
    };
    refused(&["algorithm.eta_x=0.06"], &["algorithm.eta_x", "is 0.06, but was 0.05"]);
    refused(&["measure.every=2"], &["measure.every"]);
    refused(&["rounds=39"], &["already at round 40"]);
    damaged("d.csv", |bytes| bytes[0] = b'7', &["d.csv", "changed"]);
    damaged("out/checkpoint.bin", |bytes| bytes[22] = 2, &["checkpoint.bin", "version 2"]);
    damaged(
        "out/checkpoint.bin",
        |bytes| *bytes.iter_mut().nth_back(9).unwrap() ^= 1,
        &["checkpoint.bin", "damaged"],
    );
    damaged("out/checkpoint.bin", |bytes| bytes.truncate(100), &["checkpoint.bin", "damaged"]);
    damaged("out/checkpoint.bin", Vec::clear, &["checkpoint.bin", "damaged"]);
    damaged("out/metrics.csv", |bytes| bytes.truncate(500), &["metrics.csv"]);
    damaged("out/run.json", |bytes| bytes[14] = b'9', &["run.json", "version 9"]);

    // The same records under another name are the same run.
    sandbox.write("moved.csv", sandbox.read("d.csv"));
    sandbox
        .ok("run base.toml --out out --resume", &[robust[0], "data.file=moved.csv", "rounds=60"]);
}

#[test]
fn a_checkpoint_with_a_right_checksum_and_impossible_counts_is_refused() {
    let sandbox = Sandbox::new();
    let case = ["algorithm.kind=dsgta", "algorithm.batch=3"];
    sandbox.ok("run base.toml --out out", &case);
    let saved = sandbox.read("out/checkpoint.bin");
    let (opening, mut rest) = saved[..saved.len() - 4].split_at(26);
    let mut parts = Vec::new();
    while let Some((len, after)) = rest.split_first_chunk() {
        let part;
        (part, rest) = after.split_at(u64::from_le_bytes(*len) as usize);
        parts.push(part.to_vec());
    }
    let resume = |at: usize, part: Vec<u8>| {
        let (mut parts, mut file) = (parts.clone(), opening.to_vec());
        parts[at] = part;
        parts
            .iter()
            .for_each(|it| file.extend([&(it.len() as u64).to_le_bytes(), &it[..]].concat()));
        file.extend(crc32fast::hash(&file).to_le_bytes());
        sandbox.write("out/checkpoint.bin", file);
        sandbox.run("run base.toml --out out --resume", &[case[0], case[1], "rounds=50"])
    };
    let header = |pointer: &str, value: u64| {
        let mut header: serde_json::Value = serde_json::from_slice(&parts[0]).unwrap();
        *header.pointer_mut(pointer).unwrap() = value.into();
        (0, serde_json::to_vec(&header).unwrap())
    };
    for (at, part) in [
        header("/progress/traffic/bytes", u64::MAX),
        header("/progress/wall/secs", u64::MAX),
        header("/progress/clock/rounds", 7),
        header("/progress/clock/stepped/rounds", 99),
        // A histogram that claims 4 GiB of counts, and agent 0's count of gradients.
        (1, [&parts[1][..4], &[0xff; 4], &parts[1][8..]].concat()),
        (5, (u64::MAX / 2).to_le_bytes().into()),
    ] {
        resume(at, part).expect(2, &["checkpoint.bin", "out of range"]);
    }
    resume(0, parts[0].clone()).expect(0, &[]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_clear_error_that_leaves_the_last_checkpoint_whole() {
    let sandbox = Sandbox::new();
    sandbox.ok("run base.toml --out parts", &[]);
    let checkpoint = sandbox.read("parts/checkpoint.bin");
    std::os::unix::fs::symlink("/dev/full", sandbox.path("parts/checkpoint.bin.partial")).unwrap();
    sandbox
        .run("run base.toml --out parts --resume", &["rounds=60"])
        .expect(1, &["checkpoint.bin", "No space left"]);
    assert_eq!(sandbox.read("parts/checkpoint.bin"), checkpoint);
    sandbox.ok("run base.toml --out parts --resume", &["rounds=60"]);
    sandbox.ok("run base.toml --out whole", &["rounds=60"]);
    sandbox.assert_same_run("whole", "parts");
}

/// `tests/fixtures/format-1` was written by version 0.1.0, and must never be written anew.
#[test]
fn a_folder_of_format_1_is_reported_and_resumed() {
    let sandbox = Sandbox::new();
    for file in std::fs::read_dir(fixture("format-1")).unwrap().map(Result::unwrap) {
        sandbox.write(
            &format!("old/{}", file.file_name().display()),
            std::fs::read(file.path()).unwrap(),
        );
    }
    sandbox.ok("report old", &[]);
    sandbox.ok("run old/scenario.toml --out old --resume", &["rounds=20"]);
    sandbox.ok("run old/scenario.toml --out new", &[]);
    let (old, new) = (sandbox.rows("old"), sandbox.rows("new"));
    assert_eq!([old.len(), new.len()], [5, 5]);
    // Another kind of CPU rounds differently.
    for (old, new) in old.iter().zip(&new) {
        old.keys().for_each(|column| assert_near(number(old, column), number(new, column), 1e-6));
    }
}
