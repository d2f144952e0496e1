//! Lets each link and joint take hold, and finds where its ends are.

use glam::{DQuat, DVec3};

use super::group::Group;
use super::ties::{TieEnd, TieState};
use super::world::World;
use crate::geometry::rotation_and_stretch;
use crate::sim::model::{TieKind, TieModel};

impl World {
    /// Lets each tie take hold as soon as it has started and both its ends are alive, and lets go
    /// of those that have stopped.
    pub(in crate::sim) fn lay_ties(&mut self) {
        for number in 0..self.ties.len() {
            if !self.model.ties[number].schedule().includes(self.midstep()) {
                self.ties[number] = TieState::default();
            } else if self.ties[number].ends.is_none() {
                self.ties[number].ends = self.tie_ends(&self.model.ties[number]);
                self.ties[number].laid =
                    self.tie_points(number, 0.0).map_or(0.0, |[a, b]| a.distance(b));
            }
        }
    }

    fn tie_ends(&self, tie: &TieModel) -> Option<[TieEnd; 2]> {
        let groups = tie.groups().map(|group| group.map(|group| &self.groups[group]));
        let mut ends = match &tie.kind {
            TieKind::Link(link) => {
                let link = &link.base;
                let end = |group: Option<&Group>, birth: u32, offset: DVec3| {
                    let Some(group) = group else {
                        return Some(TieEnd { anchor: link.anchor.into(), ..TieEnd::default() });
                    };
                    group.index_of(birth.into())?;
                    let anchor = group
                        .rigid()
                        .map_or(DVec3::ZERO, |rigid| rigid.rotation.conjugate() * offset);
                    Some(TieEnd { birth: birth.into(), anchor, ..TieEnd::default() })
                };
                [
                    end(groups[0], link.a_index, link.a_offset.into())?,
                    end(groups[1], link.b_index, link.b_offset.into())?,
                ]
            }
            TieKind::Joint(joint) => {
                let (mut at, mut births) = (joint.base.at.as_dvec3(), [0; 2]);
                // It moves to the point that it holds, so that nothing is pulled at the start.
                for (side, group) in
                    groups.iter().enumerate().filter_map(|(side, group)| Some((side, (*group)?)))
                {
                    let distance = |&index: &usize| group.precise_position(index).distance(at);
                    let index =
                        (0..group.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
                    births[side] = group.births[index];
                    at = if group.rigid().is_some() { at } else { group.precise_position(index) };
                }
                let axes =
                    DQuat::from_rotation_arc(DVec3::Z, joint.base.axis.as_dvec3().normalize());
                [0, 1].map(|side| {
                    let (anchor, rotation) = match groups[side].map(|group| (group, group.rigid()))
                    {
                        Some((group, Some(rigid))) => (
                            rigid.rotation.conjugate() * (at - group.precise_position(0)),
                            rigid.rotation,
                        ),
                        Some(_) => (DVec3::ZERO, DQuat::IDENTITY),
                        None => {
                            let pose = self.pose(tie.frame, 0.0);
                            (
                                pose.inverse().transform_point3(at),
                                rotation_and_stretch(pose.matrix3).0,
                            )
                        }
                    };
                    TieEnd {
                        birth: births[side],
                        anchor,
                        axes: rotation.conjugate() * axes,
                        depth: 0.0,
                    }
                })
            }
        };
        for (end, group) in ends.iter_mut().zip(groups) {
            if let Some(form) = group.and_then(Group::rigid).map(|rigid| &rigid.form) {
                end.depth = -form.shape.closest(form.centre + end.anchor).distance;
            }
        }
        Some(ends)
    }

    /// Where the two ends of a tie are, while it holds. A frame is taken `elapsed` seconds on.
    pub fn tie_points(&self, number: usize, elapsed: f64) -> Option<[DVec3; 2]> {
        let (model, state) = (&self.model.ties[number], &self.ties[number]);
        let (held, ends) = (state.holds(model, &self.groups)?, state.ends?);
        Some([0, 1].map(
            |side| match held[side].map(|(group, index)| (&self.groups[group], index)) {
                Some((group, index)) => {
                    let arm = group.rigid().map(|rigid| rigid.rotation * ends[side].anchor);
                    group.precise_position(index) + arm.unwrap_or_default()
                }
                None => self.pose(model.frame, elapsed).transform_point3(ends[side].anchor),
            },
        ))
    }

    /// From a joint's own axes to the world's, at its first end.
    pub fn joint_axes(&self, number: usize) -> Option<DQuat> {
        let rigid = self.groups[self.model.ties[number].a].rigid();
        Some(
            rigid.map_or(DQuat::IDENTITY, |rigid| rigid.rotation) * self.ties[number].ends?[0].axes,
        )
    }
}
