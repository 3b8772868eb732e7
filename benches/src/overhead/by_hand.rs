//! The workload in plain wgpu, written three ways. All build their pipelines once, on one shared
//! layout, send a run's inline values in one write, and reuse their readback buffer.

use gpureel::wgpu::{self, BufferUsages};

use super::Contender;
use super::workload::{BUFFER_BYTES, GROUPS, Workload};
use crate::Result;
use crate::gpu::{Gpu, Mapping};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// New buffers and bind groups, and a pass for each dispatch.
    Direct,
    /// Pooled buffers, new bind groups, and a submit for each dispatch.
    Eager,
    /// Pooled buffers, cached bind groups, clears at the front, and one pass in the order written.
    Tuned,
}

pub struct ByHand {
    gpu: Gpu,
    workload: Workload,
    style: Style,
    layout: wgpu::BindGroupLayout,
    pipelines: Vec<wgpu::ComputePipeline>,
    seeds: wgpu::Buffer,
    values: wgpu::Buffer,
    value_stride: u64,
    readback: wgpu::Buffer,
    /// The output of each dispatch, if pooled.
    outputs: Vec<wgpu::Buffer>,
    groups: Vec<wgpu::BindGroup>,
    mapping: Option<Mapping>,
}

impl ByHand {
    pub fn new(workload: Workload, style: Style) -> Result<Self> {
        let gpu = Gpu::open()?;
        let layout = group_layout(&gpu, workload);
        let pipeline_layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..Default::default()
        });
        let pipeline = |source: String| {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&pipeline_layout),
                module: &gpu
                    .device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };
        let value_stride = u64::from(gpu.device.limits().min_uniform_buffer_offset_alignment);
        let mut this = Self {
            pipelines: workload.sources().into_iter().map(pipeline).collect(),
            seeds: gpu.storage(workload.chains as u64 * BUFFER_BYTES),
            values: gpu.buffer(
                workload.dispatches() as u64 * value_stride,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            ),
            readback: gpu.readback(workload.chains as u64 * BUFFER_BYTES),
            outputs: Vec::new(),
            groups: Vec::new(),
            mapping: None,
            value_stride,
            layout,
            workload,
            style,
            gpu,
        };
        if style != Style::Direct {
            this.outputs = this.new_outputs();
        }
        if style == Style::Tuned {
            this.groups =
                (0..workload.dispatches()).map(|index| this.group(&this.outputs, index)).collect();
        }
        Ok(this)
    }

    fn new_outputs(&self) -> Vec<wgpu::Buffer> {
        (0..self.workload.dispatches()).map(|_| self.gpu.storage(BUFFER_BYTES)).collect()
    }

    fn group(&self, outputs: &[wgpu::Buffer], dispatch: usize) -> wgpu::BindGroup {
        let (chain, step) = (dispatch / self.workload.depth, dispatch % self.workload.depth);
        let (from, from_offset) = if step == 0 {
            (&self.seeds, chain as u64 * BUFFER_BYTES)
        } else {
            (&outputs[dispatch - 1], 0)
        };
        let entry = |binding, buffer, offset, size| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset,
                size: wgpu::BufferSize::new(size),
            }),
        };
        let entries = [
            entry(0, from, from_offset, BUFFER_BYTES),
            entry(1, &outputs[dispatch], 0, BUFFER_BYTES),
            entry(2, &self.values, dispatch as u64 * self.value_stride, 4),
        ];
        let entries = &entries[..binding_count(self.workload)];
        self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries,
        })
    }

    /// The tuned style's dispatches, with no transfer before or after them.
    pub fn encode_one_pass(&self, encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut current = None;
        for (dispatch, group) in self.groups.iter().enumerate() {
            let shader = self.workload.shader_of(dispatch);
            if current.replace(shader) != Some(shader) {
                pass.set_pipeline(&self.pipelines[shader]);
            }
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(GROUPS, 1, 1);
        }
    }

    fn encode_pass_each(&self, encoder: &mut wgpu::CommandEncoder, outputs: &[wgpu::Buffer]) {
        for dispatch in 0..outputs.len() {
            // New buffers are zeros already.
            if self.workload.is_varied && self.style == Style::Eager {
                encoder.clear_buffer(&outputs[dispatch], 0, None);
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipelines[self.workload.shader_of(dispatch)]);
            pass.set_bind_group(0, &self.group(outputs, dispatch), &[]);
            pass.dispatch_workgroups(GROUPS, 1, 1);
            drop(pass);
            if self.style == Style::Eager {
                self.gpu.queue.submit([std::mem::replace(encoder, self.gpu.encoder()).finish()]);
            }
        }
    }

    fn write_values(&self, run: u32) {
        let words_apart = self.value_stride as usize / 4;
        let mut words = vec![0; self.workload.dispatches() * words_apart];
        for (dispatch, word) in words.iter_mut().step_by(words_apart).enumerate() {
            *word = self.workload.inline_value(dispatch, run);
        }
        self.gpu.queue.write_buffer(&self.values, 0, bytemuck::cast_slice(&words));
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }
}

impl Contender for ByHand {
    fn submit(&mut self, seeds: &[u32], run: u32) -> Result {
        let new_outputs = (self.style == Style::Direct).then(|| self.new_outputs());
        let outputs = new_outputs.as_ref().unwrap_or(&self.outputs);
        self.gpu.queue.write_buffer(&self.seeds, 0, bytemuck::cast_slice(seeds));
        if self.workload.is_varied {
            self.write_values(run);
        }
        let mut encoder = self.gpu.encoder();
        if self.style == Style::Tuned {
            if self.workload.is_varied {
                outputs.iter().for_each(|output| encoder.clear_buffer(output, 0, None));
            }
            self.encode_one_pass(&mut encoder);
        } else {
            self.encode_pass_each(&mut encoder, outputs);
        }
        for (chain, outputs) in (0..).zip(outputs.chunks(self.workload.depth)) {
            encoder.copy_buffer_to_buffer(
                &outputs[outputs.len() - 1],
                0,
                &self.readback,
                chain * BUFFER_BYTES,
                BUFFER_BYTES,
            );
        }
        self.gpu.queue.submit([encoder.finish()]);
        self.mapping = Some(self.gpu.map(&self.readback));
        Ok(())
    }

    fn read(&mut self, results: &mut [u32]) -> Result {
        self.gpu.read(&self.readback, self.mapping.take().ok_or("nothing was submitted")?, results)
    }
}

fn binding_count(workload: Workload) -> usize {
    if workload.is_varied { 3 } else { 2 }
}

fn group_layout(gpu: &Gpu, workload: Workload) -> wgpu::BindGroupLayout {
    use wgpu::BufferBindingType::{Storage, Uniform};
    let types = [Storage { read_only: true }, Storage { read_only: false }, Uniform];
    let entries = (0..).zip(types).take(binding_count(workload)).map(|(binding, ty)| {
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: false,
                min_binding_size: wgpu::BufferSize::new(4),
            },
            count: None,
        }
    });
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &Vec::from_iter(entries),
    })
}
