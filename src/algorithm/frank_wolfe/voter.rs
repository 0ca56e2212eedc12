//! An agent chooses a vertex, passes on the others' vertices, and moves towards their mean.

use std::sync::Arc;

use super::Plan;
use super::relay::Relay;
use super::steps::{Estimator, Step, Steps};
use super::walk::Walk;
use crate::algorithm::{Agent, Local, State};
use crate::network::{Inbox, Outbox};
use crate::privacy::{Secret, Vertex, select};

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
    pub(super) fn new(plan: &Plan, number: usize, mut local: Local) -> Self {
        let Plan { brief, steps, relay } = plan;
        let steps = steps.get(brief.records[number]);
        local.guard(Secret::new(brief.privacy.keying, number, steps.count), None);
        Self {
            local,
            number,
            radius: brief.ball.radius,
            order: match steps.estimator {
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
