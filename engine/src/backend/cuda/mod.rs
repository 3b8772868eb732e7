//! Runs plans on NVIDIA's cards through CUDA, with `gpureel-cuda`.
//!
//! [`submit`] stages a run's data and gives it a *lane*: a stream with transient memory of its own.
//! [`commands`] turns each step into one command for the driver. A portable run adds them to its
//! stream one by one, and a baked one launches the graphs of [`bake`].

mod adapter;
mod bake;
mod commands;
mod completion;
mod dependencies;
mod injection;
mod lanes;
mod pipelines;
mod run;
mod staging;
mod submit;
mod transfers;
mod waiting;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gpureel_cuda::driver::{Card, Context, Stream};
use gpureel_recording::{ImageLayout, Kernel};
use parking_lot::Mutex;

use super::injection::Injector;
use super::{Backend, Baked, Memory, Request, Run, recovery};
use crate::plan::{Capabilities, Plan};
use crate::staging::Lent;
use crate::{DeviceInfo, Result, Statistics};
pub(crate) use adapter::{cards, describe, missing_compiler};
use bake::{Bake, BakeCounts};
use lanes::Lanes;
use pipelines::Pipelines;
use run::CudaRun;
use staging::{Direction, StagingPool};
use waiting::Waiter;

pub(crate) struct Options<'a> {
    pub(crate) max_runs_in_flight: usize,
    pub(crate) deadline: Option<Duration>,
    pub(crate) cache_folder: Option<&'a Path>,
    pub(crate) uses_cublas: bool,
    pub(crate) allows_tf32: bool,
}

/// No lock here is held while a shader is compiled, data is copied or a run is waited for.
pub(crate) struct CudaBackend {
    info: DeviceInfo,
    capabilities: Capabilities,
    context: &'static Context,
    max_runs_in_flight: usize,
    #[cfg(all(feature = "files", not(target_family = "wasm")))]
    allows_tf32: bool,
    /// First, because dropping it waits for the runs that use the rest.
    lanes: Mutex<Lanes>,
    pipelines: Pipelines,
    staging: Arc<StagingPool>,
    waiter: Arc<Waiter>,
    bakes: Arc<BakeCounts>,
    /// Zeroes new persistent buffers, without waiting behind any run.
    zeroing: Stream,
    injector: Injector,
}

impl CudaBackend {
    pub(crate) fn new(card: &'static Card, options: &Options<'_>) -> Result<Self> {
        let context = card.context()?;
        tracing::info!(device = card.name, "opened a device");
        let injector = Injector::default();
        Ok(Self {
            info: describe(card),
            capabilities: adapter::capabilities(card, options.uses_cublas),
            context,
            max_runs_in_flight: options.max_runs_in_flight,
            #[cfg(all(feature = "files", not(target_family = "wasm")))]
            allows_tf32: options.allows_tf32,
            pipelines: Pipelines::new(context, options.cache_folder, injector.clone())?,
            lanes: Mutex::new(Lanes::new(context, options.allows_tf32)?),
            staging: Arc::new(StagingPool::new(context)),
            waiter: Arc::new(Waiter::new(options.deadline)),
            bakes: Arc::default(),
            zeroing: Stream::new(context)?,
            injector,
        })
    }

    fn with_retry<T>(&self, mut allocate: impl FnMut() -> Result<T>) -> Result<T> {
        let free = || {
            // Memory is not freed while a run uses it.
            let unfinished = self.lanes.lock().unfinished();
            unfinished.iter().try_for_each(|run| self.waiter.wait(run, None))?;
            self.trim();
            Ok(())
        };
        recovery::with_retry(|| injection::under(&self.injector, &mut allocate), free)
    }
}

impl Backend for CudaBackend {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    #[cfg(all(feature = "files", not(target_family = "wasm")))]
    fn allows_tf32(&self) -> bool {
        self.allows_tf32
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn injector(&self) -> &Injector {
        &self.injector
    }

    fn prepare(&self, plan: &Plan, available_bytes: u64) -> Result<()> {
        self.context.check_alive()?;
        self.pipelines.get(&plan.work)?;
        self.with_retry(|| self.lanes.lock().provide(plan, 0, available_bytes).map(drop))
    }

    fn obstacle_to_baking(&self, _: &Plan) -> Option<String> {
        None
    }

    fn bake(&self, plan: &Plan, _: u64) -> Result<Baked> {
        let functions = self.pipelines.get(&plan.work)?;
        let fixed = self.with_retry(|| transfers::stage_fixed(&self.staging, &plan.work))?;
        Ok(Box::new(Bake::new(plan, functions, fixed, self.bakes.clone())))
    }

    fn warm_up(&self, kernels: &[Kernel]) -> Result<()> {
        self.pipelines.warm_up(kernels)
    }

    fn run_in_the_way(&self, request: Request<'_>) -> Option<Arc<dyn Run>> {
        let Request { plan, available_bytes, .. } = request;
        let oldest =
            self.lanes.lock().in_the_way(plan, self.max_runs_in_flight, available_bytes)?;
        Some(Arc::new(CudaRun::without_results(oldest, self.waiter.clone())))
    }

    fn submit(&self, request: Request<'_>) -> Result<Arc<dyn Run>> {
        Ok(Arc::new(injection::under(&self.injector, || self.start_run(request))?))
    }

    fn allocate(&self, size_bytes: u64, available_bytes: u64) -> Result<Memory> {
        self.context.check_alive()?;
        self.lanes.lock().shrink(available_bytes);
        let memory = self.with_retry(|| self.zeroing.zeroed(size_bytes))?;
        self.lanes.lock().buffers_created += 1;
        Ok(Box::new(Arc::new(memory)))
    }

    fn allocate_image(&self, _: ImageLayout, _: u64) -> Result<Memory> {
        unreachable!("the planner refuses images here")
    }

    fn lend(&self, size_bytes: u64) -> Result<Option<Box<dyn Lent>>> {
        self.context.check_alive()?;
        // Runs that have ended unseen still hold blocks that this could reuse.
        self.lanes.lock().retire();
        self.staging.begin_run(size_bytes);
        Ok(Some(Box::new(self.with_retry(|| self.staging.lease(Direction::Upload, size_bytes))?)))
    }

    /// It cannot be freed before the runs that hold it are seen to have ended.
    fn forget(&self, _: &Memory) {
        self.lanes.lock().retire();
    }

    fn trim(&self) {
        self.lanes.lock().clear();
        self.staging.trim();
    }

    fn report(&self, statistics: &mut Statistics) {
        self.lanes.lock().report(statistics);
        self.staging.report(statistics);
        self.pipelines.report(statistics);
        self.bakes.report(statistics);
    }
}
