//! The things on the shelf. Each arrives whole and working, at a spot that the user points at.

use glam::{Quat, Vec3, vec3};

use super::draft::{Draft, tidy, tidy_number};
use super::parenting::angles_of;
use super::spot::{On, Spot};
use super::templates::{free_seed, solid};
use crate::render::View;
use crate::scene::kinds::*;
use crate::scene::{Declared, NodeId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    Floor,
    Wall,
    Ramp,
    Post,
    Ball,
    Box,
    Cloth,
    Curtain,
    Jelly,
    Jet,
    Sand,
    Water,
    Drain,
    Wind,
    Light,
    Camera,
    Ruler,
    Angle,
}

/// What a new thing is sized and turned to suit.
#[derive(Clone, Copy)]
pub struct Setting {
    pub view: View,
    /// The metres that stand for one, in the sizes below. It is 1 in a view of a room.
    pub unit: f32,
}

/// kg/m³: a wooden ball, and a box that such a ball can knock over.
const BALL_DENSITY: f32 = 500.0;
const BOX_DENSITY: f32 = 100.0;

/// The gap under a new body, in units.
const CLEARANCE: f32 = 1e-3;

impl Setting {
    pub fn of(view: View) -> Self {
        let seen = 2.0 * view.distance() * libm::tanf(view.field_of_view / 2.0);
        let unit = crate::app::theme::round_up(f64::from(seen) / 7.0) as f32;
        Self { view, unit }
    }

    /// The level axis of the world that is most nearly to the right in the picture.
    pub fn right(&self) -> Vec3 {
        let right = self.view.axes()[0].with_y(0.0);
        Vec3::AXES[right.abs().max_position()] * right[right.abs().max_position()].signum()
    }
}

impl Thing {
    pub const ALL: [Self; 18] = {
        use Thing::*;
        [
            Floor, Wall, Ramp, Post, Ball, Box, Cloth, Curtain, Jelly, Jet, Sand, Water, Drain,
            Wind, Light, Camera, Ruler, Angle,
        ]
    };

