//! The commands for shapes, and for the groups that transform them.

use glam::{Mat4, Vec3};

use super::{Import, Input, Result};
use crate::assets;
use crate::scene::kinds::{
    Body, Circle, Cone, Cuboid, Cylinder, Frame, Line, Obstacle, Sphere, Triangle, TriangleMesh,
    Wire,
};

impl Import {
    pub(super) fn obstacle(&mut self, input: &mut Input, keyword: &str) -> Result {
        let material = input.material()?;
        let (shape, look) = (self.shape(input, keyword)?, self.surface_look(input, material)?);
        // The course's obstacles are hollow shells, so a particle that starts inside one stays
        // inside.
        let obstacle = Obstacle {
            shape,
            look,
            frame: input.group().0,
            body: Body::Shell,
            ..Obstacle::default()
        };
        self.add(input, "obstacle", &obstacle).map(drop)
    }

    /// The shape of a source or a sink, which starts with its keyword.
    pub(super) fn named_shape(&mut self, input: &mut Input) -> Result<Wire> {
        let keyword = input.words.word("a shape")?.to_lowercase();
        self.shape(input, &keyword)
    }

    fn shape(&mut self, input: &mut Input, keyword: &str) -> Result<Wire> {
        let words = &mut input.words;
        match keyword {
            "tri" => {
                let triangle = Triangle {
                    a: words.vector("a corner")?,
                    b: words.vector("a corner")?,
                    c: words.vector("a corner")?,
                };
                self.add(input, "triangle", &triangle)
            }
            "box" => {
                let cuboid = between(words.vector("a corner")?, words.vector("a corner")?);
                self.add(input, keyword, &cuboid)
            }
            "line" => {
                let line = Line { from: words.vector("an end")?, to: words.vector("an end")? };
                self.add(input, keyword, &line)
            }
            "circle" => {
                let circle = Circle {
                    centre: words.vector("the centre")?,
                    normal: words.vector("the normal")?,
                    radius: words.number("the radius")?,
                };
                self.add(input, keyword, &circle)
            }
            "sphere" => {
                let sphere = Sphere {
                    centre: words.vector("the centre")?,
                    radius: words.number("the radius")?,
                };
                self.add(input, keyword, &sphere)
            }
            "cylinder" | "cone" => {
                let (centre, radius, height) = (
                    words.vector("the centre")?,
                    words.number("the radius")?,
                    words.number("the height")?,
                );
                if keyword == "cone" {
                    self.add(input, keyword, &Cone { centre, radius, height })
                } else {
                    self.add(input, keyword, &Cylinder { centre, radius, height })
                }
            }
            "mesh" => {
                let file = input.file("the mesh's file")?;
                assets::mesh(&file).map_err(|error| input.words.error(error))?;
                self.add(
                    input,
                    keyword,
                    &TriangleMesh { file: file.into(), ..TriangleMesh::default() },
                )
            }
            _ => Err(words.error(format!(
                "{keyword:?} is not a shape: use sphere, box, line, circle, mesh, cylinder or cone"
            ))),
        }
    }

    pub(super) fn begin(&mut self, input: &mut Input, _: &str) -> Result {
        let (material, mut rows) = (input.material()?, [0.0; 16]);
        for number in &mut rows {
            *number = input.words.number("a number of the matrix")?;
        }
        let matrix = Mat4::from_cols_array(&rows).transpose();
        let [x_axis, y_axis, z_axis, translate] =
            [0, 1, 2, 3].map(|column| matrix.col(column).truncate());
        let frame = Frame {
            parent: input.group().0,
            translate,
            x_axis,
            y_axis,
            z_axis,
            ..Frame::default()
        };
        let frame = self.add(input, "group", &frame)?;
        input.groups.push((frame, material));
        Ok(())
    }

    pub(super) fn end(&mut self, input: &mut Input, _: &str) -> Result {
        if input.groups.len() == 1 {
            return Err(input.words.error("this `end` has no `begin`"));
        }
        input.groups.pop();
        Ok(())
    }
}

/// The box with two opposite corners. Its size is rounded down, so that a particle that the file
/// puts exactly on a face is never inside.
pub(super) fn between(a: Vec3, b: Vec3) -> Cuboid {
    let centre = a.midpoint(b);
    let room =
        (a.as_dvec3() - centre.as_dvec3()).abs().min((b.as_dvec3() - centre.as_dvec3()).abs())
            * 2.0;
    let size = room.to_array().map(|side| {
        if f64::from(side as f32) > side { (side as f32).next_down() } else { side as f32 }
    });
    Cuboid { centre, size: size.into() }
}
