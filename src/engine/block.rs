//! A block: some agents, their rows of W, and the boards that they write their messages on.
//!
//! Agents with a neighbor in another block are its *rim*, and have the first places. Only the rim's
//! board leaves the block. The *inner* agents need no other block to take a step, so they can run
//! ahead of the rim. Each part has two boards, which take turns.

use std::sync::Arc;
use std::time::Instant;

use super::barrier::Aborted;
use super::cohort::{Cohort, Sources, Step, Sweep};
use super::port::Port;
use super::rewiring::Rewiring;
use super::seating::Seating;
use super::{Blueprint, Traffic};
use crate::algorithm::AgentPanic;
use crate::math::Lane;
use crate::network::{Board, Schedule, Source};

/// The places in `boards` of a block's own. Its neighbors' follow.
const INNER: usize = 0;
const RIM: usize = 1;
const OWN: usize = 2;

pub(super) struct Block {
    /// The number of the agent at each place.
    pub numbers: Box<[u32]>,
    /// The neighboring blocks, ascending.
    pub neighbors: Vec<u32>,
    pub traffic: Traffic,
    /// The rounds that it has run.
    pub round: u64,
    pub cohort: Box<dyn Cohort>,
    pub port: Port,
    /// The places of the rim.
    rim: Box<[u32]>,
    /// The place last stepped.
    current: u32,
    sources: Sources,
    /// The boards to read: its own, then its neighbors' once they are collected.
    boards: Vec<Board>,
    /// The boards to write.
    spares: [Board; OWN],
    /// Whether the inner boards lie as an odd step needs them.
    is_odd: bool,
    schedule: Arc<Schedule>,
    /// The lanes of a row of a board.
    lanes: usize,
    rewiring: Option<Box<Rewiring>>,
}

/// A board of `rows` rows.
pub(super) fn blank_board(rows: usize, lanes: usize) -> Board {
    std::iter::repeat_n(Lane::ZERO, rows * lanes).collect()
}

impl Block {
    /// Block `index` with its agents, not yet joined to its neighbors.
    pub fn new(
        seating: &Seating,
        index: usize,
        blueprint: &Blueprint<'_>,
    ) -> Result<Self, AgentPanic> {
        let (roster, lanes) = (&seating.rosters[index], blueprint.schedule.lanes());
        let (deployment, network) = (blueprint.deployment, blueprint.deployment.network());
        let across =
            roster.rim().iter().flat_map(|&agent| network.graph().neighbors(agent as usize));
        let mut neighbors: Vec<_> = across.map(|&other| seating.seat(other).block).collect();
        neighbors.retain(|&block| block as usize != index);
        neighbors.sort_unstable();
        neighbors.dedup();
        neighbors.shrink_to_fit();

        let source = |(sender, weight)| {
            let seat = seating.seat(sender as u32);
            let (board, row) = match (seat.place as usize).checked_sub(roster.rim().len()) {
                _ if seat.block as usize != index => (
                    OWN + neighbors.partition_point(|&block| block < seat.block),
                    seat.place as usize,
                ),
                Some(row) => (INNER, row),
                None => (RIM, seat.place as usize),
            };
            let start = u32::try_from(row * lanes).expect("a board is under 256 GiB");
            Source::new(weight, board as u32, start)
        };
        let degrees =
            roster.numbers.iter().map(|&agent| network.graph().degree(agent as usize) + 1);
        let mut sources = Sources::with_capacity(roster.numbers.len(), degrees.sum());
        for &agent in &roster.numbers {
            sources.push(network.row(agent as usize).map(source));
        }

        let rim = roster.rim().len();
        let boards = || [roster.numbers.len() - rim, rim].map(|rows| blank_board(rows, lanes));
        let Blueprint { method, local, pace, mixing, .. } = *blueprint;
        Ok(Self {
            cohort: method.cohort(&roster.numbers, local, pace, mixing)?,
            numbers: roster.numbers[..].into(),
            neighbors,
            traffic: Traffic::default(),
            round: 0,
            port: Port::default(),
            rim: (0..rim as u32).collect(),
            current: 0,
            sources,
            boards: boards().into(),
            spares: boards(),
            is_odd: false,
            schedule: blueprint.schedule.clone(),
            lanes,
            rewiring: Rewiring::new(&deployment.wiring, deployment.times_samples()),
        })
    }

