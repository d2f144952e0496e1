//! The steps after an instant. Forces and accelerations are measured over those.

use std::cell::OnceCell;

use crate::sim::collision::Report;
use crate::sim::context::{Context, KinematicTargets};
use crate::sim::math::lanes::Cpu;
use crate::sim::state::World;
use crate::sim::step::{Scratch, step};

/// An instant, with its coming steps. Each is taken once, for all the probes that need it.
pub struct Ahead<'a> {
    pub world: &'a World,
    pub cpu: Cpu,
    next: OnceCell<Option<NextStep>>,
    later: OnceCell<Option<[World; 2]>>,
}

pub struct NextStep {
    pub world: World,
    /// On each group, during the step.
    pub loads: Vec<Report>,
    /// The step's context with its pins and grip taken out, in which every point is free.
    pub context: Context,
    pub held: KinematicTargets,
}

impl<'a> Ahead<'a> {
    pub fn new(world: &'a World, cpu: Cpu) -> Self {
        Self { world, cpu, next: OnceCell::new(), later: OnceCell::new() }
    }

    /// `None` if it diverges.
    pub fn next(&self) -> Option<&NextStep> {
        let take = || {
            let (mut next, mut scratch) = (self.world.clone(), Scratch::new(self.cpu));
            scratch.context.reports_loads = true;
            step(&mut next, &mut scratch).ok()?;
            let held = std::mem::take(&mut scratch.context.kinematic);
            Some(NextStep { world: next, loads: scratch.reports, context: scratch.context, held })
        };
        self.next.get_or_init(take).as_ref()
    }

    /// This state, and the three after it.
    pub fn four(&self) -> Option<[&World; 4]> {
        let (next, mut scratch) = (&self.next()?.world, Scratch::new(self.cpu));
        let mut after = |world: &World| {
            let mut after = world.clone();
            step(&mut after, &mut scratch).ok().map(|()| after)
        };
        let [second, third] = self
            .later
            .get_or_init(|| {
                after(next).and_then(|second| after(&second).map(|third| [second, third]))
            })
            .as_ref()?;
        Some([self.world, next, second, third])
    }
}
