//! Joining an MPI job, and the life of every rank but the first.

use std::io::{self, Cursor, Read};

use super::host::{BATCH_BYTES, Host};
use super::orders::{Order, Start, abandon, open, post};
use super::{FileCache, Plan};
use crate::engine::{Job, Membership, job};
use crate::input::InputError;
use crate::scenario::{Draft, Registry};

/// Rank 0's hold on the other ranks. Dropping it ends their work, and MPI.
pub struct Ranks {
    _membership: Membership,
}

impl Ranks {
    /// Joins the MPI job that this process was started in, so that `engine = "mpi"` uses its ranks.
    /// Every rank must call it once, on the thread that will run the simulations, one at a time.
    ///
    /// Rank 0 gets `Some` at once, and goes on as any program would. The others step its agents
    /// until that is dropped, and then get `None`.
    pub fn join(registry: &Registry) -> Result<Option<Self>, InputError> {
        let membership = Membership::join()?;
        match job().filter(|job| job.rank() > 0) {
            Some(job) => Follower { job, registry, kept: None, host: None }.serve(),
            None => return Ok(Some(Self { _membership: membership })),
        }
        Ok(None)
    }
}

impl Drop for Ranks {
    fn drop(&mut self) {
        if let Some(job) = job().filter(|_| !std::thread::panicking()) {
            post(job, 1..job.ranks(), &Order::Leave);
        }
    }
}

struct Follower<'a> {
    job: &'static dyn Job,
    registry: &'a Registry,
    /// The scenario of the last trial, and its plan.
    kept: Option<(String, Plan)>,
    host: Option<Host>,
}

impl Follower<'_> {
    fn serve(mut self) {
        loop {
            match open(self.job, 0) {
                Order::Leave => return,
                Order::Start(start) => post(self.job, [0], &self.start(start)),
                order => obey(self.job, self.host.as_mut().expect("a run has started"), order),
            }
        }
    }

    fn start(&mut self, start: Start) -> Result<(), String> {
        self.host = None;
        let kept = self.kept.take().filter(|(scenario, _)| *scenario == start.scenario);
        let plan = kept.map_or_else(|| self.plan(&start.scenario), |(_, plan)| Ok(plan));
        let plan = plan.map_err(|error| error.to_string())?;
        let own = plan.fingerprints();
        if let Some((key, _)) =
            start.fingerprints.iter().find(|(key, it)| own.get(*key) != Some(it))
        {
            return Err(format!("its `{key}` is not the same as rank 0's"));
        }
        let host =
            Host::start(&plan, start.steps, start.seed).map_err(|error| error.to_string())?;
        // Dropping the plan drops the other ranks' records.
        (self.host, self.kept) = (Some(host), start.is_trial.then_some((start.scenario, plan)));
        Ok(())
    }

    fn plan(&self, scenario: &str) -> Result<Plan, InputError> {
        let draft = Draft::parse(scenario, crate::report::SCENARIO.as_ref())?;
        Plan::sharing(draft.resolve(self.registry)?, &FileCache::default(), 1)
    }
}

fn obey(job: &'static dyn Job, host: &mut Host, order: Order) {
    match order {
        Order::Advance(rounds) => {
            post(job, [0], &host.advance(rounds).unwrap_or_else(|panic| abandon(job, &panic)));
        }
        Order::Sum(question) => post(job, [0], &host.sum(&question)),
        Order::Latencies => post(job, [0], &host.engine.latencies().encode()),
        Order::Fetch(variable, agents) => post(job, [0], &host.arrays(variable, agents)),
        Order::Save(mut next) => {
            let mut bytes = Vec::new();
            while next < host.engine.held().end && bytes.len() < BATCH_BYTES {
                host.save(next..next + 1, &mut bytes).expect("memory takes any write");
                next += 1;
            }
            post(job, [0], &next);
            job.send(0, &bytes);
        }
        Order::Restore(rounds) => {
            post(job, [0], &host.parts());
            let mut letters = Letters { job, letter: Cursor::new(job.receive(0)) };
            let restored = host.restore(rounds, &mut letters);
            let drained = io::copy(&mut letters, &mut io::sink());
            post(job, [0], &restored.and(drained).map(drop).map_err(|cause| cause.to_string()));
        }
        Order::Start(_) | Order::Leave => unreachable!("these are for the follower itself"),
    }
}

/// The bytes of rank 0's letters, up to an empty one.
struct Letters {
    job: &'static dyn Job,
    letter: Cursor<Vec<u8>>,
}

impl Read for Letters {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.letter.get_ref().len() as u64;
        if len > 0 && self.letter.position() == len {
            self.letter = Cursor::new(self.job.receive(0));
        }
        self.letter.read(bytes)
    }
}
