//! Makes a coarse mesh look smooth.

use std::collections::BTreeMap;

use glam::Vec3;

use super::mesh::{Mesh, vertex_areas};
use super::tube;

/// Moves each vertex towards its neighbours, but no further than `most`, so that thin parts do not vanish.
pub fn smooth(Mesh { positions, triangles, .. }: &mut Mesh, passes: usize, most: f32) {
    let start = positions.clone();
    for _ in 0..passes {
        let mut sums = vec![(Vec3::ZERO, 0.0); positions.len()];
        for &[a, b, c] in &*triangles {
            for [own, next] in [[a, b], [b, c], [c, a]].map(|side| side.map(|end| end as usize)) {
                sums[own] = (sums[own].0 + (positions[next] - start[own]), sums[own].1 + 1.0);
            }
        }
        for ((position, start), (sum, count)) in positions.iter_mut().zip(&start).zip(sums) {
            let moved = sum / f32::max(count, 1.0);
            // A smooth limit leaves no crease where it is reached.
            let part = moved.length_squared() / (most * most);
            *position = start + moved / (1.0 + part * part * part * part).sqrt().sqrt().sqrt();
        }
    }
}

/// The same, but each vertex moves only along its normal, so that a texture stays in place.
pub fn iron(mesh: &mut Mesh, passes: usize, most: f32) {
    let start = mesh.positions.clone();
    smooth(mesh, passes, most);
    let normals = vertex_areas(&mesh.positions, &mesh.triangles);
    for ((position, start), normal) in mesh.positions.iter_mut().zip(start).zip(normals) {
        let normal = normal.normalize_or_zero();
        *position = start + normal * (*position - start).dot(normal);
    }
}

/// Cuts each triangle in four. A new vertex is on the cubic that the normals at its edge's ends imply
/// (Vlachos, 2001), so the surface never sinks into what it is draped over. Unless `values` is empty, it
/// has one for each vertex, and gains those of the new ones.
pub fn subdivided(mesh: &Mesh, values: &mut Vec<f32>) -> Mesh {
    let normals = vertex_areas(&mesh.positions, &mesh.triangles);
    let (mut positions, mut middles) = (mesh.positions.clone(), BTreeMap::new());
    let mut middle = |a: u32, b: u32| {
        *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            let ends = [a, b].map(|end| end as usize);
            let [from, to] = ends.map(|end| positions[end]);
            let [first, second] = ends.map(|end| normals[end].normalize_or_zero());
            let bulge = second * (to - from).dot(second) - first * (to - from).dot(first);
            // Beside a sharp edge, a face stays flat.
            let roundness = (4.0 * (first.dot(second) - 0.65)).clamp(0.0, 1.0);
            positions.push(from.midpoint(to) + bulge * (roundness / 8.0));
            values.extend((!values.is_empty()).then(|| values[ends[0]].midpoint(values[ends[1]])));
            positions.len() as u32 - 1
        })
    };
    let triangles =
        mesh.triangles.iter().flat_map(|&corners| quarters(corners, &mut middle)).collect();
    let uvs = mesh.uvs.iter().flat_map(|&corners| quarters(corners, |a, b| a.midpoint(b)));
    Mesh::new(positions, triangles).with_uvs(uvs.collect())
}

/// The four triangles that the middles of its sides cut a triangle into.
pub(super) fn quarters<T: Copy>(
    [a, b, c]: [T; 3],
    mut middle: impl FnMut(T, T) -> T,
) -> [[T; 3]; 4] {
    let [ab, bc, ca] = [middle(a, b), middle(b, c), middle(c, a)];
    [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
}

/// A cord of this width along each edge that only one triangle has, in the texture of that edge.
pub fn hem(mesh: &Mesh, width: f32) -> Mesh {
    let mut open = BTreeMap::new();
    for (face, corners) in mesh.triangles.iter().enumerate() {
        for side in 0..3 {
            let [a, b] = [corners[side], corners[(side + 1) % 3]];
            if open.remove(&[b, a]).is_none() {
                open.insert([a, b], face);
            }
        }
    }
    let cords =
        tube::rods(open.keys().map(|ends| ends.map(|end| mesh.positions[end as usize])), width);
    let each = cords.triangles.len() / open.len().max(1);
    // The middle of the triangle, since the texture wraps round at its very edge.
    let uvs = open
        .values()
        .filter_map(|&face| mesh.uvs.get(face))
        .flat_map(|&[a, b, c]| std::iter::repeat_n([(a + b + c) / 3.0; 3], each));
    cords.with_uvs(uvs.collect())
}
