//! Ties two spots together. What is made has the length that was drawn, and suits the masses.

use glam::Vec3;

use super::draft::{Draft, tidy, tidy_number};
use super::moment::Moment;
use super::spot::{On, Spot, facing};
use super::templates::unpin;
use super::things::{Setting, add_ball};
use crate::scene::NodeId;
use crate::scene::kinds::*;
use crate::sim::Identity;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    Rope,
    Rod,
    String,
    Spring,
    Hinge,
    Pin,
}

/// m/s², for the weight that a tie is made to bear.
const GRAVITY: f32 = 9.81;

/// The parts of their lengths by which a spring and a rope stretch under that weight.
const SPRING_STRAIN: f32 = 0.2;
const ROPE_STRAIN: f32 = 0.002;

/// A hinge that is clicked within this many units of a body's centre goes through it.
const BALANCED: f32 = 0.12;

impl Tie {
    pub const ALL: [Self; 6] =
        [Self::Rope, Self::Rod, Self::String, Self::Spring, Self::Hinge, Self::Pin];

    pub fn help(self) -> &'static str {
        match self {
            Self::Rope => {
                "Drag between two spots to tie a rope to both. Click for one that hangs free."
            }
            Self::Rod => {
                "Drag from a thing to another, or to the air. From air to air, it gets a ball."
            }
            Self::String => {
                "Like a rod, but it can go slack. From air to air, it makes a pendulum."
            }
            Self::Spring => {
                "Drag from a thing to another, or to the air. From air to air, it gets a ball."
            }
            Self::Hinge => {
                "Click a body to hinge it there, to turn as you see it. Or drag to what it turns on."
            }
            Self::Pin => {
                "Click a point or a body to hold it, or a pin to free it. Or drag to what should carry it."
            }
        }
    }

    /// Adds it from one spot to another, or at the one that was clicked. Returns the node that stands
    /// for it, or says what to point at instead.
    pub fn add(
        self,
        draft: &mut Draft,
        from: Spot,
        to: Option<Spot>,
        setting: &Setting,
        moment: &Moment,
    ) -> Result<NodeId, &'static str> {
        let mut tying = Tying { draft, setting, moment };
        let kind = match self {
            Self::Rope => return Ok(tying.rope(from, to)),
            Self::Hinge | Self::Pin => return tying.fasten(self, from, to),
            Self::Rod => LinkKind::Rod,
            Self::String => LinkKind::String,
            Self::Spring => LinkKind::Spring,
        };
        // A click hangs a thing from straight above it.
        let above = Spot::in_the_air(tying.centred(from).point + Vec3::Y * setting.unit);
        match to {
            Some(to) => tying.link(kind, [from, to]),
            None if from.particle().is_some() => tying.link(kind, [from, above]),
            None => Err("Drag from one spot to another to tie them"),
        }
    }
}

struct Tying<'a> {
    draft: &'a mut Draft,
    setting: &'a Setting,
    moment: &'a Moment,
}

