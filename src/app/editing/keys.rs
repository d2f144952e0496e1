//! Keys a field. Its *track* is the `Keyframes` node that drives it, which the first key makes.

use std::sync::Arc;

use glam::Vec3;

use super::draft::Draft;
use super::moment::Moment;
use crate::scene::kinds::{Ease, Key, Keyframes, Level};
use crate::scene::{Edit, Field, Node, NodeId, Scene, Socket, Value};
use crate::sim::Curve;

/// A key: a track, and a row of its table.
pub type Row = (NodeId, usize);

pub fn track<'a>(scene: &'a Scene, node: &Node, field: usize) -> Option<&'a Arc<Node>> {
    let Value::Signal(signal) = node.values[field] else { return None };
    scene.node(signal).filter(|signal| signal.is::<Keyframes>() && !signal.muted)
}

/// In the order of its table.
pub fn rows(track: &Node) -> Vec<Key> {
    track.read::<Keyframes>().iter().flat_map(|track| track.keys.iter()).collect()
}

/// What a field holds at a time. `None` if another signal than a track drives it, so that it
/// cannot be set.
pub fn value(scene: &Scene, node: &Node, field: usize, time: f64) -> Option<Value> {
    if !matches!(node.values[field], Value::Signal(_)) {
        return Some(node.values[field].clone());
    }
    let curve = Curve::new(track(scene, node, field)?.read()?);
    Some(node.kind.fields[field].driven_value(curve.at(time).as_vec3()))
}

/// The same for the number or the vector called `name`.
pub fn vector(scene: &Scene, node: &Node, name: &str, time: f64) -> Option<Vec3> {
    value(scene, node, Field::find(node.kind.fields, name).ok()?, time)?.as_signal()
}

/// The row of the track's key that is within half a step of `time`.
pub fn row_at(scene: &Scene, track: &Node, time: f64) -> Option<usize> {
    let reach = scene.settings().step / 2.0;
    rows(track).iter().position(|key| (f64::from(key.time) - time).abs() < reach)
}

/// Puts a key among the others, in place of any within half a step of it.
fn put_key(keys: &mut Vec<Key>, key: Key, step: f64) {
    keys.retain(|other| f64::from(other.time - key.time).abs() >= step / 2.0);
    keys.insert(keys.partition_point(|other| other.time < key.time), key);
}

impl Draft {
    /// Changes a track's table. With no row left it is removed, and the fields that it drove keep
    /// the value that they have at `time`.
    pub fn change_keys(&mut self, track: NodeId, time: f64, change: impl FnOnce(&mut Vec<Key>)) {
        let mut keys = self.node(track).map(|track| rows(&track)).unwrap_or_default();
        change(&mut keys);
        if !keys.is_empty() {
            return self.update(track, |old: Keyframes| Keyframes {
                keys: keys.into_iter().collect(),
                ..old
            });
        }
        for user in Vec::from_iter(self.scene.users(track).cloned()) {
            for (field, _) in user.inputs().filter(|wire| wire.1 == track) {
                if let Some(value) = value(&self.scene, &user, field, time) {
                    self.apply(Edit::Set { node: user.id, field, value });
                }
            }
        }
        self.apply(Edit::Remove(track));
    }

    /// `time` is that of the values that fields keep if they lose their last key.
    pub fn remove_keys(&mut self, keys: &[Row], time: f64) {
        for &(track, row) in keys.iter().rev() {
            self.change_keys(track, time, |keys| _ = keys.remove(row));
        }
    }

    /// Moves or copies keys to a time, in place of any that are there.
    pub fn move_keys(&mut self, keys: &[Row], time: f32, copies: bool) {
        for &(track, row) in keys.iter().rev() {
            let step = self.scene.settings().step;
            self.change_keys(track, 0.0, |keys| {
                let key = if copies { keys[row].clone() } else { keys.remove(row) };
                put_key(keys, Key { time, ..key }, step);
            });
        }
    }

    /// Gives a field this value at this time. A key that is there already keeps its ease.
    pub fn key(&mut self, node: NodeId, field: usize, level: Vec3, time: f64) {
        let Some(node) = self.node(node) else { return };
        let track = track(&self.scene, &node, field).cloned();
        let old = track
            .as_ref()
            .and_then(|track| Some(rows(track)[row_at(&self.scene, track, time)?].ease));
        let track = track.map(|track| track.id).unwrap_or_else(|| {
            let name = format!("{} {}", node.name, node.kind.fields[field].name);
            let from = self.add(&name, &Keyframes::default());
            self.apply(Edit::Connect { from, node: node.id, field });
            from
        });
        let key = Key { time: time as f32, value: Level(level), ease: old.unwrap_or(Ease::Smooth) };
        let step = self.scene.settings().step;
        self.change_keys(track, time, |keys| put_key(keys, key, step));
    }

    /// Keys a field with the value that it has, or removes the key that it has at this time.
    pub fn toggle_key(&mut self, node: &Node, field: usize, time: f64) {
        let track = track(&self.scene, node, field);
        match track.and_then(|track| Some((track.id, row_at(&self.scene, track, time)?))) {
            Some((track, row)) => self.change_keys(track, time, |keys| _ = keys.remove(row)),
            None => self.key_as_it_is(node, field, time),
        }
    }

    pub fn key_as_it_is(&mut self, node: &Node, field: usize, time: f64) {
        let level = value(&self.scene, node, field, time).and_then(|value| value.as_signal());
        if let Some(level) =
            level.filter(|_| node.kind.fields[field].socket == Some(Socket::Signal))
        {
            self.key(node.id, field, level, time);
        }
    }

    /// Sets a field at a moment: by a key if it has a track, or if auto-key is on. A field that
    /// auto-key animates for the first time keeps its old value at time 0.
    pub fn set_at(&mut self, node: NodeId, field: usize, new: Value, moment: &Moment) {
        let Some(node) = self.node(node) else { return };
        if value(&self.scene, &node, field, moment.time).as_ref() == Some(&new) {
            return;
        }
        let is_keyed = track(&self.scene, &node, field).is_some();
        let starts = moment.auto_keys
            && moment.time > 0.0
            && node.kind.fields[field].socket == Some(Socket::Signal);
        match new.as_signal().filter(|_| is_keyed || starts) {
            Some(level) => {
                if !is_keyed {
                    self.key_as_it_is(&node, field, 0.0);
                }
                self.key(node.id, field, level, moment.time);
            }
            None => self.apply(Edit::Set { node: node.id, field, value: new }),
        }
    }

    /// The same for the number or the vector called `name`, which is kept within its range.
    pub fn set_level_at(&mut self, node: &Node, name: &str, level: Vec3, moment: &Moment) {
        if let Ok(field) = Field::find(node.kind.fields, name) {
            let value = node.kind.fields[field].driven_value(super::draft::tidy(level));
            self.set_at(node.id, field, value, moment);
        }
    }
}
