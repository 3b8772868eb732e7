//! Copies and clears of images, as Vulkan takes them.

use ash::vk;
use gpureel_recording::{Dimension, ImageLayout, TexelKind};

use crate::plan::work::{TexelCopy, Texels, View};

/// One side of a copy, in an image of this layout.
pub(super) struct Area {
    layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: [u32; 3],
}

impl Area {
    pub(super) fn of(image: &ImageLayout, texels: Texels, copy: &TexelCopy) -> Self {
        let ([x, y, third], [width, height, count]) = (texels.origin, copy.size);
        let is_3d = image.dimension == Dimension::D3;
        let (z, depth, base_array_layer, layer_count) =
            if is_3d { (third, count, 0, 1) } else { (0, 1, third, count) };
        // A copy is in whole blocks, but Vulkan wants it to end where a small mip level does.
        let [mip_width, mip_height, _] = image.mip_size(texels.level);
        Self {
            layers: vk::ImageSubresourceLayers {
                aspect_mask: vk::ImageAspectFlags::COLOR,
                mip_level: texels.level,
                base_array_layer,
                layer_count,
            },
            offset: vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 },
            extent: [width.min(mip_width - x), height.min(mip_height - y), depth],
        }
    }

    pub(super) fn beside_buffer(
        &self,
        image: &ImageLayout,
        offset_bytes: u64,
        copy: &TexelCopy,
    ) -> vk::BufferImageCopy {
        let [block_width, block_height] = image.format.block_size();
        vk::BufferImageCopy {
            buffer_offset: offset_bytes,
            buffer_row_length: copy.pitch_bytes / image.format.block_bytes() * block_width,
            buffer_image_height: copy.rows * block_height,
            image_subresource: self.layers,
            image_offset: self.offset,
            image_extent: extent(self.extent),
        }
    }

    pub(super) fn to(&self, to: &Self) -> vk::ImageCopy {
        vk::ImageCopy {
            src_subresource: self.layers,
            src_offset: self.offset,
            dst_subresource: to.layers,
            dst_offset: to.offset,
            extent: extent([0, 1, 2].map(|axis| self.extent[axis].min(to.extent[axis]))),
        }
    }
}

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

pub(super) fn clear(
    view: View,
    color: [f64; 4],
) -> (vk::ClearColorValue, vk::ImageSubresourceRange) {
    let value = match view.format.kind() {
        TexelKind::Uint => vk::ClearColorValue { uint32: color.map(|channel| channel as u32) },
        TexelKind::Sint => vk::ClearColorValue { int32: color.map(|channel| channel as i32) },
        _ => vk::ClearColorValue { float32: color.map(|channel| channel as f32) },
    };
    let range = vk::ImageSubresourceRange {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        base_mip_level: view.first_mip.into(),
        level_count: 1,
        base_array_layer: view.layers.first,
        layer_count: 1,
    };
    (value, range)
}
