//! Bind groups, made on first use and found again by what they bind.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering;

use foldhash::{HashMap, HashSet};

use super::device::Gpu;
use super::object::{Object, Raw};
use super::pipelines::GroupLayout;
use crate::Statistics;
use crate::backend::injection::Point;
use crate::plan::work::Part;

/// Past this, the least recently used go. Those of the latest run stay, however many they are.
const MAX_BIND_GROUPS: usize = 16 << 10;

/// What one binding gets.
#[derive(Clone, Copy)]
pub(super) struct Bound<'a> {
    pub(super) object: &'a Object,
    pub(super) part: Part,
}

impl Bound<'_> {
    /// A view's dimension is left out, since the layout has it.
    #[inline]
    fn key(self) -> [u64; 3] {
        let [first, second] = match self.part {
            Part::Bytes(span) => [span.offset_bytes, span.size_bytes],
            Part::View(view) => {
                let bytes = [view.format as u8, view.aspect as u8, view.first_mip, view.mip_count];
                [
                    u32::from_le_bytes(bytes).into(),
                    u64::from(view.layers.first) << 32 | u64::from(view.layers.count),
                ]
            }
            Part::Texels(_) | Part::All => [0; 2],
        };
        [self.object.id, first, second]
    }
}

struct Entry {
    raw: wgpu::BindGroup,
    last_used: u64,
}

#[derive(Default)]
pub(super) struct BindGroups {
    /// A key is a layout's id, then three numbers for each binding, of which the first is its object's id.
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
        bindings: impl Iterator<Item = Bound<'a>> + Clone,
        use_group: impl FnOnce(&wgpu::BindGroup),
    ) {
        self.key.clear();
        self.key.push(layout.id);
        for bound in bindings.clone() {
            self.key.extend(bound.key());
        }
        if let Some(entry) = self.entries.get_mut(self.key.as_slice()) {
            entry.last_used = self.now;
            return use_group(&entry.raw);
        }
        let raw = create(gpu, layout, &bindings.collect::<Vec<_>>());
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

    /// Drops the groups that would keep these objects alive.
    pub(super) fn forget(&mut self, object_ids: &[u64]) {
        if !object_ids.is_empty() {
            let ids: HashSet<u64> = object_ids.iter().copied().collect();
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

fn create(gpu: &Gpu, layout: &GroupLayout, bindings: &[Bound<'_>]) -> wgpu::BindGroup {
    use wgpu::{BindingResource, BindingType, StorageTextureAccess, TextureUsages as U};
    let view = |(bound, entry): (&Bound<'_>, &wgpu::BindGroupLayoutEntry)| {
        let usage = match entry.ty {
            BindingType::Texture { .. } => U::TEXTURE_BINDING,
            BindingType::StorageTexture { access: StorageTextureAccess::Atomic, .. } => {
                U::STORAGE_BINDING | U::STORAGE_ATOMIC
            }
            BindingType::StorageTexture { .. } => U::STORAGE_BINDING,
            _ => return None,
        };
        Some(bound.object.image().view(gpu, bound.part.view(), usage))
    };
    let views: Vec<_> = bindings.iter().zip(&layout.entries).map(view).collect();
    let entries = bindings.iter().zip(&views).zip(&layout.entries).map(|((bound, view), entry)| {
        bound.object.is_bound.store(true, Ordering::Relaxed);
        let resource = match (view, &bound.object.raw) {
            (Some(view), _) => BindingResource::TextureView(view),
            (None, Raw::Sampler(sampler)) => BindingResource::Sampler(sampler),
            (None, _) => BindingResource::Buffer(wgpu::BufferBinding {
                buffer: bound.object.buffer(),
                offset: bound.part.span().offset_bytes,
                size: NonZeroU64::new(bound.part.span().size_bytes),
            }),
        };
        wgpu::BindGroupEntry { binding: entry.binding, resource }
    });
    let entries: Vec<_> = entries.collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout.raw,
        entries: if gpu.runs_out(Point::BindGroup) { &[] } else { &entries },
    })
}
