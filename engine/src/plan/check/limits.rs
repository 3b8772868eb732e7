//! Whether a device can run a kernel at all.

use gpureel_recording::{ErrorKind, Kernel, Space};

use super::Outcome;
use crate::plan::Capabilities;

#[inline]
pub(crate) fn within(
    what: impl FnOnce() -> String,
    needed: impl Into<u64>,
    limit: &'static str,
    allowed: impl Into<u64>,
) -> Outcome {
    let (needed, allowed) = (needed.into(), allowed.into());
    if needed <= allowed {
        return Ok(());
    }
    Err(Box::new(ErrorKind::LimitExceeded { what: what(), limit, needed, allowed }))
}

pub(crate) fn check_kernel(kernel: &Kernel, device: &Capabilities) -> Result<(), Box<ErrorKind>> {
    if let Some(feature) = kernel.features().first_missing_from(device.features) {
        let shader = kernel.name().to_owned();
        return Err(Box::new(ErrorKind::MissingFeature { shader, feature: feature.name() }));
    }
    let what = || format!("shader `{}`", kernel.name());
    macro_rules! at_most {
        ($limit:ident, $needed:expr) => {
            within(what, $needed, stringify!($limit), device.$limit)?
        };
    }

    let size = kernel.workgroup_size();
    let size_limits = [
        "max_compute_workgroup_size_x",
        "max_compute_workgroup_size_y",
        "max_compute_workgroup_size_z",
    ];
    for (axis, limit) in size_limits.into_iter().enumerate() {
        within(what, size[axis], limit, device.max_compute_workgroup_size[axis])?;
    }
    let invocations = size.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    at_most!(max_compute_invocations_per_workgroup, invocations);
    at_most!(max_compute_workgroup_storage_size, kernel.workgroup_memory_bytes());

    let (mut storage_buffers, mut uniform_buffers) = (0u32, 0u32);
    for variable in kernel.variables() {
        let size_bytes = variable.layout.size_bytes;
        match variable.space {
            Space::Read | Space::ReadWrite => {
                storage_buffers += 1;
                at_most!(max_storage_buffer_binding_size, size_bytes);
            }
            Space::Immediate if size_bytes <= device.max_immediate_size => {}
            Space::Uniform | Space::Immediate => {
                uniform_buffers += 1;
                at_most!(max_uniform_buffer_binding_size, size_bytes);
            }
        }
        if let Some(slot) = variable.slot {
            at_most!(max_bind_groups, u64::from(slot.group) + 1);
            at_most!(max_bindings_per_bind_group, u64::from(slot.binding) + 1);
        }
    }
    at_most!(max_storage_buffers_per_shader_stage, storage_buffers);
    at_most!(max_uniform_buffers_per_shader_stage, uniform_buffers);
    Ok(())
}
