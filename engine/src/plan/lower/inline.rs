//! Lays out inline values, as immediates or in blocks that are uploaded once per run.

use gpureel_recording::Id;

use super::{Lowering, Place};
use crate::plan::graph::{Action, Usage};
use crate::plan::work::{Detail, InlineValues, Upload};
use crate::plan::{SMALL_BYTES, WORD_BYTES};

#[derive(Clone, Copy)]
pub(super) enum Inline<'a> {
    Bytes(&'a [u8]),
    Param(Id),
}

/// The buffer that uniforms currently go to. It grows, with its upload, as they are added.
#[derive(Clone, Copy)]
pub(super) struct Block {
    buffer: u32,
    upload: usize,
    access: usize,
    /// Where it starts in `Work::uniforms`.
    start: usize,
}

impl Lowering<'_> {
    /// Stores an immediate and gives its offset.
    pub(super) fn immediate(&mut self, value: Inline<'_>, size_bytes: u32) -> usize {
        let offset = self.work.immediates.bytes.len();
        let port = self.port_of(value);
        append(&mut self.work.immediates, offset, value, port, size_bytes);
        offset
    }

    /// Stores a value where it can be bound.
    pub(super) fn uniform(&mut self, value: Inline<'_>, size_bytes: u32) -> Place {
        let alignment = self.capabilities.any_binding_alignment() as usize;
        let used = self.work.uniforms.bytes.len();
        let next_offset = |block: Block| (used - block.start).next_multiple_of(alignment);
        // A block stays small, so that its upload can move to the front.
        let has_room =
            |&block: &Block| next_offset(block) as u64 + u64::from(size_bytes) <= SMALL_BYTES;
        let block = self.uniform_block.filter(has_room).unwrap_or_else(|| self.start_block());
        let offset = next_offset(block);
        let port = self.port_of(value);
        let work = &mut self.work;
        append(&mut work.uniforms, block.start + offset, value, port, size_bytes);

        let end = work.uniforms.bytes.len();
        let block_bytes = (end - block.start) as u64;
        work.uploads[block.upload] = Upload::Uniforms(block.start..end);
        work.buffer_sizes[block.buffer as usize] = block_bytes;
        work.spans[block.access].size_bytes = block_bytes;
        let offset_bytes = offset as u64;
        Place { buffer: block.buffer, offset_bytes, size_bytes: block_bytes - offset_bytes }
    }

    fn port_of(&self, value: Inline<'_>) -> Option<u32> {
        match value {
            Inline::Param(id) => Some(self.work.port_indices[&id]),
            Inline::Bytes(_) => None,
        }
    }

    fn start_block(&mut self) -> Block {
        let place = self.temporary(0, false);
        let block = Block {
            buffer: place.buffer,
            upload: self.work.uploads.len(),
            access: self.work.spans.len(),
            start: self.work.uniforms.bytes.len(),
        };
        self.work.buffer_names.push((place.buffer, "inline values".into()));
        self.work.uploads.push(Upload::Uniforms(block.start..block.start));
        let detail = Detail { is_helper: true, ..Detail::default() };
        self.push(Action::Upload(block.upload as u32), detail, &[(place, Usage::CopyTo)]);
        *self.uniform_block.insert(block)
    }
}

fn append(
    values: &mut InlineValues,
    offset: usize,
    value: Inline<'_>,
    port: Option<u32>,
    size_bytes: u32,
) {
    let padded_bytes = u64::from(size_bytes).next_multiple_of(WORD_BYTES) as usize;
    values.bytes.resize(offset + padded_bytes, 0);
    if let Inline::Bytes(bytes) = value {
        values.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    values.gaps.extend(port.map(|port| (offset, port)));
}
