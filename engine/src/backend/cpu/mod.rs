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
use super::{Backend, Baked, Memory, Request, Run, Way, recovery};
use crate::plan::{Capabilities, Plan};
use crate::{DeviceInfo, Result, Statistics};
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
        Ok(Box::new(self.with_retry(|| self.store.lock().maker.create(size_bytes, image))?))
    }

    fn with_retry<T>(&self, allocate: impl FnMut() -> Result<T>) -> Result<T> {
        recovery::with_retry(allocate, || {
            self.trim();
            Ok(())
        })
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

    fn obstacle_to_baking(&self, _: &Plan) -> Option<String> {
        Some("the CPU backend runs a plan as it is, with no commands to record".to_owned())
    }

    fn bake(&self, _: &Plan, _: u64) -> Result<Baked> {
        unreachable!("every plan has an obstacle here")
    }

    fn warm_up(&self, kernels: &[Kernel]) -> Result<()> {
        self.executables(kernels).map(drop)
    }

    fn run_in_the_way(&self, request: Request<'_>) -> Option<Arc<dyn Run>> {
        let Request { plan, available_bytes, .. } = request;
        let must_evict =
            available_bytes < u64::MAX && self.store.lock().must_evict(plan, available_bytes);
        let oldest =
            self.queue.oldest_if(|count| must_evict || count >= self.max_runs_in_flight)?;
        Some(Arc::new(oldest))
    }

    fn submit(&self, request: Request<'_>) -> Result<Arc<dyn Run>> {
        let Request { plan, way, supplied, available_bytes } = request;
        let mode = Mode::Plain(self.executables(&plan.work.kernels)?);
        let is_timed = matches!(way, Way::Timed);
        Ok(Arc::new(self.start_run(plan, mode, supplied, is_timed, available_bytes)?))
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
