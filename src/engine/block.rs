//! A block: some agents, their rows of W, and a channel to and from each neighboring block.
//!
//! In each exchange a block fills one board and sends every neighbor a handle to it. A neighbor
//! drops that handle before it sends its own next one, so two boards take turns without a copy or
//! an allocation, and a channel never holds more than two parcels.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};

use super::barrier::Aborted;
use super::cohort::{Cohort, Sweep};
use super::rewiring::Rewiring;
use super::{Blueprint, Traffic};
use crate::algorithm::{AgentPanic, State};
use crate::math::{Lane, side_by_side, tree_sum};
use crate::network::{Board, Schedule, Source};

struct Parcel {
    board: Board,
    sent: Option<Instant>,
}

pub(super) struct Block {
    /// The numbers of its agents.
    pub agents: Range<usize>,
    /// The neighboring blocks, ascending.
    pub neighbors: Vec<u32>,
    pub traffic: Traffic,
    /// The round, from 0, of the next exchange that it sends.
    pub round: u64,
    cohort: Box<dyn Cohort>,
    /// The agent last stepped, from 0.
    current: usize,
    source_counts: Box<[u32]>,
    sources: Box<[Source]>,
    /// Its own board of this exchange, then its neighbors' as they are collected.
    boards: Vec<Board>,
    spare: Board,
    schedule: Arc<Schedule>,
    /// The lanes of a row of a board.
    lanes: usize,
    senders: Vec<Sender<Parcel>>,
    receivers: Vec<Receiver<Parcel>>,
    rewiring: Option<Box<Rewiring>>,
}

/// Makes a block for each range of agents, and joins them.
pub(super) fn build(
    ranges: &[Range<usize>],
    blueprint: &Blueprint<'_>,
) -> Result<Vec<Block>, AgentPanic> {
    let make = |group: Range<usize>| {
        side_by_side(|| group.map(|index| Block::new(ranges, index, blueprint)).collect())
    };
    let concatenate = |left: Result<Vec<_>, AgentPanic>, right: Result<Vec<_>, _>| {
        Ok(left?.into_iter().chain(right?).collect())
    };
    let mut blocks = tree_sum(ranges.len(), &make, &concatenate)?;
    // Senders come in ascending order, so each block's receivers line up with its neighbors.
    for from in 0..blocks.len() {
        for link in 0..blocks[from].neighbors.len() {
            let (sender, receiver) = bounded(2);
            blocks[from].senders.push(sender);
            let to = blocks[from].neighbors[link] as usize;
            blocks[to].receivers.push(receiver);
        }
    }
    Ok(blocks)
}

impl Block {
    fn new(
        ranges: &[Range<usize>],
        index: usize,
        blueprint: &Blueprint<'_>,
    ) -> Result<Self, AgentPanic> {
        let (agents, lanes) = (ranges[index].clone(), blueprint.schedule.lanes());
        let (deployment, network) = (blueprint.deployment, blueprint.deployment.network());
        let rows = agents.clone().flat_map(|agent| network.row(agent));
        // `board` is first the sender's block, and then that block's place in `boards`.
        let mut sources: Box<[Source]> = rows
            .map(|(sender, weight)| {
                let is_own = agents.contains(&sender);
                let block = if is_own {
                    index
                } else {
                    ranges.partition_point(|range| range.end <= sender)
                };
                let start = u32::try_from((sender - ranges[block].start) * lanes)
                    .expect("a board is under 256 GiB");
                Source { weight, board: block as u32, start }
            })
            .collect();
        let mut neighbors: Vec<u32> = sources
            .iter()
            .map(|source| source.board)
            .filter(|&block| block as usize != index)
            .collect();
        neighbors.sort_unstable();
        neighbors.dedup();
        neighbors.shrink_to_fit();
        for source in &mut sources {
            source.board = neighbors.binary_search(&source.board).map_or(0, |link| link as u32 + 1);
        }
        let board = || std::iter::repeat_n(Lane::ZERO, agents.len() * lanes).collect::<Board>();
        Ok(Self {
            cohort: blueprint.method.cohort(
                agents.clone(),
                blueprint.local,
                blueprint.pace,
                blueprint.mixing,
            )?,
            source_counts: agents
                .clone()
                .map(|agent| network.graph().degree(agent) as u32 + 1)
                .collect(),
            agents: agents.clone(),
            neighbors,
            traffic: Traffic::default(),
            current: 0,
            sources,
            boards: vec![board()],
            spare: board(),
            schedule: blueprint.schedule.clone(),
            lanes,
            round: 0,
            senders: Vec::new(),
            receivers: Vec::new(),
            rewiring: Rewiring::new(&deployment.wiring, deployment.times_samples()),
        })
    }

