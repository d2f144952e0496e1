//! Says which points of a grid are inside a mesh, which may have holes and overlapping parts.

use glam::{DVec2, DVec3, UVec3};

/// For each point of a grid of `size`, with x changing fastest: whether it is inside the triangles.
/// Point (i, j, k) is at (i + ½, j + ½, k + ½).
///
/// A ray from the point along each way of each axis counts the faces that it leaves, less those
/// that it enters. That samples the generalised winding number (Jacobson et al., 2013) in six
/// directions, and most of them must agree, so a hole or a flipped face does no harm.
pub fn inside_points(
    triangles: impl Iterator<Item = [DVec3; 3]> + Clone,
    size: UVec3,
) -> Vec<bool> {
    let size = size.to_array().map(|count| count as usize);
    let (count, strides) = (size.iter().product(), [1, size[0], size[0] * size[1]]);
    let mut votes = vec![0_u8; count];
    for axis in 0..3 {
        let ([u, v], depth) = ([(axis + 1) % 3, (axis + 2) % 3], size[axis] + 1);
        // For each line of points: the crossings just before each of them, and after the last.
        let mut crossings = vec![0_i32; size[u] * size[v] * depth];
        for corners in triangles.clone() {
            // The shift keeps lines off the edges of meshes that are themselves laid out on a grid.
            let [a, b, c] =
                corners.map(|corner| DVec2::new(corner[u] - 0.500_013_7, corner[v] - 0.500_031_9));
            let (low, high, area) =
                (a.min(b).min(c).ceil(), a.max(b).max(c).floor() + 1.0, (b - a).perp_dot(c - a));
            let columns = low.x as usize..size[u].min(high.x as usize);
            for (i, j) in columns
                .flat_map(|i| (low.y as usize..size[v].min(high.y as usize)).map(move |j| (i, j)))
            {
                let [a, b, c] = [a, b, c].map(|corner| corner - DVec2::new(i as f64, j as f64));
                let weights = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
                if area != 0.0 && weights.min_element() >= 0.0 {
                    let along = weights.dot(corners.map(|corner| corner[axis]).into());
                    crossings
                        [(j * size[u] + i) * depth + size[axis].min(along.round() as usize)] +=
                        area.signum() as i32;
                }
            }
        }
        for (line, crossings) in crossings.chunks(depth).enumerate() {
            let first = line % size[u] * strides[u] + line / size[u] * strides[v];
            let (total, mut behind) = (crossings.iter().sum::<i32>(), 0);
            for at in 0..size[axis] {
                behind += crossings[at];
                votes[first + at * strides[axis]] +=
                    u8::from(behind != 0) + u8::from(behind != total);
            }
        }
    }
    votes.into_iter().map(|votes| votes > 3).collect()
}
