//! What the private methods plan from: public sizes and constants, and never a record.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rand::seq::SliceRandom;

use super::Setup;
use crate::input::InputError;
use crate::math::Ball;
use crate::math::random::stream;
use crate::privacy::{Budget, Keying, Privacy};
use crate::problem::convex::Bound;

/// A convex problem on a network, as far as it is public.
#[derive(Debug, Clone)]
pub(super) struct Brief {
    pub dim: usize,
    pub ball: Ball,
    pub lipschitz: f64,
    pub smoothness: Option<Bound>,
    /// The records of each agent.
    pub records: Vec<usize>,
    pub privacy: Privacy,
    pub seed: u64,
}

impl Brief {
    pub fn new(setup: &Setup<'_>) -> Result<Self, InputError> {
        let (Some(convex), Some(records)) = (setup.problem.convex(), setup.records()) else {
            let reason = "needs a convex problem: \"linear\", \"lasso\", \"median\" or \"erm\" with no regularizer";
            return Err(InputError::key("algorithm.kind", reason));
        };
        let plain = Privacy { budget: None, clip: None, keying: Keying::Seed(setup.seed) };
        let privacy = setup.privacy.unwrap_or(plain);
        Ok(Self {
            dim: setup.problem.dim(),
            ball: convex.ball,
            lipschitz: usable(convex.lipschitz, "problem.lipschitz", privacy.budget)?,
            smoothness: convex.smoothness,
            records,
            privacy,
            seed: setup.seed,
        })
    }

    /// The fewest records that an agent holds. Whatever agents share is planned from it.
    pub fn fewest(&self) -> usize {
        self.records.iter().copied().min().unwrap_or(0)
    }

    /// An agent's records in an order that looks at none of them.
    pub fn shuffled(&self, agent: usize) -> Vec<u32> {
        let mut order: Vec<_> = (0..self.records[agent] as u32).collect();
        order.shuffle(&mut stream(self.seed, "shuffle", agent));
        order
    }
}

/// The value of a constant, unless it would bring the records into a private plan.
pub(super) fn usable(bound: Bound, key: &str, budget: Option<Budget>) -> Result<f64, InputError> {
    match bound {
        Bound::FromRecords(_) if budget.is_some() => Err(InputError::key(
            key,
            "is needed under [privacy]: a bound found from the records would reveal them",
        )),
        Bound::FromRecords(value) if !value.is_finite() => {
            Err(InputError::key(key, "is needed: the records are too large to find it from"))
        }
        Bound::Public(value) | Bound::FromRecords(value) => Ok(value),
    }
}

/// A plan for each number of records that some agent holds, since noise must fit the agent's own.
#[derive(Debug, Clone)]
pub(super) struct BySize<T>(BTreeMap<usize, Arc<T>>);

impl<T> BySize<T> {
    pub fn new(
        records: &[usize],
        plan: impl Fn(usize) -> Result<T, InputError>,
    ) -> Result<Self, InputError> {
        let sizes: BTreeSet<_> = records.iter().copied().collect();
        let plans = sizes.into_iter().map(|size| Ok((size, Arc::new(plan(size)?))));
        plans.collect::<Result<_, _>>().map(Self)
    }

    pub fn get(&self, records: usize) -> Arc<T> {
        self.0[&records].clone()
    }

    /// That of the agent with the fewest records.
    pub fn smallest(&self) -> &T {
        self.0.values().next().expect("there is an agent")
    }
}

/// Takes the planned `rounds`, which a scenario may repeat but not change.
pub(super) fn own_rounds(setup: &Setup<'_>, rounds: u64, keys: &str) -> Result<u64, InputError> {
    if setup.rounds.is_some_and(|given| given != rounds) {
        let reason = format!("is planned by this method, as {rounds}; leave it out, or see {keys}");
        return Err(InputError::key("rounds", reason));
    }
    Ok(rounds)
}
