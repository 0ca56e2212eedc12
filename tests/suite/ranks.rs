//! The `mpi` engine, under Open MPI's `mpirun`, on shared memory and loopback only.

use std::ffi::OsStr;
use std::process::{Child, Command, Stdio};

use saddlestep::run::{Ranks, Unwatched};
use saddlestep::scenario::Registry;
use saddlestep::study::Study;

use crate::failures::Faulty;
use crate::support::*;

const LAUNCH: &str = "--oversubscribe --bind-to none --timeout 200 --mca pml ob1 --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1";

/// `command` on so many ranks.
fn mpirun(ranks: usize, command: &Command) -> Command {
    let mut mpirun = Command::new("mpirun");
    mpirun.args(LAUNCH.split_whitespace()).args(["-n", &ranks.to_string()]);
    mpirun.arg(command.get_program()).args(command.get_args());
    mpirun.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    // CI runs as root. Looking for graphics cards opens sockets.
    mpirun.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
    mpirun.env("HWLOC_COMPONENTS", "-gl,-opencl").stdin(Stdio::null());
    mpirun
}

fn launch(sandbox: &Sandbox, ranks: usize, out: &str, overrides: &[&str]) -> Command {
    let line = format!("run base.toml --engine mpi --resume --out {out}");
    mpirun(ranks, &sandbox.command(&line, overrides))
}

fn run(sandbox: &Sandbox, ranks: usize, out: &str, overrides: &[&str]) -> Printed {
    launch(sandbox, ranks, out, overrides).output().unwrap().into()
}

#[test]
fn every_method_and_problem_gives_the_bits_of_the_pool_on_one_two_and_three_ranks() {
    for case in CASES {
        let sandbox = Sandbox::new();
        let has_privacy = case.iter().any(|key| key.starts_with("privacy"));
        let more = if has_privacy { "measure.every=7" } else { "output.y=true" };
        let case = [case, &[more][..]].concat();
        sandbox.ok("run base.toml --engine pool --out pool", &case);
        for ranks in 1..=3 {
            let out = ranks.to_string();
            run(&sandbox, ranks, &out, &case).expect(0, &[]);
            sandbox.assert_same_run("pool", &out);
        }
    }
}

#[test]
fn waves_and_leaves_that_ranks_cut_give_the_bits_of_the_pool() {
    for topology in ["ring", "torus", "geometric", "star"] {
        let (sandbox, topology) = (Sandbox::new(), format!("network.topology={topology}"));
        let case = [&topology, "network.agents=2500", "algorithm.eta_x=0.001", "measure.every=37"];
        sandbox.ok("run base.toml --engine pool --out pool", &case);
        run(&sandbox, 3, "mpi", &case).expect(0, &[]);
        sandbox.assert_same_run("pool", "mpi");
    }
}

#[test]
fn a_rank_sends_each_neighboring_rank_one_message_of_the_rows_that_it_reads() {
    // Of a ring of 12, two ranks each read two rows of the other; of three, one row of each.
    for (ranks, messages, rows) in [(1, 0, 0), (2, 2, 4), (3, 6, 6)] {
        let sandbox = Sandbox::new();
        let case = ["network.agents=12", "problem.dual_dim=3", "measure.every=0"];
        let printed = run(&sandbox, ranks, "out", &case).expect(0, &[]);
        assert_eq!(printed.out.matches("Results are in").count(), 1);
        let (summary, exchanges) = (sandbox.json("out/summary.json"), 40 * 2);
        assert_eq!(summary["between_ranks"]["messages"], exchanges * messages);
        assert_eq!(summary["between_ranks"]["bytes"], exchanges * rows * 64);
        assert_eq!((&summary["engine"], &summary["threads"]), (&"mpi".into(), &ranks.into()));
        let timed = summary["latency"]["round"]["count"].as_u64().unwrap() as usize;
        // Each rank times each wave, and the 40 rounds are cut at 32 and into waves of at most 16.
        assert!(timed >= 3 * ranks && timed.is_multiple_of(ranks), "{timed}");
    }
}

#[test]
fn a_run_resumes_on_other_ranks_and_other_engines() {
    let sandbox = Sandbox::new();
    let until = |rounds| {
        let robust = "problem={ kind = 'robust', model = 'softmax', gamma = 20 }";
        let method = "algorithm={ kind = 'dsgta', eta_x = 0.1, batch = 3 }";
        [robust, "data.dataset=digits", method, "measure.every=5", "output.report=true", rounds]
    };
    run(&sandbox, 3, "parts", &until("rounds=7")).expect(0, &[]);
    run(&sandbox, 2, "parts", &until("rounds=16")).expect(0, &[]);
    sandbox.ok("run base.toml --engine threads --resume --out parts", &until("rounds=23"));
    run(&sandbox, 3, "parts", &until("rounds=40")).expect(0, &[]);
    sandbox.ok("run base.toml --engine pool --out whole", &until("rounds=40"));
    sandbox.assert_same_run("whole", "parts");
    assert_eq!(sandbox.read("whole/picture.json"), sandbox.read("parts/picture.json"));
}

#[test]
fn a_sweep_with_tuning_runs_on_the_ranks() {
    let (sandbox, case) = (Sandbox::new(), ["sweep.seed=[1, 2]", "algorithm.eta_x=tune"]);
    sandbox.ok("run base.toml --engine pool --out pool", &case);
    run(&sandbox, 2, "mpi", &case).expect(0, &[]);
    for folder in ["001-1", "002-2"] {
        sandbox.assert_same_run(&format!("pool/{folder}"), &format!("mpi/{folder}"));
    }
}

