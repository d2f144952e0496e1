//! The `motes` program.

fn main() -> std::process::ExitCode {
    motes::cli::run()
}
