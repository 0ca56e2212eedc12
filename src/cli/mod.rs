//! The command line: arguments in, terminal out.

mod allocator;
mod check;
mod console;
mod list;
mod privacy;
mod progress;
mod report;
mod run;
mod topology;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::engine::EngineKind;
use crate::input::InputError;
use crate::report::Status;
use crate::run::RunError;
use crate::scenario::{Draft, Registry, Scenario};

pub use allocator::Allocator;

/// Simulates decentralized optimization, with traffic and latency beside convergence.
#[derive(Debug, Parser)]
#[command(name = "saddlestep", version, after_help = "Start with: saddlestep run quickstart")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run a scenario, with its sweep and variants if it has any
    Run(run::Arguments),
    /// Run a scenario on several graphs, and rank them by the cost to its target
    Compare {
        #[command(flatten)]
        run: run::Arguments,
        /// Names of topologies and graph files, between commas
        #[arg(long, required = true, value_name = "LIST")]
        topologies: Vec<String>,
        /// Run each graph both with the barrier and with neighbor sync
        #[arg(long)]
        both_syncs: bool,
    },
    /// Make tables and plots from the folders of runs and studies
    Report(report::Arguments),
    /// Validate a scenario; print its resolved settings and a memory estimate
    Check(check::Arguments),
    /// List the methods, problems, topologies and shipped scenarios
    List,
    /// Describe a graph: agents, edges, spectral gap, degrees and diameter
    Topology(topology::Arguments),
    /// Account for Gaussian noise, or audit the privacy mechanisms
    #[command(subcommand)]
    Privacy(privacy::Command),
    /// Print the JSON Schema of scenario files, for editors
    Schema,
    /// Print a script that completes commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Args)]
struct ScenarioArguments {
    /// A scenario file, or the name of a shipped scenario
    #[arg(value_hint = clap::ValueHint::FilePath)]
    scenario: PathBuf,
    /// Override a key, as in algorithm.eta_x=0.05; a bare word is a string
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// Who steps the agents
    #[arg(long, ignore_case = true, value_parser = engine_names())]
    engine: Option<String>,
}

fn engine_names() -> Vec<&'static str> {
    EngineKind::NAMES.0.iter().map(|(name, _)| *name).collect()
}

impl ScenarioArguments {
    fn draft(&self) -> Result<Draft, InputError> {
        let mut draft = Draft::open(&self.scenario)?;
        for assignment in &self.overrides {
            draft.set(assignment)?;
        }
        if let Some(engine) = &self.engine {
            draft.set(&format!("engine={engine}"))?;
        }
        Ok(draft)
    }
}

/// Runs the command line with the methods and problems of `registry`.
///
/// It reads the process's arguments and takes over Ctrl-C, so call it once, from `main`.
pub fn main(registry: &Registry) -> ExitCode {
    ExitCode::from(match dispatch(Cli::parse().command, registry) {
        Ok(Status::Finished | Status::Converged) => 0,
        Ok(Status::Failed) => 1,
        Ok(Status::Diverged) => 3,
        Ok(Status::Interrupted) => 130,
        Err(error) => {
            console::note(&format!("error: {error}"));
            if matches!(error, RunError::Input(_)) { 2 } else { 1 }
        }
    })
}

fn dispatch(command: Command, registry: &Registry) -> Result<Status, RunError> {
    let text = match command {
        Command::Run(arguments) => return run::main(&arguments, None, registry),
        Command::Compare { mut run, topologies, both_syncs } => {
            if both_syncs {
                run.scenario.overrides.push("sweep.sync=['barrier', 'neighbors']".into());
            }
            return run::main(&run, Some(&topologies), registry);
        }
        Command::Privacy(command) => return privacy::main(command),
        Command::Report(arguments) => report::main(&arguments)?,
        Command::Check(arguments) => check::main(&arguments, registry)?,
        Command::List => list::main(registry),
        Command::Topology(arguments) => topology::main(&arguments)?,
        Command::Schema => format!("{:#}", Scenario::schema(registry)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "saddlestep", &mut script);
            String::from_utf8_lossy_owned(script)
        }
    };
    console::print(&text)?;
    Ok(Status::Finished)
}
