//! Nodes that keep the graph readable, and change nothing else.

use std::sync::Arc;

use super::*;

node! {
    /// A box round some nodes of the graph, which can fold into one.
    NodeGroup as "Group" {
        /// The nodes in it. Groups do not nest, and a node is in the first group that names it.
        members: Wires = Wires::default(), Cosmetic;
        /// Hides its nodes.
        folded: bool = false, Cosmetic;
    }
}

node! {
    /// Words on the graph.
    Note {
        /// What it says.
        text: Arc<str> = Arc::from(""), Cosmetic, prose();
    }
}
