//! Runs plans through wgpu.

pub(crate) mod adapter;
mod bind_groups;
mod buffers;
mod completion;
mod device;
mod encode;
mod pipelines;
mod run;
mod staging;
mod submit;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::{Mutex, MutexGuard, RwLock};
use wgpu::BufferUsages;

use super::{Backend, Memory, Run};
use crate::inputs::Supplied;
use crate::plan::work::Port;
use crate::plan::{Capabilities, Plan};
use crate::{DeviceInfo, ErrorKind, Result, Statistics};
use bind_groups::BindGroups;
use buffers::{Buffers, Demand, Numbered};
use completion::Poller;
use device::Gpu;
use pipelines::{Pipeline, Pipelines};
use run::WgpuRun;
use staging::{Staging, StagingPool};

/// No lock here is held while waiting for the device or compiling a shader.
pub(crate) struct WgpuBackend {
    info: DeviceInfo,
    capabilities: Capabilities,
    max_runs_in_flight: usize,
    pipelines: Pipelines,
    resources: Mutex<Resources>,
    history: Mutex<History>,
    staging: Arc<StagingPool>,
    queue_turn: RwLock<()>,
    next_serial: AtomicU64,
    poller: Arc<Poller>,
    gpu: Gpu,
}

#[derive(Default)]
struct Resources {
    buffers: Buffers,
    bind_groups: BindGroups,
}

#[derive(Default)]
struct History {
    in_flight: VecDeque<InFlight>,
    runs: u64,
    submits: u64,
    passes: u64,
}

/// Keeps a run's staging out of the pool until the run ends, whether or not anyone wants its results.
struct InFlight {
    run: Arc<WgpuRun>,
    _uploads: Staging,
}

impl Resources {
    /// Lets `change` drop buffers, and then drops the bind groups that would keep them alive.
    fn drop_buffers(&mut self, change: impl FnOnce(&mut Buffers, &mut Vec<u64>)) {
        let mut dropped = Vec::new();
        change(&mut self.buffers, &mut dropped);
        self.bind_groups.forget(&dropped);
    }
}

impl WgpuBackend {
    pub(crate) fn new(device: wgpu::Device, queue: wgpu::Queue, max_runs_in_flight: usize) -> Self {
        Self {
            info: adapter::describe(&device.adapter_info()),
            capabilities: adapter::capabilities(&device),
            max_runs_in_flight,
            pipelines: Pipelines::default(),
            resources: Mutex::default(),
            history: Mutex::default(),
            staging: Arc::default(),
            queue_turn: RwLock::default(),
            // New staging memory reads as serial 0.
            next_serial: AtomicU64::new(1),
            poller: Arc::default(),
            gpu: Gpu::new(device, queue),
        }
    }

    pub(crate) fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    pub(crate) fn queue(&self) -> &wgpu::Queue {
        &self.gpu.queue
    }

    fn pipelines_for(&self, plan: &Plan) -> Result<Vec<Arc<Pipeline>>> {
        let zero = plan.schedule.zeroes_in_pass.then(gpureel_shaders::bytes::zero).transpose()?;
        self.pipelines.get(&self.gpu, plan.work.kernels.iter().chain(zero))
    }

    /// The resources, holding every buffer that a run needs.
    fn provide(
        &self,
        demand: &Demand,
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Result<MutexGuard<'_, Resources>> {
        let mut resources = self.resources.lock();
        resources.drop_buffers(|buffers, dropped| {
            buffers.make_room(demand, available_bytes, dropped);
            buffers.note_imports(supplied, dropped);
        });
        resources.buffers.create_missing(&self.gpu, demand)?;
        Ok(resources)
    }

