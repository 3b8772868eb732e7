//! Baked replay: a program's work, recorded once into Vulkan command buffers that every run reuses.
//!
//! wgpu cannot reuse a command buffer, and lends out no pipeline or bind group. So this module has its
//! own of each, over wgpu's buffers and images. A replay is two wgpu encoders in one submit: an
//! ordinary one that shows wgpu the run's ports and staging ([`entry`]), and a raw one that executes
//! the [`Bake`] and copies the run's own inputs and downloads.
//!
//! wgpu checks nothing in the raw one, so what it would have done is done here:
//!
//! | wgpu would | instead |
//! |---|---|
//! | validate each command | The planner has checked every range and limit, and wgpu has built the same kernels |
//! | add checks to shaders | [`vulkan`] gives naga the options that wgpu does |
//! | skip an indirect grid past the limit | A kernel copies the counts, or zeros, and the dispatch reads the copy |
//! | place barriers | One stands before each wave, and a full one at each end |
//! | keep resources alive | A bake owns all that it refers to, and each run owns its bake until it ends |
//! | track layouts | Images are in `GENERAL`. Transient ones are a class of their own that wgpu never moves |
//! | zero memory at its first use | See below |
//!
//! wgpu zeroes what it has never seen written, and would wipe what a replay wrote there. So the first
//! run with each set of ports takes the portable path, which touches exactly the same ranges. That also
//! keeps imports that come only once from being baked. Pooled and staging memory is zeroed through
//! wgpu before a replay first uses it.

#![allow(unsafe_code, reason = "wgpu has no reusable command buffer, so this module calls Vulkan")]

mod bake;
mod barriers;
mod cache;
mod descriptors;
mod entry;
mod obstacles;
mod pipeline;
mod ration;
mod record;
mod replay;
mod vulkan;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gpureel_recording::{Checks, Kernel, ShaderId};

use super::WgpuBackend;
use super::device::Gpu;
use super::staging::{Direction, Staging};
use crate::backend::Baked;
use crate::backend::registry::Registry;
use crate::plan::Plan;
use crate::plan::graph::{Action, Resource, Usage};
use crate::plan::work::{Upload, Work};
use crate::{Result, Statistics};
#[cfg(doc)]
use bake::Bake;
pub(super) use cache::Bakes;
use cache::Variants;
use pipeline::Pipeline;
use ration::Ration;
use vulkan::Vulkan;

/// Those that programs hold stay alive beyond this.
const MAX_PIPELINES: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// What the bakes of one engine share.
pub(super) struct Baker {
    /// `Err` says why the device can bake nothing.
    vulkan: Result<Arc<Vulkan>, String>,
    pipelines: Registry<ShaderId, Pipeline>,
    samplers: descriptors::Samplers,
    bakes_made: AtomicU64,
    replays: AtomicU64,
}

impl Baker {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            vulkan: Vulkan::of(gpu).map(Arc::new),
            pipelines: Registry::keeping(MAX_PIPELINES),
            samplers: descriptors::Samplers::default(),
            bakes_made: AtomicU64::new(0),
            replays: AtomicU64::new(0),
        }
    }

    /// Why `plan` cannot be baked.
    pub(super) fn obstacle(&self, plan: &Plan) -> Option<String> {
        self.vulkan
            .as_ref()
            .err()
            .cloned()
            .or_else(|| obstacles::in_plan(&plan.work).map(str::to_owned))
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.bakes_made = self.bakes_made.load(Ordering::Relaxed);
        statistics.baked_runs = self.replays.load(Ordering::Relaxed);
        statistics.live_bakes =
            self.vulkan.as_ref().map_or(0, |vulkan| vulkan.live_bakes.load(Ordering::Relaxed));
    }
}

