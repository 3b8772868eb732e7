//! Uploads, clears, copies and downloads.
//!
//! A device's own transfers need whole words and end a compute pass. One that is unaligned, or is
//! small and falls between dispatches, runs as a dispatch of a byte-wise kernel instead.

use gpureel_recording::{BufRange, ErrorKind, Result};
use gpureel_shaders::{Inline, Place, bytes};
use smallvec::SmallVec;

use super::{Lowering, widened};
use crate::plan::graph::{Action, Usage};
use crate::plan::work::{Detail, Readback, Upload};
use crate::plan::{SMALL_BYTES, WORD_BYTES};

/// The most that one dispatch of a byte-wise kernel writes. Past it, a new pass costs little beside
/// the transfer itself.
const KERNEL_BYTES: u64 = 16 << 20;

/// No device holds more, whatever limit it claims, and the dispatches would be too many to plan.
const MAX_BYTE_WISE_BYTES: u64 = 1 << 40;

impl Lowering<'_> {
    pub(super) fn upload(&mut self, upload: Upload, to: Place) -> Result<()> {
        let is_direct = self.is_whole_words(to) && !self.would_split_pass(&[to], SMALL_BYTES);
        let landing = if is_direct { to } else { self.temporary(to.size_bytes, false) };
        let action = Action::Upload(self.work.uploads.len() as u32);
        self.work.uploads.push(upload);
        self.transfer(action, None, landing, true);
        if is_direct { Ok(()) } else { self.run_byte_kernel(Some(landing), to) }
    }

    pub(super) fn clear(&mut self, range: Place) -> Result<()> {
        if !self.is_whole_words(range) || self.would_split_pass(&[range], KERNEL_BYTES) {
            return self.run_byte_kernel(None, range);
        }
        self.transfer(Action::Clear, None, range, true);
        Ok(())
    }

    pub(super) fn copy(&mut self, from: Place, to: Place) -> Result<()> {
        if from.buffer == to.buffer {
            let between = self.temporary(from.size_bytes, false);
            self.copy(from, between)?;
            return self.copy(between, to);
        }
        let is_aligned = from.offset_bytes.is_multiple_of(WORD_BYTES) && self.is_whole_words(to);
        if !is_aligned || self.would_split_pass(&[from, to], KERNEL_BYTES) {
            return self.run_byte_kernel(Some(from), to);
        }
        self.transfer(Action::Copy, Some(from), to, false);
        Ok(())
    }

    /// Copies for the sake of a dispatch: by a kernel if it can, so that an import that the shader
    /// binds as storage needs no other usage.
    pub(super) fn copy_beside_dispatch(&mut self, from: Place, to: Place) -> Result<()> {
        if self.state(from).allows_storage && self.state(to).allows_storage {
            self.run_byte_kernel(Some(from), to)
        } else {
            self.copy(from, to)
        }
    }

    pub(super) fn download(&mut self, range: &BufRange, precedes_change: bool) -> Result<()> {
        let size_bytes = range.size_bytes;
        if size_bytes == 0 {
            self.work.downloads.push(Readback { skip_bytes: 0, size_bytes });
            return Ok(());
        }
        let mut from = self.place(range);
        if precedes_change && self.would_split_pass(&[from], SMALL_BYTES) {
            let snapshot = self.temporary(size_bytes, false);
            self.run_byte_kernel(Some(from), snapshot)?;
            from = snapshot;
        }
        let action = Action::Download(self.work.downloads.len() as u32);
        self.work
            .downloads
            .push(Readback { skip_bytes: from.offset_bytes % WORD_BYTES, size_bytes });
        self.push(action, Detail::default(), &[(widened(from, WORD_BYTES), Usage::CopyFrom)]);
        Ok(())
    }

    /// Whether writing the whole words around `place` harms no neighbour.
    fn is_whole_words(&self, place: Place) -> bool {
        place.offset_bytes.is_multiple_of(WORD_BYTES)
            && (place.size_bytes.is_multiple_of(WORD_BYTES) || self.ends_transient(place))
    }

    /// Whether a kernel can, and should, keep a transfer over `places` from ending a pass.
    fn would_split_pass(&self, places: &[Place], max_bytes: u64) -> bool {
        let states = || places.iter().map(|place| &self.states[place.buffer as usize]);
        self.optimize
            && places[0].size_bytes <= max_bytes
            && states().any(|state| state.follows_dispatch)
            && states().all(|state| state.allows_storage)
    }

    fn transfer(&mut self, action: Action, from: Option<Place>, to: Place, pads_with_zeros: bool) {
        if self.ends_transient(to) {
            self.state(to).has_zero_tail = pads_with_zeros;
        }
        let from = from.map(|from| (widened(from, WORD_BYTES), Usage::CopyFrom));
        let to = (widened(to, WORD_BYTES), Usage::CopyTo);
        let places: SmallVec<[_; 2]> = from.into_iter().chain([to]).collect();
        self.push(action, Detail::default(), &places);
    }

    /// Copies `from` another buffer to `to`, or with no source clears it.
    pub(super) fn run_byte_kernel(&mut self, from: Option<Place>, to: Place) -> Result<()> {
        if to.size_bytes > MAX_BYTE_WISE_BYTES {
            let message = format!("no device has room for a range of {} bytes", to.size_bytes);
            return Err(ErrorKind::OutOfMemory { message }.into());
        }
        let kernel = if from.is_some() { bytes::copy()? } else { bytes::clear()? };
        let action = self.kernel_action(kernel);
        let device = self.capabilities;
        let alignment = device.min_storage_buffer_offset_alignment;
        let grid_bytes =
            u64::from(device.max_compute_workgroups_per_dimension) * bytes::BYTES_PER_GROUP;
        let bindable_bytes = device.max_storage_buffer_binding_size.min(grid_bytes);
        let piece_bytes = bindable_bytes.saturating_sub(2 * alignment).clamp(1, KERNEL_BYTES);

        for done_bytes in (0..to.size_bytes).step_by(piece_bytes as usize) {
            let size_bytes = piece_bytes.min(to.size_bytes - done_bytes);
            let piece = |place: Place| Place {
                offset_bytes: place.offset_bytes + done_bytes,
                size_bytes,
                ..place
            };
            let (from, to) = (from.map(piece), piece(to));
            let span = bytes::Span {
                from_bytes: from.map_or(0, |from| (from.offset_bytes % alignment) as u32),
                to_bytes: (to.offset_bytes % alignment) as u32,
                size_bytes: size_bytes as u32,
            };
            let uniform =
                self.uniform(Inline::Bytes(bytemuck::bytes_of(&span)), size_of_val(&span) as u32);
            let mut places = SmallVec::<[_; 3]>::new();
            places.extend([(uniform, Usage::Uniform), (widened(to, alignment), Usage::ReadWrite)]);
            places.extend(from.map(|from| (widened(from, alignment), Usage::Read)));
            let detail =
                Detail { is_helper: true, workgroups: span.workgroups(), ..Detail::default() };
            self.push(action, detail, &places);
        }
        Ok(())
    }
}
