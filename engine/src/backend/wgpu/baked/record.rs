//! Records a plan's waves into a [`Bake`].

use std::ffi::CString;

use ash::vk;
use foldhash::HashSet;
use wgpu::TextureUsages;

use super::super::device::Gpu;
use super::super::object::{Object, Raw};
use super::super::store::Objects;
use super::bake::{Bake, Piece};
use super::barriers::{Barrier, Scope};
use super::descriptors::{Descriptor, Descriptors, SetList};
use super::pipeline::Pipeline;
use super::texels::{self, Area};
use super::vulkan::{buffer_handle, failure, image_handle, view_handle};
use super::{BakedProgram, Baker};
use crate::Result;
use crate::plan::graph::{Action, Node, Resource, Usage};
use crate::plan::schedule::{Step, Wave};
use crate::plan::work::{Part, Span, Upload, Work};
use crate::plan::{Capabilities, Plan};

const COUNTS_BYTES: u64 = 12;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const NO_SET: u32 = u32::MAX;

/// What a bake is recorded from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) capabilities: &'a Capabilities,
    pub(super) baker: &'a Baker,
    pub(super) plan: &'a Plan,
    pub(super) program: &'a BakedProgram,
    pub(super) objects: &'a Objects,
}

/// The numbers of a dispatch's descriptor set and of its guard's, and where its checked counts go.
#[derive(Clone, Copy)]
struct DispatchSets {
    own: u32,
    guard: u32,
    counts_offset: u64,
}

struct Recorder<'a> {
    source: Source<'a>,
    work: &'a Work,
    device: &'a ash::Device,
    bake: &'a mut Bake,
    immediates: Vec<u8>,
    /// By node.
    dispatch_sets: Vec<DispatchSets>,
    sets: Vec<vk::DescriptorSet>,
    checked_counts: vk::Buffer,
    /// The command buffer being recorded, and the pipeline bound in it.
    open: Option<(vk::CommandBuffer, vk::Pipeline)>,
    /// What the commands since the last barrier do.
    done: Scope,
    /// The objects written since the last barrier that covered uniforms.
    stale_as_uniforms: HashSet<u64>,
}

/// Call it guarded.
pub(super) fn record(source: Source<'_>, bake: &mut Bake) -> Result<()> {
    let (program, work) = (source.program, &*source.plan.work);
    let vulkan = &program.vulkan;
    bake.kept.pipelines = program.pipelines.iter().chain(&program.guard).cloned().collect();
    bake.kept.constants = Some(program.constants.clone());
    bake.kept.samplers = work
        .samplers
        .iter()
        .map(|parts| source.baker.samplers.get(vulkan, parts))
        .collect::<Result<_>>()?;
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(vulkan.queue_family);
    // SAFETY: the queue family is that of wgpu's queue.
    bake.command_pool =
        unsafe { vulkan.device.create_command_pool(&info, None) }.map_err(failure)?;

    let mut recorder = Recorder {
        source,
        work,
        device: &vulkan.device,
        bake,
        immediates: work.immediates.filled(|_| &[]),
        dispatch_sets: vec![
            DispatchSets { own: NO_SET, guard: NO_SET, counts_offset: 0 };
            work.graph.nodes.len()
        ],
        sets: Vec::new(),
        checked_counts: vk::Buffer::null(),
        open: None,
        done: Scope::ALL,
        stale_as_uniforms: HashSet::default(),
    };
    recorder.create_sets()?;
    source.plan.schedule.waves.iter().try_for_each(|wave| recorder.wave(wave))?;
    recorder.close()?;
    let last =
        Barrier { after: recorder.done.and(Scope::TRANSFERS), before: Scope::ALL.and(Scope::HOST) };
    bake.pieces.extend([Piece::Serial, Piece::Barrier(last)]);
    Ok(())
}

