//! The camera's pose and projection, and fitting it to a scene.

use glam::{DVec3, Mat4, Vec2, Vec3};

use super::sampling::Sample;
use crate::assets::{self, SequenceFrame};
use crate::geometry::Aabb;
use crate::scene::kinds::{Camera, Sequence};
use crate::scene::{NodeId, Scene};
use crate::sim::{Origin, Signals};
use crate::timeline::Instant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub eye: Vec3,
    pub target: Vec3,
    pub up: Vec3,
    /// Across the shorter side of the picture, in radians.
    pub field_of_view: f32,
    /// If so, everything has the size that it would have at the target.
    pub orthographic: bool,
    /// The width of the lens, in metres. It is focused on the target.
    pub aperture: f32,
}

impl Default for View {
    fn default() -> Self {
        Self::from(Camera::default())
    }
}

impl From<Camera> for View {
    fn from(camera: Camera) -> Self {
        Self {
            eye: camera.position,
            target: camera.target,
            up: camera.up,
            field_of_view: camera.field_of_view.to_radians(),
            orthographic: camera.orthographic,
            aperture: camera.aperture,
        }
    }
}

impl View {
    /// The view of the chosen camera, or else of the scene's first, if it has one.
    pub fn of_camera(scene: &Scene, chosen: Option<NodeId>, instant: &Instant) -> Option<Self> {
        let node = chosen
            .and_then(|id| scene.node(id))
            .or_else(|| Some(scene.active::<Camera>().next()?.0))?;
        let camera = Signals::new(scene).drive::<Camera>(node)?.at(instant.time());
        if let Some((position, turn)) = instant.ride(node.id) {
            let eye = position + turn * camera.seat;
            if camera.chases {
                let eye = in_sight(position, eye, instant);
                // The target is beyond the particle, for the scale of depth and of shadows.
                let ahead = (turn * -camera.seat).normalize_or(turn * Vec3::NEG_Z);
                let target = eye + ahead * (2.0 * camera.seat.length()).max(1e-3);
                return Some(Self { eye, target, up: turn * Vec3::Y, ..camera.into() });
            }
            // The target only sets the scale of depth and of shadows.
            let target = eye + turn * Vec3::NEG_Z * (8.0 * camera.seat.length()).max(2.0);
            return Some(Self { eye, target, up: turn * Vec3::Y, ..camera.into() });
        }
        let pose = instant.pose(camera.frame);
        let (view, pose) = (Self::from(camera), pose.as_affine3());
        Some(Self {
            eye: pose.transform_point3(view.eye),
            target: pose.transform_point3(view.target),
            up: pose.transform_vector3(view.up),
            ..view
        })
    }

    /// Keeps the view direction, and moves the eye and the target so that the whole scene fits.
    pub fn framing(self, document: &Scene, instant: &Instant) -> Self {
        let (world, model) = (&instant.world, &instant.world.model);
        let sources = model.groups.iter().filter_map(|group| match &group.origin {
            Origin::Source(source, place) => Some((place, source.at(instant.time()).speed)),
            _ => None,
        });
        let props = model.props.iter().map(|(_, place)| place);
        let still = model.colliders.iter().map(|collider| &collider.place).chain(props);
        let places = still.map(|place| (place, 0.0)).chain(sources);
        // Leave room around a source for the particles that it will emit.
        let shapes = places.filter_map(|(place, speed): (_, f32)| {
            Some(
                place
                    .shape
                    .bounds()?
                    .transformed(&world.pose(place.frame, instant.elapsed))
                    .grown(f64::from(speed.abs()) * 0.3),
            )
        });
        let particles =
            Aabb::of(world.particles(0.0).map(|particle| Vec3::from(particle.position).as_dvec3()));
        let played = document.active::<Sequence>().flat_map(|(_, sequence)| {
            [0, u64::MAX].map(|frame| assets::sequence_frame(&sequence.files, frame))
        });
        let played = played.flatten().map(|still| match still {
            SequenceFrame::Mesh(mesh) => Aabb::of(mesh.positions.iter().map(|&point| point.into())),
            SequenceFrame::Particles(states) => {
                Aabb::of(states.iter().map(|state| state[0].into()))
            }
        });
        let bodies = world.groups.iter().filter_map(|group| {
            Some(group.rigid()?.form.shape.bounds.transformed(&group.rigid_pose()?))
        });
        let ties = (0..model.ties.len())
            .filter_map(|tie| world.tie_points(tie, instant.elapsed))
            .map(Aabb::of);
        self.around(shapes.chain(bodies).chain(ties).chain(played).fold(particles, Aabb::union))
    }

    /// Keeps the view direction, and moves the eye and the target so that `bounds` fits.
    pub fn around(self, bounds: Aabb) -> Self {
        let bounds =
            if bounds.is_empty() { Aabb::around(DVec3::Y, DVec3::splat(1.2)) } else { bounds };
        let radius =
            Some(bounds.size().length() as f32 / 2.0).filter(|&radius| radius > 0.0).unwrap_or(2.0);
        let target = bounds.centre().as_vec3();
        Self {
            eye: target - self.axes()[2] * 1.05 * radius / libm::sinf(self.field_of_view / 2.0),
            target,
            ..self
        }
    }

