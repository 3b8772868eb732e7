//! What each node must wait for: the last writer of all it touches, and the readers of what it writes.
//!
//! Hazards are between whole resources, which is also how wgpu places its barriers.

use crate::plan::graph::Graph;

const NONE: u32 = u32::MAX;

pub(super) struct Hazards {
    /// Node `n` waits for `earlier[starts[n]..starts[n + 1]]`, which may repeat a node.
    starts: Vec<u32>,
    earlier: Vec<u32>,
}

#[derive(Clone, Copy)]
struct History {
    writer: u32,
    /// The head of a list in `readers`: those since the writer.
    last_reader: u32,
}

impl Hazards {
    pub(super) fn of(graph: &Graph) -> Self {
        let mut starts = Vec::with_capacity(graph.nodes.len() + 1);
        let mut earlier = Vec::with_capacity(graph.accesses.len());
        let mut histories =
            vec![History { writer: NONE, last_reader: NONE }; graph.resources.len()];
        let mut readers: Vec<(u32, u32)> = Vec::with_capacity(graph.accesses.len());
        for node in 0..graph.nodes.len() as u32 {
            starts.push(earlier.len() as u32);
            let mut wait_for = |other| {
                if other != NONE && other != node {
                    earlier.push(other);
                }
            };
            for access in graph.accesses_of(node) {
                let history = &mut histories[access.resource as usize];
                wait_for(history.writer);
                if access.usage.writes() {
                    while let Some(&(reader, next)) = readers.get(history.last_reader as usize) {
                        wait_for(reader);
                        history.last_reader = next;
                    }
                    history.writer = node;
                } else {
                    readers.push((node, history.last_reader));
                    history.last_reader = readers.len() as u32 - 1;
                }
            }
        }
        starts.push(earlier.len() as u32);
        Self { starts, earlier }
    }

    #[inline]
    pub(super) fn before(&self, node: u32) -> &[u32] {
        &self.earlier[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}
