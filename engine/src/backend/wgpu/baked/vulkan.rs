//! The Vulkan device under a wgpu one, the handles of its objects, and how wgpu compiles for it.

use std::sync::atomic::AtomicU64;

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use gpureel_recording::Checks;
use naga::back::spv::{self, Capability, ZeroInitializeWorkgroupMemoryMode};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use wgpu::hal::api::Vulkan as Api;

use crate::backend::injection::{Injector, Point};
use crate::backend::wgpu::device::Gpu;
use crate::backend::wgpu::injection::refuses;
use crate::{Error, ErrorKind, Result};

pub(super) struct Vulkan {
    pub(super) device: ash::Device,
    /// Present if labels reach the driver.
    pub(super) debug: Option<ext::debug_utils::Device>,
    pub(super) queue_family: u32,
    pub(super) stage_flags: vk::PipelineShaderStageCreateFlags,
    pub(super) has_anisotropy: bool,
    pub(super) live_bakes: AtomicU64,
    checked: spv::Options<'static>,
    /// Keeps `device` alive. It does not keep the queue, whose callbacks may hold this.
    owner: wgpu::Device,
    injector: Injector,
}

/// The optional features that change what naga writes. wgpu turns each on if the device has it.
#[derive(Default)]
struct Optional {
    robust_buffers: bool,
    robust_images: bool,
    zeroes_workgroup_memory: bool,
    dot_product: bool,
    int8: bool,
}

impl Vulkan {
    /// `Err` says why the device can bake nothing.
    pub(super) fn of(gpu: &Gpu) -> Result<Self, String> {
        let owner = &gpu.device;
        // SAFETY: nothing of the device's is destroyed, and `owner` outlives the handles that are kept.
        let Some(hal) = (unsafe { owner.as_hal::<Api>() }) else {
            return Err("only Vulkan can replay a command buffer".to_owned());
        };
        let (shared, physical) = (hal.shared_instance(), hal.raw_physical_device());
        let instance = shared.raw_instance();
        // SAFETY: the physical device belongs to this instance.
        let device_version =
            unsafe { instance.get_physical_device_properties(physical) }.api_version;
        let version = device_version.min(shared.instance_api_version());
        if version < vk::API_VERSION_1_1 {
            return Err("baking needs Vulkan 1.1".to_owned());
        }
        let mut stage_flags = vk::PipelineShaderStageCreateFlags::empty();
        if owner.features().contains(wgpu::Features::SUBGROUP) {
            stage_flags |= vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE;
        }
        let anisotropy = wgpu::DownlevelFlags::ANISOTROPIC_FILTERING;
        let has_labels = shared.extensions().contains(&ext::debug_utils::NAME);
        Ok(Self {
            device: hal.raw_device().clone(),
            debug: has_labels.then(|| ext::debug_utils::Device::new(instance, hal.raw_device())),
            queue_family: hal.queue_family_index(),
            stage_flags,
            has_anisotropy: owner
                .as_core()
                .is_some_and(|core| core.downlevel().flags.contains(anisotropy)),
            live_bakes: AtomicU64::new(0),
            checked: checked_options(version, &Optional::of(&hal, version)),
            owner: owner.clone(),
            injector: gpu.injector.clone(),
        })
    }

    /// Makes a call that can fail.
    pub(super) fn call<T>(&self, call: impl FnOnce() -> VkResult<T>) -> Result<T> {
        match refuses(&self.injector, &self.owner, Point::Bake) {
            true => Err(failure(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)),
            false => call().map_err(failure),
        }
    }

    /// What wgpu gives naga for a kernel with these checks.
    pub(super) fn options(&self, checks: Checks) -> spv::Options<'static> {
        let mut options = self.checked.clone();
        if checks != Checks::All {
            options.force_loop_bounding = false;
            options.zero_initialize_workgroup_memory = ZeroInitializeWorkgroupMemoryMode::None;
        }
        if checks == Checks::None {
            options.emit_int_div_checks = false;
            options.bounds_check_policies = BoundsCheckPolicies::default();
        }
        options
    }
}

