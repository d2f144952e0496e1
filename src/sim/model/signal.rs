//! Evaluates signals, and the fields that they drive.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::sync::Arc;

use glam::DVec3;

use super::curve::Curve;
use super::integral::Integral;
use super::schedule::Schedule;
use crate::scene::kinds::{Constant, Expression, Level, Noise, Ramp, Slider, Wave};
use crate::scene::{Declared, Dialect, Formula, Node, NodeId, Record, Scene, Value};
use crate::sim::math::{MAX_SIGNAL_COST, wander};

/// A node's fields, some of which may change with time.
#[derive(Clone, Debug)]
pub struct Driven<T> {
    /// Driven fields have their defaults here.
    pub base: T,
    drives: Vec<(usize, Arc<Signal>)>,
    pub schedule: Schedule,
}

impl<T: Record> Driven<T> {
    /// The fields at `time` seconds.
    pub fn at(&self, time: f64) -> T {
        let mut fields = self.base.clone();
        for (field, signal) in &self.drives {
            fields.set(*field, T::fields()[*field].driven_value(signal.at(time).as_vec3()));
        }
        fields
    }

    /// The same, if the node acts then.
    pub fn acting_at(&self, time: f64) -> Option<T> {
        self.schedule.includes(time).then(|| self.at(time))
    }

    pub fn is_steady(&self) -> bool {
        self.drives.is_empty()
    }

    /// The signal that drives the field called `name`.
    pub fn signal(&self, name: &str) -> Option<Arc<Signal>> {
        self.drives
            .iter()
            .find(|(field, _)| T::fields()[*field].name == name)
            .map(|drive| drive.1.clone())
    }
}

#[derive(Debug)]
pub enum Signal {
    Constant(Driven<Constant>),
    Ramp(Driven<Ramp>),
    /// With the swings that it has made, if its period is driven.
    Wave(Driven<Wave>, Option<Integral>),
    Keyframes(Curve),
    /// With the scene's seed, and the seconds after which it repeats.
    Noise(Driven<Noise>, u32, Option<f64>),
    Expression(Formula),
}

fn wide(level: Level) -> DVec3 {
    level.0.as_dvec3()
}

impl Signal {
    pub fn at(&self, time: f64) -> DVec3 {
        match self {
            Self::Constant(constant) => wide(constant.at(time).value),
            Self::Ramp(ramp) => {
                let ramp = ramp.at(time);
                let along = (time - f64::from(ramp.start)) / f64::from(ramp.duration);
                wide(ramp.from)
                    .lerp(wide(ramp.to), if ramp.endless { along } else { along.clamp(0.0, 1.0) })
            }
            Self::Wave(driven, swings) => {
                let (wave, rate) =
                    (driven.at(time), |time| 1.0 / f64::from(driven.at(time).period));
                let swings = swings
                    .as_ref()
                    .map_or(time / f64::from(wave.period), |swings| swings.until(time, rate));
                let turns = swings + f64::from(wave.phase) / 360.0;
                wide(wave.offset) + wide(wave.amplitude) * libm::sin(TAU * turns)
            }
            Self::Keyframes(curve) => curve.at(time),
            Self::Noise(noise, seed, round) => {
                let noise = noise.at(time);
                let (seeds, period) = ([*seed, noise.seed].map(u64::from), f64::from(noise.period));
                let path = wander(seeds, time / period, round.map(|round| round / period));
                wide(noise.offset) + wide(noise.amplitude) * path
            }
            Self::Expression(formula) => formula.at(time),
        }
    }
}

/// The signals of a scene, ready to evaluate.
#[derive(Debug, Default)]
pub struct Signals {
    /// Each with the number of signals that evaluating it passes through.
    compiled: BTreeMap<NodeId, (Arc<Signal>, usize)>,
    /// Those that were left out for costing too much.
    pub too_costly: Vec<NodeId>,
}

impl Signals {
    pub fn new(scene: &Scene) -> Self {
        Self::among(scene, &scene.in_dependency_order())
    }

    /// The same, given the scene's nodes in dependency order.
    pub(super) fn among(scene: &Scene, ordered: &[&Arc<Node>]) -> Self {
        let mut signals = Self::default();
        for node in ordered.iter().filter(|node| !node.muted) {
            let Some(signal) = signals.compile(node, scene) else { continue };
            let inputs = node.inputs().filter_map(|(_, id)| signals.compiled.get(&id));
            let readings =
                if matches!(signal, Signal::Wave(_, Some(_))) { Integral::READINGS + 1 } else { 1 };
            match 1 + readings * inputs.map(|input| input.1).sum::<usize>() {
                cost if cost > MAX_SIGNAL_COST => signals.too_costly.push(node.id),
                cost => drop(signals.compiled.insert(node.id, (Arc::new(signal), cost))),
            }
        }
        signals
    }

    fn compile(&self, node: &Node, scene: &Scene) -> Option<Signal> {
        let formula = |node: Expression| Formula::parse(&node.formula.0, &Dialect::SIGNAL).ok();
        let wave = |wave: Driven<Wave>| {
            let swings = wave.signal("period").map(|_| Integral::new(scene.settings().step));
            Signal::Wave(wave, swings)
        };
        let noise = |noise| {
            let settings = scene.settings();
            Signal::Noise(noise, settings.seed, settings.round())
        };
        let slider = |slider: Slider| {
            let (node, address) = slider.address(scene).ok()?;
            let value = Level(glam::Vec3::splat(address.get(node)? as f32));
            self.drive(&Node::of("", &Constant { value })).map(Signal::Constant)
        };
        None.or_else(|| self.drive(node).map(Signal::Constant))
            .or_else(|| node.read().and_then(slider))
            .or_else(|| self.drive(node).map(Signal::Ramp))
            .or_else(|| self.drive(node).map(wave))
            .or_else(|| self.drive(node).map(noise))
            .or_else(|| node.read().map(Curve::new).map(Signal::Keyframes))
            .or_else(|| node.read().and_then(formula).map(Signal::Expression))
    }

    /// What one field of a node holds at `time` seconds.
    pub fn value(&self, node: &Node, field: usize, time: f64) -> Value {
        let declared = &node.kind.fields[field];
        match &node.values[field] {
            Value::Signal(id) => self.compiled.get(id).map_or_else(
                || declared.default.clone(),
                |(signal, _)| declared.driven_value(signal.at(time).as_vec3()),
            ),
            value => value.clone(),
        }
    }

    /// The node's fields, if it is of this kind. A muted signal leaves its field at the default.
    pub fn drive<T: Declared>(&self, node: &Node) -> Option<Driven<T>> {
        let drives = node.values.iter().enumerate().filter_map(|(field, value)| match value {
            Value::Signal(id) => Some((field, self.compiled.get(id)?.0.clone())),
            _ => None,
        });
        Some(Driven { base: node.read()?, drives: drives.collect(), schedule: Schedule::of(node) })
    }
}
