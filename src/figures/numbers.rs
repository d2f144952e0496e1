//! Numbers as people read them.

use crate::scene::kinds::Settings;

/// Formats a number to about three significant figures.
pub fn three_figures(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - libm::log10(size).floor()).max(0.0) as usize),
    }
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
pub fn round_up(least: f64) -> f64 {
    let decade = libm::exp10(libm::log10(least).floor());
    [1.0, 2.0, 5.0]
        .map(|factor| factor * decade)
        .into_iter()
        .find(|&round| round >= least)
        .unwrap_or(10.0 * decade)
}

/// A multiple of `spacing`, with just the figures that tell it from the next.
pub fn tick(value: f64, spacing: f64) -> String {
    let [first, last] = [value.abs(), spacing].map(|size| (libm::log10(size) + 1e-9).floor());
    match value.abs() {
        size if size < spacing / 2.0 => "0".into(),
        size if (1e-3..1e6).contains(&size) => format!("{value:.*}", (-last).max(0.0) as usize),
        _ => format!("{value:.*e}", (first - last).max(0.0) as usize),
    }
}

/// A time in the scene's unit, to the figure that a step changes.
pub fn clock(seconds: f64, settings: &Settings) -> String {
    let (unit, length) = settings.time_unit();
    let decimals = (-libm::log10(settings.step / length)).ceil().clamp(0.0, 6.0) as usize;
    format!("{:.decimals$} {unit}", seconds / length)
}
