//! The barrier before each wave.
//!
//! Each waits only for the wave before it. Barriers chain, so that orders all earlier waves too, and
//! narrow masks spare the device from emptying caches that the wave does not use.

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};

/// Some stages, and the accesses in them that a barrier has to cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Scope(Stages, Access);

impl Scope {
    const fn of(stages: Stages, first: Access, second: Access) -> Self {
        Self(stages, Access::from_raw(first.as_raw() | second.as_raw()))
    }

    pub(super) const TRANSFERS: Self =
        Self::of(Stages::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE);
    pub(super) const SHADERS: Self =
        Self::of(Stages::COMPUTE_SHADER, Access::SHADER_READ, Access::SHADER_WRITE);
    pub(super) const UNIFORMS: Self = Self(Stages::COMPUTE_SHADER, Access::UNIFORM_READ);
    pub(super) const INDIRECT: Self = Self(Stages::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ);
    /// Whatever else the queue has run or will run.
    pub(super) const ALL: Self =
        Self::of(Stages::ALL_COMMANDS, Access::MEMORY_READ, Access::MEMORY_WRITE);
    pub(super) const HOST: Self = Self(Stages::HOST, Access::HOST_READ);

    pub(super) fn and(self, other: Self) -> Self {
        Self(self.0 | other.0, self.1 | other.1)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Barrier {
    pub(super) after: Scope,
    pub(super) before: Scope,
}

impl Barrier {
    /// # Safety
    ///
    /// `commands` must be recording.
    pub(super) unsafe fn record(self, device: &ash::Device, commands: vk::CommandBuffer) {
        let (Scope(from_stages, from_access), Scope(to_stages, to_access)) =
            (self.after, self.before);
        let writes = Access::SHADER_WRITE | Access::TRANSFER_WRITE | Access::MEMORY_WRITE;
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(from_access & writes)
            .dst_access_mask(to_access);
        // SAFETY: each scope pairs its accesses with stages that make them.
        unsafe {
            device.cmd_pipeline_barrier(
                commands,
                from_stages,
                to_stages,
                vk::DependencyFlags::empty(),
                &[memory],
                &[],
                &[],
            )
        };
    }
}
