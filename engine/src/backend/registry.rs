//! The shader registry: what a backend made of each kernel, found by content and built on first use.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use lru::LruCache;
use parking_lot::Mutex;

use crate::{Result, Statistics, parallel};

const MAX_PIPELINES: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// Filled outside the registry's lock, so that only threads that need this kernel wait for it.
type Cell<T> = Arc<OnceLock<Result<Arc<T>>>>;

pub(super) struct Registry<K, T> {
    cells: Mutex<LruCache<K, Cell<T>, RandomState>>,
    created: AtomicU64,
}

impl<K: Eq + Hash + Send, T: Send + Sync> Registry<K, T> {
    pub(super) fn new() -> Self {
        Self::keeping(MAX_PIPELINES)
    }

    pub(super) fn keeping(count: NonZeroUsize) -> Self {
        Self {
            cells: Mutex::new(LruCache::with_hasher(count, RandomState::default())),
            created: AtomicU64::new(0),
        }
    }

    /// What `build` makes of each of `wanted`. Those that are missing are built in parallel, and not
    /// on a backend's own threads, which a long run may hold.
    pub(super) fn get<W: Copy + Sync>(
        &self,
        wanted: impl IntoIterator<Item = W>,
        key: impl Fn(W) -> K + Sync,
        build: impl Fn(W) -> Result<T> + Sync,
    ) -> Result<Vec<Arc<T>>> {
        let cells: Vec<(W, Cell<T>)> = {
            let mut cells = self.cells.lock();
            let with_cell = |item| (item, cells.get_or_insert(key(item), Cell::default).clone());
            wanted.into_iter().map(with_cell).collect()
        };
        let counted = |built| {
            self.created.fetch_add(1, Ordering::Relaxed);
            Arc::new(built)
        };
        let fill = |&(item, ref cell): &(W, Cell<T>)| {
            let built = cell.get_or_init(|| build(item).map(counted)).clone();
            // The cause may pass, so a later run tries again.
            built.inspect_err(|_| drop(self.cells.lock().pop(&key(item))))
        };
        let missing = cells.iter().filter(|(_, cell)| cell.get().is_none());
        parallel::for_each(missing.collect(), |cell| drop(fill(cell)));
        cells.iter().map(fill).collect()
    }

    pub(super) fn clear(&self) {
        self.cells.lock().clear();
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.pipelines_created = self.created.load(Ordering::Relaxed);
        statistics.cached_pipelines = self.cells.lock().len() as u64;
    }
}
