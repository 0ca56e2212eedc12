//! The `saddlestep` command.

#[global_allocator]
static ALLOCATOR: saddlestep::cli::Allocator = saddlestep::cli::Allocator;

fn main() -> std::process::ExitCode {
    saddlestep::cli::main(&saddlestep::scenario::Registry::default())
}
