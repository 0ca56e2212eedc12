//! What the benchmarks of rounds and of whole runs share.

use saddlestep::scenario::Draft;

/// The shipped `quadratic` on `pool`, without its target, and with these overrides.
pub fn draft(overrides: &[&str]) -> Draft {
    let mut draft = Draft::open("quadratic".as_ref()).unwrap();
    let all = ["engine=pool", "measure={}", "algorithm.eta_x=1e-4"].iter().chain(overrides);
    all.for_each(|assignment| draft.set(assignment).unwrap());
    draft
}

/// The overrides for a quadratic problem of this size.
pub fn sized(topology: &str, agents: usize, dim: usize) -> [String; 2] {
    [
        format!("network={{ topology = '{topology}', agents = {agents} }}"),
        format!("problem={{ kind = 'quadratic', dim = {dim} }}"),
    ]
}