    /// Has each agent receive one exchange, whose boards must be collected, and fill its next message.
    pub(super) fn sweep(&mut self, receive: Option<usize>, send: Option<usize>) {
        let sent = match self.rewiring {
            None => self.pass(receive, send, None),
            Some(_) => self.sweep_rewired(receive, send),
        };
        self.traffic = self.traffic + sent;
        self.round += u64::from(send == Some(self.schedule.payloads.len() - 1));
        self.boards.truncate(1);
    }

    /// Receives and sends in two passes, since they differ in wiring and a round may end between them.
    #[inline(never)]
    fn sweep_rewired(&mut self, receive: Option<usize>, send: Option<usize>) -> Traffic {
        let Some(mut rewiring) = self.rewiring.take() else { return Traffic::default() };
        if let Some(exchange) = receive {
            let ends_round = exchange + 1 == self.schedule.payloads.len();
            let round = self.round - u64::from(ends_round);
            rewiring.listen(self.agents.clone(), &self.sources, round, exchange);
            self.pass(receive, None, Some(&rewiring));
            if let Some(samples) = rewiring.samples.as_mut().filter(|_| ends_round) {
                let first = samples.len() - self.agents.len();
                (samples[first..].iter_mut().zip(self.states()))
                    .for_each(|(before, state)| *before = state.local.samples() - *before);
            }
        }
        let sent = send.map_or(Traffic::default(), |exchange| {
            if let Some(samples) = rewiring.samples.as_mut().filter(|_| exchange == 0) {
                samples.extend(self.states().map(|state| state.local.samples()));
            }
            self.pass(None, send, None);
            rewiring.count(self.agents.clone(), &self.schedule, self.round, exchange)
        });
        self.rewiring = Some(rewiring);
        sent
    }

    #[inline(always)]
    fn pass(
        &mut self,
        receive: Option<usize>,
        send: Option<usize>,
        live: Option<&Rewiring>,
    ) -> Traffic {
        self.cohort.sweep(Sweep {
            receive,
            send,
            round: self.round,
            schedule: &self.schedule,
            first_agent: self.agents.start,
            source_counts: live.map_or(&self.source_counts, |live| &live.source_counts),
            sources: live.map_or(&self.sources, |live| &live.sources),
            boards: &self.boards,
            out: if send.is_some() { Arc::make_mut(&mut self.spare) } else { &mut [] },
            lanes: self.lanes,
            current: &mut self.current,
        })
    }

    /// Sends the messages that the last sweep filled.
    pub(super) fn publish(&mut self, sent: Option<Instant>) -> Result<(), Aborted> {
        std::mem::swap(&mut self.boards[0], &mut self.spare);
        // A board that carries no message has no time of sending.
        let told = sent.and(self.rewiring.as_ref()).map(|rewiring| &rewiring.told);
        for (sender, neighbor) in self.senders.iter().zip(&self.neighbors) {
            let sent = sent.filter(|_| told.is_none_or(|told| told.contains(neighbor)));
            sender.send(Parcel { board: self.boards[0].clone(), sent }).map_err(|_| Aborted)?;
        }
        Ok(())
    }

    /// Takes the boards that have arrived, and says whether all have.
    pub(super) fn try_collect(&mut self) -> Result<bool, Aborted> {
        for receiver in &self.receivers[self.boards.len() - 1..] {
            match receiver.try_recv() {
                Ok(parcel) => self.boards.push(parcel.board),
                Err(TryRecvError::Empty) => return Ok(false),
                Err(TryRecvError::Disconnected) => return Err(Aborted),
            }
        }
        Ok(true)
    }

    /// Waits for every board, yielding `patience` times for each before it sleeps. `arrived` gets
    /// the time at which each was sent, if it carries one.
    pub(super) fn collect(
        &mut self,
        patience: u32,
        mut arrived: impl FnMut(Instant),
    ) -> Result<(), Aborted> {
        for receiver in &self.receivers[self.boards.len() - 1..] {
            let soon = (0..patience)
                .find_map(|_| receiver.try_recv().map_err(|_| std::thread::yield_now()).ok());
            let parcel = soon.map_or_else(|| receiver.recv().map_err(|_| Aborted), Ok)?;
            parcel.sent.map(&mut arrived);
            self.boards.push(parcel.board);
        }
        Ok(())
    }

    pub(super) fn is_rewired(&self) -> bool {
        self.rewiring.is_some()
    }

    /// Its agents' samples in each round since the last call, if they are timed.
    pub(super) fn take_samples(&mut self) -> Vec<u64> {
        let samples = self.rewiring.as_mut().and_then(|rewiring| rewiring.samples.as_mut());
        samples.map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn current_agent(&self) -> usize {
        self.agents.start + self.current
    }

    pub(super) fn states(&mut self) -> impl Iterator<Item = State<'_>> {
        self.cohort.states()
    }
}
