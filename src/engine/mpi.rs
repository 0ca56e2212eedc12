//! The [`Job`] of `mpirun` or `srun`.

use std::any::Any;

use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use mpi::{Tag, Threading};

use super::job::{Job, Trade};
use crate::input::InputError;

const LETTER: Tag = 0;
const TRADE: Tag = 1;
/// MPI counts in 32 bits, so a letter goes in pages. A shorter one is its last.
const PAGE_BYTES: usize = 1 << 30;

/// Other threads may ask for these, and must not call MPI.
struct World {
    rank: usize,
    ranks: usize,
}

/// The job, and what keeps MPI running.
pub(super) fn start() -> Result<(&'static dyn Job, Box<dyn Any>), InputError> {
    // Only the thread that joins makes calls.
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)
        .filter(|&(_, granted)| granted >= Threading::Funneled)
        .ok_or_else(|| {
            InputError::key("engine", "needs an MPI that allows threads, started once")
        })?;
    let world =
        World { rank: universe.world().rank() as usize, ranks: universe.world().size() as usize };
    Ok((Box::leak(world.into()) as &World, Box::new(universe)))
}

impl Job for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn send(&self, to: usize, bytes: &[u8]) {
        let world = SimpleCommunicator::world();
        let (whole, last) = bytes.split_at(bytes.len() / PAGE_BYTES * PAGE_BYTES);
        for page in whole.chunks(PAGE_BYTES).chain([last]) {
            world.process_at_rank(to as i32).send_with_tag(page, LETTER);
        }
    }

    fn receive(&self, from: usize) -> Vec<u8> {
        let world = SimpleCommunicator::world();
        let page = || world.process_at_rank(from as i32).receive_vec_with_tag::<u8>(LETTER).0;
        let (mut bytes, mut pages) = (page(), 1);
        while bytes.len() == pages * PAGE_BYTES {
            bytes.extend(page());
            pages += 1;
        }
        bytes
    }

    fn trade(&self, trades: &mut dyn Iterator<Item = Trade<'_>>) {
        let (world, trades) = (SimpleCommunicator::world(), Vec::from_iter(trades));
        mpi::request::multiple_scope(2 * trades.len(), |scope, requests| {
            for (rank, outgoing, incoming) in trades {
                let other = world.process_at_rank(rank as i32);
                requests.add(other.immediate_receive_into_with_tag(scope, incoming, TRADE));
                requests.add(other.immediate_send_with_tag(scope, outgoing, TRADE));
            }
            requests.wait_all(&mut Vec::new());
        });
    }

    fn abort(&self) -> ! {
        SimpleCommunicator::world().abort(1)
    }
}
