//! Clears and copies, outside any pass.

use wgpu::{CommandEncoder, TexelCopyBufferInfo, TexelCopyTextureInfo};

use super::super::bind_groups::Bound;
use super::super::convert;
use super::Resolved;
use crate::plan::graph::Action;
use crate::plan::schedule::Step;
use crate::plan::work::{Part, TexelCopy};

impl Resolved<'_> {
    pub(super) fn transfer(&self, encoder: &mut CommandEncoder, step: Step) {
        let node = match step {
            Step::Node(node) => &self.plan.work.graph.nodes[node as usize],
            Step::Zero(resource) => {
                let (object, span) = self.whole(resource);
                return encoder.clear_buffer(object.buffer(), 0, Some(span.size_bytes));
            }
        };
        let first = node.access_indices().start;
        if let Action::CopyTexels(index) = node.action {
            return self.copy_texels(encoder, first, self.plan.work.texel_copies[index as usize]);
        }
        let (buffer, span) = self.bytes(first);
        let own = (buffer, span.offset_bytes);
        let (from, to) = match node.action {
            Action::Clear => {
                return encoder.clear_buffer(buffer, span.offset_bytes, Some(span.size_bytes));
            }
            Action::Upload(index) => {
                let piece = self.uploads.pieces[index as usize];
                ((self.uploads.buffer(piece), piece.offset_bytes), own)
            }
            Action::Download(index) => {
                let piece = self.downloads.pieces[index as usize];
                (own, (self.downloads.buffer(piece), piece.offset_bytes))
            }
            Action::Copy => {
                let (to, to_span) = self.bytes(first + 1);
                (own, (to, to_span.offset_bytes))
            }
            _ => unreachable!("the caller encodes passes and callbacks"),
        };
        encoder.copy_buffer_to_buffer(from.0, from.1, to.0, to.1, span.size_bytes);
    }

    fn copy_texels(&self, encoder: &mut CommandEncoder, first: usize, copy: TexelCopy) {
        let side = |access| match self.bound(access) {
            Bound { object, part: Part::Texels(texels) } => {
                let [x, y, z] = texels.origin;
                Side::Image(TexelCopyTextureInfo {
                    texture: &object.image().texture,
                    mip_level: texels.level,
                    origin: wgpu::Origin3d { x, y, z },
                    aspect: convert::aspect(texels.aspect),
                })
            }
            Bound { object, part } => Side::Buffer(TexelCopyBufferInfo {
                buffer: object.buffer(),
                layout: wgpu::TexelCopyBufferLayout {
                    offset: part.span().offset_bytes,
                    bytes_per_row: Some(copy.pitch_bytes),
                    rows_per_image: Some(copy.rows),
                },
            }),
        };
        let [width, height, depth_or_array_layers] = copy.size;
        let size = wgpu::Extent3d { width, height, depth_or_array_layers };
        match (side(first), side(first + 1)) {
            (Side::Image(from), Side::Image(to)) => copy_between_images(encoder, from, to, size),
            (Side::Buffer(from), Side::Image(to)) => encoder.copy_buffer_to_texture(from, to, size),
            (Side::Image(from), Side::Buffer(to)) => encoder.copy_texture_to_buffer(from, to, size),
            (Side::Buffer(_), Side::Buffer(_)) => unreachable!("one side is an image"),
        }
    }
}

/// wgpu panics if the layers of one copy need more than two barriers, so each goes by itself.
fn copy_between_images(
    encoder: &mut CommandEncoder,
    mut from: TexelCopyTextureInfo<'_>,
    mut to: TexelCopyTextureInfo<'_>,
    size: wgpu::Extent3d,
) {
    if from.texture.dimension() == wgpu::TextureDimension::D3 {
        return encoder.copy_texture_to_texture(from, to, size);
    }
    for _ in 0..size.depth_or_array_layers {
        encoder.copy_texture_to_texture(
            from,
            to,
            wgpu::Extent3d { depth_or_array_layers: 1, ..size },
        );
        from.origin.z += 1;
        to.origin.z += 1;
    }
}

enum Side<'a> {
    Buffer(TexelCopyBufferInfo<'a>),
    Image(TexelCopyTextureInfo<'a>),
}
