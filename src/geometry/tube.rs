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

/// Three strands that are laid round each path, as in a rope of this width. One that is too long for
/// its strands to be seen is a plain tube.
pub fn laid(paths: impl Iterator<Item = Vec<Vec3>>, width: f32) -> Mesh {
    const RINGS_IN_A_TURN: f32 = 9.0;
    const MOST_RINGS: f32 = 2000.0;
    let (mut mesh, pitch) = (Mesh::default(), 3.5 * width);
    for path in paths {
        let length: f32 = path.windows(2).map(|link| link[0].distance(link[1])).sum();
        if !(1.0..MOST_RINGS).contains(&(length / pitch * RINGS_IN_A_TURN)) {
            extend(&mut mesh, &path, width, 10);
            continue;
        }
        // Few ropes start along this, where the strands would jump round.
        let (mut across, mut turns) = (Vec3::new(0.5, 0.3, 0.8), 0.0);
        let mut strands = [const { Vec::new() }; 3];
        for link in path.windows(2) {
            let (along, span) = (link[1] - link[0]).normalize_and_length();
            across = across.reject_from_normalized(along).normalize_or(Vec3::Z);
            let rings = (span / pitch * RINGS_IN_A_TURN).ceil();
            for part in (0..rings as u32).map(|ring| (ring as f32 + 0.5) / rings) {
                for (number, strand) in strands.iter_mut().enumerate() {
                    let turns = turns + part * span / pitch + number as f32 / 3.0;
                    let (sin, cos) = libm::sincosf(TAU * turns);
                    let out = across * cos + along.cross(across) * sin;
                    strand.push(link[0].lerp(link[1], part) + out * (0.22 * width));
                }
            }
            turns += span / pitch;
        }
        strands.iter().for_each(|strand| extend(&mut mesh, strand, 0.62 * width, 5));
    }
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
