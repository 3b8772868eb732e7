//! A kernel as a Vulkan pipeline of our own, with all its bindings in one descriptor set.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;
use gpureel_recording::{ImageClass, Kernel, Space};
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::vulkan::Vulkan;
use crate::{Error, ErrorKind, Result};

pub(super) struct Pipeline {
    vulkan: Arc<Vulkan>,
    pub(super) raw: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) set_layout: vk::DescriptorSetLayout,
    /// One for each of the kernel's variables that has a slot. Its index is its binding.
    pub(super) descriptors: Vec<vk::DescriptorType>,
    /// In whole words; zero if it has no immediate.
    pub(super) immediate_bytes: usize,
}

fn descriptor_type(space: Space) -> Option<vk::DescriptorType> {
    Some(match space {
        Space::Immediate => return None,
        Space::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
        Space::Read | Space::ReadWrite => vk::DescriptorType::STORAGE_BUFFER,
        Space::Image(image) if matches!(image.class, ImageClass::Sampled { .. }) => {
            vk::DescriptorType::SAMPLED_IMAGE
        }
        Space::Image(_) => vk::DescriptorType::STORAGE_IMAGE,
        Space::Sampler(_) => vk::DescriptorType::SAMPLER,
    })
}

fn spirv(vulkan: &Vulkan, kernel: &Kernel) -> Result<(Vec<u32>, CString)> {
    let refused = |error: &dyn std::fmt::Display| {
        Error::from(ErrorKind::Rejected { message: format!("shader `{}`: {error}", kernel.name()) })
    };
    let mut options = vulkan.options(kernel.checks());
    for (binding, slot) in (0..).zip(kernel.variables().iter().filter_map(|variable| variable.slot))
    {
        let place = spv::BindingInfo { descriptor_set: 0, binding, ..Default::default() };
        options
            .binding_map
            .insert(naga::ResourceBinding { group: slot.group, binding: slot.binding }, place);
    }
    let module = kernel.module();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(module)
        .map_err(|e| refused(&e))?;
    let words = spv::write_vec(module, &info, &options, None).map_err(|e| refused(&e))?;
    Ok((words, CString::new(module.entry_points[0].name.as_str()).map_err(|e| refused(&e))?))
}

impl Pipeline {
    pub(super) fn build(vulkan: &Arc<Vulkan>, kernel: &Kernel) -> Result<Self> {
        let (words, entry) = spirv(vulkan, kernel)?;
        let immediate =
            kernel.variables().iter().find(|variable| variable.space == Space::Immediate);
        // Dropping this destroys what has been made so far.
        let mut pipeline = Self {
            vulkan: vulkan.clone(),
            raw: vk::Pipeline::null(),
            layout: vk::PipelineLayout::null(),
            set_layout: vk::DescriptorSetLayout::null(),
            descriptors: kernel
                .variables()
                .iter()
                .filter_map(|v| descriptor_type(v.space))
                .collect(),
            immediate_bytes: immediate
                .map_or(0, |v| v.layout.size_bytes.next_multiple_of(4) as usize),
        };
        let stage_flags = vk::ShaderStageFlags::COMPUTE;
        let binding = |(binding, &descriptor_type)| vk::DescriptorSetLayoutBinding {
            binding,
            descriptor_type,
            descriptor_count: 1,
            stage_flags,
            ..Default::default()
        };
        let bindings: Vec<_> = (0..).zip(&pipeline.descriptors).map(binding).collect();
        let size = pipeline.immediate_bytes as u32;
        let immediates =
            (size > 0).then_some(vk::PushConstantRange { stage_flags, offset: 0, size });
        let device = &vulkan.device;
        // SAFETY: wgpu has accepted this kernel, so it is within the device's features and limits, and
        // the guard's is within every device's. The layouts are made from the same variables as the code.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            pipeline.set_layout =
                vulkan.call(|| device.create_descriptor_set_layout(&info, None))?;
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(std::slice::from_ref(&pipeline.set_layout))
                .push_constant_ranges(immediates.as_slice());
            pipeline.layout = vulkan.call(|| device.create_pipeline_layout(&info, None))?;
            let info = vk::ShaderModuleCreateInfo::default().code(&words);
            let module = vulkan.call(|| device.create_shader_module(&info, None))?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .flags(vulkan.stage_flags)
                .stage(stage_flags)
                .module(module)
                .name(&entry);
            let info =
                vk::ComputePipelineCreateInfo::default().stage(stage).layout(pipeline.layout);
            let created = vulkan.call(|| {
                let cache = vk::PipelineCache::null();
                device.create_compute_pipelines(cache, &[info], None).map_err(|(_, result)| result)
            });
            device.destroy_shader_module(module, None);
            pipeline.raw = created?[0];
        }
        Ok(pipeline)
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: every bake that uses it owns it, and Vulkan ignores a null handle.
        unsafe {
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}
