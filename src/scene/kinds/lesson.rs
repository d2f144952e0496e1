//! Nodes that make a scene into an exercise.

use std::sync::Arc;

use super::*;
use crate::scene::{Address, Node, Scene};

node! {
    /// Makes the scene open in presentation mode, with these words, its sliders and its plots.
    Lesson {
        /// Its heading.
        title: Arc<str> = Arc::from(""), Cosmetic;
        /// What the scene shows.
        caption: Arc<str> = Arc::from(""), Cosmetic, prose();
        /// One on each line.
        questions: Arc<str> = Arc::from(""), Cosmetic, prose();
        /// Opens at time 0, and waits.
        paused: bool = true, Cosmetic;
    }
}

node! {
    /// Offers one number of the scene in presentation mode. As a signal, it gives that number.
    Slider makes Signal {
        /// The node that has the number.
        node: Wire = None, Parameter;
        /// Its field, such as `mass`, or a part of one, such as `velocity.x`.
        field: Arc<str> = Arc::from(""), Parameter;
        /// The value at its left end.
        least: f32 = 0.0, Cosmetic, undriven();
        /// That at its right end.
        greatest: f32 = 1.0, Cosmetic, undriven();
        /// It moves in steps of this size. At 0 it moves freely.
        steps_by: f32 = 0.0, Cosmetic, at_least(0.0), undriven();
        /// Shown after the number, in place of the field's own unit.
        unit: Arc<str> = Arc::from(""), Cosmetic;
    }
}

impl Slider {
    /// The number that it sets, with the node that has it.
    pub(crate) fn address<'a>(&self, scene: &'a Scene) -> Result<(&'a Node, Address), String> {
        let node =
            self.node.and_then(|node| scene.node(node)).ok_or("choose the node that it sets")?;
        Ok((node, Address::find(node, &self.field)?))
    }
}
