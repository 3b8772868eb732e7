//! The descriptor sets of a bake, and its samplers.

use std::sync::{Arc, Weak};

use ash::vk;
use foldhash::HashMap;
use gpureel_recording::{AddressMode, Filter, SamplerParts};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::pipeline::Pipeline;
use super::vulkan::Vulkan;
use crate::Result;

/// What one binding gets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Descriptor {
    Buffer { buffer: vk::Buffer, offset: u64, range: u64 },
    Image(vk::ImageView),
    Sampler(vk::Sampler),
}

pub(super) type Descriptors = SmallVec<[Descriptor; 4]>;

/// The sets that a bake needs, each listed once, so that their pool can be made to measure.
#[derive(Default)]
pub(super) struct SetList<'a> {
    numbers: HashMap<(vk::DescriptorSetLayout, Descriptors), u32>,
    pipelines: Vec<&'a Pipeline>,
}

impl<'a> SetList<'a> {
    /// The number of the set with these contents.
    pub(super) fn add(&mut self, pipeline: &'a Pipeline, descriptors: Descriptors) -> u32 {
        *self.numbers.entry((pipeline.set_layout, descriptors)).or_insert_with(|| {
            self.pipelines.push(pipeline);
            self.pipelines.len() as u32 - 1
        })
    }

    /// Makes the sets, by number. They last until `pool` is destroyed, which is then the caller's to do.
    pub(super) fn create(
        self,
        vulkan: &Vulkan,
        pool: &mut vk::DescriptorPool,
    ) -> Result<Vec<vk::DescriptorSet>> {
        if self.pipelines.is_empty() {
            return Ok(Vec::new());
        }
        let mut counts: HashMap<vk::DescriptorType, u32> = HashMap::default();
        for &ty in self.pipelines.iter().flat_map(|pipeline| &pipeline.descriptors) {
            *counts.entry(ty).or_default() += 1;
        }
        let size = |(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count };
        let sizes: Vec<_> = counts.into_iter().map(size).collect();
        let layouts: Vec<_> = self.pipelines.iter().map(|pipeline| pipeline.set_layout).collect();
        let device = &vulkan.device;
        // SAFETY: the pool has room for exactly these layouts, each of which has a binding.
        let sets = unsafe {
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(layouts.len() as u32)
                .pool_sizes(&sizes);
            *pool = vulkan.call(|| device.create_descriptor_pool(&info, None))?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(*pool)
                .set_layouts(&layouts);
            vulkan.call(|| device.allocate_descriptor_sets(&info))?
        };
        for ((_, descriptors), &number) in &self.numbers {
            let types = &self.pipelines[number as usize].descriptors;
            for (binding, (&descriptor, &ty)) in (0..).zip(descriptors.iter().zip(types)) {
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[number as usize])
                    .dst_binding(binding)
                    .descriptor_type(ty);
                write_descriptor(device, write, descriptor);
            }
        }
        Ok(sets)
    }
}

fn write_descriptor(
    device: &ash::Device,
    write: vk::WriteDescriptorSet<'_>,
    descriptor: Descriptor,
) {
    let (buffers, images);
    let write = match descriptor {
        Descriptor::Buffer { buffer, offset, range } => {
            buffers = [vk::DescriptorBufferInfo { buffer, offset, range }];
            write.buffer_info(&buffers)
        }
        Descriptor::Image(view) => {
            images = [vk::DescriptorImageInfo::default()
                .image_view(view)
                .image_layout(vk::ImageLayout::GENERAL)];
            write.image_info(&images)
        }
        Descriptor::Sampler(sampler) => {
            images = [vk::DescriptorImageInfo::default().sampler(sampler)];
            write.image_info(&images)
        }
    };
    // SAFETY: the set is new, and the planner has checked that what is bound suits its variable.
    unsafe { device.update_descriptor_sets(&[write], &[]) };
}

pub(super) struct Sampler {
    vulkan: Arc<Vulkan>,
    pub(super) raw: vk::Sampler,
}

/// Bakes share samplers, since a device allows only a few thousand.
#[derive(Default)]
pub(super) struct Samplers(Mutex<HashMap<SamplerParts, Weak<Sampler>>>);

impl Samplers {
    pub(super) fn get(&self, vulkan: &Arc<Vulkan>, parts: &SamplerParts) -> Result<Arc<Sampler>> {
        let mut samplers = self.0.lock();
        if let Some(sampler) = samplers.get(parts).and_then(Weak::upgrade) {
            return Ok(sampler);
        }
        let sampler = Arc::new(Sampler::create(vulkan, parts)?);
        samplers.retain(|_, sampler| sampler.strong_count() > 0);
        samplers.insert(*parts, Arc::downgrade(&sampler));
        Ok(sampler)
    }
}

impl Sampler {
    /// It never compares, since a plan with a depth image is not baked.
    fn create(vulkan: &Arc<Vulkan>, parts: &SamplerParts) -> Result<Self> {
        let is_linear = |filter| filter == Filter::Linear;
        let filter =
            |filter| if is_linear(filter) { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let [u, v, w] = parts.address_modes.map(|mode| match mode {
            AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
            AddressMode::MirrorRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
            _ => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        });
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter(parts.mag_filter))
            .min_filter(filter(parts.min_filter))
            .mipmap_mode(if is_linear(parts.mip_filter) {
                vk::SamplerMipmapMode::LINEAR
            } else {
                vk::SamplerMipmapMode::NEAREST
            })
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .min_lod(parts.lod_clamp[0].get())
            .max_lod(parts.lod_clamp[1].get())
            .anisotropy_enable(vulkan.has_anisotropy && parts.anisotropy > 1)
            .max_anisotropy(parts.anisotropy.min(16).into());
        // SAFETY: the planner has checked the sampler, and a device with anisotropy allows 16.
        let raw = vulkan.call(|| unsafe { vulkan.device.create_sampler(&info, None) })?;
        Ok(Self { vulkan: vulkan.clone(), raw })
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        // SAFETY: every bake that uses it owns it.
        unsafe { self.vulkan.device.destroy_sampler(self.raw, None) };
    }
}
