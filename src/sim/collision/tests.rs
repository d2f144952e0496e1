//! The searches for neighbours and for parts of surfaces, against brute force.

use glam::{Vec3, Vec4, vec3};

use super::contact::{Pair, PairKind};
use super::narrow_phase::PointSurface;
use super::neighbours::{NeighbourSearch, PairKernel, sum_in_turn, sum_together};
use super::separating_plane::stay_apart;
use crate::scene::kinds::Mud;
use crate::sim::math::Random;
use crate::sim::math::lanes::*;

/// Counts neighbours, and sums the labels that they have in place of a velocity.
struct Census(f32);

impl PairKernel<4> for Census {
    fn radius(&self) -> f32 {
        self.0
    }

    #[inline(always)]
    fn terms<S: Simd, W: Wide<S>>(&self, offset: Xyz<W>, _: Xyz<W>, label: Xyz<W>) -> [W; 4] {
        let (simd, within) = (offset.x.token(), offset.dot(offset).simd_lt(self.0 * self.0));
        [0, 1, 2, 3].map(|part| W::from_fn(simd, |lane| pieces(label.x[lane])[part]).only(within))
    }

    fn result<S: Simd>(&self, sums: [Lanes<S>; 4], _: Lanes3<S>) -> [Lanes<S>; 4] {
        sums
    }
}

/// A count of one, and a label's square in three pieces whose sums `f32` holds exactly.
fn pieces(label: f32) -> [f32; 4] {
    let square = (label as u32).pow(2);
    [1, square >> 16, square >> 8 & 0xff, square & 0xff].map(|part| part as f32)
}

impl Census {
    fn count(&self, position: Vec3, others: impl Iterator<Item = (Vec3, f32)>) -> [f32; 4] {
        let within = others.filter(|other| other.0.distance_squared(position) < self.0 * self.0);
        within.map(|other| Vec4::from(pieces(other.1))).sum::<Vec4>().into()
    }
}

#[test]
fn two_candidates_in_one_vector_give_the_same_bytes_as_one_after_the_other() {
    let mut random = Random::of(&[2]);
    let columns = [(); 6].map(|()| (0..200).map(|_| random.signed() as f32).collect::<Vec<_>>());
    let [x, y, z, u, v, w] = columns.each_ref().map(Vec::as_slice);
    let pairs: Vec<_> = (0..100).map(|pair| [2 * pair, 2 * pair + 1]).collect();
    let mud = Mud { radius: 0.9, rest: 0.5, ..Mud::default() };
    let [in_turn, together] = vectorised!(double Cpu::default(), simd => {
        let own = [Lanes3::load(simd, &[x, y, z], 8), Lanes3::load(simd, &[u, v, w], 8)];
        let sorted = [x, y, z, u, v, w];
        [sum_in_turn(&mud, own, sorted, &pairs), sum_together(&mud, own, sorted, &pairs)]
            .map(|sums| sums.map(|sum| sum.to_array().map(f32::to_bits)))
    });
    assert_eq!(in_turn, together);
    assert!(in_turn[3].iter().all(|&count| f32::from_bits(count) > 5.0));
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

#[test]
fn a_separating_plane_rules_out_most_pairs_that_miss_and_none_that_meet() {
    let mut random = Random::of(&[3]);
    let mut vector = |size: f32| size * Vec3::from([(); 3].map(|()| random.signed() as f32));
    let (simd, clearance) = (fearless_simd::Fallback::new(), 0.1);
    for kind in [PairKind::PointFace, PairKind::EdgeEdge] {
        let (pair, mut missed, mut ruled_out) = (Pair { kind, points: [0; 4] }, 0, 0);
        for _ in 0..4000 {
            let [starts, moves] = [1.0, 0.1].map(|size| [(); 4].map(|()| vector(size)));
            let distance = |time: f32| {
                let corners = [0, 1, 2, 3].map(|k| starts[k] + moves[k] * time);
                pair.contact(corners, [PointSurface::default(); 2]).separation
            };
            let meets = (0..=20).any(|k| distance(k as f32 / 20.0) <= clearance);
            let [starts, moves] = [starts, moves].map(|all| all.map(|v| Lanes3::splat(simd, v)));
            let apart = stay_apart(kind, starts, moves, Lanes::splat(simd, clearance)).all_true();
            assert!(!(meets && apart));
            (missed, ruled_out) = (missed + u32::from(!meets), ruled_out + u32::from(apart));
        }
        assert!(missed < 3990 && 10 * ruled_out > 9 * missed, "{ruled_out} of {missed}");
    }
}
