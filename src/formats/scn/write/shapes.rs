//! Writes obstacles in their groups, and the shapes of sources and sinks.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};

use super::{Export, near, numbers, vector};
use crate::formats::scn::shapes::between;
use crate::geometry::Shape;
use crate::scene::Node;
use crate::scene::kinds::{Axis, Body, Circle, Obstacle, TriangleMesh};
use crate::sim::Place;

impl Export<'_> {
    /// A frame is written with the obstacles in it. One that nothing uses is an empty group.
    pub(super) fn frame(&mut self, node: &Node) {
        self.keep_only(node, "parent translate rotate scale x_axis y_axis z_axis");
        let mut wires = self.looks.document.nodes().iter().flat_map(|other| other.inputs());
        if !wires.any(|(_, from)| from == node.id) {
            self.enter(self.world.model.frame_of(Some(node.id)));
        }
    }

    /// Ends and begins groups, until those that are open are `frame` and the frames that it is in.
    pub(super) fn enter(&mut self, frame: Option<usize>) {
        let frames = &self.world.model.frames;
        let mut chain: Vec<_> =
            std::iter::successors(frame, |&frame| frames[frame].parent).collect();
        chain.reverse();
        while !chain.starts_with(&self.open) {
            self.open.pop();
            self.scenery.push("end".into());
        }
        for &index in &chain[self.open.len()..] {
            let (frame, (translation, rotation, scale)) =
                (&frames[index], frames[index].transform(0.0));
            let parent_from_local = if frame.carrier.is_some() {
                self.world.pose(Some(index), 0.0)
            } else {
                DAffine3::from_scale_rotation_translation(scale, rotation, translation)
                    * DAffine3::from_mat3(frame.matrix)
            };
            let rows = DMat4::from(parent_from_local).as_mat4().transpose().to_cols_array_2d();
            self.scenery.push(format!("begin -1  {}", rows.map(numbers).join("  ")));
        }
        self.open = chain;
    }

    pub(super) fn obstacle(&mut self, node: &Node) {
        let colliders = &self.world.model.colliders;
        let Some(collider) = colliders.iter().find(|collider| collider.node == node.id) else {
            return;
        };
        let shape = &collider.place.shape;
        if matches!(shape, Shape::Point(_)) {
            return self.lose(node.id, "is left out: the format has no point");
        }
        // The format's obstacles are all shells, which stop what is outside as a solid does.
        let is_open = node.read::<Obstacle>().is_some_and(|own| own.body == Body::Container);
        self.keep_only(node, "shape frame look body");
        if is_open {
            self.lose(node.id, "keeps its particles in, but can no longer be seen into");
        }
        self.enter(collider.place.frame);
        let material = self.surface_material(node.id);
        let (keyword, fields) = match *shape {
            Shape::Triangle(corners) => ("tri", points(&corners)),
            Shape::Circle { .. } => ("mesh", self.tessellated(node, shape, DAffine3::IDENTITY)),
            _ => self.shape(node, shape, DAffine3::IDENTITY),
        };
        self.scenery.push(format!("{keyword} {material}  {fields}"));
    }

    /// The shape of a source or a sink, which no group moves. A point becomes a sphere of `radius`.
    pub(super) fn placed_shape(&mut self, node: &Node, place: &Place, radius: f32) -> String {
        let shape = match place.shape {
            Shape::Point(centre) => &Shape::Sphere { centre, radius: radius.into() },
            _ => &place.shape,
        };
        let (keyword, fields) = self.shape(node, shape, self.world.pose(place.frame, 0.0));
        format!("{keyword} {fields}")
    }

    /// The keyword and the fields of a shape, once `pose` has moved it. What the format has no
    /// word for becomes a mesh.
    fn shape(&mut self, node: &Node, shape: &Shape, pose: DAffine3) -> (&'static str, String) {
        let (linear, at) = (pose.matrix3, |point| pose.transform_point3(point));
        let scale = linear.x_axis.length();
        let is = |a: DMat3, b: DMat3, size: f64| a.abs_diff_eq(b, 1e-6 * size);
        let keeps_angles =
            is(linear.transpose() * linear, DMat3::IDENTITY * scale * scale, scale * scale);
        let keeps_axes = is(linear, DMat3::from_diagonal(linear.diagonal()), scale);
        let stays_upright =
            keeps_angles && linear.y_axis.abs_diff_eq(DVec3::Y * scale, 1e-6 * scale);
        let with = |centre, size: &str| format!("{}  {size}", points(&[at(centre)]));
        let scaled = |length: f64| (length * scale) as f32;
        let shape_node = self.looks.shape_node(node.id);
        let file = shape_node.and_then(Node::read::<TriangleMesh>).and_then(|mesh| {
            let is_as_filed =
                (mesh.up, mesh.fit, mesh.scale, mesh.offset) == (Axis::Y, 0.0, 1.0, Vec3::ZERO);
            self.reference(&mesh.file, &["off", "ray"])
                .filter(|_| is_as_filed && pose == DAffine3::IDENTITY)
        });
        match *shape {
            Shape::Line(ends) => ("line", points(&ends.map(at))),
            Shape::Sphere { centre, radius } if keeps_angles || radius == 0.0 => {
                ("sphere", with(centre, &numbers([scaled(radius)])))
            }
            Shape::Circle { centre, normal, radius } if keeps_angles => {
                // The node's own normal reads back exactly, where the unit one may not.
                let own =
                    shape_node.and_then(Node::read::<Circle>).map(|own| own.normal.as_dvec3());
                let normal = linear * own.filter(|own| *own != DVec3::ZERO).unwrap_or(normal);
                (
                    "circle",
                    with(centre, &format!("{}  {}", points(&[normal]), numbers([scaled(radius)]))),
                )
            }
            Shape::Box { centre, half } if keeps_axes => {
                ("box", corners(at(centre).as_vec3(), (linear * half * 2.0).abs().as_vec3()))
            }
            Shape::Round { centre, bottom, top, height } if stays_upright => (
                if top == bottom { "cylinder" } else { "cone" },
                with(centre, &numbers([scaled(bottom), scaled(height)])),
            ),
            _ => ("mesh", file.unwrap_or_else(|| self.tessellated(node, shape, pose))),
        }
    }

    /// Plans an OFF file of a shape's triangles, and gives its name.
    fn tessellated(&mut self, node: &Node, shape: &Shape, pose: DAffine3) -> String {
        let side = self.looks.plane_extent(node.id);
        match shape {
            Shape::Plane { .. } => {
                self.lose(node.id, format!("becomes a square of {side} m: the format has no plane"))
            }
            Shape::Circle { .. } | Shape::Sphere { .. } | Shape::Round { .. } => {
                self.lose(node.id, "becomes a mesh of flat faces");
            }
            _ => {}
        }
        self.mesh_file(&shape.tessellate(side.into()).transformed(&pose))
    }
}

fn points(points: &[DVec3]) -> String {
    points.iter().map(|point| vector(point.as_vec3())).collect::<Vec<_>>().join("  ")
}

/// Two opposite corners that are read as this box, or else the nearest.
fn corners(centre: Vec3, size: Vec3) -> String {
    let ends = [0, 1, 2].map(|axis| {
        let [low, high] =
            [-0.5, 0.5].map(|side| f64::from(centre[axis]) + side * f64::from(size[axis]));
        let mut pairs = near(low).flat_map(|low| near(high).map(move |high| [low, high]));
        let reads_back = |&[low, high]: &[f32; 2]| {
            let read = between(Vec3::splat(low), Vec3::splat(high));
            low <= high && (read.centre.x, read.size.x) == (centre[axis], size[axis])
        };
        pairs.find(reads_back).unwrap_or([low as f32, high as f32])
    });
    [0, 1].map(|end| numbers(ends.map(|ends| ends[end]))).join("  ")
}
