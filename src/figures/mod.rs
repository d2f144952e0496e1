//! Plots, and the lines and words over a picture, as flat drawings for the editor and for exports.

mod annotations;
mod arrows;
mod axes;
mod drawing;
mod figure;
mod numbers;
mod plots;
mod svg;

pub use annotations::{Annotations, Diagram, diagrams, strobe_poses};
pub use axes::{Axes, Window};
pub use drawing::{Anchor, Colour, Drawing, Ink, Mark};
pub use figure::{Figure, Style, Trace};
pub use numbers::{clock, round_up, three_figures};
pub use plots::{Measured, figure_of, time_label};
