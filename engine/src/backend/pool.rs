//! Keeps memory between runs, and decides when to let it go.
//!
//! Time is counted in runs. An item goes when it has been idle for [`MAX_IDLE_RUNS`], or, least
//! recently used first, when the pool holds much more than any recent run needed.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;

pub(super) const MAX_IDLE_RUNS: u64 = 256;

/// The pool may hold this many times the largest recent demand, so that recordings which take
/// turns do not evict each other, and this many bytes on top.
const DEMAND_MULTIPLE: u64 = 3;
const SLACK_BYTES: u64 = 64 << 20;

/// Rounds up by at most an eighth, so that slightly other sizes share items, but never past `max_bytes`.
pub(super) fn size_class(size_bytes: u64, max_bytes: u64) -> u64 {
    let step = (size_bytes.max(1).checked_next_power_of_two().unwrap_or(0) / 16).max(256);
    size_bytes
        .max(1)
        .checked_next_multiple_of(step)
        .unwrap_or(size_bytes)
        .min(max_bytes)
        .max(size_bytes)
}

/// What makes items interchangeable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Class<K> {
    pub(super) size_bytes: u64,
    pub(super) kind: K,
}

struct Entry<T> {
    item: T,
    last_used: u64,
}

/// The items of one class, in their order.
pub(super) struct Shelf<'a, T>(&'a [Entry<T>]);

impl<'a, T> Shelf<'a, T> {
    pub(super) fn get(&self, index: usize) -> &'a T {
        &self.0[index].item
    }
}

pub(super) struct Pool<K, T> {
    shelves: HashMap<Class<K>, Vec<Entry<T>>>,
    held_bytes: u64,
    now: u64,
    /// The largest demand in this period of [`MAX_IDLE_RUNS`], and in the one before.
    demand_bytes: [u64; 2],
}

impl<K, T> Default for Pool<K, T> {
    fn default() -> Self {
        Self { shelves: HashMap::default(), held_bytes: 0, now: 0, demand_bytes: [0; 2] }
    }
}

impl<K: Copy + Eq + Hash, T> Pool<K, T> {
    pub(super) fn held_bytes(&self) -> u64 {
        self.held_bytes
    }

    /// Begins a run that needs this much.
    pub(super) fn begin_run(&mut self, demand_bytes: u64) {
        self.now += 1;
        if self.now.is_multiple_of(MAX_IDLE_RUNS) {
            self.demand_bytes = [0, self.demand_bytes[0]];
        }
        self.demand_bytes[0] = self.demand_bytes[0].max(demand_bytes);
    }

    pub(super) fn put(&mut self, class: Class<K>, item: T) {
        self.held_bytes += class.size_bytes;
        self.shelves.entry(class).or_default().push(Entry { item, last_used: self.now });
    }

    /// Removes the item of `class` that was put last.
    pub(super) fn take(&mut self, class: Class<K>) -> Option<T> {
        let entry = self.shelves.get_mut(&class)?.pop()?;
        self.held_bytes -= class.size_bytes;
        Some(entry.item)
    }

    pub(super) fn count(&self, class: Class<K>) -> usize {
        self.shelves.get(&class).map_or(0, Vec::len)
    }

    /// Marks the first `count` items of `class` as used by this run, which keeps them and their order.
    pub(super) fn keep(&mut self, class: Class<K>, count: usize) {
        let entries = self.shelves.get_mut(&class).into_iter().flatten();
        entries.take(count).for_each(|entry| entry.last_used = self.now);
    }

