//! The links, joints and springs that have a particle at one end, as links of the network.

use glam::DVec3;

use super::elements::Link;
use crate::sim::context::Context;
use crate::sim::model::Spring;
use crate::sim::solver::rigid::Law;
use crate::sim::state::{Group, TieState, springs_among};

/// A joint is a spring under which the whole network would sink by this fraction of a substep's
/// free fall.
const JOINT_SAG: f64 = 0.01;

/// The far end of a tie. The near end is always a particle.
#[derive(Clone, Copy)]
pub enum FarEnd {
    /// Its group, and its index there.
    Particle(usize, usize),
    /// A group, and a point from its centre in its own axes.
    Body(usize, DVec3),
    /// A point of a frame.
    Frame(Option<usize>, DVec3),
}

#[derive(Clone, Copy)]
pub struct PointTie {
    /// Its index in the model, unless it is one of a `Springs` node.
    pub number: Option<usize>,
    pub near: (usize, usize),
    pub far: FarEnd,
    /// 1 if the near end is its first one, or else −1.
    pub sign: f64,
    pub law: Law,
    pub strength: f32,
    pub state: TieState,
}

impl PointTie {
    /// Metres at rest.
    pub fn length(&self) -> f64 {
        match self.law {
            Law::Rod(rest) | Law::String(rest) | Law::Spring { rest, .. } => rest,
            _ => self.state.laid,
        }
    }

    /// Between two nodes, in a network of this many kg with substeps of `h` seconds.
    pub fn link(&self, points: [usize; 2], mass: f64, h: f64) -> Link {
        let mut link = Link::new(Spring { points, rest: 0.0, stiffness: 0.0, damping: 0.0 }, 0.0);
        (link.rest, link.is_tie) = (self.length(), true);
        match self.law {
            Law::Spring { stiffness, damping, .. } => {
                (link.stiffness, link.damping) = (stiffness, damping)
            }
            _ if link.rest < 1e-6 => {
                (link.rest, link.stiffness) = (0.0, mass / (JOINT_SAG * h * h))
            }
            law => (link.limit, link.is_rod) = (link.rest, !matches!(law, Law::String(_))),
        }
        link
    }
}

/// The ties of an island that are not between two rigid bodies, and the springs from a particle to
/// such a body. `members` are its groups of particles, and `bodies` those of its rigid bodies.
pub fn point_ties<'a>(
    context: &'a Context,
    members: &'a [usize],
    bodies: &'a [usize],
    groups: &'a [Group],
) -> impl Iterator<Item = PointTie> + 'a {
    let model = &context.model;
    let far_end = move |(group, index): (usize, usize), anchor| match model.groups[group].is_rigid()
    {
        true => FarEnd::Body(group, anchor),
        false => FarEnd::Particle(group, index),
    };
    let own = members
        .iter()
        .flat_map(move |&group| model.ties.indices_on(group).map(move |number| (group, number)));
    let ties = own.filter_map(move |(group, number)| {
        let (tie, state) = (&model.ties[number], context.ties[number]);
        let (held, ends, side) =
            (state.holds(tie, groups)?, state.ends?, usize::from(model.groups[tie.a].is_rigid()));
        let (near, anchor) = (held[side].filter(|near| near.0 == group)?, ends[1 - side].anchor);
        let far =
            held[1 - side].map_or(FarEnd::Frame(tie.frame, anchor), |end| far_end(end, anchor));
        let (law, strength) = crate::sim::solver::rigid::law_of(context, number);
        Some(PointTie {
            number: Some(number),
            near,
            far,
            sign: [1.0, -1.0][side],
            law,
            strength,
            state,
        })
    });
    let springs = springs_among(model, members, groups).chain(springs_among(model, bodies, groups));
    ties.chain(springs.take_while(move |_| !bodies.is_empty()).filter_map(move |spring| {
        let [a, b] = spring.ends.map(|end| model.groups[end.0].is_rigid());
        let [rest, stiffness, damping] =
            [spring.link.rest, spring.link.stiffness, spring.link.damping].map(f64::from);
        (a != b).then(|| PointTie {
            number: None,
            near: spring.ends[usize::from(a)],
            far: far_end(spring.ends[usize::from(b)], DVec3::ZERO),
            sign: 1.0,
            law: Law::Spring { rest, stiffness, damping },
            strength: 0.0,
            state: TieState::default(),
        })
    }))
}
