//! Says why a run blew up, and what would mend it.

use super::stability::stable_step_of;
use crate::scene::kinds::{Integrator, Mud};
use crate::scene::{NodeId, format_number};
use crate::sim::math::MAX_SUBSTEPS;
use crate::sim::model::Force;
use crate::sim::state::World;

/// A run in which a value stopped being finite, or grew past 10¹⁵.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{name}` diverged in the step after t = {time:.4} s. {advice}")]
pub struct Divergence {
    pub(crate) node: NodeId,
    name: String,
    time: f64,
    advice: String,
    pub(crate) remedy: Option<Box<Remedy>>,
}

/// An edit that would keep the run from diverging: a value for one field, in RON.
#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub label: String,
    pub node: NodeId,
    pub field: &'static str,
    pub value: String,
}

impl Divergence {
    /// Explains why a group diverged in the step after the time of `world`.
    pub(in crate::sim) fn of(world: &World, group: usize) -> Self {
        let (model, settings) = (&world.model, &world.model.settings);
        let limit = stable_step_of(world, model.coupling_of(group));
        let mud =
            model.scene.active::<Mud>().find(|(_, mud)| model.loose(&mud.targets).contains(&group));
        let node = mud
            .as_ref()
            .map(|(node, _)| node.id)
            .or(limit.map(|limit| limit.1))
            .unwrap_or(model.groups[group].recipe.node().id);

        let remedy = |label: &str, node, field, value: &str| {
            Some(Box::new(Remedy { label: label.into(), node, field, value: value.into() }))
        };
        let auto = remedy("Use the Auto integrator", NodeId::SETTINGS, "integrator", "Auto");
        let (advice, remedy) = match (mud, limit.map(|limit| limit.0), settings.integrator) {
            (Some((_, mud)), ..) if mud.step > 0.0 => {
                ("Its step is too long: at 0, it chooses a stable one".into(), remedy("Let the mud choose its step", node, "step", "0"))
            }
            (Some(_), ..) => ("It needs more substeps than the limit: use a shorter step, heavier particles or softer mud".into(), None),
            (_, Some(stable), Integrator::Auto) => {
                let step = format_number(libm::exp10(libm::log10(stable * f64::from(MAX_SUBSTEPS) / 2.0).floor()) as f32);
                let helps = step.parse().is_ok_and(|step| (1e-6..settings.step).contains(&step));
                let advice = format!("It needs more substeps than the limit: use a step under {stable:.2e} s, or softer springs");
                (advice, remedy(&format!("Use a step of {step} s"), NodeId::SETTINGS, "step", &step).filter(|_| helps))
            }
            (_, Some(stable), _) if stable < settings.step / f64::from(settings.substeps) => {
                (format!("Each step overshoots by more than the last. Symplectic Euler would be stable with a step under {stable:.2e} s, and Auto finds its own"), auto)
            }
            (_, Some(stable), integrator) => {
                (format!("{integrator:?} gains energy here: use Auto, or symplectic Euler with a step under {stable:.2e} s"), auto)
            }
            (_, None, integrator) => {
                ("Use a smaller step, weaker forces or an elasticity of at most 1".into(), auto.filter(|_| integrator != Integrator::Auto))
            }
        };
        let formula = model.forces.on(group).find_map(|force| match force {
            Force::Formula(.., node) => Some(model.name(*node)),
            _ => None,
        });
        let advice = formula.map_or(advice.clone(), |name| {
            format!("The formula of `{name}` may have no value there, as with 1/0, or may grow without end. If not: {advice}")
        });
        Self { node, name: model.name(node).into(), time: world.time(), advice, remedy }
    }
}
