//! Reading a recording's commands back.

use std::fmt;
use std::ops::Range;

use crate::{
    Argument, BufProxy, BufRange, Contents, Location, Op, Recorded, Shader, Space, Value,
    Workgroups,
};

/// What a [`Command`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommandKind {
    /// Fills a range from the host: an upload, a write or an input.
    Upload,
    /// Fills a range with zeros.
    Clear,
    /// Copies one range to another.
    Copy,
    /// Runs a shader.
    Dispatch,
    /// Captures a range for the host.
    Download,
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

    /// The workgroup counts of a dispatch that is not indirect.
    pub fn workgroups(&self) -> Option<[u32; 3]> {
        match self.recorded.op {
            Op::Dispatch { workgroups: Workgroups::Direct(groups), .. } => Some(groups),
            _ => None,
        }
    }

    /// What it can read. A `read_write` binding is both read and written.
    pub fn reads(&self) -> Vec<Region> {
        let direct = match self.recorded.op {
            Op::Copy { from, .. } | Op::Download { from, .. } => Some(from),
            Op::Dispatch { workgroups: Workgroups::Indirect(counts), .. } => Some(counts),
            _ => None,
        };
        self.regions(direct, |_| true)
    }

    /// What it can write.
    pub fn writes(&self) -> Vec<Region> {
        let direct = match self.recorded.op {
            Op::Upload { to, .. } | Op::Copy { to, .. } | Op::Clear { range: to } => Some(to),
            _ => None,
        };
        self.regions(direct, |space| space == Space::ReadWrite)
    }

    fn regions(&self, direct: Option<BufRange>, wanted: impl Fn(Space) -> bool) -> Vec<Region> {
        let mut regions = Vec::from_iter(direct.map(Region));
        if let Op::Dispatch { shader, arguments, .. } = &self.recorded.op {
            let variables = self.contents.shaders[*shader as usize].variables();
            for Argument { variable, value } in self.contents.arguments_in(arguments) {
                let variable = &variables[*variable as usize];
                match value {
                    Value::Buffer(range) if variable.used && wanted(variable.space) => {
                        regions.push(Region(*range));
                    }
                    _ => {}
                }
            }
        }
        regions
    }
}

impl fmt::Debug for Command<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.recorded.fmt(f)
    }
}
