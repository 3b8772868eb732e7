//! Bind groups, made on first use and found again by what they bind.

use std::num::NonZeroU64;

use foldhash::{HashMap, HashSet};

use super::buffers::Numbered;
use super::device::Gpu;
use super::pipelines::GroupLayout;
use crate::Statistics;
use crate::plan::work::Span;

/// Past this, the least recently used go. Those of the latest run stay, however many they are.
const MAX_BIND_GROUPS: usize = 16 << 10;

struct Entry {
    raw: wgpu::BindGroup,
    last_used: u64,
}

#[derive(Default)]
pub(super) struct BindGroups {
    /// A key is a layout's id, then each binding's buffer id, offset and size.
    entries: HashMap<Box<[u64]>, Entry>,
    /// Reused, so that a look-up allocates nothing.
    key: Vec<u64>,
    now: u64,
    created: u64,
}

impl BindGroups {
    /// Lends the group that has `bindings` in the entries of `layout`. Call it guarded.
    #[inline]
    pub(super) fn with<'a>(
        &mut self,
        gpu: &Gpu,
        layout: &GroupLayout,
        bindings: impl Iterator<Item = (&'a Numbered, Span)> + Clone,
        use_group: impl FnOnce(&wgpu::BindGroup),
    ) {
        self.key.clear();
        self.key.push(layout.id);
        for (buffer, span) in bindings.clone() {
            self.key.extend([buffer.id, span.offset_bytes, span.size_bytes]);
        }
        if let Some(entry) = self.entries.get_mut(self.key.as_slice()) {
            entry.last_used = self.now;
            return use_group(&entry.raw);
        }
        let entries =
            bindings.zip(&layout.entries).map(|((buffer, span), entry)| wgpu::BindGroupEntry {
                binding: entry.binding,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &buffer.raw,
                    offset: span.offset_bytes,
                    size: NonZeroU64::new(span.size_bytes),
                }),
            });
        let entries: Vec<_> = entries.collect();
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &layout.raw, entries: &entries };
        let raw = gpu.device.create_bind_group(&descriptor);
        use_group(&raw);
        self.created += 1;
        self.entries.insert(self.key.as_slice().into(), Entry { raw, last_used: self.now });
    }

    pub(super) fn end_run(&mut self) {
        if self.entries.len() > MAX_BIND_GROUPS {
            let mut times: Vec<u64> = self.entries.values().map(|entry| entry.last_used).collect();
            let excess = times.len() - MAX_BIND_GROUPS / 2;
            let oldest_kept = self.now.min(*times.select_nth_unstable(excess).1 + 1);
            self.entries.retain(|_, entry| entry.last_used >= oldest_kept);
        }
        self.now += 1;
    }

    /// Drops the groups that would keep these buffers alive.
    pub(super) fn forget(&mut self, buffer_ids: &[u64]) {
        if !buffer_ids.is_empty() {
            let ids: HashSet<u64> = buffer_ids.iter().copied().collect();
            self.entries.retain(|key, _| !key[1..].iter().step_by(3).any(|id| ids.contains(id)));
        }
    }

    pub(super) fn clear(&mut self) {
        self.entries = HashMap::default();
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.bind_groups_created = self.created;
        statistics.cached_bind_groups = self.entries.len() as u64;
    }
}
