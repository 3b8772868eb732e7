//! Bounds what a program spends on bakes that fail, or that keep losing their memory.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const RUNS_PER_BAKE: u32 = 64;
const MAX_CREDIT: u32 = 64 * RUNS_PER_BAKE;

/// Runs earn credit, and bakes spend it.
pub(super) struct Ration(AtomicU32);

impl Default for Ration {
    fn default() -> Self {
        Self(AtomicU32::new(MAX_CREDIT))
    }
}

impl Ration {
    pub(super) fn count_run(&self) {
        _ = self
            .0
            .try_update(Relaxed, Relaxed, |credit| (credit < MAX_CREDIT).then_some(credit + 1));
    }

    pub(super) fn allows_bake(&self) -> bool {
        self.0.load(Relaxed) >= RUNS_PER_BAKE
    }

    pub(super) fn count_bake(&self) {
        _ = self
            .0
            .try_update(Relaxed, Relaxed, |credit| Some(credit.saturating_sub(RUNS_PER_BAKE)));
    }

    pub(super) fn exhaust(&self) {
        self.0.store(0, Relaxed);
    }
}
