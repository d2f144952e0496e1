//! Adds probes, plots, theories, tracers and sliders.

use super::draft::{Draft, tidy_number};
use crate::scene::kinds::*;
use crate::scene::{Address, Declared, Edit, Field, Identity, Node, NodeId};

/// What a new probe is for.
#[derive(Clone, Copy)]
pub enum Purpose {
    NewPlot,
    /// To be drawn on this plot.
    Onto(NodeId),
    /// To be the X of this plot.
    Across(NodeId),
}

fn connect(draft: &mut Draft, from: NodeId, plot: NodeId, name: &str) {
    if let Ok(field) = Field::find(Plot::kind().fields, name) {
        draft.apply(Edit::Connect { from, node: plot, field });
    }
}

/// Returns the plot.
pub fn add_probe(draft: &mut Draft, name: &str, probe: &Probe, purpose: Purpose) -> NodeId {
    // A plot is drawn against one number.
    let is_across = matches!(purpose, Purpose::Across(_)) && probe.parts().len() == 3;
    let own = draft
        .add(name, &Probe { part: if is_across { Part::X } else { probe.part }, ..probe.clone() });
    let is_rough = matches!(probe.measures, Quantity::Pressure | Quantity::Rate);
    let smoothing = if is_rough { 0.5 * draft.scene.settings().time_scale } else { 0.0 };
    let (plot, field) = match purpose {
        Purpose::NewPlot => {
            (draft.add(&format!("{name} plot"), &Plot { smoothing, ..Plot::default() }), "y")
        }
        Purpose::Onto(plot) => (plot, "y"),
        Purpose::Across(plot) => (plot, "x"),
    };
    connect(draft, own, plot, field);
    plot
}

/// A plot of one probe against another, or of one alone. Each has its name.
pub fn add_plot(
    draft: &mut Draft,
    name: &str,
    style: PlotStyle,
    y: (String, Probe),
    x: Option<(String, Probe)>,
) -> NodeId {
    let equal_axes =
        style == PlotStyle::Lines && x.as_ref().is_some_and(|x| x.1.measures == y.1.measures);
    let (y, x) = (draft.add(&y.0, &y.1), x.map(|x| draft.add(&x.0, &x.1)));
    draft.add(name, &Plot { y: [y].into(), x, style, equal_axes, ..Plot::default() })
}

pub fn add_theory(draft: &mut Draft, plot: NodeId) -> NodeId {
    let theory = draft.add("", &Theory::default());
    connect(draft, theory, plot, "y");
    theory
}

/// The tracer that follows a particle.
pub fn tracer_of(scene: &crate::scene::Scene, particle: Identity) -> Option<(NodeId, Tracer)> {
    let follows = |tracer: &Tracer| {
        tracer.target == Some(particle.node) && u64::from(tracer.index) == particle.birth
    };
    scene.active().find(|own| follows(&own.1)).map(|(node, tracer)| (node.id, tracer))
}

/// Changes a particle's tracer, which is made if it has none, and removed if it then shows nothing.
pub fn trace(draft: &mut Draft, particle: Identity, change: impl FnOnce(Tracer) -> Tracer) {
    let blank = Tracer {
        target: Some(particle.node),
        index: particle.birth as u32,
        path: false,
        ..Tracer::default()
    };
    let (node, old) =
        tracer_of(&draft.scene, particle).unwrap_or_else(|| (draft.add("", &blank), blank));
    match change(old) {
        new if new.path || new.velocity || new.forces || new.strobe > 0.0 => {
            draft.update(node, |_| new)
        }
        _ => draft.apply(Edit::Remove(node)),
    }
}

/// A slider that goes from 0 to twice the number, as far as its field allows.
pub fn add_slider(draft: &mut Draft, node: &Node, address: Address) -> NodeId {
    let (value, field) =
        (address.get(node).unwrap_or(0.0) as f32, &node.kind.fields[address.field]);
    let ends = match value {
        0.0 => [-1.0, 1.0],
        _ if field.range.0 > 0.0 => [value / 4.0, 2.0 * value],
        _ => [value.min(0.0) * 2.0, value.max(0.0) * 2.0],
    };
    let [least, greatest] = ends.map(|end| tidy_number(end).clamp(field.range.0, field.range.1));
    let steps_by = f32::from(matches!(field.ty, crate::scene::Type::Count));
    let slider = Slider {
        node: Some(node.id),
        field: address.name(node).into(),
        least,
        greatest,
        steps_by,
        ..Slider::default()
    };
    draft.add(&format!("{} {}", node.name, address.name(node).replace(['.', '_'], " ")), &slider)
}
