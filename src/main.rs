//! The `saddlestep` command.

fn main() -> std::process::ExitCode {
    saddlestep::cli::main(&saddlestep::scenario::Registry::default())
}
