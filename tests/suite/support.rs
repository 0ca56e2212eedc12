//! What the tests share: the table of methods and problems, and ways to run them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use saddlestep::input::InputError;
use saddlestep::measure::Row;
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::{Draft, Registry};

/// A small scenario that overrides turn into any other.
pub const BASE: &str = r#"rounds = 40

[network]
topology = "ring"
agents = 5

[problem]
kind = "quadratic"
dim = 6
dual_dim = [3, 9, 0]
dual_set = ["ball", "box", "simplex", "none"]

[algorithm]
kind = "dgta"
eta_x = 0.05

[output]
report = false
"#;

pub const LASSO: &str = "problem={ kind = 'lasso', dim = 20, records = 500, sparsity = 2 }";
pub const DIGITS: &str = "data={ dataset = 'digits', test_fraction = 0.9 }";
pub const TWO_LABELS: &str = concat!(
    "data={ file = '",
    env!("CARGO_MANIFEST_DIR"),
    "/tests/fixtures/two-labels.csv', test_fraction = 0.25, partition = 'by-label' }"
);

/// Overrides of [`BASE`] that between them run every method and every problem. Each is tested for
/// the same bits on every engine, and across a resume.
pub const CASES: &[&[&str]] = &[
    &[],
    &["algorithm.kind=dsgta", "algorithm.batch=3"],
    &["algorithm.kind=dgda"],
    &["algorithm.kind=dgda", "algorithm.batch=2", "network.topology=star"],
    &["problem={ kind = 'robust', model = 'softmax', gamma = 20 }", DIGITS],
    &[
        "problem={ kind = 'robust', model = 'softmax', gamma = 5, dual_set = 'ball', radius = 0.01 }",
        DIGITS,
        "algorithm={ kind = 'dsgta', eta_x = 0.1, batch = 7 }",
    ],
    &["algorithm.kind=gt-da"],
    &["algorithm.kind=gt-da", "algorithm.schedule=inverse-sqrt"],
    &["algorithm.kind=dgda", "algorithm.local_steps=3", "algorithm.batch=2"],
    &["algorithm.kind=extra", "algorithm.schedule={ kind = 'inverse', scale = 9 }"],
    &["algorithm.kind=nids", "algorithm.batch=2"],
    &[
        "algorithm.kind=gt-eg",
        "algorithm.schedule_y={ kind = 'piecewise', after = [5, 30], factors = [0.5, 0.1] }",
    ],
    &[
        "problem={ kind = 'robust', model = 'softmax', gamma = 5, regularizer = { kind = 'nonconvex', lambda = 0.1 } }",
        DIGITS,
        "algorithm={ kind = 'gt-ogda', eta_x = 0.1, batch = 4 }",
    ],
    &["problem={ kind = 'quadratic', shared_y = true }", "algorithm.kind=dm-hsgd"],
    &["problem=auc", TWO_LABELS, "algorithm.kind=dm-hsgd", "algorithm.batch=3"],
    &["algorithm.kind=gda", "algorithm.batch=2", "links.loss=0.1"],
    &["algorithm.kind=push-pull", "network.topology=directed-exponential", "links.failure=0.2"],
    &["network.topology=one-peer-exponential", "sync=neighbors", "links.jitter=1ms"],
    &["network.topology=random-matching", "links.outages={ agents = 1, from = 3, until = 30 }"],
    &["algorithm.kind=nids", "network.compression={ kind = 'quantize', bits = 5 }"],
    &["network.compression={ kind = 'top-k', fraction = 0.5 }", "links.loss=0.2"],
    &[
        "network.gossip_steps=3",
        "links={ per_sample = '1ms', slow_rounds = 0.1 }",
        "sync=neighbors",
    ],
    &[
        "problem={ kind = 'robust', model = 'mlp', hidden = 3, gamma = 5, measure_records = 9, measure_test_records = 9 }",
        DIGITS,
        "algorithm={ kind = 'dsgta', eta_x = 0.1, batch = 2 }",
        "privacy={ epsilon = 4, clip = 1, reproducible = true }",
        "network.compression={ kind = 'top-k', fraction = 0.5 }",
        "links.per_sample=1ms",
    ],
    &["algorithm.eta_x=theory", "theory.columns=true"],
    &[
        "problem={ kind = 'robust', model = 'mlp', hidden = 9, gamma = 5, measure_records = 20, measure_test_records = 30, attack = 0.1, attack_steps = 2 }",
        DIGITS,
    ],
    &[
        "problem={ kind = 'robust', model = 'cnn', filters = [3, 5], sizes = 3, gamma = 5, measure_records = 10, measure_test_records = 30 }",
        DIGITS,
        "algorithm={ kind = 'dsgta', eta_x = 0.1, batch = 3 }",
    ],
    &[
        "problem={ kind = 'gan', dim = 3, visible = [2, 1], generator = 5, discriminator = [4, 0, 7], records = 9, noise_samples = 8 }",
        "algorithm={ kind = 'dsgta', eta_x = 0.02, batch = 3 }",
    ],
    &[LASSO, "algorithm={ kind = 'frank-wolfe', steps = 20 }", "privacy.epsilon=1"],
    &[
        LASSO,
        "algorithm={ kind = 'frank-wolfe', estimator = 'tree', phases = 5 }",
        "rounds=62",
        "privacy.epsilon=1",
    ],
    &[
        "problem={ kind = 'linear', dim = 70, records = 78, gamma = 0.5 }",
        "algorithm={ kind = 'frank-wolfe', estimator = 'recursive', sharing = 'neighbors' }",
        "privacy.epsilon=1",
    ],
    &[
        "problem={ kind = 'median', dim = 9, records = 1000, gamma = 0.5 }",
        "algorithm={ kind = 'mirror-descent', max_steps = 40 }",
        "privacy.epsilon=1",
    ],
    &[
        "problem={ kind = 'erm', loss = 'absolute', norm = 2, lipschitz = 4 }",
        "data={ dataset = 'digits', test_fraction = 0.8 }",
        "algorithm={ kind = 'localization', max_steps = 16 }",
        "network.topology=complete",
        "rounds=42",
        "privacy={ epsilon = 8, reproducible = true }",
    ],
    &[
        "problem={ kind = 'robust', model = 'softmax', gamma = 20 }",
        DIGITS,
        "algorithm={ kind = 'dsgta', eta_x = 0.1, batch = 2 }",
        "privacy={ epsilon = 4, clip = 1, reproducible = true }",
    ],
];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn with(mut draft: Draft, overrides: &[&str]) -> Draft {
    overrides.iter().for_each(|assignment| draft.set(assignment).unwrap());
    draft
}