    /// If `allocate` runs out of memory, frees what is only kept for reuse and tries once more. If
    /// that fails too, frees what the attempts left.
    fn with_retry<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        let attempt = || {
            allocate().inspect_err(|error| {
                if matches!(error.kind(), ErrorKind::OutOfMemory { .. }) {
                    tracing::warn!(%error, "freeing pooled memory");
                    self.trim();
                }
            })
        };
        attempt().or_else(|error| match error.kind() {
            ErrorKind::OutOfMemory { .. } => attempt(),
            _ => Err(error),
        })
    }

    /// Forgets the runs that have ended, which returns their staging to the pool.
    fn retire(&self) -> MutexGuard<'_, History> {
        let is_pending = |flight: &InFlight| !flight.run.completion.has_ended();
        if self.history.lock().in_flight.iter().any(is_pending) {
            self.gpu.poll();
        }
        let mut history = self.history.lock();
        // On a lost device no callback may come. Waiters find that out for themselves.
        history.in_flight.retain(|flight| is_pending(flight) && !self.gpu.is_lost());
        history
    }
}

impl Backend for WgpuBackend {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn prepare(&self, plan: &Plan, available_bytes: u64) -> Result<()> {
        self.gpu.guarded(|| Ok(()))?;
        self.pipelines_for(plan)?;
        let demand = Demand::of(plan, self.capabilities.max_buffer_size, available_bytes);
        self.with_retry(|| self.provide(&demand, &[], available_bytes)).map(drop)
    }

    fn run_in_the_way(&self, plan: &Plan, available_bytes: u64) -> Option<Arc<dyn Run>> {
        let (oldest, count) = {
            let history = self.retire();
            (history.in_flight.front()?.run.clone(), history.in_flight.len())
        };
        // Buffers evicted for the budget stay allocated until the runs that use them end.
        let must_evict = || {
            let demand = Demand::of(plan, self.capabilities.max_buffer_size, available_bytes);
            let buffers = &self.resources.lock().buffers;
            let missing_bytes = buffers.missing_bytes(&demand);
            missing_bytes > 0
                && buffers.held_bytes().saturating_add(missing_bytes) > available_bytes
        };
        (count >= self.max_runs_in_flight || (available_bytes < u64::MAX && must_evict()))
            .then_some(oldest)
    }

    fn submit(
        &self,
        plan: &Plan,
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Result<Arc<dyn Run>> {
        Ok(self.start_run(plan, supplied, available_bytes)?)
    }

    fn check_import(&self, buffer: &wgpu::Buffer, port: &Port) -> Result<()> {
        let needed = port
            .usages
            .iter()
            .fold(BufferUsages::empty(), |all, &usage| all | buffers::wgpu_usage(usage));
        let missing: Vec<&str> =
            (needed - buffer.usage()).iter_names().map(|(name, _)| name).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(ErrorKind::MissingUsage { port: port.name.clone(), missing: missing.join(" | ") }
            .into())
    }

    fn allocate(&self, size_bytes: u64, available_bytes: u64) -> Result<Memory> {
        self.resources
            .lock()
            .drop_buffers(|buffers, dropped| buffers.shrink(available_bytes, dropped));
        Ok(Box::new(
            self.with_retry(|| {
                Numbered::create(&self.gpu, "gpureel persistent", size_bytes, true)
            })?,
        ))
    }

    fn forget(&self, memory: &Memory) {
        if let Some(buffer) = memory.downcast_ref::<Numbered>() {
            self.resources.lock().bind_groups.forget(&[buffer.id]);
        }
    }

    fn trim(&self) {
        drop(self.retire());
        let mut resources = self.resources.lock();
        resources.bind_groups.clear();
        resources.buffers = Buffers::default();
        drop(resources);
        self.staging.trim();
    }

    fn report(&self, statistics: &mut Statistics) {
        let history = self.retire();
        statistics.runs = history.runs;
        statistics.submits = history.submits;
        statistics.passes = history.passes;
        statistics.runs_in_flight = history.in_flight.len() as u64;
        drop(history);
        let resources = self.resources.lock();
        statistics.transient_bytes = resources.buffers.held_bytes();
        resources.bind_groups.report(statistics);
        drop(resources);
        statistics.staging_bytes = self.staging.held_bytes();
        statistics.buffers_created = self.gpu.buffers_created();
        self.pipelines.report(statistics);
    }
}
