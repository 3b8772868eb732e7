//! All that the planner knows of a device.

use std::ops::RangeInclusive;

use gpureel_recording::{Feature, Features};
use gpureel_shaders::Target;
use gpureel_shaders::bytes::BYTES_PER_GROUP;

/// A device's features and limits. The limits are named as in WebGPU.
#[derive(Clone, Debug)]
pub(crate) struct Capabilities {
    pub(crate) features: Features,
    pub(crate) subgroup_sizes: RangeInclusive<u32>,
    pub(crate) multiplies_f16_blocks: bool,
    pub(crate) max_buffer_size: u64,
    pub(crate) max_storage_buffer_binding_size: u64,
    pub(crate) max_uniform_buffer_binding_size: u64,
    pub(crate) min_storage_buffer_offset_alignment: u64,
    pub(crate) min_uniform_buffer_offset_alignment: u64,
    /// Zero where the device has no immediates.
    pub(crate) max_immediate_size: u32,
    pub(crate) max_bind_groups: u32,
    pub(crate) max_bindings_per_bind_group: u32,
    pub(crate) max_storage_buffers_per_shader_stage: u32,
    pub(crate) max_uniform_buffers_per_shader_stage: u32,
    pub(crate) max_compute_workgroups_per_dimension: u32,
    pub(crate) max_compute_workgroup_size: [u32; 3],
    pub(crate) max_compute_invocations_per_workgroup: u32,
    pub(crate) max_compute_workgroup_storage_size: u32,
}

impl Capabilities {
    /// No device in particular: it refuses nothing, and works around what WebGPU's defaults forbid.
    pub(crate) fn generic() -> Self {
        Self {
            features: Feature::ALL.into_iter().collect(),
            subgroup_sizes: 4..=128,
            multiplies_f16_blocks: false,
            max_buffer_size: u64::MAX,
            max_storage_buffer_binding_size: u64::MAX,
            max_uniform_buffer_binding_size: u64::MAX,
            min_storage_buffer_offset_alignment: 256,
            min_uniform_buffer_offset_alignment: 256,
            max_immediate_size: 0,
            max_bind_groups: u32::MAX,
            max_bindings_per_bind_group: u32::MAX,
            max_storage_buffers_per_shader_stage: u32::MAX,
            max_uniform_buffers_per_shader_stage: u32::MAX,
            max_compute_workgroups_per_dimension: 65_535,
            max_compute_workgroup_size: [u32::MAX; 3],
            max_compute_invocations_per_workgroup: u32::MAX,
            max_compute_workgroup_storage_size: u32::MAX,
        }
    }

    /// What decides the kernels of the standard operations.
    pub(crate) fn target(&self) -> Target {
        Target {
            features: self.features,
            subgroup_sizes: self.subgroup_sizes.clone(),
            multiplies_f16_blocks: self.multiplies_f16_blocks,
            workgroup_memory_bytes: self.max_compute_workgroup_storage_size,
            max_workgroups: self.max_compute_workgroups_per_dimension,
            max_binding_bytes: self.max_storage_buffer_binding_size,
        }
    }

    /// An offset that suits both uniform and storage bindings.
    pub(crate) fn any_binding_alignment(&self) -> u64 {
        self.min_storage_buffer_offset_alignment.max(self.min_uniform_buffer_offset_alignment)
    }

    /// The most that one dispatch can zero: it takes one binding, and a grid of two dimensions.
    #[inline]
    pub(crate) fn max_zeroing_bytes(&self) -> u64 {
        let groups = u64::from(self.max_compute_workgroups_per_dimension).pow(2);
        self.max_storage_buffer_binding_size.min(groups.saturating_mul(BYTES_PER_GROUP))
    }

    /// How many tiles a grid needs in each dimension to stay within the limit.
    pub(crate) fn tiles(&self, groups: [u32; 3]) -> [u32; 3] {
        groups.map(|count| count.div_ceil(self.max_compute_workgroups_per_dimension.max(1)))
    }

    #[inline]
    pub(crate) fn grid_fits(&self, groups: [u32; 3]) -> bool {
        groups.iter().all(|&count| count <= self.max_compute_workgroups_per_dimension)
    }
}
