//! What a run writes into its folder when it begins and when it ends.

use std::cell::RefCell;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::cautions::cautions;
use super::checkpoint::Written;
use super::host::Variable;
use super::{Manifest, Plan, RunError, Simulation, cores};
use crate::engine::{EngineError, EngineKind, Latencies, Traffic};
use crate::input::form::Number;
use crate::math::{Vector, spread};
use crate::measure::{Row, mean_x};
use crate::network::Account;
use crate::report::{
    self, FINAL_STATE, FORMAT, LATENCY_LOG, OutputError, PICTURE, Percentiles, Status, Summary,
};

/// How a run ended, and why if that needs saying.
pub(super) type Ending = (Status, Option<String>);

/// What a run has cost beside the totals of its last row.
#[derive(Default)]
pub(super) struct Costs {
    latencies: Latencies,
    account: Option<Account>,
    crossed: Traffic,
}

impl Costs {
    pub fn of(simulation: &mut Simulation<'_>, last: &Row) -> Self {
        // A run that failed may have gone past its last row.
        let account = (simulation.round() == last.round()).then(|| simulation.account());
        Self { latencies: simulation.latencies(), account, crossed: simulation.so_far.crossed }
    }
}

/// Writes the results of a run whose agents failed before its first row.
pub fn record_failure(
    plan: &Plan,
    folder: &Path,
    error: &EngineError,
) -> Result<Summary, RunError> {
    begin(plan, None, folder)?;
    let ending = (Status::Failed, Some(error.to_string()));
    finish(plan, folder, ending, Row::default(), Written::default(), Costs::default())
}

/// Clears what an earlier end left, and writes the settings.
pub(super) fn begin(plan: &Plan, eta_y: Option<f64>, folder: &Path) -> Result<(), OutputError> {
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
    report::replace_file(&folder.join(report::SCENARIO), |file| {
        if scenario.is_guarantee() {
            writeln!(file, "# Running this again draws new noise, and spends the budget again.")?;
        }
        write!(file, "{}", scenario.resolved)
    })
}

pub(super) fn finish(
    plan: &Plan,
    folder: &Path,
    (status, reason): Ending,
    last: Row,
    written: Written,
    Costs { latencies, account, crossed }: Costs,
) -> Result<Summary, RunError> {
    let wall_seconds = last.get("wall_seconds").unwrap_or(0.0);
    report::write_latency_log(folder, &latencies, Duration::from_secs_f64(wall_seconds))?;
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
        between_ranks: (plan.layout.kind() == EngineKind::Mpi).then_some(crossed),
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
        latency: Percentiles::of(&latencies),
        warnings: (written.unsolved.into_iter().chain(written.caveat))
            .chain(plan.statement.iter().flat_map(|statement| statement.warning.clone()))
            .collect(),
    };
    report::write_json(&folder.join(Summary::NAME), &summary)?;
    Ok(summary)
}

/// Writes the agents' last state and any picture of it, and after a private run's last planned
/// round, `release/`.
pub(super) fn write_states(
    simulation: &mut Simulation<'_>,
    folder: &Path,
    status: Status,
) -> Result<(), RunError> {
    let (Plan { scenario, problem, network, statement, .. }, round) =
        (simulation.plan, simulation.round());
    let (count, mean) = (network.graph().agents(), mean_x(&mut simulation.agents)?);
    let agents = RefCell::new(&mut simulation.agents);
    let each = |variable, mut numbers: Range<usize>| {
        let agents = &agents;
        std::iter::from_fn(move || agents.borrow_mut().next_arrays(variable, &mut numbers))
            .flatten()
    };
    let write = |folder: &Path, with_y: bool| {
        let xs = &mut each(Variable::X, 0..count);
        let ys = &mut each(Variable::StatedY, 0..if with_y { count } else { 0 });
        report::write_final_state(folder, (count, xs), mean.entries(), ys)
    };
    write(folder, scenario.output.y)?;
    if status == Status::Diverged {
        return Ok(());
    }
    // A picture shows records, and their perturbations are nearly the records.
    if scenario.output.report && !scenario.is_private() {
        let vector = |values: &[f64]| Vector::from_values(values, problem.precision());
        let y = |at: usize| vector(&each(Variable::Y, at..at + 1).next().unwrap_or_default().1);
        if let Some(picture) = problem.picture(&vector(mean.entries()), &y) {
            report::write_picture(folder, picture)?;
        }
    }
    if let Some(statement) = statement.as_ref().filter(|_| round == scenario.rounds) {
        report::write_release(folder, statement, |folder| write(folder, false))?;
    }
    Ok(())
}
