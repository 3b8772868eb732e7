//! The plain workload as one Vulkan command buffer, recorded by hand over wgpu's buffers.
//!
//! It has the least that gives the right answer: a barrier between waves, no checks in the shader, one
//! run in flight, and its copies to the readback buffer baked in too.

#![allow(unsafe_code, reason = "this is the baseline that calls Vulkan itself")]

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};
use gpureel::wgpu::{self, hal::api::Vulkan};

use super::Contender;
use super::workload::{BUFFER_BYTES, GROUPS, Workload};
use crate::Result;
use crate::gpu::{Gpu, Mapping};

pub struct HandBaked {
    gpu: Gpu,
    device: ash::Device,
    seeds: wgpu::Buffer,
    outputs: Vec<wgpu::Buffer>,
    readback: wgpu::Buffer,
    objects: Objects,
    commands: vk::CommandBuffer,
    mapping: Option<Mapping>,
}

#[derive(Default)]
struct Objects {
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    descriptor_pool: vk::DescriptorPool,
    command_pool: vk::CommandPool,
}

fn handle(buffer: &wgpu::Buffer) -> Result<vk::Buffer> {
    // SAFETY: the handle is never destroyed here.
    Ok(unsafe { buffer.as_hal::<Vulkan>().map(|hal| hal.raw_handle()) }
        .ok_or("not a Vulkan buffer")?)
}

impl HandBaked {
    pub fn new(workload: Workload) -> Result<Self> {
        let gpu = Gpu::open()?;
        // SAFETY: `gpu` outlives the handle.
        let hal = unsafe { gpu.device.as_hal::<Vulkan>() }.ok_or("baking by hand needs Vulkan")?;
        let (device, queue_family) = (hal.raw_device().clone(), hal.queue_family_index());
        drop(hal);
        let all_bytes = workload.chains as u64 * BUFFER_BYTES;
        let mut this = Self {
            seeds: gpu.storage(all_bytes),
            outputs: (0..workload.dispatches()).map(|_| gpu.storage(BUFFER_BYTES)).collect(),
            readback: gpu.readback(all_bytes),
            objects: Objects::default(),
            commands: vk::CommandBuffer::null(),
            mapping: None,
            device,
            gpu,
        };
        // Or wgpu would zero it when it is first mapped.
        let mut encoder = this.gpu.encoder();
        encoder.clear_buffer(&this.readback, 0, None);
        this.gpu.queue.submit([encoder.finish()]);
        this.create_pipeline(&workload.sources()[0])?;
        let sets = this.create_sets(workload)?;
        this.record(workload, &sets, queue_family)?;
        Ok(this)
    }

