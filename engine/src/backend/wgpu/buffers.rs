//! The device buffers behind a plan: pooled, persistent and imported.
//!
//! A run is one submit and leaves nothing in its transient buffers that another needs, and the queue
//! runs submits in order. So runs do not take buffers out of the pool: all use the same ones, even
//! while earlier runs are in flight, and always in the same order, which keeps bind groups valid.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use wgpu::BufferUsages;

use super::device::Gpu;
use crate::Result;
use crate::backend::pool::{Class, MAX_IDLE_RUNS, Pool, size_class};
use crate::inputs::Supplied;
use crate::plan::Plan;
use crate::plan::graph::{Buffer, Usage};

/// A cached bind group keeps an import alive after its owner drops it, so idle ones may hold only this.
const MAX_IDLE_IMPORT_BYTES: u64 = 256 << 20;

/// A buffer with a number that bind groups can be found by. No other buffer ever has it.
pub(super) struct Numbered {
    pub(super) id: u64,
    pub(super) raw: wgpu::Buffer,
}

impl Numbered {
    fn new(raw: wgpu::Buffer) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT.fetch_add(1, Ordering::Relaxed), raw }
    }

    /// wgpu makes bind groups of its own for every buffer that allows `INDIRECT`, so few do.
    pub(super) fn create(
        gpu: &Gpu,
        label: &str,
        size_bytes: u64,
        is_indirect: bool,
    ) -> Result<Self> {
        let mut usage = BufferUsages::STORAGE
            | BufferUsages::UNIFORM
            | BufferUsages::COPY_SRC
            | BufferUsages::COPY_DST;
        usage.set(BufferUsages::INDIRECT, is_indirect);
        gpu.create_buffer(label, size_bytes, usage).map(Self::new)
    }
}

pub(super) fn wgpu_usage(usage: Usage) -> BufferUsages {
    match usage {
        Usage::CopyFrom => BufferUsages::COPY_SRC,
        Usage::CopyTo => BufferUsages::COPY_DST,
        Usage::Uniform => BufferUsages::UNIFORM,
        Usage::Read | Usage::ReadWrite => BufferUsages::STORAGE,
        Usage::Indirect => BufferUsages::INDIRECT,
    }
}

/// What a plan asks of the pool. A class's kind is whether it allows `INDIRECT`.
pub(super) struct Demand {
    /// For each slot, its class and which buffer of that class it takes.
    slots: Vec<(Class<bool>, usize)>,
    counts: HashMap<Class<bool>, usize>,
    size_bytes: u64,
}

impl Demand {
    pub(super) fn of(plan: &Plan, max_buffer_bytes: u64, available_bytes: u64) -> Self {
        let rounded = Self::with_sizes(plan, |size| size_class(size, max_buffer_bytes));
        if rounded.size_bytes <= available_bytes {
            rounded
        } else {
            Self::with_sizes(plan, |size| size)
        }
    }

    fn with_sizes(plan: &Plan, round: impl Fn(u64) -> u64) -> Self {
        let mut counts = HashMap::default();
        let mut size_bytes = 0u64;
        let sizes = plan.slot_sizes.iter().zip(&plan.schedule.slots.is_indirect);
        let slots = sizes.map(|(&size, &kind)| {
            let class = Class { size_bytes: round(size), kind };
            size_bytes = size_bytes.saturating_add(class.size_bytes);
            let count = counts.entry(class).or_default();
            *count += 1;
            (class, *count - 1)
        });
        Self { slots: slots.collect(), counts, size_bytes }
    }
}

struct Import {
    buffer: Numbered,
    last_used: u64,
}

/// Each call that lets buffers go adds their ids to `dropped`, for their bind groups to go too.
#[derive(Default)]
pub(super) struct Buffers {
    pool: Pool<bool, Numbered>,
    imports: HashMap<wgpu::Buffer, Import>,
    now: u64,
}

