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

use std::sync::Arc;

use super::brief::{Brief, BySize, own_rounds, usable};
use super::{Agent, Batching, Local, Method, Needs, Setup, State};
use crate::input::form::{Choice, Count, Flag};
use crate::input::{InputError, Keys};
use crate::math::{Precision, Vector};
use crate::network::{Inbox, Outbox, Payload, Schedule};
use crate::privacy::{MAX_STEPS, Noise, Secret, Vertex, select};
use crate::problem::Losses;
use relay::{MAX_FLOODERS, Relay};
use steps::{ESTIMATORS, Estimator, MAX_PHASES, Planner, Step, Steps};

/// Private Frank-Wolfe, with one of several estimators of the gradient.
#[derive(Debug, Clone)]
pub struct FrankWolfe {
    estimator: Estimator,
    /// K of `full`, or H of a one-pass method.
    length: Option<usize>,
    floods: bool,
    allow_vote: bool,
    plan: Option<(Brief, BySize<Steps>, Arc<Relay>)>,
}

impl FrankWolfe {
    /// β, if the method suits the run.
    fn admit(&self, brief: &Brief, setup: &Setup<'_>) -> Result<f64, InputError> {
        let (agents, refuse) =
            (brief.records.len(), |key, why: &str| Err(InputError::key(key, why)));
        match brief.smoothness {
            _ if brief.ball.norm != 1.0 => {
                refuse("problem.norm", "must be 1 for \"frank-wolfe\"; see \"mirror-descent\"")
            }
            _ if brief.privacy.clip.is_some() => refuse(
                "privacy.clip",
                "is not used by \"frank-wolfe\", which clamps at `problem.lipschitz`",
            ),
            _ if agents > 1 && !setup.is_iid && !self.allow_vote => refuse(
                "data.partition",
                "must be \"iid\" for \"frank-wolfe\": a mean of vertices is a vote, which misses the \
                 optimum where agents differ; use \"mirror-descent\", or set `algorithm.allow_vote = true`",
            ),
            _ if self.floods && agents > MAX_FLOODERS => refuse(
                "algorithm.sharing",
                &format!("must be \"neighbors\" with more than {MAX_FLOODERS} agents"),
            ),
            None => refuse(
                "problem.smoothness",
                "is needed by \"frank-wolfe\", and this loss has none; see \"mirror-descent\"",
            ),
            Some(bound) => usable(bound, "problem.smoothness", brief.privacy.budget),
        }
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
        self.plan = Some((brief, steps, relay));
        Ok(schedule)
    }

    fn noise(&self) -> Option<Noise> {
        self.plan.as_ref().map(|(_, steps, _)| steps.smallest().noise())
    }

    fn extra_bytes(&self) -> u64 {
        self.plan.as_ref().map_or(0, |(brief, steps, relay)| {
            let lists = if relay.floods() { 32 * brief.records.len() } else { 0 };
            (16 * brief.dim * steps.smallest().slots() + lists) as u64
        })
    }

    fn agent(&self, number: usize, mut local: Local) -> Voter {
        let (brief, steps, relay) = self.plan.as_ref().expect("the method is prepared");
        let steps = steps.get(brief.records[number]);
        local.guard(Secret::new(brief.privacy.keying, number, steps.count), None);
        Voter {
            local,
            number,
            radius: brief.ball.radius,
            order: match self.estimator {
                Estimator::Full => (0..brief.records[number] as u32).collect(),
                _ => brief.shuffled(number),
            },
            walk: Walk::new(brief.dim, &steps),
            steps,
            votes: vec![0; if relay.floods() { brief.records.len() } else { 0 }],
            relay: relay.clone(),
            round: 0,
        }
    }
}

/// The iterate, and the earlier iterates and estimates that later steps build on.
#[derive(Clone)]
pub(super) struct Walk {
    x: Vector,
    slots: Vec<[Vector; 2]>,
}

