//! Chooses how many substeps an island on constraints takes.

use super::columns::SolverPart;
use super::heavy_particles::substeps_to_carry;
use crate::sim::context::Context;
use crate::sim::math::MAX_SUBSTEPS;
use crate::sim::model::{Form, Material, Topology};
use crate::sim::state::Group;

/// The least and the most substeps that motion calls for, in a cloth or a soft body.
const FOR_MOTION: [u32; 2] = [8, 256];

/// The work that stiffness may call for in each simulated second, in substeps of one point of a
/// grid cloth. It takes about a third of one core.
const BUDGET: f64 = 1.2e7;

/// A solid that is cut short is wrong all through, so it may take this many times as much.
const SOLID_BUDGET: f64 = 2.5;

/// A cloth that is soft enough to stretch visibly is given what it needs, whatever the budget. That
/// is up to this many times what its motion calls for.
const VISIBLY_SOFT: f64 = 4.0;

/// A cloth that has once stretched this much further than it should bears more than its own weight,
/// such as a wind. From then on its motion calls for three times the substeps.
const STRAINED: f32 = 0.004;

/// The fewest substeps in a second, where particles are tied or may meet a volume.
const FOR_COUPLING: f64 = 479.9;

/// `bodies` are the groups of the island's rigid bodies.
pub fn substep_count(
    context: &Context,
    parts: &[SolverPart],
    groups: &[Group],
    bodies: &[usize],
) -> u32 {
    let work: f64 = parts.iter().map(|part| work_of(context, part)).sum();
    let mass_of = |part: &SolverPart| {
        part.members().map(|(index, _)| groups[part.group].matter.mass.get(index)).sum::<f32>()
    };
    let is_tied = |group: usize| context.model.ties.on(group).next().is_some();
    let hangs = |group: usize| context.model.springs.on(group).next().is_some() || is_tied(group);
    let is_sprung = |part: &&SolverPart| hangs(part.group);
    let hanging_bodies =
        bodies.iter().filter(|&&body| hangs(body)).map(|&body| groups[body].matter.mass.get(0));
    let sprung_mass: f32 = parts.iter().filter(is_sprung).map(mass_of).chain(hanging_bodies).sum();
    let needed = parts.iter().filter_map(|part| {
        let (topology, material) = part.body.as_ref()?;
        let load = if is_sprung(&part) { sprung_mass / mass_of(part) } else { 1.0 };
        let least = for_motion(context, parts, (groups, bodies), part, topology, load);
        Some(least.max(for_stiffness(context, topology, material, least, work)))
    });
    let is_coupled = parts.iter().any(|part| !bodies.is_empty() || is_tied(part.group));
    let coupling = is_coupled.then(|| for_coupling(context, parts, groups, bodies));
    needed.chain(coupling).max().unwrap_or(1).max(context.model.settings.substeps).min(MAX_SUBSTEPS)
}

/// In a substep, no rigid body crosses more than half a link.
fn for_coupling(
    context: &Context,
    parts: &[SolverPart],
    groups: &[Group],
    bodies: &[usize],
) -> u32 {
    // A rope is solved together with what it touches.
    let least = if parts.iter().all(|part| part.is(Form::Rope)) { 0.0 } else { FOR_COUPLING };
    let speed = bodies.iter().map(|&body| groups[body].velocity(0).length()).fold(0.0, f32::max);
    let link = parts
        .iter()
        .filter_map(|part| Some(part.body.as_ref()?.0.link))
        .fold(f32::INFINITY, f32::min);
    ((context.dt * least.max((2.0 * speed / link).into())).ceil() as u32).min(FOR_MOTION[1])
}

/// Roughly what one substep of a part costs, in points of a grid cloth.
fn work_of(context: &Context, part: &SolverPart) -> f64 {
    let Some((topology, _)) = &part.body else { return part.count as f64 };
    let touches = context.colliders.has_curved() || context.model.collides(part.group);
    let each = match topology.form {
        Form::Solid => return topology.slot_count as f64,
        Form::Cloth if topology.is_grid() => 1,
        _ => 16,
    };
    (100 + part.count * (each + 40 * usize::from(touches))) as f64
}

/// The substeps that resolve a body's elastic forces, or as many of them as the budget allows.
fn for_stiffness(
    context: &Context,
    topology: &Topology,
    material: &Material,
    least: u32,
    work: f64,
) -> u32 {
    let [membrane, bending, all] =
        topology.exact_substeps(material).map(|h| (context.dt / h).ceil());
    let afford = |needed: f64, work: f64| match needed <= VISIBLY_SOFT * f64::from(least) {
        true => needed,
        false => needed.min(BUDGET * context.dt / work),
    };
    let count = match topology.form {
        Form::Rope | Form::Soft => 0.0,
        Form::Solid => afford(all, work / SOLID_BUDGET),
        Form::Cloth if afford(all, work) == all => all,
        Form::Cloth => {
            let is_stiff = bending > afford(all, work).max(least.into());
            let plate = is_stiff.then(|| topology.plate_entries()).flatten();
            plate.map_or(afford(all, work), |entries| afford(membrane, work + entries as f64 / 3.0))
        }
    };
    count as u32
}

/// The substeps that a body's motion calls for, whatever its stiffness.
///
/// One pass of projections carries a pull across one link, so a substep must be shorter than the
/// time that a wave takes to cross one. That is l·√(ρ/T) for a string of density ρ under a tension
/// T, which is taken to be a few times the weight that it bears: `load` times its own.
fn for_motion(
    context: &Context,
    parts: &[SolverPart],
    (groups, bodies): (&[Group], &[usize]),
    part: &SolverPart,
    topology: &Topology,
    load: f32,
) -> u32 {
    let (dt, gravity) = (context.dt as f32, context.fields[part.group].gravity.length().max(9.81));
    let crossings = dt * (4.0 * gravity * topology.span * load).sqrt() / topology.link;
    let count = match topology.form {
        Form::Rope if context.model.collides(part.group) => 2.0 * crossings,
        // A rope is solved all at once, so it need only follow its own swing.
        Form::Rope => {
            let rate = (60.0 * (gravity / topology.span).sqrt()).max(239.9);
            return ((dt * rate).ceil() as u32).clamp(1, FOR_MOTION[1]);
        }
        Form::Cloth => {
            let is_strained = groups[part.group].excess_strain[1] > STRAINED;
            (if is_strained { 9.0 } else { 3.0 } * crossings).max(substeps_to_carry(
                context,
                parts,
                (groups, bodies),
                part,
            ) as f32)
        }
        // Substeps keep the solver from damping soft springs, and a skin from sinking into things.
        Form::Soft | Form::Solid => dt * 1199.9,
    };
    (count.ceil() as u32).clamp(FOR_MOTION[0], FOR_MOTION[1])
}
