//! What an operation may ask of the planner, and what it knows of the device.

use std::ops::RangeInclusive;

use gpureel_recording::{Features, Kernel, Result, Scalar};

/// The facts about a device that decide which kernels suit it.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its optional features.
    pub features: Features,
    /// The sizes that a subgroup may have, if it has the feature.
    pub subgroup_sizes: RangeInclusive<u32>,
    /// Whether a subgroup can multiply cooperative matrices of 16 by 16 `f16` into one of `f32`.
    pub multiplies_f16_blocks: bool,
    /// The most workgroup memory that a kernel may use.
    pub workgroup_memory_bytes: u32,
    /// The most workgroups in one dimension of a dispatch. More still run, as several dispatches.
    pub max_workgroups: u32,
    /// The most that one storage binding may hold.
    pub max_binding_bytes: u64,
}

/// Bytes of one of the planner's buffers, at any alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Which buffer.
    pub buffer: u32,
    /// Where they start.
    pub offset_bytes: u64,
    /// How many they are.
    pub size_bytes: u64,
}

impl Place {
    /// Where they end.
    pub fn end_bytes(self) -> u64 {
        self.offset_bytes + self.size_bytes
    }

    /// Whether the two share a byte.
    pub fn overlaps(self, other: Self) -> bool {
        self.buffer == other.buffer
            && self.offset_bytes.max(other.offset_bytes) < self.end_bytes().min(other.end_bytes())
    }

    /// `count` elements of this size, from the one numbered `first`.
    pub fn elements(self, element_bytes: u64, first: u64, count: u64) -> Self {
        Self {
            offset_bytes: self.offset_bytes + first * element_bytes,
            size_bytes: count * element_bytes,
            ..self
        }
    }
}

/// Numbers of one type. There are at most `u32::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    /// Where they are.
    pub place: Place,
    /// Their type.
    pub scalar: Scalar,
}

impl Array {
    /// How many there are.
    pub fn len(self) -> u64 {
        self.place.size_bytes / self.element_bytes()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.place.size_bytes == 0
    }

    /// The size of one.
    pub fn element_bytes(self) -> u64 {
        self.scalar.size_bytes().into()
    }

    /// `count` of them, from the one numbered `first`.
    pub fn slice(self, first: u64, count: u64) -> Place {
        self.place.elements(self.element_bytes(), first, count)
    }
}

/// A value that reaches a kernel without a buffer of its own.
#[derive(Clone, Copy, Debug)]
pub enum Inline<'a> {
    /// These bytes.
    Bytes(&'a [u8]),
    /// Whatever each run supplies for this port.
    Port(u32),
}

/// What one binding of a kernel gets.
#[derive(Clone, Debug)]
pub enum Bound<'a> {
    /// A storage variable's bytes. There must be at least one.
    Buffer(Place),
    /// A uniform's bytes.
    Uniform(&'a [u8]),
    /// The members of a uniform, which are [`Bound::MEMBER_BYTES`] apart.
    Members(Vec<Inline<'a>>),
}

impl Bound<'_> {
    /// Room and alignment for any scalar.
    pub const MEMBER_BYTES: usize = 8;
}

/// Takes the steps of an operation, which then run as if one at a time, in order.
///
/// The builder sees to alignment, to padding, and to ranges that share a buffer. An offset that is a
/// multiple of 256 bytes needs no copy.
pub trait Builder {
    /// The device.
    fn target(&self) -> &Target;

    /// A new buffer with unspecified contents.
    fn scratch(&mut self, size_bytes: u64) -> Result<Place>;

    /// A new buffer that holds `bytes`.
    fn upload(&mut self, bytes: Vec<u8>) -> Result<Place>;

    /// Fills `place` with zeros.
    fn clear(&mut self, place: Place) -> Result<()>;

    /// Copies between places of one size, in different buffers.
    fn copy(&mut self, from: Place, to: Place) -> Result<()>;

    /// Runs `kernel` over a grid that is not empty. `bindings[n]` is for `@group(0) @binding(n)`.
    ///
    /// It fails if the kernel or a binding needs more than the device has.
    fn dispatch(
        &mut self,
        kernel: &Kernel,
        workgroups: [u32; 3],
        bindings: &[Bound<'_>],
    ) -> Result<()>;
}
