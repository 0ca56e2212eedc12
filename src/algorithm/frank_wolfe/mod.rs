//! Frank-Wolfe with the exponential mechanism, for smooth losses on an ℓ1 ball.
//!
//! ```text
//! v = keep·v_parent + mean of clamp(g(x) − keep·g(x_parent))    over the step's records
//! w = a vertex, drawn with probability ∝ exp(−⟨v, w⟩/s)
//! x += pace·(mean of the agents' w − x)
//! ```
//!
//! The estimators differ only in their [`Steps`]. v carries no noise and never leaves its agent;
//! messages are the indices of vertices.

mod relay;
pub(super) mod steps;
mod voter;
pub(super) mod walk;

use std::sync::Arc;

use super::brief::{Brief, BySize, own_rounds, usable};
use super::{Batching, Local, Method, Needs, Setup};
use crate::input::form::{Choice, Count, Flag};
use crate::input::{InputError, Keys};
use crate::network::{Payload, Schedule};
use crate::privacy::{MAX_STEPS, Noise};
use relay::{MAX_FLOODERS, Relay};
use steps::{ESTIMATORS, Estimator, MAX_PHASES, Planner, Steps};
use voter::Voter;

/// Private Frank-Wolfe, with one of several estimators of the gradient.
#[derive(Debug, Clone)]
pub struct FrankWolfe {
    estimator: Estimator,
    /// K of `full`, or H of a one-pass method.
    length: Option<usize>,
    floods: bool,
    allow_vote: bool,
    plan: Option<Plan>,
}

/// What its agents share.
#[derive(Debug, Clone)]
struct Plan {
    brief: Brief,
    steps: BySize<Steps>,
    relay: Arc<Relay>,
}

impl FrankWolfe {
    /// β, if the method suits the run.
    fn admit(&self, brief: &Brief, setup: &Setup<'_>) -> Result<f64, InputError> {
        let agents = brief.records.len();
        let refuse = |key, why: &str| Err(InputError::key(key, why));
        if brief.ball.norm != 1.0 {
            return refuse("problem.norm", "must be 1 for \"frank-wolfe\"; see \"mirror-descent\"");
        }
        if brief.privacy.clip.is_some() {
            let why = "is not used by \"frank-wolfe\", which clamps at `problem.lipschitz`";
            return refuse("privacy.clip", why);
        }
        if agents > 1 && !setup.is_iid && !self.allow_vote {
            let why = "must be \"iid\" for \"frank-wolfe\": a mean of vertices is a vote, which \
                       misses the optimum where agents differ; use \"mirror-descent\", or set \
                       `algorithm.allow_vote = true`";
            return refuse("data.partition", why);
        }
        if self.floods && agents > MAX_FLOODERS {
            let why = format!("must be \"neighbors\" with more than {MAX_FLOODERS} agents");
            return refuse("algorithm.sharing", &why);
        }
        let Some(bound) = brief.smoothness else {
            let why =
                "is needed by \"frank-wolfe\", and this loss has none; see \"mirror-descent\"";
            return refuse("problem.smoothness", why);
        };
        usable(bound, "problem.smoothness", brief.privacy.budget)
    }
}

impl Method for FrankWolfe {
    const NAME: &'static str = "frank-wolfe";
    const ABOUT: &'static str = "Frank-Wolfe over an ℓ1 ball, for smooth losses; sends vertices";
    const BATCH: Batching = Batching::Never;
    const PLANS_ROUNDS: bool = true;
    const ON_BALL: bool = true;
    const PRIVATE: bool = true;
    const NEEDS: Needs = Needs::Messages;

    type Agent = Voter;

    fn read(keys: &mut Keys<'_>) -> Self {
        let about = "How the gradient is estimated";
        let estimator = keys.or("estimator", about, ESTIMATORS, Estimator::Full);
        let about = "K, the steps of \"full\"; by default planned";
        let steps = keys.optional("steps", about, Count(1, MAX_STEPS as usize));
        let about = "H, for 2^H − 1 steps of a one-pass estimator; by default planned";
        let phases = keys.optional("phases", about, Count(1, MAX_PHASES));
        if estimator != Estimator::Full {
            keys.unused("steps", "is for the estimator \"full\"");
        }
        if matches!(estimator, Estimator::Full | Estimator::Recursive) {
            keys.unused("phases", "is not for the estimators \"full\" and \"recursive\"");
        }
        let about = "Whether vertices reach all agents or only neighbors";
        let floods =
            keys.or("sharing", about, Choice(&[("flood", true), ("neighbors", false)]), true);
        let about = "Run on unlike agents, although the result can miss the optimum";
        let allow_vote = keys.or("allow_vote", about, Flag, false);
        Self { estimator, length: steps.or(phases), floods, allow_vote, plan: None }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        let brief = Brief::new(setup)?;
        let planner = Planner { brief: &brief, smoothness: self.admit(&brief, setup)? };
        let length = self.length.unwrap_or_else(|| planner.default_length(self.estimator));
        let steps = BySize::new(&brief.records, |n| planner.plan(self.estimator, length, n))?;
        let relay = Arc::new(match self.floods {
            true => Relay::flood(brief.dim, setup.network.graph()),
            false => Relay::direct(brief.dim),
        });
        let keys = "`algorithm.steps` and `algorithm.phases`";
        let schedule = Schedule {
            rounds: Some(own_rounds(setup, steps.smallest().count * relay.hops, keys)?),
            irregular: Some(relay.clone()),
            ..Schedule::new(vec![Payload::Bytes(relay.largest())])
        };
        self.plan = Some(Plan { brief, steps, relay });
        Ok(schedule)
    }

    fn noise(&self) -> Option<Noise> {
        self.plan.as_ref().map(|plan| plan.steps.smallest().noise())
    }

    fn records_per_round(&self) -> Option<usize> {
        let Plan { steps, relay, .. } = self.plan.as_ref()?;
        let Steps { listed, count, .. } = steps.smallest();
        // The last step that is listed stands for those that are not.
        let unlisted =
            (*count as usize).saturating_sub(listed.len()) * listed.last()?.records.len();
        let records = unlisted + listed.iter().map(|step| step.records.len()).sum::<usize>();
        Some(records.div_ceil((count * relay.hops).max(1) as usize))
    }

    fn extra_bytes(&self) -> u64 {
        self.plan.as_ref().map_or(0, |Plan { brief, steps, relay }| {
            let lists = if relay.floods() { 32 * brief.records.len() } else { 0 };
            (16 * brief.dim * steps.smallest().slots() + lists) as u64
        })
    }

    fn agent(&self, number: usize, local: Local) -> Voter {
        Voter::new(self.plan.as_ref().expect("the method is prepared"), number, local)
    }
}