    pub(super) fn shelf(&self, class: Class<K>) -> Shelf<'_, T> {
        Shelf(self.shelves.get(&class).map_or(&[], Vec::as_slice))
    }

    /// Removes what is stale, and enough else that `coming_bytes` more fit within both `max_bytes` and
    /// the pool's own bound. What this run has kept or put stays.
    pub(super) fn tidy(&mut self, coming_bytes: u64, max_bytes: u64) -> Vec<T> {
        let demand_bytes = self.demand_bytes[0].max(self.demand_bytes[1]);
        let bound_bytes = demand_bytes.saturating_mul(DEMAND_MULTIPLE).saturating_add(SLACK_BYTES);
        let keep_bytes = bound_bytes.min(max_bytes).saturating_sub(coming_bytes);
        // Looking for stale items means visiting them all, so it is not done for every run.
        if self.held_bytes <= keep_bytes && !self.now.is_multiple_of(MAX_IDLE_RUNS / 4) {
            return Vec::new();
        }
        self.evict(keep_bytes, self.now)
    }

    /// Removes the classes that this run does not use, and of whose kind `goes` is true.
    pub(super) fn remove_idle(&mut self, goes: impl FnMut(&K) -> bool) -> Vec<T> {
        self.remove_unused_since(self.now, goes)
    }

    /// Removes the classes of whose kind `goes` is true.
    pub(super) fn remove(&mut self, goes: impl FnMut(&K) -> bool) -> Vec<T> {
        self.remove_unused_since(u64::MAX, goes)
    }

    fn remove_unused_since(&mut self, time: u64, mut goes: impl FnMut(&K) -> bool) -> Vec<T> {
        let mut removed = Vec::new();
        for (class, entries) in &mut self.shelves {
            let is_idle = |entry: &Entry<T>| entry.last_used < time;
            if entries.iter().all(is_idle) && goes(&class.kind) {
                self.held_bytes -= class.size_bytes * entries.len() as u64;
                removed.extend(entries.drain(..).map(|entry| entry.item));
            }
        }
        self.shelves.retain(|_, entries| !entries.is_empty());
        removed
    }

    /// Removes items, even those of the current run, until at most `keep_bytes` are held.
    pub(super) fn shrink(&mut self, keep_bytes: u64) -> Vec<T> {
        self.evict(keep_bytes, u64::MAX)
    }

    fn evict(&mut self, keep_bytes: u64, used_before: u64) -> Vec<T> {
        let mut idle = Vec::new();
        for (&class, entries) in &self.shelves {
            let entries =
                entries.iter().enumerate().filter(|(_, entry)| entry.last_used < used_before);
            idle.extend(entries.map(|(index, entry)| (entry.last_used, Reverse(index), class)));
        }
        idle.sort_unstable_by_key(|&(last_used, index, _)| (last_used, index));
        idle.retain(|&(last_used, _, class)| {
            let goes = self.held_bytes > keep_bytes || last_used + MAX_IDLE_RUNS < self.now;
            self.held_bytes -= if goes { class.size_bytes } else { 0 };
            goes
        });
        idle.sort_unstable_by_key(|&(_, index, _)| index);
        let remove =
            |(_, Reverse(index), class)| Some(self.shelves.get_mut(&class)?.remove(index).item);
        let evicted = idle.into_iter().filter_map(remove).collect();
        self.shelves.retain(|_, entries| !entries.is_empty());
        evicted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn class(size_bytes: u64) -> Class<()> {
        Class { size_bytes, kind: () }
    }

    #[test]
    fn classes_round_up_by_an_eighth_at_most_and_stop_at_the_limit() {
        assert_eq!([0, 4, 256, 260].map(|size| size_class(size, u64::MAX)), [256, 256, 256, 512]);
        assert_eq!(size_class(64 * MIB, u64::MAX), 64 * MIB);
        assert_eq!(size_class(64 * MIB + 4, u64::MAX), 72 * MIB);
        assert_eq!(size_class(64 * MIB + 4, 65 * MIB), 65 * MIB);
    }

    #[test]
    fn the_least_recently_used_goes_first_and_the_current_run_keeps_its_own() {
        let mut pool = Pool::default();
        for (size, name) in [(10, "old"), (20, "newer"), (30, "current")] {
            pool.begin_run(size);
            pool.put(class(size), name);
        }
        assert_eq!(pool.tidy(5, 55), ["old"]);
        assert_eq!(pool.tidy(0, 0), ["newer"]);
        assert_eq!(pool.held_bytes(), 30);
        assert_eq!(pool.shrink(0), ["current"]);
        assert_eq!(pool.held_bytes(), 0);
    }

    #[test]
    fn an_item_that_no_run_keeps_grows_stale() {
        let mut pool = Pool::default();
        pool.put(class(1), "first");
        pool.put(class(1), "second");
        let mut evicted = Vec::new();
        for _ in 0..2 * MAX_IDLE_RUNS {
            pool.begin_run(1);
            pool.keep(class(1), 1);
            evicted.extend(pool.tidy(0, u64::MAX));
        }
        assert_eq!((evicted, *pool.shelf(class(1)).get(0)), (vec!["second"], "first"));
    }

    #[test]
    fn ever_changing_sizes_stay_within_a_multiple_of_the_demand() {
        let mut pool = Pool::default();
        for size in (100 * MIB..).step_by(4).take(100) {
            pool.begin_run(size);
            pool.tidy(size, u64::MAX);
            pool.put(class(size), ());
            assert!(pool.held_bytes() <= DEMAND_MULTIPLE * size + SLACK_BYTES);
        }
    }
}
