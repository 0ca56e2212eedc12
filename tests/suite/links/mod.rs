//! Modelled time, faults, changing and directed graphs, and cheaper mixing.

mod clock;
mod combinations;
mod directed;
mod faults;
mod latencies;
mod mixing;

use saddlestep::algorithm::{Agent, Batching, Local, Method, Setup, State};
use saddlestep::input::{InputError, Keys};
use saddlestep::math::Vector;
use saddlestep::network::{Inbox, Outbox, Schedule};
use saddlestep::run::Plan;
use saddlestep::scenario::Registry;

use crate::support::*;

type Matrix = Vec<Vec<f64>>;

/// A user's method that only mixes. Agent i starts from the i-th unit vector, so that the agents'
/// x are the rows of the product of all mixing matrices so far.
#[derive(Clone)]
struct Averaging;

struct Averager(Local, Vector);

impl Method for Averaging {
    const NAME: &str = "averaging";
    const ABOUT: &str = "";
    const BATCH: Batching = Batching::Never;
    type Agent = Averager;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(1))
    }

    fn agent(&self, number: usize, mut local: Local) -> Averager {
        let mut x = local.start().0.zeros_like();
        x.entries_mut()[number] = 1.0;
        Averager(local, x)
    }
}

impl Agent for Averager {
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        outbox.send([(1.0, &self.1)]);
    }

    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        inbox.mix_into(&mut self.1);
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.0, &mut self.1, [])
    }
}

fn averaging(agents: usize, overrides: &[&str]) -> Plan {
    let size = [format!("network.agents={agents}"), format!("problem.dim={agents}")];
    let own = ["algorithm.kind=averaging", "engine=pool", &size[0], &size[1]];
    let draft = draft(&[&own, overrides].concat());
    Plan::new(draft.resolve(&Registry::default().method::<Averaging>()).unwrap()).unwrap()
}

fn matrix(size: usize, entry: impl Fn(usize, usize) -> f64) -> Matrix {
    (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect()
}

fn identity(size: usize) -> Matrix {
    matrix(size, |i, j| f64::from(i == j))
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    matrix(a.len(), |i, j| (0..a.len()).map(|k| a[i][k] * b[k][j]).sum())
}

#[track_caller]
fn assert_same(found: &Matrix, expected: &Matrix, tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.concat().into_iter().zip(expected.concat()) {
        assert_near(found, expected, tolerance);
    }
}

#[track_caller]
fn assert_refused(overrides: &[&str], cause: &str) {
    let message = try_plan(&draft(overrides)).err().map(|it| it.to_string()).unwrap_or_default();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

/// `grad_phi_sq + consensus_error` after `rounds`.
fn error_after(rounds: u64, overrides: &[&str]) -> f64 {
    let row = simulate(&plan(&[&["engine=pool"], overrides].concat()), rounds).0;
    row.get("grad_phi_sq").unwrap() + row.get("consensus_error").unwrap()
}

fn seconds_after(rounds: u64, overrides: &[&str]) -> f64 {
    let plan = plan(&[&["engine=pool"], overrides].concat());
    simulate(&plan, rounds).0.get("model_seconds").unwrap()
}

/// A file of the sandbox as a TOML string.
fn saved(sandbox: &Sandbox, name: &str, text: &str) -> String {
    sandbox.write(name, text);
    format!("'{}'", sandbox.path(name).display())
}
