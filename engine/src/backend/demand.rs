//! What a plan asks of a pool of transient memory.

use std::hash::Hash;

use foldhash::HashMap;

use super::pool::{Class, Pool, size_class};
use crate::Result;
use crate::plan::Plan;
use crate::plan::schedule::SlotNeeds;

/// `K` is what a pooled item must be, beside its size.
pub(super) struct Demand<K> {
    /// For each slot, which of `classes` it is, and which item of that class it takes.
    slots: Vec<(u32, u32)>,
    /// Each class, and how many of it.
    pub(super) classes: Vec<(Class<K>, usize)>,
    size_bytes: u64,
}

impl<K: Copy + Eq + Hash> Demand<K> {
    /// Buffers are rounded up to their size classes, if there is room for that.
    pub(super) fn of(
        plan: &Plan,
        max_buffer_bytes: u64,
        available_bytes: u64,
        kind_of: impl Fn(&SlotNeeds) -> K,
    ) -> Self {
        let rounded = Self::with_sizes(plan, &kind_of, |size| size_class(size, max_buffer_bytes));
        if rounded.size_bytes <= available_bytes {
            rounded
        } else {
            Self::with_sizes(plan, &kind_of, |size| size)
        }
    }

    fn with_sizes(
        plan: &Plan,
        kind_of: &impl Fn(&SlotNeeds) -> K,
        round: impl Fn(u64) -> u64,
    ) -> Self {
        let mut demand = Self {
            slots: Vec::with_capacity(plan.slot_sizes.len()),
            classes: Vec::new(),
            size_bytes: 0,
        };
        let mut numbers = HashMap::default();
        let mut number = 0;
        for (&size_bytes, needs) in plan.slot_sizes.iter().zip(&plan.schedule.slots.needs) {
            let size_bytes =
                if needs.image_class.is_some() { size_bytes } else { round(size_bytes) };
            let class = Class { size_bytes, kind: kind_of(needs) };
            // Slots come in order of size, so most have the class of the one before.
            if demand.classes.get(number).is_none_or(|&(known, _)| known != class) {
                number = *numbers.entry(class).or_insert_with(|| {
                    demand.classes.push((class, 0));
                    demand.classes.len() - 1
                });
            }
            let count = &mut demand.classes[number].1;
            demand.slots.push((number as u32, *count as u32));
            *count += 1;
            demand.size_bytes = demand.size_bytes.saturating_add(class.size_bytes);
        }
        demand
    }

    pub(super) fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    /// What would have to be created.
    pub(super) fn missing_bytes<T>(&self, pool: &Pool<K, T>) -> u64 {
        let missing = |&(class, count): &(Class<K>, usize)| {
            class.size_bytes.saturating_mul(count.saturating_sub(pool.count(class)) as u64)
        };
        self.classes.iter().map(missing).fold(0, u64::saturating_add)
    }

    /// Whether `pool` would have to let items go to stay within the budget. They stay allocated
    /// until the runs that use them end.
    pub(super) fn must_evict<T>(&self, pool: &Pool<K, T>, available_bytes: u64) -> bool {
        let missing_bytes = self.missing_bytes(pool);
        missing_bytes > 0 && pool.held_bytes().saturating_add(missing_bytes) > available_bytes
    }

    /// Begins a run, which keeps what `pool` already has for it.
    pub(super) fn begin_run<T>(&self, pool: &mut Pool<K, T>) {
        self.begin_one_of(1, pool);
    }

    /// [`begin_run`](Self::begin_run), for one of so many like runs that have memory of their own.
    pub(super) fn begin_one_of<T>(&self, runs: u64, pool: &mut Pool<K, T>) {
        pool.begin_run(self.size_bytes.saturating_mul(runs));
        for &(class, count) in &self.classes {
            pool.keep(class, count);
        }
    }

    /// Has `create` make what `pool` lacks. What it made before a failure stays there.
    pub(super) fn create_missing<T>(
        &self,
        pool: &mut Pool<K, T>,
        mut create: impl FnMut(Class<K>) -> Result<T>,
    ) -> Result<()> {
        for &(class, count) in &self.classes {
            for _ in pool.count(class)..count {
                pool.put(class, create(class)?);
            }
        }
        Ok(())
    }

    /// The item of each slot. `pool` must hold them all.
    pub(super) fn each<'a, T>(&self, pool: &'a Pool<K, T>) -> impl Iterator<Item = &'a T> {
        let shelves: Vec<_> = self.classes.iter().map(|&(class, _)| pool.shelf(class)).collect();
        self.slots.iter().map(move |&(class, index)| shelves[class as usize].get(index as usize))
    }

    /// [`each`](Self::each), cloned.
    pub(super) fn items<T: Clone>(&self, pool: &Pool<K, T>) -> Vec<T> {
        self.each(pool).cloned().collect()
    }
}
