//! Brings each run's parameters to their places among the uniforms.
//!
//! A run copies each from its own staging, which cannot be baked. So one that has many places, as when
//! many maps take it, is copied to one place first, and baked commands spread it from there.

use std::collections::BTreeMap;
use std::ops::Range;

use ash::vk;

use super::Recorder;
use crate::Result;
use crate::backend::wgpu::baked::barriers::Scope;
use crate::backend::wgpu::baked::vulkan::buffer_handle;
use crate::backend::wgpu::object::Object;
use crate::plan::work::Span;

/// A buffer with one copy of each parameter.
pub(super) struct Gathered {
    buffer: vk::Buffer,
    offsets_by_port: BTreeMap<u32, u64>,
}

impl<'a> Recorder<'a> {
    /// The parameters within a block of uniforms, as their ports and their places in it.
    pub(super) fn parameters(
        &self,
        block: &Range<usize>,
    ) -> impl Iterator<Item = (u32, Span)> + use<'a> {
        let (work, Range { start, end }) = (self.work, block.clone());
        let within = work.uniforms.ports().filter(move |(offset, _)| (start..end).contains(offset));
        within.map(move |(offset, port)| {
            let size_bytes = work.ports[port as usize].size_bytes;
            (port, Span { offset_bytes: (offset - start) as u64, size_bytes })
        })
    }

    /// Does nothing if each has only one place. Call it before the first wave.
    pub(super) fn gather_parameters(&mut self) -> Result<()> {
        let work = self.work;
        let mut offsets_by_port: BTreeMap<u32, u64> =
            work.uniforms.ports().map(|(_, port)| (port, 0)).collect();
        if offsets_by_port.len() == work.uniforms.ports().count() {
            return Ok(());
        }
        let mut total_bytes = 0;
        for (&port, offset) in &mut offsets_by_port {
            *offset = total_bytes;
            total_bytes += work.ports[port as usize].size_bytes.next_multiple_of(4);
        }
        let object =
            Object::create_buffer(self.source.gpu, "gpureel parameters", total_bytes, false)?;
        let buffer = buffer_handle(object.buffer())?;
        self.bake.kept.buffers.push(object);

        self.barrier(Scope::TRANSFERS);
        for (&port, &offset_bytes) in &offsets_by_port {
            let size_bytes = work.ports[port as usize].size_bytes;
            let piece = self.upload_port(port, buffer, Span { offset_bytes, size_bytes });
            self.bake.pieces.push(piece);
        }
        self.gathered = Some(Gathered { buffer, offsets_by_port });
        Ok(())
    }

    /// Copies those that were gathered into `block`, which lies in `to` at `block_offset`.
    pub(super) fn scatter_parameters(
        &self,
        commands: vk::CommandBuffer,
        block: &Range<usize>,
        to: vk::Buffer,
        block_offset: u64,
    ) {
        let Some(gathered) = &self.gathered else { return };
        let regions = self.parameters(block).map(|(port, place)| vk::BufferCopy {
            src_offset: gathered.offsets_by_port[&port],
            dst_offset: block_offset + place.offset_bytes,
            size: place.size_bytes,
        });
        let regions: Vec<_> = regions.collect();
        if !regions.is_empty() {
            // SAFETY: each parameter lies whole within both buffers, which allow the copy.
            unsafe { self.device.cmd_copy_buffer(commands, gathered.buffer, to, &regions) };
        }
    }
}
