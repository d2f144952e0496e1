//! The settings of a whole scene.

use std::sync::Arc;

use super::*;

choice! {
    /// How particles and springs advance in time.
    Integrator { Auto, Euler, Symplectic, Verlet, Midpoint, Rk4, Adaptive, BackwardEuler, Trapezoidal, ImplicitMidpoint }
}

impl Integrator {
    pub(crate) const ALL: [Self; 10] = {
        use Integrator::*;
        [
            Auto,
            Euler,
            Symplectic,
            Verlet,
            Midpoint,
            Rk4,
            Adaptive,
            BackwardEuler,
            Trapezoidal,
            ImplicitMidpoint,
        ]
    };

    /// Whether an undamped oscillation grows under it, however short the step.
    pub(crate) fn amplifies(self) -> bool {
        matches!(self, Self::Euler | Self::Midpoint)
    }

    /// Its name on the command line.
    pub(crate) fn flag(self) -> &'static str {
        [
            "auto",
            "euler",
            "symplectic",
            "verlet",
            "midpoint",
            "rk4",
            "adaptive",
            "backward-euler",
            "trapezoidal",
            "implicit-midpoint",
        ][self as usize]
    }
}

choice! { Environment { Plain, Studio, Daylight, Dusk, Night } }

node! {
    /// How the scene runs. A change to a structural setting starts the run again.
    Settings {
        /// What the scene shows, in a line.
        about: Arc<str> = Arc::from(""), Cosmetic;
        /// Simulated time from one state to the next.
        step: f64 = 1.0 / 60.0, Structural, unit("s"), range(1e-6, 1e6);
        /// Parts that each step is cut into. Auto and Adaptive add more where they need them.
        substeps: u32 = 1, Parameter, range(1.0, 10_000.0), under("Run");
        /// The method for particles and springs. Rope and cloth run on constraints instead.
        integrator: Integrator = Integrator::Auto, Parameter;
        /// The error that Adaptive allows in a substep, relative to 1 + the size of the value.
        tolerance: f32 = 1e-5, Parameter, range(1e-7, 1.0), undriven(), only_if(|it: Settings| it.integrator == Integrator::Adaptive);
        /// Chooses the random numbers of every node.
        seed: u32 = 0, Structural, range(0.0, MAX_SEED), under("Run");
        /// Simulated seconds in each second of playback and of an export.
        time_scale: f32 = 1.0, Cosmetic, range(1e-9, 1e12), undriven();
        /// The length of an export, and of a run from the command line.
        duration: f32 = 5.0, Cosmetic, unit("s"), range(0.0, 1e9), undriven();
        /// Time that is simulated before frame 0, so that a fountain is already playing.
        pre_roll: f32 = 0.0, Structural, unit("s"), range(0.0, 600.0), under("Run");
        /// If above 0, turbulence, noise and the births of every source repeat after this time, to the nearest step.
        repeat: f32 = 0.0, Structural, unit("s"), range(0.0, 1e9), under("Run");
        /// Sources stop emitting while this many particles are alive, and fills are cut short to keep within it.
        particle_limit: u32 = 10_000_000, Parameter, range(0.0, 1e9), under("Run");
        /// A sky that lights the scene, and that smooth things mirror. Plain has only `background` and `ambient`.
        environment: Environment = Environment::Plain, Cosmetic, under("Picture");
        /// The colour behind everything.
        background: Colour = Colour(vec3(0.09, 0.1, 0.125)), Cosmetic, undriven(), under("Picture"), only_if(|it: Settings| it.environment == Environment::Plain);
        /// Light that reaches every surface.
        ambient: Colour = Colour(vec3(0.5, 0.53, 0.6)), Cosmetic, undriven(), under("Picture"), only_if(|it: Settings| it.environment == Environment::Plain);
        /// How much of that light is lost in corners, and under things.
        occlusion: f32 = 0.85, Cosmetic, range(0.0, 1.0), undriven(), under("Picture");
        /// How strongly light that is brighter than white spreads.
        bloom: f32 = 0.5, Cosmetic, range(0.0, 4.0), undriven(), under("Picture");
    }
}

impl Settings {
    /// The steps after which random things repeat, if they do.
    pub(crate) fn steps_in_round(&self) -> Option<i64> {
        (self.repeat > 0.0).then(|| ((f64::from(self.repeat) / self.step).round() as i64).max(1))
    }

    /// The same, in seconds.
    pub(crate) fn round(&self) -> Option<f64> {
        self.steps_in_round().map(|steps| steps as f64 * self.step)
    }

    /// The unit that times are best read in at this time scale, and the seconds in it.
    pub(crate) fn time_unit(&self) -> (&'static str, f64) {
        const DAY: f64 = 86_400.0;
        match self.time_scale {
            ..=2e-5 => ("µs", 1e-6),
            ..=0.02 => ("ms", 1e-3),
            ..30.0 => ("s", 1.0),
            ..1e3 => ("min", 60.0),
            ..3e4 => ("h", 3600.0),
            ..2e7 => ("days", DAY),
            _ => ("years", 365.25 * DAY),
        }
    }
}
