//! A method of any type, and the making of its agents.

use std::sync::Arc;

use super::cohort::Cohort;
use crate::algorithm::{Agent, AgentPanic, Local, Method, Mixing, Needs, Pace, Setup, State};
use crate::input::InputError;
use crate::network::{Inbox, Outbox, Schedule};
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
    /// [`Method::records_per_round`].
    fn planned_batch(&self) -> Option<usize>;
    /// [`Method::extra_bytes`].
    fn agent_bytes(&self) -> u64;
    /// A copy after [`Method::prepare`], and its schedule.
    fn prepared(&self, setup: &Setup<'_>) -> Result<(Arc<dyn AnyMethod>, Schedule), InputError>;
    #[doc(hidden)]
    fn cohort(
        &self,
        agents: &[u32],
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

    fn planned_batch(&self) -> Option<usize> {
        self.records_per_round()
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
        agents: &[u32],
        local: &dyn Fn(usize) -> Local,
        pace: Option<&Pace>,
        mixing: Option<&Mixing>,
    ) -> Result<Box<dyn Cohort>, AgentPanic> {
        let mut cohort = Vec::with_capacity(agents.len());
        for number in agents.iter().map(|&number| number as usize) {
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
