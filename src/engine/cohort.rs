//! A method's agents side by side. This is the one loop that is compiled anew for each method.

use std::ops::Range;

use crate::algorithm::{Agent, AgentPanic, Local, Method, State};
use crate::math::{Lane, vectorized};
use crate::network::{Board, Inbox, Outbox, Source};

/// A [`Method`] of any type.
pub trait AnyMethod: Send + Sync {
    /// [`Method::NAME`].
    fn name(&self) -> &'static str;
    /// [`Method::EXCHANGES`].
    fn exchanges(&self) -> usize;
    /// [`Method::TRACKS`].
    fn tracks(&self) -> bool;
    #[doc(hidden)]
    fn cohort(
        &self,
        agents: Range<usize>,
        local: &dyn Fn(usize) -> Local,
    ) -> Result<Box<dyn Cohort>, AgentPanic>;
}

impl<M: Method> AnyMethod for M {
    fn name(&self) -> &'static str {
        M::NAME
    }

    fn exchanges(&self) -> usize {
        const { assert!(M::EXCHANGES > 0, "a round needs an exchange") };
        M::EXCHANGES
    }

    fn tracks(&self) -> bool {
        M::TRACKS
    }

    fn cohort(
        &self,
        agents: Range<usize>,
        local: &dyn Fn(usize) -> Local,
    ) -> Result<Box<dyn Cohort>, AgentPanic> {
        let mut cohort = Vec::with_capacity(agents.len());
        for number in agents {
            cohort.push(AgentPanic::catch(number, || {
                let mut agent = self.agent(local(number));
                agent.state().local.gradients = 0;
                agent
            })?);
        }
        Ok(Box::new(cohort))
    }
}

/// One pass over the agents: each receives an exchange and then sends the next.
pub struct Sweep<'a> {
    pub(super) receive: Option<usize>,
    pub(super) send: Option<usize>,
    /// How many sources each agent has.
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
    fn sweep(&mut self, sweep: Sweep<'_>);
    fn states(&mut self) -> Box<dyn Iterator<Item = State<'_>> + '_>;
}

impl<A: Agent> Cohort for Vec<A> {
    fn sweep(&mut self, sweep: Sweep<'_>) {
        vectorized(
            #[inline(always)]
            move || {
                let Sweep {
                    receive,
                    send,
                    source_counts,
                    mut sources,
                    boards,
                    out,
                    lanes,
                    current,
                } = sweep;
                let mut out = out;
                for (index, (agent, &count)) in self.iter_mut().zip(source_counts).enumerate() {
                    *current = index;
                    if let Some(exchange) = receive {
                        let own;
                        (own, sources) = sources.split_at(count as usize);
                        agent.receive(exchange, &Inbox { sources: own, boards, lanes });
                    }
                    if let Some(exchange) = send {
                        let row;
                        (row, out) = out.split_at_mut(lanes);
                        let mut outbox = Outbox { row, is_filled: false };
                        agent.send(exchange, &mut outbox);
                        assert!(outbox.is_filled, "it sent no message");
                    }
                }
            },
        );
    }

    fn states(&mut self) -> Box<dyn Iterator<Item = State<'_>> + '_> {
        Box::new(self.iter_mut().map(Agent::state))
    }
}
