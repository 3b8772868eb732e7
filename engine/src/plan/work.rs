//! A lowered recording: its graph, and the numbers and data that the graph leaves out.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use gpureel_recording::{Bytes, Element, Id, Kernel};
use smallvec::SmallVec;

use super::graph::{Graph, Usage};

#[derive(Debug, Default)]
pub(crate) struct Work {
    pub(crate) graph: Graph,
    /// For each buffer, in whole words.
    pub(crate) buffer_sizes: Vec<u64>,
    /// For each access, in whole words.
    pub(crate) spans: Vec<Span>,
    /// For each node.
    pub(crate) details: Vec<Detail>,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) uploads: Vec<Upload>,
    pub(crate) downloads: Vec<Readback>,
    pub(crate) download_indices: HashMap<Id, u32>,
    pub(crate) ports: Vec<Port>,
    pub(crate) port_indices: HashMap<Id, u32>,
    /// The values that reach shaders through buffers.
    pub(crate) uniforms: InlineValues,
    pub(crate) immediates: InlineValues,
    pub(crate) culled: u64,
    /// For printing: the buffers and commands that have a name, in ascending order.
    pub(crate) buffer_names: Vec<(u32, Box<str>)>,
    pub(crate) command_labels: Vec<(u32, Box<str>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) offset_bytes: u64,
    pub(crate) size_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Detail {
    /// The command that the node came from.
    pub(crate) command: u32,
    /// Whether the node is one of the engine's own clears or copies, run as a dispatch.
    pub(crate) is_helper: bool,
    /// The grid of a direct dispatch.
    pub(crate) workgroups: [u32; 3],
    /// Where a dispatch's immediate starts in [`Work::immediates`].
    pub(crate) immediate_offset: usize,
}

/// Where an upload's bytes come from. A backend pads them with zeros to a whole word.
#[derive(Debug)]
pub(crate) enum Upload {
    Bytes(Bytes),
    Port(u32),
    /// A range of [`Work::uniforms`].
    Uniforms(Range<usize>),
}

/// The bytes asked for, within the whole words that a download copies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Readback {
    pub(crate) skip_bytes: u64,
    pub(crate) size_bytes: u64,
}

#[derive(Debug)]
pub(crate) struct Port {
    pub(crate) name: String,
    pub(crate) element: Element,
    pub(crate) size_bytes: u64,
    /// What the nodes do with an external buffer.
    pub(crate) usages: SmallVec<[Usage; 8]>,
}

impl Port {
    pub(crate) fn is_written(&self) -> bool {
        self.usages.iter().any(|usage| usage.writes())
    }
}

/// Inline values laid out end to end, with gaps for those that each run supplies.
#[derive(Debug, Default)]
pub(crate) struct InlineValues {
    pub(crate) bytes: Vec<u8>,
    /// The offset of each gap, and the port that fills it.
    pub(crate) gaps: Vec<(usize, u32)>,
}

impl InlineValues {
    pub(crate) fn filled<'a>(&self, port_bytes: impl Fn(u32) -> &'a [u8]) -> Cow<'_, [u8]> {
        let mut bytes = Cow::Borrowed(self.bytes.as_slice());
        for &(offset, port) in &self.gaps {
            let value = port_bytes(port);
            bytes.to_mut()[offset..][..value.len()].copy_from_slice(value);
        }
        bytes
    }
}