    /// Unit vectors to the right, up and ahead.
    pub fn axes(&self) -> [Vec3; 3] {
        let ahead = (self.target - self.eye).normalize_or(Vec3::NEG_Z);
        let right =
            ahead.cross(self.up).try_normalize().unwrap_or_else(|| ahead.any_orthonormal_vector());
        [right, right.cross(ahead), ahead]
    }

    pub fn distance(&self) -> f32 {
        self.eye.distance(self.target).max(1e-6)
    }

    /// The metres that a pixel covers, one metre ahead, in a picture of this size.
    pub fn pixel_size(&self, size: Vec2) -> f32 {
        2.0 * libm::tanf(self.field_of_view / 2.0) / size.min_element()
    }

    pub fn depth(&self, point: Vec3) -> f32 {
        (point - self.eye).dot(self.axes()[2])
    }

    /// The pixel that shows a point, from the top left. `None` if it is behind the eye.
    pub fn project(&self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let [right, up, depth] = self.axes().map(|axis| (point - self.eye).dot(axis));
        let depth = self.perspective_divisor(depth);
        (depth > 0.0).then(|| size / 2.0 + Vec2::new(right, -up) / (depth * self.pixel_size(size)))
    }

    /// The divisor of the perspective divide: `depth`, or the target's distance in an orthographic
    /// view.
    pub fn perspective_divisor(&self, depth: f32) -> f32 {
        if self.orthographic { self.distance() } else { depth }
    }

    /// The point that a pixel shows, at this depth.
    pub fn unproject(&self, pixel: Vec2, depth: f32, size: Vec2) -> Vec3 {
        let ([right, up, ahead], offset) =
            (self.axes(), (pixel - size / 2.0) * self.pixel_size(size));
        self.eye
            + ahead * depth
            + (right * offset.x - up * offset.y) * self.perspective_divisor(depth)
    }

    /// The distances of the near and far clip planes, in metres.
    pub fn depths(&self) -> [f32; 2] {
        if self.orthographic { [-20.0, 20.0] } else { [0.02, 500.0] }
            .map(|times| times * self.distance())
    }

    pub(super) fn clip_from_world(&self, size: Vec2, sample: Sample) -> Mat4 {
        use glam::camera::rh::{proj::opengl, view::look_to_mat4};
        let ([_, up, ahead], [near, far]) = (self.axes(), self.depths());
        let half = size / 2.0 * self.pixel_size(size) * self.perspective_divisor(near);
        let projection = if self.orthographic { opengl::orthographic } else { opengl::frustum };
        // Moves the eye across the lens, and shears the view so that the plane of the target stays put.
        let aside = sample.on_lens() * self.aperture / 2.0;
        let lens = Mat4 {
            z_axis: (-aside / self.distance()).extend(1.0).extend(0.0),
            w_axis: (-aside).extend(0.0).extend(1.0),
            ..Mat4::IDENTITY
        };
        Mat4::from_translation((2.0 * sample.in_pixel() / size).extend(0.0))
            * projection(-half.x, half.x, -half.y, half.y, near, far)
            * lens
            * look_to_mat4(self.eye, ahead, up)
    }
}

/// `eye`, or else a point short of the first obstacle on the way there from `particle`.
fn in_sight(particle: Vec3, eye: Vec3, instant: &Instant) -> Vec3 {
    const SAMPLES: u32 = 24;
    let (start, stride) = (particle.as_dvec3(), (eye - particle).as_dvec3() / f64::from(SAMPLES));
    let crossings = instant.obstacles().into_iter().filter_map(|(shape, pose, inverse)| {
        let from_surface = |sample: u32| {
            let closest =
                shape.closest(inverse.transform_point3(start + stride * f64::from(sample)));
            pose.matrix3 * closest.normal * closest.distance
        };
        // The way crosses the surface where two samples are on opposite sides of it, and near it.
        (0..SAMPLES).find_map(|sample| {
            let (before, after) = (from_surface(sample), from_surface(sample + 1));
            let gap = before.length() + after.length();
            (before.dot(after) < 0.0 && gap <= 1.01 * stride.length())
                .then(|| f64::from(sample) + before.length() / gap)
        })
    });
    crossings.reduce(f64::min).map_or(eye, |strides| (start + stride * strides * 0.9).as_vec3())
}

/// Chooses the view of a scene: through its camera if it has one, or else fitted to its contents.
///
/// The fit is made on first use and then kept, so that the view holds still as particles move.
#[derive(Default)]
pub struct AutoView {
    fitted: Option<View>,
}

impl AutoView {
    /// `camera` picks a Camera node. `None` is the scene's first.
    pub fn at(&mut self, scene: &Scene, camera: Option<NodeId>, instant: &Instant) -> View {
        if let Some(view) = View::of_camera(scene, camera, instant) {
            self.fitted = None;
            return view;
        }
        *self.fitted.get_or_insert_with(|| View::default().framing(scene, instant))
    }

    /// The last view, if it was fitted and not a camera's.
    pub fn fitted(&self) -> Option<View> {
        self.fitted
    }
}
