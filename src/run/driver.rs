//! Takes a run from its first row to its last.

use std::path::Path;
use std::time::{Duration, Instant};

use super::checkpoint::{self, Checkpoint, Written};
use super::outcome::{Costs, Ending, begin, finish, record_failure, write_states};
use super::{Manifest, Plan, RunError, Simulation, Watcher, secrecy};
use crate::measure::{Ladder, Row};
use crate::report::{Folder, MetricsFile, Status, Summary};

/// The rounds at which x is checked for blowing up, whatever rows are measured.
const CHECKS: Ladder = Ladder { share: 0.125, least: 32 };
/// How stale `metrics.csv` may be.
const FLUSH_GAP: Duration = Duration::from_millis(100);
/// The default time between checkpoints: this, or this many times what one costs.
const CHECKPOINT_GAP: (Duration, u32) = (Duration::from_secs(2), 200);
/// A run with less work than this to lose does not wait for the disk.
const WORTH_SYNCING: Duration = Duration::from_secs(1);

/// Runs `plan` into `folder`, from the checkpoint there if it has one. A run that diverges or whose
/// agents fail is no error: its summary says so.
pub fn execute(
    plan: &mut Plan,
    folder: &Folder,
    watcher: &dyn Watcher,
) -> Result<Summary, RunError> {
    let folder = folder.path();
    let manifest = Manifest::read(folder)?;
    manifest.as_ref().map(|manifest| manifest.admit(plan, folder)).transpose()?;
    let saved = Checkpoint::open(folder, plan)?;
    if let Some(manifest) = manifest.filter(|_| plan.scenario.is_guarantee()) {
        if let Some(summary) = manifest.outcome(plan, folder)? {
            return erase_keys(plan, folder, summary);
        }
        secrecy::check_replay(plan, folder, saved.is_some())?;
    }
    let mut simulation = match Simulation::start(plan) {
        // A record of failure must not replace results, or make it seem that a budget was spent.
        Err(RunError::Engine(error)) if saved.is_none() && !plan.scenario.is_guarantee() => {
            return record_failure(plan, folder, &error);
        }
        started => started?,
    };
    let is_resumed = saved.is_some();
    let written =
        saved.map(|saved| saved.restore(&mut simulation)).transpose()?.unwrap_or_default();

    // Nothing has been changed up to here, so a refusal loses nothing.
    begin(plan, simulation.steps()?.agreed_eta_y(), folder)?;
    let metrics = MetricsFile::open_at(folder, written.rows)?;
    if plan.scenario.is_guarantee() && !is_resumed {
        // The keys are on the disk before anything that was made with them.
        checkpoint::save(folder, &mut simulation, &written, true)?;
    }
    plan.statement.iter().flat_map(|it| &it.warning).for_each(|warning| watcher.warn(warning));
    let began = Instant::now();
    let mut driver = Driver {
        plan,
        folder,
        watcher,
        simulation,
        metrics,
        written,
        last: Row::default(),
        began,
        is_resumed,
    };
    let ending = match driver.run() {
        Err(RunError::Engine(error)) => (Status::Failed, Some(error.to_string())),
        ending => ending?,
    };
    driver.metrics.flush(false)?;
    let costs = Costs::of(&mut driver.simulation, &driver.last);
    let summary = finish(plan, folder, ending, driver.last, driver.written, costs)?;
    erase_keys(plan, folder, summary)
}

/// Erases secret keys once the release and the summary are written. Until then, a resumed run
/// needs them to write the same release again.
fn erase_keys(plan: &Plan, folder: &Path, summary: Summary) -> Result<Summary, RunError> {
    if plan.scenario.is_guarantee() && summary.status == Status::Finished {
        checkpoint::erase(folder)?;
    }
    Ok(summary)
}

struct Driver<'a> {
    plan: &'a Plan,
    folder: &'a Path,
    watcher: &'a dyn Watcher,
    simulation: Simulation<'a>,
    metrics: MetricsFile,
    written: Written,
    last: Row,
    began: Instant,
    is_resumed: bool,
}

