//! The engine: it plans recordings and hands them to its backend.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use crate::backend::wgpu::WgpuBackend;
use crate::backend::{Backend, Baked, Request, Way};
use crate::inputs::Supplied;
use crate::plan::{self, Budget, Capabilities, Plan, ScheduleCache, Settings};
use crate::{
    DeviceInfo, Downloads, DrawShader, EngineBuilder, ErrorKind, ImageDesc, Inputs, Persistent,
    PersistentImage, Program, Recording, Result, Shader, Staging, Statistics, blocking, capturing,
};

/// Plans and runs [`Recording`]s on one device.
///
/// Clones are cheap and share one device, pool and set of caches. Any thread may use them.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) schedules: ScheduleCache,
    pub(crate) settings: Settings,
    pub(crate) bakes: bool,
    pub(crate) persistent_bytes: AtomicU64,
}

impl Engine {
    /// An engine on the best device of this machine or, if it has no GPU, on the CPU backend. For
    /// choices, see [`builder`](Self::builder).
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// An engine on the caller's device, with default settings.
    pub fn with_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self::builder().build_with_device(device, queue)
    }

    /// Starts an engine with other settings, or one that opens its device without blocking.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::new()
    }

    pub(crate) fn on(backend: Box<dyn Backend>, settings: Settings, bakes: bool) -> Self {
        let schedules = ScheduleCache::new(settings.optimize);
        Self(Arc::new(Shared {
            backend,
            schedules,
            settings,
            bakes,
            persistent_bytes: AtomicU64::new(0),
        }))
    }

    /// What the engine runs on.
    pub fn device_info(&self) -> &DeviceInfo {
        self.0.backend.info()
    }

    /// The wgpu device, if the engine runs on one.
    pub fn device(&self) -> Option<&wgpu::Device> {
        self.wgpu().map(WgpuBackend::device)
    }

    /// The wgpu queue, if the engine runs on one.
    pub fn queue(&self) -> Option<&wgpu::Queue> {
        self.wgpu().map(WgpuBackend::queue)
    }

    pub(crate) fn wgpu(&self) -> Option<&WgpuBackend> {
        (&*self.0.backend as &dyn Any).downcast_ref()
    }

    /// Parses WGSL with one compute entry point, and checks that the device can run it.
    ///
    /// Its pipeline is built on first use. For an entry point, constants or SPIR-V, build the
    /// [`Shader`] yourself and pass it to [`register`](Self::register).
    pub fn add_shader(&self, name: &str, wgsl: &str) -> Result<Shader> {
        let shader = Shader::wgsl(name, wgsl).build()?;
        self.register(&shader)?;
        Ok(shader)
    }

    /// Checks now that the device has the features and limits that `shader` needs. Without this,
    /// the first recording that uses it finds out.
    pub fn register(&self, shader: &Shader) -> Result<()> {
        plan::check_kernel(shader.kernel(), self.0.backend.capabilities())
            .map_err(|kind| (*kind).into())
    }

    /// [`register`](Self::register), for a draw. What depends on its targets is checked with each draw.
    pub fn register_draw(&self, shader: &DrawShader) -> Result<()> {
        plan::check_draw_shader(shader, self.0.backend.capabilities())
            .map_err(|kind| (*kind).into())
    }

    /// Creates a buffer of `len` zeros that keeps its contents from run to run.
    ///
    /// A recording reaches it through an [`External`](crate::External) port.
    pub fn persistent<T: Pod>(&self, len: usize) -> Result<Persistent<T>> {
        Persistent::new(self, len)
    }

    /// Creates an image of zeros that keeps its texels from run to run. It allows every use that the
    /// device has for its format.
    ///
    /// A recording reaches it through an [`ExternalImage`](crate::ExternalImage) port.
    pub fn persistent_image(&self, desc: ImageDesc) -> Result<PersistentImage> {
        PersistentImage::new(self, desc)
    }

    /// Host memory for an input of `len` elements, which saves a run one copy of it on CUDA.
    ///
    /// ```
    /// use gpureel::{Engine, Inputs, Recording};
    ///
    /// let engine = Engine::new()?;
    /// let mut rec = Recording::new();
    /// let x = rec.input::<u32>("x", 3);
    /// let out = rec.download(x.buffer());
    ///
    /// let mut values = engine.staging::<u32>(3)?;
    /// values.fill(7);
    /// let downloads = engine.run_recording_with(&rec, &Inputs::new().with(x, values))?;
    /// assert_eq!(*downloads.view(out)?, [7, 7, 7]);
    /// # Ok::<(), gpureel::Error>(())
    /// ```
    pub fn staging<T: Pod>(&self, len: usize) -> Result<Staging<T>> {
        Staging::new(self, len)
    }

    /// Plans `recording` and submits it, without waiting for it to finish.
    ///
    /// It does wait if too many earlier runs are unfinished, or if they hold memory that this one
    /// needs under the budget.
    pub fn run_recording(&self, recording: &Recording) -> Result<Downloads> {
        self.run_recording_with(recording, &Inputs::new())
    }

    /// [`run_recording`](Self::run_recording), for a recording with ports.
    pub fn run_recording_with(
        &self,
        recording: &Recording,
        inputs: &Inputs<'_>,
    ) -> Result<Downloads> {
        if let Some(downloads) = capturing::run(self, recording, inputs) {
            return Ok(downloads);
        }
        self.run(&self.plan(recording)?, None, inputs)
    }

    /// [`run_recording_with`](Self::run_recording_with), without blocking.
    pub async fn run_recording_async(
        &self,
        recording: &Recording,
        inputs: &Inputs<'_>,
    ) -> Result<Downloads> {
        if let Some(downloads) = capturing::run_async(self, recording, inputs).await {
            return Ok(downloads);
        }
        self.run_async(&self.plan(recording)?, None, inputs).await
    }

    /// Plans `recording` and encodes it, for the caller to submit to [`queue`](Self::queue) among its
    /// own command buffers. It never waits for other runs.
    ///
    /// The command buffer holds the whole run, uploads included, and takes effect at its place in the
    /// queue. Several may be submitted in any order. Nothing need be called after the submit. Dropping
    /// the command buffer cancels the run, whose downloads then give [`ErrorKind::Discarded`].
    ///
    /// ```
    /// use gpureel::{Backend, Engine, Inputs, Recording};
    ///
    /// let engine = Engine::builder().backend(Backend::Wgpu).build()?;
    /// let mut rec = Recording::new();
    /// let x = rec.upload(&[1u32, 2, 3]);
    /// let out = rec.download(x);
    ///
    /// let (commands, downloads) = engine.encode(&rec, &Inputs::new())?;
    /// engine.queue().unwrap().submit([commands]);
    /// assert_eq!(downloads.read(out)?, [1, 2, 3]);
    /// # Ok::<(), gpureel::Error>(())
    /// ```
    pub fn encode(
        &self,
        recording: &Recording,
        inputs: &Inputs<'_>,
    ) -> Result<(wgpu::CommandBuffer, Downloads)> {
        if let Some(encoded) = capturing::encode(self, recording, inputs) {
            return Ok(encoded);
        }
        self.encode_plan(&self.plan(recording)?, inputs)
    }

    /// Plans `recording` and builds its pipelines and buffers, to run it many times. Where it can, it
    /// also [bakes](Program::is_baked) the work.
    ///
    /// ```
    /// use gpureel::{Engine, Inputs, Recording};
    ///
    /// let mut rec = Recording::new();
    /// let x = rec.input::<f32>("x", 3);
    /// let out = rec.download(x.buffer().slice(1..));
    ///
    /// let program = Engine::new()?.compile(&rec)?;
    /// let downloads = program.run(&Inputs::new().with(x, &[5.0f32, 6.0, 7.0]))?;
    /// assert_eq!(downloads.read(out)?, [6.0, 7.0]);
    /// # Ok::<(), gpureel::Error>(())
    /// ```
    pub fn compile(&self, recording: &Recording) -> Result<Program> {
        Program::compile(self, recording)
    }

    /// [`compile`](Self::compile), and then await the device's verdict on what it built.
    ///
    /// A browser refuses a pipeline or a buffer only later, so there `compile` succeeds and the runs
    /// fail. Elsewhere the two are the same: both compile on the calling thread.
    pub async fn compile_async(&self, recording: &Recording) -> Result<Program> {
        Program::compile_async(self, recording).await
    }

    /// Frees the memory, bind groups, bakes and schedules kept for reuse. Later runs make them again.
    pub fn trim(&self) {
        self.0.backend.trim();
        self.0.schedules.clear();
    }

    /// What the engine has done so far, and what it holds now.
    pub fn statistics(&self) -> Statistics {
        let persistent_bytes = self.budget().persistent_bytes;
        let mut statistics = Statistics { persistent_bytes, ..Statistics::default() };
        self.0.backend.report(&mut statistics);
        self.0.schedules.report(&mut statistics);
        statistics
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget {
            total_bytes: self.0.settings.memory_budget_bytes,
            persistent_bytes: self.0.persistent_bytes.load(Ordering::Relaxed),
        }
    }

    pub(crate) fn plan(&self, recording: &Recording) -> Result<Plan> {
        self.plan_for(recording, self.0.backend.capabilities())
    }

    pub(crate) fn plan_for(
        &self,
        recording: &Recording,
        capabilities: &Capabilities,
    ) -> Result<Plan> {
        let work = plan::prepare(recording, capabilities, self.0.settings.optimize)?;
        self.0.schedules.plan(work, self.budget())
    }

    pub(crate) fn run(
        &self,
        plan: &Plan,
        baked: Option<&Baked>,
        inputs: &Inputs<'_>,
    ) -> Result<Downloads> {
        let supplied = inputs.resolve(&plan.work, self)?;
        let request = || self.request(plan, baked, &supplied, inputs.is_timed);
        while let Some(earlier) = self.0.backend.run_in_the_way(request()) {
            blocking::allow("`run_recording_async` or `Program::run_async`")?;
            earlier.wait(None)?;
        }
        Ok(Downloads::of(self.0.backend.submit(request())?, plan, inputs.is_timed))
    }

    pub(crate) async fn run_async(
        &self,
        plan: &Plan,
        baked: Option<&Baked>,
        inputs: &Inputs<'_>,
    ) -> Result<Downloads> {
        let supplied = inputs.resolve(&plan.work, self)?;
        let request = || self.request(plan, baked, &supplied, inputs.is_timed);
        while let Some(earlier) = self.0.backend.run_in_the_way(request()) {
            earlier.ended().await;
        }
        Ok(Downloads::of(self.0.backend.submit(request())?, plan, inputs.is_timed))
    }

    pub(crate) fn encode_plan(
        &self,
        plan: &Plan,
        inputs: &Inputs<'_>,
    ) -> Result<(wgpu::CommandBuffer, Downloads)> {
        let backend = self.wgpu().ok_or_else(|| ErrorKind::Unsupported {
            backend: self.0.backend.capabilities().backend,
            action: "encode a wgpu command buffer".to_owned(),
        })?;
        let supplied = inputs.resolve(&plan.work, self)?;
        let (commands, run) = backend.encode_frame(
            plan,
            &supplied,
            inputs.is_timed,
            self.budget().available_bytes(),
        )?;
        Ok((commands, Downloads::of(run, plan, inputs.is_timed)))
    }

    fn request<'a>(
        &self,
        plan: &'a Plan,
        baked: Option<&'a Baked>,
        supplied: &'a [Supplied<'a>],
        is_timed: bool,
    ) -> Request<'a> {
        let way = if is_timed { Way::Timed } else { baked.map_or(Way::Portable, Way::Baked) };
        Request { plan, way, supplied, available_bytes: self.budget().available_bytes() }
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("device", self.device_info()).finish_non_exhaustive()
    }
}
