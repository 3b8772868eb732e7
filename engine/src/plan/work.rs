//! A lowered recording: its graph, and the numbers and data that the graph leaves out.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use gpureel_recording::{Bytes, Element, Id, Kernel};
use gpureel_shaders::Inline;
use smallvec::SmallVec;

use super::WORD_BYTES;
use super::graph::{Graph, Usage};

#[derive(Debug, Default)]
pub(crate) struct Work {
    /// Shared with the cache of schedules.
    pub(crate) graph: Arc<Graph>,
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
    pub(crate) fused: u64,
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

/// Inline values, and where each goes in a block. They are kept packed, because alignment can make
/// the block 64 times their size.
#[derive(Debug, Default)]
pub(crate) struct InlineValues {
    packed: Vec<u8>,
    places: Vec<(usize, InlineSource)>,
    size_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
enum InlineSource {
    /// The next so many bytes of `packed`.
    Packed(u32),
    Port(u32),
}

impl InlineValues {
    pub(crate) fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    /// Adds `value` at an offset past the others, padded with zeros to `size_bytes` and a whole word.
    #[inline]
    pub(crate) fn push(&mut self, offset: usize, value: Inline<'_>, size_bytes: u32) {
        let source = match value {
            Inline::Port(port) => InlineSource::Port(port),
            Inline::Bytes(bytes) => {
                self.packed.extend_from_slice(bytes);
                InlineSource::Packed(bytes.len() as u32)
            }
        };
        self.places.push((offset, source));
        self.size_bytes = offset + u64::from(size_bytes).next_multiple_of(WORD_BYTES) as usize;
    }

    /// The block for one run.
    pub(crate) fn filled<'a>(&'a self, port_bytes: impl Fn(u32) -> &'a [u8]) -> Vec<u8> {
        let mut block = vec![0; self.size_bytes];
        let mut rest = self.packed.as_slice();
        for &(offset, source) in &self.places {
            let value = match source {
                InlineSource::Port(port) => port_bytes(port),
                InlineSource::Packed(len) => rest.split_off(..len as usize).unwrap_or_default(),
            };
            block[offset..][..value.len()].copy_from_slice(value);
        }
        block
    }
}