impl Buffers {
    pub(super) fn held_bytes(&self) -> u64 {
        self.pool.held_bytes()
    }

    /// What would have to be created for `demand`.
    pub(super) fn missing_bytes(&self, demand: &Demand) -> u64 {
        let missing = |(&class, &count): (&Class<bool>, &usize)| {
            class.size_bytes.saturating_mul(count.saturating_sub(self.pool.count(class)) as u64)
        };
        demand.counts.iter().map(missing).fold(0, u64::saturating_add)
    }

    /// Begins a run, and drops what is stale or in the way of `demand`.
    pub(super) fn make_room(
        &mut self,
        demand: &Demand,
        available_bytes: u64,
        dropped: &mut Vec<u64>,
    ) {
        self.pool.begin_run(demand.size_bytes);
        for (&class, &count) in &demand.counts {
            self.pool.keep(class, count);
        }
        let evicted = self.pool.tidy(self.missing_bytes(demand), available_bytes);
        dropped.extend(evicted.iter().map(|buffer| buffer.id));
    }

    pub(super) fn create_missing(&mut self, gpu: &Gpu, demand: &Demand) -> Result<()> {
        for (&class, &count) in &demand.counts {
            for _ in self.pool.count(class)..count {
                self.pool.put(
                    class,
                    Numbered::create(gpu, "gpureel transient", class.size_bytes, class.kind)?,
                );
            }
        }
        Ok(())
    }

    /// Numbers the imports of a run, and forgets those that have been idle too long or hold too much.
    pub(super) fn note_imports(&mut self, supplied: &[Supplied<'_>], dropped: &mut Vec<u64>) {
        self.now += 1;
        let now = self.now;
        for value in supplied {
            if let Supplied::Imported(raw) = *value {
                let new = || Import { buffer: Numbered::new(raw.clone()), last_used: now };
                self.imports.entry(raw.clone()).or_insert_with(new).last_used = now;
            }
        }
        let idle = self.imports.values().filter(|import| import.last_used < now);
        let mut idle: Vec<_> =
            idle.map(|import| (now - import.last_used, import.buffer.raw.size())).collect();
        idle.sort_unstable();
        let mut idle_bytes = 0;
        let is_too_much = |&(age, size): &(u64, u64)| {
            idle_bytes += size;
            age > MAX_IDLE_RUNS || idle_bytes > MAX_IDLE_IMPORT_BYTES
        };
        if let Some((age, _)) = idle.into_iter().find(is_too_much) {
            let expired = self.imports.extract_if(|_, import| now - import.last_used >= age);
            dropped.extend(expired.map(|(_, import)| import.buffer.id));
        }
    }

    pub(super) fn shrink(&mut self, keep_bytes: u64, dropped: &mut Vec<u64>) {
        dropped.extend(self.pool.shrink(keep_bytes).iter().map(|buffer| buffer.id));
    }

    /// The buffer behind each of the plan's that a step uses. The calls above must have provided for them.
    pub(super) fn resolve<'a>(
        &'a self,
        plan: &Plan,
        demand: &Demand,
        supplied: &[Supplied<'a>],
    ) -> Vec<Option<&'a Numbered>> {
        let slots: Vec<&Numbered> =
            demand.slots.iter().map(|&(class, index)| self.pool.get(class, index)).collect();
        let external = |port: u32| match supplied[port as usize] {
            Supplied::Persistent(allocation) => allocation.memory.downcast_ref(),
            Supplied::Imported(raw) => self.imports.get(raw).map(|import| &import.buffer),
            Supplied::Bytes(_) => None,
        };
        let buffers = plan.work.graph.buffers.iter().zip(&plan.schedule.slots.of_buffer);
        let resolved = buffers.map(|(buffer, &slot)| match *buffer {
            Buffer::External(port) => external(port),
            _ => slots.get(slot as usize).copied(),
        });
        resolved.collect()
    }
}