    fn create_pipeline(&mut self, wgsl: &str) -> Result {
        use naga::valid::{Capabilities, ValidationFlags, Validator};
        let module = naga::front::wgsl::parse_str(wgsl)?;
        let info =
            Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)?;
        let words = naga::back::spv::write_vec(&module, &info, &Default::default(), None)?;
        let stage = vk::ShaderStageFlags::COMPUTE;
        let bindings = [0, 1].map(|binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .descriptor_count(1)
                .stage_flags(stage)
        });
        let (device, objects) = (&self.device, &mut self.objects);
        // SAFETY: the layout is that of the shader's two storage buffers.
        unsafe {
            objects.set_layout = device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?;
            let set_layouts = [objects.set_layout];
            objects.layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts),
                None,
            )?;
            let module = device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(objects.layout);
            let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            device.destroy_shader_module(module, None);
            objects.pipeline = created.map_err(|(_, error)| error)?[0];
        }
        Ok(())
    }

    fn create_sets(&mut self, workload: Workload) -> Result<Vec<vk::DescriptorSet>> {
        let (count, ty) = (workload.dispatches(), vk::DescriptorType::STORAGE_BUFFER);
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 2 * count as u32 }];
        let layouts = vec![self.objects.set_layout; count];
        // SAFETY: the pool has room for exactly these sets.
        let sets = unsafe {
            let info =
                vk::DescriptorPoolCreateInfo::default().max_sets(count as u32).pool_sizes(&sizes);
            self.objects.descriptor_pool = self.device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(self.objects.descriptor_pool)
                .set_layouts(&layouts);
            self.device.allocate_descriptor_sets(&info)?
        };
        for (dispatch, &set) in sets.iter().enumerate() {
            let from = match dispatch % workload.depth {
                0 => (&self.seeds, (dispatch / workload.depth) as u64 * BUFFER_BYTES),
                _ => (&self.outputs[dispatch - 1], 0),
            };
            for (binding, (buffer, offset)) in (0..).zip([from, (&self.outputs[dispatch], 0)]) {
                let range = [vk::DescriptorBufferInfo {
                    buffer: handle(buffer)?,
                    offset,
                    range: BUFFER_BYTES,
                }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .descriptor_type(ty)
                    .buffer_info(&range);
                // SAFETY: the set is not in use, and the range is within its buffer.
                unsafe { self.device.update_descriptor_sets(&[write], &[]) };
            }
        }
        Ok(sets)
    }

    fn record(
        &mut self,
        workload: Workload,
        sets: &[vk::DescriptorSet],
        queue_family: u32,
    ) -> Result {
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: all that the commands name lives as long as they do, and the grid covers one buffer.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue_family);
            self.objects.command_pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.objects.command_pool)
                .level(vk::CommandBufferLevel::SECONDARY)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            let inheritance = vk::CommandBufferInheritanceInfo::default();
            let begin = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
                .inheritance_info(&inheritance);
            device.begin_command_buffer(commands, &begin)?;
            let barrier = |(from, written), (to, used)| {
                let memory =
                    vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(used);
                device.cmd_pipeline_barrier(
                    commands,
                    from,
                    to,
                    Default::default(),
                    &[memory],
                    &[],
                    &[],
                );
            };
            let (stored, copied) = (
                (Stages::COMPUTE_SHADER, Access::SHADER_WRITE),
                (Stages::TRANSFER, Access::TRANSFER_WRITE),
            );
            device.cmd_bind_pipeline(commands, point, self.objects.pipeline);
            for step in 0..workload.depth {
                barrier(
                    if step == 0 { copied } else { stored },
                    (Stages::COMPUTE_SHADER, Access::SHADER_READ),
                );
                for &set in sets[step..].iter().step_by(workload.depth) {
                    device.cmd_bind_descriptor_sets(
                        commands,
                        point,
                        self.objects.layout,
                        0,
                        &[set],
                        &[],
                    );
                    device.cmd_dispatch(commands, GROUPS, 1, 1);
                }
            }
            barrier(stored, (Stages::TRANSFER, Access::TRANSFER_READ));
            for (chain, outputs) in (0..).zip(self.outputs.chunks(workload.depth)) {
                let region = vk::BufferCopy {
                    src_offset: 0,
                    dst_offset: chain * BUFFER_BYTES,
                    size: BUFFER_BYTES,
                };
                device.cmd_copy_buffer(
                    commands,
                    handle(&outputs[outputs.len() - 1])?,
                    handle(&self.readback)?,
                    &[region],
                );
            }
            barrier(copied, (Stages::HOST, Access::HOST_READ));
            device.end_command_buffer(commands)?;
            self.commands = commands;
        }
        Ok(())
    }
}

impl Contender for HandBaked {
    fn submit(&mut self, seeds: &[u32], _: u32) -> Result {
        self.gpu.queue.write_buffer(&self.seeds, 0, bytemuck::cast_slice(seeds));
        // Naming the readback buffer makes its map wait for this submit.
        let (mut named, mut raw) = (self.gpu.encoder(), self.gpu.encoder());
        let readback =
            wgpu::BufferTransition { buffer: &self.readback, state: wgpu::BufferUses::COPY_DST };
        named.transition_resources([readback].into_iter(), std::iter::empty());
        // SAFETY: the command buffer is only added to, and `drop` waits for it.
        unsafe {
            raw.as_hal_mut::<Vulkan, _, _>(|hal| {
                hal.map(|hal| self.device.cmd_execute_commands(hal.raw_handle(), &[self.commands]))
            })
        };
        self.gpu.queue.submit([named.finish(), raw.finish()]);
        self.mapping = Some(self.gpu.map(&self.readback));
        Ok(())
    }

    fn read(&mut self, results: &mut [u32]) -> Result {
        self.gpu.read(&self.readback, self.mapping.take().ok_or("nothing was submitted")?, results)
    }
}

impl Drop for HandBaked {
    fn drop(&mut self) {
        if self.gpu.wait().is_err() {
            return;
        }
        // SAFETY: the device is idle, and Vulkan ignores a null handle.
        unsafe {
            self.device.destroy_command_pool(self.objects.command_pool, None);
            self.device.destroy_descriptor_pool(self.objects.descriptor_pool, None);
            self.device.destroy_pipeline(self.objects.pipeline, None);
            self.device.destroy_pipeline_layout(self.objects.layout, None);
            self.device.destroy_descriptor_set_layout(self.objects.set_layout, None);
        }
    }
}
