//! Nodes that show what is measured: on a plot, or over the picture.

use super::*;

choice! { PlotStyle { Lines, Snapshot, Histogram } }

node! {
    /// Draws probes against time or against another probe, and theories beside them.
    Plot {
        /// The probes and theories to draw.
        y: Wires = Wires::default(), Cosmetic, takes(Socket::Reading);
        /// The probe to draw them against, by its first number. With none, that is the time.
        x: Wire = None, Cosmetic, takes(Socket::Reading), only_if(|it: Plot| it.style != PlotStyle::Histogram);
        /// Lines follow the run. A snapshot has a dot for each particle at the playhead, and a histogram counts them.
        style: PlotStyle = PlotStyle::Lines, Cosmetic;
        /// The bars of a histogram. Their area is 1 in all.
        bins: u32 = 24, Cosmetic, range(1.0, 1000.0), only_if(|it: Plot| it.style == PlotStyle::Histogram);
        /// Averages each reading over this long, to steady a pressure or a rate.
        smoothing: f32 = 0.0, Cosmetic, unit("s"), at_least(0.0), undriven(), only_if(|it: Plot| it.style == PlotStyle::Lines);
        /// A logarithmic axis across.
        log_x: bool = false, Cosmetic;
        /// The same, upwards.
        log_y: bool = false, Cosmetic;
        /// Gives both axes one scale, so that a circle is round.
        equal_axes: bool = false, Cosmetic;
        /// The value at the bottom. Unless `top` is above it, the plot fits its data.
        bottom: f32 = 0.0, Cosmetic, undriven();
        /// That at the top.
        top: f32 = 0.0, Cosmetic, undriven();
    }
}

node! {
    /// A formula to draw on a plot.
    Theory makes Reading {
        /// The height, from the place `x` across the plot, the time `t` in seconds, and `a b c`. Two parts give a point for each `t`.
        formula: FormulaText = FormulaText("a * cos(b * t)".into()), Cosmetic, dialect(&Dialect::THEORY);
        /// A number for the formula.
        a: f32 = 1.0, Cosmetic;
        /// Another.
        b: f32 = 1.0, Cosmetic;
        /// A third.
        c: f32 = 0.0, Cosmetic;
    }
}

node! {
    /// Follows one particle or body in the picture: its path, its poses at equal times, and the forces on it.
    Tracer {
        /// The particles to follow one of.
        target: Wire = None, Cosmetic, needs(Socket::Particles);
        /// The number of that one, from 0.
        index: u32 = 0, Cosmetic;
        /// Draws where it has been since time 0.
        path: bool = true, Cosmetic;
        /// The time between the poses that it leaves behind. At 0 it leaves none.
        strobe: f32 = 0.0, Cosmetic, unit("s"), at_least(0.0), undriven();
        /// Draws its velocity.
        velocity: bool = false, Cosmetic;
        /// Draws each force on it, named and to scale.
        forces: bool = false, Cosmetic;
    }
}

node! {
    /// Shows a distance in the picture.
    Ruler {
        /// Particles, one of which takes the place of `to`.
        follow: Wire = None, Cosmetic, takes(Socket::Particles);
        /// The number of that one, from 0.
        index: u32 = 0, Cosmetic, only_if(|it: Ruler| it.follow.is_some());
        /// Where it reads 0.
        from: Vec3 = Vec3::ZERO, Cosmetic, unit("m"), range(-FAR, FAR), undriven();
        /// Its other end.
        to: Vec3 = Vec3::Y, Cosmetic, unit("m"), range(-FAR, FAR), undriven(), only_if(|it: Ruler| it.follow.is_none());
    }
}

node! {
    /// Shows an angle in the picture.
    Protractor {
        /// Particles, one of which takes the place of `to`.
        follow: Wire = None, Cosmetic, takes(Socket::Particles);
        /// The number of that one, from 0.
        index: u32 = 0, Cosmetic, only_if(|it: Protractor| it.follow.is_some());
        /// The corner.
        at: Vec3 = Vec3::Y, Cosmetic, unit("m"), range(-FAR, FAR), undriven();
        /// A point on the arm where it reads 0.
        from: Vec3 = Vec3::ZERO, Cosmetic, unit("m"), range(-FAR, FAR), undriven();
        /// A point on the other arm.
        to: Vec3 = Vec3::X, Cosmetic, unit("m"), range(-FAR, FAR), undriven(), only_if(|it: Protractor| it.follow.is_none());
    }
}
