//! A run: its history, seeking, the future that it left, and the thread that plays it.

mod history;
mod run;
mod series;
mod worker;

pub use run::{Hands, Run};
pub use worker::{Command, DEFAULT_BUDGET, Player};

#[cfg(test)]
mod tests;
