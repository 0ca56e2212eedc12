//! Takes a run from its first row to its last, and writes its folder.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use super::cautions::cautions;
use super::checkpoint::{self, Checkpoint, Written};
use super::{Manifest, Plan, RunError, Simulation, Watcher, cores, secrecy};
use crate::engine::{EngineError, Latencies};
use crate::input::form::Number;
use crate::math::spread;
use crate::measure::{Ladder, Row};
use crate::network::Account;
use crate::report::{
    self, FINAL_STATE, FORMAT, Folder, LATENCY_LOG, MetricsFile, OutputError, PICTURE, Percentiles,
    Status, Summary,
};

/// The rounds at which x is checked for blowing up, whatever rows are measured.
const CHECKS: Ladder = Ladder { share: 0.125, least: 32 };
/// How stale `metrics.csv` may be.
const FLUSH_GAP: Duration = Duration::from_millis(100);
/// The default time between checkpoints: this, or this many times what one costs.
const CHECKPOINT_GAP: (Duration, u32) = (Duration::from_secs(2), 200);
/// A run with less work than this to lose does not wait for the disk.
const WORTH_SYNCING: Duration = Duration::from_secs(1);

/// How a run ended, and why if that needs saying.
type Ending = (Status, Option<String>);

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
        Err(RunError::Engine(error)) => return record_failure(plan, folder, &error),
        started => started?,
    };
    let is_resumed = saved.is_some();
    let written =
        saved.map(|saved| saved.restore(&mut simulation)).transpose()?.unwrap_or_default();

    // Nothing has been changed up to here, so a refusal loses nothing.
    let agents = simulation.agents()?;
    let eta_y = Some(agents[0].local.eta_y)
        .filter(|&eta| agents.iter().all(|agent| agent.local.eta_y == eta));
    begin(plan, eta_y, folder)?;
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
    // A run that failed may have gone past its last row.
    let account =
        (driver.simulation.round() == driver.last.round()).then(|| driver.simulation.account());
    let summary = finish(
        plan,
        folder,
        ending,
        driver.last,
        driver.written,
        &driver.simulation.latencies(),
        account,
    )?;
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

/// Writes the results of a run whose agents failed before its first row.
pub fn record_failure(
    plan: &Plan,
    folder: &Path,
    error: &EngineError,
) -> Result<Summary, RunError> {
    begin(plan, None, folder)?;
    let ending = (Status::Failed, Some(error.to_string()));
    finish(plan, folder, ending, Row::default(), Written::default(), &Latencies::default(), None)
}

/// Clears what an earlier end left, and writes the settings.
fn begin(plan: &Plan, eta_y: Option<f64>, folder: &Path) -> Result<(), OutputError> {
    for path in [Summary::NAME, FINAL_STATE, LATENCY_LOG, PICTURE]
        .map(|name| folder.join(name))
        .iter()
        .filter(|path| path.exists())
    {
        std::fs::remove_file(path).map_err(OutputError::on(path))?;
    }
    report::remove_report(folder)?;
    Manifest::write(plan, eta_y, folder)?;
    let mut scenario = plan.scenario.clone();
    if !plan.method.is_on_ball() {
        eta_y.inspect(|eta| scenario.settle("algorithm.eta_y", Number::Any, eta));
    }
    if scenario.is_private() {
        report::mark_not_private(folder)?;
    }
    report::replace_file(&folder.join("scenario.toml"), |file| {
        if scenario.is_guarantee() {
            writeln!(file, "# Running this again draws new noise, and spends the budget again.")?;
        }
        write!(file, "{}", scenario.resolved)
    })
}

fn finish(
    plan: &Plan,
    folder: &Path,
    (status, reason): Ending,
    last: Row,
    written: Written,
    latencies: &Latencies,
    account: Option<Account>,
) -> Result<Summary, RunError> {
    let wall_seconds = last.get("wall_seconds").unwrap_or(0.0);
    report::write_latency_log(folder, latencies, Duration::from_secs_f64(wall_seconds))?;
    report::write_edges(folder, &plan.network, account.as_ref())?;
    let summary = Summary {
        format: FORMAT,
        not_private: plan.scenario.is_private().then(|| report::NOT_PRIVATE.into()),
        privacy: plan.statement.clone(),
        version: crate::VERSION.into(),
        status,
        reason,
        engine: plan.layout.kind().name().into(),
        threads: plan.layout.workers(),
        cores: cores(),
        rounds: last.round(),
        agents: plan.network.graph().agents(),
        graph: plan.network.graph().shape().name().into(),
        edges: plan.network.graph().edges_in_use(),
        spectral_gap: plan.network.spectral_gap(),
        messages: last.count("messages"),
        bytes: last.count("bytes"),
        model_seconds: last.get("model_seconds").unwrap_or(0.0),
        time: account.map(|account| Account { traffic: Vec::new(), ..account }),
        rounds_per_second: (wall_seconds > 0.0).then(|| last.round() as f64 / wall_seconds),
        target: plan.scenario.measure.target.iter().cloned().collect(),
        budget: plan.scenario.measure.budget.iter().cloned().collect(),
        cautions: cautions(plan, status, &last),
        last,
        measured_on: plan.problem.measured_on(),
        constants: spread(plan.is_spread, || plan.problem.constants())
            .filter(|known| known.kappa.is_finite()),
        tuning: plan.tuning.clone(),
        latency: Percentiles::of(latencies),
        warnings: (written.unsolved.into_iter().chain(written.caveat))
            .chain(plan.statement.iter().flat_map(|statement| statement.warning.clone()))
            .collect(),
    };
    report::write_json(&folder.join(Summary::NAME), &summary)?;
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
                    let agents = self.simulation.agents()?;
                    report::write_final_state(self.folder, &agents, scenario.output.y)?;
                    // A picture shows records, and their perturbations are nearly the records.
                    let shows = scenario.output.report && !scenario.is_private();
                    if shows && ending.0 != Status::Diverged {
                        report::write_picture(self.folder, &*self.plan.problem, &agents)?;
                    }
                    self.release(ending.0)?;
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

    /// After a private run's last planned round, writes `release/`.
    fn release(&mut self, status: Status) -> Result<(), RunError> {
        let scenario = &self.plan.scenario;
        let is_whole = status != Status::Diverged && self.simulation.round() == scenario.rounds;
        if let Some(statement) = self.plan.statement.as_ref().filter(|_| is_whole) {
            report::write_release(self.folder, &self.simulation.agents()?, statement)?;
        }
        Ok(())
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
