//! A run: its inputs, its history, seeking, the future that it left, and the thread that plays it.

mod compile;
mod deadline;
mod history;
mod instant;
mod playback;
mod retiming;
mod rides;
mod run;
mod script;
mod series;
mod trail;
mod worker;

pub use compile::compile;
pub use instant::Instant;
pub use playback::Playback;
pub use run::{Interaction, Run};
pub use script::Script;
pub use worker::{Command, DEFAULT_BUDGET, Player};

#[cfg(test)]
mod tests;
pub use series::Series;
