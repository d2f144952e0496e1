//! Builds the draw list of a frame: its lights, surfaces and instance batches. It needs no OpenGL.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Mat4, Vec3, vec3};

use super::batch::{Batch, in_drawing_order};
use super::bodies::Detail;
use super::lights::{self, ShaderLight};
use super::material::Material;
use super::surface::{Surface, edges};
use super::vertices::Geometry;
use super::{View, bodies, particles, ties};
use crate::assets::{self, SequenceFrame};
use crate::files::FileError;
use crate::geometry::{Mesh, Shape, tube};
use crate::looks::{GroupMaterial, Materials, Sky, plain, skin};
use crate::scene::kinds::{
    Body, Colour, Draw, Environment, Finish, Light, Look, Sequence, Source, Springs,
};
use crate::scene::{Node, NodeId, Scene};
use crate::sim::{Collider, Group, Origin, Place, Role};
use crate::timeline::Instant;

/// The width of the default dot, which a look of size 0 gets, as a fraction of the image's shorter
/// side.
pub const DOT_SHARE: f32 = 0.011;

/// A plane is seen from its edge if the line of sight meets it at less than this, in radians.
const EDGE_ON: f32 = 0.01;

/// Which kinds of object are drawn.
#[derive(Clone, Copy, PartialEq)]
pub struct Shown {
    pub particles: bool,
    pub springs: bool,
    /// The shapes of sources and sinks.
    pub sources: bool,
    pub faces: bool,
    pub edges: bool,
    /// What only helps to build a scene: the grid on the ground, the shapes of sources, and those of sinks
    /// that have no look.
    pub helpers: bool,
    pub detail: Detail,
}

impl Default for Shown {
    fn default() -> Self {
        Self {
            particles: true,
            springs: true,
            sources: true,
            faces: true,
            edges: false,
            helpers: false,
            detail: Detail::Fine,
        }
    }
}

pub struct DrawList {
    pub view: View,
    /// A file of a sequence that could not be read.
    pub problem: Option<FileError>,
    /// The background colour, in sRGB. `None` is transparent.
    pub background: Option<Vec3>,
    pub(super) sky: Sky,
    /// Whether the lamps are the sky's own, and about white.
    pub(super) has_white_light: bool,
    /// As in the scene's settings.
    pub(super) occlusion: f32,
    bloom: f32,
    pub lights: Vec<ShaderLight>,
    pub surfaces: Vec<Surface>,
    pub(super) batches: Vec<Batch>,
    pub(super) shown: Shown,
    /// Of the surfaces being added.
    owner: Option<(NodeId, usize)>,
    /// Whether the objects being added belong to the ghost run.
    is_ghost: bool,
}

impl DrawList {
    /// `ghost` is the same instant of the run that an edit in the past replaced. It is drawn
    /// faintly.
    pub fn new(
        document: &Scene,
        instant: &Instant,
        ghost: Option<&Instant>,
        view: View,
        shown: Shown,
    ) -> Self {
        let (materials, settings) = (Materials::new(document, instant), document.settings());
        let sky = Sky::of(&settings);
        let mut draw_list = Self {
            view,
            problem: None,
            background: Some(sky.background),
            lights: lights::of(&materials, &sky),
            sky,
            has_white_light: document.active::<Light>().next().is_none()
                && !matches!(settings.environment, Environment::Dusk | Environment::Night),
            occlusion: settings.occlusion,
            bloom: settings.bloom,
            owner: None,
            surfaces: Vec::new(),
            batches: Vec::new(),
            shown,
            is_ghost: false,
        };
        for (index, collider) in instant.world.model.colliders.iter().enumerate() {
            draw_list.owner = Some((collider.node, index));
            draw_list.add_collider(&materials, collider);
        }
        for (node, place) in &instant.world.model.props {
            draw_list.owner = Some((*node, 0));
            let look = materials.look(*node).unwrap_or(draw_list.usual_look(place));
            draw_list.add_shape(&materials, *node, place, look, false);
        }
        draw_list.add_groups(&materials);
        draw_list.problem = draw_list.add_sequences(&materials).err();
        if let Some(ghost) = ghost {
            draw_list.add_ghost(&Materials::new(document, ghost), instant);
        }
        draw_list.batches = in_drawing_order(draw_list.batches, view.axes()[2]);
        draw_list
    }

    pub(super) fn shows_sky(&self) -> bool {
        self.sky.is_drawn && self.background.is_some()
    }

    pub(super) fn glows(&self) -> bool {
        self.surfaces.iter().any(|own| own.material.glows())
            || self.batches.iter().any(|own| own.material.glows())
    }

    pub(super) fn bloom(&self) -> f32 {
        if self.glows() { self.bloom } else { 0.0 }
    }

