//! The process's scratch spaces: one per core, lent to one caller at a time.

use std::sync::LazyLock;

use parking_lot::{Condvar, Mutex};

use super::pass::Workspace;
use crate::input::memory::all_cores;

static SHARED: LazyLock<Pool> = LazyLock::new(|| Pool::new(all_cores()));

struct Pool {
    /// A stack, so that a lone caller keeps to one warm space and the others stay empty.
    idle: Mutex<Vec<Workspace>>,
    returned: Condvar,
}

impl Pool {
    fn new(spaces: usize) -> Self {
        let idle = Mutex::new((0..spaces).map(|_| Workspace::default()).collect());
        Self { idle, returned: Condvar::new() }
    }

    fn lend(&'static self) -> Scratch {
        let mut idle = self.idle.lock();
        loop {
            match idle.pop() {
                Some(workspace) => return Scratch { workspace, pool: self },
                None => self.returned.wait(&mut idle),
            }
        }
    }
}

/// Working memory for any network, and a turn to compute. Dropping it, in a panic too, passes
/// both on.
pub struct Scratch {
    pub(super) workspace: Workspace,
    pool: &'static Pool,
}

impl Scratch {
    /// Waits for one of the spaces, of which there is one per core.
    ///
    /// While holding it, wait for nothing that may need one: no second `acquire`, no other
    /// agent's message and no parallel iterator.
    pub fn acquire() -> Self {
        SHARED.lend()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.pool.idle.lock().push(std::mem::take(&mut self.workspace));
        self.pool.returned.notify_one();
    }
}

#[cfg(test)]
impl Scratch {
    /// A space that nothing has used.
    pub(super) fn fresh() -> Self {
        Box::leak(Box::new(Pool::new(1))).lend()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn no_more_callers_compute_than_there_are_spaces() {
        static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(2));
        let inside = AtomicUsize::new(0);
        thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    let _turn = POOL.lend();
                    assert!(inside.fetch_add(1, SeqCst) < 2);
                    thread::sleep(Duration::from_millis(2));
                    inside.fetch_sub(1, SeqCst);
                });
            }
        });
    }

    #[test]
    fn a_panic_returns_the_space() {
        static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(1));
        let failing = thread::spawn(|| {
            let _turn = POOL.lend();
            panic!("an agent failed");
        });
        assert!(failing.join().is_err());
        assert_eq!(POOL.idle.lock().len(), 1);
    }
}