#[test]
fn bad_input_is_refused_once() {
    let sandbox = Sandbox::new();
    let printed =
        run(&sandbox, 3, "out", &["network.agents=2"]).expect(2, &["each of its 3 ranks"]);
    assert_eq!(printed.err.matches("error: ").count(), 1);
    let printed = run(&sandbox, 3, "out", &["rounds"]).expect(2, &["KEY=VALUE"]);
    assert_eq!(printed.err.matches("error: ").count(), 1);
}

#[test]
fn check_sizes_a_job_by_its_ranks_without_starting_one() {
    // An agent takes 8·(1000·1008/2 + 1000²) bytes, or 12 MB, and all take 12 TB.
    let (sandbox, case) =
        (Sandbox::new(), ["network.agents=1e6", "problem={ kind = 'quadratic', dim = 1000 }"]);
    sandbox.run("check base.toml --ranks 2", &case).expect(2, &["memory"]);
    let small = ["network.agents=2000", "problem={ kind = 'quadratic', dim = 100 }"];
    // Here it takes 8·(100·108/2 + 100²) bytes and its vectors, or 131 kB.
    let out = sandbox.ok("check base.toml --ranks 20", &small).out;
    assert!(out.contains("memory: about 13.") && out.contains(" MB on rank 0"), "{out}");
}

#[test]
fn a_rank_with_another_copy_of_a_file_is_refused() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    first.write("d.csv", "1,0\n9,1\n3,0\n4,1\n5,1\n");
    second.write("d.csv", "1,0\n9,1\n3,0\n4,1\n6,1\n");
    // Each rank finds this path in its own working folder.
    let case = [
        "problem={ kind = 'robust', model = 'logistic', gamma = 9 }",
        "data.file=/proc/self/cwd/d.csv",
    ];
    let mut command = launch(&first, 1, "out", &case);
    let other = second.command("run base.toml --engine mpi", &[]);
    command.args([":", "-n", "1", "--wdir"]).arg(second.path(""));
    command.arg(other.get_program()).args(other.get_args());
    run(&first, 1, "out", &case).expect(0, &[]);
    let results = || ["summary.json", "final.npz"].map(|name| first.read(&format!("out/{name}")));
    let before = results();
    Printed::from(command.output().unwrap()).expect(1, &["rank 1 could not start", "data.file"]);
    assert!(results() == before, "a resume that cannot start leaves the results");
}

/// The processes that `mpirun` has started, in the order of their ranks.
fn processes(mpirun: &Child) -> Vec<String> {
    let path = format!("/proc/{0}/task/{0}/children", mpirun.id());
    std::fs::read_to_string(path).unwrap().split_whitespace().map(String::from).collect()
}

#[test]
fn a_rank_that_is_killed_or_stopped_ends_the_job_and_the_run_resumes() {
    for (signal, rank, words) in
        [("-KILL", 1, "signal 9"), ("-KILL", 0, "signal 9"), ("-TERM", 1, "")]
    {
        let sandbox = Sandbox::new();
        let endless = ["measure.every=500", "output.checkpoint_every=5ms", "rounds=1e12"];
        let mut command = launch(&sandbox, 2, "parts", &endless);
        let job = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        sandbox.wait_for("parts/checkpoint.bin");
        Command::new("kill").args([signal, &processes(&job)[rank]]).status().unwrap();
        let printed = Printed::from(job.wait_with_output().unwrap());
        let said = printed.out + &printed.err;
        assert!(printed.code > 0 && said.contains(words), "{said}");
        assert_eq!(signal == "-TERM", said.contains("Interrupted after"), "{said}");

        let rows =
            std::fs::read_to_string(sandbox.path("parts/metrics.csv")).unwrap().lines().count();
        let rounds = format!("rounds={}", 500 * (rows + 1));
        run(&sandbox, 2, "parts", &[endless[0], &rounds]).expect(0, &[]);
        sandbox.ok("run base.toml --engine pool --out whole", &[endless[0], &rounds]);
        sandbox.assert_same_run("whole", "parts");
    }
}

/// The test starts itself under `mpirun`, and there it is a program with a problem of its own.
#[test]
fn a_panic_on_any_rank_ends_the_job_with_the_agents_number() {
    if let Ok(keys) = std::env::var("RANK_OVERRIDES") {
        let registry = Registry::default().problem::<Faulty>();
        let Some(_ranks) = Ranks::join(&registry).unwrap() else { return };
        let study = Study::new(&draft(&Vec::from_iter(keys.split(';'))), &registry).unwrap();
        let folder = study.claim(Some("out".as_ref()), false).unwrap();
        let runs = study.execute(&folder, |_| Unwatched).unwrap();
        return eprintln!("ended: {}", runs[0].summary.reason.as_ref().unwrap());
    }
    // Agent 3 is rank 1's among 5 agents, and rank 0's among 40.
    for (agents, at, code, lead) in [
        (5, 25, 1, "error: on rank 1, "),
        (40, 25, 1, "error: on rank 0, "),
        (5, 0, 0, "ended: rank 1 could not start: "),
        (5, 1000, 0, "ended: "),
    ] {
        let (sandbox, mut own) = (Sandbox::new(), Command::new(std::env::current_exe().unwrap()));
        let name = std::thread::current().name().map(String::from).unwrap();
        own.args([OsStr::new("--exact"), name.as_ref(), "--nocapture".as_ref()]);
        let keys = format!("engine=mpi;network.agents={agents};problem=faulty;problem.at={at}");
        let output =
            mpirun(2, own.current_dir(sandbox.path(""))).env("RANK_OVERRIDES", keys).output();
        Printed::from(output.unwrap())
            .expect(code, &[&format!("{lead}agent 3 panicked: the fuse blew")]);
    }
}
