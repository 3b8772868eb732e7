//! Reading a recording's commands back.

use std::fmt;
use std::ops::Range;

use crate::{
    BufProxy, BufRange, Contents, DrawShader, ImageOp, ImageProxy, Location, Op, Operation,
    Recorded, Role, Shader, Workgroups,
};

/// What a [`Command`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommandKind {
    /// Fills a range or an image from the host: an upload, a write or an input.
    Upload,
    /// Fills a range with zeros, or an image with one value.
    Clear,
    /// Copies between ranges or images.
    Copy,
    /// Runs a shader.
    Dispatch,
    /// Captures a range or an image for the host.
    Download,
    /// See [`Recording::map`](crate::Recording::map).
    Map,
    /// See [`Recording::reduce`](crate::Recording::reduce).
    Reduce,
    /// See [`Recording::scan`](crate::Recording::scan).
    Scan,
    /// See [`Recording::sort`](crate::Recording::sort).
    Sort,
    /// See [`Recording::compact`](crate::Recording::compact).
    Compact,
    /// See [`Recording::histogram`](crate::Recording::histogram).
    Histogram,
    /// See [`Recording::matmul`](crate::Recording::matmul).
    Matmul,
    /// See [`Recording::transpose`](crate::Recording::transpose).
    Transpose,
    /// See [`Recording::draw`](crate::Recording::draw).
    Draw,
    /// See [`Recording::resolve`](crate::Recording::resolve).
    Resolve,
    /// See [`Recording::callback`](crate::Recording::callback).
    Callback,
}

/// The part of a buffer that a [`Command`] reads or writes.
///
/// It compares equal to a [`BufProxy`] of the same bytes.
#[derive(Clone, Copy, Debug)]
pub struct Region(BufRange);

impl Region {
    /// Where it lies in its buffer.
    pub fn bytes(&self) -> Range<u64> {
        self.0.offset_bytes..self.0.offset_bytes.saturating_add(self.0.size_bytes)
    }

    /// Whether it lies in the same buffer as `proxy`.
    pub fn shares_buffer_with<T>(&self, proxy: BufProxy<T>) -> bool {
        self.0.id == proxy.untyped().id
    }
}

impl<T> PartialEq<BufProxy<T>> for Region {
    fn eq(&self, proxy: &BufProxy<T>) -> bool {
        self.shares_buffer_with(*proxy) && self.bytes() == Self(proxy.untyped()).bytes()
    }
}

/// A view of one recorded command.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    contents: &'a Contents,
    recorded: &'a Recorded,
}

impl<'a> Command<'a> {
    pub(crate) fn new(contents: &'a Contents, recorded: &'a Recorded) -> Self {
        Self { contents, recorded }
    }

    /// What it does.
    pub fn kind(&self) -> CommandKind {
        match self.recorded.op {
            Op::Upload { .. } => CommandKind::Upload,
            Op::Clear { .. } => CommandKind::Clear,
            Op::Copy { .. } => CommandKind::Copy,
            Op::Dispatch { .. } => CommandKind::Dispatch,
            Op::Download { .. } => CommandKind::Download,
            Op::Draw(_) => CommandKind::Draw,
            Op::Callback(_) => CommandKind::Callback,
            Op::Image(ref op) => match **op {
                ImageOp::Upload { .. } => CommandKind::Upload,
                ImageOp::Download { .. } => CommandKind::Download,
                ImageOp::Clear { .. } => CommandKind::Clear,
                ImageOp::Copy { .. } | ImageOp::FromBuffer { .. } | ImageOp::ToBuffer { .. } => {
                    CommandKind::Copy
                }
                ImageOp::Resolve { .. } => CommandKind::Resolve,
            },
            Op::Standard(ref operation) => match **operation {
                Operation::Map { .. } => CommandKind::Map,
                Operation::Reduce { .. } => CommandKind::Reduce,
                Operation::Scan { .. } => CommandKind::Scan,
                Operation::Sort { .. } => CommandKind::Sort,
                Operation::Compact { .. } => CommandKind::Compact,
                Operation::Histogram { .. } => CommandKind::Histogram,
                Operation::Matmul { .. } => CommandKind::Matmul,
                Operation::Transpose { .. } => CommandKind::Transpose,
            },
        }
    }

    /// The label that it was given.
    pub fn label(&self) -> Option<&'a str> {
        self.recorded.label.as_deref()
    }

    /// Where it was recorded.
    pub fn location(&self) -> &'a Location {
        &self.recorded.location
    }

    /// The shader of a dispatch.
    pub fn shader(&self) -> Option<&'a Shader> {
        match self.recorded.op {
            Op::Dispatch { shader, .. } => Some(&self.contents.shaders[shader as usize]),
            _ => None,
        }
    }

    /// The shader of a draw.
    pub fn draw_shader(&self) -> Option<&'a DrawShader> {
        match &self.recorded.op {
            Op::Draw(call) => Some(&call.shader),
            _ => None,
        }
    }

    /// The workgroup counts of a dispatch that is not indirect.
    pub fn workgroups(&self) -> Option<[u32; 3]> {
        match self.recorded.op {
            Op::Dispatch { workgroups: Workgroups::Direct(groups), .. } => Some(groups),
            _ => None,
        }
    }

    /// What it can read of buffers. A `read_write` binding is both read and written.
    pub fn reads(&self) -> Vec<Region> {
        self.regions_except(Role::Overwrite)
    }

    /// What it can write of buffers.
    pub fn writes(&self) -> Vec<Region> {
        self.regions_except(Role::Read)
    }

    /// The views of images that it can read. A draw reads its targets, and a write to a rectangle
    /// the rest of that view.
    pub fn images_read(&self) -> Vec<ImageProxy> {
        self.images_except(Role::Overwrite)
    }

    /// The views of images that it can write.
    pub fn images_written(&self) -> Vec<ImageProxy> {
        self.images_except(Role::Read)
    }

    fn images_except(&self, unwanted: Role) -> Vec<ImageProxy> {
        let images = self.contents.images_of(&self.recorded.op).into_iter();
        images.filter(|&(_, role)| role != unwanted).map(|(view, _)| ImageProxy(*view)).collect()
    }

    fn regions_except(&self, unwanted: Role) -> Vec<Region> {
        let ranges = self.contents.ranges_of(&self.recorded.op).into_iter();
        ranges.filter(|&(_, role)| role != unwanted).map(|(range, _)| Region(*range)).collect()
    }
}

impl fmt::Debug for Command<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recorded.fmt(f)
    }
}
