//! The `motes` program.

#[global_allocator]
static HEAP: &motes::cli::Heap = &stats_alloc::INSTRUMENTED_SYSTEM;

fn main() -> std::process::ExitCode {
    motes::cli::main(HEAP)
}
