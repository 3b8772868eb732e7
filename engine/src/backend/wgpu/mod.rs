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
mod history;
mod identity;
mod images;
mod imports;
mod injection;
mod memory;
#[cfg(not(target_family = "wasm"))]
mod native;
mod object;
mod pipelines;
mod prepare;
mod resources;
mod run;
mod staging;
mod store;
mod submit;
mod timer;

use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use gpureel_recording::{ImageLayout, Kernel};
use parking_lot::{Mutex, RwLock};

use super::injection::Injector;
use super::{Backend, Baked, Later, Memory, Request, Run, Way};
use crate::inputs::Imported;
use crate::plan::work::{ImageClass, Port};
use crate::plan::{Capabilities, Plan};
use crate::{DeviceInfo, Result, Statistics};
use baked::Baker;
#[cfg(target_family = "wasm")]
use browser as platform;
use device::Gpu;
use disk_cache::DiskCache;
pub use encode::CallbackPass;
use history::History;
use images::Image;
#[cfg(not(target_family = "wasm"))]
use native as platform;
use object::Object;
use pipelines::{Pipelines, Wanted};
use platform::Waiter;
use resources::Resources;
use staging::StagingPool;
use store::{Store, User};
use timer::TimerPool;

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

    fn run_in_the_way(&self, request: Request<'_>) -> Option<Arc<dyn Run>> {
        let Request { plan, way, available_bytes, .. } = request;
        let (oldest, count) = self.retire().oldest()?;
        let must_evict = || {
            let user = match way {
                Way::Baked(baked) => self.next_user(baked, request),
                Way::Portable | Way::Timed => Some(User::Wgpu),
            };
            let Some(user) = user else { return false };
            let demand = self.demand(plan, user, available_bytes);
            self.resources.lock().store.must_evict(&demand, available_bytes)
        };
        (count >= self.max_runs_in_flight || (available_bytes < u64::MAX && must_evict()))
            .then_some(oldest)
    }

    fn submit(&self, request: Request<'_>) -> Result<Arc<dyn Run>> {
        Ok(match request.way {
            Way::Baked(baked) => self.start_baked_run(baked, request)?,
            Way::Portable | Way::Timed => self.start_run(request)?,
        })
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
        self.retire().report(statistics);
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
