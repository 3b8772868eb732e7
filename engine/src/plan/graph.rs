//! The structure of lowered work: which node touches which buffer, and how. It holds no sizes,
//! offsets, grids or data, and its buffers are numbered by first use.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    pub(crate) buffers: Vec<Buffer>,
    /// In an order that gives the right result.
    pub(crate) nodes: Vec<Node>,
    pub(crate) accesses: Vec<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Buffer {
    Scratch,
    /// Must read as zeros before its first use. A `bindable` one can be zeroed by a dispatch.
    Zeroed {
        bindable: bool,
    },
    /// Supplied by each run, through this port.
    External(u32),
}

impl Buffer {
    pub(crate) fn is_transient(self) -> bool {
        !matches!(self, Self::External(_))
    }
}

/// One thing that a device does, already within its rules of alignment, overlap and size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) action: Action,
    pub(crate) accesses: Range<u32>,
}

impl Node {
    #[inline]
    pub(crate) fn access_indices(&self) -> Range<usize> {
        self.accesses.start as usize..self.accesses.end as usize
    }

    #[inline]
    pub(crate) fn is_dispatch(&self) -> bool {
        matches!(self.action, Action::Dispatch(_))
    }
}

/// The numbers index the tables of [`Work`](super::work::Work).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    /// Accesses the destination.
    Upload(u32),
    /// Accesses the source.
    Download(u32),
    /// Accesses the destination.
    Clear,
    /// Accesses the source, then the destination.
    Copy,
    /// Accesses a range for each of the kernel's variables that has a slot, then any indirect counts.
    Dispatch(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(crate) buffer: u32,
    pub(crate) usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Usage {
    CopyFrom,
    CopyTo,
    Uniform,
    Read,
    ReadWrite,
    Indirect,
}

impl Usage {
    #[inline]
    pub(crate) fn writes(self) -> bool {
        matches!(self, Self::CopyTo | Self::ReadWrite)
    }
}

impl Graph {
    #[inline]
    pub(crate) fn accesses_of(&self, node: u32) -> &[Access] {
        &self.accesses[self.nodes[node as usize].access_indices()]
    }
}
