//! One display of progress for a whole study, and the way that Ctrl-C reaches its runs.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::console::note;
use crate::measure::Row;
use crate::report::format::{self, terminal_text};
use crate::run::{self, Watcher};
use crate::study::{Case, Study};

/// The time between redrawings of the bar, and between lines where there is no terminal for one.
const BAR_GAP: Duration = Duration::from_millis(50);
const LOG_GAP: Duration = Duration::from_secs(5);

/// Has Ctrl-C and SIGTERM end the runs at their next stop. Another, a second or more later,
/// ends the process at once. `timeout` and job schedulers send one signal twice in quick succession.
pub(super) fn catch_signals() {
    let mut first = None;
    let on_signal = move || {
        run::interrupt();
        if first.get_or_insert_with(Instant::now).elapsed() > Duration::from_secs(1) {
            std::process::exit(130);
        }
    };
    if let Err(cause) = ctrlc::set_handler(on_signal) {
        note(&format!("warning: Ctrl-C will end the run without a checkpoint: {cause}"));
    }
}

pub(super) struct Display {
    bar: ProgressBar,
    quiet: bool,
    began: Instant,
    runs: usize,
    state: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    /// Each run under way, by label.
    shares: HashMap<String, Share>,
    ended: usize,
    /// The runs' worth of work that was done before this process began.
    inherited: f64,
    last: Option<Instant>,
}

/// How much of a run is done, from 0 to 1.
struct Share {
    now: f64,
    /// When it was first seen.
    first: f64,
}

impl Display {
    pub(super) fn new(study: &Study, quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(1000) };
        bar.set_style(
            ProgressStyle::with_template("{bar:24} {wide_msg}").expect("a valid template"),
        );
        Self {
            bar,
            quiet,
            began: Instant::now(),
            runs: study.cases().len(),
            state: Mutex::default(),
        }
    }

    pub(super) fn watch(&self, case: &Case) -> Follower<'_> {
        Follower { display: self, label: case.label(), rounds: case.scenario.rounds }
    }

    fn show(&self, label: &str, doing: impl FnOnce() -> String) {
        let mut state = self.state.lock();
        let gap = if self.bar.is_hidden() { LOG_GAP } else { BAR_GAP };
        if self.quiet || state.last.is_some_and(|last| last.elapsed() < gap) {
            return;
        }
        state.last = Some(Instant::now());
        let done = state.ended as f64 + state.shares.values().map(|share| share.now).sum::<f64>();
        let done_here =
            done - state.inherited - state.shares.values().map(|share| share.first).sum::<f64>();
        let left = self.began.elapsed().as_secs_f64() * (self.runs as f64 - done) / done_here;
        let parts = [
            (self.runs > 1).then(|| format!("{} of {} runs done", state.ended, self.runs)),
            Duration::try_from_secs_f64(left)
                .ok()
                .map(|left| format!("about {:#} left", HumanDuration(left))),
            Some(if label.is_empty() { doing() } else { format!("{label}: {}", doing()) }),
        ];
        let line = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        if self.bar.is_hidden() {
            note(&line);
        } else {
            self.bar.set_message(terminal_text(&line));
            self.bar.set_position((1000.0 * done / self.runs as f64) as u64);
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// One run's side of the display.
pub(super) struct Follower<'a> {
    display: &'a Display,
    label: String,
    rounds: u64,
}

impl Watcher for Follower<'_> {
    fn tuning(&self, trial: u64) {
        self.display.show(&self.label, || format!("tuning, trial {trial}"));
    }

    fn progress(&self, round: u64, last: &Row) {
        let now = round as f64 / self.rounds.max(1) as f64;
        let mut state = self.display.state.lock();
        state.shares.entry(self.label.clone()).or_insert(Share { now, first: now }).now = now;
        drop(state);
        self.display.show(&self.label, || {
            let shown = ["grad_phi_sq", "objective"]
                .into_iter()
                .find_map(|column| Some((column, last.get(column)?)));
            let value = shown
                .map_or_default(|(column, value)| format!(", {column} {}", format::number(value)));
            format!("round {} of {}{value}", format::count(round), format::count(self.rounds))
        });
    }

    fn ended(&self) {
        let mut state = self.display.state.lock();
        state.ended += 1;
        state.inherited += state.shares.remove(&self.label).map_or(0.0, |share| share.first);
    }

    fn skipped(&self) {
        self.ended();
        self.display.state.lock().inherited += 1.0;
    }

    fn warn(&self, warning: &str) {
        let run = if self.label.is_empty() { String::new() } else { format!("{}: ", self.label) };
        self.display.bar.suspend(|| note(&format!("warning: {run}{warning}")));
    }

    fn is_interrupted(&self) -> bool {
        run::is_interrupted()
    }
}
