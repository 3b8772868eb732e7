//! Runs plans on the host's own cores, with `gpureel-cpu`.
//!
//! It behaves as a device does: [`submit`] finds a run its memory and returns, [`queue`] executes
//! runs in order on other threads, and [`execute`] walks the steps of one.

mod adapter;
mod check;
mod completion;
mod execute;
mod object;
mod queue;
mod resolved;
mod run;
mod staging;
mod store;
mod submit;

use std::sync::Arc;
use std::time::Duration;

use gpureel_cpu::Executable;
use gpureel_recording::{ImageLayout, Kernel, ShaderId};
use parking_lot::Mutex;

use super::injection::{Injector, Point};
use super::registry::Registry;
use super::{Backend, Baked, Later, Memory, Run};
use crate::inputs::{Imported, Supplied};
use crate::plan::work::Port;
use crate::plan::{Capabilities, Plan};
use crate::{DeviceInfo, Error, ErrorKind, Result, Statistics};
pub(crate) use adapter::describe;
use execute::Mode;
use object::SharedObject;
use queue::Queue;
use staging::StagingPool;
use store::Store;

/// No lock here is held while a run executes or a shader is lowered.
pub(crate) struct CpuBackend {
    info: DeviceInfo,
    capabilities: Capabilities,
    max_runs_in_flight: usize,
    deadline: Option<Duration>,
    pipelines: Registry<ShaderId, Executable>,
    store: Mutex<Store>,
    staging: Arc<StagingPool>,
    queue: Queue,
    injector: Injector,
}

/// Fails as the allocation would, if a test says so.
fn may_allocate(injector: &Injector, point: Point, size_bytes: u64) -> Result<()> {
    injector.at(point).map_or(Ok(()), |_| Err(gpureel_cpu::no_room(size_bytes)))
}

impl CpuBackend {
    pub(crate) fn new(
        max_runs_in_flight: usize,
        deadline: Option<Duration>,
        uses_gpu_kernels: bool,
    ) -> Result<Self> {
        let injector = Injector::default();
        Ok(Self {
            info: describe(),
            capabilities: adapter::capabilities(uses_gpu_kernels),
            max_runs_in_flight,
            deadline,
            pipelines: Registry::new(),
            store: Mutex::new(Store::new(injector.clone())),
            staging: Arc::new(StagingPool::new(injector.clone())),
            queue: Queue::new(injector.clone())?,
            injector,
        })
    }

    fn unsupported(&self, action: String) -> Error {
        ErrorKind::Unsupported { backend: self.capabilities.backend, action }.into()
    }

    fn executables(&self, kernels: &[Kernel]) -> Result<Vec<Arc<Executable>>> {
        self.pipelines.get(kernels, Kernel::id, |kernel| {
            tracing::debug!(shader = kernel.name(), "lowering a shader");
            may_allocate(&self.injector, Point::Pipeline, 0)?;
            Executable::new(kernel)
        })
    }

    /// The object of each of the plan's slots.
    fn provide(&self, plan: &Plan, available_bytes: u64) -> Result<Vec<SharedObject>> {
        self.with_retry(|| self.store.lock().provide(plan, available_bytes))
    }

    /// Makes room under the budget for something persistent, and then makes that.
    fn create_persistent(
        &self,
        size_bytes: u64,
        image: Option<ImageLayout>,
        available_bytes: u64,
    ) -> Result<Memory> {
        self.store.lock().shrink(available_bytes);
        Ok(Box::new(self.with_retry(|| self.store.lock().create(size_bytes, image))?))
    }

    /// If `allocate` runs out of memory, frees what is only kept for reuse and tries once more. If
    /// that fails too, frees what the attempts left.
    fn with_retry<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        let attempt = || {
            allocate().inspect_err(|error| {
                tracing::warn!(%error, "freeing pooled memory");
                self.trim();
            })
        };
        attempt().or_else(|_| attempt())
    }
}

impl Backend for CpuBackend {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn injector(&self) -> &Injector {
        &self.injector
    }

    fn prepare(&self, plan: &Plan, available_bytes: u64) -> Result<()> {
        self.executables(&plan.work.kernels)?;
        self.provide(plan, available_bytes).map(drop)
    }

    fn prepare_async<'a>(&'a self, plan: &'a Plan, available_bytes: u64) -> Later<'a, Result<()>> {
        Box::pin(async move { self.prepare(plan, available_bytes) })
    }

    fn obstacle_to_baking(&self, _: &Plan) -> Option<String> {
        Some("the CPU backend runs a plan as it is, with no commands to record".to_owned())
    }

    fn bake(&self, _: &Plan, _: u64) -> Result<Baked> {
        Err(self.unsupported("bake".to_owned()))
    }

    fn warm_up(&self, kernels: &[Kernel]) -> Result<()> {
        self.executables(kernels).map(drop)
    }

    fn save_pipeline_cache(&self) {}

    fn run_in_the_way(
        &self,
        plan: &Plan,
        _: Option<&Baked>,
        _: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Option<Arc<dyn Run>> {
        let must_evict =
            available_bytes < u64::MAX && self.store.lock().must_evict(plan, available_bytes);
        let oldest =
            self.queue.oldest_if(|count| must_evict || count >= self.max_runs_in_flight)?;
        Some(Arc::new(oldest))
    }

    fn submit(
        &self,
        plan: &Plan,
        _: Option<&Baked>,
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Result<Arc<dyn Run>> {
        let mode = Mode::Plain(self.executables(&plan.work.kernels)?);
        Ok(Arc::new(self.start_run(plan, mode, supplied, false, available_bytes)?))
    }

    fn submit_timed(
        &self,
        plan: &Plan,
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Result<Arc<dyn Run>> {
        let mode = Mode::Plain(self.executables(&plan.work.kernels)?);
        Ok(Arc::new(self.start_run(plan, mode, supplied, true, available_bytes)?))
    }

    fn check_import(&self, imported: Imported<'_>, port: &Port) -> Result<()> {
        Err(self.unsupported(imported.describe_use(port)))
    }

    fn allocate(&self, size_bytes: u64, available_bytes: u64) -> Result<Memory> {
        self.create_persistent(size_bytes, None, available_bytes)
    }

    fn allocate_image(&self, layout: ImageLayout, available_bytes: u64) -> Result<Memory> {
        self.create_persistent(layout.size_bytes(), Some(layout), available_bytes)
    }

    fn forget(&self, _: &Memory) {}

    fn trim(&self) {
        self.store.lock().clear();
        self.staging.trim();
    }

    fn report(&self, statistics: &mut Statistics) {
        self.queue.report(statistics);
        self.store.lock().report(statistics);
        self.staging.report(statistics);
        self.pipelines.report(statistics);
    }
}
