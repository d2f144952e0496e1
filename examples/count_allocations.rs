//! The `motes` program on a counting allocator, so that `bench memory` can report allocations.
//!
//! ```sh
//! cargo run --release --example count_allocations -- bench memory
//! ```

#[global_allocator]
static HEAP: &motes::cli::Heap = &stats_alloc::INSTRUMENTED_SYSTEM;

fn main() -> std::process::ExitCode {
    motes::cli::main(HEAP)
}
