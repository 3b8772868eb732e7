//! A pipeline for each kernel and each way of drawing.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use gpureel_recording::{
    Checks, ImageClass, ImageType, Kernel, ShaderId, Space, TexelKind, Variable,
};
use parking_lot::Mutex;

use super::device::{Gpu, if_ready};
use super::disk_cache::DiskCache;
use super::platform::shader_source;
use super::{convert, draw_pipeline, formats};
use crate::backend::injection::Point;
use crate::backend::recovery::without_panic;
use crate::backend::registry::Registry;
use crate::plan::render::DrawPipeline;
use crate::{ErrorKind, Result, Statistics};

/// What a pipeline is built from.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    Compute(&'a Kernel),
    Draw(&'a DrawPipeline),
}

impl<'a> Wanted<'a> {
    fn id(self) -> ShaderId {
        match self {
            Self::Compute(kernel) => kernel.id(),
            Self::Draw(pipeline) => pipeline.id,
        }
    }

    fn kernel(self) -> &'a Kernel {
        match self {
            Self::Compute(kernel) => kernel,
            Self::Draw(pipeline) => &pipeline.kernel,
        }
    }
}

enum Raw {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

pub(super) struct Pipeline {
    raw: Raw,
    /// The groups that have a binding, in order, as (`@group`, layout).
    pub(super) groups: Vec<(u32, Arc<GroupLayout>)>,
    /// In whole words; zero if it has no immediate.
    pub(super) immediate_bytes: usize,
}

impl Pipeline {
    pub(super) fn compute(&self) -> &wgpu::ComputePipeline {
        let Raw::Compute(raw) = &self.raw else { unreachable!("it was built for a dispatch") };
        raw
    }

    pub(super) fn render(&self) -> &wgpu::RenderPipeline {
        let Raw::Render(raw) = &self.raw else { unreachable!("it was built for a draw") };
        raw
    }
}

/// Shared by all pipelines with these entries, so that they share bind groups too.
pub(super) struct GroupLayout {
    pub(super) id: u64,
    pub(super) raw: wgpu::BindGroupLayout,
    pub(super) entries: Vec<wgpu::BindGroupLayoutEntry>,
}

pub(super) struct Pipelines {
    registry: Registry<ShaderId, Pipeline>,
    layouts: Mutex<HashMap<Vec<wgpu::BindGroupLayoutEntry>, Weak<GroupLayout>>>,
    next_layout_id: AtomicU64,
    disk: Option<DiskCache>,
}

impl Pipelines {
    pub(super) fn new(disk: Option<DiskCache>) -> Self {
        Self {
            registry: Registry::new(),
            layouts: Mutex::default(),
            next_layout_id: AtomicU64::new(0),
            disk,
        }
    }

    /// Each pipeline. Those that are missing are built in parallel.
    pub(super) fn get<'a>(
        &self,
        gpu: &Gpu,
        wanted: impl Iterator<Item = Wanted<'a>>,
    ) -> Result<Vec<Arc<Pipeline>>> {
        self.registry.get(wanted, Wanted::id, |wanted| self.build(gpu, wanted))
    }

    fn build(&self, gpu: &Gpu, wanted: Wanted<'_>) -> Result<Pipeline> {
        let kernel = wanted.kernel();
        tracing::debug!(shader = kernel.name(), "building a pipeline");
        check_translatable(gpu, kernel)?;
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
        let cache = self.disk.as_ref().map(DiskCache::raw);
        let create = || {
            gpu.runs_out(Point::Pipeline);
            let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &layouts,
                immediate_size,
            });
            if let Wanted::Draw(pipeline) = wanted {
                return Ok(Raw::Render(draw_pipeline::create(
                    &gpu.device,
                    pipeline,
                    &layout,
                    &module,
                    cache,
                )));
            }
            Ok(Raw::Compute(gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&layout),
                module: &module,
                entry_point: None,
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: kernel.checks() == Checks::All,
                    ..Default::default()
                },
                cache,
            })))
        };
        // naga writes the driver's code in here, and can panic on a module that it has found valid.
        let raw =
            gpu.guarded(|| without_panic(&format!("compiling `{}`", kernel.name()), create))?;
        Ok(Pipeline { raw, groups, immediate_bytes: immediate_size as usize })
    }

    fn layout(&self, gpu: &Gpu, variables: &[Variable]) -> Result<Arc<GroupLayout>> {
        let entries: Vec<_> = variables.iter().filter_map(layout_entry).collect();
        let mut layouts = self.layouts.lock();
        if let Some(layout) = layouts.get(&entries).and_then(Weak::upgrade) {
            return Ok(layout);
        }
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        let raw =
            gpu.create(Point::Pipeline, || gpu.device.create_bind_group_layout(&descriptor))?;
        let id = self.next_layout_id.fetch_add(1, Ordering::Relaxed);
        let layout = Arc::new(GroupLayout { id, raw, entries: entries.clone() });
        layouts.retain(|_, layout| layout.strong_count() > 0);
        layouts.insert(entries, Arc::downgrade(&layout));
        Ok(layout)
    }

    pub(super) fn clear(&self) {
        self.registry.clear();
    }

    pub(super) fn save(&self) {
        self.disk.iter().for_each(DiskCache::save);
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        statistics.pipeline_cache_loaded_bytes =
            self.disk.as_ref().map_or(0, DiskCache::loaded_bytes);
        self.registry.report(statistics);
    }
}

