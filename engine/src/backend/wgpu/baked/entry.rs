//! The ordinary encoder that goes before a replay, and tells wgpu what it needs to know of it.
//!
//! Naming a resource here orders it after wgpu's earlier work, makes its map wait for this submit, and
//! fails the submit if it is destroyed or mapped.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use gpureel_recording::{Aspect, Interval, ViewDimension};
use wgpu::{
    BufferTransition, BufferUses, CommandEncoder, TextureTransition, TextureUsages, TextureUses,
};

use super::bake::Bake;
use super::vulkan::{buffer_handle, image_handle};
use crate::Result;
use crate::backend::wgpu::device::Gpu;
use crate::backend::wgpu::formats::from_wgpu;
use crate::backend::wgpu::images::Image;
use crate::backend::wgpu::object::{Object, Raw};
use crate::backend::wgpu::staging::Staging;
use crate::plan::work::View;

/// A buffer for [`touch`], if any of `objects` may need it.
pub(super) fn touch_buffer<'a>(
    gpu: &Gpu,
    objects: impl Iterator<Item = &'a Arc<Object>>,
) -> Result<Option<Arc<Object>>> {
    let layers = |object: &Arc<Object>| match &object.raw {
        Raw::Image(image) => Some(touched_extent(&image.texture).depth_or_array_layers),
        _ => None,
    };
    let size_bytes =
        |layers: u32| u64::from(layers) * u64::from(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let create =
        |layers| Object::create_buffer(gpu, "gpureel touched texels", size_bytes(layers), false);
    objects.filter_map(layers).max().map(create).transpose()
}

/// Call it guarded.
pub(super) fn encode(
    gpu: &Gpu,
    bake: &Bake,
    uploads: &Staging,
    downloads: &Staging,
) -> Result<CommandEncoder> {
    let mut encoder = gpu
        .device
        .create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("gpureel") });
    downloads.zero_unseen(&mut encoder);
    let (mut buffers, mut images) = (Vec::new(), Vec::new());
    for port in &bake.ports {
        match &port.raw {
            // Baked commands may not even be recorded into a replay once one of theirs is destroyed.
            Raw::Buffer(buffer) => buffers.push(buffer_handle(buffer).map(|_| buffer)?),
            Raw::Image(image) => {
                images.push(image_handle(&image.texture).map(|_| &image.texture)?);
                if image.may_be_discarded.load(Ordering::Relaxed) {
                    touch(gpu, &mut encoder, image, bake);
                }
            }
            Raw::Sampler(_) => {}
        }
    }
    if !bake.is_prepared.load(Ordering::Acquire) {
        for object in
            bake.transients.iter().filter(|object| !object.is_zeroed.load(Ordering::Acquire))
        {
            match &object.raw {
                Raw::Buffer(buffer) => encoder.clear_buffer(buffer, 0, None),
                Raw::Image(image) => {
                    touch(gpu, &mut encoder, image, bake);
                    images.push(&image.texture);
                }
                Raw::Sampler(_) => {}
            }
        }
    }

    let transition = |state| move |buffer| BufferTransition { buffer, state };
    let buffers = (buffers.into_iter().map(transition(BufferUses::STORAGE_READ_WRITE)))
        .chain(uploads.buffers().map(transition(BufferUses::COPY_SRC)))
        .chain(downloads.buffers().map(transition(BufferUses::COPY_DST)));
    // This is the state that wgpu gives the layout `GENERAL`.
    let state = TextureUses::STORAGE_READ_WRITE;
    encoder.transition_resources(
        buffers,
        images.into_iter().map(|texture| TextureTransition { texture, selector: None, state }),
    );
    Ok(encoder)
}

/// Notes that an entry for `bake` is in the queue.
pub(super) fn submitted(bake: &Bake) {
    if !bake.is_prepared.load(Ordering::Acquire) {
        bake.transients.iter().for_each(|object| object.is_zeroed.store(true, Ordering::Release));
        bake.is_prepared.store(true, Ordering::Release);
    }
}

/// One block of each layer.
fn touched_extent(texture: &wgpu::Texture) -> wgpu::Extent3d {
    let (width, height) = texture.format().block_dimensions();
    let is_3d = texture.dimension() == wgpu::TextureDimension::D3;
    wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers: if is_3d { 1 } else { texture.depth_or_array_layers() },
    }
}

/// Reads a little of every layer and mip level, so that wgpu zeroes now whichever it thinks unwritten.
fn touch(gpu: &Gpu, encoder: &mut CommandEncoder, image: &Image, bake: &Bake) {
    let texture = &image.texture;
    let extent = touched_extent(texture);
    for mip_level in 0..texture.mip_level_count() {
        match bake
            .touch_buffer
            .as_ref()
            .filter(|_| texture.usage().contains(TextureUsages::COPY_SRC))
        {
            Some(sink) => {
                let bytes_per_row = Some(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row,
                    rows_per_image: Some(1),
                };
                let from = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
                encoder.copy_texture_to_buffer(
                    from,
                    wgpu::TexelCopyBufferInfo { buffer: sink.buffer(), layout },
                    extent,
                );
            }
            // Only an import lacks that usage, and only one that can be drawn to can be discarded.
            None => (0..extent.depth_or_array_layers)
                .for_each(|layer| load_and_store(gpu, encoder, image, mip_level, layer)),
        }
    }
}

fn load_and_store(
    gpu: &Gpu,
    encoder: &mut CommandEncoder,
    image: &Image,
    mip_level: u32,
    layer: u32,
) {
    let Some(format) = from_wgpu(image.texture.format()) else { return };
    let view = View {
        format,
        aspect: Aspect::All,
        dimension: ViewDimension::D2,
        first_mip: mip_level as u8,
        mip_count: 1,
        layers: Interval::only(layer),
    };
    let view = image.view(gpu, view, TextureUsages::RENDER_ATTACHMENT);
    let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
    let target = wgpu::RenderPassColorAttachment {
        view: &view,
        depth_slice: None,
        resolve_target: None,
        ops,
    };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(target)],
        ..Default::default()
    });
}