impl Walk {
    pub fn new(dim: usize, steps: &Steps) -> Self {
        let x = Vector::zeros(dim, Precision::Double);
        Self { slots: vec![[x.clone(), x.clone()]; steps.slots()], x }
    }

    /// v for `step`, whose positions are in `order`.
    pub fn estimate(&mut self, step: &Step, losses: &dyn Losses, order: &[u32]) -> &[f64] {
        let (records, mut v) = (&order[step.records.clone()], self.x.zeros_like());
        let parent = step.parent.map(|(slot, keep)| (keep, &self.slots[slot]));
        let less = parent.map(|(keep, [x, _])| (keep, x.entries()));
        losses.add_clamped(self.x.entries(), less, records, step.clamp, v.entries_mut());
        v.scale(1.0 / records.len() as f64);
        parent.inspect(|(keep, [_, earlier])| v.add([(*keep, earlier)]));
        let [x, kept] = &mut self.slots[step.slot];
        x.set([(1.0, &self.x)]);
        *kept = v;
        kept.entries()
    }

    /// Moves x by `pace` towards the sum of the vertices, each times its length.
    pub fn advance(&mut self, pace: f64, vertices: impl Iterator<Item = (Vertex, f64)>) {
        self.x.scale(1.0 - pace);
        let x = self.x.entries_mut::<f64>();
        vertices
            .for_each(|(vertex, length)| x[vertex.coordinate()] += pace * length * vertex.sign());
    }
}

/// One agent of Frank-Wolfe.
pub struct Voter {
    local: Local,
    number: usize,
    radius: f64,
    order: Vec<u32>,
    steps: Arc<Steps>,
    relay: Arc<Relay>,
    walk: Walk,
    /// Every agent's vertex of this step, as far as the flood has brought them.
    votes: Vec<u32>,
    round: u64,
}

impl Voter {
    /// The step under way, and the hop within it.
    fn now(&self) -> (Step, u64) {
        (self.steps.after(self.round / self.relay.hops), self.round % self.relay.hops)
    }

    fn choose(&mut self, step: &Step) -> Vertex {
        let losses = self.local.objective.as_losses().expect("a convex problem has losses");
        let v = self.walk.estimate(step, losses, &self.order);
        let gradients = 1 + u64::from(step.parent.is_some());
        self.local.gradients += gradients;
        let ledger = self.local.ledger();
        ledger.samples += gradients * step.records.len() as u64;
        select(v, self.radius, step.scale, &mut ledger.secret)
    }
}

impl Agent for Voter {
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        let (step, hop) = self.now();
        if hop == 0 {
            let Vertex(own) = self.choose(&step);
            return self.relay.write(outbox.send_bytes(self.relay.size(1)), 0, own);
        }
        let ring = self.relay.ring(self.number, hop);
        if !ring.is_empty() {
            let bytes = outbox.send_bytes(self.relay.size(ring.len()));
            for (place, &agent) in ring.iter().enumerate() {
                self.relay.write(bytes, place, self.votes[agent as usize]);
            }
        }
    }

    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        let (step, hop) = self.now();
        self.round += 1;
        let Self { relay, walk, votes, radius, .. } = self;
        if !relay.floods() {
            let vote = |at| (Vertex(relay.read(inbox.bytes(at), 0)), *radius * inbox.weight(at));
            return walk.advance(step.pace, (0..inbox.senders()).map(vote));
        }
        for (at, &sender) in relay.senders(self.number).iter().enumerate() {
            for (place, &agent) in relay.ring(sender as usize, hop).iter().enumerate() {
                votes[agent as usize] = relay.read(inbox.bytes(at), place);
            }
        }
        if hop + 1 == relay.hops {
            let length = *radius / votes.len() as f64;
            walk.advance(step.pace, votes.iter().map(|&index| (Vertex(index), length)));
        }
    }

    fn state(&mut self) -> State<'_> {
        let mut state = State::new(&mut self.local, &mut self.walk.x, []);
        state.others.extend(self.walk.slots.as_flattened_mut());
        state.with(std::slice::from_mut(&mut self.round)).with(&mut self.votes)
    }
}
