//! Nodes that make signals: values that change with time.
//!
//! A signal has three components. A field that holds one number takes the first.

use std::sync::Arc;

use super::*;

const ZERO: Level = Level(Vec3::ZERO);
const ONE: Level = Level(Vec3::ONE);

node! {
    /// One value that several fields can share.
    Constant makes Signal {
        /// The value.
        value: Level = ONE, Parameter;
    }
}

node! {
    /// Goes from one value to another at a steady rate.
    Ramp makes Signal {
        /// The value at the start.
        from: Level = ZERO, Parameter;
        /// The value at the end.
        to: Level = ONE, Parameter;
        /// When it starts.
        start: f32 = 0.0, Parameter, unit("s");
        /// How long it takes.
        duration: f32 = 1.0, Parameter, unit("s"), at_least(1e-6);
        /// Keeps going at the same rate, before the start and after the end.
        endless: bool = false, Parameter;
    }
}

node! {
    /// A sine wave.
    Wave makes Signal {
        /// The value that it swings about.
        offset: Level = ZERO, Parameter;
        /// How far it swings each way.
        amplitude: Level = ONE, Parameter;
        /// The time of one whole swing.
        period: f32 = 2.0, Parameter, unit("s"), at_least(1e-6);
        /// How far through its swing it is at time 0.
        phase: f32 = 0.0, Parameter, unit("°");
    }
}

choice! { Ease { Inherit, Smooth, Rest, Linear, Hold } }

record! {
    /// A row of the table of a `Keyframes` node.
    Key {
        /// When.
        time: f32 = 0.0, Structural, unit("s");
        /// The value then.
        value: Level = ZERO, Structural;
        /// Smooth passes through without stopping or overshooting, Rest slows to a stop, Linear has straight lines on both sides, and Hold keeps the value until the next key.
        ease: Ease = Ease::Inherit, Structural;
    }
}

node! {
    /// Passes through given values at given times.
    Keyframes makes Signal {
        /// The times and values, in any order.
        keys: Rows<Key> = Rows::default(), Parameter;
        /// What a key with the ease Inherit has: Rest if this is on, and Linear if not.
        smooth: bool = true, Parameter;
        /// Starts again after the last key.
        repeat: bool = false, Parameter;
    }
}

node! {
    /// Wanders smoothly and at random.
    Noise makes Signal {
        /// The value that it wanders about.
        offset: Level = ZERO, Parameter;
        /// How far it can stray each way.
        amplitude: Level = ONE, Parameter;
        /// The time that it takes to forget where it was.
        period: f32 = 1.0, Parameter, unit("s"), at_least(1e-6);
        /// Chooses its path.
        seed: u32 = 0, Parameter, range(0.0, MAX_SEED);
    }
}

node! {
    /// A formula of the time `t`, in seconds.
    Expression makes Signal {
        /// One expression, or three with commas between them, such as `cos(t), 1, sin(t)`.
        formula: FormulaText = FormulaText(Arc::from("sin(t)")), Parameter;
    }
}
