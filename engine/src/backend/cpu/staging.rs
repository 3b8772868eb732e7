//! Memory that carries a run's inputs to the thread that executes it, and its downloads back.
//!
//! Large blocks are pooled, since the first touch of new memory costs several times a copy. They come
//! in the size classes of transient buffers, so that a block can trade places with a buffer that it
//! would fill or empty. A large input is then copied once, and a large download not at all.

use std::sync::Arc;

use gpureel_cpu::Memory;
use parking_lot::Mutex;

use super::may_allocate;
use crate::backend::injection::{Injector, Point};
use crate::backend::pool::{Class, Pool, size_class};
use crate::{Result, Statistics};

/// Below this the allocator is the better pool.
const POOLED_BYTES: u64 = 64 << 10;

pub(super) struct StagingPool {
    state: Mutex<State>,
    injector: Injector,
}

#[derive(Default)]
struct State {
    free: Pool<(), Box<[u64]>>,
    leased_bytes: u64,
    created: u64,
}

/// Bytes that are one run's own. They start as anything.
pub(super) struct Block {
    words: Box<[u64]>,
    size_bytes: usize,
    /// Where it goes back to.
    pool: Option<Arc<StagingPool>>,
}

impl StagingPool {
    pub(super) fn new(injector: Injector) -> Self {
        Self { state: Mutex::default(), injector }
    }

    fn allocate(&self, size_bytes: u64) -> Result<Box<[u64]>> {
        may_allocate(&self.injector, Point::Staging, size_bytes)?;
        Ok(Memory::zeroed(size_bytes)?.into_words())
    }

    /// Begins a run that stages this much.
    pub(super) fn begin_run(&self, size_bytes: u64) {
        let free = &mut self.state.lock().free;
        free.begin_run(size_bytes);
        free.tidy(0, u64::MAX);
    }

    pub(super) fn lease(self: &Arc<Self>, size_bytes: u64) -> Result<Block> {
        let block = |words, pool| Block { words, size_bytes: size_bytes as usize, pool };
        if size_bytes < POOLED_BYTES {
            return Ok(block(self.allocate(size_bytes)?, None));
        }
        let class = Class { size_bytes: size_class(size_bytes, u64::MAX), kind: () };
        let mut state = self.state.lock();
        let words = match state.free.take(class) {
            Some(words) => words,
            None => self.allocate(class.size_bytes).inspect(|_| state.created += 1)?,
        };
        state.leased_bytes += class.size_bytes;
        Ok(block(words, Some(self.clone())))
    }

    pub(super) fn trim(&self) {
        self.state.lock().free = Pool::default();
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        let state = self.state.lock();
        statistics.staging_bytes = state.free.held_bytes() + state.leased_bytes;
        statistics.buffers_created += state.created;
    }
}

impl Block {
    pub(super) fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.size_bytes]
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.size_bytes]
    }

    /// Whether a trade would save enough to be worth looking into.
    pub(super) fn is_large(&self) -> bool {
        self.pool.is_some()
    }

    /// Swaps all its bytes for those of `memory`, and tells whether it could.
    pub(super) fn trade(&mut self, memory: &mut Memory) -> bool {
        memory.trade(&mut self.words)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some(pool) = &self.pool else { return };
        let class = Class { size_bytes: size_of_val(&*self.words) as u64, kind: () };
        let mut state = pool.state.lock();
        state.leased_bytes -= class.size_bytes;
        state.free.put(class, std::mem::take(&mut self.words));
    }
}
