//! Follows each surface and each chosen particle from frame to frame.

use std::collections::BTreeMap;
use std::io::{self, Write};

use glam::{Mat3, Mat4, Quat, Vec3};
use serde_json::{Value, json};

use super::animation::{Animation, Motion, decomposed};
use super::container::{Container, Target};
use super::materials::{Textures, add_material};
use super::stage::Stage;
use crate::looks::Materials;
use crate::render::{
    AutoView, Detail, DrawList, Geometry, Material, Shown, Surface, Vertices, particle_surface,
};
use crate::scene::NodeId;
use crate::scene::kinds::Draw;
use crate::sim::Random;

/// Particles share a material if the square roots of their colours are this close.
const COLOUR_STEP: f32 = 1.0 / 24.0;

/// A surface, over frames in which it keeps its triangles.
struct Piece {
    name: String,
    /// As it is when it is most opaque.
    material: Material,
    /// See [`Surface::liquid`].
    liquid: Option<[f32; 2]>,
    /// See [`Geometry::key`].
    key: Option<String>,
    /// Its attributes, its indices and its morph targets.
    primitive: Value,
    /// If it deforms: its first vertices, and its latest positions.
    vertices: Option<(Vertices, Vec<[f32; 3]>)>,
    motion: Motion,
}

/// What pieces are written into.
struct Meshes {
    file: Container,
    /// The primitive of each rigid shape, by its key and the repeats of its texture.
    rigid: BTreeMap<(String, Option<u32>), (Geometry, Value)>,
    frame: u32,
}

pub struct Recording {
    meshes: Meshes,
    stage: Stage,
    view: AutoView,
    surfaces: BTreeMap<(NodeId, usize), Vec<Piece>>,
    /// Each particle draws a number, and those with the lowest are kept. That thins a cloud evenly.
    particles: BTreeMap<u64, Vec<Piece>>,
    most_particles: usize,
}

impl Recording {
    pub fn new(most_particles: usize) -> io::Result<Self> {
        let (stage, view, surfaces, particles) = Default::default();
        let meshes = Meshes { file: Container::new()?, rigid: BTreeMap::new(), frame: 0 };
        Ok(Self { meshes, stage, view, surfaces, particles, most_particles })
    }

    pub fn add(
        &mut self,
        materials @ &Materials { document, instant, .. }: &Materials,
    ) -> io::Result<()> {
        let (view, shown) = (
            self.view.at(document, None, instant),
            Shown { detail: Detail::Exact, ..Shown::default() },
        );
        let mut draw_list = DrawList::new(document, instant, None, view, shown);
        draw_list.problem.take().map_or(Ok(()), |problem| Err(io::Error::other(problem)))?;
        self.stage.add(&draw_list);
        let dot = draw_list.dot_width();
        for surface in draw_list.surfaces {
            let Some(owner) = surface.owner else { continue };
            let name = materials.node(owner.0).map_or("", |node| &node.name);
            self.meshes.follow(self.surfaces.entry(owner).or_default(), name, surface)?;
        }
        self.add_particles(materials, dot)?;
        self.meshes.frame += 1;
        Ok(())
    }

    fn add_particles(&mut self, materials: &Materials, dot: f32) -> io::Result<()> {
        let world = &materials.instant.world;
        for (number, (model, group)) in world.model.groups.iter().zip(&world.groups).enumerate() {
            let look = materials.look_of_group(number);
            if group.topology.is_some() || model.is_rigid() || look.draw == Draw::Surface {
                continue;
            }
            let group_material = materials.of_group(look, group, Some(&model.origin));
            for (index, &birth) in group.births.iter().enumerate() {
                let drawn = Random::of(&[group.serial, birth]).unit().to_bits();
                let is_full = self.particles.len() >= self.most_particles;
                if is_full
                    && self.particles.last_key_value().is_none_or(|highest| drawn > *highest.0)
                {
                    continue;
                }
                let mut surface = particle_surface(&group_material, materials.instant, index, dot);
                let squared = |root: f32| root * root;
                let rounded =
                    |part: f32| squared((part.sqrt() / COLOUR_STEP).round() * COLOUR_STEP);
                surface.material.colour = surface.material.colour.map(rounded);
                surface.material.glow = surface.material.glow.map(rounded);
                self.meshes.follow(
                    self.particles.entry(drawn).or_default(),
                    &model.recipe.node().name,
                    surface,
                )?;
                if self.particles.len() > self.most_particles {
                    self.particles.pop_last();
                }
            }
        }
        Ok(())
    }

    /// `fps` is the frames in a second of playback. There must have been a frame.
    pub fn write(self, fps: f64, file: &mut impl Write) -> io::Result<()> {
        let (mut animation, mut textures) =
            (Animation::new(self.meshes.file, fps, self.meshes.frame), Textures::default());
        for mut piece in self.surfaces.into_values().chain(self.particles.into_values()).flatten() {
            piece.primitive["material"] = json!(add_material(
                &mut animation.file,
                &mut textures,
                &piece.material,
                piece.liquid
            )?);
            let mesh = animation
                .file
                .share("meshes", json!({"name": piece.name, "primitives": [piece.primitive]}));
            animation.add_node(json!({"name": piece.name, "mesh": mesh}), &piece.motion)?;
        }
        self.stage.write(&mut animation)?;
        animation.finish().write(file)
    }
}

