//! The streams that runs go to, the transient memory of each, and the runs in flight.
//!
//! Runs in one lane follow each other, and all use the same pooled buffers, as on wgpu. That would keep
//! one run's transfers from overlapping another's kernels. So a run with large transfers takes a lane
//! that is idle, if there is room for one more set of buffers. It then waits only for the runs that
//! it shares a written persistent buffer with.

use std::collections::VecDeque;
use std::sync::Arc;

use gpureel_cuda::driver::{Blas, Context, DeviceMemory, Stream};

use super::completion::{Completion, Held};
use super::{transfers, waiting};
use crate::backend::pool::Pool;
use crate::inputs::Supplied;
use crate::plan::Plan;
use crate::plan::graph::Resource;
use crate::{Result, Statistics};

/// One can upload while one computes and one downloads.
const LANE_COUNT: usize = 3;

/// A pooled buffer belongs to a lane.
type Demand = crate::backend::demand::Demand<usize>;

fn demand(plan: &Plan, lane: usize, available_bytes: u64) -> Demand {
    Demand::of(plan, u64::MAX, available_bytes, |_| lane)
}

/// The device memory of one run.
pub(super) struct Addresses {
    /// Where each resource starts.
    pub(super) of_resource: Vec<u64>,
    /// For cuBLAS, if the run has products.
    pub(super) workspace: u64,
    /// Equal for two runs of a plan only if all their memory is the same.
    pub(super) ids: Vec<u64>,
}

/// A persistent buffer that a run uses, and whether it writes it.
pub(super) type Shared = (Arc<DeviceMemory>, bool);

pub(super) fn persistent(supplied: Supplied<'_>) -> Option<&Arc<DeviceMemory>> {
    let Supplied::Persistent(allocation) = supplied else { return None };
    allocation.memory.downcast_ref()
}

struct Flight {
    completion: Arc<Completion>,
    lane: usize,
    /// The id of each persistent buffer, and whether the run writes it.
    shared: Vec<(u64, bool)>,
}

struct Lane {
    stream: Stream,
    workspace: Option<DeviceMemory>,
}

pub(super) struct Lanes {
    context: &'static Context,
    lanes: Vec<Lane>,
    blas: Blas,
    pool: Pool<usize, DeviceMemory>,
    /// In the order of their submits.
    flights: VecDeque<Flight>,
    runs: u64,
    pub(super) buffers_created: u64,
}

impl Lanes {
    pub(super) fn new(context: &'static Context, allows_tf32: bool) -> Result<Self> {
        let lane = |_| Ok(Lane { stream: Stream::new(context)?, workspace: None });
        Ok(Self {
            context,
            lanes: (0..LANE_COUNT).map(lane).collect::<Result<_>>()?,
            blas: Blas::new(context, allows_tf32),
            pool: Pool::default(),
            flights: VecDeque::new(),
            runs: 0,
            buffers_created: 0,
        })
    }

    /// Forgets the runs that have ended. Those of a lane end in order.
    pub(super) fn retire(&mut self) {
        let mut is_busy = [false; LANE_COUNT];
        self.flights.retain(|flight| {
            is_busy[flight.lane] = is_busy[flight.lane] || !flight.completion.check();
            is_busy[flight.lane]
        });
    }

    pub(super) fn unfinished(&self) -> Vec<Arc<Completion>> {
        self.flights.iter().map(|flight| flight.completion.clone()).collect()
    }

    /// The oldest run, if `plan` should wait for one to end.
    pub(super) fn in_the_way(
        &mut self,
        plan: &Plan,
        max_runs: usize,
        available_bytes: u64,
    ) -> Option<Arc<Completion>> {
        self.retire();
        let oldest = &self.flights.front()?.completion;
        let must_evict = || {
            let lane = self.choose(plan, available_bytes);
            demand(plan, lane, available_bytes).must_evict(&self.pool, available_bytes)
        };
        let must_wait =
            self.flights.len() >= max_runs || (available_bytes < u64::MAX && must_evict());
        must_wait.then(|| oldest.clone())
    }

    /// Of the lanes that have room for `plan`, the one that will be idle first.
    pub(super) fn choose(&self, plan: &Plan, available_bytes: u64) -> usize {
        if self.flights.is_empty() || !transfers::has_large(&plan.work) {
            return 0;
        }
        let has_room = |&lane: &usize| {
            if lane == 0 {
                return true;
            }
            let missing_bytes = demand(plan, lane, available_bytes).missing_bytes(&self.pool);
            // Overlap is not worth the last of the card's memory.
            let is_spare = || self.context.free_bytes().is_ok_and(|free| missing_bytes <= free / 2);
            missing_bytes == 0
                || (self.pool.held_bytes().saturating_add(missing_bytes) <= available_bytes
                    && is_spare())
        };
        let mut lanes: [usize; LANE_COUNT] = std::array::from_fn(|lane| lane);
        lanes.sort_by_key(|&lane| self.flights.iter().rposition(|flight| flight.lane == lane));
        lanes.into_iter().find(has_room).unwrap_or(0)
    }

