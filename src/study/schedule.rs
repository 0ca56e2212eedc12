//! Which runs of a study go side by side, and which have the machine to themselves.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::{Case, Study};
use crate::engine::EngineKind;
use crate::input::memory;
use crate::report::{
    FORMAT, Folder, StudyEntry, StudyIndex, StudyRun, mark_not_private, remove_report, write_json,
    write_study_tables,
};
use crate::run::{Manifest, RunError, Watcher, cores};

impl Study {
    /// Runs whatever is not yet done in `folder`, and returns every run that has ended, in order.
    /// `watch` is asked for a watcher each time that work on a run begins.
    pub fn execute<W: Watcher>(
        &self,
        folder: &Folder,
        watch: impl Fn(&Case) -> W + Sync,
    ) -> Result<Vec<StudyRun>, RunError> {
        if self.is_single() {
            let summary = self.run(&self.cases[0], folder, cores(), &watch(&self.cases[0]))?;
            let entry = StudyEntry { folder: ".".into(), varied: self.cases[0].varied.clone() };
            return Ok(summary.map(|summary| StudyRun { entry, summary }).into_iter().collect());
        }
        let (entries, summaries): (Vec<_>, Vec<_>) = self.place(folder.path())?.into_iter().unzip();
        let index = StudyIndex { format: FORMAT, name: self.name.clone(), runs: entries };
        remove_report(folder.path())?;
        write_json(&folder.path().join(StudyIndex::NAME), &index)?;
        if self.cases.iter().any(|case| case.scenario.is_private()) {
            mark_not_private(folder.path())?;
        }
        let claim = |at: usize| {
            Folder::claim(&folder.path().join(&index.runs[at].folder), Some(Manifest::NAME))
        };

        // `threads` is there for its measured times, which a neighbor on the machine would spoil,
        // and `mpi` needs all its ranks.
        let is_timed =
            |&at: &usize| self.compares_latencies || self.cases[at].engine != EngineKind::Pool;
        let (timed, untimed): (Vec<_>, Vec<_>) =
            (0..self.cases.len()).filter(|&at| summaries[at].is_none()).partition(is_timed);
        let to_tune: Vec<_> = timed
            .iter()
            .copied()
            .filter(|&at| self.cases[at].scenario.algorithm.needs_tuning())
            .filter(|&at| self.cases[at].engine != EngineKind::Mpi)
            .collect();
        for (case, summary) in self.cases.iter().zip(&summaries) {
            if summary.is_some() {
                watch(case).skipped();
            }
        }
        let summaries = Mutex::new(summaries);
        let run = |at: usize, cores, watcher: &W| {
            let summary = self.run(&self.cases[at], &claim(at)?, cores, watcher)?;
            summaries.lock()[at] = summary;
            Ok(())
        };
        let tune = |at: usize, cores, watcher: &W| {
            self.prepare(&self.cases[at], &claim(at)?, cores, watcher).map(drop)
        };
        self.work_through(&to_tune, cores(), &watch, tune)?;
        self.work_through(&untimed, cores(), &watch, run)?;
        self.work_through(&timed, 1, &watch, run)?;

        let ended = index.runs.into_iter().zip(summaries.into_inner());
        let runs: Vec<_> = ended
            .filter_map(|(entry, summary)| Some(StudyRun { entry, summary: summary? }))
            .collect();
        write_study_tables(folder.path(), &runs)?;
        Ok(runs)
    }

    /// Does `work` on each of `cases`, up to `lanes` at a time as memory allows, and tells each how
    /// many cores are its own. It starts no more after an error or an interruption.
    fn work_through<W: Watcher>(
        &self,
        cases: &[usize],
        lanes: usize,
        watch: &(impl Fn(&Case) -> W + Sync),
        work: impl Fn(usize, usize, &W) -> Result<(), RunError> + Sync,
    ) -> Result<(), RunError> {
        let largest = cases.iter().map(|&at| self.cases[at].memory).max().unwrap_or(0);
        let fitting = usize::try_from(memory::limit() / 2 / largest.max(1)).unwrap_or(usize::MAX);
        let lanes = lanes.min(cases.len()).min(fitting).max(1);
        let share = cores() / lanes;
        let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let lane = || {
            while let Some(&at) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                let watcher = watch(&self.cases[at]);
                if watcher.is_interrupted() || has_failed.load(Ordering::Relaxed) {
                    break;
                }
                work(at, share, &watcher)
                    .inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            // With fewer threads than lanes, the work is still all done.
            let others: Vec<_> = (1..lanes)
                .flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, lane))
                .collect();
            let joined = others
                .into_iter()
                .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            [lane()].into_iter().chain(joined).collect()
        })
    }
}
