//! The energy that is stored in bodies, springs and mud, in joules.

use glam::DVec3;

use crate::scene::kinds::LinkKind;
use crate::sim::collision::NeighbourSearch;
use crate::sim::forces::{MudEnergy, bend_forces, cell_energy, sheet_strains};
use crate::sim::math::lanes::Cpu;
use crate::sim::model::{Form, Spring, TieKind, enclosed_volume};
use crate::sim::state::World;

/// What is counted is the stiffness that the solver really gives the body. Where that is less than
/// the material's, the material's would turn the solver's small strains into large energies.
pub fn body_energy(world: &World, index: usize) -> f64 {
    let group = &world.groups[index];
    let (Some(material), Some(topology)) = (world.material(index), &group.topology) else {
        return 0.0;
    };
    let points: Vec<_> = (0..group.len()).map(|point| group.precise_position(point)).collect();
    let is_projected = world.model.is_constrained(index) && topology.form != Form::Rope;
    let h = if is_projected { group.substep } else { 0.0 };
    let resolution = topology.resolution(&material, h);
    let softening = resolution.softening;
    let inverse_mass = |point: usize| 1.0 / group.matter.mass.get(point);
    let buckling = |length| match is_projected && topology.form == Form::Cloth {
        true => material.buckling_strain(length),
        false => f32::INFINITY,
    };
    // Past `buckles`, a compression meets a constant force.
    let stored = |stiffness: f32, error: f64, mobility: f32, buckles: f32| {
        let ratio = resolution.overload(stiffness, mobility, h);
        let softer = if topology.form == Form::Soft { 1.0 + ratio } else { ratio.max(1.0) };
        let elastic = error.max((-buckles * softer).into());
        f64::from(stiffness / softer) * elastic * (error - 0.5 * elastic)
    };

    let mut energy = 0.0;
    for Spring { points: [a, b], rest, stiffness, .. } in topology.springs(material) {
        energy += stored(
            stiffness,
            points[a].distance(points[b]) - f64::from(rest),
            inverse_mass(a) + inverse_mass(b),
            buckling(rest) * rest,
        );
    }
    sheet_strains(
        topology,
        &material,
        |point| points[point],
        |strain| {
            let buckles = if strain.is_thread { buckling(topology.link) } else { f32::INFINITY };
            energy += stored(
                strain.stiffness,
                strain.value.into(),
                strain.mobility(inverse_mass),
                buckles,
            );
        },
    );
    for bend in topology.bends().take_while(|_| material.bend > 0.0) {
        energy += bend_forces(&bend, material.bend * softening, |point| points[point], |_, _| {});
    }
    if let Some((rest, slope)) = topology.volume {
        let volume = enclosed_volume(
            &topology.triangles,
            points.len(),
            |point| group.position(point),
            &mut Vec::new(),
        );
        energy += stored(
            material.volume_stiffness(),
            ((volume - rest) / slope).into(),
            0.0,
            f32::INFINITY,
        );
    }
    if let Some(lattice) = &topology.lattice {
        let mut by_slot = vec![DVec3::ZERO; topology.slot_count];
        topology
            .slots
            .iter()
            .zip(&points)
            .for_each(|(&slot, &point)| by_slot[slot as usize] = point);
        for (first, &volume) in lattice.cell_volumes.iter().enumerate().filter(|cell| *cell.1 > 0.0)
        {
            let (density, _) = cell_energy(
                lattice,
                material.lame(),
                lattice.corners.map(|corner| by_slot[first + corner]),
            );
            energy += density * f64::from(volume) * f64::from(material.stretch * softening);
        }
    }
    energy
}

/// A spring between two fixed particles can never give back what it holds, and is left out.
pub fn spring_energy(world: &World) -> f64 {
    let is_mobile =
        |&(group, index): &(usize, usize)| world.groups[group].matter.mobility.get(index) > 0.0;
    let live = world.live_springs().filter(|spring| spring.ends.iter().any(is_mobile));
    live.map(|spring| {
        let [a, b] = spring.ends.map(|(group, index)| world.groups[group].precise_position(index));
        let stretch = a.distance(b) - f64::from(spring.link.rest);
        0.5 * f64::from(spring.link.stiffness) * stretch * stretch
    })
    .sum()
}

/// That of the links that are springs.
pub fn link_energy(world: &World) -> f64 {
    let stored = world.model.ties.iter().enumerate().filter_map(|(number, tie)| {
        let TieKind::Link(link) = &tie.kind else { return None };
        let link = Some(link.at(world.time())).filter(|link| link.kind == LinkKind::Spring)?;
        let [a, b] = world.tie_points(number, 0.0)?;
        let stretch = a.distance(b) - world.ties[number].rest(link.length);
        Some(0.5 * f64::from(link.stiffness) * stretch * stretch)
    });
    stored.sum()
}

pub fn mud_energy(world: &World, cpu: Cpu) -> f64 {
    let mut energy = 0.0;
    for model in world.model.muds.iter() {
        let acting = model.groups.iter().filter(|&&group| world.model.feels_crowds[group]);
        let columns = acting.map(|&group| {
            let ([x, y, z], [u, v, w]) =
                (world.groups[group].position_columns(), world.groups[group].velocity_columns());
            [x, y, z, u, v, w]
        });
        let (mut search, kernel) =
            (NeighbourSearch::default(), MudEnergy(model.mud.at(world.time())));
        energy +=
            search.sum(cpu, columns, &kernel).iter().map(|sums| f64::from(sums[0])).sum::<f64>();
    }
    energy
}
