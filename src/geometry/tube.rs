//! Gives thickness to ropes and springs.

use std::f32::consts::TAU;

use glam::Vec3;

use super::Mesh;

/// Cuts the corners of a path twice (Chaikin, 1974), and keeps its ends.
pub fn smoothed(path: &[Vec3]) -> Vec<Vec3> {
    let cut = |path: &[Vec3]| -> Vec<Vec3> {
        let inner = path.windows(2).flat_map(|link| [0.25, 0.75].map(|s| link[0].lerp(link[1], s)));
        path.first().copied().into_iter().chain(inner).chain(path.last().copied()).collect()
    };
    cut(&cut(path))
}

/// A closed round tube along each path of at least two points.
pub fn along(paths: impl Iterator<Item = Vec<Vec3>>, width: f32) -> Mesh {
    let mut mesh = Mesh::default();
    paths.for_each(|path| extend(&mut mesh, &path, width, 10));
    mesh
}

/// A thin straight tube between each pair of points.
pub fn rods(ends: impl Iterator<Item = [Vec3; 2]>, width: f32) -> Mesh {
    let mut mesh = Mesh::default();
    ends.for_each(|ends| extend(&mut mesh, &ends, width, 4));
    mesh
}

fn extend(mesh: &mut Mesh, path: &[Vec3], width: f32, sides: u32) {
    let (last, first_ring) = (path.len() - 1, mesh.positions.len() as u32);
    let mut across = Vec3::ZERO;
    for (index, &point) in path.iter().enumerate() {
        let along =
            (path[last.min(index + 1)] - path[index.saturating_sub(1)]).normalize_or(Vec3::Y);
        // Carrying one direction from ring to ring keeps the tube from twisting.
        across = across
            .reject_from_normalized(along)
            .try_normalize()
            .unwrap_or_else(|| along.any_orthonormal_vector());
        let ring = mesh.positions.len() as u32;
        for side in 0..sides {
            let (sin, cos) = libm::sincosf(TAU * side as f32 / sides as f32);
            mesh.positions.push(point + (across * cos + along.cross(across) * sin) * width / 2.0);
            let [c, d] = [side, (side + 1) % sides].map(|side| ring + side);
            if index > 0 {
                mesh.triangles.extend([[c - sides, d - sides, c], [d - sides, d, c]]);
            }
            if 0 < side && side < sides - 1 {
                mesh.triangles.extend((index == 0).then_some([first_ring, d, c]));
                mesh.triangles.extend((index == last).then_some([ring, c, d]));
            }
        }
    }
}