    /// Step `index` of the `0..=last` that take it through its next rounds.
    pub fn step(&self, index: u64, last: u64) -> Step {
        Step::nth(index, last, self.round, self.schedule.payloads.len())
    }

    /// Waits for the neighbors' boards of `exchange`, as [`Port::collect`] does.
    pub fn collect(
        &mut self,
        exchange: usize,
        patience: u32,
        arrived: impl FnMut(Instant),
    ) -> Result<(), Aborted> {
        let lanes = self.schedule.payloads[exchange].lanes();
        self.port.collect((RIM, lanes), &mut self.boards, patience, arrived)
    }

    /// Begins a step: the rim takes it. The boards that it receives must be collected.
    pub fn sweep_rim(&mut self, step: Step) {
        if let Some(rewiring) = &mut self.rewiring {
            let sent = rewiring.begin(step, &self.numbers, &self.sources, &self.schedule);
            self.traffic = self.traffic + sent;
        } else if let Some(exchange) = step.send
            && self.schedule.irregular_in(step.round).is_none()
        {
            let bytes = self.schedule.payloads[exchange].bytes();
            self.traffic = self.traffic + Traffic::of(self.sources.messages(), bytes);
        }
        let rim = std::mem::take(&mut self.rim);
        self.sweep(step, RIM, &rim);
        self.rim = rim;
        self.boards.truncate(OWN);
    }

    /// Sends the messages that the rim has just written.
    pub fn publish(&self, sent: Option<Instant>) -> Result<(), Aborted> {
        // A board that carries no message has no time of sending.
        let told = sent.and(self.rewiring.as_ref()).map(|rewiring| &rewiring.told);
        let sent = |link: usize| {
            sent.filter(|_| told.is_none_or(|told| told.contains(&self.neighbors[link])))
        };
        self.port.publish(&self.spares[RIM], sent)
    }

    /// The inner agents at `places` take a step. Their neighbors must have taken the one before.
    pub fn sweep_inner(&mut self, step: Step, places: &[u32]) {
        self.sweep(step, INNER, places);
    }

    /// Ends a step that every agent has taken.
    pub fn end(&mut self, step: Step) {
        match step.send {
            Some(_) => std::mem::swap(&mut self.boards[RIM], &mut self.spares[RIM]),
            None => self.round = step.round,
        }
    }

    fn sweep(&mut self, step: Step, part: usize, places: &[u32]) {
        if places.is_empty() {
            return;
        }
        if std::mem::replace(&mut self.is_odd, step.is_odd) != step.is_odd {
            std::mem::swap(&mut self.boards[INNER], &mut self.spares[INNER]);
        }
        let Some(mut rewiring) = self.rewiring.take() else {
            self.traffic = self.traffic + self.pass(step, part, places, None);
            return;
        };
        // Receiving and sending differ in wiring, and a round may end between them.
        if step.receive.is_some() {
            self.pass(Step { send: None, ..step }, part, places, Some(&rewiring.sources));
        }
        let has_ended = step.receive == Some(self.schedule.payloads.len() - 1);
        if let Some(log) = &mut rewiring.samples
            && (has_ended || log.len() < self.numbers.len())
        {
            log.extend(places.iter().map(|&at| self.cohort.state(at as usize).local.samples()));
        }
        self.pass(Step { receive: None, ..step }, part, places, None);
        self.rewiring = Some(rewiring);
    }

    #[inline(always)]
    fn pass(&mut self, step: Step, part: usize, places: &[u32], live: Option<&Sources>) -> Traffic {
        self.cohort.sweep(Sweep {
            step,
            places,
            numbers: &self.numbers,
            schedule: &self.schedule,
            sources: live.unwrap_or(&self.sources),
            boards: &self.boards,
            out: if step.send.is_some() { Arc::make_mut(&mut self.spares[part]) } else { &mut [] },
            first_row: if part == RIM { 0 } else { self.rim.len() },
            lanes: self.lanes,
            current: &mut self.current,
        })
    }

    /// Whether its wiring is worked out step by step, so that no agent may run ahead.
    pub fn is_rewired(&self) -> bool {
        self.rewiring.is_some()
    }

    /// If samples are timed, each place's count of them at the start and after each round since.
    pub fn take_samples(&mut self) -> Vec<u64> {
        let samples = self.rewiring.as_mut().and_then(|rewiring| rewiring.samples.as_mut());
        samples.map(std::mem::take).unwrap_or_default()
    }

    pub fn current_agent(&self) -> usize {
        self.numbers[self.current as usize] as usize
    }
}
