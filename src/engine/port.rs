//! How a block's rim board reaches the neighboring blocks.
//!
//! Within a process, each neighbor gets a handle to the board over a bounded channel. It drops that
//! handle before it sends its own next one, so nothing is copied or allocated, and a channel never
//! holds more than two parcels. Between ranks, the rows that a neighbor reads are copied.

use std::sync::Arc;
use std::time::Instant;

use bytemuck::{cast_slice, cast_slice_mut};
use crossbeam_channel::{Receiver, Sender, bounded};

use super::Traffic;
use super::barrier::Aborted;
use super::block::{Block, blank_board};
use super::job::Job;
use super::seating::Seating;
use crate::math::Lane;
use crate::network::{Board, Graph};

struct Parcel {
    board: Board,
    sent: Option<Instant>,
}

/// A block's links, in the order of its neighbors: either channels, or borders with other ranks.
#[derive(Default)]
pub(super) struct Port {
    senders: Vec<Sender<Parcel>>,
    receivers: Vec<Receiver<Parcel>>,
    abroad: Option<Box<Abroad>>,
}

struct Abroad {
    job: &'static dyn Job,
    borders: Vec<Border>,
    /// The lanes of a row of a board.
    lanes: usize,
    crossed: Traffic,
}

/// What passes between this rank and one other.
struct Border {
    rank: usize,
    /// The rows of this rank's rim that the other reads, and the reverse.
    exports: Vec<usize>,
    imports: Vec<usize>,
    outgoing: Vec<Lane>,
    incoming: Vec<Lane>,
    /// The other's rim board, as far as it is imported.
    mirror: Board,
}

/// Joins all the blocks of a run by channels.
pub(super) fn connect(blocks: &mut [Block]) {
    // Senders come in ascending order, so each block's receivers line up with its neighbors.
    for from in 0..blocks.len() {
        for link in 0..blocks[from].neighbors.len() {
            let (sender, receiver) = bounded(2);
            blocks[from].port.senders.push(sender);
            let to = blocks[from].neighbors[link] as usize;
            blocks[to].port.receivers.push(receiver);
        }
    }
}

impl Port {
    /// For this rank's block, whose `neighbors` are those of other ranks.
    pub fn abroad(
        job: &'static dyn Job,
        neighbors: &[u32],
        (seating, graph): (&Seating, &Graph),
        lanes: usize,
    ) -> Self {
        let facing = |block: usize, other: usize| {
            let faces = |agent: u32| {
                let mut neighbors = graph.neighbors(agent as usize).iter();
                neighbors.any(|&neighbor| seating.seat(neighbor).block as usize == other)
            };
            let rim = seating.rosters[block].rim().iter().enumerate();
            rim.filter(|&(_, &agent)| faces(agent)).map(|(row, _)| row).collect()
        };
        let border = |rank: usize| Border {
            rank,
            exports: facing(job.rank(), rank),
            imports: facing(rank, job.rank()),
            outgoing: Vec::new(),
            incoming: Vec::new(),
            mirror: blank_board(seating.rosters[rank].rim().len(), lanes),
        };
        let borders = neighbors.iter().map(|&rank| border(rank as usize)).collect();
        let abroad = Abroad { job, borders, lanes, crossed: Traffic::default() };
        Self { abroad: Some(abroad.into()), ..Self::default() }
    }

    /// Hands `board` to each neighbor in this process, with the time of sending for that link.
    pub fn publish(
        &self,
        board: &Board,
        sent: impl Fn(usize) -> Option<Instant>,
    ) -> Result<(), Aborted> {
        self.senders.iter().enumerate().try_for_each(|(link, sender)| {
            sender.send(Parcel { board: board.clone(), sent: sent(link) }).map_err(|_| Aborted)
        })
    }

    /// Adds each neighbor's board to `boards`. Other ranks get the `used` lanes of rows of board
    /// `own` in return. It yields `patience` times for a board before it sleeps, and `arrived`
    /// gets the time at which each was sent, if it carries one.
    pub fn collect(
        &mut self,
        (own, used): (usize, usize),
        boards: &mut Vec<Board>,
        patience: u32,
        mut arrived: impl FnMut(Instant),
    ) -> Result<(), Aborted> {
        if let Some(abroad) = &mut self.abroad {
            abroad.trade(&boards[own], used);
            boards.extend(abroad.borders.iter().map(|border| border.mirror.clone()));
        }
        for receiver in &self.receivers {
            let parcel = wait_for(receiver, patience)?;
            parcel.sent.map(&mut arrived);
            boards.push(parcel.board);
        }
        Ok(())
    }

    /// The MPI messages that it has sent, and their bytes.
    pub fn crossed(&self) -> Traffic {
        self.abroad.as_ref().map_or_default(|abroad| abroad.crossed)
    }
}

fn wait_for(receiver: &Receiver<Parcel>, patience: u32) -> Result<Parcel, Aborted> {
    for _ in 0..patience {
        if let Ok(parcel) = receiver.try_recv() {
            return Ok(parcel);
        }
        std::thread::yield_now();
    }
    receiver.recv().map_err(|_| Aborted)
}

impl Abroad {
    /// One message each way over each border.
    fn trade(&mut self, own: &[Lane], used: usize) {
        for Border { exports, imports, outgoing, incoming, .. } in &mut self.borders {
            outgoing.clear();
            exports.iter().for_each(|row| outgoing.extend(&own[row * self.lanes..][..used]));
            incoming.resize(imports.len() * used, Lane::ZERO);
            self.crossed = self.crossed + Traffic::of(1, size_of_val(&outgoing[..]));
        }
        self.job.trade(&mut self.borders.iter_mut().map(|border| {
            (border.rank, cast_slice(&border.outgoing), cast_slice_mut(&mut border.incoming))
        }));
        for Border { imports, incoming, mirror, .. } in &mut self.borders {
            let mirror = Arc::make_mut(mirror);
            for (row, message) in imports.iter().zip(incoming.chunks_exact(used.max(1))) {
                mirror[row * self.lanes..][..used].copy_from_slice(message);
            }
        }
    }
}
