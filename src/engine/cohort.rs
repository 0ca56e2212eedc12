//! A method's agents side by side. This is the one loop that is compiled anew for each method.

use super::Traffic;
use crate::algorithm::{Agent, State, View};
use crate::math::{Lane, vectorized};
use crate::network::{Board, Inbox, Outbox, Schedule, Source};

/// What an agent does in one visit: it receives an exchange, and then sends the next.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub receive: Option<usize>,
    pub send: Option<usize>,
    /// The round, from 0, of the next exchange to be sent.
    pub round: u64,
    /// It alternates from each step to the one that receives its messages.
    pub is_odd: bool,
}

impl Step {
    /// Step `index` of the `0..=last` that take whole rounds of `exchanges` from `first_round` on.
    pub fn nth(index: u64, last: u64, first_round: u64, exchanges: usize) -> Self {
        let exchange = (index % exchanges as u64) as usize;
        Self {
            receive: (index > 0).then(|| exchange.checked_sub(1).unwrap_or(exchanges - 1)),
            send: (index < last).then_some(exchange),
            round: first_round + index / exchanges as u64,
            is_odd: index % 2 == 1,
        }
    }
}

/// Where each agent finds the messages of its neighbors and its own.
#[derive(Default)]
pub(super) struct Sources {
    /// For each place, the start and the length of its part of `all`.
    ranges: Vec<[u32; 2]>,
    all: Vec<Source>,
}

impl Sources {
    pub fn with_capacity(places: usize, sources: usize) -> Self {
        Self { ranges: Vec::with_capacity(places), all: Vec::with_capacity(sources) }
    }

    /// Adds those of the next place.
    pub fn push(&mut self, sources: impl Iterator<Item = Source>) {
        let start = self.all.len();
        self.all.extend(sources);
        self.ranges.push([start, self.all.len() - start].map(|index| index as u32));
    }

    pub fn clear(&mut self) {
        self.ranges.clear();
        self.all.clear();
    }

    pub fn of(&self, place: usize) -> &[Source] {
        let [start, len] = self.ranges[place];
        &self.all[start as usize..][..len as usize]
    }

    /// The messages that an exchange brings from other agents.
    pub fn messages(&self) -> usize {
        self.all.len() - self.ranges.len()
    }
}

/// One step for some of the agents.
pub struct Sweep<'a> {
    pub(super) step: Step,
    pub(super) places: &'a [u32],
    /// The number of the agent at each place.
    pub(super) numbers: &'a [u32],
    pub(super) schedule: &'a Schedule,
    pub(super) sources: &'a Sources,
    pub(super) boards: &'a [Board],
    /// The board to fill, with a row of `lanes` for each place from `first_row` on.
    pub(super) out: &'a mut [Lane],
    pub(super) first_row: usize,
    pub(super) lanes: usize,
    /// The place being stepped, to name its agent if it panics.
    pub(super) current: &'a mut u32,
}

pub trait Cohort: Send {
    /// Returns what was sent if the round is irregular. Otherwise each message has been held to
    /// its exchange's payload, and the caller counts them all at once.
    fn sweep(&mut self, sweep: Sweep<'_>) -> Traffic;
    fn state(&mut self, place: usize) -> State<'_>;
    fn views(&mut self, tracks: bool) -> Vec<View<'_>>;
}

impl<A: Agent> Cohort for Vec<A> {
    fn sweep(&mut self, mut sweep: Sweep<'_>) -> Traffic {
        vectorized(
            #[inline(always)]
            || sweep.over(self),
        )
    }

    fn state(&mut self, place: usize) -> State<'_> {
        self[place].state()
    }

    fn views(&mut self, tracks: bool) -> Vec<View<'_>> {
        self.iter_mut().map(|agent| agent.state().view(tracks)).collect()
    }
}

impl Sweep<'_> {
    #[inline(always)]
    fn over(&mut self, agents: &mut [impl Agent]) -> Traffic {
        let Step { receive, send, round, .. } = self.step;
        // No message has this size, so in an irregular round each is looked at.
        let regular = (send.filter(|_| self.schedule.irregular_in(round).is_none()))
            .map_or(usize::MAX, |exchange| self.schedule.payloads[exchange].bytes());
        let (boards, near) = (self.boards, &*self.boards[0]);
        let (ranges, sources) = (&self.sources.ranges[..agents.len()], &self.sources.all[..]);
        let (out, first_row, lanes) = (std::mem::take(&mut self.out), self.first_row, self.lanes);
        let mut traffic = Traffic::default();
        for &place in self.places {
            *self.current = place;
            let (agent, place) = (&mut agents[place as usize], place as usize);
            if let Some(exchange) = receive {
                let [start, len] = ranges[place].map(|index| index as usize);
                agent.receive(exchange, &Inbox::new(&sources[start..start + len], near, boards));
            }
            if let Some(exchange) = send {
                let row = (place - first_row) * lanes;
                let mut outbox = Outbox::new(out, row..row + lanes);
                agent.send(exchange, &mut outbox);
                if outbox.sent != Some(regular) {
                    let sent = outbox.sent;
                    self.count_irregular(exchange, place, sent, &mut traffic);
                }
            }
        }
        traffic
    }

    #[cold]
    fn count_irregular(
        &self,
        exchange: usize,
        place: usize,
        sent: Option<usize>,
        sum: &mut Traffic,
    ) {
        let planned = self.schedule.bytes(self.step.round, exchange, self.numbers[place] as usize);
        let size =
            |bytes: Option<usize>| bytes.map_or("nothing".into(), |bytes| format!("{bytes} bytes"));
        assert!(sent == planned, "it sent {} where its schedule has {}", size(sent), size(planned));
        if let Some(bytes) = sent {
            *sum = *sum + Traffic::of(self.sources.of(place).len() - 1, bytes);
        }
    }
}
