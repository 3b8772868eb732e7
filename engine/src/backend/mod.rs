//! The seam between the planner and a device. A backend executes a [`Plan`] and decides nothing that
//! the planner could.

#[cfg(all(feature = "cpu", not(target_family = "wasm")))]
pub(crate) mod cpu;
#[cfg(all(feature = "cuda", not(target_family = "wasm")))]
pub(crate) mod cuda;
mod demand;
pub(crate) mod injection;
#[cfg(not(target_family = "wasm"))]
mod poller;
mod pool;
mod recovery;
mod registry;
mod resizes;
pub(crate) mod wgpu;

use std::any::Any;
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use gpureel_recording::{ImageLayout, Kernel};

use crate::inputs::{Imported, Supplied};
use crate::plan::work::Port;
use crate::plan::{Capabilities, Plan};
use crate::staging::Lent;
use crate::{DeviceInfo, ErrorKind, Result, Statistics};
use injection::Injector;

/// A backend's own handle to a persistent buffer or image.
pub(crate) type Memory = Box<dyn Any + Send + Sync>;

/// A backend's own record of a plan, which it can replay for less than a run costs.
pub(crate) type Baked = Box<dyn Any + Send + Sync>;

/// The bytes of a download, where they are.
pub(crate) type Mapped = Box<dyn AsRef<[u8]> + Send + Sync>;

/// When the parts of a timed run started and ended, in nanoseconds from any one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stamps {
    /// For each of the schedule's steps.
    pub(crate) steps: Vec<Range<u64>>,
    /// For each of the work's draws, within the step of its pass. Empty if draws have no times.
    pub(crate) draws: Vec<Range<u64>>,
}

pub(crate) type Later<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

#[derive(Clone, Copy)]
pub(crate) enum Way<'a> {
    Portable,
    /// Portable, and with [`stamps`](Run::stamps).
    Timed,
    Baked(&'a Baked),
}

/// A run that is yet to start.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) way: Way<'a>,
    /// A checked value for each port.
    pub(crate) supplied: &'a [Supplied<'a>],
    pub(crate) available_bytes: u64,
}

/// Wherever it appears, `available_bytes` is the most that the backend may hold for transient memory.
pub(crate) trait Backend: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;

    fn capabilities(&self) -> &Capabilities;

    fn injector(&self) -> &Injector;

    /// Whether a matrix product may round its factors, which a resumed batch must know.
    #[cfg(all(feature = "files", not(target_family = "wasm")))]
    fn allows_tf32(&self) -> bool {
        false
    }

    /// Builds ahead what runs of `plan` will need.
    fn prepare(&self, plan: &Plan, available_bytes: u64) -> Result<()>;

    /// [`prepare`](Self::prepare), and then hear from a device that tells of its refusals late.
    fn prepare_async<'a>(&'a self, plan: &'a Plan, available_bytes: u64) -> Later<'a, Result<()>> {
        Box::pin(async move { self.prepare(plan, available_bytes) })
    }

    /// Why `plan` cannot be baked.
    fn obstacle_to_baking(&self, plan: &Plan) -> Option<String>;

    /// Bakes a plan that is prepared, has no obstacle, and has no parameter among its immediates.
    fn bake(&self, plan: &Plan, available_bytes: u64) -> Result<Baked>;

    /// Builds what running each of `kernels` will need.
    fn warm_up(&self, kernels: &[Kernel]) -> Result<()>;

    /// For a backend that does not save each pipeline as it is built.
    fn save_pipeline_cache(&self) {}

    /// A run that should end before this one is submitted.
    fn run_in_the_way(&self, request: Request<'_>) -> Option<Arc<dyn Run>>;

    fn submit(&self, request: Request<'_>) -> Result<Arc<dyn Run>>;

    /// Whether the caller's buffer or texture allows what the plan does with `port`.
    fn check_import(&self, imported: Imported<'_>, port: &Port) -> Result<()> {
        let (backend, action) = (self.capabilities().backend, imported.describe_use(port));
        Err(ErrorKind::Unsupported { backend, action }.into())
    }

    /// Creates a persistent buffer of zeros.
    fn allocate(&self, size_bytes: u64, available_bytes: u64) -> Result<Memory>;

    /// Creates a persistent image of zeros. It has at least one texel.
    fn allocate_image(&self, layout: ImageLayout, available_bytes: u64) -> Result<Memory>;

    /// Host memory that the device can read an input from, if it has such a thing.
    fn lend(&self, _size_bytes: u64) -> Result<Option<Box<dyn Lent>>> {
        Ok(None)
    }

    /// Drops whatever would keep a persistent buffer or image alive.
    fn forget(&self, memory: &Memory);

    fn trim(&self);

    fn report(&self, statistics: &mut Statistics);
}

/// Work that is submitted, or that the host has yet to submit. It *ends* when it finishes or fails.
pub(crate) trait Run: Send + Sync {
    fn has_ended(&self) -> bool;

    /// Blocks until it has ended, or tells why not.
    fn wait(&self, timeout: Option<Duration>) -> Result<()>;

    fn ended(&self) -> Later<'_, ()>;

    /// How it ended.
    fn outcome(&self) -> Result<()>;

    /// A download of a run that finished.
    fn download(&self, index: u32) -> Result<Mapped>;

    /// The times of a timed run of `plan` that finished.
    fn stamps(&self, plan: &Plan) -> Result<Stamps>;
}
