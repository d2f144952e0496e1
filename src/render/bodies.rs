//! The meshes that a rope, a cloth or a soft body is drawn with.

use glam::Vec3;

use crate::geometry::{Mesh, hem, iron, subdivided, tube};
use crate::scene::kinds::Look;
use crate::sim::{Form, Topology};

/// A surface with more triangles than this is fine enough as it is.
const MOST_SUBDIVIDED: usize = 20_000;

/// The zigzag of a fold that runs across the triangles is smoothed this many times.
const PASSES: usize = 4;

/// How closely ropes, cloths and soft bodies are drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// With the vertices of the run.
    Exact,
    /// A rope has strands.
    Quick,
    /// Others are also subdivided, and a cloth has a hem.
    Fine,
}

/// Each comes with its vertices' strains as fractions of the look's limit, or with none. `dot` is the
/// width of the default dot, in metres.
pub fn meshes(
    topology: &Topology,
    points: Vec<Vec3>,
    look: &Look,
    [thickness, dot]: [f32; 2],
    detail: Detail,
) -> Vec<(Mesh, Vec<f32>)> {
    let (width, is_rope) = (thickness.max(dot / 4.0), topology.form == Form::Rope);
    if is_rope && detail != Detail::Exact && width > dot / 2.0 {
        return vec![(tube::laid(topology.paths(&points), width), Vec::new())];
    }
    let strains = (look.strain > 0.0 && !is_rope).then(|| topology.strains(&points));
    let mut strains = strains.into_iter().flatten().map(|strain| strain / look.strain).collect();
    let mut mesh = topology.surface(points, width);
    if is_rope || detail != Detail::Fine {
        return vec![(mesh, strains)];
    }
    if mesh.triangles.len() <= MOST_SUBDIVIDED {
        mesh = subdivided(&mesh, &mut strains);
    }
    if topology.form != Form::Cloth {
        return vec![(mesh, strains)];
    }
    // It is half its thickness from what it rests on.
    iron(&mut mesh, PASSES, 0.4 * width);
    let hem = hem(&mesh, width.min(dot / 3.0));
    vec![(mesh, strains), (hem, Vec::new())]
}