    /// Adds a grid just below y = 0, if the scene has no ground plane or container.
    pub fn with_grid(mut self) -> Self {
        if self.surfaces.iter().all(|surface| surface.ground.is_none() && !surface.open) {
            let half = libm::exp2f(libm::log2f(self.view.distance()).ceil());
            let material = Material {
                glow: Vec3::splat(0.25),
                shine: 0.0,
                ..Material::from(&plain(Vec3::ZERO, 0.0))
            };
            let plane =
                Shape::Plane { point: DVec3::NEG_Y * f64::from(half) * 1e-3, normal: DVec3::Y };
            let geometry = Geometry::Rigid(plane, 2.0 * half);
            let grid = Surface {
                ground: Some((Vec3::ZERO, half)),
                ..Surface::new(geometry, Mat4::IDENTITY, material)
            };
            self.surfaces.push(self.edge_on(&grid).unwrap_or(grid));
        }
        self
    }

    /// Leaves out the background and the ground.
    pub fn cut_out(mut self) -> Self {
        self.surfaces.retain(|surface| surface.ground.is_none());
        Self { background: None, ..self }
    }

    /// Adds the shapes that nothing uses, faintly.
    pub fn with_unused_shapes(mut self, document: &Scene, instant: &Instant) -> Self {
        let (materials, look) =
            (Materials::new(document, instant), plain(vec3(0.4, 0.8, 0.6), 0.2));
        for node in document.unused_shapes() {
            if let Some(shape) = instant.world.model.shapes.get(&node).cloned() {
                self.add_shape(
                    &materials,
                    node,
                    &Place { shape, frame: None },
                    look.clone(),
                    false,
                );
            }
        }
        self
    }

    /// Adds faint copies of shapes, each in its pose.
    pub fn with_copies(mut self, copies: &[(Shape, DAffine3)]) -> Self {
        let look = plain(vec3(0.6, 0.75, 0.9), 0.22);
        self.surfaces
            .extend(copies.iter().map(|(shape, pose)| Surface::of_shape(shape, 0.0, *pose, &look)));
        self
    }

    /// What stands for a ground plane that is seen from its edge, and would vanish: a thin slab
    /// just under it.
    fn edge_on(&self, surface: &Surface) -> Option<Surface> {
        let (Geometry::Rigid(Shape::Plane { point, normal }, _), Some((_, half))) =
            (&surface.geometry, surface.ground)
        else {
            return None;
        };
        let (point, view) = (surface.pose.transform_point3(point.as_vec3()), self.view);
        let normal = surface.pose.inverse().transpose().transform_vector3(normal.as_vec3());
        let normal = normal.try_normalize()?;
        let sight =
            if view.orthographic { view.axes()[2] } else { (view.eye - point) / view.distance() };
        if sight.dot(normal).abs() > EDGE_ON {
            return None;
        }
        // Where the eye is over the plane, a slab there would fill half of the picture.
        let reach = if view.orthographic { half } else { half.min(view.distance() / 2.0) };
        let half = vec3(reach, self.dot_width() / 8.0, reach);
        let slab = Shape::Box { centre: DVec3::NEG_Y * f64::from(half.y), half: half.into() };
        let turn = DQuat::from_rotation_arc(DVec3::Y, normal.into());
        let look = Look { glow: Colour(Vec3::splat(0.5)), shine: 0.0, ..plain(Vec3::ZERO, 1.0) };
        Some(Surface::of_shape(
            &slab,
            0.0,
            DAffine3::from_rotation_translation(turn, point.into()),
            &look,
        ))
    }

    /// The width in metres of a dot of size 0, at the distance of the view's target.
    pub fn dot_width(&self) -> f32 {
        self.view.pixel_size(glam::Vec2::ONE) * self.view.distance() * DOT_SHARE
    }

    fn add_ghost(&mut self, materials: &Materials, present: &Instant) {
        let placed = |instant: &Instant, collider: &Collider| {
            (
                collider.node,
                instant.world.pose(collider.place.frame, instant.elapsed),
                collider.place.shape.bounds(),
            )
        };
        let kept: Vec<_> = present
            .world
            .model
            .colliders
            .iter()
            .map(|collider| placed(present, collider))
            .collect();
        (self.is_ghost, self.shown.sources, self.shown.edges) = (true, false, false);
        for collider in &materials.instant.world.model.colliders {
            if !kept.contains(&placed(materials.instant, collider)) {
                self.add_collider(materials, collider);
            }
        }
        self.add_groups(materials);
    }

