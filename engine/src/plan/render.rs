//! Render passes, as a backend gets them.
//!
//! Each is one node of the graph. The numbers called `access` count from that node's first access.

use std::ops::Range;

use gpureel_recording::{DrawShader, Format, Kernel, ShaderId};
use smallvec::SmallVec;

#[derive(Debug, Default)]
pub(crate) struct RenderPass {
    pub(crate) colors: SmallVec<[ColorTarget; 1]>,
    pub(crate) depth: Option<DepthTarget>,
    /// The width and height of its targets.
    pub(crate) size: [u32; 2],
    /// In [`Work::draws`](super::work::Work). A pass that only clears or resolves has none.
    pub(crate) draws: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ColorTarget {
    pub(crate) access: u32,
    /// Which slice of a 3D image.
    pub(crate) slice: Option<u32>,
    /// What it starts as, if it is not loaded.
    pub(crate) clear: Option<[f64; 4]>,
    pub(crate) resolve_access: Option<u32>,
    pub(crate) is_stored: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DepthTarget {
    pub(crate) access: u32,
    pub(crate) is_read_only: bool,
    pub(crate) clear_depth: Option<f32>,
    pub(crate) clear_stencil: Option<u8>,
    pub(crate) is_stored: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct DrawStep {
    pub(crate) command: u32,
    pub(crate) pipeline: u32,
    /// One for each of the kernel's variables that has a slot, one for each vertex buffer, then any
    /// indices, then any indirect arguments.
    pub(crate) accesses: Range<u32>,
    pub(crate) immediate_offset: usize,
    /// The size of an index, if it has indices.
    pub(crate) index_bytes: Option<u32>,
    pub(crate) counts: DrawCounts,
    pub(crate) dynamic: DynamicState,
}

#[derive(Clone, Debug)]
pub(crate) enum DrawCounts {
    /// `elements` are vertices or indices.
    Direct { elements: Range<u32>, base_vertex: i32, instances: Range<u32> },
    /// So many draws.
    Indirect(u32),
}

/// What may differ between draws of one pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DynamicState {
    /// x, y, width, height, and the least and greatest depth.
    pub(crate) viewport: [f32; 6],
    /// x, y, width and height, within the targets.
    pub(crate) scissor: [u32; 4],
    pub(crate) blend_constant: [f64; 4],
    pub(crate) stencil_reference: u8,
}

/// A draw's shader with all that its pipeline takes from the draw.
#[derive(Debug)]
pub(crate) struct DrawPipeline {
    /// A hash of all the rest.
    pub(crate) id: ShaderId,
    pub(crate) shader: DrawShader,
    /// The shader's own, or a variant of it.
    pub(crate) kernel: Kernel,
    pub(crate) targets: TargetFormats,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TargetFormats {
    pub(crate) colors: SmallVec<[Format; 8]>,
    pub(crate) depth: Option<Format>,
    pub(crate) samples: u32,
    /// The size of an index, for indexed strips.
    pub(crate) strip_index_bytes: Option<u32>,
}