/// wgpu's error for a module leaves the reason in the module.
fn compile(gpu: &Gpu, kernel: &Kernel) -> Result<wgpu::ShaderModule> {
    let mut reasons = Vec::new();
    let compiled = gpu.guarded(|| {
        gpu.runs_out(Point::Pipeline);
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

#[allow(unsafe_code, reason = "some kernels go without run-time checks")]
fn shader_module(gpu: &Gpu, kernel: &Kernel, source: wgpu::ShaderSource<'_>) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(kernel.name()), source };
    let all = wgpu::ShaderRuntimeChecks::checked();
    let checks = match kernel.checks() {
        Checks::All => return gpu.device.create_shader_module(descriptor),
        Checks::Expressions => wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..all },
        Checks::None => wgpu::ShaderRuntimeChecks::unchecked(),
    };
    // SAFETY: such a kernel comes from the caller's `unsafe` call of `ShaderBuilder::unchecked`, or
    // from `gpureel-shaders`, where each keeps the promises of its `Checks`.
    // A user's expression has no loop, and is only ever in a kernel that keeps the other checks.
    unsafe { gpu.device.create_shader_module_trusted(descriptor, checks) }
}

fn layout_entry(variable: &Variable) -> Option<wgpu::BindGroupLayoutEntry> {
    use wgpu::{BindingType, BufferBindingType, ShaderStages, TextureSampleType};
    // With a size here, wgpu checks it once for each bind group instead of at each dispatch.
    let min_binding_size = wgpu::BufferSize::new(variable.layout.size_bytes.into());
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
    let ty = match variable.space {
        Space::Immediate => return None,
        Space::Uniform => buffer(BufferBindingType::Uniform),
        Space::Read => buffer(BufferBindingType::Storage { read_only: true }),
        Space::ReadWrite => buffer(BufferBindingType::Storage { read_only: false }),
        Space::Sampler(ty) => BindingType::Sampler(convert::sampler_type(ty)),
        Space::Image(ImageType { dimension, class }) => {
            let view_dimension = convert::view_dimension(dimension);
            match class {
                ImageClass::Storage { format, access } => BindingType::StorageTexture {
                    access: convert::texel_access(access),
                    format: formats::to_wgpu(format),
                    view_dimension,
                },
                ImageClass::Sampled { kind, is_multisampled, filterable } => BindingType::Texture {
                    sample_type: match kind {
                        TexelKind::Uint => TextureSampleType::Uint,
                        TexelKind::Sint => TextureSampleType::Sint,
                        TexelKind::Depth => TextureSampleType::Depth,
                        _ => TextureSampleType::Float { filterable },
                    },
                    view_dimension,
                    multisampled: is_multisampled,
                },
            }
        }
    };
    let mut visibility = ShaderStages::NONE;
    visibility.set(ShaderStages::COMPUTE, variable.stages.compute);
    visibility.set(ShaderStages::VERTEX, variable.stages.vertex);
    visibility.set(ShaderStages::FRAGMENT, variable.stages.fragment);
    Some(wgpu::BindGroupLayoutEntry {
        binding: variable.slot?.binding,
        visibility,
        ty,
        count: None,
    })
}

/// Refuses what naga is known to panic on, since even a panic that is caught prints.
fn check_translatable(gpu: &Gpu, kernel: &Kernel) -> Result<()> {
    let call = kernel.call_with_partial_pointer();
    let Some(call) = call.filter(|_| gpu.device.adapter_info().backend == wgpu::Backend::Vulkan)
    else {
        return Ok(());
    };
    let quote = call.to_range().and_then(|span| kernel.quote(span));
    let place = quote.map(|quote| format!(" at {}:{}", quote.file, quote.line)).unwrap_or_default();
    let action = format!(
        "run shader `{}` on Vulkan: a call{place} passes a pointer to part of a variable. Copy that part \
         to a variable of its own",
        kernel.name()
    );
    Err(ErrorKind::Unsupported { backend: "wgpu", action }.into())
}
