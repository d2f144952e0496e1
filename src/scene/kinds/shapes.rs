//! Nodes that make shapes. A shape is moved or animated by the frame of the node that uses it.

use std::path::Path;
use std::sync::Arc;

use super::*;

node! {
    /// A single point.
    Point makes Shape {
        /// Where it is.
        position: Vec3 = Vec3::Y, Structural, unit("m"), range(-FAR, FAR);
    }
}

node! {
    /// A straight segment. As an obstacle it is only drawn.
    Line makes Shape {
        /// One end.
        from: Vec3 = vec3(-0.5, 1.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
        /// The other end.
        to: Vec3 = vec3(0.5, 1.0, 0.0), Structural, unit("m"), range(-FAR, FAR);
    }
}

node! {
    /// A flat disc.
    Circle makes Shape {
        /// Its middle.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// The way that its front faces.
        normal: Vec3 = Vec3::Y, Structural;
        /// Half its width.
        radius: f32 = 0.1, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A flat triangle. Seen from the front, its corners run counter-clockwise.
    Triangle makes Shape {
        /// The first corner.
        a: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// The second corner.
        b: Vec3 = Vec3::Z, Structural, unit("m"), range(-FAR, FAR);
        /// The third corner.
        c: Vec3 = Vec3::X, Structural, unit("m"), range(-FAR, FAR);
    }
}

node! {
    /// An endless plane, such as the ground.
    Plane makes Shape {
        /// Any point on it.
        point: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// The way that its front faces.
        normal: Vec3 = Vec3::Y, Structural;
        /// The side of the square that is drawn for it.
        extent: f32 = 10.0, Cosmetic, unit("m"), range(0.0, FAR), undriven();
    }
}

node! {
    /// A box along the axes.
    Cuboid as "Box" makes Shape {
        /// Its middle.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Its width, height and depth.
        size: Vec3 = Vec3::ONE, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A ball.
    Sphere makes Shape {
        /// Its middle.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half its width.
        radius: f32 = 0.5, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A capped cylinder that stands along Y.
    Cylinder makes Shape {
        /// The middle of its axis.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half its width.
        radius: f32 = 0.5, Structural, unit("m"), range(0.0, FAR);
        /// From cap to cap.
        height: f32 = 1.0, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A capped cone that stands along Y, with its tip at the top.
    Cone makes Shape {
        /// The middle of its axis.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half the width of its base.
        radius: f32 = 0.5, Structural, unit("m"), range(0.0, FAR);
        /// From base to tip.
        height: f32 = 1.0, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A cylinder with round ends, which stands along Y.
    Capsule makes Shape {
        /// The middle of its axis.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half its outer width.
        radius: f32 = 0.25, Structural, unit("m"), range(0.0, FAR);
        /// From tip to tip.
        height: f32 = 1.0, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// Half of a box: a ramp that rises towards −X.
    Wedge makes Shape {
        /// The middle of that box.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Its width, height and depth.
        size: Vec3 = vec3(2.0, 0.6, 1.0), Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A pipe that stands along Y, and is open at both ends.
    Tube makes Shape {
        /// The middle of its axis.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half its outer width.
        radius: f32 = 0.5, Structural, unit("m"), range(0.0, FAR);
        /// From end to end.
        height: f32 = 1.0, Structural, unit("m"), range(0.0, FAR);
        /// The thickness of its wall.
        wall: f32 = 0.04, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A torus that lies flat, round Y.
    Ring makes Shape {
        /// Its middle.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half its outer width.
        radius: f32 = 0.5, Structural, unit("m"), range(0.0, FAR);
        /// The width of its round bar.
        thickness: f32 = 0.1, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// A pipe that stands along Y, and is closed at the bottom.
    Cup makes Shape {
        /// The middle of its axis.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half its outer width.
        radius: f32 = 0.3, Structural, unit("m"), range(0.0, FAR);
        /// From base to rim.
        height: f32 = 0.6, Structural, unit("m"), range(0.0, FAR);
        /// The thickness of its wall.
        wall: f32 = 0.04, Structural, unit("m"), range(0.0, FAR);
    }
}

node! {
    /// The lower half of a hollow ball.
    Bowl makes Shape {
        /// The middle of its rim.
        centre: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// Half its outer width.
        radius: f32 = 0.5, Structural, unit("m"), range(0.0, FAR);
        /// The thickness of its wall.
        wall: f32 = 0.04, Structural, unit("m"), range(0.0, FAR);
    }
}

choice! { Axis { X, Y, Z } }

record! {
    /// A row of the vertices of a mesh that has no file, or of a body's pose.
    Vertex {
        /// Where it is.
        position: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
    }
}

record! {
    /// A row of the triangles of a mesh that has no file.
    Face {
        /// The number of its first vertex, from 0.
        a: u32 = 0, Structural;
        /// The second. Seen from the front, the three run counter-clockwise.
        b: u32 = 1, Structural;
        /// The third.
        c: u32 = 2, Structural;
    }
}

node! {
    /// Triangles from a file, or from its own tables.
    TriangleMesh as "Mesh" makes Shape {
        /// An OBJ, OFF, RAY, STL or glTF file.
        file: Arc<Path> = Arc::from(Path::new("")), Structural, file(crate::assets::MESH_EXTENSIONS);
        /// The axis that points up in the file.
        up: Axis = Axis::Y, Structural;
        /// If above 0, the mesh is centred, and its longest side is made this long.
        fit: f32 = 0.0, Structural, unit("m"), range(0.0, FAR);
        /// Multiplies its size.
        scale: f32 = 1.0, Structural, range(1e-9, 1e9);
        /// Moves it, after the rest.
        offset: Vec3 = Vec3::ZERO, Structural, unit("m"), range(-FAR, FAR);
        /// The corners of its triangles, if it has no file.
        vertices: Rows<Vertex> = Rows::default(), Structural, only_if(|it: TriangleMesh| it.file.as_os_str().is_empty());
        /// Its triangles, if it has no file.
        faces: Rows<Face> = Rows::default(), Structural, only_if(|it: TriangleMesh| it.file.as_os_str().is_empty());
    }
}

impl TriangleMesh {
    /// A mesh from memory. It is kept in the scene, and so is saved with it.
    pub fn from_triangles(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Self {
        Self::default()
            .with_vertices(positions.iter().map(|&position| Vertex { position: position.into() }))
            .with_faces(triangles.iter().map(|&[a, b, c]| Face { a, b, c }))
    }
}