impl Meshes {
    /// Adds this frame to the last of a thing's pieces, or else starts another.
    fn follow(&mut self, pieces: &mut Vec<Piece>, name: &str, surface: Surface) -> io::Result<()> {
        let pose =
            decomposed(surface.pose).filter(|_| matches!(surface.geometry, Geometry::Rigid(..)));
        let vertices = pose.is_none().then(|| posed(surface.geometry.vertices(), surface.pose));
        let goes_on = pieces.last().is_some_and(|last| {
            last.motion.frames().end == self.frame
                && match (&last.vertices, &vertices) {
                    (Some((old, _)), Some(new)) => {
                        old.corners == new.corners && old.positions.len() == new.positions.len()
                    }
                    (None, None) => last.key == surface.geometry.key(),
                    _ => false,
                }
        });
        if !goes_on {
            // An old piece needs its vertices no more.
            pieces.last_mut().and_then(|last| last.vertices.take());
            let primitive = match &vertices {
                Some(vertices) => self.add_primitive(vertices, &surface)?,
                None => self.rigid_primitive(&surface)?,
            };
            if primitive.is_null() {
                return Ok(());
            }
            let motion = Motion { first: self.frame, ..Motion::default() };
            pieces.push(Piece {
                name: name.into(),
                material: surface.material.clone(),
                liquid: surface.liquid,
                key: surface.geometry.key(),
                primitive,
                vertices: None,
                motion,
            });
        }
        let piece = pieces.last_mut().expect("there is one by now");
        piece.motion.push(pose.unwrap_or((Vec3::ONE, Quat::IDENTITY, Vec3::ZERO)));
        if surface.material.colour.w > piece.material.colour.w {
            piece.material.colour = surface.material.colour;
        }
        vertices.map_or(Ok(()), |vertices| self.deform(piece, vertices))
    }

    /// Adds a morph target, if the vertices have moved.
    fn deform(&mut self, piece: &mut Piece, now: Vertices) -> io::Result<()> {
        let mut count = piece.motion.targets.last().copied().unwrap_or(0);
        match &mut piece.vertices {
            None => piece.vertices = Some((now.clone(), now.positions)),
            Some((first, latest)) if *latest != now.positions => {
                let mut change = |from: &[[f32; 3]], to: &[[f32; 3]]| {
                    let moves = from
                        .iter()
                        .zip(to)
                        .map(|(&from, &to)| (Vec3::from(to) - Vec3::from(from)).to_array());
                    self.file.floats(&moves.collect::<Vec<_>>(), Some(Target::Vertices))
                };
                let target = json!({"POSITION": change(&first.positions, &now.positions)?, "NORMAL": change(&first.normals, &now.normals)?});
                match piece.primitive["targets"].as_array_mut() {
                    Some(targets) => targets.push(target),
                    None => piece.primitive["targets"] = json!([target]),
                }
                (*latest, count) = (now.positions, count + 1);
            }
            Some(_) => {}
        }
        piece.motion.targets.push(count);
        Ok(())
    }

    fn rigid_primitive(
        &mut self,
        surface @ Surface { geometry, material, .. }: &Surface,
    ) -> io::Result<Value> {
        let key = (
            geometry.key().unwrap_or_default(),
            material.texture.as_ref().map(|_| material.repeats.to_bits()),
        );
        if !self.rigid.contains_key(&key) {
            let primitive = self.add_primitive(&geometry.vertices(), surface)?;
            self.rigid.insert(key.clone(), (geometry.clone(), primitive));
        }
        Ok(self.rigid[&key].1.clone())
    }

    /// Null if there are no triangles.
    fn add_primitive(
        &mut self,
        vertices: &Vertices,
        Surface { material, .. }: &Surface,
    ) -> io::Result<Value> {
        if vertices.corners.is_empty() {
            return Ok(Value::Null);
        }
        let (file, target) = (&mut self.file, Some(Target::Vertices));
        let mut attributes = json!({"POSITION": file.floats(&vertices.positions, target)?, "NORMAL": file.floats(&vertices.normals, target)?});
        if material.texture.is_some() {
            // glTF counts rows from the top.
            let uvs = vertices
                .details
                .iter()
                .map(|[u, v, _]| [u * material.repeats, 1.0 - v * material.repeats]);
            attributes["TEXCOORD_0"] = json!(file.floats(&uvs.collect::<Vec<_>>(), target)?);
        }
        Ok(json!({"attributes": attributes, "indices": file.indices(&vertices.corners)?}))
    }
}

fn posed(mut vertices: Vertices, pose: Mat4) -> Vertices {
    let Mat3 { x_axis: x, y_axis: y, z_axis: z } = Mat3::from_mat4(pose);
    let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    for (position, normal) in vertices.positions.iter_mut().zip(&mut vertices.normals) {
        *position = pose.transform_point3((*position).into()).into();
        *normal = (cofactors * Vec3::from(*normal)).normalize_or(Vec3::Y).into();
    }
    vertices
}
