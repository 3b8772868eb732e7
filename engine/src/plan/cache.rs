//! Reuses the schedule of an earlier recording with the same graph.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::RandomState;
use gpureel_recording::Result;
use lru::LruCache;
use parking_lot::Mutex;

use super::graph::Graph;
use super::schedule::{self, MIN_COST_BYTES, Schedule};
use super::work::Work;
use super::{Budget, Plan};

const MAX_ENTRIES: usize = 256;
/// The nodes of all entries together, though the latest is kept whatever its size.
const MAX_NODES: usize = 1 << 20;

struct Entry {
    graph: Arc<Graph>,
    planned_sizes: Vec<u64>,
    schedule: Arc<Schedule>,
}

impl Entry {
    /// A schedule is right for any sizes, but only frugal for those near the ones that shaped it.
    fn suits(&self, work: &Work) -> bool {
        let is_near = |(&planned, &size): (&u64, &u64)| {
            planned.max(size) / 2 <= planned.min(size).max(MIN_COST_BYTES)
        };
        self.graph == work.graph && self.planned_sizes.iter().zip(&work.resource_sizes).all(is_near)
    }
}

/// A graph's hash, and the doublings of its total size. The second lets one graph keep a schedule
/// for each of several very different sizes.
type Key = (u64, u32);

struct Entries {
    by_key: LruCache<Key, Arc<Entry>, RandomState>,
    node_count: usize,
}

pub(crate) struct ScheduleCache {
    optimize: bool,
    hasher: RandomState,
    entries: Mutex<Entries>,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl ScheduleCache {
    pub(crate) fn new(optimize: bool) -> Self {
        let by_key = LruCache::unbounded_with_hasher(RandomState::default());
        Self {
            optimize,
            hasher: RandomState::default(),
            entries: Mutex::new(Entries { by_key, node_count: 0 }),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        }
    }

    pub(crate) fn plan(&self, work: Arc<Work>, budget: Budget) -> Result<Plan> {
        let hash = self.hasher.hash_one(&work.graph);
        let costs = work.resource_sizes.iter().map(|&size| size.max(MIN_COST_BYTES));
        let doublings = super::total(costs).max(1).ilog2();
        for near in [doublings, doublings + 1, doublings.saturating_sub(1)] {
            let entry = self.entries.lock().by_key.get(&(hash, near)).cloned();
            if let Some(entry) = entry.filter(|entry| entry.suits(&work)) {
                let plan = Plan::new(work.clone(), entry.schedule.clone());
                if plan.peak_bytes() <= budget.available_bytes() {
                    self.hits.fetch_add(1, Ordering::Relaxed);
                    return Ok(plan);
                }
            }
        }

        self.misses.fetch_add(1, Ordering::Relaxed);
        let schedule = Arc::new(match self.optimize {
            true => {
                schedule::optimized(&work.graph, &work.resource_sizes, budget.available_bytes())
            }
            false => schedule::as_written(&work.graph),
        });
        let plan = Plan::new(work, schedule.clone());
        budget.admit(plan.peak_bytes())?;
        let (graph, planned_sizes) = (plan.work.graph.clone(), plan.work.resource_sizes.clone());
        self.entries.lock().insert((hash, doublings), Entry { graph, planned_sizes, schedule });
        Ok(plan)
    }

    pub(crate) fn clear(&self) {
        let mut entries = self.entries.lock();
        entries.by_key.clear();
        entries.node_count = 0;
    }

    pub(crate) fn report(&self, statistics: &mut crate::Statistics) {
        statistics.plans_reused = self.hits.load(Ordering::Relaxed);
        statistics.plans_made = self.misses.load(Ordering::Relaxed);
        statistics.cached_plans = self.entries.lock().by_key.len() as u64;
    }
}

impl Entries {
    fn insert(&mut self, key: Key, entry: Entry) {
        self.node_count += entry.graph.nodes.len();
        let mut removed = self.by_key.put(key, Arc::new(entry));
        loop {
            self.node_count -= removed.map_or(0, |entry| entry.graph.nodes.len());
            let count = self.by_key.len();
            if count == 1 || (count <= MAX_ENTRIES && self.node_count <= MAX_NODES) {
                return;
            }
            removed = self.by_key.pop_lru().map(|(_, entry)| entry);
        }
    }
}
