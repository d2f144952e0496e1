//! Links and joints, which together are called *ties*.

use super::groups::Recipe;
use super::schedule::Schedule;
use super::signal::Driven;
use crate::scene::kinds::{Joint, Link};

#[derive(Debug)]
pub enum TieKind {
    Link(Driven<Link>),
    Joint(Driven<Joint>),
}

#[derive(Debug)]
pub struct TieModel {
    pub recipe: Recipe,
    pub kind: TieKind,
    /// The groups at its ends. With no `b`, the second end is in `frame`, or else in the world.
    pub a: usize,
    pub b: Option<usize>,
    pub frame: Option<usize>,
}

impl TieModel {
    pub fn schedule(&self) -> Schedule {
        match &self.kind {
            TieKind::Link(link) => link.schedule,
            TieKind::Joint(joint) => joint.schedule,
        }
    }

    pub fn groups(&self) -> [Option<usize>; 2] {
        [Some(self.a), self.b]
    }
}