    /// What a drag does, besides placing it.
    pub fn help(self) -> &'static str {
        match self {
            Self::Floor => "An endless floor. Click for its height.",
            Self::Wall => "A wall. Click, or drag from end to end.",
            Self::Ramp => "A ramp. Click, or drag the way that it falls.",
            Self::Post => "A post to tie things to. Click, or drag up to its top.",
            Self::Ball => "A ball. Click, or drag out its size.",
            Self::Box => "A loose box. Click, or drag out its size. On another, it stacks.",
            Self::Cloth => "A level sheet, to drape or to tie up. Click, or drag from end to end.",
            Self::Curtain => "A cloth that hangs from two hooks. Click, or drag from end to end.",
            Self::Jelly => "A soft cube. Click, or drag out its size.",
            Self::Jet => "A jet of particles. Click, or drag to aim it.",
            Self::Sand => "A column of sand. Click, or drag out its size.",
            Self::Water => "Water, in a tub if it is on the ground. Click, or drag out its size.",
            Self::Drain => "Takes away the particles that meet it. Click, or drag out its size.",
            Self::Wind => "A wind everywhere. Click, or drag the way that it blows.",
            Self::Light => {
                "A spot light. Click what it should light, or drag from there to the lamp."
            }
            Self::Ruler => {
                "A ruler. Drag from where it reads 0. Ending on a body, it follows that."
            }
            Self::Angle => "A protractor. Drag from its corner. Ending on a body, it follows that.",
            Self::Camera => "A camera. Click where it stands, or drag towards what it looks at.",
        }
    }

    /// Whether a drag for it runs in an upright plane. The others run along the ground.
    pub fn is_drawn_upright(self) -> bool {
        use Thing::*;
        matches!(self, Post | Ball | Box | Jelly | Jet | Sand | Water | Drain | Light)
    }

    /// Whether it is laid from one spot to another, as a tie is.
    pub fn is_instrument(self) -> bool {
        matches!(self, Self::Ruler | Self::Angle)
    }

    /// Adds it at `at`, with all that it needs. `end` is where a drag ended. Returns the node that
    /// stands for it.
    pub fn add(self, draft: &mut Draft, at: &Spot, end: Option<Spot>, setting: &Setting) -> NodeId {
        let (unit, to) = (setting.unit, end.map(|end| end.point));
        let (follow, index) = end
            .and_then(|end| end.particle())
            .map_or((None, 0), |own| (Some(own.node), own.birth as u32));
        if at.on == On::Grid
            && !self.is_instrument()
            && !matches!(self, Self::Floor | Self::Wind | Self::Light | Self::Camera)
        {
            draft.add_floor(Vec3::ZERO, 20.0 * unit);
        }
        let span = to.map(|to| to - at.point).filter(|span| span.length() > 0.02 * unit);
        let site = Site { at, span, unit };
        let node = match self {
            Self::Floor => match at.on {
                On::Surroundings(floor) if at.normal.y > 0.999 => floor,
                _ => draft.add_floor(tidy(Vec3::Y * at.point.y), 20.0 * unit),
            },
            Self::Wall | Self::Ramp | Self::Post => site.scenery(draft, self),
            Self::Ball => site.ball(draft),
            Self::Box => site.rigid_box(draft),
            Self::Cloth => site.sheet(draft),
            Self::Curtain => site.curtain(draft),
            Self::Jelly => site.jelly(draft),
            Self::Jet => site.jet(draft),
            Self::Sand => site.sand(draft),
            Self::Water => site.water(draft),
            Self::Drain => {
                let shape = Sphere { centre: Vec3::ZERO, radius: site.length(0.25) };
                let (shape, frame) = placed(draft, "drain", &shape, at.point, Quat::IDENTITY);
                draft.add("drain", &Sink { shape, frame, ..Sink::default() })
            }
            Self::Wind => {
                let velocity = span.map_or(setting.right() * 2.0, |span| span / unit) * 3.0;
                draft.add("", &Wind { velocity: tidy(velocity * unit.sqrt()), ..Wind::default() })
            }
            Self::Light => {
                let back = span.unwrap_or((setting.right() * 0.8 + Vec3::Y * 2.2) * unit);
                let (position, direction) = (tidy(at.point + back), tidy(-back));
                draft.add(
                    "",
                    &Light {
                        lamp: Lamp::Spot,
                        position,
                        direction,
                        angle: 55.0,
                        falloff: 1.0,
                        ..Light::default()
                    },
                )
            }
            Self::Ruler => {
                let to = tidy(to.unwrap_or(at.point + Vec3::Y * unit));
                draft.add("", &Ruler { from: tidy(at.point), to, follow, index })
            }
            Self::Angle => {
                let to = to.unwrap_or(at.point + setting.right() * unit);
                let from = tidy(at.point - Vec3::Y * at.point.distance(to));
                draft.add("", &Protractor { at: tidy(at.point), from, to: tidy(to), follow, index })
            }
            Self::Camera => {
                let eye = at.point + Vec3::Y * unit;
                let target = to.map_or(setting.view.target, |to| to + Vec3::Y * 0.5 * unit);
                draft
                    .add("", &camera_of(View { eye, target, ..View::default() }, Camera::default()))
            }
        };
        if matches!(
            self,
            Self::Ball
                | Self::Box
                | Self::Cloth
                | Self::Curtain
                | Self::Jelly
                | Self::Jet
                | Self::Sand
                | Self::Water
        ) {
            draft.add_gravity_if_needed();
        }
        node
    }
}

/// A camera with this view, in its own frame.
pub fn camera_of(view: View, camera: Camera) -> Camera {
    Camera {
        position: tidy(view.eye),
        target: tidy(view.target),
        up: tidy(view.up),
        field_of_view: tidy_number(view.field_of_view.to_degrees()),
        orthographic: view.orthographic,
        ..camera
    }
}

/// A wooden ball.
pub(super) fn add_ball(draft: &mut Draft, position: Vec3, radius: f32) -> (NodeId, f32) {
    let mass = BALL_DENSITY * 4.0 / 3.0 * std::f32::consts::PI * radius * radius * radius;
    let mass = format!("{mass:.1e}").parse().unwrap_or(mass);
    (draft.add("", &Ball { position: tidy(position), radius, mass, ..Ball::default() }), mass)
}

/// Adds a shape about the origin, and a frame that puts it in its place.
fn placed<T: Declared>(
    draft: &mut Draft,
    name: &str,
    shape: &T,
    at: Vec3,
    turn: Quat,
) -> (Wire, Wire) {
    let name = draft.scene.unused_name(name);
    let frame = Frame { translate: tidy(at), rotate: angles_of(turn), ..Frame::default() };
    (
        Some(draft.add(&format!("{name} shape"), shape)),
        Some(draft.add(&format!("{name} frame"), &frame)),
    )
}

/// Where a thing goes: the spot, and the drag from it if there was one.
struct Site<'a> {
    at: &'a Spot,
    span: Option<Vec3>,
    unit: f32,
}