    /// Begins a run, and finds the memory of its slots. External resources are left at zero.
    pub(super) fn provide(
        &mut self,
        plan: &Plan,
        lane: usize,
        available_bytes: u64,
    ) -> Result<Addresses> {
        let demand = demand(plan, lane, available_bytes);
        demand.begin_one_of(lane as u64 + 1, &mut self.pool);
        let evicted = self.pool.tidy(demand.missing_bytes(&self.pool), available_bytes);
        self.free(evicted);
        demand.create_missing(&mut self.pool, |class| {
            DeviceMemory::new(self.context, class.size_bytes).inspect(|_| self.buffers_created += 1)
        })?;
        let (starts, mut ids): (Vec<u64>, Vec<u64>) =
            demand.each(&self.pool).map(|memory| (memory.address(), memory.id())).unzip();
        let start_of = |&slot: &u32| starts.get(slot as usize).copied().unwrap_or(0);
        let of_resource = plan.schedule.slots.of_resource.iter().map(start_of).collect();

        let mut workspace = 0;
        if !plan.work.native_operations.is_empty() {
            let memory = match &mut self.lanes[lane].workspace {
                Some(memory) => memory,
                none => none.insert(DeviceMemory::new(self.context, Blas::WORKSPACE_BYTES)?),
            };
            workspace = memory.address();
            ids.push(memory.id());
        }
        // A graph runs beside itself only as two instances.
        ids.push(lane as u64);
        Ok(Addresses { of_resource, workspace, ids })
    }

    /// Makes `lane` wait for the runs of other lanes that one over `shared` must follow.
    pub(super) fn order(&self, lane: usize, shared: &[Shared]) -> Result<()> {
        let conflicts = |flight: &&Flight| {
            flight.shared.iter().any(|&(id, wrote)| {
                shared.iter().any(|(memory, writes)| memory.id() == id && (wrote || *writes))
            })
        };
        let mut earlier =
            self.flights.iter().filter(|flight| flight.lane != lane).filter(conflicts);
        earlier.try_for_each(|flight| self.lanes[lane].stream.wait_for(&flight.completion.event))
    }

    pub(super) fn stream_and_blas(&mut self, lane: usize) -> (&Stream, &mut Blas) {
        (&self.lanes[lane].stream, &mut self.blas)
    }

    /// Marks the end of a run, which keeps `held` and `shared` alive until then.
    pub(super) fn end_run(
        &mut self,
        lane: usize,
        shared: Vec<Shared>,
        mut held: Vec<Held>,
    ) -> Result<Arc<Completion>> {
        let stream = &self.lanes[lane].stream;
        // With no mark, nothing could tell when the memory is free. A stream that fails has stopped.
        let event = stream.mark().inspect_err(|_| drop(stream.finish()))?;
        let ids = shared.iter().map(|(memory, writes)| (memory.id(), *writes)).collect();
        held.extend(shared.into_iter().map(|(memory, _)| memory as Held));
        let completion = Completion::new(event, held);
        self.flights.push_back(Flight { completion: completion.clone(), lane, shared: ids });
        self.runs += 1;
        Ok(completion)
    }

    /// Frees buffers once the runs that may be using them have ended.
    fn free(&mut self, buffers: Vec<DeviceMemory>) {
        if !buffers.is_empty() {
            self.retire();
            let buffers: Held = Arc::new(buffers);
            self.flights.iter().for_each(|flight| flight.completion.hold(&buffers));
        }
    }

    pub(super) fn shrink(&mut self, keep_bytes: u64) {
        let evicted = self.pool.shrink(keep_bytes);
        self.free(evicted);
    }

    pub(super) fn clear(&mut self) {
        self.retire();
        let mut buffers = std::mem::take(&mut self.pool).remove(|_| true);
        buffers.extend(self.lanes.iter_mut().filter_map(|lane| lane.workspace.take()));
        self.free(buffers);
    }

    pub(super) fn report(&mut self, statistics: &mut Statistics) {
        self.retire();
        (statistics.runs, statistics.submits) = (self.runs, self.runs);
        statistics.runs_in_flight = self.flights.len() as u64;
        statistics.transient_bytes = self.pool.held_bytes();
        statistics.buffers_created += self.buffers_created;
    }
}

impl Addresses {
    /// Fills in the resources that a run's ports supply.
    pub(super) fn add_external(&mut self, plan: &Plan, supplied: &[Supplied<'_>]) {
        for (resource, address) in plan.work.graph.resources.iter().zip(&mut self.of_resource) {
            if let Resource::External(port) = *resource
                && let Some(memory) = persistent(supplied[port as usize])
            {
                *address = memory.address();
                self.ids.push(memory.id());
            }
        }
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        for flight in &self.flights {
            waiting::poll(&flight.completion, None);
        }
    }
}
