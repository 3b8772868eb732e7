//! Runs plans through wgpu.

pub(crate) mod adapter;
#[cfg_attr(
    not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")),
    path = "unbaked.rs"
)]
mod baked;
mod bind_groups;
#[cfg(target_family = "wasm")]
mod browser;

mod claims;
mod completion;
mod convert;
mod device;
mod disk_cache;
mod draw_pipeline;
mod encode;
pub(crate) mod formats;
mod frame;
mod identity;
mod images;
mod imports;
mod injection;
#[cfg(not(target_family = "wasm"))]
mod native;
mod object;
mod pipelines;
mod resources;
mod run;
mod staging;
mod store;
mod submit;
mod timer;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_intrusive::channel::shared::oneshot_channel;
use gpureel_recording::{ImageLayout, Kernel};
use parking_lot::{Mutex, MutexGuard, RwLock};

use super::injection::Injector;
use super::{Backend, Baked, Later, Memory, Run};
use crate::inputs::{Imported, Supplied};
use crate::plan::work::ImageClass;
use crate::plan::work::Port;
use crate::plan::{Capabilities, Plan};
use crate::{DeviceInfo, ErrorKind, Result, Statistics};
use baked::Baker;
#[cfg(target_family = "wasm")]
use browser as platform;
use claims::{Claim, Claims, Delivery};
use device::Gpu;
use disk_cache::DiskCache;
pub use encode::CallbackPass;
use encode::Passes;
use images::Image;
#[cfg(not(target_family = "wasm"))]
use native as platform;
use object::Object;
use pipelines::{Pipeline, Pipelines, Wanted};
use platform::Waiter;
use resources::Resources;
use run::WgpuRun;
use staging::{Staging, StagingPool};
use store::{Demand, Kind, Store, User};
use timer::{Stamping, TimerPool};

/// Arbitrary, so that old bytes in reused staging memory do not pass for a run's serial number.
const FIRST_SERIAL: u64 = 0x6b1d_93e4_57c2_a80f;

/// No lock here is held while waiting for the device or compiling a shader.
pub(crate) struct WgpuBackend {
    info: DeviceInfo,
    capabilities: Capabilities,
    max_runs_in_flight: usize,
    pipelines: Pipelines,
    baker: Baker,
    resources: Mutex<Resources>,
    history: Arc<Mutex<History>>,
    staging: Arc<StagingPool>,
    timers: Arc<TimerPool>,
    queue_turn: RwLock<()>,
    next_serial: AtomicU64,
    /// How many of the device's late refusals the caches have been emptied for.
    refusals_heeded: AtomicU64,
    /// See [`frame`].
    tripwire: OnceLock<wgpu::Buffer>,
    waiter: Arc<Waiter>,
    gpu: Gpu,
}

#[derive(Default)]
struct History {
    in_flight: VecDeque<InFlight>,
    runs: u64,
    submits: u64,
    passes: u64,
    render_passes: u64,
}

/// Keeps a run's staging out of the pool until the run ends, whether or not anyone wants its results.
struct InFlight {
    run: Arc<WgpuRun>,
    _uploads: Staging,
}

impl History {
    fn count_passes(&mut self, passes: Passes) {
        self.passes += passes.compute;
        self.render_passes += passes.render;
    }

    fn add(&mut self, run: InFlight, submits: u64) {
        self.runs += 1;
        self.submits += submits;
        self.in_flight.push_back(run);
    }
}

