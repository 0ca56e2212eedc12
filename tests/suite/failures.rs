//! Runs that go wrong end promptly, say why, and keep what they have.

use std::sync::atomic::{AtomicUsize, Ordering};

use saddlestep::input::form::Count;
use saddlestep::input::{InputError, Keys};
use saddlestep::math::{Set, Vector};
use saddlestep::problem::{Context, DualSpace, Objective, Problem, ProblemKind, Query, Wanted};
use saddlestep::report::{Status, StudyRun};
use saddlestep::run::Unwatched;
use saddlestep::scenario::Registry;
use saddlestep::study::Study;

use crate::support::*;

/// `‖x‖²/2`, but agent 3 panics at its gradient number `at`; at 1000, only when it is measured.
#[derive(Clone, Copy)]
pub struct Faulty {
    at: usize,
}

struct Fuse(Option<usize>, AtomicUsize);

impl ProblemKind for Faulty {
    fn name() -> &'static str {
        "faulty"
    }

    fn about() -> &'static str {
        ""
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        Self { at: keys.required("at", "", Count(0, 9999)) }
    }

    fn build(&self, _: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        Ok(Box::new(*self))
    }
}

impl Problem for Faulty {
    fn dim(&self) -> usize {
        2
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        Box::new(Fuse((agent == 3).then_some(self.at), AtomicUsize::new(0)))
    }
}

impl Objective for Fuse {
    fn dual(&self) -> DualSpace {
        DualSpace::new(0, Set::Free)
    }

    fn value(&self, x: &Vector, _: &Vector) -> f64 {
        assert!(self.0 != Some(1000), "the fuse blew");
        x.norm_sq() / 2.0
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, _: &mut Vector) {
        assert!(
            query.wanted != Wanted::Both || self.0 != Some(self.1.fetch_add(1, Ordering::Relaxed)),
            "the fuse blew"
        );
        h.set([(1.0, query.x)]);
    }

    fn concavity(&self, _: Option<usize>) -> f64 {
        1.0
    }
}

fn execute(sandbox: &Sandbox, overrides: &[&str]) -> Vec<StudyRun> {
    let study = Study::new(&draft(overrides), &Registry::default().problem::<Faulty>()).unwrap();
    study.execute(&study.claim(Some(&sandbox.path("out")), false).unwrap(), |_| Unwatched).unwrap()
}

#[test]
fn a_panic_ends_the_run_with_the_agents_number_and_the_rows_so_far() {
    for engine in [
        &["engine=threads"][..],
        &["engine=threads", "sync=neighbors"],
        &["engine=pool", "workers=1"],
        &["engine=pool", "workers=4"],
    ] {
        for (at, rows) in [(0, 0), (1000, 0), (1, 1), (25, 3)] {
            let (sandbox, problem) =
                (Sandbox::new(), format!("problem={{ kind = 'faulty', at = {at} }}"));
            let summary = &execute(
                &sandbox,
                &[engine, &[&problem, "network.agents=40", "measure.every=10"]].concat(),
            )[0]
            .summary;
            assert_eq!(
                (summary.status, summary.reason.as_deref()),
                (Status::Failed, Some("agent 3 panicked: the fuse blew"))
            );
            assert_eq!(sandbox.json("out/summary.json")["status"], "failed");
            assert!(rows == 0 || sandbox.rows("out").len() == rows);
        }
    }
}

#[test]
fn a_failed_run_is_a_row_and_the_rest_go_on() {
    for eta in ["algorithm.eta_x=0.1", "algorithm.eta_x=tune"] {
        let sandbox = Sandbox::new();
        execute(&sandbox, &["problem=faulty", "sweep.problem.at=[0, 7, 9999]", eta]);
        let statuses: Vec<_> = read_csv(sandbox.path("out/runs.csv"))
            .iter()
            .map(|row| row["status"].clone())
            .collect();
        assert_eq!(statuses, ["failed", "failed", "finished"]);
    }
}

#[test]
fn a_run_that_blows_up_is_diverged_with_its_round_and_cause() {
    let sandbox = Sandbox::new();
    let run = |out: &str, overrides: &[&str]| {
        sandbox.run(&format!("run base.toml --out {out}"), overrides)
    };
    run("x", &["algorithm.eta_x=5", "measure.every=1"]).expect(3, &["diverged by round", "eta_x"]);
    let (summary, rows) = (sandbox.json("x/summary.json"), sandbox.rows("x"));
    assert_eq!(
        (&summary["status"], summary["rounds"].as_u64()),
        (&"diverged".into(), Some(rows.len() as u64 - 1))
    );
    assert!(rows.len() < 30);
    run("y", &["algorithm.eta_y=9", "problem.dual_set=none"]).expect(3, &["eta_y"]);
    run("nan", &["algorithm.eta_x=1e300", "rounds=1e12", "measure.every=0"])
        .expect(3, &["round 32", "finite"]);
    assert_eq!(sandbox.rows("nan")[1]["objective"], "");
}

#[test]
fn an_inner_solve_that_fails_leaves_its_cells_empty_and_says_so_once() {
    struct Stubborn;
    impl ProblemKind for Stubborn {
        fn name() -> &'static str {
            "stubborn"
        }
        fn about() -> &'static str {
            ""
        }
        fn read(_: &mut Keys<'_>) -> Self {
            Self
        }
        fn build(&self, _: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
            Ok(Box::new(Self))
        }
    }
    impl Problem for Stubborn {
        fn dim(&self) -> usize {
            1
        }
        fn objective(&self, _: usize) -> Box<dyn Objective> {
            Box::new(Self)
        }
    }
    /// `f = y`, which has no maximum.
    impl Objective for Stubborn {
        fn dual(&self) -> DualSpace {
            DualSpace::new(1, Set::Free)
        }
        fn value(&self, _: &Vector, y: &Vector) -> f64 {
            y.entries()[0]
        }
        fn gradient(&self, _: Query<'_>, h: &mut Vector, k: &mut Vector) {
            (h.entries_mut()[0], k.entries_mut()[0]) = (0.0, 1.0);
        }
        fn concavity(&self, _: Option<usize>) -> f64 {
            1.0
        }
    }
    let sandbox = Sandbox::new();
    let study =
        Study::new(&draft(&["problem=stubborn"]), &Registry::default().problem::<Stubborn>())
            .unwrap();
    let runs = study
        .execute(&study.claim(Some(&sandbox.path("out")), false).unwrap(), |_| Unwatched)
        .unwrap();
    assert_eq!(runs[0].summary.warnings.len(), 1);
    assert!(
        sandbox.rows("out").iter().all(|row| row["phi"].is_empty() && !row["objective"].is_empty())
    );
}
