//! `saddlestep privacy`.

use super::console;
use crate::algorithm::audit::{self, Finding};
use crate::input::InputError;
use crate::privacy::{AccountError, Releases};
use crate::report::{Status, format, terminal};
use crate::run::RunError;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Print the ε that Gaussian releases spend, when one record is replaced
    #[command(allow_negative_numbers = true)]
    Epsilon {
        /// The noise's standard deviation, in units of the clipping norm
        #[arg(long, value_name = "Z")]
        noise: f64,
        #[command(flatten)]
        plan: Plan,
    },
    /// Print the noise multiplier that meets an ε, when one record is replaced
    #[command(allow_negative_numbers = true)]
    Noise {
        /// The budget
        #[arg(long, value_name = "E")]
        epsilon: f64,
        #[command(flatten)]
        plan: Plan,
    },
    /// Attack the mechanisms, as they are and with faults put in
    Audit,
}

#[derive(Debug, clap::Args)]
pub(super) struct Plan {
    /// The chance that a record is in a release's Poisson sample
    #[arg(long, value_name = "R")]
    rate: f64,
    /// The number of releases
    #[arg(long, value_name = "T")]
    steps: u64,
    /// The δ at which ε is stated
    #[arg(long, value_name = "D")]
    delta: f64,
}

impl Plan {
    /// Prints the answer with every digit, since rounding could err towards less privacy.
    fn print(
        self,
        ask: impl Fn(Releases) -> Result<f64, AccountError>,
    ) -> Result<Status, RunError> {
        let Self { rate, steps, delta } = self;
        let answer = ask(Releases { rate, steps, delta }).map_err(|error| {
            InputError::on_command_line(format!("`--{}` {error}", error.setting()))
        })?;
        let (shortest, padded) = (answer.to_string(), format!("{answer:.6}"));
        console::print(if shortest.len() < padded.len() { &padded } else { &shortest })?;
        Ok(Status::Finished)
    }
}

pub(super) fn main(command: Command) -> Result<Status, RunError> {
    match command {
        Command::Epsilon { noise, plan } => plan.print(|releases| releases.epsilon(noise)),
        Command::Noise { epsilon, plan } => plan.print(|releases| releases.noise(epsilon)),
        Command::Audit => print_audits(),
    }
}

fn print_audits() -> Result<Status, RunError> {
    let findings = [audit::exact(), audit::statistical()].concat();
    let row = |finding: &Finding| {
        let verdict = match (finding.fault, finding.is_as_expected()) {
            (None, true) => "pass",
            (None, false) => "FAIL",
            (Some(_), true) => "caught",
            (Some(_), false) => "MISSED",
        };
        vec![
            finding.subject.clone(),
            finding.fault.unwrap_or("none").into(),
            format::digits(finding.value, 4),
            format!("{:.2} to {:.2}", finding.allowed.start(), finding.allowed.end()),
            verdict.into(),
        ]
    };
    let header = ["audit", "fault put in", "measured", "allowed", "verdict"].map(String::from);
    let rows = [header.into()].into_iter().chain(findings.iter().map(row));
    console::print(&terminal::table(2, rows))?;
    Ok(if findings.iter().all(Finding::is_as_expected) { Status::Finished } else { Status::Failed })
}
