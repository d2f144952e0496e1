//! A probe and a volume that may touch, and where they are nearest.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use super::knots::Knots;
use super::movers::{Movers, Side, Weighted};
use super::solid::{OnSkin, Skin};
use crate::geometry::Closest;
use crate::scene::NodeId;
use crate::sim::collision::Coefficients;
use crate::sim::solver::columns::SolverPart;

/// The skin of a solid is known to within this fraction of a cell.
const SLOP: f32 = 0.25;

#[derive(Clone, Copy)]
pub enum Probe {
    /// These three are of the part with this number.
    Point(usize, usize),
    /// With its index among the samples of that solid.
    Sample(usize, usize, Weighted),
    Face(usize, [usize; 3]),
    /// A point of a rigid body, from its centre in its own axes.
    OfBody(usize, DVec3),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Volume {
    Body(usize),
    /// The solid that is the part with this number.
    Solid(usize),
}

pub struct Candidate {
    pub probe: Probe,
    pub volume: Volume,
    /// That of the volume.
    pub node: NodeId,
    pub radius: f32,
    pub coefficients: Coefficients,
    /// They cannot touch until the island's fastest things have closed by this many metres.
    pub due: f32,
    /// Where they were last nearest: as the weights of a face, or in a solid's lattice.
    pub hint: Vec3,
}

pub struct Near {
    /// The probe, and then the volume.
    pub sides: [Side; 2],
    pub normal: DVec3,
    pub separation: f64,
    /// A penetration of up to this many metres may be only the error of the skin, and is not mended.
    pub slop: f64,
    /// See [`OnSkin`].
    pub is_caught: bool,
}

impl Candidate {
    /// The nearest part of the volume before this substep, and any other that is within `reach`.
    /// `skins` has an entry for each of `parts`.
    pub fn narrow_phase(
        &mut self,
        (parts, skins): (&[SolverPart], &[Skin]),
        knots: &Knots,
        movers: &Movers,
        reach: f64,
    ) -> SmallVec<[Near; 2]> {
        let (columns, radius, mut found) =
            (&*movers.columns, f64::from(self.radius), SmallVec::new());
        let at = |slot| columns.last_position(slot);
        let on_skin = |probe: Side, on: OnSkin| Near {
            sides: [probe, Side::Points(on.carriers)],
            normal: on.normal.into(),
            separation: f64::from(on.distance) - radius,
            slop: f64::from(SLOP * on.cell),
            is_caught: on.is_caught,
        };
        let on_body = |points: Weighted, body: usize, arm: DVec3, on: Closest| Near {
            sides: [Side::Points(points), Side::Body(body, arm)],
            normal: on.normal,
            separation: on.distance,
            slop: 0.0,
            is_caught: false,
        };
        let (part, points) =
            match (self.probe, self.volume) {
                (Probe::Point(part, slot), _) => (part, Weighted::point(slot)),
                (Probe::Sample(part, _, points), _) => (part, points),
                (Probe::Face(part, slots @ [a, b, c]), Volume::Body(index)) => {
                    let body = &movers.bodies[index];
                    let (weights, mut on) =
                        body.deepest(slots.map(|slot| at(slot) - body.position), self.hint);
                    let points = Weighted {
                        slots: [a, b, c, c].map(|slot| slot as u32),
                        weights: weights.extend(0.0).into(),
                    };
                    let arm = points.position(at) - body.position;
                    (self.hint, on.distance) = (weights, on.distance - radius);
                    // A contact at a corner is left to that point.
                    if weights.max_element() > 0.999
                        || knots.contain(parts[part].group, (index, body), arm)
                    {
                        on.distance = on.distance.max(reach);
                    }
                    found.push(on_body(points, index, arm, on));
                    return found;
                }
                (Probe::OfBody(index, arm), Volume::Solid(solid)) => {
                    let (body, part) = (&movers.bodies[index], &parts[solid]);
                    let arm = body.rotation * arm;
                    let on = skins[solid].nearest(
                        part,
                        columns,
                        [body.position + arm, DVec3::ZERO],
                        &mut self.hint,
                    );
                    let on = on.filter(|_| !knots.contain(part.group, (index, body), arm));
                    found.extend(on.map(|on| {
                        on_skin(Side::Body(index, arm - on.normal.as_dvec3() * radius), on)
                    }));
                    return found;
                }
                _ => return found,
            };
        let point = points.position(at);
        match self.volume {
            Volume::Body(index) => {
                let (body, arm) = (&movers.bodies[index], point - movers.bodies[index].position);
                let mut nearest = body.closest(arm);
                nearest.distance -= radius;
                if nearest.distance < reach && knots.contain(parts[part].group, (index, body), arm)
                {
                    nearest.distance = reach;
                } else if nearest.distance < reach && !body.is_convex() {
                    found.extend(
                        body.nearby(arm, radius, reach).map(|on| on_body(points, index, arm, on)),
                    );
                }
                found.extend(found.is_empty().then(|| on_body(points, index, arm, nearest)));
            }
            Volume::Solid(solid) => {
                // A sample on an edge is as near to the side of a solid as to its top. The inside
                // of its own cell is clearly over one of them.
                let guide = Weighted { weights: [0.25; 4], ..points }.position(at) - point;

                let on =
                    skins[solid].nearest(&parts[solid], columns, [point, guide], &mut self.hint);
                found.extend(on.map(|on| on_skin(Side::Points(points), on)));
            }
        }
        found
    }
}
