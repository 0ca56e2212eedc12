//! Finds step sizes by trial runs.
//!
//! Step sizes lie on a geometric grid without ends. The first trials are very short and cover a
//! wide range. Then the trials grow fourfold, and at each length only the best point and its
//! neighbors are tried, moving on for as long as a neighbor is better. So losers are dropped early,
//! and the best point is never on an edge. Once a trial has met the target, no other runs longer.

use std::collections::HashMap;
use std::time::Instant;

use crate::algorithm::Steps;
use crate::engine::EngineError;
use crate::measure::{Ladder, Row, is_better_when_higher};
use crate::report::Tuning;
use crate::run::{Plan, Simulation, Watcher};
use crate::scenario::{MeasureSettings, StepSize};

/// Grid points in a doubling of a step size.
const OCTAVE: i32 = 4;
/// How far the search can go from where it starts, either way.
const REACH: i32 = 50 * OCTAVE;
/// The rounds of the first trials.
const SHORTEST: u64 = 32;
/// The rounds at which a trial is measured.
const ROWS: Ladder = Ladder { share: 1.0 / 16.0, least: 1 };
/// Without a target, `grad_phi_sq` has reached rounding at this share of its first value. Among
/// step sizes that get there, the quickest wins.
const FLOOR: f64 = 1e-26;

/// The exponents of `η_x` and `η_y` on the grid.
type Point = [i32; 2];

/// How a trial went. Less is better, and the variants are in that order.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Score {
    /// It met the target after these rounds, by this margin.
    Reached(u64, f64),
    /// It ended this far from the target.
    Short(f64),
    /// It ended without the measures that the goal needs, at this objective.
    Unsolved(f64),
    /// It blew up. Smaller steps count as better, which leads the search down.
    Diverged(i32),
}

/// Why the search ended early.
enum Halt {
    Interrupted,
    Failed(EngineError),
}

impl<E: Into<EngineError>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Tunes the step sizes that `plan` leaves open. `None` if the watcher interrupts.
pub fn tune(plan: &Plan, watcher: &dyn Watcher) -> Result<Option<Tuning>, EngineError> {
    let began = Instant::now();
    let mut goal = plan.scenario.measure.clone();
    goal.target.retain(|(column, _)| !plan.problem.columns().contains(&column.as_str()));
    let mut search = Search {
        plan,
        watcher,
        goal,
        // Scenarios' seeds are below 2⁶³.
        seed: plan.scenario.seed | 1 << 63,
        eta_y: None,
        length: SHORTEST.min(plan.scenario.rounds),
        scores: HashMap::new(),
        is_budget_spent: false,
        trials: 0,
        rounds: 0,
    };
    let (best, score) = match search.run() {
        Ok(best) => (search.steps(best), search.scores[&best]),
        Err(Halt::Interrupted) => return Ok(None),
        Err(Halt::Failed(error)) => return Err(error),
    };
    let [tunes_x, tunes_y] = search.tuned();
    let goal = if search.goal.target.is_empty() {
        "final grad_phi_sq, else objective"
    } else {
        "rounds to the target"
    };
    let has_ended_sooner = matches!(score, Score::Reached(..)) || search.is_budget_spent;
    Ok(Some(Tuning {
        eta_x: tunes_x.then_some(best.eta_x),
        eta_y: best.eta_y.filter(|_| tunes_y),
        goal: goal.into(),
        horizon: (!has_ended_sooner).then_some(plan.scenario.rounds),
        is_stable: !matches!(score, Score::Diverged(_)),
        seed: search.seed,
        trials: search.trials,
        rounds: search.rounds,
        seconds: began.elapsed().as_secs_f64(),
    }))
}

struct Search<'a> {
    plan: &'a Plan,
    watcher: &'a dyn Watcher,
    /// The scenario's target and budget, without any measure on test data.
    goal: MeasureSettings,
    seed: u64,
    /// The middle of the grid for `η_y`, if it is tuned.
    eta_y: Option<f64>,
    /// The rounds of a trial.
    length: u64,
    scores: HashMap<Point, Score>,
    is_budget_spent: bool,
    trials: u64,
    rounds: u64,
}