impl Tying<'_> {
    fn ball_at(&self, spot: &Spot) -> Option<Ball> {
        self.draft.scene.node(spot.node()?)?.read()
    }

    /// A spot on a ball stands for its centre.
    fn centred(&self, spot: Spot) -> Spot {
        let centre = self.ball_at(&spot).and_then(|_| self.centre(&spot));
        Spot { point: centre.unwrap_or(spot.point), ..spot }
    }

    /// Where the spot's particle is.
    fn centre(&self, spot: &Spot) -> Option<Vec3> {
        let world = &self.moment.now.world;
        world.find(spot.particle()?).map(|(group, index)| world.groups[group].position(index))
    }

    /// The kilograms that a pull on the spot must move.
    fn mass(&self, spot: &Spot) -> Option<f32> {
        let world = &self.moment.now.world;
        let (group, index) = world.find(spot.particle()?)?;
        let group = &world.groups[group];
        let points = if group.topology.is_some() { 0..group.len() } else { index..index + 1 };
        Some(points.map(|point| group.matter.mass.get(point)).sum())
    }

    /// The frame that carries a spot on the scenery.
    fn frame(&mut self, spot: &Spot) -> Wire {
        match spot.on {
            On::Scenery(node) => self.draft.frame_of(node),
            On::Surroundings(node) => self.draft.scene.node(node)?.wire("frame"),
            _ => None,
        }
    }

    fn link(&mut self, kind: LinkKind, ends: [Spot; 2]) -> Result<NodeId, &'static str> {
        let [mut a, mut b] = ends.map(|end| self.centred(end));
        if a.particle().is_none() {
            (a, b) = (b, a);
        }
        if a.particle().is_some() && a.particle() == b.particle() || a.point == b.point {
            return Err("A thing cannot be tied to itself: drag to another, or to the air");
        }
        let mut mass =
            [a, b].iter().filter_map(|end| self.mass(end)).reduce(|a, b| a * b / (a + b));
        // A second rod to the air would lock a ball that hangs, so it is the next link of a chain.
        let hangs = self.draft.scene.active::<Link>().any(|own| own.1.a == a.node())
            && self.ball_at(&a).is_some();
        if hangs
            && b.on == On::Air
            && (kind == LinkKind::Rod || b.point.y < a.point.y - 0.3 * a.point.distance(b.point))
        {
            (a, b) = (b, a);
        }
        if a.particle().is_none() {
            let radius = 0.15 * self.setting.unit;
            let lift = if a.on == On::Air { 0.0 } else { radius };
            a.point += a.normal * lift;
            let (ball, own) = add_ball(self.draft, a.point, radius);
            (a.on, mass) = (On::Rigid(ball), Some(own));
            self.draft.add_gravity_if_needed();
        }
        let offset =
            |end: &Spot| self.centre(end).map_or(Vec3::ZERO, |centre| tidy(end.point - centre));
        let index = |end: &Spot| end.particle().map_or(0, |particle| particle.birth as u32);
        let mut link = Link {
            kind,
            a: a.node(),
            b: b.particle().map(|particle| particle.node),
            a_index: index(&a),
            b_index: index(&b),
            a_offset: offset(&a),
            b_offset: offset(&b),
            ..Link::default()
        };
        if link.b.is_none() {
            link.frame = self.frame(&b);
            link.anchor = tidy(self.moment.pose(link.frame).inverse().transform_point3(b.point));
        }
        // A rod or a string is as long as it is laid, also after its ends are moved. A spring keeps
        // its length, so that it can be drawn back.
        if let Some(mass) = mass.filter(|_| kind == LinkKind::Spring) {
            link.length = tidy_number(a.point.distance(b.point));
            link.stiffness = tidy_number(mass * GRAVITY / (SPRING_STRAIN * link.length));
            link.damping = tidy_number(0.04 * (link.stiffness * mass).sqrt());
        }
        Ok(self.draft.add(&format!("{kind:?}").to_lowercase(), &link))
    }

    fn rope(&mut self, from: Spot, to: Option<Spot>) -> NodeId {
        let unit = self.setting.unit;
        let (mut ends, tied) = match to {
            Some(to) => ([from, to], 2),
            None if from.particle().is_some() => {
                ([Spot::in_the_air(self.centred(from).point + Vec3::Y * 1.5 * unit), from], 2)
            }
            None => {
                let lift = if from.on != On::Air && from.is_background() { 2.0 } else { 0.0 };
                let top = Spot { point: from.point + Vec3::Y * lift * unit, ..from };
                let out = from.normal.with_y(0.0).normalize_or(self.setting.right());
                ([top, Spot::in_the_air(top.point + out * 1.5 * unit)], 1)
            }
        };
        let (thickness, drawn) = (0.02 * unit, ends);
        for (end, other) in ends.iter_mut().zip(drawn.iter().rev()) {
            match self.ball_at(end).zip(self.centre(end)) {
                Some((ball, centre)) => end.point = centre.move_towards(other.point, ball.radius),
                None if matches!(end.on, On::Air | On::Particle(_)) => {}
                None => end.point += end.normal * 0.6 * thickness,
            }
        }
        let load = ends.iter().filter_map(|end| self.mass(end)).fold(0.0, f32::max);
        let (length, usual) = (ends[0].point.distance(ends[1].point), Rope::default());
        let density = (usual.density * unit * unit).max(0.01 * load / length);
        let rope = Rope {
            from: tidy(ends[0].point),
            to: tidy(ends[1].point),
            segments: (length / (4.0 * thickness)).clamp(4.0, 40.0) as u32,
            density: tidy_number(density),
            stretch: tidy_number(
                ((load + density * length) * GRAVITY / ROPE_STRAIN)
                    .max(usual.stretch * unit * unit),
            ),
            damping: tidy_number(0.2 * density),
            thickness,
            collides: true,
            catches: true,
            ..usual
        };
        let id = self.draft.add("", &rope);
        for (end, (at, birth)) in
            ends.iter().zip([(rope.from, 0), (rope.to, rope.segments)]).take(tied)
        {
            self.hold(Identity { node: id, birth: birth.into() }, at, end);
        }
        self.draft.add_gravity_if_needed();
        id
    }

    /// Makes whatever is at `by` hold a particle, which is at `at`.
    fn hold(&mut self, particle: Identity, at: Vec3, by: &Spot) -> NodeId {
        let (target, indices) = (Some(particle.node), [particle.birth as u32].into());
        match by.particle() {
            Some(other) => {
                let joint = Joint {
                    a: target,
                    b: Some(other.node),
                    kind: JointKind::Socket,
                    at,
                    ..Joint::default()
                };
                self.draft.add("knot", &joint)
            }
            None => {
                let frame = self.frame(by);
                self.draft.add(
                    "",
                    &Pin { target, frame, points: Points::Listed, indices, ..Pin::default() },
                )
            }
        }
    }

    fn fasten(&mut self, tie: Tie, from: Spot, to: Option<Spot>) -> Result<NodeId, &'static str> {
        let to = to.filter(|to| to.node().is_none() || to.node() != from.node());
        let (body, other) = match to {
            Some(to) if from.particle().is_none() => (to, from),
            to => (from, to.unwrap_or(Spot::in_the_air(from.point))),
        };
        let particle = body.particle().ok_or("Point at a body or a particle to fasten it")?;
        if matches!(body.on, On::Particle(_)) {
            if unpin(self.draft, particle, &self.moment.now.world) && to.is_none() {
                return Ok(particle.node);
            }
            return Ok(self.hold(particle, body.point, &other));
        }
        // It turns in the plane that is drawn in. Near the body's middle, it is balanced there.
        let (axis, centre) =
            (facing(&self.setting.view).abs(), self.centre(&body).unwrap_or(body.point));
        let aside = (other.point - centre).reject_from(axis);
        let at = if aside.length() < BALANCED * self.setting.unit && to.is_none() {
            centre
        } else {
            centre + aside
        };
        let joint = Joint {
            a: Some(particle.node),
            b: other.particle().map(|other| other.node),
            frame: self.frame(&other),
            kind: if tie == Tie::Hinge { JointKind::Hinge } else { JointKind::Weld },
            at: tidy(if to.is_some() && other.on != On::Air { other.point } else { at }),
            axis,
            ..Joint::default()
        };
        let name = if tie == Tie::Hinge { "hinge" } else { "weld" };
        Ok(self.draft.add(name, &joint))
    }
}