    /// While the ghost is added, replaces a look by a faint one of the same shape and size.
    fn ghosted(&self, look: Look) -> Look {
        if !self.is_ghost {
            return look;
        }
        let Look { draw, size, shapes, forward, beat, opacity, .. } = look;
        let (draw, size) =
            if draw == Draw::Sprites { (Draw::Points, 0.0) } else { (draw, size * 0.9) };
        Look {
            draw,
            size,
            shapes,
            forward,
            beat,
            shine: 0.0,
            glow: Colour(vec3(0.6, 0.45, 0.35)),
            ..plain(vec3(0.8, 0.65, 0.5), opacity.min(0.25))
        }
    }

    fn add_surface(&mut self, surface: Surface) {
        if self.shown.edges && surface.ground.is_none() {
            self.batches.push(edges(&surface));
        }
        if self.shown.faces && (surface.material.colour.w > 0.0 || surface.material.is_opaque()) {
            self.surfaces.push(Surface { owner: self.owner, ..surface });
        }
    }

    fn add_shape(
        &mut self,
        materials: &Materials,
        node: NodeId,
        place: &Place,
        look: Look,
        is_container: bool,
    ) {
        let (extent, ground) = match place.shape {
            Shape::Plane { point, .. } => {
                let extent = materials.plane_extent(node);
                (extent, Some((point.as_vec3(), extent / 2.0)))
            }
            Shape::Point(_) => (2.0 * self.dot_width(), None),
            Shape::Line(_) => (0.5 * self.dot_width(), None),
            _ => (0.0, None),
        };
        let pose = materials.instant.world.pose(place.frame, materials.instant.elapsed);
        let surface = Surface::of_shape(&place.shape, extent, pose, &self.ghosted(look));
        let surface =
            Surface { open: is_container && surface.material.is_opaque(), ground, ..surface };
        let is_seen = surface.material.colour.w > 0.0 || surface.material.is_opaque();
        self.surfaces.extend(self.edge_on(&surface).filter(|_| is_seen && self.shown.faces));
        self.add_surface(surface);
    }

    fn add_soft(&mut self, mesh: impl Into<Arc<Mesh>>, strains: Vec<f32>, look: &Look) {
        let geometry = Geometry::Soft { mesh: mesh.into(), strains, faceted: look.faceted };
        self.add_surface(Surface::new(geometry, Mat4::IDENTITY, look.into()));
    }

    /// A look's gradient tints it, and it leaves the look's trail.
    fn add_rigid(&mut self, materials: &Materials, node: NodeId, group: &Group, look: Look) {
        let Some((rigid, pose)) = group.rigid().zip(group.rigid_pose()) else { return };
        let (shape, mut surface) =
            (&rigid.form.shape, Surface::of_shape(&rigid.form.shape.shape, 0.0, pose, &look));
        let is_plain = look.texture.as_os_str().is_empty()
            && !self.is_ghost
            && !matches!(look.finish, Finish::Wood | Finish::Glass | Finish::Metal);
        let middle =
            shape.shape.unit().1.inverse().transform_point3(shape.bounds.centre()).as_vec3();
        surface.chequered = (is_plain && shape.is_round()).then_some(middle);
        if look.trail > 0 || look.halo > 0.0 || look.gradient.iter().len() > 0 || look.varies() {
            let look =
                Look { draw: Draw::Surface, size: 0.5 * shape.half_thickness as f32, ..look };
            let group_material = materials.of_group(look, group, None);
            surface.material.colour *= group_material.sample(0).tint;
            self.batches.extend(particles::batches(&group_material, materials.instant, node));
        }
        self.add_surface(surface);
    }

    fn add_ties(&mut self, materials: &Materials) {
        let instant = materials.instant;
        for (number, tie) in instant.world.model.ties.iter().enumerate() {
            self.owner = Some((tie.recipe.node().id, number));
            let usual = Look { size: 0.0, shine: 0.5, ..plain(vec3(0.75, 0.77, 0.8), 1.0) };
            let look = self.ghosted(materials.look(tie.recipe.node().id).unwrap_or(usual));
            let width = if look.size > 0.0 { look.size } else { self.dot_width() / 2.0 };
            if let Some(mesh) = ties::link(instant, number, width) {
                self.add_soft(mesh, Vec::new(), &look);
            } else if let Some((shape, pose)) = ties::joint(instant, number, width) {
                self.add_surface(Surface::of_shape(&shape, 0.0, pose, &look));
            }
        }
    }

    /// For an obstacle or a prop that has none wired.
    fn usual_look(&self, place: &Place) -> Look {
        let is_ground = matches!(place.shape, Shape::Plane { .. });
        plain(if is_ground { self.sky.floor } else { vec3(0.68, 0.7, 0.74) }, 1.0)
    }