impl Search<'_> {
    fn tuned(&self) -> [bool; 2] {
        let algorithm = &self.plan.scenario.algorithm;
        [algorithm.eta_x, algorithm.eta_y].map(|eta| eta == StepSize::Tune)
    }

    fn steps(&self, point: Point) -> Steps {
        let algorithm = &self.plan.scenario.algorithm;
        // Three digits, so that the choice can be quoted and typed.
        let on_grid = |middle: f64, exponent: i32| {
            let eta = middle * (f64::from(exponent) / f64::from(OCTAVE)).exp2();
            format!("{eta:.2e}").parse().unwrap_or(eta)
        };
        Steps {
            eta_x: algorithm.eta_x.fixed().unwrap_or_else(|| on_grid(0.1, point[0])),
            eta_y: algorithm.eta_y.fixed().or(self.eta_y.map(|middle| on_grid(middle, point[1]))),
            batch: algorithm.batch,
        }
    }

    fn run(&mut self) -> Result<Point, Halt> {
        let [tunes_x, tunes_y] = self.tuned();
        if tunes_y {
            let mut simulation = Simulation::trial(self.plan, self.steps([0, 0]), self.seed)?;
            self.eta_y = Some(simulation.steps()?.least.1);
        }
        let wide = (-4..=2).filter(|_| tunes_x).map(|step| [2 * OCTAVE * step, 0]);
        let mut best = self.best_of([0, 0], wide.collect())?;
        loop {
            best = self.climb(best, OCTAVE)?;
            let has_arrived =
                matches!(self.scores[&best], Score::Reached(..)) || self.is_budget_spent;
            if has_arrived || self.length == self.plan.scenario.rounds {
                break;
            }
            self.length = (4 * self.length).min(self.plan.scenario.rounds);
            self.scores.retain(|_, score| matches!(score, Score::Diverged(_)));
        }
        [OCTAVE / 2, OCTAVE / 4].into_iter().try_fold(best, |best, stride| self.climb(best, stride))
    }

    /// Moves to the best neighbor, `stride` points away, until none is better.
    fn climb(&mut self, mut best: Point, stride: i32) -> Result<Point, Halt> {
        let [along_x, along_y] =
            self.tuned().map(|is_tuned| if is_tuned { &[0, -1, 1][..] } else { &[0] });
        loop {
            let moves = along_x.iter().flat_map(|x| along_y.iter().map(move |y| [x, y]));
            let neighbors = moves.map(|[x, y]| [best[0] + x * stride, best[1] + y * stride]);
            let within_reach =
                neighbors.filter(|point| point.iter().all(|exponent| exponent.abs() <= REACH));
            match self.best_of(best, within_reach.collect())? {
                same if same == best => return Ok(best),
                better => best = better,
            }
        }
    }

    fn best_of(&mut self, mut best: Point, rivals: Vec<Point>) -> Result<Point, Halt> {
        for rival in rivals.into_iter().chain([best]) {
            if self.score(best)? > self.score(rival)? {
                best = rival;
            }
        }
        Ok(best)
    }

    fn score(&mut self, point: Point) -> Result<Score, Halt> {
        if let Some(&score) = self.scores.get(&point) {
            return Ok(score);
        }
        self.trials += 1;
        self.watcher.tuning(self.trials);
        let mut simulation = Simulation::trial(self.plan, self.steps(point), self.seed)?;
        let score = self.follow(&mut simulation)?.unwrap_or(Score::Diverged(point[0] + point[1]));
        self.rounds += simulation.round();
        if let Score::Reached(rounds, _) = score {
            self.length = rounds;
        }
        self.scores.insert(point, score);
        Ok(score)
    }

    /// Runs one trial to its end. `None` if it diverges.
    fn follow(&mut self, simulation: &mut Simulation<'_>) -> Result<Option<Score>, Halt> {
        let mut floor = None;
        loop {
            let (reading, round) = (simulation.measure()?, simulation.round());
            if reading.divergence.is_some() {
                return Ok(None);
            }
            let row = &reading.row;
            let floor = *floor.get_or_insert(row.get("grad_phi_sq").unwrap_or(0.0) * FLOOR);
            let distance = self.distance(row);
            let is_reached = match self.goal.target[..] {
                [] => distance.is_some_and(|grad_phi_sq| grad_phi_sq < floor),
                _ => self.goal.is_reached(row),
            };
            let is_spent = self.goal.spent(row).is_some();
            self.is_budget_spent |= is_spent;
            if is_reached && let Some(distance) = distance {
                return Ok(Some(Score::Reached(round, distance)));
            }
            if is_spent || round >= self.length {
                let unsolved = row.get("objective").map(Score::Unsolved);
                return Ok(distance.map(Score::Short).or(unsolved));
            }
            let next = self.row_after(round);
            while simulation.round() < next {
                if self.watcher.is_interrupted() {
                    return Err(Halt::Interrupted);
                }
                simulation.advance_towards(next)?;
            }
        }
    }

    /// Close rows matter only where the trial may end. Before that, doubling finds a blow-up.
    fn row_after(&self, round: u64) -> u64 {
        let can_end_early = !self.goal.target.is_empty() || !self.goal.budget.is_empty();
        let next = if can_end_early && round >= self.length / 8 {
            ROWS.at_or_after(round + 1)
        } else {
            (2 * round).max(self.length / 8).max(1)
        };
        next.min(self.length)
    }

    /// The worst shortfall from the target, as a share of each level; or else `grad_phi_sq`.
    fn distance(&self, row: &Row) -> Option<f64> {
        if self.goal.target.is_empty() {
            return row.get("grad_phi_sq");
        }
        self.goal.target.iter().try_fold(f64::NEG_INFINITY, |worst, (column, level)| {
            let excess = (row.get(column)? - level) / if *level == 0.0 { 1.0 } else { level.abs() };
            Some(worst.max(if is_better_when_higher(column) { -excess } else { excess }))
        })
    }
}