impl WgpuBackend {
    pub(crate) fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        max_runs_in_flight: usize,
        deadline: Option<Duration>,
        cache_folder: Option<&Path>,
    ) -> Self {
        let gpu = Gpu::new(device, queue);
        Self {
            info: adapter::describe_device(&gpu.device),
            capabilities: adapter::capabilities(&gpu.device),
            max_runs_in_flight,
            pipelines: Pipelines::new(
                cache_folder.and_then(|folder| DiskCache::open(&gpu, folder)),
            ),
            baker: Baker::new(&gpu),
            resources: Mutex::default(),
            history: Arc::default(),
            staging: Arc::new(StagingPool::new(gpu.injector.clone())),
            timers: Arc::default(),
            queue_turn: RwLock::default(),
            next_serial: AtomicU64::new(FIRST_SERIAL),
            refusals_heeded: AtomicU64::new(0),
            tripwire: OnceLock::new(),
            waiter: Arc::new(Waiter::new(deadline)),
            gpu,
        }
    }

    pub(crate) fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    pub(crate) fn queue(&self) -> &wgpu::Queue {
        &self.gpu.queue
    }

    /// Begins the calls that one verdict will cover. A browser does not say which object it refused,
    /// so after a refusal nothing that is kept can be trusted.
    fn begin_calls(&self) {
        self.gpu.on_verdict(drop);
        let refusals = self.gpu.late_refusals();
        if self.refusals_heeded.swap(refusals, Ordering::Relaxed) != refusals {
            self.pipelines.clear();
            self.trim();
        }
    }

    fn build_ahead(&self, plan: &Plan, available_bytes: u64) -> Result<()> {
        self.begin_calls();
        self.gpu.guarded(|| Ok(()))?;
        self.pipelines_for(plan)?;
        let demand = self.demand(plan, User::Wgpu, available_bytes);
        let (mut resources, _) =
            self.with_retry(|| self.provide(&demand, available_bytes, Delivery::Whole))?;
        resources.change_store(|store, dropped| {
            plan.work
                .samplers
                .iter()
                .try_for_each(|parts| store.sampler(&self.gpu, parts, dropped).map(drop))
        })
    }

    async fn verdict(&self) -> Result<()> {
        let (sender, receiver) = oneshot_channel();
        self.gpu.on_verdict(move |verdict| drop(sender.send(verdict)));
        receiver.receive().await.unwrap_or_else(|| Err(self.gpu.failure("it gave no answer")))
    }

    fn pipelines_for(&self, plan: &Plan) -> Result<Vec<Arc<Pipeline>>> {
        let zero = plan.schedule.zeroes_in_pass.then(gpureel_shaders::bytes::zero).transpose()?;
        let kernels = plan.work.kernels.iter().map(Wanted::Compute);
        let draws = plan.work.draw_pipelines.iter().map(Wanted::Draw);
        self.pipelines.get(&self.gpu, kernels.chain(draws).chain(zero.map(Wanted::Compute)))
    }

    fn demand(&self, plan: &Plan, user: User, available_bytes: u64) -> Demand {
        let kind_of = |needs: &_| Kind::of(needs, plan, &self.gpu, user);
        Demand::of(plan, self.capabilities.max_buffer_size, available_bytes, kind_of)
    }

    /// Makes room under the budget for something persistent, and then makes that.
    fn create_persistent(
        &self,
        available_bytes: u64,
        create: impl Fn() -> Result<Arc<Object>>,
    ) -> Result<Memory> {
        self.resources.lock().change_store(|store, dropped| store.shrink(available_bytes, dropped));
        Ok(Box::new(self.with_retry(create)?))
    }

    /// The resources, holding all the transient memory that a run needs.
    fn provide(
        &self,
        demand: &Demand,
        available_bytes: u64,
        delivery: Delivery,
    ) -> Result<(MutexGuard<'_, Resources>, Claim)> {
        let mut resources = self.resources.lock();
        if resources.claims.excludes(delivery) {
            resources.change_store(|store, dropped| store.shrink(0, dropped));
            resources.claims = Claims::default();
        }
        resources.change_store(|store, dropped| store.make_room(demand, available_bytes, dropped));
        resources.store.create_missing(&self.gpu, demand)?;
        let claim = resources.claims.claim(delivery);
        Ok((resources, claim))
    }

    /// If `allocate` runs out of memory, frees what is only kept for reuse and tries once more. If
    /// that fails too, frees what the attempts left.
    fn with_retry<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        let attempt = || {
            allocate().inspect_err(|error| {
                if matches!(error.kind(), ErrorKind::OutOfMemory { .. }) {
                    tracing::warn!(%error, "freeing pooled memory");
                    self.trim();
                    self.gpu.release_dropped();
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
        if self.staging.is_remapping() || self.history.lock().in_flight.iter().any(is_pending) {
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

    fn injector(&self) -> &Injector {
        &self.gpu.injector
    }

    fn prepare(&self, plan: &Plan, available_bytes: u64) -> Result<()> {
        self.build_ahead(plan, available_bytes)?;
        self.gpu.on_verdict(drop);
        Ok(())
    }

    fn prepare_async<'a>(&'a self, plan: &'a Plan, available_bytes: u64) -> Later<'a, Result<()>> {
        Box::pin(async move {
            let refusals = self.gpu.late_refusals();
            self.build_ahead(plan, available_bytes)?;
            self.verdict().await?;
            // It may have found, among what is kept, an object whose refusal was still on its way.
            if self.gpu.late_refusals() != refusals {
                self.build_ahead(plan, available_bytes)?;
                self.verdict().await?;
            }
            Ok(())
        })
    }

    fn obstacle_to_baking(&self, plan: &Plan) -> Option<String> {
        self.baker.obstacle(plan)
    }

    fn bake(&self, plan: &Plan, available_bytes: u64) -> Result<Baked> {
        self.bake_plan(plan, available_bytes)
    }

    fn warm_up(&self, kernels: &[Kernel]) -> Result<()> {
        self.begin_calls();
        self.gpu.guarded(|| Ok(()))?;
        self.pipelines.get(&self.gpu, kernels.iter().map(Wanted::Compute))?;
        self.gpu.on_verdict(drop);
        Ok(())
    }

    fn save_pipeline_cache(&self) {
        self.pipelines.save();
    }

    fn run_in_the_way(
        &self,
        plan: &Plan,
        baked: Option<&Baked>,
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Option<Arc<dyn Run>> {
        let (oldest, count) = {
            let history = self.retire();
            (history.in_flight.front()?.run.clone(), history.in_flight.len())
        };
        let must_evict = || {
            let user = baked.map_or(Some(User::Wgpu), |baked| {
                self.next_user(plan, baked, supplied, available_bytes)
            });
            let Some(user) = user else { return false };
            let demand = self.demand(plan, user, available_bytes);
            self.resources.lock().store.must_evict(&demand, available_bytes)
        };
        (count >= self.max_runs_in_flight || (available_bytes < u64::MAX && must_evict()))
            .then_some(oldest)
    }

    fn submit(
        &self,
        plan: &Plan,
        baked: Option<&Baked>,
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Result<Arc<dyn Run>> {
        Ok(match baked {
            Some(baked) => self.start_baked_run(plan, baked, supplied, available_bytes)?,
            None => self.start_run(plan, supplied, available_bytes)?,
        })
    }

    fn submit_timed(
        &self,
        plan: &Plan,
        supplied: &[Supplied<'_>],
        available_bytes: u64,
    ) -> Result<Arc<dyn Run>> {
        let stamping = Stamping::of(&self.gpu, true)?;
        Ok(self.start_stamped_run(plan, supplied, stamping, available_bytes)?)
    }

    fn check_import(&self, imported: Imported<'_>, port: &Port) -> Result<()> {
        imports::check_usages(imported, port)
    }

    fn allocate(&self, size_bytes: u64, available_bytes: u64) -> Result<Memory> {
        self.create_persistent(available_bytes, || {
            Object::create_buffer(&self.gpu, "gpureel persistent", size_bytes, true)
        })
    }

    fn allocate_image(&self, layout: ImageLayout, available_bytes: u64) -> Result<Memory> {
        let usages = images::every_usage(&self.gpu.device, &layout);
        let class = ImageClass { layout, is_cast: true };
        self.create_persistent(available_bytes, || {
            Image::create(&self.gpu, "gpureel persistent", class, usages)
        })
    }

    fn forget(&self, memory: &Memory) {
        if let Some(object) = memory.downcast_ref::<Arc<Object>>() {
            self.resources.lock().forget(&[object.id]);
        }
    }

    fn trim(&self) {
        drop(self.retire());
        let mut resources = self.resources.lock();
        resources.forget_imports();
        resources.store = Store::default();
        drop(resources);
        self.staging.trim();
        self.timers.trim();
    }

    fn report(&self, statistics: &mut Statistics) {
        let history = self.retire();
        statistics.runs = history.runs;
        statistics.submits = history.submits;
        statistics.passes = history.passes;
        statistics.render_passes = history.render_passes;
        statistics.runs_in_flight = history.in_flight.len() as u64;
        drop(history);
        let resources = self.resources.lock();
        statistics.transient_bytes = resources.store.held_bytes();
        resources.bind_groups.report(statistics);
        drop(resources);
        statistics.staging_bytes = self.staging.held_bytes();
        self.gpu.report(statistics);
        self.pipelines.report(statistics);
        self.baker.report(statistics);
    }
}
