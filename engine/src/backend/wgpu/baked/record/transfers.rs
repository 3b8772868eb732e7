//! Uploads, downloads, copies and clears.

use ash::vk;

use super::Recorder;
use super::texels::{self, Area};
use crate::Result;
use crate::backend::wgpu::baked::bake::Piece;
use crate::backend::wgpu::baked::vulkan::{buffer_handle, image_handle};
use crate::plan::graph::{Action, Node};
use crate::plan::work::{Part, Span, Upload};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

impl Recorder<'_> {
    pub(super) fn upload_port(&self, port: u32, to: vk::Buffer, span: Span) -> Piece {
        let piece = self.source.program.staged_ports.partition_point(|&other| other < port) as u32;
        let region =
            vk::BufferCopy { src_offset: 0, dst_offset: span.offset_bytes, size: span.size_bytes };
        Piece::Upload { piece, to, region }
    }

    /// Adds what a node copies to or from the staging memory of each run.
    pub(super) fn stage(&mut self, node: &Node) -> Result<()> {
        if !matches!(node.action, Action::Upload(_) | Action::Download(_)) {
            return Ok(());
        }
        let (buffer, span) = self.bytes(node.access_indices().start)?;
        let upload = |(port, within): (u32, Span)| {
            let offset_bytes = span.offset_bytes + within.offset_bytes;
            self.upload_port(port, buffer, Span { offset_bytes, ..within })
        };
        let pieces: Vec<Piece> = match node.action {
            Action::Download(piece) => {
                let region = vk::BufferCopy {
                    src_offset: span.offset_bytes,
                    dst_offset: 0,
                    size: span.size_bytes,
                };
                vec![Piece::Download { piece, from: buffer, region }]
            }
            Action::Upload(index) => match &self.work.uploads[index as usize] {
                Upload::Port(port) => vec![upload((*port, Span { offset_bytes: 0, ..span }))],
                Upload::Uniforms(block) if self.gathered.is_none() => {
                    self.parameters(block).map(upload).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        if !pieces.is_empty() {
            self.close()?;
            self.bake.pieces.extend(pieces);
        }
        Ok(())
    }

    pub(super) fn zero(&mut self, buffer: vk::Buffer, span: Span) -> Result<()> {
        let commands = self.commands()?;
        let (start, end) = (span.offset_bytes, span.offset_bytes + span.size_bytes);
        // NVIDIA's driver can misplace a long fill that starts off a multiple of 16, so wgpu splits it too.
        let middle = start.next_multiple_of(16).min(end);
        for (from, to) in [(start, middle), (middle, end)] {
            if from < to {
                // SAFETY: the span is whole words within the buffer, which allows copies to it.
                unsafe { self.device.cmd_fill_buffer(commands, buffer, from, to - from, 0) };
            }
        }
        Ok(())
    }

    /// Copies all of an upload but the parameters that each run copies for itself.
    pub(super) fn upload_constant(
        &self,
        commands: vk::CommandBuffer,
        access: usize,
        upload: usize,
    ) -> Result<()> {
        let (constants, (to, span)) = (&self.source.program.constants, self.bytes(access)?);
        let piece = constants.pieces[upload];
        let holes = match &self.work.uploads[upload] {
            Upload::Uniforms(block) => {
                self.scatter_parameters(commands, block, to, span.offset_bytes);
                self.parameters(block).map(|(_, hole)| hole).collect()
            }
            _ => Vec::new(),
        };
        let (mut regions, mut start) = (Vec::new(), 0);
        for hole in holes.into_iter().chain([Span { offset_bytes: span.size_bytes, size_bytes: 0 }])
        {
            if start < hole.offset_bytes {
                regions.push(vk::BufferCopy {
                    src_offset: piece.offset_bytes + start,
                    dst_offset: span.offset_bytes + start,
                    size: hole.offset_bytes - start,
                });
            }
            start = hole.offset_bytes + hole.size_bytes;
        }
        if !regions.is_empty() {
            let from = buffer_handle(constants.buffer(piece))?;
            // SAFETY: the piece holds the upload in whole words, and the span is within its buffer.
            unsafe { self.device.cmd_copy_buffer(commands, from, to, &regions) };
        }
        Ok(())
    }

    pub(super) fn copy(&self, commands: vk::CommandBuffer, first: usize) -> Result<()> {
        let ((from, source), (to, destination)) = (self.bytes(first)?, self.bytes(first + 1)?);
        let region = vk::BufferCopy {
            src_offset: source.offset_bytes,
            dst_offset: destination.offset_bytes,
            size: source.size_bytes,
        };
        // SAFETY: the planner keeps both spans within their buffers, which differ and allow the copy.
        unsafe { self.device.cmd_copy_buffer(commands, from, to, &[region]) };
        Ok(())
    }

    pub(super) fn copy_texels(
        &self,
        commands: vk::CommandBuffer,
        first: usize,
        copy: usize,
    ) -> Result<()> {
        let copy = &self.work.texel_copies[copy];
        let side = |access: usize| match self.work.parts[access] {
            Part::Texels(texels) => {
                let layout = self.work.image_layout(self.work.graph.accesses[access].resource);
                Some((self.object(access).image(), layout, Area::of(layout, texels, copy)))
            }
            _ => None,
        };
        let device = self.device;
        // SAFETY: the planner keeps each side within its image or buffer, which allows the copy.
        unsafe {
            match (side(first), side(first + 1)) {
                (Some((from, _, source)), Some((to, _, destination))) => {
                    let (from, to) = (image_handle(&from.texture)?, image_handle(&to.texture)?);
                    device.cmd_copy_image(
                        commands,
                        from,
                        GENERAL,
                        to,
                        GENERAL,
                        &[source.to(&destination)],
                    );
                }
                (Some((from, layout, area)), None) => {
                    let (to, span) = self.bytes(first + 1)?;
                    let region = area.beside_buffer(layout, span.offset_bytes, copy);
                    device.cmd_copy_image_to_buffer(
                        commands,
                        image_handle(&from.texture)?,
                        GENERAL,
                        to,
                        &[region],
                    );
                }
                (None, Some((to, layout, area))) => {
                    let (from, span) = self.bytes(first)?;
                    let region = area.beside_buffer(layout, span.offset_bytes, copy);
                    device.cmd_copy_buffer_to_image(
                        commands,
                        from,
                        image_handle(&to.texture)?,
                        GENERAL,
                        &[region],
                    );
                }
                (None, None) => unreachable!("one side is an image"),
            }
        }
        Ok(())
    }

    /// With no draws and no multisampled image, a render pass only clears its one target.
    pub(super) fn clear_image(
        &self,
        commands: vk::CommandBuffer,
        access: usize,
        pass: usize,
    ) -> Result<()> {
        let target = self.work.render_passes[pass].colors[0];
        // A 3D image has a pass for each slice, and the first clear here takes them all.
        if let (Some(color), None | Some(0)) = (target.clear, target.slice) {
            let (value, range) = texels::clear(self.work.parts[access].view(), color);
            let image = image_handle(&self.object(access).image().texture)?;
            // SAFETY: the image has a colour format that can be drawn to, and allows copies to it.
            unsafe {
                self.device.cmd_clear_color_image(commands, image, GENERAL, &value, &[range])
            };
        }
        Ok(())
    }
}
