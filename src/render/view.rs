//! Where a picture is taken from.

use glam::{DVec3, Mat4, Vec2, Vec3};

use crate::geometry::Aabb;
use crate::scene::Scene;
use crate::scene::kinds::Camera;
use crate::sim::{Instant, Origin, Signals};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub eye: Vec3,
    pub target: Vec3,
    pub up: Vec3,
    /// Across the shorter side of the picture, in radians.
    pub field_of_view: f32,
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
        }
    }
}

impl View {
    /// The view of the scene's first camera, if it has one.
    pub fn of_camera(scene: &Scene, instant: &Instant) -> Option<Self> {
        let camera = Signals::new(scene)
            .drive::<Camera>(scene.active::<Camera>().next()?.0)?
            .at(instant.time());
        let pose = instant.pose(camera.frame);
        let (view, pose) = (Self::from(camera), pose.as_affine3());
        Some(Self {
            eye: pose.transform_point3(view.eye),
            target: pose.transform_point3(view.target),
            up: pose.transform_vector3(view.up),
            ..view
        })
    }

    /// The same direction of view, from where everything that there is fits in the picture.
    pub fn framing(self, instant: &Instant) -> Self {
        let (world, model) = (&instant.world, &instant.world.model);
        let sources = model.groups.iter().filter_map(|group| match &group.origin {
            Origin::Source(source, place) => Some((place, source.at(instant.time()).speed)),
            _ => None,
        });
        let places = model.colliders.iter().map(|collider| (&collider.place, 0.0)).chain(sources);
        // A source needs room for what it is about to throw.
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
        let bounds = Some(shapes.fold(particles, Aabb::union)).filter(|bounds| !bounds.is_empty());
        let bounds = bounds.unwrap_or(Aabb::around(DVec3::Y, DVec3::splat(1.2)));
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
    pub fn pixel(&self, size: Vec2) -> f32 {
        2.0 * libm::tanf(self.field_of_view / 2.0) / size.min_element()
    }

    pub fn depth(&self, point: Vec3) -> f32 {
        (point - self.eye).dot(self.axes()[2])
    }

    /// The pixel that shows a point, from the top left. `None` if it is behind the eye.
    pub fn project(&self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let [right, up, depth] = self.axes().map(|axis| (point - self.eye).dot(axis));
        (depth > 0.0).then(|| size / 2.0 + Vec2::new(right, -up) / (depth * self.pixel(size)))
    }

    /// The point that a pixel shows, at this depth.
    pub fn unproject(&self, pixel: Vec2, depth: f32, size: Vec2) -> Vec3 {
        let ([right, up, ahead], offset) = (self.axes(), (pixel - size / 2.0) * self.pixel(size));
        self.eye + (ahead + right * offset.x - up * offset.y) * depth
    }

    pub(super) fn clip_from_world(&self, size: Vec2) -> Mat4 {
        let [_, up, ahead] = self.axes();
        let (near, far) = (self.distance() / 50.0, self.distance() * 500.0);
        let half = size / 2.0 * self.pixel(size) * near;
        glam::camera::rh::proj::opengl::frustum(-half.x, half.x, -half.y, half.y, near, far)
            * glam::camera::rh::view::look_to_mat4(self.eye, ahead, up)
    }
}