    fn add_collider(
        &mut self,
        materials: &Materials,
        Collider { node, place, role, .. }: &Collider,
    ) {
        let (usual, is_container) = match role {
            Role::Obstacle(obstacle) => (
                self.usual_look(place),
                obstacle.base.body == Body::Container
                    && !matches!(place.shape, Shape::Plane { .. }),
            ),
            Role::Sink(_)
                if self.shown.sources
                    && (self.shown.helpers || materials.look(*node).is_some()) =>
            {
                (plain(vec3(0.95, 0.25, 0.2), 0.55), false)
            }
            Role::Sink(_) => return,
        };
        self.add_shape(
            materials,
            *node,
            place,
            materials.look(*node).unwrap_or(usual),
            is_container,
        );
    }

    fn add_groups(&mut self, materials: &Materials) {
        let world = &materials.instant.world;
        for (index, (model, group)) in world.model.groups.iter().zip(&world.groups).enumerate() {
            let (node, look) =
                (model.recipe.node().id, self.ghosted(materials.look_of_group(index)));
            self.owner = Some((node, index));
            if let Some((topology, material)) = group.topology.as_ref().zip(world.material(index)) {
                let is_coarse = look.faceted || self.shown.edges || self.is_ghost;
                let detail = if is_coarse { Detail::Exact } else { self.shown.detail };
                let widths = [material.thickness, self.dot_width()];
                for (mesh, strains) in
                    bodies::meshes(topology, group.points(), &look, widths, detail)
                {
                    self.add_soft(mesh, strains, &look);
                }
            } else if model.is_rigid() {
                self.add_rigid(materials, node, group, look);
            } else {
                self.add_particles(
                    materials,
                    node,
                    &materials.of_group(look, group, Some(&model.origin)),
                );
            }

            let source = materials
                .node(node)
                .and_then(Node::read::<Source>)
                .filter(|_| self.shown.sources && self.shown.helpers);
            if let Origin::Source(_, place) = &model.origin
                && source.is_some_and(|source| source.shown && source.trigger.is_none())
            {
                self.add_shape(materials, node, place, plain(vec3(0.3, 0.85, 0.45), 0.55), false);
            }
        }
        if self.shown.springs {
            self.add_springs(materials);
            self.add_ties(materials);
        }
    }

    fn add_particles(
        &mut self,
        materials: &Materials,
        node: NodeId,
        group_material @ GroupMaterial { look, group, .. }: &GroupMaterial,
    ) {
        if self.shown.particles {
            self.batches.extend(particles::batches(group_material, materials.instant, node));
        }
        if self.shown.particles && look.draw == Draw::Surface {
            let width = if look.size > 0.0 { look.size } else { self.dot_width() };
            self.add_soft(skin(group, look, width), Vec::new(), look);
            if let Some(surface) =
                self.surfaces.last_mut().filter(|_| self.shown.faces && look.opacity > 0.0)
            {
                surface.liquid = (look.refraction > 1.0).then_some([look.refraction, look.clarity]);
            }
        }
    }

    fn add_springs(&mut self, materials: &Materials) {
        let world = &materials.instant.world;
        let springs: Vec<_> = world.live_springs().collect();
        for springs in springs.chunk_by(|a, b| a.node == b.node) {
            self.owner = Some((springs[0].node, 0));
            let look = self.ghosted(
                materials
                    .look(springs[0].node)
                    .unwrap_or(Look { size: 0.0, ..plain(vec3(0.75, 0.77, 0.8), 1.0) }),
            );
            let width = if look.size > 0.0 { look.size } else { self.dot_width() / 3.0 };
            let ends = springs.iter().map(|spring| {
                spring.ends.map(|(group, index)| world.groups[group].position(index))
            });
            let node = materials.node(springs[0].node).and_then(Node::read::<Springs>);
            let is_coiled = node.is_some_and(|node| node.coiled);
            let mesh = if is_coiled { ties::coils(ends, width) } else { tube::rods(ends, width) };
            self.add_soft(mesh, Vec::new(), &look);
        }
    }

    fn add_sequences(&mut self, materials: &Materials) -> Result<(), FileError> {
        for (node, sequence) in materials
            .document
            .active::<Sequence>()
            .filter(|(node, _)| super::asset_problem(node).is_none())
        {
            self.owner = Some((node.id, 0));
            let look = materials.look(node.id).unwrap_or(Look {
                size: 0.0,
                shine: 0.5,
                ..plain(vec3(0.62, 0.45, 0.3), 1.0)
            });
            match assets::sequence_frame(
                &sequence.files,
                sequence.frame_at(materials.instant.time()),
            )? {
                SequenceFrame::Mesh(mesh) => self.add_soft(mesh, Vec::new(), &look),
                SequenceFrame::Particles(states) => self.add_particles(
                    materials,
                    node.id,
                    &materials.of_group(look, &Group::of(&states), None),
                ),
            }
        }
        Ok(())
    }
}
