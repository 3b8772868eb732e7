//! The runs that an engine has submitted, and those of them that are still in flight.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::MutexGuard;

use super::WgpuBackend;
use super::encode::Passes;
use super::run::WgpuRun;
use super::staging::Staging;
use crate::Statistics;

#[derive(Default)]
pub(super) struct History {
    in_flight: VecDeque<InFlight>,
    runs: u64,
    submits: u64,
    passes: u64,
    render_passes: u64,
}

/// Keeps a run's staging out of the pool until the run ends, whether or not anyone wants its results.
pub(super) struct InFlight {
    pub(super) run: Arc<WgpuRun>,
    pub(super) _uploads: Staging,
}

impl History {
    pub(super) fn count_passes(&mut self, passes: Passes) {
        self.passes += passes.compute;
        self.render_passes += passes.render;
    }

    pub(super) fn add(&mut self, run: InFlight, submits: u64) {
        self.runs += 1;
        self.submits += submits;
        self.in_flight.push_back(run);
    }

    /// The oldest unfinished run, and how many there are.
    pub(super) fn oldest(&self) -> Option<(Arc<WgpuRun>, usize)> {
        Some((self.in_flight.front()?.run.clone(), self.in_flight.len()))
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.runs = self.runs;
        statistics.submits = self.submits;
        statistics.passes = self.passes;
        statistics.render_passes = self.render_passes;
        statistics.runs_in_flight = self.in_flight.len() as u64;
    }
}

impl WgpuBackend {
    /// Forgets the runs that have ended, which returns their staging to the pool.
    pub(super) fn retire(&self) -> MutexGuard<'_, History> {
        let is_pending = |flight: &InFlight| !flight.run.completion.has_ended();
        if self.staging.is_remapping() || self.history.lock().in_flight.iter().any(is_pending) {
            self.gpu.poll();
        }
        let mut history = self.history.lock();
        // On a lost device no callback may come. Waiters find that out for themselves.
        history.in_flight.retain(|flight| is_pending(flight) && !self.gpu.is_lost());
        history
    }
}
