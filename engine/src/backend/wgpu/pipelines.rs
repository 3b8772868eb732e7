//! The shader registry: a pipeline for each kernel, found by content and built on first use.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use gpureel_recording::{Checks, Kernel, ShaderId, Space, Variable};
use lru::LruCache;
use parking_lot::Mutex;

use super::device::{Gpu, if_ready};
use super::platform::shader_source;
use crate::{ErrorKind, Result, Statistics, parallel};

const MAX_PIPELINES: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

pub(super) struct Pipeline {
    pub(super) raw: wgpu::ComputePipeline,
    /// The groups that have a binding, in order, as (`@group`, layout).
    pub(super) groups: Vec<(u32, Arc<GroupLayout>)>,
    /// In whole words; zero if it has no immediate.
    pub(super) immediate_bytes: usize,
}

/// Shared by all pipelines with these entries, so that they share bind groups too.
pub(super) struct GroupLayout {
    pub(super) id: u64,
    pub(super) raw: wgpu::BindGroupLayout,
    pub(super) entries: Vec<wgpu::BindGroupLayoutEntry>,
}

/// Filled outside the registry's lock, so that only threads that need this kernel wait for it.
type Cell = Arc<OnceLock<Result<Arc<Pipeline>>>>;

pub(super) struct Pipelines {
    cells: Mutex<LruCache<ShaderId, Cell, RandomState>>,
    layouts: Mutex<HashMap<Vec<wgpu::BindGroupLayoutEntry>, Weak<GroupLayout>>>,
    next_layout_id: AtomicU64,
    created: AtomicU64,
}

impl Default for Pipelines {
    fn default() -> Self {
        Self {
            cells: Mutex::new(LruCache::with_hasher(MAX_PIPELINES, RandomState::default())),
            layouts: Mutex::default(),
            next_layout_id: AtomicU64::new(0),
            created: AtomicU64::new(0),
        }
    }
}

impl Pipelines {
    /// The pipeline of each kernel. Those that are missing are built in parallel.
    pub(super) fn get<'a>(
        &self,
        gpu: &Gpu,
        kernels: impl Iterator<Item = &'a Kernel>,
    ) -> Result<Vec<Arc<Pipeline>>> {
        let cells: Vec<(&Kernel, Cell)> = {
            let mut cells = self.cells.lock();
            kernels
                .map(|kernel| (kernel, cells.get_or_insert(kernel.id(), Cell::default).clone()))
                .collect()
        };
        let fill = |(kernel, cell): &(&Kernel, Cell)| {
            let built = cell.get_or_init(|| self.build(gpu, kernel)).clone();
            // The cause may pass, so a later run tries again.
            built.inspect_err(|_| drop(self.cells.lock().pop(&kernel.id())))
        };
        let missing = cells.iter().filter(|(_, cell)| cell.get().is_none());
        parallel::for_each(missing.collect(), |cell| drop(fill(cell)));
        cells.iter().map(fill).collect()
    }

    fn build(&self, gpu: &Gpu, kernel: &Kernel) -> Result<Arc<Pipeline>> {
        tracing::debug!(shader = kernel.name(), "building a pipeline");
        let group_of = |variable: &Variable| variable.slot.map(|slot| slot.group);
        let mut groups = Vec::new();
        let mut immediate_size = 0;
        for variables in kernel.variables().chunk_by(|a, b| group_of(a) == group_of(b)) {
            match group_of(&variables[0]) {
                Some(group) => groups.push((group, self.layout(gpu, variables)?)),
                None => immediate_size = variables[0].layout.size_bytes.next_multiple_of(4),
            }
        }
        let mut layouts = vec![None; groups.last().map_or(0, |(group, _)| *group as usize + 1)];
        for (group, layout) in &groups {
            layouts[*group as usize] = Some(&layout.raw);
        }
        let label = Some(kernel.name());
        let module = compile(gpu, kernel)?;
        let raw = gpu.guarded(|| {
            let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &layouts,
                immediate_size,
            });
            Ok(gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&layout),
                module: &module,
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: kernel.checks() == Checks::All,
                    ..Default::default()
                },
                cache: None,
            }))
        })?;
        self.created.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Pipeline { raw, groups, immediate_bytes: immediate_size as usize }))
    }

    fn layout(&self, gpu: &Gpu, variables: &[Variable]) -> Result<Arc<GroupLayout>> {
        let entries: Vec<_> = variables.iter().filter_map(layout_entry).collect();
        let mut layouts = self.layouts.lock();
        if let Some(layout) = layouts.get(&entries).and_then(Weak::upgrade) {
            return Ok(layout);
        }
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        let raw = gpu.guarded(|| Ok(gpu.device.create_bind_group_layout(&descriptor)))?;
        let id = self.next_layout_id.fetch_add(1, Ordering::Relaxed);
        let layout = Arc::new(GroupLayout { id, raw, entries: entries.clone() });
        layouts.retain(|_, layout| layout.strong_count() > 0);
        layouts.insert(entries, Arc::downgrade(&layout));
        Ok(layout)
    }

    pub(super) fn clear(&self) {
        self.cells.lock().clear();
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.pipelines_created = self.created.load(Ordering::Relaxed);
        statistics.cached_pipelines = self.cells.lock().len() as u64;
    }
}

/// wgpu's error for a module leaves the reason in the module.
fn compile(gpu: &Gpu, kernel: &Kernel) -> Result<wgpu::ShaderModule> {
    let mut reasons = Vec::new();
    let compiled = gpu.guarded(|| {
        let module = shader_module(gpu, kernel, shader_source(gpu, kernel)?);
        reasons = if_ready(module.get_compilation_info()).map_or(Vec::new(), |info| info.messages);
        Ok(module)
    });
    compiled.map_err(|error| match (error.kind(), reasons.first()) {
        (ErrorKind::Rejected { .. }, Some(reason)) => {
            gpu.failure(format!("shader `{}`: {}", kernel.name(), reason.message.trim()))
        }
        _ => error,
    })
}

#[allow(unsafe_code, reason = "gpureel's own kernels go without some run-time checks")]
fn shader_module(gpu: &Gpu, kernel: &Kernel, source: wgpu::ShaderSource<'_>) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(kernel.name()), source };
    let all = wgpu::ShaderRuntimeChecks::checked();
    let checks = match kernel.checks() {
        Checks::All => return gpu.device.create_shader_module(descriptor),
        Checks::Expressions => wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..all },
        Checks::None => wgpu::ShaderRuntimeChecks::unchecked(),
    };
    // SAFETY: only `gpureel-shaders` makes such kernels, and each keeps the promises of its `Checks`.
    // A user's expression has no loop, and is only ever in a kernel that keeps the other checks.
    unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) }
}

fn layout_entry(variable: &Variable) -> Option<wgpu::BindGroupLayoutEntry> {
    let ty = match variable.space {
        Space::Uniform => wgpu::BufferBindingType::Uniform,
        Space::Read => wgpu::BufferBindingType::Storage { read_only: true },
        Space::ReadWrite => wgpu::BufferBindingType::Storage { read_only: false },
        Space::Immediate => return None,
    };
    // With a size here, wgpu checks it once for each bind group instead of at each dispatch.
    let min_binding_size = wgpu::BufferSize::new(variable.layout.size_bytes.into());
    Some(wgpu::BindGroupLayoutEntry {
        binding: variable.slot?.binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size },
        count: None,
    })
}