pub fn draft(overrides: &[&str]) -> Draft {
    with(Draft::parse(BASE, "base.toml".as_ref()).unwrap(), overrides)
}

pub fn try_plan(draft: &Draft) -> Result<Plan, InputError> {
    Plan::new(draft.resolve(&Registry::default())?)
}

pub fn plan(overrides: &[&str]) -> Plan {
    try_plan(&draft(overrides)).unwrap()
}

/// The row after `rounds`, and each agent's x.
pub fn simulate(plan: &Plan, rounds: u64) -> (Row, Vec<Vec<f64>>) {
    let mut simulation = Simulation::start(plan).unwrap();
    simulation.advance(rounds).unwrap();
    (simulation.measure().unwrap().row, xs(&mut simulation))
}

pub fn xs(simulation: &mut Simulation<'_>) -> Vec<Vec<f64>> {
    simulation.agents().unwrap().iter().map(|agent| agent.x.values().collect()).collect()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found:e}, expected {expected:e}");
}

pub type Record = HashMap<String, String>;

pub fn read_csv(path: impl AsRef<Path>) -> Vec<Record> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

pub fn number(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap()
}

/// A working folder for the binary, with [`BASE`] in `base.toml`.
pub struct Sandbox(tempfile::TempDir);

/// What a command printed, and its exit status.
#[derive(Debug)]
pub struct Printed {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Printed {
    fn from(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap_or(-1), out, err }
    }
}

impl Printed {
    /// Asserts the exit status, and that standard error has each of `words`.
    #[track_caller]
    pub fn expect(self, code: i32, words: &[&str]) -> Self {
        assert!(self.code == code && words.iter().all(|word| self.err.contains(word)), "{self:#?}");
        self
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("base.toml", BASE);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn wait_for(&self, name: &str) {
        let deadline = Instant::now() + Duration::from_secs(200);
        while !self.path(name).exists() {
            assert!(Instant::now() < deadline, "{name} was never written");
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The binary with the words of `line`, and a `--set` for each override.
    pub fn command(&self, line: &str, overrides: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_saddlestep"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command.args(overrides.iter().flat_map(|assignment| ["--set", assignment]));
        command
    }

    pub fn run(&self, line: &str, overrides: &[&str]) -> Printed {
        self.command(line, overrides).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, line: &str, overrides: &[&str]) -> Printed {
        self.run(line, overrides).expect(0, &[])
    }

    /// A run's rows, without the one column that is measured time.
    pub fn rows(&self, folder: &str) -> Vec<Record> {
        let mut rows = read_csv(self.path(folder).join("metrics.csv"));
        rows.iter_mut().for_each(|row| drop(row.remove("wall_seconds")));
        rows
    }

    #[track_caller]
    pub fn assert_same_run(&self, first: &str, second: &str) {
        assert_eq!(self.rows(first), self.rows(second));
        assert!(
            self.read(&format!("{first}/final.npz")) == self.read(&format!("{second}/final.npz"))
        );
    }
}
