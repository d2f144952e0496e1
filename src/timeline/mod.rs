//! A run: its log of inputs, its history, seeking, and the thread that plays it.

mod history;
mod run;
mod script;
mod series;
mod worker;

pub use script::Script;
pub use worker::{Command, Player};

#[cfg(test)]
mod tests;