/// What a program keeps: all of baking that does not depend on its memory, and a bake for each set of
/// ports that it has been run with.
struct BakedProgram {
    vulkan: Arc<Vulkan>,
    /// One for each of the plan's kernels.
    pipelines: Vec<Arc<Pipeline>>,
    /// The one that checks indirect counts, if the plan has any.
    guard: Option<Arc<Pipeline>>,
    /// A piece for each upload, empty for those that each run supplies.
    constants: Arc<Staging>,
    /// The ports with a buffer or image that the plan uses.
    external_ports: Vec<u32>,
    /// The inputs and parameters that it uses, in the order of a run's staging.
    staged_ports: Vec<u32>,
    variants: Arc<Variants>,
    ration: Ration,
}

impl BakedProgram {
    fn of(baked: &Baked) -> &Self {
        baked
            .downcast_ref()
            .unwrap_or_else(|| unreachable!("a program is run by the backend that baked it"))
    }
}

impl WgpuBackend {
    /// The plan must have no obstacle, and wgpu must have accepted its pipelines.
    pub(super) fn bake_plan(&self, plan: &Plan, available_bytes: u64) -> Result<Baked> {
        let work = &plan.work;
        let vulkan = self.baker.vulkan.clone().map_err(|reason| self.gpu.failure(reason))?;
        if work.immediates.ports().next().is_some() {
            return Err(self.gpu.failure("a parameter is an immediate, which a bake would fix"));
        }
        let has_indirect = work.graph.accesses.iter().any(|access| access.usage == Usage::Indirect);
        let guard = has_indirect.then(guard_kernel).transpose()?;
        let (kernels, build) =
            (work.kernels.iter().chain(guard), |kernel| Pipeline::build(&vulkan, kernel));
        let mut pipelines = self.baker.pipelines.get(kernels, Kernel::id, build)?;
        let ports = work.graph.resources.iter().filter_map(|resource| match *resource {
            Resource::External(port) => Some(port),
            _ => None,
        });
        let program = BakedProgram {
            guard: guard.and_then(|_| pipelines.pop()),
            pipelines,
            constants: Arc::new(self.with_retry(|| self.stage_constants(work))?),
            external_ports: ports.collect(),
            staged_ports: staged_ports(work),
            variants: Arc::default(),
            ration: Ration::default(),
            vulkan,
        };
        self.resources.lock().bakes.register(&program.variants);
        if program.external_ports.is_empty() {
            self.with_retry(|| self.find_or_bake(plan, &program, &[], &[], available_bytes))?;
        }
        Ok(Box::new(program))
    }

    /// The data that is the same in every run stays in staging memory, so the host copies it only once.
    fn stage_constants(&self, work: &Work) -> Result<Staging> {
        let uniforms = work.uniforms.filled(|_| &[]);
        let contents = work.uploads.iter().map(|upload| match upload {
            Upload::Bytes(bytes) => bytes.as_slice(),
            Upload::Uniforms(range) => &uniforms[range.clone()],
            Upload::Port(_) => &[],
        });
        let mut contents: Vec<&[u8]> = contents.collect();
        if contents.iter().all(|bytes| bytes.is_empty()) {
            contents.clear();
        }
        let sizes = contents.iter().map(|bytes| bytes.len() as u64);
        let staging = self.staging.lease(
            &self.gpu,
            Direction::Up,
            sizes,
            self.capabilities.max_buffer_size,
        )?;
        staging.fill(&self.gpu, &contents)?;
        Ok(staging)
    }
}

fn staged_ports(work: &Work) -> Vec<u32> {
    let inputs = work.graph.nodes.iter().filter_map(|node| match node.action {
        Action::Upload(index) if let Upload::Port(port) = work.uploads[index as usize] => {
            Some(port)
        }
        _ => None,
    });
    let mut ports: Vec<u32> = inputs.chain(work.uniforms.ports().map(|(_, port)| port)).collect();
    ports.sort_unstable();
    ports.dedup();
    ports
}

fn guard_kernel() -> Result<&'static Kernel> {
    static KERNEL: std::sync::LazyLock<Result<Kernel>> = std::sync::LazyLock::new(|| {
        Kernel::builtin("gpureel check counts", include_str!("guard.wgsl"), Checks::All)
    });
    KERNEL.as_ref().map_err(Clone::clone)
}