impl Optional {
    fn of(hal: &wgpu::hal::vulkan::Device, version: u32) -> Self {
        let has = |extension, since| {
            version >= since || hal.enabled_device_extensions().contains(&extension)
        };
        let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
        let mut images = vk::PhysicalDeviceImageRobustnessFeatures::default();
        let mut zeroing = vk::PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures::default();
        let mut dot_product = vk::PhysicalDeviceShaderIntegerDotProductFeatures::default();
        let mut small = vk::PhysicalDeviceShaderFloat16Int8Features::default();
        let mut all = vk::PhysicalDeviceFeatures2::default();
        if has(ext::robustness2::NAME, u32::MAX) {
            all = all.push_next(&mut robustness);
        }
        if has(ext::image_robustness::NAME, vk::API_VERSION_1_3) {
            all = all.push_next(&mut images);
        }
        if has(khr::zero_initialize_workgroup_memory::NAME, vk::API_VERSION_1_3) {
            all = all.push_next(&mut zeroing);
        }
        if has(khr::shader_integer_dot_product::NAME, vk::API_VERSION_1_3) {
            all = all.push_next(&mut dot_product);
        }
        if has(khr::shader_float16_int8::NAME, vk::API_VERSION_1_2) {
            all = all.push_next(&mut small);
        }
        let instance = hal.shared_instance().raw_instance();
        // SAFETY: the instance has Vulkan 1.1, and the device knows each struct in the chain.
        unsafe { instance.get_physical_device_features2(hal.raw_physical_device(), &mut all) };
        Self {
            robust_buffers: robustness.robust_buffer_access2 == vk::TRUE,
            robust_images: robustness.robust_image_access2 == vk::TRUE
                || images.robust_image_access == vk::TRUE,
            zeroes_workgroup_memory: zeroing.shader_zero_initialize_workgroup_memory == vk::TRUE,
            dot_product: dot_product.shader_integer_dot_product == vk::TRUE,
            int8: small.shader_int8 == vk::TRUE,
        }
    }
}

fn checked_options(version: u32, optional: &Optional) -> spv::Options<'static> {
    use Capability::*;
    // naga asks for these only where a kernel cannot do without them, and wgpu has accepted the kernel.
    let needed = [
        Shader,
        Matrix,
        Sampled1D,
        Image1D,
        ImageQuery,
        StorageImageExtendedFormats,
        SampledCubeArray,
        StorageImageWriteWithoutFormat,
        Float16,
        Float64,
        Int16,
        Int64,
        Int64Atomics,
        Int64ImageEXT,
        AtomicFloat32AddEXT,
        CooperativeMatrixKHR,
        VulkanMemoryModel,
        GroupNonUniform,
        GroupNonUniformVote,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
        GroupNonUniformQuad,
    ];
    let dot_product =
        [DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked];
    let capabilities = (needed.into_iter())
        .chain(dot_product.into_iter().filter(|_| optional.dot_product))
        .chain(optional.int8.then_some(Int8));
    let policy = |is_robust| {
        if is_robust { BoundsCheckPolicy::Unchecked } else { BoundsCheckPolicy::Restrict }
    };
    spv::Options {
        lang_version: match version {
            vk::API_VERSION_1_3.. => (1, 6),
            vk::API_VERSION_1_2.. => (1, 5),
            _ => (1, 3),
        },
        flags: spv::WriterFlags::empty(),
        fake_missing_bindings: false,
        capabilities: Some(capabilities.collect()),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: policy(optional.robust_buffers),
            image_load: policy(optional.robust_images),
            binding_array: BoundsCheckPolicy::Restrict,
        },
        zero_initialize_workgroup_memory: match optional.zeroes_workgroup_memory {
            true => ZeroInitializeWorkgroupMemoryMode::Native,
            false => ZeroInitializeWorkgroupMemoryMode::Polyfill,
        },
        force_loop_bounding: true,
        emit_int_div_checks: true,
        // A compute kernel has no 16-bit inputs or outputs, and NVIDIA's driver lacks the feature.
        use_storage_input_output_16: false,
        ..spv::Options::default()
    }
}

fn failure(result: vk::Result) -> Error {
    let message = format!("Vulkan reports {result:?}");
    match result {
        vk::Result::ERROR_DEVICE_LOST => ErrorKind::DeviceLost,
        vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
            ErrorKind::OutOfMemory { message }
        }
        _ => ErrorKind::Rejected { message },
    }
    .into()
}

fn destroyed(what: &str) -> Error {
    ErrorKind::Rejected { message: format!("{what} that the run uses has been destroyed") }.into()
}

/// It is valid while `buffer` is alive and not destroyed. wgpu's guard is not kept, since it would
/// block every `destroy` on the device.
pub(super) fn buffer_handle(buffer: &wgpu::Buffer) -> Result<vk::Buffer> {
    // SAFETY: the handle is never destroyed here.
    unsafe { buffer.as_hal::<Api>().map(|hal| hal.raw_handle()) }
        .ok_or_else(|| destroyed("a buffer"))
}

pub(super) fn image_handle(texture: &wgpu::Texture) -> Result<vk::Image> {
    // SAFETY: the handle is never destroyed here.
    unsafe { texture.as_hal::<Api>().map(|hal| hal.raw_handle()) }
        .ok_or_else(|| destroyed("a texture"))
}

/// Whether wgpu allocated it, as it did not a surface's.
pub(super) fn has_own_memory(texture: &wgpu::Texture) -> bool {
    use wgpu::hal::vulkan::TextureMemory;
    // SAFETY: nothing is done with the memory.
    unsafe {
        texture.as_hal::<Api>().is_some_and(|hal| !matches!(hal.memory(), TextureMemory::External))
    }
}

pub(super) fn view_handle(view: &wgpu::TextureView) -> Result<vk::ImageView> {
    // SAFETY: the handle is never destroyed here.
    unsafe { view.as_hal::<Api>().map(|hal| hal.raw_handle()) }.ok_or_else(|| destroyed("a view"))
}
