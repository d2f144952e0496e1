//! The volume, the centre and the inertia of a shape that is evenly filled.

use std::f64::consts::PI;

use glam::{DMat3, DVec3, UVec3};

use super::profile::Profile;
use super::{Aabb, Mesh, Shape, inside_points};

/// A mesh that is not closed is weighed at this many points along each axis.
const SAMPLES: u32 = 48;

#[derive(Clone, Copy, Debug)]
pub struct MassProperties {
    /// m³.
    pub volume: f64,
    pub centre: DVec3,
    /// The inertia tensor about the centre, for each kilogram, in m².
    pub inertia: DMat3,
}

impl MassProperties {
    /// From the integrals of 1, x and x·xᵀ over the volume, where x is taken from `origin`.
    fn from_moments(origin: DVec3, volume: f64, first: DVec3, second: DMat3) -> Self {
        let centre = first / volume;
        let spread = second / volume - square(centre);
        let inertia = DMat3::IDENTITY * spread.diagonal().element_sum() - spread;
        Self { volume: volume.abs(), centre: origin + centre, inertia }
    }

    /// Those of the same shape after a stretch.
    pub fn stretched(&self, stretch: DMat3) -> Self {
        let spread = DMat3::IDENTITY * (self.inertia.diagonal().element_sum() / 2.0) - self.inertia;
        let (volume, spread) =
            (self.volume * stretch.determinant().abs(), stretch * spread * stretch.transpose());
        Self::from_moments(stretch * self.centre, volume, DVec3::ZERO, spread * volume)
    }

    /// By Green's theorem along the outline, with a rule of Gauss that is exact for straight sides.
    fn of_profile(centre: DVec3, profile: &Profile) -> Self {
        let (mut volume, mut height, mut spread, node) = (0.0, 0.0, DVec3::ZERO, 0.15_f64.sqrt());
        for side in profile.outline(256).windows(2) {
            for (along, weight) in [(0.5 - node, 5.0), (0.5, 8.0), (0.5 + node, 5.0)] {
                let [r, y] = side[0].lerp(side[1], along).to_array();
                let disc = PI * r * r * (side[1].y - side[0].y) * weight / 18.0;
                (volume, height) = (volume + disc, height + disc * y);
                spread += DVec3::new(r * r / 4.0, y * y, r * r / 4.0) * disc;
            }
        }
        Self::from_moments(centre, volume, DVec3::Y * height, DMat3::from_diagonal(spread))
    }

    /// A closed mesh is summed exactly, as the cones from its middle to each triangle.
    fn of_mesh(mesh: &Mesh, bounds: Aabb) -> Self {
        let (mut volume, mut first, mut second) = (0.0, DVec3::ZERO, DMat3::ZERO);
        let triangles = (0..mesh.triangles.len())
            .map(|index| mesh.triangle(index).map(|corner| corner - bounds.centre()));
        if mesh.is_closed() {
            for [a, b, c] in triangles {
                let (cone, sum) = (a.dot(b.cross(c)) / 6.0, a + b + c);
                (volume, first) = (volume + cone, first + sum * (cone / 4.0));
                second += (square(a) + square(b) + square(c) + square(sum)) * (cone / 20.0);
            }
        } else if bounds.size().min_element() > 0.0 {
            let (cell, middle) = (bounds.size() / f64::from(SAMPLES), f64::from(SAMPLES) / 2.0);
            let in_grid = triangles.map(|corners| corners.map(|corner| corner / cell + middle));
            for (k, _) in
                (0..).zip(inside_points(in_grid, UVec3::splat(SAMPLES))).filter(|point| point.1)
            {
                let index = UVec3::new(k, k / SAMPLES, k / (SAMPLES * SAMPLES)) % SAMPLES;
                let (point, each) =
                    ((index.as_dvec3() + 0.5 - middle) * cell, cell.element_product());
                (volume, first) = (volume + each, first + point * each);
                second += (square(point) + DMat3::from_diagonal(cell * cell / 12.0)) * each;
            }
        }
        Self::from_moments(bounds.centre(), volume, first, second)
    }
}

fn square(x: DVec3) -> DMat3 {
    DMat3::from_cols(x * x.x, x * x.y, x * x.z)
}

impl Shape {
    /// `None` if it has no volume, or no end.
    pub fn mass_properties(&self) -> Option<MassProperties> {
        let bounds = self.bounds()?;
        let centred = |volume: f64, spread: DVec3| {
            MassProperties::from_moments(
                bounds.centre(),
                volume,
                DVec3::ZERO,
                DMat3::from_diagonal(spread * volume),
            )
        };
        let mass = match (self, self.profile()) {
            (_, Some((centre, profile))) => MassProperties::of_profile(centre, &profile),
            (&Self::Box { half, .. }, _) => {
                centred(8.0 * half.element_product(), half * half / 3.0)
            }
            (&Self::Sphere { radius: r, .. }, _) => {
                centred(4.0 / 3.0 * PI * r * r * r, DVec3::splat(r * r / 5.0))
            }
            (Self::Mesh(mesh), _) => MassProperties::of_mesh(mesh, bounds),
            _ => return None,
        };
        let longest = bounds.size().max_element();
        let is_sound = mass.inertia.determinant() > 0.0 && mass.inertia.inverse().is_finite();
        (mass.volume > 1e-9 * longest * longest * longest && is_sound).then_some(mass)
    }
}
