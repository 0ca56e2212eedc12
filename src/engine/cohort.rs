//! A method's agents side by side. This is the one loop that is compiled anew for each method.

use std::ops::Range;
use std::sync::Arc;

use super::Traffic;
use crate::algorithm::{Agent, AgentPanic, Local, Method, Mixing, Needs, Pace, Setup, State};
use crate::input::InputError;
use crate::math::{Lane, vectorized};
use crate::network::{Board, Inbox, Outbox, Schedule, Source};
use crate::privacy::Noise;

/// A [`Method`] of any type.
pub trait AnyMethod: Send + Sync {
    /// [`Method::NAME`].
    fn name(&self) -> &'static str;
    /// [`Method::TRACKS`].
    fn tracks(&self) -> bool;
    /// [`Method::NEEDS`].
    fn needs(&self) -> Needs;
    /// [`Method::PLANS_ROUNDS`].
    fn plans_rounds(&self) -> bool;
    /// [`Method::ON_BALL`].
    fn is_on_ball(&self) -> bool;
    /// [`Method::PRIVATE`].
    fn is_private(&self) -> bool;
    /// [`Method::noise`].
    fn planned_noise(&self) -> Option<Noise>;
    /// [`Method::extra_bytes`].
    fn agent_bytes(&self) -> u64;
    /// A copy after [`Method::prepare`], and its schedule.
    fn prepared(&self, setup: &Setup<'_>) -> Result<(Arc<dyn AnyMethod>, Schedule), InputError>;
    #[doc(hidden)]
    fn cohort(
        &self,
        agents: Range<usize>,
        local: &dyn Fn(usize) -> Local,
        pace: Option<&Pace>,
        mixing: Option<&Mixing>,
    ) -> Result<Box<dyn Cohort>, AgentPanic>;
}

impl<M: Method> AnyMethod for M {
    fn name(&self) -> &'static str {
        M::NAME
    }

    fn tracks(&self) -> bool {
        M::TRACKS
    }

    fn needs(&self) -> Needs {
        M::NEEDS
    }

    fn plans_rounds(&self) -> bool {
        M::PLANS_ROUNDS
    }

    fn is_on_ball(&self) -> bool {
        M::ON_BALL
    }

    fn is_private(&self) -> bool {
        M::PRIVATE
    }

    fn planned_noise(&self) -> Option<Noise> {
        self.noise()
    }

    fn agent_bytes(&self) -> u64 {
        self.extra_bytes()
    }

    fn prepared(&self, setup: &Setup<'_>) -> Result<(Arc<dyn AnyMethod>, Schedule), InputError> {
        let mut method = self.clone();
        let schedule = method.prepare(setup)?;
        assert!(!schedule.payloads.is_empty(), "a round of {} needs an exchange", M::NAME);
        Ok((Arc::new(method), schedule))
    }

    fn cohort(
        &self,
        agents: Range<usize>,
        local: &dyn Fn(usize) -> Local,
        pace: Option<&Pace>,
        mixing: Option<&Mixing>,
    ) -> Result<Box<dyn Cohort>, AgentPanic> {
        let mut cohort = Vec::with_capacity(agents.len());
        for number in agents {
            cohort.push(AgentPanic::catch(number, || {
                let mut agent = self.agent(number, local(number));
                agent.state().local.reset_counts();
                agent
            })?);
        }
        let Some(mixing) = mixing else {
            return Ok(match pace {
                None => Box::new(cohort),
                Some(pace) => {
                    Box::new(Vec::from_iter(cohort.into_iter().map(|agent| pace.wrap(agent))))
                }
            });
        };
        let wrap = |agent| match pace {
            None => Mixed(mixing.wrap(Box::new(agent))),
            Some(pace) => Mixed(mixing.wrap(Box::new(pace.wrap(agent)))),
        };
        Ok(Box::new(cohort.into_iter().map(wrap).collect::<Vec<_>>()))
    }
}

/// An agent of any method under cheaper mixing. All share one compiled loop.
struct Mixed(Box<dyn Agent>);

impl Agent for Mixed {
    fn send(&mut self, exchange: usize, outbox: &mut Outbox<'_>) {
        self.0.send(exchange, outbox);
    }

    fn receive(&mut self, exchange: usize, inbox: &Inbox<'_>) {
        self.0.receive(exchange, inbox);
    }

    fn state(&mut self) -> State<'_> {
        self.0.state()
    }
}

/// One pass over the agents: each receives an exchange and then sends the next.
pub struct Sweep<'a> {
    pub(super) receive: Option<usize>,
    pub(super) send: Option<usize>,
    /// The round of the exchange to send, from 0.
    pub(super) round: u64,
    pub(super) schedule: &'a Schedule,
    pub(super) first_agent: usize,
    /// How many sources each agent has: its neighbors and itself.
    pub(super) source_counts: &'a [u32],
    pub(super) sources: &'a [Source],
    pub(super) boards: &'a [Board],
    /// The board to fill, with a row of `lanes` for each agent.
    pub(super) out: &'a mut [Lane],
    pub(super) lanes: usize,
    /// The agent being stepped, to name it if it panics.
    pub(super) current: &'a mut usize,
}

pub trait Cohort: Send {
    /// Returns what was sent.
    fn sweep(&mut self, sweep: Sweep<'_>) -> Traffic;
    fn states(&mut self) -> Box<dyn Iterator<Item = State<'_>> + '_>;
}

impl<A: Agent> Cohort for Vec<A> {
    fn sweep(&mut self, sweep: Sweep<'_>) -> Traffic {
        vectorized(
            #[inline(always)]
            move || sweep.over(self),
        )
    }

    fn states(&mut self) -> Box<dyn Iterator<Item = State<'_>> + '_> {
        Box::new(self.iter_mut().map(Agent::state))
    }
}

impl Sweep<'_> {
    #[inline(always)]
    fn over(self, agents: &mut [impl Agent]) -> Traffic {
        let Self { receive, send, round, schedule, mut sources, boards, mut out, .. } = self;
        // In a regular round every message is checked to have this size, and all are counted at once.
        let regular = send.map(|exchange| schedule.payloads[exchange].bytes());
        let is_regular = schedule.irregular_in(round).is_none();
        let mut irregular = Traffic::default();
        for (index, (agent, &count)) in agents.iter_mut().zip(self.source_counts).enumerate() {
            *self.current = index;
            if let Some(exchange) = receive {
                let own;
                (own, sources) = sources.split_at(count as usize);
                agent.receive(exchange, &Inbox { sources: own, boards, is_mixed: false });
            }
            if let Some(exchange) = send {
                let row;
                (row, out) = out.split_at_mut(self.lanes);
                let mut outbox = Outbox::new(row);
                agent.send(exchange, &mut outbox);
                if !(is_regular && outbox.sent == regular) {
                    let planned = schedule.bytes(round, exchange, self.first_agent + index);
                    irregular = irregular + count_irregular(outbox.sent, planned, count - 1);
                }
            }
        }
        match regular.filter(|_| is_regular) {
            Some(bytes) => Traffic::of(self.sources.len() - agents.len(), bytes),
            None => irregular,
        }
    }
}

#[cold]
fn count_irregular(sent: Option<usize>, planned: Option<usize>, neighbors: u32) -> Traffic {
    let size =
        |bytes: Option<usize>| bytes.map_or("nothing".into(), |bytes| format!("{bytes} bytes"));
    assert!(sent == planned, "it sent {} where its schedule has {}", size(sent), size(planned));
    sent.map_or(Traffic::default(), |bytes| Traffic::of(neighbors as usize, bytes))
}
