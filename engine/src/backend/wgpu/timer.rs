//! Timestamp queries around each step and each draw of a timed run.
//!
//! Span `n` is the queries `2n` and `2n + 1`, counted through as many query sets as it takes. The
//! steps come first, and then the draws. The results travel as one more download of the run.

use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wgpu::{BufferUsages, CommandEncoder, Features, QuerySet};

use super::device::Gpu;
use super::staging::{Piece, Staging};
use crate::backend::Stamps;
use crate::backend::injection::Point;
use crate::plan::Plan;
use crate::{ErrorKind, Result};

const INSIDE: Features =
    Features::TIMESTAMP_QUERY_INSIDE_ENCODERS.union(Features::TIMESTAMP_QUERY_INSIDE_PASSES);
pub(super) const FEATURES: Features = Features::TIMESTAMP_QUERY.union(INSIDE);

const SET_LEN: u32 = wgpu::QUERY_SET_MAX_QUERIES;
const QUERY_BYTES: u64 = wgpu::QUERY_SIZE as u64;

/// Enough for every frame that a renderer has in flight.
const MAX_IDLE_SETS: usize = 16;

/// Where a run's timestamps go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stamping {
    Off,
    /// Anywhere, so the passes stay as they are.
    Anywhere,
    /// Only where a pass begins or ends. Each dispatch gets a pass of its own, and a transfer or
    /// callback an empty one on either side.
    AtPasses,
}

impl Stamping {
    pub(super) fn of(gpu: &Gpu, is_timed: bool) -> Result<Self> {
        if !is_timed {
            return Ok(Self::Off);
        }
        let features = gpu.device.features();
        if !features.contains(Features::TIMESTAMP_QUERY) {
            let action = "time a run on a device that lacks the feature TIMESTAMP_QUERY".to_owned();
            return Err(ErrorKind::Unsupported { backend: "wgpu", action }.into());
        }
        Ok(if features.contains(INSIDE) { Self::Anywhere } else { Self::AtPasses })
    }
}

/// A query set, and the buffer that it resolves to, since one that the host maps cannot be that.
struct Set {
    queries: QuerySet,
    resolved: wgpu::Buffer,
}

#[derive(Default)]
pub(super) struct TimerPool(Mutex<Vec<Set>>);

/// The query sets of one run. They return to the pool when it is dropped.
pub(super) struct Timer {
    pub(super) stamping: Stamping,
    sets: Vec<Set>,
    step_count: u32,
    query_count: u32,
    pool: Weak<TimerPool>,
}

impl TimerPool {
    pub(super) fn lease(
        self: &Arc<Self>,
        gpu: &Gpu,
        plan: &Plan,
        stamping: Stamping,
    ) -> Result<Timer> {
        let step_count = plan.schedule.steps.len() as u32;
        let draw_count = if stamping == Stamping::Anywhere { plan.work.draws.len() } else { 0 };
        let query_count = 2 * (step_count + draw_count as u32);
        let reused = || self.0.lock().pop();
        let sets = (0..query_count.div_ceil(SET_LEN))
            .map(|_| reused().map_or_else(|| Set::create(gpu), Ok))
            .collect::<Result<_>>()?;
        Ok(Timer { stamping, sets, step_count, query_count, pool: Arc::downgrade(self) })
    }

    pub(super) fn trim(&self) {
        self.0.lock().clear();
    }
}

impl Set {
    fn create(gpu: &Gpu) -> Result<Self> {
        let (label, ty) = ("gpureel timestamps", wgpu::QueryType::Timestamp);
        let descriptor = wgpu::QuerySetDescriptor { label: Some(label), ty, count: SET_LEN };
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        Ok(Self {
            queries: gpu.create(Point::Marker, || gpu.device.create_query_set(&descriptor))?,
            resolved: gpu.create_buffer(label, u64::from(SET_LEN) * QUERY_BYTES, usage)?,
        })
    }
}

impl Timer {
    pub(super) fn size_bytes(&self) -> u64 {
        u64::from(self.query_count) * QUERY_BYTES
    }

    /// The set of a step's queries, and the indices in it of its start and its end.
    pub(super) fn step(&self, position: u32) -> (&QuerySet, u32, u32) {
        let (set, start) = (2 * position / SET_LEN, 2 * position % SET_LEN);
        (&self.sets[set as usize].queries, start, start + 1)
    }

    /// The same for a draw.
    pub(super) fn draw(&self, index: u32) -> (&QuerySet, u32, u32) {
        self.step(self.step_count + index)
    }

    /// Copies the results to `piece`, once every query is written.
    pub(super) fn resolve(&self, encoder: &mut CommandEncoder, downloads: &Staging, piece: Piece) {
        for (first, set) in (0..).step_by(SET_LEN as usize).zip(&self.sets) {
            let len = SET_LEN.min(self.query_count - first);
            encoder.resolve_query_set(&set.queries, 0..len, &set.resolved, 0);
            encoder.copy_buffer_to_buffer(
                &set.resolved,
                0,
                downloads.buffer(piece),
                piece.offset_bytes + u64::from(first) * QUERY_BYTES,
                u64::from(len) * QUERY_BYTES,
            );
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            let mut idle = pool.0.lock();
            let room = MAX_IDLE_SETS.saturating_sub(idle.len());
            idle.extend(self.sets.drain(..).take(room));
        }
    }
}

/// Reads the results of a run of `plan`, whose ticks are `period_ns` long.
///
/// The stamp of a start can be early, while earlier work still runs, or late: on a busy machine
/// lavapipe's can follow the dispatch. So each span starts where the one before it ended, and no time
/// is lost between them. A device may also leave a stamp at zero.
pub(super) fn read(plan: &Plan, results: &[u8], period_ns: f32) -> Stamps {
    let ticks: Vec<u64> = bytemuck::pod_collect_to_vec(results);
    let origin = ticks.iter().copied().find(|&tick| tick != 0).unwrap_or(0);
    let nanoseconds =
        |tick: u64| (tick.saturating_sub(origin) as f64 * f64::from(period_ns)) as u64;
    let ends: Vec<_> = ticks.chunks_exact(2).map(|pair| nanoseconds(pair[1])).collect();
    let (step_ends, draw_ends) = ends.split_at(plan.schedule.steps.len());
    let steps: Vec<_> = end_to_end(step_ends, 0..u64::MAX).collect();
    let mut draws = vec![0..0; draw_ends.len()];
    for (&step, span) in plan.schedule.steps.iter().zip(&steps) {
        let own = plan.draws_of(step);
        let spans = end_to_end(draw_ends.get(own.clone()).unwrap_or_default(), span.clone());
        own.zip(spans).for_each(|(draw, span)| draws[draw] = span);
    }
    Stamps { steps, draws }
}

fn end_to_end(ends: &[u64], within: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    ends.iter().scan(within.start, move |now, &end| {
        let start = *now;
        *now = end.clamp(start, within.end);
        Some(start..*now)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_runs_forwards_past_missing_and_late_stamps() {
        let spans: Vec<_> = end_to_end(&[20, 30, 0, 99], 10..50).collect();
        assert_eq!(spans, [10..20, 20..30, 30..30, 30..50]);
    }
}
