//! Clears and copies as dispatches.
//!
//! Unlike a device's own, they work on single bytes and do not end a compute pass.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use gpureel_recording::{Kernel, Result, Shader};

/// The bytes that one workgroup of any of these kernels writes.
pub const BYTES_PER_GROUP: u64 = 1024;

/// The uniform of [`clear`] and [`copy`]. Offsets count from the start of each binding.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// Where the bytes to read start.
    pub from_bytes: u32,
    /// Where the bytes to write start.
    pub to_bytes: u32,
    /// How many there are.
    pub size_bytes: u32,
}

impl Span {
    /// The workgroups that cover it.
    pub fn workgroups(self) -> [u32; 3] {
        let covered_bytes = u64::from(self.to_bytes % 4 + self.size_bytes);
        [covered_bytes.div_ceil(BYTES_PER_GROUP) as u32, 1, 1]
    }
}

/// The second uniform of [`copy_rows`]. One pitch is the length of a row, and the other whole words.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Rows {
    /// From one row to the next, in the source.
    pub from_pitch_bytes: u32,
    /// From one row to the next, in the destination.
    pub to_pitch_bytes: u32,
    /// The length of a row.
    pub row_bytes: u32,
}

macro_rules! kernel {
    ($name:literal, $($file:literal),+) => {{
        static SHADER: LazyLock<Result<Shader>> =
            LazyLock::new(|| Shader::wgsl($name, concat!($(include_str!($file)),+)).build());
        SHADER.as_ref().map(Shader::kernel).map_err(Clone::clone)
    }};
}

/// Zeroes its one binding whole. Run it over [`zero_workgroups`].
pub fn zero() -> Result<&'static Kernel> {
    kernel!("gpureel zero", "zero.wgsl")
}

/// The grid for [`zero`], folded so that it stays within `max_per_dimension`.
pub fn zero_workgroups(size_bytes: u64, max_per_dimension: u32) -> [u32; 3] {
    crate::common::folded(size_bytes.div_ceil(BYTES_PER_GROUP), max_per_dimension)
}

/// Zeroes a [`Span`]. It binds the span, then the buffer.
pub fn clear() -> Result<&'static Kernel> {
    kernel!("gpureel clear", "span.wgsl", "clear.wgsl")
}

/// Copies a [`Span`]. It binds the span, the destination, then the source.
pub fn copy() -> Result<&'static Kernel> {
    kernel!("gpureel copy", "span.wgsl", "copy.wgsl")
}

/// Fills a [`Span`] with rows that lie another distance apart. It binds as [`copy`] does, then [`Rows`].
pub fn copy_rows() -> Result<&'static Kernel> {
    kernel!("gpureel copy rows", "span.wgsl", "rows.wgsl")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_valid_and_need_no_feature() {
        for (kernel, bindings) in [(zero(), 1), (clear(), 2), (copy(), 3), (copy_rows(), 4)] {
            let kernel = kernel.unwrap();
            assert_eq!(kernel.variables().len(), bindings);
            assert_eq!(kernel.features(), Default::default());
        }
    }
}