impl<'a> Recorder<'a> {
    fn object(&self, access: usize) -> &'a Object {
        self.source.objects.get(self.work.graph.accesses[access].resource)
    }

    fn bytes(&self, access: usize) -> Result<(vk::Buffer, Span)> {
        Ok((buffer_handle(self.object(access).buffer())?, self.work.parts[access].span()))
    }

    /// The nodes of a wave, with their numbers.
    fn nodes(&self, wave: &Wave) -> impl Iterator<Item = (usize, &'a Node)> + Clone + use<'a> {
        let nodes = &self.work.graph.nodes;
        self.source.plan.schedule.steps_of(wave).iter().filter_map(|step| match *step {
            Step::Node(index) => Some((index as usize, &nodes[index as usize])),
            Step::Zero(_) => None,
        })
    }

    /// The access to the counts of an indirect dispatch.
    fn counts_of(&self, node: &Node) -> Option<usize> {
        node.access_indices()
            .last()
            .filter(|&access| self.work.graph.accesses[access].usage == Usage::Indirect)
    }

    fn create_sets(&mut self) -> Result<()> {
        let Source { gpu, capabilities, plan, program, .. } = self.source;
        let alignment = capabilities.min_storage_buffer_offset_alignment;
        let stride = COUNTS_BYTES.next_multiple_of(alignment);
        let indirect_count =
            |wave| self.nodes(wave).filter_map(|(_, node)| self.counts_of(node)).count();
        if program.guard.is_some() {
            let most = plan.schedule.waves.iter().map(indirect_count).max().unwrap_or(0);
            let checked =
                Object::create_buffer(gpu, "gpureel checked counts", most as u64 * stride, true)?;
            self.checked_counts = buffer_handle(checked.buffer())?;
            self.bake.kept.checked_counts = Some(checked);
        }

        let mut list = SetList::default();
        for wave in &plan.schedule.waves {
            let mut counts_offset = 0;
            for (index, node) in self.nodes(wave) {
                let Action::Dispatch(kernel) = node.action else { continue };
                let pipeline = &program.pipelines[kernel as usize];
                let accesses = node.access_indices().take(pipeline.descriptors.len());
                let descriptors = accesses
                    .map(|access| self.descriptor(access))
                    .collect::<Result<Descriptors>>()?;
                if !descriptors.is_empty() {
                    self.dispatch_sets[index].own = list.add(pipeline, descriptors);
                }
                if let Some((access, guard)) = self.counts_of(node).zip(program.guard.as_ref()) {
                    // wgpu lets every buffer that allows `INDIRECT` be bound, for its own check.
                    let (buffer, span) = self.bytes(access)?;
                    let within = span.offset_bytes % alignment;
                    let counts = Descriptor::Buffer {
                        buffer,
                        offset: span.offset_bytes - within,
                        range: within + COUNTS_BYTES,
                    };
                    let checked = Descriptor::Buffer {
                        buffer: self.checked_counts,
                        offset: counts_offset,
                        range: COUNTS_BYTES,
                    };
                    self.dispatch_sets[index].guard =
                        list.add(guard, [counts, checked].into_iter().collect());
                    self.dispatch_sets[index].counts_offset = counts_offset;
                    counts_offset += stride;
                }
            }
        }
        self.sets = list.create(&program.vulkan, &mut self.bake.descriptor_pool)?;
        Ok(())
    }

    fn descriptor(&mut self, access: usize) -> Result<Descriptor> {
        let graph = &self.work.graph;
        let (resource, usage) = (graph.accesses[access].resource, graph.accesses[access].usage);
        if let Resource::Sampler(number) = graph.resources[resource as usize] {
            return Ok(Descriptor::Sampler(self.bake.kept.samplers[number as usize].raw));
        }
        let Raw::Image(image) = &self.object(access).raw else {
            let (buffer, span) = self.bytes(access)?;
            return Ok(Descriptor::Buffer {
                buffer,
                offset: span.offset_bytes,
                range: span.size_bytes,
            });
        };
        let usages = match usage {
            Usage::Sampled => TextureUsages::TEXTURE_BINDING,
            Usage::Atomic => TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC,
            _ => TextureUsages::STORAGE_BINDING,
        };
        let view = image.view(self.source.gpu, self.work.parts[access].view(), usages);
        let handle = view_handle(&view)?;
        self.bake.kept.views.push(view);
        Ok(Descriptor::Image(handle))
    }

    /// The command buffer to record into, which is begun if none is open.
    fn commands(&mut self) -> Result<vk::CommandBuffer> {
        if let Some((commands, _)) = self.open {
            return Ok(commands);
        }
        let allocate = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.bake.command_pool)
            .level(vk::CommandBufferLevel::SECONDARY)
            .command_buffer_count(1);
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inheritance);
        // SAFETY: no other thread has the pool yet.
        let commands = unsafe {
            let commands = self.device.allocate_command_buffers(&allocate).map_err(failure)?[0];
            self.device.begin_command_buffer(commands, &begin).map_err(failure)?;
            commands
        };
        self.open = Some((commands, vk::Pipeline::null()));
        Ok(commands)
    }

    fn close(&mut self) -> Result<()> {
        if let Some((commands, _)) = self.open.take() {
            // SAFETY: it is recording.
            unsafe { self.device.end_command_buffer(commands) }.map_err(failure)?;
            self.bake.pieces.push(Piece::Baked(commands));
        }
        Ok(())
    }

    /// Orders what `next` does after all before it.
    fn barrier(&mut self, next: Scope) {
        // The first makes the queue's earlier writes visible to every later wave.
        let before = if self.done == Scope::ALL { Scope::ALL } else { next };
        let barrier = Barrier { after: std::mem::replace(&mut self.done, next), before };
        match self.open {
            // SAFETY: it is recording.
            Some((commands, _)) => unsafe { barrier.record(self.device, commands) },
            None => self.bake.pieces.push(Piece::Barrier(barrier)),
        }
    }

    fn wave(&mut self, wave: &Wave) -> Result<()> {
        let nodes = self.nodes(wave);
        let scope = match nodes.clone().next() {
            Some((_, node)) if node.is_dispatch() => {
                self.scope_of_dispatches(nodes.clone().map(|(_, node)| node))
            }
            _ => Scope::TRANSFERS,
        };
        self.barrier(scope);
        let indirect: Vec<_> = nodes
            .clone()
            .filter_map(|(index, node)| Some((index, self.counts_of(node)?)))
            .collect();
        if !indirect.is_empty() {
            indirect.iter().try_for_each(|&(index, access)| self.check_counts(index, access))?;
            self.barrier(scope.and(Scope::INDIRECT));
        }

        // The steps have no hazard among them, so those that cannot be baked can go first, together.
        nodes.clone().try_for_each(|(_, node)| self.stage(node))?;
        for &step in self.source.plan.schedule.steps_of(wave) {
            match step {
                Step::Node(index) => self.node(index as usize)?,
                Step::Zero(resource) => {
                    let object = self.source.objects.get(resource);
                    let size_bytes = self.work.resource_sizes[resource as usize];
                    self.stale_as_uniforms.insert(object.id);
                    self.zero(
                        buffer_handle(object.buffer())?,
                        Span { offset_bytes: 0, size_bytes },
                    )?;
                }
            }
        }
        for access in nodes.flat_map(|(_, node)| node.access_indices()) {
            if self.work.graph.accesses[access].usage.writes() {
                self.stale_as_uniforms.insert(self.object(access).id);
            }
        }
        Ok(())
    }

    fn scope_of_dispatches(&mut self, nodes: impl Iterator<Item = &'a Node>) -> Scope {
        let reads_stale_uniform = nodes.flat_map(Node::access_indices).any(|access| {
            self.work.graph.accesses[access].usage == Usage::Uniform
                && self.stale_as_uniforms.contains(&self.object(access).id)
        });
        if !reads_stale_uniform {
            return Scope::SHADERS;
        }
        self.stale_as_uniforms.clear();
        Scope::SHADERS.and(Scope::UNIFORMS)
    }

    /// The parameters within a block of uniforms, as their ports and their places in it.
    fn parameters(
        &self,
        block: &std::ops::Range<usize>,
    ) -> impl Iterator<Item = (u32, Span)> + use<'a> {
        let (work, block) = (self.work, block.clone());
        work.uniforms
            .ports()
            .filter(move |(offset, _)| (block.start..block.end).contains(offset))
            .map(move |(offset, port)| {
                (
                    port,
                    Span {
                        offset_bytes: (offset - block.start) as u64,
                        size_bytes: work.ports[port as usize].size_bytes,
                    },
                )
            })
    }

    /// Adds what a node copies to or from the staging memory of each run.
    fn stage(&mut self, node: &Node) -> Result<()> {
        if !matches!(node.action, Action::Upload(_) | Action::Download(_)) {
            return Ok(());
        }
        let (buffer, span) = self.bytes(node.access_indices().start)?;
        let staged_ports = &self.source.program.staged_ports;
        let upload = |(port, within): (u32, Span)| Piece::Upload {
            piece: staged_ports.partition_point(|&other| other < port) as u32,
            to: buffer,
            region: vk::BufferCopy {
                src_offset: 0,
                dst_offset: span.offset_bytes + within.offset_bytes,
                size: within.size_bytes,
            },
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
                Upload::Uniforms(block) => self.parameters(block).map(upload).collect(),
                Upload::Bytes(_) => Vec::new(),
            },
            _ => Vec::new(),
        };
        if !pieces.is_empty() {
            self.close()?;
            self.bake.pieces.extend(pieces);
        }
        Ok(())
    }

    /// Records what can be baked of a node, under its command's label.
    fn node(&mut self, index: usize) -> Result<()> {
        let (node, detail) = (&self.work.graph.nodes[index], &self.work.details[index]);
        match node.action {
            Action::Download(_) => return Ok(()),
            Action::Upload(upload)
                if matches!(self.work.uploads[upload as usize], Upload::Port(_)) =>
            {
                return Ok(());
            }
            _ => {}
        }
        let (commands, first) = (self.commands()?, node.access_indices().start);
        let debug = self.source.program.vulkan.debug.as_ref();
        let label = debug.zip(
            debug.and(self.work.label(detail.command)).and_then(|label| CString::new(label).ok()),
        );
        if let Some((debug, name)) = &label {
            // SAFETY: the instance has the extension, and the command buffer is recording.
            unsafe {
                debug.cmd_begin_debug_utils_label(
                    commands,
                    &vk::DebugUtilsLabelEXT::default().label_name(name),
                )
            };
        }
        match node.action {
            Action::Dispatch(kernel) => self.dispatch(index, kernel)?,
            Action::Upload(upload) => self.upload_constant(commands, first, upload as usize)?,
            Action::Clear => {
                self.bytes(first).and_then(|(buffer, span)| self.zero(buffer, span))?
            }
            Action::Copy => self.copy(commands, first)?,
            Action::CopyTexels(copy) => self.copy_texels(commands, first, copy as usize)?,
            Action::Render(pass) => self.clear_image(commands, first, pass as usize)?,
            Action::Download(_) | Action::Callback(_) => unreachable!("these are never baked"),
        }
        if let Some((debug, _)) = label {
            // SAFETY: the label was begun in this command buffer.
            unsafe { debug.cmd_end_debug_utils_label(commands) };
        }
        Ok(())
    }

    /// Binds all that a dispatch of `pipeline` needs.
    fn bind(
        &mut self,
        pipeline: &Pipeline,
        set: u32,
        immediate: &[u8],
    ) -> Result<vk::CommandBuffer> {
        let (commands, point) = (self.commands()?, vk::PipelineBindPoint::COMPUTE);
        let is_bound =
            self.open.replace((commands, pipeline.raw)) == Some((commands, pipeline.raw));
        // SAFETY: the set was made for this pipeline, and the immediate has the size of its range.
        unsafe {
            if !is_bound {
                self.device.cmd_bind_pipeline(commands, point, pipeline.raw);
            }
            if let Some(&set) = self.sets.get(set as usize) {
                self.device.cmd_bind_descriptor_sets(
                    commands,
                    point,
                    pipeline.layout,
                    0,
                    &[set],
                    &[],
                );
            }
            if !immediate.is_empty() {
                self.device.cmd_push_constants(
                    commands,
                    pipeline.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    immediate,
                );
            }
        }
        Ok(commands)
    }

    fn check_counts(&mut self, node: usize, access: usize) -> Result<()> {
        let Source { capabilities, program, .. } = self.source;
        let guard =
            program.guard.as_ref().unwrap_or_else(|| unreachable!("the plan has indirect counts"));
        let first = self.work.parts[access].span().offset_bytes
            % capabilities.min_storage_buffer_offset_alignment
            / 4;
        let immediate = [first as u32, capabilities.max_compute_workgroups_per_dimension];
        let commands =
            self.bind(guard, self.dispatch_sets[node].guard, bytemuck::bytes_of(&immediate))?;
        // SAFETY: all is bound.
        unsafe { self.device.cmd_dispatch(commands, 1, 1, 1) };
        Ok(())
    }

    fn dispatch(&mut self, node: usize, kernel: u32) -> Result<()> {
        let (pipeline, detail, sets) = (
            &self.source.program.pipelines[kernel as usize],
            &self.work.details[node],
            self.dispatch_sets[node],
        );
        let immediates = std::mem::take(&mut self.immediates);
        let immediate = immediates
            .get(detail.immediate_offset..)
            .map_or(&[][..], |rest| &rest[..pipeline.immediate_bytes]);
        let commands = self.bind(pipeline, sets.own, immediate)?;
        self.immediates = immediates;
        // SAFETY: all is bound. The planner keeps a direct grid within the limit, and the guard another.
        unsafe {
            match (sets.guard, detail.workgroups) {
                (NO_SET, [x, y, z]) => self.device.cmd_dispatch(commands, x, y, z),
                _ => self.device.cmd_dispatch_indirect(
                    commands,
                    self.checked_counts,
                    sets.counts_offset,
                ),
            }
        }
        Ok(())
    }

    fn zero(&mut self, buffer: vk::Buffer, span: Span) -> Result<()> {
        let commands = self.commands()?;
        // SAFETY: the span is whole words within the buffer, which allows copies to it.
        unsafe {
            self.device.cmd_fill_buffer(commands, buffer, span.offset_bytes, span.size_bytes, 0)
        };
        Ok(())
    }

    /// Copies all of an upload but its parameters, which each run copies for itself.
    fn upload_constant(
        &self,
        commands: vk::CommandBuffer,
        access: usize,
        upload: usize,
    ) -> Result<()> {
        let (constants, (to, span)) = (&self.source.program.constants, self.bytes(access)?);
        let piece = constants.pieces[upload];
        let holes = match &self.work.uploads[upload] {
            Upload::Uniforms(block) => self.parameters(block).map(|(_, hole)| hole).collect(),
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

    fn copy(&self, commands: vk::CommandBuffer, first: usize) -> Result<()> {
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

    fn copy_texels(&self, commands: vk::CommandBuffer, first: usize, copy: usize) -> Result<()> {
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
    fn clear_image(&self, commands: vk::CommandBuffer, access: usize, pass: usize) -> Result<()> {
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
