//! A buffer, image or sampler of the device, with a number that bind groups can be found by.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use wgpu::BufferUsages;

use super::device::Gpu;
use super::images::Image;
use crate::Result;
use crate::plan::graph::{Usage, Usages};

pub(super) struct Object {
    /// No other object ever has it.
    pub(super) id: u64,
    pub(super) raw: Raw,
    /// Whether some bind group may hold it.
    pub(super) is_bound: AtomicBool,
    /// Whether wgpu is known to have zeroed all of it, as a replay needs.
    pub(super) is_zeroed: AtomicBool,
}

pub(super) enum Raw {
    Buffer(wgpu::Buffer),
    Image(Image),
    Sampler(wgpu::Sampler),
}

impl Object {
    pub(super) fn new(raw: Raw) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            raw,
            is_bound: AtomicBool::new(false),
            is_zeroed: AtomicBool::new(false),
        })
    }

    /// wgpu makes bind groups of its own for every buffer that allows `INDIRECT`, so few do.
    pub(super) fn create_buffer(
        gpu: &Gpu,
        label: &str,
        size_bytes: u64,
        is_indirect: bool,
    ) -> Result<Arc<Self>> {
        let mut usage = BufferUsages::STORAGE
            | BufferUsages::UNIFORM
            | BufferUsages::VERTEX
            | BufferUsages::INDEX
            | BufferUsages::COPY_SRC
            | BufferUsages::COPY_DST;
        usage.set(BufferUsages::INDIRECT, is_indirect);
        gpu.create_buffer(label, size_bytes, usage).map(|raw| Self::new(Raw::Buffer(raw)))
    }

    #[inline]
    pub(super) fn buffer(&self) -> &wgpu::Buffer {
        let Raw::Buffer(buffer) = &self.raw else { unreachable!("the plan has a buffer here") };
        buffer
    }

    #[inline]
    pub(super) fn image(&self) -> &Image {
        let Raw::Image(image) = &self.raw else { unreachable!("the plan has an image here") };
        image
    }
}

/// What a buffer must allow for these uses. A callback's are its author's to know.
pub(super) fn buffer_usages(usages: Usages) -> BufferUsages {
    let needs = [
        (Usage::CopyFrom, BufferUsages::COPY_SRC),
        (Usage::CopyTo, BufferUsages::COPY_DST),
        (Usage::Uniform, BufferUsages::UNIFORM),
        (Usage::Read, BufferUsages::STORAGE),
        (Usage::ReadWrite, BufferUsages::STORAGE),
        (Usage::Indirect, BufferUsages::INDIRECT),
        (Usage::Vertex, BufferUsages::VERTEX),
        (Usage::Index, BufferUsages::INDEX),
    ];
    needs
        .into_iter()
        .filter(|&(usage, _)| usages.contains(usage))
        .fold(BufferUsages::empty(), |all, (_, flag)| all | flag)
}
