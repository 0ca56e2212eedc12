//! The engine's own barrier, model-checked on loom's primitives.

use loom::sync::Arc;
use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[path = "../../src/engine/barrier.rs"]
mod checked;
use checked::{Aborted, Barrier};

mod sync {
    pub use loom::sync::Condvar;
    pub use loom::sync::atomic::{AtomicUsize, Ordering};
    pub use loom::thread::yield_now;

    pub struct Mutex<T>(loom::sync::Mutex<T>);
    type Guard<'a> = loom::sync::MutexGuard<'a, ()>;

    impl Mutex<()> {
        pub fn new((): ()) -> Self {
            Self(loom::sync::Mutex::new(()))
        }

        pub fn lock(&self) -> Guard<'_> {
            self.0.lock().unwrap()
        }
    }

    pub fn sleep<'a>(wakeup: &Condvar, guard: Guard<'a>) -> Guard<'a> {
        wakeup.wait(guard).unwrap()
    }
}

/// Runs `party` on each of `parties` threads, in every interleaving with up to three preemptions.
fn check(parties: usize, party: fn(usize, &Barrier, &[AtomicUsize])) {
    for patience in [0, 1] {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(3);
        model.check(move || {
            let slots: Vec<_> = (0..parties).map(|_| AtomicUsize::new(0)).collect();
            let shared = Arc::new((Barrier::new(parties, patience), slots));
            let spawn = |index| {
                let shared = shared.clone();
                loom::thread::spawn(move || party(index, &shared.0, &shared.1))
            };
            let others: Vec<_> = (1..parties).map(spawn).collect();
            party(0, &shared.0, &shared.1);
            others.into_iter().for_each(|other| other.join().unwrap());
        });
    }
}

fn pass(rounds: usize, index: usize, barrier: &Barrier, slots: &[AtomicUsize]) {
    for round in 1..=rounds {
        slots[index].store(round, Relaxed);
        barrier.wait().unwrap();
        assert!(slots.iter().all(|slot| (round..=round + 1).contains(&slot.load(Relaxed))));
    }
}

#[test]
fn nobody_passes_before_all_arrive_and_what_they_wrote_is_seen() {
    check(2, |index, barrier, slots| pass(3, index, barrier, slots));
    check(3, |index, barrier, slots| pass(1, index, barrier, slots));
}

#[test]
fn an_abort_releases_every_waiter() {
    check(3, |index, barrier, _| match index {
        0 => barrier.abort(),
        _ => assert_eq!(barrier.wait(), Err(Aborted)),
    });
}

#[test]
fn an_abort_spares_a_wait_that_has_passed_and_fails_the_next() {
    check(2, |index, barrier, _| {
        assert_eq!(barrier.wait(), Ok(()));
        match index {
            0 => barrier.abort(),
            _ => assert_eq!(barrier.wait(), Err(Aborted)),
        }
    });
}
