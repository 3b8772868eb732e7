//! Choosing a device and the engine's settings.

use std::path::{Path, PathBuf};

use crate::backend::wgpu::{WgpuBackend, adapter};
use crate::plan::Settings;
use crate::{Engine, Result, blocking};

/// Something that can run recordings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub(crate) name: String,
    pub(crate) backend: &'static str,
    pub(crate) api: &'static str,
    pub(crate) kind: &'static str,
    pub(crate) driver: String,
}

impl DeviceInfo {
    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The gpureel backend that reaches it, such as `wgpu`.
    pub fn backend(&self) -> &str {
        self.backend
    }

    /// The graphics API that reaches it, such as `Vulkan`.
    pub fn api(&self) -> &str {
        self.api
    }

    /// What it is, such as `discrete GPU` or `CPU`.
    pub fn kind(&self) -> &str {
        self.kind
    }

    /// The driver's name and version.
    pub fn driver(&self) -> &str {
        &self.driver
    }
}

/// [`devices_async`], blocking. A browser does not have it.
#[cfg(not(target_family = "wasm"))]
pub fn devices() -> Vec<DeviceInfo> {
    pollster::block_on(devices_async())
}

/// The devices on this machine, best first. [`EngineBuilder::device`] takes an index into this list.
pub async fn devices_async() -> Vec<DeviceInfo> {
    adapter::ranked().await.iter().map(|adapter| adapter::describe(&adapter.get_info())).collect()
}

/// Settings for an [`Engine`], from [`Engine::builder`].
#[derive(Clone, Debug)]
#[must_use = "call `build` to get the engine"]
pub struct EngineBuilder {
    selector: Option<String>,
    settings: Settings,
    bakes: bool,
    max_runs_in_flight: usize,
    cache_folder: Option<PathBuf>,
}

impl EngineBuilder {
    pub(crate) fn new() -> Self {
        Self {
            selector: None,
            settings: Settings::default(),
            bakes: true,
            max_runs_in_flight: 8,
            cache_folder: None,
        }
    }

    /// Chooses the device by its index in [`devices_async`] or by part of its name, in any case.
    ///
    /// The default is the environment variable `GPUREEL_DEVICE` or, without it, the best device.
    pub fn device(mut self, selector: &str) -> Self {
        self.selector = Some(selector.to_owned());
        self
    }

    /// With `false`, commands run as written: none is culled or moved, and no memory is reused within
    /// a run. Results are the same either way.
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.settings.optimize = optimize;
        self
    }

    /// With `false`, [`Engine::compile`] bakes nothing, and every run takes the portable path. Results
    /// are the same either way.
    pub fn bake(mut self, bakes: bool) -> Self {
        self.bakes = bakes;
        self
    }

    /// Limits the device memory of transient and persistent buffers and images together. Staging and
    /// imports do not count.
    ///
    /// Plans give up width to fit, and the pool gives up what it kept. The default is no limit.
    pub fn memory_budget(mut self, size_bytes: u64) -> Self {
        self.settings.memory_budget_bytes = Some(size_bytes);
        self
    }

    /// How many runs may be unfinished before another waits for the oldest. The default is 8, and
    /// the least is 1. Threads that start runs at the same moment can each add one more.
    pub fn max_runs_in_flight(mut self, count: usize) -> Self {
        self.max_runs_in_flight = count.max(1);
        self
    }

    /// Keeps the driver's compiled pipelines in `folder` for later processes, if the device has
    /// `PIPELINE_CACHE`. They are saved when the engine is dropped, and by
    /// [`Engine::save_pipeline_cache`].
    ///
    /// A file that is damaged, is from another driver or cannot be written is logged, and is never an
    /// error. A driver trusts a forged one, so other users must not be able to write to the folder.
    pub fn pipeline_cache(mut self, folder: impl AsRef<Path>) -> Self {
        self.cache_folder = Some(folder.as_ref().to_owned());
        self
    }

    /// Opens a device of the engine's own, with the adapter's limits and useful features.
    pub fn build(self) -> Result<Engine> {
        blocking::on(self.build_async(), "`Engine::builder().build_async()`")
    }

    /// [`build`](Self::build), without blocking.
    pub async fn build_async(self) -> Result<Engine> {
        let from_environment =
            || std::env::var("GPUREEL_DEVICE").ok().filter(|value| !value.is_empty());
        let selector = self.selector.clone().or_else(from_environment);
        let (device, queue) = adapter::open(selector.as_deref()).await?;
        Ok(self.build_with_device(device, queue))
    }

    /// Runs on the caller's device, within its features and limits.
    ///
    /// The engine leaves the device's error handler and lost callback alone. Do not destroy the
    /// device while another thread starts a run or reads a finished one: wgpu's `destroy` panics
    /// if mapped memory is in use.
    pub fn build_with_device(self, device: wgpu::Device, queue: wgpu::Queue) -> Engine {
        Engine::on(
            Box::new(WgpuBackend::new(
                device,
                queue,
                self.max_runs_in_flight,
                self.cache_folder.as_deref(),
            )),
            self.settings,
            self.bakes,
        )
    }
}
