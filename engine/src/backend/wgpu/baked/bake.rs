//! A plan recorded over particular buffers and images.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;

use super::barriers::Barrier;
use super::descriptors::Sampler;
use super::pipeline::Pipeline;
use super::vulkan::{Vulkan, buffer_handle};
use crate::Result;
use crate::backend::wgpu::object::Object;
use crate::backend::wgpu::staging::Staging;
use crate::backend::wgpu::store::Demand;

/// One step of a replay. Staging memory differs from run to run, so copies to and from it cannot be
/// baked, and part the baked commands.
pub(super) enum Piece {
    Baked(vk::CommandBuffer),
    Barrier(Barrier),
    /// From the piece of a run's staging with this number.
    Upload {
        piece: u32,
        to: vk::Buffer,
        region: vk::BufferCopy,
    },
    Download {
        piece: u32,
        from: vk::Buffer,
        region: vk::BufferCopy,
    },
    /// Copies the run's serial number, if it has one.
    Serial,
}

/// It owns all that its commands refer to.
pub(super) struct Bake {
    vulkan: Arc<Vulkan>,
    pub(super) pieces: Vec<Piece>,
    pub(super) command_pool: vk::CommandPool,
    pub(super) descriptor_pool: vk::DescriptorPool,
    pub(super) demand: Demand,
    /// The buffers and images of the plan's slots.
    pub(super) transients: Vec<Arc<Object>>,
    /// In the order of the program's external ports.
    pub(super) ports: Vec<Arc<Object>>,
    /// Those of both, sorted.
    ids: Vec<u64>,
    /// Whether wgpu is known to have zeroed all of `transients`.
    pub(super) is_prepared: AtomicBool,
    /// Where an entry copies the texels that it reads.
    pub(super) touch_buffer: Option<Arc<Object>>,
    pub(super) kept: Kept,
}

/// What a bake holds only to keep it alive.
#[derive(Default)]
pub(super) struct Kept {
    pub(super) pipelines: Vec<Arc<Pipeline>>,
    pub(super) samplers: Vec<Arc<Sampler>>,
    pub(super) views: Vec<wgpu::TextureView>,
    pub(super) buffers: Vec<Arc<Object>>,
    pub(super) constants: Option<Arc<Staging>>,
}

impl Bake {
    /// One with no commands yet.
    pub(super) fn new(
        vulkan: &Arc<Vulkan>,
        demand: Demand,
        transients: Vec<Arc<Object>>,
        ports: Vec<Arc<Object>>,
    ) -> Self {
        let mut ids: Vec<u64> = transients.iter().chain(&ports).map(|object| object.id).collect();
        ids.sort_unstable();
        vulkan.live_bakes.fetch_add(1, Ordering::Relaxed);
        Self {
            vulkan: vulkan.clone(),
            pieces: Vec::new(),
            command_pool: vk::CommandPool::null(),
            descriptor_pool: vk::DescriptorPool::null(),
            demand,
            transients,
            ports,
            ids,
            is_prepared: AtomicBool::new(false),
            touch_buffer: None,
            kept: Kept::default(),
        }
    }

    pub(super) fn uses(&self, id: u64) -> bool {
        self.ids.binary_search(&id).is_ok()
    }

    /// A raw encoder that replays it with this staging memory.
    ///
    /// # Safety
    ///
    /// The encoder must be submitted right after its [entry](super::entry), in the same submit, and
    /// the bake must be kept until that has finished. The staging must have the pieces of its program.
    pub(super) unsafe fn encode(
        &self,
        device: &wgpu::Device,
        uploads: &Staging,
        downloads: &Staging,
    ) -> Result<wgpu::CommandEncoder> {
        let handles = |staging: &Staging| {
            staging.buffers().map(buffer_handle).collect::<Result<smallvec::SmallVec<[_; 2]>>>()
        };
        let (up_handles, down_handles) = (handles(uploads)?, handles(downloads)?);
        let place = |staging: &Staging, handles: &[vk::Buffer], number: usize| {
            let piece = staging.pieces[number];
            (handles[piece.buffer_index()], piece.offset_bytes)
        };
        let raw = &self.vulkan.device;
        let record = |commands: vk::CommandBuffer| {
            for piece in &self.pieces {
                let (from, to, region) = match *piece {
                    // SAFETY: it was recorded for simultaneous use, and all that it refers to is alive.
                    Piece::Baked(baked) => unsafe {
                        raw.cmd_execute_commands(commands, &[baked]);
                        continue;
                    },
                    // SAFETY: wgpu has begun the command buffer.
                    Piece::Barrier(barrier) => unsafe {
                        barrier.record(raw, commands);
                        continue;
                    },
                    Piece::Upload { piece, to, region } => {
                        let (from, offset) = place(uploads, &up_handles, piece as usize);
                        (from, to, region.src_offset(offset))
                    }
                    Piece::Download { piece, from, region } => {
                        let (to, offset) = place(downloads, &down_handles, piece as usize);
                        (from, to, region.dst_offset(offset))
                    }
                    Piece::Serial if downloads.pieces.is_empty() => continue,
                    Piece::Serial => {
                        let (from, src_offset) =
                            place(uploads, &up_handles, uploads.pieces.len() - 1);
                        let (to, dst_offset) =
                            place(downloads, &down_handles, downloads.pieces.len() - 1);
                        (
                            from,
                            to,
                            vk::BufferCopy {
                                src_offset,
                                dst_offset,
                                size: size_of::<u64>() as u64,
                            },
                        )
                    }
                };
                // SAFETY: the planner keeps the region within its buffer, and the piece was sized for it.
                unsafe { raw.cmd_copy_buffer(commands, from, to, &[region]) };
            }
        };
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
            label: Some("gpureel replay"),
        });
        // SAFETY: the command buffer is only added to, and the encoder is used in no other way. If wgpu
        // gives none, the encoder is invalid and fails its submit.
        unsafe {
            encoder.as_hal_mut::<wgpu::hal::api::Vulkan, _, _>(|hal| {
                hal.map(|hal| record(hal.raw_handle()))
            })
        };
        Ok(encoder)
    }
}

impl Drop for Bake {
    fn drop(&mut self) {
        // SAFETY: every run that replays it owns it until it has finished. Vulkan ignores a null handle.
        unsafe {
            self.vulkan.device.destroy_command_pool(self.command_pool, None);
            self.vulkan.device.destroy_descriptor_pool(self.descriptor_pool, None);
        }
        self.vulkan.live_bakes.fetch_sub(1, Ordering::Relaxed);
    }
}
