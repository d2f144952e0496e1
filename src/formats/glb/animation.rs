//! Nodes, and the channels of the one animation that moves them.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use super::container::Container;

/// A node's scale, rotation and translation.
pub type Pose = (Vec3, Quat, Vec3);

/// The same as a matrix, unless that is sheared or flat.
pub fn decomposed(matrix: Mat4) -> Option<Pose> {
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    let rotation = rotation.normalize();
    let is_same = |axis: usize| {
        let own = matrix.col(axis).truncate();
        (rotation * Vec3::AXES[axis] * scale[axis]).distance(own) < 1e-5 * own.length()
    };
    (0..3).all(is_same).then_some((scale, rotation, translation))
}

/// What a node does in the frames in which it is seen.
#[derive(Default)]
pub struct Motion {
    pub first: u32,
    pub poses: Vec<Pose>,
    /// For each frame, how many morph targets it has had so far. It shows the last of those.
    pub targets: Vec<u32>,
}

impl Motion {
    pub fn frames(&self) -> Range<u32> {
        self.first..self.first + self.poses.len() as u32
    }

    pub fn push(&mut self, (scale, rotation, translation): Pose) {
        // Of the two quaternions of a rotation, this takes the one that is the short way on.
        let is_long_way = self.poses.last().is_some_and(|last| last.1.dot(rotation) < 0.0);
        self.poses.push((scale, if is_long_way { -rotation } else { rotation }, translation));
    }
}

pub struct Animation {
    pub file: Container,
    fps: f64,
    /// The number of frames in the whole run.
    frames: u32,
    nodes: usize,
    samplers: Vec<Value>,
    channels: Vec<Value>,
    /// The accessor of each list of times, which are counted in half frames.
    inputs: BTreeMap<Vec<u32>, usize>,
}

impl Animation {
    pub fn new(file: Container, fps: f64, frames: u32) -> Self {
        let (samplers, channels, inputs) = Default::default();
        Self { file, fps, frames, nodes: 0, samplers, channels, inputs }
    }

    /// Adds a node that has these properties besides its pose.
    pub fn add_node(&mut self, mut node: Value, motion: &Motion) -> io::Result<()> {
        let (frames, (scale, rotation, translation)) = (motion.frames(), motion.poses[0]);
        node["translation"] = json!(translation.to_array());
        node["rotation"] = json!(rotation.to_array());
        node["scale"] = json!(if frames.start == 0 { scale } else { Vec3::ZERO }.to_array());
        self.file.push("nodes", node);

        let (poses, times): (_, Vec<_>) =
            (motion.poses.iter(), frames.clone().map(|frame| 2 * frame).collect());
        self.add_track(
            "translation",
            "LINEAR",
            &times,
            poses.clone().map(|pose| pose.2.to_array()),
        )?;
        self.add_track("rotation", "LINEAR", &times, poses.clone().map(|pose| pose.1.to_array()))?;
        let scales = poses.map(|pose| pose.0.to_array());
        if frames == (0..self.frames) {
            self.add_track("scale", "LINEAR", &times, scales)?;
        } else {
            // It comes and goes between frames, so that rounding cannot put that a frame late.
            let before = (frames.start > 0).then_some((0, [0.0; 3]));
            let after = (frames.end < self.frames).then_some((2 * frames.end - 1, [0.0; 3]));
            let mut keys: Vec<_> = before
                .into_iter()
                .chain(times.iter().map(|time| time.saturating_sub(1)).zip(scales))
                .chain(after)
                .collect();
            keys.dedup_by_key(|key| key.1);
            let times: Vec<_> = keys.iter().map(|key| key.0).collect();
            self.add_track("scale", "STEP", &times, keys.iter().map(|key| key.1))?;
        }
        if let Some(&count @ 1..) = motion.targets.last() {
            let shown = (0..).zip(&motion.targets).filter(|own| *own.1 > 0);
            let places: Vec<_> = shown.map(|(frame, target)| frame * count + target - 1).collect();
            let weights = self.file.ones(&places, times.len() * count as usize)?;
            self.add_channel("weights", "LINEAR", &times, weights)?;
        }
        self.nodes += 1;
        Ok(())
    }

    /// Adds none if the value never changes.
    fn add_track<const N: usize>(
        &mut self,
        path: &str,
        interpolation: &str,
        times: &[u32],
        values: impl Iterator<Item = [f32; N]>,
    ) -> io::Result<()> {
        let values: Vec<_> = values.collect();
        if values.iter().all(|value| *value == values[0]) {
            return Ok(());
        }
        let output = self.file.floats(&values, None)?;
        self.add_channel(path, interpolation, times, output)
    }

    fn add_channel(
        &mut self,
        path: &str,
        interpolation: &str,
        times: &[u32],
        output: usize,
    ) -> io::Result<()> {
        if !self.inputs.contains_key(times) {
            let seconds: Vec<_> =
                times.iter().map(|&time| [(f64::from(time) / 2.0 / self.fps) as f32]).collect();
            self.inputs.insert(times.to_vec(), self.file.floats(&seconds, None)?);
        }
        self.channels.push(
            json!({"sampler": self.samplers.len(), "target": {"node": self.nodes, "path": path}}),
        );
        self.samplers.push(
            json!({"input": self.inputs[times], "output": output, "interpolation": interpolation}),
        );
        Ok(())
    }

    pub fn finish(self) -> Container {
        let Self { mut file, nodes, samplers, channels, .. } = self;
        if !channels.is_empty() {
            file.push(
                "animations",
                json!({"name": "run", "samplers": samplers, "channels": channels}),
            );
        }
        let scene = file.push("scenes", json!({"nodes": (0..nodes).collect::<Vec<_>>()}));
        file.set("scene", json!(scene));
        file
    }
}