impl Site<'_> {
    /// That of the drag, or else this many units.
    fn length(&self, units: f32) -> f32 {
        tidy_number(self.span.map_or(units * self.unit, Vec3::length))
    }

    fn is_on_ground(&self) -> bool {
        self.at.is_background() && self.at.on != On::Air
    }

    /// The middle of the drag, and the level turn that points X along it.
    fn lengthwise(&self) -> (Vec3, Quat) {
        let span = self.span.unwrap_or_default();
        (self.at.point + span / 2.0, Quat::from_rotation_y(libm::atan2f(-span.z, span.x)))
    }

    /// The centre of a body that reaches this far down, as it rests on the spot. Onto a cloth or a
    /// jelly, it drops from a little way up.
    fn resting(&self, reach: f32) -> Vec3 {
        let gap = if matches!(self.at.on, On::Particle(_)) { 0.3 } else { CLEARANCE };
        let centre = self.at.point + self.at.normal * (reach + gap * self.unit);
        // Against the foot of a wall, it must clear the ground too.
        let is_above_ground = self.at.point.y >= 0.0 && self.at.normal.y < 0.5;
        if is_above_ground { centre.with_y(centre.y.max(reach)) } else { centre }
    }

    fn scenery(&self, draft: &mut Draft, thing: Thing) -> NodeId {
        let (name, (middle, turn)) = (format!("{thing:?}").to_lowercase(), self.lengthwise());
        let (centre, unit) = (Vec3::ZERO, self.unit);
        let (shape, frame) = match thing {
            Thing::Post => {
                let height =
                    tidy_number(self.span.map_or(2.0 * unit, |span| span.y.max(0.1 * unit)));
                let shape = Cylinder { centre, radius: 0.06 * unit, height };
                placed(draft, &name, &shape, self.at.point + Vec3::Y * height / 2.0, Quat::IDENTITY)
            }
            Thing::Ramp => {
                let size = tidy(vec3(self.length(2.0), 0.3 * self.length(2.0), unit));
                placed(draft, &name, &Wedge { centre, size }, middle + Vec3::Y * size.y / 2.0, turn)
            }
            _ => {
                let size = tidy(vec3(self.length(2.0), unit, 0.1 * unit));
                placed(
                    draft,
                    &name,
                    &Cuboid { centre, size },
                    middle + Vec3::Y * size.y / 2.0,
                    turn,
                )
            }
        };
        draft.add(&name, &Obstacle { shape, frame, ..Obstacle::default() })
    }

    fn ball(&self, draft: &mut Draft) -> NodeId {
        let radius = self.length(0.15);
        add_ball(draft, self.resting(radius), radius).0
    }

    fn rigid_box(&self, draft: &mut Draft) -> NodeId {
        let shape = Cuboid { centre: Vec3::ZERO, size: Vec3::splat(2.0 * self.length(0.15)) };
        let turn = Quat::from_rotation_arc(Vec3::Y, self.at.normal);
        let (shape, frame) = placed(draft, "box", &shape, self.resting(shape.size.y / 2.0), turn);
        draft.add("box", &RigidBody { shape, frame, density: BOX_DENSITY, ..RigidBody::default() })
    }

    /// A cloth with its rows along the drag, of a mass that suits the balls and boxes.
    fn cloth(&self) -> Cloth {
        let (centre, turn) = self.lengthwise();
        Cloth {
            centre,
            across: tidy(turn * Vec3::X * self.length(1.5)),
            along: tidy(turn * Vec3::Z * self.length(1.5).min(1.5 * self.unit) * 2.0 / 3.0),
            columns: 25,
            rows: 17,
            density: tidy_number(0.5 * self.unit),
            thickness: 0.02 * self.unit,
            collides: true,
            ..Cloth::default()
        }
    }

    fn sheet(&self, draft: &mut Draft) -> NodeId {
        let cloth = self.cloth();
        let lift = if self.is_on_ground() { 1.4 } else { 0.1 };
        // It is canvas, which catches a ball that a light cloth would throw back.
        let (centre, density) =
            (tidy(cloth.centre + Vec3::Y * lift * self.unit), 4.0 * cloth.density);
        draft.add("", &Cloth { centre, density, damping: density / self.unit.sqrt(), ..cloth })
    }

    fn curtain(&self, draft: &mut Draft) -> NodeId {
        // Over the ground it hangs clear. Anywhere else, its hooks are where it was drawn.
        let (cloth, lift) = (self.cloth(), if self.is_on_ground() { 1.8 * self.unit } else { 0.0 });
        let room = Some(0.9 * (cloth.centre.y + lift)).filter(|&room| room > 0.0);
        let drop = Vec3::NEG_Y * tidy_number(room.unwrap_or(f32::MAX).min(1.5 * self.unit));
        // One that hung exactly upright would stay flat as it is drawn, and never fold.
        let drop = tidy(drop + Vec3::Y.cross(cloth.across).normalize_or_zero() * 0.04 * drop.y);
        let centre = tidy(cloth.centre + Vec3::Y * lift + drop / 2.0);
        let cloth = Cloth { centre, along: drop, rows: cloth.columns, ..cloth };
        let curtain = draft.add("curtain", &cloth);
        for corner in [0, cloth.columns - 1] {
            let indices = [corner].into();
            draft.add(
                "hook",
                &Pin { target: Some(curtain), points: Points::Listed, indices, ..Pin::default() },
            );
        }
        curtain
    }

    fn jelly(&self, draft: &mut Draft) -> NodeId {
        let size = 2.0 * self.length(0.25);
        let shape = Some(
            draft.add(&format!("{} shape", draft.scene.unused_name("jelly")), &Cuboid::default()),
        );
        let (centre, mass) =
            (tidy(self.resting(0.52 * size)), tidy_number(200.0 * size * size * size));
        draft.add("jelly", &SoftBody { shape, centre, size, mass, resolution: 6, ..solid() })
    }

    /// A fill of an upright cylinder, whose base is this far above the spot.
    fn column(
        &self,
        draft: &mut Draft,
        name: &str,
        shape: Cylinder,
        lift: f32,
        spacing: f32,
    ) -> NodeId {
        let centre = self.at.point + Vec3::Y * (lift + shape.height / 2.0);
        let (shape, frame) = placed(draft, name, &shape, centre, Quat::IDENTITY);
        draft.add(name, &Fill { shape, frame, spacing, elasticity: 0.4, ..Fill::default() })
    }

    fn sand(&self, draft: &mut Draft) -> NodeId {
        let radius = self.length(0.4);
        let (shape, spacing) =
            (Cylinder { centre: Vec3::ZERO, radius, height: 2.0 * radius }, radius / 8.0);
        let lift = if self.is_on_ground() { 0.0 } else { 0.1 * self.unit };
        let grains = self.column(draft, "grains", shape, lift, spacing);
        draft.add("", &Sand { targets: [grains].into(), grain: spacing / 2.0, ..Sand::default() });
        grains
    }

    /// Anywhere but on the ground it is a splash, to fall on what is there.
    fn water(&self, draft: &mut Draft) -> NodeId {
        let (is_tub, centre) = (self.is_on_ground(), Vec3::ZERO);
        let radius = self.length(if is_tub { 0.7 } else { 0.25 });
        let spacing = tidy_number(radius / if is_tub { 10.0 } else { 5.0 });
        if is_tub {
            let tub = Cup {
                centre,
                radius: radius + spacing / 2.0,
                height: 12.0 * spacing,
                wall: spacing / 2.0,
            };
            let middle = self.at.point + Vec3::Y * tub.height / 2.0;
            let (shape, frame) = placed(draft, "tub", &tub, middle, Quat::IDENTITY);
            let look =
                Some(draft.add("glass", &Look { opacity: 0.12, shine: 0.8, ..Look::default() }));
            draft.add("tub", &Obstacle { shape, frame, look, ..Obstacle::default() });
        }
        let (layers, lift) = if is_tub { (8.0, spacing / 2.0) } else { (10.0, 0.1 * self.unit) };
        let drops = self.column(
            draft,
            "drops",
            Cylinder { centre, radius, height: layers * spacing },
            lift,
            spacing,
        );
        draft.add("", &Water { targets: [drops].into(), spacing, ..Water::default() });
        drops
    }

    fn jet(&self, draft: &mut Draft) -> NodeId {
        let (radius, pace) = (0.05 * self.unit, self.unit.sqrt());
        let aim = self.span.map_or(self.at.normal, Vec3::normalize);
        let (shape, turn) =
            (Circle { radius, ..Circle::default() }, Quat::from_rotation_arc(Vec3::Y, aim));
        let (shape, frame) =
            placed(draft, "jet", &shape, self.at.point + self.at.normal * 1.5 * radius, turn);
        let source = Source {
            shape,
            frame,
            rate: 300.0,
            speed: tidy_number(4.0 * pace * self.length(1.25) / self.unit),
            cone: 6.0,
            mass: tidy_number(0.005 * self.unit * self.unit * self.unit),
            radius: 0.02 * self.unit,
            friction: 0.2,
            lifetime: tidy_number(3.0 * pace),
            seed: free_seed(&draft.scene, Source::kind()),
            ..Source::default()
        };
        draft.add("jet", &source)
    }
}
