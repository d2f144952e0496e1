//! The neighbour search against brute force.

use glam::{Vec3, vec3};

use super::neighbours::{NeighbourSearch, Neighbours, PairKernel, States};
use crate::sim::math::Random;
use crate::sim::math::lanes::*;

/// Counts neighbours, and sums the labels that they have in place of a velocity.
struct Census(f32);

impl PairKernel for Census {
    fn radius(&self) -> f32 {
        self.0
    }

    fn sum<S: Simd>(&self, simd: S, [own, _]: States<S>, neighbours: Neighbours) -> [Lanes<S>; 4] {
        let others = neighbours.ranks.iter().map(|&rank| neighbours.get(simd, rank));
        let others = others.map(|[position, label]| (position.lane(0), label.x[0]));
        let each: [_; LANES] =
            std::array::from_fn(|lane| self.count(own.lane(lane), others.clone()));
        std::array::from_fn(|part| Lanes::load_array(simd, each.map(|census| census[part])))
    }
}

impl Census {
    /// The count, and the sum of the labels' squares in three pieces that `f32` holds exactly.
    fn count(&self, position: Vec3, others: impl Iterator<Item = (Vec3, f32)>) -> [f32; 4] {
        let within = others.filter(|other| other.0.distance_squared(position) < self.0 * self.0);
        let (count, sum) =
            within.fold((0, 0), |(count, sum), other| (count + 1, sum + (other.1 as u64).pow(2)));
        [count, sum >> 32, sum >> 16 & 0xffff, sum & 0xffff].map(|part| part as f32)
    }
}

#[test]
fn the_search_agrees_with_brute_force() {
    let mut random = Random::of(&[1]);
    let mut cloud = |count: usize, centre: Vec3, size: Vec3| -> Vec<Vec3> {
        (0..count)
            .map(|_| centre + size * Vec3::from([(); 3].map(|()| random.signed() as f32)))
            .collect()
    };
    let clusters = (0..12)
        .flat_map(|k| cloud(90, vec3(37.0, -5.0, 11.0) * k as f32, Vec3::splat(0.2)))
        .collect();
    let lattice = (0..1000)
        .map(|k| vec3((k % 10) as f32, (k / 10 % 10) as f32, (k / 100) as f32) * 0.249_999)
        .collect();
    let mut flung = cloud(700, Vec3::ZERO, Vec3::ONE);
    for far in [1e3, -1e5, 3e6, -1e12] {
        flung.extend(cloud(40, vec3(far, 0.0, -far), Vec3::splat(0.4)));
    }
    let cases: [(_, Vec<Vec3>); 8] = [
        ("none", Vec::new()),
        ("one", vec![Vec3::ONE]),
        ("random", cloud(1500, Vec3::ZERO, Vec3::splat(1.5))),
        ("a sheet", cloud(1500, Vec3::Y, vec3(9.0, 0.0, 4.0))),
        ("clustered", clusters),
        ("a lattice", lattice),
        ("coincident", vec![vec3(0.25, -1.0, 0.0); 600]),
        ("far-flung", flung),
    ];
    let mut search = NeighbourSearch::default();
    for (name, points) in cases {
        let labels: Vec<_> = (0..points.len()).map(|index| index as f32).collect();
        let [x, y, z] =
            [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());
        let columns =
            [&x, &y, &z, &labels, &labels, &labels].map(|column| column.split_at(points.len() / 3));
        let census = Census(0.25);
        let found = search.sum(
            Cpu::new(true),
            [columns.map(|halves| halves.0), columns.map(|halves| halves.1)].into_iter(),
            &census,
        );
        let everyone = || points.iter().copied().zip(labels.iter().copied());
        assert!(
            found
                == points.iter().map(|&point| census.count(point, everyone())).collect::<Vec<_>>(),
            "{name}"
        );
    }
}
