//! Private optimization, from the accountant up to the folder of a run.

mod accountant;
mod convex;
mod methods;
mod mirror;
mod noise;
mod risks;
mod safety;

use saddlestep::measure::Row;
use saddlestep::run::Plan;
use saddlestep::scenario::Draft;

use crate::support::*;

/// One agent on a small lasso.
const ALONE: &str = r#"engine = "pool"
network = { topology = "complete", agents = 1 }
problem = { kind = "lasso", dim = 16, records = 1200, sparsity = 2 }
algorithm = { kind = "frank-wolfe" }
output = { report = false }
"#;

fn alone(overrides: &[&str]) -> Plan {
    try_plan(&with(Draft::parse(ALONE, "alone.toml".as_ref()).unwrap(), overrides)).unwrap()
}

/// The last row of a whole run, and each agent's x.
fn finish(overrides: &[&str]) -> (Row, Vec<Vec<f64>>) {
    let plan = alone(overrides);
    simulate(&plan, plan.scenario.rounds)
}

/// Writes `contents` into the sandbox, and gives the override that reads it.
fn data(sandbox: &Sandbox, name: &str, contents: &str, keys: &str) -> String {
    sandbox.write(name, contents);
    format!("data={{ file = {:?}, {keys} }}", sandbox.path(name))
}

fn norm(values: &[f64], p: f64) -> f64 {
    let top = values.iter().fold(0.0, |top: f64, value| top.max(value.abs()));
    match p.is_infinite() || top == 0.0 {
        true => top,
        false => top * values.iter().map(|v| (v.abs() / top).powf(p)).sum::<f64>().powf(1.0 / p),
    }
}
