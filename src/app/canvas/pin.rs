//! The pins of a node, which wires connect.

use crate::scene::{NodeId, Scene, Socket};

/// One end of a wire.
#[derive(Clone, Copy, PartialEq)]
pub enum Pin {
    Output(NodeId),
    Input(NodeId, usize),
}

impl Pin {
    pub fn socket(self, scene: &Scene) -> Option<Socket> {
        match self {
            Self::Output(node) => scene.node(node)?.kind.output,
            Self::Input(node, field) => scene.node(node)?.kind.fields[field].socket,
        }
    }
}