impl Driver<'_> {
    /// Stops fixed by round number can end the run. Those fixed by time only save it and show it.
    fn run(&mut self) -> Result<Ending, RunError> {
        let scenario = &self.plan.scenario;
        let row_at_or_after = |round| scenario.measure.row_at_or_after(round).min(scenario.rounds);
        let gap_after = |cost: Duration| match scenario.output.checkpoint_every {
            Some(seconds) => Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            None => CHECKPOINT_GAP.0.max(cost * CHECKPOINT_GAP.1),
        };
        let (mut saved, mut gap) =
            (Instant::now(), gap_after(checkpoint::expected_cost(self.plan)));
        let mut flushed = None::<Instant>;
        loop {
            let (round, before) = (self.simulation.round(), self.written.clone());
            let (is_due, is_interrupted) =
                (row_at_or_after(round) == round, self.watcher.is_interrupted());
            let is_checked = CHECKS.at_or_after(round) == round;
            if is_due || is_interrupted || (is_checked && self.simulation.has_blown_up()?) {
                let ending =
                    self.record(is_due)?.or(is_interrupted.then_some((Status::Interrupted, None)));
                if let Some(ending) = ending {
                    self.save(&before)?;
                    write_states(&mut self.simulation, self.folder, ending.0)?;
                    return Ok(ending);
                }
            }
            if saved.elapsed() >= gap {
                let cost = self.save(&before)?;
                (saved, gap) = (Instant::now(), gap_after(cost));
            }
            if flushed.is_none_or(|flushed| flushed.elapsed() > FLUSH_GAP) {
                self.metrics.flush(false)?;
                flushed = Some(Instant::now());
            }
            self.watcher.progress(round, &self.last);
            self.simulation
                .advance_towards(row_at_or_after(round + 1).min(CHECKS.at_or_after(round + 1)))?;
        }
    }

    /// Takes a checkpoint, after the rows that it counts on, and says how long that took.
    fn save(&mut self, written: &Written) -> Result<Duration, RunError> {
        let began = Instant::now();
        let durably = self.is_resumed || began - self.began > WORTH_SYNCING;
        self.metrics.flush(durably)?;
        checkpoint::save(self.folder, &mut self.simulation, written, durably)?;
        let took = began.elapsed();
        self.watcher.saved(took);
        Ok(took)
    }

    /// Writes a row, and says whether it ends the run. Only a row that `is_due` can meet a target.
    fn record(&mut self, is_due: bool) -> Result<Option<Ending>, RunError> {
        let reading = self.simulation.measure()?;
        self.metrics.append(&reading.row)?;
        (self.last, self.written.rows) = (reading.row, self.metrics.end());
        let (round, scenario) = (self.simulation.round(), &self.plan.scenario);
        if let Some(divergence) = reading.divergence {
            return Ok(Some((
                Status::Diverged,
                Some(format!("diverged by round {round}: {divergence}")),
            )));
        }
        let unsolved = (!reading.is_solved).then(|| {
            "the inner maximization did not converge; where it does not, phi, grad_phi_sq and dual_error are empty"
                .to_string()
        });
        for (said, warning) in
            [(&mut self.written.unsolved, unsolved), (&mut self.written.caveat, reading.caveat)]
        {
            if let (None, Some(warning)) = (&said, warning) {
                self.watcher.warn(said.insert(format!("at round {round} {warning}")));
            }
        }
        Ok(if !is_due {
            None
        } else if scenario.measure.is_reached(&self.last) {
            Some((Status::Converged, None))
        } else if let Some(total) = scenario.measure.spent(&self.last) {
            Some((Status::Finished, Some(format!("the budget of {total} is spent"))))
        } else {
            (round == scenario.rounds).then_some((Status::Finished, None))
        })
    }
}
